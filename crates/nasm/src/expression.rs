//! The values of expressions: a constant, plus multiples of registers and of addresses.
//!
//! Once there is a layout, every address is the start of a section or an external, plus an offset.
//! Before, it is a label, and two labels cancel only if nothing of open size lies between them.

use smallvec::SmallVec;
use tenon_core::{Definition, Expr, SymbolId};
use tenon_nasm_macros::{Binary, Domain, FloatFormat, Kind, Names, Token, Unary};
use tenon_source::Diagnostic;
use tenon_x86::Register;

use crate::Outcome;
use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::words::Word;

#[derive(Clone, Default)]
pub(crate) struct Value {
    pub constant: i64,
    pub terms: SmallVec<[(Term, i32); 2]>,
    /// Whether NASM would hold a constant, even one of 0. It decides a [`Hint`].
    has_constant: bool,
    /// How many times something that is not known is added.
    unknown: i32,
    /// One more than the index of a special of the format, or 0.
    pub wrt: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Term {
    Register(Register),
    Address(SymbolId),
    /// A special of the format, such as `..got`.
    Special(u8),
}

/// A value with no registers, as a field of an instruction or of data can hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub offset: i64,
    pub anchor: Option<SymbolId>,
    /// Whether the start of the current section is subtracted.
    pub is_distance: bool,
    pub wrt: u8,
    pub knowledge: Knowledge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Knowledge {
    Known,
    /// The anchor is a name that is yet to be defined, perhaps as a constant.
    Forward,
    Unknown,
}

/// What the way that an address is written says about which register is its base.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Hint {
    #[default]
    None,
    /// This register came first.
    Base(Register),
    /// It came first, and was multiplied.
    Index(Register),
    /// Like terms were added, and NASM forgot which came first.
    Summed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    All,
    /// Only what has been defined so far: NASM's critical expressions.
    Behind,
}

impl Number {
    pub const UNKNOWN: Number = Number { knowledge: Knowledge::Unknown, ..Number::plain(0) };

    #[inline]
    pub const fn plain(offset: i64) -> Number {
        Number { offset, anchor: None, is_distance: false, wrt: 0, knowledge: Knowledge::Known }
    }

    #[inline]
    pub fn is_known(self) -> bool {
        self.knowledge == Knowledge::Known
    }

    #[inline]
    pub fn as_plain(self) -> Option<i64> {
        (self.is_known() && self.anchor.is_none() && !self.is_distance).then_some(self.offset)
    }

    #[inline]
    pub fn expr(self) -> Expr {
        self.anchor.map_or(Expr::constant(0), Expr::symbol).plus(self.offset)
    }
}

impl Value {
    #[inline]
    pub fn plain(constant: i64) -> Value {
        Value { constant, has_constant: true, ..Value::default() }
    }

    pub fn unknown() -> Value {
        Value { unknown: 1, ..Value::default() }
    }

    #[inline]
    pub fn of(term: Term) -> Value {
        let mut value = Value::default();
        value.terms.push((term, 1));
        value
    }

    /// A constant, or a symbol and a constant.
    #[inline]
    pub fn at(expr: Expr) -> Value {
        match expr.as_symbol() {
            Some((symbol, constant)) => {
                Value { constant, has_constant: true, ..Value::of(Term::Address(symbol)) }
            }
            None => Value::plain(expr.as_constant().unwrap_or_default()),
        }
    }

    #[inline]
    pub fn as_plain(&self) -> Option<i64> {
        (self.terms.is_empty() && self.unknown == 0).then_some(self.constant)
    }

    #[inline]
    pub fn registers(&self) -> impl Iterator<Item = (Register, i32)> {
        self.terms.iter().filter_map(|&(term, factor)| match term {
            Term::Register(register) => Some((register, factor)),
            _ => None,
        })
    }

    #[inline]
    fn has_address(&self) -> bool {
        self.terms.iter().any(|term| matches!(term.0, Term::Address(_)))
    }

    #[inline]
    fn scaled(mut self, factor: i64) -> Value {
        self.constant = self.constant.wrapping_mul(factor);
        let factor = factor.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        self.terms.iter_mut().for_each(|term| term.1 = term.1.saturating_mul(factor));
        self.unknown = self.unknown.saturating_mul(factor);
        if factor == 0 {
            self.terms.clear();
        }
        self
    }
}

pub(crate) struct Evaluation<'e, 'a> {
    assembler: &'e mut Assembler<'a>,
    names: &'e Names,
    sight: Sight,
    pub hint: Hint,
    /// Whether the hint depends on an offset that is not known yet.
    pub is_hint_open: bool,
}

impl<'e, 'a> Evaluation<'e, 'a> {
    #[inline]
    pub fn new(assembler: &'e mut Assembler<'a>, names: &'e Names, sight: Sight) -> Self {
        Evaluation { assembler, names, sight, hint: Hint::None, is_hint_open: false }
    }

    #[inline]
    pub fn read(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        tenon_nasm_macros::evaluate(&mut cursor.tokens, self.names, self)
    }

