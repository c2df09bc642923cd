//! customasm's forms of the files that fill a memory. They differ in layout from those of
//! `tenon_object::hardware`, and know nothing of a bank's unit.

use std::fmt::Write;
use std::ops::Range;

use tenon_object::hardware::intel_hex_of;

use super::annotated::in_output_order;
use super::digits::{address_width, push_number};
use crate::{Assembly, Bits};

const BYTES_PER_RECORD: u64 = 32;

/// Altera's memory initialisation file.
pub(super) fn mif(output: &Bits) -> String {
    let depth = output.bytes.len();
    let mut text = format!("DEPTH = {depth};\nWIDTH = 8;\n");
    text += "ADDRESS_RADIX = HEX;\nDATA_RADIX = HEX;\n\nCONTENT\nBEGIN\n";
    let width = address_width(depth as u64);
    for (address, byte) in output.bytes.iter().enumerate() {
        _ = writeln!(text, " {address:width$X}: {byte:02X};");
    }
    text + "END;"
}

/// Addresses count `unit`s of bits. Past 0xFFFF customasm starts again at 0, over the data that is
/// there, so here a record gives their upper half.
pub(super) fn intel_hex(assembly: &Assembly, unit: u64) -> String {
    let records = runs(assembly).into_iter().flat_map(|run| {
        run.clone().step_by(8 * BYTES_PER_RECORD as usize).map(move |start| {
            let offsets = (start..run.end.min(start + 8 * BYTES_PER_RECORD)).step_by(8);
            let data: Vec<_> = offsets.map(|offset| assembly.output.field(offset, 8)).collect();
            (start / unit, data)
        })
    });
    String::from_utf8_lossy(intel_hex_of(records, 0).trim_ascii_end()).into_owned()
}

/// The stretches of bits that statements gave.
fn runs(assembly: &Assembly) -> Vec<Range<u64>> {
    let pieces = in_output_order(assembly).into_iter();
    let mut runs: Vec<_> =
        pieces.filter_map(|piece| piece.offset.map(|start| start..start + piece.size)).collect();
    runs.dedup_by(|next, run| {
        let follows = next.start == run.end;
        run.end = if follows { next.end } else { run.end };
        follows
    });
    runs
}

/// A word to a line, for `$readmemb` and `$readmemh`.
pub(super) fn verilog(output: &Bits, digit_bits: u64, width: u64) -> String {
    let mut text = String::new();
    for word in words(output, width) {
        push_number(&mut text, output, word.start, word.end - word.start, digit_bits);
        text.push('\n');
    }
    text
}

pub(super) fn logisim(output: &Bits, width: u64) -> String {
    let mut text = String::from("v2.0 raw\n");
    for word in words(output, width) {
        push_number(&mut text, output, word.start, word.end - word.start, 4);
        text += if word.end / 8 % 16 == 0 { " \n" } else { " " };
    }
    text
}

/// The last may be short.
fn words(output: &Bits, width: u64) -> impl Iterator<Item = Range<u64>> {
    let starts = (0..output.length.div_ceil(width)).map(move |word| word * width);
    starts.map(move |start| start..output.length.min(start.saturating_add(width)))
}
