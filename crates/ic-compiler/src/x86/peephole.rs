//! Tidies the code of one method, a few lines at a time.
//!
//! No flags are live but from a comparison to the jump, `set` or `cmov` after it, and no constant is
//! moved in between. So a rule may change what a move does to the flags.

use std::ops::Range;

use smallvec::smallvec;

use super::code::{Argument, Code, Line, Local};
use crate::ir::Condition;

pub fn improve(lines: &mut Vec<Line>, labels: Range<Local>) {
    thread_jumps(lines, &labels);
    // Dead blocks hide jumps to the next line, whose labels hide the other patterns.
    for _ in 0..2 {
        drop_unused(lines, &labels);
        let mut kept = 0;
        for next in 0..lines.len() {
            lines.swap(kept, next);
            match apply_rule(&mut lines[..=kept]) {
                Some(needless) => lines[needless..=kept].rotate_left(1),
                None => kept += 1,
            }
        }
        lines.truncate(kept);
    }
    drop_unused(lines, &labels);
}

/// A jump to a jump goes straight on.
fn thread_jumps(lines: &mut [Line], labels: &Range<Local>) {
    let mut onward: Vec<Local> = labels.clone().collect();
    let slot = |label: Local| (label - labels.start) as usize;
    let mut next_jump = None;
    for line in lines.iter().rev() {
        match line.code {
            Code::Jump(None, target) => next_jump = Some(onward[slot(target)]),
            Code::Label(label) => onward[slot(label)] = next_jump.unwrap_or(label),
            _ => next_jump = None,
        }
    }
    for line in lines {
        if let Code::Jump(_, target) = &mut line.code {
            *target = onward[slot(*target)];
        }
    }
}

/// Drops the labels that nothing jumps to, and the code that then cannot run.
fn drop_unused(lines: &mut Vec<Line>, labels: &Range<Local>) {
    let mut is_used = vec![false; labels.len()];
    for line in lines.iter() {
        if let Code::Jump(_, target) = line.code {
            is_used[(target - labels.start) as usize] = true;
        }
    }
    let mut is_reached = true;
    lines.retain(|line| match line.code {
        Code::Label(label) => {
            is_reached |= is_used[(label - labels.start) as usize];
            is_used[(label - labels.start) as usize]
        }
        Code::Jump(None, _) | Code::Plain("ret", _) => std::mem::take(&mut is_reached),
        ref code => is_reached || !code.is_instruction(),
    });
}

/// Fits the last line to those before it, by the first rule that suits. Gives the index of the line
/// that is then needless, if any is.
fn apply_rule(lines: &mut [Line]) -> Option<usize> {
    let (line, lines) = lines.split_last_mut()?;
    let last = lines.last().map(|line| &line.code);
    match (&line.code, last) {
        (&Code::Label(label), _) => return fall_into(lines, label),
        (Code::Plain("movl", these), Some(Code::Plain("movl", those)))
            if these[0] == those[1] && !is_address_changed(those[0], those[1]) =>
        {
            // What has just been moved is still where it came from.
            if these[1] == those[0] {
                return Some(lines.len());
            } else if these[0].is_memory() && those[0].register().is_some() {
                line.code = Code::Plain("movl", smallvec![those[0], these[1]]);
            }
        }
        (Code::Plain(mnemonic @ ("movl" | "cmpl"), arguments), _) => {
            if let [Argument::Number(0), register @ Argument::Register(..)] = arguments[..] {
                let shorter = if *mnemonic == "movl" { "xorl" } else { "testl" };
                line.code = Code::Plain(shorter, smallvec![register, register]);
            }
        }
        // Arithmetic has set the zero flag already.
        (
            Code::Jump(Some(Condition::Equal | Condition::NotEqual), _),
            Some(Code::Plain("testl", tested)),
        ) => {
            if let [.., Line { code: Code::Plain("addl" | "subl" | "andl", changed), .. }, _] =
                &lines[..]
                && changed[1] == tested[1]
            {
                return Some(lines.len() - 1);
            }
        }
        _ => {}
    }
    None
}

fn is_address_changed(from: Argument, to: Argument) -> bool {
    to.register().is_some_and(|register| from.mentions(register))
}

/// Gives the jump to a label that comes next, or turns round a branch that only skips a jump, and
/// gives that jump.
fn fall_into(lines: &mut [Line], label: Local) -> Option<usize> {
    let last = lines.iter().rposition(|line| line.code.is_instruction())?;
    let Code::Jump(condition, target) = lines[last].code else { return None };
    if target == label {
        return Some(last);
    }
    match &mut lines[..last] {
        [.., Line { code: Code::Jump(Some(test), skipped), .. }]
            if condition.is_none() && *skipped == label =>
        {
            (*test, *skipped) = (test.negated(), target);
            Some(last)
        }
        _ => None,
    }
}
