//! `-r`: joins objects into one object. Sections of one name and kind are put end to end, symbols
//! are resolved as far as they can be, and relocations are passed on and not applied.
//!
//! The sections come in this order: the groups, each joined section with its relocations after it,
//! and the tables.

use hashbrown::{HashMap, HashSet};
use object::write::elf::{FileHeaderLayout, Rel, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};
use tenon_source::Diagnostics;

use super::{Output, build_id, headers, relocate, render, unwritable};
use crate::input::{Group, Object, Relocation, SymbolFields};
use crate::layout::{self, OutputSection};
use crate::report::{self, Fault};
use crate::sections::{Role, Section, SectionId};
use crate::symbols::{Definition, Marks, Subject};
use crate::tables::{Strings, Table, Use, has_executable_stack};
use crate::x86::Field;
use crate::{Fallible, Link, NONE, align_up};

pub fn write_relocatable(
    link: &mut Link,
    output: &dyn Output,
    diagnostics: &mut Diagnostics,
) -> Fallible<()> {
    layout::select_sections(link, diagnostics);
    let sections = link.objects.iter().flat_map(Object::sections);
    sections.for_each(|section| _ = section.keep());
    layout::outline(link)?;
    // A script may use the address of any symbol, so the other sections come before it runs.
    join_sections(link);
    layout::lay_out_object(link, diagnostics)?;
    let symbol_table = number_sections(link);
    let symbols = Symbols::collect(link);
    let header_size = link.arch.encoder().file_header_size() as usize;
    let mut file = File {
        link,
        bytes: vec![0; header_size],
        headers: Vec::new(),
        names: Strings::default(),
        symbol_table,
    };
    for (number, group) in kept_groups(link) {
        file.add_group(number, group, &symbols);
    }
    for index in 0..link.outputs.len() {
        file.add_output(index, &symbols)?;
    }
    let note = link.outputs.get(link.table(Table::BuildId).output as usize);
    let note = note.map(|note| file.headers[note.index as usize - 1].sh_offset);
    let mut bytes = file.finish(symbols);
    if let Some((start, (offset, id))) = note.zip(build_id(link, &bytes)) {
        bytes[(start + offset) as usize..][..id.len()].copy_from_slice(&id);
    }
    output
        .set_size(bytes.len() as u64)
        .and_then(|()| output.write_at(0, &bytes))
        .map_err(|error| unwritable(link, error))
}

fn kept_groups<'l, 'a>(link: &'l Link<'a>) -> impl Iterator<Item = (u32, &'l Group<'a>)> {
    let groups = (0..)
        .zip(&link.objects)
        .flat_map(|(file, object)| object.groups.iter().map(move |group| (file, group)));
    groups.filter(|&(file, group)| {
        let is_live = |member: &object::U32<LE>| {
            let object = &link.objects[file as usize];
            object
                .sections()
                .get(object.contents.index_of(member.get(LE)) as usize)
                .is_some_and(Section::is_live)
        };
        !link.options.dissolve_groups && group.members.iter().any(is_live)
    })
}

fn join_sections(link: &mut Link) {
    let mut known = HashMap::new();
    let ids = |(file, object): (u32, &Object)| {
        (0..object.sections().len() as u32).map(move |index| SectionId { file, index })
    };
    for id in (0..).zip(&link.objects).flat_map(ids).collect::<Vec<_>>() {
        let (section, entry_size) = (link.section(id), link.entry_size(id));
        let (is_common, is_alone) =
            (section.is_common(), layout::stays_apart(section, link.options));
        let is_empty_table = matches!(section.role, Role::Table(_)) && section.size == 0;
        if is_common && is_alone || is_empty_table || !section.is_live() || section.output != NONE {
            continue;
        }
        let (name, _) = layout::usual_home(section, true);
        let (kind, flags, size, alignment) =
            (section.kind, section.flags, section.size, section.alignment());
        let key = (name, kind, flags, entry_size, is_alone.then_some((id.file, id.index)));
        let index = *known.entry(key).or_insert(link.outputs.len());
        if index == link.outputs.len() {
            link.add_output(OutputSection { kind, flags, entry_size, ..OutputSection::new(name) });
        }
        let (output, is_frames) = (&mut link.outputs[index], name == b".eh_frame");
        let offset = align_up(output.size, alignment);
        output.size = offset.saturating_add(size);
        output.alignment =
            output.alignment.max(if is_frames { link.arch.word_size() } else { alignment });
        output.members.push(id);
        (link.section_mut(id).output, link.section_mut(id).offset) = (index as u32, offset);
    }
}

