//! From bits back to a rule and its operands, for the disassembler and the simulator alike.
//!
//! Each rule is worked out once with its operands unknown, which gives one [`Form`] for each way
//! through its operands' rules and its conditions (`forms`). A form knows which of its bits are
//! fixed (`known_bits`). Where those match, its operands are read out of their fields (`fields`)
//! or, if that does not settle it, searched for by running its arithmetic backwards (`solve`).

mod fields;
mod forms;
mod known_bits;
mod solve;
mod text;

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use fields::{Finding, Plan};
use foldhash::HashMap;
use forms::{Argument, Form, Reading, Unknown};
use tenon_source::Diagnostic;
pub(crate) use text::{Spelling, spell};

use crate::int::is_zero;
use crate::partial::Shape;
use crate::partial::graph::TermId;
use crate::rules::RuleId;
use crate::value::Members;
use crate::{Bits, Int, Kind, Program};

pub(crate) struct Decoder {
    /// Those with the most fixed bits first, and then as they were written.
    forms: Vec<Form>,
    /// Which of the first 64 bits every form fixes, and by what they are, the forms in that order.
    opcode: u64,
    by_opcode: HashMap<u64, Vec<Start>>,
}

/// Which of a form's first 64 bits are fixed, and what they are.
struct Start {
    mask: u64,
    value: u64,
    rank: usize,
}

/// What had a say in a match.
pub(crate) struct Grounds {
    /// With other bits after its own, a longer form might have won.
    pub bits: u32,
    pub has_address: bool,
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
        let start = |(rank, form): (usize, &Form)| {
            let first = |bits: &Int| match form.size {
                size @ ..=64 => bits.to_u64().unwrap_or(0) << (64 - size),
                size => (bits >> (size - 64)).to_u64().unwrap_or(0),
            };
            Start { mask: first(&form.pattern.mask), value: first(&form.pattern.value), rank }
        };
        let starts: Vec<_> = forms.iter().enumerate().map(start).collect();
        let opcode = starts.iter().fold(u64::MAX, |all, start| all & start.mask);
        let mut by_opcode = HashMap::<_, Vec<_>>::default();
        for start in starts {
            by_opcode.entry(start.value & opcode).or_default().push(start);
        }
        (Decoder { forms, opcode, by_opcode }, errors)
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
        self.alike(bits.word(start), u64::MAX).filter_map(move |rank| {
            let form = Some(&self.forms[rank]).filter(|it| start + u64::from(it.size) <= end)?;
            let decoded = form.decode(&bits.read(start, form.size), address)?;
            Some(Match { decoded, size: form.size, rank })
        })
    }

    /// What the best match at the start of `bits` rests on.
    pub fn grounds(&self, bits: &Bits, best: &Match) -> Grounds {
        let alike = self.alike(bits.word(0), !u64::MAX.unbounded_shr(best.size));
        let rivals = alike.take_while(|&rank| rank <= best.rank).map(|rank| &self.forms[rank]);
        rivals.fold(Grounds { bits: 0, has_address: false }, |all, form| Grounds {
            bits: all.bits.max(form.size),
            has_address: all.has_address || form.reads_address,
        })
    }

    /// The forms whose fixed bits agree with `first` wherever `seen` has a bit.
    fn alike(&self, first: u64, seen: u64) -> impl Iterator<Item = usize> {
        let starts = self.by_opcode.get(&(first & self.opcode)).into_iter().flatten();
        starts.filter(move |it| (first ^ it.value) & it.mask & seen == 0).map(|it| it.rank)
    }
}

/// Gives the value of each term of a form.
type Values<'a> = &'a dyn Fn(TermId) -> Int;

impl Form {
    fn decode(&self, bits: &Int, address: &Int) -> Option<Decoded> {
        if !self.pattern.holds(bits) {
            return None;
        }
        let plan = self.plan.get_or_init(|| Plan::new(self)).as_ref();
        match plan.map_or(Finding::Unsure, |plan| plan.read(self, bits, address)) {
            Finding::NoMatch => None,
            Finding::Match(words) => {
                let word = |term: TermId| words[term.0 as usize].into();
                let value = |term| self.graph.known(term).map_or_else(|| word(term), Int::clone);
                Some(self.decoded(&self.reading, &value))
            }
            Finding::Unsure => {
                let values = solve::solve(self, bits, address)?;
                // A term that has no value, such as a quotient by zero that nothing uses, counts as 0.
                let value = |term: TermId| values[term.0 as usize].clone().unwrap_or(0i64.into());
                Some(self.decoded(&self.reading, &value))
            }
        }
    }

    fn decoded(&self, reading: &Reading, value: Values) -> Decoded {
        let operand = |argument: &Argument| match *argument {
            Argument::Rule(ref inner) => Operand::Rule(self.decoded(inner, value).into()),
            Argument::Unknown(index) => match self.unknowns[index] {
                (term, Unknown::Number { kind, is_relative }) => Operand::Number {
                    value: kind.size().into_iter().fold(value(term), Int::sized),
                    is_relative,
                },
                (term, Unknown::Table(ref rows)) => {
                    let value = value(term);
                    let row = rows.iter().find(|row| row.0.compare(&value).is_eq());
                    Operand::Rule(row.expect("the value was taken from a row").1.clone())
                }
            },
        };
        let operands = reading.arguments.iter().map(operand).collect();
        Decoded { rule: reading.rule, operands, encoding: kind_of(&reading.encoding, value) }
    }
}

fn kind_of(shape: &Shape, value: Values) -> Kind {
    match *shape {
        Shape::Number(term, size) => {
            let size = size.and_then(|size| value(size).to_u64()?.try_into().ok());
            Kind::Int(size.into_iter().fold(value(term), Int::sized))
        }
        Shape::Truth(term) => Kind::Bool(!is_zero(&value(term))),
        Shape::Struct(ref members) => {
            let values = members.iter().map(|(name, it)| (*name, kind_of(it, value).into()));
            let count = members.len() as u32;
            Kind::Struct(Arc::new(Members { values: values.collect(), count, depth: 1 }))
        }
        Shape::Other(ref kind) => kind.clone(),
        Shape::Operand(ref decoded) => decoded.encoding.clone(),
    }
}
