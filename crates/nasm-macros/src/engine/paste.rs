//! Joins tokens that touch, or that have `%+` between them.
//!
//! NASM joins their text and lexes it. Most pairs recur, as `sizeof` and `xmm0` do, so the token
//! that a pair gives is remembered.

use std::ops::Range;

use super::{Engine, List, MAX_LINE, MAX_WORK, Map, Result};
use crate::lexer::{lex_macros, only_token};
use crate::token::Kinds;
use crate::{Kind, Token};

/// How many pairs are remembered before all are forgotten.
const MOST_REMEMBERED: usize = 14_000;

#[derive(Default)]
pub struct Pastes(Map<(Token, Token), Token>);

const WORDS: Kinds = Kinds::IDENTIFIERS.and(Kinds::of(&[Kind::Question]));
const OPERATORS: Kinds = Kinds::between(Kind::Comma, Kind::Base).and(Kinds::of(&[Kind::Other]));
/// What can start a name that is pasted once single-line macros are expanded.
const HEADS: Kinds =
    WORDS.and(Kinds::of(&[Kind::ContextLocal, Kind::Environment, Kind::Directive]));
const TAILS: Kinds = HEADS.and(Kinds::NUMBERS);

/// For each kind, those that may not stay apart from it if their text follows at once.
static MERGES: [Kinds; 64] = {
    use Kind::*;
    let in_name = WORDS.and(Kinds::NUMBERS).and(Kinds::of(&[Here, Base, Tilde, Other]));
    let angles = Kinds::of(&[Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Compare])
        .and(Kinds::between(ShiftLeft, ShiftRightSigned));
    let rows: [(&[Kind], Kinds); 10] = [
        (&[Name, Escaped, Question, Here, Base], in_name),
        (&[Number], WORDS.and(Kinds::NUMBERS)),
        (&[Float], WORDS.and(Kinds::NUMBERS).and(Kinds::of(&[Plus, Minus]))),
        (&[Less, LessEqual, Greater, ShiftLeft, ShiftRight, Equal, Bang], angles),
        (&[Slash], Kinds::of(&[Slash, SlashSlash])),
        (&[Percent], Kinds::of(&[Percent, PercentPercent])),
        (&[And], Kinds::of(&[And, AndAnd])),
        (&[Or], Kinds::of(&[Or, OrOr])),
        (&[Xor], Kinds::of(&[Xor, XorXor])),
        (&[OpenString], Kinds::between(Name, CloseIndirect)),
    ];
    let mut merges = [Kinds::NONE; 64];
    let (mut row, mut column) = (0, 0);
    while row < rows.len() {
        merges[rows[row].0[column] as usize] = rows[row].1;
        column += 1;
        if column == rows[row].0.len() {
            (row, column) = (row + 1, 0);
        }
    }
    merges
};

/// Whether two tokens in a row might be lexed as others.
#[inline]
pub fn would_merge(first: Token, second: Token) -> bool {
    !second.is_spaced() & second.is_in(MERGES[first.row()])
}

/// Whether two tokens are parts of one name.
#[inline]
fn joins_name(first: Token, second: Token) -> bool {
    !second.is_spaced() && first.is_in(HEADS) && second.is_in(TAILS)
}

impl Engine {
    /// Pastes as NASM does after putting in parameters: an identifier takes all the identifiers, numbers
    /// and operators that follow without a gap, and a number the numbers.
    pub(super) fn paste_runs(&mut self, tokens: &mut Vec<Token>, from: usize) -> Result {
        const IN_RUN: Kinds = WORDS.and(Kinds::NUMBERS).and(OPERATORS);
        let (mut kept, mut next) = (from, from);
        let mut follows_word = false;
        while let Some(&token) = tokens.get(next) {
            let last = if kept > from { tokens[kept - 1] } else { Token::of(Kind::End) };
            follows_word &= !token.is_spaced() && token.is_in(IN_RUN);
            let are_numbers = last.is_in(Kinds::NUMBERS) && token.is_in(Kinds::NUMBERS);
            if !(would_merge(last, token) && (follows_word || are_numbers)) {
                follows_word |= token.is_in(WORDS);
                tokens[kept] = token;
                (kept, next) = (kept + 1, next + 1);
            } else if last.is(Kind::Name)
                && let Some(joined) = self.join(last, token)
            {
                tokens[kept - 1] = joined;
                next += 1;
            } else {
                let kinds = if follows_word { IN_RUN } else { Kinds::NUMBERS };
                let run = tokens[next..].iter().take_while(|t| !t.is_spaced() && t.is_in(kinds));
                let end = next + run.count();
                tokens[next - 1] = last;
                let lexed = self.lex_together(&tokens[next - 1..end])?;
                (kept, next) = self.put_lexed(tokens, kept - 1..end, lexed)?;
                follows_word = false;
            }
        }
        tokens.truncate(kept);
        Ok(())
    }

