//! `tenon nasm` against NASM: on real programs, on NASM's own tests, and under build systems.

mod build_systems;
mod forms;
mod macros;
mod mutated;
mod programs;
mod round_trip;
mod travis;

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
pub use build_systems::build_systems;
pub use forms::forms;
pub use macros::preprocessing;
pub use mutated::mutated;
pub use programs::random_programs;
pub use round_trip::round_trip;
pub use travis::own_suite;

use super::{Setup, Tally};
use crate::corpus::nasm::{self, Source};
use crate::project::{command, files_in, in_parallel, output_of, root};
use crate::{elf_diff, object_diff};

/// NASM takes minutes over all of rav1e. These few cover each instruction set in seconds.
const QUICK_RAV1E: &[&str] = &[
    "cdef_sse",
    "cdef_avx2",
    "ipred_avx512",
    "looprestoration_avx2",
    "mc16_avx512",
    "msac",
    "sad_avx",
    "satd",
    "tables",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Assembler {
    Nasm,
    Tenon,
}

impl Assembler {
    fn command(self, setup: &Setup) -> Command {
        match self {
            Assembler::Nasm => command("nasm", &[&"--reproducible"]),
            Assembler::Tenon => command(setup.tenon, &[&"nasm"]),
        }
    }

    /// The file that it makes of a source, working in `folder`.
    fn assemble(
        self,
        setup: &Setup,
        folder: &Path,
        source: &Path,
        flags: &[impl AsRef<OsStr>],
    ) -> Result<Vec<u8>> {
        let output = tempfile::NamedTempFile::new_in(setup.scratch)?;
        output_of(
            self.command(setup)
                .current_dir(folder)
                .args(flags)
                .arg(source)
                .arg("-o")
                .arg(output.path()),
        )?;
        Ok(fs::read(output.path())?)
    }
}

/// Objects are compared by their contents, and all else byte for byte.
fn compare_outputs(expected: &[u8], actual: &[u8]) -> Result<()> {
    if expected.starts_with(b"\x7fELF") {
        let [expected, actual] = [expected, actual].map(elf_diff::of_nasm);
        return elf_diff::compare(&expected?, &actual?);
    }
    if object_diff::is_recognised(expected) {
        return object_diff::compare(expected, actual);
    }
    let at = expected.iter().zip(actual).take_while(|(one, other)| one == other).count();
    if at < expected.len().max(actual.len()) {
        let [expected, actual] =
            [expected, actual].map(|bytes| &bytes[at..bytes.len().min(at + 12)]);
        bail!("at {at:#x}: expected {expected:02x?}, got {actual:02x?}");
    }
    Ok(())
}

fn compare(setup: &Setup, folder: &Path, source: &Path, flags: &[impl AsRef<OsStr>]) -> Result<()> {
    let [expected, actual] =
        [Assembler::Nasm, Assembler::Tenon].map(|it| it.assemble(setup, folder, source, flags));
    compare_outputs(&expected?, &actual?)
}

fn compare_all(setup: &Setup, tally: &mut Tally, sources: &[Source]) {
    let results =
        in_parallel(sources, |source| compare(setup, &source.root, &source.path, &source.flags));
    for (source, result) in sources.iter().zip(results) {
        tally.case(format!("{} {}", source.path.display(), source.flags[0]), || result);
    }
}

fn some_of_rav1e(setup: &Setup, format: &str) -> Result<Vec<Source>> {
    let mut sources = nasm::rav1e(format)?;
    let is_quick = |source: &Source| {
        QUICK_RAV1E.iter().any(|&name| source.path.file_stem() == Some(name.as_ref()))
    };
    sources.retain(|source| setup.is_thorough || is_quick(source));
    Ok(sources)
}

pub fn rav1e(setup: &Setup, tally: &mut Tally) -> Result<()> {
    compare_all(setup, tally, &some_of_rav1e(setup, "elf64")?);
    Ok(())
}

pub fn mozjpeg(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for format in ["elf64", "elf32"] {
        compare_all(setup, tally, &nasm::mozjpeg(format)?);
    }
    Ok(())
}

/// The same two projects, as they are built for Windows and for macOS.
pub fn other_systems(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for format in ["win32", "win64", "macho64"] {
        compare_all(setup, tally, &nasm::mozjpeg(format)?);
    }
    for format in ["win64", "macho64"] {
        compare_all(setup, tally, &some_of_rav1e(setup, format)?);
    }
    Ok(())
}

/// Programs of the kinds that students and hobbyists write. Each names its format in its first line.
pub fn hand_written(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (root, mut sources) = (root().join("xtask/programs/nasm"), Vec::new());
    for path in files_in(&root, "asm")? {
        let text = fs::read_to_string(&path)?;
        let formats = text
            .lines()
            .next()
            .unwrap_or_default()
            .split(' ')
            .filter(|word| word.starts_with("-f"));
        for (format, level) in
            formats.flat_map(|format| ["-O0", "-O1", "-Ox"].map(|level| (format, level)))
        {
            sources.push(Source {
                root: root.clone(),
                path: path.clone(),
                flags: vec![format.into(), level.into()],
            });
        }
    }
    compare_all(setup, tally, &sources);
    Ok(())
}
