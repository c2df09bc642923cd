//! The files in `cases/`, whose cases are set apart by empty lines.
//!
//! A case is a source whose comments say what it gives:
//!
//! - `;; -f FORMAT` or `;; -O0`, on its first line: how it is assembled. The usual is `bin`, `-Ox`.
//! - `;= BYTES`: the next bytes of a flat binary or of an object's sections. These are NASM's.
//! - `;> TEXT`: a relocation or a symbol of an object, as [`described`] words it.
//! - `;! TEXT` and `;? TEXT`: part of an error, or of a warning, for this line.

use std::path::Path;
use std::{fs, io};

use tenon_nasm::{Format, Host, Optimisation, Options, Output, assemble};
use tenon_object::{Home, Module, RelocationKind, Target};
use tenon_source::{Diagnostics, Origin, Severity, Sources, Text};

struct OneFile;

impl Host for OneFile {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        (path == "digits").then(|| Text::exact("0123456789")).ok_or(io::ErrorKind::NotFound.into())
    }

    fn working_folder(&self) -> Vec<u8> {
        b"/".to_vec()
    }
}

/// A diagnostic: its line, its mark in a case, and all its words.
type Said = (usize, &'static str, String);

fn run(text: &[u8], flags: &str) -> (Option<Output>, Vec<Said>) {
    let format = flags.split_whitespace().find_map(Format::named);
    let mut options = Options::new(format.unwrap_or(Format::BIN));
    if flags.contains("-O") {
        options.optimisation =
            if flags.contains("-O0") { Optimisation::None } else { Optimisation::Immediates };
    }
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file =
        sources.add("case.asm", Text::decode(Text::exact(text.to_vec())), Origin::Input).unwrap();
    let output = assemble(&file, &options, &mut OneFile, &mut sources, &mut diagnostics);
    let said = diagnostics.take().into_iter().map(|diagnostic| {
        let line =
            diagnostic.span().and_then(|span| sources.line_of(span)).map_or(1, |found| found.1);
        let mark = if diagnostic.severity() == Severity::Error { ";!" } else { ";?" };
        (line, mark, format!("{} {}", diagnostic.message(), diagnostic.helps().join(" ")))
    });
    (output.map(|finished| finished.product), said.collect())
}

fn described(module: &Module) -> Vec<String> {
    let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    let section = |index: u32| text(&module.sections[index as usize].name);
    let relocations = module.sections.iter().flat_map(|section| &section.relocations).map(|it| {
        let RelocationKind::Elf(kind) = it.kind else { panic!("{it:?} is not ELF's") };
        let target = match it.target {
            Target::Section(index) => section(index),
            Target::Symbol(index) => text(&module.symbols[index as usize].name),
            Target::None => "0".into(),
        };
        format!("at {} type {kind} {target}{:+}", it.address, it.addend)
    });
    let symbols = module.symbols.iter().map(|it| {
        let home = if let Home::Section(index) = it.home {
            section(index)
        } else {
            format!("{:?}", it.home)
        };
        let (binding, kind) = (it.attributes.binding, it.attributes.kind);
        format!("{} {home}+{} size {} {binding:?} {kind:?}", text(&it.name), it.value, it.size)
    });
    relocations.chain(symbols).collect()
}

fn check(case: &str, text: &[u8]) -> Result<(), String> {
    let marked = |mark: &'static str| {
        (1..)
            .zip(case.lines())
            .filter_map(move |(line, text)| Some((line, mark, text.split_once(mark)?.1.trim())))
    };
    let (output, said) = run(text, marked(";;").next().map_or("", |flags| flags.2));
    let mut expected: Vec<_> = marked(";!").chain(marked(";?")).collect();
    expected.sort();
    let is_it = |(said, wanted): (&Said, &(usize, &str, &str))| {
        (said.0, said.1) == (wanted.0, wanted.1) && said.2.contains(wanted.2)
    };
    if said.len() != expected.len() || !said.iter().zip(&expected).all(is_it) {
        return Err(format!("it says {said:#?}"));
    }
    let Some(output) = output else {
        return if marked(";!").count() > 0 { Ok(()) } else { Err("it fails in silence".into()) };
    };
    let sections = output.module.sections.iter().flat_map(|section| section.data.clone());
    let bytes: Vec<_> = if output.image.is_some() { output.bytes } else { sections.collect() };
    let bytes: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    if bytes != marked(";=").flat_map(|hex| hex.2.split(' ')).collect::<String>() {
        return Err(format!("it gives {bytes}"));
    }
    let described = described(&output.module);
    match marked(";>").find(|wanted| !described.iter().any(|found| found == wanted.2)) {
        Some(missing) => Err(format!("no {:?} in {described:#?}", missing.2)),
        None => Ok(()),
    }
}

