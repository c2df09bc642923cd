//! nand2tetris's test scripts: each passes as it is, and fails if any expected cell is changed.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Setup, Tally};
use crate::project::{command, files_in, output_of};

pub fn pass(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for script in scripts(setup)? {
        tally.case(script.display(), || {
            let said =
                String::from_utf8(output_of(&mut command(setup.tenon, &[&"test", &script]))?)?;
            ensure!(said == format!("PASS {}\n1 passed, 0 failed\n", script.display()), "{said}");
            Ok(())
        });
    }
    Ok(())
}

pub fn spoiled(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for original in scripts(setup)? {
        for program in files_in(&original.with_file_name(""), "asm")? {
            fs::write(
                setup.scratch.join(program.file_name().unwrap_or_default()),
                fs::read(&program)?,
            )?;
        }
        let script = setup.scratch.join(original.file_name().unwrap_or_default());
        fs::write(&script, fs::read(&original)?)?;
        for (table, blame) in spoilings(&fs::read_to_string(original.with_extension("cmp"))?) {
            tally.case(format!("{}, {blame}", original.display()), || {
                fs::write(script.with_extension("cmp"), table)?;
                let output = command(setup.tenon, &[&"test", &script]).output()?;
                let said = String::from_utf8(output.stdout)?;
                ensure!(output.status.code() == Some(1) && said.contains(&blame), "{said}");
                Ok(())
            });
        }
    }
    Ok(())
}

fn scripts(setup: &Setup) -> Result<Vec<PathBuf>> {
    let folders = ["04", "07", "08"].map(|project| setup.outside.join("hack").join(project));
    Ok(folders.iter().map(|folder| files_in(folder, "tst")).collect::<Result<Vec<_>>>()?.concat())
}

/// The table with a digit changed in each cell in turn, and with a line too few and too many. With
/// each come the words that have to name the fault.
fn spoilings(table: &str) -> Vec<(String, String)> {
    let lines: Vec<_> = table.lines().collect();
    let count = lines.len();
    let mut all = vec![
        (lines[..count - 1].join("\n"), format!("no line {count}")),
        (format!("{table}{}\n", lines[0]), format!("line {} is expected", count + 1)),
    ];
    for (row, line) in lines.iter().enumerate() {
        for (column, (bar, _)) in line.match_indices('|').enumerate().skip(1) {
            let Some(at) = line[..bar].rfind(|c: char| c.is_ascii_digit()) else { continue };
            let digit = if line[at..].starts_with('7') { '8' } else { '7' };
            let (spoiled, mut lines) =
                (format!("{}{digit}{}", &line[..at], &line[at + 1..]), lines.clone());
            lines[row] = &spoiled;
            all.push((lines.join("\n"), format!("line {}, column {column} ", row + 1)));
        }
    }
    all
}
