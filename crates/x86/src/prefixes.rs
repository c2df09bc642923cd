//! The prefix bytes of an instruction: at most one of each group.

use tenon_source::Diagnostic;

use crate::form::{Form, Place, flag};
use crate::{Instruction, Operand};

pub(crate) const OPERAND_SIZE: u8 = 0x66;
pub(crate) const ADDRESS_SIZE: u8 = 0x67;
pub(crate) const LOCK: u8 = 0xF0;
pub(crate) const WAIT: u8 = 0x9B;
pub(crate) const REX: u8 = 0x40;
pub(crate) const REX_W: u8 = 8;

/// What a prefix was written for, where one byte has several meanings or few uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Repeat,
    Lock,
    Acquire,
    Release,
    Bound,
    NoTrack,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prefixes {
    pub(crate) wait: u8,
    pub(crate) segment: u8,
    pub(crate) address_size: u8,
    pub(crate) operand_size: u8,
    pub(crate) repeat: u8,
    pub(crate) lock: u8,
    pub(crate) rex: u8,
    /// A bit for each [`Purpose`].
    purposes: u8,
}

impl Prefixes {
    /// Adds a legacy prefix, or a REX prefix from 0x40 to 0x4F.
    #[inline]
    pub fn add(&mut self, byte: u8) -> Result<(), Diagnostic> {
        let (slot, clash) = match byte {
            0x40..=0x4F => (&mut self.rex, byte & 0xF),
            WAIT => (&mut self.wait, 0xFF),
            ADDRESS_SIZE => (&mut self.address_size, 0xFF),
            OPERAND_SIZE => (&mut self.operand_size, 0xFF),
            LOCK => (&mut self.lock, 0xFF),
            0xF2 | 0xF3 => (&mut self.repeat, 0xFF),
            _ => (&mut self.segment, 0xFF),
        };
        if *slot & clash != 0 {
            return Err(Diagnostic::error("the instruction gets the same kind of prefix twice"));
        }
        *slot |= byte;
        Ok(())
    }

    pub fn intend(&mut self, purpose: Purpose) {
        self.purposes |= 1 << purpose as u8;
    }

    /// Whether any of them suits only some instructions.
    pub fn has_purpose(&self) -> bool {
        self.purposes != 0
    }

    pub(crate) fn intends(&self, purpose: Purpose) -> bool {
        self.purposes & 1 << purpose as u8 != 0
    }

    /// In the order of GNU as.
    #[inline]
    pub(crate) fn bytes(&self) -> impl Iterator<Item = u8> {
        let Prefixes { wait, segment, address_size, operand_size, repeat, lock, rex, .. } = *self;
        let all = [wait, segment, address_size, operand_size, repeat, lock, rex];
        all.into_iter().filter(|&byte| byte != 0)
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        self.bytes().for_each(|byte| out.push(byte));
    }
}

/// Refuses a prefix that means nothing, or something else, on this form.
#[inline]
pub(crate) fn check(instruction: &Instruction, form: &Form) -> Result<(), Diagnostic> {
    let prefixes = &instruction.prefixes;
    if !prefixes.has_purpose() {
        return Ok(());
    }
    let in_memory = |(operand, &place): (&Operand, &Place)| {
        matches!(operand, Operand::Memory(_)) && place == Place::Rm
    };
    let on_memory = instruction.operands.iter().zip(&form.places).any(in_memory);
    // An exchange locks by itself, and a plain store may release.
    let locked = prefixes.lock != 0 || matches!(instruction.mnemonic.name(), "xchg" | "mov");
    let rules = [
        (Purpose::Repeat, form.has(flag::REP), "rep goes only before a string instruction"),
        (
            Purpose::Lock,
            form.has(flag::LOCK) && on_memory,
            "lock needs an instruction that reads and writes memory",
        ),
        (
            Purpose::Acquire,
            form.has(flag::XACQUIRE) && on_memory && locked,
            "xacquire needs a locked instruction",
        ),
        (
            Purpose::Release,
            form.has(flag::XRELEASE) && on_memory && locked,
            "xrelease needs a locked instruction or a store",
        ),
        (Purpose::Bound, form.has(flag::BND), "bnd goes only before a near jump, call or return"),
        (
            Purpose::NoTrack,
            form.has(flag::NOTRACK),
            "notrack goes only before an indirect jump or call",
        ),
    ];
    match rules.iter().find(|&&(purpose, allowed, _)| prefixes.intends(purpose) && !allowed) {
        Some((.., rule)) => Err(Diagnostic::error(*rule)),
        None => Ok(()),
    }
}
