//! The registers, by name and by number.

use crate::Mode;
use crate::form::kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub class: Class,
    pub number: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `al` to `bl`, and `r8b` on.
    Byte,
    /// `ah` to `bh`, numbers 4 to 7, which an instruction with a REX prefix cannot name.
    HighByte,
    /// `spl` to `dil`, which need a REX prefix, and `axl` to `bxl`, which ask for one.
    RexByte,
    Word,
    Dword,
    Qword,
    Segment,
    Control,
    Debug,
    Test,
    St,
    Mm,
    Xmm,
    Ymm,
    Zmm,
    Mask,
    Bound,
    Tile,
    /// `eip` and `rip`. The number is the width in bytes.
    Pointer,
    /// `eiz` and `riz`, an index of zero that asks for a SIB byte. The number is the width.
    NoIndex,
}

/// Families that are a word and a number: the word, the class and how many there are.
#[rustfmt::skip]
const NUMBERED: &[(&[u8], Class, u8)] = &[
    (b"xmm", Class::Xmm, 32), (b"ymm", Class::Ymm, 32), (b"zmm", Class::Zmm, 32),
    (b"k", Class::Mask, 8), (b"mm", Class::Mm, 8), (b"cr", Class::Control, 16),
    (b"dr", Class::Debug, 16), (b"db", Class::Debug, 16), (b"tr", Class::Test, 8),
    (b"bnd", Class::Bound, 4), (b"tmm", Class::Tile, 8),
];

impl Register {
    pub const fn new(class: Class, number: u8) -> Register {
        Register { class, number }
    }

    /// The names of the registers that programs commonly use.
    pub fn usual_names() -> impl Iterator<Item = String> {
        let stems = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp"].into_iter();
        let general = stems.flat_map(|stem| ["r", "e", ""].map(|size| format!("{size}{stem}")));
        let added = (8..16).flat_map(|n| ["", "d", "w", "b"].map(|size| format!("r{n}{size}")));
        let others = "al bl cl dl ah bh ch dh sil dil bpl spl cs ds es fs gs ss rip".split(' ');
        let numbered = NUMBERED[..5].iter().flat_map(|&(word, _, count)| {
            (0..count).map(move |number| format!("{}{number}", word.escape_ascii()))
        });
        general.chain(added).chain(others.map(String::from)).chain(numbered)
    }

