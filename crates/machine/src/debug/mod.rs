//! The debugger, for any [`Machine`](crate::Machine).
//!
//! [`Debugger`] moves a program forwards and backwards, and [`Shell`] gives it gdb's commands.
//! Neither prints. The machine runs at its own speed between its traps, and a step back is a replay
//! from the last checkpoint. A [live](crate::Live) machine differs in both, as `live.rs` tells.

mod commands;
mod history;
mod inspect;
mod live;
mod location;
mod points;
mod shell;
mod tapes;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tenon_source::{Diagnostic, Severity};

pub use self::commands::completions;
use self::history::History;
pub use self::inspect::locate;
pub use self::location::line_addresses;
use self::points::Points;
pub use self::points::{Hit, Point, Target};
pub use self::shell::{Reply, Shell};
use crate::{
    Condition, DeviceError, Devices, Instruction, Landing, Live, Place, Program, Role, Snapshot,
    Stop,
};

/// What a running program needs from outside.
pub struct World<'a> {
    pub devices: &'a mut dyn Devices,
    /// Once this is set, a motion ends within milliseconds.
    pub interrupted: &'a AtomicBool,
    /// The most instructions that one motion may run forwards. A live machine runs at full speed
    /// only where this is `u64::MAX`, since any other limit has to be counted. A caller
    /// that wants such a run in slices uses [`Debugger::go_for`].
    pub most_steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// From the start.
    Run,
    Continue,
    Step(u64),
    /// Counts a call as one instruction.
    Next(u64),
    /// Goes on with a `Next(1)` that was interrupted or ran out of steps.
    RestOfNext,
    /// Until the routine returns.
    Finish,
    ReverseStep(u64),
    ReverseContinue,
}

/// Why a motion ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Arrived,
    Hits(Vec<Hit>),
    Halted,
    Failed(Diagnostic),
    Interrupted,
    OutOfSteps,
    StartOfHistory,
    OutputClosed,
}

/// An event is what cuts a motion short.
type Progress = Result<(), Event>;

pub struct Debugger {
    program: Program,
    points: Points,
    history: History,
    /// The machine before its first instruction, with all that the user set then.
    start: Snapshot,
    has_halted: bool,
    /// The step at which the present motion gives up.
    last_step: u64,
    /// The time at which it does.
    deadline: Option<Instant>,
    /// Where the calls that are being stepped over are to come back to.
    returns: Vec<u64>,
    /// The same, for a call that runs freely.
    landing: Option<Landing>,
    warnings: Vec<Diagnostic>,
}

impl Debugger {
    pub fn new(program: Program) -> Debugger {
        Debugger {
            points: Points::default(),
            history: History::new(&*program.machine),
            start: program.machine.snapshot(),
            has_halted: false,
            last_step: 0,
            deadline: None,
            returns: Vec::new(),
            landing: None,
            warnings: Vec::new(),
            program,
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Makes names mean what they do to the code at `address`.
    pub fn look_from(&mut self, address: u64) {
        self.program.map.look_from(address);
    }

    pub fn points(&self) -> &[Point] {
        &self.points.all
    }

    /// Why history starts where it does, as a sentence, if there is more to say than that.
    pub fn barrier(&self) -> Option<&'static str> {
        self.program.machine.live().and_then(Live::barrier)
    }

    /// What the program has done that is odd, since this was last asked.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Of the bytes read from a device, and of those written to it, the ones that going back has
    /// undone. They count from the start of the run. A live machine's cannot be undone.
    pub fn transfers_ahead(&self, device: u8) -> Option<[std::ops::Range<usize>; 2]> {
        self.program.machine.live().is_none().then(|| self.history.transfers_ahead(device))
    }

    /// Gives the new point's number.
    pub fn add_point(&mut self, target: Target, condition: Option<Condition>) -> u32 {
        self.points.last_number += 1;
        self.points.all.push(Point { number: self.points.last_number, target, condition });
        self.program.machine.set_traps(&self.points.traps());
        self.points.last_number
    }

    pub fn delete_points(&mut self, is_doomed: impl Fn(u32) -> bool) {
        self.points.all.retain(|point| !is_doomed(point.number));
        self.program.machine.set_traps(&self.points.traps());
    }

    /// Stores a value. Going back before this step takes it away again.
    pub fn set(&mut self, place: Place, value: &str) -> Result<(), Diagnostic> {
        let Program { machine, map } = &mut self.program;
        place.set(value, &mut **machine, map)?;
        self.history.save(&**machine);
        self.points.breaks(&**machine);
        self.has_halted = false;
        if machine.steps() == 0 {
            self.start = machine.snapshot();
        }
        Ok(())
    }

    /// Goes as [`go`](Self::go) does, but is out of steps soon after `time`, even if the program
    /// runs freely or sleeps.
    pub fn go_for(&mut self, time: Duration, motion: Motion, world: &mut World) -> Event {
        self.deadline = Some(Instant::now() + time);
        let event = self.go(motion, world);
        self.deadline = None;
        event
    }

    pub fn go(&mut self, motion: Motion, world: &mut World) -> Event {
        let from = if motion == Motion::Run { 0 } else { self.steps() };
        self.last_step = from.saturating_add(world.most_steps);
        if motion != Motion::RestOfNext {
            self.returns.clear();
            self.landing = None;
        }
        let progress = match motion {
            Motion::Run => self.restart(world).and_then(|()| self.run_on(world)),
            Motion::Continue => self.run_on(world),
            Motion::Step(count) => self.run_to(from.saturating_add(count), world),
            Motion::Next(count) => (0..count).try_for_each(|_| self.step_over(world).map(drop)),
            Motion::RestOfNext => self.step_over(world).map(drop),
            Motion::Finish => self.finish(world),
            Motion::ReverseStep(count) => self.back_to(from.checked_sub(count), world),
            Motion::ReverseContinue => self.back_to(None, world),
        };
        flush(world).and(progress).err().unwrap_or(Event::Arrived)
    }

    fn steps(&self) -> u64 {
        self.program.machine.steps()
    }
}

/// Forwards.
impl Debugger {
    fn restart(&mut self, world: &mut World) -> Progress {
        let machine = &mut *self.program.machine;
        machine.restore(&self.start);
        world.devices.rewind();
        (self.history, self.has_halted) = (History::new(machine), false);
        stop_at(self.points.breaks(machine))
    }

