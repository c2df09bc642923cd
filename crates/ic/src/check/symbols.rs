//! The symbol tables: one for the program, and one for each class, method and block.
//!
//! A look-up never walks the chain of tables. A class's table holds a copy of what it inherits, and
//! each word knows its innermost local, which the end of a block puts back as it was.

use std::ops::Range;

use foldhash::HashMap;
use tenon_source::Span;

use crate::syntax::tree::{Name, Tree};
use crate::{ClassId, FieldId, LocalId, MethodId};

/// An index into the `declared` of the [`Symbols`].
pub type SymbolId = u32;
/// An index into their `tables`.
pub type TableId = u32;

pub const PROGRAM_TABLE: TableId = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entity {
    Class(ClassId),
    Field(FieldId),
    Method(MethodId),
    BuiltIn(usize),
    Local(MethodId, LocalId),
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub entity: Entity,
    pub span: Span,
    pub table: TableId,
}

pub struct Table {
    /// The class or method whose table it is. The program and a block have none.
    pub owner: Option<Entity>,
    pub parent: Option<TableId>,
    pub span: Span,
}

pub struct ClassSymbols<'a> {
    pub table: TableId,
    /// With those that it inherits.
    pub members: HashMap<&'a str, SymbolId>,
    /// Its number in a preorder walk of the hierarchy, then those of all its subclasses.
    pub family: Range<u32>,
}

pub struct Symbols<'a> {
    pub declared: Vec<Symbol<'a>>,
    pub tables: Vec<Table>,
    /// They are noted only for an editor.
    pub uses: Option<Vec<(Span, SymbolId)>>,
    pub classes: Vec<ClassSymbols<'a>>,
    pub class_names: HashMap<&'a str, SymbolId>,
    /// For each word.
    innermost_locals: Vec<Option<SymbolId>>,
    /// The word of each local in sight, and the local that it hides.
    hidden: Vec<(usize, Option<SymbolId>)>,
}

impl<'a> Symbols<'a> {
    pub fn new(tree: &Tree, whole_file: Span, notes_uses: bool) -> Self {
        Symbols {
            declared: Vec::new(),
            tables: vec![Table { owner: None, parent: None, span: whole_file }],
            uses: notes_uses.then(Vec::new),
            classes: Vec::new(),
            class_names: HashMap::default(),
            innermost_locals: vec![None; tree.words.len()],
            hidden: Vec::new(),
        }
    }

    pub fn add_table(&mut self, owner: Option<Entity>, parent: TableId, span: Span) -> TableId {
        self.tables.push(Table { owner, parent: Some(parent), span });
        self.tables.len() as TableId - 1
    }

    pub fn add(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.declared.push(symbol);
        self.declared.len() as SymbolId - 1
    }

    pub fn get(&self, id: SymbolId) -> Symbol<'a> {
        self.declared[id as usize]
    }

    /// Notes that `name` stands for a symbol, and gives that.
    pub fn used(&mut self, name: Name, id: SymbolId) -> Symbol<'a> {
        if let Some(uses) = &mut self.uses {
            uses.push((name.span, id));
        }
        self.get(id)
    }

    pub fn member(&self, class: ClassId, name: &str) -> Option<SymbolId> {
        self.classes[class.index()].members.get(name).copied()
    }

    pub fn members(&self, class: ClassId) -> impl Iterator<Item = Symbol<'a>> {
        self.classes[class.index()].members.values().map(|&id| self.get(id))
    }

    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.classes[ancestor.index()].family.contains(&self.classes[class.index()].family.start)
    }

    pub fn local(&self, name: Name) -> Option<SymbolId> {
        self.innermost_locals[name.word as usize]
    }

    pub fn locals(&self) -> impl Iterator<Item = Symbol<'a>> {
        self.hidden.iter().filter_map(|&(word, _)| Some(self.get(self.innermost_locals[word]?)))
    }

    pub fn add_local(&mut self, name: Name, symbol: Symbol<'a>) {
        let (word, id) = (name.word as usize, self.add(symbol));
        self.hidden.push((word, self.innermost_locals[word].replace(id)));
    }

    pub fn locals_in_sight(&self) -> usize {
        self.hidden.len()
    }

    /// Ends the scope of all but the first `count` locals in sight.
    pub fn keep_locals(&mut self, count: usize) {
        for (word, hidden) in self.hidden.drain(count..).rev() {
            self.innermost_locals[word] = hidden;
        }
    }
}
