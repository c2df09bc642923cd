//! Labels, constants, directives and rules. An instruction stays text until the rules are known.

use tenon_source::{Diagnostics, Span};

use super::token::instruction_end;
use super::{LineId, Mistake, Name, Next, NodeId, Parsed, Parser, Token, literals};
use crate::int::checked_size;
use crate::program::Function;
use crate::rules::{Parameter, Part, Rule, Type};
use crate::{BankId, SymbolId};

/// How deep `#if` blocks may nest.
const MAX_BLOCKS: usize = 100;

pub(crate) struct Statement {
    pub action: Action,
    /// All of its text. Each item of a `#d` is a statement.
    pub span: Span,
    /// What layout has given it: a size, an alignment or a position, in bits.
    pub amount: u64,
    /// Whether layout has to work it out.
    pub is_watched: bool,
}

impl Statement {
    #[inline]
    pub fn new(action: Action, span: Span) -> Statement {
        Statement { action, span, amount: 0, is_watched: false }
    }
}

pub(crate) enum Action {
    Instruction(LineId),
    Data(Option<u32>, NodeId),
    Reserve(NodeId),
    Align(NodeId),
    Address(NodeId),
    Assert(NodeId),
    /// It becomes one of the next two when its name is declared.
    Declare {
        dots: u16,
        name: Name,
        value: Option<NodeId>,
        is_hidden: bool,
    },
    Label(SymbolId),
    Constant(SymbolId, NodeId),
    /// It becomes one of the next two when it has been acted on.
    Define(Box<Definition>),
    Bank(BankId),
    Defined,
    /// Around the statements of a file that has `#once`, which is known by a hash.
    BeginOnce(u64),
    EndOnce,
}

pub(crate) enum Definition {
    Rules {
        name: Option<(Name, Span)>,
        are_operands: bool,
        rules: Vec<Rule>,
    },
    Function(Name, Function),
    Bank(Name, BankFields),
    SelectBank(Name),
    Bits(NodeId),
    Include(String),
    Once,
    /// Each arm's condition, its statements and their span. An `#else` has no condition.
    If(Vec<(Option<NodeId>, Vec<Statement>, Span)>),
}

/// Each field's name, and its value if it has one.
pub(crate) type BankFields = Vec<(Name, Option<NodeId>, Span)>;

