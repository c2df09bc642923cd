//! `tenon nasm`, and NASM's syntax under tenon's own commands.

use crate::sandbox::Sandbox;

#[test]
fn a_link_named_nasm_takes_the_arguments_of_build_systems() {
    let sandbox = Sandbox::with(&[
        ("w.asm", "%include \"value.inc\"\nglobal f\nf: mov al, VALUE + MORE\n"),
        ("value.inc", "%define VALUE 5\n"),
    ]);
    sandbox.run("mkdir inc && mv value.inc inc && ln -s \"$(command -v tenon)\" nasm").clean();
    assert_eq!(sandbox.run("./nasm -v").clean().split(' ').nth(2), Some("2.16.01"));
    assert!(sandbox.run("./nasm -hf").clean().contains("elf64"));
    assert_eq!(sandbox.run("./nasm w.asm -i inc -dMORE=1 && od -An -tx1 w").clean(), " b0 06\n");
    sandbox.run("./nasm -f elf -Iinc/ -DMORE=1 --prefix _ -gdwarf -MD w.d -MP w.asm").clean();
    assert_eq!(sandbox.read("w.d"), "w.o : w.asm inc/value.inc\n\nw.asm :\n\ninc/value.inc :\n\n");
    sandbox.run("grep -q debug_line w.o && grep -q _f w.o").clean();
    assert_eq!(sandbox.run("./nasm -M -MT t -Iinc w.asm").clean(), "t : w.asm inc/value.inc\n\n");
    assert!(sandbox.run("NASMENV=-Iinc ./nasm -E w.asm").clean().contains("mov al, 5 + MORE"));
    sandbox.run("./nasm -f obj w.asm").says(2, &["obj is not a format"]);
    sandbox.run("./nasm -Iinc -DMORE=1 w.asm -o w.asm").says(1, &["also an input"]);
}

#[test]
fn warnings_can_be_silenced_or_made_errors() {
    let sandbox = Sandbox::with(&[("w.asm", "orphan\n")]);
    sandbox.run("tenon nasm -Werror w.asm").says(1, &["-w-error=label-orphan"]);
    assert_eq!(sandbox.names(), "w.asm");
    sandbox.run("tenon nasm w.asm").says(0, &["warning", "w.asm:1:1"]);
    sandbox.run("tenon nasm -Werror -w-orphan-labels w.asm").clean();
    assert!(sandbox.run("tenon nasm -s w.asm").clean().contains("alone on a line"));
}

#[test]
fn the_text_tells_the_syntax_and_the_format() {
    let sandbox = Sandbox::with(&[
        ("boot.asm", "org 0x7c00\nmov ax, here\nhere:\n"),
        ("old.asm", "global _start\n_start: mov eax, 1\nint 0x80\n"),
        ("new.asm", "global _start\n_start: mov rax, 60\nsyscall\n"),
    ]);
    assert_eq!(sandbox.run("tenon asm boot.asm && od -An -tx1 boot.bin").clean(), " b8 03 7c\n");
    assert!(sandbox.run("tenon asm boot.asm -f ihex -o -").clean().starts_with(":037C0000B8037C"));
    let class = |name| {
        sandbox.run(&format!("tenon asm {name}.asm && od -An -tu1 -j4 -N1 {name}.o")).clean()
    };
    assert_eq!([class("old").trim(), class("new").trim()], ["1", "2"]);
    sandbox.run("tenon run boot.asm").says(1, &["flat binary"]);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_program_runs_and_its_crash_is_shown_at_its_line() {
    let sandbox = Sandbox::with(&[
        ("main.asm", "global main\nextern five\nmain: jmp five\n"),
        ("five.s", ".globl five\nfive: mov $5, %eax\nret\n"),
        ("crash.asm", "global _start\n_start: xor eax, eax\nmov rbx, [rax]\n"),
    ]);
    sandbox.run("tenon run main.asm five.s").says(5, &[]);
    assert!(sandbox.run("tenon run crash.asm").stderr.contains("crash.asm:3:"));
}

#[test]
fn a_section_too_large_for_its_format_is_refused() {
    let sandbox = Sandbox::with(&[("a.asm", "section .bss\nresb 0x100000010\n")]);
    sandbox.run("tenon nasm -f elf32 a.asm").says(1, &["too large for a 32-bit object"]);
    sandbox.run("tenon nasm -f elf64 a.asm").clean();
}
