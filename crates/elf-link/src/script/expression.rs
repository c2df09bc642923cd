//! The expressions of a script, and their grammar.

use super::scanner::{Scanner, in_section_name, in_symbol, parse_number};
use crate::Fallible;

#[derive(Clone)]
pub enum Expression {
    Number(u64),
    Dot,
    Symbol(String),
    HeadersSize,
    PageSize,
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    /// A condition, then the values for true and for false.
    Choice(Box<[Expression; 3]>),
    Call(Function, Vec<Expression>),
    /// A function of a name.
    Query(Query, String),
    /// A value that must not be zero, and the message if it is.
    Assert(Box<Expression>, String),
}

#[derive(Clone, Copy)]
pub enum Unary {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
    Both,
    Either,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Absolute,
    Align,
    Max,
    Min,
    Log2Ceiling,
    DataSegmentAlign,
    DataSegmentEnd,
    RelroEnd,
    TextSegmentStart,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Query {
    Address,
    LoadAddress,
    Size,
    Alignment,
    Defined,
    Origin,
    Length,
}

/// Each operator and how tightly it binds. One that starts another comes after it.
pub(super) const OPERATORS: &[(&str, Binary, u8)] = &[
    ("||", Binary::Either, 1),
    ("&&", Binary::Both, 2),
    ("|", Binary::Or, 3),
    ("^", Binary::Xor, 4),
    ("&", Binary::And, 5),
    ("==", Binary::Equal, 6),
    ("!=", Binary::NotEqual, 6),
    ("<<", Binary::ShiftLeft, 8),
    (">>", Binary::ShiftRight, 8),
    ("<=", Binary::LessOrEqual, 7),
    (">=", Binary::GreaterOrEqual, 7),
    ("<", Binary::Less, 7),
    (">", Binary::Greater, 7),
    ("+", Binary::Add, 9),
    ("-", Binary::Subtract, 9),
    ("*", Binary::Multiply, 10),
    ("/", Binary::Divide, 10),
    ("%", Binary::Remainder, 10),
];

/// Each function, with the fewest and the most arguments that it takes.
const FUNCTIONS: &[(&str, Function, usize, usize)] = &[
    ("ABSOLUTE", Function::Absolute, 1, 1),
    ("ALIGN", Function::Align, 1, 2),
    ("BLOCK", Function::Align, 1, 1),
    ("NEXT", Function::Align, 1, 1),
    ("MAX", Function::Max, 2, 2),
    ("MIN", Function::Min, 2, 2),
    ("LOG2CEIL", Function::Log2Ceiling, 1, 1),
    ("DATA_SEGMENT_ALIGN", Function::DataSegmentAlign, 2, 2),
    ("DATA_SEGMENT_END", Function::DataSegmentEnd, 1, 1),
    ("DATA_SEGMENT_RELRO_END", Function::RelroEnd, 2, 2),
];

const QUERIES: &[(&str, Query)] = &[
    ("ADDR", Query::Address),
    ("LOADADDR", Query::LoadAddress),
    ("SIZEOF", Query::Size),
    ("ALIGNOF", Query::Alignment),
    ("DEFINED", Query::Defined),
    ("ORIGIN", Query::Origin),
    ("LENGTH", Query::Length),
];

impl Expression {
    /// Shows `visitor` the expression, and then each of its parts.
    pub fn visit<'e>(&'e self, visitor: &mut impl FnMut(&'e Expression)) {
        visitor(self);
        let parts: &[Expression] = match self {
            Expression::Unary(_, operand) | Expression::Assert(operand, _) => {
                std::slice::from_ref(operand)
            }
            Expression::Binary(_, operands) => &operands[..],
            Expression::Choice(parts) => &parts[..],
            Expression::Call(_, arguments) => arguments,
            _ => &[],
        };
        parts.iter().for_each(|part| part.visit(visitor));
    }

