//! `.symtab` and `.strtab`. Each object gives two parts to each, its local symbols and its global
//! ones, and the parts are members of the output section, so they are written in parallel.

use object::elf;
use rayon::prelude::*;
use tenon_source::Diagnostic;

use super::Strings;
use super::kept_relocations::plan_kept_relocations;
use crate::input::Object;
use crate::layout::OutputSection;
use crate::options::{Discard, Strip};
use crate::sections::{Role, Section, SectionId};
use crate::symbols::{Definition, Marks, Subject};
use crate::{Fallible, Link, NONE};

#[derive(Default)]
pub struct Part {
    /// Each symbol with the length of its name.
    entries: Vec<(Subject, u32)>,
    is_local: bool,
    names_size: u64,
    names_offset: u64,
}

pub fn plan_symbol_table(link: &mut Link) -> Fallible<()> {
    if link.is_flat() {
        return Ok(());
    }
    if link.options.strip != Strip::All || link.options.keeps_relocations {
        add_symbol_parts(link)?;
    }
    add_output(link, b".shstrtab", elf::SHT_STRTAB, 0, &[(Role::Plain, 1)]);
    name_sections(link);
    Ok(())
}

fn add_symbol_parts(link: &mut Link) -> Fallible<()> {
    let parts_of = |(file, object): (usize, &Object)| match object.file {
        Some(_) => parts_of_object(link, file as u32, object),
        None => parts_of_linker(link),
    };
    let (mut locals, globals): (Vec<_>, Vec<_>) =
        link.objects.par_iter().enumerate().map(parts_of).unzip();
    locals.insert(0, first_part(link));
    link.tables.first_global = locals.iter().map(|part| part.entries.len() as u32).sum();
    let mut parts: Vec<_> =
        locals.into_iter().chain(globals).filter(|part| !part.entries.is_empty()).collect();
    let mut offset = 0;
    for part in &mut parts {
        (part.names_offset, offset) = (offset, offset + part.names_size);
    }
    u32::try_from(offset).map_err(|_| {
        Diagnostic::error("the names of the symbols exceed 4 GiB").help("link with -s")
    })?;
    let size = link.arch.encoder().sym_size();
    let symbols: Vec<_> = (0..)
        .zip(&parts)
        .map(|(n, part)| (Role::Symbols(n), part.entries.len() as u64 * size))
        .collect();
    let names: Vec<_> =
        (0..).zip(&parts).map(|(n, part)| (Role::Names(n), part.names_size)).collect();
    if link.options.keeps_relocations {
        let subjects = parts.iter().flat_map(|part| &part.entries).map(|&(subject, _)| subject);
        link.tables.kept.indices = subjects.zip(0..).collect();
        plan_kept_relocations(link);
    }
    link.tables.symbol_parts = parts;
    add_output(link, b".symtab", elf::SHT_SYMTAB, size, &symbols);
    add_output(link, b".strtab", elf::SHT_STRTAB, 0, &names);
    Ok(())
}

/// The null symbol, and for `--emit-relocs` one for each output section. They belong to no file.
fn first_part(link: &Link) -> Part {
    let mut part = Part { is_local: true, ..Part::default() };
    let sections = (0..)
        .zip(&link.outputs)
        .filter(|(_, output)| output.is_emitted && link.options.keeps_relocations);
    for output in [NONE].into_iter().chain(sections.map(|(index, _)| index)) {
        part.add(Subject::Local(NONE, output), b"");
    }
    part
}

impl Part {
    fn add(&mut self, subject: Subject, name: &[u8]) {
        self.entries.push((subject, name.len() as u32));
        self.names_size += name.len() as u64 + 1;
    }
}

fn parts_of_object(link: &Link, file: u32, object: &Object) -> (Part, Part) {
    let (mut locals, mut globals) = (Part { is_local: true, ..Part::default() }, Part::default());
    let is_live =
        |section: u32| object.sections().get(section as usize).is_some_and(Section::is_live);
    let discard = link.options.discard;
    let is_retained = |name| link.script.retains(name);
    for (index, entry) in
        (0..object.first_global).zip(object.symbols).skip(1).filter(|_| discard != Discard::All)
    {
        let is_there = || {
            object.header_index(index, entry) == NONE || is_live(object.section_index(index, entry))
        };
        if entry.st_type() != elf::STT_SECTION && is_there() {
            let name = object.symbol_name(index);
            if !name.is_empty()
                && (discard == Discard::None || !name.starts_with(b".L"))
                && is_retained(name)
            {
                locals.add(Subject::Local(file, index), name);
            }
        }
    }
    for (index, entry, id) in object
        .global_symbols()
        .filter(|(_, entry, _)| crate::input::SymbolFields::is_defined(*entry))
    {
        let symbol = &link.symbols[id];
        let is_there =
            || entry.st_shndx.get(object::LittleEndian) == elf::SHN_ABS || is_live(symbol.section);
        if symbol.definition() == Definition::Object(file, index)
            && is_there()
            && is_retained(symbol.name)
        {
            if is_made_local(symbol.marks()) { &mut locals } else { &mut globals }
                .add(Subject::Global(id), symbol.name);
        }
    }
    (locals, globals)
}

