//! Writes a module as a relocatable ELF file.
//!
//! The sections come in the order of GNU as: groups, then each section with its relocations after
//! it, then the symbols and names. On i386 the addends must already stand in the sections' bytes.

use std::borrow::Cow;
use std::io::Write;

use foldhash::HashMap;
use object::LittleEndian;
use object::elf::*;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use tenon_source::{Diagnostic, shown};

use crate::{
    Architecture, Binding, Group, Home, Module, RelocationKind, Section, Symbol, SymbolKind, Target,
};

/// The section index of x86-64's large common symbols.
const SHN_X86_64_LCOMMON: SymbolSection = SymbolSection(0xFF02);

/// How `.debug_*` sections are stored. One that would not shrink is left as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    #[default]
    None,
    /// With `SHF_COMPRESSED`.
    Zlib,
    /// Under the name `.zdebug_*`.
    ZlibGnu,
}

pub fn write(module: &Module, compression: Compression) -> Vec<u8> {
    let is_64 = module.architecture == Architecture::X86_64;
    let machine = if module.architecture == Architecture::X86 { EM_386 } else { EM_X86_64 };
    let encoder = Encoder::new(LittleEndian, is_64, machine);
    let numbering = Numbering::new(module);
    let mut writer = Writer {
        module,
        encoder,
        out: Vec::with_capacity(size_bound(module)),
        headers: Vec::new(),
        section_names: vec![0],
    };
    writer.out.resize(encoder.file_header_size() as usize, 0);
    for (group, members) in &numbering.groups {
        writer.group(group, members, &numbering);
    }
    for (index, section) in module.sections.iter().enumerate() {
        writer.section(index, section, &numbering, compression);
    }
    writer.symbols(&numbering);
    writer.finish(machine)
}

/// For each section of a 32-bit object, whose size `object` would cut in silence.
pub fn check_narrow_size(name: &[u8], size: u64) -> Result<u32, Diagnostic> {
    let error = |_| Diagnostic::error(format!("{} is too large for a 32-bit object", shown(name)));
    u32::try_from(size).map_err(error)
}

fn size_bound(module: &Module) -> usize {
    let section = |section: &Section| section.data.len() + 24 * section.relocations.len() + 256;
    let symbol = |symbol: &Symbol| 32 + symbol.name.len();
    module.sections.iter().map(section).chain(module.symbols.iter().map(symbol)).sum::<usize>()
        + 512
}

/// The index in the file of each section and symbol.
struct Numbering {
    /// Each group, with the module's indices of its members. Group `i` is section `i + 1`.
    groups: Vec<(Group, Vec<usize>)>,
    group_signed_by: HashMap<Target, usize>,
    sections: Vec<u32>,
    symbol_table: u32,
    /// The entries of the symbol table, after the null one.
    entries: Vec<Target>,
    local_count: u32,
    section_symbols: Vec<u32>,
    symbols: Vec<u32>,
}

impl Numbering {
    fn new(module: &Module) -> Numbering {
        let mut numbering = Numbering {
            groups: Vec::new(),
            group_signed_by: HashMap::default(),
            sections: Vec::new(),
            symbol_table: 0,
            entries: Vec::new(),
            local_count: 0,
            section_symbols: vec![0; module.sections.len()],
            symbols: vec![0; module.symbols.len()],
        };
        numbering.number_sections(module);
        numbering.number_symbols(module);
        numbering
    }

    fn number_sections(&mut self, module: &Module) {
        for (index, section) in module.sections.iter().enumerate() {
            let Some(group) = section.elf.group else { continue };
            let at = *self.group_signed_by.entry(group.signature).or_insert_with(|| {
                self.groups.push((group, Vec::new()));
                self.groups.len() - 1
            });
            self.groups[at].0.comdat |= group.comdat;
            self.groups[at].1.push(index);
        }
        self.symbol_table = 1 + self.groups.len() as u32;
        for section in &module.sections {
            self.sections.push(self.symbol_table);
            self.symbol_table += 1 + u32::from(!section.relocations.is_empty());
        }
    }

