//! `tenon nasm` against NASM and yasm: on x86inc.asm code, on code without macros, and at start-up.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::{Bench, Contestant};
use crate::corpus::nasm::{self, Source};
use crate::project::{command, output_of};

/// Two large files of rav1e that yasm accepts, a small one, and one that it refuses.
const RAV1E: &[&str] = &["itx_sse", "loopfilter_sse", "sad_sse2", "mc_avx512"];

const SMALL: &str = r#"section .data
message: db "Hello, world", 10
length equ $ - message

section .text
global _start
_start:
    mov ebx, 3
.again:
    mov eax, 1
    mov edi, 1
    lea rsi, [rel message]
    mov edx, length
    syscall
    dec ebx
    jnz .again

    mov eax, 60
    xor edi, edi
    syscall
"#;

pub fn races(bench: &Bench) -> Result<()> {
    for file in RAV1E.iter().filter(|file| bench.wants(&format!("nasm-x86inc-{file}"))) {
        race(bench, &format!("nasm-x86inc-{file}"), &find(nasm::rav1e("elf64")?, file)?)?;
    }
    if bench.wants("nasm-mozjpeg") {
        race(bench, "nasm-mozjpeg", &find(nasm::mozjpeg("elf64")?, "jdmerge-sse2")?)?;
    }
    race(bench, "nasm-plain-20k", &written(bench, "plain-20k", &compiled(20_000))?)?;
    if bench.wants("nasm-plain-200k") {
        // NASM's passes grow with the file, and it would take minutes.
        let mut sides = sides(bench, &written(bench, "plain-200k", &compiled(200_000))?)?;
        sides.retain(|side| side.name != "NASM");
        bench.race("nasm-plain-200k", sides)?;
    }
    race(bench, "nasm-small", &written(bench, "small", SMALL)?)?;
    let side = |count: usize| -> Result<_> {
        let text = format!(
            "%macro entry 1\n%%at: dd %%at\n%assign slot%1 %1\n%endmacro\n\
             %assign i 0\n%rep {count}\nentry i\n%assign i i+1\n%endrep\n"
        );
        let source = written(bench, &format!("scale-{count}"), &text)?;
        let tenon = assembling(bench, command(bench.tenon, &[&"nasm"]), &source);
        Ok(Contestant::new(format!("tenon nasm, {count}"), tenon))
    };
    bench.race("nasm-scale-calls", [side(50_000)?, side(500_000)?])
}

fn find(sources: Vec<Source>, name: &str) -> Result<Source> {
    let found = sources.into_iter().find(|source| source.path.file_stem() == Some(name.as_ref()));
    found.with_context(|| format!("the corpus has no {name}.asm"))
}

fn written(bench: &Bench, name: &str, text: &str) -> Result<Source> {
    let path = bench.scratch.join(format!("nasm-{name}.asm"));
    fs::write(&path, text)?;
    Ok(Source { root: bench.scratch.into(), path, flags: vec!["-felf64".into()] })
}

fn assembling(bench: &Bench, mut assembler: Command, source: &Source) -> Command {
    let output = bench.scratch.join("nasm.o");
    assembler.current_dir(&source.root).args(&source.flags).arg(&source.path).arg("-o").arg(output);
    assembler
}

fn race(bench: &Bench, name: &str, source: &Source) -> Result<()> {
    if bench.wants(name) { bench.race(name, sides(bench, source)?) } else { Ok(()) }
}

fn sides(bench: &Bench, source: &Source) -> Result<Vec<Contestant>> {
    let mut sides = vec![
        Contestant::new("tenon nasm", assembling(bench, command(bench.tenon, &[&"nasm"]), source)),
        Contestant::new("NASM", assembling(bench, command("nasm", &[]), source)),
    ];
    // yasm has no %pragma, so it finds a config.asm without one first.
    let config: String = (nasm::RAV1E_CONFIG.split_inclusive('\n'))
        .filter(|line| !line.starts_with("%pragma"))
        .collect();
    fs::write(bench.scratch.join("config.asm"), config)?;
    let mut yasm = assembling(bench, command("yasm", &[&"-w", &"-I", &bench.scratch]), source);
    if output_of(&mut yasm).is_ok() {
        sides.push(Contestant::new("yasm", yasm));
    }
    Ok(sides)
}

/// About so many lines of what a simple compiler writes: frames, moves, short branches and calls.
pub fn compiled(lines: usize) -> String {
    const REGISTERS: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsi", "rdi", "r8", "r12"];
    let (mut random, mut text) = (Rng::with_seed(1), String::from("section .text\n"));
    let functions = lines / 85;
    for function in 0..functions {
        _ = writeln!(text, "global f{function}\nf{function}:\n    push rbp\n    mov rbp, rsp");
        for block in 0..8 {
            _ = writeln!(text, ".b{block}:");
            for _ in 0..7 {
                let [one, other] = [(); 2].map(|()| REGISTERS[random.usize(..REGISTERS.len())]);
                let (slot, number) = (8 * random.u32(1..40), random.u32(..1000));
                _ = match random.u32(..8) {
                    0 | 1 => writeln!(text, "    mov {one}, qword [rbp - {slot}]"),
                    2 => writeln!(text, "    mov qword [rbp - {slot}], {one}"),
                    3 => writeln!(text, "    mov {one}, {other}"),
                    4 => writeln!(text, "    add {one}, {number}"),
                    5 => writeln!(text, "    lea {one}, [{other} + {one}*4 + {number}]"),
                    6 => writeln!(text, "    imul {one}, {other}"),
                    _ => writeln!(text, "    call f{}", random.usize(..functions)),
                };
            }
            _ = writeln!(text, "    cmp rax, {}\n    jne .b{}", random.u32(..100), random.u32(..8));
        }
        text += "    ret\n";
    }
    text
}
