//! The way in: lines are pulled one at a time.

use std::path::PathBuf;
use std::sync::Arc;

use tenon_source::SourceFile;

use crate::lexer::lex_macros;
use crate::{Host, Kind, Names, Options, Origin, Origins, Token, lex};

/// One line for the assembler: not empty, free of macros, and cut into tokens as [`lex`] would.
pub struct Line<'a> {
    pub tokens: &'a [Token],
    pub origin: Origin,
    pub names: &'a mut Names,
    pub origins: &'a Origins,
}

pub struct Preprocessor {
    names: Names,
    origins: Origins,
    source: Arc<SourceFile>,
    next: usize,
    line: Vec<Token>,
    dependencies: Vec<PathBuf>,
}

impl Preprocessor {
    /// `source` must be in the host's [`sources`](Host::sources).
    pub fn new(source: Arc<SourceFile>, _options: Options) -> Preprocessor {
        let (names, origins) = Default::default();
        Preprocessor { names, origins, source, next: 0, line: vec![], dependencies: vec![] }
    }

    /// Starts again for another pass. Names stay valid, and files are not read again; origins do not.
    pub fn restart(&mut self) {
        self.next = 0;
    }

    /// The next line, or nothing at the end of the source or after an error that ends the run.
    pub fn next_line(&mut self, _host: &mut dyn Host) -> Option<Line<'_>> {
        loop {
            let start = self.next;
            let rest = self.source.text.get(start..)?;
            let text = &rest[tenon_source::lines(rest).next()?];
            self.next += text.len() + 1;
            self.line.clear();
            lex_macros(text, &mut self.names, &mut self.line);
            if self.line.first().is_some_and(|first| !first.is(Kind::Directive)) {
                self.line.clear();
                lex(text, &mut self.names, &mut self.line);
                let origin = Origin { line: self.source.span(start..start).start, call: 0 };
                let (names, origins) = (&mut self.names, &self.origins);
                return Some(Line { tokens: &self.line, origin, names, origins });
            }
        }
    }

    /// All that is left of the source as text, with `%line` markers: what `-E` prints.
    pub fn text(&mut self, host: &mut dyn Host) -> Vec<u8> {
        let mut text = Vec::new();
        while let Some(line) = self.next_line(host) {
            line.names.spell(line.tokens, &mut text);
            text.push(b'\n');
        }
        text
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn names_mut(&mut self) -> &mut Names {
        &mut self.names
    }

    pub fn origins(&self) -> &Origins {
        &self.origins
    }

    /// The files that were included or named by `%depend` or `incbin`, in order, each once.
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.dependencies
    }
}
