//! Every name of a run, each stored once and numbered densely.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::expression::KEYWORDS;
use crate::{Kind, Number, Token, parse_number};

/// The text of an identifier, a string or a number. It can index a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

impl Name {
    /// Less than [`Names::count`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) const fn from_index(index: u32) -> Name {
        Name(index)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    end: u32,
    folded: Name,
    /// The names that differ only in case form a ring.
    next_spelling: Name,
}

pub struct Names {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// Each name with its [`key`], so that neither a short name nor growing needs any text.
    table: HashTable<(u64, Name)>,
}

impl Default for Names {
    fn default() -> Names {
        let mut names = Names {
            bytes: Vec::with_capacity(4096),
            entries: Vec::with_capacity(448),
            table: HashTable::with_capacity(448),
        };
        // They come first, so that an expression tells a keyword by its number.
        for (keyword, _) in KEYWORDS {
            names.intern(keyword.as_bytes());
        }
        names
    }
}

impl Names {
    pub fn intern(&mut self, text: &[u8]) -> Name {
        self.intern_start(text, text.len())
    }

    /// The name that is the first `length` bytes of `line`.
    #[inline(always)]
    pub(crate) fn intern_start(&mut self, line: &[u8], length: usize) -> Name {
        let (key, text) = (key(line, length), &line[..length]);
        self.find_by(key, text).unwrap_or_else(|| self.add(key, text))
    }

    #[inline(always)]
    fn find_by(&self, key: u64, text: &[u8]) -> Option<Name> {
        let is_it = |&(other, name): &(u64, Name)| {
            other == key && (text.len() < 8 || self.text(name) == text)
        };
        self.table.find(hash(key), is_it).map(|&(_, name)| name)
    }

    #[inline(never)]
    fn add(&mut self, key: u64, text: &[u8]) -> Name {
        let is_string = matches!(text.first(), Some(b'\'' | b'"' | b'`'));
        let folded = (!is_string && text.iter().any(u8::is_ascii_uppercase))
            .then(|| self.intern(&text.to_ascii_lowercase()));
        let Names { bytes, entries, table } = self;
        let (name, start) = (Name(entries.len() as u32), bytes.len() as u32);
        bytes.extend_from_slice(text);
        let next_spelling = folded.map_or(name, |lower| {
            std::mem::replace(&mut entries[lower.index()].next_spelling, name)
        });
        let folded = folded.unwrap_or(name);
        entries.push(Entry { start, end: bytes.len() as u32, folded, next_spelling });
        table.insert_unique(hash(key), (key, name), |&(key, _)| hash(key));
        name
    }

    #[inline]
    pub fn text(&self, name: Name) -> &[u8] {
        let Entry { start, end, .. } = self.entries[name.index()];
        &self.bytes[start as usize..end as usize]
    }

    /// The same name in lower case. A string is left as it is.
    #[inline]
    pub fn folded(&self, name: Name) -> Name {
        self.entries[name.index()].folded
    }

    /// This name, and those that differ from it only in case.
    pub(crate) fn spellings(&self, name: Name) -> impl Iterator<Item = Name> {
        let next = move |this: &Name| self.entries[this.index()].next_spelling;
        std::iter::successors(Some(name), move |this| Some(next(this)).filter(|&n| n != name))
    }

    /// The size of all names together.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// How many names there are so far.
    #[inline]
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The value of a [`Kind::Number`], unless it is malformed.
    #[inline]
    pub fn number(&self, token: Token) -> Option<Number> {
        match token.plain_number() {
            Some(value) => Some(Number { value, overflows: false }),
            None if token.is(Kind::Number) => parse_number(self.text(token.name())),
            None => None,
        }
    }

    /// Appends the text of some tokens, with a space wherever there was one but before the first.
    pub fn spell(&self, tokens: &[Token], text: &mut Vec<u8>) {
        for (index, &token) in tokens.iter().enumerate() {
            if index > 0 && token.is_spaced() {
                text.push(b' ');
            }
            match token.kind() {
                Kind::Name => text.extend_from_slice(self.text(token.name())),
                _ if let Some(sign) = token.sign() => text.push(sign),
                _ => self.spell_one(token, text),
            }
        }
    }

    /// Some tokens as they appear in a message.
    pub fn shown(&self, tokens: &[Token]) -> String {
        let mut text = Vec::new();
        self.spell(tokens, &mut text);
        tenon_source::shown(&text).into_owned()
    }

    pub(crate) fn spell_one(&self, token: Token, text: &mut Vec<u8>) {
        use Kind::*;
        let kind = token.kind();
        let lead = match kind {
            ShiftLeft if token.is_spelled() => "<<<",
            Equal if token.is_spelled() => "==",
            NotEqual if token.is_spelled() => "<>",
            Parameter if token.payload() == 0 => "%0",
            _ => kind.text(),
        };
        text.extend_from_slice(lead.as_bytes());
        match kind {
            Number | Parameter if !token.is_spelled() => {
                text.extend_from_slice(itoa::Buffer::new().format(token.payload()).as_bytes())
            }
            ContextLocal => {
                text.resize(text.len() + (token.payload() >> 32) as usize, b'$');
                text.extend_from_slice(self.text(token.name()));
            }
            Name | Number | Float | Escaped | String | OpenString | Other | Directive
            | Environment | Shielded | ParameterForm | MacroLocal => {
                text.extend_from_slice(self.text(token.name()));
            }
            _ => {}
        }
    }
}

/// The key of the first `length` bytes of `line`. Up to seven are the key themselves, under their
/// count; of more it is a hash, with the top byte set.
#[inline(always)]
fn key(line: &[u8], length: usize) -> u64 {
    let bytes = match line.first_chunk() {
        _ if length >= 8 => return FixedState::default().hash_one(&line[..length]) | 0xff << 56,
        Some(&eight) => u64::from_le_bytes(eight) & !(u64::MAX << (8 * length)),
        None => line[..length].iter().rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    };
    bytes | (length as u64) << 56
}

#[inline]
fn hash(key: u64) -> u64 {
    FixedState::default().hash_one(key)
}
