//! A branch that only chooses between cheap values becomes conditional moves, which the processor
//! cannot mispredict.

use crate::ir::{Block, End, Function, Instruction, Op, Operands};

/// How many instructions both sides and the moves may come to.
const MOST_INSTRUCTIONS: usize = 4;

pub fn convert(function: &mut Function) -> bool {
    let mut is_changed = false;
    for id in 0..function.blocks.len() {
        let End::Branch(condition, [left, right], sides) = function.blocks[id].end else {
            continue;
        };
        if !is_cheap_choice(sides.map(|side| &function.blocks[side]), sides[0].max(sides[1])) {
            continue;
        }
        let [yes, no] = sides.map(|side| std::mem::take(&mut function.blocks[side]));
        let (target, line) = (yes.end.successors()[0], function.blocks[id].line);
        let mut code = [yes.instructions, no.instructions].concat();
        let mut arguments = Operands::from(yes.end.operands());
        for (index, (argument, &other)) in arguments.iter_mut().zip(no.end.operands()).enumerate() {
            if *argument != other {
                let parameter = function.blocks[target].parameters[index];
                let chosen = function.add_value(function.values[parameter.index()]);
                let operands = [left, right, *argument, other];
                code.push(Instruction::new(Op::Choose(condition), Some(chosen), &operands, line));
                *argument = chosen.into();
            }
        }
        function.blocks[id].instructions.extend(code);
        function.blocks[id].end = End::Jump(target, arguments);
        is_changed = true;
    }
    if is_changed {
        function.drop_unreachable_blocks();
    }
    is_changed
}

fn is_cheap_choice([yes, no]: [&Block; 2], last: usize) -> bool {
    let (End::Jump(target, these), End::Jump(same, those)) = (&yes.end, &no.end) else {
        return false;
    };
    let moves = these.iter().zip(those).filter(|(this, that)| this != that).count();
    let mut code = yes.instructions.iter().chain(&no.instructions);
    target == same
        && *target > last
        && moves + code.clone().count() <= MOST_INSTRUCTIONS
        && code.all(|instruction| instruction.op.is_arithmetic())
}
