//! The shape of a control-flow graph. The order of the blocks lets one walk find each part of it.

use super::{BlockId, Function};
use crate::lists::Lists;

/// Of each block, in order.
pub fn predecessors(function: &Function) -> Lists<BlockId> {
    let mut edges = Vec::with_capacity(2 * function.blocks.len());
    for (id, block) in function.blocks.iter().enumerate() {
        edges.extend(block.end.successors().iter().map(|&target| (target as u32, id)));
    }
    Lists::new(function.blocks.len(), &edges)
}

/// A block dominates another if every path to the other goes through it.
pub struct Dominators {
    /// The nearest one of each block but itself.
    pub parents: Vec<BlockId>,
    /// Each block's number in a walk of that tree, and how many blocks it dominates.
    subtrees: Vec<(u32, u32)>,
}

impl Dominators {
    /// After Cooper, Harvey and Kennedy. A loop has one entry, so its back edges do not matter.
    pub fn new(predecessors: &Lists<BlockId>) -> Dominators {
        let count = predecessors.count();
        let mut parents = vec![0; count];
        // A climb stops where one for the same block has been, so many predecessors take one walk.
        let mut climbed_for = vec![0; count];
        for block in 1..count {
            let forward = predecessors[block].iter().copied().filter(|&from| from < block);
            let common = forward.reduce(|mut common, mut other| {
                while common != other && climbed_for[other] != block {
                    if common > other {
                        common = parents[common];
                    } else {
                        (climbed_for[other], other) = (block, parents[other]);
                    }
                }
                common
            });
            parents[block] = common.unwrap_or(0);
        }
        let mut subtrees = vec![(0, 1); count];
        (1..count).rev().for_each(|block| subtrees[parents[block]].1 += subtrees[block].1);
        let mut next_child = vec![1; count];
        for (block, &parent) in parents.iter().enumerate().skip(1) {
            subtrees[block].0 = subtrees[parent].0 + next_child[parent];
            next_child[parent] += subtrees[block].1;
        }
        Dominators { parents, subtrees }
    }

    pub fn dominates(&self, block: BlockId, other: BlockId) -> bool {
        let (first, count) = self.subtrees[block];
        (first..first + count).contains(&self.subtrees[other].0)
    }
}

/// A loop is known by its header, and is all the blocks from there to the last that jumps back.
pub struct Loops {
    /// The innermost loop around each block.
    pub innermost: Vec<Option<BlockId>>,
    /// The loop around each loop.
    pub parents: Vec<Option<BlockId>>,
    /// The last block of each loop.
    pub ends: Vec<Option<BlockId>>,
    /// How many loops are around each block.
    pub depths: Vec<u32>,
}

impl Loops {
    pub fn new(function: &Function) -> Loops {
        let count = function.blocks.len();
        let (mut innermost, mut parents) = (vec![None; count], vec![None; count]);
        let (mut ends, mut depths) = (vec![None; count], vec![0; count]);
        for (id, block) in function.blocks.iter().enumerate() {
            let headers = block.end.successors().iter().filter(|&&target| target <= id);
            headers.for_each(|&header| ends[header] = Some(id));
        }
        let mut open: Vec<BlockId> = Vec::new();
        for id in 0..count {
            while open.pop_if(|&mut header| ends[header] < Some(id)).is_some() {}
            if ends[id].is_some() {
                // The last jump of a loop made of tail calls may stand inside a `while`.
                open.iter().for_each(|&outer| ends[outer] = ends[outer].max(ends[id]));
                parents[id] = open.last().copied();
                open.push(id);
            }
            (innermost[id], depths[id]) = (open.last().copied(), open.len() as u32);
        }
        Loops { innermost, parents, ends, depths }
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.ends[block].is_some()
    }

    /// The loops around a block, from the innermost.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.parents[header])
    }

    /// A guess at how often a block runs.
    pub fn frequency(&self, block: BlockId) -> f32 {
        10f32.powi(self.depths[block].min(8) as i32)
    }
}
