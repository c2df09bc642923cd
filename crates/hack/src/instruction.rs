//! The instruction set, for the assembler and the simulator alike.
//!
//! `@v` is a word with its top bit clear. Any other word is `111 a cccccc ddd jjj`, or a shift,
//! which begins `101`.

use std::fmt;

use tenon_object::Module;

pub const SCREEN: u16 = 16384;
pub const KEYBOARD: u16 = 24576;

#[rustfmt::skip]
pub const PREDEFINED: [(&str, u16); 23] = [
    ("R0", 0), ("R1", 1), ("R2", 2), ("R3", 3), ("R4", 4), ("R5", 5), ("R6", 6), ("R7", 7),
    ("R8", 8), ("R9", 9), ("R10", 10), ("R11", 11), ("R12", 12), ("R13", 13), ("R14", 14),
    ("R15", 15), ("SP", 0), ("LCL", 1), ("ARG", 2), ("THIS", 3), ("THAT", 4),
    ("SCREEN", SCREEN), ("KBD", KEYBOARD),
];

/// The top ten bits of each computation. With M in place of A, the `a` bit is set too.
#[rustfmt::skip]
#[allow(clippy::unusual_byte_groupings)]
const COMPUTATIONS: [(&str, u16); 22] = [
    ("0",   0b111_0_101010), ("1",   0b111_0_111111), ("-1",  0b111_0_111010),
    ("D",   0b111_0_001100), ("A",   0b111_0_110000),
    ("!D",  0b111_0_001101), ("!A",  0b111_0_110001),
    ("-D",  0b111_0_001111), ("-A",  0b111_0_110011),
    ("D+1", 0b111_0_011111), ("A+1", 0b111_0_110111),
    ("D-1", 0b111_0_001110), ("A-1", 0b111_0_110010),
    ("D+A", 0b111_0_000010), ("D-A", 0b111_0_010011), ("A-D", 0b111_0_000111),
    ("D&A", 0b111_0_000000), ("D|A", 0b111_0_010101),
    ("D<<", 0b101_0_110000), ("A<<", 0b101_0_100000),
    ("D>>", 0b101_0_010000), ("A>>", 0b101_0_000000),
];

/// In the order of their bits, from 1.
pub const JUMPS: [&[u8; 3]; 7] = [b"JGT", b"JEQ", b"JGE", b"JLT", b"JNE", b"JLE", b"JMP"];

/// In the order of their bits, and spelt as both official assemblers take them.
const DESTINATIONS: [&str; 8] = ["", "M", "D", "MD", "A", "AM", "AD", "AMD"];

const READS_M: u16 = 1 << 12;
const WRITES_A: u16 = 1 << 5;
const WRITES_D: u16 = 1 << 4;
const WRITES_M: u16 = 1 << 3;

/// The jump field that holds whatever the result.
pub const ALWAYS: u16 = 0b111;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u16);

impl Word {
    /// compute = [destination "="] computation [";" [jump]]
    ///
    /// The text holds no blanks.
    pub const fn parse(text: &[u8]) -> Option<Word> {
        let (left, rest) = split_at_mark(text, b'=');
        let (stores, rest) = match rest {
            Some(rest) => (destination(left), rest),
            None => (Some(0), left),
        };
        let (middle, right) = split_at_mark(rest, b';');
        let condition = match right {
            None | Some([]) => Some(0),
            Some(name) => jump(name),
        };
        match (stores, computation(middle), condition) {
            (Some(stores), Some(result), Some(condition)) => {
                Some(Word(stores | result | condition))
            }
            _ => None,
        }
    }

    /// The v of `@v`.
    pub const fn constant(self) -> Option<u16> {
        if self.0 >> 15 == 0 { Some(self.0) } else { None }
    }

    /// Whether it is an instruction that may jump.
    pub const fn is_jump(self) -> bool {
        self.constant().is_none() && self.condition() != 0
    }

    pub const fn reads_m(self) -> bool {
        self.0 & READS_M != 0
    }

    pub const fn writes_a(self) -> bool {
        self.0 & WRITES_A != 0
    }

