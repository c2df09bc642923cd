//! The machine's registers, memory and screen, as the tools above it see them.

use tenon_machine::{Cells, Description, Keyboard, Notation, Register, Screen, Space, TextScreen};
use tenon_object::FloatEncoding;

use super::cpu::{STATUS_GREATER, STATUS_LESS};
use crate::table::register::ALL;
use crate::{Model, float};

/// How many of the registers plain SIC has.
const SIC_REGISTERS: usize = 5;

pub(super) fn of(model: Model, encoding: FloatEncoding) -> &'static Description {
    match (model, encoding) {
        (Model::Sic, _) => &SIC,
        (Model::Xe, FloatEncoding::Beck) => &XE_BECK,
        (Model::Xe, FloatEncoding::SicTools) => &XE_SICTOOLS,
    }
}

static SIC: Description = Description {
    registers: BECK_REGISTERS.split_at(SIC_REGISTERS).0,
    spaces: &[memory(Model::Sic)],
    has_devices: true,
    hexadecimal: true,
    ..Description::BARE
};
static XE_BECK: Description = xe(&BECK_REGISTERS);
static XE_SICTOOLS: Description = xe(&SICTOOLS_REGISTERS);

static BECK_REGISTERS: [Register; ALL.len()] = registers(Notation::Real {
    decode: |bits| float::decode(FloatEncoding::Beck, bits),
    encode: |value| float::encode(FloatEncoding::Beck, value),
});
static SICTOOLS_REGISTERS: [Register; ALL.len()] = registers(Notation::Real {
    decode: |bits| float::decode(FloatEncoding::SicTools, bits),
    encode: |value| float::encode(FloatEncoding::SicTools, value),
});

/// The screens and the keyboard are SicTools', at its usual addresses.
const fn xe(registers: &'static [Register]) -> Description {
    const SPACES: &[Space] = &[memory(Model::Xe)];
    const SCREENS: &[Screen] = &[Screen {
        space: 0,
        address: 0xA000,
        width: 64,
        height: 64,
        pixel_bits: 8,
        colour,
        redraw_flag: Some(byte(0xB000)),
    }];
    let text_screen = Some(TextScreen { space: 0, address: 0xB800, columns: 80, rows: 25 });
    let keyboard = Some(Keyboard {
        cell: byte(0xC000),
        is_cleared: false,
        has_only_capitals: true,
        named: &[("Backspace", 8), ("Enter", 10), ("Escape", 27), ("Delete", 127)],
    });
    Description { registers, spaces: SPACES, screens: SCREENS, text_screen, keyboard, ..SIC }
}

const fn byte(address: u64) -> Cells {
    Cells { space: 0, address, count: 1 }
}

const fn memory(model: Model) -> Space {
    Space {
        names: &["MEM", "RAM", "M"],
        size: model.memory(),
        cell_bits: 8,
        word_cells: 3,
        notation: Notation::Signed,
        is_little_endian: false,
        is_sparse: false,
    }
}

const fn registers(real: Notation) -> [Register; ALL.len()] {
    use crate::table::register::{F, PC, SW};
    let mut registers = [const { Register { name: "", bits: 0, notation: Notation::Signed } }; _];
    let mut index = 0;
    while index < ALL.len() {
        let (name, number) = ALL[index];
        let (bits, notation) = match number {
            F => (48, real),
            PC => (24, Notation::Unsigned),
            SW => (24, Notation::Flags(condition_code)),
            _ => (24, Notation::Signed),
        };
        registers[index] = Register { name, bits, notation };
        index += 1;
    }
    registers
}

fn condition_code(status: u64) -> &'static str {
    match status as i32 {
        STATUS_LESS => "CC is <",
        STATUS_GREATER => "CC is >",
        _ => "CC is =",
    }
}

/// A pixel of SicTools' screen is `iirrggbb`: an intensity, and two bits for each channel.
fn colour(pixel: u8) -> [u8; 3] {
    [4, 2, 0].map(|shift| (pixel >> shift & 3) * 20 * ((pixel >> 6) + 1))
}
