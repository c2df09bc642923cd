//! Explains why a native program has crashed, in terms of its source.

use std::path::Path;
use std::sync::Arc;

use tenon_elf_link::source_line;
use tenon_machine::Incident;
use tenon_native::{Crash, NativeProgram};
use tenon_source::{Diagnostic, SourceFile, Span};

use crate::Session;

impl Session<'_> {
    /// Tells of a crash at the line of its instruction, or at that of the call that led to it.
    pub fn explain_crash(&self, program: &NativeProgram, crash: &Crash) -> Diagnostic {
        let line = |address| source_line(&program.bytes, address);
        let Incident { address, mut message, help, .. } =
            crash.incident(program, |address| line(address).map(|_| address));
        let found = line(address);
        let span = found.as_ref().and_then(|found| self.span_of_line(&found.file, found.line));
        if let Some(found) = found.as_ref().filter(|_| span.is_none()) {
            message += &format!(" ({found})");
        }
        help.into_iter()
            .fold(Diagnostic::error(message).at(span.unwrap_or_default()), Diagnostic::help)
    }

    /// The statement on a line, if its file is one of the sources.
    fn span_of_line(&self, path: &str, line: u32) -> Option<Span> {
        let is_it =
            |file: &&Arc<SourceFile>| Path::new(path).ends_with(file.name.trim_start_matches("./"));
        let file = self.sources.files().iter().filter(is_it).max_by_key(|file| file.name.len())?;
        let range = tenon_source::lines(&file.text).nth((line as usize).checked_sub(1)?)?;
        let start = range.end - file.text[range.clone()].trim_ascii_start().len();
        Some(file.span(start..range.end))
    }
}