    fn run_on(&mut self, world: &mut World) -> Progress {
        match self.may_run_freely(world) {
            true => self.run_freely(None, world),
            false => self.run_to(u64::MAX, world),
        }
    }

    fn run_to(&mut self, goal: u64, world: &mut World) -> Progress {
        let stride = self.points.stride();
        while self.steps() < goal {
            self.advance(stride.min(goal - self.steps()), world)?;
        }
        Ok(())
    }

    /// Runs no more than `budget` instructions, and no further than a trap or the next checkpoint.
    fn advance(&mut self, budget: u64, world: &mut World) -> Progress {
        let steps = self.may_go_on(world)?;
        let (machine, budget) = (&mut *self.program.machine, budget.min(self.last_step - steps));
        if machine.live().is_some() {
            let stop = machine.run(budget, world.devices);
            return flush(world).and_then(|()| self.meet(stop, steps, world));
        }
        let due = self.history.due();
        let stop = self.history.run(machine, budget.min(due - steps), world.devices);
        if machine.steps() == due {
            self.history.save(machine);
            flush(world)?;
        }
        self.meet(stop, steps, world)
    }

    /// Gives the steps so far.
    fn may_go_on(&self, world: &World) -> Result<u64, Event> {
        match self.steps() {
            _ if self.has_halted => Err(Event::Halted),
            _ if world.interrupted.load(Ordering::Relaxed) => Err(Event::Interrupted),
            steps if steps >= self.last_step => Err(Event::OutOfSteps),
            _ if self.deadline.is_some_and(|it| Instant::now() >= it) => Err(Event::OutOfSteps),
            steps => Ok(steps),
        }
    }

    /// Deals with the end of a run that began after `steps`.
    fn meet(&mut self, stop: Stop, steps: u64, world: &World) -> Progress {
        let machine = &*self.program.machine;
        let hits = if machine.steps() > steps { self.points.hits(machine) } else { Vec::new() };
        let is_cut_short = world.interrupted.load(Ordering::Relaxed);
        match stop {
            Stop::BudgetSpent | Stop::Trapped => {}
            Stop::Warning(warning) => {
                self.warnings.push(self.program.explain(Severity::Warning, warning))
            }
            Stop::Halted => {
                self.has_halted = true;
                return Err(Event::Halted);
            }
            // A read that the user gave up on has failed, and can be tried again.
            Stop::Fault(_) if is_cut_short => return Err(Event::Interrupted),
            Stop::Fault(fault) => {
                return Err(Event::Failed(self.program.explain(Severity::Error, fault)));
            }
            Stop::OutputClosed => return Err(Event::OutputClosed),
        }
        stop_at(hits)
    }

