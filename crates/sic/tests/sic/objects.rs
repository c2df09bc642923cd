//! Reading other tools' object files, and linking.

use tenon_sic::{Dialect, Options};

use crate::cases;
use crate::support::{Job, object_text};

const CALLER: &str = "HMAIN  00000000000B\nRTWICE \nT0000000B4B1000000F100008000000\n\
    M00000105+TWICE\nM00000505+MAIN\nE000000\n";
const CALLEE: &str = "HLIB   000000000006\nDTWICE 000001\nT0000010590004F0000\nE\n";

/// The linked object or, failing that, the first error and its line.
fn linked(objects: &[&str], at: Option<u64>) -> String {
    let mut job = Job::default();
    let modules: Option<Vec<_>> = objects.iter().map(|object| job.read(object)).collect();
    match modules.and_then(|modules| job.link(&modules, at)) {
        Some(image) => object_text(&image.into_module()),
        None => job.said().first().map(|(line, text)| format!("{line} {text}")).unwrap(),
    }
}

fn assembled(source: &str) -> String {
    object_text(&Job::default().assemble(source, Options::default()).unwrap().module)
}

#[test]
fn sections_go_end_to_end_from_the_load_address() {
    let expected =
        "HMAIN  012340000011\nT0123400B4B11234C0F112348000000\nT01234C0590004F0000\nE012340\n";
    assert_eq!(linked(&[CALLER, CALLEE], Some(0x12340)), expected);
    assert!(linked(&[CALLEE, CALLER], None).contains("\nE000006\n"));
}

#[test]
fn the_map_lists_sections_and_exports() {
    let mut job = Job::default();
    let modules = [CALLER, CALLEE].map(|object| job.read(object).unwrap());
    let map = tenon_link::load_map(&job.link(&modules, Some(0x100)).unwrap());
    let expected = "Section  Symbol   Address  Length\nMAIN              000100   00000B\n\
        LIB               00010B   000006\n         TWICE    00010C\n\nEntry point 000100\n";
    assert_eq!(map, expected);
}

#[test]
fn every_spelling_of_the_records_means_the_same() {
    let spellings = [
        "H^MAIN  ^000000^00000B\nR^TWICE \nT^000000^0B^4B100000^0F100008^000000\n\
         M^000001^05^+TWICE\nM^000005^05^+^MAIN\nE^000000",
        "H MAIN 000000 00000b\r\n\r\n. a note\r\nR TWICE\r\nT 000000 0b 4b100000 0f100008 000000 \r\n\
         M 000001 05 +TWICE\r\nM 000005 05\r\nE 000000\r\n\x1A",
        "\u{FEFF}HMAIN00000000000B\nR02TWICE\nT0000000B4B1000000F100008000000\n\
         M00000105+02\nM00000505+01\nE000000\n",
        "H^MAIN^0^B\nT^0^B^4B1000000F100008000000\nM^1^5^+TWICE\nM^5^5\nE^0\n",
    ];
    for spelling in spellings {
        assert_eq!(linked(&[spelling, CALLEE], Some(64)), linked(&[CALLER, CALLEE], Some(64)));
    }
}

#[test]
fn a_bit_mask_moves_the_words_that_it_marks() {
    let object = "HMASKED000000000009\nT00000009A000080060000050C0003\nE000000\n";
    assert!(linked(&[object], Some(0x1000)).contains("T001000090090060000050C1003\n"));
}

#[test]
fn an_object_reads_back_as_it_was_written() {
    for (name, source) in cases::all() {
        let mut job = Job::default();
        let Some(made) = job.assemble(&source, cases::options(&source)) else { continue };
        let object = object_text(&made.module);
        assert_eq!(job.read(&object).map(|module| object_text(&module)), Some(object), "{name}");
    }
}

/// A plain build joins statements into fewer pieces.
#[test]
fn records_are_cut_alike_with_and_without_a_piece_for_each_statement() {
    const RARE: &[&str] = &[
        " RESB 0",
        " RESW 1",
        " USE B",
        " USE",
        " ORG *+3",
        " ORG",
        " LTORG",
        " NOBASE",
        " END",
        " LDA =C'a literal'",
        " BYTE C''",
        " WORD 1,2,3",
        " BYTE C'just thirty characters in here'",
        " BYTE C'a constant that is too long for any record'",
    ];
    const USUAL: &[&str] = &[" FIX", " CLEAR A", " LDA #1", " +J 9", " RSUB"];
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let line = |_| {
            let lines = if rng.u8(..6) == 0 { RARE } else { USUAL };
            format!("{}\n", lines[rng.usize(..lines.len())])
        };
        let source: String = (0..80).map(line).collect();
        let [plain, full] = [false, true].map(|keep_symbols| {
            let options =
                Options { keep_symbols, dialect: Some(Dialect::Beck), ..Options::default() };
            object_text(&Job::default().assemble(&source, options).unwrap().module)
        });
        assert_eq!(plain, full, "{source}");
    }
}

