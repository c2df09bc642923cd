//! What the disassembler prints assembles to the same bytes.

use fastrand::Rng;
use tenon_object::{Image, Module};
use tenon_sic::table::INSTRUCTIONS;
use tenon_sic::{Model, Options, disassemble};

use crate::cases;
use crate::one_pass::random_program;
use crate::support::{Job, object_text};

fn source_of(object: &str) -> (String, Vec<(usize, String)>) {
    let mut job = Job::default();
    let module = job.read(object).unwrap();
    let source = disassemble(&module, &mut job.diagnostics).unwrap_or_default();
    (String::from_utf8(source).unwrap(), job.said())
}

/// The bytes that records give, by address, and the entry point.
fn loaded(module: Module, at: Option<u64>) -> Option<(Vec<Option<u8>>, u64, u64)> {
    let Image { data, pieces, start, entry, .. } = Job::default().link(&[module], at)?;
    let mut given = vec![None; data.len()];
    pieces.into_iter().flat_map(|piece| piece.data).for_each(|at| given[at] = Some(data[at]));
    Some((given, start, entry))
}

/// The source loads as the object does: at its own address and, unless it warns, at another.
fn check_round_trip(object: &str) {
    let (source, said) = source_of(object);
    let mut job = Job::default();
    let made = job.assemble(&source, Options::default());
    let made = made.filter(|_| !source.is_empty()).unwrap_or_else(|| panic!("{object}{said:?}"));
    let original = job.read(object).unwrap();
    for at in [None, Some(0x321)].into_iter().take(if said.is_empty() { 2 } else { 1 }) {
        let wanted = loaded(original.clone(), at);
        assert!(wanted.is_none() || loaded(made.module.clone(), at) == wanted, "{object}{source}");
    }
}

/// Records of bytes that are random, or random but for opcodes, with random fields relocated.
fn random_object(rng: &mut Rng) -> String {
    let origin = if rng.bool() { 0 } else { rng.u64(..0x9000) };
    let (mut address, mut records, mut modifications) = (origin, String::new(), String::new());
    for _ in 0..rng.usize(1..8) {
        let (mut bytes, is_code) = (Vec::new(), rng.u8(..3) > 0);
        while bytes.len() < 26 {
            let row = &INSTRUCTIONS[rng.usize(..INSTRUCTIONS.len())];
            let size = row.shape.size();
            bytes.push(if is_code {
                row.opcode | (rng.u8(..4) * u8::from(size == 3))
            } else {
                rng.u8(..)
            });
            let masks = [0xFF, 0x20, 0x10, 0x40, 0x33];
            bytes.extend((1..size).map(|_| rng.u8(..) & masks[rng.usize(..masks.len())]));
        }
        let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        records += &format!("T{address:06X}{:02X}{digits}\n", bytes.len());
        if rng.u8(..4) == 0 {
            modifications += &format!("M{:06X}0{}\n", address + rng.u64(..20), rng.u8(4..=6));
        }
        address += bytes.len() as u64 + [0, 0, 1, 2500][rng.usize(..4)];
    }
    let (length, entry) = (address - origin, origin + rng.u64(..3));
    format!("HRANDOM{origin:06X}{length:06X}\n{records}{modifications}E{entry:06X}\n")
}

#[test]
fn arbitrary_bytes_come_back() {
    (0..1500).for_each(|seed| check_round_trip(&random_object(&mut Rng::with_seed(seed))));
}

#[test]
fn assembled_programs_come_back() {
    let random = (0..200).map(|seed| {
        let model = if seed % 2 == 0 { Model::Sic } else { Model::Xe };
        let options = Options { model, one_pass: seed % 3 == 0, ..Options::default() };
        (random_program(&mut Rng::with_seed(seed), model), options)
    });
    let written =
        cases::all().into_iter().map(|(_, source)| (source.clone(), cases::options(&source)));
    for (source, options) in random.chain(written) {
        if let Some(made) = Job::default().assemble(&source, options) {
            check_round_trip(&object_text(&made.module));
        }
    }
}

#[test]
fn labels_imports_and_the_base_are_recovered() {
    let source = "P START 0\n EXTDEF GO\n EXTREF OUT\nGO +LDB #FAR\n BASE FAR\nON LDCH TEXT,X\n \
        +JSUB OUT+3\n STA FAR\n J ON\nTEXT BYTE C'abcd'\n WORD TEXT-OUT\n RESB 3001\nFAR RESW 1\n END GO";
    let object = object_text(&Job::default().assemble(source, Options::default()).unwrap().module);
    let expected = "
P        START   0H
         EXTDEF  GO
         EXTREF  OUT
GO      +LDB     #L0BD1              . 0000  69100BD1
L0004    LDCH    L0011,X             . 0004  53A00A
        +JSUB    OUT+3               . 0007  4B100003
         BASE    L0BD1
         STA     L0BD1               . 000B  0F4000
         J       L0004               . 000E  3F2FF3
L0011    BYTE    C'abcd'             . 0011
         WORD    -OUT+L0011          . 0015
         RESB    3001                . 0018
L0BD1    RESW    1                   . 0BD1
         END     GO
";
    assert_eq!(source_of(&object).0, expected[1..]);
}

#[test]
fn what_no_source_gives_is_refused() {
    let (source, said) = source_of("HP     000000000003\nDA+B   000000\nT000000034F0000\nE\n");
    assert!(source.is_empty() && said[0].1.contains("no source gives"), "{said:?}");
}
