//! The short and long forms of the jumps whose size layout chooses.

use tenon_core::{BranchForm, BranchForms, Field, Range, Symbol};
use tenon_object::{Binding, SymbolKind, Visibility};

use crate::{Operator, Tag};

/// The sixteen conditional jumps, and then `jmp`.
const JUMPS: usize = 17;

/// The opcodes of each jump: one byte for the short form, and the last one or two for the long.
static OPCODES: [[u8; 3]; JUMPS] = {
    let mut opcodes = [[0xEB, 0, 0xE9]; JUMPS];
    let mut condition = 0;
    while condition < 16 {
        opcodes[condition as usize] = [0x70 + condition, 0x0F, 0x80 + condition];
        condition += 1;
    }
    opcodes
};

/// For each jump: with a long distance of 32 bits and of 16, and then both again with no short form.
static FORMS: [BranchForms; 4 * JUMPS] = {
    let mut forms = [const { forms_at(0) }; 4 * JUMPS];
    let mut index = 0;
    while index < forms.len() {
        forms[index] = forms_at(index);
        index += 1;
    }
    forms
};

const fn forms_at(index: usize) -> BranchForms {
    let (short, long) = OPCODES[index / 4].split_at(1);
    let opcode = if index / 4 == JUMPS - 1 { long.split_at(1).1 } else { long };
    // A 16-bit instruction pointer wraps round.
    let field = if index & 1 == 0 {
        Field::little(32, Range::Signed)
    } else {
        Field::little(16, Range::Either)
    };
    let short = match index & 2 {
        0 => BranchForm { opcode: short, field: Field::little(8, Range::Signed) },
        _ => BranchForm { opcode, field },
    };
    BranchForms { short, long: BranchForm { opcode, field }, binds_here }
}

/// For each condition: the opposite jump, over the three bytes of a `jmp`.
static SKIPS: [[u8; 3]; 16] = {
    let mut skips = [[0, 3, 0xE9]; 16];
    let mut condition = 0;
    while condition < 16 {
        skips[condition][0] = OPCODES[condition][0] ^ 1;
        condition += 1;
    }
    skips
};

static SKIPPING_FORMS: [BranchForms; 16] = {
    let mut forms = [const { forms_at(0) }; 16];
    let mut condition = 0;
    while condition < 16 {
        forms[condition] = forms_at(4 * condition + 1);
        forms[condition].long.opcode = &SKIPS[condition];
        condition += 1;
    }
    forms
};

/// The forms that a 16-bit jump had before the 386, if they differ from today's.
pub(crate) fn skipping_forms(opcode: u8) -> Option<&'static BranchForms> {
    SKIPPING_FORMS.get(usize::from(opcode.wrapping_sub(0x70)))
}

/// The forms of the jump with this short opcode.
#[inline]
pub(crate) fn forms(opcode: u8, is_16_bit: bool, always_long: bool) -> &'static BranchForms {
    let jump = if opcode == 0xEB { JUMPS - 1 } else { usize::from(opcode & 0xF) };
    &FORMS[4 * jump + 2 * usize::from(always_long) + usize::from(is_16_bit)]
}

/// Whether the linker can be trusted not to send the jump to some other definition.
fn binds_here(symbol: &Symbol, tag: u32) -> bool {
    let (attributes, tag) = (symbol.attributes, Tag::from_bits(tag));
    match attributes.binding {
        _ if attributes.kind == SymbolKind::IndirectFunction => false,
        Binding::Local => true,
        Binding::Weak => false,
        _ if attributes.visibility != Visibility::Default => true,
        _ => tag.operator == Operator::None && !tag.preemptible,
    }
}
