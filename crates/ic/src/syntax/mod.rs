//! From the bytes of a source to its syntax tree.

mod builder;
mod lexer;
mod mistakes;
mod show;
pub(crate) mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/syntax/grammar.rs"
);

use std::cell::RefCell;

use tenon_source::{Diagnostic, Diagnostics, SourceFile, Span};

use builder::{Builder, MAX_STATEMENT_DEPTH};
use lexer::Faults;
pub(crate) use lexer::{Token, TokenKind, Tokens, unescape};
use mistakes::Mistakes;
pub(crate) use show::{show_tokens, show_tree};
use tree::Tree;

/// The tree of all that could be parsed.
pub(crate) fn parse<'a>(file: &'a SourceFile, diagnostics: &mut Diagnostics) -> Tree<'a> {
    let mistakes = RefCell::new(Mistakes::new(file));
    let mut builder = Builder::new(file, &mistakes);
    let (tokens, faults) = (Tokens::new(file).without_comments(), Faults::default());
    let feed = Feed { file, tokens, faults, held: None, braces: 0, mistakes: &mistakes };
    if let Err(error) = grammar::ProgramParser::new().parse(&mut builder, feed) {
        mistakes.borrow_mut().syntax(error);
    }
    let tree = builder.finish();
    let found = mistakes.into_inner().finish();
    let is_whole = !found.has_errors();
    diagnostics.append(found);
    Tree { is_whole, ..tree }
}

/// Hands the parser its tokens, and reports the bad ones as they go by.
///
/// It counts braces, so that it can close those still open where the next class starts or the file
/// ends. The parser then keeps a half-typed method, and never has to search for a way to go on.
struct Feed<'a, 'b, I> {
    file: &'a SourceFile,
    tokens: I,
    faults: Faults,
    /// The word `class`, while the braces before it are being closed.
    held: Option<Token>,
    braces: u16,
    mistakes: &'b RefCell<Mistakes<'a>>,
}

impl<I: Iterator<Item = Token> + Clone> Iterator for Feed<'_, '_, I> {
    type Item = (u32, TokenKind, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.mistakes.borrow().has_given_up() {
            return None;
        }
        let Some(token) = self.held.take().or_else(|| self.tokens.next()) else {
            let end = self.file.text.len();
            return self.missing_brace(self.file.span(end..end));
        };
        let Token { mut kind, span } = token;
        if let Some(error) = self.faults.of(self.file, token) {
            self.report(error, kind);
        }
        match kind {
            // A class and a method have a brace each.
            TokenKind::OpenBrace if self.braces == MAX_STATEMENT_DEPTH + 2 => {
                self.mistakes.borrow_mut().give_up(builder::statements_too_deep().at(span));
            }
            TokenKind::OpenBrace => self.braces += 1,
            TokenKind::CloseBrace => self.braces = self.braces.saturating_sub(1),
            TokenKind::Class if self.braces > 0 => {
                if self.peek().is_some_and(|next| starts_class(&[token, next])) {
                    self.held = Some(token);
                    return self.missing_brace(span);
                }
                kind = TokenKind::Stray;
            }
            _ => {}
        }
        Some((span.start, kind, span.end))
    }
}

impl<I: Iterator<Item = Token> + Clone> Feed<'_, '_, I> {
    fn peek(&self) -> Option<Token> {
        self.tokens.clone().next()
    }

    fn missing_brace(&mut self, Span { start, end }: Span) -> Option<(u32, TokenKind, u32)> {
        self.braces = self.braces.checked_sub(1)?;
        Some((start, TokenKind::MissingBrace, end))
    }

    #[cold]
    fn report(&self, error: Diagnostic, kind: TokenKind) {
        let mut mistakes = self.mistakes.borrow_mut();
        mistakes.report(error);
        // A string that is not closed has taken the rest of its statement with it.
        if let (TokenKind::Quote, Some(next)) = (kind, self.peek()) {
            mistakes.overlook_up_to(next.span.start);
        }
    }
}

fn starts_class(tokens: &[Token]) -> bool {
    matches!(
        tokens,
        [Token { kind: TokenKind::Class, .. }, Token { kind: TokenKind::ClassName, .. }, ..]
    )
}
