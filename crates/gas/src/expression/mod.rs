//! Expressions, with the precedence that GNU as gives their operators.
//!
//! An operand in Intel syntax is an expression too, with registers and sizes among its terms.
//! Those are gathered on the side, and count as 0 in the value.

mod operators;
mod part;

pub(crate) use part::{Part, Sign};
use tenon_core::{BinaryOp, Expr, UnaryOp};
use tenon_source::{Diagnostic, shown};
use tenon_x86::{Operator, Register, Value};

use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end, is_in_name, is_name_start};
use crate::instruction::Gathered;
use crate::literals::Number;
use crate::symbols::{GOT, Special, is_indirect};

/// How deep parentheses and prefix operators may nest.
const MAX_NESTING: usize = 200;

/// Stands for the release of GNU as, 2.40.0, with two digits for each part after the first.
pub(crate) const VERSION_SYMBOL: &[u8] = b".gasversion.";
const VERSION: i64 = 24000;

const LOWEST: u8 = 0;
const HIGHEST: u8 = 7;

#[derive(Clone, Copy)]
enum Infix {
    Plain(BinaryOp),
    /// `a ! b`, which is `a | ~b`.
    OrNot,
}

/// The operators that Intel syntax spells as words.
#[rustfmt::skip]
const WORD_OPERATORS: &[(&str, BinaryOp)] = {
    use BinaryOp::*;
    &[
        ("and", And), ("or", Or), ("xor", Xor), ("mod", Remainder), ("shl", ShiftLeft),
        ("shr", ShiftRight), ("eq", Equal), ("ne", NotEqual), ("lt", Less), ("le", LessOrEqual),
        ("gt", Greater), ("ge", GreaterOrEqual),
    ]
};

impl Infix {
    /// Unlike in C, the bitwise operators bind more tightly than `+`.
    fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Infix::Plain(LogicalOr) => 1,
            Infix::Plain(LogicalAnd) => 2,
            Infix::Plain(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual) => 3,
            Infix::Plain(Add | Subtract) => 4,
            Infix::Plain(And | Or | Xor) | Infix::OrNot => 5,
            Infix::Plain(Multiply | Divide | Remainder | ShiftLeft | ShiftRight) => 6,
        }
    }
}

pub(crate) fn word_operators() -> impl Iterator<Item = &'static [u8]> {
    WORD_OPERATORS.iter().map(|row| row.0.as_bytes())
}

/// What an expression is for, where that changes its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// That of an `.if`, which cannot wait for a linker.
    Condition,
    Data,
    Other,
}

pub(crate) struct Parser<'p, 'a> {
    pub assembler: &'p mut Assembler<'a>,
    /// Present in an operand in Intel syntax.
    pub gathered: Option<&'p mut Gathered>,
    operator: Operator,
    /// Whether the whole is `_GLOBAL_OFFSET_TABLE_` plus something that is not yet known.
    adds_to_got: bool,
    purpose: Purpose,
    depth: usize,
}

impl Assembler<'_> {
    /// An expression that may carry a relocation operator.
    #[inline(always)]
    pub fn value(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        self.value_for(Purpose::Other, cursor)
    }

    /// The [`value`](Self::value) of a directive such as `.long`.
    #[inline(always)]
    pub fn datum(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        self.value_for(Purpose::Data, cursor)
    }

    #[inline(always)]
    fn value_for(&mut self, purpose: Purpose, cursor: &mut Cursor) -> Outcome<Value> {
        match self.plain_number(cursor) {
            Some(number) => Ok(Value::constant(number)),
            None => Parser { purpose, ..Parser::new(self, None) }.whole(cursor),
        }
    }

    /// A number with no operator after it, which is what most expressions are.
    #[inline(always)]
    fn plain_number(&mut self, cursor: &mut Cursor) -> Option<i64> {
        let (sign, length) = if cursor.peek() == b'-' { (-1, 1) } else { (1, 0) };
        let mut after = Cursor { at: cursor.at + length, ..*cursor };
        let number = after.short_number()?;
        let next = after.ahead(0);
        (is_end(next) || matches!(next, b',' | b'(' | b')')).then(|| {
            cursor.at = after.at;
            sign * number
        })
    }

    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Outcome<Expr> {
        without_operator(self.value(cursor)?)
    }

    /// An [`expression`](Self::expression), and what lies beyond its 64 bits.
    #[inline]
    pub fn wide_expression(&mut self, cursor: &mut Cursor) -> Outcome<(Expr, Sign)> {
        let is_negated = cursor.peek() == b'-';
        if let Some(number) = self.plain_number(cursor) {
            return Ok((Expr::constant(number), Sign { is_negated, is_negative: number < 0 }));
        }
        let mut parser = Parser { purpose: Purpose::Data, ..Parser::new(self, None) };
        let Part { expr, sign, .. } = parser.above(LOWEST, cursor)?;
        Ok((without_operator(Value { expr, operator: parser.operator })?, sign))
    }

    /// An expression whose value must be known at this line.
    #[inline]
    pub fn absolute(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        cursor.peek();
        let start = cursor.at;
        let expr = self.expression(cursor)?;
        self.builder.fold(expr).ok_or_else(|| self.not_known(expr).at(cursor.span_from(start)))
    }

    /// Like [`absolute`](Self::absolute), but addresses with nothing in common count as unequal.
    pub fn condition(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        cursor.peek();
        let start = cursor.at;
        let expr = self.value_for(Purpose::Condition, cursor)?.expr;
        self.builder.fold(expr).ok_or_else(|| self.not_known(expr).at(cursor.span_from(start)))
    }

    #[cold]
    pub fn not_known(&mut self, expr: Expr) -> Diagnostic {
        let error = Diagnostic::error("this must be a number that is known at this line");
        let terms = self.builder.value_so_far(expr).map(|value| value.terms).unwrap_or_default();
        let symbols = &self.builder.symbols;
        match terms.iter().find(|term| !symbols[term.symbol].is_defined()) {
            Some(term) => error
                .help(format!("{} has no value yet", shown(symbols.name(term.symbol))))
                .did_you_mean(symbols.nearest_defined(term.symbol)),
            None => error,
        }
    }

    /// After a comma, an [`absolute`](Self::absolute) expression that may be left out.
    pub fn optional_absolute(&mut self, cursor: &mut Cursor) -> Outcome<Option<i64>> {
        if !cursor.eat(b',') || cursor.peek() == b',' || cursor.at_end() {
            return Ok(None);
        }
        self.absolute(cursor).map(Some)
    }
}

