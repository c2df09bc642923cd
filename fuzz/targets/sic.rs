//! SIC source in both dialects, with macros, and object records.
#![no_main]

use tenon_driver::{Cpu, Format, Loader, Options, Syntax};
use tenon_fuzz::{Choices, Job};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, file: &[u8]) {
    let syntax = choices.among(&[None, Some(Syntax::Beck), Some(Syntax::SicTools)]);
    let job = choices.among(&[
        Job::Assemble(None),
        Job::Disassemble,
        Job::Explain,
        Job::Simulate,
        Job::Link(None),
        Job::Link(Some(0x4000)),
        Job::Assemble(Some(Format::IntelHex)),
    ]);
    let cpu = Some(choices.among(&[Cpu::SicXe, Cpu::Sic]));
    let usual = Options { cpu, syntax, ..Options::default() };
    let options = match choices.among(&[0, 1, 2, 3, 4, 5]) {
        0 => usual,
        1 => Options { one_pass: true, ..usual },
        2 => Options { bit_masks: true, ..usual },
        3 => Options { partial: true, ..usual },
        4 => Options { loader: Loader { is_dynamic: true, ..usual.loader }, ..usual },
        _ => Options { loader: Loader { is_absolute: true, ..usual.loader }, ..usual },
    };
    // With no extension, the text says whether it is source or records.
    let made = job.on(&options, "input", file);
    if let (Job::Assemble(None), Some(object)) = (job, made) {
        Job::Disassemble.on(&options, "input.obj", &object);
    }
}
