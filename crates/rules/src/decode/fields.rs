//! Reads a form's operands straight out of its bits.
//!
//! Most encodings only cut and join their operands, or an operand's distance from `$`. Where those
//! bits go, and what range the assertions leave, is worked out once for each form. Every solution
//! has to agree with that. So if the preferred operands that agree with it give the bits, they are
//! the answer, and if some operand has none, there is no answer. All else is left to `solve`.

use super::forms::{ADDRESS, Form, Unknown};
use super::known_bits::Pattern;
use crate::Int;
use crate::int::Arithmetic::*;
use crate::partial::graph::{Graph, Operator, Term, TermId};
use crate::rules::Type;

pub(super) struct Plan {
    /// In the order of [`Form::unknowns`].
    sources: Vec<Source>,
    /// By term, with the constants filled in.
    words: Vec<i64>,
    /// Each with the term that it gives, and its operands.
    operations: Vec<(Operator, [TermId; 3])>,
}

pub(super) enum Finding {
    /// With the value of each term that is not a constant.
    Match(Vec<i64>),
    NoMatch,
    Unsure,
}

/// What the bits and the assertions say of one operand.
#[derive(Default)]
struct Source {
    /// What is added to it before it is cut into fields.
    offset: Offset,
    /// Bits of that sum, and how far to the left they go in the encoding.
    fields: Vec<(i64, i32)>,
    /// Other bits of it that an assertion fixes, such as that of an alignment, and what they are.
    fixed: (i64, i64),
    floors: Vec<Offset>,
    ceilings: Vec<Offset>,
}

/// `addresses * $ + constant`
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Offset {
    addresses: i64,
    constant: i64,
}

/// A multiple of one operand, plus an offset.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// Its place in [`Form::unknowns`], and the factor.
    operand: Option<(usize, i64)>,
    offset: Offset,
}

impl Plan {
    /// There is none for a form whose numbers need more than machine words.
    pub fn new(form: &Form) -> Option<Plan> {
        if form.size >= 64 {
            return None;
        }
        let sources = form.unknowns.iter().map(|_| Source::default()).collect();
        let mut plan = Plan { sources, words: Vec::new(), operations: Vec::new() };
        let word = |term| form.graph.known(term).map_or(Some(0), Int::small);
        for (id, (term, _)) in (0..).map(TermId).zip(&form.graph.terms) {
            // A long constant, such as an assertion's message, does no harm unless it is an operand.
            plan.words.push(word(id).unwrap_or(0));
            if let Term::Operation(op, left, right) = *term {
                word(left).and(word(right))?;
                plan.operations.push((op, [id, left, right]));
            }
        }
        let sums = sums(form);
        plan.find_fields(form, &sums);
        plan.find_bounds(form, &sums);
        Some(plan)
    }

    pub fn read(&self, form: &Form, bits: &Int, address: &Int) -> Finding {
        self.try_reading(form, bits, address).unwrap_or(Finding::Unsure)
    }

    fn try_reading(&self, form: &Form, bits: &Int, address: &Int) -> Option<Finding> {
        let (bits, address, mut words) = (bits.small()?, address.small()?, self.words.clone());
        words[ADDRESS.0 as usize] = address;
        for (source, (term, unknown)) in self.sources.iter().zip(&form.unknowns) {
            let (mask, value) =
                source.fields.iter().fold(source.fixed, |(all, value), &(mask, shift)| {
                    (all | mask, value | (bits as u64).rotate_right(shift as u32) as i64 & mask)
                });
            let offset = source.offset.at(address)?;
            let operand = match unknown {
                Unknown::Table(rows) => {
                    let fits = |row: i64| row.wrapping_add(offset) & mask == value;
                    rows.iter().map(|row| &row.0).find(|row| row.small().is_none_or(fits)).cloned()
                }
                &Unknown::Number { kind, .. } => {
                    let pattern = Pattern { mask: mask.into(), value: value.into() };
                    preferred(&pattern, &offset.into(), source.range(address)?, kind)
                }
            };
            let Some(operand) = operand else { return Some(Finding::NoMatch) };
            words[term.0 as usize] = operand.small()?;
        }
        for &(op, terms) in &self.operations {
            let [to, left, right] = terms.map(|term| term.0 as usize);
            words[to] = op.on_words(words[left], words[right])?;
        }
        let holds = (words[form.encoding.0 as usize] ^ bits) & !(-1 << form.size) == 0
            && form.conditions.iter().all(|truth| words[truth.0 as usize] != 0);
        holds.then_some(Finding::Match(words))
    }

