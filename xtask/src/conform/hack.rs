//! nand2tetris's programs: their words against the official ones, and their runs against the plain
//! interpreter's.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Setup, Tally};
use crate::corpus::hack::plain_interpreter;
use crate::project::{command, files_in, output_of, root};

pub fn assemble(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for source in files_in(&setup.outside.join("hack/06"), "asm")? {
        tally.case(source.display(), || {
            let ours = output_of(&mut command(setup.tenon, &[&"asm", &source, &"-o", &"-"]))?;
            ensure!(ours == fs::read(source.with_extension("hack"))?, "the words differ");
            Ok(())
        });
    }
    Ok(())
}

pub fn disassemble(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let source = setup.scratch.join("program.asm");
    for words in files_in(&setup.outside.join("hack/06"), "hack")? {
        tally.case(words.display(), || {
            output_of(&mut command(setup.tenon, &[&"dis", &words, &"-o", &source]))?;
            let again = output_of(&mut command(setup.tenon, &[&"asm", &source, &"-o", &"-"]))?;
            ensure!(again == fs::read(&words)?, "the words differ");
            Ok(())
        });
    }
    Ok(())
}

/// Stops long runs at odd moments, where a simulator that counts in batches would be out.
pub fn run(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let interpreter = plain_interpreter()?;
    let mut sources = files_in(&root().join("xtask/programs/hack"), "asm")?;
    sources.extend(["hack/06/Pong.asm", "hack/04/Fill.asm"].map(|name| setup.outside.join(name)));
    for source in sources {
        let words = setup.scratch.join("program.hack");
        output_of(&mut command(setup.tenon, &[&"asm", &source, &"-o", &words]))?;
        for steps in ["1", "1009", "100003", "4194305", "19000000", "25000009"] {
            tally.case(format!("{} for {steps} steps", source.display()), || {
                let theirs = output_of(&mut command(&interpreter, &[&words, &steps]))?;
                let theirs = String::from_utf8(theirs)?;
                same_state(setup, &source, steps, &theirs)?;
                same_state(setup, &words, steps, &theirs)
            });
        }
    }
    Ok(())
}

fn same_state(setup: &Setup, program: &Path, steps: &str, theirs: &str) -> Result<()> {
    let mut run = command(setup.tenon, &[&"run", &program, &"--steps", &steps]);
    for (place, _) in theirs.lines().filter_map(|line| line.split_once(" = ")) {
        run.args(["--show", place]);
    }
    let ours = String::from_utf8(output_of(&mut run)?)?;
    ensure!(!ours.is_empty() && ours == theirs, "tenon has\n{ours}and the interpreter\n{theirs}");
    Ok(())
}
