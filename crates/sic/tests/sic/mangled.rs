//! No input panics, however it is spoiled, and the largest inputs get quick answers.

use fastrand::Rng;
use tenon_machine::Machine;
use tenon_object::Module;
use tenon_sic::{Model, Options, Simulator};

use crate::cases;
use crate::support::{Job, Tape, object_text};

const SCRAPS: &[&str] = &[
    " ",
    "\n",
    ",",
    "'",
    "\"",
    "+",
    "-",
    "*",
    "/",
    "(",
    ")",
    "#",
    "@",
    "=",
    ".",
    "^",
    "0",
    "F",
    "X",
    "\\",
    "é",
    "’",
    "FFFFFF",
    "2147483647",
    "*2147483647",
    " CSECT\n",
    "\n USE B\n",
    "\n ORG ",
    "\n END\n",
    "\n LTORG\n",
    " EQU ",
    "\n RESW ",
    "\n BASE ",
    "\n EXTREF ",
    "\n EXTDEF ",
    "&",
    "[",
    "$",
    "\n MEND\n",
];

fn mangle(text: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut text = text.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=text.len());
        let end = text.len().min(at + rng.usize(..4));
        let scrap = match rng.u8(..4) {
            0 => vec![rng.u8(..)],
            1 => {
                text.iter().skip(rng.usize(..=text.len())).take(rng.usize(..24)).copied().collect()
            }
            _ => SCRAPS[rng.usize(..SCRAPS.len())].into(),
        };
        text.splice(at..end, scrap);
    }
    text
}

fn link_and_run(job: &mut Job, module: Module, rng: &mut Rng) {
    if let Some(image) = job.link(&[module], rng.bool().then(|| rng.u64(..0x2000))) {
        Simulator::new(&image, Model::Xe).run(300, &mut Tape::default());
    }
}

/// The comments that hold expectations are dropped, so that the damage falls on statements.
fn statements(source: &str) -> String {
    let lines = source.lines().filter(|line| !line.starts_with('.'));
    lines
        .map(|line| format!("{}\n", line.split(" .").next().unwrap_or_default().trim_end()))
        .collect()
}

#[test]
fn a_spoiled_source_gives_a_sound_object_or_an_error() {
    let mut rng = Rng::with_seed(1);
    for (name, source) in cases::all() {
        // A spoiled loop runs to its limit, which takes time.
        for _ in 0..if source.contains("WHILE") { 3 } else { 60 } {
            let (mut job, spoiled) =
                (Job::default(), mangle(statements(&source).as_bytes(), &mut rng));
            let made = job.assemble(&spoiled, cases::options(&source));
            let shown = String::from_utf8_lossy(&spoiled);
            assert_eq!(made.is_none(), job.diagnostics.has_errors(), "{name}:\n{shown}");
            if let Some(made) = made {
                let object = tenon_object::records::write(&made.module);
                assert!(job.read(object).is_some(), "{name}: {:?}\n{shown}", job.said());
                link_and_run(&mut job, made.module, &mut rng);
            }
            job.said();
        }
    }
}

#[test]
fn a_spoiled_object_gives_a_module_or_an_error() {
    let mut rng = Rng::with_seed(2);
    for (name, source) in cases::all() {
        let Some(made) = Job::default().assemble(&source, cases::options(&source)) else {
            continue;
        };
        let object = object_text(&made.module);
        for _ in 0..100 {
            let mut job = Job::default();
            let module = job.read(mangle(object.as_bytes(), &mut rng));
            assert_eq!(module.is_none(), job.diagnostics.has_errors(), "{name}");
            if let Some(module) = module {
                tenon_sic::disassemble(&module, &mut Default::default());
                link_and_run(&mut job, module, &mut rng);
            }
            job.said();
        }
    }
}

#[test]
fn endless_macros_are_stopped() {
    let wide = "&A".repeat(1000);
    for (body, error) in [
        (" M &A", "nest over 200 deep"),
        (" WHILE (1 EQ 1)\n ENDW", "turned over 100,000 times"),
        (&format!(" M {wide}"), "over 2,000,000 lines or 128 MiB"),
        (&format!(" BYTE {}1", "&A[".repeat(1000)), "subscripts nest over 20 deep"),
        (&format!("&V SET {}1", "(".repeat(1000)), "nests too deep"),
    ] {
        let mut job = Job::default();
        let source = format!("M MACRO &A\n{body}\n MEND\n M {}", "1".repeat(200));
        assert!(job.assemble(source, Options::default()).is_none());
        assert!(job.said()[0].1.contains(error), "{error}");
    }
}

#[test]
fn unique_labels_never_run_out() {
    let source = format!("M MACRO\n$L BYTE 1\n$AL BYTE 2\n MEND\n{}", " M\n".repeat(1400));
    assert!(Job::default().assemble(source, Options::default()).is_some());
}

#[test]
fn deep_nesting_is_refused_and_long_chains_are_followed() {
    let mut job = Job::default();
    assert!(job.assemble(format!(" WORD {}1", "(-".repeat(50_000)), Options::default()).is_none());
    assert!(job.said()[0].1.contains("nests over 200 deep"));

    let chain: String = (0..20_000).map(|n| format!("E{n} EQU E{}+1\n", n + 1)).collect();
    let made = job.assemble(format!(" WORD E0\n{chain}E20000 EQU 0"), Options::default());
    assert_eq!(made.unwrap().module.sections[0].data, [0, 0x4E, 0x20]);
}

#[test]
fn errors_stop_at_the_cap() {
    for line in [" LDAA 1\n", " LDA NOWHERE\n"] {
        let mut job = Job::default();
        job.assemble(line.repeat(1000), Options::default());
        let said = job.said();
        assert_eq!(said.len(), tenon_source::MAX_REPORTED + 1);
        assert!(said[said.len() - 1].1.contains("stopped after"));
    }
}
