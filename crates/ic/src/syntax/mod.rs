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

use tenon_source::{Diagnostics, SourceFile, Span};

use builder::Builder;
pub use builder::{MAX_EXPRESSION_DEPTH, MAX_STATEMENT_DEPTH};
pub(crate) use lexer::unescape;
pub use lexer::{Token, TokenKind, tokens};
use mistakes::Mistakes;
pub(crate) use show::{show_tokens, show_tree};
use tree::Tree;

/// The tree of all that could be parsed.
pub(crate) fn parse<'a>(file: &'a SourceFile, diagnostics: &mut Diagnostics) -> Tree<'a> {
    let mut tokens = tokens(file);
    tokens.retain(|token| token.kind != TokenKind::Comment);
    let mistakes = RefCell::new(Mistakes::new(file, &tokens));
    let mut builder = Builder::new(file, &mistakes);
    let feed = Feed { file, tokens: &tokens, next: 0, braces: 0, mistakes: &mistakes };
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
struct Feed<'a, 'b> {
    file: &'a SourceFile,
    tokens: &'a [Token],
    next: usize,
    braces: u32,
    mistakes: &'b RefCell<Mistakes<'a>>,
}

impl Iterator for Feed<'_, '_> {
    type Item = (u32, TokenKind, u32);

    fn next(&mut self) -> Option<Self::Item> {
        let mut mistakes = self.mistakes.borrow_mut();
        if mistakes.has_given_up() {
            return None;
        }
        let end = self.file.text.len();
        let rest = &self.tokens[self.next..];
        let Span { start, end } = rest.first().map_or(self.file.span(end..end), |token| token.span);
        if self.braces > 0 && (rest.is_empty() || starts_class(rest)) {
            self.braces -= 1;
            return Some((start, TokenKind::MissingBrace, end));
        }
        let mut kind = rest.first()?.kind;
        if let Some(error) = lexer::fault(self.file, self.tokens, self.next) {
            mistakes.report(error);
            // A string that is not closed has taken the rest of its statement with it.
            if let (TokenKind::Quote, Some(next)) = (kind, rest.get(1)) {
                mistakes.overlook_up_to(next.span.start);
            }
        }
        self.next += 1;
        match kind {
            // A class and a method have a brace each.
            TokenKind::OpenBrace if self.braces == MAX_STATEMENT_DEPTH + 2 => {
                mistakes.give_up(builder::statements_too_deep().at(Span { start, end }));
            }
            TokenKind::OpenBrace => self.braces += 1,
            TokenKind::CloseBrace => self.braces = self.braces.saturating_sub(1),
            TokenKind::Class if self.braces > 0 => kind = TokenKind::Stray,
            _ => {}
        }
        Some((start, kind, end))
    }
}

fn starts_class(tokens: &[Token]) -> bool {
    matches!(
        tokens,
        [Token { kind: TokenKind::Class, .. }, Token { kind: TokenKind::ClassName, .. }, ..]
    )
}
