//! Writes a module as a COFF object for Windows.
//!
//! The symbol table starts as NASM's does, with the file, each section and `.absolut`, which
//! relocations against a plain address name. The module's symbols follow in their order.

use object::pe::*;
use object::write::coff::{self, AuxSymbolSection, FileHeader, Name, SectionHeader, Writer};
use tenon_source::Diagnostic;

use crate::{
    Architecture, Binding, Home, Module, RelocationKind, Section, Symbol, SymbolKind, Target,
};

/// Higher numbers stand for special sections.
const MOST_SECTIONS: usize = 0xFEFF;
/// A section's header counts up to one less. From here on its first relocation holds the count.
const MANY_RELOCATIONS: usize = 0xFFFF;
const SHORT_NAME: usize = 8;

/// What COFF says of a section, beside its name and contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// With the alignment.
    pub characteristics: SectionFlags,
    /// How the linker chooses among copies of a COMDAT section.
    pub selection: ComdatSelection,
    /// The section that an associative one is kept or dropped with.
    pub associate: Option<usize>,
}

/// Where one of a module's symbols stands in the symbol table, if it has so many sections.
pub fn table_index(symbol: usize, sections: usize) -> u32 {
    (2 + 2 * sections + 1 + symbol) as u32
}

/// There is a header for each section. The fields that relocations name hold their addends already.
pub fn write(module: &Module, headers: &[Header], source: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let Module { sections, symbols, .. } = module;
    if sections.len() > MOST_SECTIONS {
        return Err(Diagnostic::error("a COFF object holds at most 65,279 sections"));
    }
    if sections.iter().any(|section| section.size > u32::MAX.into()) {
        return Err(Diagnostic::error("a COFF section must be smaller than 4 GiB"));
    }
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes);
    writer.reserve_file_header();
    writer.reserve_section_headers(sections.len() as u16);
    let reserved: Vec<_> =
        sections.iter().zip(headers).map(|(it, header)| reserve(&mut writer, it, header)).collect();
    let names: Vec<_> = symbols.iter().map(|symbol| writer.add_name(&symbol.name)).collect();
    writer.reserve_symbol_indices(table_index(symbols.len(), sections.len()));

    let machine = match module.architecture {
        Architecture::X86 => IMAGE_FILE_MACHINE_I386,
        _ => IMAGE_FILE_MACHINE_AMD64,
    };
    (writer.reserve_symtab_strtab())
        .and_then(|()| writer.write_file_header(FileHeader { machine, ..FileHeader::default() }))
        .map_err(|error| Diagnostic::error(format!("this is too large for COFF: {error}")))?;
    reserved.into_iter().for_each(|header| writer.write_section_header(header));
    sections.iter().for_each(|section| contents(&mut writer, section, sections.len()));

    writer.write_symbol(coff::Symbol {
        storage_class: IMAGE_SYM_CLASS_FILE,
        ..own_symbol(b".file", IMAGE_SYM_DEBUG, 1)
    });
    writer.write_aux_file_name(&source[..source.len().min(IMAGE_SIZEOF_SYMBOL)], 1);
    for (index, (section, header)) in sections.iter().zip(headers).enumerate() {
        writer.write_symbol(own_symbol(&section.name, number(index), 1));
        writer.write_aux_section(definition(section, header));
    }
    writer.write_symbol(own_symbol(b".absolut", IMAGE_SYM_ABSOLUTE, 0));
    symbols.iter().zip(names).for_each(|(symbol, name)| writer.write_symbol(entry(symbol, name)));
    writer.write_strtab();
    Ok(bytes)
}

fn reserve<'a>(writer: &mut Writer<'a>, section: &'a Section, header: &Header) -> SectionHeader {
    let (count, mut characteristics) = (records(section), header.characteristics);
    if count > section.relocations.len() {
        characteristics |= IMAGE_SCN_LNK_NRELOC_OVFL;
    }
    let has_bytes = !section.data.is_empty();
    let data = writer.reserve(section.data.len() as u64, 1);
    let relocations = writer.reserve((count * size_of::<ImageRelocation>()) as u64, 1);
    SectionHeader {
        name: writer.add_name(&section.name),
        size_of_raw_data: section.size as u32,
        pointer_to_raw_data: if has_bytes { data } else { 0 },
        pointer_to_relocations: if has_bytes { relocations } else { 0 },
        number_of_relocations: count as u32,
        characteristics,
        ..SectionHeader::default()
    }
}

/// How many relocations a section has in the file.
fn records(section: &Section) -> usize {
    match section.relocations.len() {
        count @ MANY_RELOCATIONS.. => count + 1,
        count => count,
    }
}

fn contents(writer: &mut Writer, section: &Section, sections: usize) {
    writer.write(&section.data);
    if records(section) > section.relocations.len() {
        let virtual_address = records(section) as u32;
        writer.write_relocation(coff::Relocation { virtual_address, ..Default::default() });
    }
    for relocation in &section.relocations {
        let RelocationKind::Coff(kind) = relocation.kind else {
            unreachable!("a module for COFF has no other kind of relocation")
        };
        let symbol = match relocation.target {
            Target::Section(index) => 2 + 2 * index,
            Target::None => table_index(0, sections) - 1,
            Target::Symbol(index) => table_index(index as usize, sections),
        };
        let (virtual_address, typ) = (relocation.address as u32, RelocationType(kind));
        writer.write_relocation(coff::Relocation { virtual_address, symbol, typ });
    }
}

fn number(section: usize) -> SymbolSection {
    SymbolSection(section as i32 + 1)
}

/// A symbol that the format makes. Nothing looks it up, so its name may be cut short.
fn own_symbol(name: &[u8], section_number: SymbolSection, records: u8) -> coff::Symbol {
    let mut short = [0; SHORT_NAME];
    short.iter_mut().zip(name).for_each(|(place, &byte)| *place = byte);
    coff::Symbol {
        name: Name::Short(short),
        section_number,
        storage_class: IMAGE_SYM_CLASS_STATIC,
        number_of_aux_symbols: records,
        ..coff::Symbol::default()
    }
}

fn definition(section: &Section, header: &Header) -> AuxSymbolSection {
    let is_comdat = header.characteristics.contains(IMAGE_SCN_LNK_COMDAT);
    AuxSymbolSection {
        length: section.size as u32,
        number_of_relocations: records(section) as u32,
        number_of_linenumbers: 0,
        check_sum: if is_comdat { checksum(&section.data) } else { 0 },
        number: header.associate.map_or(0, |index| index as u32 + 1),
        selection: header.selection,
    }
}

/// CRC-32, but from a start of 0 and not inverted at the end.
fn checksum(data: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(u32::MAX);
    hasher.update(data);
    !hasher.finalize()
}

fn entry(symbol: &Symbol, name: Name) -> coff::Symbol {
    let (section_number, value) = match symbol.home {
        Home::Section(index) => (number(index as usize), symbol.value),
        Home::Absolute => (IMAGE_SYM_ABSOLUTE, symbol.value),
        // A common symbol is an undefined one with a size.
        _ => (IMAGE_SYM_UNDEFINED, symbol.size),
    };
    coff::Symbol {
        name,
        value: value as u32,
        section_number,
        typ: match symbol.attributes.kind {
            SymbolKind::Function => IMAGE_SYM_DTYPE_FUNCTION.into(),
            _ => SymbolType::default(),
        },
        storage_class: match symbol.attributes.binding {
            Binding::Local => IMAGE_SYM_CLASS_STATIC,
            _ => IMAGE_SYM_CLASS_EXTERNAL,
        },
        number_of_aux_symbols: 0,
    }
}
