//! Checks the rules of the intermediate form. Debug builds do so after every pass.

use super::{Dominators, End, Function, Loops, Operand, predecessors};

pub fn verify(function: &Function) -> Result<(), String> {
    let predecessors = predecessors(function);
    let (dominators, loops) = (Dominators::new(&predecessors), Loops::new(function));
    let mut homes = vec![None; function.values.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        let require =
            |holds: bool, rule: &str| holds.then_some(()).ok_or_else(|| format!("b{id}: {rule}"));
        let is_entered = predecessors[id].first().map_or(id == 0, |&first| first < id);
        require(is_entered, "a block must come after a predecessor")?;
        let has_one_entry =
            loops.innermost[id].is_none_or(|header| dominators.dominates(header, id));
        require(has_one_entry, "a loop must be entered at its header")?;

        let check_uses = |operands: &[Operand], homes: &[Option<usize>]| {
            let mut homes = operands.iter().filter_map(|it| it.value()).map(|it| homes[it.index()]);
            let are_defined =
                homes.all(|home| home.is_some_and(|home| dominators.dominates(home, id)));
            require(are_defined, "a definition must dominate its uses")
        };
        let define = |value: super::Value, homes: &mut [Option<usize>]| {
            require(homes[value.index()].replace(id).is_none(), "a value must have one definition")
        };
        block.parameters.iter().try_for_each(|&value| define(value, &mut homes))?;
        for instruction in &block.instructions {
            check_uses(&instruction.operands, &homes)?;
            instruction.result.map_or(Ok(()), |value| define(value, &mut homes))?;
        }
        check_uses(block.end.operands(), &homes)?;

        for &target in block.end.successors() {
            let parameters = &function.blocks[target].parameters;
            let End::Jump(_, arguments) = &block.end else {
                let is_own = predecessors[target].len() == 1 && parameters.is_empty();
                require(is_own, "a branch must have targets of its own")?;
                continue;
            };
            require(arguments.len() == parameters.len(), "each parameter must have an argument")?;
            let is_reference = |value: super::Value| function.values[value.index()].is_reference;
            let agree = arguments.iter().zip(parameters).all(|(argument, &parameter)| {
                argument.value().is_none_or(|value| is_reference(value) == is_reference(parameter))
            });
            require(agree, "a reference and a number must not meet")?;
        }
    }
    Ok(())
}
