//! Counts how often each instruction runs, and tells of the hottest lines and labels.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::HashMap;
use tenon_source::{Sources, grouped, shown};

use crate::Program;

/// A memory may be far larger than its program, so only so many addresses have a count each.
const LOW_ADDRESSES: u64 = 1 << 20;
const HOTTEST_LINES: usize = 20;
const HOTTEST_LABELS: usize = 10;

#[derive(Default)]
pub struct Profile {
    /// By address, for the low ones, as far as the program has come.
    counts: Vec<u64>,
    others: BTreeMap<u64, u64>,
}

impl Profile {
    /// Notes that the instruction at `address` has run.
    #[inline]
    pub fn count(&mut self, address: u64) {
        match self.counts.get_mut(address as usize) {
            Some(count) => *count += 1,
            None if address < LOW_ADDRESSES => {
                self.counts.resize(address as usize, 0);
                self.counts.push(1);
            }
            None => *self.others.entry(address).or_default() += 1,
        }
    }

    /// Each address with its count, in order.
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let low = (0..).zip(self.counts.iter().copied()).filter(|&(_, count)| count > 0);
        low.chain(self.others.iter().map(|(&address, &count)| (address, count)))
    }

    pub fn report(&self, program: &Program, sources: &Sources) -> String {
        let total = self.counts().map(|(_, count)| count).sum::<u64>();
        let figures = |count: u64| {
            format!("{:>15}  {:5.1}%", grouped(count), 100.0 * count as f64 / total as f64)
        };
        let mut text = format!("{} instructions ran.\n\nHottest lines\n", grouped(total));
        // A line of a macro's body gathers the counts of all its expansions.
        let line_of = |address| match program.map.source_at(address) {
            Some(span) => Some((sources.line_of(span), 0)),
            None => Some((None, address)),
        };
        for (count, address) in self.hottest(line_of, HOTTEST_LINES) {
            let (place, line) = (program.address(0, address), program.line(address, sources));
            let (line, statement) = (line.unwrap_or_default(), program.statement(address, sources));
            _ = writeln!(text, "{}  {place:20}  {line:14}  {statement}", figures(count));
        }
        let label_of = |address| {
            program.map.name_before(0, address).map(|(name, offset)| (name, address - offset))
        };
        let labels = self.hottest(label_of, HOTTEST_LABELS);
        if !labels.is_empty() {
            text += "\nHottest labels, each counted up to the next\n";
        }
        for (count, address) in labels {
            let name = label_of(address).map(|(name, _)| shown(name)).unwrap_or_default();
            _ = writeln!(text, "{}  {name}", figures(count));
        }
        text
    }

    /// The count and the lowest address of each of the `most` hottest groups of instructions.
    fn hottest<K: Eq + std::hash::Hash>(
        &self,
        group_of: impl Fn(u64) -> Option<K>,
        most: usize,
    ) -> Vec<(u64, u64)> {
        let mut groups = HashMap::default();
        for (address, count) in self.counts() {
            if let Some(group) = group_of(address) {
                groups.entry(group).or_insert((0, address)).0 += count;
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|&(count, address)| (Reverse(count), address));
        groups.truncate(most);
        groups
    }
}
