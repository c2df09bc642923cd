//! The textbook's figures, record for record; SicTools' objects, byte for byte; and their runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Setup, Tally};
use crate::project::{command, files_in, output_of};

/// SicTools takes this program's `EQU *` for a number, so its object is only for running.
const MISASSEMBLED: &str = "isort";
/// Records that SicTools gets wrong in other programs, and what they should be.
const CORRECTIONS: [(&str, &str, &str); 2] = [
    // The length stops at the last statement, short of room that was reserved before an ORG.
    ("org", "Hnull  000000001101\n", "Hnull  000000002000\n"),
    // `+LDT #size` holds a number, which must not be relocated.
    ("primes", "M00000505\n", ""),
];

pub fn textbook(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let folder = setup.outside.join("sic/textbook");
    for source in files_in(&folder, "asm")?.iter().filter(|it| it.with_extension("obj").exists()) {
        tally.case(source.display(), || {
            let mut asm = command(setup.tenon, &[&"asm", source, &"-o", &"-"]);
            same_text(
                &output_of(asm.args(machine(source)).args(passes(source)))?,
                &source.with_extension("obj"),
            )
        });
    }
    for (figure, extension) in [("3.8", "asm"), ("3.8", "obj"), ("3.12", "obj")] {
        tally.case(format!("figure {figure} linked from .{extension}"), || {
            let mut link = command(setup.tenon, &[&"link", &"--at", &"0x4000", &"-o", &"-"]);
            link.args(
                ["a", "b", "c"].map(|p| folder.join(format!("fig{figure}-prog{p}.{extension}"))),
            );
            same_text(&output_of(&mut link)?, &folder.join("fig3.8-at-4000.obj"))
        });
    }
    Ok(())
}

pub fn sictools(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let sources = files_in(&setup.outside.join("sic/sictools"), "asm")?;
    for source in sources.iter().filter(|path| stem(path) != MISASSEMBLED) {
        tally.case(source.display(), || {
            let ours = output_of(&mut command(setup.tenon, &[&"asm", source, &"-o", &"-"]))?;
            let ours = sections(&String::from_utf8(ours)?)?;
            let corrections = CORRECTIONS.iter().filter(|(name, ..)| *name == stem(source));
            let theirs = fs::read_to_string(source.with_extension("obj"))?;
            let theirs =
                corrections.fold(theirs, |text, (_, wrong, right)| text.replace(wrong, right));
            let theirs = sections(&theirs)?;
            ensure!(ours == theirs, "tenon has\n{ours:X?}\nand SicTools\n{theirs:X?}");
            Ok(())
        });
    }
    Ok(())
}

/// Each program runs from its source and from the other tool's object.
pub fn run(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (book, tools) = (setup.outside.join("sic/textbook"), setup.outside.join("sic/sictools"));
    let objects = files_in(&book, "obj")?;
    for object in objects.iter().filter(|path| !stem(path).starts_with("fig3")) {
        for program in [&object.with_extension("asm"), object] {
            tally.case(program.display(), || {
                copies(setup, program, ["F1", "05"], &book.join("copy"))
            });
        }
    }
    let macros = book.join("macros.asm");
    tally.case(macros.display(), || {
        prints(setup, std::slice::from_ref(&macros), &macros.with_extension("out"))
    });
    for expected in files_in(&tools, "out")? {
        for extension in ["asm", "obj"] {
            let program = expected.with_extension(extension);
            tally.case(program.display(), || match stem(&expected) {
                MISASSEMBLED => copies(setup, &program, ["BB", "CC"], &expected),
                "factorial" => {
                    let parts = ["main", "fact", "print", "stack"];
                    let parts =
                        parts.map(|part| tools.join(format!("factorial-{part}.{extension}")));
                    prints(setup, &parts, &expected)
                }
                _ => prints(setup, std::slice::from_ref(&program), &expected),
            });
        }
    }
    Ok(())
}

/// Every source leaves the same memory after one pass as after two, or is told why it needs two.
pub fn one_pass(setup: &Setup, tally: &mut Tally) -> Result<()> {
    for source in corpus(setup, "asm")? {
        tally.case(source.display(), || {
            let mut asm = command(setup.tenon, &[&"asm", &source, &"-o", &"-"]);
            let two = String::from_utf8(output_of(asm.args(machine(&source)))?)?;
            match output_of(asm.arg("--one-pass")) {
                Ok(one) => {
                    ensure!(sections(&String::from_utf8(one)?)? == sections(&two)?, "they differ")
                }
                Err(error) => ensure!(format!("{error:#}").contains("one pass cannot"), error),
            }
            Ok(())
        });
    }
    Ok(())
}

