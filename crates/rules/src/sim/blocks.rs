//! Instructions that are decoded and compiled once, and runs of them.
//!
//! An instruction's ops are kept by its address and its cells, so they never go out of date. A block
//! is a copy of the ops of several, from wherever control arrives to a jump that is always taken.
//!
//! A write to the code of a block drops every block, and makes that cell *volatile*: an instruction
//! that holds one is never put in a block again, but looked up each time it runs. An instruction
//! with a breakpoint stays out of blocks too, so that they need not look for one.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Simulator;
use super::compile::compile;
use super::memory::CODE;
use super::op::{Code, Op};
use crate::semantics::lower;

/// The most instructions in a block.
pub(super) const MAX_STEPS: u8 = 64;
const SHORTCUTS: usize = 1 << 12;

type Cells = SmallVec<[u64; 8]>;

pub(super) struct Blocks {
    /// By address: the first op of the block there, unless its first instruction has to be stepped.
    starts: HashMap<u64, Option<usize>>,
    /// The same for some, by the low bits of the address.
    pub shortcuts: Box<[Shortcut; SHORTCUTS]>,
    /// By an address and the cells that had a say in decoding there.
    instructions: HashMap<(u64, Cells), Compiled>,
    /// By address: how many cells had a say the last time.
    extents: HashMap<u64, u64>,
    /// The cells that are marked as code.
    marked: Vec<u64>,
    pub volatile: HashSet<u64>,
    pub breakpoints: HashSet<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Shortcut {
    pub address: u64,
    pub start: usize,
}

#[derive(Clone)]
pub(super) struct Compiled {
    /// They end with a jump to the next instruction.
    pub ops: Range<usize>,
    extent: u64,
}

#[inline(always)]
pub(super) fn shortcut(address: u64) -> usize {
    address as usize % SHORTCUTS
}

/// One that no address leads to.
fn no_shortcut(index: usize) -> Shortcut {
    Shortcut { address: index as u64 + 1, start: 0 }
}

impl Blocks {
    pub fn new() -> Blocks {
        let (starts, instructions, extents, marked, volatile, breakpoints) = Default::default();
        let shortcuts = Box::new(std::array::from_fn(no_shortcut));
        Blocks { starts, shortcuts, instructions, extents, marked, volatile, breakpoints }
    }
}

impl Simulator {
    /// The first op of the block at `pc`, if there can be one.
    pub(super) fn block(&mut self) -> Option<usize> {
        let (address, known) = (self.counter, self.blocks.shortcuts[shortcut(self.counter)]);
        if known.address == address {
            return Some(known.start);
        }
        let start = self.blocks.starts.get(&address).copied().unwrap_or_else(|| {
            let start = self.build(address);
            self.blocks.starts.insert(address, start);
            start
        })?;
        self.blocks.shortcuts[shortcut(address)] = Shortcut { address, start };
        Some(start)
    }

    /// The instruction that memory now holds at an address.
    pub(super) fn compiled(&mut self, address: u64) -> Option<Compiled> {
        let key = |this: &Self, extent| {
            (address, this.cells(address, extent).map(|it| this.memory.read(it)).collect())
        };
        let likely = self.blocks.extents.get(&address).map(|&extent| key(self, extent));
        if let Some(compiled) = likely.and_then(|key| self.blocks.instructions.get(&key)) {
            return Some(compiled.clone());
        }
        let (decoded, length, extent) = self.decode(address)?;
        let (key, start) = (key(self, extent), self.library.ops.len());
        self.blocks.extents.insert(address, extent);
        let compiled = self.blocks.instructions.entry(key).or_insert_with(|| {
            let lowered = lower(&self.program, &self.semantics, &decoded, (address, length));
            compile(&lowered, address, &mut self.library, &self.memory);
            Compiled { ops: start..self.library.ops.len(), extent }
        });
        Some(compiled.clone())
    }

    pub(super) fn drop_blocks(&mut self) {
        let Blocks { starts, shortcuts, marked, .. } = &mut self.blocks;
        marked.drain(..).for_each(|cell| _ = self.memory.mark(cell, CODE, false));
        for index in std::mem::take(starts).into_keys().map(shortcut) {
            shortcuts[index] = no_shortcut(index);
        }
    }

    /// Starts afresh if what has been compiled leaves no room for more.
    pub(super) fn make_room(&mut self) {
        if self.library.is_full() {
            self.drop_blocks();
            self.blocks.instructions.clear();
            self.blocks.extents.clear();
            self.library.clear();
        }
    }

    #[cold]
    fn build(&mut self, mut address: u64) -> Option<usize> {
        let mut block: Vec<Op> = Vec::new();
        for steps in 1..=MAX_STEPS {
            let Some(compiled) = self.lasting(address) else { break };
            // The jump that ended the one before is no longer needed.
            block.pop();
            let ops = &self.library.ops[compiled.ops];
            block.extend(ops.iter().map(|&op| Op { steps, ..op }));
            if !falls_through(ops) {
                break;
            }
            address = ops.last()?.k;
        }
        let start = self.library.ops.len();
        self.library.ops.extend(&block);
        (!block.is_empty()).then_some(start)
    }

    /// The instruction at an address, if it may be kept in a block. Its cells are then marked.
    fn lasting(&mut self, address: u64) -> Option<Compiled> {
        if self.library.is_full() || self.blocks.breakpoints.contains(&address) {
            return None;
        }
        let compiled = self.compiled(address)?;
        let cells: Cells = self.cells(address, compiled.extent).collect();
        if cells.iter().any(|cell| self.blocks.volatile.contains(cell)) {
            return None;
        }
        self.blocks.marked.extend(&cells);
        cells.iter().all(|&cell| self.memory.mark(cell, CODE, true)).then_some(compiled)
    }
}

/// Whether an instruction's last op, which goes on to the next instruction, can be reached.
fn falls_through(ops: &[Op]) -> bool {
    use Code::*;
    let mut skipped_to = 0;
    for (index, op) in ops[..ops.len() - 1].iter().enumerate() {
        match op.code {
            SkipEqual | SkipNotEqual | SkipLess | SkipNotLess => {
                skipped_to = skipped_to.max(index + 1 + op.k as usize);
            }
            Jump | JumpTo | Halt | Fail if skipped_to <= index => return false,
            _ => {}
        }
    }
    true
}
