//! Hack's yardstick, and a source as large as ROM allows.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::{command, output_of, root, target_folder};

/// The C interpreter that the simulators are measured against.
pub fn plain_interpreter() -> Result<PathBuf> {
    let (source, program) =
        (root().join("xtask/peers/hack.c"), target_folder("corpus")?.join("hack-c"));
    output_of(&mut command("cc", &[&"-O2", &source, &"-o", &program]))?;
    Ok(program)
}

/// What a VM translator might write: comments, long labels, and jumps both ways.
pub fn full_rom() -> Result<PathBuf> {
    const BLOCKS: usize = 2048;
    let block = |n: usize| {
        let (variable, target) = (n % 200, n * 769 % BLOCKS);
        format!(
            "// push static {variable}\n(Main.function{n}$WHILE_EXP)\n\
             @Main.{variable}\nD=M\n@SP\nAM=M+1\nA=A-1\nM=D\n\
             // add constant {n}, and if-goto\n@{n}\nD=A\n@SP\nA=M-1\nM=D+M\n\
             @SP\nAM=M-1\nD=M\n@Main.function{target}$WHILE_EXP\nD;JNE\n"
        )
    };
    let path = target_folder("corpus")?.join("full-rom.asm");
    fs::write(&path, (0..BLOCKS).map(block).collect::<String>())?;
    Ok(path)
}
