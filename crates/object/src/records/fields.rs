//! Takes one record apart. Fields stand in fixed columns, or have `^` or blanks between them.

use std::ops::Range;

use tenon_source::{Diagnostic, SourceFile, Span, shown};

use super::clipped;

#[derive(Clone)]
pub(super) struct Fields<'a> {
    file: &'a SourceFile,
    text: &'a [u8],
    start: usize,
    /// What has not been read.
    rest: Range<usize>,
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'^')
}

impl<'a> Fields<'a> {
    /// The fields of the record in `line`, which begins with its letter.
    pub fn new(file: &'a SourceFile, line: Range<usize>) -> Fields<'a> {
        Fields { file, text: &file.text, start: line.start, rest: line.start + 1..line.end }
    }

    pub fn letter(&self) -> u8 {
        self.text[self.start].to_ascii_uppercase()
    }

    pub fn span(&self) -> Span {
        self.file.span(self.start..self.rest.end)
    }

    /// An error about the record as a whole. `fault` follows the words "the T record".
    pub fn error(&self, fault: impl AsRef<str>) -> Diagnostic {
        self.error_at(self.start..self.rest.end, fault)
    }

    fn error_at(&self, range: Range<usize>, fault: impl AsRef<str>) -> Diagnostic {
        let message = format!("the {} record {}", char::from(self.letter()), fault.as_ref());
        Diagnostic::error(message).at(self.file.span(range))
    }

    /// The first byte of the next field.
    pub fn peek(&mut self) -> Option<u8> {
        self.rest.start += self.unread().iter().take_while(|&&byte| is_separator(byte)).count();
        self.unread().first().copied()
    }

    pub fn take(&mut self, wanted: u8) -> bool {
        if self.peek() != Some(wanted) {
            return false;
        }
        self.rest.start += 1;
        true
    }

    /// A number of `width` digits. One that `^` sets apart may be shorter.
    pub fn number(&mut self, width: usize, what: &str) -> Result<u64, Diagnostic> {
        let word = self.word();
        let digits = &word[..word.len().min(width)];
        let range = self.rest.start..self.rest.start + digits.len();
        if digits.is_empty() {
            return Err(self.error(format!("ends before its {what}")));
        }
        let is_whole = digits.len() == width || self.text[range.start - 1] == b'^';
        let add = |value: u64, &byte: &u8| Some(value << 4 | u64::from(digit(byte)?));
        let value = digits.iter().try_fold(0, add).filter(|_| is_whole).ok_or_else(|| {
            let found = shown(digits);
            let fault =
                format!("has {found} as its {what}, which takes {width} hexadecimal digits");
            self.error_at(range.clone(), fault)
        })?;
        self.rest.start = range.end;
        Ok(value)
    }

    pub fn name(&mut self) -> Result<(&'a [u8], Span), Diagnostic> {
        let name = clipped(self.word());
        if name.is_empty() {
            return Err(self.error("ends where a name belongs"));
        }
        let start = self.rest.start;
        self.rest.start += name.len();
        Ok((name, self.file.span(start..self.rest.start)))
    }

    /// The name that opens an H record. Tools leave it blank, pad it badly or let it run long, so
    /// it is whatever stands before the two numbers.
    pub fn section_name(&mut self) -> &'a [u8] {
        const NUMBERS: usize = 12;
        let first = self.word();
        let words: Vec<_> = self.words().collect();
        let total: usize = words.iter().map(|word| word.len()).sum();
        let length = match words.len() {
            3.. => first.len(),
            _ if total < NUMBERS => clipped(first).len(),
            2 if total > NUMBERS && ![6, NUMBERS].contains(&words[1].len()) => first.len(),
            _ => first.len().min(total - NUMBERS),
        };
        self.rest.start += length;
        &first[..length]
    }

    /// The values of all the digits that are left.
    pub fn digits(&mut self, values: &mut Vec<u8>) -> Result<(), Diagnostic> {
        values.clear();
        for at in self.rest.clone().filter(|&at| !is_separator(self.text[at])) {
            values.push(digit(self.text[at]).ok_or_else(|| {
                let found = shown(&self.text[at..=at]);
                self.error_at(at..at + 1, format!("has {found} among its hexadecimal digits"))
            })?);
        }
        self.rest.start = self.rest.end;
        Ok(())
    }

    pub fn end(&mut self) -> Result<(), Diagnostic> {
        match self.peek() {
            Some(_) => Err(self.error_at(self.rest.clone(), "goes on past its last field")),
            None => Ok(()),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.unread().split(|&byte| is_separator(byte)).filter(|word| !word.is_empty())
    }

    /// Goes to the next field, and gives the text up to the separator after it.
    fn word(&mut self) -> &'a [u8] {
        // No field is this long, and a record of endless fields must not be scanned for each.
        const LONGEST: usize = 128;
        self.peek();
        let unread = self.unread();
        &unread[..unread.iter().take(LONGEST).take_while(|&&byte| !is_separator(byte)).count()]
    }

    fn unread(&self) -> &'a [u8] {
        &self.text[self.rest.clone()]
    }
}

fn digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}
