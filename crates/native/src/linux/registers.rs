//! The registers and the memory of x86, as the tools above see them.

use std::sync::LazyLock;

use iced_x86::Register as Iced;
use tenon_machine::{Description, Notation, Part, Place, Register, Space, Stack};

use super::tracee::Registers;

/// A general register: its names from 64 bits down to 8, iced-x86's name for it, and its field.
type Row = ([&'static str; 4], Iced, fn(&mut Registers) -> &mut u64);

/// A 32-bit program has the first eight.
const GENERAL: [Row; 16] = [
    (["rax", "eax", "ax", "al"], Iced::RAX, |all| &mut all.rax),
    (["rbx", "ebx", "bx", "bl"], Iced::RBX, |all| &mut all.rbx),
    (["rcx", "ecx", "cx", "cl"], Iced::RCX, |all| &mut all.rcx),
    (["rdx", "edx", "dx", "dl"], Iced::RDX, |all| &mut all.rdx),
    (["rsi", "esi", "si", "sil"], Iced::RSI, |all| &mut all.rsi),
    (["rdi", "edi", "di", "dil"], Iced::RDI, |all| &mut all.rdi),
    (["rbp", "ebp", "bp", "bpl"], Iced::RBP, |all| &mut all.rbp),
    (["rsp", "esp", "sp", "spl"], Iced::RSP, |all| &mut all.rsp),
    (["r8", "r8d", "r8w", "r8b"], Iced::R8, |all| &mut all.r8),
    (["r9", "r9d", "r9w", "r9b"], Iced::R9, |all| &mut all.r9),
    (["r10", "r10d", "r10w", "r10b"], Iced::R10, |all| &mut all.r10),
    (["r11", "r11d", "r11w", "r11b"], Iced::R11, |all| &mut all.r11),
    (["r12", "r12d", "r12w", "r12b"], Iced::R12, |all| &mut all.r12),
    (["r13", "r13d", "r13w", "r13b"], Iced::R13, |all| &mut all.r13),
    (["r14", "r14d", "r14w", "r14b"], Iced::R14, |all| &mut all.r14),
    (["r15", "r15d", "r15w", "r15b"], Iced::R15, |all| &mut all.r15),
];
const FRAME_POINTER: usize = 6;
const STACK_POINTER: usize = 7;
const HIGH_BYTES: [&str; 4] = ["ah", "bh", "ch", "dh"];
const FLAGS: [(&str, u32); 7] =
    [("CF", 0), ("PF", 2), ("AF", 4), ("ZF", 6), ("SF", 7), ("DF", 10), ("OF", 11)];

/// Where `xmm0` lies in the state of the vector units.
const FIRST_XMM: usize = 160;

const DOUBLE: Notation =
    Notation::Real { decode: f64::from_bits, encode: |value| Some(value.to_bits()) };
const FLOAT: Notation = Notation::Real {
    // Through its shortest decimal form, so that 0.1 is shown as that.
    decode: |bits| f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN),
    encode: |value| {
        let narrow = value as f32;
        (narrow.is_finite() == value.is_finite()).then(|| narrow.to_bits().into())
    },
};

pub fn description(is_32_bit: bool) -> &'static Description {
    static NARROW: LazyLock<Description> = LazyLock::new(|| describe(true));
    static WIDE: LazyLock<Description> = LazyLock::new(|| describe(false));
    if is_32_bit { &NARROW } else { &WIDE }
}

/// Where the system keeps a register.
pub enum Home {
    Field(fn(&mut Registers) -> &mut u64),
    /// Eight bytes at this offset in the state of the vector units.
    Vector(usize),
}

pub fn home(index: usize, is_32_bit: bool) -> Home {
    match index.checked_sub(general(is_32_bit).len()) {
        None => Home::Field(GENERAL[index].2),
        Some(0) => Home::Field(|all| &mut all.rip),
        Some(1) => Home::Field(|all| &mut all.eflags),
        Some(later) => Home::Vector(FIRST_XMM + 8 * (later - 2)),
    }
}

/// What a register adds to an address.
pub fn in_address(register: Iced, mut all: Registers) -> Option<u64> {
    match register {
        Iced::FS => Some(all.fs_base),
        Iced::GS => Some(all.gs_base),
        _ if register.is_segment_register() => Some(0),
        _ => {
            let (.., field) = GENERAL.iter().find(|row| row.1 == register.full_register())?;
            Some(*field(&mut all) & u64::MAX >> (64 - 8 * register.size()))
        }
    }
}

fn general(is_32_bit: bool) -> &'static [Row] {
    &GENERAL[..if is_32_bit { 8 } else { 16 }]
}

fn describe(is_32_bit: bool) -> Description {
    let (bits, widest, counter, flags) =
        if is_32_bit { (32, 1, "eip", "eflags") } else { (64, 0, "rip", "rflags") };
    let (general, mut registers, mut parts) = (general(is_32_bit), Vec::new(), Vec::new());
    let mut part = |name, register, shift, bits, notation| {
        parts.push(Part { name, register, shift, bits, notation })
    };
    for (index, (names, ..)) in general.iter().enumerate() {
        let is_pointer = matches!(index, FRAME_POINTER | STACK_POINTER);
        let notation = if is_pointer { Notation::Unsigned } else { Notation::Signed };
        registers.push(Register { name: names[widest], bits, notation });
        (widest + 1..3).for_each(|size| part(names[size], index, 0, 64 >> size, notation));
        if !is_32_bit || index < HIGH_BYTES.len() {
            part(names[3], index, 0, 8, Notation::Unsigned);
        }
        HIGH_BYTES.get(index).into_iter().for_each(|&it| part(it, index, 8, 8, Notation::Unsigned));
    }
    registers.push(Register { name: counter, bits, notation: Notation::Unsigned });
    for (name, shift) in FLAGS {
        part(name, registers.len(), shift, 1, Notation::Unsigned);
    }
    registers.push(Register { name: flags, bits: 32, notation: Notation::Unsigned });
    let stack_pointer = registers[STACK_POINTER].name;
    let mut aliases = vec![("PC", counter), ("$pc", counter), ("$sp", stack_pointer)];
    aliases.extend(["flags", "eflags", "$eflags"].map(|alias| (alias, flags)));
    for number in 0..general.len() {
        let [whole, low, high, float] =
            ["", ".low", ".high", ".float"].map(|end| &*format!("xmm{number}{end}").leak());
        part(float, registers.len(), 0, 32, FLOAT);
        registers.extend([low, high].map(|name| Register { name, bits: 64, notation: DOUBLE }));
        aliases.push((whole, low));
    }
    let memory = Space {
        names: &["MEM"],
        size: if is_32_bit { 1 << 32 } else { 1 << 47 },
        cell_bits: 8,
        word_cells: bits / 8,
        notation: Notation::Signed,
        is_little_endian: true,
        is_sparse: true,
    };
    Description {
        registers: registers.leak(),
        rare_registers: 2 * general.len(),
        parts: parts.leak(),
        stack: Some(Stack { pointer: Place::Register(STACK_POINTER), grows_down: true }),
        spaces: vec![memory].leak(),
        screens: &[],
        text_screen: None,
        keyboard: None,
        aliases: aliases.leak(),
        units: &[("byte", 1), ("word", 2), ("dword", 4), ("qword", 8)],
        has_devices: true,
        hexadecimal: true,
    }
}