    pub const fn writes_d(self) -> bool {
        self.0 & WRITES_D != 0
    }

    pub const fn writes_m(self) -> bool {
        self.0 & WRITES_M != 0
    }

    pub const fn stores(self) -> bool {
        self.0 & (WRITES_A | WRITES_D | WRITES_M) != 0
    }

    /// A bit each for a result below, equal to and above zero.
    pub const fn condition(self) -> u16 {
        self.0 & ALWAYS
    }

    pub const fn jumps_on(self, result: u16) -> bool {
        let outcome = match result as i16 {
            ..0 => 0b100,
            0 => 0b010,
            1.. => 0b001,
        };
        self.condition() & outcome != 0
    }

    pub const fn is_shift(self) -> bool {
        self.0 >> 13 == 0b101 && self.0 >> 6 & 0b1111 == 0 && !(self.reads_m() && self.bit(10))
    }

    /// What the ALU makes of D and of `y`, which is A or M. All 64 settings of its six bits work.
    #[inline]
    pub const fn result(self, d: u16, y: u16) -> u16 {
        if self.is_shift() {
            let operand = if self.bit(10) { d } else { y };
            return if self.bit(11) { operand << 1 } else { (operand as i16 >> 1) as u16 };
        }
        let x = d & !self.mask(11) ^ self.mask(10);
        let y = y & !self.mask(9) ^ self.mask(8);
        (if self.bit(7) { x.wrapping_add(y) } else { x & y }) ^ self.mask(6)
    }

    const fn bit(self, index: u32) -> bool {
        self.0 >> index & 1 != 0
    }

    const fn mask(self, index: u32) -> u16 {
        (self.0 >> index & 1).wrapping_neg()
    }
}

/// The words of a program.
pub fn words(module: &Module) -> Vec<Word> {
    let words = module.sections[0].data.as_chunks().0.iter();
    words.map(|&word| Word(u16::from_be_bytes(word))).collect()
}

/// Whether the instruction at `at` is a call, as translators of VM code write one: a jump, shortly
/// after the address that follows it has been put in D.
pub fn is_call(rom: &[Word], at: usize) -> bool {
    const LONGEST_CALL: usize = 128;
    let saving = [Word(at as u16 + 1), const { Word::parse(b"D=A").unwrap() }];
    let before = rom[at.saturating_sub(LONGEST_CALL)..at].windows(2).rev();
    let is_sure_jump = |word: Word| word.is_jump() && word.condition() == ALWAYS;
    is_sure_jump(rom[at])
        && before.take_while(|pair| !is_sure_jump(pair[1])).any(|pair| pair == saving)
}

/// The parts of an instruction as the book spells them. Those that it leaves out are empty.
pub struct Parts {
    pub destination: &'static str,
    pub computation: &'static str,
    pub jump: &'static str,
}

impl Word {
    /// Gives nothing for an `@`, or for a word whose computation has no name.
    pub fn parts(self) -> Option<Parts> {
        static ALL: [([u8; 3], u16); NAMED] = {
            let (mut all, mut index) = ([([0; 3], 0); NAMED], 0);
            while index < NAMED {
                (all[index], index) = (named(index), index + 1);
            }
            all
        };
        let (letters, _) = ALL.iter().find(|(_, bits)| *bits == self.0 & !0b111_111)?;
        let jump = self.condition().checked_sub(1).map_or(&[][..], |at| JUMPS[usize::from(at)]);
        Some(Parts {
            destination: DESTINATIONS[usize::from(self.0 >> 3 & 0b111)],
            computation: str::from_utf8(letters.trim_ascii_end()).ok()?,
            jump: str::from_utf8(jump).ok()?,
        })
    }

    /// raw = ".word" "0b" 16 binary digits
    ///
    /// The text holds no blanks.
    pub fn parse_raw(text: &[u8]) -> Option<Word> {
        let digits: &[u8; 16] = text.strip_prefix(b".word0b")?.try_into().ok()?;
        let append = |word: u16, &digit| Some(word << 1 | char::from(digit).to_digit(2)? as u16);
        digits.iter().try_fold(0, append).map(Word)
    }
}

