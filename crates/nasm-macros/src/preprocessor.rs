//! The way in: lines are pulled one at a time, or all printed as `-E` does.

use std::path::PathBuf;
use std::sync::Arc;

use tenon_source::SourceFile;

use crate::engine::{Engine, List};
use crate::{Host, Names, Options, Origin, Origins, Token, quote};

/// One line for the assembler: not empty, free of macros, and cut into tokens as
/// [`lex`](crate::lex) would.
pub struct Line<'a> {
    pub tokens: &'a [Token],
    pub origin: Origin,
    pub names: &'a mut Names,
    pub origins: &'a Origins,
}

pub struct Preprocessor {
    engine: Engine,
    line: List,
}

impl Preprocessor {
    /// `source` must be in the host's [`sources`](Host::sources).
    pub fn new(source: Arc<SourceFile>, options: Options) -> Preprocessor {
        Preprocessor { engine: Engine::new(source, options), line: List::default() }
    }

    /// Starts again for another pass. Names stay valid, and files are not read again; origins do not.
    pub fn restart(&mut self) {
        self.engine.restart();
    }

    /// The next line, or nothing at the end of the source or after an error that ends the run.
    pub fn next_line(&mut self, host: &mut dyn Host) -> Option<Line<'_>> {
        let origin = loop {
            let origin = self.engine.next_line(&mut self.line, host)?;
            if self.engine.prepare_for_assembler(&mut self.line, host) {
                break origin;
            }
        };
        let Engine { names, origins, .. } = &mut self.engine;
        Some(Line { tokens: &self.line.tokens, origin, names, origins })
    }

    /// All that is left of the source as text, with `%line` markers: what `-E` prints.
    pub fn text(&mut self, host: &mut dyn Host) -> Vec<u8> {
        self.engine.keeps_blank_lines = true;
        let mut printer = Printer::default();
        while let Some(origin) = self.engine.next_line(&mut self.line, host) {
            self.engine.resolve_locals(&mut self.line, host);
            let place = host.sources().line_of(origin.start()).unwrap_or_default();
            printer.line(&self.line, &self.engine.names, place);
        }
        printer.text
    }

    /// Whether an error has ended the run.
    pub fn has_stopped(&self) -> bool {
        self.engine.has_stopped()
    }

    pub fn names(&self) -> &Names {
        &self.engine.names
    }

    pub fn names_mut(&mut self) -> &mut Names {
        &mut self.engine.names
    }

    pub fn origins(&self) -> &Origins {
        &self.engine.origins
    }

    /// The files that were included or named by `%depend` or `incbin`, in order, each once.
    pub fn dependencies(&self) -> &[PathBuf] {
        self.engine.dependencies()
    }
}

/// Prints lines, with a `%line` marker wherever NASM puts one.
#[derive(Default)]
struct Printer {
    text: Vec<u8>,
    file: String,
    quoted_file: Vec<u8>,
    /// The number that the next line has if no marker comes first.
    expected: Option<usize>,
    /// 1, or 0 while all lines come from one.
    step: usize,
}

impl Printer {
    fn line(&mut self, line: &List, names: &Names, (file, number): (&str, usize)) {
        if file != self.file {
            (self.file, self.expected, self.step) = (file.to_owned(), None, 1);
            self.quoted_file = file_name(file);
        }
        match self.expected {
            None if line.tokens.is_empty() && !line.ends_spaced => return,
            Some(expected) if expected + 1 == number && self.step == 1 => {
                self.text.push(b'\n');
                self.expected = Some(number);
            }
            Some(expected) if expected + 1 == number => self.step = 1,
            Some(expected) if expected == number + 1 => self.step = 0,
            _ => {}
        }
        if self.expected != Some(number) {
            self.text.extend_from_slice(b"%line ");
            self.text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            self.text.extend_from_slice(if self.step == 0 { b"+0 " } else { b"+1 " });
            self.text.extend_from_slice(&self.quoted_file);
            self.text.push(b'\n');
        }
        self.expected = Some(number + self.step);
        if line.tokens.first().is_some_and(|first| first.is_spaced()) {
            self.text.push(b' ');
        }
        names.spell(&line.tokens, &mut self.text);
        if line.ends_spaced {
            self.text.push(b' ');
        }
        self.text.push(b'\n');
    }
}

/// A name as `%line` reads it back: bare, unless that would change it.
fn file_name(name: &str) -> Vec<u8> {
    let is_plain = !name.is_empty()
        && name.trim() == name
        && !name.contains("  ")
        && !name.contains(|c: char| c.is_control() || "'\"`;".contains(c));
    if is_plain { name.into() } else { quote(name.as_bytes()) }
}
