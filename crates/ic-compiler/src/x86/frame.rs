//! The activation record, and the stack maps that tell the collector where its references are.
//!
//! From the stack pointer up: arguments for calls, residents (references first), spills, saved
//! registers, the return address, and the method's own arguments past the sixth. A resident has its
//! slot for the whole call, so a reference there starts as null and is in every map.

use std::ops::Range;

use super::colour::Colour;
use super::liveness::Liveness;
use super::registers::{ARGUMENTS, CALLEE_SAVED, Register, RegisterSet};
use crate::ir::{BlockId, Function, Op, Value};

const SLOT: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// An offset from the stack pointer.
    Stack(i32),
}

pub struct Frame {
    /// Of each value that is used.
    pub locations: Vec<Option<Location>>,
    /// The offset of each of the function's frame variables.
    pub variables: Vec<i32>,
    pub resident_references: Range<i32>,
    /// In bytes, below the saved registers.
    pub size: i32,
    pub saved: RegisterSet,
}

/// The references that are live across a call or an allocation, but for the residents.
pub struct StackMap {
    pub line: u32,
    pub registers: RegisterSet,
    pub offsets: Vec<i32>,
}

/// Whether the collector may run during it.
fn is_safepoint(op: Op) -> bool {
    op.is_call() || matches!(op, Op::New(_))
}

/// Where a caller puts its argument of this number.
pub fn argument(index: usize) -> Location {
    let on_stack = || Location::Stack(SLOT * (index - ARGUMENTS.len()) as i32);
    ARGUMENTS.get(index).map_or_else(on_stack, |&register| Location::Register(register))
}

/// The numbers of the arguments that any of a method's calls passes on the stack.
pub fn outgoing_on_stack(function: &Function) -> Range<usize> {
    let calls = function.instructions().filter(|it| it.op.is_call());
    ARGUMENTS.len()..calls.map(|call| call.operands.len()).max().unwrap_or(0)
}

impl Frame {
    pub fn new(function: &Function, colours: &[Option<Colour>], is_resident: &[bool]) -> Frame {
        let first = SLOT * outgoing_on_stack(function).len() as i32;
        let mut frame = Frame {
            locations: vec![None; function.values.len()],
            variables: vec![0; function.frame.len()],
            resident_references: first..first,
            size: first,
            saved: RegisterSet::default(),
        };
        frame.place_residents(function, is_resident, true);
        frame.resident_references.end = frame.size;
        frame.place_residents(function, is_resident, false);

        let spills = frame.size;
        for (location, colour) in frame.locations.iter_mut().zip(colours) {
            match *colour {
                Some(Colour::Register(register)) => {
                    *location = Some(Location::Register(register));
                    if CALLEE_SAVED.contains(register) {
                        frame.saved.insert(register);
                    }
                }
                Some(Colour::Spill(slot)) => {
                    let offset = spills + SLOT * slot as i32;
                    *location = Some(Location::Stack(offset));
                    frame.size = frame.size.max(offset + SLOT);
                }
                None => {}
            }
        }
        frame.size = (frame.size + 7) & !7;
        frame
    }

    fn place_residents(&mut self, function: &Function, is_resident: &[bool], are_references: bool) {
        let mut take_slot = || {
            self.size += SLOT;
            self.size - SLOT
        };
        for (offset, variable) in self.variables.iter_mut().zip(&function.frame) {
            if variable.is_reference == are_references {
                *offset = take_slot();
            }
        }
        for (index, value) in function.values.iter().enumerate() {
            if is_resident[index] && value.is_reference == are_references {
                self.locations[index] = Some(Location::Stack(take_slot()));
            }
        }
    }

    /// The offset of the return address.
    pub fn top(&self) -> i32 {
        self.size + 8 * self.saved.count() as i32
    }

    /// Where the method finds its argument of this number, once its frame is made.
    pub fn incoming(&self, index: usize) -> Location {
        match argument(index) {
            Location::Stack(offset) => Location::Stack(self.top() + 8 + offset),
            register => register,
        }
    }

    /// One for each safepoint of a block, from the last.
    pub fn stack_maps(
        &self,
        function: &Function,
        liveness: &Liveness,
        block: BlockId,
    ) -> Vec<StackMap> {
        let mut maps = Vec::new();
        if !function.blocks[block].instructions.iter().any(|it| is_safepoint(it.op)) {
            return maps;
        }
        liveness.walk_back(function, block, |instruction, live| {
            if is_safepoint(instruction.op) {
                let references =
                    live.iter().copied().filter(|it| function.values[it.index()].is_reference);
                maps.push(self.stack_map(references, instruction.line));
            }
        });
        maps
    }

    fn stack_map(&self, references: impl Iterator<Item = Value>, line: u32) -> StackMap {
        let mut map = StackMap { line, registers: RegisterSet::default(), offsets: Vec::new() };
        for location in references.filter_map(|value| self.locations[value.index()]) {
            match location {
                Location::Register(register) => map.registers.insert(register),
                Location::Stack(offset) => map.offsets.push(offset),
            }
        }
        map.offsets.sort_unstable();
        map
    }
}
