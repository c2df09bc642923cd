//! The past of a run: a snapshot every so often, from which any later step can be reached again.

use std::collections::VecDeque;

use super::tapes::{Deck, Positions, Tapes};
use crate::{Devices, Machine, Snapshot, Stop};

/// The most steps between two checkpoints, and the fewest that stay within reach.
const INTERVAL: u64 = 1 << 20;
/// Past either of these, the oldest checkpoint goes.
const MOST_CHECKPOINTS: usize = 64;
const MOST_TRANSFERS: usize = 1 << 22;
/// Past this it goes even if it is recent: a slow run with a live keyboard may save at every step.
const MOST_RECENT: usize = 1024;
/// A long replay leaves a checkpoint this near its goal, since another step back often follows.
const NEAR: u64 = 1 << 12;

pub(super) struct History {
    /// In order, and never empty.
    checkpoints: VecDeque<Checkpoint>,
    tapes: Tapes,
}

struct Checkpoint {
    steps: u64,
    snapshot: Snapshot,
    positions: Positions,
}

impl History {
    pub fn new(machine: &dyn Machine) -> History {
        let mut history = History { checkpoints: VecDeque::new(), tapes: Tapes::new() };
        history.save(machine);
        history
    }

    /// The first step that can still be reached.
    pub fn start(&self) -> u64 {
        self.checkpoints[0].steps
    }

    /// The step at which the next checkpoint is to be saved.
    pub fn due(&self) -> u64 {
        self.checkpoints.back().map_or(0, |last| last.steps + INTERVAL)
    }

    pub fn transfers_ahead(&self, device: u8) -> [std::ops::Range<usize>; 2] {
        self.tapes.ahead(device)
    }

    /// Keeps the present. This has to follow any change that did not come from running.
    pub fn save(&mut self, machine: &dyn Machine) {
        let steps = machine.steps();
        self.checkpoints.pop_back_if(|last| last.steps == steps);
        let (snapshot, positions) = (machine.snapshot(), self.tapes.positions());
        self.checkpoints.push_back(Checkpoint { steps, snapshot, positions });
        while self.checkpoints.len() > MOST_RECENT
            || (self.checkpoints.len() > MOST_CHECKPOINTS || self.tapes.len() > MOST_TRANSFERS)
                && self.checkpoints.get(1).is_some_and(|second| second.steps + INTERVAL <= steps)
        {
            self.checkpoints.pop_front();
            self.tapes.forget_before(&self.checkpoints[0].positions);
        }
    }

    pub fn run(
        &mut self,
        machine: &mut dyn Machine,
        budget: u64,
        devices: &mut dyn Devices,
    ) -> Stop {
        machine.run(budget, &mut Deck { tapes: &mut self.tapes, devices })
    }

    /// Goes back to the last checkpoint that is not after `step`, and drops those that are.
    pub fn rewind(&mut self, machine: &mut dyn Machine, step: u64) {
        let kept = self.checkpoints.partition_point(|checkpoint| checkpoint.steps <= step).max(1);
        self.checkpoints.truncate(kept);
        machine.restore(&self.checkpoints[kept - 1].snapshot);
        self.tapes.wind_to(&self.checkpoints[kept - 1].positions);
    }

    /// Runs part of the way to a step that was reached before. Says whether it got any further.
    pub fn replay(
        &mut self,
        machine: &mut dyn Machine,
        goal: u64,
        devices: &mut dyn Devices,
    ) -> bool {
        let steps = machine.steps();
        steps < goal
            && (matches!(self.run(machine, goal - steps, devices), Stop::Warning(_))
                || machine.steps() > steps)
    }

    /// Puts the machine as it was at `step`, which is not before the start.
    pub fn go_to(&mut self, machine: &mut dyn Machine, step: u64, devices: &mut dyn Devices) {
        self.rewind(machine, step);
        if step > machine.steps() + 2 * NEAR {
            while self.replay(machine, step - NEAR, devices) {}
            self.save(machine);
        }
        while self.replay(machine, step, devices) {}
    }
}
