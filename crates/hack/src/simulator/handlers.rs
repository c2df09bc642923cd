//! Runs the steps of a trace.
//!
//! An interpreter's time goes to choosing what to do next, so there is a function for every pair of
//! common instructions, each compiled from [`perform`] with its two forms as constants. Each ends by
//! calling the next, which the optimiser turns into a jump. A trace is short, so the stack is safe
//! where it does not.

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
#[repr(align(8))]
pub struct Exit {
    pub a: u16,
    pub d: u16,
    pub pc: u16,
    pub count: u16,
}

/// An instruction's word, with three flags in place of its jump bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form(u16);

impl Form {
    const KNOWS_A: u16 = 1;
    const MAY_LEAVE: u16 = 2;
    /// The last step of every trace.
    pub const END: Form = Form(4);
    pub const END_WITH_A: Form = Form(4 | Form::KNOWS_A);
    /// Stands for every form that has no functions of its own.
    const RARE: Form = Form(0);

    pub const fn new(word: Word, knows_a: bool, may_leave: bool) -> Form {
        let flags = (knows_a as u16 * Form::KNOWS_A) | (may_leave as u16 * Form::MAY_LEAVE);
        Form(word.0 & !ALWAYS | flags)
    }

    /// The form of an instruction, after `@` if A is known. Any jump stands for them all.
    const fn of(text: &str) -> Form {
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

pub struct Pair {
    handler: Handler,
    steps: [Step; 2],
}

/// Takes a pair, the pairs after it, RAM, A and D.
type Handler = fn(&Pair, &[Pair], &mut Ram, u16, u16) -> Exit;

pub fn pair_up(steps: &[Step]) -> Box<[Pair]> {
    let index = |step: Step| FORMS.iter().position(|&form| form == step.form).unwrap_or(0);
    let pair = |steps: &[Step]| {
        // An odd step out is the end, so its copy is never reached.
        let steps = [steps[0], steps[steps.len() - 1]];
        Pair { handler: HANDLERS[index(steps[0])][index(steps[1])], steps }
    };
    steps.chunks(2).map(pair).collect()
}

#[inline]
pub fn run(pairs: &[Pair], ram: &mut Ram, a: u16, d: u16) -> Exit {
    let [pair, rest @ ..] = pairs else { unreachable!("a trace ends in a step that leaves it") };
    (pair.handler)(pair, rest, ram, a, d)
}

fn handle<const FIRST: u16, const SECOND: u16>(
    pair: &Pair,
    rest: &[Pair],
    ram: &mut Ram,
    mut a: u16,
    mut d: u16,
) -> Exit {
    if let Some(exit) = perform::<FIRST>(&pair.steps[0], ram, &mut a, &mut d) {
        return exit;
    }
    if let Some(exit) = perform::<SECOND>(&pair.steps[1], ram, &mut a, &mut d) {
        return exit;
    }
    run(rest, ram, a, d)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn perform<const FORM: u16>(step: &Step, ram: &mut Ram, a: &mut u16, d: &mut u16) -> Option<Exit> {
    let form = if Form(FORM) == Form::RARE { step.form } else { Form(FORM) };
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

macro_rules! handlers_for {
    ($($text:literal)*) => {
        handlers_for!(Form::RARE, Form::END, Form::END_WITH_A, $(Form::of($text),)*);
    };
    ($($form:expr,)*) => {
        const FORMS: &[Form] = &[$($form),*];

        /// By the places of a pair's two forms in [`FORMS`].
        static HANDLERS: [[Handler; FORMS.len()]; FORMS.len()] = [$(row::<{ $form.0 }>()),*];

        const fn row<const FIRST: u16>() -> [Handler; FORMS.len()] {
            [$(handle::<FIRST, { $form.0 }>),*]
        }
    };
}

// Nearly all that people and VM translators write.
handlers_for! {
    "@D=A" "@D=M" "@M=D" "@A=M" "@M=0" "@M=M+1" "@M=M-1" "@AM=M+1" "@AM=M-1" "@A=M+1" "@A=M-1"
    "@D=D+A" "@D=D-A" "@A=D+A" "@D=D+M" "@D=D-M" "@D=M-D" "@A=D+M" "@M=D+M" "@MD=M-1" "@D;JNE"
    "D=A" "D=M" "M=D" "A=A+1" "A=A-1" "M=0" "M=-1" "M=!M" "M=D+M" "M=M-D" "D=M-D" "0;JMP"
}
