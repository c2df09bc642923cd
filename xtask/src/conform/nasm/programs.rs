//! Random programs whose sizes depend on one another, and so on the order in which they are chosen.

use std::fs;

use anyhow::Result;
use fastrand::Rng;

use super::{Assembler, compare_outputs};
use crate::conform::{Setup, Tally};
use crate::project::{in_parallel, target_folder};

pub fn random_programs(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let seeds: Vec<u64> = (0..if setup.is_thorough { 6000 } else { 400 }).collect();
    let check = |&seed: &u64| {
        let (random, path) = (&mut Rng::with_seed(seed), setup.scratch.join(format!("{seed}.asm")));
        let format = ["-fbin", "-felf32", "-felf64"][seed as usize % 3];
        let flags = [format, ["-Ox", "-Ox", "-Ox", "-O0", "-O1"][seed as usize % 5]];
        fs::write(&path, program(random, format))?;
        let made = [Assembler::Nasm, Assembler::Tenon]
            .map(|it| it.assemble(setup, setup.scratch, &path, &flags));
        match made {
            [Err(_), _] => Ok(false),
            [expected, actual] => {
                compare_outputs(&expected?, &actual?).map(|()| true).or_else(|error| {
                    let kept = target_folder("conform")?.join(format!("{seed}.asm"));
                    fs::copy(&path, &kept)?;
                    Err(error.context(format!("{} {}", kept.display(), flags.join(" "))))
                })
            }
        }
    };
    for (seed, result) in seeds.iter().zip(in_parallel(&seeds, check)) {
        // NASM gives up on a few, which show nothing.
        if !matches!(result, Ok(false)) {
            tally.case(format!("seed {seed}"), || result.map(drop));
        }
    }
    Ok(())
}

fn program(random: &mut Rng, format: &str) -> String {
    let (count, reach) = (random.usize(20..300), random.usize(5..30));
    let (variety, base) = (random.u8(20..34), if format == "-felf64" { "rbx" } else { "ebx" });
    let mut text = String::from(if format == "-fbin" {
        "org 0x100\naway equ 7\n"
    } else {
        "extern away, L9\n"
    });
    if random.bool() {
        let mode = random
            .choice(["generic", "p6", "k8", "nop", "p6, 4", "generic, nojmp"])
            .unwrap_or_default();
        text += &format!("%use smartalign\nalignmode {mode}\n");
    }
    let mut later = String::from(if format == "-fbin" { "late equ 7\n" } else { "extern late\n" });
    if random.u8(..4) == 0 {
        later += "default rel\n";
    }
    if random.u8(..4) == 0 {
        (0..20).for_each(|link| text += &format!("C{link} equ C{} + 1\n", link + 1));
        later += "C20 equ L1 - L0\ndd C0\n";
    }
    text += "section .text\n";
    for here in 0..count {
        let target = (here + random.usize(0..2 * reach)).saturating_sub(reach).min(count - 1);
        let (low, high) = (target.min(here), target.max(here));
        let body = match random.u8(0..variety) {
            0..6 => format!("jne L{target}"),
            6..9 => format!("jmp L{target}"),
            9 => format!("jmp L{target}+{}", random.u8(0..40)),
            10 => format!("align {}", 2 << random.u8(0..6)),
            11 => format!("align {}, db 0", 2 << random.u8(0..4)),
            12 => random
                .choice(["jmp away", "jmp late", "lea ecx, [rel late]", "mov ecx, [L0]"])
                .unwrap_or_default()
                .into(),
            13..20 => format!("times {} nop", random.u8(1..30)),
            20 => format!("add ecx, L{high} - L{low}"),
            21 => format!("mov ecx, [{base} + L{target} - L{here}]"),
            22 => format!("push L{target}"),
            23 => format!("dd L{target} - L{here}, L{target}, away - $"),
            24 => format!("call L{target}"),
            25 => format!("times (L{here} - L{low}) % 5 db 1"),
            26 => format!("sub ecx, E{here}\nE{here} equ (L{high} - L{low}) / 2"),
            27 | 28 => {
                later += &format!("F{here} equ L{high} - L{low}\nD{here}: dd L{target}, F{here}\n");
                format!("cmp ecx, F{here}\nlea ecx, [rel D{here}]")
            }
            29 => format!("times 2 jc L{target}"),
            30 => format!("bnd jmp L{target}"),
            31 => format!(
                "section .rodata\ndd L{target} - $\ntimes {} db 3\nsection .text",
                random.u8(..9)
            ),
            _ => format!("%if (L{here} - L{low}) & 1\nnop\n%endif"),
        };
        text += &format!("L{here}:\n{body}\n");
    }
    text + "section .data\n" + &later
}
