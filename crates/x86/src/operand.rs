//! Operands, and the kinds that each can pass for.

use tenon_core::Expr;

use crate::form::kind::*;
use crate::{Class, Operator, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate(Value),
    Memory(Memory),
    /// Where a jump or a call goes.
    Target(Value),
}

/// A number or an address, with the relocation operator that was written on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub expr: Expr,
    pub operator: Operator,
}

impl Value {
    pub const fn constant(number: i64) -> Value {
        Value { expr: Expr::constant(number), operator: Operator::None }
    }

    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        self.expr.as_constant().filter(|_| self.operator == Operator::None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub segment: Option<Register>,
    pub base: Option<Register>,
    pub index: Option<Register>,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub displacement: Value,
    /// Its size in bytes, or with a broadcast that of one element. 0 if the source does not say.
    pub size: u8,
    /// How many times one element is repeated. `Some(0)` is as many as the instruction takes.
    pub broadcast: Option<u8>,
}

impl Memory {
    pub const fn at(displacement: Value) -> Memory {
        let (segment, base, index) = (None, None, None);
        Memory { segment, base, index, scale: 1, displacement, size: 0, broadcast: None }
    }

    #[inline]
    pub fn is_absolute(&self) -> bool {
        self.base.is_none() && self.index.is_none()
    }

    #[inline]
    pub(crate) fn kinds(&self) -> u64 {
        match self.index.map(|index| index.class) {
            Some(Class::Xmm) => INDEX_XMM,
            Some(Class::Ymm) => INDEX_YMM,
            Some(Class::Zmm) => INDEX_ZMM,
            _ => MEMORY,
        }
    }
}

/// The kinds that an immediate can pass for in an operation `size` bytes wide, or 0 if unknown.
///
/// One too wide for the operation is still taken, and cut with a warning, unless the operation is
/// 64 bits wide. An address takes no form that extends a byte.
#[inline]
pub(crate) fn immediate_kinds(value: Value, size: u8, is_64_bit: bool) -> u64 {
    let Some(number) = value.as_constant() else {
        return value.operator.immediate_kinds(is_64_bit);
    };
    let number = as_signed(number, size);
    let fitting = match number {
        1 => IMMEDIATE,
        0..=15 => IMMEDIATE & !ONE,
        -0x80..=0x7F => IMM8 | IMM8_SIGNED | IMM16 | IMM32 | IMM32_SIGNED | IMM64,
        0x80..=0xFF => IMM8 | IMM16 | IMM32 | IMM32_SIGNED | IMM64,
        -0x8000..=0xFFFF => IMM16 | IMM32 | IMM32_SIGNED | IMM64,
        -0x8000_0000..=0x7FFF_FFFF => IMM32 | IMM32_SIGNED | IMM64,
        0x8000_0000..=0xFFFF_FFFF => IMM32 | IMM64,
        _ => IMM64,
    };
    match size {
        1 => fitting | IMM8 | IMM16 | IMM32,
        2 => fitting | IMM16 | IMM32,
        4 => fitting | IMM32,
        _ => fitting,
    }
}

/// Reads a number that fills a word or a doubleword as signed: in 16 bits, 0xFFFF is -1.
#[inline]
pub(crate) fn as_signed(number: i64, size: u8) -> i64 {
    match (size, number) {
        (1 | 2, 0..=0xFFFF) => (number as i16).into(),
        (1 | 2 | 4, 0..=0xFFFF_FFFF) => (number as i32).into(),
        _ => number,
    }
}
