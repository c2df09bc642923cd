//! IC's flags, and `tenon run` for it: compiled in memory and run as a process, or interpreted.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use tenon_driver::ic_language::{Bytecode, Ending, Process};
use tenon_driver::{IcOptions, Session};
use tenon_source::{Diagnostic, Severity, SourceFile};

use crate::console::Console;
use crate::flags::one_of;

const OUTPUT_BYTES: usize = 64 << 10;

// What `compile` and `run` share.
#[derive(clap::Args, Default, PartialEq)]
pub struct CodeFlags {
    /// -O0 turns the optimiser off, and -O1 on [default: on, unless -g is given]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = one_of(&[("0", false), ("1", true)]))]
    optimises: Option<bool>,

    /// Collect garbage at every allocation, to test the collector
    #[arg(long)]
    collect_always: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "IC options")]
pub struct RunFlags {
    /// Interpret the program, which works on any host
    #[arg(long, conflicts_with = "optimises")]
    interpret: bool,

    #[command(flatten)]
    code: CodeFlags,
}

impl CodeFlags {
    pub fn options(&self, debug_info: bool) -> IcOptions {
        let optimises = self.optimises.unwrap_or(!debug_info);
        IcOptions { optimises, debug_info, collects_always: self.collect_always }
    }
}

impl RunFlags {
    pub fn run(
        &self,
        session: &mut Session,
        file: &SourceFile,
        console: &mut Console,
    ) -> Option<()> {
        if self.interpret {
            let bytecode = session.ic_bytecode(file);
            report_errors(session, console);
            let (arguments, collects_always) =
                (&session.options.arguments, self.code.collect_always);
            let status =
                console.check(interpret(&bytecode?, &file.name, arguments, collects_always))?;
            console.pass_on(status);
            return Some(());
        }
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            let error = Diagnostic::error("a compiled IC program runs only on Linux for x86-64");
            return console.check(Err(error.help("`tenon run --interpret` runs it here")));
        }
        let program = session.link_ic(file, self.code.options(session.options.debug_info));
        report_errors(session, console);
        crate::native::execute(session, &program?, console)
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
