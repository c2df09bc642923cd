//! What the grammar's actions call: it adds nodes to the tree, and refuses those that nest too deep.

use std::cell::RefCell;

use foldhash::HashMap;
use tenon_source::{Diagnostic, SourceFile, Span, grouped};

use super::lexer;
use super::mistakes::{Mistakes, ParseError};
use super::tree::*;

pub(super) const MAX_STATEMENT_DEPTH: u16 = 500;
const MAX_EXPRESSION_DEPTH: u16 = 10_000;

pub struct Builder<'a, 'b, 'c> {
    file: &'a SourceFile,
    text: &'a [u8],
    tree: Tree<'a>,
    /// How many levels of its own kind lie inside each statement, and each expression.
    statement_depths: Vec<u16>,
    expression_depths: Vec<u16>,
    words: HashMap<&'a [u8], Word>,
    mistakes: &'b RefCell<Mistakes<'c>>,
}

impl<'a, 'b, 'c> Builder<'a, 'b, 'c> {
    pub(super) fn new(file: &'a SourceFile, mistakes: &'b RefCell<Mistakes<'c>>) -> Self {
        let (tree, statement_depths, expression_depths, words) = Default::default();
        Builder {
            file,
            text: &file.text,
            tree,
            statement_depths,
            expression_depths,
            words,
            mistakes,
        }
    }

    pub(super) fn finish(self) -> Tree<'a> {
        let deepest = |depths: Vec<u16>| u32::from(depths.into_iter().max().unwrap_or(0));
        Tree {
            depth: deepest(self.statement_depths) + deepest(self.expression_depths),
            ..self.tree
        }
    }

    pub(super) fn recover(&mut self, error: ParseError) {
        self.mistakes.borrow_mut().syntax(error);
    }

    pub(super) fn name(&mut self, span: Span) -> Name {
        let text = &self.text[self.file.range(span)];
        let word = *self.words.entry(text).or_insert_with(|| {
            self.tree.words.push(str::from_utf8(text).unwrap_or_default());
            self.tree.words.len() as Word - 1
        });
        Name { word, span }
    }

    pub(super) fn integer(&self, span: Span) -> ExpressionKind {
        ExpressionKind::Integer(lexer::integer(&self.text[self.file.range(span)]))
    }

    pub(super) fn class(&mut self, class: Class) {
        self.tree.classes.push(class);
    }

    pub(super) fn statement(&mut self, mut kind: StatementKind, span: Span) -> StatementId {
        let depth_of = |id: StatementId| self.statement_depths[id.0 as usize];
        // The braces of a body are not a second level.
        let body = |id: StatementId| depth_of(id) + self.levels_around(id);
        let mut depth = match &kind {
            StatementKind::Block(inner) => {
                1 + inner.iter().map(|&id| depth_of(id)).max().unwrap_or(0)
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
        self.statement_depths.push(depth);
        self.tree.statements.push(Statement { kind, span });
        StatementId(self.tree.statements.len() as u32 - 1)
    }

    fn levels_around(&self, body: StatementId) -> u16 {
        if matches!(self.tree[body].kind, StatementKind::Block(_)) { 0 } else { 1 }
    }

    /// Inlined, it knows the kind, and so where the operands are.
    #[inline(always)]
    pub(super) fn expression(&mut self, mut kind: ExpressionKind, span: Span) -> ExpressionId {
        let depths = kind.operands().map(|id| self.expression_depths[id.0 as usize] + 1);
        let mut depth = depths.fold(0, u16::max);
        if depth > MAX_EXPRESSION_DEPTH {
            self.mistakes.borrow_mut().give_up(expression_too_deep().at(span));
            (kind, depth) = (ExpressionKind::Broken, 0);
        }
        self.expression_depths.push(depth);
        self.tree.expressions.push(Expression { kind, span });
        ExpressionId(self.tree.expressions.len() as u32 - 1)
    }
}

pub(super) fn call(receiver: Receiver, name: Name, arguments: Vec<ExpressionId>) -> ExpressionKind {
    ExpressionKind::Call(Box::new(Call { receiver, name, arguments }))
}

fn expression_too_deep() -> Diagnostic {
    let limit = grouped(MAX_EXPRESSION_DEPTH);
    Diagnostic::error(format!("this expression is more than {limit} deep"))
        .help("put parts of it in locals")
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