fn has_relocations(link: &Link, output: &OutputSection) -> bool {
    output.members.iter().any(|&id| !link.section(id).relocations.is_empty())
}

/// Gives the index of the symbol table, which comes next.
fn number_sections(link: &mut Link) -> u32 {
    let mut next = 1 + kept_groups(link).count() as u32;
    for index in 0..link.outputs.len() {
        (link.outputs[index].index, link.outputs[index].symbol_index) = (next, next);
        next += 1 + u32::from(has_relocations(link, &link.outputs[index]));
    }
    next
}

/// The output's symbols: none, one for each section, the local ones, and the global ones.
struct Symbols {
    entries: Vec<Sym>,
    names: Strings,
    first_global: u32,
    indices: HashMap<Subject, u32>,
}

impl Symbols {
    fn collect(link: &Link) -> Symbols {
        let of_section = |index| link.entry_at(elf::STB_LOCAL, elf::STT_SECTION, (index, 0));
        let entries = (0..link.outputs.len() as u32).map(of_section).collect();
        let mut symbols = Symbols {
            entries,
            names: Strings::default(),
            first_global: 0,
            indices: HashMap::new(),
        };
        for (file, object) in (0..).zip(&link.objects) {
            let signatures: HashSet<_> = object.groups.iter().map(|group| group.symbol).collect();
            for (index, entry) in (0..object.first_global).zip(object.symbols).skip(1) {
                let header = object.header_index(index, entry);
                let section = object.sections().get(object.contents.index_of(header) as usize);
                let is_there = header == NONE || section.is_some_and(Section::is_live);
                if entry.st_type() != elf::STT_SECTION && (is_there || signatures.contains(&index))
                {
                    symbols.add(
                        Subject::Local(file, index),
                        object.symbol_name(index),
                        link.describe(Subject::Local(file, index)),
                    );
                }
            }
        }
        symbols.first_global = 1 + symbols.entries.len() as u32;
        let of_objects = link.objects.iter().flat_map(Object::global_symbols);
        let others =
            link.computed.iter().map(|computed| computed.id).chain(link.roots.iter().copied());
        for (id, kind) in of_objects
            .map(|(_, entry, id)| (id, entry.st_type()))
            .chain(others.map(|id| (id, elf::STT_NOTYPE)))
        {
            if !symbols.indices.contains_key(&Subject::Global(id)) {
                symbols.add_global(link, id, kind);
            }
        }
        symbols
    }

    fn add_global(&mut self, link: &Link, id: crate::symbols::SymbolId, kind: elf::SymbolType) {
        let (symbol, mut entry) = (&link.symbols[id], link.describe(Subject::Global(id)));
        let Definition::Object(file, index) = symbol.definition() else {
            let is_strong = symbol.marks().contains(Marks::STRONGLY_REFERENCED)
                || link.is_defined_here(id)
                || link.roots.contains(&id);
            let kind = if kind == elf::STT_NOTYPE { entry.st_info.st_type() } else { kind };
            entry.st_info =
                elf::SymbolInfo::new(if is_strong { elf::STB_GLOBAL } else { elf::STB_WEAK }, kind);
            return self.add(Subject::Global(id), symbol.name, entry);
        };
        let object = &link.objects[file as usize];
        let own = &object.symbols[index as usize];
        if own.is_common() && !link.options.define_commons {
            (entry.st_shndx, entry.st_value) =
                (own.section(), object.sections()[symbol.section as usize].alignment());
        } else if link.defined_address(symbol).is_none() {
            (entry.st_shndx, entry.st_size) = (elf::SHN_UNDEF, 0);
        }
        self.add(Subject::Global(id), object.symbol_name(index), entry);
    }

