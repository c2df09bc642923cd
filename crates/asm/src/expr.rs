//! Expressions as a front end hands them over.
//!
//! Nearly all are a constant or a symbol plus a constant, and those allocate nothing. The rest
//! point at a tree of nodes that the builder owns.

use tenon_source::Diagnostic;

use crate::ids::{NodeId, SymbolId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub(crate) root: Root,
    pub(crate) addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    None,
    Symbol(SymbolId),
    Node(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
}

impl Expr {
    #[inline]
    pub const fn constant(value: i64) -> Expr {
        Expr { root: Root::None, addend: value }
    }

    /// The symbol itself, even if its value is known. See also `Builder::refer`.
    #[inline]
    pub const fn symbol(symbol: SymbolId) -> Expr {
        Expr { root: Root::Symbol(symbol), addend: 0 }
    }

    #[inline]
    pub const fn plus(self, addend: i64) -> Expr {
        Expr { root: self.root, addend: self.addend.wrapping_add(addend) }
    }

    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        (self.root == Root::None).then_some(self.addend)
    }

    /// The symbol and the constant, if the expression is no more than their sum.
    #[inline]
    pub fn as_symbol(self) -> Option<(SymbolId, i64)> {
        match self.root {
            Root::Symbol(symbol) => Some((symbol, self.addend)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
    /// 1 for zero, and 0 for all else.
    Not,
}

impl UnaryOp {
    pub(crate) fn apply(self, value: i64) -> i64 {
        match self {
            UnaryOp::Negate => value.wrapping_neg(),
            UnaryOp::Complement => !value,
            UnaryOp::Not => i64::from(value == 0),
        }
    }
}

/// Arithmetic is signed, 64 bits wide, and wraps. A comparison that holds gives -1, and a logical
/// operator that holds gives 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    /// Shifts zeros in.
    ShiftRight,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LogicalAnd,
    LogicalOr,
}

impl BinaryOp {
    #[inline]
    pub(crate) fn apply(self, left: i64, right: i64) -> Result<i64, Diagnostic> {
        let truth = |holds: bool| -i64::from(holds);
        let distance = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Subtract => left.wrapping_sub(right),
            BinaryOp::Multiply => left.wrapping_mul(right),
            BinaryOp::Divide | BinaryOp::Remainder if right == 0 => {
                return Err(Diagnostic::error("division by zero"));
            }
            BinaryOp::Divide => left.wrapping_div(right),
            BinaryOp::Remainder => left.wrapping_rem(right),
            BinaryOp::ShiftLeft => left.unbounded_shl(distance),
            BinaryOp::ShiftRight => (left as u64).unbounded_shr(distance) as i64,
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::Equal => truth(left == right),
            BinaryOp::NotEqual => truth(left != right),
            BinaryOp::Less => truth(left < right),
            BinaryOp::LessOrEqual => truth(left <= right),
            BinaryOp::Greater => truth(left > right),
            BinaryOp::GreaterOrEqual => truth(left >= right),
            BinaryOp::LogicalAnd => i64::from(left != 0 && right != 0),
            BinaryOp::LogicalOr => i64::from(left != 0 || right != 0),
        })
    }

    pub(crate) fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}
