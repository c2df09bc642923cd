//! What drives a simulator: test scripts, and the debugger's commands.
#![no_main]

use std::path::Path;
use std::sync::atomic::AtomicBool;

use tenon_driver::{Cpu, Options};
use tenon_fuzz::{Choices, Echo, MOST_STEPS, in_session, render, simulated};
use tenon_machine::debug::{Shell, World};

tenon_fuzz::text_target!(read);

macro_rules! example {
    ($name:literal in $folder:literal) => {
        ($name, include_bytes!(concat!("../../examples/", $folder, "/", $name)))
    };
}

type File<'a> = (&'a str, &'a [u8]);

const PROGRAMS: &[(Cpu, &[File])] = &[
    (Cpu::Hack, &[example!("gcd.asm" in "hack"), example!("gcd.cmp" in "hack")]),
    (Cpu::SicXe, &[example!("shout.asm" in "sic"), example!("shout.cmp" in "sic")]),
    (Cpu::Addr1, &[example!("addr1.asm" in "rules")]),
];

fn read(mut choices: Choices, text: &[u8]) {
    let is_script = choices.flag();
    let (cpu, files) = choices.among(PROGRAMS);
    // With the machine named, nothing that a script loads can be taken for x86 code and run.
    let options = Options { cpu: Some(cpu), ..Options::default() };
    in_session(&options, &[files, &[("input.tst", text)]].concat(), |session| {
        if is_script {
            session.test(Path::new("input.tst"), MOST_STEPS);
            return Some(());
        }
        let input = session.open(Path::new(files[0].0)).expect("the example is there");
        let program = simulated(session, input).expect("the example is right");
        let mut shell = Shell::new(program, &session.sources);
        let (devices, interrupted) = (&mut Echo::default(), &AtomicBool::new(false));
        let world = &mut World { devices, interrupted, most_steps: MOST_STEPS };
        for line in String::from_utf8_lossy(text).lines() {
            render(&shell.execute(line, world).diagnostics, &session.sources);
        }
        Some(())
    });
}