#[inline]
fn without_operator(value: Value) -> Outcome<Expr> {
    match value.operator {
        Operator::None | Operator::GotPc => Ok(value.expr),
        operator => Err(Diagnostic::error(format!("@{} cannot be used here", operator.name()))),
    }
}

impl<'p, 'a> Parser<'p, 'a> {
    #[inline]
    pub fn new(assembler: &'p mut Assembler<'a>, gathered: Option<&'p mut Gathered>) -> Self {
        let operator = Operator::None;
        Parser {
            assembler,
            gathered,
            operator,
            adds_to_got: false,
            purpose: Purpose::Other,
            depth: 0,
        }
    }

    pub fn whole(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        let expr = self.above(LOWEST, cursor)?.expr;
        if self.operator == Operator::None && (self.adds_to_got || self.is_got(expr)) {
            self.operator = Operator::GotPc;
        }
        Ok(Value { expr, operator: self.operator })
    }

    #[inline]
    fn is_got(&self, expr: Expr) -> bool {
        self.assembler
            .extras
            .got
            .is_some_and(|got| expr.as_symbol().is_some_and(|(symbol, _)| symbol == got))
    }

    /// expression = term {operator term}, of the operators that bind more tightly than `floor`
    fn above(&mut self, floor: u8, cursor: &mut Cursor) -> Outcome<Part> {
        let mut left = self.term(cursor)?;
        loop {
            let next = cursor.peek();
            let start = cursor.at;
            // An index binds most loosely: `a-4[rbx]` is `(a-4)[rbx]`.
            if next == b'[' && self.gathered.is_some() && floor == LOWEST {
                let right = self.term(cursor)?;
                left = self.combine(Infix::Plain(BinaryOp::Add), left, right)?;
                continue;
            }
            let Some(infix) = self.infix(next, cursor).filter(|infix| infix.precedence() > floor)
            else {
                cursor.at = start;
                return Ok(left);
            };
            if cursor.text[cursor.at - 1] == b'=' {
                self.assembler.last_comparison = cursor.span_from(start);
            }
            if let Some(gathered) = self.gathered.as_mut().filter(|_| self.depth == 0) {
                gathered.has_outer_operator = true;
            }
            let right = match self.is_missing(cursor) {
                true => Expr::constant(0).into(),
                false => self.above(infix.precedence(), cursor)?,
            };
            left = self
                .combine(infix, left, right)
                .map_err(|error| error.at(cursor.span_from(start)))?;
        }
    }

    /// Warns if no operand follows an operator. Inline assembly makes `8+(%rax)` of `8+%0`.
    #[inline]
    fn is_missing(&mut self, cursor: &mut Cursor) -> bool {
        let is_missing = match cursor.peek() {
            b'(' if self.gathered.is_none() => {
                let mut inside = Cursor { at: cursor.at + 1, ..*cursor };
                _ = self.assembler.register(&mut inside);
                inside.at > cursor.at + 1 && inside.peek() == b')' || inside.peek() == b','
            }
            next => next == b',' || is_end(next),
        };
        if is_missing {
            self.assembler.warn(cursor.next_span(), "a missing operand is taken as 0");
        }
        is_missing
    }

