//! Compiles the run time now, since it is several times the work of a student's program.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/runtime.ic");
    let assembly = tenon_ic_compiler::compile_runtime(include_str!("src/runtime.ic"))?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("runtime.s"), assembly)?)
}
