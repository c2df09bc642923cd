//! A path through the program, recorded while it ran once, to be run again quickly.
//!
//! Recording drops every `@`, since the steps after it can carry the constant, and every jump that
//! is sure to be taken. Any other jump becomes a test that leaves the trace if it goes the other
//! way. The instructions are counted once, at the exit.

use tenon_machine::Stop;

use super::cpu::{Cpu, Marks};
use super::handlers::{self, Call};
use super::step::{Exit, Form, Step, results};
use crate::instruction::{ALWAYS, KEYBOARD, Word};

/// The most instructions in a trace.
pub const LONGEST: u16 = 256;

pub struct Trace {
    calls: Box<[Call]>,
}

/// Runs one trace after another, for as long as there is one and `end` is not near.
pub fn follow(traces: &[Option<Trace>], cpu: &mut Cpu, end: u64) {
    let Some(last_start) = end.checked_sub(LONGEST.into()) else { return };
    let (mut a, mut d, mut pc, mut steps) = (cpu.a, cpu.d, cpu.pc, cpu.steps);
    while steps <= last_start
        && let Some(Some(trace)) = traces.get(usize::from(pc))
    {
        let count;
        Exit { a, d, pc, count } = handlers::run(&trace.calls, &mut cpu.ram, a, d);
        steps += u64::from(count);
        if count == 0 {
            break;
        }
    }
    if steps != cpu.steps {
        // The only way for a trace to leave the program is through its last instruction.
        cpu.previous = pc.wrapping_sub(1);
    }
    (cpu.a, cpu.d, cpu.pc, cpu.steps) = (a, d, pc, steps);
}

impl Trace {
    /// Runs the machine for up to [`LONGEST`] instructions, and keeps the path that it took.
    pub fn record(
        cpu: &mut Cpu,
        others: &[Option<Trace>],
        marks: &Marks,
    ) -> Result<Option<Trace>, Stop> {
        let mut recorder = Recorder { steps: Vec::new(), known_a: None, count: 0 };
        let start = cpu.pc;
        while recorder.count < LONGEST && recorder.can_take(cpu) && !recorder.may_trap(cpu, marks) {
            let (at, rom_length) = (cpu.pc, cpu.rom.len() as u16);
            let word = cpu.rom[usize::from(at)];
            let jumped = cpu.step()?.is_some();
            let is_computed = jumped && recorder.known_a.is_none();
            recorder.take(word, at, jumped, rom_length);
            if is_computed {
                return Ok(recorder.finish(at + 1));
            }
            // Going from trace to trace is dear, so loops are unrolled. Ending where a trace starts
            // saves making another.
            let meets_trace = matches!(others.get(usize::from(cpu.pc)), Some(Some(_)));
            if recorder.count > LONGEST / 2 && (cpu.pc == start || meets_trace) {
                break;
            }
        }
        Ok(recorder.finish(cpu.pc))
    }
}

struct Recorder {
    steps: Vec<Step>,
    /// The value of A, if the trace has set it to a constant.
    known_a: Option<u16>,
    count: u16,
}

impl Recorder {
    /// Whether all that the next instruction can do is ordinary, or is tested when its step runs.
    fn can_take(&self, cpu: &Cpu) -> bool {
        let Some(&word) = cpu.rom.get(usize::from(cpu.pc)) else { return false };
        let (None, Some(a)) = (word.constant(), self.known_a) else { return true };
        let is_odd_jump = || usize::from(a) >= cpu.rom.len() || cpu.is_halt(cpu.pc, a);
        !(word.reads_m() && a > KEYBOARD
            || word.writes_m() && a >= KEYBOARD
            || word.condition() != 0 && is_odd_jump())
    }

    /// A trace holds nothing that the debugger could stop at, and so pays nothing for it.
    fn may_trap(&self, cpu: &Cpu, marks: &Marks) -> bool {
        let word = cpu.rom[usize::from(cpu.pc)];
        let may_be_watched =
            self.known_a.map_or(!marks.watched.is_empty(), |a| marks.is_watched(a));
        marks.is_breakpoint(cpu.pc)
            || word.constant().is_none() && word.writes_m() && may_be_watched
    }

    fn take(&mut self, word: Word, at: u16, jumped: bool, rom_length: u16) {
        let count = self.count;
        self.count += 1;
        if let Some(constant) = word.constant() {
            self.known_a = Some(constant);
            return;
        }
        let (leave_on, a, to) = match self.known_a {
            Some(a) if jumped => (word.condition() ^ ALWAYS, a, at + 1),
            Some(a) => (word.condition(), a, a),
            None => (word.condition(), rom_length, 0),
        };
        if leave_on != 0 || word.stores() {
            let form = Form::new(word, self.known_a.is_some(), leave_on != 0);
            self.steps.push(Step { form, a, at, to, count, leave: results(leave_on) });
        }
        if word.writes_a() {
            self.known_a = None;
        }
    }

    fn finish(mut self, next: u16) -> Option<Trace> {
        let form = if self.known_a.is_some() { Form::END_WITH_A } else { Form::END };
        let (a, count) = (self.known_a.unwrap_or(0), self.count);
        self.steps.push(Step { form, a, at: next, to: 0, count, leave: (0, 0) });
        (count > 0).then(|| Trace { calls: handlers::calls(&self.steps) })
    }
}
