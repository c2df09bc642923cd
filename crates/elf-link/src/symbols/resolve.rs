//! Chooses one copy of each COMDAT group, and one definition of each symbol.
//!
//! Every file makes its claims at once, each an atomic minimum, so the outcome is that of the
//! order of the files and not that of the threads.

use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use object::elf;
use rayon::prelude::*;
use tenon_source::Diagnostics;

use super::{Definition, Marks, Rank, Symbol, SymbolId, claim, split_version};
use crate::input::{ElfSymbol, Library, Object, SymbolFields};
use crate::sections::Section;
use crate::{Kind, Link, NONE, report};

pub fn choose_groups(link: &mut Link) {
    let symbols = &link.symbols;
    link.objects.par_iter_mut().enumerate().for_each(|(file, object)| {
        for group in object.groups.iter_mut().filter(|group| group.is_comdat) {
            let global =
                object.globals.get(group.symbol.wrapping_sub(object.first_global) as usize);
            group.signature = group.signature.or(global.copied());
            if let Some(id) = group.signature.filter(|&id| symbols[id].group_owner() > file as u32)
            {
                symbols[id].group_owner.fetch_min(file as u32, Relaxed);
            }
        }
    });
}

/// Needs the sections read, since a definition in a dropped group is only a reference.
pub fn resolve(link: &mut Link, diagnostics: &mut Diagnostics) {
    let files = || link.objects.par_iter().enumerate().map(|(file, object)| (file as u32, object));
    files().for_each(|(file, object)| claim_for_object(link, file, object));
    (0..).zip(&link.libraries).for_each(|(file, library)| claim_for_library(link, file, library));
    let leftovers: Vec<_> =
        files().flat_map_iter(|(file, object)| leftovers(link, file, object)).collect();
    let mut commons = Vec::new();
    for (file, index, id) in leftovers {
        let (object, symbol) = (&link.objects[file as usize], &link.symbols[id]);
        if object.symbols[index as usize].is_common() {
            commons.push((id, &object.symbols[index as usize]));
            if let Definition::Object(winner, first) = symbol.definition()
                && winner != file
                && link.options.warn_common
            {
                diagnostics.push(report::common(link, (winner, first), (file, index)));
            }
        } else if let Definition::Object(winner, first) = symbol.definition() {
            // `.symver name, name@@VERSION` leaves both names in the object.
            if winner == file && split_version(object.symbol_name(index)).is_some() {
                symbol.claim.store(claim(Rank::Strong, file, index), Relaxed);
            } else if !link.options.allow_duplicates
                && !is_same(link, (winner, first), (file, index))
            {
                diagnostics.push(report::duplicate(link, (winner, first), (file, index)));
            }
        }
        if diagnostics.is_full() {
            return;
        }
    }
    let Link { symbols, objects, libraries, .. } = link;
    symbols
        .all
        .par_iter_mut()
        .with_min_len(4096)
        .for_each(|symbol| settle(symbol, objects, libraries));
    place_commons(link, commons);
    bind_own_versions(link);
}

/// The rank of an object's symbol, unless it is only a reference.
#[inline]
fn rank(object: &Object, index: u32, entry: &ElfSymbol) -> Option<Rank> {
    if entry.is_common() {
        return Some(Rank::Common);
    }
    let is_defined = entry.section() == elf::SHN_ABS || object.section_index(index, entry) != NONE;
    let is_weak = entry.is_weak() || entry.st_bind() == elf::STB_GNU_UNIQUE;
    is_defined.then_some(if is_weak { Rank::Weak } else { Rank::Strong })
}

fn claim_for_object(link: &Link, file: u32, object: &Object) {
    for (index, entry, id) in object.global_symbols() {
        let symbol = &link.symbols[id];
        let visibility = Marks::of_visibility(entry.st_visibility());
        match rank(object, index, entry) {
            Some(rank) => {
                symbol.claim.fetch_min(claim(rank, file, index), Relaxed);
                symbol.mark(visibility);
            }
            None if entry.is_weak() && !entry.is_defined() => {
                symbol.mark(visibility | Marks::REFERENCED)
            }
            None => symbol.mark(visibility | Marks::REFERENCED | Marks::STRONGLY_REFERENCED),
        }
    }
}

fn claim_for_library(link: &Link, file: u32, library: &Library) {
    for &(index, id) in &library.definitions {
        let (symbol, marks) = (&link.symbols[id], link.symbols[id].marks());
        if marks.contains(Marks::IN_OBJECT) {
            symbol.mark(Marks::IN_LIBRARY | Marks::FROM_LIBRARY);
        } else if !library.is_needed {
            symbol.mark(Marks::FROM_LIBRARY);
        }
        if library.is_needed && !marks.intersects(Marks::HIDDEN | Marks::PROTECTED) {
            let (held, own) = (symbol.claim.load(Relaxed), claim(Rank::Shared, file, index));
            if held >> 60 == Rank::Common as u64 && library.initialises(index) {
                symbol.mark(Marks::REFERENCED | Marks::STRONGLY_REFERENCED);
                symbol.claim.store(own, Relaxed);
            } else {
                symbol.claim.store(held.min(own), Relaxed);
            }
        }
    }
    library.references.iter().for_each(|&(_, id)| link.symbols[id].mark(Marks::IN_LIBRARY));
}