    /// Files come first, then the sections that something refers to, then locals, then the rest.
    fn number_symbols(&mut self, module: &Module) {
        let targets =
            module.sections.iter().flat_map(|section| &section.relocations).map(|r| r.target);
        let mut is_named = vec![false; module.sections.len()];
        for target in targets.chain(self.groups.iter().map(|(group, _)| group.signature)) {
            if let Target::Section(section) = target {
                is_named[section as usize] = true;
            }
        }
        let ranked = |rank: u8| {
            let rank_of = |symbol: &Symbol| match symbol.attributes {
                attributes if attributes.kind == SymbolKind::File => 0,
                attributes if attributes.binding == Binding::Local => 1,
                _ => 2,
            };
            let symbols = (0..).zip(&module.symbols);
            symbols
                .filter(move |(_, symbol)| rank_of(symbol) == rank)
                .map(|(i, _)| Target::Symbol(i))
        };
        let sections = (0..).zip(is_named).filter(|pair| pair.1).map(|(i, _)| Target::Section(i));
        self.entries.extend(ranked(0).chain(sections).chain(ranked(1)));
        self.local_count = 1 + self.entries.len() as u32;
        self.entries.extend(ranked(2));
        for (number, &entry) in (1..).zip(&self.entries) {
            match entry {
                Target::Section(index) => self.section_symbols[index as usize] = number,
                Target::Symbol(index) => self.symbols[index as usize] = number,
                Target::None => {}
            }
        }
    }

    #[inline]
    fn symbol(&self, target: Target) -> u32 {
        match target {
            Target::None => 0,
            Target::Section(index) => self.section_symbols[index as usize],
            Target::Symbol(index) => self.symbols[index as usize],
        }
    }
}

struct Writer<'a> {
    module: &'a Module,
    encoder: Encoder<LittleEndian>,
    out: Vec<u8>,
    headers: Vec<SectionHeader>,
    section_names: Vec<u8>,
}

