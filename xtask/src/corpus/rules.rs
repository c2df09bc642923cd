//! Programs of any length for two described CPUs.
//!
//! Each is a row of routines. A routine has local labels and branches among them, and calls
//! routines anywhere in the program, so that sizes and addresses depend on each other.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;

use crate::project::target_folder;

const PER_LABEL: usize = 10;
const LABELS_PER_ROUTINE: usize = 10;
const PER_ROUTINE: usize = PER_LABEL * LABELS_PER_ROUTINE;
const VARIABLES: usize = 64;

pub struct Cpu {
    pub name: &'static str,
    rules: &'static str,
    /// One instruction of a program of so many routines.
    instruction: fn(&mut Rng, usize) -> String,
}

pub const CPUS: &[Cpu] = &[
    Cpu {
        name: "6502",
        rules: include_str!("../../programs/rules/accumulator.asm"),
        instruction: accumulator,
    },
    Cpu { name: "riscv", rules: include_str!("../../programs/rules/risc.asm"), instruction: risc },
];

/// One file, with the rules and then so many instructions.
pub fn program(cpu: &Cpu, instructions: usize) -> Result<PathBuf> {
    let path = target_folder("corpus/rules")?.join(format!("{}-{instructions}.asm", cpu.name));
    let (mut text, mut random) = (BufWriter::new(File::create(&path)?), Rng::with_seed(1));
    writeln!(text, "{}", cpu.rules)?;
    for index in 0..instructions {
        if index % PER_ROUTINE == 0 {
            writeln!(text, "routine{}:", index / PER_ROUTINE)?;
        }
        if index % PER_LABEL == 0 {
            writeln!(text, ".step{}:", index % PER_ROUTINE / PER_LABEL)?;
        }
        writeln!(text, "    {}", (cpu.instruction)(&mut random, instructions / PER_ROUTINE))?;
    }
    // Half of them are in the zero page, and all are used before they are defined.
    for index in 0..VARIABLES {
        writeln!(text, "variable{index} = {:#x}", index * 0x200 / VARIABLES)?;
    }
    text.flush()?;
    Ok(path)
}

fn pick(random: &mut Rng, words: &'static str) -> &'static str {
    words.split(' ').nth(random.usize(..words.split(' ').count())).unwrap_or_default()
}

fn accumulator(random: &mut Rng, routines: usize) -> String {
    let operation = pick(random, "lda lda lda sta sta adc sbc cmp and ora eor");
    let (variable, routine) = (random.usize(..VARIABLES), random.usize(..routines));
    let (step, value) = (random.usize(..LABELS_PER_ROUTINE), random.u8(..));
    match random.u8(..100) {
        ..15 => format!("{} #{value:#04x}", pick(random, "lda ldx ldy cmp adc and")),
        15..40 => format!("{operation} variable{variable}"),
        40..48 => format!("{operation} variable{variable} + 1, x"),
        48..52 => format!("{operation} routine{routine}, x"),
        52..56 => format!("{operation} (variable{}), y", variable / 2),
        56..62 => format!("{} variable{variable}", pick(random, "inc dec")),
        62..74 => format!("b{} .step{step}", pick(random, "ne eq cc cs pl mi")),
        74..80 => format!("jsr routine{routine}"),
        _ => pick(random, "inx dex iny dey tax txa pha pla clc sec rts").into(),
    }
}

fn risc(random: &mut Rng, routines: usize) -> String {
    let [d, a, b] = [(); 3].map(|()| pick(random, "a0 a1 a2 a3 a4 a5 t0 t1 t2 s0 s1 s2 sp zero"));
    let (variable, routine) = (random.usize(..VARIABLES), random.usize(..routines));
    let (step, value) = (random.usize(..LABELS_PER_ROUTINE), random.i32(-512..512));
    match random.u8(..100) {
        ..20 => format!("{} {d}, {a}, {b}", pick(random, "add sub sll slt xor srl or and")),
        20..36 => format!("{} {d}, {a}, {value}", pick(random, "addi addi xori ori andi")),
        36..52 => format!("{} {d}, {}({a})", pick(random, "lw sw"), value * 4),
        52..56 => format!("lw {d}, variable{variable}(gp)"),
        56..64 => format!("b{} {a}, {b}, .step{step}", pick(random, "eq ne lt ge")),
        64..68 => format!("bnez {a}, .step{step}"),
        68..71 => format!("j .step{step}"),
        71..77 => format!("call routine{routine}"),
        77..83 => format!("li {d}, {value}"),
        83..86 => format!("li {d}, {:#x}", random.u32(..)),
        86..89 => format!("li {d}, routine{routine}"),
        89..97 => format!("mv {d}, {a}"),
        _ => pick(random, "nop ret").into(),
    }
}
