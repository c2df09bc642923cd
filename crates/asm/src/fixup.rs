//! A hole in the output, and the value that belongs there once it is known.

use std::ops::RangeInclusive;

use tenon_source::{Diagnostic, Span, grouped};

use crate::{Expr, Position, SectionId};

#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    /// The first byte of the field.
    pub position: Position,
    pub field: Field,
    /// The machine's own note, such as which relocation operator was written.
    pub tag: u32,
    pub value: Expr,
    pub span: Span,
}

/// Where a fixup lies after layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub section: SectionId,
    pub address: u64,
    /// Its place in the section's `data`.
    pub offset: usize,
}

/// The low `bits` of as few whole bytes as hold them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub bits: u8,
    pub endian: Endian,
    pub range: Range,
    /// Whether the value counts from the field's own address.
    pub pc_relative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

/// How the machine reads a field, and so which values fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    Signed,
    Unsigned,
    Either,
}

impl Field {
    pub const fn little(bits: u8, range: Range) -> Field {
        Field { bits, endian: Endian::Little, range, pc_relative: false }
    }

    pub const fn big(bits: u8, range: Range) -> Field {
        Field { bits, endian: Endian::Big, range, pc_relative: false }
    }

    pub const fn relative(self) -> Field {
        Field { pc_relative: true, ..self }
    }

    #[inline]
    pub const fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    #[inline]
    pub fn limits(self) -> RangeInclusive<i64> {
        let highest_signed = i64::MAX >> (64 - self.bits);
        let highest = highest_signed.saturating_mul(2).saturating_add(1);
        match self.range {
            _ if self.bits == 64 => i64::MIN..=i64::MAX,
            Range::Signed => !highest_signed..=highest_signed,
            Range::Unsigned => 0..=highest,
            Range::Either => !highest_signed..=highest,
        }
    }

    /// An error that shows the value and the range, unless the value fits.
    #[inline]
    pub fn check(self, value: i64) -> Result<(), Diagnostic> {
        if self.limits().contains(&value) { Ok(()) } else { Err(self.overflow(value)) }
    }

    #[cold]
    fn overflow(self, value: i64) -> Diagnostic {
        let (lowest, highest) = self.limits().into_inner();
        let [value, lowest, highest] = [value, lowest, highest].map(grouped);
        let bits = self.bits;
        Diagnostic::error(format!(
            "{value} does not fit in {bits} bits, which hold {lowest} to {highest}"
        ))
    }

    /// Puts the low bits of `value` into the field at the start of `data`, and keeps the rest.
    #[inline]
    pub fn write(self, data: &mut [u8], value: i64) {
        let bytes = &mut data[..self.bytes()];
        let (mut mask, mut value) = (u64::MAX >> (64 - self.bits), value as u64);
        let put = |byte: &mut u8| {
            *byte = *byte & !mask as u8 | (value & mask) as u8;
            (mask, value) = (mask >> 8, value >> 8);
        };
        match self.endian {
            Endian::Little => bytes.iter_mut().for_each(put),
            Endian::Big => bytes.iter_mut().rev().for_each(put),
        }
    }
}
