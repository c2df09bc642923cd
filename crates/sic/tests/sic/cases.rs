//! Runs the sources in `tests/cases`. A file holds several, each after a line `.- its title`, and
//! each source holds what is expected of it in comments:
//!
//! | comment | meaning |
//! |---|---|
//! | `.= HEX` | the bytes of this line's statement |
//! | `.! TEXT`, `.? TEXT` | an error or a warning on this line, which contains the text |
//! | `.> RECORD` | the next line of the object file |
//! | `.# TEXT` | a line of the listing |
//! | `.@ TEXT` | a line of the explanation |
//! | `.: A=HEX ...` | registers after a run, with `out` for what it wrote |
//! | `.* TEXT` | the run faults at this line, with this text |
//! | `.% sic`, `.% beck`, `.% sictools`, `.% one-pass` | what to ask for |

use std::fs;
use std::path::Path;

use tenon_core::{BitField, Encoding};
use tenon_machine::{Machine, Stop};
use tenon_object::Module;
use tenon_sic::{Dialect, Model, Options, Simulator};

use crate::support::{Job, Tape, object_text, registers};

/// Every case: its name and its source.
pub fn all() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut cases = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        for case in fs::read_to_string(&path).unwrap().split(".- ").skip(1) {
            let (title, source) = case.split_once('\n').unwrap();
            cases.push((format!("{}: {title}", path.display()), source.to_owned()));
        }
    }
    cases.sort();
    cases
}

pub fn options(source: &str) -> Options<'static> {
    let asks = |word| notes(source, ".%").any(|(_, text)| text == word);
    let dialects = [("beck", Dialect::Beck), ("sictools", Dialect::SicTools)];
    Options {
        model: if asks("sic") { Model::Sic } else { Model::Xe },
        dialect: dialects.into_iter().find(|&(word, _)| asks(word)).map(|(_, dialect)| dialect),
        one_pass: asks("one-pass"),
        listing: true,
        explanation: true,
        encodings: true,
        keep_symbols: true,
        ..Options::default()
    }
}

#[test]
fn each_case_gives_what_it_expects() {
    let failure =
        |(name, source): (String, String)| Some(format!("{name}: {}", check(&source).err()?));
    let failures: Vec<_> = all().into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for (name, source) in all() {
        let object = |saved: &[u8]| {
            let options = Options {
                listing: false,
                explanation: false,
                keep_symbols: false,
                ..options(&source)
            };
            Job::default().assemble(saved, options).map(|made| object_text(&made.module))
        };
        let utf16 = format!("\u{FEFF}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms: [Vec<u8>; 7] = [
            source.replace('\n', "\r\n").into(),
            source.replace('\n', "\r").into(),
            source.replace('\n', " \t\n").into(),
            source.trim_end().into(),
            format!("\u{FEFF}{source}").into(),
            [b". \xE8\xF0\xFF\n", source.as_bytes(), b"\x1A"].concat(),
            utf16,
        ];
        let full = Job::default().assemble(&source, options(&source));
        let expected = full.map(|made| object_text(&made.module));
        for (index, form) in forms.iter().enumerate() {
            assert_eq!(object(form), expected, "{name}, form {index}");
        }
    }
}

#[test]
fn expanded_macros_assemble_to_the_same_object() {
    for (name, source) in all().into_iter().filter(|(name, _)| name.contains("macros.asm")) {
        let (mut job, options) = (Job::default(), options(&source));
        let Some(made) = job.assemble(&source, options) else { continue };
        let file = job.sources.files()[0].clone();
        let expanded = tenon_sic::expand(&file, &mut job.sources, &mut job.diagnostics).unwrap();
        let again = job.assemble(expanded, options).map(|again| object_text(&again.module));
        assert_eq!(again, Some(object_text(&made.module)), "{name}");
    }
}

#[test]
fn an_encoding_has_the_fields_and_the_other_steps() {
    let source = "P START 0\n LDA #5\n RMO S,A\n WORD 7\n";
    let made = Job::default().assemble(source, options(source)).unwrap();
    let [load, copy, word] = &made.explanation.unwrap().encodings[..] else { panic!("not three") };
    let fields = |encoding: &Encoding| {
        let field = |it: &BitField| format!("{} {} {}", it.name, it.bits, it.meaning);
        encoding.fields.iter().map(field).collect::<Vec<_>>().join("|")
    };
    let wanted =
        "opcode 000000 LDA|n 0 |i 1 immediate|x 0 |b 0 |p 0 |e 0 |displacement 000000000101 005";
    assert_eq!(fields(load), wanted);
    assert_eq!(fields(copy), "opcode 10101100 RMO|r1 0100 S is register 4|r2 0000 A is register 0");
    let (first, second) = ("RMO is opcode AC, in format 2", "S is register 4, and A is register 0");
    assert_eq!(copy.steps, [first, second, "000003 holds AC40"]);
    assert_eq!((&*fields(word), &*word.steps.concat()), ("", "000005 holds 000007"));
}

