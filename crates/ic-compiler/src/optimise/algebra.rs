//! What can be said of one instruction from its operands, and from the instructions that made them.

use crate::ir::{Binary, Condition, Instruction, Op, Operand, Place};

/// The result, where the operands settle it.
pub fn fold(op: Op, left: Operand, right: Operand) -> Option<i32> {
    match op {
        Op::Binary(binary) => Some(binary.apply(left.constant()?, right.constant()?)),
        Op::Compare(condition) => compare(condition, left, right).map(i32::from),
        _ => None,
    }
}

pub fn compare(condition: Condition, left: Operand, right: Operand) -> Option<bool> {
    use Operand::{Address, Constant};
    let is_equality = matches!(condition, Condition::Equal | Condition::NotEqual);
    match (left, right) {
        (Constant(left), Constant(right)) => Some(condition.holds(left, right)),
        _ if left == right => Some(condition.holds(0, 0)),
        (Address(_), Address(_) | Constant(0)) | (Constant(0), Address(_)) if is_equality => {
            Some(condition == Condition::NotEqual)
        }
        _ => None,
    }
}

/// The operation that made a value, with its first two operands.
pub type Origin = (Op, [Operand; 2]);

pub struct Algebra {
    origins: Vec<Option<Origin>>,
}

impl Algebra {
    pub fn new(values: usize) -> Algebra {
        Algebra { origins: vec![None; values] }
    }

    pub fn learn(&mut self, Instruction { op, result, operands, .. }: &Instruction) {
        let nth = |index: usize| operands.get(index).copied().unwrap_or(Operand::ZERO);
        result.inspect(|result| self.origins[result.index()] = Some((*op, [nth(0), nth(1)])));
    }

    pub fn origin(&self, operand: Operand) -> Option<Origin> {
        self.origins[operand.value()?.index()]
    }

    /// Puts an instruction in its usual form, so that equal ones look alike. Gives its result, if
    /// that takes no instruction.
    pub fn simplify(&self, Instruction { op, operands, .. }: &mut Instruction) -> Option<Operand> {
        match (&mut *op, &mut operands[..]) {
            (Op::Copy, &mut [operand]) => Some(operand),
            (Op::Load(Place::Length), &mut [array]) => match self.origin(array)? {
                (Op::NewArray(_), [length, _]) => Some(length),
                _ => None,
            },
            (Op::Compare(condition), [left, right]) => {
                self.simplify_comparison(condition, left, right);
                fold(*op, *left, *right).map(Operand::from)
            }
            (Op::Binary(binary), [left, right]) => {
                let folded = fold(Op::Binary(*binary), *left, *right).map(Operand::from);
                folded.or_else(|| self.simplify_arithmetic(binary, left, right))
            }
            _ => None,
        }
    }

    /// A test of a comparison's result becomes the comparison.
    pub fn simplify_comparison(
        &self,
        condition: &mut Condition,
        left: &mut Operand,
        right: &mut Operand,
    ) {
        if left.constant().is_some() && right.constant().is_none() {
            (*condition, *left, *right) = (condition.swapped(), *right, *left);
        }
        if let (Condition::Equal | Condition::NotEqual, Operand::Constant(truth @ 0..=1)) =
            (*condition, *right)
            && let Some((Op::Compare(inner), compared)) = self.origin(*left)
        {
            *condition = if condition.holds(1, truth) { inner } else { inner.negated() };
            [*left, *right] = compared;
        }
    }

    fn simplify_arithmetic(
        &self,
        binary: &mut Binary,
        left: &mut Operand,
        right: &mut Operand,
    ) -> Option<Operand> {
        use Binary::{Add, Divide, Multiply, Remainder, Subtract};
        // Values sort first.
        if binary.commutes() && left > right {
            std::mem::swap(left, right);
        }
        if let (Subtract, Operand::Constant(constant)) = (*binary, *right) {
            (*binary, *right) = (Add, constant.wrapping_neg().into());
        }
        if let (Add | Multiply, Operand::Constant(outer)) = (*binary, *right)
            && let Some((op, [operand, Operand::Constant(inner)])) = self.origin(*left)
            && op == Op::Binary(*binary)
        {
            (*left, *right) = (operand, binary.apply(inner, outer).into());
        }
        match (*binary, right.constant()) {
            (Add, Some(0)) | (Multiply | Divide, Some(1)) => Some(*left),
            (Multiply, Some(0)) | (Remainder, Some(1 | -1)) => Some(Operand::ZERO),
            (Subtract, _) if left == right => Some(Operand::ZERO),
            _ => None,
        }
    }
}