    /// Pastes as NASM does after expanding single-line macros. Returns whether it found any to paste.
    pub(super) fn paste_names(&mut self, list: &mut List, from: usize) -> Result<bool> {
        let tokens = &mut list.tokens;
        let (mut kept, mut next) = (from, from);
        let (mut has_pasted, mut is_forced) = (false, false);
        while let Some(&token) = tokens.get(next) {
            next += 1;
            let last = if kept > from { tokens[kept - 1] } else { Token::of(Kind::End) };
            // A `%+` at the very end stays, for whatever a macro's call may put after it.
            if token.is(Kind::Paste) && (next < tokens.len() || list.ends_spaced || is_forced) {
                (has_pasted, is_forced) = (true, true);
            } else if kept == from
                || token.is(Kind::Paste)
                || !(is_forced || joins_name(last, token))
            {
                tokens[kept] = if is_forced { token.spaced(false) } else { token };
                (kept, is_forced) = (kept + 1, false);
            } else if let Some(joined) = self.join(last, token) {
                tokens[kept - 1] = joined;
                (has_pasted, is_forced) = (true, false);
            } else {
                let lexed = self.lex_together(&[last, token])?;
                (kept, next) = self.put_lexed(tokens, kept - 1..next, lexed)?;
                (has_pasted, is_forced) = (true, false);
            }
        }
        tokens.truncate(kept);
        list.ends_spaced &= !is_forced;
        Ok(has_pasted)
    }

    /// Puts tokens at the start of `room`, which grows if it must. Returns where they end, and where it does.
    fn put_lexed(
        &mut self,
        tokens: &mut Vec<Token>,
        room: Range<usize>,
        lexed: Vec<Token>,
    ) -> Result<(usize, usize)> {
        let end = room.start + lexed.len();
        if end > room.end {
            self.pass.work += tokens.len() as u64 / 2;
        }
        if self.pass.work > MAX_WORK {
            return Err(self.runaway());
        }
        tokens.splice(room.start..end.min(room.end), lexed);
        Ok((end, end.max(room.end)))
    }

    /// The one token that two make, if they make one that is not huge.
    #[inline]
    pub(super) fn join(&mut self, first: Token, second: Token) -> Option<Token> {
        let pair = (first.spaced(false), second.spaced(false));
        let joined = self.pastes.0.get(&pair).copied().or_else(|| self.join_anew(pair))?;
        Some(joined.after_space_of(first))
    }

    #[inline(never)]
    fn join_anew(&mut self, pair: (Token, Token)) -> Option<Token> {
        self.text.clear();
        self.names.spell_one(pair.0, &mut self.text);
        self.names.spell_one(pair.1, &mut self.text);
        self.pass.work += 20 + self.text.len() as u64;
        let joined =
            only_token(&self.text, &mut self.names).filter(|_| self.text.len() <= MAX_LINE)?;
        if self.pastes.0.len() == MOST_REMEMBERED {
            self.pastes.0.clear();
        }
        self.pastes.0.insert(pair, joined);
        Some(joined)
    }

    fn lex_together(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        self.text.clear();
        if tokens[0].is_spaced() {
            self.text.push(b' ');
        }
        for &token in tokens {
            self.names.spell_one(token, &mut self.text);
            if self.text.len() > MAX_LINE {
                break;
            }
        }
        self.count_text(self.text.len())?;
        self.pass.work += 20;
        let mut lexed = Vec::new();
        lex_macros(&self.text, &mut self.names, &mut lexed);
        Ok(lexed)
    }
}
