//! What the whole program says about a call: where it goes, and what it may write.

use crate::dataflow::solve;
use crate::ir::{Dispatch, Function, FunctionId, Op, Regions, Unit};
use crate::lists::Lists;

/// A virtual call becomes direct if it has one target, or if its receiver is made here.
pub fn make_direct(function: &mut Function, unit: &Unit) -> bool {
    let mut classes = vec![None; function.values.len()];
    let mut is_changed = false;
    for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        match (instruction.op, instruction.result) {
            (Op::New(class), Some(object)) => classes[object.index()] = Some(class),
            (Op::Dispatch(dispatch), _) => {
                let Dispatch { slot, targets, .. } = &unit.dispatches[dispatch as usize];
                let class = instruction.operands[0].value().and_then(|it| classes[it.index()]);
                instruction.op = Op::Call(match (class, &targets[..]) {
                    (Some(class), _) => {
                        FunctionId(unit.program.classes[class.index()].dispatch[*slot as usize].0)
                    }
                    (None, &[only]) => only,
                    _ => continue,
                });
                is_changed = true;
            }
            _ => {}
        }
    }
    is_changed
}

/// Finds the regions that each function, and each virtual call, may write.
pub fn find_effects(unit: &mut Unit) {
    let functions = unit.functions.len() as u32;
    let mut own: Vec<Regions> = vec![0; unit.functions.len() + unit.dispatches.len()];
    let mut calls = Vec::new();
    for (caller, function) in (0..).zip(&unit.functions) {
        for instruction in function.instructions() {
            match instruction.op {
                Op::Store(place) => own[caller as usize] |= place.region(),
                Op::Call(callee) => calls.push((caller, callee.0)),
                Op::Dispatch(dispatch) => calls.push((caller, functions + dispatch)),
                _ => {}
            }
        }
    }
    for (node, dispatch) in (functions..).zip(&unit.dispatches) {
        calls.extend(dispatch.targets.iter().map(|target| (node, target.0)));
    }
    let callees = Lists::new(own.len(), &calls);
    let writes = solve(&callees.inverse(), 0, |node, writes| {
        callees[node].iter().fold(own[node], |all, &callee| all | writes[callee as usize])
    });
    let (of_functions, of_dispatches) = writes.split_at(functions as usize);
    unit.writes = of_functions.into();
    unit.dispatches.iter_mut().zip(of_dispatches).for_each(|(it, &writes)| it.writes = writes);
}
