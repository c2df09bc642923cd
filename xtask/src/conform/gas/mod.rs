//! `tenon as` against GNU as: on real programs, on GNU's own tests, and as gcc's assembler.

mod forms;
mod jumps;
mod mutated;
mod round_trip;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
pub use forms::forms;
pub use jumps::jumps;
pub use mutated::mutated;
pub use round_trip::round_trip;

use super::{Setup, Tally};
use crate::corpus::x86::{self, SQLITE_PLAIN, Source};
use crate::elf_diff::{self, Contents};
use crate::project::{command, files_in, in_parallel, output_of, root};

/// The share of GNU's tests that may use something that tenon refuses.
const MOST_REFUSED: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
enum Assembler {
    Gnu,
    Tenon,
}

impl Assembler {
    fn command(self, setup: &Setup) -> Command {
        match self {
            Assembler::Gnu => command("as", &[]),
            Assembler::Tenon => command(setup.tenon, &[&"as"]),
        }
    }

    /// The object that it makes of a file, working in that file's folder.
    fn assemble(self, setup: &Setup, source: &Path, flags: &[&str]) -> Result<Contents> {
        let object = tempfile::NamedTempFile::new_in(setup.scratch)?;
        let mut command = self.command(setup);
        command.current_dir(source.parent().unwrap_or(setup.scratch));
        output_of(command.args(flags).arg(source).arg("-o").arg(object.path()))?;
        elf_diff::read(object.path())
    }
}

fn compare(setup: &Setup, source: &Path, flags: &[&str]) -> Result<()> {
    let expected = Assembler::Gnu.assemble(setup, source, flags)?;
    let mut actual = Assembler::Tenon.assemble(setup, source, flags)?;
    // What `-g` says about the assembler itself is all that may differ.
    for (name, section) in &mut actual.sections {
        let producer = concat!("tenon ", env!("CARGO_PKG_VERSION")).as_bytes();
        let at = section.data.windows(producer.len()).position(|text| text == producer);
        if let Some(at) = at.filter(|_| name == ".debug_str") {
            section.data.splice(at..at + producer.len(), *b"GNU AS 2.40");
        }
    }
    elf_diff::compare(&expected, &actual)
}

fn compare_all(setup: &Setup, tally: &mut Tally, sources: &[Source], flags: &[&str]) {
    let results = in_parallel(sources, |source| {
        compare(setup, &source.path, &[&[source.width], flags].concat())
    });
    for (source, result) in sources.iter().zip(results) {
        tally.case(format!("{} {}", source.path.display(), flags.join(" ")), || result);
    }
}

pub fn compiled(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let mut sources = x86::compiled()?;
    compare_all(setup, tally, &sources, &[]);
    sources.retain(|source| source.path.to_string_lossy().contains("features"));
    compare_all(
        setup,
        tally,
        &sources,
        &["--gdwarf-5", "--compress-debug-sections", "--noexecstack"],
    );
    Ok(())
}

pub fn hand_written(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let sources = x86::hand_written()?;
    for flags in
        [&[][..], &["-g"], &["--gdwarf-4", "-L"], &["--gdwarf-5", "--debug-prefix-map=/=/top/"]]
    {
        compare_all(setup, tally, &sources, flags);
    }
    Ok(())
}

/// Each file that GNU as takes, at each width at which it does. tenon may refuse a few, and must
/// give the same object for the rest.
pub fn gnu_suite(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let files = x86::gnu_suite()?;
    let outcome = |file: &PathBuf| {
        let takes =
            |assembler: Assembler, width: &str| assembler.assemble(setup, file, &[width]).is_ok();
        let widths: Vec<_> =
            ["--32", "--64"].into_iter().filter(|width| takes(Assembler::Gnu, width)).collect();
        let taken: Vec<_> = widths.iter().filter(|width| takes(Assembler::Tenon, width)).collect();
        let same = taken.iter().try_for_each(|width| {
            compare(setup, file, &[width]).map_err(|error| error.context(**width))
        });
        (!widths.is_empty()).then_some((same, taken.len() == widths.len()))
    };
    for (file, outcome) in files.iter().zip(in_parallel(&files, outcome)) {
        match outcome {
            Some((Ok(()), false)) => tally.refused(file.display()),
            Some((same, _)) => tally.case(file.display(), || same),
            None => {}
        }
    }
    tally.allow_refusals(MOST_REFUSED);
    Ok(())
}

/// Builds Lua and SQLite with tenon as gcc's assembler, and runs them.
pub fn through_gcc(setup: &Setup, tally: &mut Tally) -> Result<()> {
    fs::copy(setup.tenon, setup.scratch.join("as"))?;
    let gcc = |arguments: &[&dyn AsRef<OsStr>]| {
        let mut gcc = command("gcc", arguments);
        gcc.arg("-B").arg(setup.scratch).current_dir(setup.scratch);
        gcc
    };
    tally.case("gcc finds tenon", || {
        let banner = output_of(&mut gcc(&[
            &"-Wa,--version",
            &"-c",
            &"-xassembler",
            &"/dev/null",
            &"-o/dev/null",
        ]))?;
        ensure!(String::from_utf8(banner)?.contains("tenon"), "gcc used another assembler");
        Ok(())
    });
    let (programs, program) = (root().join("xtask/programs/x86"), setup.scratch.join("program"));
    let check = |gcc: &mut Command, expected: &str| {
        output_of(gcc.arg("-o").arg(&program).arg("-lm"))?;
        let printed = String::from_utf8(output_of(&mut command(&program, &[]))?)?;
        ensure!(printed == expected, "it printed {printed:?}");
        Ok(fs::remove_file(&program)?)
    };
    tally.case("Lua", || {
        let lua = x86::lua_folder()?;
        let mut gcc = gcc(&[&"-O1", &"-g", &"-I", &lua, &programs.join("lua_work.c")]);
        check(gcc.args(files_in(&lua, "c")?), "75025\t5\tAPPLE,FIG,PEAR\n1.4142\tfalse\n")
    });
    tally.case("SQLite", || {
        let source = x86::sqlite_source()?;
        let (assembly, folder) =
            (x86::compile(&source, SQLITE_PLAIN)?.path, source.with_file_name(""));
        check(
            &mut gcc(&[&"-I", &folder, &programs.join("sqlite_work.c"), &assembly]),
            "10000 333383335000 5000.5\n2748\nok\n",
        )
    });
    Ok(())
}
