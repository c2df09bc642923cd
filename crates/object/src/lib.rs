//! What an assembler makes and a loader takes, and the file formats that hold them.

pub mod hack;
mod module;

pub use module::*;
