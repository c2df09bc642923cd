//! Floating-point and packed decimal constants.
//!
//! NASM does not round the exact value. It works with 192 bits, cuts each product short, and rounds
//! that. For a tie, and under `float up` or `float down`, the last bit shows it, so the same
//! arithmetic is done here.

use tenon_nasm_macros::FloatFormat;
use tenon_source::{Diagnostic, shown};

use crate::Outcome;
use crate::assembler::Assembler;

/// How many decimal digits count.
const DIGITS: usize = 52;
const PACKED_DIGITS: usize = 18;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct FloatOptions {
    rounding: Rounding,
    flushes_denormals: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Rounding {
    #[default]
    Nearest,
    Down,
    Up,
    TowardZero,
}

impl FloatOptions {
    /// The `float` directive.
    pub fn change(&mut self, word: &str) -> Outcome {
        match word {
            "daz" | "nodaz" => self.flushes_denormals = word == "daz",
            "near" => self.rounding = Rounding::Nearest,
            "down" => self.rounding = Rounding::Down,
            "up" => self.rounding = Rounding::Up,
            "zero" => self.rounding = Rounding::TowardZero,
            "default" => *self = FloatOptions::default(),
            _ => {
                return Err(Diagnostic::error(
                    "float takes daz, nodaz, near, up, down, zero or default",
                ));
            }
        }
        Ok(())
    }
}

/// The widths of a format: all of it, its exponent, and its fraction. A bit that is left over beside
/// the sign holds the leading one.
#[derive(Clone, Copy)]
struct Shape(u32, u32, u32);

const QUARTER: Shape = Shape(8, 4, 3);
const HALF: Shape = Shape(16, 5, 10);
const BRAIN: Shape = Shape(16, 8, 7);
const SINGLE: Shape = Shape(32, 8, 23);
const DOUBLE: Shape = Shape(64, 11, 52);
const EXTENDED: Shape = Shape(80, 15, 63);
const QUAD: Shape = Shape(128, 15, 112);

/// A fraction of 192 bits, highest first, times a power of two. Its top bit is set unless it is 0.
#[derive(Clone, Copy, Default)]
struct Wide {
    limbs: [u64; 3],
    exponent: i32,
}

impl Wide {
    /// The fraction with these bits after the point.
    fn from_bits(bits: impl Iterator<Item = bool>) -> Wide {
        let (mut wide, mut at) = (Wide::default(), 0);
        for bit in bits {
            match (bit, at) {
                (_, 192) => break,
                (false, 0) => wide.exponent -= 1,
                (false, _) => at += 1,
                (true, _) => {
                    wide.limbs[at / 64] |= 1 << (63 - at % 64);
                    at += 1;
                }
            }
        }
        wide
    }

    fn times(self, other: Wide) -> Wide {
        let mut product = [0u64; 6];
        for i in (0..3).rev() {
            let mut carry = 0;
            for j in (0..3).rev() {
                let sum = u128::from(self.limbs[i]) * u128::from(other.limbs[j])
                    + u128::from(product[i + j + 1])
                    + carry;
                (product[i + j + 1], carry) = (sum as u64, sum >> 64);
            }
            product[i] = carry as u64;
        }
        let shift = product[0].leading_zeros().min(1);
        let limb = |i: usize| product[i] << shift | product[i + 1].unbounded_shr(64 - shift);
        Wide { limbs: [0, 1, 2].map(limb), exponent: self.exponent + other.exponent - shift as i32 }
    }

    /// Shifted right by `shift` within its 192 bits: the top `bits`, the next, and whether any follow.
    fn split(self, shift: u32, bits: u32) -> (u128, bool, bool) {
        let bit = |at: u32| {
            at.checked_sub(shift)
                .is_some_and(|at| self.limbs[at as usize / 64] << (at % 64) >> 63 == 1)
        };
        let high = u128::from(self.limbs[0]) << 64 | u128::from(self.limbs[1]);
        (high.unbounded_shr(shift.saturating_add(128 - bits)), bit(bits), (bits + 1..192).any(bit))
    }
}

/// The digits of a constant, how many stand before its point, and its exponent.
fn parse(text: &[u8], radix: u32) -> Option<(Vec<u8>, i32, i32)> {
    let marker = if radix == 10 { b'e' } else { b'p' };
    let text: Vec<_> = text.iter().filter(|&&c| c != b'_').map(u8::to_ascii_lowercase).collect();
    let mut parts = text.splitn(2, |&c| c == marker);
    let (digits, exponent) = (parts.next()?, parts.next().unwrap_or_default());
    let point = digits.iter().position(|&c| c == b'.').unwrap_or(digits.len());
    let digits = digits[..point].iter().chain(digits.iter().skip(point + 1));
    let digits = digits.map(|&c| char::from(c).to_digit(radix).map(|digit| digit as u8));
    let (sign, exponent) = match exponent {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let most = if radix == 10 { 5000 } else { 20_000 };
    let exponent = (exponent.iter())
        .try_fold(0, |sum, &c| Some((sum * 10 + char::from(c).to_digit(10)? as i32).min(most)))?;
    Some((digits.collect::<Option<_>>()?, point.min(1 << 20) as i32, sign * exponent))
}

fn from_decimal(digits: &[u8], mut power: i32) -> Wide {
    let mut digits = digits.to_vec();
    // Doubling the fraction brings its next bit across the point.
    let mut value = Wide::from_bits(std::iter::from_fn(|| {
        digits.truncate(digits.iter().rposition(|&digit| digit != 0)? + 1);
        let double = |carry: u8, digit: &mut u8| {
            let doubled = *digit * 2 + carry;
            *digit = doubled % 10;
            doubled / 10
        };
        Some(digits.iter_mut().rev().fold(0, double) == 1)
    }));
    value.exponent += power;
    const FIFTHS: u64 = 0xCCCC_CCCC_CCCC_CCCC;
    let mut factor = match power {
        0.. => Wide { limbs: [5 << 61, 0, 0], exponent: 3 },
        _ => Wide { limbs: [FIFTHS, FIFTHS, FIFTHS + 1], exponent: -2 },
    };
    power = power.abs();
    while power != 0 {
        if power & 1 == 1 {
            value = value.times(factor);
        }
        (factor, power) = (factor.times(factor), power >> 1);
    }
    value
}

impl Assembler<'_> {
    pub fn float_of_size(&mut self, size: u8, is_negative: bool, text: &[u8]) -> Outcome<u128> {
        let mut shapes = [QUARTER, HALF, SINGLE, DOUBLE, EXTENDED, QUAD].into_iter();
        let shape = shapes.find(|shape| shape.0 == u32::from(size) * 8);
        let missing = || Diagnostic::error(format!("there is no float of {size} bytes"));
        self.encode_float(shape.ok_or_else(missing)?, is_negative, text)
    }

    pub fn float_bits(
        &mut self,
        format: FloatFormat,
        is_negative: bool,
        text: &[u8],
    ) -> Outcome<i64> {
        let (shape, shift) = match format {
            FloatFormat::Quarter => (QUARTER, 0),
            FloatFormat::Half => (HALF, 0),
            FloatFormat::Brain => (BRAIN, 0),
            FloatFormat::Single => (SINGLE, 0),
            FloatFormat::Double => (DOUBLE, 0),
            FloatFormat::ExtendedMantissa => (EXTENDED, 0),
            FloatFormat::ExtendedExponent => (EXTENDED, 64),
            FloatFormat::QuadLow => (QUAD, 0),
            FloatFormat::QuadHigh => (QUAD, 64),
        };
        Ok((self.encode_float(shape, is_negative, text)? >> shift) as i64)
    }

    fn encode_float(&mut self, shape: Shape, is_negative: bool, text: &[u8]) -> Outcome<u128> {
        self.lasting.floats.note_use();
        let Shape(bits, _, fraction) = shape;
        let magnitude = match text {
            b"__?infinity?__" => infinity(shape),
            b"__?snan?__" => infinity(shape) | 1,
            [b'_', ..] => infinity(shape) | 1 << (fraction - 1),
            [digits @ .., b'p' | b'P'] | [b'0', b'p' | b'P', digits @ ..] => {
                self.packed(digits, bits)?
            }
            _ => {
                let value = self.wide(text);
                let malformed = || Diagnostic::error(format!("{} is not a number", shown(text)));
                self.rounded(value.ok_or_else(malformed)?, shape, is_negative)
            }
        };
        Ok(if is_negative { magnitude | 1 << (bits - 1) } else { magnitude })
    }

    fn wide(&mut self, text: &[u8]) -> Option<Wide> {
        let (radix, text) = match text {
            [b'0', b'x' | b'X' | b'h' | b'H', rest @ ..] | [b'$', rest @ ..] => (16, rest),
            [b'0', b'o' | b'O' | b'q' | b'Q', rest @ ..] => (8, rest),
            [b'0', b'b' | b'B' | b'y' | b'Y', rest @ ..] => (2, rest),
            [b'0', b'd' | b'D' | b't' | b'T', rest @ ..] | rest => (10u32, rest),
        };
        let (digits, point, exponent) = parse(text, radix)?;
        if radix != 10 {
            let width = radix.ilog2();
            let bits = digits
                .iter()
                .flat_map(|digit| (0..width).rev().map(move |at| digit >> at & 1 == 1));
            let value = Wide::from_bits(bits);
            return Some(Wide {
                exponent: value.exponent + point * width as i32 + exponent,
                ..value
            });
        }
        let zeros = digits.iter().take_while(|&&digit| digit == 0).count();
        if digits.len() > zeros + DIGITS {
            self.warn("float-toolong", Diagnostic::warning(format!("only {DIGITS} digits count")));
        }
        let digits = &digits[zeros..digits.len().min(zeros + DIGITS)];
        Some(from_decimal(digits, point - zeros.min(1 << 20) as i32 + exponent))
    }

    fn rounded(&mut self, value: Wide, shape: Shape, is_negative: bool) -> u128 {
        let Shape(bits, exponent_bits, fraction) = shape;
        let (lead, one) = (bits - 1 - fraction, 1 << fraction);
        let (highest, mut biased) =
            ((1 << exponent_bits) - 1, value.exponent - 2 + (1 << (exponent_bits - 1)));
        if value.limbs[0] == 0 {
            return 0;
        }
        let (mut kept, half, rest) = value.split(lead + (1 - biased).max(0) as u32, bits);
        let goes_up = match (self.state.floats.rounding, is_negative) {
            (Rounding::Nearest, _) => half && (rest || kept & 1 == 1),
            // NASM rounds away from zero by adding half of the last place, not all of it.
            (Rounding::Up, false) | (Rounding::Down, true) => half,
            _ => false,
        };
        kept += if goes_up { 1 } else { 0 };
        let has_carried = kept >= 2 * one;
        if has_carried {
            (kept, biased) = (kept >> 1, biased + 1);
        }
        if biased > highest || (has_carried && biased == highest) {
            self.warn(
                "float-overflow",
                Diagnostic::warning("this is too large, and becomes infinity"),
            );
            return infinity(shape);
        }
        if kept >= one {
            let position = bits - 1 - exponent_bits;
            return (biased.max(1) as u128) << position | kept & ((1 << position) - 1);
        }
        if kept == 0 || self.state.floats.flushes_denormals {
            self.warn(
                "float-underflow",
                Diagnostic::warning("this is too small, and becomes zero"),
            );
            return 0;
        }
        self.warn("float-denorm", Diagnostic::warning("this is so small that it is denormal"));
        kept
    }

    fn packed(&mut self, text: &[u8], bits: u32) -> Outcome<u128> {
        let digits = || text.iter().filter(|&&c| c != b'_');
        if bits != EXTENDED.0 || !digits().all(u8::is_ascii_digit) {
            return Err(Diagnostic::error("a packed decimal has only digits, and goes in dt"));
        }
        if digits().count() > PACKED_DIGITS {
            self.warn(
                "other",
                Diagnostic::warning(format!("only {PACKED_DIGITS} digits are kept")),
            );
        }
        let packed = digits().fold(0u128, |packed, digit| packed << 4 | u128::from(digit - b'0'));
        Ok(packed & ((1 << (4 * PACKED_DIGITS)) - 1))
    }
}

/// Every bit between the sign and the fraction is set.
fn infinity(Shape(bits, _, fraction): Shape) -> u128 {
    (1 << (bits - 1)) - (1 << fraction)
}
