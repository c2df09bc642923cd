//! A plain `tenon run` for x86: links the program in memory, and runs it on the real streams.

use tenon_driver::{Input, NativeProgram, Session};

use crate::console::Console;

pub fn run(session: &mut Session, inputs: &[Input], console: &mut Console) -> Option<()> {
    let program = session.link_native(inputs);
    console.report(session);
    execute(session, &program?, console)
}

pub fn execute(session: &Session, program: &NativeProgram, console: &mut Console) -> Option<()> {
    let (status, crash) = console.check(tenon_native::run(program))?;
    if let Some(crash) = crash {
        console.show(&session.explain_crash(program, &crash), &session.sources);
    }
    console.pass_on(status);
    Some(())
}
