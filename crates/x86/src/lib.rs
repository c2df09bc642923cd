//! From an x86 mnemonic and its operands to bytes and fixups, whatever the syntax.
//!
//! A front end fills in an [`Instruction`]. [`assemble`] picks the first [`Form`] of its mnemonic
//! that takes those operands, and writes it to a builder. The forms come from iced-x86's tables,
//! which the build script reads.

mod address;
mod branch;
mod candidates;
mod encode;
pub mod form;
mod instruction;
mod mismatch;
mod mnemonic;
mod nops;
mod operand;
mod prefixes;
mod register;
mod relocation;
mod select;

pub use candidates::{Candidates, encode_unprefixed};
pub use form::Form;
pub use instruction::{
    Direction, Instruction, Mode, Rounding, Settings, VectorEncoding, Wishes, assemble, tolerated,
};
pub use mnemonic::Mnemonic;
pub use nops::Nops;
pub use operand::{Memory, Operand, Value};
pub use prefixes::{Prefixes, Purpose};
pub use register::{Class, Register};
pub use relocation::{Operator, Tag, relocation_named};
