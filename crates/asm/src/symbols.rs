//! The symbol table: names, and what each stands for.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use tenon_object::SymbolAttributes;
use tenon_source::{Diagnostic, Span, nearest, shown};

use crate::numbered::{Families, Found, Numbered};
use crate::{Expr, Position, SymbolId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    Label(Position),
    /// Stands for an expression, which may name symbols that are defined later.
    Equate(Expr),
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub definition: Definition,
    /// Its definition or, while it has none, its first mention.
    pub span: Span,
    pub attributes: SymbolAttributes,
    /// Bits for the front end's own use.
    pub marks: u16,
    scope: u32,
    name_start: u32,
    name_end: u32,
}

impl Symbol {
    #[inline]
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Undefined)
    }

    /// The scope that was current when the symbol was made.
    pub fn scope(&self) -> u32 {
        self.scope
    }
}

/// A table entry. It keeps its hash so that growing the table touches no name.
#[derive(Clone, Copy)]
struct Entry {
    symbol: SymbolId,
    hash: u32,
}

#[derive(Default)]
pub struct Symbols {
    symbols: Vec<Symbol>,
    /// All names, end to end.
    names: Vec<u8>,
    /// Each listed name is in one of these.
    by_number: Families,
    by_name: HashTable<Entry>,
    scope: u32,
}

impl Symbols {
    /// Chooses the set of names that look-ups see. Scopes share nothing; the first is 0.
    pub fn enter_scope(&mut self, scope: u32) {
        self.scope = scope;
    }

    /// The symbol of this name, made undefined if this is its first mention.
    #[inline]
    pub fn intern(&mut self, name: &[u8], span: Span) -> SymbolId {
        let numbered = self.numbered(name);
        if let Some(symbol) = self.look_up(name, numbered) {
            return symbol;
        }
        let symbol = self.unlisted(name, span);
        if !numbered.is_some_and(|numbered| self.by_number.insert(numbered, symbol)) {
            let hash = self.hash(name);
            self.by_name.insert_unique(widen(hash), Entry { symbol, hash }, |e| widen(e.hash));
        }
        symbol
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.look_up(name, self.numbered(name))
    }

    #[inline]
    fn numbered(&self, name: &[u8]) -> Option<Numbered> {
        if self.scope == 0 { Numbered::of(name) } else { None }
    }

    #[inline]
    fn look_up(&self, name: &[u8], numbered: Option<Numbered>) -> Option<SymbolId> {
        match numbered.map_or(Found::Unknown, |numbered| self.by_number.find(numbered)) {
            Found::Symbol(symbol) => Some(symbol),
            Found::Nothing => None,
            Found::Unknown => self.find_hashed(name, self.hash(name)),
        }
    }

    /// A new symbol that no look-up finds. Its name, which may be empty, is for messages.
    #[inline]
    pub fn unlisted(&mut self, name: &[u8], span: Span) -> SymbolId {
        let name_start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        self.push(Symbol {
            definition: Definition::Undefined,
            span,
            attributes: SymbolAttributes::default(),
            marks: 0,
            scope: self.scope,
            name_start,
            name_end: self.names.len() as u32,
        })
    }

    /// Gives the name of `old` to an undefined copy of it. Earlier uses keep the old value.
    pub fn rebind(&mut self, old: SymbolId) -> SymbolId {
        let new = self.push(Symbol { definition: Definition::Undefined, ..self[old].clone() });
        if self.numbered(self.name(old)).is_some_and(|name| self.by_number.replace(name, old, new))
        {
            return new;
        }
        let hash = widen(self.hash(self.name(old)));
        if let Some(entry) = self.by_name.find_mut(hash, |entry| entry.symbol == old) {
            entry.symbol = new;
        }
        new
    }

    /// Defines a symbol. A second definition is an error that shows both.
    #[inline]
    pub fn define(
        &mut self,
        symbol: SymbolId,
        definition: Definition,
        span: Span,
    ) -> Result<(), Diagnostic> {
        if self[symbol].is_defined() {
            return Err(self.defined_twice(symbol, span));
        }
        self[symbol].definition = definition;
        self[symbol].span = span;
        Ok(())
    }

    #[cold]
    pub fn defined_twice(&self, symbol: SymbolId, span: Span) -> Diagnostic {
        Diagnostic::error(format!("{} is defined twice", shown(self.name(symbol))))
            .at(span)
            .also(self[symbol].span, "first defined here")
    }

    /// The error for a use of a symbol that nothing defines, with the likeliest slip.
    #[cold]
    pub fn undefined(&self, symbol: SymbolId) -> Diagnostic {
        Diagnostic::error(format!("{} is not defined", shown(self.name(symbol))))
            .did_you_mean(self.nearest_defined(symbol))
    }

    /// The defined name in the same scope that is most like that of `symbol`.
    pub fn nearest_defined(&self, symbol: SymbolId) -> Option<String> {
        let scope = self[symbol].scope;
        let defined = self.ids().filter(|&id| self[id].is_defined() && self[id].scope == scope);
        nearest(self.name(symbol), defined.map(|id| self.name(id)))
    }

    #[inline]
    pub fn name(&self, symbol: SymbolId) -> &[u8] {
        &self.names[self[symbol].name_start as usize..self[symbol].name_end as usize]
    }

    /// Every symbol, in order of first mention.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    #[inline]
    fn push(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    #[inline]
    fn hash(&self, name: &[u8]) -> u32 {
        FixedState::with_seed(self.scope.into()).hash_one(name) as u32
    }

    #[inline]
    fn find_hashed(&self, name: &[u8], hash: u32) -> Option<SymbolId> {
        let is_it = |entry: &Entry| {
            entry.hash == hash
                && self[entry.symbol].scope == self.scope
                && self.name(entry.symbol) == name
        };
        self.by_name.find(widen(hash), is_it).map(|entry| entry.symbol)
    }
}

/// The table picks a bucket by a hash's low bits and a tag by its high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, symbol: SymbolId) -> &mut Symbol {
        &mut self.symbols[symbol.index()]
    }
}
