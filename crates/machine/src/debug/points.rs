//! Breakpoints and watchpoints.

use crate::{Condition, Machine, Number, Place, Traps};

pub struct Point {
    pub number: u32,
    pub target: Target,
    pub condition: Option<Condition>,
}

pub enum Target {
    /// Several, where a line of a macro has been expanded more than once.
    Addresses(Vec<u64>),
    /// A place, the user's name for it, and the bits that it was last seen to hold.
    Place { place: Place, name: String, bits: u64 },
}

/// A point that has stopped the run.
#[derive(Clone, Debug, PartialEq)]
pub enum Hit {
    Break {
        number: u32,
    },
    /// `old` is what the place held before the debugger moved, be that forwards or backwards.
    Watch {
        number: u32,
        name: String,
        old: Number,
        new: Number,
    },
}

#[derive(Default)]
pub(super) struct Points {
    pub all: Vec<Point>,
    pub last_number: u32,
}

impl Points {
    pub fn traps(&self) -> Traps {
        let mut traps = Traps::default();
        for point in &self.all {
            match &point.target {
                Target::Addresses(addresses) => traps.addresses.extend(addresses),
                Target::Place { place: Place::Memory(cells), .. } => traps.watched.push(*cells),
                Target::Place { .. } => {}
            }
        }
        traps
    }

    /// How many instructions may run unseen. No machine has a trap for a register.
    pub fn stride(&self) -> u64 {
        let is_register = |point: &Point| {
            matches!(point.target, Target::Place { place: Place::Register(_) | Place::Part(_), .. })
        };
        if self.all.iter().any(is_register) { 1 } else { u64::MAX }
    }

    /// Whether they can do without a count of the instructions.
    pub fn allow_free_run(&self) -> bool {
        let mut conditions = self.all.iter().flat_map(|point| &point.condition);
        self.stride() > 1 && !conditions.any(Condition::needs_count)
    }

    /// The points that hold for the machine as it stands. Each change is told once.
    pub fn hits(&mut self, machine: &dyn Machine) -> Vec<Hit> {
        self.hits_where(machine, None)
    }

    /// For each point, whether its condition holds.
    pub fn conditions(&self, machine: &dyn Machine) -> Vec<bool> {
        self.all.iter().map(|it| it.condition.as_ref().is_none_or(|it| it.holds(machine))).collect()
    }

    /// A watchpoint's condition is about the state after the change. For a machine that has just
    /// taken a step back, `held` says which held then.
    pub fn hits_where(&mut self, machine: &dyn Machine, held: Option<&[bool]>) -> Vec<Hit> {
        let (mut hits, counter) = (Vec::new(), machine.program_counter());
        for (index, Point { number, target, condition }) in self.all.iter_mut().enumerate() {
            let holds = || condition.as_ref().is_none_or(|condition| condition.holds(machine));
            match target {
                Target::Addresses(addresses) if addresses.contains(&counter) && holds() => {
                    hits.push(Hit::Break { number: *number });
                }
                Target::Addresses(_) => {}
                Target::Place { place, name, bits } => {
                    let old = std::mem::replace(bits, place.read(machine));
                    if old != *bits && held.map_or_else(holds, |held| held[index]) {
                        let [old, new] =
                            [old, *bits].map(|bits| place.meaning(bits, machine.description()));
                        hits.push(Hit::Watch { number: *number, name: name.clone(), old, new });
                    }
                }
            }
        }
        hits
    }

    /// The breakpoints that hold for a machine that has been moved or changed from outside.
    pub fn breaks(&mut self, machine: &dyn Machine) -> Vec<Hit> {
        let mut hits = self.hits(machine);
        hits.retain(|hit| matches!(hit, Hit::Break { .. }));
        hits
    }
}
