//! Labels, constants and functions. Each leading dot nests a name under the one before.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use tenon_source::Span;

use crate::fault::{Outcome, Stop};
use crate::syntax::Name;
use crate::{BankId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Label,
    Constant,
    Function,
}

pub struct Symbol {
    pub kind: SymbolKind,
    pub parent: Option<SymbolId>,
    /// How many dots it was declared with.
    pub depth: u16,
    pub span: Span,
    pub bank: BankId,
    /// Whether symbol files leave it out.
    pub is_hidden: bool,
    pub(crate) name: Name,
    pub(crate) outcome: Outcome,
    /// Whether it has its last value, whatever the layout.
    pub(crate) is_fixed: bool,
    /// When, by layout's clock, its value last changed.
    pub(crate) changed: u64,
}

impl Symbol {
    pub(crate) fn new(name: Name, kind: SymbolKind, span: Span) -> Symbol {
        Symbol {
            kind,
            parent: None,
            depth: 0,
            span,
            bank: BankId::USUAL,
            is_hidden: false,
            name,
            outcome: Err(Stop::Unknown),
            is_fixed: false,
            changed: 0,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        self.outcome.as_ref().ok()
    }
}

#[derive(Default)]
pub(crate) struct Symbols {
    /// In the order of their declarations.
    pub all: Vec<Symbol>,
    /// By the number of the name.
    outermost: Vec<Option<SymbolId>>,
    nested: HashMap<(SymbolId, Name), SymbolId>,
}

impl Symbols {
    #[inline]
    pub fn find(&self, parent: Option<SymbolId>, name: Name) -> Option<SymbolId> {
        match parent {
            None => *self.outermost.get(name.0 as usize)?,
            Some(parent) => self.nested.get(&(parent, name)).copied(),
        }
    }

    /// Adds a symbol whose name is free.
    pub fn add(&mut self, symbol: Symbol) -> SymbolId {
        let (id, name) = (SymbolId(self.all.len() as u32), symbol.name);
        match symbol.parent {
            Some(parent) => _ = self.nested.insert((parent, name), id),
            None => {
                self.outermost.resize(self.outermost.len().max(name.0 as usize + 1), None);
                self.outermost[name.0 as usize] = Some(id);
            }
        }
        self.all.push(symbol);
        id
    }

    /// What a name with so many dots nests under, when `latest` was the last to be declared.
    #[inline]
    pub fn scope(&self, latest: Option<SymbolId>, dots: u32) -> Option<SymbolId> {
        let mut outward = std::iter::successors(latest, |&inner| self[inner].parent);
        outward.find(|&symbol| u32::from(self[symbol].depth) + 1 == dots)
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.all[symbol.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, symbol: SymbolId) -> &mut Symbol {
        &mut self.all[symbol.0 as usize]
    }
}
