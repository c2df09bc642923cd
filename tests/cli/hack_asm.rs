//! Hack source: the words that it makes, and what is said of its mistakes.

use crate::sandbox::{Outcome, Sandbox};

fn assemble(source: impl AsRef<[u8]>) -> Outcome {
    Sandbox::with(&[("a.asm", source)]).run("tenon asm -m hack a.asm -o -")
}

fn words(text: &str) -> Vec<u16> {
    text.lines().map(|line| u16::from_str_radix(line, 2).unwrap()).collect()
}

#[test]
fn every_computation_destination_and_jump_has_its_bits() {
    let with_a = "0 2A,1 3F,-1 3A,D 0C,A 30,!D 0D,!A 31,-D 0F,-A 33,D+1 1F,A+1 37,D-1 0E,A-1 32,\
        D+A 02,D-A 13,A-D 07,D&A 00,D|A 15,A+D 02,A&D 00,A|D 15,1+D 1F,1+A 37";
    let mut cases = Vec::new();
    for (name, bits) in with_a.split(',').map(|pair| pair.split_once(' ').unwrap()) {
        let word = 0xE000 | u16::from_str_radix(bits, 16).unwrap() << 6;
        cases.push((name.to_owned(), word));
        cases.extend(name.contains('A').then(|| (name.replace('A', "M"), word | 0x1000)));
    }
    let stores =
        [("M", 1), ("D", 2), ("MD", 3), ("DM", 3), ("A", 4), ("MA", 5), ("AD", 6), ("ADM", 7)];
    cases.extend(stores.map(|(name, bits)| (format!("{name}=0"), 0xEA80 | bits << 3)));
    let jumps = ["", "JGT", "JEQ", "JGE", "JLT", "JNE", "JLE", "JMP"];
    cases.extend((0..).zip(jumps).map(|(bits, name)| (format!("0;{name}"), 0xEA80 | bits)));
    let (lines, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(words(&assemble(lines.join("\n")).clean()), expected);
}

#[test]
fn shifts_assemble_with_one_warning() {
    let outcome = assemble("A<<\nD<<\nM<<\nA>>\nD>>\nM>>").says(0, &["extension"]);
    assert_eq!(words(&outcome.stdout), [0xA800, 0xAC00, 0xB800, 0xA000, 0xA400, 0xB000]);
    assert_eq!(outcome.stderr.matches("warning").count(), 1);
}

#[test]
fn symbols_are_predefined_labels_or_variables() {
    let source = "@b\n@L.1$x:_\n@a\n(L.1$x:_)\n@b\n@R15\n@THAT\n@SCREEN\n@KBD\n@r0\n@32767\n@007";
    assert_eq!(
        words(&assemble(source).clean()),
        [16, 3, 17, 16, 15, 4, 16384, 24576, 18, 32767, 7]
    );
}

#[test]
fn every_way_of_saving_gives_the_same_words() {
    let clean = "// Count\n(TOP)\n@n\nAM=M+1 // up\n@TOP\n0;JMP\n";
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; _] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', " \t\n\n\t").into(),
        clean.replace('\n', "\u{A0}\n\u{3000}").into(),
        clean.trim_end().into(),
        format!("\u{FEFF}{clean}\x1A").into(),
        utf16(format!("\u{FEFF}{clean}")),
        [b"// caf\xE9 \x82\xA0\n", clean.as_bytes()].concat(),
        "/** 数える\n @1 */( TOP )\n@ n /* a\n */ A M = M /**/ + 1//\n@TOP// /*\n0 ; JMP".into(),
    ];
    for form in forms {
        let sandbox = Sandbox::with(&[("a.asm", &form)]);
        let printed = sandbox.run("tenon asm a.asm -o -").clean();
        assert_eq!(words(&printed), [16, 0xFDE8, 0, 0xEA87], "{}", form.escape_ascii());
    }
}

