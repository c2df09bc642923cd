//! Applies operators to the parts of an expression, and folds only what GNU as would.

use tenon_core::{BinaryOp, Definition, Expr, UnaryOp};
use tenon_source::{Diagnostic, Span};

use super::part::{Part, Shape, Sign};
use super::{Infix, Parser, Purpose};
use crate::assembler::Outcome;
use crate::symbols::is_indirect;

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn combine(&mut self, infix: Infix, left: Part, mut right: Part) -> Outcome<Part> {
        let op = match infix {
            Infix::Plain(op) => op,
            Infix::OrNot => {
                right.expr = self.assembler.builder.unary(UnaryOp::Complement, right.expr);
                BinaryOp::Or
            }
        };
        let registers = left.registers | right.registers;
        if let Some(gathered) = self.gathered.as_mut().filter(|_| registers != 0) {
            gathered.combine(op, left, right, &mut self.assembler.builder)?;
        }
        let kept_shape = self.kept_shape(op, left, right);
        match (op, right.expr.as_constant()) {
            (BinaryOp::Divide | BinaryOp::Remainder, Some(0)) => {
                self.assembler
                    .warn(Default::default(), "division by zero is taken as division by 1");
                right.expr = Expr::constant(1);
            }
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, Some(count @ (..0 | 64..))) => {
                self.assembler.warn(Default::default(), format!("a shift by {count} gives 0"));
            }
            (BinaryOp::Equal | BinaryOp::NotEqual, _)
                if self.purpose == Purpose::Condition
                    && self.are_unrelated(left.expr, right.expr) =>
            {
                return Ok(Expr::constant(-i64::from(op == BinaryOp::NotEqual)).into());
            }
            (BinaryOp::Add, None) => {
                self.adds_to_got |= self.is_got(left.expr) && right.expr.as_symbol().is_none()
            }
            (BinaryOp::Subtract, None) if self.is_left_to_linker(left.expr, right.expr) => {
                let expr = self.assembler.builder.difference(left.expr, right.expr);
                return Ok(Part { registers, ..expr.into() });
            }
            _ => {}
        }
        let expr = match op {
            BinaryOp::Subtract => self.assembler.subtract(left.expr, right.expr)?,
            _ => self.assembler.builder.binary(op, left.expr, right.expr)?,
        };
        let part = Part { registers, sign: Sign::of_binary(op, left, right, expr), ..expr.into() };
        Ok(match kept_shape {
            Some(shape) => Part { shape, ..part },
            None => self.made_of(&[left, right], part),
        })
    }

    /// The shape of the result, if GNU as makes no new node of an expression for it.
    #[inline]
    fn kept_shape(&self, op: BinaryOp, left: Part, right: Part) -> Option<Shape> {
        match op {
            BinaryOp::Add | BinaryOp::Subtract if right.is_number() => Some(left.shape),
            BinaryOp::Add if left.is_number() => Some(right.shape),
            BinaryOp::Add | BinaryOp::Subtract if left.is_symbol() && right.is_symbol() => {
                Some(Shape::Plain)
            }
            _ => None,
        }
    }

    /// Gives a result what follows from the shapes of its operands.
    fn made_of(&mut self, operands: &[Part], mut result: Part) -> Part {
        for operand in operands {
            match (operand.shape, &mut self.gathered) {
                (Shape::Negated, _) => self.tolerate_negated(),
                (Shape::Wrapped, _) if result.is_number() => {
                    result.expr = self.assembler.builder.difference(result.expr, Expr::constant(0));
                }
                (Shape::Wrapped, Some(gathered)) => gathered.is_calculation = true,
                (Shape::Plain, Some(gathered)) => {
                    gathered.note_operand(operand.expr, self.assembler)
                }
                _ => {}
            }
        }
        result
    }

    /// Puts a part under one of the words or brackets of Intel syntax.
    pub fn wrapped(&mut self, part: Part) -> Part {
        if part.shape == Shape::Negated {
            self.tolerate_negated();
        }
        Part { shape: Shape::Wrapped, ..part }
    }

    #[cold]
    fn tolerate_negated(&mut self) {
        self.assembler.tolerate(Span::default(), "the negative of an address inside an expression");
    }

    /// Whether a difference has an indirect function in it, so that no known distance is its value.
    #[inline]
    fn is_left_to_linker(&self, added: Expr, taken: Expr) -> bool {
        let symbol = |side: Expr| side.as_symbol().map(|(symbol, _)| symbol);
        let symbols = &self.assembler.builder.symbols;
        (is_indirect(symbols, added) || is_indirect(symbols, taken))
            && symbol(added) != symbol(taken)
    }

    /// Whether each side is at most one address, and their distance is not known at this line.
    fn are_unrelated(&mut self, left: Expr, right: Expr) -> bool {
        let builder = &mut self.assembler.builder;
        let mut is_simple = |side| builder.value_so_far(side).is_ok_and(|it| it.terms.len() <= 1);
        is_simple(left)
            && is_simple(right)
            && (builder.binary(BinaryOp::Subtract, left, right))
                .is_ok_and(|distance| builder.fold(distance).is_none())
    }

    pub fn apply(&mut self, op: UnaryOp, operand: Part) -> Outcome<Part> {
        if operand.registers != 0 {
            return Err(Diagnostic::error("a register can only be added to an address"));
        }
        let expr = self.assembler.builder.unary(op, operand.expr);
        let part =
            self.made_of(&[operand], Part { sign: Sign::of_unary(op, operand), ..expr.into() });
        let is_label = operand.expr.as_symbol().is_some_and(|(symbol, _)| {
            matches!(self.assembler.builder.symbols[symbol].definition, Definition::Label(_))
        });
        Ok(if op == UnaryOp::Negate && is_label {
            Part { shape: Shape::Negated, ..part }
        } else {
            part
        })
    }
}
