//! Input that is odd in ways that no person would think of. Each case gets a result or an error.

use std::fs;

use crate::sandbox::Sandbox;

/// Runs a command on a file named `in`, and checks its status and a phrase of what it says.
#[track_caller]
fn check(command: &str, file: impl AsRef<[u8]>, status: i32, phrase: &str) {
    Sandbox::with(&[("in", file)]).run(&format!("tenon {command}")).says(status, &[phrase]);
}

#[test]
fn nasm_sources() {
    check("nasm in", "section a start=1 align=4 start=2\nsection b\nnop", 1, "error");
    check("nasm -f win64 in", "section a_long\0name\nnop", 1, "zero byte");
    check("nasm -f macho64 in", "[pragma output prefix a\0b]\nglobal f\nf: nop", 1, "zero byte");
    check("asm --syntax nasm --explain in", "org -1\nnop\njmp $", 0, "");
}

#[test]
fn a_vast_alignment_is_not_built_in_memory() {
    let sandbox = Sandbox::with(&[("a.s", ".section x; .p2align 32; .byte 1")]);
    sandbox.run("tenon as a.s -o a.o && tenon ld -r a.o a.o").says(1, &["256 MiB of padding"]);
}

#[test]
fn a_section_at_the_last_address() {
    for contents in ["*(.text)", "LONG(1)"] {
        let script = format!("SECTIONS {{ .text : {{ *(.data) }} last -1 : {{ {contents} }} }}");
        let sandbox = Sandbox::with(&[("a.s", "nop\n"), ("a.ld", &script)]);
        let link = "tenon as a.s -o a.o && tenon ld -e 0 -T a.ld a.o";
        sandbox.run(link).says(1, &["last at 0xffffffffffffffff does not fit"]);
    }
}

#[test]
fn a_local_symbol_that_is_common() {
    let sandbox = Sandbox::with(&[("a.s", ".globl _start; _start: odd = 0x7766554433")]);
    sandbox.run("tenon as a.s -o a.o").clean();
    let mut object = fs::read(sandbox.path("a.o")).unwrap();
    // The number of its section stands just before its value.
    let value = object.windows(5).position(|bytes| bytes == b"3DUfw").unwrap();
    object[value - 2..value].copy_from_slice(&0xFFF2u16.to_le_bytes());
    check("ld in", object, 0, "");
}

#[test]
fn a_loop_that_repeats_an_error_is_cut_short() {
    let sandbox = Sandbox::with(&[
        ("a.s", ".rept 1000000\n.error \"again\"\n.endr\n.error \"after\""),
        ("a.asm", "%rep 1000000\nmov ax, bl\n%endrep\n%error after"),
    ]);
    for command in ["tenon as a.s", "tenon nasm a.asm"] {
        let said = sandbox.run(command).says(1, &["error"]).stderr;
        assert!(!said.contains("after"), "{said}");
    }
}
