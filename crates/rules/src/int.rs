//! Integers of any size, which may know their width. They are machine words until they outgrow one.

use std::cmp::Ordering;
use std::sync::Arc;
use std::{fmt, ops};

use num_bigint::{BigInt, Sign};

/// The most bits that an integer, or its width, may have.
pub(crate) const MAX_BITS: u32 = 1 << 30;

const NO_SIZE: u32 = u32::MAX;
const TOO_LARGE: &str = "this number would have more than 2^30 bits";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    number: Number,
    size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Number {
    Small(i64),
    /// Never one that would fit in the other.
    Big(Arc<BigInt>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

/// An integer that fits in a machine word. Its methods give nothing where the result might not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub number: i64,
    pub size: u32,
}

impl Word {
    #[inline]
    pub const fn plain(number: i64) -> Word {
        Word { number, size: NO_SIZE }
    }

    #[inline]
    pub fn slice(self, low: u64, size: u32) -> Option<Word> {
        (size < 64).then(|| Word { number: (self.number >> low.min(63)) & !(-1 << size), size })
    }

    #[inline]
    pub fn join(self, low: Word) -> Option<Word> {
        let size = self.size.checked_add(low.size).filter(|&size| size < 64)?;
        Word::plain(self.number << low.size | low.slice(0, low.size)?.number).slice(0, size)
    }

    #[inline]
    pub fn reversed(self) -> Option<Word> {
        let swapped = || (self.number as u64).swap_bytes().unbounded_shr(64 - self.size) as i64;
        (self.size < 64 && self.size.is_multiple_of(8)).then(|| Word { number: swapped(), ..self })
    }
}

impl From<Word> for Int {
    #[inline]
    fn from(Word { number, size }: Word) -> Int {
        Int { number: Number::Small(number), size }
    }
}

impl From<i64> for Int {
    #[inline]
    fn from(number: i64) -> Int {
        Int { number: Number::Small(number), size: NO_SIZE }
    }
}

impl From<u64> for Int {
    #[inline]
    fn from(number: u64) -> Int {
        i64::try_from(number).map_or_else(|_| BigInt::from(number).into(), Int::from)
    }
}

impl From<BigInt> for Int {
    fn from(big: BigInt) -> Int {
        let number = i64::try_from(&big).map_or_else(|_| Number::Big(big.into()), Number::Small);
        Int { number, size: NO_SIZE }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.number {
            Number::Small(number) => number.fmt(f),
            Number::Big(big) if big.bits() <= 256 => write!(f, "{:#x}", **big),
            Number::Big(big) => write!(f, "a number of {} bits", big.bits()),
        }
    }
}

impl fmt::LowerHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.number {
            Number::Small(number @ 0..) => number.fmt(f),
            _ => self.to_big().fmt(f),
        }
    }
}

impl Int {
    /// The signed number that these bytes spell, high byte first.
    pub fn from_bytes(bytes: &[u8]) -> Result<Int, &'static str> {
        let size = checked_size(bytes.len() as u64 * 8)?;
        Ok(Int::from(BigInt::from_signed_bytes_be(bytes)).sized(size))
    }

    #[inline]
    pub fn sized(self, size: u32) -> Int {
        Int { size, ..self }
    }

    /// The same number, with no width.
    #[inline]
    pub(crate) fn plain(&self) -> Int {
        self.clone().sized(NO_SIZE)
    }

    /// Its width in bits, if it has one.
    #[inline]
    pub fn size(&self) -> Option<u32> {
        (self.size != NO_SIZE).then_some(self.size)
    }

    #[inline]
    pub fn small(&self) -> Option<i64> {
        match self.number {
            Number::Small(number) => Some(number),
            Number::Big(_) => None,
        }
    }

    #[inline]
    pub(crate) fn word(&self) -> Option<Word> {
        self.small().map(|number| Word { number, size: self.size })
    }

    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.number {
            Number::Small(number) => u64::try_from(*number).ok(),
            Number::Big(big) => u64::try_from(&**big).ok(),
        }
    }

    pub fn to_big(&self) -> BigInt {
        match &self.number {
            Number::Small(number) => (*number).into(),
            Number::Big(big) => (**big).clone(),
        }
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.number {
            Number::Small(number) => *number < 0,
            Number::Big(big) => big.sign() == Sign::Minus,
        }
    }

    /// How many bits it needs, with a sign bit only if it is negative. 0 needs one.
    #[inline]
    pub fn least_size(&self) -> u64 {
        match &self.number {
            Number::Small(number @ ..0) => u64::from(65 - number.leading_ones()),
            Number::Small(number) => u64::from(64 - number.leading_zeros()).max(1),
            Number::Big(big) if big.sign() == Sign::Minus => (!&**big).bits() + 1,
            Number::Big(big) => big.bits(),
        }
    }

    /// How many machine words it takes, which is the measure of work on it.
    #[inline]
    pub(crate) fn words(&self) -> u64 {
        match &self.number {
            Number::Small(_) => 1,
            Number::Big(big) => big.bits() / 64 + 1,
        }
    }

    /// Compares the numbers, whatever their widths.
    #[inline]
    pub fn compare(&self, other: &Int) -> Ordering {
        match (&self.number, &other.number) {
            (Number::Small(left), Number::Small(right)) => left.cmp(right),
            _ => self.compare_big(other),
        }
    }

    #[cold]
    fn compare_big(&self, other: &Int) -> Ordering {
        self.to_big().cmp(&other.to_big())
    }

    pub(crate) fn negated(&self) -> Int {
        self.small().and_then(i64::checked_neg).map_or_else(|| (-self.to_big()).into(), Int::from)
    }

    /// The result has no width.
    #[inline(always)]
    pub(crate) fn apply(&self, op: Arithmetic, right: &Int) -> Result<Int, &'static str> {
        match self.small().zip(right.small()).and_then(|(left, right)| op.on_words(left, right)) {
            Some(number) => Ok(number.into()),
            None => self.apply_big(op, right),
        }
    }

    #[cold]
    #[inline(never)]
    fn apply_big(&self, op: Arithmetic, right: &Int) -> Result<Int, &'static str> {
        op.on_big(self.to_big(), right.to_big()).map(Int::from)
    }

    /// `size` bits, from bit `low` up.
    #[inline]
    pub fn slice(&self, low: u64, size: u32) -> Int {
        let sliced = self.word().and_then(|word| word.slice(low, size));
        sliced.map_or_else(|| self.slice_big(low, size), Int::from)
    }

    fn slice_big(&self, low: u64, size: u32) -> Int {
        let shifted = self.to_big() >> low;
        let fits = shifted.sign() != Sign::Minus && shifted.bits() <= size.into();
        Int::from(if fits { shifted } else { shifted & ((BigInt::from(1) << size) - 1) })
            .sized(size)
    }

    /// Its bits, followed by those of `low`. Both have a width.
    #[inline]
    pub(crate) fn join(&self, low: &Int) -> Result<Int, &'static str> {
        if let Some(joined) = self.word().zip(low.word()).and_then(|(high, low)| high.join(low)) {
            return Ok(joined.into());
        }
        let size = checked_size(u64::from(self.size) + u64::from(low.size))?;
        let (high, rest) = (self.slice(0, self.size).to_big(), low.slice(0, low.size).to_big());
        Ok(Int::from(high << low.size | rest).sized(size))
    }

    /// With its bytes in the other order. It has a width of whole bytes.
    #[inline]
    pub(crate) fn reversed(&self) -> Int {
        let long = || Int::from(BigInt::from_bytes_le(Sign::Plus, &self.bytes())).sized(self.size);
        self.word().and_then(Word::reversed).map_or_else(long, Int::from)
    }

    /// The bits of its width, high byte first, with zeros before them to fill the first.
    pub fn bytes(&self) -> Vec<u8> {
        let length = self.size.div_ceil(8) as usize;
        let mut bytes = self.slice(0, self.size).to_big().to_bytes_le().1;
        bytes.resize(length, 0);
        bytes.reverse();
        bytes
    }

    /// All its digits, however many they are.
    pub(crate) fn decimal(&self) -> String {
        self.small().map_or_else(|| self.to_big().to_string(), |small| small.to_string())
    }

    /// The string that it spells.
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.to_big().to_signed_bytes_be()).into()
    }
}

