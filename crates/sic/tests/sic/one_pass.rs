//! One pass and two leave the same memory.

use fastrand::Rng;
use tenon_sic::{Dialect, Model, Options};

use crate::cases;
use crate::support::{Job, object_text};

const LABELS: usize = 12;

/// The memory after the object file has been written, read and loaded.
fn memory(source: &str, options: Options, at: Option<u64>) -> Option<(Vec<u8>, u64)> {
    let mut job = Job::default();
    let object = object_text(&job.assemble(source, options)?.module);
    let module = job.read(object).expect("an object reads back");
    job.link(&[module], at).map(|image| (image.data, image.entry))
}

/// Says whether both accept the source.
fn agree(source: &str, options: Options, at: Option<u64>) -> bool {
    let plain = Options { listing: false, explanation: false, keep_symbols: false, ..options };
    let [two, one] =
        [false, true].map(|one_pass| memory(source, Options { one_pass, ..plain }, at));
    let are_accepted = one.is_some() && two.is_some();
    assert!(!are_accepted || one == two, "{source}");
    are_accepted
}

/// Every label is defined, at some line.
pub fn random_program(rng: &mut Rng, model: Model) -> String {
    const BOTH: &[&str] = &[
        "LDA ?",
        "STCH ?,X",
        "J ?+3",
        "JSUB ?",
        "WORD ?",
        "WORD ?-?,7",
        "BYTE C'abcde'",
        "RESW 2",
        "LDA =C'xyz'",
        "LDA =?",
        "LTORG",
        "RSUB",
        "COMP N",
        "BYTE N",
    ];
    const XE: &[&str] = &[
        "+LDT ?",
        "LDB #?",
        "J @?",
        "RMO R,Q",
        "SHIFTL R,N",
        "LDA #N",
        "FIX",
        "BASE ?",
        "+LDA ?,I",
    ];
    const RARE: &[&str] = &["RESB 2100", "ORG *-2", "ORG *+4", "RESB N"];
    let mut lines = Vec::new();
    for index in 0..3 * LABELS {
        let kinds = match rng.u8(..40) {
            0 => RARE,
            1..16 if model == Model::Xe => XE,
            _ => BOTH,
        };
        let parts = kinds[rng.usize(..kinds.len())].split('?');
        let text = parts.map(String::from).reduce(|a, b| format!("{a}L{}{b}", rng.usize(..LABELS)));
        let label = if index % 3 == 0 { format!("L{}", index / 3) } else { String::new() };
        lines.push(format!("{label} {}\n", text.unwrap_or_default()));
    }
    for equate in ["N EQU 5\n", "R EQU S\n", "Q EQU T\n", "I EQU X\n"] {
        lines.insert(rng.usize(..lines.len()), equate.into());
    }
    format!("P START {}\n{} END L1\n", if rng.bool() { "0" } else { "40H" }, lines.concat())
}

#[test]
fn random_programs_load_alike() {
    let mut compared = 0;
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let model = if seed % 3 == 0 { Model::Sic } else { Model::Xe };
        let dialect = (seed % 3 == 1).then_some(Dialect::SicTools);
        let source = random_program(&mut rng, model);
        let at = source.starts_with("P START 0\n").then_some(0x120);
        compared +=
            usize::from(agree(&source, Options { model, dialect, ..Options::default() }, at));
    }
    assert!(compared > 300, "only {compared} programs were accepted");
}

#[test]
fn the_cases_load_alike() {
    let cases = cases::all();
    let compared = cases.iter().filter(|(_, source)| agree(source, cases::options(source), None));
    assert!(compared.count() > 20);
}
