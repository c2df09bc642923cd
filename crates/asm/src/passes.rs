//! NASM's schedule of layout: whole passes in source order, over the open tails alone.
//!
//! A pass moves each fragment as it comes to it. So a tail sees its own new address and those of
//! the labels behind it, and for a label ahead the address of the pass before. Sizes may shrink as
//! well as grow, and which of several stable layouts is reached depends on exactly this order.

use tenon_source::Diagnostic;

use crate::ids::FragmentId;
use crate::layout::{MAX_SIZE, too_long};
use crate::{Builder, Position, Tail};

/// A front end that knows what its open tails stand for.
pub trait Sizer {
    fn builder(&mut self) -> &mut Builder;

    /// The size of an open tail at `offset` into its section. They are numbered in source order.
    fn size(&mut self, index: usize, offset: i64) -> i64;

    /// What the size of an open tail depends on from now on, beside its own offset.
    fn needs(&mut self, index: usize) -> Needs;
}

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Label(Position),
    Anything,
}

/// For a builder with no subsections, whose tails are all open or spaces of a constant size.
pub struct Passes {
    steps: Vec<Step>,
    /// For each step, the last fragment that it or a step before it depends on.
    horizons: Vec<FragmentId>,
    /// The first fragment that the last pass moved.
    first_moved: FragmentId,
}

#[derive(Clone, Copy)]
struct Step {
    /// The fragment that the tail ends, and how many finished bytes that has.
    fragment: FragmentId,
    bytes: u32,
    next: FragmentId,
    /// Its number, if the tail is open.
    index: Option<u32>,
    size: i64,
}

impl Passes {
    pub fn new(builder: &Builder) -> Passes {
        let (fragments, mut steps) = (&builder.program.fragments, Vec::new());
        for subsection in &builder.subsections {
            let mut fragment = subsection.first;
            for item in &subsection.items {
                let bytes = fragments[item.next.index()].start - fragments[fragment.index()].start;
                let size = match item.tail {
                    Tail::Space { size, .. } => size.as_constant(),
                    _ => None,
                };
                let (next, index, size) =
                    (item.next, size.is_none().then_some(0), size.unwrap_or(0));
                steps.push(Step { fragment, bytes, next, index, size });
                fragment = next;
            }
        }
        steps.sort_by_key(|step| step.next);
        let indices = steps.iter_mut().filter_map(|step| step.index.as_mut());
        (0..).zip(indices).for_each(|(number, index)| *index = number);
        Passes { steps, horizons: Vec::new(), first_moved: FragmentId(0) }
    }

    /// Lets later passes start at the first tail that anything has moved for. A large program
    /// settles from its start on, a little further in each of hundreds of passes.
    pub fn skip_settled(&mut self, sizer: &mut impl Sizer) {
        let mut horizon = FragmentId(0);
        for step in &self.steps {
            let needed =
                match step.index.map_or(Needs::Nothing, |index| sizer.needs(index as usize)) {
                    Needs::Nothing => step.next,
                    Needs::Label(label) => label.fragment.max(step.next),
                    Needs::Anything => FragmentId(u32::MAX),
                };
            horizon = horizon.max(needed);
            self.horizons.push(horizon);
        }
    }

    /// Makes one pass, and says how many fragments it moved.
    #[inline]
    pub fn run(&mut self, sizer: &mut impl Sizer) -> usize {
        let first = self.horizons.partition_point(|&horizon| horizon < self.first_moved);
        let (mut moved, mut first_moved) = (0, FragmentId(u32::MAX));
        for step in &mut self.steps[first..] {
            let start = sizer.builder().program.fragments[step.fragment.index()].offset;
            let offset = start + i64::from(step.bytes);
            if let Some(index) = step.index {
                step.size = sizer.size(index as usize, offset);
            }
            let end = offset.saturating_add(step.size).min(MAX_SIZE);
            let next = &mut sizer.builder().program.fragments[step.next.index()];
            if next.offset != end {
                (moved, first_moved) = (moved + 1, first_moved.min(step.next));
            }
            next.offset = end;
        }
        self.first_moved = first_moved;
        moved
    }

    /// The size that the last pass gave each open tail.
    pub fn sizes(&self) -> impl Iterator<Item = i64> {
        self.steps.iter().filter(|step| step.index.is_some()).map(|step| step.size)
    }

    /// Makes the last pass's layout the final one of every section so far.
    pub fn settle(&self, builder: &mut Builder) -> Result<(), Diagnostic> {
        for subsection in &builder.subsections {
            let size = builder.program.offset(subsection.end());
            if size >= MAX_SIZE {
                let is_beyond =
                    |next: FragmentId| builder.program.fragments[next.index()].offset >= MAX_SIZE;
                let item = subsection.items.iter().find(|item| is_beyond(item.next));
                return Err(too_long().at(item.map(|item| item.span).unwrap_or_default()));
            }
            let section = &mut builder.program.sections[subsection.section.index()];
            (section.size, section.settled) = (size, true);
        }
        Ok(())
    }
}
