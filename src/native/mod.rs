//! `tenon run` for x86: links the program in memory and runs it as a process.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod process;

use tenon_driver::{Input, NativeProgram, Session};
use tenon_source::Diagnostic;

use crate::console::Console;

/// `is_watched` says that flags ask for what only a simulator can do.
pub fn run(
    session: &mut Session,
    inputs: &[Input],
    arguments: &[String],
    is_watched: bool,
    console: &mut Console,
) {
    if is_watched {
        let error = Diagnostic::error(
            "an x86 program runs on the processor itself, which tenon does not step through",
        );
        return console.wrong_call(&error.help("--steps, --trace, --profile, --set, --show, --device and --screen are for simulated machines"));
    }
    let program = session.link_native(inputs);
    console.report(session);
    if let Some(program) = program {
        execute(session, &program, &inputs[0].file.name, arguments, console);
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn execute(
    session: &Session,
    program: &NativeProgram,
    name: &str,
    arguments: &[String],
    console: &mut Console,
) {
    let ended = process::run(program, name, arguments).map_err(|cause| {
        let bits = if program.is_32_bit { 32 } else { 64 };
        Diagnostic::error(format!("this host cannot run the {bits}-bit program: {cause}"))
    });
    if let Some((status, crash)) = console.check(ended) {
        crash.iter().for_each(|crash| {
            console.show(&session.explain_crash(program, crash), &session.sources)
        });
        console.pass_on(status);
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn execute(session: &Session, _: &NativeProgram, _: &str, _: &[String], console: &mut Console) {
    let error = Diagnostic::error("this host cannot run the program, which is for Linux on x86");
    console.show(
        &error.help("`tenon link` writes it to a file, for such a machine or an emulator"),
        &session.sources,
    );
}
