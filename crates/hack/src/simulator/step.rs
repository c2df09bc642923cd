//! One instruction of a trace, and what it does.

use super::cpu::Ram;
use crate::instruction::{ALWAYS, KEYBOARD, Word};

/// One instruction that is not an `@`, in its place in a trace.
#[derive(Clone, Copy)]
pub struct Step {
    pub form: Form,
    /// The value of A if the form knows it, and otherwise the length of the program.
    pub a: u16,
    /// The instruction's address.
    pub at: u16,
    /// Where control goes on leaving the trace, if the form knows A.
    pub to: u16,
    /// How many instructions of the trace come before this one.
    pub count: u16,
    /// The [`results`] on which control leaves the trace.
    pub leave: (u16, u16),
}

/// The state in which a trace was left, and how many instructions it ran.
#[repr(C)]
pub struct Exit {
    /// First, since the way to the next trace waits for it.
    pub pc: u16,
    pub a: u16,
    pub d: u16,
    pub count: u16,
}

/// An instruction's word, with three flags in place of its jump bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form(pub u16);

impl Form {
    const KNOWS_A: u16 = 1;
    const MAY_LEAVE: u16 = 2;
    /// The last step of every trace.
    pub const END: Form = Form(4);
    pub const END_WITH_A: Form = Form(4 | Form::KNOWS_A);

    pub const fn new(word: Word, knows_a: bool, may_leave: bool) -> Form {
        let flags = (knows_a as u16 * Form::KNOWS_A) | (may_leave as u16 * Form::MAY_LEAVE);
        Form(word.0 & !ALWAYS | flags)
    }

    /// The form of an instruction, after `@` if A is known. Any jump stands for them all.
    pub const fn of(text: &str) -> Form {
        let (knows_a, text) = match text.as_bytes() {
            [b'@', text @ ..] => (true, text),
            text => (false, text),
        };
        let word = Word::parse(text).expect("a common form is an instruction");
        Form::new(word, knows_a, word.condition() != 0)
    }

    const fn has(self, flag: u16) -> bool {
        self.0 & flag != 0
    }
}

/// The results that a jump condition holds for. Words wrap round, so they are always one range:
/// its start, and how much further it goes.
pub fn results(condition: u16) -> (u16, u16) {
    let (start, last): (u16, u16) = match condition {
        0b001 => (1, 0x7FFF),
        0b010 => (0, 0),
        0b011 => (0, 0x7FFF),
        0b100 => (0x8000, 0xFFFF),
        0b101 => (1, 0xFFFF),
        0b110 => (0x8000, 0),
        _ => (0, 0xFFFF),
    };
    (start, last.wrapping_sub(start))
}

/// Runs a step of this form. Inlined where the form is a constant, little of this is left.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn perform(form: Form, step: &Step, ram: &mut Ram, a: &mut u16, d: &mut u16) -> Option<Exit> {
    let word = Word(form.0);
    if form.has(Form::KNOWS_A) {
        *a = step.a;
    }
    let address = *a;
    let needs_care = !form.has(Form::KNOWS_A)
        && (word.reads_m() && address > KEYBOARD
            || word.writes_m() && address >= KEYBOARD
            || form.has(Form::MAY_LEAVE)
                && (address >= step.a || step.at.wrapping_sub(address) < 2));
    if form.has(Form::END.0) || needs_care {
        return Some(Exit { a: *a, d: *d, pc: step.at, count: step.count });
    }
    let result = word.result(*d, if word.reads_m() { ram[usize::from(address)] } else { address });
    if word.writes_m() {
        ram[usize::from(address)] = result;
    }
    if word.writes_a() {
        *a = result;
    }
    if word.writes_d() {
        *d = result;
    }
    if form.has(Form::MAY_LEAVE) && result.wrapping_sub(step.leave.0) <= step.leave.1 {
        let pc = if form.has(Form::KNOWS_A) { step.to } else { address };
        return Some(Exit { a: *a, d: *d, pc, count: step.count + 1 });
    }
    None
}