    #[inline]
    pub fn sum(&mut self, mut left: Value, right: Value) -> Value {
        let has_both = left.has_constant && right.has_constant;
        self.is_hint_open |= has_both && (left.has_address() || right.has_address());
        left.constant = left.constant.wrapping_add(right.constant);
        for &(term, factor) in &right.terms {
            self.add_term(&mut left, term, factor);
        }
        if has_both && left.constant != 0 {
            self.hint = Hint::Summed;
        }
        left.has_constant =
            if has_both { left.constant != 0 } else { left.has_constant || right.has_constant };
        if right.unknown != 0 {
            self.add_unknown(&mut left, right.unknown);
        }
        left.wrt |= right.wrt;
        left
    }

    /// In NASM's first pass one unknown less another is 0, whatever else was added to them.
    fn add_unknown(&self, sum: &mut Value, factor: i32) {
        match sum.unknown.saturating_add(factor) {
            0 if self.assembler.stage == Stage::Reading => {}
            0 => {
                sum.terms.retain(|term| matches!(term.0, Term::Register(_)));
                (sum.constant, sum.has_constant, sum.unknown) = (0, false, 0);
            }
            factor => sum.unknown = factor,
        }
    }

    #[inline]
    fn add_term(&mut self, sum: &mut Value, term: Term, factor: i32) {
        let builder = &self.assembler.builder;
        let position = |symbol: SymbolId| match builder.symbols[symbol].definition {
            Definition::Label(position) => Some(position),
            _ => None,
        };
        let distance = |from: Term| match (from, term) {
            _ if from == term => Some(0),
            (Term::Address(from), Term::Address(to)) => {
                builder.distance(position(from)?, position(to)?)
            }
            _ => None,
        };
        let like =
            sum.terms.iter().enumerate().find_map(|(at, held)| Some((at, distance(held.0)?)));
        let Some((at, distance)) = like else { return sum.terms.push((term, factor)) };
        sum.constant = sum.constant.wrapping_add(distance.wrapping_mul(factor.into()));
        sum.terms[at].1 = sum.terms[at].1.saturating_add(factor);
        if sum.terms[at].1 == 0 {
            sum.terms.remove(at);
        } else {
            self.hint = Hint::Summed;
        }
    }

    #[inline]
    fn product(&mut self, value: Value, factor: i64) -> Value {
        if let Hint::Base(first) = self.hint
            && value.registers().any(|(register, _)| register == first)
        {
            self.hint = Hint::Index(first);
        }
        value.scaled(factor)
    }

    /// What an operator for plain numbers gives when an operand is not one, or not yet.
    fn not_plain(&self, operands: &[&Value]) -> Outcome<Value> {
        let is_open = |value: &&Value| {
            value.unknown != 0 || (self.assembler.stage == Stage::Reading && value.has_address())
        };
        if operands.iter().any(is_open) {
            return Ok(Value::unknown());
        }
        Err(match operands.iter().any(|value| value.has_address()) {
            true => {
                Diagnostic::error("this operator takes plain numbers, and a label is an address")
                    .help("the difference of two labels in one section is a number, as in label-$$")
            }
            false => Diagnostic::error("a register can only be added, or multiplied by a number")
                .help("an expression is worked out by the assembler, not by the processor"),
        })
    }

    fn other_binary(&mut self, operator: Binary, left: Value, right: Value) -> Outcome<Value> {
        use Binary::*;
        match (operator, left.as_plain(), right.as_plain()) {
            (Multiply, Some(factor), _) => Ok(self.product(right, factor)),
            (Multiply, _, Some(factor)) => Ok(self.product(left, factor)),
            (Wrt, ..) => match *right.terms {
                [(Term::Special(special), 1)] => Ok(Value { wrt: special + 1, ..left }),
                _ => Err(self.assembler.wrong_special()),
            },
            _ if is_comparison(operator) => {
                let difference = self.sum(left, right.scaled(-1));
                if let Some(difference) = difference.as_plain() {
                    return operator.apply(difference, 0).map(Value::plain);
                }
                match self.not_plain(&[&difference]) {
                    Err(_) if matches!(operator, Equal | NotEqual) => {
                        operator.apply(1, 0).map(Value::plain)
                    }
                    other => other,
                }
            }
            _ => self.not_plain(&[&left, &right]),
        }
    }
}

#[inline]
fn is_comparison(operator: Binary) -> bool {
    use Binary::*;
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | Compare)
}

impl Domain for Evaluation<'_, '_> {
    type Value = Value;

    #[inline]
    fn number(&mut self, value: i64) -> Value {
        Value::plain(value)
    }

    #[inline]
    fn symbol(&mut self, token: Token) -> Outcome<Value> {
        match self.assembler.words.of(token, self.names) {
            Word::Register(register) => {
                if self.hint == Hint::None {
                    self.hint = Hint::Base(register);
                }
                Ok(Value::of(Term::Register(register)))
            }
            Word::Other if token.is(Kind::Here) => self.assembler.here().map(Value::at),
            Word::Other => self.assembler.section_base().map(Value::at),
            Word::Prefix(_) | Word::Size(_) | Word::Keyword(_) => {
                let name = self.names.shown(&[token]);
                Err(Diagnostic::error(format!("{name} is a keyword, and a value is needed here"))
                    .help(format!("a label of that name is written ${name}")))
            }
            _ => self.assembler.look_up(token, self.names, self.sight),
        }
    }

