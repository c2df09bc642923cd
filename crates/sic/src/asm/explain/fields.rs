//! The fields of an instruction in each of the formats.

use tenon_core::BitField;
use tenon_source::Columns;

use crate::table::{Instruction, Shape, flag, register};

pub(super) struct Format {
    pub name: &'static str,
    /// From the left: the name, the width and what it holds.
    fields: &'static [(&'static str, usize, Holds)],
}

#[derive(Clone, Copy)]
enum Holds {
    Opcode,
    /// Of format 2's second byte.
    Half(usize),
    /// What `n` or `i` means when it alone is set.
    Access(&'static str),
    /// What it means when it is set.
    Flag(&'static str),
    Number,
}

use Holds::*;

const INDEX: (&str, usize, Holds) = ("x", 1, Flag("indexed"));

const FORMAT_1: Format = Format { name: "format 1", fields: &[("opcode", 8, Opcode)] };
const FORMAT_2: Format = Format {
    name: "format 2",
    fields: &[("opcode", 8, Opcode), ("r1", 4, Half(0)), ("r2", 4, Half(1))],
};
const FORMAT_3: Format = Format { name: "format 3", fields: &with_flags("displacement", 12) };
const FORMAT_4: Format =
    Format { name: "format 4, which + asks for: e = 1", fields: &with_flags("address", 20) };
const PLAIN: Format = Format {
    name: "plain SIC's format",
    fields: &[("opcode", 8, Opcode), INDEX, ("address", 15, Number)],
};

const fn with_flags(last: &str, width: usize) -> [(&str, usize, Holds); 8] {
    [
        ("opcode", 6, Opcode),
        ("n", 1, Access("indirect")),
        ("i", 1, Access("immediate")),
        INDEX,
        ("b", 1, Flag("base-relative")),
        ("p", 1, Flag("PC-relative")),
        ("e", 1, Flag("extended")),
        (last, width, Number),
    ]
}

impl Format {
    pub fn of(instruction: &Instruction, bytes: &[u8]) -> &'static Format {
        match *bytes {
            [_] => &FORMAT_1,
            [_, _] => &FORMAT_2,
            [first, _, _] if first == instruction.opcode => &PLAIN,
            [_, _, _] => &FORMAT_3,
            _ => &FORMAT_4,
        }
    }

    /// Two rows: the names of the fields, and under them their bits.
    pub fn write_table(&self, bytes: &[u8], indent: usize, page: &mut String) {
        page.blanks(indent);
        self.fields.iter().for_each(|&(name, width, _)| _ = page.left(name, width).blanks(1));
        page.end_row();
        page.blanks(indent);
        for (&(_, width, _), value) in self.fields.iter().zip(self.values(bytes)) {
            page.bits(value, width).blanks(1);
        }
        page.end_row();
    }

    /// Each field with its meaning.
    pub fn bit_fields(&self, instruction: &Instruction, bytes: &[u8]) -> Vec<BitField> {
        let field = |(&(name, width, holds), value): (&(_, usize, _), u64)| {
            let meaning = match holds {
                Opcode => instruction.name.into(),
                Half(index) => halves(instruction.shape, bytes[1])[index].clone(),
                Access(_) if bytes[0] & flag::SIMPLE == flag::SIMPLE => "simple".into(),
                Access(meaning) | Flag(meaning) if value == 1 => meaning.into(),
                Access(_) | Flag(_) => String::new(),
                Number => format!("{value:00$X}", width.div_ceil(4)),
            };
            BitField::new(name, value, width, meaning)
        };
        self.fields.iter().zip(self.values(bytes)).map(field).collect()
    }

    fn values(&self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let all = bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte));
        self.fields.iter().scan(8 * bytes.len(), move |left, &(_, width, _)| {
            *left -= width;
            Some(all >> *left & ((1 << width) - 1))
        })
    }
}

/// The meaning of each half of format 2's second byte.
pub(super) fn halves(shape: Shape, byte: u8) -> [String; 2] {
    let (first, second) = (byte >> 4, byte & 15);
    let register =
        |number| format!("{} is register {number}", register::name(number).unwrap_or(""));
    match shape {
        Shape::TwoRegisters => [register(first), register(second)],
        Shape::Shift => [register(first), format!("the count is stored less one: {second}")],
        Shape::Number => [format!("the number {first} goes in r1"), "r2 is 0".into()],
        _ => [register(first), "r2 is 0".into()],
    }
}
