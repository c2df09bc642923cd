//! SIC's assembler, object format, loaders, disassembler and simulator, as callers use them.

mod cases;
mod disassembler;
mod loaders;
mod mangled;
mod objects;
mod one_pass;
mod simulator;
mod support;
