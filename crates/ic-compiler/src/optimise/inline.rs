//! Inlining: the body of a small method takes the place of a call to it.

use super::Optimiser;
use crate::ir::{Block, BlockId, End, Function, FunctionId, Instruction, Loops, Op, Value};

/// Sizes of callees. The first is hardly more than the call.
const TINY: usize = 12;
const SMALL: usize = 40;
const SMALL_IN_A_LOOP: usize = 80;
/// A caller of this size takes only tiny callees.
const LARGE: usize = 2000;
/// How large a method may get by taking in its own calls, and how many levels of them it may take.
const UNROLLED: usize = 130;
const UNROLLED_LEVELS: usize = 3;

pub fn small_calls(function: &mut Function, optimiser: &Optimiser) -> bool {
    let (unit, mut size) = (&*optimiser.unit, function.size());
    inline(function, |id, is_in_loop| {
        let (callee, callee_size) = (&unit.functions[id.index()], optimiser.sizes[id.index()]?);
        // A callee's own loop outweighs the call, and gets better registers by itself.
        let most = match is_in_loop {
            _ if size > LARGE || callee_size > SMALL_IN_A_LOOP || callee.has_loop() => TINY,
            true => SMALL_IN_A_LOOP,
            false => SMALL,
        };
        let is_fit = callee_size <= most && callee.frame.is_empty();
        (is_fit && calls(callee, id).next().is_none()).then(|| {
            size += callee_size;
            callee
        })
    })
}

/// A small recursive method spends its time on calls, and most of them reach the base case.
/// One with a loop would only run short of registers.
pub fn own_calls(function: &mut Function, id: FunctionId) -> bool {
    let fits = |function: &Function, body: usize| {
        let calls = calls(function, id).count();
        calls > 0 && function.size() + calls * body <= UNROLLED
    };
    let body = function.size();
    if !fits(function, body) || !function.frame.is_empty() || function.has_loop() {
        return false;
    }
    let original = function.clone();
    for _ in 0..UNROLLED_LEVELS {
        if fits(function, body) {
            inline(function, |callee, _| (callee == id).then_some(&original));
        }
    }
    true
}

fn calls(function: &Function, callee: FunctionId) -> impl Iterator<Item = &Instruction> {
    function.instructions().filter(move |instruction| instruction.op == Op::Call(callee))
}

/// `choose` is told each callee, and whether the call is in a loop, and may give a body for it.
fn inline<'a>(
    function: &mut Function,
    mut choose: impl FnMut(FunctionId, bool) -> Option<&'a Function>,
) -> bool {
    let (count, loops) = (function.blocks.len(), Loops::new(function));
    let mut order = Vec::with_capacity(count);
    for id in 0..count {
        order.push(id);
        let mut current = id;
        for instruction in std::mem::take(&mut function.blocks[id].instructions) {
            let body = match instruction.op {
                Op::Call(callee) => choose(callee, loops.depths[id] > 0),
                _ => None,
            };
            match body {
                Some(body) => {
                    let first = function.blocks.len();
                    current = splice(function, current, instruction, body);
                    order.extend(first..=current);
                }
                None => function.blocks[current].instructions.push(instruction),
            }
        }
    }
    let is_changed = order.len() > count;
    if is_changed {
        function.arrange(order);
    }
    is_changed
}

/// Ends `block` with a jump into a copy of `body`. Gives the block where the caller goes on.
fn splice(function: &mut Function, block: BlockId, call: Instruction, body: &Function) -> BlockId {
    let (first_value, first) = (function.values.len() as u32, function.blocks.len());
    let after = first + body.blocks.len();
    function.values.extend(&body.values);
    for mut copy in body.blocks.iter().cloned() {
        copy.renumber(|value| Value(first_value + value.0));
        copy.end.successors_mut().iter_mut().for_each(|target| *target += first);
        if let End::Return(result) = copy.end {
            copy.end = End::Jump(after, result.into_iter().collect());
        }
        function.add_block(copy);
    }
    let caller = &mut function.blocks[block];
    let end = std::mem::replace(&mut caller.end, End::Jump(first, call.operands));
    let line = std::mem::replace(&mut caller.line, call.line);
    let parameters = call.result.into_iter().collect();
    function.add_block(Block { parameters, instructions: Vec::new(), end, line })
}
