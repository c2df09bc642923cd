//! Diagnostics on standard error, and the exit status that follows from them.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use tenon_driver::Session;
use tenon_source::{Diagnostic, Severity, Sources, Style};

use crate::inputs::Inputs;
use crate::outputs;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    Failure = 1,
    WrongCall = 2,
    /// What a shell reports for a process that Ctrl-C has ended.
    Interrupted = 130,
}

pub struct Console {
    format: MessageFormat,
    status: Status,
    passed_on: Option<u8>,
}

impl Console {
    pub fn new(format: MessageFormat) -> Console {
        Console { format, status: Status::Success, passed_on: None }
    }

    /// Shows all that a session has to say so far.
    pub fn report(&mut self, session: &mut Session) {
        // As with standard error, there is nowhere to report that this is closed.
        _ = io::stdout().write_all(&std::mem::take(&mut session.printed));
        for diagnostic in session.diagnostics.take() {
            self.show(&diagnostic, &session.sources);
        }
    }

    /// Writes a result on standard output.
    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Option<()> {
        self.check(outputs::write(&[(Path::new("-"), text.as_ref())], &Inputs::default()))
    }

    /// Shows a diagnostic. An error makes the command fail.
    pub fn show(&mut self, diagnostic: &Diagnostic, sources: &Sources) {
        if diagnostic.severity() == Severity::Error {
            self.status = Status::Failure;
        }
        let style = match self.format {
            MessageFormat::Json => Style::Json,
            _ if AutoStream::choice(&io::stderr()) == ColorChoice::Never => Style::Plain,
            _ => Style::Colour,
        };
        let end = if style != Style::Json && diagnostic.span().is_some() { "\n\n" } else { "\n" };
        let text = diagnostic.render(sources, style) + end;
        // There is nowhere to report that standard error is closed.
        _ = AutoStream::always(io::stderr()).write_all(text.as_bytes());
    }

    /// Passes on a value, or shows the error, of no place in a source, that stands in its stead.
    pub fn check<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.show(&error, &Sources::default())).ok()
    }

    /// Shows a mistake in the arguments that only the program could reveal.
    pub fn wrong_call(&mut self, error: &Diagnostic) {
        self.show(error, &Sources::default());
        self.status = Status::WrongCall;
    }

    pub fn end_with(&mut self, status: Status) {
        self.status = status;
    }

    /// Passes on the status of a program that tenon has run.
    pub fn pass_on(&mut self, status: u8) {
        self.passed_on = Some(status);
    }

    /// Ends the process now, and leaves it to the system to free what it holds.
    pub fn exit(&self) -> ! {
        std::process::exit(self.status as i32)
    }

    pub fn status(&self) -> ExitCode {
        ExitCode::from(self.passed_on.unwrap_or(self.status as u8))
    }
}
