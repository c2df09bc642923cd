//! The parameters of a macro, and the arguments of a call.
//!
//! Blanks set arguments apart as commas do, but GNU as first drops most of them, so that
//! `m a + b` has one argument and `m a - b` has three.

use tenon_source::{Diagnostic, Origin, Span, Text, shown};

use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end, is_in_name, is_name_start, is_wordlike};

pub(super) struct Parameter {
    pub name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    takes_rest: bool,
}

impl Parameter {
    pub fn plain(name: &[u8]) -> Parameter {
        Parameter {
            name: name.to_vec(),
            default: Vec::new(),
            is_required: false,
            takes_rest: false,
        }
    }
}

/// The rest of a statement without comments, with characters as numbers, and with a blank only
/// where one stood between two words. Some punctuation counts as part of a word.
pub(crate) fn squeezed(cursor: &mut Cursor) -> Vec<u8> {
    let mut text = Vec::new();
    loop {
        let before = cursor.at;
        let c = cursor.peek();
        if is_end(c) {
            return text;
        }
        let start = cursor.at;
        if start > before && is_wordlike(c) && text.last().is_some_and(|&last| is_wordlike(last)) {
            text.push(b' ');
        }
        match c {
            b'\'' => text.extend(cursor.character().to_string().bytes()),
            b'"' => {
                cursor.skip_string();
                text.extend_from_slice(&cursor.text[start..cursor.at.min(cursor.text.len())]);
            }
            _ => {
                text.push(c);
                cursor.at += 1;
            }
        }
    }
}

pub(super) struct Arguments<'p, 'a> {
    assembler: &'p mut Assembler<'a>,
    text: Vec<u8>,
    at: usize,
}

impl<'p, 'a> Arguments<'p, 'a> {
    pub fn new(cursor: &mut Cursor, assembler: &'p mut Assembler<'a>) -> Self {
        Arguments { assembler, text: squeezed(cursor), at: 0 }
    }

    /// parameter = name [":" ("req" | "vararg")] ["=" value]
    pub fn parameters(mut self) -> Outcome<Vec<Parameter>> {
        let mut parameters: Vec<Parameter> = Vec::new();
        while self.peek().is_some() {
            let mut parameter = Parameter::plain(&self.name());
            let name = shown(&parameter.name).into_owned();
            if name.is_empty() || parameters.last().is_some_and(|last| last.takes_rest) {
                return Err(Diagnostic::error(format!(
                    "expected no `{}` among the parameters",
                    shown(&self.text[self.at - name.len()..])
                )));
            }
            if parameters.iter().any(|earlier| earlier.name == parameter.name) {
                return Err(Diagnostic::error(format!(
                    "the macro has two parameters named {name}"
                )));
            }
            if self.eat(b':') {
                match &*self.name() {
                    b"req" => parameter.is_required = true,
                    b"vararg" => parameter.takes_rest = true,
                    _ => {
                        return Err(Diagnostic::error(format!(
                            "expected req or vararg after {name}:"
                        )));
                    }
                }
            }
            if self.eat(b'=') {
                parameter.default = self.value()?;
            }
            parameters.push(parameter);
            let end = self.at;
            self.skip_separator();
            if self.peek().is_none() && self.text[end..].ends_with(b",") {
                return Err(Diagnostic::error("expected a parameter after the last `,`"));
            }
        }
        Ok(parameters)
    }

    /// The value of each parameter. Arguments come by position, and then as `name=value`.
    pub fn bind(mut self, parameters: &[Parameter]) -> Outcome<Vec<Vec<u8>>> {
        let mut values = vec![Vec::new(); parameters.len()];
        let mut next = Some(0);
        while self.peek().is_some() {
            let index = match self.keyword(parameters)? {
                Some(index) => {
                    next = None;
                    index
                }
                None => {
                    let index = next.ok_or_else(|| {
                        Diagnostic::error("an argument by position comes after one by name")
                    })?;
                    next = Some(index + 1);
                    index
                }
            };
            let too_many = || {
                Diagnostic::error(format!("the macro takes at most {} arguments", parameters.len()))
            };
            values[index] =
                match parameters.get(index).ok_or_else(too_many)?.takes_rest && next.is_some() {
                    true => self.text.split_off(self.at),
                    false => self.value()?,
                };
            self.skip_separator();
        }
        for (value, parameter) in values.iter_mut().zip(parameters).filter(|pair| pair.0.is_empty())
        {
            if parameter.is_required {
                return Err(Diagnostic::error(format!(
                    "the argument {} is missing",
                    shown(&parameter.name)
                )));
            }
            value.clone_from(&parameter.default);
        }
        Ok(values)
    }