impl Writer<'_> {
    /// Adds a section whose contents `fill` writes.
    fn add(&mut self, name: &[&[u8]], mut header: SectionHeader, fill: impl FnOnce(&mut Vec<u8>)) {
        // The file itself need be aligned no further than a reader's widest load.
        let alignment = header.sh_addralign.clamp(1, 64) as usize;
        self.out.resize(self.out.len().next_multiple_of(alignment), 0);
        header.sh_name = add_name(&mut self.section_names, name);
        header.sh_offset = self.out.len() as u64;
        fill(&mut self.out);
        if header.sh_type != SHT_NOBITS {
            header.sh_size = self.out.len() as u64 - header.sh_offset;
        }
        self.headers.push(header);
    }

    fn group(&mut self, group: &Group, members: &[usize], numbering: &Numbering) {
        let (sh_link, sh_info) = (numbering.symbol_table, numbering.symbol(group.signature));
        let header = SectionHeader { sh_link, sh_info, ..self.encoder.comdat_section_header() };
        let indices = members.iter().flat_map(|&member| {
            let has_relocations = !self.module.sections[member].relocations.is_empty();
            numbering.sections[member]..=numbering.sections[member] + u32::from(has_relocations)
        });
        let words: Vec<_> = [u32::from(group.comdat)].into_iter().chain(indices).collect();
        self.add(&[b".group"], header, |out| {
            out.extend(words.into_iter().flat_map(u32::to_le_bytes))
        });
    }

    fn section(
        &mut self,
        index: usize,
        section: &Section,
        numbering: &Numbering,
        compression: Compression,
    ) {
        let elf = &section.elf;
        let grouped = if elf.group.is_some() { SHF_GROUP } else { SectionFlags(0) };
        let mut header = SectionHeader {
            sh_type: SectionType(elf.sh_type),
            sh_flags: SectionFlags(elf.sh_flags) | grouped,
            sh_size: section.size,
            sh_link: elf.link.map_or(0, |linked| numbering.sections[linked]),
            sh_info: elf.sh_info,
            sh_addralign: elf.sh_addralign.max(1),
            sh_entsize: elf.sh_entsize,
            ..SectionHeader::default()
        };
        let (name, data) = self.compressed(section, &mut header, compression);
        self.add(&[&name], header, |out| out.extend_from_slice(&data));
        if section.relocations.is_empty() {
            return;
        }
        let (encoder, is_rela) = (self.encoder, self.module.architecture != Architecture::X86);
        let header = SectionHeader {
            sh_flags: SHF_INFO_LINK | grouped,
            sh_link: numbering.symbol_table,
            sh_info: numbering.sections[index],
            ..encoder.relocation_section_header(is_rela)
        };
        self.add(&[if is_rela { b".rela" } else { b".rel" }, &name], header, |out| {
            for relocation in &section.relocations {
                let RelocationKind::Elf(r_type) = relocation.kind else {
                    unreachable!("an x86 front end makes only ELF's relocations")
                };
                let (r_offset, r_sym) = (relocation.address, numbering.symbol(relocation.target));
                let (r_type, r_addend) = (RelocationType(r_type), relocation.addend);
                encoder.relocation(out, is_rela, &Rel { r_offset, r_sym, r_type, r_addend });
            }
        });
    }

    /// The name and the bytes that a section is stored with.
    fn compressed<'s>(
        &self,
        section: &'s Section,
        header: &mut SectionHeader,
        compression: Compression,
    ) -> (Cow<'s, [u8]>, Cow<'s, [u8]>) {
        let plain = (Cow::from(&section.name), Cow::from(&section.data));
        let is_debug =
            section.name.starts_with(b".debug_") && header.sh_flags & SHF_ALLOC != SHF_ALLOC;
        let size = section.size;
        let start = match compression {
            _ if !is_debug || section.data.len() < 32 => return plain,
            Compression::None => return plain,
            Compression::ZlibGnu => [&b"ZLIB"[..], &size.to_be_bytes()].concat(),
            Compression::Zlib => {
                let width = self.encoder.address_size() as usize;
                let fields = [ELFCOMPRESS_ZLIB.0.into(), size, header.sh_addralign];
                fields
                    .iter()
                    .flat_map(|field| field.to_le_bytes().into_iter().take(width))
                    .collect()
            }
        };
        let mut zlib = flate2::write::ZlibEncoder::new(start, flate2::Compression::fast());
        let packed = zlib.write_all(&section.data).and_then(|()| zlib.finish());
        let Some(packed) = packed.ok().filter(|packed| packed.len() < section.data.len()) else {
            return plain;
        };
        if compression == Compression::ZlibGnu {
            return ([b".z", &section.name[1..]].concat().into(), packed.into());
        }
        header.sh_flags |= SHF_COMPRESSED;
        header.sh_addralign = self.encoder.address_size();
        (plain.0, packed.into())
    }

    fn symbols(&mut self, numbering: &Numbering) {
        let (encoder, module) = (self.encoder, self.module);
        let (mut names, mut wide_indices) = (vec![0], vec![0; 4]);
        let has_wide_indices = numbering.symbol_table >= SHN_LORESERVE.into();
        let strings = numbering.symbol_table + 1 + u32::from(has_wide_indices);
        self.add(
            &[b".symtab"],
            encoder.symtab_section_header(strings, numbering.local_count),
            |out| {
                encoder.null_symbol(out);
                for &entry in &numbering.entries {
                    let index =
                        encoder.symbol(out, &symbol_entry(module, entry, numbering, &mut names));
                    wide_indices.extend(index.unwrap_or(0).to_le_bytes());
                }
            },
        );
        if has_wide_indices {
            let header = encoder.symtab_shndx_section_header(numbering.symbol_table);
            self.add(&[b".symtab_shndx"], header, |out| out.extend(wide_indices));
        }
        self.add(&[b".strtab"], encoder.strtab_section_header(), |out| out.extend(names));
    }

    fn finish(mut self, e_machine: Machine) -> Vec<u8> {
        const OWN_NAME: &[u8] = b".shstrtab";
        let (encoder, names) = (self.encoder, [&self.section_names, OWN_NAME, b"\0"].concat());
        self.add(&[OWN_NAME], encoder.strtab_section_header(), |out| out.extend(names));
        self.out.resize(self.out.len().next_multiple_of(8), 0);
        let layout = FileHeaderLayout {
            e_shoff: self.out.len() as u64,
            section_num: self.headers.len() as u32 + 1,
            shstrtab_index: self.headers.len() as u32,
            ..FileHeaderLayout::default()
        };
        encoder.null_section_header(&mut self.out, &layout);
        self.headers.iter().for_each(|header| encoder.section_header(&mut self.out, header));
        let os_abi = if uses_gnu_extensions(self.module) { ELFOSABI_GNU } else { ELFOSABI_NONE };
        let header = FileHeader { os_abi, e_type: ET_REL, e_machine, ..FileHeader::default() };
        let mut start = Vec::new();
        encoder
            .file_header(&mut start, &header, &layout)
            .expect("there are no segments to overflow");
        self.out[..start.len()].copy_from_slice(&start);
        self.out
    }
}

