//! Simplifies the graph: fewer blocks, and no branch whose outcome is known on the way in.

use super::algebra::compare;
use crate::ir::{Block, BlockId, End, Function, Instruction, Op, Operand, Operands, predecessors};

pub fn simplify(function: &mut Function) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let mut is_changed = thread_constants(function);
    if skip_empty_blocks(function) {
        function.drop_unreachable_blocks();
        is_changed = true;
    }
    merge(function) | is_changed
}

/// An inlined `return true` jumps to a block that does nothing but test the result. It can go
/// straight to where that test leads.
fn thread_constants(function: &mut Function) -> bool {
    let tested = |block: &Block| match (&block.parameters[..], &block.instructions[..], &block.end)
    {
        (&[value], [], &End::Branch(condition, [left, right], targets)) if left == value.into() => {
            Some((value, condition, right, targets))
        }
        _ => None,
    };
    if !function.blocks[1..].iter().any(|block| tested(block).is_some()) {
        return false;
    }
    let (predecessors, uses) = (predecessors(function), function.use_counts());
    let count = function.blocks.len();
    let mut order = Vec::with_capacity(count);
    for id in 0..count {
        order.push(id);
        let Some((value, condition, right, [yes, no])) = tested(&function.blocks[id]) else {
            continue;
        };
        if uses[value.index()] > 1 || predecessors[id].last().is_none_or(|&last| last >= id) {
            continue;
        }
        let mut is_bypassed = false;
        for &from in &predecessors[id] {
            let end = &mut function.blocks[from].end;
            if let Some(holds) = compare(condition, end.operands()[0], right) {
                *end = End::Jump(if holds { yes } else { no }, Operands::new());
                is_bypassed = true;
            }
        }
        if is_bypassed {
            let line = function.blocks[id].line;
            let edges = [yes, no].map(|target| function.add_block(Block::jumping_to(target, line)));
            function.blocks[id].end.successors_mut().copy_from_slice(&edges);
            order.extend(edges);
        }
    }
    let is_changed = order.len() > count;
    if is_changed {
        function.arrange(order);
    }
    is_changed
}

/// From the last block up, so that a chain of empty blocks is passed in one step.
fn skip_empty_blocks(function: &mut Function) -> bool {
    let mut is_header = vec![false; function.blocks.len()];
    let mut is_changed = false;
    for id in (0..function.blocks.len()).rev() {
        // A loop keeps its one way in, and its one way round.
        let onward = |next: BlockId| match &function.blocks[next] {
            block @ Block { end: end @ End::Jump(target, _), .. } if block.is_empty() => {
                (id < next && next < *target && !is_header[*target] && !is_header[next])
                    .then_some(end)
            }
            _ => None,
        };
        let shortcut = match function.blocks[id].end {
            End::Jump(next, _) => onward(next),
            End::Branch(_, _, [yes, no]) => onward(yes).filter(|&end| Some(end) == onward(no)),
            _ => None,
        };
        if let Some(end) = shortcut.cloned() {
            function.blocks[id].end = end;
            is_changed = true;
        }
        let headers = function.blocks[id].end.successors().iter().filter(|&&target| target <= id);
        headers.for_each(|&header| is_header[header] = true);
    }
    is_changed
}

/// Joins each block to the one before it, where that is its only predecessor.
fn merge(function: &mut Function) -> bool {
    let mut entries = vec![0; function.blocks.len()];
    function
        .blocks
        .iter()
        .flat_map(|block| block.end.successors())
        .for_each(|&to| entries[to] += 1);
    let (mut first, mut is_changed) = (0, false);
    for (id, entries) in entries.into_iter().enumerate().skip(1) {
        if entries > 1
            || !matches!(function.blocks[first].end, End::Jump(target, _) if target == id)
        {
            first = id;
            continue;
        }
        let Block { parameters, instructions, end, line } =
            std::mem::take(&mut function.blocks[id]);
        let block = &mut function.blocks[first];
        let copy = |(parameter, &argument): (_, &Operand)| {
            Instruction::new(Op::Copy, Some(parameter), &[argument], block.line)
        };
        block.instructions.extend(parameters.into_iter().zip(block.end.operands()).map(copy));
        block.instructions.extend(instructions);
        (block.end, block.line, is_changed) = (end, line, true);
    }
    if is_changed {
        function.drop_unreachable_blocks();
    }
    is_changed
}
