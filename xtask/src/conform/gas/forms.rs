//! Every form in the instruction table, in every mode that has it, in both syntaxes.
//!
//! Each is written several times with random operands, and some of those are then spoiled. A line
//! passes if both assemblers give the same bytes and relocations, or both refuse it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;
use tenon_x86::Mnemonic;

use super::Assembler;
use crate::conform::{Setup, Tally};
use crate::project::in_parallel;

mod writing;

/// Each line's bytes stand in a slot of this size.
const SLOT: usize = 32;
/// tenon reports this many errors in one run.
pub(super) const BATCH: usize = 100;
const SAMPLES: usize = 4;
/// GNU as lets a few spoiled lines through, such as `rcr rsp, rcx`.
const MOST_REFUSED: f64 = 0.0001;

/// The bytes of an address, and whether the syntax is Intel's.
pub(super) const DIALECTS: [(u8, bool); 6] =
    [(2, false), (2, true), (4, false), (4, true), (8, false), (8, true)];

/// What each line comes to: its bytes and relocations, or the error.
type Results = Vec<Result<String, String>>;

pub fn forms(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let run = |&(mode, is_intel): &(u8, bool)| -> Result<_> {
        let lines = lines(mode, is_intel);
        let batch = Batch::new(setup, mode, is_intel);
        let expected = batch.results(Assembler::Gnu, &lines)?;
        let actual = batch.results(Assembler::Tenon, &lines)?;
        Ok((batch.header, lines, expected, actual))
    };
    for outcome in in_parallel(&DIALECTS, run) {
        let (header, lines, expected, actual) = outcome?;
        for ((line, expected), actual) in lines.iter().zip(expected).zip(actual) {
            if is_unknown(&expected) {
                continue;
            }
            if expected.is_ok() && actual.is_err() {
                tally.refused(format_args!("{header} {line}"));
            } else {
                tally.case(format_args!("{header} {line}"), || {
                    ensure!(
                        expected.as_ref().ok() == actual.as_ref().ok(),
                        "expected {expected:?}, got {actual:?}"
                    );
                    Ok(())
                });
            }
        }
    }
    tally.allow_refusals(MOST_REFUSED);
    Ok(())
}

/// iced-x86 knows some instructions that are too new for GNU as 2.40, or too odd.
pub(super) fn is_unknown(result: &Result<String, String>) -> bool {
    result.as_ref().is_err_and(|error| error.contains("no such instruction"))
}

pub(super) fn lines(mode: u8, is_intel: bool) -> Vec<String> {
    let mut writer = writing::Writer {
        random: Rng::with_seed(u64::from(mode) + u64::from(is_intel)),
        mode,
        is_intel,
    };
    let mut lines = BTreeSet::new();
    for mnemonic in Mnemonic::all() {
        for form in mnemonic.forms().iter().filter(|form| form.modes & mode != 0) {
            lines
                .extend((0..=SAMPLES).map(|sample| writer.line(mnemonic, form, sample == SAMPLES)));
        }
    }
    lines.into_iter().collect()
}

pub(super) struct Batch<'a> {
    setup: &'a Setup<'a>,
    pub header: String,
    width: &'static str,
}

impl<'a> Batch<'a> {
    pub fn new(setup: &'a Setup, mode: u8, is_intel: bool) -> Batch<'a> {
        let header =
            format!(".code{}; {}", mode * 8, if is_intel { ".intel_syntax noprefix" } else { "" });
        Batch { setup, header, width: if mode == 8 { "--64" } else { "--32" } }
    }

    pub fn results(&self, assembler: Assembler, lines: &[String]) -> Result<Results> {
        let size = if matches!(assembler, Assembler::Tenon) { BATCH } else { 10 * BATCH };
        let mut errors = BTreeMap::new();
        for (batch, lines) in lines.chunks(size).enumerate() {
            // GNU as gives up at some lines, and must be run again for those after them.
            let mut lines = lines.to_vec();
            while let found = self.errors(assembler, &lines)?
                && !found.is_empty()
            {
                ensure!(
                    found.keys().any(|&line| !lines[line].is_empty()),
                    "no line is at fault: {found:?}"
                );
                found.keys().for_each(|&line| lines[line].clear());
                errors.extend(found.into_iter().map(|(line, error)| (batch * size + line, error)));
            }
        }
        let good = lines
            .iter()
            .enumerate()
            .map(|(index, line)| if errors.contains_key(&index) { "int3" } else { line });
        let source = self.write(good)?;
        let object = assembler.assemble(self.setup, source.path(), &[self.width, "-W"])?;
        let text = &object.sections[".text"];
        let mut results: Results = text.data.chunks(SLOT).map(|slot| Ok(hex(slot))).collect();
        for (place, kind, target, addend) in &text.relocations {
            let place = *place as usize;
            results[place / SLOT]
                .iter_mut()
                .for_each(|text| *text += &format!(" {}:{kind}:{target}{addend:+}", place % SLOT));
        }
        errors.into_iter().for_each(|(line, error)| results[line] = Err(error));
        Ok(results)
    }

    /// The header shares the first line, so that line numbers are indices plus one.
    fn write<'l>(&self, lines: impl Iterator<Item = &'l str>) -> Result<tempfile::NamedTempFile> {
        let slot = |(line, end)| format!("{line}; .org {end}, 0xcc\n");
        let body: String = lines.zip((SLOT..).step_by(SLOT)).map(slot).collect();
        let file = tempfile::NamedTempFile::new_in(self.setup.scratch)?;
        fs::write(&file, format!("{}; {body}", self.header))?;
        Ok(file)
    }

    /// The first error of each line that has any, by the line's index.
    fn errors(&self, assembler: Assembler, lines: &[String]) -> Result<BTreeMap<usize, String>> {
        let source = self.write(lines.iter().map(String::as_str))?;
        let mut command = assembler.command(self.setup);
        let report = String::from_utf8(
            command.args([self.width, "-o", "/dev/null"]).arg(source.path()).output()?.stderr,
        )?;
        let marker = format!("{}:", source.path().display());
        let (mut errors, mut previous) = (BTreeMap::new(), "");
        for row in report.lines() {
            // GNU as puts the message after the place, and tenon in the row before it.
            let place = row.split_once(&marker).and_then(|(_, rest)| rest.split_once(':'));
            if let Some((Ok(line), rest)) = place.map(|(line, rest)| (line.parse::<usize>(), rest))
            {
                let message = if matches!(assembler, Assembler::Gnu) { rest } else { previous };
                if is_refusal(message) {
                    errors.entry(line - 1).or_insert_with(|| message.into());
                }
            }
            previous = row;
        }
        Ok(errors)
    }
}

/// A warning that GNU as would refuse the line counts as tenon's own refusal.
fn is_refusal(message: &str) -> bool {
    let is_warning = message.trim_start().to_lowercase().starts_with("warning");
    !is_warning || message.contains("GNU as refuses")
}

fn hex(slot: &[u8]) -> String {
    let length = slot.iter().rposition(|&byte| byte != 0xCC).map_or(0, |last| last + 1);
    slot[..length].iter().map(|byte| format!("{byte:02x}")).collect()
}
