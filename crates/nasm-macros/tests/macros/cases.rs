//! Runs the files of `tests/cases`. A case starts at `;; title`. Each `;=` line is a line of its output,
//! each `;!` an error and each `;?` the class of a warning; any other is a failure.
//!
//! The output of all but `differences.asm` and `errors.asm` is also NASM's, as `cargo xtask conform` checks.

use tenon_nasm_macros::Options;

use crate::host::TestHost;

const FILES: [&str; 5] = [
    include_str!("../cases/conditions.asm"),
    include_str!("../cases/differences.asm"),
    include_str!("../cases/multi.asm"),
    include_str!("../cases/single.asm"),
    include_str!("../cases/standard.asm"),
];

fn cases(files: &[&'static str]) -> impl Iterator<Item = String> {
    files.iter().flat_map(|file| file.split(";; ").skip(1)).map(|case| format!(";; {case}"))
}

/// All that comes of a source, in the form of a case's last lines.
pub fn outcome(source: impl Into<Vec<u8>>) -> Vec<String> {
    let mut host = TestHost::default();
    let text = host.start(source, Options::default()).text(&mut host);
    let text = String::from_utf8_lossy(&text);
    (text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("%line")))
        .map(|line| format!(";= {line}"))
        .chain(host.errors.iter().map(|error| format!(";! {}", error.message())))
        .chain(host.warnings.iter().map(|class| format!(";? {class}")))
        .collect()
}

fn check(case: &str, source: impl Into<Vec<u8>>) {
    let is_expectation = |line: &&str| [";= ", ";! ", ";? "].iter().any(|m| line.starts_with(m));
    let expected: Vec<_> = case.lines().filter(is_expectation).collect();
    assert!(!expected.is_empty(), "{case}");
    assert_eq!(outcome(source), expected, "{case}");
}

#[test]
fn cases_give_their_output() {
    cases(&FILES).for_each(|case| check(&case, &*case));
}

#[test]
fn faults_give_their_errors() {
    cases(&[include_str!("../cases/errors.asm")]).for_each(|case| check(&case, &*case));
}

/// Stored lines take jumps and shortcuts that those of a file do not.
#[test]
fn cases_give_the_same_inside_a_repeat() {
    for case in cases(&FILES).filter(|case| !case.contains("%line")) {
        check(&case, format!("%rep 1 {case}\n%endrep"));
    }
}

#[test]
fn cases_give_the_same_however_they_are_saved() {
    for case in cases(&FILES) {
        let utf16: Vec<u8> =
            format!("\u{feff}{case}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        check(&case, format!("\u{feff}{}", case.replace('\n', "\r\n")));
        check(&case, case.replace('\n', "\r"));
        check(&case, case.replace('\n', "\t; примечание \u{1f600}\n"));
        check(&case, format!("{}\u{1a}", case.trim_end()));
        check(&case, utf16);
    }
}

#[test]
fn mangled_cases_end_without_a_panic_and_with_errors_that_have_places() {
    #[rustfmt::skip]
    const SCRAPS: [&str; 24] = [
        "%", "%[", "]", "%{", "}", "{", "(", ")", ",", "%+", "%1", "%%", "%$", "%00", "%-1", "'", "`\\",
        "\\\n", "\n", "\0", "-", "%?", "\n%endif\n", "\n%exitrep\n",
    ];
    let (cases, mut random): (Vec<_>, _) = (cases(&FILES).collect(), fastrand::Rng::with_seed(6));
    for _ in 0..4000 {
        let mut source = cases[random.usize(..cases.len())].clone().into_bytes();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=source.len());
            let end = source.len().min(start + random.usize(..4));
            source.splice(start..end, SCRAPS[random.usize(..SCRAPS.len())].bytes());
        }
        let mut host = TestHost::default();
        let mut preprocessor = host.start(source.clone(), Options::default());
        host.lines(&mut preprocessor);
        let source = String::from_utf8_lossy(&source);
        assert!(host.errors.iter().all(|error| error.span().is_some()), "{source}");
    }
}
