//! The symbols that the loader sees, with their names, hash tables and versions.

use object::elf::{self, VersionFlags, VersionIndex};
use object::write::elf::{GnuHashTable, Verdef, Vernaux, Verneed};
use rayon::prelude::*;

use super::{Strings, Table};
use crate::symbols::{Definition, FIRST_VERSION, Marks, Subject, SymbolId, split_version};
use crate::{Link, NONE};

/// A C library that has this version can read packed relocations. An older one refuses to load.
const PACKED_RELOCATIONS_VERSION: &[u8] = b"GLIBC_ABI_DT_RELR";

pub fn build_dynamic_symbols(link: &mut Link) {
    if !link.is_dynamic {
        return;
    }
    let mut strings = Strings::default();
    let sonames = name_libraries(link, &mut strings);
    let ids = order_symbols(link);
    for (index, &id) in (1..).zip(&ids) {
        link.slots_mut(Subject::Global(id)).dynamic_symbol = index;
        link.tables.dynamic_symbols.push((id, strings.add(plain_name(link, id))));
    }
    let (encoder, count) = (link.arch.encoder(), ids.len() as u32 + 1);
    link.table_mut(Table::DynamicSymbols).size = u64::from(count) * encoder.sym_size();
    if !link.options.no_sysv_hash {
        let hash =
            |index: u32| Some(elf::hash(plain_name(link, ids[index.checked_sub(1)? as usize])));
        let mut bytes = Vec::new();
        encoder.hash_table(&mut bytes, (count / 2) | 1, count, hash);
        link.fill_table(Table::Hash, bytes);
    }
    define_versions(link, &mut strings);
    need_versions(link, &ids, &sonames, &mut strings);
    if link.tables.version_definitions + link.tables.version_needs > 0 {
        let versions = [0].into_iter().chain(ids.iter().map(|&id| link.symbols[id].version));
        link.fill_table(Table::SymbolVersions, versions.flat_map(u16::to_le_bytes).collect());
    }
    link.fill_table(Table::DynamicNames, strings.0);
    // The layout finds the real size.
    link.table_mut(Table::Dynamic).size = encoder.dyn_size();
}

fn plain_name<'a>(link: &Link<'a>, id: SymbolId) -> &'a [u8] {
    let name = link.symbols[id].name;
    split_version(name).map_or(name, |(plain, _)| plain)
}

/// Makes the entries of `.dynamic` that hold names. Gives each input library's.
fn name_libraries(link: &mut Link, strings: &mut Strings) -> Vec<u32> {
    let (options, entries) = (link.options, &mut link.tables.named_entries);
    let mut add = |tag, name: &[u8]| {
        let offset = strings.add(name);
        entries.push((tag, offset.into()));
        offset
    };
    let sonames = link
        .libraries
        .iter()
        .map(|library| if library.is_needed { add(elf::DT_NEEDED, library.soname) } else { 0 });
    let sonames = sonames.collect();
    let lists = [
        (elf::DT_SONAME, options.soname.as_slice()),
        (elf::DT_FILTER, &options.filters),
        (elf::DT_AUXILIARY, &options.auxiliaries),
    ];
    for (tag, names) in lists {
        names.iter().for_each(|name| _ = add(tag, name.as_bytes()));
    }
    let mut folders: Vec<&str> = Vec::new();
    for folder in &options.run_paths {
        folders.extend((!folders.contains(&&folder[..])).then_some(&folder[..]));
    }
    let run_path = if options.old_run_path_tag { elf::DT_RPATH } else { elf::DT_RUNPATH };
    let joined = [
        (run_path, folders.join(":")),
        (elf::DT_AUDIT, options.auditors.join(":")),
        (elf::DT_DEPAUDIT, options.dependency_auditors.join(":")),
    ];
    for (tag, list) in joined.iter().filter(|(_, list)| !list.is_empty()) {
        add(*tag, list.as_bytes());
    }
    sonames
}

/// Plain imports come first. The rest are sorted by their bucket in GNU's hash table.
fn order_symbols(link: &mut Link) -> Vec<SymbolId> {
    let is_hashed = |&id: &SymbolId| {
        let slots = link.slots(Subject::Global(id));
        link.is_defined_here(id) || slots.is_at_plt || slots.copy.is_some()
    };
    let (hashed, mut ids): (Vec<_>, Vec<_>) =
        (link.symbols.with(Marks::EXPORTED | Marks::NEEDS).into_iter())
            .filter(|&id| link.symbols[id].marks().intersects(Marks::EXPORTED | Marks::PREEMPTIBLE))
            .partition(is_hashed);
    let symbol_count = hashed.len() as u32;
    let table = GnuHashTable {
        bucket_count: (symbol_count / 4) | 1,
        bloom_count: (symbol_count / link.arch.choose(6, 3)).next_power_of_two(),
        bloom_shift: 26,
        symbol_base: ids.len() as u32 + 1,
        symbol_count,
    };
    let hash = |id| elf::gnu_hash(plain_name(link, id));
    let mut hashed: Vec<_> = hashed
        .into_par_iter()
        .with_min_len(1024)
        .map(|id| (id, hash(id)))
        .map(|(id, hash)| (hash % table.bucket_count, id, hash))
        .collect();
    hashed.par_sort_unstable();
    if !link.options.no_gnu_hash {
        let mut bytes = Vec::new();
        link.arch.encoder().gnu_hash_table(&mut bytes, &table, |index| hashed[index as usize].2);
        link.fill_table(Table::GnuHash, bytes);
    }
    ids.extend(hashed.iter().map(|&(_, id, _)| id));
    ids
}

