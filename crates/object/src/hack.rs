//! The `.hack` file: a 16-bit word a line, in binary digits.
//!
//! In a [`Module`], a Hack program is one section of big-endian words.

use tenon_source::{Diagnostic, Diagnostics, SourceFile, grouped, lines};

use crate::{Architecture, Module, Piece, Section};

/// How many words the machine's ROM holds.
pub const ROM_WORDS: usize = 1 << 15;

const DIGITS: usize = 16;

pub fn write(module: &Module) -> Vec<u8> {
    let data = &module.sections[0].data;
    let mut text = vec![b'\n'; data.len() / 2 * (DIGITS + 1)];
    for (line, word) in text.chunks_exact_mut(DIGITS + 1).zip(data.chunks_exact(2)) {
        line[..8].copy_from_slice(&digits_of(word[0]));
        line[8..DIGITS].copy_from_slice(&digits_of(word[1]));
    }
    text
}

/// Reads a program, with a piece for each line. Blank lines, and blanks around a word, are passed.
pub fn read(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<Module> {
    let text = &*file.text;
    let mut section = Section::default();
    for line in lines(text) {
        let start = line.end - text[line.clone()].trim_ascii_start().len();
        let digits = text[line].trim_ascii();
        if digits.is_empty() {
            continue;
        }
        let word = diagnostics.report(word(digits, start, file)).unwrap_or_default();
        if diagnostics.is_full() {
            return None;
        }
        let (span, order) = (file.span(start..start + digits.len()), section.pieces.len() as u32);
        let data = section.data.len()..section.data.len() + 2;
        section.pieces.push(Piece { span, order, address: order.into(), data });
        section.data.extend(word.to_be_bytes());
    }
    if let Some(piece) = section.pieces.get(ROM_WORDS) {
        diagnostics.push(too_long(section.pieces.len()).at(piece.span));
    }
    if section.pieces.is_empty() {
        diagnostics.push(empty(file));
    }
    section.size = section.data.len() as u64;
    let (sections, symbols) = (vec![section], Vec::new());
    (!diagnostics.has_errors()).then_some(Module {
        architecture: Architecture::Hack,
        sections,
        symbols,
    })
}

/// Whether a file of no telling name starts as a `.hack` file does.
pub fn is_recognised(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    text.iter().take_while(|byte| matches!(byte, b'0' | b'1')).take(DIGITS + 1).count() == DIGITS
}

/// The warning for a program of no words.
pub fn empty(file: &SourceFile) -> Diagnostic {
    Diagnostic::warning(format!("{} has no instructions", file.name))
}

/// The error for a program that ROM cannot hold.
pub fn too_long(words: usize) -> Diagnostic {
    let [words, excess, most] = [words, words - ROM_WORDS, ROM_WORDS].map(|n| grouped(n as u64));
    Diagnostic::error(format!("the program has {words} instructions, and ROM holds {most}"))
        .help(format!("make it shorter by {excess}"))
}

fn word(digits: &[u8], start: usize, file: &SourceFile) -> Result<u16, Diagnostic> {
    if let Some(at) = digits.iter().position(|digit| !matches!(digit, b'0' | b'1')) {
        return Err(Diagnostic::error("a .hack file holds only the digits 0 and 1")
            .at(file.span(start + at..start + digits.len()))
            .help("if this is assembly source, name the file .asm"));
    }
    if digits.len() != DIGITS {
        let message = format!("a word has {DIGITS} digits, and this one has {}", digits.len());
        return Err(Diagnostic::error(message).at(file.span(start..start + digits.len())));
    }
    Ok(digits.iter().fold(0, |word, digit| word << 1 | u16::from(digit & 1)))
}

/// The product lays copies of the byte nine bits apart, so each of its bytes tops out in a new bit.
pub(crate) fn digits_of(byte: u8) -> [u8; 8] {
    let bits = u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101;
    (bits | u64::from_le_bytes([b'0'; 8])).to_le_bytes()
}
