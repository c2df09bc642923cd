//! A place in source text, and the ways to step over blanks, comments, names and statements.

use std::ops::Range;
use std::sync::Arc;

use tenon_source::{Diagnostic, SourceFile, Span, shown};

const BLANK: u8 = 1;
const NAME_START: u8 = 2;
const NAME: u8 = 4;
/// Ends a statement.
const END: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut c = 0;
    while c < 256 {
        classes[c] = match c as u8 {
            b' ' | b'\t' | 0x0C => BLANK,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'$' | 0x80.. => NAME_START | NAME,
            b'0'..=b'9' => NAME,
            b'\n' | b'\r' | b';' | b'#' | 0 => END,
            _ => 0,
        };
        c += 1;
    }
    classes
};

#[inline]
pub(crate) fn is_blank(c: u8) -> bool {
    CLASSES[usize::from(c)] & BLANK != 0
}

#[inline]
pub(crate) fn is_name_start(c: u8) -> bool {
    CLASSES[usize::from(c)] & NAME_START != 0
}

#[inline]
pub(crate) fn is_in_name(c: u8) -> bool {
    CLASSES[usize::from(c)] & NAME != 0
}

#[inline]
pub(crate) fn is_end(c: u8) -> bool {
    CLASSES[usize::from(c)] & END != 0
}

/// GNU as keeps a blank only between two such bytes.
#[inline]
pub(crate) fn is_wordlike(c: u8) -> bool {
    is_in_name(c) || b"*%-([{}@\\\"'".contains(&c)
}

/// What becomes of a statement with a label before it, in text that is passed over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Labelled {
    Counts,
    IsSkipped,
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'t> {
    pub file: &'t Arc<SourceFile>,
    /// The file's text, up to the end of the part that is being read.
    pub text: &'t [u8],
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(file: &'t Arc<SourceFile>, range: Range<usize>) -> Cursor<'t> {
        Cursor { file, text: &file.text[..range.end], at: range.start }
    }

    /// The byte `ahead` bytes on. The text ends with as many line ends as anyone looks for.
    #[inline]
    pub fn ahead(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'t [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Steps over blanks and comments, and gives the byte that follows.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        let mut at = self.at;
        let next = loop {
            match self.text.get(at) {
                Some(&c) if is_blank(c) => at += 1,
                next => break next.copied().unwrap_or(b'\n'),
            }
        };
        self.at = at;
        if next == b'/' { self.peek_past_comment() } else { next }
    }

    /// A block comment that holds a line end is one, and is left for [`Self::next_statement`].
    #[cold]
    fn peek_past_comment(&mut self) -> u8 {
        loop {
            match self.ahead(0) {
                b'/' if self.ahead(1) == b'*' => {
                    let end = self.comment_end();
                    if memchr::memchr2(b'\n', b'\r', &self.text[self.at..end]).is_some() {
                        return b'\n';
                    }
                    self.at = end;
                }
                c if is_blank(c) => self.at += 1,
                c => return c,
            }
        }
    }

    pub fn comment_end(&self) -> usize {
        let close = memchr::memmem::find(&self.text[self.at + 2..], b"*/");
        close.map_or(self.text.len(), |close| self.at + 2 + close + 2)
    }

    /// Not `self.at += usize::from(is_there)`: where a comparison with a constant is cast and then
    /// branched on, rustc 1.95 drops the comparison from optimised builds.
    #[inline]
    pub fn eat(&mut self, c: u8) -> bool {
        if self.peek() != c {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline]
    pub fn expect(&mut self, c: u8) -> Result<(), Diagnostic> {
        if self.eat(c) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(c)))) }
    }

    /// Steps over `word`, if that is the next name.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|cursor| cursor.word().eq_ignore_ascii_case(word.as_bytes()).then_some(()))
            .is_some()
    }

    /// Reads on, and comes back if that gives nothing. To read ahead on a copy is slower: the
    /// processor has to wait for the last step to be stored before it can copy a whole cursor.
    #[inline(always)]
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = read(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    #[inline]
    pub fn at_end(&mut self) -> bool {
        is_end(self.peek())
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// The next run of the characters of names, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'t [u8] {
        self.peek();
        self.take_while(is_in_name)
    }

    /// The span from `start` to here, less the blanks that have been stepped over at its end.
    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        let mut end = self.at.min(self.text.len());
        while end > start && is_blank(self.text[end - 1]) {
            end -= 1;
        }
        self.file.span(start.min(end)..end)
    }

    /// The span of the name or the one character that comes next.
    #[cold]
    pub fn next_span(&self) -> Span {
        let mut after = *self;
        let is_end = after.at_end();
        let start = after.at;
        if after.word().is_empty() && !is_end {
            after.at += 1;
        }
        after.span_from(start)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let span = self.next_span();
        let message = match &self.text[self.file.range(span)] {
            b"" => format!("expected {what} before the end of the statement"),
            found => format!("expected {what}, not `{}`", shown(found)),
        };
        Diagnostic::error(message).at(span)
    }

    #[inline]
    pub fn skip_line(&mut self) {
        let rest = self.rest();
        self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    }

    /// Steps to the end of the statement, past any strings and characters in it.
    pub fn skip_statement(&mut self) {
        loop {
            match self.peek() {
                c if is_end(c) => return,
                b'"' => self.skip_string(),
                b'\'' => _ = self.character(),
                _ => self.at += 1,
            }
        }
    }

    /// Steps over a string, or the rest of the line if it is not closed.
    pub fn skip_string(&mut self) {
        self.at += 1;
        loop {
            match self.ahead(0) {
                b'\n' | b'\r' => return,
                b'"' => return self.at += 1,
                b'\\' => self.at += 2,
                _ => self.at += 1,
            }
        }
    }

    /// From the end of one statement, steps to where the next may begin.
    #[inline]
    pub fn next_statement(&mut self) {
        match self.ahead(0) {
            b'/' if self.ahead(1) == b'*' => self.at = self.comment_end(),
            b'#' | b'/' => self.skip_line(),
            _ => self.at += 1,
        }
    }

    /// Steps to the next statement that has a directive or a mnemonic, and past that word. Gives
    /// it, and where it starts. For text that is passed over and not assembled.
    pub fn next_keyword(&mut self, labelled: Labelled) -> Option<(&'t [u8], usize)> {
        while !self.is_done() {
            if self.at_end() || self.peek() == b'/' {
                self.next_statement();
                continue;
            }
            let (start, word) = (self.at, self.word());
            if word.is_empty() || !self.eat(b':') {
                self.at = start + word.len();
                return Some((word, start));
            }
            if labelled == Labelled::IsSkipped {
                self.skip_statement();
            }
        }
        None
    }
}
