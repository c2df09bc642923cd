//! x86 in GNU syntax.
#![no_main]

use tenon_driver::{Cpu, Format, Options, Syntax};
use tenon_fuzz::{Choices, Job};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, file: &[u8]) {
    let cpu = Some(choices.among(&[Cpu::X86_64, Cpu::X86]));
    let job = choices.among(&[
        Job::Assemble(None),
        Job::Explain,
        Job::Assemble(Some(Format::Elf32)),
        Job::Assemble(Some(Format::Bin)),
    ]);
    let (syntax, debug_info) = (Some(Syntax::Gas), choices.flag());
    job.on(&Options { cpu, syntax, debug_info, ..Options::default() }, "input.s", file);
}
