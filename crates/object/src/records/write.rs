//! Writes a module as records, split as the textbook splits them.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    BECK_FLOAT_NOTE, BYTES_PER_TEXT, FIXED_NOTE, MASK_DIGITS, NAME_LENGTH, character_starts,
    clipped,
};
use crate::{FloatEncoding, Module, Relocation, RelocationKind, Section, Target};

const EXPORTS_PER_RECORD: usize = 6;
const IMPORTS_PER_RECORD: usize = 12;
const WORD: usize = 3;

/// The object file of a SIC module.
pub fn write(module: &Module) -> Vec<u8> {
    records(module, false)
}

/// The same with a bit mask in each T record, which marks the words that move with the section. M
/// records are left for what a mask cannot say: imports, and fields that are not a word's address.
pub fn write_with_masks(module: &Module) -> Vec<u8> {
    records(module, true)
}

fn records(module: &Module, has_masks: bool) -> Vec<u8> {
    let has_externals = |s: &Section| !(s.sic.exports.is_empty() && s.sic.imports.is_empty());
    let names_sections = module.sections.len() > 1 || module.sections.iter().any(has_externals);
    let bytes: usize = module.sections.iter().map(|section| section.data.len()).sum();
    let mut writer =
        Writer { module, names_sections, has_masks, out: Vec::with_capacity(bytes * 3) };
    module.sections.iter().for_each(|section| writer.section(section));
    if module.sections.iter().any(|section| section.sic.float == Some(FloatEncoding::Beck)) {
        writer.note(BECK_FLOAT_NOTE);
    }
    writer.out
}

struct Writer<'a> {
    module: &'a Module,
    /// Whether an M record for a local address names its section, or leaves that unsaid.
    names_sections: bool,
    has_masks: bool,
    out: Vec<u8>,
}

/// The T record that is being filled.
#[derive(Default)]
struct Text {
    address: u64,
    bytes: Vec<u8>,
    mask: u64,
}

