//! The global symbols: one entry for each name, shared by every file that mentions it.

mod assigned;
mod computed;
mod exports;
mod resolve;
mod values;

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

pub use computed::{Anchor, Computed, define_computed};
pub use exports::{FIRST_VERSION, choose_exports};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use object::elf;
pub use resolve::{choose_groups, resolve};
pub use values::{Subject, assign_addresses};

use crate::NONE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);

impl SymbolId {
    /// Stands in for a name that is not in the table yet.
    pub const PENDING: SymbolId = SymbolId(NONE);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

bitflags::bitflags! {
    /// What is known of a symbol. Threads add marks at the same time, and none is taken away.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// An object that is loaded defines it, so no archive need.
        const IN_OBJECT = 1 << 0;
        const REFERENCED = 1 << 1;
        const STRONGLY_REFERENCED = 1 << 2;
        /// A shared library uses it or defines it.
        const IN_LIBRARY = 1 << 3;
        const HIDDEN = 1 << 4;
        const PROTECTED = 1 << 5;

        const UNDEFINED = 1 << 6;
        /// Its value stays the same wherever the output is loaded.
        const ABSOLUTE = 1 << 7;
        const FUNCTION = 1 << 8;
        /// A function of the output whose address another function chooses at start-up.
        const IFUNC = 1 << 9;
        const TLS = 1 << 10;
        const EXPORTED = 1 << 11;
        /// The loader decides what it means.
        const PREEMPTIBLE = 1 << 12;
        /// It is defined in a section that is not in the output.
        const DISCARDED = 1 << 13;
        /// A version script or `--exclude-libs` keeps it inside the output.
        const LOCAL = 1 << 14;
        /// An object that is loaded defines it as more than a common symbol.
        const HAS_CONTENTS = 1 << 15;

        /// With none of these, a symbol is just a place in the output.
        const SPECIAL = Self::UNDEFINED.bits() | Self::ABSOLUTE.bits() | Self::IFUNC.bits()
            | Self::TLS.bits() | Self::PREEMPTIBLE.bits() | Self::DISCARDED.bits();

        const NEEDS_GOT = 1 << 16;
        const NEEDS_PLT = 1 << 17;
        /// Its PLT entry is its address, for the whole process.
        const NEEDS_ADDRESS = 1 << 18;
        const NEEDS_COPY = 1 << 19;
        const NEEDS_TP_OFFSET = 1 << 20;
        const NEEDS_TLS_INDEX = 1 << 21;
        const NEEDS_TLS_DESCRIPTOR = 1 << 22;
        const NEEDS_IMPORT = 1 << 23;
        const NEEDS = 0xff << 16;

        /// A shared library defines it, but is not where the output takes it from.
        const FROM_LIBRARY = 1 << 24;
        /// Its definition is weak.
        const WEAK = 1 << 25;
        /// A process has one definition of it, however its libraries are bound.
        const UNIQUE = 1 << 26;
        const VARIABLE = 1 << 27;
        /// A stricter kind of `HIDDEN`, which comes with it.
        const INTERNAL = 1 << 28;

        const TYPE = Self::FUNCTION.bits() | Self::VARIABLE.bits() | Self::TLS.bits();
    }
}

impl Marks {
    #[inline]
    pub fn of_visibility(visibility: elf::SymbolVisibility) -> Marks {
        match visibility {
            elf::STV_DEFAULT => Marks::empty(),
            elf::STV_PROTECTED => Marks::PROTECTED,
            elf::STV_INTERNAL => Marks::HIDDEN | Marks::INTERNAL,
            _ => Marks::HIDDEN,
        }
    }

    /// The strictest that any file has asked for.
    pub fn visibility(self) -> elf::SymbolVisibility {
        match self {
            _ if self.contains(Marks::INTERNAL) => elf::STV_INTERNAL,
            _ if self.contains(Marks::HIDDEN) => elf::STV_HIDDEN,
            _ if self.contains(Marks::PROTECTED) => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        }
    }
}

pub struct Symbol<'a> {
    /// Without `@@VERSION`, but with `@VERSION`, which makes another symbol.
    pub name: &'a [u8],
    /// The best definition so far, packed so that the best is the least.
    claim: AtomicU64,
    marks: AtomicU32,
    /// The first object with a COMDAT group of this name.
    group_owner: AtomicU32,
    /// Which of its object's sections holds it, or `NONE`.
    pub section: u32,
    /// Its row among the entries of the GOT and the PLT, or `NONE`.
    pub slots: u32,
    /// What `.gnu.version` says of it.
    pub version: u16,
    /// What a reference to it yields, once the layout is done.
    pub address: u64,
}

