//! Operators.

use std::mem::discriminant;

use tenon_source::Diagnostic;

use super::Evaluator;
use crate::fault::Outcome;
use crate::int::Arithmetic;
use crate::syntax::{Binary, List, NodeId, Unary};
use crate::{Int, Kind};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, op: Unary, operand: NodeId, node: NodeId) -> Outcome {
        let operand = self.value(operand)?.kind;
        if let Kind::Int(int) = &operand {
            self.spend(int.words())?;
        }
        match (op, operand) {
            (Unary::Negate, Kind::Int(int)) => Ok(int.negated().into()),
            (Unary::Not, Kind::Int(int)) => Ok((!&int).into()),
            (Unary::Not, Kind::Bool(truth)) => Ok((!truth).into()),
            (_, other) => Err(self.wrong_kind("a number", &other, node)),
        }
    }

    #[inline]
    pub(super) fn chain(&mut self, first: NodeId, links: List) -> Outcome {
        let mut left = self.value(first)?.kind;
        for index in links.range() {
            let (op, next) = self.program.tree.links[index];
            left = match (op, &left) {
                (Binary::AndAlso, Kind::Bool(false)) | (Binary::OrElse, Kind::Bool(true)) => left,
                (Binary::AndAlso | Binary::OrElse, Kind::Bool(_)) => Kind::Bool(self.truth(next)?),
                (Binary::AndAlso | Binary::OrElse, _) => {
                    return Err(self.wrong_kind("true or false", &left, first));
                }
                _ => match (&left, &self.value(next)?.kind) {
                    (Kind::Int(left), Kind::Int(right)) => {
                        self.on_ints(op, left, right, [first, next])?
                    }
                    (left, right) => self.on_others(op, left, right, next)?,
                },
            };
        }
        Ok(left.into())
    }

    #[inline]
    fn on_ints(
        &mut self,
        op: Binary,
        left: &Int,
        right: &Int,
        nodes: [NodeId; 2],
    ) -> Outcome<Kind> {
        use Arithmetic::{Divide, Multiply, Remainder};
        self.spend(match op {
            Binary::Arithmetic(Multiply | Divide | Remainder) => left.words() * right.words(),
            _ => left.words() + right.words(),
        })?;
        let result = match op {
            Binary::Arithmetic(op) => left.apply(op, right),
            Binary::Join => {
                self.size(left, nodes[0]).and(self.size(right, nodes[1]))?;
                left.join(right)
            }
            _ => return Ok(Kind::Bool(op.holds(left.compare(right)))),
        };
        let int = result.map_err(|message| self.error(message, nodes[1]))?;
        self.spend(int.words()).map(|()| Kind::Int(int))
    }

    fn on_others(&mut self, op: Binary, left: &Kind, right: &Kind, node: NodeId) -> Outcome<Kind> {
        use Arithmetic::{And, Or, Xor};
        Ok(Kind::Bool(match (op, left, right) {
            (Binary::Equal | Binary::NotEqual, ..) if discriminant(left) == discriminant(right) => {
                if let Kind::Struct(members) = left {
                    self.spend(members.count.into())?;
                }
                left.equals(right) == (op == Binary::Equal)
            }
            (Binary::Arithmetic(And), Kind::Bool(left), Kind::Bool(right)) => left & right,
            (Binary::Arithmetic(Or), Kind::Bool(left), Kind::Bool(right)) => left | right,
            (Binary::Arithmetic(Xor), Kind::Bool(left), Kind::Bool(right)) => left ^ right,
            _ => {
                let (left, right) = (left.described(), right.described());
                return Err(
                    self.error(format!("this operator does not take {left} and {right}"), node)
                );
            }
        }))
    }

    /// The width of a number that has to have one.
    #[inline]
    pub fn size(&self, int: &Int, node: NodeId) -> Outcome<u32> {
        int.size().ok_or_else(|| {
            let error = Diagnostic::error(format!("this is {int}, which has no size in bits"));
            self.fault(
                error.help("take some of its bits, as in x`8, or write it in hexadecimal"),
                node,
            )
        })
    }
}
