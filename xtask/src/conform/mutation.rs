//! Spoils lines of x86 a word at a time, to reach what no generator of right lines would write.

use std::fmt::Debug;

use anyhow::ensure;
use fastrand::Rng;

use super::{Setup, Tally};

/// The words of one syntax. Each list is set apart by blanks.
pub struct Vocabulary {
    /// What marks a register, and an immediate.
    pub marks: (&'static str, &'static str),
    /// Words that may stand before a mnemonic.
    pub prefixes: &'static str,
    /// Words and signs that may stand among the operands, with `_` for a blank.
    pub keywords: &'static str,
    pub operators: &'static str,
    /// Numbers in the syntax's own notations, and names.
    pub terms: &'static str,
    /// Directives that take one value.
    pub data: &'static str,
}

const REGISTERS: &str = "al cl ah bh spl r8b ax bx dx sp bp si di r9w eax ecx ebx esp ebp esi edi r12d \
    r13d rax rcx rbx rsp rbp rsi rdi r8 r12 r13 rip eip es cs ss ds fs gs cr0 cr8 dr7 mm1 xmm0 xmm9 \
    xmm17 ymm2 ymm20 zmm3 k0 k1 bnd1 tmm2";

const NUMBERS: &str = "0 1 2 3 4 8 9 16 31 32 63 64 127 128 129 255 256 -1 -128 -129 0x7fff 0x8000 \
    0xff80 0xffff 0x10000 0x7fffffff 0x80000000 0xffffff80 0xffffffff 0x100000000 -0x80000000 \
    -0x80000001 0x7fffffffffffffff 0x8000000000000000 0xffffffffffffff80";

pub struct Mutator<'a> {
    pub random: Rng,
    pub vocabulary: &'a Vocabulary,
    /// Right lines, as far as their writer knows.
    pub lines: &'a [String],
}

impl<'a> Mutator<'a> {
    pub fn line(&mut self) -> String {
        if self.random.u8(..10) == 0 {
            return format!("{} {}", self.pick(self.vocabulary.data), self.expression(3));
        }
        let mut words = self.words();
        (0..self.random.u8(1..=2)).for_each(|_| self.mutate(&mut words));
        words.concat()
    }

    /// A line in pieces. Most rows of a table are vector instructions, but most rules are about
    /// the others.
    fn words(&mut self) -> Vec<String> {
        let lines = self.lines;
        let mut line = "";
        for _ in 0..8 {
            line = lines[self.random.usize(..lines.len())].trim();
            if !line.contains("mm") {
                break;
            }
        }
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b"%_".contains(byte);
        let words = line.as_bytes().chunk_by(|left, right| is_inside(left) && is_inside(right));
        words.map(|word| String::from_utf8_lossy(word).into()).collect()
    }

    fn mutate(&mut self, words: &mut Vec<String>) {
        let Vocabulary { marks: (_, immediate), prefixes, keywords, .. } = *self.vocabulary;
        let operands = words.iter().position(|word| word == " ").map_or(words.len(), |it| it + 1);
        let gap = self.random.usize(operands..=words.len());
        let next = |is_wanted: fn(char) -> bool| {
            (gap..words.len()).chain(operands..gap).find(|&at| words[at].starts_with(is_wanted))
        };
        let name = next(|first| first.is_ascii_alphabetic() || first == '%');
        match (self.random.u8(..12), name, next(|first| first.is_ascii_digit())) {
            (0 | 1, Some(name), _) => words[name] = self.register(),
            (2 | 3, _, Some(number)) => words[number] = self.expression(2),
            (4, Some(name), _) => words[name] = format!("{immediate}{}", self.expression(1)),
            (5, ..) if gap < words.len() => drop(words.remove(gap)),
            (6, ..) => words[0] = self.words().swap_remove(0),
            (7, ..) => {
                let other = self.words();
                let last = other.iter().rposition(|word| word == ",").unwrap_or(other.len());
                words.truncate(words.iter().rposition(|word| word == ",").unwrap_or(words.len()));
                words.extend_from_slice(&other[last..]);
            }
            (8, ..) => words[0] = format!("{} {}", self.pick(prefixes), words[0]),
            (9, ..) => {
                let stem = words[0].trim_end_matches(['b', 'w', 'l', 'q']);
                words[0] = format!("{stem}{}", self.pick("b w l d q s x y"));
            }
            _ => words.insert(gap, self.pick(keywords).replace('_', " ")),
        }
    }

    fn expression(&mut self, depth: u8) -> String {
        match self.random.u8(..if depth == 0 { 3 } else { 8 }) {
            0 | 1 => self.pick(NUMBERS).into(),
            2 => self.pick(self.vocabulary.terms).into(),
            3 => format!("{}{}", self.pick("- + ~ !"), self.expression(depth - 1)),
            4 => format!("({})", self.expression(depth - 1)),
            _ => {
                let (left, right) = (self.expression(depth - 1), self.expression(depth - 1));
                format!("{left} {} {right}", self.pick(self.vocabulary.operators))
            }
        }
    }

    fn register(&mut self) -> String {
        format!("{}{}", self.vocabulary.marks.0, self.pick(REGISTERS))
    }

    fn pick(&mut self, words: &'a str) -> &'a str {
        let words: Vec<_> = words.split_whitespace().collect();
        words[self.random.usize(..words.len())]
    }
}

/// A line that tenon takes: what it makes of it, and what the peer does unless it refuses.
pub struct Taken<T> {
    pub name: String,
    pub actual: T,
    pub expected: Option<T>,
}

/// The peer may refuse the share `most_lenient` of the lines. The manuals say which they are.
pub fn judge<T: PartialEq + Debug>(
    lines: &[Taken<T>],
    most_lenient: f64,
    setup: &Setup,
    tally: &mut Tally,
) {
    for Taken { name, actual, expected } in lines {
        match expected {
            Some(expected) => tally.case(name, || {
                ensure!(expected == actual, "expected {expected:02x?}, got {actual:02x?}");
                Ok(())
            }),
            None if setup.is_thorough => eprintln!("only tenon takes {name}"),
            None => {}
        }
    }
    let (lenient, all) = (lines.iter().filter(|line| line.expected.is_none()).count(), lines.len());
    tally.case("leniency", || {
        ensure!(lenient as f64 <= all as f64 * most_lenient, "the peer refuses {lenient} of {all}");
        Ok(())
    });
}
