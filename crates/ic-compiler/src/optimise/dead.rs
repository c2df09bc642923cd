//! Dead code. A value is needed if an effect, a branch or a result depends on it, so a variable
//! that only feeds itself goes too. A store into a new object is needed only if the object is.

use crate::dataflow::solve;
use crate::ir::{End, Function, Instruction, Op, Operand, Value};
use crate::lists::Lists;

pub fn eliminate(function: &mut Function) -> bool {
    let mut is_new = vec![false; function.values.len()];
    for instruction in function.instructions().filter(|it| matches!(it.op, Op::New(_))) {
        instruction.result.inspect(|object| is_new[object.index()] = true);
    }
    // The value for whose sake an instruction is there, unless it is needed for itself.
    let purpose = |instruction: &Instruction| match instruction.op {
        Op::Store(_) => instruction.operands[0].value().filter(|base| is_new[base.index()]),
        op => instruction.result.filter(|_| !op.has_effect()),
    };
    let is_needed = needed(function, purpose);
    let is_needed = |value: Value| is_needed[value.index()];
    let size = function.size();
    for block in &mut function.blocks {
        block.instructions.retain(|instruction| purpose(instruction).is_none_or(is_needed));
    }
    function.retain_parameters(is_needed) | (function.size() < size)
}

fn needed(function: &Function, purpose: impl Fn(&Instruction) -> Option<Value>) -> Vec<bool> {
    let mut is_root = vec![false; function.values.len()];
    let mut uses = Vec::with_capacity(2 * function.values.len());
    let mut add = |user: Option<Value>, operands: &[Operand]| {
        for value in operands.iter().filter_map(|operand| operand.value()) {
            match user {
                Some(user) => uses.push((user.0, value.0)),
                None => is_root[value.index()] = true,
            }
        }
    };
    for block in &function.blocks {
        block.instructions.iter().for_each(|it| add(purpose(it), &it.operands));
        match &block.end {
            End::Jump(target, arguments) => {
                let passed = function.blocks[*target].parameters.iter().zip(arguments);
                passed.for_each(|(&parameter, &argument)| add(Some(parameter), &[argument]));
            }
            end => add(None, end.operands()),
        }
    }
    let operands = Lists::new(is_root.len(), &uses);
    let users = operands.inverse();
    solve(&operands, false, |value, is_needed| {
        is_needed[value]
            || is_root[value]
            || users[value].iter().any(|&user| is_needed[user as usize])
    })
}
