//! Copy propagation. A copy's result is its operand everywhere, since neither is assigned again.
//! So is a parameter to which every path brings the same thing.

use crate::ir::{End, Function, Op, Operand, Renames, predecessors};

pub fn propagate(function: &mut Function) -> bool {
    let mut renames = Renames::new(function);
    for instruction in function.instructions() {
        if let (Op::Copy, Some(result)) = (instruction.op, instruction.result) {
            renames.add(result, instruction.operands[0]);
        }
    }
    if function.blocks[1..].iter().any(|block| !block.parameters.is_empty()) {
        rename_parameters(function, &mut renames);
    }
    renames.apply(function)
}

fn rename_parameters(function: &Function, renames: &mut Renames) {
    let predecessors = predecessors(function);
    // An outer loop's parameter shows itself only when those of the loops inside have gone.
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for (id, block) in function.blocks.iter().enumerate() {
            for (index, &parameter) in block.parameters.iter().enumerate() {
                let arguments = predecessors[id].iter().map(|&from| &function.blocks[from].end);
                let mut others = (arguments
                    .map(|end: &End| renames.resolve(end.operands()[index])))
                .filter(|&argument| argument != Operand::Value(parameter));
                if renames.keeps(parameter)
                    && let Some(first) = others.next()
                    && others.all(|other| other == first)
                {
                    renames.add(parameter, first);
                    is_changed = true;
                }
            }
        }
    }
}
