//! What an instruction can do, and what the passes need to know of each thing.

use tenon_ic::{ClassId, Element, Fault, FieldId};

use super::{FunctionId, Label};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Copy,
    Binary(Binary),
    /// Gives 1 or 0.
    Compare(Condition),
    /// Compares its first two operands, and gives the third if the condition holds, else the fourth.
    Choose(Condition),
    /// Ends the program unless the condition holds.
    Check(Condition, Fault),
    /// From an object, or from an array and an index.
    Load(Place),
    /// The same, and then the value.
    Store(Place),
    /// Reads and writes a variable of the function's `frame`.
    Get(u32),
    Set(u32),
    New(ClassId),
    NewArray(Element),
    Call(FunctionId),
    /// A virtual call, by an index into the unit's `dispatches`.
    Dispatch(u32),
    /// A call of something that is compiled or written apart.
    External(Label),
    /// A reference as a number, or the reverse. The collector may change either, so it stays put.
    Reinterpret,
}

impl Op {
    /// Whether it has to be done even if its result is not used.
    pub fn has_effect(self) -> bool {
        // An array may be too large for the memory.
        self.is_call() || matches!(self, Op::Check(..) | Op::Store(_) | Op::Set(_))
    }

    /// Whether it overwrites the registers that the caller saves.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::Dispatch(_) | Op::External(_) | Op::NewArray(_))
    }

    /// Whether it depends on its operands alone, and is harmless for any of their values.
    pub fn is_arithmetic(self) -> bool {
        match self {
            Op::Binary(binary) => !binary.divides(),
            _ => matches!(self, Op::Copy | Op::Compare(_) | Op::Choose(_)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// The divisor has been checked.
    Divide,
    Remainder,
    And,
    /// A shift is always by a constant.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// The 64-bit product with a constant, shifted right by this much.
    ScaledProduct(u8),
}

impl Binary {
    pub fn divides(self) -> bool {
        matches!(self, Binary::Divide | Binary::Remainder)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Binary::Add | Binary::Multiply | Binary::And)
    }

    pub fn apply(self, left: i32, right: i32) -> i32 {
        match self {
            Binary::Add => left.wrapping_add(right),
            Binary::Subtract => left.wrapping_sub(right),
            Binary::Multiply => left.wrapping_mul(right),
            // The check before it fails, so any answer will do.
            Binary::Divide | Binary::Remainder if right == 0 => 0,
            Binary::Divide => left.wrapping_div(right),
            Binary::Remainder => left.wrapping_rem(right),
            Binary::And => left & right,
            Binary::ShiftLeft => left << right,
            Binary::ShiftRight => (left as u32 >> right) as i32,
            Binary::ShiftRightSigned => left >> right,
            Binary::ScaledProduct(shift) => ((i64::from(left) * i64::from(right)) >> shift) as i32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// These four compare without sign. One `Below` checks both ends of an index.
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
}

impl Condition {
    pub fn holds(self, left: i32, right: i32) -> bool {
        match self {
            Condition::Equal => left == right,
            Condition::Less => left < right,
            Condition::Greater => left > right,
            Condition::Below => (left as u32) < right as u32,
            Condition::Above => left as u32 > right as u32,
            _ => !self.negated().holds(left, right),
        }
    }

    pub fn is_unsigned(self) -> bool {
        use Condition::*;
        matches!(self, Below | BelowOrEqual | Above | AboveOrEqual)
    }

    pub fn negated(self) -> Condition {
        use Condition::*;
        self.partner([
            (Equal, NotEqual),
            (Less, GreaterOrEqual),
            (Greater, LessOrEqual),
            (Below, AboveOrEqual),
            (Above, BelowOrEqual),
        ])
    }

    /// What holds of the operands in the other order.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        self.partner([
            (Less, Greater),
            (LessOrEqual, GreaterOrEqual),
            (Below, Above),
            (BelowOrEqual, AboveOrEqual),
        ])
    }

    fn partner<const N: usize>(self, pairs: [(Condition, Condition); N]) -> Condition {
        let mut both_ways = pairs.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]);
        both_ways.find(|&(one, _)| one == self).map_or(self, |(_, other)| other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Field(FieldId),
    Length,
    Element(Element),
    /// At an offset from an address. Only the run time has these, and no pass moves or merges them.
    Word(i32),
    Byte,
}

/// A set of regions of memory, a bit for each. Types keep regions apart: a store to one field
/// changes no other field and no element. Fields share bits where there are many.
pub type Regions = u32;

impl Place {
    pub fn is_raw(self) -> bool {
        matches!(self, Place::Word(_) | Place::Byte)
    }

    pub fn region(self) -> Regions {
        const ELEMENTS: u32 = Element::ALL.len() as u32;
        match self {
            Place::Element(element) => 1 << element as u32,
            Place::Field(field) => 1 << (ELEMENTS + field.0 % (Regions::BITS - ELEMENTS)),
            Place::Length | Place::Word(_) | Place::Byte => 0,
        }
    }
}
