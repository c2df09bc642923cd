//! `tenon dis --syntax nasm`: its text must give the same bytes and relocations again, from tenon
//! and from NASM.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;

use super::{Assembler, compare_outputs};
use crate::conform::{Setup, Tally};
use crate::corpus::nasm::{self, Source};
use crate::elf_diff;
use crate::project::{command, in_parallel, output_of};

const RANDOM_BYTES: usize = 20_000;

/// The share of an object's lines that may be instructions written as bytes.
const MOST_AS_BYTES: f64 = 0.03;

pub fn round_trip(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let mut sources = nasm::mozjpeg("elf64")?;
    sources.extend(nasm::mozjpeg("elf32")?);
    sources.extend(super::some_of_rav1e(setup, "elf64")?);
    let results = in_parallel(&sources, |source| object_comes_back(setup, source));
    for (source, result) in sources.iter().zip(results) {
        tally.case(source.path.display(), || result);
    }
    let modes = ["16", "32", "64"];
    for (bits, result) in
        modes.iter().zip(in_parallel(&modes, |bits| noise_comes_back(setup, bits)))
    {
        tally.case(format!("random bytes in {bits} bits"), || result);
    }
    Ok(())
}

fn object_comes_back(setup: &Setup, source: &Source) -> Result<()> {
    let object = Assembler::Tenon.assemble(setup, &source.root, &source.path, &source.flags)?;
    let contents = |object: &[u8]| {
        let sections = elf_diff::of_nasm(object)?.sections.into_iter();
        anyhow::Ok(sections.map(|(name, it)| (name, it.data, it.relocations)).collect::<Vec<_>>())
    };
    let expected = contents(&object)?;
    let text = comes_back(setup, &object, &[], &source.flags[0], |again| {
        let actual = contents(again)?;
        ensure!(expected.len() == actual.len(), "the sections are not the same");
        let differing = expected.iter().zip(actual).find(|(one, other)| *one != other);
        differing.map_or(Ok(()), |(section, _)| bail!("{} differs", section.0))
    })?;
    let as_bytes =
        text.lines().filter(|line| line.contains("\t; ") && !line.contains("nop")).count();
    let most = (text.lines().count() as f64 * MOST_AS_BYTES) as usize;
    ensure!(as_bytes <= most, "{as_bytes} lines are bytes");
    Ok(())
}

fn noise_comes_back(setup: &Setup, bits: &str) -> Result<()> {
    let mut rng = Rng::with_seed(bits.parse()?);
    let leaders = [0x0F, 0x48, 0x62, 0x66, 0xC4, 0xC5];
    let byte = |_| if rng.u8(..4) == 0 { leaders[rng.usize(..leaders.len())] } else { rng.u8(..) };
    let bytes: Vec<_> = (0..RANDOM_BYTES).map(byte).collect();
    comes_back(setup, &bytes, &["--bits", bits], "-fbin", |again| compare_outputs(&bytes, again))
        .map(drop)
}

/// Disassembles a file, has `check` look at what each assembler makes of the text, and gives that.
fn comes_back(
    setup: &Setup,
    file: &[u8],
    flags: &[&str],
    format: &str,
    check: impl Fn(&[u8]) -> Result<()>,
) -> Result<String> {
    let folder = tempfile::tempdir_in(setup.scratch)?;
    fs::write(folder.path().join("a"), file)?;
    let mut dis = command(setup.tenon, &[&"dis", &"--syntax=nasm", &"a", &"-o", &"a.asm"]);
    output_of(dis.args(flags).current_dir(folder.path()))?;
    for assembler in [Assembler::Tenon, Assembler::Nasm] {
        let again = assembler.assemble(setup, folder.path(), Path::new("a.asm"), &[format]);
        again.and_then(|again| check(&again)).with_context(|| format!("{assembler:?}"))?;
    }
    Ok(fs::read_to_string(folder.path().join("a.asm"))?)
}
