//! Arithmetic on numbers that are not all known yet.

use std::ops::Index;

use foldhash::HashMap;

use crate::Int;
use crate::int::Arithmetic::{self, *};
use crate::int::{is_zero, ones};

/// The most bits that a number may have in an encoding that is decoded, or in semantics.
pub(crate) const MAX_BITS: u32 = 1 << 16;
const USUAL_TERMS: usize = 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TermId(pub u32);

/// An exact integer. A truth value is 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    /// It has no size.
    Constant(Int),
    Unknown(u32),
    Operation(Operator, TermId, TermId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Arithmetic(Arithmetic),
    Equal,
    Less,
}

/// Says that a number is below 2^`bits`, and not below 0 or, if it is signed, -2^`bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width {
    pub is_signed: bool,
    pub bits: u32,
}

/// Terms, each after its operands. Equal terms are one.
#[derive(Default)]
pub(crate) struct Graph {
    pub terms: Vec<(Term, Width)>,
    ids: HashMap<Term, TermId>,
    pub unknowns: u32,
}

impl Graph {
    /// With room for a usual instruction.
    pub fn new() -> Graph {
        let ids = HashMap::with_capacity_and_hasher(USUAL_TERMS, Default::default());
        Graph { terms: Vec::with_capacity(USUAL_TERMS), ids, unknowns: 0 }
    }

    pub fn constant(&mut self, int: impl Into<Int>) -> TermId {
        let int = int.into().plain();
        let width = Width::of(&int);
        self.add(Term::Constant(int), width)
    }

    pub fn unknown(&mut self, width: Width) -> TermId {
        self.unknowns += 1;
        self.add(Term::Unknown(self.unknowns - 1), width)
    }

    pub fn known(&self, term: TermId) -> Option<&Int> {
        match &self[term] {
            Term::Constant(int) => Some(int),
            _ => None,
        }
    }

    pub fn width(&self, term: TermId) -> Width {
        self.terms[term.0 as usize].1
    }

    /// The operands of a term, if it is that operation.
    pub fn operands(&self, op: Arithmetic, term: TermId) -> Option<(TermId, TermId)> {
        match self[term] {
            Term::Operation(found, left, right) if found == op.into() => Some((left, right)),
            _ => None,
        }
    }

    /// The same, where the right one is a constant.
    pub fn with_constant(&self, op: Arithmetic, term: TermId) -> Option<(TermId, &Int)> {
        self.operands(op, term).and_then(|(left, right)| Some((left, self.known(right)?)))
    }

