//! Runs of instructions that are decoded once.
//!
//! A block starts wherever control arrives, goes on past conditional jumps, and ends at a jump that
//! is always taken. A comparison and the jump after it become one op.
//!
//! A write to decoded code drops every block. The bytes that were written are then *volatile*: an
//! instruction that holds one is never put in a block again, but decoded each time it runs. So a
//! loop that rewrites its own address field, as plain SIC programs do, pays for the drop only once.
//! An instruction with a breakpoint stays out of blocks too, so that they need not look for one.

use std::ops::Range;

use foldhash::HashSet;

use super::cpu::Cpu;
use super::decode::{Mode, Op, decode};
use super::memory::CODE;
use crate::table::register::A;
use crate::table::{Action, condition};

/// The most instructions in a block.
pub(super) const MAX_STEPS: u8 = 64;
/// Blocks may overlap, so without a bound they could take many times the size of memory.
const MAX_OPS: usize = 1 << 20;
/// An entry holds its block's length in this many low bits, and above them its start plus one.
const LENGTH_BITS: u32 = 8;

#[derive(Default)]
pub(super) struct Blocks {
    ops: Vec<Op>,
    /// By address: the block that starts there, or 0. It reaches as far as control has come.
    entries: Vec<u32>,
    /// The addresses that have an entry.
    starts: Vec<u32>,
    volatile: HashSet<u32>,
    /// The blocks have to be cleared when these change.
    pub breakpoints: Vec<u64>,
}

impl Blocks {
    /// The block at an address in memory. It is empty if the first instruction must be stepped.
    #[inline(always)]
    pub fn at(&mut self, address: u32, cpu: &mut Cpu) -> &[Op] {
        let mut entry = self.entries.get(address as usize).copied().unwrap_or(0);
        if entry == 0 {
            entry = self.build(address, cpu);
        }
        let start = (entry >> LENGTH_BITS) as usize - 1;
        &self.ops[start..start + (entry % (1 << LENGTH_BITS)) as usize]
    }

    /// The address of the latest instruction to be decoded that is more than empty memory.
    pub fn last_code(&self) -> Option<u32> {
        let is_empty =
            |op: &&Op| op.action == Action::Load(A) && op.mode == Mode::Direct && op.value == 0;
        self.ops.iter().rfind(|op| !is_empty(op)).map(|op| op.address)
    }

    /// Takes note that the bytes of decoded code at `written` have changed.
    pub fn invalidate(&mut self, written: Range<u32>, cpu: &mut Cpu) {
        self.volatile.extend(written);
        self.clear(cpu);
    }

    pub fn clear(&mut self, cpu: &mut Cpu) {
        self.ops.drain(..).for_each(|op| cpu.memory.mark(op.address..op.next(), CODE, false));
        self.starts.drain(..).for_each(|address| self.entries[address as usize] = 0);
    }

    #[cold]
    fn build(&mut self, address: u32, cpu: &mut Cpu) -> u32 {
        if self.ops.len() >= MAX_OPS {
            self.clear(cpu);
        }
        let (start, mut next) = (self.ops.len(), address);
        for steps in 1..=MAX_STEPS {
            let Some(op) = self.lasting(next, cpu) else { break };
            cpu.memory.mark(op.address..op.next(), CODE, true);
            if !self.ops[start..].last_mut().is_some_and(|last| fuse(last, &op)) {
                self.ops.push(Op { steps, ..op });
            }
            if matches!(op.action, Action::Jump(condition::ALWAYS) | Action::Call | Action::Return)
            {
                break;
            }
            next = op.next();
        }
        let entry = (start as u32 + 1) << LENGTH_BITS | (self.ops.len() - start) as u32;
        self.entries.resize(self.entries.len().max(address as usize + 1), 0);
        self.entries[address as usize] = entry;
        self.starts.push(address);
        entry
    }

    /// The instruction at `address`, if it may be kept.
    fn lasting(&self, address: u32, cpu: &Cpu) -> Option<Op> {
        let op = decode(cpu.bytes(), address, cpu.model).ok()?;
        let is_volatile = (address..op.next()).any(|address| self.volatile.contains(&address));
        let has_breakpoint = self.breakpoints.contains(&address.into());
        (!is_volatile && !has_breakpoint && !op.names_special_register()).then_some(op)
    }
}

/// Makes `jump` part of `comparison`, if they are that. Such a jump can neither fault nor halt.
fn fuse(comparison: &mut Op, jump: &Op) -> bool {
    use Action::*;
    let compares = matches!(
        comparison.action,
        Compare | Count | CompareRegisters | CountToRegister | CompareFloat
    );
    let Jump(conditions) = jump.action else { return false };
    let target = jump.value as u32;
    if !compares || comparison.jump_on != 0 || jump.mode != Mode::Direct || target == jump.address {
        return false;
    }
    comparison.jump_on = conditions;
    comparison.jump_target = target;
    comparison.length += jump.length;
    comparison.steps += 1;
    true
}
