//! A machine's registers and memories.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span, grouped};

use super::twice;
use crate::partial::graph::TermId;
use crate::partial::{Purpose, Refusal, Shape, Walked, Walker};
use crate::syntax::semantics::{Class, Storage};
use crate::syntax::{Name, NodeId};
use crate::{Int, Program};

/// The registers are numbered from 0, and this one is `pc`.
pub(crate) const COUNTER: u16 = 0;
pub(crate) const MAX_REGISTERS: u64 = 1 << 14;
const MAX_MEMORIES: usize = 16;
const MAX_CELLS: u64 = 1 << 32;

#[derive(Default)]
pub(crate) struct State {
    /// In the order of their declarations.
    pub stores: Vec<Store>,
    by_name: HashMap<Name, usize>,
    /// How many registers there are besides `pc`.
    pub registers: u16,
}

/// A register, an array of them, or a memory.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub class: Class,
    pub name: Name,
    pub span: Span,
    /// The number of its first register, or its place among the memories.
    pub number: u16,
    /// How many elements it has, if it takes an index.
    pub count: Option<u64>,
    pub bits: u32,
    pub start: Option<u64>,
}

impl State {
    pub fn find(&self, name: Name) -> Option<Store> {
        self.by_name.get(&name).map(|&index| self.stores[index])
    }

    pub fn of_class(&self, class: Class) -> impl Iterator<Item = &Store> {
        self.stores.iter().filter(move |store| store.class == class)
    }

    pub fn counter(&self) -> &Store {
        self.of_class(Class::Counter).next().expect("a machine without one is refused")
    }

    /// The most that `pc` holds.
    pub fn last_address(&self) -> u64 {
        u64::MAX >> (64 - self.counter().bits)
    }

    pub(super) fn declare(
        &mut self,
        program: &Program,
        storage: &Storage,
    ) -> Result<(), Diagnostic> {
        let Storage { class, name, span, .. } = *storage;
        if let Some(earlier) = self.find(name) {
            return Err(twice(program, name, span, earlier.span));
        }
        let within = |node, most: u64, what: &str| {
            let value = constant(program, node)?;
            value.to_u64().filter(|value| (1..=most).contains(value)).ok_or_else(|| {
                let message = format!("{what} is from 1 to {}, and this is {value}", grouped(most));
                Diagnostic::error(message).at(program.tree.span(node))
            })
        };
        let bits = within(storage.bits, 64, "a number of bits")? as u32;
        let (most, what) = match class {
            Class::Memory => (MAX_CELLS, "a memory's number of cells"),
            _ => (MAX_REGISTERS, "a number of registers"),
        };
        let count = storage.count.map(|node| within(node, most, what)).transpose()?;
        let start = storage.start.map(|node| constant(program, node)).transpose()?;
        let start = start.and_then(|start| start.slice(0, bits).to_u64());
        let number = self.number(class, count.unwrap_or(1)).map_err(|error| error.at(span))?;
        self.by_name.insert(name, self.stores.len());
        self.stores.push(Store { class, name, span, number, count, bits, start });
        Ok(())
    }

    fn number(&mut self, class: Class, count: u64) -> Result<u16, Diagnostic> {
        match class {
            Class::Counter => Ok(COUNTER),
            Class::Memory => match self.of_class(Class::Memory).count() {
                MAX_MEMORIES => Err(Diagnostic::error("a machine has at most 16 memories")),
                number => Ok(number as u16),
            },
            Class::Register if u64::from(self.registers) + count > MAX_REGISTERS => {
                let error = Diagnostic::error("a machine has at most 16,384 registers");
                Err(error.help("a large array can be a `mem`"))
            }
            Class::Register => {
                self.registers += count as u16;
                Ok(self.registers + 1 - count as u16)
            }
        }
    }

    pub(super) fn check_whole(&self) -> Result<(), Diagnostic> {
        let needs = [
            (Class::Memory, "memory", ";> mem m[65536]: 8"),
            (Class::Counter, "program counter", ";> pc: 16"),
        ];
        let missing = needs.iter().find(|need| self.of_class(need.0).next().is_none());
        missing.map_or(Ok(()), |(_, what, example)| {
            let error = Diagnostic::error(format!("the machine has no {what}"));
            let error = error.at(self.stores.first().map_or(Span::default(), |store| store.span));
            Err(error.help(format!("declare one outside the rules, as in `{example}`")))
        })
    }
}

/// For expressions over the program's symbols, in which nothing is unknown but `$`.
struct Declaring;

fn constant(program: &Program, node: NodeId) -> Result<Int, Diagnostic> {
    let mut walker = Walker::new(program, Declaring);
    let value = match walker.value(node) {
        Ok(Shape::Number(term, _) | Shape::Truth(term)) => walker.graph.known(term).cloned(),
        Err(Refusal::Error(error)) => return Err(error),
        _ => None,
    };
    let error = || Diagnostic::error("this is not a constant of a usable size");
    value.ok_or_else(|| error().at(program.tree.span(node)))
}

impl Purpose for Declaring {
    fn address(walker: &mut Walker<Self>) -> TermId {
        walker.graph.unknown(crate::partial::graph::Width::ANY)
    }

    fn require(_: &mut Walker<Self>, _: TermId, otherwise: Diagnostic) -> Walked<()> {
        Err(Refusal::Error(otherwise))
    }

    fn choose(_: &mut Walker<Self>, _: TermId, _: [NodeId; 2]) -> Walked {
        Err(Refusal::Impossible)
    }

    fn special(_: &mut Walker<Self>, _: NodeId) -> Option<Walked> {
        None
    }
}
