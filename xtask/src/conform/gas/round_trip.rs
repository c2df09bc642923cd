//! `tenon dis` on what compilers and people write: its text must give the same object again, from
//! tenon and from GNU as.

use std::fs;

use anyhow::{Result, ensure};

use super::{Assembler, Setup, Tally};
use crate::corpus::x86::{self, Source};
use crate::elf_diff;
use crate::project::{command, in_parallel, output_of};

/// SQLite with debug information would take most of the time, and show nothing more.
const LARGEST_SOURCE: u64 = 8 << 20;

/// The share of lines that may be instructions written as `.byte`, padding apart.
const MOST_AS_BYTES: f64 = 0.03;

pub fn round_trip(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let mut sources = x86::compiled()?;
    sources.extend(x86::hand_written()?);
    sources
        .retain(|source| fs::metadata(&source.path).is_ok_and(|file| file.len() <= LARGEST_SOURCE));
    for flags in [&[][..], &["--intel"]] {
        let results = in_parallel(&sources, |source| comes_back(setup, source, flags));
        for (source, result) in sources.iter().zip(results) {
            tally.case(format!("{} {}", source.path.display(), flags.join(" ")), || result);
        }
    }
    Ok(())
}

fn comes_back(setup: &Setup, source: &Source, flags: &[&str]) -> Result<()> {
    let folder = tempfile::tempdir_in(setup.scratch)?;
    let (object, text) = (folder.path().join("a.o"), folder.path().join("a.s"));
    output_of(&mut command("as", &[&source.width, &source.path, &"-o", &object]))?;
    output_of(command(setup.tenon, &[&"dis", &object, &"-o", &text]).args(flags))?;
    let expected = elf_diff::read(&object)?;
    for assembler in [Assembler::Tenon, Assembler::Gnu] {
        let same = assembler
            .assemble(setup, &text, &[source.width])
            .and_then(|actual| elf_diff::compare(&expected, &actual));
        same.map_err(|error| error.context(format!("{assembler:?}")))?;
    }
    let text = fs::read_to_string(text)?;
    let is_padding = |line: &str| {
        ["# nop", "# lea (%esi)", "# lea esi, [esi]"].iter().any(|nop| line.contains(nop))
    };
    let as_bytes: Vec<_> =
        text.lines().filter(|line| line.contains("\t# ") && !is_padding(line)).collect();
    let most = (text.lines().count() as f64 * MOST_AS_BYTES) as usize;
    ensure!(as_bytes.len() <= most, "{} lines are bytes, such as {}", as_bytes.len(), as_bytes[0]);
    Ok(())
}