    pub fn operate(&mut self, op: impl Into<Operator>, left: TermId, right: TermId) -> TermId {
        let op = op.into();
        let simpler = match (self.known(left), self.known(right)) {
            (Some(a), Some(b)) => op.apply(a, b).map(|result| self.constant(result)),
            (Some(_), None) if op.commutes() => Some(self.operate(op, right, left)),
            (None, Some(b)) => self.simplified(op, left, b.clone()),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            match op.width(self.width(left), self.width(right), self.known(right)) {
                Width { is_signed: false, bits: 0 } => self.constant(0i64),
                width => self.add(Term::Operation(op, left, right), width),
            }
        })
    }

    pub fn by(&mut self, op: impl Into<Operator>, left: TermId, right: impl Into<Int>) -> TermId {
        let right = self.constant(right);
        self.operate(op, left, right)
    }

    pub fn not(&mut self, truth: TermId) -> TermId {
        self.by(Xor, truth, 1i64)
    }

    /// What a truth value is the opposite of, if [`Graph::not`] made it.
    pub fn negated(&self, truth: TermId) -> Option<TermId> {
        self.with_constant(Xor, truth).filter(|it| it.1.small() == Some(1)).map(|it| it.0)
    }

    /// A number whose low `size` bits are set.
    pub fn ones(&mut self, size: TermId) -> TermId {
        if let Some(size @ 0..64) = self.known(size).and_then(Int::small) {
            return self.constant(ones(size as u32));
        }
        let all = self.constant(-1i64);
        let high = self.operate(ShiftLeft, all, size);
        let ones = self.operate(Xor, high, all);
        self.narrow(ones, Width::unsigned(self.width(ones).bits))
    }

    pub fn slice(&mut self, of: TermId, low: TermId, size: TermId) -> TermId {
        let shifted = self.operate(ShiftRight, of, low);
        self.low(shifted, size)
    }

    pub fn low(&mut self, of: TermId, size: TermId) -> TermId {
        let Width { is_signed, bits } = self.width(of);
        if !is_signed && self.known(size).and_then(Int::small) >= Some(bits.into()) {
            return of;
        }
        let ones = self.ones(size);
        self.operate(And, of, ones)
    }

    /// `high`, followed by the low `size` bits of `rest`.
    pub fn join(&mut self, high: TermId, rest: TermId, size: TermId) -> TermId {
        let (high, rest) = (self.operate(ShiftLeft, high, size), self.low(rest, size));
        self.operate(Or, high, rest)
    }

    /// The low `size` bits of a number, read as two's complement.
    pub fn signed(&mut self, of: TermId, size: TermId) -> TermId {
        let (bits, one) = (self.low(of, size), self.constant(1i64));
        let power = self.operate(ShiftLeft, one, size);
        let sign = self.operate(ShiftRight, power, one);
        let flipped = self.operate(Xor, bits, sign);
        let signed = self.operate(Subtract, flipped, sign);
        let bits = self.width(sign).bits.saturating_sub(1);
        self.narrow(signed, Width { is_signed: true, bits })
    }

    pub fn select(&mut self, truth: TermId, then: TermId, otherwise: TermId) -> TermId {
        if then == otherwise {
            return then;
        }
        let difference = self.operate(Xor, then, otherwise);
        let change = self.operate(Multiply, difference, truth);
        let chosen = self.operate(Xor, otherwise, change);
        self.narrow(chosen, self.width(then).or(self.width(otherwise)))
    }

    /// Notes what is known of a term beyond what its operands show.
    fn narrow(&mut self, term: TermId, Width { is_signed, bits }: Width) -> TermId {
        let width = &mut self.terms[term.0 as usize].1;
        *width = Width { is_signed: width.is_signed && is_signed, bits: width.bits.min(bits) };
        term
    }

    fn simplified(&mut self, op: Operator, left: TermId, right: Int) -> Option<TermId> {
        let Operator::Arithmetic(op) = op else {
            let is_never = op == Operator::Less && !self.width(left).is_signed && is_zero(&right);
            return is_never.then(|| self.constant(0i64));
        };
        let Width { is_signed, bits } = self.width(left);
        let covers = || !is_signed && bits <= MAX_BITS && is_zero(&(&ones(bits) & &!&right));
        match (op, right.small()) {
            (Add | Or | Xor | ShiftLeft | ShiftRight, Some(0)) => Some(left),
            (Multiply | Divide, Some(1)) | (And, Some(-1)) => Some(left),
            (And, _) if covers() => Some(left),
            (Subtract, _) => Some(self.by(Add, left, right.negated())),
            (Add | And | Xor, _) => {
                let (inner, first) = self.with_constant(op, left)?;
                let both = first.apply(op, &right).ok()?;
                Some(self.by(op, inner, both))
            }
            _ => None,
        }
    }

    fn add(&mut self, term: Term, width: Width) -> TermId {
        *self.ids.entry(term).or_insert_with_key(|term| {
            self.terms.push((term.clone(), width));
            TermId(self.terms.len() as u32 - 1)
        })
    }

    /// Gives up what only adding terms needs.
    pub fn finished(self) -> Graph {
        Graph { ids: HashMap::default(), ..self }
    }
}

impl Index<TermId> for Graph {
    type Output = Term;