    /// Outside an operand, all that can be done with a register is to ask which it is.
    #[cold]
    fn comparison(&mut self, register: Register, cursor: &mut Cursor) -> Outcome<Part> {
        let may_ask = self.purpose != Purpose::Data || !self.assembler.dialect.is_intel;
        let infix = self.infix(cursor.peek(), cursor).filter(|_| may_ask);
        let Some(infix @ Infix::Plain(op @ (BinaryOp::Equal | BinaryOp::NotEqual))) = infix else {
            return Err(Diagnostic::error("a number is needed here, and not a register"));
        };
        let other = self.assembler.register(cursor)?;
        if other.is_none() {
            self.nested(infix.precedence(), cursor)?;
        }
        let holds = (other == Some(register)) == (op == BinaryOp::Equal);
        Ok(Expr::constant(-i64::from(holds)).into())
    }

    #[inline]
    fn infix(&self, next: u8, cursor: &mut Cursor) -> Option<Infix> {
        use BinaryOp::*;
        let (op, length) = match (next, cursor.ahead(1)) {
            (b'+', _) => (Add, 1),
            (b'-', _) => (Subtract, 1),
            (b'*', _) => (Multiply, 1),
            (b'/', c) if c != b'/' => (Divide, 1),
            (b'%', _) => (Remainder, 1),
            (b'<', b'<') => (ShiftLeft, 2),
            (b'>', b'>') => (ShiftRight, 2),
            (b'<', b'=') => (LessOrEqual, 2),
            (b'>', b'=') => (GreaterOrEqual, 2),
            (b'<', b'>') | (b'!', b'=') => (NotEqual, 2),
            (b'=', b'=') => (Equal, 2),
            (b'<', _) => (Less, 1),
            (b'>', _) => (Greater, 1),
            (b'&', b'&') => (LogicalAnd, 2),
            (b'|', b'|') => (LogicalOr, 2),
            (b'&', _) => (And, 1),
            (b'|', _) => (Or, 1),
            (b'^', _) => (Xor, 1),
            // `!!` is one operator, even with a blank in it.
            (b'!', _) => {
                cursor.at += 1;
                return Some(if cursor.eat(b'!') { Infix::Plain(Xor) } else { Infix::OrNot });
            }
            _ if self.assembler.dialect.is_intel && is_name_start(next) => {
                let word = cursor.word();
                let operator =
                    WORD_OPERATORS.iter().find(|row| word.eq_ignore_ascii_case(row.0.as_bytes()));
                (operator?.1, 0)
            }
            _ => return None,
        };
        cursor.at += length;
        Some(Infix::Plain(op))
    }

    /// term = number | character | name ["@" operator] | prefix term | "(" expression ")"
    #[inline]
    fn term(&mut self, cursor: &mut Cursor) -> Outcome<Part> {
        let first = cursor.peek();
        let start = cursor.at;
        let part = if first.is_ascii_digit() {
            self.number(cursor)?.into()
        } else if is_name_start(first) {
            let word = cursor.take_while(is_in_name);
            self.word(word, start, cursor)?
        } else {
            self.punctuated(first, cursor)?
        };
        if cursor.peek() == b'@' {
            self.relocation_operator(cursor)?;
        }
        Ok(part)
    }

    fn punctuated(&mut self, first: u8, cursor: &mut Cursor) -> Outcome<Part> {
        let start = cursor.at;
        let op = match first {
            b'\'' => return Ok(Expr::constant(cursor.character().into()).into()),
            b'"' => {
                let name = cursor.name()?;
                return self.symbol(&name, start, cursor);
            }
            b'%' if self.gathered.is_some() => return self.prefixed_register(cursor),
            b'%' => {
                let register = self.assembler.dialect.prefixed_register(cursor)?;
                return self.comparison(register, cursor);
            }
            b'(' | b'[' => return self.bracketed(first, cursor),
            b'-' => Some(UnaryOp::Negate),
            b'~' => Some(UnaryOp::Complement),
            b'!' => Some(UnaryOp::Not),
            b'+' => None,
            _ => return Err(cursor.expected("a number or a name")),
        };
        cursor.at += 1;
        let operand = self.tight(cursor)?;
        op.map_or(Ok(operand), |op| self.apply(op, operand))
    }

    /// What a prefix operator applies to.
    pub fn tight(&mut self, cursor: &mut Cursor) -> Outcome<Part> {
        self.nested(HIGHEST, cursor)
    }

    fn nested(&mut self, floor: u8, cursor: &mut Cursor) -> Outcome<Part> {
        if self.depth == MAX_NESTING {
            return Err(Diagnostic::error(format!(
                "the expression nests more than {MAX_NESTING} deep"
            )));
        }
        self.depth += 1;
        let part = self.above(floor, cursor);
        self.depth -= 1;
        part
    }

