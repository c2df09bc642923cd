//! How statements became their bytes: as a page to read, and as data to draw.

use tenon_source::Span;

#[derive(Debug, Default)]
pub struct Explanation {
    /// What `--explain` prints.
    pub text: String,
    /// In the order of assembling.
    pub encodings: Vec<Encoding>,
}

/// What there is to say of one statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub span: Span,
    /// All the bits of an instruction, from the left. Data has no fields.
    pub fields: Vec<BitField>,
    /// The reasoning that no single field holds, a sentence each.
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitField {
    pub name: String,
    /// A `0` or a `1` for each bit.
    pub bits: String,
    pub meaning: String,
    /// The smaller fields in it, such as those of ModRM. They may leave fixed bits out.
    pub parts: Vec<BitField>,
}

impl BitField {
    /// The lowest `width` bits of `value`, of which there are fewer than 64.
    pub fn new(name: &str, value: u64, width: usize, meaning: impl Into<String>) -> BitField {
        BitField::of_bits(name, binary(value, width).collect(), meaning)
    }

    pub fn of_bytes(name: &str, bytes: &[u8], meaning: impl Into<String>) -> BitField {
        let mut bits = String::with_capacity(8 * bytes.len());
        bytes.iter().for_each(|&byte| bits.extend(binary(byte.into(), 8)));
        BitField::of_bits(name, bits, meaning)
    }

    pub fn of_bits(name: &str, bits: String, meaning: impl Into<String>) -> BitField {
        BitField { name: name.into(), bits, meaning: meaning.into(), parts: Vec::new() }
    }
}

fn binary(value: u64, width: usize) -> impl Iterator<Item = char> {
    (0..width).rev().map(move |bit| if value >> bit & 1 == 0 { '0' } else { '1' })
}
