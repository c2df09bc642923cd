//! x86 in NASM's syntax, with its preprocessor, for each format.
#![no_main]

use tenon_driver::{Format, Options, Syntax};
use tenon_fuzz::{Choices, Job};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, file: &[u8]) {
    let job = choices.among(&[
        Job::Assemble(Some(Format::Elf64)),
        Job::Assemble(Some(Format::Bin)),
        Job::Assemble(Some(Format::Elf32)),
        Job::Assemble(Some(Format::Win64)),
        Job::Assemble(Some(Format::Win32)),
        Job::Assemble(Some(Format::Macho64)),
        Job::Explain,
    ]);
    let (syntax, debug_info) = (Some(Syntax::Nasm), choices.flag());
    job.on(&Options { syntax, debug_info, ..Options::default() }, "input.asm", file);
}
