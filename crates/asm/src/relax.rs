//! Chooses the size of every tail in one section.
//!
//! Widening one branch can push another out of reach, so all begin short, and we sweep the section
//! in order until nothing changes. A branch never shrinks. Alignment makes the outcome depend on
//! the order of the steps, so the sweeps are those of GNU as, down to its guess about a target that
//! the sweep has yet to reach.
//!
//! Whole sweeps are quadratic on a chain of branches that each push the next out of reach. So a
//! sweep visits only the slots that can have been affected, and offsets are kept as prefix sums.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use tenon_source::Diagnostic;

use crate::evaluate::{Context, Evaluator, Stage, Sweep};
use crate::fragment::{Item, Subsection};
use crate::ids::FragmentId;
use crate::layout::{MAX_SIZE, Spot, local_target, padding, wanted_size};
use crate::program::Program;
use crate::sums::PrefixSums;
use crate::{Branch, Contents, Definition, Position, SectionId, Symbols, Tail};

/// How many sweeps may change a size that comes from an expression before we call it a loop.
const MAX_RESTLESS_SWEEPS: usize = 1000;
/// How often, on average, each slot may be visited, and how many visits any section is allowed.
const VISITS_PER_SLOT: usize = 100;
const FREE_VISITS: usize = 10_000_000;
/// How many equates are followed to find the label that a branch goes to.
const MAX_ALIASES: usize = 16;

/// Lays out one section afresh, and says whether that moved anything.
pub(crate) fn relax(
    section: SectionId,
    symbols: &Symbols,
    subsections: &[Subsection],
    program: &mut Program,
) -> Result<bool, Diagnostic> {
    let mut plan = Plan::default();
    for id in program.sections[section.index()].subsections.clone().values() {
        plan.add_subsection(&subsections[id.index()], program);
    }
    let mut sweeper = Sweeper::new(section, symbols, program, &mut plan);
    sweeper.settle()?;
    let settled = !sweeper.evaluator.read_unsettled;
    let moved = plan.store(section, program);
    program.sections[section.index()].settled = settled;
    Ok(moved)
}

/// A tail, or the end of a subsection, with the fragment before it.
struct Slot<'a> {
    item: Option<&'a Item>,
    fragment: FragmentId,
    /// The fragment's offset before this layout, to tell whether it moved.
    former_offset: i64,
    /// The length of the fragment.
    fixed: u32,
    /// How many alignments and origins come before it. They may absorb growth.
    region: u32,
    /// How many branches come before it.
    branches: u32,
    /// Its offset by the first guess.
    start: i64,
    size: i64,
    /// For a short branch straight to a label: the slot after the label, and how far before that
    /// slot the label lies.
    aim: Option<(u32, u32)>,
}

/// The slots of a section, with their first guesses.
#[derive(Default)]
struct Plan<'a> {
    slots: Vec<Slot<'a>>,
    /// Each branch's slot, and the least offset at which it can lie.
    branches: Vec<(u32, i64)>,
    /// The slots that align, by their power of two.
    aligns: BTreeMap<u8, Vec<u32>>,
    /// How far any short branch reaches.
    reach: i64,
    offset: i64,
    least_offset: i64,
    region: u32,
}

impl<'a> Plan<'a> {
    fn add_subsection(&mut self, subsection: &'a Subsection, program: &mut Program) {
        self.slots.reserve(subsection.items.len() + 1);
        let mut fragment = subsection.first;
        for item in &subsection.items {
            let end = program.fragments[item.next.index()].start;
            self.add_slot(Some(item), Position { fragment, offset: end }, program);
            fragment = item.next;
        }
        self.add_slot(None, subsection.end(), program);
    }

    fn add_slot(&mut self, item: Option<&'a Item>, at: Position, program: &mut Program) {
        let index = self.slots.len() as u32;
        let fragment = &mut program.fragments[at.fragment.index()];
        let former_offset = std::mem::replace(&mut fragment.offset, self.offset);
        fragment.rank = index;
        let fixed = at.offset - fragment.start;
        let (start, region) = (self.offset + i64::from(fixed), self.region);
        let branches = self.branches.len() as u32;
        self.least_offset += i64::from(fixed);
        let size = self.first_guess(item.map(|item| &item.tail), index, start);
        self.offset = start + size;
        let fragment = at.fragment;
        self.slots.push(Slot {
            item,
            fragment,
            former_offset,
            fixed,
            region,
            branches,
            start,
            size,
            aim: None,
        });
    }

