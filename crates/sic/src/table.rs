//! The instruction set and the registers, stated once.

use crate::Model;

#[derive(Debug)]
pub struct Instruction {
    pub name: &'static str,
    pub opcode: u8,
    pub shape: Shape,
    pub action: Action,
    /// The smaller of the machines that have it.
    pub model: Model,
}

/// The format of an instruction, and which operands it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Format 1.
    Bare,
    OneRegister,
    TwoRegisters,
    /// A register, and a count that is stored less one.
    Shift,
    /// Format 2 with a number from 0 to 15.
    Number,
    /// Format 3 or 4.
    Memory,
    /// Format 3 or 4, with no operand.
    NoMemory,
}

impl Shape {
    /// How many bytes it takes. Format 4 takes one more.
    pub const fn size(self) -> usize {
        match self {
            Shape::Bare => 1,
            Shape::Memory | Shape::NoMemory => 3,
            _ => 2,
        }
    }
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    Load(u8),
    LoadByte,
    Store(u8),
    StoreByte,
    StoreStatus,
    Add,
    Subtract,
    Multiply,
    Divide,
    And,
    Or,
    Compare,
    /// Adds 1 to X, and compares X.
    Count,
    /// Jumps on any of these conditions.
    Jump(u8),
    Call,
    Return,
    TestDevice,
    ReadDevice,
    WriteDevice,
    LoadFloat,
    StoreFloat,
    AddFloat,
    SubtractFloat,
    MultiplyFloat,
    DivideFloat,
    CompareFloat,
    Float,
    Fix,
    Normalize,
    AddRegister,
    SubtractRegister,
    MultiplyRegister,
    DivideRegister,
    CompareRegisters,
    Move,
    Clear,
    CountToRegister,
    RotateLeft,
    ShiftRight,
    /// Needs an operating system, interrupts or I/O channels.
    Supervise,
}

impl Action {
    pub fn uses_float(self) -> bool {
        use Action::*;
        matches!(self, LoadFloat | StoreFloat | CompareFloat | Float | Fix | Normalize)
            || matches!(self, AddFloat | SubtractFloat | MultiplyFloat | DivideFloat)
    }

    pub fn reads_one_byte(self) -> bool {
        matches!(
            self,
            Action::LoadByte | Action::TestDevice | Action::ReadDevice | Action::WriteDevice
        )
    }
}

/// The numbers of the registers.
pub mod register {
    pub const A: u8 = 0;
    pub const X: u8 = 1;
    pub const L: u8 = 2;
    pub const B: u8 = 3;
    pub const S: u8 = 4;
    pub const T: u8 = 5;
    pub const F: u8 = 6;
    pub const PC: u8 = 8;
    pub const SW: u8 = 9;

    pub const ALL: [(&str, u8); 9] = [
        ("A", A),
        ("X", X),
        ("L", L),
        ("PC", PC),
        ("SW", SW),
        ("B", B),
        ("S", S),
        ("T", T),
        ("F", F),
    ];

    /// The register of this name, in either letter case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<u8> {
        const BY_LETTER: [Option<u8>; 26] = {
            let (mut table, mut row) = ([None; 26], 0);
            while row < ALL.len() {
                if let [letter] = ALL[row].0.as_bytes() {
                    table[(*letter - b'A') as usize] = Some(ALL[row].1);
                }
                row += 1;
            }
            table
        };
        match name {
            [letter] => *BY_LETTER.get(usize::from((letter & !0x20).wrapping_sub(b'A')))?,
            [_, _] => {
                ALL.iter().find(|row| name.eq_ignore_ascii_case(row.0.as_bytes())).map(|row| row.1)
            }
            _ => None,
        }
    }

    pub fn name(number: u8) -> Option<&'static str> {
        ALL.iter().find(|row| row.1 == number).map(|row| row.0)
    }

    pub fn exists(number: u8) -> bool {
        name(number).is_some()
    }
}

/// The values of the condition code. Each is a bit, so that a set of them is a mask.
pub mod condition {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    pub const ALWAYS: u8 = LESS | EQUAL | GREATER;
}

/// The addressing bits of formats 3 and 4: `n` and `i` in the first byte, the rest in the second.
pub mod flag {
    pub const INDIRECT: u8 = 0b10;
    pub const IMMEDIATE: u8 = 0b01;
    pub const SIMPLE: u8 = INDIRECT | IMMEDIATE;
    pub const INDEXED: u8 = 0x80;
    pub const BASE: u8 = 0x40;
    pub const PC: u8 = 0x20;
    pub const EXTENDED: u8 = 0x10;
}

