//! What is known of a part of an expression beside its value.

use tenon_core::{BinaryOp, Expr, UnaryOp};

/// Part of an expression, with a bit for each of the gathered registers that lies within it.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub expr: Expr,
    pub registers: u8,
    pub sign: Sign,
    pub shape: Shape,
}

/// How GNU as would hold a part. It adds a plain number straight into any shape, and keeps that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Plain,
    /// The negative of an address, to which it can do nothing more.
    Negated,
    /// Under `OFFSET`, `PTR`, `[ ]` or the like. What it makes of such a part is known only after
    /// the instruction has been encoded, and so takes a wide field.
    Wrapped,
}

impl Part {
    #[inline]
    pub fn is_number(self) -> bool {
        self.shape == Shape::Plain && self.registers == 0 && self.expr.as_constant().is_some()
    }

    #[inline]
    pub fn is_symbol(self) -> bool {
        self.shape == Shape::Plain && self.registers == 0 && self.expr.as_symbol().is_some()
    }
}

/// What GNU as knows of a number beyond its 64 bits. It shows only in `.octa` and `.sleb128`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sign {
    /// Whether its first term has a minus before it.
    pub is_negated: bool,
    /// A 65th bit, which only sums and prefix operators keep right.
    pub is_negative: bool,
}

impl Sign {
    #[inline]
    pub fn of_binary(op: BinaryOp, left: Part, right: Part, result: Expr) -> Sign {
        let numbers = left.expr.as_constant().zip(right.expr.as_constant());
        let carry = match (op, numbers.map(|(left, right)| (left as u64, right as u64))) {
            (BinaryOp::Add, Some((left, right))) => left.checked_add(right).is_none(),
            (BinaryOp::Subtract, Some((left, right))) => left < right,
            // GNU as keeps the bit of the left side even where that makes nonsense, as in `-1 & 5`.
            (_, numbers) => {
                let may_be_negative = left.sign.is_negative || numbers.is_none();
                let is_negative = may_be_negative && result.as_constant().is_some_and(|it| it < 0);
                return Sign { is_negative, ..left.sign };
            }
        };
        Sign { is_negative: left.sign.is_negative ^ right.sign.is_negative ^ carry, ..left.sign }
    }

    #[inline]
    pub fn of_unary(op: UnaryOp, Part { expr, sign, .. }: Part) -> Sign {
        match op {
            UnaryOp::Negate => {
                let is_negative = sign.is_negative ^ (expr.as_constant() != Some(0));
                Sign { is_negated: true, is_negative }
            }
            UnaryOp::Complement => Sign { is_negative: !sign.is_negative, ..sign },
            UnaryOp::Not => Sign::default(),
        }
    }
}

impl From<Expr> for Part {
    #[inline]
    fn from(expr: Expr) -> Part {
        Part { expr, registers: 0, sign: Sign::default(), shape: Shape::Plain }
    }
}