/// Every object gives a source that assembles to its bytes.
pub fn disassembled(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let source = setup.scratch.join("disassembled.asm");
    for object in corpus(setup, "obj")? {
        tally.case(object.display(), || {
            output_of(&mut command(setup.tenon, &[&"dis", &object, &"-o", &source]))?;
            let ours = output_of(&mut command(setup.tenon, &[&"asm", &source, &"-o", &"-"]))?;
            let bytes = |object: &str| -> Result<Vec<_>> {
                Ok(sections(object)?.into_iter().map(|section| section.bytes).collect())
            };
            let theirs = bytes(&fs::read_to_string(&object)?)?;
            ensure!(bytes(&String::from_utf8(ours)?)? == theirs, "the bytes differ");
            Ok(())
        });
    }
    Ok(())
}

fn corpus(setup: &Setup, extension: &str) -> Result<Vec<PathBuf>> {
    let files = |folder| files_in(&setup.outside.join(folder), extension);
    Ok([files("sic/textbook")?, files("sic/sictools")?].concat())
}

/// Runs a program that reads the `.in` beside `data` from one device and writes its `.out` to another.
fn copies(setup: &Setup, program: &Path, [from, to]: [&str; 2], data: &Path) -> Result<()> {
    let written = setup.scratch.join("written");
    fs::write(&written, "")?;
    let input = format!("--device={from}={}", data.with_extension("in").display());
    let output = format!("--device={to}={}", written.display());
    let mut run = command(setup.tenon, &[&"run", &program, &input, &output, &"--steps=100000000"]);
    output_of(run.args(machine(program)).args(passes(program)))?;
    same_text(&fs::read(written)?, &data.with_extension("out"))
}

fn prints(setup: &Setup, program: &[PathBuf], expected: &Path) -> Result<()> {
    let mut run = command(setup.tenon, &[&"run", &"--steps=100000000"]);
    if let Ok(input) = File::open(expected.with_extension("in")) {
        run.stdin(input);
    }
    same_text(&output_of(run.args(program))?, expected)
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn machine(path: &Path) -> &'static [&'static str] {
    if ["fig2.1", "fig2.18"].contains(&stem(path)) { &["-m", "sic"] } else { &[] }
}

fn passes(path: &Path) -> Option<&'static str> {
    (stem(path) == "fig2.18").then_some("--one-pass")
}

fn same_text(ours: &[u8], expected: &Path) -> Result<()> {
    ensure!(ours == fs::read(expected)?, "tenon gives\n{}", String::from_utf8_lossy(ours));
    Ok(())
}

/// What a section means, however its records are split and ordered.
#[derive(Debug, Default, PartialEq)]
struct Section {
    header: String,
    exports: BTreeSet<String>,
    imports: BTreeSet<String>,
    bytes: BTreeMap<usize, String>,
    modifications: BTreeSet<String>,
    entry: String,
}

/// A reader that shares nothing with tenon's, for records in their exact columns.
fn sections(object: &str) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    let cut = |text: &str, width: usize| -> Vec<String> {
        text.as_bytes().chunks(width).map(|field| String::from_utf8_lossy(field).into()).collect()
    };
    for (letter, rest) in object.lines().filter_map(|line| line.split_at_checked(1)) {
        if letter == "H" {
            sections.push(Section { header: rest.into(), ..Section::default() });
        }
        let section = sections.last_mut().context("no H record")?;
        match letter {
            "D" => section.exports.extend(cut(rest, 12)),
            "R" => section.imports.extend(cut(rest, 6)),
            "T" => {
                let (head, bytes) = rest.split_at_checked(8).context("a short T record")?;
                ensure!(
                    2 * usize::from_str_radix(&head[6..], 16)? == bytes.len(),
                    "a wrong length"
                );
                section.bytes.extend((usize::from_str_radix(&head[..6], 16)?..).zip(cut(bytes, 2)));
            }
            "M" => {
                let own_name = format!("+{}", section.header.get(..6).unwrap_or_default().trim());
                let record = rest.trim_end();
                section
                    .modifications
                    .insert(record.strip_suffix(&own_name).unwrap_or(record).into());
            }
            "E" => section.entry = rest.into(),
            "H" | "." => {}
            _ => bail!("an unknown record {letter}{rest}"),
        }
    }
    Ok(sections)
}
