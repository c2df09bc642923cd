//! Hack source and `.hack` files.
#![no_main]

use tenon_driver::{Cpu, Options};
use tenon_fuzz::{Choices, Job};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, file: &[u8]) {
    let options = &Options { cpu: Some(Cpu::Hack), ..Options::default() };
    let job = choices.among(&[Job::Assemble(None), Job::Disassemble, Job::Explain, Job::Simulate]);
    // With no extension, the text says whether it is source or words.
    if let (Job::Assemble(_), Some(words)) = (job, job.on(options, "input", file))
        && let Some(source) = Job::Disassemble.on(options, "input.hack", &words)
    {
        assert_eq!(job.on(options, "input.asm", &source), Some(words), "the round trip");
    }
}
