//! Walks one line of source.

use tenon_source::{Diagnostic, Span, shown};

/// What word processors put in place of a blank and of `'`.
const WIDE_BLANKS: [&str; 2] = ["\u{A0}", "\u{3000}"];
const CURLY_QUOTES: [&str; 3] = ["‘", "’", "′"];

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    /// The offset of the line's end, as spans count it.
    end: u32,
}

/// A name or a number as it was written. It may be empty.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a [u8],
    pub span: Span,
}

impl Word<'_> {
    #[inline]
    pub fn is_name(&self) -> bool {
        !matches!(self.text, [] | [b'0'..=b'9', ..] | [b'$', b'0'..=b'9', ..])
    }

    #[inline]
    pub fn has_lower_case(&self) -> bool {
        self.text.iter().any(u8::is_ascii_lowercase)
    }
}

static IS_ASCII_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(line: &'a [u8], span: Span) -> Cursor<'a> {
        Cursor { rest: line, end: span.end }
    }

    /// A cursor on a text that lies in no file.
    pub fn over(text: &'a [u8]) -> Cursor<'a> {
        Cursor { rest: text, end: text.len() as u32 }
    }

    /// Of all that is left.
    pub fn span(&self) -> Span {
        Span { start: self.offset(), end: self.end }
    }

    /// All that has been passed since this cursor was `start`.
    #[inline(always)]
    pub fn word_since(&self, start: Cursor<'a>) -> Word<'a> {
        let text = &start.rest[..start.rest.len() - self.rest.len()];
        Word { text, span: self.since(start.offset()) }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.end - self.rest.len() as u32
    }

    #[inline]
    pub fn since(&self, start: u32) -> Span {
        Span { start, end: self.offset() }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    #[inline]
    pub fn take(&mut self, byte: u8) -> bool {
        if self.peek() != Some(byte) {
            return false;
        }
        self.advance(1);
        true
    }

    pub fn take_text(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    pub fn take_quote(&mut self) -> bool {
        self.take(b'\'')
            || after_any(self.rest, &CURLY_QUOTES).map(|rest| self.rest = rest).is_some()
    }

    /// Takes a comma and the blanks around it, or nothing at all.
    #[inline(always)]
    pub fn take_comma(&mut self) -> bool {
        let mut ahead = self.after_blanks();
        let found = ahead.take(b',');
        if found {
            *self = ahead.after_blanks();
        }
        found
    }

    /// Says whether there were any. Control characters count as blanks.
    #[inline(always)]
    pub fn skip_blanks(&mut self) -> bool {
        let before = self.rest;
        self.rest = after(before, |byte| byte <= b' ');
        if self.is_past_ascii() {
            self.rest = after_wide_blanks(self.rest);
        }
        self.rest.len() < before.len()
    }

    #[inline(always)]
    pub fn after_blanks(mut self) -> Cursor<'a> {
        self.skip_blanks();
        self
    }

    #[inline(always)]
    pub fn word(&mut self) -> Word<'a> {
        let start = *self;
        self.rest = after(self.rest, is_ascii_in_word);
        if self.is_past_ascii() {
            self.rest = after_letters(self.rest);
        }
        self.word_since(start)
    }

    /// Whether nothing but a marked comment is left.
    #[inline]
    pub fn is_done(&self) -> bool {
        matches!(self.rest, [] | [b'.' | b';', ..] | [b'/', b'/', ..])
    }

    /// Whether a field may end here.
    #[inline(always)]
    pub fn is_at_gap(&self) -> bool {
        self.is_done() || { *self }.skip_blanks()
    }

    /// The error for finding something other than `wanted` here.
    #[cold]
    pub fn expected(self, wanted: &str) -> Diagnostic {
        let length = self.rest.iter().take_while(|&&byte| byte > b' ').count();
        let span = Span { start: self.offset(), end: self.offset() + length as u32 };
        Diagnostic::error(match length {
            0 => format!("expected {wanted}"),
            _ => format!("expected {wanted}, but found {}", shown(&self.rest[..length])),
        })
        .at(span)
    }

    #[inline]
    fn is_past_ascii(&self) -> bool {
        matches!(self.rest, [0x80..=0xFF, ..])
    }
}

#[inline(always)]
fn is_ascii_in_word(byte: u8) -> bool {
    IS_ASCII_IN_WORD[usize::from(byte)]
}

#[inline(always)]
fn after(text: &[u8], is_passed: impl Fn(u8) -> bool) -> &[u8] {
    let mut length = 0;
    while length < text.len() && is_passed(text[length]) {
        length += 1;
    }
    &text[length..]
}

#[cold]
fn after_wide_blanks(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = after_any(text, &WIDE_BLANKS) {
        text = after(rest, |byte| byte <= b' ');
    }
    text
}

/// Any character past ASCII counts as a letter, but for blanks and quotes.
#[cold]
fn after_letters(mut text: &[u8]) -> &[u8] {
    while let [0x80..=0xFF, rest @ ..] = text
        && after_any(text, &WIDE_BLANKS).or_else(|| after_any(text, &CURLY_QUOTES)).is_none()
    {
        text = after(rest, is_ascii_in_word);
    }
    text
}

#[cold]
fn after_any<'a>(text: &'a [u8], prefixes: &[&str]) -> Option<&'a [u8]> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix.as_bytes()))
}