impl Parser<'_> {
    /// Reads to the end of the text. After an error it goes on at the next line outside braces.
    pub fn statements(&mut self, out: &mut Vec<Statement>, diagnostics: &mut Diagnostics) {
        while self.next.token != Token::End && !diagnostics.is_full() {
            let start = self.next.start;
            let Err(mistake) = self.statement(out) else { continue };
            diagnostics.push(self.explain(mistake));
            self.go_to(start);
            while self.at <= mistake.start.max(start) && self.next.token != Token::End {
                self.go_to(instruction_end(self.text, self.next.start).max(self.next.end));
                if self.at == mistake.start && self.next.token != Token::Mark(b'{') {
                    break;
                }
            }
        }
    }

    /// block = "{" {statement} "}"
    pub(super) fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.expect(b'{', "expected `{`")?;
        if self.blocks == MAX_BLOCKS {
            return Err(self.mistake("blocks nest more than 100 deep"));
        }
        self.blocks += 1;
        let mut statements = Vec::new();
        let mut read = Ok(());
        while read.is_ok() && !matches!(self.next.token, Token::Mark(b'}') | Token::End) {
            read = self.statement(&mut statements);
        }
        self.blocks -= 1;
        read.and_then(|()| self.expect(b'}', "expected `}`")).map(|()| statements)
    }

    #[inline]
    fn statement(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.next.start;
        let follows = || Next::after(self.text, self.next.end).token;
        let action = match self.next.token {
            Token::Mark(b'#') => return self.directive(out),
            Token::Mark(b'.') => self.declaration(false)?,
            Token::Name if matches!(follows(), Token::Mark(b':' | b'=')) => {
                self.declaration(false)?
            }
            Token::Mark(b'}') => {
                self.take();
                return Err(self.mistake_since(start, "this `}` closes nothing"));
            }
            _ => {
                self.go_to(instruction_end(self.text, start));
                self.end_statement()?;
                Action::Instruction(LineId(self.tree.lines.intern(&self.text[start..self.at])))
            }
        };
        out.push(Statement::new(action, self.span_from(start)));
        Ok(())
    }

    #[inline]
    fn end_statement(&self) -> Parsed<()> {
        if self.blocks > 0 && self.next.token == Token::Mark(b'}') {
            Ok(())
        } else {
            self.end_line()
        }
    }

    /// declaration = {"."} name (":" | "=" expression)
    fn declaration(&mut self, is_hidden: bool) -> Parsed<Action> {
        let dots = std::iter::from_fn(|| self.eat(b'.').then_some(())).count();
        let (dots, name) = (dots.try_into().unwrap_or(u16::MAX), self.name()?);
        if !self.eat(b'=') {
            self.expect(b':', "expected `:` or `=`")?;
            return Ok(Action::Declare { dots, name, value: None, is_hidden });
        }
        let value = Some(self.expression()?);
        self.end_statement().map(|()| Action::Declare { dots, name, value, is_hidden })
    }

    fn directive(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.next.start;
        self.take();
        if self.next.token != Token::Name {
            return Err(self.mistake("expected a directive"));
        }
        let name = self.take().to_ascii_lowercase();
        let action = match &*name {
            [b'd'] => return self.data(None, out),
            [b'd', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                let size = width(digits).map_err(|message| self.mistake_since(start, message))?;
                return self.data(Some(size), out);
            }
            b"res" => Action::Reserve(self.expression()?),
            b"align" => Action::Align(self.expression()?),
            b"addr" => Action::Address(self.expression()?),
            b"assert" => Action::Assert(self.expression()?),
            b"const" => self.constant()?,
            name => Action::Define(Box::new(self.definition(name, start)?)),
        };
        if !matches!(&*name, b"if" | b"fn") {
            self.end_statement()?;
        }
        out.push(Statement::new(action, self.span_from(start)));
        Ok(())
    }

    fn definition(&mut self, name: &[u8], start: usize) -> Parsed<Definition> {
        Ok(match name {
            b"ruledef" => self.rules(false)?,
            b"subruledef" => self.rules(true)?,
            b"fn" => self.function(start)?,
            b"bankdef" => Definition::Bank(self.name()?, self.bank_fields()?),
            b"bank" => Definition::SelectBank(self.name()?),
            b"bits" => Definition::Bits(self.expression()?),
            b"if" => self.conditional()?,
            b"once" => Definition::Once,
            b"include" if self.next.token == Token::String => {
                let path = literals::string(self.take());
                Definition::Include(path.map_err(|message| self.mistake_since(start, message))?)
            }
            b"include" => return Err(self.mistake("expected a file's name in quotes")),
            _ => return Err(self.mistake_since(start, no_directive(name))),
        })
    }

    /// data = expression {"," expression} [","]
    fn data(&mut self, size: Option<u32>, out: &mut Vec<Statement>) -> Parsed<()> {
        loop {
            let start = self.next.start;
            let action = Action::Data(size, self.expression()?);
            out.push(Statement::new(action, self.span_from(start)));
            if !self.eat(b',') || self.next.starts_line {
                return self.end_statement();
            }
        }
    }

    /// constant = ["(" "noemit" ")"] {"."} name "=" expression
    fn constant(&mut self) -> Parsed<Action> {
        let is_hidden = self.eat(b'(');
        if is_hidden {
            let mistake = self.mistake("expected `noemit`");
            if self.take() != b"noemit" {
                return Err(mistake);
            }
            self.expect(b')', "expected `)`")?;
        }
        let start = self.next.start;
        match self.declaration(is_hidden)? {
            Action::Declare { value: None, .. } => {
                Err(self.mistake_since(start, "a constant needs `=` and a value"))
            }
            action => Ok(action),
        }
    }

    /// function = name "(" {name [","]} ")" "=>" expression
    fn function(&mut self, start: usize) -> Parsed<Definition> {
        let (name, mut parameters) = (self.name()?, Vec::new());
        let span = self.span_from(start);
        self.expect(b'(', "expected `(`")?;
        while !self.eat(b')') {
            parameters.push(self.name()?);
            self.eat(b',');
        }
        Ok(Definition::Function(
            name,
            Function { parameters, body: self.body()?, span, code: None },
        ))
    }

    fn body(&mut self) -> Parsed<NodeId> {
        if self.next.token != Token::Yields {
            return Err(self.mistake("expected `=>`"));
        }
        self.take();
        self.expression()
    }

    /// fields = "{" {(name ["=" expression] | "#" name [expression]) [","]} "}"
    fn bank_fields(&mut self) -> Parsed<BankFields> {
        self.expect(b'{', "expected `{`")?;
        let mut fields = BankFields::new();
        while !self.eat(b'}') {
            let start = self.next.start;
            let (is_older, name) = (self.eat(b'#'), self.name()?);
            if fields.iter().any(|field| field.0 == name) {
                return Err(self.mistake_since(start, "the bank has this field already"));
            }
            let span = self.span_from(start);
            let has_value = (is_older && !self.next.starts_line) || self.eat(b'=');
            fields.push((name, has_value.then(|| self.expression()).transpose()?, span));
            if !self.eat(b',') && self.next.token != Token::Mark(b'}') {
                self.end_line()?;
            }
        }
        Ok(fields)
    }

    /// conditional = expression block {"#elif" expression block} ["#else" block]
    fn conditional(&mut self) -> Parsed<Definition> {
        let (mut arms, mut has_condition) = (Vec::new(), true);
        loop {
            let condition = has_condition.then(|| self.expression()).transpose()?;
            let start = self.next.start;
            arms.push((condition, self.block()?, self.span_from(start)));
            let word = Next::after(self.text, self.next.end);
            let is_directive = has_condition && self.next.token == Token::Mark(b'#');
            has_condition = match &self.text[word.start..word.end] {
                b"elif" if is_directive => true,
                b"else" if is_directive => false,
                _ => return Ok(Definition::If(arms)),
            };
            self.go_to(word.end);
        }
    }

    /// rules = [name] "{" {pattern "=>" expression} "}"
    fn rules(&mut self, are_operands: bool) -> Parsed<Definition> {
        let start = self.next.start;
        let name = (self.next.token == Token::Name).then(|| self.name()).transpose()?;
        let (name, mut rules) = (name.map(|name| (name, self.span_from(start))), Vec::new());
        self.expect(b'{', "expected `{`")?;
        while !self.eat(b'}') {
            let start = self.next.start;
            let (pattern, parameters) = self.pattern(are_operands)?;
            rules.push(Rule::new(self.span_from(start), pattern, parameters, self.body()?));
            if self.next.token != Token::Mark(b'}') {
                self.end_line()?;
            }
        }
        Ok(Definition::Rules { name, are_operands, rules })
    }

    /// pattern = "{}" | {blank | token | "{" parameter "}"}
    fn pattern(&mut self, may_be_empty: bool) -> Parsed<(Vec<Part>, Vec<Parameter>)> {
        let (mut pattern, mut parameters) = (Vec::new(), Vec::new());
        while self.next.token != Token::Yields || pattern.is_empty() {
            if !pattern.is_empty() && self.next.starts_line {
                return Err(self.mistake("expected `=>` and the rule's encoding"));
            }
            if !pattern.is_empty() && self.next.start > self.at {
                pattern.push(Part::Blank);
            }
            if self.eat(b'{') {
                if pattern.is_empty() && may_be_empty && self.eat(b'}') {
                    break;
                }
                pattern.push(Part::Parameter(parameters.len() as u32));
                parameters.push(self.parameter(&parameters)?);
            } else if is_in_patterns(self.next.token, self.next.end - self.next.start) {
                pattern.extend(self.take().iter().map(|c| Part::Literal(c.to_ascii_lowercase())));
            } else {
                let Next { start, end, .. } = self.next;
                return Err(Mistake { message: "expected a part of a pattern", start, end });
            }
        }
        Ok((pattern, parameters))
    }

    /// parameter = name [":" type] "}"
    fn parameter(&mut self, earlier: &[Parameter]) -> Parsed<Parameter> {
        let (start, name) = (self.next.start, self.name()?);
        if earlier.iter().any(|parameter| parameter.name == name) {
            return Err(self.mistake_since(start, "the rule has a parameter of this name already"));
        }
        let mut kind = Type::Any;
        if self.eat(b':') {
            let (text, name) = (&self.text[self.next.start..self.next.end], self.name()?);
            let size = || width(&text[1..]).map_err(|message| self.mistake_since(start, message));
            kind = match text[0] {
                _ if text.len() == 1 || !text[1..].iter().all(u8::is_ascii_digit) => {
                    Type::Named(name)
                }
                b'u' => Type::Unsigned(size()?),
                b's' => Type::Signed(size()?),
                b'i' => Type::Either(size()?),
                _ => Type::Named(name),
            };
        }
        let span = self.span_from(start);
        self.expect(b'}', "expected `}`").map(|()| Parameter { name, kind, span })
    }
}

fn width(digits: &[u8]) -> Result<u32, &'static str> {
    checked_size(literals::number(digits)?.to_u64().unwrap_or(u64::MAX))
}

fn is_in_patterns(token: Token, length: usize) -> bool {
    match token {
        Token::Mark(mark) => b"()[].,#!~:".contains(&mark),
        Token::Operator(_) => length == 1,
        Token::String | Token::Yields | Token::Stray | Token::End => false,
        _ => true,
    }
}

fn no_directive(name: &[u8]) -> &'static str {
    match name {
        b"labelalign" => "#labelalign belongs in a #bankdef",
        b"noemit" => "write #const(noemit) before each constant",
        b"else" | b"elif" => "this follows no #if",
        b"cpudef" | b"tokendef" => "this is an early customasm's: write #ruledef or #subruledef",
        b"str" => "write #d for a string",
        _ => "there is no such directive",
    }
}