fn add_name(table: &mut Vec<u8>, parts: &[&[u8]]) -> u32 {
    let offset = table.len() as u32;
    parts.iter().for_each(|part| table.extend_from_slice(part));
    table.push(0);
    offset
}

fn symbol_entry(module: &Module, entry: Target, numbering: &Numbering, names: &mut Vec<u8>) -> Sym {
    let mut sym = Sym {
        section: None,
        st_name: 0,
        st_info: SymbolInfo::new(STB_LOCAL, STT_SECTION),
        st_other: SymbolOther(0),
        st_shndx: SHN_UNDEF,
        st_value: 0,
        st_size: 0,
    };
    let symbol = match entry {
        Target::Symbol(index) => &module.symbols[index as usize],
        Target::Section(index) => {
            return Sym { section: Some(numbering.sections[index as usize]), ..sym };
        }
        Target::None => return sym,
    };
    match symbol.home {
        Home::Undefined => {}
        Home::Absolute => sym.st_shndx = SHN_ABS,
        Home::Common => sym.st_shndx = SHN_COMMON,
        Home::LargeCommon => sym.st_shndx = SHN_X86_64_LCOMMON,
        Home::Group => {
            sym.section = numbering.group_signed_by.get(&entry).map(|&group| group as u32 + 1)
        }
        Home::Section(index) => sym.section = Some(numbering.sections[index as usize]),
    }
    let binding = match symbol.attributes.binding {
        Binding::Local => STB_LOCAL,
        Binding::Global => STB_GLOBAL,
        Binding::Weak => STB_WEAK,
        Binding::Unique => STB_GNU_UNIQUE,
    };
    let kind = match symbol.attributes.kind {
        SymbolKind::Unknown => STT_NOTYPE,
        SymbolKind::Object => STT_OBJECT,
        SymbolKind::Function => STT_FUNC,
        SymbolKind::IndirectFunction => STT_GNU_IFUNC,
        SymbolKind::ThreadLocal => STT_TLS,
        SymbolKind::File => STT_FILE,
    };
    Sym {
        st_name: add_name(names, &[&symbol.name]),
        st_info: SymbolInfo::new(binding, kind),
        st_other: SymbolOther(symbol.attributes.visibility as u8),
        st_value: symbol.value,
        st_size: symbol.size,
        ..sym
    }
}

fn uses_gnu_extensions(module: &Module) -> bool {
    let is_gnu = |symbol: &Symbol| {
        symbol.attributes.binding == Binding::Unique
            || symbol.attributes.kind == SymbolKind::IndirectFunction
    };
    let gnu_flags = (SHF_GNU_RETAIN | SHF_GNU_MBIND).0;
    module.symbols.iter().any(is_gnu)
        || module.sections.iter().any(|section| section.elf.sh_flags & gnu_flags != 0)
}