#[test]
fn each_mistake_is_named_with_its_cure() {
    for (source, place, phrase) in [
        ("@32768", "1:2", "write @32767 and then A=!A"),
        ("@99999999999999999999", "1:2", "0 to 32767"),
        ("@0x10", "1:2", "write @16"),
        ("@-1", "1:2", "write A=-1"),
        ("@-5", "1:2", "write @5 and then A=-A"),
        ("@1abc", "1:2", "starts with a digit"),
        ("@a-b", "1:3", "`-` cannot be part"),
        ("@1 2", "1:4", "blank"),
        ("@my name", "1:5", "blank"),
        ("@", "1:1", "needs a number"),
        ("(A B)", "1:4", "blank"),
        ("()", "1:1", "no name"),
        ("(END", "1:1", "write (END)"),
        ("END:", "1:1", "write (END)"),
        ("(END) @END", "1:7", "a line of its own"),
        ("(X)\n(X)", "2:1", "first defined here"),
        ("(KBD)", "1:1", "predefined as 24576"),
        ("D = D * M", "1:5", "no multiplication"),
        ("D=A+M", "1:3", "write D=A and then D=D+M"),
        ("M=4096", "1:3", "write @4096 and D=A, then"),
        ("D=D-2", "1:3", "write @2 and then D=D-A"),
        ("D=R1", "1:3", "write @R1 and then D=M"),
        ("D=M–1", "1:4", "plain minus"),
        ("D=", "1:1", "missing"),
        ("=D", "1:1", "no destination"),
        ("DD=0", "1:1", "at most once"),
        ("sum=D", "1:1", "write @sum"),
        ("M++", "1:1", "write M=M+1"),
        ("D += M", "1:1", "write D=D+M"),
        ("0;jmp", "1:1", "write 0;JMP"),
        ("JMP", "1:1", "write 0;JMP"),
        ("D,JGT", "1:1", "write D;JGT"),
        ("D;JNZ", "1:3", "did you mean JNE?"),
        ("0;JMP LOOP", "1:3", "write @LOOP"),
        ("D=A ; load", "1:7", "starts with //"),
        ("D=A # load", "1:5", "starts with //"),
        ("@1 /* open", "1:4", "never closed"),
    ] {
        let outcome = assemble(source).says(1, &[&format!("a.asm:{place}"), phrase]);
        assert_eq!(
            (outcome.stderr.matches("error").count(), &*outcome.stdout),
            (1, ""),
            "{source}"
        );
    }
}

#[test]
fn a_warning_leaves_the_words_alone() {
    for (source, phrase, expected) in [
        ("(LOOP)\n@LOPP\n0;JMP", "did you mean LOOP?", &[16, 0xEA87][..]),
        ("A=A+1;JMP", "the old A", &[0xEDE7]),
        ("// to do", "no instructions", &[]),
    ] {
        assert_eq!(words(&assemble(source).says(0, &["warning", phrase]).stdout), expected);
    }
}

#[test]
fn variables_that_reach_the_screen_get_a_warning() {
    let variables = |count| (0..count).map(|n| format!("@v{n}\n")).collect::<String>();
    assert_eq!(words(&assemble(variables(16368)).clean()).last(), Some(&16383));
    assemble(variables(16369)).says(0, &["v16368 and the variables after it lie on the screen"]);
}

#[test]
fn rom_holds_32768_instructions() {
    let full = "D=D+1 // large enough to be mapped\n".repeat(32768);
    assert_eq!(assemble(&full).clean().len(), 32768 * 17);
    assemble(format!("{full}@1\n@2")).says(1, &["32,770 instructions", "a.asm:32769:1"]);
    assemble(format!("@END\n{}(END)", &full[35..])).says(1, &["32,768 does not fit", "a.asm:1:1"]);
}

#[test]
fn errors_are_all_shown_up_to_a_cap() {
    assert_eq!(assemble("@-2\n".repeat(7)).stderr.matches("error").count(), 7);
    assemble("@-2\n".repeat(50_000)).says(1, &["a.asm:100:2", "stopped after 100 errors"]);
}

#[test]
fn a_damaged_hack_file_names_its_line() {
    let check = |text: &str| Sandbox::with(&[("a.hack", text)]).run("tenon check a.hack");
    check("0000000000000001\r\n\r\n 1110110000010000 ").clean();
    check("0000000000000001\n111011000001000\n").says(1, &["a.hack:2:1", "has 15"]);
    check("0000000000000001\n1110110020010000\n").says(1, &["a.hack:2:9", "0 and 1"]);
    check("").says(0, &["a.hack has no instructions"]);
    check(&"0000000000000001\n".repeat(32769)).says(1, &["32,769 instructions"]);
}

#[test]
fn an_empty_file_needs_no_flag() {
    let sandbox = Sandbox::with(&[("a.asm", "")]);
    sandbox.run("tenon asm a.asm").says(0, &["has no instructions"]);
    assert_eq!(sandbox.read("a.hack"), "");
}
