//! What an assembler makes and a loader takes, and the file formats that hold them.

mod module;

pub use module::*;
