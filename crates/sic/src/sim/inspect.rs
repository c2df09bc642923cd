//! An instruction in memory, as the debugger sees it.

use tenon_machine::{Instruction, Role, SourceMap};

use super::decode::{Mode, Op, ZERO};
use crate::table::{self, Action, Shape, condition, flag, register};

pub(super) fn instruction(op: &Op) -> Instruction {
    let role = match op.action {
        Action::Call => Role::Call,
        Action::Return => Role::Return,
        Action::Jump(condition::ALWAYS) if op.mode == Mode::Indirect => Role::ComputedJump,
        _ => Role::Plain,
    };
    Instruction { length: op.length.into(), role }
}

/// What B will hold is not known, so an operand that is relative to it is shown as a sum.
pub(super) fn text(op: &Op, memory: &[u8], map: &SourceMap) -> Option<String> {
    let bytes = &memory[op.address as usize..];
    let table::Instruction { name, shape, .. } = table::decode(bytes[0])?;
    let register = |number| register::name(number).unwrap_or_default();
    Some(match shape {
        Shape::Bare | Shape::NoMemory | Shape::Number => (*name).to_owned(),
        Shape::OneRegister => format!("{name} {}", register(op.first)),
        Shape::TwoRegisters => format!("{name} {},{}", register(op.first), register(op.second)),
        Shape::Shift => format!("{name} {},{}", register(op.first), op.second + 1),
        Shape::Memory => {
            let plus = if op.length == 4 { "+" } else { "" };
            let index = if op.second == ZERO { "" } else { ",X" };
            let is_number = op.mode == Mode::Constant && bytes[1] & flag::PC == 0;
            let operand = match map.name_at(0, op.value as u64) {
                _ if op.first != ZERO => format!("B+{}", op.value),
                _ if is_number => op.value.to_string(),
                Some(label) => label.into_owned(),
                None => format!("0x{:04X}", op.value & 0xFF_FFFF),
            };
            let mode = match op.mode {
                Mode::Constant | Mode::Immediate => "#",
                Mode::Indirect => "@",
                Mode::Direct | Mode::Simple => "",
            };
            format!("{plus}{name} {mode}{operand}{index}")
        }
    })
}
