//! Remembers the tokens of recent lines by their text. Generated code has the same lines over and
//! over, and to compare a line costs far less than to lex it.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::lexer::{Lexed, lex_macros};
use crate::token::Kinds;
use crate::{Kind, Names, Token};

const SLOTS: usize = 1 << 12;
const MOST_BYTES: usize = 62;
const MOST_TOKENS: usize = 15;

/// A short source is done before the table would have paid for its memory.
const WARM_UP: usize = 4000;

#[derive(Clone, Copy)]
struct Entry {
    text: [u8; MOST_BYTES],
    length: u8,
    count: u8,
    kinds: Kinds,
    tokens: [Token; MOST_TOKENS],
}

const EMPTY: Entry = Entry {
    text: [0; MOST_BYTES],
    length: 0,
    count: 0,
    kinds: Kinds::NONE,
    tokens: [Token::of(Kind::End); MOST_TOKENS],
};

#[derive(Default)]
pub struct RecentLines {
    /// A line has one slot, which the last line to hash there holds.
    slots: Vec<Entry>,
    seen: usize,
}

impl RecentLines {
    /// As [`lex_macros`], into an empty list.
    #[inline]
    pub fn lex(&mut self, text: &[u8], names: &mut Names, tokens: &mut Vec<Token>) -> Lexed {
        self.seen += 1;
        if self.seen <= WARM_UP || text.len() > MOST_BYTES {
            return lex_macros(text, names, tokens);
        }
        if self.slots.is_empty() {
            self.slots = vec![EMPTY; SLOTS];
        }
        let entry = &mut self.slots[FixedState::default().hash_one(text) as usize % SLOTS];
        if entry.text[..entry.length.into()] == *text {
            tokens.extend_from_slice(&entry.tokens[..entry.count.into()]);
            return Lexed { kinds: entry.kinds, flaw: None };
        }
        let lexed = lex_macros(text, names, tokens);
        if lexed.flaw.is_none() && tokens.len() <= MOST_TOKENS {
            entry.text[..text.len()].copy_from_slice(text);
            entry.tokens[..tokens.len()].copy_from_slice(tokens);
            (entry.length, entry.count) = (text.len() as u8, tokens.len() as u8);
            entry.kinds = lexed.kinds;
        }
        lexed
    }
}
