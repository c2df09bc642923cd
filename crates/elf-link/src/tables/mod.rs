//! The sections that the linker makes. They belong to an object of its own, so that scripts and the
//! layout treat them like any others. Those that stay empty are left out.

mod copies;
mod dynamic;
mod dynamic_symbols;
mod got;
mod kept_relocations;
mod loader_relocations;
mod notes;
mod properties;
mod scan;
mod symbol_table;

use std::path::Path;

pub use dynamic::{dynamic_entries, write_dynamic};
pub use dynamic_symbols::{build_dynamic_symbols, write_dynamic_symbols};
pub use got::{allocate_slots, write_got, write_got_plt, write_plt};
use hashbrown::HashMap;
pub use kept_relocations::write_kept_relocations;
pub use loader_relocations::{
    packed_relocations, size_relocations, write_plt_relocations, write_relocations,
};
pub use notes::{BUILD_ID_OFFSET, build_notes, has_executable_stack};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_WRITE};
pub use properties::merge_properties;
pub use scan::{Binding, Use, scan_relocations};
pub use symbol_table::{plan_symbol_table, write_names, write_symbols};
use tenon_source::{Diagnostic, shown};

use crate::input::{FileName, Object};
use crate::sections::{Role, Section, SectionId};
use crate::symbols::{Subject, SymbolId};
use crate::{Fallible, Link};

/// In the order of the linker's own sections.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Interpreter,
    Properties,
    BuildId,
    Package,
    Hash,
    GnuHash,
    DynamicSymbols,
    DynamicNames,
    SymbolVersions,
    VersionDefinitions,
    VersionNeeds,
    Relocations,
    PltRelocations,
    PackedRelocations,
    Plt,
    /// With branch tracking, the half of each entry that calls go to.
    SecondPlt,
    IfuncPlt,
    FrameIndex,
    FramesEnd,
    Dynamic,
    Got,
    GotPlt,
    ConstantCopies,
    Copies,
    Comment,
}

/// What goes into the tables.
#[derive(Default)]
pub struct Tables {
    found: scan::Findings,
    rows: Vec<got::Slots>,
    local_rows: HashMap<(u32, u32), u32>,
    got: Vec<(got::Word, Option<Subject>)>,
    /// The index in the GOT of the pair that finds the output's thread-local block.
    tls_module: u32,
    plt: Vec<Subject>,
    ifuncs: Vec<Subject>,
    properties: properties::Properties,
    /// Whether the PLT is to work with indirect branch tracking.
    tracks_branches: bool,
    copies: Vec<SymbolId>,
    /// Each with the offset of its name.
    dynamic_symbols: Vec<(SymbolId, u32)>,
    /// The entries of `.dynamic` that name a string.
    named_entries: Vec<(elf::DynamicTag, u64)>,
    pub version_definitions: u32,
    pub version_needs: u32,
    /// How many of the loader's relocations only add the load address, and are not packed.
    relative_count: usize,
    /// Whether those in the inputs' sections may be packed, as well as those in the GOT.
    packs_sections: bool,
    symbol_parts: Vec<symbol_table::Part>,
    pub first_global: u32,
    kept: kept_relocations::KeptRelocations,
}

/// Adds the linker's own object, with every table empty.
pub fn create_tables(link: &mut Link) {
    use Table::*;
    let (word, arch) = (link.arch.word_size(), link.arch);
    let (constant, code, data) = (SHF_ALLOC, SHF_ALLOC | SHF_EXECINSTR, SHF_ALLOC | SHF_WRITE);
    let relocations = arch.choose(elf::SHT_RELA, elf::SHT_REL);
    let for_plt = if link.is_dynamic {
        arch.choose(".rela.plt", ".rel.plt")
    } else {
        arch.choose(".rela.iplt", ".rel.iplt")
    };
    let shapes = [
        (Interpreter, ".interp", elf::SHT_PROGBITS, constant, 1),
        (Properties, ".note.gnu.property", elf::SHT_NOTE, constant, word),
        (BuildId, ".note.gnu.build-id", elf::SHT_NOTE, constant, 4),
        (Package, ".note.package", elf::SHT_NOTE, constant, 4),
        (Hash, ".hash", elf::SHT_HASH, constant, word),
        (GnuHash, ".gnu.hash", elf::SHT_GNU_HASH, constant, word),
        (DynamicSymbols, ".dynsym", elf::SHT_DYNSYM, constant, word),
        (DynamicNames, ".dynstr", elf::SHT_STRTAB, constant, 1),
        (SymbolVersions, ".gnu.version", elf::SHT_GNU_VERSYM, constant, 2),
        (VersionDefinitions, ".gnu.version_d", elf::SHT_GNU_VERDEF, constant, word),
        (VersionNeeds, ".gnu.version_r", elf::SHT_GNU_VERNEED, constant, word),
        (Relocations, arch.choose(".rela.dyn", ".rel.dyn"), relocations, constant, word),
        (PltRelocations, for_plt, relocations, constant, word),
        (PackedRelocations, ".relr.dyn", elf::SHT_RELR, constant, word),
        (Plt, ".plt", elf::SHT_PROGBITS, code, 16),
        (SecondPlt, ".plt.sec", elf::SHT_PROGBITS, code, 16),
        (IfuncPlt, ".iplt", elf::SHT_PROGBITS, code, 16),
        (FrameIndex, ".eh_frame_hdr", elf::SHT_PROGBITS, constant, 4),
        (FramesEnd, ".eh_frame", elf::SHT_PROGBITS, constant, 1),
        (Dynamic, ".dynamic", elf::SHT_DYNAMIC, data, word),
        (Got, ".got", elf::SHT_PROGBITS, data, word),
        (GotPlt, ".got.plt", elf::SHT_PROGBITS, data, word),
        (ConstantCopies, ".data.rel.ro", elf::SHT_PROGBITS, data, 1),
        (Copies, ".dynbss", elf::SHT_NOBITS, data, 1),
        (Comment, ".comment", elf::SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1),
    ];
    let mut object = Object::empty(FileName { path: Path::new("<linker>"), member: None });
    for (table, name, kind, flags, alignment) in shapes {
        debug_assert_eq!(table as usize, object.contents.sections.len());
        let mut section = Section::new(name.as_bytes(), kind, flags, alignment);
        section.role = Role::Table(table);
        object.contents.sections.push(section);
    }
    link.objects.push(object);
}

