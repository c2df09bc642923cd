//! Writes a module as a Mach-O object for x86-64.
//!
//! All sections lie in one nameless segment, at the addresses that NASM gives them. Every relocation
//! names a symbol.

use object::LittleEndian;
use object::macho::*;
use object::write::StringTable;
use object::write::macho::{self, Encoder, MachHeader, SectionHeader, SegmentCommand};
use tenon_source::Diagnostic;

use crate::{Binding, Home, Module, Relocation, RelocationKind, Symbol, Target, Visibility};

pub const LONGEST_NAME: usize = 16;
/// A symbol's section is a byte, and a relocation's symbol is 24 bits.
pub const MOST_SECTIONS: usize = 255;
const MOST_SYMBOLS: usize = 1 << 24;
/// All the addresses that a process has.
const LARGEST_SECTION: u64 = 1 << 47;

/// What Mach-O says of a section, beside its name and contents.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub segment: Vec<u8>,
    /// The exponent of a power of two.
    pub alignment: u32,
    pub flags: SectionFlags,
}

/// What the file says of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether the linker may cut sections apart at their symbols.
    pub has_subsections: bool,
    /// The system that it is for, the oldest version of that, and the version of the SDK.
    pub build_version: Option<(Platform, Version, Version)>,
}

/// There is a header for each section. The fields that relocations name hold their addends already.
pub fn write(module: &Module, headers: &[Header], options: Options) -> Result<Vec<u8>, Diagnostic> {
    let Module { sections, symbols, .. } = module;
    assert!(sections.len() <= MOST_SECTIONS, "the assembler has counted the sections");
    if symbols.len() > MOST_SYMBOLS || sections.iter().any(|it| it.size > LARGEST_SECTION) {
        let message = "Mach-O holds at most 16,777,216 symbols, and sections of up to 128 TiB";
        return Err(Diagnostic::error(message));
    }
    let encoder = Encoder::new(LittleEndian, true);
    let commands = [
        Some(encoder.segment_command_size(sections.len() as u32)),
        options.build_version.map(|_| encoder.build_version_command_size(0)),
        symbols.first().map(|_| encoder.symtab_command_size()),
    ];
    let sizeofcmds: u64 = commands.iter().flatten().sum();
    let Layout { segment, placed, symbols_start } =
        lay_out(module, headers, encoder.mach_header_size() + sizeofcmds);
    let table = Table::new(symbols, &placed)?;

    let mut out = Vec::new();
    let header = MachHeader {
        cputype: CPU_TYPE_X86_64,
        cpusubtype: CPU_SUBTYPE_X86_64_ALL.into(),
        filetype: MH_OBJECT,
        ncmds: commands.iter().flatten().count() as u32,
        sizeofcmds: sizeofcmds as u32,
        flags: if options.has_subsections { MH_SUBSECTIONS_VIA_SYMBOLS } else { FileFlags(0) },
    };
    encoder.mach_header(&mut out, &header);
    encoder.segment_command(&mut out, &segment);
    placed.iter().for_each(|section| encoder.section_header(&mut out, section));
    if let Some((platform, minos, sdk)) = options.build_version {
        let command = macho::BuildVersionCommand { platform, minos, sdk, ntools: 0 };
        encoder.build_version_command(&mut out, &command);
    }
    if !symbols.is_empty() {
        let (symoff, nsyms) = (symbols_start, symbols.len() as u32);
        let stroff = symoff + nsyms * encoder.nlist_size() as u32;
        let command =
            macho::SymtabCommand { symoff, nsyms, stroff, strsize: table.names.len() as u32 };
        encoder.symtab_command(&mut out, &command);
    }
    for (section, placed) in sections.iter().zip(&placed).filter(|pair| pair.1.offset != 0) {
        out.resize(placed.offset as usize, 0);
        out.extend_from_slice(&section.data);
    }
    out.resize(out.len().next_multiple_of(8), 0);
    // Apple's tools list a section's relocations from last to first.
    for relocation in sections.iter().flat_map(|section| section.relocations.iter().rev()) {
        encoder.relocation(&mut out, &table.relocation(relocation));
    }
    table.entries.iter().for_each(|entry| encoder.nlist(&mut out, entry));
    out.extend(table.names);
    Ok(out)
}

struct Layout {
    segment: SegmentCommand,
    placed: Vec<SectionHeader>,
    symbols_start: u32,
}