    fn index(&self, term: TermId) -> &Term {
        &self.terms[term.0 as usize].0
    }
}

impl From<Arithmetic> for Operator {
    fn from(op: Arithmetic) -> Operator {
        Operator::Arithmetic(op)
    }
}

impl Operator {
    /// Gives nothing where there is no result, or it would be too large.
    #[inline]
    pub fn apply(self, left: &Int, right: &Int) -> Option<Int> {
        let word = left.small().zip(right.small()).and_then(|(a, b)| self.on_words(a, b));
        word.map(Int::from).or_else(|| self.on_big(left, right))
    }

    /// Gives nothing where a word cannot hold the answer, or there is none.
    #[inline]
    pub fn on_words(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Operator::Equal => Some(i64::from(left == right)),
            Operator::Less => Some(i64::from(left < right)),
            Operator::Arithmetic(op) => op.on_words(left, right),
        }
    }

    #[cold]
    fn on_big(self, left: &Int, right: &Int) -> Option<Int> {
        let is_far = || right.to_u64().is_none_or(|count| count > MAX_BITS.into());
        match self {
            Operator::Equal => Some(i64::from(left.compare(right).is_eq()).into()),
            Operator::Less => Some(i64::from(left.compare(right).is_lt()).into()),
            Operator::Arithmetic(ShiftLeft) if is_far() => is_zero(left).then(|| left.clone()),
            Operator::Arithmetic(op) => {
                left.apply(op, right).ok().filter(|result| result.least_size() <= MAX_BITS.into())
            }
        }
    }

    fn commutes(self) -> bool {
        matches!(self, Operator::Equal | Operator::Arithmetic(Add | Multiply | And | Or | Xor))
    }

    fn width(self, left: Width, right: Width, constant: Option<&Int>) -> Width {
        let Operator::Arithmetic(op) = self else { return Width::unsigned(1) };
        let either = left.or(right);
        let count = constant.and_then(Int::to_u64).map(|count| count.min(u32::MAX.into()) as u32);
        let with = |bits| Width { bits, ..either };
        match op {
            Add => with(either.bits.saturating_add(1)),
            Subtract if !either.is_signed => Width { is_signed: true, ..either },
            Subtract => with(either.bits.saturating_add(1)),
            Multiply => with(left.bits.saturating_add(right.bits).saturating_add(right.sign())),
            Divide => with(left.bits.saturating_add(right.sign())),
            Remainder => Width { bits: left.bits.min(right.bits), ..left },
            ShiftLeft => {
                let most = count.unwrap_or(!u32::MAX.unbounded_shl(right.bits));
                Width { bits: left.bits.saturating_add(most), ..left }
            }
            ShiftRight => Width { bits: left.bits.saturating_sub(count.unwrap_or(0)), ..left },
            And => match (left.is_signed, right.is_signed) {
                (false, false) => Width::unsigned(left.bits.min(right.bits)),
                (false, true) => left,
                (true, false) => right,
                (true, true) => either,
            },
            Or | Xor => either,
        }
    }
}

impl Width {
    pub const ANY: Width = Width { is_signed: true, bits: u32::MAX };

    pub fn unsigned(bits: u32) -> Width {
        Width { is_signed: false, bits }
    }

    #[inline]
    pub fn of(int: &Int) -> Width {
        let has_spare_bit = int.is_negative() || is_zero(int);
        let bits = int.least_size() as u32 - if has_spare_bit { 1 } else { 0 };
        Width { is_signed: int.is_negative(), bits }
    }

    /// The narrowest that holds the numbers of both.
    pub fn or(self, other: Width) -> Width {
        Width { is_signed: self.is_signed || other.is_signed, bits: self.bits.max(other.bits) }
    }

    pub fn fits_i64(self) -> bool {
        self.bits < 64
    }

    pub fn fits_u64(self) -> bool {
        !self.is_signed && self.bits <= 64
    }

    fn sign(self) -> u32 {
        self.is_signed.into()
    }
}
