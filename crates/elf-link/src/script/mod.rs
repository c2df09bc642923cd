//! Linker scripts, version scripts and dynamic lists, as data.

mod expression;
mod glob;
mod overlay;
mod parser;
mod scanner;
mod sections;
mod versions;

use std::ops::Range;
use std::path::PathBuf;

pub use expression::{Binary, Expression, Function, Query, Unary};
pub use glob::Glob;
use hashbrown::HashSet;
use object::elf;
pub use parser::{Host, Parser};
pub use scanner::{parse_hex_bytes, parse_number};
use tenon_source::Span;

use crate::{Arch, Options};

/// All that the scripts of one link say, in the order of the command line.
#[derive(Default)]
pub struct Script {
    pub entry: Option<String>,
    pub externs: Vec<String>,
    pub arch: Option<Arch>,
    pub is_flat: bool,
    pub search_folders: Vec<PathBuf>,
    /// Whether there is a `SECTIONS` command, which replaces the usual layout.
    pub has_sections: bool,
    pub statements: Vec<Statement>,
    /// The statements that add to the usual layout, or to another script's.
    pub insertions: Vec<Insertion>,
    pub output: Option<PathBuf>,
    pub regions: Vec<Region>,
    pub segments: Option<Vec<SegmentRule>>,
    pub separations: Vec<Separation>,
    /// The anonymous ones come last, so that the others have the numbers of their places.
    pub versions: Vec<Version>,
    pub dynamic_list: Vec<SymbolPattern>,
    /// The only names that the symbol table keeps.
    pub retained_symbols: Option<HashSet<Vec<u8>>>,
}

pub struct Insertion {
    pub statements: Range<usize>,
    /// The output section before or after which they go. With none, each goes by its kind.
    pub beside: Option<String>,
    pub is_after: bool,
    pub span: Span,
}

/// `NOCROSSREFS`: none of some output sections may refer to another of some others.
pub struct Separation {
    pub from: Vec<String>,
    pub to: Vec<String>,
}

pub enum Statement {
    Command(Command),
    Section(Box<SectionRule>),
}

/// What may stand both inside an output section and outside.
pub enum Command {
    Assign(Assignment),
    /// An `Expression::Assert` whose value is not used.
    Assert(Expression, Span),
}

pub struct Assignment {
    /// A symbol, or `.` for the location counter.
    pub name: String,
    pub value: Expression,
    /// Defines the symbol only if it is wanted and nothing else defines it.
    pub is_provided: bool,
    pub is_hidden: bool,
    pub span: Span,
}

/// The description of an output section.
#[derive(Default)]
pub struct SectionRule {
    pub name: String,
    pub span: Span,
    pub address: Option<Expression>,
    pub load_address: Option<Expression>,
    pub alignment: Option<Expression>,
    pub member_alignment: Option<Expression>,
    /// Whether its load address skips as much as its address does.
    pub aligns_with_input: bool,
    pub is_no_load: bool,
    pub is_read_only: bool,
    pub is_not_allocated: bool,
    /// `ONLY_IF_RW` or `ONLY_IF_RO`: whether the inputs must be writable.
    pub only_if_writable: Option<bool>,
    pub items: Vec<Item>,
    pub region: Option<String>,
    pub load_region: Option<String>,
    pub segments: Option<Vec<String>>,
    pub overlay: Option<Overlay>,
}

/// The place of a section among those of an `OVERLAY`, which all run at one address.
#[derive(Clone, Copy)]
pub enum Overlay {
    First,
    Later,
}

pub enum Item {
    Command(Command),
    Inputs(Selection),
    /// `BYTE`, `SHORT`, `LONG` or `QUAD`, with its size.
    Data(usize, Expression),
    Fill(Fill),
}

#[derive(Clone)]
pub enum Fill {
    Bytes(Vec<u8>),
    Value(Expression),
}

/// A choice of input sections: `KEEP(*crt0.o(.text .text.*))`.
#[derive(Default)]
pub struct Selection {
    pub file: Glob,
    pub sorts_files: bool,
    pub excluded_files: Vec<Glob>,
    pub sections: Vec<SectionPattern>,
    /// The flags that a section must have, and those that it must not.
    pub flags: (u64, u64),
    pub is_kept: bool,
}

#[derive(Default)]
pub struct SectionPattern {
    pub name: Glob,
    pub excluded_files: Vec<Glob>,
    /// The outermost comes first.
    pub sorts: Vec<Sort>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// `SORT_NONE`, which holds even against `--sort-section`.
    Never,
    Name,
    Alignment,
    Priority,
}

