//! The tokens and the syntax tree as text, for a student to hold beside their own.

use std::fmt::{Arguments, Write};

use tenon_source::{Diagnostics, SourceFile, Span};

use super::tree::*;
use super::{Faults, TokenKind, Tokens};
use crate::lines::Lines;

/// Deeper nodes give their depth as a number, so that the text does not grow with its square.
const MOST_INDENTS: usize = 40;

pub(crate) fn show_tokens(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    let (tokens, lines) = (Tokens::new(file).without_comments(), Lines::new(file));
    let (mut faults, mut is_sound) = (Faults::default(), true);
    let (mut text, mut line, mut margin) = (Vec::new(), 0, String::new());
    for token in tokens {
        if let Some(fault) = faults.of(file, token) {
            diagnostics.push(fault);
            is_sound = false;
        }
        if line != lines.first(token.span) {
            line = lines.first(token.span);
            margin = format!("{line:>4}  ");
        }
        let kind = match token.kind {
            TokenKind::Name => "ID       ",
            TokenKind::ClassName => "CLASS    ",
            TokenKind::Integer => "INTEGER  ",
            TokenKind::Quote => "STRING   ",
            kind if kind.is_keyword() => "keyword  ",
            _ => "sign     ",
        };
        for part in [margin.as_bytes(), kind.as_bytes(), &file.text[file.range(token.span)], b"\n"]
        {
            text.extend_from_slice(part);
        }
    }
    // Sound tokens are ASCII.
    String::from_utf8(text).ok().filter(|_| is_sound)
}

pub(crate) fn show_tree(file: &SourceFile, tree: &Tree) -> String {
    let mut outline = Outline { file, lines: Lines::new(file), tree, text: String::new() };
    tree.classes.iter().for_each(|class| outline.class(class));
    outline.text
}

struct Outline<'a> {
    file: &'a SourceFile,
    lines: Lines<'a>,
    tree: &'a Tree<'a>,
    text: String,
}

impl Outline<'_> {
    fn node(&mut self, depth: usize, span: Span, words: Arguments) {
        let line = self.lines.first(span);
        let number = if depth > MOST_INDENTS { format!("({depth}) ") } else { String::new() };
        let indent = 2 * depth.min(MOST_INDENTS);
        _ = writeln!(self.text, "{line:>4}  {:indent$}{number}{words}", "");
    }

    fn source(&self, span: Span) -> String {
        String::from_utf8_lossy(&self.file.text[self.file.range(span)]).into()
    }

    fn type_name(&self, ty: Type) -> String {
        let base = match ty.base {
            Base::Int => "int",
            Base::Boolean => "boolean",
            Base::String => "string",
            Base::Class(name) => self.tree.text(name),
        };
        base.to_owned() + &"[]".repeat(ty.dimensions as usize)
    }

    fn variable(&mut self, depth: usize, kind: &str, Variable { ty, name }: Variable) {
        let (ty, text) = (self.type_name(ty), self.tree.text(name));
        self.node(depth, name.span, format_args!("{kind} {text}: {ty}"));
    }

    fn class(&mut self, class: &Class) {
        let name = self.tree.text(class.name);
        let extends = class.superclass.map(|name| format!(" extends {}", self.tree.text(name)));
        self.node(0, class.span, format_args!("class {name}{}", extends.unwrap_or_default()));
        for member in &class.members {
            match member {
                Member::Field(field) => self.variable(1, "field", *field),
                Member::Method(method) => self.method(method),
            }
        }
    }

    fn method(&mut self, method: &Method) {
        let kind = if method.is_static { "static method" } else { "method" };
        let result = method.result.map_or("void".into(), |ty| self.type_name(ty));
        let name = self.tree.text(method.name);
        self.node(1, method.name.span, format_args!("{kind} {name}: {result}"));
        method.parameters.iter().for_each(|&parameter| self.variable(2, "parameter", parameter));
        method.body.iter().for_each(|&statement| self.statement(2, statement));
    }

    fn statement(&mut self, depth: usize, id: StatementId) {
        let Statement { kind, span } = &self.tree[id];
        let mut branch = |word: &str, span, values: &[ExpressionId], body: &[StatementId]| {
            self.node(depth, span, format_args!("{word}"));
            values.iter().for_each(|&value| self.expression(depth + 1, value));
            body.iter().for_each(|&statement| self.statement(depth + 1, statement));
        };
        match kind {
            StatementKind::Block(body) => branch("block", *span, &[], body),
            StatementKind::Assign(place, value) => branch("assign", *span, &[*place, *value], &[]),
            StatementKind::While(test, body) => branch("while", *span, &[*test], &[*body]),
            StatementKind::Return(value) => branch("return", *span, value.as_slice(), &[]),
            StatementKind::Break => branch("break", *span, &[], &[]),
            StatementKind::Continue => branch("continue", *span, &[], &[]),
            StatementKind::Broken => {}
            StatementKind::Call(call) => self.expression(depth, *call),
            StatementKind::Declare(variable, value) => {
                self.variable(depth, "local", *variable);
                value.iter().for_each(|&value| self.expression(depth + 1, value));
            }
            StatementKind::If(arms, otherwise) => {
                for (index, &(test, body)) in arms.iter().enumerate() {
                    let word = if index == 0 { "if" } else { "else if" };
                    self.node(depth, self.tree[test].span, format_args!("{word}"));
                    self.expression(depth + 1, test);
                    self.statement(depth + 1, body);
                }
                if let &Some(body) = otherwise {
                    self.node(depth, self.tree[body].span, format_args!("else"));
                    self.statement(depth + 1, body);
                }
            }
        }
    }

    fn expression(&mut self, depth: usize, id: ExpressionId) {
        use ExpressionKind::*;
        let tree = self.tree;
        let Expression { kind, span } = &tree[id];
        let (span, words) = match *kind {
            Parenthesized(inner) => return self.expression(depth, inner),
            Integer(_) | Boolean(_) | String | Null | This | Broken => (*span, self.source(*span)),
            Variable(name) => (*span, format!("variable {}", tree.text(name))),
            Field(_, name) => (name.span, format!("field {}", tree.text(name))),
            Element(_, bracket, _) => (bracket, "element".into()),
            Length(_, word) => (word, "length".into()),
            Call(ref call) => {
                let name = tree.text(call.name);
                let words = match call.receiver {
                    Receiver::None => format!("call {name}"),
                    Receiver::Class(class) => format!("static call {}.{name}", tree.text(class)),
                    Receiver::Object(_) => format!("virtual call {name}"),
                };
                (call.name.span, words)
            }
            New(class) => (*span, format!("new {}", tree.text(class))),
            NewArray(ref element, _) => {
                (*span, format!("new array of {}", self.type_name(**element)))
            }
            Negate(_) => (*span, "unary -".into()),
            Not(_) => (*span, "unary !".into()),
            Binary(_, (_, sign), _) => (sign, format!("binary {}", self.source(sign))),
        };
        self.node(depth, span, format_args!("{words}"));
        kind.operands().for_each(|operand| self.expression(depth + 1, operand));
    }
}
