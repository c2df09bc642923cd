//! Rule files, against customasm if it is on the `PATH`.

use std::fs;

use anyhow::{Result, ensure};

use super::{Bench, Contestant, Work};
use crate::corpus::rules::{CPUS, Cpu, program};
use crate::project::{command, output_of};

const SIZES: &[(&str, usize)] =
    &[("1k", 1_000), ("10k", 10_000), ("100k", 100_000), ("1M", 1_000_000)];

/// The most that customasm is given. It can take minutes for so many, so it gets one run.
const MOST_FOR_PEER: usize = 100_000;

/// At its usual 10 passes, customasm gives up on most of these programs.
const ENOUGH_PASSES: &str = "--iters=1000";

pub fn races(bench: &Bench) -> Result<()> {
    let has_peer = output_of(&mut command("customasm", &[&"--version"])).is_ok();
    if !has_peer {
        eprintln!("customasm is not on the PATH, so tenon runs alone");
    }
    for cpu in CPUS {
        for &(size, instructions) in SIZES {
            let name = format!("rules-asm-{}-{size}", cpu.name);
            if bench.wants(&name) {
                race(bench, &name, cpu, instructions, has_peer && instructions <= MOST_FOR_PEER)?;
            }
        }
    }
    Ok(())
}

fn race(bench: &Bench, name: &str, cpu: &Cpu, instructions: usize, with_peer: bool) -> Result<()> {
    let (source, work) = (program(cpu, instructions)?, Work::Lines(instructions));
    let (ours, theirs) = (bench.scratch.join("tenon.bin"), bench.scratch.join("customasm.bin"));
    let tenon = command(bench.tenon, &[&"asm", &source, &"-f", &"bin", &"-o", &ours]);
    let mut sides = vec![Contestant::new("tenon asm", tenon).doing(work)];
    if with_peer {
        let peer = command("customasm", &[&source, &"-q", &ENOUGH_PASSES, &"-o", &theirs]);
        let peer = Contestant::new("customasm", peer).doing(work);
        sides.push(if instructions == MOST_FOR_PEER { peer.once() } else { peer });
    }
    bench.race(name, sides)?;
    ensure!(!with_peer || fs::read(ours)? == fs::read(theirs)?, "{name}: the bytes differ");
    Ok(())
}
