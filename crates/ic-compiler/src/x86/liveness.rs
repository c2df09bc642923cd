//! A value is live where some path leads on to a use of it.

use crate::dataflow::solve;
use crate::ir::{BlockId, Function, Instruction, Operand, Value};
use crate::lists::Lists;

/// In order. It is short, because values that stay in the frame are left out.
pub type LiveSet = Vec<Value>;

pub struct Liveness {
    /// On entry to each block, before its parameters get their values.
    pub on_entry: Vec<LiveSet>,
    pub is_resident: Vec<bool>,
}

impl Liveness {
    pub fn new(function: &Function, is_resident: Vec<bool>) -> Liveness {
        // Liveness flows backwards, so the solver gets the blocks from the last.
        let (count, homes) = (function.blocks.len(), function.homes());
        let flip = |index: usize| count - 1 - index;
        let (mut edges, mut uses) = (Vec::new(), Vec::new());
        for (id, block) in function.blocks.iter().enumerate() {
            edges.extend(
                block.end.successors().iter().map(|&to| (flip(to) as u32, flip(id) as u32)),
            );
            uses.extend(
                block.used().filter(|it| !is_resident[it.index()]).map(|it| (id as u32, it)),
            );
        }
        let uses = Lists::new(count, &uses);
        let mut on_entry = solve(&Lists::new(count, &edges), LiveSet::new(), |node, facts| {
            let id = flip(node);
            let later =
                function.blocks[id].end.successors().iter().flat_map(|&to| &facts[flip(to)]);
            set(later.chain(&uses[id]).copied().filter(|value| homes[value.index()] != id))
        });
        on_entry.reverse();
        Liveness { on_entry, is_resident }
    }

    /// At the end of a block, once that has read its own operands.
    pub fn on_exit(&self, function: &Function, block: BlockId) -> LiveSet {
        set(function.blocks[block]
            .end
            .successors()
            .iter()
            .flat_map(|&to| &self.on_entry[to])
            .copied())
    }

    /// Shows `visit` each instruction, from the last, with the values that are live across it. Gives
    /// those that are live before the first.
    pub fn walk_back(
        &self,
        function: &Function,
        block: BlockId,
        mut visit: impl FnMut(&Instruction, &[Value]),
    ) -> LiveSet {
        let mut live = self.on_exit(function, block);
        self.add(&mut live, function.blocks[block].end.operands());
        for instruction in function.blocks[block].instructions.iter().rev() {
            if let Some(Ok(at)) = instruction.result.map(|result| live.binary_search(&result)) {
                live.remove(at);
            }
            visit(instruction, &live);
            self.add(&mut live, &instruction.operands);
        }
        live
    }

    fn add(&self, live: &mut LiveSet, operands: &[Operand]) {
        for value in
            operands.iter().filter_map(|it| it.value()).filter(|it| !self.is_resident[it.index()])
        {
            if let Err(at) = live.binary_search(&value) {
                live.insert(at, value);
            }
        }
    }
}

fn set(values: impl Iterator<Item = Value>) -> LiveSet {
    let mut set: LiveSet = values.collect();
    set.sort();
    set.dedup();
    set
}
