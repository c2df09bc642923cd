//! NASM's own suite. Each case is run with both assemblers, since the words of messages and the
//! order within an object are each one's own.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::{Assembler, compare_outputs};
use crate::conform::{Setup, Tally};
use crate::corpus::nasm;
use crate::project::{files_in, in_parallel};

/// The share of the cases that may use something that tenon refuses.
const MOST_REFUSED: f64 = 0.03;

const OTHER_FORMATS: &[&str] =
    &["aout", "aoutb", "as86", "coff", "ieee", "ith", "macho32", "obj", "srec"];

/// These print the version or the time of day.
const UNREPEATABLE: &[&str] = &["_version", "time"];

struct Case {
    name: String,
    flags: Vec<String>,
}

/// What a run made, if it succeeded.
type Made = Option<Vec<u8>>;

pub fn own_suite(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (root, mut cases) = (nasm::own_source()?, Vec::new());
    for path in files_in(&root.join("travis/test"), "json")? {
        cases.extend(cases_in(&path).with_context(|| path.display().to_string())?);
    }
    let outcomes = |case: &Case| {
        Ok([run(Assembler::Nasm, case, &root, setup)?, run(Assembler::Tenon, case, &root, setup)?])
    };
    for (case, outcomes) in cases.iter().zip(in_parallel::<_, Result<_>>(&cases, outcomes)) {
        let name = format!("{} ({})", case.name, case.flags.join(" "));
        match outcomes {
            Ok([Some(_), None]) => tally.refused(name),
            Ok([Some(expected), Some(actual)]) => {
                tally.case(name, || compare_outputs(&expected, &actual))
            }
            Ok([None, actual]) => {
                tally.case(name, || actual.map_or(Ok(()), |_| bail!("NASM refuses it")))
            }
            Err(error) => tally.case(name, || Err(error)),
        }
    }
    tally.allow_refusals(MOST_REFUSED);
    Ok(())
}

fn cases_in(path: &Path) -> Result<Vec<Case>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    // NASM's own runner skips the files that are not JSON.
    let described = match serde_json::from_slice(&fs::read(path)?) {
        _ if UNREPEATABLE.contains(&&*name) => Vec::new(),
        Ok(Value::Array(described)) => described,
        other => other.into_iter().collect(),
    };
    let case = |own: &Value| {
        let base = described.iter().find(|base| base["id"].is_string() && base["id"] == own["ref"]);
        let fields = base.into_iter().chain([own]).filter_map(Value::as_object).flatten();
        let fields: Map<_, _> = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        Some(Case { name: name.to_string(), flags: flags(&fields.into())? })
    };
    Ok(described.iter().filter_map(case).collect())
}

/// The arguments of a case, less those that name its outputs.
fn flags(case: &Value) -> Option<Vec<String>> {
    let words = |value: &Value| {
        value.as_str().unwrap_or_default().split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    let format = case["format"].as_str().map(|format| format!("-f{format}"));
    let targets = case["target"].as_array()?.iter().filter(|target| target["output"].is_null());
    let mut flags: Vec<_> = format.into_iter().chain(words(&case["option"])).collect();
    flags.extend(targets.flat_map(|target| words(&target["option"])));
    while let Some(at) = flags.iter().position(|flag| flag == "-o" || flag == "-l") {
        flags.drain(at..flags.len().min(at + 2));
    }
    flags.push(format!("./travis/test/{}", case["source"].as_str()?));
    let is_other = |flag: &String| OTHER_FORMATS.contains(&flag.trim_start_matches("-f"));
    (!flags.iter().any(is_other)).then_some(flags)
}

fn run(assembler: Assembler, case: &Case, root: &Path, setup: &Setup) -> Result<Made> {
    let output = tempfile::NamedTempFile::new_in(setup.scratch)?;
    let run = assembler
        .command(setup)
        .current_dir(root)
        .args(&case.flags)
        .arg("-o")
        .arg(output.path())
        .output()?;
    ensure!(
        assembler == Assembler::Nasm || run.status.code().is_some_and(|code| code <= 2),
        "tenon crashed"
    );
    if !run.status.success() {
        return Ok(None);
    }
    let bytes = fs::read(output.path())?;
    Ok(Some(if case.flags.iter().any(|flag| flag == "-E") {
        without_layout(&bytes)
    } else {
        bytes
    }))
}

/// Preprocessed text, less its white space and its `%line` markers.
fn without_layout(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|&c| c == b'\n').filter(|line| !line.starts_with(b"%line"));
    lines.flatten().copied().filter(|c| !c.is_ascii_whitespace()).collect()
}
