//! The fields of an instruction, each with the reason for its bits.

use iced_x86::{Instruction, OpKind, Register};
use tenon_core::BitField;
use tenon_x86::Mode;

use crate::{Decoded, decode_assembled, signed};

#[rustfmt::skip]
const PREFIXES: &[(u8, &str)] = &[
    (0xF0, "lock"),
    (0xF2, "repeat while not equal, or a part of the opcode"),
    (0xF3, "repeat, or a part of the opcode"),
    (0x66, "the other operand size, or a part of the opcode"),
    (0x67, "the other address size"),
    (0x26, "the segment es"), (0x2E, "the segment cs"), (0x36, "the segment ss"),
    (0x3E, "the segment ds"), (0x64, "the segment fs"), (0x65, "the segment gs"),
];

/// The fields of each kind of vector prefix after its first byte, with their widths in bits.
type Layout = &'static [(&'static str, u8)];

const VEX2: Layout = &[("R", 1), ("vvvv", 4), ("L", 1), ("pp", 2)];
#[rustfmt::skip]
const VEX3: Layout =
    &[("R", 1), ("X", 1), ("B", 1), ("map", 5), ("W", 1), ("vvvv", 4), ("L", 1), ("pp", 2)];
#[rustfmt::skip]
const EVEX: Layout = &[
    ("R", 1), ("X", 1), ("B", 1), ("R'", 1), ("", 1), ("map", 3), ("W", 1), ("vvvv", 4), ("", 1),
    ("pp", 2), ("z", 1), ("L'L", 2), ("b", 1), ("V'", 1), ("aaa", 3),
];

#[derive(Default)]
pub(super) struct Fields {
    pub list: Vec<BitField>,
    /// Whether they cover every byte of the statement.
    pub is_whole: bool,
    /// Whether any would read otherwise at another address.
    pub depends_on_address: bool,
}

/// A statement can be several instructions, as `fstsw` is, or a prefix alone. Of one that is
/// repeated, only the first is explained. `relocated` has a bit for each byte that starts a relocation.
pub(super) fn of(bytes: &[u8], mode: Mode, address: u64, relocated: u64) -> Fields {
    let (mut fields, mut explained, mut at) = (Fields::default(), Vec::new(), 0);
    while at < bytes.len() {
        let decoded = decode_assembled(&bytes[at..], mode);
        let instruction = decoded.map(|decoded| decoded.instruction).unwrap_or_default();
        if explained.contains(&instruction.code()) {
            return fields;
        }
        explained.push(instruction.code());
        let end = if decoded.is_some() { at + instruction.len() } else { bytes.len() };
        let reader =
            Reader { bytes: &bytes[at..end], at: 0, instruction, mode, fields: &mut fields };
        reader.read(decoded, address.wrapping_add(end as u64), relocated.unbounded_shr(at as u32));
        at = end;
    }
    Fields { is_whole: true, ..fields }
}

/// Goes through the bytes of one instruction.
struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    instruction: Instruction,
    mode: Mode,
    fields: &'a mut Fields,
}

