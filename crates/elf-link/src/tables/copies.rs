//! Room in a program for those variables of its libraries that its code addresses directly. The loader
//! copies their values there, and every name that a library has for one must lead to the one copy.

use hashbrown::HashMap;
use object::elf;
use tenon_source::{Diagnostic, Diagnostics};

use super::Table;
use crate::input::SymbolFields;
use crate::sections::LARGEST_SECTION;
use crate::symbols::{Definition, Marks, Subject, SymbolId};
use crate::{Fallible, Link, align_up, report};

/// A symbol that a library defines, with the index of that library and that in its table.
type Import = (SymbolId, u32, u32);

/// Those that need a copy are among `ids`.
pub(super) fn allocate_copies(
    link: &mut Link,
    ids: &[SymbolId],
    diagnostics: &mut Diagnostics,
) -> Fallible<()> {
    let import = |&id: &SymbolId| match link.symbols[id].definition() {
        Definition::Library(file, index)
            if link.symbols[id].marks().contains(Marks::NEEDS_COPY) =>
        {
            Some((id, file, index))
        }
        _ => None,
    };
    let wanted: Vec<Import> = ids.iter().filter_map(import).collect();
    let mut names: HashMap<_, _> = wanted.iter().map(|&it| (place(link, it), Vec::new())).collect();
    for (file, library) in (0..).zip(&link.libraries) {
        if wanted.iter().any(|import| import.1 == file) {
            for &(index, id) in &library.definitions {
                if link.symbols[id].definition() == Definition::Library(file, index) {
                    let import = (id, file, index);
                    names.entry(place(link, import)).and_modify(|aliases| aliases.push(import));
                }
            }
        }
    }
    for import in wanted {
        if let Some(aliases) = names.remove(&place(link, import)) {
            allocate(link, import, &aliases, diagnostics)?;
        }
    }
    Ok(())
}

/// What the names of one variable have in common.
fn place(link: &Link, (_, file, index): Import) -> (u32, u16, u64) {
    let entry = &link.libraries[file as usize].symbols[index as usize];
    (file, entry.section().0, entry.value())
}

fn allocate(
    link: &mut Link,
    (id, file, index): Import,
    aliases: &[Import],
    diagnostics: &mut Diagnostics,
) -> Fallible<()> {
    let library = &link.libraries[file as usize];
    let entry = &library.symbols[index as usize];
    let name = || report::symbol(link, link.symbols[id].name);
    if entry.st_visibility() == elf::STV_PROTECTED {
        let message = format!(
            "the program would need a copy of {}, which is protected in {}",
            name(),
            library.name
        );
        return Err(Diagnostic::error(message).help("compile the code that uses it with -fPIC"));
    }
    if entry.size() == 0 && entry.st_type() == elf::STT_NOTYPE {
        let message = format!(
            "{} has no size in {}, so the program's copy of it gets no value",
            name(),
            library.name
        );
        diagnostics.push(Diagnostic::warning(message).help("give it a .type and a .size there"));
    }
    let sizes = aliases.iter().map(|&(.., index)| library.symbols[index as usize].size());
    let size = sizes.fold(1, u64::max).min(LARGEST_SECTION);
    let table = if library.is_read_only(entry) { Table::ConstantCopies } else { Table::Copies };
    let (alignment, section) = (library.alignment(entry), link.table_mut(table));
    let offset = align_up(section.size, alignment);
    section.size = offset.saturating_add(size);
    section.align_to(alignment);
    for &(alias, ..) in aliases {
        link.symbols[alias].mark(Marks::NEEDS_IMPORT);
        link.slots_mut(Subject::Global(alias)).copy = Some((table, offset));
    }
    link.tables.copies.push(id);
    Ok(())
}