#[test]
fn a_section_grows_to_hold_records_past_its_length() {
    let short = CALLER.replace("00000B\n", "000004\n");
    assert_eq!(linked(&[&short, CALLEE], None), linked(&[CALLER, CALLEE], None));
    let mut job = Job::default();
    job.read(&short);
    assert!(job.said()[0].1.starts_with("Warning: the T record runs past the end of MAIN"));
}

#[test]
fn a_damaged_record_is_named_with_its_line() {
    for (sound, damaged, error) in [
        ("HMAIN  00000000000B", "HMAIN  000000", "1 Error: the H record ends before its length"),
        ("0B4B10", "0C4B10", "3 Error: the T record has length 0C, which takes 24 digits, but 22"),
        ("4B10", "4G10", "3 Error: the T record has G among its hexadecimal digits"),
        ("MAIN  000000", "MAIN  000001", "3 Error: the T record covers 000000 to 00000A, outside"),
        ("M00000105", "M00000109", "4 Error: the M record has length 09"),
        ("M00000105+TWICE", "M0000", "4 Error: the M record has 0000 as its address"),
        ("+TWICE", "+07", "4 Error: the M record uses the number 07, which no R record gives"),
        ("+TWICE", "*TWICE", "4 Error: the M record goes on past its last field"),
        (
            "0B4B1000000F100008000000",
            "044B100000",
            "5 Error: this record modifies a field at 000005",
        ),
        ("E000000\n", "", "1 Error: the section MAIN has no E record"),
        ("RTWICE", "QTWICE", "2 Error: this line is not an H, D, R, T, M or E record"),
        ("HMAIN  00000000000B\n", "", "1 Error: the R record has no H record before it"),
    ] {
        let found = linked(&[&CALLER.replace(sound, damaged), CALLEE], None);
        assert!(found.starts_with(error), "{damaged}: {found}");
    }
}

#[test]
fn what_cannot_be_linked_is_refused() {
    let far = "p START 0\n LDA far\n RESB 5000\nfar WORD 1";
    let low = "p START 0\nlow WORD 1\n RESB 3000\n LDA low";
    let absolute = "P START 1000\nQ J Q+3";
    let once_linked = linked(&[CALLER, CALLEE], None);
    for (objects, at, error) in [
        (&[CALLER][..], None, "2 Error: TWICE is not defined, and MAIN refers to it"),
        (&[CALLER, &CALLEE.replace("TWICE", "TWISE")], None, "did you mean TWISE?"),
        (
            &[CALLEE, &CALLEE.replace("LIB", "TWO")],
            None,
            "TWICE is defined twice, in LIB and in TWO",
        ),
        (&[CALLER, CALLEE], Some(0xFFFF0), "LIB does not fit"),
        (&[CALLER, CALLEE], Some(u64::MAX), "MAIN does not fit"),
        (&[&assembled(far)], Some(3), "p cannot be moved to 000003"),
        (&[CALLEE, &assembled(far)], None, "p overlaps LIB"),
        (&[&assembled(low)], Some(0x1000), "would need the address 1000"),
        (&[&assembled(absolute)], Some(0x2000), "P was assembled for 001000"),
        (&[&once_linked], Some(0x2000), "MAIN cannot be moved"),
    ] {
        let found = linked(objects, at);
        assert!(found.contains(error), "{error}: {found}");
    }
    assert!(linked(&[&assembled(low)], Some(0xFFF)).contains("030FFF"));
}

#[test]
fn linking_keeps_the_encoding_of_floating_point() {
    let beck = "BECK START 0\n FLOAT\n END";
    assert!(linked(&[CALLEE, &assembled(beck)], Some(16)).ends_with("\n. float beck\n"));
    let mut job = Job::default();
    let sources = [beck, "tools START 0\n FLOT 1.5"];
    let modules = sources.map(|source| job.assemble(source, Options::default()).unwrap().module);
    assert!(job.link(&modules, None).is_none());
    assert!(job.said()[0].1.contains("store floating point differently"));
}
