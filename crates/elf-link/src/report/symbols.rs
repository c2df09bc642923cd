//! Symbols that are defined never, or twice.

use object::elf;
use tenon_source::{Diagnostic, Diagnostics, Severity, grouped, nearest};

use super::{demangle, lines, symbol};
use crate::Link;
use crate::input::SymbolFields;
use crate::symbols::{Definition, Marks, SymbolId};
use crate::tables::Use;

/// How many of the places that want one symbol are named.
const MOST_PLACES: usize = 4;

/// Near misses are looked for only for so many symbols, since each search reads every name.
const MOST_SEARCHES: usize = 10;

pub fn undefined(link: &Link, uses: &mut [(SymbolId, Use)], diagnostics: &mut Diagnostics) {
    uses.sort_by_key(|&(id, _)| id);
    let mut groups: Vec<_> = uses.chunk_by(|one, other| one.0 == other.0).collect();
    groups
        .sort_by_key(|group| (group[0].1.section.file, group[0].1.section.index, group[0].1.index));
    let severity = if link.options.warn_undefined { Severity::Warning } else { Severity::Error };
    for (number, group) in groups.into_iter().enumerate() {
        if diagnostics.is_full() || diagnostics.has_enough_warnings() {
            return;
        }
        let name = link.symbols[group[0].0].name;
        let mut places: Vec<_> = group
            .iter()
            .take(MOST_PLACES)
            .map(|&(_, at)| super::relocations::place_of(link, at))
            .collect();
        places.dedup();
        let mut error = Diagnostic::new(
            severity,
            format!("undefined reference to {}, from {}", symbol(link, name), places[0]),
        );
        for other in &places[1..] {
            error = error.help(format!("it is also wanted from {other}"));
        }
        if group.len() > MOST_PLACES {
            error = error.help(format!(
                "and from {} more places",
                grouped((group.len() - MOST_PLACES) as u64)
            ));
        }
        diagnostics.push(if number < MOST_SEARCHES {
            with_near_miss(link, name, error)
        } else {
            error
        });
    }
}

/// Adds what was probably meant by a name that is not defined.
pub fn with_near_miss(link: &Link, name: &[u8], error: Diagnostic) -> Diagnostic {
    match unreachable_definition(link, name).or_else(|| other_signature(link, name)) {
        Some(help) => error.help(help),
        None if name.starts_with(b"_ZTV") => {
            error.help("a class's vtable comes with the first of its virtual functions that is not inline: define that one")
        }
        None if let Some(plain) = name.strip_prefix(b"_") && defined_names(link).any(|known| known == plain) => {
            error.help(format!("did you mean {}? C's names have no underscore in front on Linux", symbol(link, plain)))
        }
        None => error.did_you_mean(nearest(name, defined_names(link)).map(|guess| symbol(link, guess.as_bytes()))),
    }
}

/// Every name that some input defines, in an archive's member that was not taken too.
fn defined_names<'l>(link: &'l Link) -> impl Iterator<Item = &'l [u8]> {
    (link.symbols.all.iter())
        .filter(|symbol| {
            symbol.definition() != Definition::None
                || !symbol.marks().intersects(Marks::REFERENCED | Marks::IN_LIBRARY)
        })
        .map(|symbol| symbol.name)
}

fn unreachable_definition(link: &Link, name: &[u8]) -> Option<String> {
    let id = link.symbols.get(name);
    let is_hidden =
        id.is_some_and(|id| link.symbols[id].marks().intersects(Marks::HIDDEN | Marks::PROTECTED));
    let defines = |library: &&crate::input::Library| {
        is_hidden && library.definitions.iter().any(|&(_, own)| Some(own) == id)
    };
    if let Some(library) = link.libraries.iter().find(defines) {
        return Some(format!(
            "{} defines it, but it is declared hidden, so it must be in the output itself",
            library.name
        ));
    }
    let offers = |library: &&crate::input::Library| {
        library.is_indirect && library.definitions.iter().any(|&(_, own)| Some(own) == id)
    };
    if let Some(library) = link.libraries.iter().find(offers) {
        return Some(format!("{} defines it, but is missing from the command line", library.name));
    }
    let owner = link.objects.iter().find(|object| {
        (0..object.first_global).zip(object.symbols).any(|(index, entry)| {
            !matches!(entry.st_type(), elf::STT_FILE | elf::STT_SECTION)
                && object.symbol_name(index) == name
        })
    })?;
    Some(format!(
        "{} defines it, but only for itself: declare it .globl, or without static",
        owner.name
    ))
}

