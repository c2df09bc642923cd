//! IC source. What passes the checker must also compile, assemble and link. It is never run.
#![no_main]

use std::path::Path;

use tenon_driver::{IcOptions, IcStage, Options};
use tenon_fuzz::{Choices, in_session};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, text: &[u8]) {
    let (optimises, debug_info) = (choices.flag(), choices.flag());
    let options = IcOptions { optimises, debug_info, collects_always: false };
    let (_, stage) = choices.among(IcStage::NAMED);
    in_session(&Options::default(), &[("input.ic", text)], |session| {
        let file = session.open_ic(Path::new("input.ic"))?;
        session.show_ic(&file, options, stage)?;
        session.ic_bytecode(&file)?;
        let program = session.compile_ic(&file, options);
        Some(program.expect("what checks compiles"))
    });
}
