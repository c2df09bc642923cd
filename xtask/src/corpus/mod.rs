//! Inputs that are too large to keep, or are not ours to keep, made on demand in `target/corpus`.

pub mod crates;
pub mod hack;
pub mod ic;
pub mod link;
pub mod nasm;
pub mod routines;
pub mod rules;
pub mod sic;
pub mod x86;

use std::path::PathBuf;

use anyhow::Result;

/// Each makes its files unless they are there already, and says where they are.
const MAKERS: &[fn() -> Result<PathBuf>] =
    &[hack::plain_interpreter, hack::full_rom, sic::full_memory, x86::all];

pub fn main() -> Result<()> {
    for make in MAKERS {
        println!("{}", make()?.display());
    }
    Ok(())
}