/// How strong a definition is. Among equals, that of the first file wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Computed,
    Strong,
    Common,
    Weak,
    Shared,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definition {
    None,
    /// The index of an object, and that of the symbol in its table.
    Object(u32, u32),
    Library(u32, u32),
    Computed(u32),
}

fn claim(rank: Rank, file: u32, index: u32) -> u64 {
    (rank as u64) << 60 | u64::from(file) << 32 | u64::from(index)
}

impl Symbol<'_> {
    #[inline]
    pub fn marks(&self) -> Marks {
        Marks::from_bits_retain(self.marks.load(Relaxed))
    }

    #[inline]
    pub fn mark(&self, marks: Marks) {
        // Most marks are there already, and a read leaves the cache line shared.
        if !self.marks().contains(marks) {
            self.marks.fetch_or(marks.bits(), Relaxed);
        }
    }

    #[inline]
    pub fn definition(&self) -> Definition {
        let claim = self.claim.load(Relaxed);
        let (file, index) = ((claim >> 32) as u32 & 0x0fff_ffff, claim as u32);
        match claim >> 60 {
            rank if rank == Rank::Computed as u64 => Definition::Computed(index),
            rank if rank < Rank::Shared as u64 => Definition::Object(file, index),
            rank if rank == Rank::Shared as u64 => Definition::Library(file, index),
            _ => Definition::None,
        }
    }

    pub fn group_owner(&self) -> u32 {
        self.group_owner.load(Relaxed)
    }
}

/// A name with its hash, which any thread can work out.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a [u8],
    hash: u32,
}

impl<'a> Name<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Name<'a> {
        Name { text, hash: foldhash::fast::FixedState::default().hash_one(text) as u32 }
    }

    /// A definition of `name@@VERSION` is one of `name`.
    #[inline]
    pub fn of_definition(text: &'a [u8]) -> Name<'a> {
        match split_version(text) {
            Some((plain, [b'@', ..])) => Name::new(plain),
            _ => Name::new(text),
        }
    }
}

/// What stands before the first `@` of a name, and what after.
#[inline]
pub fn split_version(name: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(b'@', name).map(|at| (&name[..at], &name[at + 1..]))
}

#[derive(Default)]
pub struct Symbols<'a> {
    /// Each entry keeps its hash, so that neither a miss nor growth reads a name.
    table: HashTable<(u32, SymbolId)>,
    pub all: Vec<Symbol<'a>>,
}

/// The table takes its bucket from the low bits and its tag from the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<'a> Symbols<'a> {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.table.reserve(more, |entry| spread(entry.0));
        self.all.reserve(more);
    }

    #[inline]
    pub fn find(&self, name: Name) -> Option<SymbolId> {
        let is_same =
            |&(hash, id): &(u32, SymbolId)| hash == name.hash && self[id].name == name.text;
        self.table.find(spread(name.hash), is_same).map(|entry| entry.1)
    }

    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<SymbolId> {
        self.find(Name::new(name.as_ref()))
    }

    pub fn add(&mut self, name: &'a [u8]) -> SymbolId {
        self.intern(Name::new(name))
    }

    #[inline]
    pub fn intern(&mut self, name: Name<'a>) -> SymbolId {
        let Symbols { table, all } = self;
        let is_same =
            |&(hash, id): &(u32, SymbolId)| hash == name.hash && all[id.index()].name == name.text;
        match table.entry(spread(name.hash), is_same, |entry| spread(entry.0)) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let id = SymbolId(all.len() as u32);
                entry.insert((name.hash, id));
                all.push(Symbol {
                    name: name.text,
                    claim: u64::MAX.into(),
                    marks: 0.into(),
                    group_owner: NONE.into(),
                    section: NONE,
                    slots: NONE,
                    version: 1,
                    address: 0,
                });
                id
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol<'a>)> {
        (0..).map(SymbolId).zip(&self.all)
    }

    /// The symbols that have any of `marks`.
    pub fn with(&self, marks: Marks) -> Vec<SymbolId> {
        self.iter()
            .filter(|(_, symbol)| symbol.marks().intersects(marks))
            .map(|(id, _)| id)
            .collect()
    }
}

impl<'a> Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.all[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.all[id.index()]
    }
}
