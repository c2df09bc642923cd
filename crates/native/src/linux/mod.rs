//! The host's side: Linux on x86-64, which runs 32-bit programs too.

mod calls;
mod code;
mod motion;
mod process;
mod record;
mod registers;
mod signals;
mod terminal;
mod tracee;
mod traps;

use std::fmt::Display;
use std::io;
use std::rc::Rc;

use tenon_machine::Machine;
use tenon_source::Diagnostic;

use self::process::Process;
use self::tracee::{Resume, Status, Tracee};
use crate::{Crash, NativeProgram, Setup};

pub fn load(setup: Setup) -> Result<Box<dyn Machine>, Diagnostic> {
    let setup = Rc::new(setup);
    match Process::start(setup.clone()) {
        Ok(process) => Ok(Box::new(process)),
        Err(cause) => Err(refusal("step through", &setup.program, cause)),
    }
}

pub fn run(program: &NativeProgram) -> Result<(u8, Option<Crash>), Diagnostic> {
    watch(program).map_err(|cause| refusal("run", program, cause))
}

fn refusal(verb: &str, program: &NativeProgram, cause: impl Display) -> Diagnostic {
    let bits = if program.is_32_bit { 32 } else { 64 };
    Diagnostic::error(format!("this host cannot {verb} the {bits}-bit program: {cause}"))
}

/// Traces the program only to learn where a signal strikes. Where the system forbids that, the
/// program still runs, and a crash has only its signal.
fn watch(program: &NativeProgram) -> io::Result<(u8, Option<Crash>)> {
    let mut tracee = Tracee::spawn(program, None)?;
    tracee::ignore_interrupts();
    let mut last: Option<(i32, Crash)> = None;
    loop {
        let signal = match tracee.wait()? {
            Status::Exited(status) => return Ok((status, None)),
            Status::Killed(signal) => {
                let seen = last.filter(|seen| seen.0 == signal).map(|seen| seen.1);
                let is_quiet = matches!(signal, libc::SIGINT | libc::SIGPIPE);
                let crash = (!is_quiet).then(|| seen.unwrap_or_else(|| signals::bare(signal)));
                return Ok((signals::status(signal), crash));
            }
            Status::Signal(signal) => signal,
            Status::Loaded | Status::SystemCall => 0,
        };
        last = signals::name(signal)
            .map(|_| (signal, signals::examine(&tracee, signal, program.is_32_bit)));
        tracee.resume(Resume::Continue, signal);
    }
}
