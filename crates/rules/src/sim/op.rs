//! The small operations that instructions are compiled to. They work on *slots* of 64 bits, which
//! hold the machine's registers, then temporary values, then constants.

use foldhash::HashMap;
use tenon_machine::Incident;

use super::exact::Exact;
use crate::semantics::MAX_REGISTERS;

pub(super) const SLOTS: usize = 1 << 16;
pub(super) const FIRST_TEMPORARY: u16 = MAX_REGISTERS as u16 + 1;
/// One instruction has at most so many terms, and no term needs more than two slots of a kind.
pub(super) const MAX_TERMS: usize = 6000;
const FIRST_CONSTANT: usize = FIRST_TEMPORARY as usize + 2 * MAX_TERMS;
/// The first constant.
pub(super) const ZERO: u16 = FIRST_CONSTANT as u16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub code: Code,
    /// How many instructions of its block have run, once its own has.
    pub steps: u8,
    pub to: u16,
    pub a: u16,
    pub b: u16,
    pub k: u64,
}

/// Slots hold the low 64 bits of numbers. Codes that end in `Signed` read them as two's complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code {
    /// Up to `Join`, each is `to = (a op b) & k`.
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Divide,
    DivideSigned,
    Remainder,
    RemainderSigned,
    /// `to = a << k | b`
    Join,
    /// `to = (a ^ b) - b`, which extends the sign bit `b`.
    Extend,
    /// Each is `to = (a op b) ^ k`.
    Equal,
    Less,
    LessSigned,
    /// `to = exact[k]`
    Exact,
    /// Each has the index `(a + b) & k` in the low half of `k`, and its first slot or page in the high.
    Get,
    Load,
    /// These store what `to` holds.
    Put,
    Store,
    /// Each passes over the next `k` ops if `a op b`.
    SkipEqual,
    SkipNotEqual,
    SkipLess,
    SkipNotLess,
    /// Each goes to the address `k` if `a op b`.
    JumpEqual,
    JumpNotEqual,
    JumpLess,
    JumpNotLess,
    JumpLessSigned,
    JumpNotLessSigned,
    Jump,
    /// Goes to the address in `a`.
    JumpTo,
    /// Goes to the address `k` if a store has touched code or a watched cell.
    Yield,
    /// In these, `k` is the instruction's address.
    Input,
    Output,
    /// Prints `exact[b]`.
    Print,
    /// With the status `a`, and `b` in `pc`.
    Halt,
    /// With `faults[k]`.
    Fail,
}

impl Code {
    /// Whether it can stop the machine, and so holds the address of its instruction.
    pub fn knows_address(self) -> bool {
        matches!(
            self,
            Code::Exact | Code::Input | Code::Output | Code::Print | Code::Halt | Code::Fail
        )
    }
}

impl Op {
    pub fn new(code: Code, to: u16, (a, b): (u16, u16), k: u64) -> Op {
        Op { code, steps: 1, to, a, b, k }
    }
}

/// All that has been compiled, and what it refers to.
pub(super) struct Library {
    pub ops: Vec<Op>,
    pub slots: Box<[u64; SLOTS]>,
    pub exact: Vec<Exact>,
    pub faults: Vec<Incident>,
    constants: HashMap<u64, u16>,
}

impl Library {
    pub fn new() -> Library {
        let slots = vec![0; SLOTS].try_into().expect("the length is right");
        let (ops, exact, faults, constants) = Default::default();
        let mut library = Library { ops, slots, exact, faults, constants };
        library.clear();
        library
    }

    /// Forgets all but the registers.
    pub fn clear(&mut self) {
        self.ops.clear();
        self.exact.clear();
        self.faults.clear();
        self.constants.clear();
        self.constant(0);
    }

    /// Whether one more instruction might not fit.
    pub fn is_full(&self) -> bool {
        FIRST_CONSTANT + self.constants.len() + 2 * MAX_TERMS > SLOTS
            || self.exact.len() + 2 * MAX_TERMS > SLOTS
            || self.ops.len() > 1 << 21
    }

    pub fn constant(&mut self, value: u64) -> u16 {
        let next = FIRST_CONSTANT + self.constants.len();
        *self.constants.entry(value).or_insert_with(|| {
            self.slots[next] = value;
            next as u16
        })
    }
}
