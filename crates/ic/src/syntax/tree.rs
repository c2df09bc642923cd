//! The syntax tree. Statements and expressions lie in two flat vectors, so that dropping a tree
//! needs no stack, however deep the parser found it to be.

use std::ops::Index;

use tenon_source::Span;

use crate::Operator;

#[derive(Default)]
pub struct Tree<'a> {
    pub classes: Vec<Class>,
    pub statements: Vec<Statement>,
    pub expressions: Vec<Expression>,
    /// The text of each [`Word`].
    pub words: Vec<&'a str>,
    /// Whether the parser found no error, and so skipped nothing.
    pub is_whole: bool,
    /// How many levels of statements and expressions a walk may have to go down.
    pub depth: u32,
}

/// The same number for every name of the same spelling.
pub type Word = u32;

#[derive(Clone, Copy)]
pub struct Name {
    pub word: Word,
    pub span: Span,
}

pub struct Class {
    pub name: Name,
    pub superclass: Option<Name>,
    pub members: Vec<Member>,
    pub span: Span,
}

pub enum Member {
    Field(Variable),
    Method(Box<Method>),
}

/// A field, a parameter or a local.
#[derive(Clone, Copy)]
pub struct Variable {
    pub ty: Type,
    pub name: Name,
}

pub struct Method {
    pub is_static: bool,
    pub result: Option<Type>,
    pub name: Name,
    pub parameters: Vec<Variable>,
    pub body: Vec<StatementId>,
    /// From its first word to its closing brace.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Type {
    pub base: Base,
    pub dimensions: u32,
}

#[derive(Clone, Copy)]
pub enum Base {
    Int,
    Boolean,
    String,
    Class(Name),
}

#[derive(Clone, Copy)]
pub struct StatementId(pub u32);

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub type Arm = (ExpressionId, StatementId);

pub enum StatementKind {
    Block(Vec<StatementId>),
    Declare(Variable, Option<ExpressionId>),
    Assign(ExpressionId, ExpressionId),
    Call(ExpressionId),
    /// An arm for the `if` and for each `else if`, then the last `else`.
    If(Vec<Arm>, Option<StatementId>),
    While(ExpressionId, StatementId),
    Return(Option<ExpressionId>),
    Break,
    Continue,
    /// What the parser skipped.
    Broken,
}

#[derive(Clone, Copy)]
pub struct ExpressionId(pub u32);

pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

/// What is large and rare is boxed, since the size of this sets that of a tree.
pub enum ExpressionKind {
    Integer(u32),
    Boolean(bool),
    String,
    Null,
    This,
    Variable(Name),
    Field(ExpressionId, Name),
    /// The span is that of the opening bracket.
    Element(ExpressionId, Span, ExpressionId),
    Length(ExpressionId, Span),
    Call(Box<Call>),
    New(Name),
    NewArray(Box<Type>, ExpressionId),
    Negate(ExpressionId),
    Not(ExpressionId),
    /// `+` is always `Add`, since only the types tell it from `Concatenate`.
    Binary(ExpressionId, (Operator, Span), ExpressionId),
    Parenthesized(ExpressionId),
    /// What the parser skipped.
    Broken,
}

pub struct Call {
    pub receiver: Receiver,
    pub name: Name,
    pub arguments: Vec<ExpressionId>,
}

/// What stands before the name in a call.
#[derive(Clone, Copy)]
pub enum Receiver {
    None,
    Class(Name),
    Object(ExpressionId),
}

impl<'a> Tree<'a> {
    pub fn text(&self, name: Name) -> &'a str {
        self.words[name.word as usize]
    }
}

impl Index<StatementId> for Tree<'_> {
    type Output = Statement;

    fn index(&self, id: StatementId) -> &Statement {
        &self.statements[id.0 as usize]
    }
}

impl Index<ExpressionId> for Tree<'_> {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}

impl ExpressionKind {
    /// The expressions directly inside this one, from left to right.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = ExpressionId> {
        use ExpressionKind::*;
        let (first, rest): (_, &[_]) = match self {
            Field(only, _) | Length(only, _) | NewArray(_, only) => (Some(*only), &[]),
            Negate(only) | Not(only) | Parenthesized(only) => (Some(*only), &[]),
            Element(left, _, right) | Binary(left, _, right) => {
                (Some(*left), std::slice::from_ref(right))
            }
            Call(call) => match call.receiver {
                Receiver::Object(object) => (Some(object), &call.arguments),
                _ => (None, &call.arguments),
            },
            Integer(_) | Boolean(_) | String | Null | This | Variable(_) | New(_) | Broken => {
                (None, &[])
            }
        };
        first.into_iter().chain(rest.iter().copied())
    }
}