/// Source that assembles to the word.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.constant(), self.parts()) {
            (Some(constant), _) => write!(f, "@{constant}"),
            (None, None) => write!(f, ".word 0b{:016b}", self.0),
            (None, Some(Parts { destination, computation, jump })) => {
                let equals = if destination.is_empty() { "" } else { "=" };
                let semicolon = if jump.is_empty() { "" } else { ";" };
                write!(f, "{destination}{equals}{computation}{semicolon}{jump}")
            }
        }
    }
}

/// The text before the first `mark`, and the text after it if there is one.
pub const fn split_at_mark(text: &[u8], mark: u8) -> (&[u8], Option<&[u8]>) {
    let mut at = 0;
    while at < text.len() && text[at] != mark {
        at += 1;
    }
    match text.split_at(at) {
        (before, [_, after @ ..]) => (before, Some(after)),
        (before, []) => (before, None),
    }
}

/// The bits for some of A, D and M, in any order.
pub const fn destination(mut letters: &[u8]) -> Option<u16> {
    let mut bits = 0;
    while let [letter, rest @ ..] = letters {
        let bit = match letter {
            b'A' => WRITES_A,
            b'D' => WRITES_D,
            b'M' => WRITES_M,
            _ => return None,
        };
        if bits & bit != 0 {
            return None;
        }
        (bits, letters) = (bits | bit, rest);
    }
    if bits == 0 { None } else { Some(bits) }
}

pub const fn jump(name: &[u8]) -> Option<u16> {
    let [b'J', second, third] = *name else { return None };
    let mut index = 0;
    while index < JUMPS.len() {
        if JUMPS[index][1] == second && JUMPS[index][2] == third {
            return Some(index as u16 + 1);
        }
        index += 1;
    }
    None
}

pub const fn computation(text: &[u8]) -> Option<u16> {
    let spelling = match *text {
        [only] => key(&[only]),
        [first, second] => key(&[first, second]),
        [first, second, third] => key(&[first, second, third]),
        _ => return None,
    };
    match BY_SPELLING[spelling] {
        0 => None,
        bits => Some(bits),
    }
}

/// How many computations [`named`] counts.
pub const NAMED: usize = 2 * COMPUTATIONS.len();

/// Each computation twice, the second time with M for any A: its padded name, and its bits in place.
pub const fn named(index: usize) -> ([u8; 3], u16) {
    let (name, bits) = COMPUTATIONS[index / 2];
    let (mut letters, mut bits, mut at) = ([b' '; 3], bits << 6, 0);
    while at < name.len() {
        letters[at] = name.as_bytes()[at];
        if letters[at] == b'A' && index % 2 == 1 {
            (letters[at], bits) = (b'M', bits | READS_M);
        }
        at += 1;
    }
    (letters, bits)
}

/// The characters of computations. Any other counts as the one after the last.
const ALPHABET: &[u8] = b"01ADM+-!&|<>";
const RADIX: usize = ALPHABET.len() + 2;

const DIGITS: [u8; 256] = {
    let mut digits = [RADIX as u8 - 1; 256];
    let mut index = 0;
    while index < ALPHABET.len() {
        digits[ALPHABET[index] as usize] = index as u8 + 1;
        index += 1;
    }
    digits
};

/// Up to three characters, as a small number.
const fn key(mut text: &[u8]) -> usize {
    let mut key = 0;
    while let [first, rest @ ..] = text {
        (key, text) = (key * RADIX + DIGITS[*first as usize] as usize, rest);
    }
    key
}

/// The bits of every spelling, by its [`key`]: with A or with M, and with operands either way round.
static BY_SPELLING: [u16; RADIX.pow(3)] = {
    let mut table = [0; RADIX.pow(3)];
    let mut index = 0;
    while index < NAMED {
        let (letters, bits) = named(index);
        table[key(letters.trim_ascii_end())] = bits;
        if let [left, operator @ (b'+' | b'&' | b'|'), right] = letters {
            table[key(&[right, operator, left])] = bits;
        }
        index += 1;
    }
    table
};