/// Gives each section its address, and its place in a file whose commands end at `start`.
fn lay_out(module: &Module, headers: &[Header], start: u64) -> Layout {
    let (mut vmsize, mut filesize, mut placed) = (0_u64, 0_u64, Vec::new());
    for (section, header) in module.sections.iter().zip(headers) {
        let (addr, size) = (vmsize.next_multiple_of(1 << header.alignment), section.size);
        let (mut offset, mut flags) = (0, header.flags);
        vmsize = addr + size;
        if flags.typ() != S_ZEROFILL {
            let aligned = filesize.next_multiple_of(4);
            // The segment may not be smaller in memory than in the file.
            (offset, vmsize) = (start + aligned, vmsize + aligned - filesize);
            filesize = aligned + size;
        }
        if !section.relocations.is_empty() {
            flags |= S_ATTR_LOC_RELOC | S_ATTR_EXT_RELOC;
        }
        placed.push(SectionHeader {
            sectname: padded(&section.name),
            segname: padded(&header.segment),
            addr,
            size,
            offset: offset as u32,
            align: header.alignment,
            reloff: 0,
            nreloc: section.relocations.len() as u32,
            flags,
            reserved1: 0,
            reserved2: 0,
            reserved3: 0,
        });
    }
    let mut next = (start + filesize).next_multiple_of(8) as u32;
    for section in placed.iter_mut().filter(|section| section.nreloc != 0) {
        section.reloff = next;
        next += section.nreloc * size_of::<object::macho::Relocation<LittleEndian>>() as u32;
    }
    let access = VM_PROT_READ | VM_PROT_WRITE | VM_PROT_EXECUTE;
    let segment = SegmentCommand {
        segname: [0; _],
        vmaddr: 0,
        vmsize,
        fileoff: start,
        filesize,
        maxprot: access,
        initprot: access,
        nsects: placed.len() as u32,
        flags: SegmentFlags(0),
    };
    Layout { segment, placed, symbols_start: next }
}

fn padded(name: &[u8]) -> [u8; LONGEST_NAME] {
    std::array::from_fn(|at| name.get(at).copied().unwrap_or(0))
}

/// Local symbols come first, then the exported and the undefined ones, each sorted by name.
struct Table {
    entries: Vec<macho::Nlist>,
    /// For each of the module's symbols, its place among the entries.
    places: Vec<u32>,
    names: Vec<u8>,
}

impl Table {
    fn new(symbols: &[Symbol], sections: &[SectionHeader]) -> Result<Table, Diagnostic> {
        let is_local = |symbol: &&Symbol| symbol.attributes.binding == Binding::Local;
        let (locals, others): (Vec<_>, Vec<_>) = symbols.iter().partition(is_local);
        let mut strings = StringTable::new_in_order(1);
        others.iter().chain(&locals).for_each(|symbol| _ = strings.add(&symbol.name));
        let mut names = vec![0];
        (strings.write(&mut names, 1))
            .map_err(|error| Diagnostic::error(format!("Mach-O cannot hold this: {error}")))?;

        let mut order: Vec<_> = symbols.iter().enumerate().collect();
        order.sort_by_key(|(_, symbol)| {
            let is_undefined = matches!(symbol.home, Home::Undefined | Home::Common);
            (!is_local(symbol)).then_some((is_undefined, &symbol.name))
        });
        let (mut entries, mut places) = (Vec::new(), vec![0; symbols.len()]);
        for (index, symbol) in order {
            places[index] = entries.len() as u32;
            entries.push(entry(symbol, strings.get_offset(strings.get_id(&symbol.name)), sections));
        }
        Ok(Table { entries, places, names })
    }

    fn relocation(&self, relocation: &Relocation) -> RelocationInfo {
        let (RelocationKind::MachO(kind), Target::Symbol(symbol)) =
            (relocation.kind, relocation.target)
        else {
            unreachable!("a module for Mach-O has no other kind of relocation")
        };
        // An address has 64 bits, and any other field is a distance of 32.
        let (r_pcrel, r_length) = match RelocationType(kind) {
            X86_64_RELOC_UNSIGNED => (false, 3),
            _ => (true, 2),
        };
        RelocationInfo {
            r_address: relocation.address as u32,
            r_symbolnum: self.places[symbol as usize],
            r_pcrel,
            r_length,
            r_extern: true,
            r_type: RelocationType(kind),
        }
    }
}

fn entry(symbol: &Symbol, n_strx: u32, sections: &[SectionHeader]) -> macho::Nlist {
    let (kind, n_sect, n_value) = match symbol.home {
        Home::Section(index) => {
            (N_SECT, index as u8 + 1, sections[index as usize].addr.wrapping_add(symbol.value))
        }
        Home::Absolute => (N_ABS, 0, symbol.value),
        // A common symbol is an undefined one with a size.
        _ => (N_UNDF, 0, symbol.size),
    };
    let reach = match (symbol.attributes.binding, symbol.attributes.visibility) {
        (Binding::Local, _) => SymbolFlags(0),
        (_, Visibility::Hidden) => N_EXT | N_PEXT,
        _ => N_EXT,
    };
    macho::Nlist { n_strx, n_type: reach.with_type(kind), n_sect, n_desc: SymbolDesc(0), n_value }
}