/// Sizes the index of the unwind table, and ends that table with a zero where something walks it.
pub fn size_frame_tables(link: &mut Link) {
    let count: usize = link.objects.iter().map(|object| object.contents.frame_count()).sum();
    let is_indexed = link.options.eh_frame_header && count > 0;
    if is_indexed {
        link.table_mut(Table::FrameIndex).size = 12 + 8 * count as u64;
    }
    if is_indexed || link.objects.iter().any(|object| object.contents.ends_frames) {
        link.table_mut(Table::FramesEnd).set_data(&[0; 4]);
    }
}

/// A script may throw away what only the loader reads, but not what the code itself refers to.
pub fn check_kept(link: &Link) -> Fallible<()> {
    let needed = [
        Table::Plt,
        Table::SecondPlt,
        Table::IfuncPlt,
        Table::Got,
        Table::ConstantCopies,
        Table::Copies,
    ];
    let uses_base =
        link.tables.found.uses_got || !link.tables.plt.is_empty() || !link.tables.ifuncs.is_empty();
    let mut sections =
        needed.into_iter().chain(uses_base.then_some(Table::GotPlt)).map(|table| link.table(table));
    sections.find(|section| section.size > 0 && !section.is_live()).map_or(Ok(()), |lost| {
        Err(Diagnostic::error(format!(
            "the script discards {}, which the code needs",
            shown(lost.name)
        )))
    })
}

impl<'a> Link<'a> {
    #[inline]
    pub fn table_id(&self, table: Table) -> SectionId {
        SectionId { file: self.objects.len() as u32 - 1, index: table as u32 }
    }

    #[inline]
    /// Whether the linker has a table of this name, though it may be empty.
    pub fn is_table(&self, name: &[u8]) -> bool {
        let own = &self.objects[self.table_id(Table::Got).file as usize];
        own.sections().iter().any(|section| section.name == name)
    }

    pub fn table(&self, table: Table) -> &Section<'a> {
        self.section(self.table_id(table))
    }

    pub fn table_mut(&mut self, table: Table) -> &mut Section<'a> {
        self.section_mut(self.table_id(table))
    }

    /// Zero for a table that is left out.
    #[inline]
    pub fn table_address(&self, table: Table) -> u64 {
        self.address_in(self.table(table), 0).unwrap_or(0)
    }

    pub fn has_table(&self, table: Table) -> bool {
        self.table(table).is_live() && self.table(table).size > 0
    }

    fn fill_table(&mut self, table: Table, bytes: Vec<u8>) {
        let bytes = self.store.keep(bytes);
        self.table_mut(table).set_data(bytes);
    }

    /// The size of the entries in a section that the linker has made, or 0.
    pub fn own_entry_size(&self, id: SectionId) -> u64 {
        let encoder = self.arch.encoder();
        let Role::Table(table) = self.section(id).role else { return 0 };
        match table {
            Table::Comment => 1,
            Table::SymbolVersions => 2,
            Table::Hash => 4,
            // On x86-64 it has words of two sizes.
            Table::GnuHash => self.arch.choose(0, 4),
            Table::Plt | Table::SecondPlt => crate::x86::PLT_ENTRY_SIZE,
            Table::DynamicSymbols => encoder.sym_size(),
            Table::Relocations | Table::PltRelocations => encoder.rel_size(self.arch.is_rela()),
            Table::Dynamic => encoder.dyn_size(),
            Table::Got | Table::GotPlt | Table::PackedRelocations => self.arch.word_size(),
            _ => 0,
        }
    }

    fn push_word(&self, out: &mut Vec<u8>, value: u64) {
        out.extend_from_slice(&value.to_le_bytes()[..self.arch.word_size() as usize]);
    }
}

/// A string table that is being built.
pub struct Strings(pub Vec<u8>);

impl Default for Strings {
    fn default() -> Strings {
        Strings(vec![0])
    }
}

impl Strings {
    pub fn add(&mut self, text: &[u8]) -> u32 {
        let offset = self.0.len() as u32;
        self.0.extend_from_slice(text);
        self.0.push(0);
        offset
    }
}
