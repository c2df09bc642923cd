//! The limits of docs/limits.md: runaway input is refused, and large honest input is taken, each in
//! five seconds of processor time and 2 GB of addresses. Work that grew as the square would not be.
//!
//! `limits.txt` has the trials, with an empty line between. A trial is `ARGUMENTS -> PHRASE`, where
//! the phrase is part of the error or else `ok`, and then the text of the file whose name starts
//! with `in.`. There `<<N|TEXT>>` is the text N times, with `<i>` counting from 0 and `<j>` from 1.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::{Setup, Tally};
use crate::project::{command, in_parallel, output_of};

/// Programs for test scripts to load, and for linker scripts to place as `start.o`.
const PROGRAMS: [(&str, &str); 2] = [
    ("loop.asm", "(AGAIN)\n@AGAIN\nD=D+1\n0;JMP\n"),
    ("loop.s", ".globl _start\n_start: inc %eax\njmp _start\n"),
];

pub fn trials(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let trials: Vec<_> = include_str!("limits.txt").split("\n\n").collect();
    for (trial, outcome) in trials.iter().zip(in_parallel(&trials, |trial| run(trial, setup))) {
        tally.case(format!("{trial}\n"), || outcome);
    }
    Ok(())
}

fn run(trial: &str, setup: &Setup) -> Result<()> {
    let (head, text) = trial.split_once('\n').unwrap_or((trial, ""));
    let (call, phrase) = head.split_once(" -> ").context("it has no ->")?;
    let folder = tempfile::tempdir_in(setup.scratch)?;
    for (name, program) in PROGRAMS {
        fs::write(folder.path().join(name), program)?;
    }
    output_of(command(setup.tenon, &[&"as", &"loop.s", &"-o", &"start.o"]).current_dir(&folder))?;
    if let Some(name) = call.split([' ', '@']).find(|word| word.starts_with("in.")) {
        fs::write(folder.path().join(name), expanded(text)?)?;
    }
    let mut limited = command("prlimit", &[&"--as=2000000000", &"--cpu=5", &"--core=0"]);
    // Each thread reserves addresses, so their number must not depend on the host.
    limited.arg(setup.tenon).args(call.split(' ')).env("RAYON_NUM_THREADS", "2");
    let output = limited.current_dir(&folder).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let is_expected = match phrase {
        "ok" => output.status.success(),
        _ => matches!(output.status.code(), Some(1 | 2)) && said.contains(phrase),
    };
    ensure!(is_expected, "{}\n{said:.500}", output.status);
    Ok(())
}

fn expanded(mut template: &str) -> Result<String> {
    let mut text = String::new();
    while let Some(start) = template
        .match_indices("<<")
        .map(|found| found.0)
        .find(|&start| template[start + 2..].starts_with(|next: char| next.is_ascii_digit()))
    {
        text += &template[..start];
        let (count, rest) = template[start + 2..].split_once('|').context("<< has no |")?;
        let mut end = rest.find(">>").context("<< has no >>")?;
        end += usize::from(rest[end..].starts_with(">>>"));
        let part = rest[..end].replace("\\n", "\n");
        for i in 0..count.parse::<u32>()? {
            text += &part.replace("<i>", &i.to_string()).replace("<j>", &(i + 1).to_string());
        }
        template = &rest[end + 2..];
    }
    Ok(text + template + "\n")
}
