//! The file's header, the program headers and the section headers.

use object::elf;
use object::write::elf::{FileHeader, FileHeaderLayout, SectionHeader};
use tenon_source::{Diagnostic, Diagnostics};

use crate::layout::OutputSection;
use crate::symbols::Marks;
use crate::tables::Table;
use crate::{Link, report, script};

pub fn file_start(link: &Link, diagnostics: &mut Diagnostics) -> Vec<u8> {
    let kind = if link.options.is_pic() { elf::ET_DYN } else { elf::ET_EXEC };
    let mut bytes = file_header(link, kind, entry_address(link, diagnostics), &shape(link));
    for segment in &link.layout.segments {
        link.arch.encoder().program_header(&mut bytes, &link.program_header(segment));
    }
    bytes
}

pub fn file_header(
    link: &Link,
    e_type: elf::FileType,
    e_entry: u64,
    shape: &FileHeaderLayout,
) -> Vec<u8> {
    // The mark of GNU's extensions, which an object has if it has an IFUNC or a unique symbol.
    let mut files = link.objects.iter().filter_map(|object| object.file);
    let is_gnu = files.any(|file| file.bytes[7] == elf::ELFOSABI_GNU.0);
    let os_abi = if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
    let header = FileHeader {
        os_abi,
        e_type,
        e_machine: link.arch.machine(),
        e_entry,
        ..FileHeader::default()
    };
    let mut bytes = Vec::new();
    link.arch.encoder().file_header(&mut bytes, &header, shape).expect("there are section headers");
    bytes
}

fn shape(link: &Link) -> FileHeaderLayout {
    let names = link.outputs.last().map_or(0, |output| output.index);
    FileHeaderLayout {
        e_phoff: link.arch.encoder().file_header_size(),
        segment_num: link.layout.segments.len() as u32,
        e_shoff: link.layout.section_headers_offset,
        section_num: names + 1,
        shstrtab_index: names,
    }
}

fn entry_address(link: &Link, diagnostics: &mut Diagnostics) -> u64 {
    let name = link.entry();
    let is_there =
        |&id: &_| link.is_defined_here(id) && !link.symbols[id].marks().contains(Marks::DISCARDED);
    let symbol = link.symbols.get(name).filter(is_there).map(|id| link.symbols[id].address);
    if let Some(address) = symbol.or_else(|| script::parse_number(name.as_bytes())) {
        return address;
    }
    if link.options.is_shared() {
        return 0;
    }
    let address = link.output_named(b".text").map_or(0, |text| link.outputs[text].address);
    let warning = Diagnostic::warning(format!(
        "cannot find entry symbol {name}; the program starts at {address:#x}"
    ));
    diagnostics.push(report::with_near_miss(link, name.as_bytes(), warning));
    address
}

pub fn section_headers(link: &Link) -> Vec<u8> {
    let (encoder, mut bytes) = (link.arch.encoder(), Vec::new());
    encoder.null_section_header(&mut bytes, &shape(link));
    for output in link.outputs.iter().filter(|output| output.is_emitted) {
        let (sh_link, sh_info) = companions(link, output);
        encoder.section_header(
            &mut bytes,
            &SectionHeader { sh_link, sh_info, ..section_header(output) },
        );
    }
    bytes
}

pub fn section_header(output: &OutputSection) -> SectionHeader {
    SectionHeader {
        sh_name: output.name_offset,
        sh_type: output.kind,
        sh_flags: output.flags,
        sh_addr: output.address,
        sh_offset: output.file_offset,
        sh_size: output.size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: output.alignment.min(1 << output.address.trailing_zeros().min(63)),
        sh_entsize: output.entry_size,
    }
}

/// A section's `sh_link` and `sh_info`.
fn companions(link: &Link, output: &OutputSection) -> (u32, u32) {
    let index = |table| {
        link.outputs.get(link.table(table).output as usize).map_or(0, |output| output.index)
    };
    let (symbols, names) = (index(Table::DynamicSymbols), index(Table::DynamicNames));
    match output.kind {
        _ if let Some(patched) = output.patched => {
            let table = link.outputs.iter().rfind(|output| output.kind == elf::SHT_SYMTAB);
            (table.map_or(0, |table| table.index), link.outputs[patched].index)
        }
        elf::SHT_SYMTAB => (output.index + 1, link.tables.first_global),
        elf::SHT_DYNSYM => (names, 1),
        elf::SHT_DYNAMIC => (names, 0),
        elf::SHT_GNU_VERDEF => (names, link.tables.version_definitions),
        elf::SHT_GNU_VERNEED => (names, link.tables.version_needs),
        elf::SHT_RELA | elf::SHT_REL if output.index == index(Table::PltRelocations) => {
            (symbols, index(Table::GotPlt))
        }
        elf::SHT_RELA | elf::SHT_REL | elf::SHT_HASH | elf::SHT_GNU_HASH | elf::SHT_GNU_VERSYM => {
            (symbols, 0)
        }
        _ => (0, 0),
    }
}
