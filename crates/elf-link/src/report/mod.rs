//! What the link has to say: its errors, its map, and the listings that flags ask for.

mod lines;
mod listings;
mod relocations;
mod symbols;

pub use lines::{SourceLine, follows_call, source_line};
pub use listings::{Placement, listing, map, placements};
use object::elf;
pub use relocations::{Fault, fault, faults, text_relocation};
pub use symbols::{check_libraries, check_required, common, duplicate, undefined, with_near_miss};
use tenon_source::shown;

use crate::Link;
use crate::input::{Object, SymbolFields};

/// A C++ or Rust symbol's name as its source has it.
pub fn demangle(name: &[u8]) -> Option<String> {
    let text = str::from_utf8(name).ok()?;
    let is_rust = text.starts_with("_R")
        || text.rfind("17h").is_some_and(|at| text[at..].find('E') == Some(19));
    match rustc_demangle::try_demangle(text) {
        Ok(path) if is_rust => Some(format!("{path:#}")),
        _ => {
            cpp_demangle::Symbol::new(text.starts_with("_Z").then_some(name)?).ok()?.demangle().ok()
        }
    }
}

fn readable(link: &Link, name: &[u8]) -> String {
    demangle(name).filter(|_| !link.options.no_demangle).unwrap_or_else(|| shown(name).into())
}

/// A symbol's name as a message shows it.
pub fn symbol(link: &Link, name: &[u8]) -> String {
    format!("`{}`", readable(link, name))
}

/// A place in an object, in as many of these terms as it can tell: "main.c:12, in `main` of main.o".
fn place(link: &Link, object: &Object, header: u32, offset: u64) -> String {
    let inside = match enclosing(object, header, offset) {
        Some(index) => symbol(link, object.symbol_name(index)),
        None => {
            let section = object.file.and_then(|file| Some(file.name(file.header(header).ok()?)));
            format!("{}+{offset:#x}", shown(section.unwrap_or_default()))
        }
    };
    match lines::line_in_object(object, header, offset, link.store) {
        Some(line) => format!("{line}, in {inside} of {}", object.name),
        None => format!("{inside} of {}", object.name),
    }
}

/// The function or variable that holds a place, or else the last label before it.
fn enclosing(object: &Object, header: u32, offset: u64) -> Option<u32> {
    (0..)
        .zip(object.symbols)
        .filter(|&(index, entry)| {
            entry.st_type() != elf::STT_SECTION && object.header_index(index, entry) == header
        })
        .filter(|&(_, entry)| {
            entry.value() <= offset && (entry.size() == 0 || offset - entry.value() < entry.size())
        })
        .filter(|&(index, _)| !object.symbol_name(index).starts_with(b".L"))
        .max_by_key(|&(_, entry)| (entry.size() > 0, entry.value()))
        .map(|(index, _)| index)
}
