//! Instructions that are decoded and compiled once, and runs of them.
//!
//! An instruction's ops are kept by its cells, and by its address too where that matters, so they
//! never go out of date. A block is a copy of the ops of several, from wherever control arrives to a
//! jump that is always taken.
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

/// An address, and then the cells from there on.
type Key = SmallVec<[u8; 16]>;
const ADDRESS_BYTES: usize = 8;

pub(super) struct Blocks {
    /// By address: the first op of the block there, unless its first instruction has to be stepped.
    starts: HashMap<u64, Option<usize>>,
    /// The same for some, by the low bits of the address.
    pub shortcuts: Box<[Shortcut; SHORTCUTS]>,
    /// By the cells that had a say in decoding, after the address if that had one too.
    movable: HashMap<Key, Compiled>,
    placed: HashMap<Key, Compiled>,
    /// Each place at which some instruction's key ends.
    key_lengths: Vec<usize>,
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
    length: u32,
    extent: u32,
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
        let (starts, movable, placed, key_lengths, marked, volatile, breakpoints) =
            Default::default();
        let shortcuts = Box::new(std::array::from_fn(no_shortcut));
        Blocks { starts, shortcuts, movable, placed, key_lengths, marked, volatile, breakpoints }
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

    /// The instruction that memory now holds at an address. Its ops are good until the next call.
    pub(super) fn compiled(&mut self, address: u64) -> Option<Compiled> {
        let mut key = Key::from_slice(&address.to_le_bytes());
        for cell in self.cells(address, self.longest) {
            key.extend(self.memory.read(cell).to_le_bytes().into_iter().take(self.cell_bytes()));
        }
        let Blocks { movable, placed, key_lengths, .. } = &self.blocks;
        let find = |&end: &usize| {
            movable.get(&key[ADDRESS_BYTES..end]).or_else(|| placed.get(&key[..end]))
        };
        let Some(compiled) = key_lengths.iter().find_map(find) else {
            return self.compile_anew(address, &key);
        };
        let next = address.wrapping_add(compiled.length.into()) & self.last_address;
        lead_to(&mut self.library.ops[compiled.ops.clone()], next);
        Some(compiled.clone())
    }

    fn compile_anew(&mut self, address: u64, key: &[u8]) -> Option<Compiled> {
        let (decoded, length, grounds) = self.decode(address)?;
        let lowered = lower(&self.program, &self.semantics, &decoded, (address, length));
        let start = self.library.ops.len();
        compile(&lowered, address, &mut self.library, &self.memory);
        let (ops, extent) = (start..self.library.ops.len(), grounds.bits / self.unit);
        let is_movable = lowered.is_movable
            && !grounds.has_address
            && !self.library.ops[start..].iter().any(|op| op.code.knows_address());
        let compiled = Compiled { ops, length: length as u32, extent };
        let end = ADDRESS_BYTES + extent as usize * self.cell_bytes();
        let Blocks { movable, placed, key_lengths, .. } = &mut self.blocks;
        key_lengths.extend((!key_lengths.contains(&end)).then_some(end));
        match is_movable {
            true => movable.insert(key[ADDRESS_BYTES..end].into(), compiled.clone()),
            false => placed.insert(key[..end].into(), compiled.clone()),
        };
        Some(compiled)
    }

    fn cell_bytes(&self) -> usize {
        self.unit.div_ceil(8) as usize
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
            self.blocks.movable.clear();
            self.blocks.placed.clear();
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
        let cells: SmallVec<[u64; 8]> = self.cells(address, compiled.extent.into()).collect();
        if cells.iter().any(|cell| self.blocks.volatile.contains(cell)) {
            return None;
        }
        self.blocks.marked.extend(&cells);
        cells.iter().all(|&cell| self.memory.mark(cell, CODE, true)).then_some(compiled)
    }
}

/// Tells an instruction's ops where the next instruction is.
fn lead_to(ops: &mut [Op], next: u64) {
    match ops {
        [.., early @ Op { code: Code::Yield, .. }, last] => (early.k, last.k) = (next, next),
        [.., last] => last.k = next,
        [] => {}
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
