//! The instructions of call-frame information.

use gimli::constants::*;
use tenon_core::{Definition, Expr, Field, Position, Range, SymbolId};
use tenon_source::Span;

use crate::writer::Writer;
use crate::{FrameFormat, Pointer};

/// Registers have their DWARF numbers. CFA is the canonical frame address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The rules that follow hold from here on.
    Advance {
        from: Position,
        to: Position,
    },
    DefineCfa(u32, i64),
    CfaRegister(u32),
    CfaOffset(i64),
    /// The register is saved at the CFA plus so much.
    Offset(u32, i64),
    /// The register's value is the CFA plus so much.
    ValueOffset(u32, i64),
    /// The first register is saved in the second.
    Register(u32, u32),
    Restore(u32),
    Undefined(u32),
    SameValue(u32),
    RememberState,
    RestoreState,
    WindowSave,
    /// The register's value is this address.
    Address(u32, Pointer),
    /// A byte that the source gives.
    Escape(Expr, Span),
    /// Defines a symbol at this place among the rules.
    Label(SymbolId),
}

impl Rule {
    /// Whether it can be shared by many frames, if it stands before all that cannot.
    pub(crate) fn can_be_common(&self) -> bool {
        use Rule::*;
        !matches!(
            self,
            Advance { .. }
                | RememberState
                | RestoreState
                | WindowSave
                | Address(..)
                | Escape(..)
                | Label(_)
        )
    }

    pub(crate) fn write(&self, out: &mut Writer, format: &FrameFormat) {
        let factored = |offset: i64| offset.wrapping_div(format.data_alignment);
        match *self {
            Rule::Advance { from, to } => {
                let distance = out.0.address(to).wrapping_sub(out.0.address(from));
                write_advance(out.0.bytes(), distance as i64);
            }
            Rule::DefineCfa(register, offset @ 0..) => {
                unsigned(out, DW_CFA_def_cfa, &[register.into(), offset])
            }
            Rule::DefineCfa(register, offset) => {
                signed(out, DW_CFA_def_cfa_sf, Some(register), factored(offset))
            }
            Rule::CfaRegister(register) => {
                unsigned(out, DW_CFA_def_cfa_register, &[register.into()])
            }
            Rule::CfaOffset(offset @ 0..) => unsigned(out, DW_CFA_def_cfa_offset, &[offset]),
            Rule::CfaOffset(offset) => {
                signed(out, DW_CFA_def_cfa_offset_sf, None, factored(offset))
            }
            Rule::Offset(register, offset) => match (register, factored(offset)) {
                (_, offset @ ..0) => signed(out, DW_CFA_offset_extended_sf, Some(register), offset),
                (..64, offset) => unsigned(out, DwCfa(DW_CFA_offset.0 | register as u8), &[offset]),
                (_, offset) => unsigned(out, DW_CFA_offset_extended, &[register.into(), offset]),
            },
            Rule::ValueOffset(register, offset) => match factored(offset) {
                offset @ ..0 => signed(out, DW_CFA_val_offset_sf, Some(register), offset),
                offset => unsigned(out, DW_CFA_val_offset, &[register.into(), offset]),
            },
            Rule::Register(saved, holder) => {
                unsigned(out, DW_CFA_register, &[saved.into(), holder.into()])
            }
            Rule::Restore(register @ ..64) => out.byte(DW_CFA_restore.0 | register as u8),
            Rule::Restore(register) => unsigned(out, DW_CFA_restore_extended, &[register.into()]),
            Rule::Undefined(register) => unsigned(out, DW_CFA_undefined, &[register.into()]),
            Rule::SameValue(register) => unsigned(out, DW_CFA_same_value, &[register.into()]),
            Rule::RememberState => out.byte(DW_CFA_remember_state.0),
            Rule::RestoreState => out.byte(DW_CFA_restore_state.0),
            Rule::WindowSave => out.byte(DW_CFA_GNU_window_save.0),
            Rule::Address(register, pointer) => address(out, register, pointer, format),
            Rule::Escape(value, span) => out.value(value, Field::little(8, Range::Either), span),
            Rule::Label(symbol) => {
                out.0.symbols[symbol].definition = Definition::Label(out.0.position())
            }
        }
    }
}

fn unsigned(out: &mut Writer, opcode: DwCfa, operands: &[i64]) {
    out.byte(opcode.0);
    operands.iter().for_each(|&operand| out.uleb(operand as u64));
}

fn signed(out: &mut Writer, opcode: DwCfa, register: Option<u32>, offset: i64) {
    out.byte(opcode.0);
    register.into_iter().for_each(|register| out.uleb(register));
    out.sleb(offset);
}

/// Writes the shortest rule that advances by `distance`.
pub fn write_advance(out: &mut Vec<u8>, distance: i64) {
    let (opcode, size) = match distance {
        0 => return,
        1..0x40 => return out.push(DW_CFA_advance_loc.0 | distance as u8),
        0x40..0x100 => (DW_CFA_advance_loc1, 1),
        0x100..0x1_0000 => (DW_CFA_advance_loc2, 2),
        _ => (DW_CFA_advance_loc4, 4),
    };
    out.push(opcode.0);
    out.extend_from_slice(&distance.to_le_bytes()[..size]);
}

fn address(out: &mut Writer, register: u32, pointer: Pointer, format: &FrameFormat) {
    let operation: &[u8] = match pointer.encoding {
        0 => &[DW_OP_addr.0],
        encoding => &[DW_OP_GNU_encoded_addr.0, encoding],
    };
    let length = operation.len() as i64 + i64::from(pointer.size(format));
    unsigned(out, DW_CFA_val_expression, &[register.into(), length]);
    out.0.emit(operation);
    pointer.write(out, format);
}