    #[inline]
    fn unary(&mut self, operator: Unary, operand: Value) -> Outcome<Value> {
        match (operator, operand.as_plain()) {
            (Unary::Negate, _) => Ok(operand.scaled(-1)),
            (Unary::Segment, _) => Err(Diagnostic::error("seg needs a format with segments")
                .help("tenon's formats have flat addresses; write the segment as a number")),
            (_, Some(number)) => {
                operator
                    .warning(number)
                    .into_iter()
                    .for_each(|warning| self.warn("other", warning));
                operator.apply(number).map(Value::plain)
            }
            _ => self.not_plain(&[&operand]),
        }
    }

    #[inline]
    fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Outcome<Value> {
        match (operator, left.as_plain(), right.as_plain()) {
            (Binary::Add, ..) => Ok(self.sum(left, right)),
            (Binary::Subtract, ..) => Ok(self.sum(left, right.scaled(-1))),
            (Binary::Multiply, Some(factor), Some(_)) => Ok(right.scaled(factor)),
            // NASM compares by subtracting, and that too can change the hint.
            _ if is_comparison(operator) => self.other_binary(operator, left, right),
            (_, Some(left), Some(right)) => operator.apply(left, right).map(Value::plain),
            _ => self.other_binary(operator, left, right),
        }
    }

    fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Outcome<Value> {
        match condition.as_plain() {
            Some(0) => Ok(no),
            Some(_) => Ok(yes),
            None => self.not_plain(&[&condition]),
        }
    }

    fn float(&mut self, format: FloatFormat, is_negative: bool, text: &[u8]) -> Outcome<Value> {
        self.assembler.float_bits(format, is_negative, text).map(Value::plain)
    }

    fn bits(&mut self) -> u32 {
        self.assembler.state.mode.bits().into()
    }

    fn warn(&mut self, class: &'static str, warning: Diagnostic) {
        self.assembler.warn(class, warning);
    }
}

impl Assembler<'_> {
    #[inline]
    pub fn value(&mut self, cursor: &mut Cursor, sight: Sight) -> Outcome<Value> {
        Evaluation::new(self, cursor.names, sight).read(cursor)
    }

    /// Reads an expression that has no registers.
    #[inline]
    pub fn number(&mut self, cursor: &mut Cursor, sight: Sight) -> Outcome<Number> {
        let value = self.value(cursor, sight)?;
        if value.registers().next().is_some() {
            return Err(Diagnostic::error("a register has no value that the assembler knows"));
        }
        self.without_registers(&value)
    }

    /// Reads a plain number. It is nothing if that is not known yet.
    pub fn count(&mut self, cursor: &mut Cursor, sight: Sight, what: &str) -> Outcome<Option<i64>> {
        let number = self.number(cursor, sight)?;
        self.waiting.is_volatile = true;
        if number.as_plain().is_none() && number.is_known() {
            return Err(Diagnostic::error(format!("{what} needs a plain number, not an address"))
                .help("the distance from the start of the section is a number: $-$$"));
        }
        Ok(number.as_plain())
    }

    /// Reads a plain number that cannot wait for layout.
    pub fn critical(&mut self, cursor: &mut Cursor, what: &str) -> Outcome<i64> {
        self.count(cursor, Sight::Behind, what)?.ok_or_else(|| self.ask_for_passes())
    }

    #[inline]
    pub fn without_registers(&mut self, value: &Value) -> Outcome<Number> {
        if value.unknown != 0 {
            return Ok(Number::UNKNOWN);
        }
        let mut number = Number { wrt: value.wrt, ..Number::plain(value.constant) };
        let own_start = self.section.map(|section| section.start);
        for &term in &value.terms {
            match term {
                (Term::Register(_), _) => {}
                (Term::Address(symbol), 1) if number.anchor.is_none() => {
                    number.anchor = Some(symbol)
                }
                (Term::Address(_), _) if self.stage == Stage::Reading => {
                    return Ok(Number::UNKNOWN);
                }
                (Term::Address(symbol), -1) if Some(symbol) == own_start => {
                    number.is_distance = true
                }
                (Term::Address(_), _) => {
                    return Err(Diagnostic::error("this sum of addresses cannot be relocated")
                        .help("it can add one address, and subtract one of the current section"));
                }
                (Term::Special(_), _) => return Err(self.wrong_special()),
            }
        }
        if let Some(anchor) = number.anchor {
            self.waiting.open_uses -= i32::from(!number.is_distance);
            if self.stage == Stage::Reading && !self.is_declared(anchor) {
                number.knowledge = Knowledge::Forward;
            }
        }
        Ok(number)
    }

    #[cold]
    fn wrong_special(&self) -> Diagnostic {
        let format = self.options.format;
        Diagnostic::error(match format.specials {
            [] => format!("wrt has no use in the format {}", format.name),
            specials => format!("wrt in {} goes before one of {}", format.name, specials.join(" ")),
        })
    }
}