fn cases() -> Vec<String> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let mut cases: Vec<_> =
        texts.flat_map(|text| text.split("\n\n").map(String::from).collect::<Vec<_>>()).collect();
    cases.sort();
    cases
}

#[test]
fn each_case_gives_what_it_says_however_it_is_saved() {
    let mut faults = String::new();
    for case in cases() {
        let saved_on_windows = format!("\u{feff}{}", case.trim_end().replace('\n', "\r\n"));
        if let Err(fault) =
            check(&case, case.as_bytes()).and_then(|()| check(&case, saved_on_windows.as_bytes()))
        {
            faults += &format!("\n{case}\n--> {fault}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

/// The `%if` needs an address that the jump moves.
const IN_WHOLE_PASSES: &str = "jmp far_off\n%if $ - $$\n%endif\nfar_off:\n";

#[test]
fn a_long_chain_of_equates_takes_few_whole_passes() {
    const LINKS: u32 = 5000;
    let chain: String = (0..LINKS).map(|at| format!("n{at} equ n{} + 1\n", at + 1)).collect();
    let text = format!("{IN_WHOLE_PASSES}dd n0\n{chain}n{LINKS}");
    let (output, _) = run(format!("{text} equ $ - $$").as_bytes(), "");
    assert_eq!(output.unwrap().bytes[2..], (LINKS + 6).to_le_bytes());
    let (_, said) = run(format!("{text} equ n0").as_bytes(), "");
    assert!(said[0].2.contains("defined by itself"), "{said:?}");
}

#[test]
fn a_loop_of_errors_ends_with_its_own_error_in_whole_passes() {
    let text = format!("{IN_WHOLE_PASSES}%rep 100000000\nmvo ax, 1\n%endrep");
    let (_, said) = run(text.as_bytes(), "");
    assert!(
        matches!(&said[..], [(6, _, error)] if error.contains("did you mean mov?")),
        "{said:?}"
    );
}

/// Only a long source has its lines remembered, by the preprocessor and by the assembler.
#[test]
fn a_repeated_line_follows_the_macros_and_the_mode_of_its_place() {
    let lines = "mov ax, value\n".repeat(5000);
    let text = format!("%define value 1\n{lines}%define value 2\n{lines}bits 32\n{lines}");
    let expected =
        [&[0xB8, 1, 0][..], &[0xB8, 2, 0], &[0x66, 0xB8, 2, 0]].map(|it| it.repeat(5000));
    assert!(run(text.as_bytes(), "").0.unwrap().bytes == expected.concat());
}

#[test]
fn mangled_cases_give_output_or_an_error() {
    let (cases, mut random) = (cases(), fastrand::Rng::with_seed(6));
    let words: Vec<_> =
        cases.iter().flat_map(|case| case.split_inclusive([' ', ',', '\n'])).collect();
    for _ in 0..4000 {
        let case = random.choice(&cases).unwrap();
        let mut parts: Vec<_> = case.split_inclusive([' ', ',', '\n', '[', '+']).collect();
        for _ in 0..random.u8(1..4) {
            let at = random.usize(..parts.len());
            parts[at] = if random.bool() { random.choice(&words).unwrap() } else { "" };
        }
        let text = parts.concat();
        // A mangled count can ask for a gigabyte.
        if text.contains("0x")
            && ["times", "res", "dup", "start", "align"].iter().any(|word| text.contains(word))
        {
            continue;
        }
        let (output, said) =
            run(text.as_bytes(), random.choice(["bin", "elf32", "elf64"]).unwrap());
        assert_eq!(output.is_none(), said.iter().any(|said| said.1 == ";!"), "{text}");
    }
}
