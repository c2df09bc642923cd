//! What an assembler makes and a loader takes, and the file formats that hold them.

pub mod coff;
pub mod elf;
pub mod elf_reader;
pub mod hack;
pub mod hardware;
mod image;
pub mod macho;
mod module;
pub mod records;

pub use image::*;
pub use module::*;
