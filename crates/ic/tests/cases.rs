//! The programs of `cases/`, which hold their own expectations, and the names that an editor gets.
//!
//! A line that ends in `//! TEXT` must get a diagnostic whose message or help has that text, and no
//! other line may get one. A line of `////` starts another program.

use std::fs;
use std::path::Path;

use tenon_ic::{LIBRARY, NameKind, names, with_program};
use tenon_source::{Diagnostics, Origin, Sources, Text};

/// The line and the words of each diagnostic.
fn said_about(program: &str) -> Vec<(usize, String)> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = sources.add("case.ic", Text::exact(program.to_owned()), Origin::Input).unwrap();
    let is_accepted = with_program(&file, &LIBRARY, &mut diagnostics, |_| ()).is_some();
    assert_eq!(is_accepted, !diagnostics.has_errors());
    let said = diagnostics.take().into_iter().map(|it| {
        let line = sources.locate(it.span().unwrap()).unwrap().line;
        (line, format!("{} ({})", it.message(), it.helps().join("; ")))
    });
    said.collect()
}

#[test]
fn each_case_gets_the_diagnostics_that_it_names() {
    let (mut faults, mut checked) = (String::new(), 0);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        let (path, mut lines_before) = (entry.unwrap().path(), 0);
        for program in fs::read_to_string(&path).unwrap().split("////\n") {
            let said = said_about(program.trim_end());
            for (number, line) in (1..).zip(program.lines()) {
                let here: Vec<_> =
                    said.iter().filter(|it| it.0 == number).map(|it| &it.1).collect();
                let wanted: Vec<_> = line.split("//! ").skip(1).map(str::trim).collect();
                if here.len() != wanted.len()
                    || here.iter().zip(&wanted).any(|(a, b)| !a.contains(b))
                {
                    faults += &format!("{}:{}: {here:?}\n", path.display(), lines_before + number);
                }
                checked += wanted.len();
            }
            lines_before += program.lines().count() + 1;
        }
    }
    assert!(checked > 100 && faults.is_empty(), "{faults}");
}

#[test]
fn the_end_of_the_file_is_on_the_line_after_the_last_line_feed() {
    for (program, line) in [("class A {", 1), ("class A {\n", 2), ("class A {\r\n\r\r\n\n", 4)] {
        assert_eq!(said_about(program).iter().map(|it| it.0).collect::<Vec<_>>(), [line]);
    }
}

#[test]
fn a_half_typed_program_has_its_names() {
    let text = "class A { int size; }
        class B extends A { void grow(int by) { A other = new ; size = other.size + by; other.";
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = sources.add("half.ic", Text::exact(text), Origin::Input).unwrap();
    let names = names(&file, &mut diagnostics);
    assert_eq!(diagnostics.take().len(), 1);
    let meanings = names.uses.iter().map(|it| &names.declarations[it.declaration]);
    let meanings: Vec<_> = meanings.map(|it| (it.kind, &it.description[..])).collect();
    let (class, field) = ((NameKind::Class, "class A"), (NameKind::Field, "int A.size"));
    let (local, parameter) = ((NameKind::Local, "A other"), (NameKind::Parameter, "int by"));
    assert_eq!(meanings, [class, class, field, local, field, parameter]);
}

/// Programs with tokens dropped, doubled and exchanged get an answer, and never a panic.
#[test]
fn spoiled_programs_are_answered() {
    let text = include_str!("cases/right.ic");
    let words: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500 {
        let mut words = words.clone();
        for _ in 0..random.usize(1..6) {
            let [one, other] = [(); 2].map(|()| random.usize(..words.len()));
            words[one] = if random.bool() { "" } else { words[other] };
        }
        let text = Text::exact(words.concat());
        let file = Sources::default().add("spoiled.ic", text, Origin::Input).unwrap();
        let mut diagnostics = Diagnostics::default();
        let names = names(&file, &mut diagnostics);
        assert!(names.uses.iter().all(|it| it.declaration < names.declarations.len()));
        refused += if diagnostics.has_errors() { 1 } else { 0 };
    }
    assert!(refused > 300, "{refused}");
}
