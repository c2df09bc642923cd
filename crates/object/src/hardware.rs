//! An image in the formats that ROM programmers and circuit simulators read.
//!
//! Intel HEX and S-records count bytes, so a machine of wider cells has its addresses multiplied,
//! and each cell's top byte first. The other text formats count cells.

use std::io::Write;
use std::ops::Range;

use tenon_source::Diagnostic;

use crate::Image;

const BYTES_PER_RECORD: usize = 16;
/// Logisim's memories have at most 24 address lines.
const LOGISIM_CELLS: u64 = 1 << 24;
const LOGISIM_PER_ROW: usize = 8;
/// Fewer equal cells than this are written out one by one.
const LOGISIM_SHORTEST_RUN: usize = 4;

pub type Writer = fn(&Memory) -> Result<Vec<u8>, Diagnostic>;

/// What a memory is to hold.
pub struct Memory<'a> {
    name: &'a [u8],
    /// The address of `data`.
    start: u64,
    entry: u64,
    cell_bits: usize,
    /// Each cell in whole bytes, of which the first may have spare zeros at its top.
    data: &'a [u8],
    /// The parts of `data` that the program gives, in order and as long as they can be.
    runs: Vec<Range<usize>>,
}

impl<'a> Memory<'a> {
    /// One that starts at address 0.
    pub fn new(cell_bits: usize, data: &'a [u8], mut runs: Vec<Range<usize>>) -> Memory<'a> {
        runs.retain(|run| !run.is_empty());
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            run.end = if touches { run.end.max(next.end) } else { run.end };
            touches
        });
        let data = &data[..runs.last().map_or(0, |run| run.end)];
        Memory { name: &[], start: 0, entry: 0, cell_bits, data, runs }
    }

    /// How many bytes one address holds.
    fn unit(&self) -> usize {
        self.cell_bits.div_ceil(8)
    }
}

impl<'a> From<&'a Image> for Memory<'a> {
    fn from(image: &'a Image) -> Memory<'a> {
        let runs = image.pieces.iter().map(|piece| piece.data.clone()).collect();
        let memory = Memory::new(8 * image.architecture.unit(), &image.data, runs);
        Memory { name: &image.name, start: image.start, entry: image.entry, ..memory }
    }
}

/// The bytes from the load address to the last that the program gives. Gaps are zeros.
pub fn binary(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    Ok(memory.data.to_vec())
}

pub fn intel_hex(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    let (_, entry) = byte_addresses(memory, "Intel HEX")?;
    Ok(intel_hex_of(records(memory).map(|(address, data)| (address.into(), data)), entry))
}

/// The file for data that is cut into records already, each with its address.
pub fn intel_hex_of(records: impl Iterator<Item = (u64, impl AsRef<[u8]>)>, entry: u32) -> Vec<u8> {
    const DATA: u8 = 0;
    const END_OF_FILE: u8 = 1;
    const UPPER_ADDRESS: u8 = 4;
    const START_ADDRESS: u8 = 5;

    let (mut text, mut upper) = (Vec::new(), 0);
    let mut record = |kind: u8, address: u16, data: &[u8]| {
        let [high, low] = address.to_be_bytes();
        line(&mut text, b":", &[&[data.len() as u8, high, low, kind], data], u8::wrapping_neg);
    };
    for (address, data) in records {
        if address >> 16 != upper {
            upper = address >> 16;
            record(UPPER_ADDRESS, 0, &(upper as u16).to_be_bytes());
        }
        record(DATA, address as u16, data.as_ref());
    }
    if entry != 0 {
        record(START_ADDRESS, 0, &entry.to_be_bytes());
    }
    record(END_OF_FILE, 0, &[]);
    text
}

/// Motorola's, with the narrowest addresses that will do.
pub fn s_records(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    let (last, entry) = byte_addresses(memory, "an S-record")?;
    let (width, data_kind, end_kind) = match last.max(entry) {
        ..=0xFFFF => (2, b"S1", b"S9"),
        0x1_0000..=0xFF_FFFF => (3, b"S2", b"S8"),
        _ => (4, b"S3", b"S7"),
    };
    let (mut text, mut count) = (Vec::new(), 0);
    let mut record = |kind: &[u8], width: usize, address: u32, data: &[u8]| {
        let length = (width + data.len() + 1) as u8;
        line(&mut text, kind, &[&[length], &address.to_be_bytes()[4 - width..], data], |sum| !sum);
    };
    record(b"S0", 2, 0, &memory.name[..memory.name.len().min(BYTES_PER_RECORD)]);
    for (address, data) in records(memory) {
        record(data_kind, width, address, data);
        count += 1;
    }
    // The count is optional, and not every reader knows its longer form.
    if count <= 0xFFFF {
        record(b"S5", 2, count, &[]);
    }
    record(end_kind, width, entry, &[]);
    Ok(text)
}

