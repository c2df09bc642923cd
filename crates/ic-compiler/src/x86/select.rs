//! Rewrites the instructions that x86 does slowly, or cannot do with a constant.

use crate::ir::{Binary, Condition, End, Function, Instruction, Op, Operand, Value, Variable};

pub fn select(function: &mut Function) {
    let is_only_tested = only_tested_for_zero(function);
    for id in 0..function.blocks.len() {
        let old = std::mem::take(&mut function.blocks[id].instructions);
        let mut code = Code { function, instructions: Vec::with_capacity(old.len()), line: 0 };
        for instruction in old {
            code.line = instruction.line;
            code.rewrite(instruction, &is_only_tested);
        }
        function.blocks[id].instructions = code.instructions;
    }
}

fn only_tested_for_zero(function: &Function) -> Vec<bool> {
    let mut other_uses = function.use_counts();
    let mut note = |condition, operands: &[Operand]| {
        if let (
            Condition::Equal | Condition::NotEqual,
            &[Operand::Value(value), Operand::ZERO, ..],
        ) = (condition, operands)
        {
            other_uses[value.index()] -= 1;
        }
    };
    for block in &function.blocks {
        for Instruction { op, operands, .. } in &block.instructions {
            if let Op::Compare(condition) | Op::Choose(condition) = *op {
                note(condition, operands);
            }
        }
        if let End::Branch(condition, compared, _) = block.end {
            note(condition, &compared);
        }
    }
    other_uses.into_iter().map(|uses| uses == 0).collect()
}

struct Code<'a> {
    function: &'a mut Function,
    instructions: Vec<Instruction>,
    line: u32,
}

impl Code<'_> {
    fn rewrite(&mut self, mut instruction: Instruction, is_only_tested: &[bool]) {
        match (instruction.op, instruction.result, &mut instruction.operands[..]) {
            (Op::Binary(binary), Some(result), &mut [left, Operand::Constant(right)])
                if binary.divides() || binary == Binary::Multiply =>
            {
                let is_power = right > 0 && right.count_ones() == 1;
                let outcome = match binary {
                    Binary::Multiply => self.product(left, right),
                    Binary::Divide => self.quotient(left, right),
                    _ if is_power && is_only_tested[result.index()] => {
                        self.binary(Binary::And, left, right - 1)
                    }
                    _ => self.remainder(left, right),
                };
                return self.give(result, outcome, outcome != left);
            }
            (Op::Choose(_), Some(result), [_, _, choices @ ..]) => {
                for choice in choices.iter_mut().filter(|choice| choice.value().is_none()) {
                    let is_reference = self.function.values[result.index()].is_reference;
                    *choice = self.add(Op::Copy, &[*choice], Variable { is_reference, name: None });
                }
            }
            _ => {}
        }
        self.instructions.push(instruction);
    }

    fn product(&mut self, operand: Operand, factor: i32) -> Operand {
        match factor.count_ones() {
            1 => self.binary(Binary::ShiftLeft, operand, factor.trailing_zeros() as i32),
            _ => self.binary(Binary::Multiply, operand, factor),
        }
    }

    fn remainder(&mut self, dividend: Operand, divisor: i32) -> Operand {
        let quotient = self.quotient(dividend, divisor.wrapping_abs());
        let multiple = self.product(quotient, divisor.wrapping_abs());
        self.binary(Binary::Subtract, dividend, multiple)
    }

    fn quotient(&mut self, dividend: Operand, divisor: i32) -> Operand {
        match divisor {
            // For 0, the check has failed.
            0 | 1 => dividend,
            i32::MIN => self.add(
                Op::Compare(Condition::Equal),
                &[dividend, divisor.into()],
                Variable::NUMBER,
            ),
            _ if divisor < 0 => {
                let opposite = self.quotient(dividend, -divisor);
                self.binary(Binary::Subtract, Operand::ZERO, opposite)
            }
            // A shift rounds down, so a negative dividend is first raised by all but one of the divisor.
            _ if divisor.count_ones() == 1 => {
                let bits = divisor.ilog2() as i32;
                let sign = if bits == 1 { dividend } else { self.sign(dividend) };
                let bias = self.binary(Binary::ShiftRight, sign, 32 - bits);
                let raised = self.binary(Binary::Add, bias, dividend);
                self.binary(Binary::ShiftRightSigned, raised, bits)
            }
            _ => {
                let (rounded_down, sign) = (self.scaled(dividend, divisor), self.sign(dividend));
                self.binary(Binary::Subtract, rounded_down, sign)
            }
        }
    }

    /// Multiplies by the divisor's reciprocal. By Granlund and Montgomery's theorem 5.1 that is exact
    /// for every dividend, at the first shift where the error is small enough.
    fn scaled(&mut self, dividend: Operand, divisor: i32) -> Operand {
        let divisor = divisor as u64;
        let reciprocal = |shift: u8| (1u64 << shift) / divisor + 1;
        let is_exact =
            |&shift: &u8| reciprocal(shift) * divisor - (1 << shift) <= 1 << (shift - 31);
        let shift = (32..63).find(is_exact).expect("31 more than the divisor's length will do");
        match reciprocal(shift) as i32 {
            factor @ 0.. => self.binary(Binary::ScaledProduct(shift), dividend, factor),
            // The factor's top bit counts against the product, and the dividend makes that good.
            factor => {
                let high = self.binary(Binary::ScaledProduct(32), dividend, factor);
                let high = self.binary(Binary::Add, high, dividend);
                self.binary(Binary::ShiftRightSigned, high, i32::from(shift) - 32)
            }
        }
    }

    /// -1 or 0.
    fn sign(&mut self, operand: Operand) -> Operand {
        self.binary(Binary::ShiftRightSigned, operand, 31)
    }

    fn binary(&mut self, binary: Binary, left: Operand, right: impl Into<Operand>) -> Operand {
        self.add(Op::Binary(binary), &[left, right.into()], Variable::NUMBER)
    }

    fn add(&mut self, op: Op, operands: &[Operand], variable: Variable) -> Operand {
        let result = self.function.add_value(variable);
        self.instructions.push(Instruction::new(op, Some(result), operands, self.line));
        result.into()
    }

    /// Gives `result` to the instruction that has just made `outcome`, or else to a copy.
    fn give(&mut self, result: Value, outcome: Operand, is_new: bool) {
        match self.instructions.last_mut() {
            Some(last) if is_new => last.result = Some(result),
            _ => self.instructions.push(Instruction::new(
                Op::Copy,
                Some(result),
                &[outcome],
                self.line,
            )),
        }
    }
}
