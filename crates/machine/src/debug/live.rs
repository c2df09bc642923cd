//! The motions of a [live](crate::Live) machine.
//!
//! A single step of a real processor takes microseconds, so it runs freely wherever nothing has to
//! be counted. It cannot be replayed, so it goes back through its own record, a step at a time.

use std::sync::atomic::Ordering;

use super::{Debugger, Event, Progress, World, flush, stop_at};
use crate::{Landing, Live};

impl Debugger {
    pub(super) fn may_run_freely(&self, world: &World) -> bool {
        self.program.machine.live().is_some()
            && world.most_steps == u64::MAX
            && self.points.allow_free_run()
    }

    /// Runs until an event comes, or the landing.
    pub(super) fn run_freely(&mut self, landing: Option<Landing>, world: &mut World) -> Progress {
        let has_landed = |live: &dyn Live| landing.is_some_and(|it| live.has_landed(it));
        loop {
            let steps = self.may_go_on(world)?;
            let live = self.program.machine.live_mut();
            let Some(live) = live.filter(|live| !has_landed(&**live)) else { return Ok(()) };
            let stop = live.run_freely(landing, world.devices);
            flush(world)?;
            self.meet(stop, steps, world)?;
        }
    }

    /// Leaves the loop that a jump from `address` has just gone round, or runs it for a while.
    pub(super) fn hasten_loop(&mut self, address: u64, world: &mut World) -> Progress {
        if self.program.machine.program_counter() > address || !self.may_run_freely(world) {
            return Ok(());
        }
        let steps = self.may_go_on(world)?;
        let Some(live) = self.program.machine.live_mut() else { return Ok(()) };
        let stop = live.run_within_routine(world.devices);
        self.meet(stop, steps, world)
    }

    pub(super) fn undo_to(&mut self, goal: Option<u64>, world: &World) -> Progress {
        let machine = &mut *self.program.machine;
        while Some(machine.steps()) != goal {
            if world.interrupted.load(Ordering::Relaxed) {
                return Err(Event::Interrupted);
            }
            let held = self.points.conditions(machine);
            if !machine.live_mut().is_some_and(Live::undo) {
                return Err(Event::StartOfHistory);
            }
            self.has_halted = false;
            stop_at(self.points.hits_where(machine, Some(&held)))?;
        }
        Ok(())
    }
}
