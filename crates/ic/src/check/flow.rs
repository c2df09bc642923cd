//! Which statements can be reached, and which locals are assigned on every path to them.
//!
//! A set of locals for each branch would take time in the square of a long method. So there is one
//! set, and a trail of additions to it. A branch is undone from the trail, and where paths meet only
//! what they added is compared.

use crate::LocalId;

/// When a local was added. Later ones are larger, and 0 is never.
type Stamp = u32;

pub struct Flow {
    pub is_reachable: bool,
    stamps: Vec<Stamp>,
    trail: Vec<(Stamp, LocalId)>,
    clock: Stamp,
}

/// A place where paths meet that parted at one fork.
pub struct Join {
    trail_at_fork: usize,
    is_fork_reachable: bool,
    /// What every path so far has assigned since the fork, oldest first, once one has arrived.
    common: Option<Vec<(Stamp, LocalId)>>,
}

impl Flow {
    pub fn new() -> Flow {
        Flow { is_reachable: true, stamps: Vec::new(), trail: Vec::new(), clock: 0 }
    }

    fn stamp(&self, local: LocalId) -> Stamp {
        self.stamps.get(local.index()).copied().unwrap_or(0)
    }

    pub fn is_assigned(&self, local: LocalId) -> bool {
        !self.is_reachable || self.stamp(local) != 0
    }

    pub fn assign(&mut self, local: LocalId) {
        if !self.is_assigned(local) {
            self.stamps.resize(self.stamps.len().max(local.index() + 1), 0);
            self.clock += 1;
            self.stamps[local.index()] = self.clock;
            self.trail.push((self.clock, local));
        }
    }

    pub fn fork(&self) -> Join {
        Join { trail_at_fork: self.trail.len(), is_fork_reachable: self.is_reachable, common: None }
    }

    /// Says that the present path leads to the join.
    pub fn arrive(&self, join: &mut Join) {
        if !self.is_reachable {
            return;
        }
        let common = join.common.get_or_insert_with(|| self.trail[join.trail_at_fork..].to_vec());
        // The trail is a stack: if an entry is still on it, so are all the older ones.
        let last_kept = common.iter().rposition(|&(stamp, local)| self.stamp(local) == stamp);
        let mut again: Vec<_> = (common.drain(last_kept.map_or(0, |last| last + 1)..))
            .map(|(_, local)| (self.stamp(local), local))
            .filter(|&(stamp, _)| stamp != 0)
            .collect();
        again.sort_unstable();
        common.append(&mut again);
    }

    /// Goes back to the fork, to take another path.
    pub fn rewind(&mut self, join: &Join) {
        self.is_reachable = join.is_fork_reachable;
        for (_, local) in self.trail.drain(join.trail_at_fork..) {
            self.stamps[local.index()] = 0;
        }
    }

    /// Goes on from the join.
    pub fn pass(&mut self, join: Join) {
        self.rewind(&join);
        self.is_reachable = join.common.is_some();
        join.common.into_iter().flatten().for_each(|(_, local)| self.assign(local));
    }
}
