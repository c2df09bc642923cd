//! From a sum of registers to a base, an index and a scale, as NASM chooses them.

use tenon_source::Diagnostic;
use tenon_x86::{Class, Mode, Register};

use super::prefixes::{OTHER_SIZE, Prefixes};
use crate::Outcome;
use crate::assembler::Assembler;
use crate::expression::{Hint, Number, Value};

const SP: u8 = 4;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: i32,
    pub displacement: Number,
    /// The size that a keyword gives the displacement, or 0.
    pub width: u8,
    /// `rel` or `abs`.
    pub is_relative: Option<bool>,
    /// `nosplit`
    pub keeps_index: bool,
    pub is_in_fs_or_gs: bool,
    pub hint: Hint,
    pub is_hint_open: bool,
}

impl Default for Address {
    #[inline]
    fn default() -> Address {
        Address {
            base: None,
            index: None,
            scale: 1,
            displacement: Number::plain(0),
            width: 0,
            is_relative: None,
            keeps_index: false,
            is_in_fs_or_gs: false,
            hint: Hint::None,
            is_hint_open: false,
        }
    }
}

#[cold]
fn bad(why: &str) -> Diagnostic {
    Diagnostic::error(format!("not a valid address: {why}"))
}

/// A general register's place in the alphabet, in which order NASM holds the terms of a sum.
#[inline]
fn rank(register: Register) -> u8 {
    match register.number {
        number @ 8.. => (number + 6) % 8 + 8,
        number => {
            [0, 3, 5, 2, 7, 1, 6, 4][usize::from(number)]
                + if register.class == Class::Qword { 16 } else { 0 }
        }
    }
}

impl Address {
    /// Takes those of one part. A base that stood before the bracket stays the base.
    #[inline]
    pub fn take_registers(&mut self, sum: &Value) -> Outcome {
        let may_swap = self.base.is_none();
        for (register, factor) in sum.registers() {
            let may_be_base = factor == 1 && register.general_size() != 0;
            match (self.base, self.index) {
                (None, _) if may_be_base => self.base = Some(register),
                (Some(base), None) if may_be_base && may_swap && rank(register) < rank(base) => {
                    (self.base, self.index) = (Some(register), Some(base));
                }
                (_, None) => (self.index, self.scale) = (Some(register), factor),
                (None, _) => return Err(bad("only one register can be multiplied")),
                _ => return Err(bad("it has at most two registers")),
            }
        }
        Ok(())
    }

    /// The second half of `[base + displacement, index]`.
    pub fn take_index(&mut self, value: &Value) -> Outcome {
        let index = value.registers().next();
        if self.index.is_some() || value.constant != 0 || value.terms.len() != index.iter().len() {
            return Err(bad("after its comma goes an index alone"));
        }
        (self.index, self.scale) = index.map_or((None, 1), |(index, scale)| (Some(index), scale));
        self.hint = self.base.map(Hint::Base).or(self.index.map(Hint::Index)).unwrap_or_default();
        Ok(())
    }

    #[inline]
    pub fn is_absolute(&self) -> bool {
        self.base.is_none() && self.index.is_none()
    }

    /// Whether the choice of registers waits for the offset of a label.
    #[inline]
    pub fn is_undecided(&self) -> bool {
        self.is_hint_open
            && (self.keeps_index
                || (self.base.is_some() && self.index.is_some() && self.scale == 1))
    }

    /// Puts the registers where the encoding wants them. With `is_split`, as for `bndldx`, an index
    /// stays an index.
    #[inline]
    pub fn arrange(&mut self, is_split: bool) -> Outcome {
        let Some(first) = self.base.or(self.index) else { return Ok(()) };
        if self.index.is_some() || self.keeps_index || is_split {
            match first.class {
                _ if self.index.is_some_and(Register::is_vector) => {}
                Class::Word => self.arrange_16(),
                _ => self.arrange_general(is_split),
            }
        }
        match self.scale {
            1 | 2 | 4 | 8 => Ok(()),
            _ => Err(bad("an index can be multiplied only by 1, 2, 4 or 8")),
        }
    }

    fn swap(&mut self) {
        std::mem::swap(&mut self.base, &mut self.index);
    }

    fn arrange_16(&mut self) {
        if self.index.is_some() && self.base.is_some_and(|base| base.number >= 6) {
            self.swap();
        }
    }

    #[inline]
    fn arrange_general(&mut self, is_split: bool) {
        let (base, index, hint) = (self.base, self.index, self.hint);
        let is_base_hinted_away = base.is_some_and(|base| hint == Hint::Index(base));
        let is_sp = |register: Option<Register>| register.is_some_and(|it| it.number == SP);
        match (base, index, self.scale) {
            (Some(_), Some(index), 1) if is_base_hinted_away || hint == Hint::Base(index) => {
                self.swap()
            }
            (None, Some(index), 1) if hint != Hint::Index(index) => self.swap(),
            (Some(base), None, _) if is_base_hinted_away && (is_split || base.number & 7 != SP) => {
                self.swap()
            }
            (None, Some(_), scale) => {
                let splits = match scale {
                    _ if is_split => hint == Hint::Summed,
                    2 => !is_sp(index) && (!self.keeps_index || hint == Hint::Summed),
                    _ => matches!(scale, 3 | 5 | 9),
                };
                if splits {
                    (self.base, self.scale) = (index, scale - 1);
                }
            }
            _ => {}
        }
        if self.scale == 1 && is_sp(self.index) {
            self.swap();
        }
    }
}

impl Assembler<'_> {
    /// The size in bytes of an instruction's address, which its registers or a prefix may give.
    #[inline]
    pub(super) fn address_size(
        &self,
        prefixes: &Prefixes,
        address: Option<&Address>,
    ) -> Outcome<u8> {
        let mode = self.state.mode;
        let (own, other) = (mode as u8, if mode == Mode::Bits32 { 2 } else { 4 });
        let needed = address.and_then(|address| match address.base.or(address.index) {
            Some(register) if register.is_vector() => (mode == Mode::Bits16).then_some(4),
            Some(register) => Some(register.general_size()),
            None => Some(address.width).filter(|&width| width == 2 || (width > 2 && own < 8)),
        });
        let written =
            prefixes.address_size.map(|size| if size == OTHER_SIZE { other } else { size });
        match needed.or(written).unwrap_or(own) {
            size if written.is_some_and(|written| written != size) => {
                Err(bad("its size is not the one that the prefix says"))
            }
            size if size == own || size == other => Ok(size),
            0 | 1 => Err(bad("this register cannot be in one")),
            size => {
                let (bits, mode) = (size * 8, mode.bits());
                Err(self.with_mode_advice(format!(
                    "a {bits}-bit address cannot be used in {mode}-bit mode"
                )))
            }
        }
    }
}
