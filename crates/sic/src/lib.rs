//! SIC and SIC/XE, the machines of Leland Beck's *System Software*: one instruction table, and the
//! assembler, disassembler and simulator that read it.

mod asm;
mod dis;
mod float;
mod meaning;
mod sim;
pub mod table;

pub use asm::{Assembled, Dialect, Options, assemble, evidence, expand, survey, vocabulary};
pub use dis::disassemble;
pub use meaning::meaning;
pub use sim::Simulator;

/// Which of the two machines a program is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    Sic,
    #[default]
    Xe,
}

impl Model {
    /// How many bytes of memory it has.
    pub const fn memory(self) -> u64 {
        match self {
            Model::Sic => 1 << 15,
            Model::Xe => 1 << 20,
        }
    }
}
