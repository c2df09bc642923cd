//! From bytes to an instruction that is ready to run, with all that is constant worked out.

use super::fault::Fault;
use crate::Model;
use crate::table::{self, Action, Shape, flag, register};

/// A register that always holds 0, which stands in where B or X is not used.
pub(super) const ZERO: u8 = 15;

/// How an instruction of format 3 or 4 comes by its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// It is at `value`, far enough inside memory for any width.
    Direct,
    /// It is `value`.
    Constant,
    /// It is at the target address, which is `value` plus both registers.
    Simple,
    /// It is the target address.
    Immediate,
    /// It is at the address that the word at the target address holds.
    Indirect,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub action: Action,
    pub mode: Mode,
    /// Format 2's two halves, or else the base and the index register.
    pub first: u8,
    pub second: u8,
    pub length: u8,
    /// How many instructions of its block have run once this has.
    pub steps: u8,
    /// For a comparison that is fused with the jump after it: the conditions on which that goes
    /// to `jump_target`.
    pub jump_on: u8,
    pub jump_target: u32,
    pub value: i32,
    pub address: u32,
}

impl Op {
    #[inline]
    pub fn next(&self) -> u32 {
        self.address + u32::from(self.length)
    }

    /// Whether it names F, PC or SW, which are not kept with the other registers.
    pub fn names_special_register(&self) -> bool {
        let is_special = |number| (register::F..ZERO).contains(&number);
        let has_count = matches!(self.action, Action::RotateLeft | Action::ShiftRight);
        is_special(self.first) || (is_special(self.second) && !has_count)
    }

    /// The register that an instruction of format 2 changes, if it names one.
    pub fn written_register(&self) -> Option<u8> {
        match self.action {
            Action::CompareRegisters | Action::CountToRegister => None,
            Action::Clear | Action::RotateLeft | Action::ShiftRight => Some(self.first),
            _ => Some(self.second),
        }
    }
}

/// The instruction at `address`. `memory` is as long as the model's.
#[inline]
pub(super) fn decode(memory: &[u8], address: u32, model: Model) -> Result<Op, Fault> {
    let byte = |at: usize| memory.get(address as usize + at).copied().ok_or(Fault::EndOfMemory);
    let first = byte(0)?;
    let instruction = table::decode(first).ok_or(Fault::UnknownOpcode(first))?;
    if model == Model::Sic && (instruction.model == Model::Xe || first != instruction.opcode) {
        return Err(Fault::NotPlainSic(first));
    }
    if instruction.action == Action::Supervise {
        return Err(Fault::Supervisor(instruction.opcode));
    }
    let op = Op {
        action: instruction.action,
        mode: Mode::Constant,
        first: ZERO,
        second: ZERO,
        length: 1,
        steps: 1,
        jump_on: 0,
        jump_target: 0,
        value: 0,
        address,
    };
    match instruction.shape {
        Shape::Bare => Ok(op),
        Shape::Memory | Shape::NoMemory => {
            let bytes = [first, byte(1)?, byte(2)?];
            let is_extended = first & flag::SIMPLE != 0 && bytes[1] & flag::EXTENDED != 0;
            with_operand(op, bytes, is_extended.then(|| byte(3)).transpose()?, memory.len())
        }
        shape => with_registers(op, shape, byte(1)?),
    }
}

#[inline]
fn with_registers(op: Op, shape: Shape, halves: u8) -> Result<Op, Fault> {
    let checked =
        |number| register::exists(number).then_some(number).ok_or(Fault::Register(number));
    let second = match shape {
        Shape::TwoRegisters => checked(halves & 15)?,
        Shape::Shift => halves & 15,
        _ => ZERO,
    };
    Ok(Op { length: 2, first: checked(halves >> 4)?, second, ..op })
}

#[inline]
fn with_operand(op: Op, bytes: [u8; 3], fourth: Option<u8>, memory: usize) -> Result<Op, Fault> {
    let (access, flags) = (bytes[0] & flag::SIMPLE, bytes[1]);
    let field = i32::from(u16::from_be_bytes([bytes[1], bytes[2]]));
    let length = 3 + u8::from(fourth.is_some());
    let (base, value) = match (flags & (flag::BASE | flag::PC), fourth) {
        _ if access == 0 => (ZERO, field & 0x7FFF),
        (0, Some(last)) => (ZERO, (field & 0xFFF) << 8 | i32::from(last)),
        (_, Some(_)) => return Err(Fault::RelativeFormat4),
        (0, None) => (ZERO, field & 0xFFF),
        (flag::BASE, None) => (register::B, field & 0xFFF),
        (flag::PC, None) => (ZERO, op.address as i32 + 3 + (field << 20 >> 20)),
        _ => return Err(Fault::BaseAndPc),
    };
    let index = if flags & flag::INDEXED == 0 { ZERO } else { register::X };
    let is_constant = base == ZERO && index == ZERO;
    let mode = match access {
        flag::IMMEDIATE | flag::INDIRECT if index != ZERO => return Err(Fault::Indexed),
        flag::IMMEDIATE if is_constant => Mode::Constant,
        flag::IMMEDIATE => Mode::Immediate,
        flag::INDIRECT => Mode::Indirect,
        _ if is_constant && (0..=memory as i32 - 6).contains(&value) => Mode::Direct,
        _ => Mode::Simple,
    };
    Ok(Op { mode, first: base, second: index, length, value, ..op })
}