/// The first version is the output's own name.
fn define_versions(link: &mut Link, strings: &mut Strings) {
    let (versions, encoder) = (link.script.named_versions(), link.arch.encoder());
    if versions.is_empty() {
        return;
    }
    let base = (link.options.soname.as_ref().unwrap_or(&link.options.name), &[][..]);
    let all = [base]
        .into_iter()
        .chain(versions.iter().map(|version| (&version.name, &version.parents[..])));
    let mut bytes = Vec::new();
    for (index, (name, parents)) in (1..).zip(all) {
        let definition = Verdef {
            version: elf::VER_DEF_CURRENT,
            flags: if index == 1 { elf::VER_FLG_BASE } else { VersionFlags(0) },
            index: VersionIndex(index),
            aux_count: 1 + parents.len() as u16,
            name: strings.add(name.as_bytes()),
            hash: elf::hash(name.as_bytes()),
        };
        encoder.gnu_verdef(&mut bytes, usize::from(index) <= versions.len(), &definition);
        for (count, parent) in (1..).zip(parents) {
            encoder.gnu_verdaux(&mut bytes, count < parents.len(), strings.add(parent.as_bytes()));
        }
    }
    link.tables.version_definitions = 1 + versions.len() as u32;
    link.fill_table(Table::VersionDefinitions, bytes);
}

fn need_versions(link: &mut Link, ids: &[SymbolId], sonames: &[u32], strings: &mut Strings) {
    let first = FIRST_VERSION.max(link.tables.version_definitions as u16 + 1);
    let mut needs: Vec<(u32, &[u8], u16)> = Vec::new();
    let mut number = |file, name| match needs.iter().find(|need| (need.0, need.1) == (file, name)) {
        Some(need) => need.2,
        None => {
            needs.push((file, name, first + needs.len() as u16));
            first + needs.len() as u16 - 1
        }
    };
    for &id in ids {
        if let Definition::Library(file, index) = link.symbols[id].definition()
            && let Some(name) = link.libraries[file as usize].version(index)
        {
            link.symbols[id].version = number(file, name);
        }
    }
    for (file, library) in
        (0..).zip(&link.libraries).filter(|_| link.has_table(Table::PackedRelocations))
    {
        if library.is_needed && library.defines_version(PACKED_RELOCATIONS_VERSION) {
            number(file, PACKED_RELOCATIONS_VERSION);
        }
    }
    needs.sort_by_key(|need| need.0);
    let (encoder, mut bytes) = (link.arch.encoder(), Vec::new());
    let files: Vec<_> = needs.chunk_by(|one, other| one.0 == other.0).collect();
    for (count, versions) in (1..).zip(&files) {
        let need = Verneed {
            version: elf::VER_NEED_CURRENT,
            aux_count: versions.len() as u16,
            file: sonames[versions[0].0 as usize],
        };
        encoder.gnu_verneed(&mut bytes, count < files.len(), &need);
        for (count, &(_, name, index)) in (1..).zip(*versions) {
            let version = Vernaux {
                flags: VersionFlags(0),
                index: VersionIndex(index),
                name: strings.add(name),
                hash: elf::hash(name),
            };
            encoder.gnu_vernaux(&mut bytes, count < versions.len(), &version);
        }
    }
    link.tables.version_needs = files.len() as u32;
    link.fill_table(Table::VersionNeeds, bytes);
}

pub fn write_dynamic_symbols(link: &Link, out: &mut Vec<u8>) {
    let encoder = link.arch.encoder();
    encoder.null_symbol(out);
    for &(id, st_name) in &link.tables.dynamic_symbols {
        let mut entry = link.describe(Subject::Global(id));
        // Other modules must get the same address for an IFUNC as this one does.
        if link.slots(Subject::Global(id)).ifunc != NONE {
            let place = (link.table(Table::IfuncPlt).output, link.symbols[id].address);
            entry = link.entry_at(entry.st_info.st_bind(), elf::STT_FUNC, place);
        }
        entry.st_name = st_name;
        encoder.symbol(out, &entry);
    }
}
