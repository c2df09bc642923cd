//! Test scripts: the language of nand2tetris's CPU emulator, for any [`Machine`](crate::Machine).
//!
//! A script sets places, runs the program, and outputs a table that has to match a file. It has
//! more commands than the course's, for machines that halt and that have devices.

mod devices;
mod parser;
mod runner;
mod table;
mod words;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Sources, Text};

use crate::Program;

/// Where a script gets its files and programs, and where its diagnostics go.
pub trait Host {
    fn read(&mut self, path: &Path) -> io::Result<Text>;

    /// Gives nothing if it has reported an error.
    fn load(&mut self, paths: &[PathBuf]) -> Option<Program>;

    fn sources(&mut self) -> &mut Sources;

    fn diagnostics(&mut self) -> &mut Diagnostics;
}

/// What came of a script. It has passed if it reported no error.
#[derive(Default)]
pub struct Report {
    /// Whether its error is only that it is meant for another simulator, or for a person to watch.
    pub is_for_others: bool,
    /// Whether it checked anything at all.
    pub has_compared: bool,
    /// What it echoed.
    pub messages: Vec<String>,
    /// The file that `output-file` named and its text, if the script came to its end.
    pub output: Option<(PathBuf, String)>,
}

/// Runs the script at `path`, and fails it if it needs more than `most_steps` instructions.
pub fn run(path: &Path, most_steps: u64, host: &mut dyn Host) -> Report {
    let file = open(path, host);
    let Some(file) = host.diagnostics().report(file) else { return Report::default() };
    match parser::parse(&file) {
        Ok(commands) => runner::run(&commands, path, most_steps, host),
        Err(parser::Refusal { error, is_for_others }) => {
            host.diagnostics().push(error);
            Report { is_for_others, ..Report::default() }
        }
    }
}

/// The first mistake in a script's text. One that is for another simulator has none that we know of.
pub fn mistake_in(file: &SourceFile) -> Option<Diagnostic> {
    let refusal = parser::parse(file).err().filter(|refusal| !refusal.is_for_others)?;
    refusal.error.span().map(|_| refusal.error)
}

/// Reads a text that diagnostics can point into.
fn open(path: &Path, host: &mut dyn Host) -> Result<Arc<SourceFile>, Diagnostic> {
    let text = Text::decode(read(path, host)?);
    host.sources().add(path.to_string_lossy(), text, Origin::Input)
}

fn read(path: &Path, host: &mut dyn Host) -> Result<Text, Diagnostic> {
    host.read(path)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}
