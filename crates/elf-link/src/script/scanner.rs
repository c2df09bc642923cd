//! The words of a script. What a word may hold depends on where it stands: `*` and `-` belong to a
//! file name, but end a symbol in an expression. So the parser says which kind it expects.

use tenon_source::{Diagnostic, SourceFile, Span, shown};

use crate::Fallible;

/// How deep expressions, lists and included files may nest.
pub const MOST_NESTED: usize = 200;

/// A script copied from a web page has these, and `. = 1M` after one must not define a symbol.
const NO_BREAK_SPACE: &[u8] = "\u{A0}".as_bytes();

pub struct Scanner<'s> {
    pub file: &'s SourceFile,
    pub at: usize,
    pub depth: usize,
}

pub fn in_symbol(c: u8) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.' | b'$' | b'@' | 128..)
}

pub fn in_section_name(c: u8) -> bool {
    in_symbol(c) || b"/\\-+~".contains(&c)
}

pub fn in_pattern(c: u8) -> bool {
    in_section_name(c) || b"*?[]!^:=".contains(&c)
}

impl<'s> Scanner<'s> {
    /// The text from the next word on.
    pub fn rest(&mut self) -> &'s [u8] {
        loop {
            let rest = &self.file.text[self.at..];
            self.at += match rest {
                [c, ..] if c.is_ascii_whitespace() => 1,
                _ if rest.starts_with(NO_BREAK_SPACE) => NO_BREAK_SPACE.len(),
                [b'#', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                    Some(length) => length + 4,
                    None => return rest,
                },
                _ => return rest,
            };
        }
    }

    pub fn is_at(&mut self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Fallible<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn peek(&mut self, belongs: fn(u8) -> bool) -> &'s [u8] {
        let rest = self.rest();
        let is_end = |at: usize| {
            !belongs(rest[at])
                || [b"/* ", NO_BREAK_SPACE].iter().any(|end| rest[at..].starts_with(end))
        };
        &rest[..(0..rest.len()).find(|&at| is_end(at)).unwrap_or(rest.len())]
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek(in_symbol) == keyword.as_bytes() && self.eat(keyword)
    }

    /// Passes a keyword and the bracket after it, if both are next.
    pub fn eat_call(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let is_call = self.eat_keyword(keyword) && self.eat("(");
        self.at = if is_call { self.at } else { start };
        is_call
    }

    /// A word of one kind, or any text in quotes.
    pub fn word(&mut self, belongs: fn(u8) -> bool, what: &str) -> Fallible<&'s [u8]> {
        if let [b'"', inside @ ..] = self.rest() {
            let unclosed = || self.error("this quotation has no end");
            let length = memchr::memchr(b'"', inside).ok_or_else(unclosed)?;
            self.at += length + 2;
            return Ok(&inside[..length]);
        }
        let word = self.peek(belongs);
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.at += word.len();
        Ok(word)
    }

    pub fn name(&mut self, belongs: fn(u8) -> bool, what: &str) -> Fallible<String> {
        Ok(String::from_utf8_lossy(self.word(belongs, what)?).into())
    }

    /// Reads something and the `)` after it.
    pub fn closed<T>(&mut self, read: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let value = self.nested(read)?;
        self.expect(")").map(|()| value)
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.deepen()?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn deepen(&mut self) -> Fallible<()> {
        self.depth += 1;
        if self.depth > MOST_NESTED {
            return Err(self.error(format!("this is nested more than {MOST_NESTED} deep")));
        }
        Ok(())
    }

    /// The place of the next word.
    pub fn span(&mut self) -> Span {
        let length = self.peek(in_section_name).len().max(1).min(self.rest().len());
        self.file.span(self.at..self.at + length)
    }

    pub fn error(&mut self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span())
    }

    pub fn expected(&mut self, what: &str) -> Diagnostic {
        let found = match (self.rest(), self.peek(in_section_name)) {
            ([], _) => "the end of the script".into(),
            ([b'/', b'*', ..], _) => "a comment that has no end".into(),
            (rest, []) => format!("`{}`", shown(&rest[..1])),
            (_, word) => format!("`{}`", shown(word)),
        };
        self.error(format!("expected {what}, found {found}"))
    }
}

/// A number as in C, or with a suffix for its base, or with `K` or `M`.
pub fn parse_number(word: &[u8]) -> Option<u64> {
    let word = str::from_utf8(word).ok()?.to_ascii_lowercase();
    let (word, scale) = match word.as_bytes().last()? {
        b'k' => (&word[..word.len() - 1], 1 << 10),
        b'm' => (&word[..word.len() - 1], 1 << 20),
        _ => (&word[..], 1),
    };
    let suffixed = [('h', 16), ('o', 8), ('b', 2), ('d', 10)];
    let (digits, base) = (word.strip_prefix("0x").map(|digits| (digits, 16)))
        .or_else(|| suffixed.iter().find_map(|&(c, base)| Some((word.strip_suffix(c)?, base))))
        .unwrap_or((word, if word.starts_with('0') { 8 } else { 10 }));
    u64::from_str_radix(digits, base).ok()?.checked_mul(scale)
}

/// Hexadecimal digits as bytes, in the order written.
pub fn parse_hex_bytes(digits: &[u8]) -> Option<Vec<u8>> {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    digits.rchunks(2).rev().map(byte).collect::<Option<Vec<_>>>().filter(|bytes| !bytes.is_empty())
}