/// A function of the same name with other parameters, or in the other of C and C++.
fn other_signature(link: &Link, name: &[u8]) -> Option<String> {
    let stem = |name: &[u8]| {
        let text = demangle(name).unwrap_or_else(|| String::from_utf8_lossy(name).into());
        text.split('(').next().unwrap_or_default().to_owned()
    };
    let wanted = stem(name);
    let last =
        memchr::memmem::Finder::new(wanted.rsplit("::").next().filter(|last| !last.is_empty())?);
    let mut candidates = defined_names(link)
        .filter(|&other| other != name && last.find(other).is_some())
        .take(10_000);
    let other = candidates.find(|other| stem(other) == wanted)?;
    let advice = if demangle(name).is_some() == demangle(other).is_some() {
        ""
    } else {
        " C and C++ share a function only if it is declared extern \"C\""
    };
    Some(format!("did you mean {}?{advice}", symbol(link, other)))
}

/// Each place is an object and the index of a symbol in it.
pub fn duplicate(link: &Link, first: (u32, u32), second: (u32, u32)) -> Diagnostic {
    let [one, other] = [first, second].map(|(file, index)| {
        let object = &link.objects[file as usize];
        let entry = &object.symbols[index as usize];
        let header = object.header_index(index, entry);
        match lines::line_in_object(object, header, entry.value(), link.store) {
            Some(line) => format!("{} ({line})", object.name),
            None => object.name.to_string(),
        }
    });
    let name = symbol(link, link.objects[first.0 as usize].symbol_name(first.1));
    Diagnostic::error(format!("multiple definition of {name}: in {one} and in {other}"))
        .help("keep one of them, and declare it extern elsewhere; or make each static")
}

/// A common symbol that has given way to another definition, for `--warn-common`.
pub fn common(link: &Link, winner: (u32, u32), common: (u32, u32)) -> Diagnostic {
    let [one, other] = [winner, common].map(|(file, _)| &link.objects[file as usize]);
    let name = symbol(link, other.symbol_name(common.1));
    Diagnostic::warning(format!(
        "the common symbol {name} of {} is defined in {} too",
        other.name, one.name
    ))
}

pub fn check_required(link: &Link, diagnostics: &mut Diagnostics) {
    for name in link.options.required.iter().map(String::as_bytes) {
        if link.symbols.get(name).is_none_or(|id| link.symbols[id].definition() == Definition::None)
        {
            let error = Diagnostic::error(format!(
                "the required symbol {} is not defined",
                symbol(link, name)
            ));
            diagnostics.push(with_near_miss(link, name, error));
        }
    }
}

/// A program must define what its libraries use. A library that needs others which are not among
/// the inputs is taken on trust.
pub fn check_libraries(link: &Link, diagnostics: &mut Diagnostics) {
    if link.options.allow_library_undefined.unwrap_or(link.options.is_shared()) {
        return;
    }
    let is_known = |soname: &&[u8]| link.libraries.iter().any(|other| other.soname == *soname);
    let is_complete = link
        .libraries
        .iter()
        .all(|library| !library.is_needed || library.needs.iter().all(is_known));
    for library in link.libraries.iter().filter(|library| library.is_needed && is_complete) {
        for &(index, id) in &library.references {
            let (wanted, is_optional) = (
                &link.symbols[id],
                library.symbols[index as usize].is_weak() || library.has_version(index),
            );
            let is_reachable =
                !link.is_defined_here(id) || wanted.marks().contains(Marks::EXPORTED);
            let in_library = || {
                wanted.marks().contains(Marks::FROM_LIBRARY)
                    || link.libraries.iter().any(|other| other.defines(wanted.name))
            };
            if is_optional
                || wanted.definition() != Definition::None && is_reachable
                || in_library()
            {
                continue;
            }
            let error = Diagnostic::error(format!(
                "undefined reference to {}, from {}",
                symbol(link, wanted.name),
                library.name
            ));
            diagnostics.push(if is_reachable {
                error
            } else {
                error.help("the program defines it, but hides it")
            });
        }
    }
}
