//! `tenon as` against GNU as and llvm-mc, and on inputs that would show up any quadratic step.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Bench, Contestant, Work};
use crate::corpus::x86::{self, SQLITE_DEBUG, SQLITE_INTEL, SQLITE_PLAIN};
use crate::project::{command, output_of, root};

/// Writes a source with this many of something.
type Generator = fn(usize) -> String;

const EXTREMES: &[(&str, usize, Generator)] = &[
    ("gas-scale-sections", 200_000, |count| {
        (0..count)
            .map(|n| format!(".section .text.f{n},\"ax\"\n.globl f{n}\nf{n}: call f{}\n", n / 2))
            .collect()
    }),
    ("gas-scale-labels", 1_000_000, |count| {
        (0..count).map(|n| format!("l{n}: .long l{}\n", n * 7 % count)).collect()
    }),
    // Each jump reaches just past the next, until that one grows.
    ("gas-scale-branches", 200_000, |count| {
        let link = |n: usize| format!("jmp l{}\nl{n}: .skip 125\n", n + 1);
        (0..count).map(link).chain([format!(".skip 3\nl{count}:\n")]).collect()
    }),
];

pub fn races(bench: &Bench) -> Result<()> {
    for (name, variation) in
        [("gas-O0", SQLITE_PLAIN), ("gas-O2-g", SQLITE_DEBUG), ("gas-intel", SQLITE_INTEL)]
    {
        if bench.wants(name) {
            race(bench, name, &x86::compile(&x86::sqlite_source()?, variation)?.path)?;
        }
    }
    if bench.wants("gas-simd") {
        let mut sources = x86::hand_written()?;
        sources.retain(|source| source.width == "--64");
        sources.sort_by_key(|source| {
            fs::metadata(&source.path).map_or(0, |found| u64::MAX - found.len())
        });
        for source in &sources[..4] {
            race(
                bench,
                &format!("gas-simd-{}", source.path.file_stem().unwrap_or_default().display()),
                &source.path,
            )?;
        }
    }
    if bench.wants("gas-small") {
        race(
            bench,
            "gas-small",
            &x86::compile(&root().join("xtask/programs/x86/small.c"), "gcc -O0")?.path,
        )?;
    }
    for &(name, count, generate) in EXTREMES.iter().filter(|extreme| bench.wants(extreme.0)) {
        let side = |count: usize| -> Result<_> {
            let source: PathBuf = bench.scratch.join(format!("{name}-{count}.s"));
            fs::write(&source, generate(count))?;
            Ok(Contestant::new(format!("tenon as, {count}"), tenon(bench, &source)))
        };
        bench.race(name, [side(count / 10)?, side(count)?])?;
    }
    Ok(())
}

fn tenon(bench: &Bench, source: &Path) -> std::process::Command {
    command(bench.tenon, &[&"as", &source, &"-o", &bench.scratch.join("tenon.o")])
}

fn race(bench: &Bench, name: &str, source: &Path) -> Result<()> {
    let lines = Work::lines_of(source)?;
    let gnu = command("as", &[&source, &"-o", &bench.scratch.join("gnu.o")]);
    let mut sides = vec![("tenon as", tenon(bench, source)), ("GNU as", gnu)];
    let mut llvm =
        command("llvm-mc", &[&"--filetype=obj", &source, &"-o", &bench.scratch.join("llvm.o")]);
    if output_of(&mut llvm).is_ok() {
        sides.push(("llvm-mc", llvm));
    }
    bench.race(
        name,
        sides
            .into_iter()
            .map(|(name, run)| Contestant::new(name, run).doing(lines))
            .collect::<Vec<_>>(),
    )
}
