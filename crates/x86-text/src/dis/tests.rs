use fastrand::Rng;
use tenon_object::{elf, elf_reader};

use super::check::assemble;
use super::*;

const MODES: [Mode; 3] = [Mode::Bits16, Mode::Bits32, Mode::Bits64];

fn text_of(module: &Module, style: Style) -> String {
    let mut diagnostics = Diagnostics::default();
    let text = disassemble(module, style, &mut diagnostics);
    assert_eq!(diagnostics.take(), [], "{text}");
    text
}

fn module_of(text: &str, architecture: Architecture) -> Module {
    let assembled = assemble(text.to_owned(), architecture, false);
    assert_eq!(assembled.complaints, [], "{text}");
    elf_reader::read(&elf::write(&assembled.module.unwrap(), elf::Compression::Zlib)).unwrap()
}

#[test]
fn arbitrary_bytes_come_back() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let common = [0x00, 0x0F, 0x48, 0x62, 0x66, 0x67, 0x74, 0xC4, 0xC5, 0xE8, 0xE9, 0xEB, 0xFF];
        let length = rng.usize(..300);
        let byte =
            |_| if rng.u8(..3) == 0 { common[rng.usize(..common.len())] } else { rng.u8(..) };
        let bytes: Vec<_> = (0..length).map(byte).collect();
        let (mode, is_intel) = (MODES[seed as usize % 3], seed % 2 == 1);
        let module = flat_module(&bytes, mode, rng.u64(..));
        let text = text_of(&module, Style { is_intel, mode: Some(mode) });
        let made = &module_of(&text, module.architecture).sections[0];
        assert!(made.data == bytes && made.relocations.is_empty(), "seed {seed}:\n{text}");
    }
}

/// Each of these lines is printed as it was written.
fn stays(architecture: Architecture, is_intel: bool, lines: &str) {
    let syntax = if is_intel { ".intel_syntax noprefix\n" } else { "" };
    let module = module_of(&format!("{syntax}{lines}"), architecture);
    let text = text_of(&module, Style { is_intel, mode: None });
    for line in lines.lines().map(str::trim) {
        assert!(text.lines().any(|printed| printed.trim() == line), "no {line:?} in:\n{text}");
    }
}

#[test]
fn symbols_relocations_and_sections_are_kept() {
    let source = r#".globl main
        .weak hook
        main:
        mov hook@GOTPCREL(%rip), %rax
        .L7:
        cmpl $1, count+4(%rip)
        jne .L7
        {disp32} jmp .L7
        call puts@PLT
        mov %fs:own@TPOFF, %eax
        callq *own@TLSCALL(%rax)
        lea table(%rip), %rdx
        .section .rodata, "a", @progbits
        .balign 8
        table:
        .long .L7-table
        .long .L7-table
        .string "a \"word\"\n"
        .quad hook+8
        .reloc ., R_X86_64_NONE, hook
        .zero 40
        .section .text.f, "axG", @progbits, f, comdat
        "odd name":
        ret
        .comm count, 8, 4
        .type main, @function
        .size main, 7
        .hidden main"#;
    stays(Architecture::X86_64, false, source);
}

#[test]
fn the_addends_of_i386_are_read_from_the_bytes() {
    let source = "add $_GLOBAL_OFFSET_TABLE_, %ebx
        lea own@GOTOFF(%ebx), %eax
        mov other@GOT(%ebx), %eax
        own:
        call other";
    stays(Architecture::X86, false, source);
}

#[test]
fn an_unusual_encoding_gets_a_pseudo_prefix_or_stays_bytes() {
    let source = "{load} mov eax, ebx
        {disp8} mov eax, [rbx]
        {vex3} vaddps ymm0, ymm1, ymm2
        {evex} vaddps xmm0, xmm1, xmm2
        mov eax, offset place+8
        .byte 0x81, 0xc3, 0x01, 0x00, 0x00, 0x00\t# add ebx, 1";
    stays(Architecture::X86_64, true, source);
}

#[test]
fn a_damaged_object_is_refused_or_printed() {
    let source =
        ".globl f\nf: call g\njmp f\n.section .a,\"aG\",@progbits,f,comdat\n.long f-., .text";
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let architecture = if rng.bool() { Architecture::X86 } else { Architecture::X86_64 };
        let mut file = elf::write(&module_of(source, architecture), elf::Compression::None);
        for _ in 0..4 {
            let at = rng.usize(..file.len());
            file[at] = if rng.bool() { rng.u8(..) } else { rng.u8(..8) };
        }
        match elf_reader::read(&file) {
            Ok(module) => {
                let text = disassemble(&module, Style::default(), &mut Diagnostics::default());
                assert!(text.starts_with("# Assemble with"), "seed {seed}");
            }
            Err(fault) => assert!(!fault.is_empty(), "seed {seed}"),
        }
    }
}