/// The symbols that the linker defines, and those that come from libraries.
fn parts_of_linker(link: &Link) -> (Part, Part) {
    let (mut locals, mut globals) = (Part { is_local: true, ..Part::default() }, Part::default());
    let mut imports: Vec<_> = link.tables.dynamic_symbols.iter().map(|&(id, _)| id).collect();
    if link.options.keeps_relocations {
        imports = link.symbols.with(Marks::REFERENCED);
    }
    imports.retain(|&id| !link.is_defined_here(id));
    let computed = link.computed.iter().map(|computed| computed.id);
    for id in computed.filter(|&id| link.script.retains(link.symbols[id].name)).chain(imports) {
        let symbol = &link.symbols[id];
        if is_made_local(symbol.marks()) { &mut locals } else { &mut globals }
            .add(Subject::Global(id), symbol.name);
    }
    (locals, globals)
}

fn is_made_local(marks: Marks) -> bool {
    marks.intersects(Marks::HIDDEN | Marks::LOCAL)
}

/// Adds an output section that no script can move, with a member for each role and size.
pub(super) fn add_output<'l, 'a>(
    link: &'l mut Link<'a>,
    name: &'a [u8],
    kind: elf::SectionType,
    entry_size: u64,
    members: &[(Role, u64)],
) -> &'l mut OutputSection<'a> {
    let alignment = if entry_size > 0 { link.arch.word_size() } else { 1 };
    let (file, index) = (link.objects.len() - 1, link.outputs.len());
    let mut output =
        OutputSection { kind, alignment, entry_size, is_emitted: true, ..OutputSection::new(name) };
    let sections = &mut link.objects[file].contents.sections;
    for &(role, size) in members {
        output.members.push(SectionId { file: file as u32, index: sections.len() as u32 });
        let mut section = Section::new(name, kind, elf::SectionFlags(0), 1);
        (section.role, section.size, section.output) = (role, size, index as u32);
        sections.push(section);
    }
    link.append_output(output);
    &mut link.outputs[index]
}

/// Fills the last output section with the names of them all.
fn name_sections(link: &mut Link) {
    let mut strings = Strings::default();
    for output in link.outputs.iter_mut().filter(|output| output.is_emitted) {
        output.name_offset = strings.add(output.name);
    }
    let (member, bytes) =
        (link.outputs[link.outputs.len() - 1].members[0], link.store.keep(strings.0));
    link.section_mut(member).set_data(bytes);
}

pub fn write_symbols(link: &Link, part: u32, out: &mut Vec<u8>) {
    let (part, encoder) = (&link.tables.symbol_parts[part as usize], link.arch.encoder());
    let mut offset = part.names_offset as u32;
    for &(subject, length) in &part.entries {
        let mut entry = match subject {
            Subject::Local(NONE, NONE) => {
                encoder.null_symbol(out);
                continue;
            }
            Subject::Local(NONE, output) => {
                let place = (output, link.outputs[output as usize].address);
                encoder.symbol(out, &link.entry_at(elf::STB_LOCAL, elf::STT_SECTION, place));
                continue;
            }
            _ => link.describe(subject),
        };
        if part.is_local {
            entry.st_info = elf::SymbolInfo::new(elf::STB_LOCAL, entry.st_info.st_type());
        }
        (entry.st_name, offset) = (offset, offset + length + 1);
        encoder.symbol(out, &entry);
    }
}

pub fn write_names(link: &Link, part: u32, out: &mut Vec<u8>) {
    for &(subject, length) in &link.tables.symbol_parts[part as usize].entries {
        if length > 0 {
            out.extend_from_slice(link.name(subject));
        }
        out.push(0);
    }
}
