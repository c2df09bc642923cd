//! ELF objects, shared libraries and archives, through the linker and the disassembler.
#![no_main]

use std::path::Path;

use tenon_driver::{Options, Syntax, X86Mode, X86View};
use tenon_fuzz::{Choices, in_session, linker};

tenon_fuzz::target!(read);

const LINKS: &[&str] = &[
    "-shared --eh-frame-hdr --whole-archive input -Map=map",
    "--unresolved-symbols=ignore-all -u main -u _start input --build-id",
    "-pie --gc-sections --unresolved-symbols=ignore-all -E -z pack-relative-relocs input",
    "-r --whole-archive input input --allow-multiple-definition",
    "--oformat=binary --unresolved-symbols=ignore-all -R input input",
];

fn read(mut choices: Choices, file: &[u8]) {
    let files = &[("input", file)];
    if choices.among(&[true, true, false]) {
        return linker::link(choices.among(LINKS), files);
    }
    let (syntax, is_intel) =
        choices.among(&[(None, false), (None, true), (Some(Syntax::Nasm), false)]);
    let mode = choices.among(&[None, Some(X86Mode::Bits16), Some(X86Mode::Bits64)]);
    in_session(&Options { syntax, ..Options::default() }, files, |session| {
        session.disassemble_x86(Path::new("input"), X86View { is_intel, mode, origin: None })
    });
}
