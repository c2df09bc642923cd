//! Checks that need a peer or outside files. Each suite is a file, and a row of [`SUITES`].

mod customasm;
mod editors;
mod gas;
mod gdb;
mod hack;
mod ic;
mod images;
mod limits;
mod link;
mod mutation;
mod nasm;
mod rv32i;
mod scripts;
mod sic;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::project;

type Suite = fn(&Setup, &mut Tally) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("hack-assemble", hack::assemble),
    ("hack-run", hack::run),
    ("hack-scripts", scripts::pass),
    ("hack-scripts-spoiled", scripts::spoiled),
    ("hack-disassemble", hack::disassemble),
    ("images-read-back", images::read_back),
    ("images-x86", images::like_gnu_ld),
    ("rules-rv32i", rv32i::encodings),
    ("sic-textbook", sic::textbook),
    ("sic-sictools", sic::sictools),
    ("sic-run", sic::run),
    ("sic-one-pass", sic::one_pass),
    ("sic-dis", sic::disassembled),
    ("gas-compiled", gas::compiled),
    ("gas-hand-written", gas::hand_written),
    ("gas-gnu-suite", gas::gnu_suite),
    ("gas-forms", gas::forms),
    ("gas-mutated", gas::mutated),
    ("gas-jumps", gas::jumps),
    ("gas-through-gcc", gas::through_gcc),
    ("x86-dis", gas::round_trip),
    ("x86-gdb", gdb::traces),
    ("nasm-rav1e", nasm::rav1e),
    ("nasm-mozjpeg", nasm::mozjpeg),
    ("nasm-other-systems", nasm::other_systems),
    ("nasm-own-suite", nasm::own_suite),
    ("nasm-macros", nasm::preprocessing),
    ("nasm-forms", nasm::forms),
    ("nasm-mutated", nasm::mutated),
    ("nasm-random", nasm::random_programs),
    ("nasm-hand-written", nasm::hand_written),
    ("nasm-dis", nasm::round_trip),
    ("nasm-build-systems", nasm::build_systems),
    ("rules-customasm", customasm::own_suite),
    ("ic-valid", ic::valid),
    ("ic-invalid", ic::invalid),
    ("ic-random", ic::random),
    ("ic-through-gnu", ic::through_gnu),
    ("ic-gdb", ic::under_gdb),
    ("lsp-neovim", editors::neovim),
    ("lsp-projects", editors::projects),
    ("limits", limits::trials),
    ("ld-programs", link::programs),
    ("ld-models", link::models),
    ("ld-lint", link::lint),
    ("ld-scripts", link::scripts),
    ("ld-layouts", link::layouts),
    ("ld-build-systems", link::build_systems),
    ("ld-itself", link::itself),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of outside test files, which holds hack/ and sic/
    folder: PathBuf,

    /// Run only the suites whose names contain one of these
    filters: Vec<String>,

    /// Check this binary, and build none
    #[arg(long, value_name = "PATH")]
    tenon: Option<PathBuf>,

    /// Take every case of the suites that otherwise take a sample
    #[arg(long)]
    thorough: bool,

    /// Draw other lines in the suites that mutate them
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// What a suite works with. The paths are absolute.
pub struct Setup<'a> {
    pub tenon: &'a Path,
    /// The folder of outside test files.
    pub outside: &'a Path,
    /// An empty folder of the suite's own.
    pub scratch: &'a Path,
    pub is_thorough: bool,
    pub seed: u64,
}

#[derive(Default)]
pub struct Tally {
    passed: usize,
    counted: usize,
    refused: usize,
    /// How many of the refusals are no failure.
    excused: usize,
}

impl Tally {
    /// Counts a case that tenon answered with an error.
    pub fn refused(&mut self, name: impl Display) {
        self.counted += 1;
        self.refused += 1;
        eprintln!("refused {name}");
    }

    /// Lets up to this share of the cases so far be refusals.
    pub fn allow_refusals(&mut self, share: f64) {
        self.excused = self.refused.min((self.counted as f64 * share) as usize);
    }

    /// Counts one case, and says what went wrong if it failed.
    pub fn case(&mut self, name: impl Display, check: impl FnOnce() -> Result<()>) {
        self.counted += 1;
        match check() {
            Ok(()) => self.passed += 1,
            Err(error) => eprintln!("FAILED {name}: {error:#}"),
        }
    }
}

pub fn main(Arguments { folder, filters, tenon, thorough, seed }: Arguments) -> Result<()> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|f| name.contains(f));
    let suites: Vec<_> = SUITES.iter().filter(|(name, _)| is_wanted(name)).collect();
    ensure!(!suites.is_empty(), "no suite has such a name");
    let (tenon, outside) = (project::tenon(tenon)?, folder.canonicalize()?);
    let mut failed = Vec::new();
    for &(name, suite) in suites {
        let (scratch, mut tally) = (tempfile::tempdir()?, Tally::default());
        let setup = Setup {
            tenon: &tenon,
            outside: &outside,
            scratch: scratch.path(),
            is_thorough: thorough,
            seed,
        };
        let start = Instant::now();
        if let Err(error) = suite(&setup, &mut tally) {
            tally.case(name, || Err(error));
        }
        let refused =
            if tally.refused > 0 { format!(", {} refused", tally.refused) } else { String::new() };
        let (Tally { passed, counted, .. }, seconds) = (&tally, start.elapsed().as_secs());
        println!("{name:<24} {passed:>6} of {counted} passed{refused}, in {seconds} s");
        if tally.passed + tally.excused < tally.counted || tally.counted == 0 {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these suites failed: {}", failed.join(", "));
    Ok(())
}
