//! From bits back to a rule and its operands, for the disassembler and the simulator alike.
//!
//! Each rule is worked out once with its operands unknown, which gives one [`Form`] for each way
//! through its operands' rules and its conditions (`forms`). A form knows which of its bits are
//! fixed (`known_bits`). Where those match, its arithmetic is run backwards (`solve`).

mod forms;
mod known_bits;
mod solve;
mod text;

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use forms::{Argument, Form, Reading, Unknown};
use tenon_source::Diagnostic;
pub(crate) use text::{Spelling, spell};

use crate::partial::Shape;
use crate::partial::graph::{Term, TermId, is_zero};
use crate::rules::RuleId;
use crate::value::Members;
use crate::{Bits, Int, Kind, Program};

pub(crate) struct Decoder {
    /// Those with the most fixed bits first, and then as they were written.
    forms: Vec<Form>,
    /// For each form, which of its first 64 bits are fixed, and what they are.
    starts: Vec<(u64, u64)>,
}

/// A rule, with what stands for each of its parameters.
#[derive(Debug, PartialEq)]
pub(crate) struct Decoded {
    pub rule: RuleId,
    pub operands: Vec<Operand>,
    /// What its body comes to. An instruction's is a number with a size.
    pub encoding: Kind,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Operand {
    /// It has its type's size. It is relative if it is encoded as a distance from `$`.
    Number {
        value: Int,
        is_relative: bool,
    },
    Rule(Rc<Decoded>),
}

pub(crate) struct Match {
    pub decoded: Decoded,
    /// In bits.
    pub size: u32,
    /// Which form it is.
    rank: usize,
}

impl Decoder {
    /// A decoder for some rules, and for each one that it cannot wholly decode, the reason.
    pub fn new(
        program: &Program,
        rules: impl Iterator<Item = RuleId>,
    ) -> (Decoder, Vec<(RuleId, Diagnostic)>) {
        let (mut forms, errors) = forms::of(program, rules);
        // Of equals, a rule that spells its bits out is a special case of one that takes a register.
        forms.sort_by_cached_key(|form| Reverse((form.fixed, form.pattern.count())));
        let start = |form: &Form| {
            let first = |bits: &Int| (bits << 64).slice(form.size.into(), 64).to_u64().unwrap_or(0);
            (first(&form.pattern.mask), first(&form.pattern.value))
        };
        (Decoder { starts: forms.iter().map(start).collect(), forms }, errors)
    }

    /// Each form's rule and size in bits.
    pub fn sizes(&self) -> impl Iterator<Item = (RuleId, u32)> {
        self.forms.iter().map(|form| (form.reading.rule, form.size))
    }

    /// Every instruction that gives the first bits of `bits[start..end]` at `address`, best first.
    pub fn matches(
        &self,
        bits: &Bits,
        (start, end): (u64, u64),
        address: &Int,
    ) -> impl Iterator<Item = Match> {
        let first = bits.read(start, 64).to_u64().unwrap_or(0);
        let likely = self.starts.iter().enumerate().filter(move |(_, it)| first & it.0 == it.1);
        likely.filter_map(move |(rank, _)| {
            let form = Some(&self.forms[rank]).filter(|it| start + u64::from(it.size) <= end)?;
            let values = solve::solve(form, &bits.read(start, form.size), address)?;
            Some(Match { decoded: form.decoded(&form.reading, &values), size: form.size, rank })
        })
    }

    /// How many bits had a say in the best match. With others after it, a longer form might have won.
    pub fn extent(&self, bits: &Bits, best: &Match) -> u32 {
        let (first, own) =
            (bits.read(0, 64).to_u64().unwrap_or(0), !u64::MAX.unbounded_shr(best.size));
        let rivals = self.starts[..best.rank].iter().zip(&self.forms);
        let alike = rivals.filter(|((mask, value), _)| (first ^ value) & mask & own == 0);
        alike.map(|(_, form)| form.size).fold(best.size, u32::max)
    }
}

impl Form {
    /// What a reading is, given the value of each term.
    fn decoded(&self, reading: &Reading, values: &[Option<Int>]) -> Decoded {
        let operand = |argument: &Argument| match *argument {
            Argument::Rule(ref inner) => Operand::Rule(self.decoded(inner, values).into()),
            Argument::Unknown(index) => {
                let (term, unknown) = &self.unknowns[index];
                let value = value_of(*term, values);
                match unknown {
                    Unknown::Number(kind) => Operand::Number {
                        value: kind.size().into_iter().fold(value, Int::sized),
                        is_relative: self.is_relative(*term),
                    },
                    Unknown::Table(rows) => {
                        let row = rows.iter().find(|row| row.0.compare(&value).is_eq());
                        let (value, rule) = row.expect("the value was taken from a row").clone();
                        let encoding = Kind::Int(value);
                        Operand::Rule(Decoded { rule, operands: Vec::new(), encoding }.into())
                    }
                }
            }
        };
        let operands = reading.arguments.iter().map(operand).collect();
        Decoded { rule: reading.rule, operands, encoding: kind_of(&reading.encoding, values) }
    }

    /// Whether something that comes of this unknown is taken from something that comes of `$`, or
    /// the other way round.
    fn is_relative(&self, unknown: TermId) -> bool {
        let mut sources: Vec<u8> = Vec::with_capacity(self.graph.terms.len());
        (0..).map(TermId).zip(&self.graph.terms).any(|(id, (term, _))| {
            let (left, right) = match *term {
                Term::Operation(_, a, b) => (sources[a.0 as usize], sources[b.0 as usize]),
                _ if id == unknown => (1, 0),
                _ if id == forms::ADDRESS => (2, 0),
                _ => (0, 0),
            };
            sources.push(left | right);
            left | right == 3 && self.graph.operands(crate::int::Arithmetic::Subtract, id).is_some()
        })
    }
}

/// A term that has no value, such as a quotient by zero that nothing uses, counts as 0.
fn value_of(term: TermId, values: &[Option<Int>]) -> Int {
    values[term.0 as usize].clone().unwrap_or(0i64.into())
}

fn kind_of(shape: &Shape, values: &[Option<Int>]) -> Kind {
    match *shape {
        Shape::Number(term, size) => {
            let size = size.and_then(|size| value_of(size, values).to_u64()?.try_into().ok());
            Kind::Int(size.into_iter().fold(value_of(term, values), Int::sized))
        }
        Shape::Truth(term) => Kind::Bool(!is_zero(&value_of(term, values))),
        Shape::Struct(ref members) => {
            let values = members.iter().map(|(name, it)| (*name, kind_of(it, values).into()));
            let count = members.len() as u32;
            Kind::Struct(Arc::new(Members { values: values.collect(), count, depth: 1 }))
        }
        Shape::Other(ref kind) => kind.clone(),
        Shape::Operand(ref decoded) => decoded.encoding.clone(),
    }
}
