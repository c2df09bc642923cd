//! customasm's own suite, which comes in its crate.
//!
//! A case is a source whose comments say what to expect: bits, an error on some line, or the files
//! that a command writes. The words of a message are tenon's own, so only its place is compared.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, bail, ensure};

use super::{Setup, Tally};
use crate::corpus::crates;
use crate::project::{command, in_parallel};

/// The share of the cases that tenon may refuse, or refuse for another line than the one expected.
const MOST_REFUSED: f64 = 0.03;

#[derive(Default)]
struct Case {
    /// From the suite's folder.
    path: PathBuf,
    /// In binary digits.
    bits: Option<String>,
    error: Option<Error>,
    arguments: Option<Vec<String>>,
    outputs: Vec<String>,
    is_legacy: bool,
}

enum Error {
    /// `FILE:LINE:`
    At(String),
    InArguments,
}

enum Verdict {
    Agrees,
    Refused(String),
}

pub fn own_suite(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (root, mut cases) = (crates::folder("customasm")?.join("tests"), Vec::new());
    for path in files_under(&root, Path::new(""))? {
        if path.extension().is_some_and(|extension| extension == "asm") {
            let text = fs::read_to_string(root.join(&path))?;
            cases.push(Case::read(&path, &text).with_context(|| path.display().to_string())?);
        }
    }
    // The rest are there to be included.
    cases.retain(|case| case.bits.is_some() || case.error.is_some() || case.arguments.is_some());
    let verdicts = in_parallel(&cases, |case| case.check(&root, setup));
    for (Case { path, .. }, verdict) in cases.iter().zip(verdicts) {
        match verdict {
            Ok(Verdict::Refused(why)) => tally.refused(format!("{}: {why}", path.display())),
            verdict => tally.case(path.display(), || verdict.map(drop)),
        }
    }
    tally.allow_refusals(MOST_REFUSED);
    Ok(())
}

/// The paths from `root` of all the files in one of its folders, less those that a fuzzer made.
fn files_under(root: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(root.join(folder))? {
        let path = folder.join(entry?.file_name());
        if root.join(&path).is_file() {
            paths.push(path);
        } else if path != *"fuzz" {
            paths.extend(files_under(root, &path)?);
        }
    }
    paths.sort();
    Ok(paths)
}

impl Case {
    fn read(path: &Path, text: &str) -> Result<Case> {
        let mut case = Case { path: path.into(), ..Case::default() };
        let name = case.name();
        for (line, number) in text.lines().zip(1..) {
            let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest.trim());
            if let Some(value) = after("; =") {
                case.bits.get_or_insert_default().push_str(&binary_digits(value)?);
            } else if let Some(message) = after("; error:").filter(|_| case.error.is_none()) {
                let first = message.split('/').next().unwrap_or_default();
                case.error = Some(match first.split(':').collect::<Vec<_>>()[..] {
                    ["_", line, _, ..] => Error::At(format!("{name}:{line}:")),
                    [file, line, _, ..] => Error::At(format!("{file}:{line}:")),
                    _ if case.arguments.is_some() && line.starts_with(';') => Error::InArguments,
                    _ => Error::At(format!("{name}:{number}:")),
                });
            } else if let Some(arguments) = after("; command:") {
                let words = arguments.split(' ').map(|word| word.replace("[file]", &name));
                case.arguments = Some(words.collect());
            } else if let Some(output) = after("; output:") {
                case.outputs.push(output.into());
            } else if let Some(mode) = after("; legacy:") {
                case.is_legacy = mode == "on";
            }
        }
        Ok(case)
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn check(&self, root: &Path, setup: &Setup) -> Result<Verdict> {
        let folder = root.join(self.path.parent().unwrap_or(Path::new("")));
        let copy = tempfile::tempdir_in(setup.scratch)?;
        let mut tenon = command(setup.tenon, &[&"customasm"]);
        if let Some(arguments) = &self.arguments {
            self.copy_inputs(&folder, copy.path())?;
            tenon.args(arguments).current_dir(copy.path());
        } else {
            let legacy = if self.is_legacy { "--legacy=on" } else { "--legacy=off" };
            tenon.args([&self.name(), legacy, "-q", "-p", "-f", "binstr"]).current_dir(&folder);
        }
        let Output { status, stdout, stderr } = tenon.output()?;
        let said = String::from_utf8_lossy(&stderr);
        match (status.code(), &self.error) {
            (Some(0), None) => {}
            (Some(0), Some(_)) => bail!("it is accepted"),
            (Some(1), Some(Error::InArguments)) => return Ok(Verdict::Agrees),
            (Some(1), Some(Error::At(place))) if said.contains(place) => {
                return Ok(Verdict::Agrees);
            }
            (Some(1), Some(Error::At(place))) => {
                return Ok(Verdict::Refused(format!("the error should be at {place}\n{said}")));
            }
            (Some(1), None) => return Ok(Verdict::Refused(format!("\n{said}"))),
            _ => bail!("{status}\n{said}"),
        }
        if let (Some(expected), None) = (&self.bits, &self.arguments) {
            let actual = String::from_utf8(stdout)?;
            // The suite writes a last part of a hexadecimal digit as a whole one.
            let whole = |bits: &str| format!("{bits:0<0$}", bits.len().next_multiple_of(4));
            ensure!(whole(actual.trim()) == whole(expected), "expected {expected}, got {actual}");
        }
        for name in &self.outputs {
            let [expected, actual] = [&folder, copy.path()].map(|it| contents(&it.join(name)));
            ensure!(expected? == actual?, "{name} differs");
        }
        Ok(Verdict::Agrees)
    }

    fn copy_inputs(&self, folder: &Path, copy: &Path) -> Result<()> {
        for path in files_under(folder, Path::new(""))? {
            if !self.outputs.iter().any(|output| path == **output) {
                fs::create_dir_all(copy.join(&path).parent().unwrap_or(copy))?;
                fs::copy(folder.join(&path), copy.join(&path))?;
            }
        }
        Ok(())
    }
}

/// The suite's texts were saved with CRLF.
fn contents(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    if path.extension().is_some_and(|extension| extension == "txt") {
        bytes.retain(|&byte| byte != b'\r');
    }
    Ok(bytes)
}

fn binary_digits(literal: &str) -> Result<String> {
    let (width, digits) = match literal.split_at_checked(2) {
        Some(("0x", digits)) => (4, digits),
        Some(("0b", digits)) => (1, digits),
        _ => bail!("{literal} has no size"),
    };
    let bits = |digit: char| Some(format!("{:0width$b}", digit.to_digit(1 << width)?));
    let all: Option<String> = digits.chars().filter(|&digit| digit != '_').map(bits).collect();
    all.with_context(|| format!("{literal} is no number"))
}
