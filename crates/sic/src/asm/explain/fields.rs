//! The fields of an instruction in each of the formats.

use std::fmt::Write;

use tenon_core::BitField;

use crate::table::{Instruction, Shape, register};

/// The flags of formats 3 and 4, with what each means when it is set.
const FLAGS: [(&str, &str); 6] = [
    ("n", "indirect"),
    ("i", "immediate"),
    ("x", "indexed"),
    ("b", "base-relative"),
    ("p", "PC-relative"),
    ("e", "extended"),
];

/// The name of an instruction's format, and its fields.
pub(super) fn of(instruction: &Instruction, bytes: &[u8]) -> (&'static str, Vec<BitField>) {
    let all = bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte));
    let opcode = |width: usize| {
        BitField::new("opcode", (instruction.opcode >> (8 - width)).into(), width, instruction.name)
    };
    let flag = |(name, meaning): (&str, &str), bit: usize| {
        BitField::new(name, all >> bit, 1, if all >> bit & 1 == 1 { meaning } else { "" })
    };
    let number = |name, width: usize| {
        BitField::new(name, all, width, format!("{:01$X}", all % (1 << width), width.div_ceil(4)))
    };
    let with_flags = |name, width: usize| {
        let mut flags: Vec<_> = (0..6).map(|at| flag(FLAGS[at], width + 5 - at)).collect();
        if all >> (width + 4) & 3 == 3 {
            flags[..2].iter_mut().for_each(|flag| flag.meaning = "simple".into());
        }
        [vec![opcode(6)], flags, vec![number(name, width)]].concat()
    };
    match *bytes {
        [_] => ("format 1", vec![opcode(8)]),
        [_, byte] => {
            let [first, second] = halves(instruction.shape, byte);
            let r1 = BitField::new("r1", all >> 4, 4, first);
            ("format 2", vec![opcode(8), r1, BitField::new("r2", all, 4, second)])
        }
        [first, _, _] if first == instruction.opcode => {
            ("plain SIC's format", vec![opcode(8), flag(FLAGS[2], 15), number("address", 15)])
        }
        [_, _, _] => ("format 3", with_flags("displacement", 12)),
        _ => ("format 4, which + asks for: e = 1", with_flags("address", 20)),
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

/// Two rows: the names of the fields, and under them their bits.
pub(super) fn table(fields: &[BitField]) -> [String; 2] {
    let (mut names, mut values) = (String::new(), String::new());
    for BitField { name, bits, .. } in fields {
        _ = write!(names, "{name:0$} ", bits.len());
        _ = write!(values, "{bits} ");
    }
    [names, values].map(|row| row.trim_end().to_owned())
}