    fn bracketed(&mut self, open: u8, cursor: &mut Cursor) -> Outcome<Part> {
        cursor.at += 1;
        let is_square = open == b'[';
        self.gathered.iter_mut().filter(|_| is_square).for_each(|gathered| gathered.brackets += 1);
        let inner = self.nested(LOWEST, cursor)?;
        cursor.expect(if is_square { b']' } else { b')' })?;
        if let Some(gathered) = self.gathered.as_mut().filter(|_| is_square) {
            gathered.close_bracket(inner, cursor.at);
            return Ok(self.wrapped(inner));
        }
        Ok(inner)
    }

    #[inline]
    fn number(&mut self, cursor: &mut Cursor) -> Outcome<Expr> {
        if let Some(number) = cursor.short_number() {
            return Ok(Expr::constant(number));
        }
        let start = cursor.at;
        match cursor.number()? {
            Number::Label { number, is_ahead } => {
                self.assembler.refer_to_numeric(number, is_ahead, cursor.span_from(start))
            }
            Number::Plain(number) => match u64::try_from(number) {
                Ok(number) => Ok(Expr::constant(number as i64)),
                Err(_) => Err(Diagnostic::error("this number has more than 64 bits")
                    .at(cursor.span_from(start))),
            },
        }
    }

    #[inline]
    fn word(&mut self, word: &[u8], start: usize, cursor: &mut Cursor) -> Outcome<Part> {
        let is_intel = self.assembler.dialect.is_intel;
        if word == b"." || (is_intel && word == b"$") {
            return Ok(self.assembler.here(cursor.span_from(start)).into());
        }
        if is_intel && let Some(part) = self.intel_word(word, cursor)? {
            return Ok(part);
        }
        if self.gathered.is_none()
            && let Some(register) = self.assembler.dialect.bare_register(word, cursor)
        {
            return self.comparison(register, cursor);
        }
        if word == VERSION_SYMBOL {
            return Ok(Expr::constant(VERSION).into());
        }
        if word[0] == b'.'
            && word.get(1) == Some(&b's')
            && let Some(part) = self.section_operator(word, cursor)?
        {
            return Ok(part);
        }
        self.symbol(word, start, cursor)
    }

    /// `.startof.(name)` and `.sizeof.(name)` are symbols that the linker defines.
    fn section_operator(&mut self, word: &[u8], cursor: &mut Cursor) -> Outcome<Option<Part>> {
        let start = cursor.at;
        if !matches!(word, b".startof." | b".sizeof.") || !cursor.eat(b'(') {
            return Ok(None);
        }
        let name = [word, &cursor.name()?].concat();
        cursor.expect(b')')?;
        self.symbol(&name, start, cursor).map(Some)
    }

    #[inline]
    fn symbol(&mut self, name: &[u8], start: usize, cursor: &mut Cursor) -> Outcome<Part> {
        let symbol = self.assembler.mention(name, cursor.file.span(start..cursor.at));
        if let Some(special) = self.assembler.special(symbol) {
            return self.special(special, cursor);
        }
        if name == GOT {
            self.assembler.extras.got = Some(symbol);
        }
        // A relocation operator is about the symbol, whatever its value.
        let is_kept = cursor.ahead(0) == b'@'
            || is_indirect(&self.assembler.builder.symbols, Expr::symbol(symbol));
        Ok(if is_kept { Expr::symbol(symbol) } else { self.assembler.builder.refer(symbol) }.into())
    }

    #[cold]
    fn special(&mut self, special: Special, cursor: &mut Cursor) -> Outcome<Part> {
        match special {
            Special::Register(register) if self.gathered.is_some() => {
                self.register(register, cursor)
            }
            Special::Register(register) => self.comparison(register, cursor),
            Special::Text(file, range) => {
                self.assembler.spend(range.len())?;
                self.nested(LOWEST, &mut Cursor::new(&file, range))
            }
        }
    }

    fn relocation_operator(&mut self, cursor: &mut Cursor) -> Outcome {
        let start = cursor.at;
        cursor.at += 1;
        let name = cursor.word();
        let error = |message: String| Err(Diagnostic::error(message).at(cursor.span_from(start)));
        let Some(operator) = Operator::named(name) else {
            return error(format!("@{} is not a relocation operator", shown(name)));
        };
        if !operator.exists_on(self.assembler.options.architecture) {
            return error(format!("@{} does not exist in objects of this width", operator.name()));
        }
        if std::mem::replace(&mut self.operator, operator) != Operator::None {
            return error("an expression takes one relocation operator".into());
        }
        if operator.needs_got() && self.assembler.extras.got.is_none() {
            self.assembler.extras.got = Some(self.assembler.mention(GOT, cursor.span_from(start)));
        }
        Ok(())
    }
}
