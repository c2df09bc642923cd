//! Tail recursion as a loop.

use crate::ir::{Block, BlockId, End, Function, FunctionId, Op, Operand, Value};

/// How many joins there may be between a call and the return of its result.
const MOST_JOINS: usize = 64;

pub fn make_loop(function: &mut Function, id: FunctionId) -> bool {
    let is_tail_call = |block: &Block| {
        let call = block.instructions.last().filter(|last| last.op == Op::Call(id));
        call.is_some_and(|call| returns(function, &block.end, call.result))
    };
    let callers: Vec<BlockId> =
        (0..function.blocks.len()).filter(|&block| is_tail_call(&function.blocks[block])).collect();
    if callers.is_empty() {
        return false;
    }
    let mut looping = function.clone();
    let header = looping.add_block(Block::default());
    for block in callers {
        let block = &mut looping.blocks[block];
        let call = block.instructions.pop().expect("it ends with a call");
        (block.end, block.line) = (End::Jump(header, call.operands), call.line);
    }
    looping.blocks.swap(0, header);
    let variables: Vec<_> =
        looping.blocks[header].parameters.iter().map(|it| looping.values[it.index()]).collect();
    let parameters: Vec<Value> = variables.into_iter().map(|it| looping.add_value(it)).collect();
    let end = End::Jump(header, parameters.iter().map(|&value| value.into()).collect());
    looping.blocks[0] = Block { parameters, instructions: Vec::new(), end, line: function.line };
    looping.arrange([0, header].into_iter().chain(1..header));

    // Recursion with no way out should overflow the stack, as in the interpreter, and not hang.
    let can_return = looping.blocks.iter().any(|block| matches!(block.end, End::Return(_)));
    if can_return {
        *function = looping;
    }
    can_return
}

/// Whether nothing more is done than to return `result`, or nothing.
fn returns<'a>(function: &'a Function, mut end: &'a End, mut result: Option<Value>) -> bool {
    for _ in 0..MOST_JOINS {
        let (target, arguments) = match end {
            End::Jump(target, arguments) => (&function.blocks[*target], arguments),
            end => return *end == End::Return(result.map(Operand::Value)),
        };
        if !target.instructions.is_empty() {
            return false;
        }
        let position = arguments.iter().position(|it| result.is_some() && it.value() == result);
        result = position.map(|position| target.parameters[position]).or(result);
        end = &target.end;
    }
    false
}
