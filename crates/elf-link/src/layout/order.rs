//! Puts the output sections and a script's commands in one order.
//!
//! The script's own order stands. The sections that it does not mention, the orphans, go where GNU ld
//! puts them, and what `INSERT` adds comes in last.

use tenon_source::Diagnostic;

use super::usual::Class;
use super::{OutputSection, Step};
use crate::script::{Command, Insertion};
use crate::{Fallible, Link};

struct Order<'o, 'a> {
    link: &'o Link<'a>,
    outputs: &'o [OutputSection<'a>],
    steps: Vec<Step<'a>>,
}

/// `statements` has the step, if any, for each statement of the script.
pub fn steps<'a>(
    link: &Link<'a>,
    outputs: &[OutputSection<'a>],
    mut statements: Vec<Option<Step<'a>>>,
) -> Fallible<Vec<Step<'a>>> {
    let take = |insertion: &Insertion| {
        statements[insertion.statements.clone()].iter_mut().filter_map(Option::take).collect()
    };
    let inserted: Vec<_> = link.script.insertions.iter().map(take).collect();
    let mut order = Order { link, outputs, steps: statements.into_iter().flatten().collect() };
    let mut orphans: Vec<_> =
        (0..outputs.len()).filter(|&index| outputs[index].rule.is_none()).collect();
    orphans.sort_by_key(|&index| order.rank(index));
    if link.script.has_sections {
        let class = |&index: &usize| outputs[index].class(link.options);
        for alike in orphans.chunk_by(|one, other| class(one) == class(other)) {
            let at = order.place_for_orphan(alike[0]);
            order.steps.splice(at..at, alike.iter().copied().map(Step::Section));
        }
    } else {
        order.steps.splice(..0, orphans.into_iter().map(Step::Section));
    }
    for (insertion, steps) in link.script.insertions.iter().zip(inserted) {
        order.insert(insertion, steps)?;
    }
    Ok(order.steps)
}

impl<'a> Order<'_, 'a> {
    fn class(&self, index: usize) -> Class {
        self.outputs[index].class(self.link.options)
    }

    /// Under a script, code and data stay in the order of the inputs. In the usual layout notes come
    /// first, so that a core dump holds them, unless the code is to come first.
    fn rank(&self, index: usize) -> (Class, u64) {
        let (link, order) = (self.link, self.outputs[index].order_in_class());
        match self.class(index) {
            class @ (Class::Code | Class::Constant | Class::Data) if link.script.has_sections => {
                (class, 0)
            }
            Class::Note if !link.script.has_sections && !link.loads_headers() => {
                (Class::Constant, order)
            }
            class => (class, order),
        }
    }

    /// Each section's position among the steps, and its index.
    fn sections(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.steps.iter().enumerate().filter_map(|(at, step)| match *step {
            Step::Section(index) => Some((at, index)),
            _ => None,
        })
    }

    fn position_of(&self, name: &[u8]) -> Option<usize> {
        self.sections().find(|&(_, index)| self.outputs[index].name == name).map(|(at, _)| at)
    }

    fn place_for_orphan(&self, orphan: usize) -> usize {
        let class = self.class(orphan);
        if class == Class::NotLoaded {
            return self.steps.len();
        }
        let zeros = self.sections().find(|&(_, index)| self.class(index) == Class::ThreadZeros);
        if let (Class::ThreadData, Some((at, _))) = (class, zeros) {
            return at;
        }
        match self
            .namesake(class)
            .or_else(|| self.most_like(class))
            .or_else(|| self.namesake(Class::Code))
        {
            Some(at) => self.after(at),
            None => self.sections().next().map_or(self.steps.len(), |(at, _)| at),
        }
    }

    /// The script's section with the usual name for a class, or the last orphan that follows it.
    fn namesake(&self, class: Class) -> Option<usize> {
        let name: &[u8] = match class {
            Class::Code => b".text",
            Class::Constant => b".rodata",
            Class::Data => b".data",
            Class::Zeros => b".bss",
            _ => return None,
        };
        let (first, _) = self.sections().find(|&(_, index)| {
            self.outputs[index].name == name && self.outputs[index].rule.is_some()
        })?;
        let orphans = self
            .sections()
            .filter(|&(at, _)| at > first)
            .take_while(|&(_, index)| self.outputs[index].rule.is_none());
        Some(
            orphans
                .filter(|&(_, index)| self.class(index) <= class)
                .last()
                .map_or(first, |(at, _)| at),
        )
    }

    /// The last section of the same class, or else of the nearest class before it.
    fn most_like(&self, class: Class) -> Option<usize> {
        let last_up_to = |highest: Class| {
            let has_contents =
                |output: &OutputSection| output.is_emitted && !output.members.is_empty();
            let emitted = self.sections().filter(|&(_, index)| has_contents(&self.outputs[index]));
            emitted
                .map(|(at, index)| (self.class(index), at))
                .filter(|&(other, _)| other <= highest)
                .max()
        };
        let found = match class {
            Class::ThreadData | Class::ThreadZeros | Class::Relro => last_up_to(class)
                .filter(|found| found.0 > Class::Constant)
                .or(last_up_to(Class::Data)),
            Class::Interpreter | Class::Note | Class::ForLoader => {
                last_up_to(class).or(last_up_to(Class::Constant))
            }
            _ => last_up_to(class),
        };
        found.map(|(_, at)| at)
    }

    /// The position after a section and the symbols assigned after that. A move of the location
    /// counter belongs to the next section.
    fn after(&self, section: usize) -> usize {
        let Some((next, index)) = self.sections().find(|&(at, _)| at > section) else {
            return self.steps.len();
        };
        let moves_dot = |&at: &usize| matches!(self.steps[at], Step::Command(Command::Assign(assignment)) if assignment.moves_dot());
        (section..next)
            .find(moves_dot)
            .filter(|_| self.outputs[index].is_allocated())
            .unwrap_or(next)
    }

    fn insert(&mut self, insertion: &Insertion, mut steps: Vec<Step<'a>>) -> Fallible<()> {
        let first = steps.iter().find_map(|step| match *step {
            Step::Section(index) => Some(index),
            _ => None,
        });
        let last_loaded =
            || self.sections().rfind(|&(_, index)| self.outputs[index].is_allocated());
        let at =
            match insertion.beside.as_ref().map(|name| (name, self.position_of(name.as_bytes()))) {
                None => last_loaded().map_or(0, |(at, _)| self.after(at)),
                Some((_, Some(at))) if insertion.is_after => self.after(at),
                Some((_, Some(at))) => self
                    .sections()
                    .rfind(|&(other, _)| other < at)
                    .map_or(at, |(other, _)| self.after(other)),
                Some((name, None)) if self.link.script.has_sections => {
                    return Err(Diagnostic::error(format!("there is no output section {name}"))
                        .at(insertion.span));
                }
                // The usual layout has only the sections that have contents.
                Some((_, None)) => {
                    first.map_or(self.steps.len(), |index| self.place_for_orphan(index))
                }
            };
        steps.splice(..0, first.map(Step::Page));
        self.steps.splice(at..at, steps);
        Ok(())
    }
}