    pub fn list(mut self) -> Outcome<Vec<Vec<u8>>> {
        let mut values = Vec::new();
        while self.peek().is_some() {
            let start = self.at;
            values.push(self.value()?);
            self.skip_separator();
            self.at += usize::from(self.at == start);
        }
        Ok(values)
    }

    /// Each character by itself. Blanks count only between quotes.
    pub fn characters(self) -> Vec<Vec<u8>> {
        match &*self.text {
            [b'"', inner @ .., b'"'] => inner.iter().map(|&c| vec![c]).collect(),
            text => text.iter().filter(|&&c| c != b' ').map(|&c| vec![c]).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn eat(&mut self, c: u8) -> bool {
        if self.peek() != Some(c) {
            return false;
        }
        self.at += 1;
        true
    }

    fn skip_separator(&mut self) {
        self.eat(b' ');
        self.eat(b',');
    }

    fn name(&mut self) -> Vec<u8> {
        let start = self.at;
        if self.peek().is_some_and(is_name_start) {
            self.at += self.text[start..].iter().take_while(|&&c| is_in_name(c)).count();
        }
        self.text[start..self.at].to_vec()
    }

    /// Steps over a `name=`, and gives the index of that parameter.
    fn keyword(&mut self, parameters: &[Parameter]) -> Outcome<Option<usize>> {
        let rest = &self.text[self.at..];
        let end = rest.iter().position(|c| b"= ,\";()<>".contains(c));
        if self.assembler.macros.is_alternate || end.is_none_or(|end| rest[end] != b'=') {
            return Ok(None);
        }
        let name = self.name();
        let index = parameters
            .iter()
            .position(|parameter| parameter.name == name)
            .filter(|_| self.eat(b'='));
        index.map(Some).ok_or_else(|| {
            Diagnostic::error(format!("the macro has no parameter {}", shown(&name)))
        })
    }

    fn value(&mut self) -> Outcome<Vec<u8>> {
        let is_alternate = self.assembler.macros.is_alternate;
        Ok(match self.peek() {
            Some(b'%') if is_alternate => self.computed()?,
            Some(b'"') if is_alternate => [b"\"", &*self.quoted(), b"\""].concat(),
            Some(b'<') if is_alternate => self.quoted(),
            Some(b'"') => self.quoted(),
            _ => self.bare(),
        })
    }

    /// `%expression` is the expression's value in decimal.
    fn computed(&mut self) -> Outcome<Vec<u8>> {
        let (call, text) = (self.assembler.keyword, Text::exact(self.text[self.at + 1..].to_vec()));
        self.assembler.spend(text.len())?;
        let file = self.assembler.sources.add(
            "%",
            text,
            Origin::Expansion { call, body: Span { end: call.start, ..call } },
        )?;
        let mut cursor = Cursor::new(&file, 0..file.text.len());
        let value = self.assembler.absolute(&mut cursor)?;
        self.at += 1 + cursor.at.min(file.text.len());
        Ok(value.to_string().into())
    }

    /// The contents of one or more strings side by side, in quotes or, in the alternate syntax,
    /// in angle brackets.
    fn quoted(&mut self) -> Vec<u8> {
        let is_alternate = self.assembler.macros.is_alternate;
        let mut value = Vec::new();
        while let Some(open) = self.peek().filter(|&c| c == b'"' || (is_alternate && c == b'<')) {
            self.at += 1;
            let mut depth = 1;
            while let Some(c) = self.peek() {
                self.at += 1;
                match c {
                    b'!' if is_alternate => {
                        value.extend(self.peek());
                        self.at += 1;
                    }
                    b'\\' if open == b'"' && self.eat(b'\\') => value.extend(b"\\\\"),
                    b'\\' if open == b'"' && self.eat(b'"') => value.extend(b"\\\""),
                    b'"' if open == b'"' && !self.eat(b'"') => break,
                    b'>' if open == b'<' && depth == 1 => break,
                    _ => {
                        depth = depth + usize::from(open == b'<' && c == b'<')
                            - usize::from(open == b'<' && c == b'>');
                        value.push(c);
                    }
                }
            }
        }
        self.at = self.at.min(self.text.len());
        value
    }

    /// Text up to a comma, or up to a blank that is not in brackets.
    fn bare(&mut self) -> Vec<u8> {
        let (start, mut depth, mut is_quoted) = (self.at, 0usize, false);
        while let Some(c) = self.peek() {
            match c {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b',' => break,
                b' ' if depth == 0 => break,
                b'<' if self.assembler.macros.is_alternate => break,
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.at += 1;
        }
        self.text[start..self.at].to_vec()
    }
}
