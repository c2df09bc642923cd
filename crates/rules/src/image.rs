//! The output as the contents of a memory, for the formats that every machine has.
//!
//! All of them hold what `-f bin` does, so an address in them is a place in the output. That is
//! what a ROM sees, wherever the CPU finds that ROM.

use std::ops::Range;

use tenon_object::hardware::{Memory, Writer};
use tenon_source::Diagnostic;

use crate::{Assembly, Bank, Bits, Piece};

/// What Verilog promises for the width of a vector.
const MAX_WORD_BITS: u64 = 1 << 16;

impl Assembly {
    /// Writes a format whose addresses count bytes. The pieces must have been kept.
    pub fn write_bytes(&self, write: Writer) -> Result<Vec<u8>, Diagnostic> {
        write(&Memory::new(8, &self.output.bytes, self.runs(8)))
    }

    /// Writes a format that has a word for each address unit. The pieces must have been kept.
    pub fn write_words(&self, write: Writer) -> Result<Vec<u8>, Diagnostic> {
        let unit = self.common_unit()?;
        let data = padded_words(&self.output, unit);
        write(&Memory::new(unit as usize, &data, self.runs(unit)))
    }

    /// The bits that statements and `fill` give, with their banks.
    fn given(&self) -> impl Iterator<Item = (&Bank, Range<u64>)> {
        let of_piece = |piece: &Piece| (self.program.bank(piece.bank), piece.offset, piece.size);
        let filled = self.program.banks.iter().filter(|bank| bank.is_filled);
        (self.pieces.iter().map(of_piece))
            .chain(filled.map(|bank| (bank, bank.output, bank.size.unwrap_or(0))))
            .filter_map(|(bank, start, size)| Some((bank, start?..start? + size)))
            .filter(|(_, bits)| !bits.is_empty())
    }

    /// Where those lie among words of `unit` bits, each of which takes whole bytes.
    fn runs(&self, unit: u64) -> Vec<Range<usize>> {
        let byte = |word: u64| (word * unit.div_ceil(8)) as usize;
        self.given().map(|(_, it)| byte(it.start / unit)..byte(it.end.div_ceil(unit))).collect()
    }

    fn common_unit(&self) -> Result<u64, Diagnostic> {
        let Some((first, _)) = self.given().next() else { return Ok(8) };
        let unit = first.unit;
        let refuse = |bank: &Bank, message: String| {
            let help = "`tenon customasm -f readmemh,width:N` cuts the output into any words";
            Err(Diagnostic::error(message).at(bank.span).help(help))
        };
        for (bank, _) in self.given() {
            let Bank { name, unit: own, .. } = bank;
            if *own != unit {
                let other = &first.name;
                let sizes = format!("bank {name} has words of {own} bits, and {other} of {unit}");
                return refuse(bank, format!("{sizes}, but this format has one size"));
            }
            if bank.output.is_some_and(|start| !start.is_multiple_of(unit)) {
                return refuse(bank, format!("the outp of bank {name} lies within a word"));
            }
        }
        if unit > MAX_WORD_BITS {
            return refuse(first, "a word of this format has at most 65,536 bits".into());
        }
        Ok(unit)
    }
}

/// Each word after as many zeros as make it whole bytes.
fn padded_words(output: &Bits, unit: u64) -> Vec<u8> {
    let (count, size) = (output.length.div_ceil(unit), unit.div_ceil(8));
    let first_bits = unit - 8 * (size - 1);
    let mut data = Vec::with_capacity((count * size) as usize);
    for start in (0..count).map(|word| word * unit) {
        data.push(output.field(start, first_bits));
        data.extend((start + first_bits..start + unit).step_by(8).map(|at| output.field(at, 8)));
    }
    data
}