    fn first_guess(&mut self, tail: Option<&Tail>, index: u32, start: i64) -> i64 {
        match tail {
            Some(Tail::Branch(branch)) => {
                let short = &branch.forms.short;
                self.reach = self.reach.max(short.field.limits().end() + 1 + short.size());
                self.branches.push((index, self.least_offset));
                self.least_offset += short.size();
                short.size()
            }
            Some(&Tail::Align { power, most, .. }) => {
                self.aligns.entry(power).or_default().push(index);
                self.region += 1;
                padding(start, power, most)
            }
            Some(Tail::Leb128 { .. } | Tail::Encoded { .. }) => 1,
            Some(Tail::Space { size, .. }) => {
                let fits = |size: &i64| (0..MAX_SIZE - start).contains(size);
                size.as_constant().filter(fits).unwrap_or(0)
            }
            Some(Tail::Origin { .. } | Tail::Open) | None => {
                self.region += 1;
                0
            }
        }
    }

    /// Writes the offsets that follow from the slots' sizes, and says whether any is new.
    fn store(&self, section: SectionId, program: &mut Program) -> bool {
        let (mut offset, mut moved) = (0, false);
        for slot in &self.slots {
            program.fragments[slot.fragment.index()].offset = offset;
            moved |= offset != slot.former_offset;
            offset += i64::from(slot.fixed) + slot.size;
        }
        program.sections[section.index()].size = offset;
        moved
    }
}

/// The slots to visit in this sweep, in order, and those put off to the next.
#[derive(Default)]
struct Agenda {
    /// Last first.
    planned: Vec<u32>,
    added: BinaryHeap<Reverse<u32>>,
    later: Vec<u32>,
}

impl Agenda {
    fn begin_sweep(&mut self) -> bool {
        self.later.sort_unstable_by_key(|&index| Reverse(index));
        self.later.dedup();
        std::mem::swap(&mut self.planned, &mut self.later);
        !self.planned.is_empty()
    }

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let added = self.added.peek().map(|index| index.0);
        let next = self.planned.last().copied().into_iter().chain(added).min()?;
        self.planned.pop_if(|index| *index == next);
        while self.added.peek() == Some(&Reverse(next)) {
            self.added.pop();
        }
        Some(next)
    }
}

/// Notices a LEB128 whose growth an alignment after it absorbs, which makes it shrink again, and so
/// on without end. Tables of exception handlers do this.
#[derive(Default)]
struct Bounce {
    /// How many LEB128s, and alignments that undid them, have changed in a row in this sweep.
    changes: u32,
    /// How many sweeps in a row have changed only such pairs.
    sweeps: u32,
}

impl Bounce {
    fn is_open(&self) -> bool {
        self.changes % 2 == 1
    }

    fn is_stuck(&self) -> bool {
        self.is_open() && self.sweeps >= 2
    }

    fn note(&mut self, changed: Option<&Tail>, stretch: i64) {
        match changed {
            Some(Tail::Leb128 { .. }) => self.changes += 1,
            Some(Tail::Align { .. }) if self.is_open() && stretch == 0 => self.changes += 1,
            _ => *self = Bounce::default(),
        }
    }

    fn end_sweep(&mut self, stretch: i64) {
        let has_bounced = stretch == 0 && !self.is_open() && self.changes > 0;
        *self = Bounce { changes: 0, sweeps: if has_bounced { self.sweeps + 1 } else { 0 } };
    }
}

struct Sweeper<'a, 'b> {
    section: SectionId,
    symbols: &'a Symbols,
    program: &'a Program,
    plan: &'a mut Plan<'b>,
    /// How much each slot has grown since the first guess.
    growth: PrefixSums,
    evaluator: Evaluator,
    agenda: Agenda,
    /// The slots whose sizes we cannot trace to their neighbours, to be visited in every sweep.
    watched: Vec<u32>,
    first_sweep: bool,
    /// How much this sweep has grown the section so far.
    stretch: i64,
    goes_back: bool,
    bounce: Bounce,
}

impl<'a, 'b> Sweeper<'a, 'b> {
    fn new(
        section: SectionId,
        symbols: &'a Symbols,
        program: &'a Program,
        plan: &'a mut Plan<'b>,
    ) -> Self {
        let mut agenda = Agenda::default();
        agenda.later.extend((0..plan.slots.len() as u32).rev());
        let growth = PrefixSums::zeros(plan.slots.len());
        let (evaluator, watched, bounce) = Default::default();
        let (first_sweep, stretch, goes_back) = (true, 0, false);
        Sweeper {
            section,
            symbols,
            program,
            plan,
            growth,
            evaluator,
            agenda,
            watched,
            first_sweep,
            stretch,
            goes_back,
            bounce,
        }
    }

