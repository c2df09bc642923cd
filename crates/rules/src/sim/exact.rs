//! Arithmetic that 64 bits cannot hold, such as the high half of a 64-bit product.

use smallvec::SmallVec;

use super::op::SLOTS;
use crate::Int;
use crate::int::Arithmetic::*;
use crate::int::is_zero;
use crate::partial::graph::Operator;

/// A formula whose value is that of its last part.
pub(super) struct Exact {
    pub parts: Vec<Part>,
    /// Whether every part fits in an `i128`.
    pub is_short: bool,
    /// That of its instruction.
    pub address: u64,
}

pub(super) enum Part {
    Slot {
        slot: u16,
        is_signed: bool,
    },
    Constant(Int),
    /// Of two earlier parts.
    Operation(Operator, usize, usize),
}

impl Exact {
    /// The low 64 bits of its value, unless that is too large to work out.
    #[inline(never)]
    pub fn low(&self, slots: &[u64; SLOTS]) -> Option<u64> {
        let short = self.is_short.then(|| self.short(slots)).flatten();
        short.map(|value| value as u64).or_else(|| self.value(slots)?.slice(0, 64).to_u64())
    }

    pub fn value(&self, slots: &[u64; SLOTS]) -> Option<Int> {
        let mut values = Vec::<Int>::with_capacity(self.parts.len());
        for part in &self.parts {
            values.push(match *part {
                Part::Slot { slot, is_signed: true } => (slots[usize::from(slot)] as i64).into(),
                Part::Slot { slot, .. } => slots[usize::from(slot)].into(),
                Part::Constant(ref int) => int.clone(),
                Part::Operation(op, left, right) => {
                    let (left, right) = (&values[left], &values[right]);
                    // What would be a fault has been looked for, so this lies in an arm not taken.
                    let is_idle = match op {
                        Operator::Arithmetic(Divide | Remainder) => is_zero(right),
                        Operator::Arithmetic(ShiftLeft | ShiftRight) => right.is_negative(),
                        _ => false,
                    };
                    if is_idle { 0i64.into() } else { op.apply(left, right)? }
                }
            });
        }
        values.pop()
    }

    fn short(&self, slots: &[u64; SLOTS]) -> Option<i128> {
        let mut values = SmallVec::<[i128; 16]>::new();
        for part in &self.parts {
            values.push(match *part {
                Part::Slot { slot, is_signed: true } => (slots[usize::from(slot)] as i64).into(),
                Part::Slot { slot, .. } => slots[usize::from(slot)].into(),
                Part::Constant(ref int) => {
                    int.small().map(i128::from).or(int.to_u64().map(i128::from))?
                }
                Part::Operation(op, left, right) => on_short(op, values[left], values[right])?,
            });
        }
        values.pop()
    }
}

fn on_short(op: Operator, left: i128, right: i128) -> Option<i128> {
    match op {
        Operator::Equal => Some(if left == right { 1 } else { 0 }),
        Operator::Less => Some(if left < right { 1 } else { 0 }),
        Operator::Arithmetic(Add) => left.checked_add(right),
        Operator::Arithmetic(Subtract) => left.checked_sub(right),
        Operator::Arithmetic(Multiply) => left.checked_mul(right),
        Operator::Arithmetic(Divide) => left.checked_div(right),
        Operator::Arithmetic(Remainder) => left.checked_rem(right),
        Operator::Arithmetic(ShiftLeft) => left.checked_shl(right.try_into().ok()?),
        Operator::Arithmetic(ShiftRight) => Some(left.unbounded_shr(right.try_into().ok()?)),
        Operator::Arithmetic(And) => Some(left & right),
        Operator::Arithmetic(Or) => Some(left | right),
        Operator::Arithmetic(Xor) => Some(left ^ right),
    }
}
