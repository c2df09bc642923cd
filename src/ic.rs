//! `tenon run` for IC: compiled in memory and run as a process, or interpreted.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use tenon_driver::Session;
use tenon_driver::ic_language::{Bytecode, Ending, Process};
use tenon_source::{Diagnostic, Severity, SourceFile};

use crate::console::Console;

const OUTPUT_BYTES: usize = 64 << 10;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "IC options")]
pub struct RunFlags {
    /// Interpret the program, which works on any host
    #[arg(long)]
    interpret: bool,

    /// Collect garbage at every allocation, to test the collector
    #[arg(long)]
    collect_always: bool,
}

impl RunFlags {
    pub fn run(
        &self,
        session: &mut Session,
        file: &SourceFile,
        console: &mut Console,
    ) -> Option<()> {
        if !self.interpret {
            return console
                .check(Err(Diagnostic::error("an IC program runs only with --interpret")));
        }
        let bytecode = session.ic_bytecode(file);
        report_errors(session, console);
        let status =
            interpret(&bytecode?, &file.name, &session.options.arguments, self.collect_always);
        let status = console.check(status)?;
        console.pass_on(status);
        Some(())
    }
}

/// The error for these flags with a file of another language.
pub fn not_for(file: &str) -> Diagnostic {
    Diagnostic::error(format!("--interpret, -O and --collect-always are for IC, and {file} is not"))
        .help("the name of an IC source ends in .ic")
}

/// Warnings are left to `check` and `compile`, so that standard error is the program's own.
fn report_errors(session: &mut Session, console: &mut Console) {
    session.diagnostics.retain(|diagnostic| diagnostic.severity() == Severity::Error);
    console.report(session);
}

/// Gives the program's exit status.
fn interpret(
    bytecode: &Bytecode,
    name: &str,
    arguments: &[String],
    collects_always: bool,
) -> Result<u8, Diagnostic> {
    // A terminal gets each line as it is written.
    let capacity = if io::stdout().is_terminal() { 0 } else { OUTPUT_BYTES };
    let output = &mut BufWriter::with_capacity(capacity, io::stdout().lock());
    match bytecode.run(Process { arguments, input: &mut io::stdin(), output, collects_always }) {
        Ending::Exit(status) => Ok(status),
        Ending::Fault(fault, line) => {
            // There is nowhere to report that standard error is closed.
            _ = writeln!(io::stderr(), "{}\nat {name}:{line}", fault.message());
            Ok(1)
        }
        Ending::Unwritable(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
        Ending::Unwritable(error) => {
            Err(Diagnostic::error(format!("cannot write standard output: {error}")))
        }
        Ending::Unreadable(error) => {
            Err(Diagnostic::error(format!("cannot read standard input: {error}")))
        }
    }
}
