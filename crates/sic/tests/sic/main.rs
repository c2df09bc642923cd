//! The assembler, the object format, the linker and the simulator, through their public interfaces.

mod cases;
mod mangled;
mod objects;
mod simulator;
mod support;
