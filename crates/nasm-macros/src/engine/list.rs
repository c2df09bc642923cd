//! A line that is being put together.

use crate::{Kind, Token};

/// Tokens, and whether white space follows the last. NASM keeps such space, and it shows: `%ifidn`
/// is false with it, and a macro takes it for an empty argument.
#[derive(Default)]
pub(crate) struct List {
    pub tokens: Vec<Token>,
    pub ends_spaced: bool,
}

impl List {
    pub fn of(tokens: &[Token]) -> List {
        List { tokens: tokens.to_vec(), ends_spaced: false }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.ends_spaced = false;
    }

    #[inline]
    pub fn push(&mut self, token: Token) {
        let is_spaced = std::mem::take(&mut self.ends_spaced);
        self.tokens.push(token.after_space_of(Token::of(Kind::End).spaced(is_spaced)));
    }

    #[inline]
    pub fn extend(&mut self, tokens: &[Token]) {
        if let [first, rest @ ..] = tokens {
            self.push(*first);
            if !rest.is_empty() {
                self.tokens.extend_from_slice(rest);
            }
        }
    }
}
