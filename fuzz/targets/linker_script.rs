//! Linker scripts, version scripts and dynamic lists, applied to an object with the usual sections.
#![no_main]

use std::sync::LazyLock;

use tenon_driver::Options;
use tenon_fuzz::{Choices, Job, linker};

tenon_fuzz::text_target!(read);

const SOURCE: &str = r#"
    .globl _start, main, table, _ZN1a1bEv
    _start: .cfi_startproc; call main; mov table@GOTPCREL(%rip), %rax; .cfi_endproc
    .section .text.main, "ax"; main: _ZN1a1bEv: lea .Lname(%rip), %rax; ret
    .section .rodata.str1.1, "aMS", @progbits, 1; .Lname: .asciz "name"
    .section .init_array.5, "aw"; .quad _start
    .section .tbss, "awT", @nobits; .zero 4
    .section .note.own, "a", @note; .long 0, 0, 1
    .section .debug_info; .quad _start
    .data; .balign 16; table: .quad table
    .bss; .zero 32; .comm shared, 8
"#;

static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let object = Job::Assemble(None).on(&Options::default(), "a.s", SOURCE.as_bytes());
    object.expect("the source is right")
});

fn read(mut choices: Choices, script: &[u8]) {
    let flags = choices.among(&[
        "a.o -T script -Map=map --print-memory-usage",
        "a.o -shared --version-script script",
        "a.o script",
        "a.o -pie --gc-sections -T script",
        "a.o -r -T script",
        "a.o --oformat=binary -T script",
        "a.o -shared --dynamic-list script",
    ]);
    linker::link(flags, &[("a.o", &OBJECT), ("script", script)]);
}
