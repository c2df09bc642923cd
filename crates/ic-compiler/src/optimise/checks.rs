//! Removes the checks that are proved needless, and uses the same proofs on branches and divisions.

use super::prover::{Point, Prover};
use crate::ir::{Binary, Condition, End, Function, Instruction, Op, Operand, Operands};

enum Change {
    Remove,
    /// A shift or a mask, for a power of two and a dividend that is not negative.
    Reduce(Binary, i32),
}

pub fn remove(function: &mut Function) -> bool {
    let mut prover = Prover::new(function);
    let (mut changes, mut jumps) = (Vec::new(), Vec::new());
    for (id, block) in function.blocks.iter().enumerate() {
        for (index, instruction) in block.instructions.iter().enumerate() {
            changes
                .extend(change(instruction, (id, index), &mut prover).map(|it| ((id, index), it)));
        }
        if let End::Branch(condition, compared, [yes, no]) = block.end {
            let mut outcomes = [(condition, yes), (condition.negated(), no)].into_iter();
            let taken = outcomes.find(|&(it, _)| prover.proves(it, compared, (id, usize::MAX)));
            jumps.extend(taken.map(|(_, target)| (id, target)));
        }
    }
    let is_changed = !(changes.is_empty() && jumps.is_empty());
    let mut changes = changes.into_iter().peekable();
    for (id, block) in function.blocks.iter_mut().enumerate() {
        let mut indexes = 0..;
        block.instructions.retain_mut(|instruction| {
            let index = indexes.next();
            match changes.next_if(|&((block, at), _)| (block, Some(at)) == (id, index)) {
                Some((_, Change::Remove)) => return false,
                Some((_, Change::Reduce(binary, constant))) => {
                    (instruction.op, instruction.operands[1]) =
                        (Op::Binary(binary), constant.into());
                }
                None => {}
            }
            true
        });
    }
    if !jumps.is_empty() {
        jumps
            .into_iter()
            .for_each(|(id, to)| function.blocks[id].end = End::Jump(to, Operands::new()));
        function.drop_unreachable_blocks();
    }
    is_changed
}

fn change(instruction: &Instruction, at: Point, prover: &mut Prover) -> Option<Change> {
    match (instruction.op, &instruction.operands[..]) {
        (Op::Check(condition, _), &[left, right]) => {
            prover.proves(condition, [left, right], at).then_some(Change::Remove)
        }
        (Op::Binary(binary), &[dividend, Operand::Constant(divisor @ 2..)])
            if binary.divides()
                && divisor.count_ones() == 1
                && prover.proves(Condition::GreaterOrEqual, [dividend, Operand::ZERO], at) =>
        {
            Some(match binary {
                Binary::Divide => Change::Reduce(Binary::ShiftRight, divisor.ilog2() as i32),
                _ => Change::Reduce(Binary::And, divisor - 1),
            })
        }
        _ => None,
    }
}
