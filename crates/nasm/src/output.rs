//! What a statement emits: bytes, fields that hold numbers or addresses, and reserved space.

use tenon_core::{Expr, Field, Fill, Fixup, MAX_OUTPUT_BYTES, Position, Range, Tail};
use tenon_source::{Diagnostic, grouped};

use crate::Outcome;
use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::expression::{Knowledge, Number};
use crate::layout::Doubt;

/// Reserved space up to this size is kept as zeros, which costs less than an item of layout.
const SMALL_GAP: i64 = 64;

/// How many addresses and jumps one `times` or `dup` may make.
const MAX_REPEATED_FIELDS: i64 = 1 << 20;

/// How far the builder had come.
pub(crate) type Progress = (Position, usize);

/// How the processor reads a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Plain,
    /// It extends the sign.
    Signed,
    /// It adds the address of the end of the instruction, which is so far from the field's start.
    FromEnd(u8),
}

/// What a fixup's tag says.
#[derive(Clone, Copy)]
pub(crate) struct Tag {
    pub wrt: u8,
    pub is_distance: bool,
    pub to_end: u8,
    /// Whether the target is in another subsection, so that only the linker knows the distance.
    pub is_apart: bool,
}

impl Tag {
    #[inline]
    fn bits(self) -> u32 {
        let byte = |flag| if flag { 1 } else { 0 };
        u32::from_le_bytes([self.wrt, self.to_end, byte(self.is_distance), byte(self.is_apart)])
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Tag {
        let [wrt, to_end, is_distance, is_apart] = bits.to_le_bytes();
        Tag { wrt, to_end, is_distance: is_distance != 0, is_apart: is_apart != 0 }
    }
}

/// Whether a field of `size` bytes holds the value, read either as signed or as not.
#[inline]
pub(crate) fn fits(value: i64, size: u8) -> bool {
    size >= 8 || matches!(value >> (size * 8), 0 | -1)
}

#[inline]
pub(crate) fn sign_extended(value: i64, size: u8) -> i64 {
    let spare = 64 - 8 * u32::from(size);
    value << spare >> spare
}

#[cold]
pub(crate) fn overflow(value: i64, size: u8, is_signed: bool) -> Diagnostic {
    let (bits, kept) = (size * 8, value as u64 & u64::MAX >> (64 - size * 8));
    let value = if value.unsigned_abs() < 1 << 20 { grouped(value) } else { format!("{value:#x}") };
    Diagnostic::warning(match is_signed {
        true => {
            format!("{value} is stored in {bits} bits as {kept:#x}, whose sign is then extended")
        }
        false => format!("{value} does not fit in {bits} bits, and is cut to {kept:#x}"),
    })
}

#[inline]
pub(crate) fn check_repeated_fields(count: i64) -> Outcome {
    if count > MAX_REPEATED_FIELDS {
        let limit = grouped(MAX_REPEATED_FIELDS);
        return Err(Diagnostic::error(format!("this repeats an address more than {limit} times")));
    }
    Ok(())
}

impl Assembler<'_> {
    /// Appends a field of 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn field(&mut self, number: Number, size: u8, reading: Reading) {
        let (position, bytes) = (self.builder.position(), self.builder.bytes());
        let value = number
            .as_plain()
            .filter(|_| number.wrt == 0 && !matches!(reading, Reading::FromEnd(_)));
        let end = bytes.len() + usize::from(size);
        bytes.extend_from_slice(&value.unwrap_or(0).to_le_bytes());
        bytes.truncate(end);
        match value {
            Some(value) if fits(value, size) => {}
            Some(value) => self.warn("number-overflow", overflow(value, size, false)),
            None => self.refer(position, number, size, reading),
        }
    }

    /// Notes that the field at `position` is to hold a number that is not plain.
    #[inline]
    pub fn refer(&mut self, position: Position, number: Number, size: u8, reading: Reading) {
        if number.knowledge == Knowledge::Unknown {
            if matches!(self.doubt, Doubt::None) {
                self.doubt = Doubt::Value;
            }
            return;
        }
        let (field, to_end) = match reading {
            Reading::Plain => (Field::little(size * 8, Range::Either), 0),
            Reading::Signed => (Field::little(size * 8, Range::Signed), 0),
            Reading::FromEnd(to_end) => (Field::little(size * 8, Range::Signed).relative(), to_end),
        };
        let is_apart = self.is_in_other_subsection(number);
        let tag = Tag { wrt: number.wrt, is_distance: number.is_distance, to_end, is_apart }.bits();
        self.builder.fixup(Fixup { position, field, tag, value: number.expr(), span: self.span() });
    }

    /// Turns the space that has been reserved into zeros, since bytes are to follow it.
    #[inline]
    pub fn close_gap(&mut self) -> Outcome {
        if self.gap != 0 {
            let end = self.room_for(self.gap)?;
            self.builder.bytes().resize(end, 0);
            self.gap = 0;
        }
        Ok(())
    }

    /// The length of the section's bytes with so many more, unless that is too many.
    pub fn room_for(&mut self, more: i64) -> Outcome<usize> {
        let end = self.builder.bytes().len().saturating_add(more as usize);
        if end > MAX_OUTPUT_BYTES {
            let limit = MAX_OUTPUT_BYTES >> 30;
            return Err(Diagnostic::error(format!("this takes the output past {limit} GiB")));
        }
        Ok(end)
    }

    /// Emits `count` copies of what `once` emits.
    #[inline]
    pub fn repeat(&mut self, count: i64, once: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (gap, start) = (self.gap, self.builder.progress());
        once(self)?;
        if count == 1 { Ok(()) } else { self.multiply(count, gap, start) }
    }

    /// Copies the output since `start`, when the `gap` before it was still open.
    fn multiply(&mut self, count: i64, gap: i64, start: Progress) -> Outcome {
        if count == 0 || self.builder.output_since(start).0.is_empty() {
            self.builder.rewind(start);
            self.gap = gap.saturating_add((self.gap - gap).max(0).saturating_mul(count));
            return Ok(());
        }
        self.close_gap()?;
        let (bytes, fixups) = self.builder.output_since(start);
        let (length, fixups) = (bytes.len() - gap as usize, fixups.to_vec());
        check_repeated_fields(count.saturating_mul(fixups.len() as i64))?;
        let more = (length as i64).saturating_mul(count - 1);
        if self.stage == Stage::Measuring {
            self.gap = more;
            return Ok(());
        }
        let (end, bytes) = (self.room_for(more)?, self.builder.bytes());
        let first = bytes.len() - length;
        while bytes.len() < end {
            bytes.extend_from_within(first..bytes.len().min(first + end - bytes.len()));
        }
        for copy in (1..count as usize).take_while(|_| !fixups.is_empty()) {
            for fixup in &fixups {
                self.builder
                    .fixup(Fixup { position: fixup.position.plus(copy * length), ..*fixup });
            }
        }
        Ok(())
    }

    /// Ends a line that has been read: keeps its output, or has it wait for layout.
    #[inline]
    pub fn commit(&mut self, start: Progress, line: Cursor) -> Outcome {
        let holds_bytes = self.absolute.is_none() && self.section.is_some_and(|it| !it.is_zeros);
        if holds_bytes && self.gap == 0 && matches!(self.doubt, Doubt::None) {
            return Ok(());
        }
        let must_wait = self.stage == Stage::Reading && !matches!(self.doubt, Doubt::None);
        if must_wait && self.absolute.is_some() {
            return Err(self.ask_for_passes());
        }
        if must_wait && !(holds_bytes && self.gap == 0 && matches!(self.doubt, Doubt::Value)) {
            self.builder.rewind(start);
            self.wait(line);
            return Ok(());
        }
        if must_wait {
            self.wait_for_values(start, line);
            return Ok(());
        }
        self.suit_section(start)?;
        match (&mut self.absolute, self.gap) {
            (Some(absolute), gap) => absolute.offset = absolute.offset.wrapping_add(gap),
            (None, ..=SMALL_GAP) => self.close_gap()?,
            (None, gap) => {
                let space = Tail::Space { size: Expr::constant(gap), fill: Fill::ZERO };
                self.builder.tail(space, self.span());
            }
        }
        Ok(())
    }

    /// Takes back bytes where there can be none, and warns of space where bytes are expected.
    pub fn suit_section(&mut self, start: Progress) -> Outcome {
        let length = self.builder.output_since(start).0.len() as i64;
        let is_zeros = self.section.is_some_and(|section| section.is_zeros);
        if self.absolute.is_some() && length > 0 {
            self.builder.rewind(start);
            return Err(Diagnostic::error("there can be no bytes in a struc, or after absolute")
                .help("reserve space with resb, resw, resd or resq"));
        }
        if self.absolute.is_none() && is_zeros && length > 0 {
            self.builder.rewind(start);
            self.gap = self.gap.saturating_add(length);
            let warning = Diagnostic::warning("this section holds no bytes, so these are left out");
            self.warn("other", warning.help("reserve space with resb, or move this to .data"));
        } else if self.absolute.is_none() && !is_zeros && self.gap > 0 {
            let warning = Diagnostic::warning("this space is filled with zeros in the file");
            self.warn("zeroing", warning.help("in section .bss it would take no room there"));
        }
        Ok(())
    }
}
