//! Alignment, reserved space and the location counter.

use tenon_core::{BinaryOp, Contents, Expr, Fill, MAX_OUTPUT_BYTES, Tail};
use tenon_source::{Diagnostic, Span};
use tenon_x86::Value;

use super::Table;
use crate::assembler::{Assembler, Flow, Outcome};
use crate::cursor::Cursor;
use crate::sections::CODE;

pub(super) const TABLE: Table = &[
    (".align .balign", |a, c| align(a, Unit::Bytes, 1, c)),
    (".balignw", |a, c| align(a, Unit::Bytes, 2, c)),
    (".balignl", |a, c| align(a, Unit::Bytes, 4, c)),
    (".p2align", |a, c| align(a, Unit::Power, 1, c)),
    (".p2alignw", |a, c| align(a, Unit::Power, 2, c)),
    (".p2alignl", |a, c| align(a, Unit::Power, 4, c)),
    (".space .skip .zero .ds.b .dcb.b", |a, c| space(a, 1, c)),
    (".ds .ds.w .dcb .dcb.w", |a, c| space(a, 2, c)),
    (".ds.l .ds.s .dcb.l", |a, c| space(a, 4, c)),
    (".ds.d", |a, c| space(a, 8, c)),
    (".ds.x .ds.p", |a, c| space(a, 10, c)),
    (".fill", fill),
    (".org", origin),
    (".nop", single_nops),
    (".nops", long_nops),
];

/// The largest alignment, as a power of two.
const MAX_POWER: i64 = 47;

#[derive(PartialEq)]
enum Unit {
    Bytes,
    Power,
}

fn pattern(value: i64, length: u8) -> Fill {
    Fill::Pattern { bytes: value.to_le_bytes(), length }
}

/// .align amount ["," [fill] ["," most]]
fn align(assembler: &mut Assembler, unit: Unit, fill_size: u8, cursor: &mut Cursor) -> Outcome {
    let amount =
        if cursor.at_end() || cursor.peek() == b',' { 0 } else { assembler.absolute(cursor)? };
    let power = if unit == Unit::Bytes { power_of_two(amount)? } else { amount };
    let fill = assembler.optional_absolute(cursor)?;
    let most = assembler.optional_absolute(cursor)?.and_then(|most| u32::try_from(most).ok());
    let is_nop = fill.is_none_or(|fill| fill as u8 == 0x90 && fill_size == 1);
    let fill = match assembler.header().flags & CODE != 0 && is_nop {
        true => assembler.dialect.processor.nops().fill(0),
        false => pattern(fill.unwrap_or(0), fill_size),
    };
    assembler.align(power, most.filter(|&most| most != 0).unwrap_or(u32::MAX), fill)
}

pub(super) fn power_of_two(alignment: i64) -> Outcome<i64> {
    match (alignment as u64).max(1) {
        bytes if bytes.is_power_of_two() => Ok(bytes.trailing_zeros().into()),
        _ => Err(Diagnostic::error(format!("the alignment {alignment} is not a power of two"))),
    }
}

/// .space count ["," value]
fn space(assembler: &mut Assembler, size: u8, cursor: &mut Cursor) -> Outcome {
    let count = assembler.expression(cursor)?;
    let value = if cursor.eat(b',') { assembler.expression(cursor)? } else { Expr::constant(0) };
    let is_plain = |&value: &i64| value == 0 || (size == 1 && (-0x80..=0xFF).contains(&value));
    if let Some(byte) = value.as_constant().filter(is_plain) {
        return assembler.reserve(count, size, Fill::byte(byte as u8));
    }
    // As in GNU as, anything else is written out an item at a time.
    let count = assembler.builder.fold(count).filter(|count| (0..=1024).contains(count));
    let count = count.ok_or_else(|| {
        Diagnostic::error("this value can fill only a known count of up to 1,024")
    })?;
    assembler.spend_output(count as usize * usize::from(size))?;
    if size > 8 {
        let number = assembler.builder.fold(value).ok_or_else(|| assembler.not_known(value))?;
        let item = &i128::from(number).to_le_bytes()[..size.into()];
        assembler.builder.emit(&item.repeat(count as usize));
        return Ok(());
    }
    for _ in 0..count {
        assembler.emit_value(Value { expr: value, ..Value::constant(0) }, size, assembler.keyword);
    }
    Ok(())
}

