//! Random programs of jumps and alignments, whose sizes depend on the order in which they are chosen.

use std::fs;

use anyhow::Result;
use fastrand::Rng;

use super::compare;
use crate::conform::{Setup, Tally};
use crate::project::in_parallel;

const PROGRAMS: u64 = 600;

pub fn jumps(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let seeds: Vec<_> = (0..PROGRAMS).collect();
    let check = |&seed: &u64| {
        let path = setup.scratch.join(format!("{seed}.s"));
        fs::write(&path, program(&mut Rng::with_seed(seed)))?;
        compare(setup, &path, &[["--64", "--32"][seed as usize % 2]])
    };
    for (seed, result) in seeds.iter().zip(in_parallel(&seeds, check)) {
        tally.case(format!("seed {seed}"), || result);
    }
    Ok(())
}

fn program(random: &mut Rng) -> String {
    let (count, reach) = (random.usize(20..400), random.usize(5..30));
    let statement = |here: usize| {
        let target = (here + random.usize(0..2 * reach)).saturating_sub(reach).min(count - 1);
        let body = match random.u8(0..20) {
            0..6 => format!("jne L{target}"),
            6..9 => format!("jmp L{target}"),
            9 => format!("jmp L{target}+{}", random.u8(0..40)),
            10 => format!(".p2align {}", random.u8(1..7)),
            11 => format!(".p2align 4,,{}", random.u8(1..16)),
            12 => "jmp elsewhere".into(),
            _ => format!(".skip {}, 0x90", random.u8(1..30)),
        };
        format!("L{here}: {body}\n")
    };
    (0..count).map(statement).collect()
}