    fn settle(&mut self) -> Result<(), Diagnostic> {
        self.aim_branches();
        let mut visits_left = FREE_VISITS + VISITS_PER_SLOT * self.plan.slots.len();
        let mut restless_sweeps = 0;
        while self.agenda.begin_sweep() {
            self.evaluator.forget();
            self.stretch = 0;
            let (mut changed, mut restless) = (None, false);
            while let Some(index) = self.agenda.next() {
                visits_left = visits_left.saturating_sub(1);
                if self.visit(index) {
                    changed = self.plan.slots[index as usize].item.or(changed);
                    restless = restless || self.watched.binary_search(&index).is_ok();
                }
            }
            self.first_sweep = false;
            self.bounce.end_sweep(self.stretch);
            restless_sweeps += usize::from(restless);
            let Some(item) = changed else { continue };
            if restless_sweeps > MAX_RESTLESS_SWEEPS || visits_left == 0 {
                let message = "this size depends on addresses that it moves, and never settles";
                return Err(Diagnostic::error(message).at(item.span));
            }
            self.agenda.later.extend(&self.watched);
        }
        Ok(())
    }

    /// Finds where each branch goes. Those that leave the section are long from the first guess on.
    fn aim_branches(&mut self) {
        for index in 0..self.plan.slots.len() {
            let size = match self.plan.slots[index].item.map(|item| &item.tail) {
                Some(Tail::Branch(branch)) if self.target_offset(branch).is_none() => {
                    branch.forms.long.size()
                }
                Some(Tail::Branch(branch)) => {
                    self.plan.slots[index].aim = self
                        .aim(branch)
                        .filter(|_| branch.forms.short.size() < branch.forms.long.size());
                    continue;
                }
                Some(&Tail::Align { power, most, .. }) => padding(self.offset(index), power, most),
                _ => continue,
            };
            self.resize(index, size);
        }
        // A branch into another section is long wherever that section's labels come to lie.
        self.evaluator.read_unsettled = false;
    }

    fn aim(&self, branch: &Branch) -> Option<(u32, u32)> {
        let (symbol, 0) = branch.target.as_symbol()? else { return None };
        let Definition::Label(label) = self.symbols[symbol].definition else { return None };
        let slot = self.program.fragment(label).rank;
        Some((slot, (self.plan.slots[slot as usize].start - self.program.offset(label)) as u32))
    }

    /// Gives a slot the size that it needs now, and says whether that is a change.
    fn visit(&mut self, index: u32) -> bool {
        let at = index as usize;
        let tail = self.plan.slots[at].item.map(|item| &item.tail);
        let size = match tail {
            Some(Tail::Branch(branch)) => self.branch_size(index, branch),
            Some(&Tail::Align { power, most, .. }) => self.align_size(at, power, most),
            Some(tail) => self.computed_size(index, tail),
            None => self.way_to_highest(index),
        };
        let growth = self.resize(at, size);
        self.stretch += growth;
        if growth != 0 {
            self.bounce.note(tail, self.stretch);
            if !self.plan.branches.is_empty() {
                self.wake_branches_across(index);
            }
        }
        if !self.first_sweep && (growth != 0 || matches!(tail, Some(Tail::Align { .. }))) {
            self.wake_next_align(index);
        }
        growth != 0
    }

    /// Padding that keeps giving back what a LEB128 takes gets one more whole step, for good.
    fn align_size(&mut self, index: usize, power: u8, most: u32) -> i64 {
        let padding = padding(self.offset(index), power, most);
        let size = self.plan.slots[index].size;
        let extra = size >> power.min(47) << power.min(47);
        padding
            + extra
            + if padding + extra < size && self.bounce.is_stuck() { 1 << power } else { 0 }
    }

    fn resize(&mut self, index: usize, size: i64) -> i64 {
        let growth = size - std::mem::replace(&mut self.plan.slots[index].size, size);
        if growth != 0 {
            self.growth.add(index, growth);
        }
        growth
    }

    fn offset(&self, index: usize) -> i64 {
        self.plan.slots[index].start + self.growth.before(index)
    }

    fn watch(&mut self, index: u32) {
        if self.first_sweep {
            self.watched.push(index);
        }
    }

    fn target_offset(&mut self, branch: &Branch) -> Option<i64> {
        let stage = Stage::Moving(self.section, Sweep { growth: &self.growth, slot: 0, lag: 0 });
        let context = Context { symbols: self.symbols, program: self.program, stage };
        local_target(branch, self.section, &mut self.evaluator, context)
    }

    /// The slot after the label that a branch counts from, through any aliases.
    fn target_slot(&self, branch: &Branch) -> Option<usize> {
        let mut target = branch.target;
        for _ in 0..MAX_ALIASES {
            match self.symbols[target.as_symbol()?.0].definition {
                Definition::Label(at) => return Some(self.program.fragment(at).rank as usize),
                Definition::Equate(value) => target = value,
                Definition::Undefined => break,
            }
        }
        None
    }

