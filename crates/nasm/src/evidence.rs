//! Tells a source in NASM's syntax from others, and which format it is written for.

use crate::Format;
use crate::words::{Word, classify};

/// How many statements are looked at.
const STATEMENTS: usize = 50;

const DIRECTIVES: &[&str] = &[
    "section", "segment", "global", "extern", "bits", "default", "struc", "use16", "use32", "use64",
];

/// The words of each line that has any, in lower case. A `%` and a `.` are parts of words.
fn statements(text: &[u8]) -> impl Iterator<Item = Vec<Vec<u8>>> {
    let words = |line: &[u8]| {
        let code = line.split(|c| b";\"'`".contains(c)).next().unwrap_or_default();
        let words = code.split(|&c| !c.is_ascii_alphanumeric() && !b"_.%$".contains(&c));
        words.filter(|word| !word.is_empty()).map(<[u8]>::to_ascii_lowercase).collect::<Vec<_>>()
    };
    tenon_source::lines(text).map(move |line| words(&text[line])).filter(|words| !words.is_empty())
}

/// How many of the first statements look like NASM's.
pub fn evidence(text: &[u8]) -> usize {
    let is_register = |word: &Vec<u8>| matches!(classify(word), Word::Register(_));
    let looks_right = |words: &Vec<Vec<u8>>| {
        let is_telling = |(at, word): (usize, &Vec<u8>)| match classify(word) {
            Word::Instruction(_) => {
                words[at + 1..].iter().any(is_register)
                    || [&b"int"[..], b"syscall"].contains(&&**word)
            }
            Word::Data(_) | Word::Keyword(crate::words::Keyword::Times) => words.len() > at + 1,
            _ => {
                at == 0
                    && (word.starts_with(b"%") || DIRECTIVES.iter().any(|it| it.as_bytes() == word))
            }
        };
        words.iter().take(2).enumerate().any(is_telling)
    };
    statements(text).take(STATEMENTS).filter(looks_right).count()
}

/// The format that a source is most likely meant for: a flat binary if it has an origin or starts in
/// 16 bits, else ELF, and that for i386 if it names registers of 32 bits and none of 64.
pub fn likely_format(text: &[u8]) -> &'static Format {
    let (mut first_bits, mut widest, mut is_linked) = (None, 0, false);
    for words in statements(text) {
        match (&*words[0], words.get(1)) {
            (b"org", _) => return Format::BIN,
            (b"global" | b"extern", _) => is_linked = true,
            (b"bits", Some(bits)) => _ = first_bits.get_or_insert(bits.clone()),
            ([b'u', b's', b'e', bits @ ..], None) => _ = first_bits.get_or_insert(bits.to_vec()),
            (b"syscall", _) | (b"default", _) => widest = 8,
            _ => {}
        }
        for word in words.iter().filter(|word| word.len() <= 4) {
            if let Word::Register(register) = classify(word) {
                widest = widest.max(if register.number >= 8 { 8 } else { register.general_size() });
            }
        }
    }
    let is_system_call = |words: Vec<Vec<u8>>| words[0] == b"int";
    match (first_bits.as_deref(), widest) {
        (Some(b"16"), _) | (None, 1 | 2) if !is_linked => Format::BIN,
        (Some(b"16" | b"32"), ..=4) => Format::ELF32,
        (None, 4) if mentions_stack(text) || statements(text).any(is_system_call) => Format::ELF32,
        _ => Format::ELF64,
    }
}

/// Code that only computes in 32 bits may be for either mode. Code that uses the stack so is not.
fn mentions_stack(text: &[u8]) -> bool {
    let uses_it = |word: &Vec<u8>| [&b"esp"[..], b"ebp", b"push", b"pushad"].contains(&&**word);
    statements(text).any(|words| words.iter().any(uses_it))
}