    /// The register with this name, which is in lower case. `st` is the top of the x87 stack.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Register> {
        let (class, number) = match *name {
            [b'r', b'i', b'p'] => (Class::Pointer, 8),
            [b'e', b'i', b'p'] => (Class::Pointer, 4),
            [b'r', b'i', b'z'] => (Class::NoIndex, 8),
            [b'e', b'i', b'z'] => (Class::NoIndex, 4),
            [b'r', b'0'..=b'9', ..] => return extended(&name[1..]),
            [b'r', a, b] => (Class::Qword, general(a, b)?),
            [b'e', a, b] => (Class::Dword, general(a, b)?),
            [width @ b'x'..=b'z', b'm', b'm', ref digits @ ..] => {
                let class = [Class::Xmm, Class::Ymm, Class::Zmm][usize::from(width - b'x')];
                (class, decimal(digits).filter(|&number| number < 32)?)
            }
            [b's', b't'] => (Class::St, 0),
            [a, b'l'] => (Class::Byte, general(a, b'x')?),
            [a, b'h'] => (Class::HighByte, general(a, b'x')? + 4),
            [a, b's'] => (Class::Segment, b"ecsdfg".iter().position(|&c| c == a)? as u8),
            [a, b, b'l'] => (Class::RexByte, general(a, b)?),
            [.., b'0'..=b'9'] => return numbered(name),
            [a, b] => (Class::Word, general(a, b)?),
            _ => return None,
        };
        Some(Register { class, number })
    }

    #[inline]
    pub fn exists_in(self, mode: Mode) -> bool {
        match self.class {
            Class::Test => mode != Mode::Bits64,
            _ if mode == Mode::Bits64 => true,
            Class::Qword | Class::RexByte | Class::Tile | Class::Pointer => false,
            Class::NoIndex => self.number == 4,
            // AMD reaches these with a lock prefix.
            Class::Control => true,
            _ => self.number < 8,
        }
    }

    /// Its width in bytes if it is a general register, and otherwise 0.
    #[inline]
    pub fn general_size(self) -> u8 {
        match self.class {
            Class::Byte | Class::HighByte | Class::RexByte => 1,
            Class::Word => 2,
            Class::Dword => 4,
            Class::Qword => 8,
            _ => 0,
        }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.class, Class::Xmm | Class::Ymm | Class::Zmm)
    }

    /// The prefix byte of a segment register.
    pub fn segment_prefix(self) -> u8 {
        [0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65][usize::from(self.number)]
    }

    #[inline]
    pub(crate) fn kinds(self) -> u64 {
        use kind::*;
        let (class, particular): (u64, &[u64]) = match self.class {
            Class::Byte => (R8, &[AL, CL]),
            Class::HighByte | Class::RexByte => (R8, &[]),
            Class::Word => (R16, &[AX, 0, DX]),
            Class::Dword => (R32, &[EAX, ECX, EDX, EBX]),
            Class::Qword => (R64, &[RAX, RCX, RDX, RBX]),
            Class::Segment => (SEGMENT, &[ES, CS, SS, DS, FS, GS]),
            Class::Control => (CONTROL, &[]),
            Class::Debug => (DEBUG, &[]),
            Class::Test => (TEST, &[]),
            Class::St => (ST, &[ST0]),
            Class::Mm => (MM, &[]),
            Class::Xmm => (XMM, &[XMM0]),
            Class::Ymm => (YMM, &[]),
            Class::Zmm => (ZMM, &[]),
            Class::Mask => (MASK, &[]),
            Class::Bound => (BOUND, &[]),
            Class::Tile => (TILE, &[]),
            Class::Pointer | Class::NoIndex => (0, &[]),
        };
        class | particular.get(usize::from(self.number)).unwrap_or(&0)
    }

    /// Its number in DWARF, as the x86-64 or i386 ABI gives it.
    pub fn dwarf_number(self, is_64_bit: bool) -> Option<u8> {
        let n = self.number;
        Some(match (self.class, is_64_bit) {
            (Class::Qword, true) => {
                [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(n)).copied().unwrap_or(n)
            }
            (Class::Pointer, true) if n == 8 => 16,
            (_, true) if self.is_vector() => n + if n < 16 { 17 } else { 67 - 16 },
            (Class::St, true) => 33 + n,
            (Class::Mm, true) => 41 + n,
            (Class::Segment, true) => 50 + n,
            (Class::Mask, true) => 118 + n,
            (Class::Dword, false) if n < 8 => n,
            (Class::Pointer, false) if n == 4 => 8,
            (Class::St, false) => 11 + n,
            (_, false) if self.is_vector() && n < 8 => 21 + n,
            (Class::Mm, false) => 29 + n,
            (Class::Segment, false) => 40 + n,
            (Class::Mask, false) => 93 + n,
            _ => return None,
        })
    }
}

/// The number of `ax` to `di`.
#[inline]
fn general(first: u8, second: u8) -> Option<u8> {
    Some(match &[first, second] {
        b"ax" => 0,
        b"cx" => 1,
        b"dx" => 2,
        b"bx" => 3,
        b"sp" => 4,
        b"bp" => 5,
        b"si" => 6,
        b"di" => 7,
        _ => return None,
    })
}

/// `r8` to `r15` and their parts, without the `r`.
#[inline]
fn extended(name: &[u8]) -> Option<Register> {
    let (class, digits) = match name {
        [digits @ .., b'b'] => (Class::Byte, digits),
        [digits @ .., b'w'] => (Class::Word, digits),
        [digits @ .., b'd'] => (Class::Dword, digits),
        _ => (Class::Qword, name),
    };
    decimal(digits)
        .filter(|number| (8..16).contains(number))
        .map(|number| Register { class, number })
}

#[inline]
fn numbered(name: &[u8]) -> Option<Register> {
    let (word, digits) = name.split_at(name.iter().position(u8::is_ascii_digit)?);
    let &(_, class, count) = NUMBERED.iter().find(|family| family.0.iter().eq(word))?;
    decimal(digits).filter(|&number| number < count).map(|number| Register { class, number })
}

#[inline]
fn decimal(digits: &[u8]) -> Option<u8> {
    match *digits {
        [ones @ b'0'..=b'9'] => Some(ones - b'0'),
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9'] => Some((tens - b'0') * 10 + ones - b'0'),
        _ => None,
    }
}
