//! Tells a source in NASM's syntax from others, and which format it is written for.

use crate::Format;
use crate::words::{Keyword, Word, classify, register};

/// How many statements are looked at.
const STATEMENTS: usize = 50;

const DIRECTIVES: &[&str] = &[
    "section", "segment", "global", "extern", "bits", "default", "struc", "use16", "use32", "use64",
];

/// A `%` and a `.` are parts of words.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let code = line.split(|c| matches!(c, b';' | b'"' | b'\'' | b'`')).next().unwrap_or_default();
    let is_in_word =
        |c: u8| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.' | b'%' | b'$' | b'#');
    code.split(move |&c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// The words of each line that has any, in lower case.
fn statements(text: &[u8]) -> impl Iterator<Item = Vec<Vec<u8>>> {
    let lowered = move |line: std::ops::Range<usize>| {
        Vec::from_iter(words(&text[line]).map(<[u8]>::to_ascii_lowercase))
    };
    tenon_source::lines(text).map(lowered).filter(|words| !words.is_empty())
}

/// How many of the first statements look like NASM's. One that names a register counts thrice, since
/// no other language has the like.
pub fn evidence(text: &[u8]) -> usize {
    let first = || statements(text).take(STATEMENTS);
    let is_foreign = |words: Vec<Vec<u8>>| {
        words[0] == b".intel_syntax"
            || [&b"#ruledef"[..], b"#subruledef", b"#include", b"#bankdef"].contains(&&*words[0])
    };
    if first().any(is_foreign) { 0 } else { first().map(|words| weight(&words)).sum() }
}

fn weight(words: &[Vec<u8>]) -> usize {
    let is_register = |word: &Vec<u8>| matches!(classify(word), Word::Register(_));
    let is_directive =
        |word: &[u8]| word.starts_with(b"%") || DIRECTIVES.iter().any(|it| it.as_bytes() == word);
    let of_word = |(at, word): (usize, &Vec<u8>)| match classify(word) {
        Word::Instruction(_) if words[at + 1..].iter().any(is_register) => 3,
        Word::Instruction(_) if word == b"int" || word == b"syscall" => 1,
        Word::Data(_) | Word::Keyword(Keyword::Times) if words.len() > at + 1 => 1,
        _ if at == 0 && is_directive(word) => 1,
        _ => 0,
    };
    // The first word may be a label.
    words.iter().take(2).enumerate().map(of_word).max().unwrap_or(0)
}

/// The format that a source is most likely meant for: a flat binary if it has an origin or starts in
/// 16 bits, else ELF, and that for i386 if it names registers of 32 bits and none of 64.
pub fn likely_format(text: &[u8]) -> &'static Format {
    let (mut first_bits, mut widest, mut is_linked) = (None, 0, false);
    let text = &text.to_ascii_lowercase()[..];
    let may_have_origin = memchr::memmem::find(text, b"org").is_some();
    for line in tenon_source::lines(text).map(|line| &text[line]) {
        if widest == 8 && is_linked && !may_have_origin {
            break;
        }
        let mut start = words(line);
        match (start.next().unwrap_or_default(), start.next()) {
            (b"org", _) => return Format::BIN,
            (b"global" | b"extern", _) => is_linked = true,
            (b"bits", Some(bits)) | ([b'u', b's', b'e', bits @ ..], None) => {
                _ = first_bits.get_or_insert(bits)
            }
            (b"syscall", _) | (b"default", _) => widest = 8,
            _ => {}
        }
        if widest < 8 {
            for register in words(line).filter(|word| word.len() <= 4).filter_map(register) {
                widest = widest.max(if register.number >= 8 { 8 } else { register.general_size() });
            }
        }
    }
    match (first_bits, widest) {
        (Some(b"16"), _) | (None, 1 | 2) if !is_linked => Format::BIN,
        (Some(b"16" | b"32"), ..=4) => Format::ELF32,
        (None, 0 | 4) if is_for_32_bits(text) => Format::ELF32,
        _ => Format::ELF64,
    }
}

/// Code that only computes in 32 bits may be for either mode. Code that uses the stack so is not,
/// nor a whole program with no `syscall`.
fn is_for_32_bits(text: &[u8]) -> bool {
    let telling = ["esp", "ebp", "push", "pop", "pushad", "int", "_start"].map(str::as_bytes);
    tenon_source::lines(text).any(|line| words(&text[line]).any(|word| telling.contains(&word)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_format_follows_from_the_text() {
        for (text, format) in [
            ("mov rax, 1\nglobal f\n[ORG 0x100]", "bin"),
            ("USE16\nmov eax, 1", "bin"),
            ("mov ax, 1 ; rax", "bin"),
            ("bits 16\nglobal f", "elf32"),
            ("PUSH EAX\ndb 'rax'", "elf32"),
            ("add eax, 1", "elf64"),
            ("push ebx\nmov R8D, 1", "elf64"),
        ] {
            assert_eq!(super::likely_format(text.as_bytes()).name, format, "{text}");
        }
    }
}
