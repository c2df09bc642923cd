//! Writes a module as records, split as the textbook splits them.

use super::{BECK_FLOAT_NOTE, BYTES_PER_TEXT, FIXED_NOTE, NAME_LENGTH, character_starts, clipped};
use crate::{FloatEncoding, Module, RelocationKind, Section, Target};

const EXPORTS_PER_RECORD: usize = 6;
const IMPORTS_PER_RECORD: usize = 12;

/// The object file of a SIC module.
pub fn write(module: &Module) -> Vec<u8> {
    let has_externals = |s: &Section| !(s.sic.exports.is_empty() && s.sic.imports.is_empty());
    let names_sections = module.sections.len() > 1 || module.sections.iter().any(has_externals);
    let bytes: usize = module.sections.iter().map(|section| section.data.len()).sum();
    let mut writer = Writer { module, names_sections, out: Vec::with_capacity(bytes * 3) };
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
    out: Vec<u8>,
}

impl Writer<'_> {
    fn section(&mut self, section: &Section) {
        self.out.push(b'H');
        self.padded_name(&section.name);
        self.hex(section.origin, 6);
        self.hex(section.size, 6);
        self.out.push(b'\n');
        self.externals(section);
        self.texts(section);
        self.modifications(section);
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

    fn texts(&mut self, section: &Section) {
        let mut breaks = section.sic.breaks.iter().peekable();
        let (mut address, mut open) = (0, Vec::with_capacity(BYTES_PER_TEXT));
        for piece in &section.pieces {
            let mut must_break = false;
            while breaks.next_if(|&&order| order <= piece.order).is_some() {
                must_break = true;
            }
            must_break |= !piece.data.is_empty() && piece.address != address + open.len() as u64;
            if must_break {
                self.text(address, &mut open);
            }
            let chunks = section.data[piece.data.clone()].chunks(BYTES_PER_TEXT);
            for (chunk_address, chunk) in (piece.address..).step_by(BYTES_PER_TEXT).zip(chunks) {
                if open.len() + chunk.len() > BYTES_PER_TEXT {
                    self.text(address, &mut open);
                }
                if open.is_empty() {
                    address = chunk_address;
                }
                open.extend_from_slice(chunk);
            }
        }
        self.text(address, &mut open);
    }

    /// Writes `bytes`, if there are any, and empties them.
    fn text(&mut self, address: u64, bytes: &mut Vec<u8>) {
        if bytes.is_empty() {
            return;
        }
        self.out.push(b'T');
        self.hex(address, 6);
        self.hex(bytes.len() as u64, 2);
        self.out.extend(bytes.drain(..).flat_map(|byte| [byte >> 4, byte & 15].map(digit)));
        self.out.push(b'\n');
    }

    fn modifications(&mut self, section: &Section) {
        for relocation in &section.relocations {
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

/// The digit for the low four bits.
#[inline]
fn digit(bits: u8) -> u8 {
    b"0123456789ABCDEF"[usize::from(bits & 15)]
}
