//! Which bits of a number are known, and what they are.

use crate::Int;
use crate::int::Arithmetic::*;
use crate::int::{is_zero, ones};
use crate::partial::graph::{Graph, MAX_BITS, Operator, Term, TermId, Width};

/// The numbers that have `value` in the bits of `mask`. A negative mask goes on for ever.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub mask: Int,
    /// It has no bits outside the mask.
    pub value: Int,
}

impl Pattern {
    pub fn new(mask: Int, value: &Int) -> Pattern {
        Pattern { value: value & &mask, mask }
    }

    pub fn any() -> Pattern {
        Pattern { mask: 0i64.into(), value: 0i64.into() }
    }

    pub fn exactly(value: &Int) -> Pattern {
        Pattern::new((-1i64).into(), value)
    }

    pub fn holds(&self, int: &Int) -> bool {
        (int & &self.mask) == self.value
    }

    pub fn within(&self, mask: &Int) -> Pattern {
        Pattern::new(&self.mask & mask, &self.value)
    }

    /// With the bits that only `other` knows as well.
    #[inline]
    pub fn and(&self, other: &Pattern) -> Pattern {
        let value = &self.value | &(&other.value & &!&self.mask);
        Pattern { mask: &self.mask | &other.mask, value }
    }

    pub fn shifted_left(&self, count: u32) -> Pattern {
        Pattern { mask: &self.mask << count, value: &self.value << count }
    }

    pub fn shifted_right(&self, count: u32) -> Pattern {
        Pattern { mask: &self.mask >> count, value: &self.value >> count }
    }

    /// The bits that may be set.
    #[inline]
    pub fn possible(&self) -> Int {
        &!&self.mask | &self.value
    }

    /// How many bits are known, where that has an end.
    pub fn count(&self) -> u64 {
        self.mask.to_big().iter_u64_digits().map(|word| u64::from(word.count_ones())).sum()
    }

    /// The least of its numbers that is not below `floor`. Of an endless mask, it may be any of them.
    pub fn least_from(&self, floor: &Int) -> Int {
        let with = |free: &Int| &(free & &!&self.mask) | &self.value;
        let near = with(floor);
        let differing = &near ^ floor;
        if differing.is_negative() {
            return self.value.clone();
        }
        let below = ones(Width::of(&differing).bits);
        match near.compare(floor).is_ge() {
            true => with(&(floor & &!&below)),
            false => with(&(&(&(floor | &self.mask) | &below) + &1i64.into())),
        }
    }

    pub fn greatest_to(&self, ceiling: &Int) -> Int {
        !&Pattern::new(self.mask.clone(), &!&self.value).least_from(&!ceiling)
    }
}

/// The bits below the lowest one that is set.
pub(super) fn below_lowest(bits: &Int) -> Int {
    &(bits - &1i64.into()) & &!bits
}

/// A count of bits that a shift may move.
pub(super) fn distance(int: &Int) -> Option<u32> {
    int.to_u64().filter(|&count| count <= MAX_BITS.into()).map(|count| count as u32)
}

/// What is known of each term. The unknowns in `given` count as known, so that a mask shows where
/// their bits go.
pub(super) fn known_bits(graph: &Graph, given: &[TermId]) -> Vec<Pattern> {
    let mut known: Vec<Pattern> = Vec::with_capacity(graph.terms.len());
    for (id, (term, width)) in (0..).map(TermId).zip(&graph.terms) {
        let pattern = match *term {
            Term::Constant(ref int) => {
                known.push(Pattern::exactly(int));
                continue;
            }
            Term::Unknown(_) if given.contains(&id) => Pattern::exactly(&0i64.into()),
            Term::Operation(op, left, right) if width.bits <= MAX_BITS || width.is_signed => {
                of_operation(op, &known[left.0 as usize], &known[right.0 as usize])
            }
            _ => Pattern::any(),
        };
        let is_small = Width::of(&pattern.mask).bits <= MAX_BITS;
        let pattern = if is_small { pattern } else { Pattern::any() };
        known.push(match *width {
            Width { is_signed: false, bits: bits @ ..=MAX_BITS } => {
                pattern.and(&zeros(!&ones(bits)))
            }
            _ => pattern,
        });
    }
    known
}

fn zeros(mask: Int) -> Pattern {
    Pattern { mask, value: 0i64.into() }
}

fn of_operation(op: Operator, left: &Pattern, right: &Pattern) -> Pattern {
    let is_exact = |pattern: &Pattern| pattern.mask.small() == Some(-1);
    if is_exact(left) && is_exact(right) {
        return op
            .apply(&left.value, &right.value)
            .map_or(Pattern::any(), |it| Pattern::exactly(&it));
    }
    let Operator::Arithmetic(op) = op else { return Pattern::any() };
    let (a, b) = (left.possible(), right.possible());
    let from = |set: Int, possible: Int| Pattern { mask: &set | &!&possible, value: set };
    let count = distance(&right.value).filter(|_| is_exact(right));
    match (op, count) {
        (And, _) => from(&left.value & &right.value, &a & &b),
        (Or, _) => from(&left.value | &right.value, &a | &b),
        (Add, _) if is_zero(&(&a & &b)) => from(&left.value | &right.value, &a | &b),
        (Xor, _) => Pattern::new(&left.mask & &right.mask, &(&left.value ^ &right.value)),
        (ShiftLeft, Some(count)) => left.shifted_left(count).and(&zeros(ones(count))),
        (ShiftRight, Some(count)) => left.shifted_right(count),
        (Multiply, _) if is_exact(right) => zeros(below_lowest(&right.value)),
        (Add | Subtract, _) => zeros(below_lowest(&(&a | &b))),
        _ => Pattern::any(),
    }
}
