//! Puts arguments into the text of a macro.

use std::ops::Range;
use std::sync::Arc;

use tenon_source::{Diagnostic, SourceFile, Span, shown};

use super::arguments::Parameter;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_blank, is_in_name, is_name_start};

pub(super) struct Body {
    file: Arc<SourceFile>,
    range: Range<usize>,
    /// Its comments and character constants, in which nothing is replaced: `'\n'` is a line end
    /// even if a parameter is named `n`.
    untouched: Vec<Range<usize>>,
}

impl Body {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Body {
        let (mut cursor, mut untouched) = (Cursor::new(file, range.clone()), Vec::new());
        while !cursor.is_done() {
            cursor.take_while(|c| !matches!(c, b'"' | b'\'' | b'#' | b'/'));
            let start = cursor.at;
            match (cursor.ahead(0), cursor.ahead(1)) {
                (b'"', _) => cursor.skip_string(),
                (b'\'', _) => {
                    cursor.character();
                    untouched.push(start..cursor.at.min(range.end));
                }
                (b'#', _) | (b'/', b'*' | b'/') => {
                    cursor.next_statement();
                    untouched.push(start..cursor.at);
                }
                _ => cursor.at += 1,
            }
        }
        Body { file: file.clone(), range, untouched }
    }

    pub fn span(&self) -> Span {
        self.file.span(self.range.clone())
    }

    /// The body with its parameters replaced. It keeps its lines, so errors can name them.
    pub fn expand(
        &self,
        parameters: &[Parameter],
        values: &[Vec<u8>],
        assembler: &mut Assembler,
    ) -> Outcome<Vec<u8>> {
        assembler.spend(self.range.len())?;
        let mut expansion = Expansion {
            cursor: Cursor::new(&self.file, self.range.clone()),
            parameters,
            values,
            locals: Vec::new(),
            text: Vec::with_capacity(self.range.len() + 16),
            assembler,
        };
        let mut at = self.range.start;
        for untouched in self.untouched.iter().chain([&(self.range.end..self.range.end)]) {
            expansion.cursor = Cursor::new(&self.file, at..untouched.start);
            expansion.run()?;
            expansion.text.extend_from_slice(&self.file.text[untouched.clone()]);
            at = untouched.end;
        }
        Ok(expansion.text)
    }
}

struct Expansion<'p, 'a> {
    cursor: Cursor<'p>,
    parameters: &'p [Parameter],
    values: &'p [Vec<u8>],
    /// The names that `LOCAL` has declared, and what each stands for.
    locals: Vec<(&'p [u8], Vec<u8>)>,
    text: Vec<u8>,
    assembler: &'p mut Assembler<'a>,
}

impl<'p> Expansion<'p, '_> {
    fn run(&mut self) -> Outcome {
        let is_alternate = self.assembler.macros.is_alternate;
        let mut is_quoted = false;
        loop {
            let plain = self
                .cursor
                .take_while(|c| !(matches!(c, b'\\' | b'&') || is_alternate && is_name_start(c)));
            self.text.extend_from_slice(plain);
            if is_alternate {
                is_quoted = plain
                    .iter()
                    .fold(is_quoted, |is_quoted, &c| c != b'\n' && is_quoted != (c == b'"'));
            }
            match self.cursor.ahead(0) {
                _ if self.cursor.is_done() => return Ok(()),
                b'\\' => self.backslash()?,
                b'&' => self.substitute(1, Some(b'&'))?,
                _ if !is_quoted && self.declare_locals()? => {}
                _ => self.substitute(0, None)?,
            }
        }
    }

    fn backslash(&mut self) -> Outcome {
        match self.cursor.ahead(1) {
            // `\()` only ends a name, and `\(text)` is that text untouched.
            b'(' => {
                self.cursor.at += 2;
                self.text.extend_from_slice(self.cursor.take_while(|c| !matches!(c, b')' | b'\n')));
                if self.cursor.ahead(0) != b')' {
                    return Err(Diagnostic::error("this \\( has no )").at(self.cursor.next_span()));
                }
                self.cursor.at += 1;
            }
            b'@' => {
                self.cursor.at += 2;
                self.text.extend(self.assembler.macros.calls.to_string().bytes());
            }
            b'&' => {
                self.cursor.at += 2;
                self.text.extend(b"\\&");
            }
            _ => self.substitute(1 + self.blanks_before_parameter(), None)?,
        }
        Ok(())
    }

    /// The C preprocessor may put blanks between a `\` and the name. They count only in a string.
    fn blanks_before_parameter(&self) -> usize {
        let mut after = Cursor { at: self.cursor.at + 1, ..self.cursor };
        let blanks = after.take_while(is_blank).len();
        let line = || self.text.iter().rev().take_while(|&&c| c != b'\n');
        let is_quoted = || line().filter(|&&c| c == b'"').count() % 2 == 1;
        if blanks == 0 || is_quoted() { 0 } else { blanks }
    }

    /// Replaces a name, with the `lead` bytes before it and any `closer` after it, by its value.
    /// What is no parameter stays as it is.
    fn substitute(&mut self, lead: usize, closer: Option<u8>) -> Outcome {
        let start = self.cursor.at;
        self.cursor.at += lead;
        let name = if is_name_start(self.cursor.ahead(0)) {
            self.cursor.take_while(is_in_name)
        } else {
            b""
        };
        let is_alternate = self.assembler.macros.is_alternate;
        let is_joined = is_alternate && !name.is_empty() && self.cursor.ahead(0) == b'&';
        let written = &self.cursor.text[start..self.cursor.at];
        let is_closed = Some(self.cursor.ahead(0)) == closer;
        self.cursor.at += usize::from(is_joined || is_closed);
        let argument = self
            .parameters
            .iter()
            .position(|parameter| parameter.name == name)
            .map(|at| &self.values[at]);
        match argument
            .or_else(|| self.locals.iter().find(|local| local.0 == name).map(|local| &local.1))
        {
            Some(value) => {
                self.assembler.spend_more(value.len())?;
                self.text.extend_from_slice(value);
            }
            None => {
                self.text.extend_from_slice(written);
                self.text.extend(closer.filter(|_| is_closed));
            }
        }
        Ok(())
    }

    /// `LOCAL a, b` gives those names values that no other expansion has.
    fn declare_locals(&mut self) -> Outcome<bool> {
        let mut after = self.cursor;
        if !after.eat_word("local") || !is_blank(after.ahead(0)) {
            return Ok(false);
        }
        while let name @ [_, ..] = after.word() {
            let parameters = self.parameters.iter().map(|parameter| &*parameter.name);
            if parameters.chain(self.locals.iter().map(|local| local.0)).any(|known| known == name)
            {
                let error = Diagnostic::error(format!("the macro has two names {}", shown(name)));
                return Err(error.at(after.span_from(after.at - name.len())));
            }
            self.assembler.macros.locals += 1;
            self.locals.push((name, format!(".LL{:04x}", self.assembler.macros.locals).into()));
            after.eat(b',');
        }
        self.cursor = after;
        Ok(true)
    }
}
