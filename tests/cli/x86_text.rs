//! `tenon dis` and `tenon asm --explain` for x86.

use crate::sandbox::Sandbox;

#[test]
fn a_boot_sector_comes_back_in_both_syntaxes() {
    let sandbox = Sandbox::with_examples();
    sandbox.run("tenon asm examples/x86/boot.s -f bin --at 0x7c00 -o boot.bin").clean();
    for (flag, line) in [("", "mov $0x7c16, %si"), ("--intel", "mov si, 0x7c16")] {
        let text = sandbox.run(&format!("tenon dis boot.bin --bits 16 --at 0x7c00 {flag}")).clean();
        assert!(text.contains(line) && text.contains("jmp .L7c08"), "{text}");
        std::fs::write(sandbox.path("again.s"), text).unwrap();
        sandbox.run("tenon asm again.s -f bin && cmp again.bin boot.bin").clean();
    }
}

#[test]
fn raw_code_is_not_taken_for_text_with_a_byte_order_mark() {
    let sandbox = Sandbox::with(&[("a.bin", b"\xFF\xFE\x90\xC3")]);
    sandbox
        .run("tenon dis a.bin --bits 32 -o b.s && tenon asm b.s -f bin && cmp a.bin b.bin")
        .clean();
    sandbox.run("tenon dis a.bin --intel").says(1, &["--bits"]);
}

#[test]
fn an_object_is_told_by_its_start() {
    let sandbox = Sandbox::with(&[("a.s", "f: call g\n")]);
    assert!(
        sandbox.run("tenon asm a.s && tenon dis - <a.o").clean().contains("f:\n\tcall g@PLT\n")
    );
    sandbox.run("head -c 70 a.o >cut.o; tenon dis cut.o").says(1, &["cut.o is not a relocatable"]);
}

#[test]
fn each_field_is_explained() {
    let source = "top: addq %r9, 8(%rbx,%rcx,4)
        jne top
        call puts
        vaddps 128(%rax){1to16}, %zmm1, %zmm2{%k1}
        .code16
        movw %bx, 4(%bp,%si)\n";
    let text = Sandbox::with(&[("a.s", source)]).run("tenon asm --explain a.s").clean();
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "REX 4c 0100 1100, W: 64-bit operands, R: 8 more in reg opcode 01 add",
        "reg 001 r9 r/m 100 a SIB byte follows SIB 8b scale 10 times 4 index 001 rcx base 011 rbx",
        "rel f9 target 0x0 - next instruction 0x7 = -7",
        "R_X86_64_PLT32 at 0x8: the linker writes puts@PLT-4",
        "vvvv 1110 inverted: zmm1",
        "disp 20 32, which EVEX scales to 128",
        "r/m 010 the address is bp + si",
        "top .text+0x0 1 2",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
}