impl Writer<'_> {
    fn section(&mut self, section: &Section) {
        self.out.push(b'H');
        self.padded_name(&section.name);
        self.hex(section.origin, 6);
        self.hex(section.size, 6);
        self.out.push(b'\n');
        self.externals(section);
        let masked = self.texts(section);
        let relocations = section.relocations.iter().enumerate();
        for (_, relocation) in relocations.filter(|(index, _)| !masked.contains(index)) {
            self.modification(relocation, section);
        }
        self.out.push(b'E');
        if let Some(entry) = section.sic.entry {
            self.hex(entry, 6);
        }
        self.out.push(b'\n');
        if section.sic.fixed {
            self.note(FIXED_NOTE);
        }
    }

    fn externals(&mut self, section: &Section) {
        for exports in section.sic.exports.chunks(EXPORTS_PER_RECORD) {
            self.out.push(b'D');
            for export in exports {
                let symbol = &self.module.symbols[export.symbol as usize];
                self.padded_name(&symbol.name);
                self.hex(symbol.value.wrapping_sub(section.origin), 6);
            }
            self.out.push(b'\n');
        }
        for imports in section.sic.imports.chunks(IMPORTS_PER_RECORD) {
            self.out.push(b'R');
            for import in imports {
                self.padded_name(&self.module.symbols[import.symbol as usize].name);
            }
            self.out.push(b'\n');
        }
    }

    /// Gives the relocations, by index, that masks have taken over.
    fn texts(&mut self, section: &Section) -> BTreeSet<usize> {
        let mut moving = if self.has_masks { moving_words(section) } else { BTreeMap::new() };
        let (mut breaks, mut masked) = (section.sic.breaks.iter().peekable(), BTreeSet::new());
        let mut open = Text::default();
        for piece in &section.pieces {
            while breaks.next_if(|&&order| order <= piece.order).is_some() {
                self.text(&mut open);
            }
            let (mut address, mut rest) = (piece.address, &section.data[piece.data.clone()]);
            while !rest.is_empty() {
                let last_word = (address + rest.len() as u64).saturating_sub(WORD as u64 - 1);
                let next = moving.range(address..last_word.max(address)).next();
                let (length, moves) = match next.map(|(word, _)| (word - address) as usize) {
                    Some(0) => (WORD, true),
                    distance => (distance.unwrap_or(rest.len()).min(BYTES_PER_TEXT), false),
                };
                masked.extend(moves.then(|| moving.remove(&address)).flatten());
                self.append(&mut open, address, &rest[..length], moves);
                (address, rest) = (address + length as u64, &rest[length..]);
            }
        }
        self.text(&mut open);
        masked
    }

    /// Keeps `bytes` in one record. A word that moves must be in step with the mask's bits.
    #[inline]
    fn append(&mut self, open: &mut Text, address: u64, bytes: &[u8], moves: bool) {
        let held = open.bytes.len();
        if address != open.address + held as u64
            || held + bytes.len() > BYTES_PER_TEXT
            || (moves && !held.is_multiple_of(WORD))
        {
            self.text(open);
        }
        if open.bytes.is_empty() {
            open.address = address;
        }
        open.mask |= u64::from(moves) << (4 * MASK_DIGITS - 1 - open.bytes.len() / WORD);
        open.bytes.extend_from_slice(bytes);
    }

    /// Writes the record, if it has any bytes, and empties it.
    fn text(&mut self, open: &mut Text) {
        if open.bytes.is_empty() {
            return;
        }
        self.out.push(b'T');
        self.hex(open.address, 6);
        self.hex(open.bytes.len() as u64, 2);
        if self.has_masks {
            self.hex(std::mem::take(&mut open.mask), MASK_DIGITS as u32);
        }
        let start = self.out.len();
        self.out.resize(start + 2 * open.bytes.len(), 0);
        for (pair, &byte) in self.out[start..].as_chunks_mut().0.iter_mut().zip(&open.bytes) {
            *pair = [digit(byte >> 4), digit(byte)];
        }
        self.out.push(b'\n');
        open.bytes.clear();
    }

    fn modification(&mut self, relocation: &Relocation, section: &Section) {
        let RelocationKind::Field { bits, subtract } = relocation.kind else {
            unreachable!("a SIC module has no other kind of relocation")
        };
        self.out.push(b'M');
        self.hex(relocation.address, 6);
        self.hex((bits / 4).into(), 2);
        let name = match relocation.target {
            Target::Symbol(symbol) => Some(&self.module.symbols[symbol as usize].name),
            _ => (self.names_sections || subtract).then_some(&section.name),
        };
        if let Some(name) = name {
            self.out.push(if subtract { b'-' } else { b'+' });
            self.out.extend_from_slice(clipped(name));
        }
        self.out.push(b'\n');
    }

    fn note(&mut self, note: &[u8]) {
        self.out.extend_from_slice(note);
        self.out.push(b'\n');
    }

    fn padded_name(&mut self, name: &[u8]) {
        let name = clipped(name);
        self.out.extend_from_slice(name);
        self.out.resize(self.out.len() + NAME_LENGTH - character_starts(name).count(), b' ');
    }

    #[inline]
    fn hex(&mut self, value: u64, digits: u32) {
        self.out.extend((0..digits).rev().map(|place| digit((value >> (4 * place)) as u8)));
    }
}

/// The words to which the load address is added and nothing else, each with its relocation's index.
fn moving_words(section: &Section) -> BTreeMap<u64, usize> {
    let (mut words, mut index) = (BTreeMap::new(), 0);
    for field in section.relocations.chunk_by(|a, b| a.address == b.address) {
        if let [Relocation { address, kind, target: Target::Section(_), .. }] = *field
            && let RelocationKind::Field { bits: bits @ (16 | 24), subtract: false } = kind
        {
            words.extend(address.checked_sub((bits == 16).into()).map(|word| (word, index)));
        }
        index += field.len();
    }
    words
}

/// The digit for the low four bits.
#[inline]
fn digit(bits: u8) -> u8 {
    b"0123456789ABCDEF"[usize::from(bits & 15)]
}