/// .fill count ["," size ["," value]]
fn fill(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let count = assembler.expression(cursor)?;
    // A size that is left empty is 0, and only one that is left out is 1.
    let default_size = i64::from(cursor.peek() != b',');
    let size = assembler.optional_absolute(cursor)?.unwrap_or(default_size);
    // Only the low four bytes of each item take the value.
    let value = assembler.optional_absolute(cursor)?.unwrap_or(0) & 0xFFFF_FFFF;
    if !(0..=8).contains(&size) {
        assembler
            .warn(Span::default(), format!("the size {size} is taken as {}", size.clamp(0, 8)));
    }
    if value != 0 && count != Expr::constant(0) && assembler.holds_only_zeros() {
        return Err(Diagnostic::error("this section can hold only zeros"));
    }
    match size.clamp(0, 8) as u8 {
        0 => Ok(()),
        size => assembler.reserve(count, size, pattern(value, size)),
    }
}

/// .org address ["," fill]
fn origin(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let address = assembler.expression(cursor)?;
    let fill = assembler.optional_absolute(cursor)?.unwrap_or(0);
    assembler.move_to(address, fill as u8)
}

/// .nop [bytes]
fn single_nops(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let size = if cursor.at_end() { None } else { assembler.expression(cursor)?.as_constant() };
    let size = size.unwrap_or(1).max(1);
    assembler.note_instruction();
    assembler.reserve(Expr::constant(size), 1, Fill::byte(0x90))
}

/// .nops bytes ["," longest]
fn long_nops(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let size = assembler.expression(cursor)?;
    let (limit, longest) = (
        assembler.optional_absolute(cursor)?.unwrap_or(0),
        assembler.dialect.processor.nops().longest(),
    );
    if limit > longest.into() {
        return Err(Diagnostic::error(format!("the longest no-op here has {longest} bytes")));
    }
    let fill = assembler.dialect.processor.nops().fill(limit.max(0) as u8);
    // As in GNU as, its size is not known until layout, even if it is a plain number.
    assembler.builder.tail(Tail::Align { power: 0, most: 0, fill: Fill::ZERO }, assembler.keyword);
    assembler.reserve(size, 1, fill)
}

impl Assembler<'_> {
    #[inline]
    pub fn holds_only_zeros(&self) -> bool {
        self.builder.options(self.builder.section()).contents == Contents::Zeros
    }

    pub fn align(&mut self, power: i64, most: u32, fill: Fill) -> Outcome {
        if !(0..=MAX_POWER).contains(&power) {
            return Err(Diagnostic::error(format!("an alignment is at most 2^{MAX_POWER} bytes")));
        }
        if let Some(offset) = self.absolute_offset() {
            let padding = offset.wrapping_neg() & ((1 << power) - 1);
            return self.move_to(
                Expr::constant(offset.wrapping_add(if padding > most.into() {
                    0
                } else {
                    padding
                })),
                0,
            );
        }
        let header = self.header();
        header.alignment = header.alignment.max(1 << power);
        if power > 0 {
            self.builder.tail(Tail::Align { power: power as u8, most, fill }, self.keyword);
        }
        Ok(())
    }

    /// Makes room for `count` items of `size` bytes. A negative count makes none, with a warning.
    pub fn reserve(&mut self, count: Expr, size: u8, fill: Fill) -> Outcome {
        let mut size =
            self.builder.binary(BinaryOp::Multiply, count, Expr::constant(size.into()))?;
        if self.absolute_offset().is_some() {
            size = Expr::constant(self.builder.fold(size).ok_or_else(|| self.not_known(size))?);
        }
        match (size.as_constant(), count.as_constant()) {
            (Some(0), Some(0)) => return Ok(()),
            (Some(bytes), Some(count @ 1..)) if bytes < count => {
                return Err(Diagnostic::error("the size overflows"));
            }
            (Some(1..), None | Some(1..)) => {}
            _ => {
                self.doubtful_sizes.push((size, self.keyword));
                let is_positive =
                    self.builder.binary(BinaryOp::Greater, count, Expr::constant(0))?;
                size = self.builder.binary(BinaryOp::And, size, is_positive)?;
            }
        }
        self.builder.tail(Tail::Space { size, fill }, self.keyword);
        Ok(())
    }

    pub fn move_to(&mut self, address: Expr, fill: u8) -> Outcome {
        if self.absolute_offset().is_some() {
            let offset = self.builder.fold(address).ok_or_else(|| self.not_known(address))?;
            self.sections.scratch_origin = Some((self.builder.position(), offset));
        } else {
            self.builder.tail(Tail::Origin { address, fill: Fill::byte(fill) }, self.keyword);
        }
        Ok(())
    }

    /// Counts bytes that a short statement is about to put in memory.
    pub fn spend_output(&mut self, bytes: usize) -> Outcome {
        self.bulk_bytes = self.bulk_bytes.saturating_add(bytes);
        if self.bulk_bytes <= MAX_OUTPUT_BYTES {
            return Ok(());
        }
        self.flow = Flow::Abandoned;
        Err(Diagnostic::error(format!("this takes the output past {} GiB", MAX_OUTPUT_BYTES >> 30)))
    }
}
