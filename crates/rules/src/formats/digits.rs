//! The output as digits and nothing else: lists, dumps and arrays.

use std::fmt::Write;

use crate::Bits;

const BYTES_PER_LINE: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Grouping {
    pub digit_bits: u64,
    /// In one group.
    pub digits: u64,
}

impl Grouping {
    pub const BINARY: Grouping = Grouping { digit_bits: 1, digits: 8 };
    pub const HEXADECIMAL: Grouping = Grouping { digit_bits: 4, digits: 2 };

    pub fn bits(self) -> u64 {
        self.digit_bits * self.digits
    }
}

pub(super) struct List {
    pub grouping: Grouping,
    pub groups_per_row: u64,
    pub before: String,
    pub between_groups: String,
    /// If it is empty, there are no rows.
    pub between_rows: String,
    pub after: String,
}

impl List {
    pub fn unbroken(digit_bits: u64) -> List {
        let [before, between_groups, between_rows, after] = Default::default();
        let grouping = Grouping { digit_bits, digits: 1 };
        List { grouping, groups_per_row: 1, before, between_groups, between_rows, after }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Radix {
    Decimal,
    Hexadecimal,
}

/// The digit that at most 5 bits spell.
pub(super) fn digit(output: &Bits, offset: u64, size: u64) -> char {
    b"0123456789abcdefghijklmnopqrstuv"[usize::from(output.field(offset, size))].into()
}

/// Writes `size` bits as one number, so it is the first digit that may be short of bits.
pub(crate) fn push_number(text: &mut String, output: &Bits, at: u64, size: u64, digit_bits: u64) {
    let odd = size % digit_bits;
    text.extend((odd > 0).then(|| digit(output, at, odd)));
    let offsets = (at + odd..at + size).step_by(digit_bits as usize);
    text.extend(offsets.map(|offset| digit(output, offset, digit_bits)));
}

/// How many hexadecimal digits the last of so many addresses has.
pub(super) fn address_width(count: u64) -> usize {
    format!("{:x}", count.wrapping_sub(1)).len()
}

pub(super) fn list(output: &Bits, list: &List) -> String {
    let (mut text, grouping) = (list.before.clone(), list.grouping);
    for group in 0..output.length.div_ceil(grouping.bits()) {
        if group > 0 {
            let starts_row = !list.between_rows.is_empty() && group % list.groups_per_row == 0;
            text += if starts_row { &list.between_rows } else { &list.between_groups };
        }
        let offset = group * grouping.bits();
        push_number(&mut text, output, offset, grouping.bits(), grouping.digit_bits);
    }
    text + &list.after
}

/// Rows of an address, digits and characters, with dots past the end.
pub(super) fn dump(output: &Bits, digit_bits: u64, row_bytes: u64) -> String {
    // A part of a byte does not start a row.
    let rows = (output.length / 8).div_ceil(row_bytes).max(1);
    let (mut text, width) = (String::new(), address_width((rows - 1) * row_bytes + 1));
    for start in (0..rows).map(|row| row * row_bytes) {
        _ = write!(text, " {start:0width$x} | ");
        for column in 0..row_bytes {
            let first = (start + column) * 8;
            for offset in (first..first + 8).step_by(digit_bits as usize) {
                let is_there = offset < output.length;
                text.push(if is_there { digit(output, offset, digit_bits) } else { '.' });
            }
            text += if column % 4 == 3 && column + 1 < row_bytes { "  " } else { " " };
        }
        text += "| ";
        text.extend((start..start + row_bytes).map(|at| match output.field(at * 8, 8) {
            b'\t' | b'\n' | b'\r' => ' ',
            ..b' ' | b'|' | 0x80.. => '.',
            byte => byte.into(),
        }));
        text += " |\n";
    }
    text
}

pub(super) fn bytes(output: &Bits, radix: Radix, between: &str) -> String {
    lines_of_bytes(output, radix, between, |_| "\n".into())
}

pub(super) fn c_array(output: &Bits, radix: Radix) -> String {
    let width = address_width(output.bytes.len() as u64);
    let new_line = |address: usize| format!("\n\t/* 0x{address:0width$x} */ ");
    let lines = lines_of_bytes(output, radix, ", ", new_line);
    format!("const unsigned char data[] = {{{}{lines}\n}};", new_line(0))
}

fn lines_of_bytes(
    output: &Bits,
    radix: Radix,
    between: &str,
    new_line: impl Fn(usize) -> String,
) -> String {
    let mut text = String::new();
    for (address, byte) in output.bytes.iter().enumerate() {
        if address > 0 {
            text += between;
            text.extend((address % BYTES_PER_LINE == 0).then(|| new_line(address)));
        }
        _ = match radix {
            Radix::Decimal => write!(text, "{byte}"),
            Radix::Hexadecimal => write!(text, "{byte:#04x}"),
        };
    }
    text
}
