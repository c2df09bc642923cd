//! The registers after each single step of random x86 programs, against gdb's. tenon then steps all
//! the way back, and has to pass through the same states.

use std::fs;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::{Setup, Tally};
use crate::project::{command, output_of};

/// In a spelling that NASM and Intel syntax share. `W` is a register of a word's size, `D` and `B`
/// are smaller ones, `M` is memory, `N` is a number, `L` is the next line and `%` is `r` or `e`.
const FORMS: &str = "mov D, N; add W, W; adc D, N; sbb D, M; sub M, W; xor B, B; imul D, D; neg W; \
    rcl D, 1; sar W, 7; xchg M, D; xadd M, B; cmpxchg M, D; cmovl W, M; setc B; movsx D, B; \
    bswap D; lea W, M; push W\npop W; jo L\ninc W; call L; add W, M; movups M, xmm1; \
    movups xmm1, M; paddw xmm1, xmm1; movd D, xmm1; \
    lea %di, M\nmov ecx, 3\nrep stosb; lea %si, M\nlea %di, M\nmovsw";
const LINES: usize = 600;
/// Fewer than the lines, so that no program comes to its end.
const STEPS: usize = 500;
const SEEDS: u64 = 2;

/// The name of a source, the lines that it starts with and those that it ends with.
const SYNTAXES: [[&str; 3]; 2] = [
    ["a.s", ".intel_syntax noprefix\n.globl _start", ".bss\n.skip 8192\ntop: .skip 512"],
    ["a.nasm", "global _start\nsection .text", "section .bss\nresb 8192\ntop: resb 512"],
];
const MACHINES: [(&str, char); 2] = [("x86-64", 'r'), ("x86", 'e')];

pub fn traces(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for ([name, head, tail], (machine, prefix)) in
        SYNTAXES.iter().flat_map(|it| MACHINES.map(|m| (it, m)))
    {
        for seed in 0..SEEDS {
            let code = program(prefix, &mut Rng::with_seed(seed));
            fs::write(setup.scratch.join(name), format!("{head}\n{code}{tail}\n"))?;
            tally.case(format!("{name} for {machine}, seed {seed}"), || {
                compare(setup, name, machine, prefix)
            });
        }
    }
    Ok(())
}

/// It has a stack of its own, since the system's lies elsewhere under each debugger.
fn program(prefix: char, random: &mut Rng) -> String {
    let forms: Vec<_> = FORMS.split("; ").collect();
    let mut code = format!("_start: lea {prefix}sp, [top]\nmov {prefix}bp, {prefix}sp\n");
    for line in 0..LINES {
        for letter in forms[random.usize(..forms.len())].chars() {
            let register = ["ax", "bx", "cx", "dx", "si", "di"][random.usize(..6)];
            code += &match letter {
                'W' => format!("{prefix}{register}"),
                'D' => format!("e{register}"),
                'B' => ["al", "bl", "cl", "dl", "ah", "dh"][random.usize(..6)].into(),
                'M' => format!("[{prefix}bp+{}]", random.u8(..64)),
                'N' => random.i32(..).to_string(),
                'L' => format!("after{line}"),
                '%' => prefix.into(),
                _ => letter.into(),
            };
        }
        code += &format!("\nafter{line}:\n");
    }
    code
}

fn compare(setup: &Setup, source: &str, machine: &str, prefix: char) -> Result<()> {
    let names = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip"];
    let names = names.map(|name| format!("{prefix}{name}")).join(" ") + " eflags";
    let script = |motion: &str, count| format!("{motion}\ninfo registers {names}\n").repeat(count);
    let run = |program: &std::path::Path, arguments: &[&str], script: String| {
        let path = setup.scratch.join("commands");
        fs::write(&path, script)?;
        let mut command = command(program, &[]);
        command.args(arguments).current_dir(setup.scratch).stdin(fs::File::open(path)?);
        values(&String::from_utf8(output_of(&mut command)?)?, &names)
    };
    run(setup.tenon, &["link", source, "-m", machine, "-o", "a"], String::new())?;
    let flags = ["-batch", "-nx", "-ex", "starti", "-x", "commands", "a"];
    let theirs = run("gdb".as_ref(), &flags, script("stepi", STEPS))?;
    let there_and_back = script("step", STEPS) + &script("reverse-step", STEPS - 1);
    let ours = run(setup.tenon, &["debug", source, "-m", machine], there_and_back)?;
    ensure!(theirs.len() == STEPS, "gdb showed {} steps", theirs.len());
    ensure!(ours.len() == 2 * STEPS - 1, "tenon showed {} steps", ours.len());
    let expected = theirs.iter().chain(theirs.iter().rev().skip(1));
    for (motion, (ours, theirs)) in ours.iter().zip(expected).enumerate() {
        ensure!(ours == theirs, "after motion {motion}, {names} are {ours:x?}, not {theirs:x?}");
    }
    Ok(())
}

/// For each step, the first hexadecimal number on the line of each register.
fn values(output: &str, names: &str) -> Result<Vec<Vec<u64>>> {
    let is_register = |line: &&str| names.split(' ').any(|it| line.split(' ').next() == Some(it));
    let value = |line: &str| {
        let digits = line.split_once("0x")?.1.split([' ', '\t', ',', ')']).next()?;
        u64::from_str_radix(digits, 16).ok()
    };
    let values =
        output.lines().filter(is_register).map(|line| value(line).context(line.to_owned()));
    let values = values.collect::<Result<Vec<_>>>()?;
    Ok(values.chunks(names.split(' ').count()).map(<[_]>::to_vec).collect())
}
