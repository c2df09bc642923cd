//! The instructions, and the frames that they work on.
//!
//! ```text
//! ... the caller's temporaries │ header │ parameters │ other locals │ temporaries ...
//!                                       ↑ base
//! ```
//!
//! The caller puts the arguments in its last temporaries, which become the parameters.

use crate::Element;
use crate::library::LibraryMethod;

/// A place in the frame, counted from its base.
pub type Register = u32;
/// The index of an instruction.
pub type Address = u32;

pub const HEADER: usize = 3;
pub const RETURN_ADDRESS: usize = 0;
pub const CALLER_BASE: usize = 1;
/// The caller's register for the result.
pub const RESULT: usize = 2;

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub enum Instruction {
    Constant { to: Register, value: i32 },
    Copy { to: Register, from: Register },
    Negate { to: Register, from: Register },
    Add { to: Register, left: Register, right: Register },
    Subtract { to: Register, left: Register, right: Register },
    Multiply { to: Register, left: Register, right: Register },
    Divide { to: Register, left: Register, right: Register },
    Remainder { to: Register, left: Register, right: Register },
    AddConstant { to: Register, left: Register, right: i32 },
    MultiplyByConstant { to: Register, left: Register, right: i32 },
    DivideByConstant { to: Register, left: Register, right: i32 },
    RemainderByConstant { to: Register, left: Register, right: i32 },

    Jump { target: Address },
    IfLess { left: Register, right: Register, target: Address },
    IfAtMost { left: Register, right: Register, target: Address },
    IfEqual { left: Register, right: Register, target: Address },
    IfUnequal { left: Register, right: Register, target: Address },
    IfLessThanConstant { left: Register, right: i32, target: Address },
    IfAtMostConstant { left: Register, right: i32, target: Address },
    IfMoreThanConstant { left: Register, right: i32, target: Address },
    IfAtLeastConstant { left: Register, right: i32, target: Address },
    IfEqualToConstant { left: Register, right: i32, target: Address },
    IfUnequalToConstant { left: Register, right: i32, target: Address },

    /// An array's length is read as a field too.
    GetField { to: Register, object: Register, offset: u32 },
    SetField { from: Register, object: Register, offset: u32 },
    GetElement { to: Register, array: Register, index: Register },
    SetElement { from: Register, array: Register, index: Register },
    GetByte { to: Register, array: Register, index: Register },
    SetByte { from: Register, array: Register, index: Register },
    New { to: Register, table: u32, words: u32 },
    NewArray { to: Register, length: Register, kind: Element },
    Concatenate { to: Register, left: Register, right: Register },

    Call { to: Register, arguments: Register, target: Address },
    CallVirtual { to: Register, arguments: Register, slot: u32 },
    CallLibrary { to: Register, arguments: Register, method: LibraryMethod },
    /// Sets a run of registers to null, so that the collector finds nothing stale in them.
    Clear { first: Register, count: u32 },
    Return { from: Register },
}

impl Instruction {
    pub fn target(&mut self) -> Option<&mut Address> {
        use Instruction::*;
        match self {
            Jump { target }
            | Call { target, .. }
            | IfLess { target, .. }
            | IfAtMost { target, .. }
            | IfEqual { target, .. }
            | IfUnequal { target, .. }
            | IfLessThanConstant { target, .. }
            | IfAtMostConstant { target, .. }
            | IfMoreThanConstant { target, .. }
            | IfAtLeastConstant { target, .. }
            | IfEqualToConstant { target, .. }
            | IfUnequalToConstant { target, .. } => Some(target),
            _ => None,
        }
    }
}

/// What a fault and the collector need to know about an instruction.
#[derive(Clone, Copy)]
pub struct Site {
    pub line: u32,
    pub roots: Roots,
}

/// The registers that hold references, as the index of the last of a chain of [`Root`]s. Sites
/// share the starts of their chains, so the maps take no more room than the code.
pub type Roots = Option<u32>;

pub struct Root {
    pub register: Register,
    pub before: Roots,
}

pub fn registers(all: &[Root], roots: Roots) -> impl Iterator<Item = Register> {
    let root = |roots: Roots| roots.map(|index| &all[index as usize]);
    std::iter::successors(root(roots), move |last| root(last.before)).map(|root| root.register)
}