    /// Runs one instruction and, if that is a call, all up to its return. Gives its role.
    fn step_over(&mut self, world: &mut World) -> Result<Role, Event> {
        if self.may_run_freely(world) && self.landing.is_none() {
            self.landing = self.program.machine.live().and_then(Live::landing);
        }
        if self.landing.is_some() {
            self.run_freely(self.landing, world)?;
            self.landing = None;
            return Ok(Role::Call);
        }
        let mut first = None;
        loop {
            let address = self.program.machine.program_counter();
            let instruction = self.program.machine.instruction(address);
            self.run_to(self.steps() + 1, world)?;
            let (role, length) =
                instruction.map_or((Role::Plain, 0), |found| (found.role, found.length));
            let returns = &mut self.returns;
            match role {
                Role::Plain => {}
                Role::Call => push_return(returns, address + length),
                Role::Return | Role::ComputedJump => {
                    let counter = self.program.machine.program_counter();
                    let depth = returns.iter().rposition(|&address| address == counter);
                    let returned = usize::from(role == Role::Return);
                    returns.truncate(depth.unwrap_or(returns.len().saturating_sub(returned)));
                }
            }
            let first = *first.get_or_insert(role);
            if returns.is_empty() {
                return Ok(first);
            }
        }
    }

    fn finish(&mut self, world: &mut World) -> Progress {
        loop {
            let address = self.program.machine.program_counter();
            match self.step_over(world)? {
                Role::Plain => self.hasten_loop(address, world)?,
                Role::Return => return Ok(()),
                Role::ComputedJump if self.follows_a_call() => return Ok(()),
                _ => {}
            }
        }
    }

    /// Whether the next instruction stands just after a call, as a return's target does and a jump
    /// table's hardly ever.
    fn follows_a_call(&self) -> bool {
        const LONGEST_CALL: u64 = 15;
        let machine = &self.program.machine;
        let counter = machine.program_counter();
        (1..=LONGEST_CALL.min(counter)).any(|length| {
            machine.instruction(counter - length) == Some(Instruction { length, role: Role::Call })
        })
    }
}

/// Backwards.
impl Debugger {
    /// Goes back to `goal`, or as far as history does, unless a point holds on the way.
    fn back_to(&mut self, goal: Option<u64>, world: &mut World) -> Progress {
        if self.program.machine.live().is_some() {
            return self.undo_to(goal, world);
        }
        let floor = goal.unwrap_or(0).max(self.history.start());
        let (mut step, mut hits) =
            (if self.points.all.is_empty() { floor } else { self.steps() }, Vec::new());
        while step > floor && hits.is_empty() && !world.interrupted.load(Ordering::Relaxed) {
            (step, hits) = self.last_hits(floor..step, world);
        }
        self.has_halted = false;
        self.history.go_to(&mut *self.program.machine, step, world.devices);
        self.points.breaks(&*self.program.machine);
        stop_at(hits)?;
        match step {
            _ if step > floor => Err(Event::Interrupted),
            _ if goal != Some(step) => Err(Event::StartOfHistory),
            _ => Ok(()),
        }
    }

    /// Replays the last stretch of `steps`, from its checkpoint. Gives the last step at which a
    /// point holds or, with no hits, the first that was searched.
    fn last_hits(&mut self, steps: std::ops::Range<u64>, world: &mut World) -> (u64, Vec<Hit>) {
        let (machine, stride) = (&mut *self.program.machine, self.points.stride());
        self.history.rewind(machine, steps.end - 1);
        let mut last = (machine.steps().max(steps.start), Vec::new());
        let mut note = |step: u64, hit: Hit| {
            if (last.0..steps.end).contains(&step) {
                if step > last.0 {
                    last = (step, Vec::new());
                }
                last.1.push(hit);
            }
        };
        self.points.breaks(machine).into_iter().for_each(|hit| note(machine.steps(), hit));
        loop {
            let (before, goal) =
                (machine.steps(), steps.end.min(machine.steps().saturating_add(stride)));
            if !self.history.replay(machine, goal, world.devices) {
                return last;
            }
            let mut hits =
                if machine.steps() > before { self.points.hits(machine) } else { Vec::new() };
            // Going backwards, a change is met at the instruction that made it, a step earlier.
            hits.sort_by_key(|hit| matches!(hit, Hit::Break { .. }));
            for hit in hits {
                match hit {
                    Hit::Break { .. } => note(machine.steps(), hit),
                    Hit::Watch { number, name, old, new } => {
                        note(machine.steps() - 1, Hit::Watch { number, name, old: new, new: old });
                    }
                }
            }
        }
    }
}

/// A program that calls and never returns must not fill memory, so the outer calls are dropped.
fn push_return(returns: &mut Vec<u64>, address: u64) {
    const DEEPEST: usize = 1 << 20;
    if returns.len() == DEEPEST {
        returns.drain(1..DEEPEST / 2);
    }
    returns.push(address);
}

fn stop_at(hits: Vec<Hit>) -> Progress {
    if hits.is_empty() { Ok(()) } else { Err(Event::Hits(hits)) }
}

fn flush(world: &mut World) -> Progress {
    world.devices.flush().map_err(|error| match error {
        DeviceError::Closed => Event::OutputClosed,
        DeviceError::Failed(message) => Event::Failed(Diagnostic::error(message)),
    })
}
