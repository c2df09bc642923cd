//! Objects for Windows and macOS. The expected values are those of NASM 2.16.01.

use object::{File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

use crate::sandbox::Sandbox;

fn assembled(format: &str, source: &str) -> Vec<u8> {
    let sandbox = Sandbox::with(&[("a.asm", source.replace("; ", "\n"))]);
    sandbox.run(&format!("tenon asm a.asm -f {format} -o a")).clean();
    std::fs::read(sandbox.path("a")).unwrap()
}

/// A line for each section: its name, alignment and bytes, and each relocation's place, type and symbol.
fn sections(file: &[u8]) -> Vec<String> {
    let file = File::parse(file).unwrap();
    let relocation = |(offset, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(symbol) = relocation.target() else {
            panic!("{relocation:?}")
        };
        let kind = match relocation.flags() {
            RelocationFlags::Coff { typ } => typ.0,
            RelocationFlags::MachO { r_type, .. } => r_type.0.into(),
            other => panic!("{other:?}"),
        };
        format!(" {offset}:{kind}:{}", file.symbol_by_index(symbol).unwrap().name().unwrap())
    };
    let line = |section: object::Section| {
        let segment =
            section.segment_name().unwrap().map(|it| format!("{it},")).unwrap_or_default();
        let bytes: String =
            section.data().unwrap().iter().map(|byte| format!("{byte:02x}")).collect();
        let relocations: String = section.relocations().map(relocation).collect();
        format!("{segment}{} {} [{bytes}]{relocations}", section.name().unwrap(), section.align())
    };
    file.sections().map(line).collect()
}

fn symbols(file: &[u8]) -> String {
    let file = File::parse(file).unwrap();
    let entry =
        |it: object::Symbol| format!("{}={}:{:?} ", it.name().unwrap(), it.address(), it.scope());
    file.symbols().map(entry).collect()
}

#[test]
fn win64_relocates_against_sections_and_from_the_end_of_a_field() {
    let source = "default rel; extern g; global f; f: cmp byte [x], 1; call g; \
        section .rdata; dq f+1; x: dd x wrt ..imagebase; section .pdata; dd f+2; \
        section .a_long_name data align=64; section .bss; resb 3; export f";
    assert_eq!(
        sections(&assembled("win64", source)),
        [
            ".text 16 [803d0700000001e800000000] 2:4:.rdata 8:4:g",
            ".rdata 8 [010000000000000008000000] 0:1:.text 8:3:.rdata",
            ".pdata 4 [02000000] 0:3:.text",
            ".a_long_name 64 []",
            ".bss 4 []",
            ".drectve 1 [2d6578706f72743a6620]",
        ]
    );
}

#[test]
fn win32_lists_its_exception_handlers() {
    let file = assembled("win32", "safeseh h; section .text; nop; h: push h");
    assert_eq!(sections(&file), [".sxdata 16 [07000000]", ".text 16 [906801000000] 2:6:.text"]);
    let features = b"@feat.00\x01\0\0\0\xFF\xFF";
    assert!(file.windows(features.len()).any(|bytes| bytes == features));
}

#[test]
fn a_comdat_comes_before_those_that_go_with_it() {
    let source = "section .x rdata comdat=5:f; db 1; section .t code comdat=2:f; inner: ret";
    let file = assembled("win64", source);
    assert_eq!(sections(&file), [".t 16 [c3]", ".x 8 [01]"]);
    assert!(symbols(&file).ends_with("f=0:Linkage inner=0:Compilation "), "{}", symbols(&file));
}

#[test]
fn the_count_of_relocations_may_outgrow_a_coff_header() {
    for count in [65_534, 65_535, 65_536] {
        let file = assembled("win64", &format!("extern x; times {count} dd x"));
        let file = File::parse(&*file).unwrap();
        assert_eq!(file.sections().next().unwrap().relocations().count(), count);
    }
}

#[test]
fn macho_names_a_symbol_in_each_relocation() {
    let source = "default rel; extern _g; global _f, _a:private_extern; section .rodata; t: db 1, 2; \
        section .text; _f: cmp byte [t+1], 1; _a: jz _g; mov rax, [_g wrt ..gotpcrel]; \
        push qword [_g wrt ..gotpcrel]; section .data; dq _a+3";
    let file = assembled("macho64", source);
    let code = "803d00000000010f8400000000488b0500000000ff3500000000";
    assert_eq!(
        sections(&file),
        [
            &format!("__TEXT,__text 1 [{code}] 22:4:_g 16:3:_g 9:2:_g 2:1:t"),
            "__TEXT,__const 1 [0102]",
            "__DATA,__data 1 [0300000000000000] 0:0:_a",
        ]
    );
    assert_eq!(symbols(&file), "t=26:Compilation _a=7:Linkage _f=0:Dynamic _g=0:Unknown ");
}

#[test]
fn subsections_leave_the_way_between_global_symbols_to_the_linker() {
    let source = "global a, b; a: jmp a; jmp b; b: dd b-$; subsections_via_symbols";
    let text = "__TEXT,__text 1 [e9fbffffffe90000000000000000] 6:2:b";
    assert_eq!(sections(&assembled("macho64", source)), [text]);
}

#[test]
fn a_pragma_names_the_oldest_macos() {
    let file = assembled("macho64", "%pragma macho build_version macos, 10, 14 sdk_version 11,1,2");
    let command = [0x32_u32, 24, 1, 0x0A_0E00, 0x0B_0102, 0].map(u32::to_le_bytes).concat();
    assert!(file.windows(command.len()).any(|bytes| bytes == command));
}

#[test]
fn what_a_format_cannot_hold_is_an_error() {
    for (format, source, phrase) in [
        ("win32", "call 0x1000", "distance to a number"),
        ("win32", "safeseh nobody", "no symbol nobody"),
        ("win64", "x: dw x", "16-bit address"),
        ("win64", "x: dq x wrt ..imagebase", "has 32 bits"),
        ("win64", "global f:function\nf: ret", "cannot declare f as function"),
        ("win64", "section .x align=16384", "8,192"),
        ("win64", "section .x comdat=any", "comdat takes"),
        ("win64", "extern x\nglobal y\ny equ x+1", "cannot stand for an external"),
        ("macho64", "x: mov eax, [x]", "default rel"),
        ("macho64", "section .tables", "__DATA,__table"),
        ("macho64", "section .data\nsection .data bss", "hold something else"),
        ("macho64", "dq $", "give the place a label"),
        (
            "macho64",
            "%assign n 0\n%rep 255\nsection a,b%[n]\n%assign n n+1\n%endrep",
            "255 sections",
        ),
        ("macho64", "no_dead_strip x", "x is no label"),
    ] {
        let sandbox = Sandbox::with(&[("a.nasm", source)]);
        sandbox.run(&format!("tenon asm a.nasm -f {format}")).says(1, &[phrase, "a.nasm:"]);
        assert_eq!(sandbox.names(), "a.nasm");
    }
    Sandbox::with(&[("a.s", "ret")]).run("tenon asm a.s -f win64").says(1, &["NASM's syntax"]);
}

#[test]
fn such_an_object_is_not_taken_for_one_of_sic() {
    let sandbox = Sandbox::with(&[("a.nasm", "ret")]);
    sandbox.run("tenon asm a.nasm -f win32 && tenon dis a.obj").says(1, &["is a COFF object"]);
    sandbox.run("tenon asm a.nasm -f macho64 && tenon run a.o").says(1, &["is a Mach-O object"]);
}
