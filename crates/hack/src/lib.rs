//! Hack, the 16-bit machine of Nisan and Schocken's *The Elements of Computing Systems*.

mod advice;
mod assembler;
mod disassembler;
mod explanation;
mod instruction;
mod scanner;
mod simulator;
mod survey;

pub use assembler::{LISTING_STYLE, assemble, evidence};
pub use disassembler::disassemble;
pub use explanation::explain;
pub use simulator::{Hack, source_map};
pub use survey::{meaning, survey, vocabulary};
