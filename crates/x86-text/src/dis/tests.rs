use fastrand::Rng;
use tenon_object::{elf, elf_reader};

use super::*;

const MODES: [Mode; 3] = [Mode::Bits16, Mode::Bits32, Mode::Bits64];
const SYNTAXES: [Syntax; 3] = [Syntax::Att, Syntax::Intel, Syntax::Nasm];

fn text_of(module: &Module, style: Style) -> String {
    let mut diagnostics = Diagnostics::default();
    let text = disassemble(module, style, &mut diagnostics);
    assert_eq!(diagnostics.take(), [], "{text}");
    text
}

fn module_of(text: &str, architecture: Architecture, style: Style) -> Module {
    let assembled = match style.syntax {
        Syntax::Nasm => nasm::check::assemble(text.to_owned(), architecture, style.is_flat),
        _ => gnu::check::assemble(text.to_owned(), architecture, false),
    };
    assert_eq!(assembled.complaints, [], "{text}");
    match assembled.module.unwrap() {
        module if style.is_flat => module,
        module => elf_reader::read(&elf::write(&module, elf::Compression::Zlib)).unwrap(),
    }
}

#[test]
fn arbitrary_bytes_come_back() {
    for seed in 0..180 {
        let rng = &mut Rng::with_seed(seed);
        let common = [0x00, 0x0F, 0x48, 0x62, 0x66, 0x67, 0x74, 0xC4, 0xC5, 0xE8, 0xE9, 0xEB, 0xFF];
        let length = rng.usize(..300);
        let byte =
            |_| if rng.u8(..3) == 0 { common[rng.usize(..common.len())] } else { rng.u8(..) };
        let bytes: Vec<_> = (0..length).map(byte).collect();
        let (mode, syntax) = (MODES[seed as usize % 3], SYNTAXES[seed as usize / 3 % 3]);
        let module = flat_module(&bytes, mode, rng.u64(..));
        let style = Style { syntax, is_flat: true, mode: Some(mode) };
        let text = text_of(&module, style);
        let made = module_of(&text, module.architecture, style).sections.into_iter().next();
        let made = made.unwrap_or_default();
        assert!(made.data == bytes && made.relocations.is_empty(), "seed {seed}:\n{text}");
    }
}

/// Each of these lines is printed as it was written.
fn stays(architecture: Architecture, syntax: Syntax, lines: &str) {
    let opening = if syntax == Syntax::Intel { ".intel_syntax noprefix\n" } else { "" };
    let style = Style { syntax, ..Style::default() };
    let text = text_of(&module_of(&format!("{opening}{lines}"), architecture, style), style);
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
    stays(Architecture::X86_64, Syntax::Att, source);
}

#[test]
fn the_addends_of_i386_are_read_from_the_bytes() {
    let source = "add $_GLOBAL_OFFSET_TABLE_, %ebx
        lea own@GOTOFF(%ebx), %eax
        mov other@GOT(%ebx), %eax
        own:
        call other";
    stays(Architecture::X86, Syntax::Att, source);
}

#[test]
fn an_unusual_encoding_gets_a_pseudo_prefix_or_stays_bytes() {
    let source = "{load} mov eax, ebx
        {disp8} mov eax, [rbx]
        {vex3} vaddps ymm0, ymm1, ymm2
        {evex} vaddps xmm0, xmm1, xmm2
        mov eax, offset place+8
        .byte 0x81, 0xc3, 0x01, 0x00, 0x00, 0x00\t# add ebx, 1";
    stays(Architecture::X86_64, Syntax::Intel, source);
}

#[test]
fn nasm_keeps_symbols_relocations_and_encodings() {
    let source = r"extern puts
        extern hook:weak
        global $section:function hidden 7
        common count 8:4
        section .text progbits alloc exec nowrite align=16
        $section:
        mov rax, [rel hook wrt ..got]
        again:
        cmp dword [rel count+4], 1
        jne short again
        jmp near again
        call puts wrt ..plt
        add ebx, strict dword 1
        mov eax, [byte rbx]
        lea eax, [nosplit rax*2]
        {evex} vaddps xmm0, xmm1, xmm2
        lea rdx, [rel $rax]
        section .rodata progbits alloc noexec nowrite align=8
        $rax:
        dd again-$rax
        dd again-$rax
        db `a \`word\`\n`, 0
        dq hook+8
        times 40 db 0";
    stays(Architecture::X86_64, Syntax::Nasm, source);
    let source = "extern _GLOBAL_OFFSET_TABLE_
        extern other
        global shared
        add ebx, _GLOBAL_OFFSET_TABLE_+$$-$+1 wrt ..gotpc
        lea eax, [ebx+own wrt ..gotoff]
        own:
        mov eax, [ebx+other wrt ..got]
        shared:
        push shared+4 wrt ..sym";
    stays(Architecture::X86, Syntax::Nasm, source);
}

#[test]
fn what_nasm_cannot_say_gets_a_warning() {
    let nasm = Style { syntax: Syntax::Nasm, ..Style::default() };
    for (source, line, warning) in [
        ("{load} mov %ebx, %eax", "db 0x8b, 0xc3\t; mov eax, ebx", ""),
        (".byte 0x3e, 0x3e, 0x66, 0x66, 0x48; call f", "dd f-4-$", ""),
        (".data; .LC0: .quad .LC0@GOTOFF", "wrt ..gotoff", ""),
        (
            "mov %fs:x@TPOFF, %eax",
            "[fs:x@TPOFF]",
            "cannot ask for the R_X86_64_TPOFF32 at .text+0x4",
        ),
        (".globl \"a b\"; \"a b\": ret", "a_b:", "cannot spell a b"),
        (".section .f, \"axG\", @progbits, f, comdat; .globl f; f:", "f:weak", "no groups"),
    ] {
        let module = module_of(source, Architecture::X86_64, Style::default());
        let mut diagnostics = Diagnostics::default();
        let text = disassemble(&module, nasm, &mut diagnostics);
        let said: String = diagnostics.take().iter().map(Diagnostic::message).collect();
        assert!(text.contains(line), "no {line:?} in:\n{text}");
        assert!(
            said.contains(warning) && said.is_empty() == warning.is_empty(),
            "{source}: {said}"
        );
        module_of(&text, Architecture::X86_64, nasm);
    }
}

#[test]
fn a_damaged_object_is_refused_or_printed() {
    let source =
        ".globl f\nf: call g\njmp f\n.section .a,\"aG\",@progbits,f,comdat\n.long f-., .text";
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let architecture = if rng.bool() { Architecture::X86 } else { Architecture::X86_64 };
        let mut file =
            elf::write(&module_of(source, architecture, Style::default()), elf::Compression::None);
        for _ in 0..4 {
            let at = rng.usize(..file.len());
            file[at] = if rng.bool() { rng.u8(..) } else { rng.u8(..8) };
        }
        match elf_reader::read(&file) {
            Ok(module) => {
                let style = Style { syntax: SYNTAXES[seed as usize % 3], ..Style::default() };
                let text = disassemble(&module, style, &mut Diagnostics::default());
                assert!(text[1..].starts_with(" Assemble with"), "seed {seed}");
            }
            Err(fault) => assert!(!fault.is_empty(), "seed {seed}"),
        }
    }
}