    fn add(&mut self, subject: Subject, name: &[u8], entry: Sym) {
        self.entries.push(Sym { st_name: self.names.add(name), ..entry });
        self.indices.insert(subject, self.entries.len() as u32);
    }

    /// The new index of an object's symbol, and what must be added to it. None if it is dropped.
    fn translate(&self, link: &Link, file: u32, index: u32) -> Option<(u32, i64)> {
        let object = &link.objects[file as usize];
        let (subject, _) = link.subject(file, object, index)?;
        let entry = &object.symbols[index as usize];
        if entry.st_type() != elf::STT_SECTION || matches!(subject, Subject::Global(_)) {
            return if index == 0 { Some((0, 0)) } else { Some((*self.indices.get(&subject)?, 0)) };
        }
        let section = object.sections().get(object.section_index(index, entry) as usize)?;
        section
            .is_live()
            .then(|| (section.output + 1, section.offset.wrapping_add(entry.value()) as i64))
    }
}

struct File<'l, 'a> {
    link: &'l Link<'a>,
    bytes: Vec<u8>,
    headers: Vec<SectionHeader>,
    names: Strings,
    symbol_table: u32,
}

fn table_header(sh_type: elf::SectionType, sh_addralign: u64, sh_entsize: u64) -> SectionHeader {
    SectionHeader { sh_type, sh_addralign, sh_entsize, ..SectionHeader::default() }
}

impl File<'_, '_> {
    fn add(&mut self, name: &[u8], mut header: SectionHeader, contents: &[u8]) {
        self.bytes
            .resize(align_up(self.bytes.len() as u64, header.sh_addralign.min(64)) as usize, 0);
        (header.sh_name, header.sh_offset) = (self.names.add(name), self.bytes.len() as u64);
        header.sh_size = header.sh_size.max(contents.len() as u64);
        self.bytes.extend_from_slice(contents);
        self.headers.push(header);
    }