/// The line and the text of each comment that starts with `mark`.
fn notes<'a>(source: &'a str, mark: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    (1..).zip(source.lines()).filter_map(move |(number, line)| {
        let (_, rest) = line.split_once(&format!("{mark} "))?;
        Some((number, rest.split("  .").next()?.trim_end()))
    })
}

fn same<T: PartialEq + std::fmt::Debug>(found: T, wanted: T) -> Result<(), String> {
    if found == wanted { Ok(()) } else { Err(format!("found {found:?}, wanted {wanted:?}")) }
}

fn check(source: &str) -> Result<(), String> {
    let mut job = Job::default();
    let made = job.assemble(source, options(source));
    let mut said = job.said();
    for (mark, severity) in [(".!", "Error"), (".?", "Warning")] {
        for (line, text) in notes(source, mark) {
            let is_it = |(at, words): &(usize, String)| {
                *at == line && words.starts_with(severity) && words.contains(text)
            };
            let found = said.iter().position(is_it);
            said.remove(found.ok_or_else(|| format!("line {line} lacks {text:?} in {said:?}"))?);
        }
    }
    same(said, Vec::new())?;
    let Some(made) = made else { return same(notes(source, ".!").count() > 0, true) };
    for (line, hex) in notes(source, ".=") {
        same((line, &bytes_of_line(&job, &made.module, line)[..]), (line, hex))?;
    }
    let records: Vec<_> = notes(source, ".>").map(|(_, record)| record).collect();
    if !records.is_empty() {
        same(object_text(&made.module).lines().map(str::trim_end).collect(), records)?;
    }
    for (mark, page) in [(".#", made.listing), (".@", made.explanation.map(|it| it.text))] {
        let page = page.unwrap_or_default();
        let is_there = |text| page.lines().any(|line| line.trim() == text);
        if let Some((_, text)) = notes(source, mark).find(|&(_, text)| !is_there(text)) {
            return Err(format!("{text:?} is not in\n{page}"));
        }
    }
    check_run(source, &mut job, made.module)
}

/// The bytes of the first piece on a line. A literal is a later one.
fn bytes_of_line(job: &Job, module: &Module, line: usize) -> String {
    let pieces = module.sections.iter().flat_map(|s| s.pieces.iter().map(move |piece| (s, piece)));
    let on_line = pieces.filter(|(_, piece)| job.sources.line_of(piece.span).unwrap().1 == line);
    on_line.take(1).map(|(section, piece)| hexadecimal(&section.data[piece.data.clone()])).collect()
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

fn check_run(source: &str, job: &mut Job, module: Module) -> Result<(), String> {
    let (wanted, fault): (Vec<_>, _) = (notes(source, ".:").collect(), notes(source, ".*").next());
    if wanted.is_empty() && fault.is_none() {
        return Ok(());
    }
    let image = job.link(&[module], None).ok_or_else(|| format!("{:?}", job.said()))?;
    let mut machine = Simulator::new(&image, options(source).model);
    let mut tape = Tape { input: b"ab".to_vec().into(), output: Vec::new() };
    match (machine.run(1_000_000, &mut tape), fault) {
        (Stop::Halted, None) => {}
        (Stop::Fault(incident), Some((line, text))) if incident.message.contains(text) => {
            let piece = image.pieces.iter().find(|piece| piece.address == incident.address);
            same(piece.map(|piece| job.sources.line_of(piece.span).unwrap().1), Some(line))?;
        }
        (stop, _) => return Err(format!("the run ended with {stop:?}")),
    }
    let mut state: Vec<_> =
        registers(&machine).iter().map(|(name, bits)| format!("{name}={bits:X}")).collect();
    state.push(format!("out={}", hexadecimal(&tape.output)));
    let mut wanted = wanted.iter().flat_map(|(_, text)| text.split(' '));
    match wanted.find(|fact| !state.iter().any(|held| held == fact)) {
        Some(fact) => Err(format!("{fact} is not among {state:?}")),
        None => Ok(()),
    }
}
