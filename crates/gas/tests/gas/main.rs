//! The cases in `tests/cases`, whose bytes and relocations are those that GNU as 2.40 gives.
//!
//! A blank line ends a case. Comments in it say how to assemble it and what to expect:
//!
//! - `#:` flags, and the section to look at if that is not `.text`
//! - `#=` the section's bytes
//! - `#@` a relocation: its place, type, target and addend
//! - `#?` a phrase of a warning, without which there may be none
//! - `#!` a phrase of an error
//!
//! Where a warning says that GNU as refuses a line, the bytes are those of its usual spelling.

use std::path::{Path, PathBuf};

use tenon_gas::{Host, Options, StabsStyle};
use tenon_object::{Architecture, Module, Relocation, RelocationKind, Target};
use tenon_source::{Diagnostic, Diagnostics, Origin, Sources, Text};

const FILES: [&str; 7] = [
    include_str!("../cases/debug.s"),
    include_str!("../cases/data.s"),
    include_str!("../cases/encoding.s"),
    include_str!("../cases/expressions.s"),
    include_str!("../cases/instructions.s"),
    include_str!("../cases/macros.s"),
    include_str!("../cases/refusals.s"),
];

fn cases() -> impl Iterator<Item = &'static str> {
    FILES.iter().flat_map(|file| file.split("\n\n"))
}

#[test]
fn each_case_gives_what_it_says() {
    cases().for_each(|case| check(case, case));
}

#[test]
fn line_ends_make_no_difference() {
    cases().for_each(|case| check(case, &case.replace('\n', "\r\n")));
}

#[test]
fn a_mangled_case_gives_a_module_or_an_error() {
    let cases: Vec<_> = cases().filter(|case| !case.contains("256 MiB")).collect();
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [case, other] = [(); 2].map(|()| cases[rng.usize(..cases.len())]);
        let mut text = case.as_bytes().to_vec();
        for _ in 0..3 {
            let (at, from) = (rng.usize(..=text.len()), rng.usize(..other.len()));
            let piece = &other.as_bytes()[from..other.len().min(from + rng.usize(..12))];
            text.splice(at..text.len().min(at + rng.usize(..4)), piece.iter().copied());
        }
        let (module, diagnostics) = assemble(text, &options(case));
        assert!(module.is_some() || diagnostics.has_errors(), "seed {seed}");
    }
}

fn check(case: &str, text: &str) {
    let (module, mut diagnostics) = assemble(text.into(), &options(case));
    let said = format!("{:?}", diagnostics.take());
    let mut phrases = notes(case, "#! ").chain(notes(case, "#? ")).peekable();
    assert_eq!(phrases.peek().is_none(), said == "[]", "{case}\n{said}");
    assert!(phrases.all(|phrase| said.contains(phrase)), "{case}\n{said}");
    assert_eq!(module.is_none(), case.contains("#! "), "{case}\n{said}");
    let Some(module) = module else { return };

    let name = words(case, "#: ").find(|word| word.starts_with('.')).unwrap_or(".text");
    let section = module.sections.iter().find(|section| section.name == name.as_bytes()).unwrap();
    let bytes: Vec<_> = section.data.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(bytes, words(case, "#= ").collect::<Vec<_>>(), "{case}");
    let expected: Vec<_> = notes(case, "#@ ").map(|note| relocation(note, &module)).collect();
    assert_eq!(section.relocations, expected, "{case}");
}

fn notes<'a>(case: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    case.lines().filter_map(move |line| line.strip_prefix(mark))
}

fn words<'a>(case: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    notes(case, mark).flat_map(str::split_ascii_whitespace)
}

fn options(case: &str) -> Options {
    let mut options = Options::new(Architecture::X86_64);
    for flag in words(case, "#: ").filter(|word| word.starts_with('-')) {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--32", _) => options.architecture = Architecture::X86,
            ("--x32", _) => options.architecture = Architecture::X32,
            ("-g", _) => (options.debug_info, options.dwarf_version) = (true, 2),
            ("--gstabs", _) => options.stabs = Some(StabsStyle::Plain),
            ("-march", name) => options.processor = Some(name.into()),
            ("-mtune", name) => options.tuning = Some(name.into()),
            _ => panic!("no case has {flag}"),
        }
    }
    options
}

fn relocation(note: &str, module: &Module) -> Relocation {
    let [place, kind, name, addend] = note.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{note} is not a relocation")
    };
    let section = module.sections.iter().position(|section| section.name == name.as_bytes());
    let symbol = module.symbols.iter().position(|symbol| symbol.name == name.as_bytes());
    let kind = tenon_x86::relocation_named(kind.as_bytes(), module.architecture).unwrap();
    Relocation {
        address: place.parse().unwrap(),
        kind: RelocationKind::Elf(kind),
        target: match section {
            Some(index) => Target::Section(index as u32),
            None => Target::Symbol(symbol.unwrap() as u32),
        },
        addend: addend.parse().unwrap(),
    }
}

fn assemble(text: Vec<u8>, options: &Options) -> (Option<Module>, Diagnostics) {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = sources.add("case.s", Text::exact(text), Origin::Input).unwrap();
    let module =
        tenon_gas::assemble(&[file], options, &mut NoFiles, &mut sources, &mut diagnostics);
    (module, diagnostics)
}

struct NoFiles;

impl Host for NoFiles {
    fn include(&mut self, name: &Path) -> Result<(PathBuf, Text), Diagnostic> {
        Err(Diagnostic::error(format!("cannot find {}", name.display())))
    }

    fn print(&mut self, _: &[u8]) {}

    fn working_folder(&self) -> Vec<u8> {
        b"/".to_vec()
    }
}
