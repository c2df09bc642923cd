//! Remembers the bytes of instructions that name no symbol. Generated code, and code that comes out
//! of macros, has the same ones over and over.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use tenon_nasm_macros::{Kind, Token};

const SLOTS: usize = 1 << 13;
const MOST_TOKENS: usize = 13;
const MOST_BYTES: usize = 15;

/// A short source is done before the table would have paid for its memory.
const WARM_UP: u32 = 2000;

#[derive(Clone, Copy)]
struct Entry {
    tokens: [Token; MOST_TOKENS],
    token_count: u8,
    bytes: [u8; MOST_BYTES],
    length: u8,
    era: u32,
}

#[derive(Default)]
pub(crate) struct Repeats {
    /// A line has one slot, which the last line to hash there holds.
    slots: Vec<Entry>,
    seen: u32,
    era: u32,
    /// Whether the line at hand has used a symbol or deserved a warning.
    pub is_particular: bool,
}

impl Repeats {
    /// For when the same tokens may come to mean other bytes.
    pub fn forget(&mut self) {
        self.era += 1;
    }

    /// The slot for a line, if it can have one.
    #[inline]
    pub fn slot(&mut self, tokens: &[Token]) -> Option<usize> {
        if self.seen <= WARM_UP {
            self.seen += 1;
            if self.seen <= WARM_UP {
                return None;
            }
            let (tokens, bytes) = ([Token::of(Kind::Comma); MOST_TOKENS], [0; MOST_BYTES]);
            self.slots = vec![Entry { tokens, token_count: 0, bytes, length: 0, era: 0 }; SLOTS];
        }
        self.is_particular = false;
        (tokens.len() <= MOST_TOKENS)
            .then(|| FixedState::default().hash_one(tokens) as usize % SLOTS)
    }

    #[inline]
    pub fn recall(&self, slot: usize, tokens: &[Token]) -> Option<&[u8]> {
        let entry = &self.slots[slot];
        let is_it = entry.era == self.era && entry.tokens[..entry.token_count.into()] == *tokens;
        is_it.then(|| &entry.bytes[..entry.length.into()])
    }

    #[inline]
    pub fn remember(&mut self, slot: usize, tokens: &[Token], bytes: &[u8]) {
        if self.is_particular || bytes.len() > MOST_BYTES {
            return;
        }
        let entry = &mut self.slots[slot];
        entry.tokens[..tokens.len()].copy_from_slice(tokens);
        entry.bytes[..bytes.len()].copy_from_slice(bytes);
        (entry.token_count, entry.length, entry.era) =
            (tokens.len() as u8, bytes.len() as u8, self.era);
    }
}