    /// The output section of a section, by its index in its file.
    fn output_of(&self, file: u32, header: u32) -> Option<&OutputSection<'_>> {
        let object = &self.link.objects[file as usize];
        self.link
            .outputs
            .get(object.sections().get(object.contents.index_of(header) as usize)?.output as usize)
    }

    fn add_group(&mut self, file: u32, group: &Group, symbols: &Symbols) {
        let members =
            group.members.iter().filter_map(|member| self.output_of(file, member.get(LE)));
        let members = members.flat_map(|output| {
            output.index..=output.index + u32::from(has_relocations(self.link, output))
        });
        let words: Vec<_> = [group.is_comdat.into()]
            .into_iter()
            .chain(members)
            .flat_map(u32::to_le_bytes)
            .collect();
        let sh_info =
            symbols.translate(self.link, file, group.symbol).map_or(0, |(index, _)| index);
        self.add(
            b".group",
            SectionHeader {
                sh_link: self.symbol_table,
                sh_info,
                ..table_header(elf::SHT_GROUP, 4, 4)
            },
            &words,
        );
    }

    fn add_output(&mut self, index: usize, symbols: &Symbols) -> Fallible<()> {
        let (link, output) = (self.link, &self.link.outputs[index]);
        let mut contents =
            if output.has_bytes() { render(link, index, &mut Vec::new())? } else { Vec::new() };
        let mut table = Vec::new();
        for &section in &output.members {
            for index in 0..link.section(section).relocations.len() as u32 {
                let place = Use { section, index };
                let passed = self
                    .pass_on(place, symbols, &mut contents)
                    .map_err(|fault| report::fault(link, place, fault))?;
                link.arch.encoder().relocation(&mut table, link.arch.is_rela(), &passed);
            }
        }
        let mut header = headers::section_header(output);
        if output.flags.contains(elf::SHF_LINK_ORDER) {
            let SectionId { file, .. } = output.members[0];
            let own = link.objects[file as usize]
                .file
                .map(|tables| &tables.headers[link.section(output.members[0]).header as usize]);
            header.sh_link = own
                .and_then(|own| self.output_of(file, own.sh_link.get(LE)))
                .map_or(0, |leader| leader.index);
        }
        self.add(output.name, header, &contents);
        if !table.is_empty() {
            let (prefix, kind) = link.arch.choose((".rela", elf::SHT_RELA), (".rel", elf::SHT_REL));
            let header = SectionHeader {
                sh_flags: output.flags & elf::SHF_GROUP | elf::SHF_INFO_LINK,
                sh_link: self.symbol_table,
                sh_info: output.index,
                ..table_header(
                    kind,
                    link.arch.word_size(),
                    link.entry_size(link.table_id(Table::Relocations)),
                )
            };
            self.add(&[prefix.as_bytes(), output.name].concat(), header, &table);
        }
        Ok(())
    }

    /// A relocation as it stands in the output. On i386 its addend goes back into the contents.
    fn pass_on(&self, place: Use, symbols: &Symbols, contents: &mut [u8]) -> Result<Rel, Fault> {
        let (link, section) = (self.link, self.link.section(place.section));
        let Relocation { offset, kind, symbol, addend } = link.relocation(place);
        let (r_type, r_sym, r_addend) = match symbols.translate(link, place.section.file, symbol) {
            Some((index, more)) => (kind, index, addend.wrapping_add(more)),
            None if !section.is_allocated() => (kind, 0, relocate::tombstone(section.name) as i64),
            None if section.role == Role::Frames
                || section.name.starts_with(b".gcc_except_table") =>
            {
                (elf::RelocationType(0), 0, 0)
            }
            None => return Err(Fault::Discarded),
        };
        let r_offset = section.offset.wrapping_add(offset);
        if let Some(field) = Field::of_i386(kind).filter(|_| !link.arch.is_rela()) {
            field.store(contents, r_offset, r_addend as u64).ok_or(Fault::OutsideSection)?;
        }
        Ok(Rel { r_offset, r_sym, r_type, r_addend })
    }

    fn finish(mut self, symbols: Symbols) -> Vec<u8> {
        let (link, encoder, mut table) = (self.link, self.link.arch.encoder(), Vec::new());
        encoder.null_symbol(&mut table);
        let large_indices =
            symbols.entries.iter().map(|entry| encoder.symbol(&mut table, entry).unwrap_or(0));
        let large_indices: Vec<_> =
            [0].into_iter().chain(large_indices).flat_map(u32::to_le_bytes).collect();
        self.add(
            b".symtab",
            encoder.symtab_section_header(self.symbol_table + 1, symbols.first_global),
            &table,
        );
        self.add(b".strtab", encoder.strtab_section_header(), &symbols.names.0);
        if self.symbol_table >= elf::SHN_LORESERVE.into() {
            self.add(
                b".symtab_shndx",
                encoder.symtab_shndx_section_header(self.symbol_table),
                &large_indices,
            );
        }
        let sh_flags =
            if has_executable_stack(link) { elf::SHF_EXECINSTR } else { elf::SectionFlags(0) };
        self.add(
            b".note.GNU-stack",
            SectionHeader { sh_flags, ..table_header(elf::SHT_PROGBITS, 1, 0) },
            &[],
        );
        let names = [&self.names.0[..], b".shstrtab\0"].concat();
        self.add(b".shstrtab", encoder.strtab_section_header(), &names);

        let File { mut bytes, headers, .. } = self;
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let count = headers.len() as u32;
        let shape = FileHeaderLayout {
            e_phoff: 0,
            segment_num: 0,
            e_shoff: bytes.len() as u64,
            section_num: count + 1,
            shstrtab_index: count,
        };
        encoder.null_section_header(&mut bytes, &shape);
        headers.iter().for_each(|header| encoder.section_header(&mut bytes, header));
        let start = headers::file_header(link, elf::ET_REL, 0, &shape);
        bytes[..start.len()].copy_from_slice(&start);
        bytes
    }
}