/// A line of `MEMORY`.
pub struct Region {
    /// Its name, and then its aliases.
    pub names: Vec<String>,
    pub attributes: String,
    pub origin: Expression,
    pub length: Expression,
    pub span: Span,
}

/// A line of `PHDRS`.
pub struct SegmentRule {
    pub name: String,
    pub kind: elf::ProgramType,
    pub has_headers: bool,
    pub load_address: Option<Expression>,
    pub flags: Option<Expression>,
    pub span: Span,
}

#[derive(Default)]
pub struct Version {
    /// Empty for the anonymous version, which only chooses what is exported.
    pub name: String,
    /// Whether the symbols that no pattern matches get it.
    pub is_default: bool,
    pub parents: Vec<String>,
    pub globals: Vec<SymbolPattern>,
    pub locals: Vec<SymbolPattern>,
}

pub struct SymbolPattern {
    pub glob: Glob,
    /// Whether it stands in `extern "C++"`, and so matches the demangled name.
    pub is_demangled: bool,
}

impl Script {
    /// Adds what flags say in place of a script.
    pub fn settle(&mut self, options: &Options) {
        if options.has_default_version {
            let anonymous = self.versions.pop_if(|version| version.name.is_empty());
            let name = options.soname.as_ref().unwrap_or(&options.name).clone();
            self.versions.push(Version { name, is_default: true, ..anonymous.unwrap_or_default() });
        }
        self.versions.sort_by_key(|version| version.name.is_empty());
    }

    pub fn named_versions(&self) -> &[Version] {
        &self.versions[..self.versions.partition_point(|version| !version.name.is_empty())]
    }

    #[inline]
    pub fn retains(&self, name: &[u8]) -> bool {
        self.retained_symbols.as_ref().is_none_or(|names| names.contains(name))
    }

    pub fn rules(&self) -> impl Iterator<Item = &SectionRule> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Section(rule) => Some(&**rule),
            Statement::Command(_) => None,
        })
    }

    /// Every assignment to a symbol, and whether it stands inside an output section.
    pub fn assignments(&self) -> Vec<(&Assignment, bool)> {
        let mut all = Vec::new();
        for statement in &self.statements {
            match statement {
                Statement::Command(Command::Assign(assignment)) => all.push((assignment, false)),
                Statement::Command(Command::Assert(..)) => {}
                Statement::Section(rule) => all.extend(rule.assignments().map(|one| (one, true))),
            }
        }
        all.retain(|(assignment, _)| !assignment.moves_dot());
        all
    }

    /// The expressions that are evaluated whatever the inputs: all but those of `PROVIDE`.
    pub fn expressions(&self) -> Vec<&Expression> {
        let mut all = Vec::new();
        for statement in &self.statements {
            match statement {
                Statement::Command(command) => all.extend(command.expression()),
                Statement::Section(rule) => {
                    let heading = [&rule.address, &rule.load_address, &rule.alignment];
                    all.extend(heading.into_iter().flatten());
                    all.extend(rule.items.iter().filter_map(|item| match item {
                        Item::Command(command) => command.expression(),
                        Item::Data(_, value) | Item::Fill(Fill::Value(value)) => Some(value),
                        Item::Inputs(_) | Item::Fill(Fill::Bytes(_)) => None,
                    }));
                }
            }
        }
        all.extend(self.regions.iter().flat_map(|region| [&region.origin, &region.length]));
        all
    }
}

impl Command {
    fn expression(&self) -> Option<&Expression> {
        match self {
            Command::Assign(assignment) => (!assignment.is_provided).then_some(&assignment.value),
            Command::Assert(assertion, _) => Some(assertion),
        }
    }
}

impl Selection {
    /// The file's name, unless it is a pattern or names an archive's member.
    pub fn whole_file_name(&self) -> Option<&str> {
        str::from_utf8(self.file.text())
            .ok()
            .filter(|name| self.file.is_literal() && !name.contains(':'))
    }
}

impl Assignment {
    pub fn moves_dot(&self) -> bool {
        self.name == "."
    }
}

impl SectionRule {
    pub fn discards(&self) -> bool {
        self.name == "/DISCARD/"
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.items.iter().filter_map(|item| match item {
            Item::Command(Command::Assign(assignment)) => Some(assignment),
            _ => None,
        })
    }

    pub fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.items.iter().filter_map(|item| match item {
            Item::Inputs(selection) => Some(selection),
            _ => None,
        })
    }
}
