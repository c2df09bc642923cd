//! The RV32I that comes with tenon, against llvm-mc.

use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Setup, Tally};
use crate::project::{command, output_of};

/// Mnemonics, and the operands that they share. Each capital letter is drawn at random.
const FORMS: &[(&str, &str)] = &[
    ("add sub sll slt sltu xor srl sra or and sgt sgtu", "R, R, R"),
    ("addi slti sltiu xori ori andi jalr", "R, R, I"),
    ("slli srli srai", "R, R, S"),
    ("lui auipc", "R, U"),
    ("lui", "R, %hi(W)"),
    ("addi", "R, R, %lo(W)"),
    ("lb lh lw lbu lhu sb sh sw jalr", "R, I(R)"),
    ("lb lh lw lbu lhu sb sh sw", "R, (R)"),
    ("lw sw", "R, %lo(W)(R)"),
    ("beq bne blt bge bltu bgeu bgt ble bgtu bleu", "R, R, L"),
    ("beqz bnez bltz bgez bgtz blez jal la", "R, L"),
    ("j jal", "L"),
    ("mv not neg seqz snez sltz sgtz jalr", "R, R"),
    ("jr jalr", "R"),
    ("li", "R, I"),
    ("li", "R, W"),
    ("fence", "F, F"),
    ("nop ret ecall ebreak fence fence.tso", ""),
];
const REGISTERS: &str = "zero ra sp gp tp t0 t1 t2 s0 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 \
                         s7 s8 s9 s10 s11 t3 t4 t5 t6";
/// How many lines each form gets. All must lie within a branch's reach of one another.
const LINES: usize = 400;

pub fn encodings(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let [source, object, flat] = ["a.asm", "a.o", "a.bin"].map(|name| setup.scratch.join(name));
    let random = &mut Rng::with_seed(1);
    for &(mnemonics, operands) in FORMS {
        let mnemonics = mnemonics.split(' ').cycle().take(LINES).enumerate();
        let line = |(index, mnemonic)| {
            let operands: String = operands.chars().map(|c| drawn(c, random)).collect();
            format!("at{index}: {mnemonic} {operands}\n")
        };
        let text: String = mnemonics.map(line).collect();
        fs::write(&source, &text)?;
        tally.case(text.lines().next().unwrap_or_default(), || {
            let flags = ["-triple=riscv32", "-mattr=-relax", "-filetype=obj"];
            output_of(command("llvm-mc", &[&source, &"-o", &object]).args(flags))?;
            output_of(&mut command("llvm-objcopy", &[&"-O", &"binary", &object, &flat]))?;
            let ours = command(setup.tenon, &[&"asm", &source, &"-m", &"rv32i", &"-o", &"-"]);
            ensure!(output_of(&mut { ours })? == fs::read(&flat)?, "the bytes differ");
            let text = output_of(&mut command(setup.tenon, &[&"dis", &flat, &"-m", &"rv32i"]))?;
            ensure!(!String::from_utf8(text)?.contains("#d"), "some of it disassembles as data");
            Ok(())
        });
    }
    Ok(())
}

fn drawn(letter: char, random: &mut Rng) -> String {
    let registers: Vec<_> = REGISTERS.split_whitespace().collect();
    match letter {
        'R' if random.bool() => format!("x{}", random.u8(..32)),
        'R' => registers[random.usize(..registers.len())].into(),
        'I' => random.i32(-2048..2048).to_string(),
        'S' => random.u8(..32).to_string(),
        'U' => random.u32(..1 << 20).to_string(),
        'W' => (random.i32(..) << random.u8(..16)).to_string(),
        'L' => format!("at{}", random.usize(..LINES)),
        'F' => {
            let set = random.u8(1..16);
            (0..).zip("iorw".chars()).filter(|it| set >> it.0 & 1 == 1).map(|it| it.1).collect()
        }
        other => other.into(),
    }
}
