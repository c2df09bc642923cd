//! Gives each section of a flat binary its start and its virtual start.

use std::collections::VecDeque;

use tenon_source::{Diagnostic, shown};

use super::{Bin, Part, TEXT};
use crate::Outcome;

const USUAL_ALIGNMENT: u64 = 4;

impl Bin {
    /// Gives the sections with bytes in the order of the file, and then the others.
    pub(super) fn place(&mut self) -> Outcome<Vec<usize>> {
        let mut mentioned: Vec<_> = (0..self.parts.len()).collect();
        mentioned.sort_by_key(|&index| self.parts[index].name != TEXT);
        let (zeros, mut order): (Vec<_>, Vec<_>) =
            mentioned.iter().partition(|&&index| self.parts[index].is_zeros);
        self.join_followers(&mut order)?;
        let has_no_start = |_: &usize, &next: &usize| self.parts[next].real.start.is_none();
        let mut groups: Vec<_> = order.chunk_by(has_no_start).collect();
        groups.sort_by_key(|group| self.parts[group[0]].real.start);
        let order = groups.concat();
        self.place_bytes(&order)?;
        for &index in &zeros {
            let Part { real, seeming, .. } = &mut self.parts[index];
            seeming.start = seeming.start.or(real.start);
            seeming.alignment = seeming.alignment.max(real.alignment);
            seeming.follows = seeming.follows.take().or(real.follows.take());
        }
        self.place_virtually(&mentioned, order[order.len() - 1])?;
        Ok([order, zeros].concat())
    }

    fn named(&self, follower: &Part, name: &[u8]) -> Outcome<usize> {
        self.find(name).ok_or_else(|| {
            let (follower, name) = (shown(&follower.name), shown(name));
            Diagnostic::error(format!("{follower} is to follow {name}, which is no section"))
        })
    }

    /// Moves each section with `follows`, and those that merely come after it, behind its leader.
    fn join_followers(&self, order: &mut Vec<usize>) -> Outcome {
        let part = |order: &[usize], at: usize| &self.parts[order[at]];
        let is_astray = |order: &[usize], at: usize| {
            let leader = part(order, at).real.follows.as_ref();
            leader.is_some_and(|leader| at == 0 || *leader != part(order, at - 1).name)
        };
        for _ in 0..=order.len().pow(2) {
            let Some(first) = (0..order.len()).find(|&at| is_astray(order, at)) else {
                return Ok(());
            };
            let follower = part(order, first);
            let leader =
                self.named(follower, follower.real.follows.as_deref().unwrap_or_default())?;
            let ends_group = |&at: &usize| {
                order[at] == leader
                    || part(order, at).real.start.is_some()
                    || (at > first + 1 && is_astray(order, at))
            };
            let end = (first + 1..order.len()).find(ends_group).unwrap_or(order.len());
            let group: Vec<_> = order.drain(first..end).collect();
            let Some(at) = order.iter().position(|&index| index == leader) else { break };
            order.splice(at + 1..at + 1, group);
        }
        Err(Diagnostic::error("there is no order in which each section follows the one it names")
            .help("two cannot follow the same one, and none can follow itself or one of nobits"))
    }

    fn place_bytes(&mut self, order: &[usize]) -> Outcome {
        let first = &mut self.parts[order[0]].real;
        let origin = *self.origin.get_or_insert(first.start.unwrap_or(0));
        let mut end = *first.start.get_or_insert(aligned(origin, first.alignment.unwrap_or(1)));
        let mut before = None;
        for &index in order {
            let Part { real, seeming, size, .. } = &mut self.parts[index];
            if real.start.is_none() {
                real.start = Some(aligned(end, *real.alignment.get_or_insert(USUAL_ALIGNMENT)));
            }
            let (start, size) = (real.start.unwrap_or(end), *size);
            if seeming.start.is_none() && seeming.follows.is_none() {
                seeming.start = Some(seeming.alignment.map_or(start, |step| aligned(end, step)));
            }
            let name = |index: usize| shown(&self.parts[index].name);
            if size > 0 && start < end.max(origin) {
                return Err(Diagnostic::error(match before.filter(|_| start >= origin) {
                    Some(before) => format!("{} and {} overlap", name(before), name(index)),
                    None => format!("{} starts before the origin, {origin:#x}", name(index)),
                }));
            }
            if start >= end {
                (end, before) = (start.saturating_add(size), Some(index));
            }
        }
        Ok(())
    }

    /// A section with no word on it follows the one mentioned before it, and `.bss` the `last`.
    fn place_virtually(&mut self, mentioned: &[usize], last: usize) -> Outcome {
        let mut waiting = VecDeque::new();
        for (at, &index) in mentioned.iter().enumerate() {
            let part = &self.parts[index];
            waiting.push_back(match &part.seeming.follows {
                _ if part.seeming.start.is_some() => continue,
                Some(name) => (index, self.named(part, name)?),
                None if part.name == b".bss" || at == 0 => (index, last),
                None => (index, mentioned[at - 1]),
            });
        }
        while !waiting.is_empty() {
            let is_ready =
                |&(_, leader): &(usize, usize)| self.parts[leader].seeming.start.is_some();
            let ready = waiting.iter().position(is_ready);
            let Some((index, leader)) = ready.and_then(|at| waiting.remove(at)) else {
                return Err(Diagnostic::error("the vfollows of the sections form a circle"));
            };
            let end = (self.start(leader as u32) as u64).wrapping_add(self.parts[leader].size);
            let place = &mut self.parts[index].seeming;
            place.start = Some(aligned(end, *place.alignment.get_or_insert(USUAL_ALIGNMENT)));
        }
        for part in self.parts.iter_mut().filter(|part| part.is_zeros) {
            part.real.start = part.seeming.start;
        }
        Ok(())
    }
}

fn aligned(address: u64, alignment: u64) -> u64 {
    address.wrapping_add(alignment - 1) & !(alignment - 1)
}