    /// Follows each bit of the encoding down to the operand that alone decides it.
    fn find_fields(&mut self, form: &Form, sums: &[Option<Sum>]) {
        let possible = |term: TermId| form.possible[term.0 as usize].small().unwrap_or(-1);
        let mut agenda = vec![(form.encoding, !(-1i64 << form.size), 0)];
        while let Some((term, mask, shift)) = agenda.pop() {
            if mask == 0 {
                continue;
            }
            if let Some(Sum { operand: Some((operand, 1)), offset }) = sums[term.0 as usize] {
                let source = &mut self.sources[operand];
                if source.fields.is_empty() || source.offset == offset {
                    source.offset = offset;
                    source.fields.push((mask, shift));
                }
                continue;
            }
            let Term::Operation(Operator::Arithmetic(op), left, right) = form.graph[term] else {
                continue;
            };
            match (op, form.graph.known(right).and_then(Int::small)) {
                (And, Some(kept)) => agenda.push((left, mask & kept, shift)),
                (ShiftLeft, Some(by @ 0..64)) => agenda.push((left, mask >> by, shift + by as i32)),
                (ShiftRight, Some(by @ 0..64)) => {
                    agenda.push((left, mask << by & i64::MAX, shift - by as i32));
                }
                (Or | Xor | Add, _) if op != Add || possible(left) & possible(right) == 0 => {
                    for (own, other) in [(left, right), (right, left)] {
                        agenda.push((own, mask & possible(own) & !possible(other), shift));
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes what the conditions insist on, where they compare an operand or some of its bits.
    fn find_bounds(&mut self, form: &Form, sums: &[Option<Sum>]) {
        let graph = &form.graph;
        let mut must_hold = vec![false; graph.terms.len()];
        form.conditions.iter().for_each(|truth| must_hold[truth.0 as usize] = true);
        for truth in (0..graph.terms.len() as u32).rev().map(TermId) {
            if !must_hold[truth.0 as usize] {
                continue;
            }
            if let Some((left, right)) = graph.operands(And, truth) {
                (must_hold[left.0 as usize], must_hold[right.0 as usize]) = (true, true);
            }
            if let Some((Sum { operand: Some((operand, 1)), offset }, mask, value)) =
                fixed_bits(graph, sums, truth)
                && offset == self.sources[operand].offset
            {
                let fixed = &mut self.sources[operand].fixed;
                *fixed = (fixed.0 | mask, fixed.1 | value & mask);
            }
            let margin = match graph.negated(truth) {
                Some(falsity) => {
                    margin(graph, sums, falsity).and_then(|it| Sum::of(-1).plus(it, -1))
                }
                None => margin(graph, sums, truth),
            };
            match margin {
                Some(Sum { operand: Some((operand, 1)), offset }) => {
                    self.sources[operand].floors.extend(Offset::default().plus(offset, -1));
                }
                Some(Sum { operand: Some((operand, -1)), offset }) => {
                    self.sources[operand].ceilings.push(offset);
                }
                _ => {}
            }
        }
    }
}

/// Of the numbers within the bounds and the type that fit the pattern once the offset is added, the
/// least that is not negative, or else the greatest.
fn preferred(pattern: &Pattern, offset: &Int, [floor, ceiling]: Bounds, kind: Type) -> Option<Int> {
    let is_within = |value: &Int| {
        floor.is_none_or(|floor| value.compare(&floor.into()).is_ge())
            && ceiling.is_none_or(|ceiling| value.compare(&ceiling.into()).is_le())
            && kind.holds(value)
    };
    let (lowest, highest) = (floor.unwrap_or(0).max(0), ceiling.unwrap_or(-1).min(-1));
    let least = &pattern.least_from(&(offset + &lowest.into())) - offset;
    let greatest = || &pattern.greatest_to(&(offset + &highest.into())) - offset;
    Some(least).filter(is_within).or_else(|| Some(greatest()).filter(is_within))
}

/// The least and the greatest value, where there is one.
type Bounds = [Option<i64>; 2];

/// By term: what sum it is, if it is one.
fn sums(form: &Form) -> Vec<Option<Sum>> {
    let mut sums: Vec<Option<Sum>> = Vec::with_capacity(form.graph.terms.len());
    for (id, (term, _)) in (0..).map(TermId).zip(&form.graph.terms) {
        let sum = |term: TermId| sums[term.0 as usize];
        let combined = |left, right, factor| sum(left)?.plus(sum(right)?, factor);
        sums.push(match *term {
            Term::Constant(ref int) => int.small().map(Sum::of),
            Term::Unknown(_) => Some(match form.unknowns.iter().position(|it| it.0 == id) {
                Some(operand) => Sum { operand: Some((operand, 1)), ..Sum::default() },
                None => Sum { operand: None, offset: Offset { addresses: 1, constant: 0 } },
            }),
            Term::Operation(Operator::Arithmetic(Add), left, right) => combined(left, right, 1),
            Term::Operation(Operator::Arithmetic(Subtract), left, right) => {
                combined(left, right, -1)
            }
            Term::Operation(..) => None,
        });
    }
    sums
}

/// The parts of `sum & mask == value`.
fn fixed_bits(graph: &Graph, sums: &[Option<Sum>], truth: TermId) -> Option<(Sum, i64, i64)> {
    let Term::Operation(Operator::Equal, left, right) = graph[truth] else { return None };
    let (sum, mask) = graph.with_constant(And, left)?;
    let mask = mask.small().filter(|&mask| mask >= 0)?;
    Some((sums[sum.0 as usize]?, mask, graph.known(right)?.small()?))
}

/// A sum that is at least 0 exactly where a comparison holds.
fn margin(graph: &Graph, sums: &[Option<Sum>], truth: TermId) -> Option<Sum> {
    let Term::Operation(Operator::Less, left, right) = graph[truth] else { return None };
    let sum = |term: TermId| sums[term.0 as usize];
    // The range of a branch is often asserted in words, after a shift.
    let unshifted = |term| {
        let (inner, by) = graph.with_constant(ShiftRight, term)?;
        Some((sum(inner)?, ShiftLeft.on_words(1, by.small()?)?))
    };
    let word = |term| graph.known(term).and_then(Int::small);
    match (unshifted(left), unshifted(right)) {
        (Some((inner, scale)), _) => {
            Sum::of(-1).plus(Sum::of(word(right)?), scale)?.plus(inner, -1)
        }
        (_, Some((inner, scale))) => inner.plus(Sum::of(word(left)?.checked_add(1)?), -scale),
        (None, None) => Sum::of(-1).plus(sum(right)?, 1)?.plus(sum(left)?, -1),
    }
}

impl Source {
    fn range(&self, address: i64) -> Option<Bounds> {
        let tightest = |bounds: &[Offset], tighter: fn(i64, i64) -> i64| {
            bounds.iter().try_fold(None, |best: Option<i64>, bound| {
                bound.at(address).map(|it| Some(tighter(best.unwrap_or(it), it)))
            })
        };
        Some([tightest(&self.floors, i64::max)?, tightest(&self.ceilings, i64::min)?])
    }
}

impl Offset {
    fn at(self, address: i64) -> Option<i64> {
        self.addresses.checked_mul(address)?.checked_add(self.constant)
    }

    /// With `factor` times another added.
    fn plus(self, other: Offset, factor: i64) -> Option<Offset> {
        Some(Offset {
            addresses: self.addresses.checked_add(other.addresses.checked_mul(factor)?)?,
            constant: self.constant.checked_add(other.constant.checked_mul(factor)?)?,
        })
    }
}

impl Sum {
    fn of(constant: i64) -> Sum {
        Sum { operand: None, offset: Offset { addresses: 0, constant } }
    }

    /// With `factor` times another added, unless both have an operand.
    fn plus(self, other: Sum, factor: i64) -> Option<Sum> {
        let operand = match (self.operand, other.operand) {
            (own, None) => own,
            (None, Some((operand, times))) => Some((operand, times.checked_mul(factor)?)),
            (Some(_), Some(_)) => return None,
        };
        Some(Sum { operand, offset: self.offset.plus(other.offset, factor)? })
    }
}
