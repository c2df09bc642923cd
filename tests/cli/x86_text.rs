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
fn code_comes_back_in_nasms_syntax() {
    let sandbox = Sandbox::with_examples();
    let flat = "tenon asm examples/x86/boot.s -f bin --at 0x7c00 -o a.bin && \
        tenon dis a.bin --bits 16 --at 0x7c00 --syntax nasm -o b.asm && tenon asm b.asm && cmp a.bin b.bin";
    sandbox.run(flat).clean();
    assert!(sandbox.read("b.asm").contains("jmp short L7c08"));
    let object = "tenon asm examples/x86/hello.s -o a.o && tenon dis a.o --syntax nasm -o b.asm";
    let expected = sandbox.run("tenon run examples/x86/hello.s").clean();
    assert_eq!(sandbox.run(&format!("{object} && tenon run b.asm")).clean(), expected);
}

#[test]
fn a_source_for_nasm_is_explained_in_each_of_its_modes() {
    let source = "%define WIDTH 16\nextern f\ntext: db 'a;b' ; words\n.next: call f\n\
        times 9 inc eax\nbits WIDTH\nmov ax, [bx+si]\njmp .next\n";
    let sandbox = Sandbox::with(&[("a.asm", source)]);
    let text = sandbox.run("tenon asm --explain -f win64 a.asm").clean();
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "3 text: db 'a;b' .text+0x0 = 61 3b 62 4",
        "IMAGE_REL_AMD64_REL32 at 0x4: the linker writes f-4",
        "r/m 000 eax .text+0x8 = ff c0 ff c0 ff c0 ff c0 ... (18 bytes)",
        "r/m 000 the address is bx + si",
        "text.next .text+0x3 4 8",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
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

#[test]
fn the_same_bytes_are_explained_by_their_address_and_their_relocations() {
    let source = "mov $0, %eax\nmov $x, %eax\nmov $0, %eax\n0: jmp 0b\n0: jmp 0b
        movb $'#', %al # a comment\ncallw x\n.code32\nmov %tr3, %eax\n";
    let text = Sandbox::with(&[("a.s", source)]).run("tenon asm --explain a.s").clean();
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "left to the linker R_X86_64_32 at 0x6",
        "0, the low byte first .text+0xa",
        "target 0xf - next instruction 0x11",
        "target 0x11 - next instruction 0x13",
        "6 movb $'#', %al opcode b0",
        "opcode e8 call rel 00 00 left to the linker",
        "reg 011 tr3",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
}

#[test]
fn relocations_that_cannot_be_read_are_not_passed_over() {
    let sandbox = Sandbox::with(&[("a.s", ".section .crel.text, \"\", @0x40000014\n.byte 0\n")]);
    sandbox.run("tenon asm a.s && tenon dis a.o").says(1, &["CREL"]);
}
