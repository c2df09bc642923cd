//! Files as people save them give the result of a clean one, or a message that names the cause.

use crate::sandbox::Sandbox;

/// A source, the file that it includes, and the call.
const INCLUDED: [(&str, &str, &str); 3] = [
    (".include \"part\"\n", "# é\n.byte 65\n.byte 66\n", "asm --syntax gas"),
    ("%include \"part\"\n", "; é\ndb 65\ndb 66\n", "asm --syntax nasm"),
    ("#include \"part\"\n", "; é\n#d8 65\n#d8 66\n", "asm --syntax rules"),
];

#[test]
fn an_included_file_is_read_in_every_form() {
    for (main, part, call) in INCLUDED {
        let marked = format!("\u{FEFF}{}", part.replace('\n', "\r\n"));
        let forms = [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
            part.trim_end().replace('\n', "\r").into_bytes(),
            part.chars().map(|latin_1| latin_1 as u8).collect(),
        ];
        for form in forms {
            let sandbox = Sandbox::with(&[("main", main.as_bytes()), ("part", &form)]);
            assert_eq!(sandbox.run(&format!("tenon {call} main -f bin -o -")).clean(), "AB");
        }
    }
}

#[test]
fn a_character_that_cannot_be_seen_is_named() {
    for (source, phrase) in [
        ("mov\u{A0}$1, %eax\n", "no-break space"),
        ("nop\n\u{FEFF}nop\n", "byte-order mark"),
        ("nop\n\u{1A}", "Ctrl-Z"),
        (".\0t\0e\0x\0t\0\n\0", "UTF-16"),
    ] {
        Sandbox::with(&[("a.s", source)]).run("tenon check a.s").says(1, &[phrase]);
    }
}
