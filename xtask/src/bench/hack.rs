//! Hack: the assembler against a process that does nothing, and the simulator against plain C.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Contestant, Work};
use crate::corpus::hack::{full_rom, plain_interpreter};
use crate::project::{command, files_in, output_of, root};

const STEPS: u64 = 200_000_000;

/// With no key down, Pong's game is over soon after this, and it idles.
const PONG_STEPS: u64 = 19_000_000;

pub fn races(bench: &Bench) -> Result<()> {
    let pong = bench.outside.map(|folder| folder.join("hack/06/Pong.asm"));
    bench.against_idling("hack-asm-small", &root().join("examples/hack/gcd.asm"), None)?;
    bench.against_idling("hack-asm-full-rom", &full_rom()?, None)?;
    if let Some(pong) = &pong {
        bench.against_idling("hack-asm-pong", pong, None)?;
        run(bench, "hack-run-pong", pong, PONG_STEPS)?;
    }
    for source in files_in(&root().join("xtask/programs/hack"), "asm")? {
        let name = source.file_stem().unwrap_or_default().display();
        run(bench, &format!("hack-run-{name}"), &source, STEPS)?;
    }
    Ok(())
}

fn run(bench: &Bench, name: &str, source: &Path, steps: u64) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (words, count) = (bench.scratch.join("program.hack"), steps.to_string());
    output_of(&mut command(bench.tenon, &[&"asm", &source, &"-o", &words]))?;
    let sides = [
        ("tenon run", command(bench.tenon, &[&"run", &words, &"--steps", &count])),
        ("plain C, -O2", command(plain_interpreter()?, &[&words, &count])),
    ];
    bench.race(
        name,
        sides.map(|(name, run)| Contestant::new(name, run).doing(Work::Instructions(steps))),
    )
}
