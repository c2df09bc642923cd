//! Images of memory, for hardware.

use crate::sandbox::{Outcome, Sandbox};

const HACK: &str = "@2\nD=A\n@0\n@0\n@0\n@0\n";
/// Two bytes on each side of 64 KiB, a gap, a word, and room at the end.
const SIC: &str = "P START FFFE\n BYTE X'01020304'\n RESB 2\nGO WORD 5\n RESW 9\n END GO\n";

fn image(name: &str, source: &str, flags: &str) -> Outcome {
    Sandbox::with(&[(name, source)]).run(&format!("tenon asm {name} -o - {flags}"))
}

fn words(outcome: Outcome) -> String {
    outcome.clean().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn hack_has_cells_of_two_bytes() {
    for (flags, expected) in [
        ("-f bin | od -An -tx1", "00 02 ec 10 00 00 00 00 00 00 00 00"),
        ("-f ihex", ":0C0000000002EC100000000000000000F6 :00000001FF"),
        ("-f srec", "S0030000FC S10F00000002EC100000000000000000F2 S5030001FB S9030000FC"),
        ("-f readmemh", "0002 ec10 0000 0000 0000 0000"),
        ("-f readmemb | head -n 2", "0000000000000010 1110110000010000"),
        ("-f logisim", "v2.0 raw 2 ec10 4*0"),
    ] {
        assert_eq!(words(image("a.asm", HACK, flags)), expected, "{flags}");
    }
}

#[test]
fn gaps_and_high_addresses_are_kept() {
    for (flags, expected) in [
        ("-f bin | od -An -tx1", "01 02 03 04 00 00 00 00 05"),
        (
            "-f ihex",
            ":02FFFE000102FE :020000040001F9 :020000000304F7 :03000400000005F4 :0400000500010004F2 :00000001FF",
        ),
        (
            "-f srec",
            "S004000050AB S20600FFFE0102F9 S2060100000304F1 S207010004000005EE S5030003F9 S804010004F6",
        ),
        ("-f readmemh", "@fffe 01 02 03 04 @10004 00 00 05"),
        ("-f logisim", "v2.0 raw 65534*0 1 2 3 4 4*0 5"),
    ] {
        assert_eq!(words(image("a.asm", SIC, flags)), expected, "{flags}");
    }
}

#[test]
fn objects_are_converted_and_linked_and_moved() {
    let sandbox = Sandbox::with(&[
        ("h.asm", HACK),
        ("a.asm", "A START 0\n EXTREF B\n WORD B\n"),
        ("b.asm", "B START 0\n WORD *\n"),
    ]);
    sandbox.run("tenon asm h.asm && tenon asm h.hack -f readmemb && cmp h.hack h.memb").clean();
    let linked =
        sandbox.run("tenon asm b.asm && tenon link a.asm b.obj --at 0x100 -f readmemh -o -");
    assert_eq!(words(linked), "@100 00 01 03 00 01 03");
    sandbox.run("tenon asm a.asm -f bin").says(1, &["B is not defined"]);
    sandbox.run("tenon asm h.asm -f bin --at 4").says(1, &["starts at address 0"]);
    sandbox.run("tenon asm b.asm --at 4").says(2, &["-f bin"]);
    assert!(sandbox.run("tenon asm h.asm -f ihex -l - && test -f h.hex").clean().contains("D=A"));
}

#[test]
fn x86_sections_are_laid_out_and_relocated() {
    let source = ".code16\nmov $text,%si\ncall far\n.bss\nroom: .zero 9\n.data\n.balign 4\ntext: .long room\nfar: ret\n";
    for machine in ["x86", "x86-64"] {
        let bytes = image("a.s", source, &format!("-m {machine} -f bin --at 0x7c00 | od -An -tx1"));
        assert_eq!(words(bytes), "be 08 7c e8 06 00 00 00 0d 7c 00 00 c3", "{machine}");
    }
    let sandbox = Sandbox::with(&[
        ("a.s", "call f\n.weak w\n.long w,c\n.comm c,4,16\n"),
        ("b.s", ".globl f\nnop\nf: ret\n"),
    ]);
    let linked = sandbox.run("tenon link a.s b.s -f bin -o - | od -An -tx1");
    assert_eq!(words(linked), "e8 09 00 00 00 00 00 00 00 10 00 00 00 90 c3");
    sandbox.run("tenon link b.s b.s -f bin -o out").says(1, &["f is defined in two modules"]);
}

#[test]
fn two_x86_modules_must_agree_on_a_constant() {
    let source = |value| format!(".globl n\nn = {value}\n.byte 65\n");
    let sandbox = Sandbox::with(&[("a.s", source(1)), ("b.s", source(1)), ("c.s", source(2))]);
    assert_eq!(sandbox.run("tenon link a.s b.s -f bin -o -").clean(), "AA");
    sandbox.run("tenon link a.s c.s -f bin -o -").says(1, &["n is defined in two modules"]);
}

#[test]
fn what_an_x86_image_cannot_hold_is_an_error() {
    for (source, flags, phrases) in [
        (
            "main: nop\ncall mian\n",
            "-f bin",
            &["mian is not defined", "did you mean main?", "a.s:2:"][..],
        ),
        ("x: .word x\n", "-f bin --at 0x10000", &["0x10000 does not fit", "a.s:1:"]),
        (".word x\n.org 0x9000\nx:\n", "-m x86 -f bin --at 0x7c00", &["0x10C00 does not fit"]),
        ("x: mov $x,%rax\n", "-f bin --at 0x80000000", &["does not fit"]),
        ("x: mov x@GOTPCREL(%rip),%rax\n", "-f bin", &["no GOT"]),
        (".long x\n.section .note\nx:\n", "-f bin", &["not part of the image"]),
        (".balign 16\nnop\n", "-f bin --at 1", &["aligned to 16"]),
        ("nop\nnop\n", "-f ihex --at 0xFFFFFFFF", &["the last address of Intel HEX"]),
        ("nop\nnop\n", "-m x86 -f bin --at 0xFFFFFFFF", &["the machine's last address"]),
        ("nop\n", "-f logisim --at 0x1000000", &["the last address of Logisim"]),
    ] {
        assert_eq!(image("a.s", source, flags).says(1, phrases).stdout, "");
    }
}
