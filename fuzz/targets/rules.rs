//! Rule files with their semantics, the decoder that is derived from them, and their objects.
#![no_main]

use std::path::Path;

use tenon_driver::{Format, Options, Syntax};
use tenon_fuzz::{Choices, Job, in_session};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, file: &[u8]) {
    let options = &Options { syntax: Some(Syntax::Rules), ..Options::default() };
    let job = choices.among(&[
        Job::Assemble(None),
        Job::Link(None),
        Job::Simulate,
        Job::Disassemble,
        Job::Explain,
        Job::Assemble(Some(Format::Obj)),
        Job::Assemble(Some(Format::Logisim)),
    ]);
    if let Job::Disassemble = job {
        // Any bytes will do for an image.
        let files = [("input", file), ("image", &file[file.len().saturating_sub(24)..])];
        in_session(options, &files, |session| {
            session.disassemble_by_rules(Path::new("image"), &["input".into()])
        });
    } else if let (Job::Assemble(Some(Format::Obj)), Some(object)) =
        (job, job.on(options, "input", file))
    {
        Job::Link(None).on(options, "input.obj", &object);
    }
}