    /// The symbols whose values it uses.
    pub fn symbols(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.visit(&mut |part| {
            if let Expression::Symbol(name) = part {
                names.push(&name[..]);
            }
        });
        names
    }
}

impl Scanner<'_> {
    /// expression = operation ["?" expression ":" expression]
    pub(super) fn expression(&mut self) -> Fallible<Expression> {
        let condition = self.operation(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let if_true = self.nested(Self::expression)?;
        self.expect(":")?;
        Ok(Expression::Choice(Box::new([condition, if_true, self.nested(Self::expression)?])))
    }

    /// operation = operand {operator operand}, of the operators that bind tighter than `floor`
    fn operation(&mut self, floor: u8) -> Fallible<Expression> {
        let (mut left, depth) = (self.operand()?, self.depth);
        while !self.is_at("/DISCARD/")
            && let Some(&(text, operator, binding)) = OPERATORS.iter().find(|row| self.is_at(row.0))
            && binding > floor
        {
            self.eat(text);
            self.deepen()?;
            left = Expression::Binary(operator, Box::new([left, self.operation(binding)?]));
        }
        self.depth = depth;
        Ok(left)
    }

    /// operand = unary operand | "(" expression ")" | call | number | symbol
    fn operand(&mut self) -> Fallible<Expression> {
        for (text, operator) in [("-", Unary::Negate), ("!", Unary::Not), ("~", Unary::Complement)]
        {
            if self.eat(text) {
                return Ok(Expression::Unary(operator, Box::new(self.nested(Self::operand)?)));
            }
        }
        if self.eat("+") {
            return self.nested(Self::operand);
        }
        if self.eat("(") {
            return self.closed(Self::expression);
        }
        if let Some(call) = self.call()? {
            return Ok(call);
        }
        let word = self.peek(in_symbol);
        if word.first().is_some_and(u8::is_ascii_digit) {
            let number = parse_number(word).ok_or_else(|| self.expected("a number"))?;
            self.at += word.len();
            return Ok(Expression::Number(number));
        }
        let name = self.name(in_symbol, "an expression")?;
        Ok(match &name[..] {
            "." => Expression::Dot,
            "SIZEOF_HEADERS" | "sizeof_headers" => Expression::HeadersSize,
            _ => Expression::Symbol(name),
        })
    }

    pub(super) fn call(&mut self) -> Fallible<Option<Expression>> {
        let span = self.span();
        if let Some(&(_, query)) = QUERIES.iter().find(|row| self.eat_call(row.0)) {
            let name = self.closed(|this| this.name(in_section_name, "a name"))?;
            return Ok(Some(Expression::Query(query, name)));
        }
        if self.eat_call("ASSERT") {
            let condition = Box::new(self.nested(Self::expression)?);
            self.expect(",")?;
            let message = self.closed(|this| this.name(in_symbol, "a message"))?;
            return Ok(Some(Expression::Assert(condition, message)));
        }
        if self.eat_call("CONSTANT") {
            if !self.eat_keyword("MAXPAGESIZE") && !self.eat_keyword("COMMONPAGESIZE") {
                return Err(self.expected("MAXPAGESIZE or COMMONPAGESIZE"));
            }
            return self.expect(")").map(|()| Some(Expression::PageSize));
        }
        if self.eat_call("SEGMENT_START") {
            let is_text = self.word(in_section_name, "a segment")? == b"text-segment";
            self.expect(",")?;
            let usual = self.closed(Self::expression)?;
            let start = |usual| Expression::Call(Function::TextSegmentStart, vec![usual]);
            return Ok(Some(if is_text { start(usual) } else { usual }));
        }
        let Some(&(name, function, fewest, most)) =
            FUNCTIONS.iter().find(|row| self.eat_call(row.0))
        else {
            return Ok(None);
        };
        let mut arguments = vec![self.nested(Self::expression)?];
        while self.eat(",") {
            arguments.push(self.nested(Self::expression)?);
        }
        if !(fewest..=most).contains(&arguments.len()) {
            let message = format!("{name} cannot take {} arguments", arguments.len());
            return Err(tenon_source::Diagnostic::error(message).at(span));
        }
        self.expect(")").map(|()| Some(Expression::Call(function, arguments)))
    }
}
