//! Whatever the bytes, their disassembly assembles to them again.

use fastrand::Rng;

use crate::{assemble, shipped, with};

const ODD_RULES: &[&str] = &[
    // Units of 12 bits, at an address of their own, with a jump within the page.
    "#bankdef core { bits = 12, addr = 0o200, outp = 0 }
     #ruledef {\ntad {a: u7} => 0b00100 @ a\nhlt => 0o7402
     jmp {t} => { $assert(t >> 7 == $ >> 7), 0b10101 @ t`7 }\nlong {x: i20} => 0xe @ x\n}",
    // Sizes that cascade, so that a label can sway them.
    "#ruledef {\nj {t} => { d = t - $ - 1, $assert(d >= -32 && d < 32), 0b00 @ d`6 }
     j {t} => { d = t - $ - 2, $assert(d >= -0x2000 && d < 0x2000), $le(0b01 @ d`14)[7:0] @ d`8 }
     j {t: u16} => 0x80 @ $le(t)\nb {t: u6} => 0b11 @ t\nb {t: u12} => 0x9 @ t\n}",
    // Patterns that are easy to misread, and instructions of less than a unit.
    "L0003 = 1\n#subruledef list {\nr{n: u2} => 0b0 @ n\nr{n: u2}-{rest: list} => 0b1 @ n @ rest\n}
     #ruledef {\npush {l: list} => 0b00000 @ l\n#{v: u4} => 0x1 @ v\nnib => 0x2
     sum {a: s4}-{b: s4} => 0x30 @ a @ b\nsame {v: u4} => 0x4 @ v\nsame {v: u4} => 0x5 @ v
     {n: u4}h => 0x6 @ n\njr {t: u5} => 0b111 @ t\nwide {v: u72} => 0x70 @ v\n}",
    // Several banks, with a gap between them and a filled one.
    "#bankdef low { bits = 16, addr = 0x40, size = 20, outp = 8 * 4, fill, labelalign = 64 }
     #bankdef ram { addr = 0x8000, size = 9 }\n#bankdef high { addr = 0xf0, size = 50, outp = 8 * 50 }
     #ruledef {\njmp {t: u8} => $le(0b0 @ 0x7`7 @ t)\nop {x: u14} => 0b11 @ x\n}",
];

fn disassemble(rules: &str, image: &[u8]) -> String {
    let text =
        with(rules, |files, context| tenon_rules::disassemble(files, image, context)).unwrap();
    let again = assemble(&format!("{rules}\n{text}")).unwrap().output.bytes;
    assert_eq!(again, image, "{rules}\n{text}");
    text
}

/// Its statements, without comments.
fn statements(rules: &str, image: &[u8]) -> String {
    let text = disassemble(rules, image);
    let lines = text.lines().map(|line| line.split(';').next().unwrap().trim());
    lines.collect::<Vec<_>>().join(" | ")
}

#[test]
fn any_bytes_come_back() {
    let machines = ["6502", "rv32i", "reg16", "addr3", "addr2", "addr1", "addr0"];
    let machines = machines.map(|machine| shipped(machine, ""));
    for rules in machines.iter().map(String::as_str).chain(ODD_RULES.iter().copied()) {
        let mut instructions = 0;
        for seed in 0..5 {
            let mut random = Rng::with_seed(seed);
            let length = random.usize(60..400);
            let byte = |_| match random.u8(..4) {
                0 => random.u8(..8),
                1 => random.choice([0, 0x07, 0x13, 0x58, 0x63, 0x80]).unwrap(),
                _ => random.u8(..),
            };
            let text = disassemble(rules, &(0..length).map(byte).collect::<Vec<_>>());
            instructions +=
                text.lines().filter(|it| it.starts_with(' ') && !it.contains("#d")).count();
        }
        assert!(instructions > 10, "{rules}");
    }
}

#[test]
fn what_was_instructions_comes_back_as_instructions_with_labels() {
    for (machine, source) in [
        ("6502", "L0000: | ldx #0x05 | L0002: | lda (0x10), y | dex | bne L0002 | jmp L0000"),
        (
            "rv32i",
            "L0000: | li a0, -3 | sw ra, -8(sp) | bltu a0, t1, L0010 | jal L0000 | L0010: | ret",
        ),
        ("reg16", "load r12, L0008 | halt | L0008: | #d8 0x00, 0x0f"),
    ] {
        let image = assemble(&shipped(machine, &source.replace(" | ", "\n"))).unwrap().output.bytes;
        assert_eq!(statements(&shipped(machine, ""), &image), format!("#addr 0x0 | {source}"));
    }
}

#[test]
fn only_what_no_line_would_give_is_data() {
    let long_form_of_a_short_address = [0xad, 0x10, 0x00, 0x02, 0xea];
    assert_eq!(
        statements(&shipped("6502", ""), &long_form_of_a_short_address),
        "#addr 0x0 | #d8 0xad, 0x10, 0x00 | #d8 0x02 | nop"
    );
    assert_eq!(statements(&shipped("6502", ""), &[]), "");
}

#[test]
fn a_header_that_the_rules_emit_is_left_to_them() {
    let rules = "#ruledef { nop => 0x90 }\n#d \"AB\"";
    assert_eq!(statements(rules, b"AB\x90"), "#addr 0x2 | nop");
    let other = with(rules, |files, context| tenon_rules::disassemble(files, b"XY\x90", context));
    assert!(other.unwrap_err().contains("no source gives this image"));
}

#[test]
fn rules_whose_banks_have_no_place_in_the_output_still_give_instructions() {
    let rules =
        "#bankdef ram { addr = 0x80 }\n#ruledef {\njr {t} => 0x20 @ (t - $)`8\nnop => 0xea\n}";
    let text = statements(rules, &[0xea, 0x20, 0x02, 0xea]);
    assert!(text.contains("| nop | jr ") && !text.contains("#d"), "{text}");
}
