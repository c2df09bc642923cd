//! Gives the steps of a trace the functions that run them.
//!
//! An interpreter's time goes to choosing what to do next. So there is a function for every named
//! instruction, and for every pair of common ones, each compiled from [`perform`] with its forms as
//! constants. Each ends by calling the next, which the optimiser turns into a jump. A trace is short,
//! so the stack is safe where it does not.

use super::cpu::Ram;
use super::step::{Exit, Form, Step, perform};
use crate::instruction::{NAMED, named};

/// One or two steps, and their function.
pub struct Call {
    handler: Handler,
    steps: [Step; 2],
}

/// Takes its call, the calls after it, RAM, A and D.
type Handler = fn(&Call, &[Call], &mut Ram, u16, u16) -> Exit;

pub fn calls(mut steps: &[Step]) -> Box<[Call]> {
    let mut calls = Vec::new();
    while let [first, rest @ ..] = steps {
        let pair = rest.first().and_then(|second| {
            Some(Call { handler: for_pair(first.form, second.form)?, steps: [*first, *second] })
        });
        steps = if pair.is_some() { &rest[1..] } else { rest };
        calls.push(
            pair.unwrap_or_else(|| Call { handler: for_one(first.form), steps: [*first; 2] }),
        );
    }
    calls.into()
}

#[inline]
pub fn run(calls: &[Call], ram: &mut Ram, a: u16, d: u16) -> Exit {
    let [call, rest @ ..] = calls else { unreachable!("a trace ends in a step that leaves it") };
    (call.handler)(call, rest, ram, a, d)
}

fn for_pair(first: Form, second: Form) -> Option<Handler> {
    let index = |form| COMMON.iter().position(|&common| common == form);
    Some(PAIRS[index(first)?][index(second)?])
}

fn for_one(form: Form) -> Handler {
    let row = COMPUTATIONS.iter().position(|&bits| bits == form.0 & !EFFECT_BITS);
    let column = EFFECTS.iter().position(|&bits| bits == form.0 & EFFECT_BITS);
    row.zip(column).map_or(any, |(row, column)| SINGLES[row][column])
}

fn any(call: &Call, rest: &[Call], ram: &mut Ram, mut a: u16, mut d: u16) -> Exit {
    let exit = perform(call.steps[0].form, &call.steps[0], ram, &mut a, &mut d);
    exit.unwrap_or_else(|| run(rest, ram, a, d))
}

fn single<const COMPUTATION: u16, const EFFECT: u16>(
    call: &Call,
    rest: &[Call],
    ram: &mut Ram,
    mut a: u16,
    mut d: u16,
) -> Exit {
    match perform(Form(COMPUTATION | EFFECT), &call.steps[0], ram, &mut a, &mut d) {
        Some(exit) => exit,
        None => run(rest, ram, a, d),
    }
}

fn pair<const FIRST: u16, const SECOND: u16>(
    call: &Call,
    rest: &[Call],
    ram: &mut Ram,
    mut a: u16,
    mut d: u16,
) -> Exit {
    if let Some(exit) = perform_as::<FIRST>(&call.steps[0], ram, &mut a, &mut d) {
        return exit;
    }
    match perform_as::<SECOND>(&call.steps[1], ram, &mut a, &mut d) {
        Some(exit) => exit,
        None => run(rest, ram, a, d),
    }
}

/// Lets the compiler simplify each form once, and not once for each of its partners.
#[inline]
fn perform_as<const FORM: u16>(
    step: &Step,
    ram: &mut Ram,
    a: &mut u16,
    d: &mut u16,
) -> Option<Exit> {
    perform(Form(FORM), step, ram, a, d)
}

/// The part of a form that is not its computation.
const EFFECT_BITS: u16 = 0b111_111;

macro_rules! singles {
    ([$($index:literal)*] [$($effect:literal)*]) => {
        const COMPUTATIONS: [u16; NAMED] = [$(named($index).1),*];
        const EFFECTS: &[u16] = &[$(Form::of($effect).0 & EFFECT_BITS),*];

        /// By a form's places in [`COMPUTATIONS`] and [`EFFECTS`].
        static SINGLES: [[Handler; EFFECTS.len()]; NAMED] = [$(singles::<{ named($index).1 }>()),*];

        const fn singles<const COMPUTATION: u16>() -> [Handler; EFFECTS.len()] {
            [$(single::<COMPUTATION, { Form::of($effect).0 & EFFECT_BITS }>),*]
        }
    };
}

// In the effects, 0 stands for any computation.
singles! {
    [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21
     22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43]
    ["A=0" "D=0" "M=0" "AD=0" "AM=0" "MD=0" "@A=0" "@D=0" "@M=0" "@AD=0" "@AM=0" "@MD=0"
     "0;JNE" "@0;JNE" "@D=0;JNE"]
}

macro_rules! pairs {
    ($($text:literal)*) => {
        pairs!(Form::END, Form::END_WITH_A, $(Form::of($text),)*);
    };
    ($($form:expr,)*) => {
        const COMMON: &[Form] = &[$($form),*];

        /// By the places of two forms in [`COMMON`].
        static PAIRS: [[Handler; COMMON.len()]; COMMON.len()] = [$(pairs::<{ $form.0 }>()),*];

        const fn pairs<const FIRST: u16>() -> [Handler; COMMON.len()] {
            [$(pair::<FIRST, { $form.0 }>),*]
        }
    };
}

// The forms that the most coursework files use, be they written by hand or by a VM translator.
pairs! {
    "@D=A" "@D=M" "@D=M+1" "@D=D+A" "@D=D-A" "@D=D+M" "@D=D-M" "@D=M-D" "@D=D&M"
    "@M=D" "@M=0" "@M=-1" "@M=D+1" "@M=M+1" "@M=M-1" "@M=D+M" "@MD=M+1" "@MD=M-1"
    "@A=M" "@A=M+1" "@A=M-1" "@A=D+A" "@A=D-A" "@A=D+M" "@AM=M+1" "@AM=M-1"
    "D=A" "D=M" "D=D+M" "D=D-M" "D=M-D" "M=D" "M=0" "M=-1" "M=!M" "M=D+M" "M=M-D"
    "A=M" "A=A+1" "A=A-1" "@D;JNE" "0;JMP"
}
