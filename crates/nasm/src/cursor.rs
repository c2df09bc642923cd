//! The tokens of a line that are still to be read.

use tenon_nasm_macros::{Kind, Names, Token};
use tenon_source::Diagnostic;

use crate::Outcome;

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub tokens: &'a [Token],
    pub names: &'a Names,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn peek(&self) -> Option<Token> {
        self.tokens.first().copied()
    }

    #[inline(always)]
    pub fn is_at(&self, kind: Kind) -> bool {
        self.has(0, kind)
    }

    #[inline(always)]
    pub fn has(&self, ahead: usize, kind: Kind) -> bool {
        self.tokens.get(ahead).is_some_and(|token| token.is(kind))
    }

    /// Whether an operand can end so many tokens ahead.
    #[inline(always)]
    pub fn ends_operand(&self, ahead: usize) -> bool {
        self.tokens.get(ahead).is_none_or(|token| token.is(Kind::Comma))
    }

    #[inline(always)]
    pub fn skip(&mut self, count: usize) {
        self.tokens = &self.tokens[count..];
    }

    #[inline(always)]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.is_at(kind);
        if is_there {
            self.skip(1);
        }
        is_there
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Outcome {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind.text())) }
    }

    #[inline]
    pub fn expect_end(&self) -> Outcome {
        if self.tokens.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let Some(found) = self.peek() else {
            return Diagnostic::error(format!("expected {what} at the end of the line"));
        };
        let found = self.names.shown(&[found]);
        let error = Diagnostic::error(format!("expected {what}, found {found}"));
        if found == "#" || found == "//" { error.help("a comment starts with ;") } else { error }
    }

    pub fn over(&self, tokens: &'a [Token]) -> Cursor<'a> {
        Cursor { tokens, names: self.names }
    }

    /// All that is left, as text.
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.names.spell(self.tokens, &mut text);
        text
    }

    /// Takes the tokens up to white space that is outside parentheses, and not beside an `=`.
    pub fn word(&mut self) -> Option<Cursor<'a>> {
        let mut depth = 0;
        let is_break = |pair: &[Token]| {
            depth +=
                i32::from(pair[0].is(Kind::OpenParen)) - i32::from(pair[0].is(Kind::CloseParen));
            depth <= 0 && pair[1].is_spaced() && !pair.iter().any(|token| token.is(Kind::Equal))
        };
        let length = self.tokens.windows(2).position(is_break).map(|at| at + 1);
        let word;
        (word, self.tokens) = self.tokens.split_at(length.unwrap_or(self.tokens.len()));
        (!word.is_empty()).then(|| self.over(word))
    }
}
