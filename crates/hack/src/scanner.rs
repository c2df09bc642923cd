//! Cuts source into items, one to a line, and drops the blanks and comments in and around them.

use std::ops::Range;

use memchr::{memchr2, memmem};

/// What editors and web pages leave in text that looks blank: a no-break space, a zero-width
/// space, an ideographic space, and the byte-order mark of a file that was joined to another.
const UNSEEN: [&str; 4] = ["\u{A0}", "\u{200B}", "\u{3000}", "\u{FEFF}"];

/// Whether a byte may end a word. DOS ends a file with 0x1A.
const MAY_END_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'\t'..=b'\r' | b' ' | 0x1A | b'/' | 0x80..);
        byte += 1;
    }
    table
};

/// An instruction or a label.
#[derive(Default)]
pub struct Item {
    /// Its words, end to end.
    pub text: Vec<u8>,
    /// Where each word lies in the source.
    pub words: Vec<Range<usize>>,
}

impl Item {
    pub fn range(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }

    /// Where a part of the text lies in the source. An empty part stands for the whole item.
    pub fn range_of(&self, part: Range<usize>) -> Range<usize> {
        let offset = |at: usize| self.words.iter().cloned().flatten().nth(at);
        match (offset(part.start), offset(part.end.wrapping_sub(1))) {
            (Some(start), Some(last)) if start <= last => start..last + 1,
            _ => self.range(),
        }
    }

    /// The first place inside `part` of the text at which blanks were dropped.
    pub fn gap_in(&self, part: Range<usize>) -> Option<usize> {
        let mut end = 0;
        self.words.iter().find_map(|word| {
            end += word.len();
            (part.start < end && end < part.end).then_some(end)
        })
    }
}

pub struct Scanner<'a> {
    source: &'a [u8],
    at: usize,
    /// Where a `/*` stands that nothing closes.
    pub unclosed_comment: Option<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a [u8]) -> Scanner<'a> {
        Scanner { source, at: 0, unclosed_comment: None }
    }

    /// Fills `item` with the next one, if there is any.
    #[inline]
    pub fn next(&mut self, item: &mut Item) -> bool {
        item.text.clear();
        item.words.clear();
        loop {
            let rest = &self.source[self.at..];
            let (length, ends_line) = match rest {
                [] => return !item.text.is_empty(),
                [first, ..] if !MAY_END_WORD[usize::from(*first)] => (self.word(item), false),
                [b'\n' | b'\r', ..] => (1, true),
                [b'/', b'/', ..] => (memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()), true),
                [b'/', b'*', ..] => self.block_comment(),
                [b'/' | 0x80.., ..] => {
                    let unseen = UNSEEN.iter().find(|blank| rest.starts_with(blank.as_bytes()));
                    (unseen.map_or_else(|| self.word(item), |blank| blank.len()), false)
                }
                _ => (1, false),
            };
            self.at += length;
            if ends_line && !item.text.is_empty() {
                return true;
            }
        }
    }

    /// The comments in a stretch of the source that has no words.
    pub fn comments(source: &[u8], gap: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut scanner =
            Scanner { source: &source[..gap.end], at: gap.start, ..Scanner::new(&[]) };
        std::iter::from_fn(move || {
            scanner.at += memchr::memchr(b'/', &scanner.source[scanner.at..])?;
            let (start, rest) = (scanner.at, &scanner.source[scanner.at..]);
            scanner.at += match rest {
                [_, b'*', ..] => scanner.block_comment().0,
                _ => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            };
            Some(start..scanner.at)
        })
    }

    /// Adds a byte or more to the item, and says how many.
    #[inline]
    fn word(&self, item: &mut Item) -> usize {
        let (start, rest) = (self.at, &self.source[self.at..]);
        let length = 1 + rest[1..].iter().take_while(|&&b| !MAY_END_WORD[usize::from(b)]).count();
        item.text.extend_from_slice(&rest[..length]);
        match item.words.last_mut() {
            Some(last) if last.end == start => last.end += length,
            _ => item.words.push(start..start + length),
        }
        length
    }

    /// The length of the comment that starts here, and whether a line ends in it.
    fn block_comment(&mut self) -> (usize, bool) {
        let body = &self.source[self.at + 2..];
        let Some(length) = memmem::find(body, b"*/") else {
            self.unclosed_comment = Some(self.at);
            return (body.len() + 2, true);
        };
        (length + 4, memchr2(b'\n', b'\r', &body[..length]).is_some())
    }
}

pub fn is_symbol_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b':')
}

pub fn is_symbol(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().fold(true, |all, &byte| all & is_symbol_byte(byte))
}
