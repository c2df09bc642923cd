//! From text to statements, rules and expressions.

mod expression;
mod literals;
pub(crate) mod semantics;
mod statement;
mod token;
mod tree;

pub(crate) use literals::{number, unescape};
pub(crate) use statement::{Action, BankFields, Definition, Statement};
use tenon_source::{Diagnostic, Span, shown};
pub(crate) use token::{Token, comment_end, is_blank, lex, semantic_comments, skip_ignorable};
pub(crate) use tree::{Binary, Inner, LineId, List, Name, Node, NodeId, Tree, Unary};

/// How deep expressions and calls may nest, as in customasm.
pub(crate) const MAX_DEPTH: usize = 25;

/// A syntax error. The matcher tries many readings of a line, so one costs nothing until it is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mistake {
    message: &'static str,
    start: usize,
    end: usize,
}

pub(crate) type Parsed<T> = Result<T, Mistake>;

pub(crate) struct Parser<'a> {
    pub tree: &'a mut Tree,
    /// Nothing past its end is seen.
    pub text: &'a [u8],
    /// The end of the last token that was taken.
    pub at: usize,
    /// The token after that.
    next: Next,
    /// The offset of the text's start, in spans.
    base: u32,
    depth: usize,
    /// How many blocks of statements are open.
    blocks: usize,
    /// Whether `name[i]` is an expression, as it is in semantics.
    has_elements: bool,
}

#[derive(Clone, Copy)]
struct Next {
    token: Token,
    start: usize,
    end: usize,
    /// Whether a line ends before it.
    starts_line: bool,
}

impl Next {
    #[inline]
    fn after(text: &[u8], at: usize) -> Next {
        let (start, has_break) = skip_ignorable(text, at);
        let (token, end) = lex(text, start);
        Next { token, start, end, starts_line: has_break || token == Token::End }
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(tree: &'a mut Tree, text: &'a [u8], at: usize, base: u32) -> Parser<'a> {
        Parser {
            tree,
            text,
            at,
            next: Next::after(text, at),
            base,
            depth: 0,
            blocks: 0,
            has_elements: false,
        }
    }

    #[inline]
    fn go_to(&mut self, at: usize) {
        (self.at, self.next) = (at, Next::after(self.text, at));
    }

    /// Steps over the next token, and gives its text.
    #[inline]
    fn take(&mut self) -> &'a [u8] {
        let text = &self.text[self.next.start..self.next.end];
        self.go_to(self.next.end);
        text
    }

    #[inline]
    fn eat(&mut self, mark: u8) -> bool {
        if self.next.token != Token::Mark(mark) {
            return false;
        }
        self.take();
        true
    }

    #[inline]
    fn eat_on_line(&mut self, mark: u8) -> bool {
        !self.next.starts_line && self.eat(mark)
    }

    fn expect(&mut self, mark: u8, message: &'static str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.mistake(message)) }
    }

    #[inline]
    fn name(&mut self) -> Parsed<Name> {
        if self.next.token != Token::Name {
            return Err(self.mistake("expected a name"));
        }
        let text = self.take();
        Ok(self.tree.name(text))
    }

    fn end_line(&self) -> Parsed<()> {
        if self.next.starts_line {
            Ok(())
        } else {
            Err(self.mistake("expected the end of the line"))
        }
    }

    /// Blames the next token or, if that is on another line, the end of this one.
    fn mistake(&self, message: &'static str) -> Mistake {
        let Next { start, end, starts_line, .. } = self.next;
        let is_far = starts_line || self.text[self.at..start].contains(&b'\n');
        let (start, end) = if is_far { (self.at, self.at) } else { (start, end) };
        Mistake { message, start, end }
    }

    fn mistake_since(&self, start: usize, message: &'static str) -> Mistake {
        Mistake { message, start, end: self.at.max(start) }
    }

    #[inline]
    fn span_from(&self, start: usize) -> Span {
        Span { start: self.base + start as u32, end: self.base + self.at as u32 }
    }

    pub fn explain(&self, Mistake { message, start, end }: Mistake) -> Diagnostic {
        let message = match &self.text[start..end] {
            found if !found.is_empty() && message.starts_with("expected") => {
                format!("{message}, not `{}`", shown(found))
            }
            _ => message.to_owned(),
        };
        let span = Span { start: self.base + start as u32, end: self.base + end as u32 };
        Diagnostic::error(message).at(span)
    }
}
