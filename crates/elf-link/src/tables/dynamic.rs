//! `.dynamic`, which tells the loader where everything else is.

use object::elf::{self, DynamicTag};

use super::Table;
use crate::options::Symbolic;
use crate::{Kind, Link};

const ARRAYS: [(&[u8], elf::SectionType, DynamicTag, DynamicTag); 3] = [
    (b".preinit_array", elf::SHT_PREINIT_ARRAY, elf::DT_PREINIT_ARRAY, elf::DT_PREINIT_ARRAYSZ),
    (b".init_array", elf::SHT_INIT_ARRAY, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
    (b".fini_array", elf::SHT_FINI_ARRAY, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
];

/// Which entries there are does not depend on any address.
pub fn dynamic_entries(link: &Link) -> Vec<(DynamicTag, u64)> {
    let mut entries = link.tables.named_entries.clone();
    for (tag, name) in [elf::DT_INIT, elf::DT_FINI].into_iter().zip(link.init_and_fini()) {
        let id = link.symbols.get(name).filter(|&id| link.is_defined_here(id));
        entries.extend(id.map(|id| (tag, link.symbols[id].address)));
    }
    for (name, kind, start, size) in ARRAYS {
        // A script may make several of one type, and the loader takes only one.
        let arrays = link.outputs.iter().filter(|output| output.kind == kind && output.index != 0);
        if let Some(output) = arrays.min_by_key(|output| output.name != name) {
            entries.extend([(start, output.address), (size, output.size)]);
        }
    }
    add_tables(link, &mut entries);
    add_flags(link, &mut entries);
    entries.push((elf::DT_NULL, 0));
    entries
}

fn add_tables(link: &Link, entries: &mut Vec<(DynamicTag, u64)>) {
    let mut add = |table, tag, more: &[(DynamicTag, u64)]| {
        if link.has_table(table) {
            entries.push((tag, link.table_address(table)));
            entries.extend(more);
        }
    };
    let (size, entry_size) =
        (|table| link.table(table).size, |table| link.entry_size(link.table_id(table)));
    let [start, total, each, relative] = link.arch.choose(
        [elf::DT_RELA, elf::DT_RELASZ, elf::DT_RELAENT, elf::DT_RELACOUNT],
        [elf::DT_REL, elf::DT_RELSZ, elf::DT_RELENT, elf::DT_RELCOUNT],
    );
    let (tables, plain, packed) = (&link.tables, Table::Relocations, Table::PackedRelocations);
    add(Table::Hash, elf::DT_HASH, &[]);
    add(Table::GnuHash, elf::DT_GNU_HASH, &[]);
    add(Table::DynamicNames, elf::DT_STRTAB, &[(elf::DT_STRSZ, size(Table::DynamicNames))]);
    add(
        Table::DynamicSymbols,
        elf::DT_SYMTAB,
        &[(elf::DT_SYMENT, entry_size(Table::DynamicSymbols))],
    );
    add(Table::GotPlt, elf::DT_PLTGOT, &[]);
    add(
        Table::PltRelocations,
        elf::DT_JMPREL,
        &[(elf::DT_PLTRELSZ, size(Table::PltRelocations)), (elf::DT_PLTREL, start.0 as u64)],
    );
    add(
        plain,
        start,
        &[
            (total, size(plain)),
            (each, entry_size(plain)),
            (relative, tables.relative_count as u64),
        ],
    );
    add(
        packed,
        elf::DT_RELR,
        &[(elf::DT_RELRSZ, size(packed)), (elf::DT_RELRENT, entry_size(packed))],
    );
    add(Table::SymbolVersions, elf::DT_VERSYM, &[]);
    add(
        Table::VersionDefinitions,
        elf::DT_VERDEF,
        &[(elf::DT_VERDEFNUM, tables.version_definitions.into())],
    );
    add(Table::VersionNeeds, elf::DT_VERNEED, &[(elf::DT_VERNEEDNUM, tables.version_needs.into())]);
}

fn add_flags(link: &Link, entries: &mut Vec<(DynamicTag, u64)>) {
    let options = link.options;
    let (mut flags, mut more_flags) =
        (link.static_tls_flag(), elf::DynamicFlags1(options.dynamic_flags));
    if !options.is_shared() {
        entries.push((elf::DT_DEBUG, 0));
    }
    if link.tables.found.in_text.is_some() {
        entries.push((elf::DT_TEXTREL, 0));
        flags |= elf::DF_TEXTREL;
    }
    if options.bind_now {
        flags |= elf::DF_BIND_NOW;
        more_flags |= elf::DF_1_NOW;
    }
    if options.is_shared() && options.symbolic == Symbolic::All {
        flags |= elf::DF_SYMBOLIC;
    }
    if more_flags.contains(elf::DF_1_ORIGIN) {
        flags |= elf::DF_ORIGIN;
    }
    if options.kind == Kind::Pie {
        more_flags |= elf::DF_1_PIE;
    }
    entries.extend(
        [(elf::DT_FLAGS, flags.0), (elf::DT_FLAGS_1, more_flags.0)]
            .iter()
            .filter(|entry| entry.1 != 0),
    );
}

pub fn write_dynamic(link: &Link, out: &mut Vec<u8>) {
    for (tag, value) in dynamic_entries(link) {
        link.push_word(out, tag.0 as u64);
        link.push_word(out, value);
    }
}