impl Reader<'_> {
    /// `next` is the address of the instruction after this one.
    fn read(mut self, decoded: Option<Decoded>, next: u64, relocated: u64) {
        self.prefixes();
        if let Some(decoded) = decoded {
            let is_vector = self.vector_prefix();
            self.opcode_and_operands(is_vector, &decoded);
            self.numbers(&decoded, next, relocated);
        }
        match self.bytes.len() - self.at {
            0 => {}
            rest if decoded.is_none() => self.row("bytes", rest, "no processor decodes these"),
            rest => self.row("last", rest, "a further register, or the end of the opcode"),
        }
    }

    /// Explains the next bytes, and steps past them.
    fn row(&mut self, name: &str, length: usize, why: impl Into<String>) {
        self.fields.list.push(BitField::of_bytes(name, &self.bytes[self.at..][..length], why));
        self.at += length;
    }

    /// Explains a part of the last row.
    fn field(&mut self, name: &str, value: u8, width: usize, why: impl Into<String>) {
        if let Some(row) = self.fields.list.last_mut() {
            row.parts.push(BitField::new(name, value.into(), width, why));
        }
    }

    fn prefixes(&mut self) {
        while let Some(&byte) = self.bytes.get(self.at) {
            if let Some(&(_, why)) = PREFIXES.iter().find(|row| row.0 == byte) {
                self.row("prefix", 1, why);
            } else if byte >> 4 == 4 && self.mode == Mode::Bits64 {
                let meanings = [
                    "W: 64-bit operands",
                    "R: 8 more in reg",
                    "X: 8 more in index",
                    "B: 8 more in r/m or base",
                ];
                let set: Vec<_> =
                    (0..4).filter(|i| byte & 8 >> i != 0).map(|i| meanings[i]).collect();
                let why = if set.is_empty() {
                    "spl to dil replace ah to bh".into()
                } else {
                    set.join(", ")
                };
                self.row("REX", 1, format!("0100 {:04b}, {why}", byte & 15));
            } else {
                return;
            }
        }
    }

    fn vector_prefix(&mut self) -> bool {
        // Outside 64-bit mode these bytes are also opcodes, which take only memory.
        let is_prefix = |next: u8| self.mode == Mode::Bits64 || next >> 6 == 3;
        let (name, layout, length) = match self.bytes[self.at..] {
            [0xC5, next, ..] if is_prefix(next) => ("VEX", VEX2, 2),
            [0xC4, next, ..] if is_prefix(next) => ("VEX", VEX3, 3),
            [0x62, next, ..] if is_prefix(next) => ("EVEX", EVEX, 4),
            [0x8F, next, ..] if next & 0x1F >= 8 => ("XOP", VEX3, 3),
            _ => return false,
        };
        let start = self.at;
        self.row(name, length, "");
        let mut bit = 8 * (start + 1);
        for &(name, width) in layout {
            let (at, shift) = (bit / 8, 8 - bit % 8 - usize::from(width));
            let value = self.bytes[at] >> shift & ((1 << width) - 1);
            if let Some(why) = self.vector_field(name, value, at, shift) {
                self.field(name, value, width.into(), why);
            }
            bit += usize::from(width);
        }
        true
    }

    fn vector_field(&self, name: &str, value: u8, at: usize, shift: usize) -> Option<String> {
        let extends = |what: &str| {
            format!("inverted: {} to {what}", ["adds", "adds nothing"][usize::from(value)])
        };
        let has_memory = self.instruction.op_kinds().any(|kind| kind == OpKind::Memory);
        let is_rounding = !has_memory && self.bytes[at] & 0x10 != 0;
        Some(match (name, value) {
            ("R" | "R'", _) => extends("reg"),
            ("X", _) => extends("index"),
            ("B", _) => extends("r/m or base"),
            ("V'", _) => extends("vvvv or a vector index"),
            ("map", 1..=3) => {
                format!("as if after {}", ["0f", "0f 38", "0f 3a"][usize::from(value) - 1])
            }
            ("map", _) => format!("opcode map {value}"),
            ("W", _) => "the wider element, or a part of the opcode, when set".into(),
            ("vvvv", _) => self
                .register_in(at, shift)
                .map_or("no operand".into(), |r| format!("inverted: {r}")),
            ("L'L", _) if is_rounding => "the rounding, if the instruction rounds".into(),
            ("L" | "L'L", _) => format!("{} bits, if the instruction has a choice", 128 << value),
            ("pp", _) => {
                format!("as if with {}", ["no prefix", "66", "f3", "f2"][usize::from(value)])
            }
            ("z", _) => {
                ["masked elements are kept", "masked elements become 0"][usize::from(value)].into()
            }
            ("b", 0) => "no broadcast, and the usual rounding".into(),
            ("b", _) if is_rounding => "exceptions are suppressed".into(),
            ("b", _) => "one element is broadcast".into(),
            ("aaa", 0) => "no mask".into(),
            ("aaa", _) => format!("the mask k{value}"),
            _ => return None,
        })
    }

    fn opcode_and_operands(&mut self, is_vector: bool, Decoded { offsets, .. }: &Decoded) {
        let length = match self.bytes[self.at..] {
            [0x0F, 0x38 | 0x3A, ..] if !is_vector => 3,
            [0x0F, ..] if !is_vector => 2,
            _ => 1,
        };
        let numbers = [offsets.displacement_offset(), offsets.immediate_offset(), self.bytes.len()];
        let end = numbers.into_iter().find(|&offset| offset != 0).unwrap_or_default();
        let mnemonic = format!("{:?}", self.instruction.mnemonic()).to_lowercase();
        let has_modrm = self.at + length < end;
        let why = match self.register_in(self.at + length - 1, 0).filter(|_| !has_modrm) {
            Some(register) => format!("{mnemonic}, with {register} in the low three bits"),
            None => mnemonic,
        };
        self.row("opcode", length, why);
        if has_modrm {
            self.modrm(offsets.displacement_size());
        }
    }

    fn modrm(&mut self, displacement: usize) {
        let (at, [kind, reg, rm]) = (self.at, thirds(self.bytes[self.at]));
        let (base, index) = (self.instruction.memory_base(), self.instruction.memory_index());
        let is_memory = kind != 3 && self.register_in(at, 0).is_none();
        let is_16_bit = displacement == 2 || (Register::AX..=Register::DI).contains(&base);
        let has_sib = is_memory && rm == 4 && !is_16_bit;
        let why = match displacement {
            _ if !is_memory => "r/m is not memory".into(),
            0 => "memory, with no displacement".into(),
            size => format!("memory, with a displacement of {} bits", 8 * size),
        };
        self.row("ModRM", 1, "");
        self.field("mod", kind, 2, why);
        let opcode = || "a part of the opcode".to_owned();
        self.field("reg", reg, 3, self.register_in(at, 3).unwrap_or_else(opcode));
        let why = match (base, index) {
            _ if !is_memory => self.register_in(at, 0).unwrap_or_else(opcode),
            _ if has_sib => "a SIB byte follows".into(),
            (Register::None, _) => "the displacement is the address".into(),
            (_, Register::None) => format!("the address is in {}", name(base)),
            _ => format!("the address is {} + {}", name(base), name(index)),
        };
        self.field("r/m", rm, 3, why);
        if has_sib {
            let [scale, index_bits, base_bits] = thirds(self.bytes[self.at]);
            self.row("SIB", 1, "");
            self.field("scale", scale, 2, format!("times {}", 1 << scale));
            self.field("index", index_bits, 3, name(index));
            self.field("base", base_bits, 3, name(base));
        }
    }

    fn numbers(&mut self, decoded: &Decoded, next: u64, relocated: u64) {
        let offsets = decoded.offsets;
        let numbers = [
            ("disp", offsets.displacement_size(), self.instruction.is_ip_rel_memory_operand()),
            ("imm", offsets.immediate_size(), decoded.is_relative_branch()),
            ("imm", offsets.immediate_size2(), false),
        ];
        for (name, size, is_relative) in numbers.into_iter().filter(|number| number.1 != 0) {
            let number = signed(&self.bytes[self.at..][..size]);
            let scaled = i64::from(self.instruction.memory_displacement32() as i16);
            let why = match number {
                _ if relocated >> self.at & 1 != 0 => "left to the linker".into(),
                _ if is_relative => {
                    self.fields.depends_on_address = true;
                    let target = next.wrapping_add_signed(number);
                    format!("target {target:#x} - next instruction {next:#x} = {number}")
                }
                _ if name == "disp" && size == 1 && scaled != number => {
                    format!("{number}, which EVEX scales to {scaled}")
                }
                _ if size == 1 => number.to_string(),
                _ => format!("{number}, the low byte first"),
            };
            self.row(if is_relative && name == "imm" { "rel" } else { name }, size, why);
        }
    }

    /// The register that the three bits at `shift` in a byte choose: the one that changes with them.
    fn register_in(&self, at: usize, shift: usize) -> Option<String> {
        (0..3).find_map(|bit| {
            let mut bytes = self.bytes.to_vec();
            bytes[at] ^= 1 << (shift + bit);
            let other = decode_assembled(&bytes, self.mode)?.instruction;
            let own = &self.instruction;
            let changed =
                (0..own.op_count()).find(|&i| own.op_register(i) != other.op_register(i))?;
            (other.code() == own.code()).then(|| name(own.op_register(changed)))
        })
    }
}

/// The fields of ModRM or SIB.
fn thirds(byte: u8) -> [u8; 3] {
    [byte >> 6, byte >> 3 & 7, byte & 7]
}

fn name(register: Register) -> String {
    let name = format!("{register:?}").to_ascii_lowercase();
    // iced-x86 calls r8b r8l.
    if name.starts_with('r') { name.replace('l', "b") } else { name }
}
