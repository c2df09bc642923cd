//! NASM's schedule of layout: whole passes in source order, over the open tails alone.
//!
//! A pass moves each fragment as it comes to it. So a tail sees its own new address and those of
//! the labels behind it, and for a label ahead the address of the pass before. Sizes may shrink as
//! well as grow, and which of several stable layouts is reached depends on exactly this order.

use tenon_source::Diagnostic;

use crate::ids::FragmentId;
use crate::layout::MAX_SIZE;
use crate::{Builder, Tail};

/// A front end that knows what its open tails stand for.
pub trait Sizer {
    fn builder(&mut self) -> &mut Builder;

    /// The size of an open tail at `offset` into its section. They are numbered in source order.
    fn size(&mut self, index: usize, offset: i64) -> i64;
}

/// For a builder with no subsections, whose tails are all open or spaces of a constant size.
pub struct Passes {
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    /// The fragment that the tail ends, and how many finished bytes that has.
    fragment: FragmentId,
    bytes: u32,
    next: FragmentId,
    is_open: bool,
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
                let (next, is_open, size) = (item.next, size.is_none(), size.unwrap_or(0));
                steps.push(Step { fragment, bytes, next, is_open, size });
                fragment = next;
            }
        }
        steps.sort_by_key(|step| step.next);
        Passes { steps }
    }

    /// Makes one pass, and says how many fragments it moved.
    #[inline]
    pub fn run(&mut self, sizer: &mut impl Sizer) -> usize {
        let (mut index, mut moved) = (0, 0);
        for step in &mut self.steps {
            let start = sizer.builder().program.fragments[step.fragment.index()].offset;
            let offset = start + i64::from(step.bytes);
            if step.is_open {
                step.size = sizer.size(index, offset);
                index += 1;
            }
            let end = offset.saturating_add(step.size).min(MAX_SIZE);
            let next = &mut sizer.builder().program.fragments[step.next.index()];
            moved += usize::from(next.offset != end);
            next.offset = end;
        }
        moved
    }

    /// The size that the last pass gave each open tail.
    pub fn sizes(&self) -> impl Iterator<Item = i64> {
        self.steps.iter().filter(|step| step.is_open).map(|step| step.size)
    }

    /// Makes the last pass's layout the final one of every section so far.
    pub fn settle(&self, builder: &mut Builder) -> Result<(), Diagnostic> {
        for subsection in &builder.subsections {
            let size = builder.program.offset(subsection.end());
            if size >= MAX_SIZE {
                let error = Diagnostic::error("this makes the section longer than 2^48 bytes");
                let is_beyond =
                    |next: FragmentId| builder.program.fragments[next.index()].offset >= MAX_SIZE;
                let item = subsection.items.iter().find(|item| is_beyond(item.next));
                return Err(error.at(item.map(|item| item.span).unwrap_or_default()));
            }
            let section = &mut builder.program.sections[subsection.section.index()];
            (section.size, section.settled) = (size, true);
        }
        Ok(())
    }
}
