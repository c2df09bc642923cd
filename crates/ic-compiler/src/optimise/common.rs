//! Common subexpressions, by numbering values down the dominator tree.
//!
//! A load is the same as an earlier load or store while its region of memory has not been written.
//! So each region has a version, which is part of a load's name. Where paths meet, a region gets a
//! new version if anything may write it on the way from the block's dominator.

use foldhash::HashMap;

use super::algebra::Algebra;
use crate::ir::{
    BlockId, Dominators, End, Function, Instruction, Op, Operand, Place, Regions, Renames, Unit,
    predecessors,
};
use crate::lists::Lists;

type Versions = [u32; Regions::BITS as usize];

#[derive(PartialEq, Eq, Hash)]
struct Name(Op, [Operand; 2], u32);

struct Numbering<'a> {
    unit: &'a Unit<'a>,
    dominators: Dominators,
    /// What each computation gave, and the block in which it did.
    known: HashMap<Name, (Operand, BlockId)>,
    algebra: Algebra,
    renames: Renames,
    is_private: Vec<bool>,
    versions: Versions,
    last_version: u32,
}

pub fn eliminate(function: &mut Function, unit: &Unit) -> bool {
    let predecessors = predecessors(function);
    let dominators = Dominators::new(&predecessors);
    let written = written_before(&unit.written_in_blocks(function), &predecessors, &dominators);
    let mut numbering = Numbering {
        unit,
        dominators,
        known: HashMap::with_capacity_and_hasher(function.values.len(), Default::default()),
        algebra: Algebra::new(function.values.len()),
        renames: Renames::new(function),
        is_private: private_objects(function),
        versions: Versions::default(),
        last_version: 0,
    };
    let mut is_changed = false;
    let mut versions_at_end: Vec<Versions> = Vec::with_capacity(function.blocks.len());
    for (id, block) in function.blocks.iter_mut().enumerate() {
        let parent = numbering.dominators.parents[id];
        numbering.versions = versions_at_end.get(parent).copied().unwrap_or_default();
        numbering.overwrite(written[id]);
        let count = block.instructions.len();
        block.instructions.retain_mut(|instruction| numbering.is_needed(instruction, id));
        is_changed |= block.instructions.len() < count;
        if let End::Branch(condition, [left, right], _) = &mut block.end {
            [*left, *right] = [*left, *right].map(|operand| numbering.renames.resolve(operand));
            let before = [*left, *right];
            numbering.algebra.simplify_comparison(condition, left, right);
            is_changed |= before != [*left, *right];
        }
        versions_at_end.push(numbering.versions);
    }
    numbering.renames.apply(function) | is_changed
}

/// What may be written between the end of each block's dominator and its own start.
fn written_before(
    written: &[Regions],
    predecessors: &Lists<BlockId>,
    dominators: &Dominators,
) -> Vec<Regions> {
    let (mut seen_for, mut stack) = (vec![0; written.len()], Vec::new());
    let between = |block: BlockId| {
        let mut regions = 0;
        stack.extend(&predecessors[block]);
        while let Some(earlier) = stack.pop() {
            if earlier != dominators.parents[block]
                && std::mem::replace(&mut seen_for[earlier], block) != block
            {
                regions |= written[earlier];
                stack.extend(&predecessors[earlier]);
            }
        }
        regions
    };
    (0..written.len()).map(between).collect()
}

/// The objects that no other reference leads to, and whose fields are set only in the block that
/// makes them. Nothing else changes them, so all their loads go, and then they do.
fn private_objects(function: &Function) -> Vec<bool> {
    let mut is_private = vec![false; function.values.len()];
    let mut homes = vec![0; function.values.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for Instruction { op, result, operands, .. } in &block.instructions {
            for (index, value) in
                operands.iter().enumerate().filter_map(|(at, it)| Some((at, it.value()?)))
            {
                is_private[value.index()] &= match op {
                    Op::Load(_) | Op::Check(..) => true,
                    Op::Store(_) => index == 0 && homes[value.index()] == id,
                    _ => false,
                };
            }
            if let (Op::New(_), Some(object)) = (op, result) {
                (is_private[object.index()], homes[object.index()]) = (true, id);
            }
        }
        let passed = block.end.operands().iter().filter_map(|operand| operand.value());
        passed.for_each(|value| is_private[value.index()] = false);
    }
    is_private
}

impl Numbering<'_> {
    fn is_needed(&mut self, instruction: &mut Instruction, block: BlockId) -> bool {
        instruction.operands.iter_mut().for_each(|it| *it = self.renames.resolve(*it));
        let same = self.algebra.simplify(instruction).or_else(|| self.look_up(instruction, block));
        match (same, instruction.result) {
            (Some(same), Some(result)) => self.renames.add(result, same),
            _ => self.algebra.learn(instruction),
        }
        same.is_none()
    }

    /// Finds an earlier instruction that did the same, or else remembers this one.
    fn look_up(&mut self, instruction: &Instruction, block: BlockId) -> Option<Operand> {
        let &Instruction { op, result, ref operands, .. } = instruction;
        let is_private = operands
            .first()
            .and_then(|it| it.value())
            .is_some_and(|it| self.is_private[it.index()]);
        if !(is_private && matches!(op, Op::Store(_))) {
            self.overwrite(self.unit.written_by(op));
        }
        let load = |place: Place, parts: &[Operand]| {
            let is_fixed = is_private || place.region() == 0;
            let version = if is_fixed { 0 } else { self.versions[place.region().ilog2() as usize] };
            Name(Op::Load(place), [parts[0], parts[parts.len() - 1]], version)
        };
        let name = match op {
            Op::Binary(_) | Op::Compare(_) | Op::Check(..) => {
                Name(op, [operands[0], operands[1]], 0)
            }
            Op::Load(place) if !place.is_raw() => load(place, operands),
            Op::Store(place) if !place.is_raw() => {
                let (&value, parts) = operands.split_last()?;
                self.known.insert(load(place, parts), (value, block));
                return None;
            }
            _ => return None,
        };
        match self.known.get(&name) {
            Some(&(same, home)) if self.dominators.dominates(home, block) => Some(same),
            _ if is_private && matches!(op, Op::Load(_)) => Some(Operand::ZERO),
            _ => {
                self.known.insert(name, (result.map_or(Operand::ZERO, Operand::Value), block));
                None
            }
        }
    }

    fn overwrite(&mut self, mut regions: Regions) {
        self.last_version += 1;
        while regions != 0 {
            self.versions[regions.trailing_zeros() as usize] = self.last_version;
            regions &= regions - 1;
        }
    }
}
