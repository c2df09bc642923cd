//! A program under the debugger, moved in slices so short that the page never waits.

use std::time::{Duration, Instant};

use serde::Serialize;
use tenon_driver::Program;
use tenon_machine::Place;
use tenon_machine::debug::{self, Debugger, Event, Motion, World};
use tenon_source::{Diagnostic, Span};

use crate::console::Console;
use crate::protocol::Move;

/// How long a slice may take, and the least time between two of a throttled run.
const SLICE: Duration = Duration::from_millis(4);
/// A throttled run that has fallen further behind than this, in seconds, does not catch up.
const MOST_ARREARS: f64 = 0.1;

pub struct Run {
    pub debugger: Debugger,
    pub console: Console,
    pub state: State,
    /// The warnings of this run, and any fault that it stands at.
    pub warnings: Vec<Diagnostic>,
    pub fault: Option<Diagnostic>,
    /// What the next slice is to go on with.
    motion: Option<Motion>,
    /// Whether a step is a line of a compiled language. Such a program is never throttled.
    goes_by_lines: bool,
    /// The line on which the present motion began.
    origin: Option<Span>,
    /// How many steps a throttled run may take, as of an instant.
    allowance: (f64, Instant),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    #[default]
    Paused,
    Running,
    Waiting,
    AtBreakpoint,
    AtStartOfHistory,
    Halted,
    Faulted,
}

impl Run {
    pub fn new(program: Program, goes_by_lines: bool) -> Run {
        Run {
            debugger: Debugger::new(program),
            console: Console::default(),
            state: State::Paused,
            warnings: Vec::new(),
            fault: None,
            motion: None,
            goes_by_lines,
            origin: None,
            allowance: (0.0, Instant::now()),
        }
    }

    pub fn set_breakpoints(&mut self, addresses: Vec<u64>) {
        self.debugger.delete_points(|_| true);
        if !addresses.is_empty() {
            self.debugger.add_point(debug::Target::Addresses(addresses), None);
        }
    }

    pub fn begin(&mut self, how: Move) {
        self.origin = self.line();
        match how {
            Move::Pause if self.motion.is_none() => {}
            Move::Pause => (self.motion, self.state) = (None, State::Paused),
            Move::Run => {
                if self.state == State::Halted {
                    self.console.forget_transfers();
                    self.restart();
                    if self.state == State::AtBreakpoint {
                        return;
                    }
                }
                self.allowance = (1.0, Instant::now());
                (self.motion, self.state) = (Some(Motion::Continue), State::Running);
                self.console.stop_waiting();
            }
            Move::Step => self.go(Motion::Step(1), 1),
            Move::StepOver => self.go(Motion::Next(1), u64::MAX),
            Move::StepBack => self.go(Motion::ReverseStep(1), 1),
            Move::Reset => {
                self.console = Console::default();
                self.restart();
            }
        }
    }

    fn restart(&mut self) {
        self.warnings.clear();
        self.go(Motion::Run, 0);
    }

    /// How long until [`advance`](Self::advance) has work to do, if it ever has by itself.
    pub fn next_slice(&self, speed: Option<u32>) -> Option<Duration> {
        let motion = self.motion.filter(|_| self.console.awaited.is_none())?;
        let Some(speed) = speed.filter(|_| self.is_throttled(motion)) else {
            return Some(Duration::ZERO);
        };
        let (steps, since) = self.allowance;
        let wait = Duration::from_secs_f64((1.0 - steps).max(0.0) / f64::from(speed));
        Some(if steps < 1.0 { wait.max(SLICE).saturating_sub(since.elapsed()) } else { wait })
    }

    /// Runs one slice.
    pub fn advance(&mut self, speed: Option<u32>) {
        let Some(motion) = self.motion else { return };
        let Some(speed) = speed.filter(|_| self.is_throttled(motion)).map(f64::from) else {
            return self.go(motion, u64::MAX);
        };
        let ((left, since), now, before) = (self.allowance, Instant::now(), self.steps());
        let allowed = (left + (now - since).as_secs_f64() * speed).min(1.0 + MOST_ARREARS * speed);
        self.go(motion, allowed as u64);
        self.allowance = (allowed - (self.steps() - before) as f64, now);
    }

    fn is_throttled(&self, motion: Motion) -> bool {
        motion == Motion::Continue && !self.goes_by_lines
    }

    fn line(&self) -> Option<Span> {
        let Program { machine, map } = self.debugger.program();
        map.source_at(machine.program_counter())
    }

    fn steps(&self) -> u64 {
        self.debugger.program().machine.steps()
    }

    pub fn set(&mut self, place: Place, value: &str) -> Result<(), Diagnostic> {
        self.debugger.set(place, value)?;
        if self.motion.is_none() {
            (self.state, self.fault) = (State::Paused, None);
        }
        Ok(())
    }

    /// Shows the program the key that is down, on a machine with a keyboard.
    pub fn press(&mut self, key: Option<&str>) {
        let Some(keyboard) = &self.debugger.program().machine.description().keyboard else {
            return;
        };
        let code = key.and_then(|key| keyboard.code(key)).or(keyboard.is_cleared.then_some(0));
        code.into_iter().for_each(|code| self.signal(Place::Memory(keyboard.cell), code));
    }

    /// Tells a running program that its screen has been drawn.
    pub fn note_redraw(&mut self) {
        let screen = self.debugger.program().machine.description().screens.first();
        if let Some(flag) = screen.and_then(|screen| screen.redraw_flag) {
            self.signal(Place::Memory(flag), 1);
        }
    }

    /// Each store costs a checkpoint, so one that changes nothing is left out.
    fn signal(&mut self, place: Place, value: u8) {
        if self.state != State::Halted
            && place.read(&*self.debugger.program().machine) != u64::from(value)
        {
            _ = self.debugger.set(place, &value.to_string());
        }
    }

    fn go(&mut self, motion: Motion, most_steps: u64) {
        (self.motion, self.fault) = (None, None);
        self.console.stop_waiting();
        let interrupted = self.console.is_starved.clone();
        let mut world = World { devices: &mut self.console, interrupted: &interrupted, most_steps };
        let event = self.debugger.go_for(SLICE, motion, &mut world);
        self.console.settle(&self.debugger);
        self.warnings.extend(self.debugger.take_warnings());
        self.warnings.truncate(tenon_source::MAX_REPORTED);
        self.state = self.meet(event, motion);
    }

    /// Settles what is left to do after an event, and gives the state that follows.
    fn meet(&mut self, event: Event, motion: Motion) -> State {
        match event {
            Event::Arrived
                if self.goes_by_lines && self.line().is_none_or(|it| Some(it) == self.origin) =>
            {
                self.motion =
                    Some(if motion == Motion::RestOfNext { Motion::Next(1) } else { motion });
                State::Running
            }
            Event::Arrived => State::Paused,
            Event::Hits(_) => State::AtBreakpoint,
            Event::StartOfHistory => State::AtStartOfHistory,
            Event::Halted | Event::OutputClosed => State::Halted,
            Event::Failed(fault) => {
                self.fault = Some(fault);
                State::Faulted
            }
            Event::Interrupted | Event::OutOfSteps => {
                self.motion = match motion {
                    Motion::Next(_) => Some(Motion::RestOfNext),
                    Motion::Run => None,
                    _ => Some(motion),
                };
                match self.console.awaited {
                    Some(_) => State::Waiting,
                    None => self.motion.map_or(State::Paused, |_| State::Running),
                }
            }
        }
    }
}
