//! The cases in `tests/cases`. A blank line ends one. `;=` gives the bytes of its line, and `;!` a
//! phrase of the error on its line.

use crate::support::{bytes, link, object};

const FILES: [&str; 3] = [
    include_str!("../cases/expressions.asm"),
    include_str!("../cases/layout.asm"),
    include_str!("../cases/rules.asm"),
];

fn cases() -> impl Iterator<Item = &'static str> {
    FILES.iter().flat_map(|file| file.split("\n\n"))
}

fn notes<'a>(case: &'a str, mark: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    (1..).zip(case.lines()).filter_map(move |(line, text)| Some((line, text.split_once(mark)?.1)))
}

fn check(case: &str, text: &str) {
    match bytes(text) {
        Ok(bytes) => {
            let written: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let wanted: String = notes(case, ";= ").map(|note| note.1.replace(' ', "")).collect();
            assert!(written == wanted && !case.contains(";! "), "{case}\n{written}");
        }
        Err(said) => {
            let wanted: Vec<_> = notes(case, ";! ").collect();
            let agree = |(said, wanted): (&(usize, String), &(usize, &str))| {
                said.0 == wanted.0 && said.1.contains(wanted.1)
            };
            let are_same = said.len() == wanted.len() && said.iter().zip(&wanted).all(agree);
            assert!(are_same, "{case}\n{said:#?}");
        }
    }
}

#[test]
fn each_case_gives_what_it_says() {
    cases().for_each(|case| check(case, case));
}

#[test]
fn the_way_of_saving_makes_no_difference() {
    for case in cases() {
        check(case, &format!("\u{FEFF}{}", case.replace('\n', "\r\n")));
        check(case, &case.replace('\n', " \t; ж\r"));
    }
}

#[test]
fn an_object_links_to_the_bytes_of_its_source() {
    for case in cases().filter(|case| !case.contains(";! ")) {
        assert_eq!(link(&[&object(case).unwrap()]), bytes(case), "{case}");
    }
}

#[test]
fn a_mangled_case_gives_bytes_or_an_error() {
    let cases: Vec<_> = cases().filter(|case| !case.contains("<<")).collect();
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [case, other] = [(); 2].map(|()| cases[rng.usize(..cases.len())]);
        let mut text = case.as_bytes().to_vec();
        for _ in 0..2 {
            let (at, from) = (rng.usize(..=text.len()), rng.usize(..other.len()));
            let piece = &other.as_bytes()[from..other.len().min(from + rng.usize(..8))];
            text.splice(at..text.len().min(at + rng.usize(..4)), piece.iter().copied());
        }
        let text = String::from_utf8_lossy(&text);
        if let (Ok(bytes), Ok(object)) = (bytes(&text), object(&text)) {
            assert_eq!(link(&[&object]), Ok(bytes), "{text}");
        }
    }
}
