//! What `;>` comments hold: declarations, statements, or an operand's expression.

use tenon_source::Span;

use super::{MAX_DEPTH, Name, Next, Node, NodeId, Parsed, Parser, Token};

pub(crate) enum Declaration {
    Storage(Storage),
    Procedure(Procedure),
}

pub(crate) struct Storage {
    pub class: Class,
    pub name: Name,
    pub span: Span,
    pub count: Option<NodeId>,
    pub bits: NodeId,
    pub start: Option<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Register,
    Memory,
    Counter,
}

pub(crate) struct Procedure {
    pub name: Name,
    pub span: Span,
    pub parameters: Vec<Name>,
    pub body: Vec<Step>,
}

pub(crate) enum Step {
    Assign {
        place: NodeId,
        value: NodeId,
    },
    Let(Name, NodeId),
    /// Each condition with its statements, and those for when none holds.
    If(Vec<(NodeId, Vec<Step>)>, Vec<Step>),
    Call {
        name: Name,
        arguments: Vec<NodeId>,
        node: NodeId,
    },
}

impl Parser<'_> {
    pub fn declarations(&mut self) -> Parsed<Vec<Declaration>> {
        self.has_elements = true;
        self.series(Token::End, Self::state_or_procedure)
    }

    pub fn steps(&mut self) -> Parsed<Vec<Step>> {
        self.has_elements = true;
        self.series(Token::End, Self::step)
    }

    /// The one expression of an operand's rule, unless there is no text at all.
    pub fn meaning(&mut self) -> Parsed<Option<NodeId>> {
        self.has_elements = true;
        let node = (self.next.token != Token::End).then(|| self.expression()).transpose()?;
        match self.next {
            Next { token: Token::End, .. } => Ok(node),
            Next { start, .. } => {
                self.take();
                Err(self.mistake_since(start, "an operand's rule has only one expression"))
            }
        }
    }

    /// Whether the `[` that comes next starts an index, and not a slice: it has no `:` of its own.
    pub(super) fn is_at_index(&self) -> bool {
        let (mut next, mut depth, mut questions) = (self.next, 0usize, 0usize);
        while next.token != Token::End {
            match (next.token, depth) {
                (Token::Mark(b'[' | b'(' | b'{'), _) => depth += 1,
                (Token::Mark(b']' | b')' | b'}'), ..=1) => break,
                (Token::Mark(b']' | b')' | b'}'), _) => depth -= 1,
                (Token::Mark(b'?'), 1) => questions += 1,
                (Token::Mark(b':'), 1) if questions == 0 => return false,
                (Token::Mark(b':'), 1) => questions -= 1,
                _ => {}
            }
            next = Next::after(self.text, next.end);
        }
        true
    }

    /// Items that commas or line ends set apart, up to `close`.
    fn series<T>(&mut self, close: Token, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.next.token != close {
            if self.next.token == Token::End {
                return Err(self.mistake("expected `}`"));
            }
            items.push(item(self)?);
            if !self.eat(b',') && !self.next.starts_line && self.next.token != close {
                return Err(self.mistake("expected `,` or the end of the line"));
            }
        }
        Ok(items)
    }

    fn eat_word(&mut self, word: &[u8]) -> bool {
        let is_next = &self.text[self.next.start..self.next.end] == word;
        if is_next {
            self.take();
        }
        is_next
    }

    /// declaration = (("reg" | "mem") name ["[" expression "]"] | "pc") ":" bits ["=" expression]
    ///             | "def" name "(" {name [","]} ")" braces
    fn state_or_procedure(&mut self) -> Parsed<Declaration> {
        if self.eat_word(b"def") {
            return self.procedure().map(Declaration::Procedure);
        }
        let class = match () {
            () if self.eat_word(b"reg") => Class::Register,
            () if self.eat_word(b"mem") => Class::Memory,
            () if &self.text[self.next.start..self.next.end] == b"pc" => Class::Counter,
            () => return Err(self.wrong_token("expected `reg`, `mem`, `pc` or `def`")),
        };
        let (start, name) = (self.next.start, self.name()?);
        let (span, mut count) = (self.span_from(start), None);
        if class != Class::Counter && self.eat_on_line(b'[') {
            count = Some(self.expression()?);
            self.expect(b']', "expected `]`")?;
        } else if class == Class::Memory {
            return Err(self.mistake("expected `[` and the number of cells"));
        }
        self.expect(b':', "expected `:` and a number of bits")?;
        let bits = self.operation(0)?;
        let start = self.eat_on_line(b'=').then(|| self.expression()).transpose()?;
        Ok(Declaration::Storage(Storage { class, name, span, count, bits, start }))
    }

    /// Blames the next token, even if it starts a line.
    fn wrong_token(&mut self, message: &'static str) -> super::Mistake {
        let start = self.next.start;
        self.take();
        self.mistake_since(start, message)
    }

    fn procedure(&mut self) -> Parsed<Procedure> {
        let (start, name) = (self.next.start, self.name()?);
        let span = self.span_from(start);
        self.expect(b'(', "expected `(`")?;
        let parameters = self.series(Token::Mark(b')'), Self::name)?;
        self.take();
        Ok(Procedure { name, span, parameters, body: self.braces()? })
    }

    /// braces = "{" {step} "}"
    fn braces(&mut self) -> Parsed<Vec<Step>> {
        self.expect(b'{', "expected `{`")?;
        if self.blocks == MAX_DEPTH {
            return Err(self.mistake("this nests more than 25 deep"));
        }
        self.blocks += 1;
        let steps = self.series(Token::Mark(b'}'), Self::step)?;
        self.blocks -= 1;
        self.take();
        Ok(steps)
    }

    /// step = "let" name "=" expression | "if" arms | place "=" expression | call | "halt"
    fn step(&mut self) -> Parsed<Step> {
        if self.eat_word(b"let") {
            let name = self.name()?;
            self.expect(b'=', "expected `=`")?;
            return Ok(Step::Let(name, self.expression()?));
        }
        if self.eat_word(b"if") {
            return self.arms();
        }
        if !matches!(self.next.token, Token::Name | Token::Mark(b'(')) {
            return Err(self.wrong_token("expected a statement"));
        }
        let (start, node) = (self.next.start, self.expression()?);
        match self.tree[node] {
            Node::Assign { place, value } => Ok(Step::Assign { place, value }),
            Node::Call(function, list) if let Node::Name(name) = self.tree[function] => {
                Ok(Step::Call { name, arguments: self.tree.items[list.range()].to_vec(), node })
            }
            Node::Name(name) if self.tree.names.get(name.0) == b"halt" => {
                Ok(Step::Call { name, arguments: Vec::new(), node })
            }
            _ => {
                Err(self
                    .mistake_since(start, "this is a value, and a statement has to do something"))
            }
        }
    }

    /// arms = expression braces {"else" "if" expression braces} ["else" braces]
    fn arms(&mut self) -> Parsed<Step> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.braces()?));
            if !self.eat_word(b"else") {
                return Ok(Step::If(arms, Vec::new()));
            }
            if !self.eat_word(b"if") {
                return Ok(Step::If(arms, self.braces()?));
            }
        }
    }
}
