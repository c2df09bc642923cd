//! Moves code whose result is the same each time round a loop to the block before the loop.
//!
//! Arithmetic can always go. A load can if the loop does not write its region, and its object is
//! known to be there. What may fail can go only from the very start of a loop, where it would have
//! been the first thing to happen anyway.

use crate::ir::{
    BlockId, Dominators, End, Function, Instruction, Loops, Op, Operand, Place, Regions, Unit,
    predecessors,
};

struct Hoister {
    loops: Loops,
    dominators: Dominators,
    /// What each loop may write.
    written: Vec<Regions>,
    homes: Vec<BlockId>,
    /// For each reference, a block by whose end it is known not to be null.
    usable_from: Vec<Option<BlockId>>,
}

pub fn hoist(function: &mut Function, unit: &Unit) -> bool {
    if !function.has_loop() {
        return false;
    }
    let (mut hoister, mut is_changed) = (Hoister::new(function, unit), false);
    for id in 0..function.blocks.len() {
        let before = &function.blocks[hoister.dominators.parents[id]];
        let mut is_at_start = hoister.loops.is_header(id) && matches!(before.end, End::Jump(..));
        for instruction in std::mem::take(&mut function.blocks[id].instructions) {
            let home = hoister.best_block(&instruction, id, is_at_start);
            is_at_start &= home != id || !instruction.op.has_effect();
            is_changed |= home != id;
            hoister.note(&instruction, home);
            function.blocks[home].instructions.push(instruction);
        }
    }
    is_changed
}

impl Hoister {
    fn new(function: &Function, unit: &Unit) -> Hoister {
        let (loops, mut written) = (Loops::new(function), unit.written_in_blocks(function));
        for id in (0..written.len()).rev() {
            loops.around(id).find(|&header| header != id).inspect(|&it| written[it] |= written[id]);
        }
        let mut usable_from = vec![None; function.values.len()];
        function.receiver().inspect(|this| usable_from[this.index()] = Some(0));
        let dominators = Dominators::new(&predecessors(function));
        Hoister { loops, dominators, written, homes: function.homes(), usable_from }
    }

    /// The block before the outermost loop that the instruction can leave.
    fn best_block(&self, instruction: &Instruction, block: BlockId, is_at_start: bool) -> BlockId {
        let values = instruction.operands.iter().filter_map(|operand| operand.value());
        let latest = values.map(|value| self.homes[value.index()]).max().unwrap_or(0);
        let can_leave = |&header: &BlockId| {
            latest < header && self.can_leave(instruction, header, is_at_start && header == block)
        };
        let outermost = self.loops.around(block).take_while(can_leave).last();
        outermost.map_or(block, |header| self.dominators.parents[header])
    }

    fn can_leave(&self, instruction: &Instruction, header: BlockId, is_at_start: bool) -> bool {
        match instruction.op {
            Op::Load(place) if place.is_raw() || place.region() & self.written[header] != 0 => {
                false
            }
            Op::Load(Place::Field(_) | Place::Length) => {
                is_at_start
                    || self.is_usable(instruction.operands[0], self.dominators.parents[header])
            }
            Op::Binary(binary) if binary.divides() => {
                is_at_start || instruction.operands[1].constant().is_some()
            }
            Op::Load(_) | Op::Check(..) => is_at_start,
            op => op.is_arithmetic(),
        }
    }

    fn is_usable(&self, reference: Operand, block: BlockId) -> bool {
        let from = reference.value().and_then(|value| self.usable_from[value.index()]);
        from.is_some_and(|from| self.dominators.dominates(from, block))
    }

    fn note(&mut self, instruction: &Instruction, home: BlockId) {
        instruction.result.inspect(|result| self.homes[result.index()] = home);
        let usable = match instruction.op {
            Op::New(_) | Op::NewArray(_) => instruction.result,
            Op::Load(_) | Op::Store(_) | Op::Check(_, tenon_ic::Fault::NullReference) => {
                instruction.operands[0].value()
            }
            _ => None,
        };
        if let Some(reference) = usable.filter(|&value| !self.is_usable(value.into(), home)) {
            self.usable_from[reference.index()] = Some(home);
        }
    }
}
