//! Arithmetic and comparisons. Any operand may be in memory, and so may the result.

use smallvec::smallvec;

use super::Emitter;
use crate::ir::{Binary, Condition};
use crate::x86::code::{Argument, Code, Memory};
use crate::x86::registers::{RAX, RDX, Register, Width};

const EAX: Argument = Argument::Register(RAX, Width::Long);

impl Emitter<'_> {
    pub(super) fn binary(
        &mut self,
        binary: Binary,
        [mut left, mut right]: [Argument; 2],
        to: Argument,
    ) {
        if binary.commutes() && (right == to || left.is_immediate()) {
            (left, right) = (right, left);
        }
        let work = to.register().map_or(EAX, Argument::from);
        if let Some(sum) =
            as_address(binary, left, right).filter(|_| left != to || binary != Binary::Add)
        {
            self.plain("leal", &[sum.into(), work]);
            return self.copy(work, to);
        }
        let mnemonic = match binary {
            Binary::Divide | Binary::Remainder => return self.divide(binary, left, right, to),
            Binary::ScaledProduct(shift) => return self.scaled_product(left, right, shift, to),
            Binary::Multiply if right.is_immediate() && !left.is_immediate() => {
                self.plain("imull", &[right, left, work]);
                return self.copy(work, to);
            }
            Binary::Subtract if left == Argument::Number(0) => {
                self.copy(right, to);
                return self.plain("negl", &[to]);
            }
            Binary::Multiply => "imull",
            Binary::Add => "addl",
            Binary::Subtract => "subl",
            Binary::And => "andl",
            Binary::ShiftLeft => "shll",
            Binary::ShiftRight => "shrl",
            Binary::ShiftRightSigned => "sarl",
        };
        let work = match to.register() {
            Some(register) if left == to || !right.mentions(register) => to,
            None if left == to && !right.is_memory() && binary != Binary::Multiply => to,
            _ => EAX,
        };
        self.copy(left, work);
        self.plain(mnemonic, &[right, work]);
        self.copy(work, to);
    }

    /// `idiv` traps on the least number divided by -1, so -1 goes another way.
    fn divide(&mut self, binary: Binary, dividend: Argument, divisor: Argument, to: Argument) {
        let (minus_one, done) = (self.new_label(), self.new_label());
        let result = if binary == Binary::Divide { EAX } else { RDX.into() };
        self.copy(dividend, EAX);
        self.plain("cmpl", &[Argument::Number(-1), divisor]);
        self.push(Code::Jump(Some(Condition::Equal), minus_one));
        self.plain("cltd", &[]);
        self.plain("idivl", &[divisor]);
        self.push(Code::Label(done));
        self.copy(result, to);
        self.out_of_line(minus_one, |emitter| {
            match binary {
                Binary::Divide => emitter.plain("negl", &[result]),
                _ => emitter.copy(Argument::Number(0), result),
            }
            emitter.push(Code::Jump(None, done));
        });
    }

    fn scaled_product(&mut self, operand: Argument, factor: Argument, shift: u8, to: Argument) {
        let wide = EAX.with_width(Width::Quad);
        self.plain(if operand.is_immediate() { "movq" } else { "movslq" }, &[operand, wide]);
        self.plain("imulq", &[factor, wide]);
        self.plain("sarq", &[Argument::Number(shift.into()), wide]);
        self.copy(EAX, to);
    }

    /// Sets the flags, and gives the condition to test in them.
    pub(super) fn compare(
        &mut self,
        mut condition: Condition,
        [mut left, mut right]: [Argument; 2],
    ) -> Condition {
        if left.is_immediate() {
            (condition, left, right) = (condition.swapped(), right, left);
        }
        if left.is_immediate() || left.is_memory() && right.is_memory() {
            self.copy(left, EAX);
            left = EAX;
        }
        self.plain("cmpl", &[right, left]);
        condition
    }

    pub(super) fn truth(&mut self, condition: Condition, compared: [Argument; 2], to: Argument) {
        let (condition, low) = (self.compare(condition, compared), EAX.with_width(Width::Byte));
        self.push(Code::Conditional("set", condition, smallvec![low]));
        self.widen_byte(low, to);
    }

    pub(super) fn widen_byte(&mut self, from: Argument, to: Argument) {
        let work = to.register().map_or(EAX, Argument::from);
        self.plain("movzbl", &[from, work]);
        self.copy(work, to);
    }

    pub(super) fn choose(
        &mut self,
        condition: Condition,
        compared: [Argument; 2],
        [mut yes, mut no]: [Argument; 2],
        to: Argument,
    ) {
        let mut condition = self.compare(condition, compared);
        if yes == to {
            (condition, yes, no) = (condition.negated(), no, yes);
        }
        let work = to.register().map_or(EAX, Argument::from);
        self.copy(no, work);
        self.push(Code::Conditional("cmov", condition, smallvec![yes, work]));
        self.copy(work, to);
    }
}

/// A sum or a small product as an addressing mode, which `lea` works out into any register.
fn as_address(binary: Binary, left: Argument, right: Argument) -> Option<Memory> {
    let base = left.register()?;
    let indexed =
        |index: Register, scale| Memory { index: Some((index, scale)), ..Memory::at(base, 0) };
    match (binary, right) {
        (Binary::Add, Argument::Number(offset)) => Some(Memory::at(base, offset)),
        (Binary::Add, Argument::Register(index, _)) => Some(indexed(index, 1)),
        (Binary::Multiply, Argument::Number(factor @ (3 | 5 | 9))) => {
            Some(indexed(base, factor as u8 - 1))
        }
        (Binary::ShiftLeft, Argument::Number(1)) => Some(indexed(base, 1)),
        _ => None,
    }
}
