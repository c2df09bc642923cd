//! `align`, as it comes from the standard macro or from `%use smartalign`.

use tenon_nasm_macros::Kind;
use tenon_source::Diagnostic;
use tenon_x86::Mode;

use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::formats::lower;
use crate::layout::Doubt;
use crate::{Optimisation, Outcome};

/// For each length from 1 on, an instruction or two that do nothing.
type Fillers = &'static [&'static [u8]];

const NOP: u8 = 0x90;
const SINGLE: Fillers = &[&[NOP]];
const PREFIXED: Fillers = &[&[NOP], &[0x66, NOP], &[0x66, 0x66, NOP], &[0x66, 0x66, 0x66, NOP]];

#[rustfmt::skip]
const GENERIC_16: Fillers = &[
    &[NOP], &[0x89, 0xF6], &[0x8D, 0x74, 0], &[0x8D, 0xB4, 0, 0], &[0x8D, 0xB4, 0, 0, NOP],
    &[0x8D, 0xB4, 0, 0, 0x89, 0xFF], &[0x8D, 0xB4, 0, 0, 0x8D, 0x7D, 0],
    &[0x8D, 0xB4, 0, 0, 0x8D, 0xBD, 0, 0],
];

#[rustfmt::skip]
const GENERIC_32: Fillers = &[
    &[NOP], &[0x89, 0xF6], &[0x8D, 0x76, 0], &[0x8D, 0x74, 0x26, 0], &[NOP, 0x8D, 0x74, 0x26, 0],
    &[0x8D, 0xB6, 0, 0, 0, 0], &[0x8D, 0xB4, 0x26, 0, 0, 0, 0],
];

/// This mode sets only the first four, and keeps the rest of the generic mode's.
#[rustfmt::skip]
const K7_16: Fillers = &[
    PREFIXED[0], PREFIXED[1], PREFIXED[2], PREFIXED[3], GENERIC_16[4], GENERIC_16[5], GENERIC_16[6],
    GENERIC_16[7],
];

#[rustfmt::skip]
const K7_32: Fillers = &[
    &[NOP], &[0x8B, 0xC0], &[0x8D, 4, 0x20], &[0x8D, 0x44, 0x20, 0], &[0x8D, 0x44, 0x20, 0, NOP],
    &[0x8D, 0x80, 0, 0, 0, 0], &[0x8D, 4, 5, 0, 0, 0, 0],
];

#[rustfmt::skip]
const LONG: Fillers = &[
    &[NOP], &[0x66, NOP], &[0x0F, 0x1F, 0], &[0x0F, 0x1F, 0x40, 0], &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0], &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy)]
pub(crate) struct Padding {
    step: u32,
    fillers: Fillers,
    /// Padding longer than this is jumped over.
    most: u32,
    /// The size of that jump's long form, and whether it has a short one.
    long_jump: u8,
    may_be_short: bool,
}

impl Padding {
    #[inline]
    fn to_boundary(self, offset: i64) -> i64 {
        offset.wrapping_neg() & i64::from(self.step - 1)
    }

    /// The size of the jump that starts the padding, or 0.
    #[inline]
    fn jump(self, offset: i64) -> i64 {
        match self.to_boundary(offset) {
            length if length <= self.most.into() => 0,
            _ if self.may_be_short && self.to_boundary(offset + 2) < 128 => 2,
            _ => self.long_jump.into(),
        }
    }

    #[inline]
    pub fn size(self, offset: i64) -> i64 {
        let jump = self.jump(offset);
        jump + self.to_boundary(offset + jump)
    }
}

impl Assembler<'_> {
    /// Aligns the section, and the place in it with `nop`s.
    pub fn plain_alignment(&mut self, cursor: &mut Cursor) -> Outcome {
        let step = self.section_alignment(cursor)?.max(1) as u32;
        cursor.expect_end()?;
        let (most, long_jump, may_be_short) = (u32::MAX, 0, false);
        self.pad_or_wait(Padding { step, fillers: SINGLE, most, long_jump, may_be_short })
    }

    /// smartalign = mode "," threshold "," step
    pub fn smart_alignment(&mut self, cursor: &mut Cursor) -> Outcome {
        let name =
            cursor.peek().map(|name| lower(&cursor.over(&[name]).text())).unwrap_or_default();
        let fillers = match (&*name, self.state.mode) {
            ("nop", _) => SINGLE,
            ("generic", Mode::Bits16) => GENERIC_16,
            ("generic", Mode::Bits32) => GENERIC_32,
            ("k7", Mode::Bits16) => K7_16,
            ("k7", Mode::Bits32) => K7_32,
            ("generic" | "k7" | "k8", _) => PREFIXED,
            ("p6", Mode::Bits16) => &LONG[..4],
            ("p6", _) => LONG,
            _ => return Err(cursor.expected("a mode of alignment")),
        };
        cursor.skip(1);
        let mut next = |assembler: &mut Self| {
            cursor.expect(Kind::Comma).and_then(|()| assembler.critical(cursor, "align"))
        };
        let (most, step) = (next(self)?, next(self)?);
        let padding = Padding {
            step: (u32::try_from(step).ok().filter(|step| step.is_power_of_two()))
                .ok_or_else(|| Diagnostic::error("align needs a power of two"))?,
            fillers,
            most: u32::try_from(most).unwrap_or(u32::MAX),
            long_jump: if self.state.mode == Mode::Bits16 { 3 } else { 5 },
            may_be_short: self.options.optimisation == Optimisation::Full,
        };
        self.take_place()?;
        let start = self.builder.progress();
        self.begin_line();
        self.pad_or_wait(padding)?;
        self.commit(start, *cursor)
    }

    fn pad_or_wait(&mut self, padding: Padding) -> Outcome {
        let Some(offset) = self.known_offset() else {
            self.doubt = Doubt::Padding(padding);
            return Ok(());
        };
        self.line_offset = offset;
        self.pad(padding)
    }

    /// `$-$$`, if nothing of open size has come before.
    fn known_offset(&self) -> Option<i64> {
        match (self.stage, self.absolute) {
            (Stage::Reading, Some(absolute)) => absolute.as_plain(),
            (Stage::Reading, None) => {
                self.builder.distance(self.start_position(self.section?), self.builder.position())
            }
            (_, absolute) => Some(absolute.map_or(self.line_offset, |it| it.offset)),
        }
    }

    pub fn pad(&mut self, padding: Padding) -> Outcome {
        let jump = padding.jump(self.line_offset);
        let length = padding.to_boundary(self.line_offset + jump);
        let (end, bytes) = (self.room_for(jump + length)?, self.builder.bytes());
        if jump > 0 {
            bytes.push(if jump == 2 { 0xEB } else { 0xE9 });
            bytes.extend_from_slice(&length.to_le_bytes()[..jump as usize - 1]);
            bytes.resize(end, NOP);
        }
        while bytes.len() < end {
            let length = padding.fillers.len().min(end - bytes.len());
            bytes.extend_from_slice(padding.fillers[length - 1]);
        }
        Ok(())
    }
}