pub const INSTRUCTIONS: &[Instruction] = {
    use Action::*;
    use Shape::*;
    use condition::*;
    use register::*;
    &[
        sic("LDA", 0x00, Memory, Load(A)),
        sic("LDX", 0x04, Memory, Load(X)),
        sic("LDL", 0x08, Memory, Load(L)),
        xe("LDB", 0x68, Memory, Load(B)),
        xe("LDS", 0x6C, Memory, Load(S)),
        xe("LDT", 0x74, Memory, Load(T)),
        sic("LDCH", 0x50, Memory, LoadByte),
        sic("STA", 0x0C, Memory, Store(A)),
        sic("STX", 0x10, Memory, Store(X)),
        sic("STL", 0x14, Memory, Store(L)),
        xe("STB", 0x78, Memory, Store(B)),
        xe("STS", 0x7C, Memory, Store(S)),
        xe("STT", 0x84, Memory, Store(T)),
        sic("STCH", 0x54, Memory, StoreByte),
        sic("STSW", 0xE8, Memory, StoreStatus),
        sic("ADD", 0x18, Memory, Add),
        sic("SUB", 0x1C, Memory, Subtract),
        sic("MUL", 0x20, Memory, Multiply),
        sic("DIV", 0x24, Memory, Divide),
        sic("AND", 0x40, Memory, And),
        sic("OR", 0x44, Memory, Or),
        sic("COMP", 0x28, Memory, Compare),
        sic("TIX", 0x2C, Memory, Count),
        sic("J", 0x3C, Memory, Jump(ALWAYS)),
        sic("JEQ", 0x30, Memory, Jump(EQUAL)),
        sic("JGT", 0x34, Memory, Jump(GREATER)),
        sic("JLT", 0x38, Memory, Jump(LESS)),
        sic("JSUB", 0x48, Memory, Call),
        sic("RSUB", 0x4C, NoMemory, Return),
        sic("TD", 0xE0, Memory, TestDevice),
        sic("RD", 0xD8, Memory, ReadDevice),
        sic("WD", 0xDC, Memory, WriteDevice),
        xe("LDF", 0x70, Memory, LoadFloat),
        xe("STF", 0x80, Memory, StoreFloat),
        xe("ADDF", 0x58, Memory, AddFloat),
        xe("SUBF", 0x5C, Memory, SubtractFloat),
        xe("MULF", 0x60, Memory, MultiplyFloat),
        xe("DIVF", 0x64, Memory, DivideFloat),
        xe("COMPF", 0x88, Memory, CompareFloat),
        xe("FLOAT", 0xC0, Bare, Float),
        xe("FIX", 0xC4, Bare, Fix),
        xe("NORM", 0xC8, Bare, Normalize),
        xe("ADDR", 0x90, TwoRegisters, AddRegister),
        xe("SUBR", 0x94, TwoRegisters, SubtractRegister),
        xe("MULR", 0x98, TwoRegisters, MultiplyRegister),
        xe("DIVR", 0x9C, TwoRegisters, DivideRegister),
        xe("COMPR", 0xA0, TwoRegisters, CompareRegisters),
        xe("RMO", 0xAC, TwoRegisters, Move),
        xe("CLEAR", 0xB4, OneRegister, Clear),
        xe("TIXR", 0xB8, OneRegister, CountToRegister),
        xe("SHIFTL", 0xA4, Shift, RotateLeft),
        xe("SHIFTR", 0xA8, Shift, ShiftRight),
        xe("SVC", 0xB0, Number, Supervise),
        xe("LPS", 0xD0, Memory, Supervise),
        xe("STI", 0xD4, Memory, Supervise),
        xe("SSK", 0xEC, Memory, Supervise),
        xe("SIO", 0xF0, Bare, Supervise),
        xe("HIO", 0xF4, Bare, Supervise),
        xe("TIO", 0xF8, Bare, Supervise),
    ]
};

/// The instruction that starts with this byte.
#[inline]
pub fn decode(first_byte: u8) -> Option<&'static Instruction> {
    static BY_FIRST_BYTE: [u8; 256] = {
        let (mut rows, mut row) = ([u8::MAX; 256], 0);
        while row < INSTRUCTIONS.len() {
            let Instruction { opcode, shape, .. } = INSTRUCTIONS[row];
            let mut flags = if matches!(shape, Shape::Memory | Shape::NoMemory) { 4 } else { 1 };
            while flags > 0 {
                flags -= 1;
                rows[opcode as usize + flags] = row as u8;
            }
            row += 1;
        }
        rows
    };
    INSTRUCTIONS.get(usize::from(BY_FIRST_BYTE[usize::from(first_byte)]))
}

/// Whether an instruction that starts so calls the address in its field of so many bits.
pub fn is_direct_call([first, second]: [u8; 2], bits: u8) -> bool {
    let is_direct = match bits {
        16 => first & flag::SIMPLE == 0 && second & flag::INDEXED == 0,
        20 => first & flag::SIMPLE == flag::SIMPLE && second & 0xF0 == flag::EXTENDED,
        _ => false,
    };
    is_direct && decode(first).is_some_and(|instruction| instruction.action == Action::Call)
}

const fn sic(name: &'static str, opcode: u8, shape: Shape, action: Action) -> Instruction {
    Instruction { name, opcode, shape, action, model: Model::Sic }
}

const fn xe(name: &'static str, opcode: u8, shape: Shape, action: Action) -> Instruction {
    Instruction { name, opcode, shape, action, model: Model::Xe }
}
