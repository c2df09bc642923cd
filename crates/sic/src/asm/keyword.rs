//! The words that may stand in the mnemonic field.

use crate::table::{INSTRUCTIONS, Instruction, Shape};

#[derive(Clone, Copy, Debug)]
pub(super) enum Keyword {
    Instruction(&'static Instruction),
    Directive(Directive),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Directive {
    Start,
    End,
    Data(Unit),
    Reserve(Unit),
    Base,
    NoBase,
    Equate,
    Origin,
    Use,
    Section,
    Export,
    Import,
    Pool,
    Macro,
    Model,
}

/// What data is counted in. The values are sizes in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Byte = 1,
    Word = 3,
    Float = 6,
}

const DIRECTIVES: &[(&str, Directive)] = &[
    ("START", Directive::Start),
    ("END", Directive::End),
    ("BYTE", Directive::Data(Unit::Byte)),
    ("WORD", Directive::Data(Unit::Word)),
    ("FLOT", Directive::Data(Unit::Float)),
    ("RESB", Directive::Reserve(Unit::Byte)),
    ("RESW", Directive::Reserve(Unit::Word)),
    ("RESF", Directive::Reserve(Unit::Float)),
    ("BASE", Directive::Base),
    ("NOBASE", Directive::NoBase),
    ("EQU", Directive::Equate),
    ("ORG", Directive::Origin),
    ("USE", Directive::Use),
    ("CSECT", Directive::Section),
    ("EXTDEF", Directive::Export),
    ("EXTREF", Directive::Import),
    ("LTORG", Directive::Pool),
    ("MACRO", Directive::Macro),
    ("MODEL", Directive::Model),
];

const COUNT: usize = INSTRUCTIONS.len() + DIRECTIVES.len();
const LONGEST: usize = 6;

/// A hash table from packed names to rows, made by the compiler. A key of 0 is a free slot.
static TABLE: ([u64; 256], [u8; 256]) = {
    let (mut keys, mut rows, mut row) = ([0; 256], [0; 256], 0);
    while row < COUNT {
        let key = packed(Keyword::row(row).0.as_bytes());
        let mut slot = first_slot(key);
        while keys[slot] != 0 {
            slot = (slot + 1) % 256;
        }
        (keys[slot], rows[slot]) = (key, row as u8);
        row += 1;
    }
    (keys, rows)
};

impl Keyword {
    /// The keyword that `word` spells, in either letter case.
    #[inline(always)]
    pub fn find(word: &[u8]) -> Option<Keyword> {
        if word.len() > LONGEST {
            return None;
        }
        let key = packed(word);
        let mut slot = first_slot(key);
        while TABLE.0[slot] != 0 {
            if TABLE.0[slot] == key {
                return Some(Keyword::row(TABLE.1[slot].into()).1);
            }
            slot = (slot + 1) % 256;
        }
        None
    }

    pub fn names() -> impl Iterator<Item = &'static [u8]> {
        (0..COUNT).map(|row| Keyword::row(row).0.as_bytes())
    }

    /// Whether a statement is incomplete without an operand.
    pub fn needs_operand(self) -> bool {
        use Directive::*;
        match self {
            Keyword::Instruction(row) => !matches!(row.shape, Shape::Bare | Shape::NoMemory),
            Keyword::Directive(directive) => {
                matches!(
                    directive,
                    Start | Data(_) | Reserve(_) | Base | Equate | Export | Import | Model
                )
            }
        }
    }

    #[inline]
    const fn row(row: usize) -> (&'static str, Keyword) {
        match row.checked_sub(INSTRUCTIONS.len()) {
            Some(row) => (DIRECTIVES[row].0, Keyword::Directive(DIRECTIVES[row].1)),
            None => (INSTRUCTIONS[row].name, Keyword::Instruction(&INSTRUCTIONS[row])),
        }
    }
}

/// A short name as a number, its letters made capitals.
#[inline]
const fn packed(word: &[u8]) -> u64 {
    let (mut key, mut at) = (0, 0);
    while at < word.len() {
        key = key << 8 | word[at] as u64;
        at += 1;
    }
    key & !0x2020_2020_2020_2020
}

#[inline]
const fn first_slot(key: u64) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize
}