/// For Verilog's `$readmemh`.
pub fn verilog_hexadecimal(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    Ok(verilog(memory, 4, |byte, text| {
        text.extend(digits(byte).map(|digit| digit.to_ascii_lowercase()))
    }))
}

/// For Verilog's `$readmemb`.
pub fn verilog_binary(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    Ok(verilog(memory, 1, |byte, text| text.extend(crate::hack::digits_of(byte))))
}

/// Logisim's `v2.0 raw`. It has no addresses, so it starts at 0, but it can count equal cells.
pub fn logisim(memory: &Memory) -> Result<Vec<u8>, Diagnostic> {
    if memory.cell_bits > 64 {
        let bits = memory.cell_bits;
        return Err(Diagnostic::error(format!("Logisim's cells have at most 64 bits, not {bits}")));
    }
    let mut cells = memory.data.chunks(memory.unit()).peekable();
    if memory.start.saturating_add(cells.len() as u64) > LOGISIM_CELLS {
        return Err(out_of_reach("Logisim", LOGISIM_CELLS - 1));
    }
    // Logisim itself does not mind, but SRecord needs the second line to be empty.
    let (mut text, mut entries) = (b"v2.0 raw\n".to_vec(), 0);
    let mut run = |count: usize, value: u64| {
        let is_counted = count >= LOGISIM_SHORTEST_RUN;
        for _ in 0..if is_counted { 1 } else { count } {
            text.push(if entries % LOGISIM_PER_ROW == 0 { b'\n' } else { b' ' });
            entries += 1;
            _ = if is_counted {
                write!(text, "{count}*{value:x}")
            } else {
                write!(text, "{value:x}")
            };
        }
    };
    run(memory.start as usize, 0);
    while let Some(cell) = cells.next() {
        let count = 1 + std::iter::from_fn(|| cells.next_if_eq(&cell)).count();
        run(count, cell.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)));
    }
    text.push(b'\n');
    Ok(text)
}

/// A cell to a line, and an address wherever that is not the next.
fn verilog(memory: &Memory, digit_bits: usize, write_byte: impl Fn(u8, &mut Vec<u8>)) -> Vec<u8> {
    let (mut text, unit) = (Vec::new(), memory.unit());
    let spare_digits = (8 * unit - memory.cell_bits) / digit_bits;
    for run in memory.runs.iter().cloned() {
        let address = memory.start + (run.start / unit) as u64;
        if address != 0 {
            _ = writeln!(text, "@{address:x}");
        }
        for cell in memory.data[run].chunks(unit) {
            let start = text.len();
            cell.iter().for_each(|&byte| write_byte(byte, &mut text));
            text.drain(start..start + spare_digits);
            text.push(b'\n');
        }
    }
    text
}

/// The address of the last byte and that of the entry point, which must have 32 bits.
fn byte_addresses(memory: &Memory, format: &str) -> Result<(u32, u32), Diagnostic> {
    let of = |address: u64, offset: usize| {
        let address = u128::from(address) * memory.unit() as u128 + offset as u128;
        u32::try_from(address).map_err(|_| out_of_reach(format, u32::MAX.into()))
    };
    Ok((of(memory.start, memory.data.len().saturating_sub(1))?, of(memory.entry, 0)?))
}

/// The data, cut at each address that is a multiple of a record's length. So no record crosses
/// from one 64 KiB to the next, where Intel HEX would wrap. The addresses have been checked.
fn records<'a>(memory: &'a Memory) -> impl Iterator<Item = (u32, &'a [u8])> {
    let start = memory.start as usize * memory.unit();
    memory.runs.iter().cloned().flat_map(move |mut run| {
        std::iter::from_fn(move || {
            let (first, address) = (run.start, start + run.start);
            run.start = run.end.min(first + BYTES_PER_RECORD - address % BYTES_PER_RECORD);
            (first < run.start).then(|| (address as u32, &memory.data[first..run.start]))
        })
    })
}

/// A record: its mark, its bytes in hexadecimal, and a checksum that is made from their sum.
fn line(text: &mut Vec<u8>, mark: &[u8], parts: &[&[u8]], checksum: fn(u8) -> u8) {
    text.extend(mark);
    let mut sum = 0u8;
    for &byte in parts.iter().copied().flatten() {
        text.extend(digits(byte));
        sum = sum.wrapping_add(byte);
    }
    text.extend(digits(checksum(sum)));
    text.push(b'\n');
}

fn digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|half| b"0123456789ABCDEF"[usize::from(half)])
}

fn out_of_reach(format: &str, last: u64) -> Diagnostic {
    Diagnostic::error(format!("the program goes past 0x{last:X}, the last address of {format}"))
}