    fn branch_size(&mut self, index: u32, branch: &Branch) -> i64 {
        let at = index as usize;
        let (short, long) = (&branch.forms.short, branch.forms.long.size());
        if self.plan.slots[at].size == long {
            return long;
        }
        let (target, slot) = match self.plan.slots[at].aim {
            Some((slot, before)) => {
                (self.offset(slot as usize) - i64::from(before), Some(slot as usize))
            }
            None => {
                self.watch(index);
                let Some(target) = self.target_offset(branch) else { return long };
                (target, self.target_slot(branch))
            }
        };
        let end = self.offset(at) + short.size();
        let reaches = |target: i64| short.field.limits().contains(&target.wrapping_sub(end));
        if reaches(target) {
            return short.size();
        }
        // An alignment ahead may absorb this sweep's growth, so a target beyond one is taken to
        // have stayed where it was. The next sweep finds out.
        let region = self.plan.slots[at].region;
        let beyond_align = slot.is_some_and(|slot| self.plan.slots[slot].region > region);
        let stayed = target.wrapping_sub(self.stretch);
        if beyond_align && self.stretch > 0 && (stayed < end || reaches(stayed)) {
            self.agenda.later.push(index);
            return short.size();
        }
        self.plan.slots[at].aim = None;
        long
    }

    fn computed_size(&mut self, index: u32, tail: &Tail) -> i64 {
        let is_origin = matches!(tail, Tail::Origin { .. });
        // A LEB128 has no use for its own offset, and they come by the hundred thousand.
        let offset =
            if matches!(tail, Tail::Leb128 { .. }) { 0 } else { self.offset(index as usize) };
        let sweep = Sweep { growth: &self.growth, slot: index, lag: self.stretch };
        let stage = Stage::Moving(self.section, sweep);
        let context = Context { symbols: self.symbols, program: self.program, stage };
        let spot = Spot { section: self.section, offset };
        // A remembered equate may rest on labels that were read for an earlier slot.
        self.evaluator.read_moving &= self.evaluator.remembers();
        // An error may pass as addresses move. One that stays is reported when bytes are written.
        let size = wanted_size(tail, spot, &mut self.evaluator, context).unwrap_or(0);
        if is_origin || self.evaluator.read_moving {
            self.watch(index);
        }
        self.goes_back |=
            is_origin && self.program.options(self.section).contents == Contents::Sparse;
        size
    }

    /// A subsection whose origin went back still ends at the highest address that it reached.
    fn way_to_highest(&mut self, index: u32) -> i64 {
        if !std::mem::take(&mut self.goes_back) {
            return 0;
        }
        self.watch(index);
        let at = index as usize;
        let earlier = (0..at).rev().take_while(|&slot| self.plan.slots[slot].item.is_some());
        let highest = earlier.map(|slot| self.offset(slot)).max();
        highest.map_or(0, |highest| (highest - self.offset(at)).max(0))
    }

    /// Plans a visit to each short branch that may jump across slot `index`.
    fn wake_branches_across(&mut self, index: u32) {
        let Plan { branches, slots, reach, .. } = &*self.plan;
        let (before, after) = branches.split_at(slots[index as usize].branches as usize);
        let near = |from: Option<&(u32, i64)>, least: i64| {
            from.is_some_and(|&(_, nearest)| (nearest - least).abs() <= *reach)
        };
        let goes_past = |slot: u32| slots[slot as usize].aim.map(|(target, _)| target > index);
        let behind = before.iter().rev().take_while(|(_, least)| near(before.last(), *least));
        self.agenda
            .later
            .extend(behind.map(|&(slot, _)| slot).filter(|&slot| goes_past(slot) == Some(true)));
        if !self.first_sweep {
            let ahead = after.iter().take_while(|(_, least)| near(after.first(), *least));
            let ahead = ahead
                .map(|&(slot, _)| slot)
                .filter(|&slot| slot > index && goes_past(slot) == Some(false));
            self.agenda.added.extend(ahead.map(Reverse));
        }
    }

    /// Plans a visit to the first alignment after slot `index` that this sweep's growth upsets.
    fn wake_next_align(&mut self, index: u32) {
        let upset = self.plan.aligns.range(self.stretch.trailing_zeros() as u8 + 1..);
        let next = upset
            .filter_map(|(_, slots)| slots.get(slots.partition_point(|&slot| slot <= index)))
            .min();
        self.agenda.added.extend(next.map(|&slot| Reverse(slot)));
    }
}
