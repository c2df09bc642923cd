//! Bit masks, the linkage editor and library search.

use fastrand::Rng;
use tenon_object::{Module, records};
use tenon_sic::{Model, Options};

use crate::one_pass::random_program;
use crate::support::{Job, object_text};

fn module(source: &str, model: Model) -> Option<Module> {
    let options = Options { model, keep_symbols: true, ..Options::default() };
    Job::default().assemble(source, options).map(|made| made.module)
}

fn memory(modules: &[Module]) -> Option<(Vec<u8>, u64)> {
    Job::default().link(modules, Some(0x1235)).map(|image| (image.data, image.entry))
}

/// The joined module, as it reads back from its file.
fn edited(modules: &[Module], is_partial: bool) -> Module {
    let mut job = Job::default();
    let joined = tenon_link::edit(modules, Model::Xe.memory(), is_partial, &mut job.diagnostics);
    job.read(object_text(&joined.unwrap().0)).unwrap()
}

#[test]
fn a_record_ends_before_a_moving_word_that_is_out_of_step() {
    let source = "P START 0\nA LDA B\n RSUB\nB BYTE 1\n WORD 2\n J A\n WORD 3,B\n END A";
    let object = records::write_with_masks(&module(source, Model::Sic).unwrap());
    let expected = "HP     000000000013\nT0000000A8000000064C000001000002\n\
        T00000A09A003C0000000003000006\nE000000\n";
    assert_eq!(String::from_utf8_lossy(&object), expected);
}

#[test]
fn bit_masks_load_as_modification_records_do() {
    let program = |seed| random_program(&mut Rng::with_seed(seed), Model::Sic);
    let sources = (0..200).map(program).chain(["P START 0\n WORD P-5,P+9".into()]);
    for source in sources.filter(|source| !source.contains("ORG")) {
        let plain = module(&source, Model::Sic).unwrap();
        let object = String::from_utf8(records::write_with_masks(&plain)).unwrap();
        assert!(!object.contains("\nM"), "{object}");
        assert_eq!(memory(&[Job::default().read(&object).unwrap()]), memory(&[plain]), "{source}");
    }
}

#[test]
fn linking_in_stages_loads_as_linking_at_once_does() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let modules = [0, 1, 2, 3].map(|own| {
            let others: Vec<_> = (0..4).filter(|&other| other != own).collect();
            let imports: Vec<_> = others.iter().map(|it| format!("E{it},M{it}")).collect();
            let mut name = || format!("{}{}", ["E", "M"][rng.usize(..2)], others[rng.usize(..3)]);
            let [a, b, c, d] = [name(), name(), name(), name()];
            let body =
                format!(" +JSUB {a}\n RESB 2\nE{own} +LDA E{own}\n WORD {b}-{c}+1,{d}-E{own}");
            let end = if own == seed % 4 { format!("E{own}") } else { String::new() };
            let head = format!("M{own} START 0\n EXTDEF E{own}\n EXTREF {}", imports.join(","));
            module(&format!("{head}\n{body}\n END {end}"), Model::Xe).unwrap()
        });
        let halves = [edited(&modules[..2], true), edited(&modules[2..], true)];
        let whole = edited(&halves, false);
        assert!(whole.sections[0].sic.imports.is_empty());
        let wanted = Some(memory(&modules).unwrap());
        assert_eq!([memory(&halves), memory(&[whole])], [wanted.clone(), wanted], "seed {seed}");
    }
}

#[test]
fn a_joined_program_that_holds_fixed_addresses_cannot_be_moved() {
    let fixed = module("p START 0\n LDA far\n RESB 5000\nfar +J far", Model::Xe).unwrap();
    assert_eq!(memory(&[edited(&[fixed], false)]), None);
}

#[test]
fn the_search_takes_what_is_needed_and_what_that_needs() {
    let member = |name: &str, uses: &str| {
        let source = format!("{name} START 0\n EXTREF {uses},UNUSED\n +JSUB {uses}");
        module(&source, Model::Xe).unwrap()
    };
    let program = [member("MAIN", "FIRST")];
    let members = [member("UNUSED", "MAIN"), member("SECOND", "MAIN"), member("FIRST", "SECOND")];
    let earlier = edited(&[&program[..], &members[1..]].concat(), false);
    assert_eq!(tenon_link::search(&program, &[&[earlier], &members[..]].concat()), [3, 2]);
}