/// An object's common symbols, and its strong definitions that have lost to another.
fn leftovers(
    link: &Link,
    file: u32,
    object: &Object,
) -> impl Iterator<Item = (u32, u32, SymbolId)> {
    object.global_symbols().filter_map(move |(index, entry, id)| {
        let is_left = match rank(object, index, entry)? {
            Rank::Strong => link.symbols[id].definition() != Definition::Object(file, index),
            rank => rank == Rank::Common,
        };
        is_left.then_some((file, index, id))
    })
}

/// Two definitions do not clash if they are the same constant, or one place under two spellings, or
/// in a `.gnu.linkonce` section, the forerunner of COMDAT groups.
fn is_same(link: &Link, first: (u32, u32), second: (u32, u32)) -> bool {
    let is_link_once = |(file, index): (u32, u32)| {
        let object = &link.objects[file as usize];
        let section = object
            .sections()
            .get(object.section_index(index, &object.symbols[index as usize]) as usize);
        section.is_some_and(|section| section.name.starts_with(b".gnu.linkonce."))
    };
    if is_link_once(first) || is_link_once(second) {
        return true;
    }
    let [one, other] =
        [first, second].map(|(file, index)| &link.objects[file as usize].symbols[index as usize]);
    (one.section(), one.value()) == (other.section(), other.value())
        && (one.section() == elf::SHN_ABS || first.0 == second.0)
}

/// Copies into a symbol what later phases need of its definition.
fn settle(symbol: &mut Symbol, objects: &[Object], libraries: &[Library]) {
    let marks = match symbol.definition() {
        Definition::Object(file, index) => {
            let object = &objects[file as usize];
            let entry = &object.symbols[index as usize];
            symbol.section = object.section_index(index, entry);
            let binding = match entry.st_bind() {
                elf::STB_WEAK => Marks::WEAK,
                elf::STB_GNU_UNIQUE => Marks::UNIQUE,
                _ => Marks::empty(),
            };
            super::values::marks_of(entry) | binding
        }
        Definition::Library(file, index) => {
            let library = &libraries[file as usize];
            let entry = &library.symbols[index as usize];
            match entry.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC => Marks::FUNCTION,
                elf::STT_NOTYPE if library.is_code(entry) => Marks::FUNCTION,
                elf::STT_TLS => Marks::TLS,
                elf::STT_OBJECT => Marks::VARIABLE,
                _ => Marks::empty(),
            }
        }
        Definition::None | Definition::Computed(_) => return,
    };
    *symbol.marks.get_mut() |= marks.bits();
}

/// Gives each common symbol a section of its own, as large and as aligned as any file asks.
fn place_commons(link: &mut Link, commons: Vec<(SymbolId, &ElfSymbol)>) {
    for (id, entry) in commons {
        let symbol = &mut link.symbols[id];
        let Definition::Object(file, index) = symbol.definition() else { continue };
        let object = &mut link.objects[file as usize];
        if !object.symbols[index as usize].is_common() {
            continue;
        }
        let sections = &mut object.contents.sections;
        if symbol.section == NONE {
            symbol.section = sections.len() as u32;
            sections.push(Section::common(entry));
        }
        sections[symbol.section as usize].grow_common(entry);
    }
}

/// A reference to `name@VERSION` means the definition `name@@VERSION`, if an object has it.
fn bind_own_versions(link: &mut Link) {
    let default_for = |symbol: &Symbol| {
        let (plain, version) = split_version(symbol.name)?;
        let id = link.symbols.get(plain)?;
        let Definition::Object(file, index) = link.symbols[id].definition() else { return None };
        let (_, own) = split_version(link.objects[file as usize].symbol_name(index))?;
        (own.strip_prefix(b"@") == Some(version)).then_some(id)
    };
    let aliases: HashMap<_, _> = (link.symbols.iter())
        .filter(|(_, symbol)| {
            symbol.marks().contains(Marks::REFERENCED) && symbol.definition() == Definition::None
        })
        .filter_map(|(id, symbol)| Some((id, default_for(symbol)?)))
        .collect();
    if !aliases.is_empty() && link.options.kind != Kind::Relocatable {
        let ids = link.objects.iter_mut().flat_map(|object| &mut object.globals);
        ids.for_each(|id| *id = aliases.get(id).copied().unwrap_or(*id));
    }
}
