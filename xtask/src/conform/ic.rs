//! IC: the courses' test programs, random programs against the interpreter, and GNU's tools on what
//! the compiler writes.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

use super::{Setup, Tally};
use crate::corpus::ic::program;
use crate::project::{command, files_in, in_parallel, output_of, root, target_folder};

const INTERPRETED: &str = "--interpret";
const COMPILED: [&str; 3] = ["-O0", "-O1", "--collect-always"];

/// A wrong program may never end.
const MOST_SECONDS: &str = "60";

fn run(setup: &Setup, source: &Path, way: &str) -> Command {
    command("timeout", &[&MOST_SECONDS, &setup.tenon, &"run", &way, &source])
}

pub fn valid(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for source in files_in(&setup.outside.join("ic/valid"), "ic")? {
        for way in [INTERPRETED, COMPILED[0], COMPILED[1]] {
            let name = format!("{} with {way}", source.display());
            tally.case(name, || as_expected(&mut run(setup, &source, way), &source));
        }
    }
    Ok(())
}

/// Compares a run with the files beside its source.
fn as_expected(program: &mut Command, source: &Path) -> Result<()> {
    let beside = |extension| fs::read_to_string(source.with_extension(extension));
    if let Ok(input) = File::open(source.with_extension("in")) {
        program.stdin(input);
    }
    let Output { status, stdout, stderr } = program.output()?;
    let stderr = String::from_utf8_lossy(&stderr);
    let is_right = match beside("err") {
        Ok(message) => stderr.starts_with(&format!("{message}at {}:", source.display())),
        Err(_) => stderr.is_empty(),
    };
    ensure!(is_right, "it said {stderr:?}");
    let wanted = beside("status").map_or(Ok(0), |text| text.trim().parse())?;
    ensure!(status.code() == Some(wanted), "{status}");
    ensure!(stdout == fs::read(source.with_extension("out"))?, "the output differs");
    Ok(())
}

pub fn invalid(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let folder = setup.outside.join("ic/invalid");
    for row in fs::read_to_string(folder.join("EXPECTED.tsv"))?.lines().skip(1) {
        tally.case(row, || {
            let mut columns = row.split('\t');
            let (name, line) = columns.next().zip(columns.next()).context("the row is short")?;
            let arguments: [&dyn AsRef<_>; _] =
                [&"check", &"--message-format=json", &folder.join(name)];
            let Output { status, stderr, .. } = command(setup.tenon, &arguments).output()?;
            let first =
                String::from_utf8(stderr)?.lines().next().context("it was accepted")?.to_owned();
            let error: serde_json::Value = serde_json::from_str(&first)?;
            let is_right = error["line"] == line.parse::<u64>()? && error["severity"] == "error";
            ensure!(is_right && status.code() == Some(1), "{status}: {first}");
            Ok(())
        });
    }
    Ok(())
}

/// A program that fails is kept in `target/ic-failures`.
pub fn random(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let seeds: Vec<u64> = (0..if setup.is_thorough { 10_000 } else { 300 }).collect();
    let results = in_parallel(&seeds, |&seed| {
        let name = format!("seed{seed}.ic");
        let source = setup.scratch.join(&name);
        fs::write(&source, program(seed))?;
        let result = agree(setup, &source);
        if result.is_err() {
            fs::copy(&source, target_folder("ic-failures")?.join(name))?;
        }
        fs::remove_file(source)?;
        result
    });
    let finished = results.iter().filter(|result| matches!(result, Ok(true))).count();
    for (seed, result) in seeds.iter().zip(results) {
        tally.case(format!("target/ic-failures/seed{seed}.ic"), || result.map(drop));
    }
    ensure!(finished >= seeds.len() * 3 / 4, "only {finished} programs ran to their end");
    Ok(())
}

/// Says whether the program ran to its end.
fn agree(setup: &Setup, source: &Path) -> Result<bool> {
    let reference = run(setup, source, INTERPRETED).output()?;
    let said = String::from_utf8_lossy(&reference.stderr);
    let has_run =
        matches!(reference.status.code(), Some(0 | 3)) || said.starts_with("Runtime Error");
    ensure!(has_run, "the interpreter ended with {}: {said}", reference.status);
    for way in COMPILED {
        let Output { status, stdout, stderr } = run(setup, source, way).output()?;
        let ours = String::from_utf8_lossy(&stderr);
        ensure!(ours == said, "with {way} it said {ours:?}, and the interpreter {said:?}");
        ensure!(status == reference.status, "with {way} it ended with {status}");
        ensure!(stdout == reference.stdout, "with {way} the output differs");
    }
    Ok(reference.status.success())
}

/// GNU as and ld make a right program of what `-S` writes.
pub fn through_gnu(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let [assembly, object, program] = ["a.s", "a.o", "a.out"].map(|name| setup.scratch.join(name));
    let sources = files_in(&setup.outside.join("ic/valid"), "ic")?;
    for (source, flag) in sources.iter().zip(["-O1", "-O0", "-g"].iter().cycle()) {
        tally.case(format!("{} with {flag}", source.display()), || {
            output_of(&mut command(
                setup.tenon,
                &[&"compile", &"-S", flag, source, &"-o", &assembly],
            ))?;
            output_of(&mut command("as", &[&"--fatal-warnings", &assembly, &"-o", &object]))?;
            output_of(&mut command("ld", &[&"--fatal-warnings", &object, &"-o", &program]))?;
            as_expected(&mut command("timeout", &[&MOST_SECONDS, &program]), source)
        });
    }
    Ok(())
}

pub fn under_gdb(setup: &Setup, tally: &mut Tally) -> Result<()> {
    // Each command, and the start of a line that gdb must print for it.
    const DIALOGUE: [(&str, &str); 8] = [
        ("break factorial.ic:11", "Breakpoint 1 at"),
        ("run", "11\t"),
        ("next", "12\t"),
        ("step", "4\t"),
        ("print n", "$1 = 10"),
        ("next", "5\t"),
        ("step", "4\t"),
        ("backtrace", "#2 "),
    ];
    let (source, program) = (root().join("examples/ic/factorial.ic"), setup.scratch.join("a.out"));
    output_of(&mut command(setup.tenon, &[&"compile", &"-g", &source, &"-o", &program]))?;
    let mut gdb = command("gdb", &[&"-nx", &"-batch", &program]);
    gdb.args(DIALOGUE.iter().flat_map(|(command, _)| ["-ex", command, "-ex", r"echo ==\n"]));
    let said = String::from_utf8(output_of(&mut gdb)?)?;
    let mut answers = said.split("==\n");
    for (command, start) in DIALOGUE {
        let answer = answers.next().unwrap_or_default();
        tally.case(command, || {
            ensure!(answer.lines().any(|line| line.starts_with(start)), "gdb said {answer:?}");
            Ok(())
        });
    }
    Ok(())
}
