//! One row of the instruction table. The build script makes the rows, and shares this file.

pub const MAX_OPERANDS: usize = 5;

/// The [`Form::memory`] of an operand that may not be given a size.
pub const UNSIZED: u16 = u16::MAX;

/// One way to encode a mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// For each operand, in Intel's order, the [`kind`]s that it takes. Zero past the last.
    pub accepts: [u64; MAX_OPERANDS],
    pub places: [Place; MAX_OPERANDS],
    pub count: u8,
    /// The sum of the modes that have it, each by the bytes of its addresses: 2, 4 and 8.
    pub modes: u8,
    pub encoding: Encoding,
    /// The prefix that is part of the opcode: 66, F3, F2 or 0 for none.
    pub prefix: u8,
    /// The opcode map as VEX numbers it: 0 for none, 1 for 0F, 2 for 0F 38, 3 for 0F 3A.
    pub map: u8,
    pub opcode: u8,
    pub second_opcode: Option<u8>,
    /// The bits of the ModRM byte that no operand decides, if there is such a byte.
    pub modrm: Option<u8>,
    /// The sizes, in bytes, that prefixes must set up. 0 where any will do.
    pub operand_size: u8,
    pub address_size: u8,
    /// The letter that AT&T syntax adds to the mnemonic to ask for this form, or 0.
    pub suffix: u8,
    /// How many bytes its memory operand has, or 0 if that is not said.
    pub memory: u16,
    /// The size of an element that may be broadcast, or 0.
    pub broadcast: u8,
    /// What EVEX multiplies an 8-bit displacement by, when there is no broadcast.
    pub disp8_scale: u8,
    /// The L and W bits of VEX, XOP and EVEX.
    pub length: u8,
    pub wide: bool,
    /// A sum of [`flag`]s.
    pub flags: u32,
    /// Which of the table's lists of processor features it needs.
    pub features: u16,
}

impl Form {
    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Legacy,
    /// 3DNow!, whose opcode comes last.
    Now3d,
    Vex,
    Xop,
    Evex,
}

/// Where in the instruction an operand goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Nowhere: the opcode stands for it.
    Implied,
    Reg,
    Rm,
    /// In both of ModRM's fields, for an operand written once and used twice.
    RegAndRm,
    Opcode,
    Vvvv,
    /// In the high half of a last byte, whose low half is a `Nibble` or 0.
    Is4,
    Nibble,
    Imm8,
    Imm16,
    Imm32,
    Imm64,
    /// The segment of a far pointer, which is written first and encoded last.
    FarSegment,
    /// An address with no ModRM byte.
    Offset,
    /// The memory of a string instruction, at rSI (rBX for `xlat`) or at ES:rDI.
    Source,
    Destination,
    /// A distance of one byte, or of the operand size.
    Rel8,
    Rel,
    /// A distance whose size layout chooses.
    Branch,
}

/// What an operand can be. One operand is several kinds at once: `%al` is `R8` and `AL`.
pub mod kind {
    macro_rules! bits {
        ($bit:expr;) => {};
        ($bit:expr; $name:ident $($rest:ident)*) => {
            pub const $name: u64 = 1 << ($bit);
            bits!($bit + 1; $($rest)*);
        };
    }

    bits!(0;
        R8 R16 R32 R64 SEGMENT CONTROL DEBUG TEST ST MM XMM YMM ZMM MASK BOUND TILE
        AL AX EAX RAX CL ECX RCX DX EDX RDX EBX RBX ST0 XMM0 ES CS SS DS FS GS
        MEMORY OFFSET INDEX_XMM INDEX_YMM INDEX_ZMM
        ONE IMM4 IMM8 IMM8_SIGNED IMM16 IMM32 IMM32_SIGNED IMM64 TARGET
    );

    pub const GENERAL: u64 = R8 | R16 | R32 | R64;
    pub const VECTOR: u64 = MM | XMM | YMM | ZMM | MASK | TILE;
    pub const IMMEDIATE: u64 =
        ONE | IMM4 | IMM8 | IMM8_SIGNED | IMM16 | IMM32 | IMM32_SIGNED | IMM64;
}

pub mod flag {
    /// Begins with `fwait`.
    pub const WAIT: u32 = 1 << 0;
    /// Is 64 bits wide with no REX.W.
    pub const NO_REX_W: u32 = 1 << 1;
    /// Pushes or pops, so that `.code16gcc` makes it 32 bits wide.
    pub const STACK: u32 = 1 << 2;
    /// Takes the mode's size when none is given, and that is no guess.
    pub const SIZED_BY_MODE: u32 = 1 << 3;
    /// Another form of the mnemonic may take the same operands at another size.
    pub const RIVALLED: u32 = 1 << 4;
    pub const LOCK: u32 = 1 << 5;
    pub const XACQUIRE: u32 = 1 << 6;
    pub const XRELEASE: u32 = 1 << 7;
    pub const REP: u32 = 1 << 8;
    pub const BND: u32 = 1 << 9;
    pub const NOTRACK: u32 = 1 << 10;
    pub const MASKING: u32 = 1 << 11;
    pub const ZEROING: u32 = 1 << 12;
    pub const NEEDS_MASK: u32 = 1 << 13;
    pub const ROUNDING: u32 = 1 << 14;
    pub const SAE: u32 = 1 << 15;
    /// All its vector registers must differ; its destination must differ from the rest.
    pub const DISTINCT: u32 = 1 << 16;
    pub const DISTINCT_DESTINATION: u32 = 1 << 17;
    pub const NEEDS_SIB: u32 = 1 << 18;
    pub const NO_RIP: u32 = 1 << 19;
    /// Takes only addresses of the mode's own width, and none of 16 bits.
    pub const MPX: u32 = 1 << 20;
    /// A spelling that assemblers take with a warning.
    pub const DUBIOUS: u32 = 1 << 21;
}

/// A name in the table, and its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name_start: u16,
    pub name_length: u8,
    pub first_form: u16,
    pub form_count: u8,
    /// A last operand that the name stands for, as `cmpltps` is `cmpps` with 1.
    pub immediate: Option<u8>,
    /// Whether AT&T syntax writes the operands in Intel's order.
    pub same_order: bool,
    /// Whether some form takes a [`kind::TARGET`].
    pub takes_target: bool,
}

/// How many buckets the table of names has. A name that finds its own taken goes in the next.
pub const BUCKETS: usize = 1 << 13;

#[inline]
pub fn bucket(name: &[u8]) -> usize {
    let hash = name.iter().fold(0u32, |hash, &c| (hash.rotate_left(5)) ^ u32::from(c));
    hash.wrapping_mul(0x9E37_79B1) as usize >> (32 - BUCKETS.trailing_zeros())
}
