//! What the grammar's actions call: it adds nodes to the tree, and refuses those that nest too deep.

use std::cell::RefCell;

use foldhash::HashMap;
use tenon_source::{Diagnostic, SourceFile, Span, grouped};

use super::lexer;
use super::mistakes::{Mistakes, ParseError};
use super::tree::*;

pub const MAX_STATEMENT_DEPTH: u32 = 500;
pub const MAX_EXPRESSION_DEPTH: u32 = 10_000;

pub struct Builder<'a, 'b, 'c> {
    file: &'a SourceFile,
    tree: Tree<'a>,
    words: HashMap<&'a [u8], Word>,
    mistakes: &'b RefCell<Mistakes<'c>>,
}

impl<'a, 'b, 'c> Builder<'a, 'b, 'c> {
    pub(super) fn new(file: &'a SourceFile, mistakes: &'b RefCell<Mistakes<'c>>) -> Self {
        Builder { file, tree: Tree::default(), words: HashMap::default(), mistakes }
    }

    pub(super) fn finish(self) -> Tree<'a> {
        self.tree
    }

    pub(super) fn recover(&mut self, error: ParseError) {
        self.mistakes.borrow_mut().syntax(error);
    }

    pub(super) fn name(&mut self, span: Span) -> Name {
        let text = &self.file.text[self.file.range(span)];
        let word = *self.words.entry(text).or_insert_with(|| {
            self.tree.words.push(str::from_utf8(text).unwrap_or_default());
            self.tree.words.len() as Word - 1
        });
        Name { word, span }
    }

    pub(super) fn integer(&self, span: Span) -> ExpressionKind {
        ExpressionKind::Integer(lexer::integer(&self.file.text[self.file.range(span)]))
    }

    pub(super) fn class(&mut self, class: Class) {
        self.tree.classes.push(class);
    }

    pub(super) fn statement(&mut self, mut kind: StatementKind, span: Span) -> StatementId {
        // The braces of a body are not a second level.
        let body = |id: StatementId| self.tree[id].depth + self.levels_around(id);
        let mut depth = match &kind {
            StatementKind::Block(inner) => {
                1 + inner.iter().map(|&id| self.tree[id].depth).max().unwrap_or(0)
            }
            StatementKind::If(arms, otherwise) => {
                arms.iter().map(|arm| arm.1).chain(*otherwise).map(body).max().unwrap_or(0)
            }
            StatementKind::While(_, inner) => body(*inner),
            _ => 0,
        };
        if depth > MAX_STATEMENT_DEPTH {
            self.mistakes.borrow_mut().give_up(statements_too_deep().at(span));
            (kind, depth) = (StatementKind::Broken, 0);
        }
        self.tree.statements.push(Statement { kind, span, depth });
        StatementId(self.tree.statements.len() as u32 - 1)
    }

    fn levels_around(&self, body: StatementId) -> u32 {
        if matches!(self.tree[body].kind, StatementKind::Block(_)) { 0 } else { 1 }
    }

    pub(super) fn expression(&mut self, mut kind: ExpressionKind, span: Span) -> ExpressionId {
        let mut depth = kind.operands().map(|id| self.tree[id].depth + 1).max().unwrap_or(0);
        if depth > MAX_EXPRESSION_DEPTH {
            let limit = grouped(MAX_EXPRESSION_DEPTH);
            let error = Diagnostic::error(format!("this expression is more than {limit} deep"));
            self.mistakes.borrow_mut().give_up(error.at(span).help("put parts of it in locals"));
            (kind, depth) = (ExpressionKind::Broken, 0);
        }
        self.tree.expressions.push(Expression { kind, span, depth });
        ExpressionId(self.tree.expressions.len() as u32 - 1)
    }
}

pub(super) fn statements_too_deep() -> Diagnostic {
    Diagnostic::error(format!("statements are nested more than {MAX_STATEMENT_DEPTH} deep"))
        .help("move the inner ones to a method of their own")
}

/// The list, with one more at its end.
pub(super) fn with<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}