#[inline]
pub(crate) fn is_zero(int: &Int) -> bool {
    int.small() == Some(0)
}

/// The number whose low `count` bits are set.
#[inline]
pub(crate) fn ones(count: u32) -> Int {
    if count < 64 { (!(-1i64 << count)).into() } else { !&(&Int::from(-1i64) << count) }
}

/// For numbers that are known to be far below the limit of size.
macro_rules! operators {
    ($($trait:ident $method:ident $op:ident, $right:ident: $type:ty => $operand:expr;)*) => {$(
        impl ops::$trait<$type> for &Int {
            type Output = Int;

            #[inline(always)]
            fn $method(self, $right: $type) -> Int {
                self.apply(Arithmetic::$op, $operand).expect("the operands are far below the limit")
            }
        }
    )*};
}

operators! {
    Add add Add, right: &Int => right;
    Sub sub Subtract, right: &Int => right;
    BitAnd bitand And, right: &Int => right;
    BitOr bitor Or, right: &Int => right;
    BitXor bitxor Xor, right: &Int => right;
    Shl shl ShiftLeft, count: u32 => &i64::from(count).into();
    Shr shr ShiftRight, count: u32 => &i64::from(count).into();
}

impl ops::Not for &Int {
    type Output = Int;

    #[inline(always)]
    fn not(self) -> Int {
        self ^ &(-1i64).into()
    }
}

#[inline]
pub(crate) fn checked_size(bits: u64) -> Result<u32, &'static str> {
    if bits <= MAX_BITS.into() { Ok(bits as u32) } else { Err(TOO_LARGE) }
}

impl Arithmetic {
    /// Gives nothing where a word cannot hold the answer, or there is none.
    #[inline(always)]
    pub fn on_words(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right),
            Arithmetic::Remainder => left.checked_rem(right),
            Arithmetic::ShiftLeft => {
                left.checked_shl(right.try_into().ok()?).filter(|shifted| shifted >> right == left)
            }
            Arithmetic::ShiftRight => (right >= 0).then(|| left >> right.min(63)),
            Arithmetic::And => Some(left & right),
            Arithmetic::Or => Some(left | right),
            Arithmetic::Xor => Some(left ^ right),
        }
    }

    fn on_big(self, left: BigInt, right: BigInt) -> Result<BigInt, &'static str> {
        let distance = || match right.sign() {
            Sign::Minus => Err("a shift cannot be negative"),
            _ => u64::try_from(&right).map_err(|_| TOO_LARGE),
        };
        Ok(match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => {
                checked_size(left.bits() + right.bits()).map(|_| left * right)?
            }
            Arithmetic::Divide | Arithmetic::Remainder if right.sign() == Sign::NoSign => {
                return Err("division by zero");
            }
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
            Arithmetic::ShiftLeft => {
                checked_size(left.bits().saturating_add(distance()?))?;
                left << distance()?
            }
            Arithmetic::ShiftRight => left >> distance()?,
            Arithmetic::And => left & right,
            Arithmetic::Or => left | right,
            Arithmetic::Xor => left ^ right,
        })
    }
}
