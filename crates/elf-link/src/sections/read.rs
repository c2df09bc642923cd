//! Reads the sections of each object, but for those of the COMDAT groups that another has won.

use object::{LittleEndian as LE, elf};
use rayon::prelude::*;
use tenon_source::shown;

use super::{Contents, LARGEST_SECTION, Role, Section, frames};
use crate::input::{ElfFile, Header, Object, Relocation};
use crate::options::Strip;
use crate::{Fallible, Kind, Link, NONE, in_order};

/// Sections of these types describe others, or speak only to a compiler.
const NOT_CONTENT: &[elf::SectionType] = &[
    elf::SHT_NULL,
    elf::SHT_SYMTAB,
    elf::SHT_SYMTAB_SHNDX,
    elf::SHT_GROUP,
    elf::SHT_REL,
    elf::SHT_RELA,
    elf::SHT_CREL,
    elf::SHT_GNU_SFRAME,
    LLVM_ADDRESS_SIGNIFICANCE,
    LLVM_CALL_GRAPH_PROFILE,
];

const LLVM_ADDRESS_SIGNIFICANCE: elf::SectionType = elf::SectionType(0x6fff_4c03);
const LLVM_CALL_GRAPH_PROFILE: elf::SectionType = elf::SectionType(0x6fff_4c09);

pub fn read_sections(link: &mut Link) -> Fallible<()> {
    let mut objects = std::mem::take(&mut link.objects);
    let read = in_order(objects.par_iter_mut().enumerate().map(|(file, object)| {
        read_object(link, file as u32, object).map_err(|flaw| object.name.refuse(flaw))
    }));
    link.objects = objects;
    read.map(drop)
}

fn read_object<'a>(link: &Link<'a>, number: u32, object: &mut Object<'a>) -> Result<(), String> {
    let Some(file) = object.file else { return Ok(()) };
    file.preload_names();
    // At first, `NONE` marks the members of lost groups and 0 all others.
    let mut indices = vec![0; file.headers.len()];
    for group in &object.groups {
        if group.signature.is_some_and(|id| link.symbols[id].group_owner() != number) {
            for member in group.members {
                let index = indices.get_mut(member.get(LE) as usize);
                *index.ok_or("is damaged: a group's member is missing")? = NONE;
            }
        }
    }
    object.contents = read_contents(link, &file, indices)?;
    if link.options.kind == Kind::Relocatable {
        return Ok(());
    }
    if link.options.gc_sections {
        tie_groups(object);
    }
    if !link.script.has_sections {
        convert_constructors(link, object);
    }
    frames::split(object, link.store)
}

fn read_contents<'a>(
    link: &Link<'a>,
    file: &ElfFile<'a>,
    indices: Vec<u32>,
) -> Result<Contents<'a>, String> {
    let mut contents = Contents { indices, ..Contents::default() };
    let is_content = |header: &Header| match header.sh_type.get(LE) {
        elf::SHT_PROGBITS => true,
        elf::SHT_STRTAB => file.name(header).starts_with(b".stab"),
        kind => !NOT_CONTENT.contains(&kind),
    };
    let candidates = file.headers.iter().zip(&contents.indices);
    contents.sections.reserve_exact(
        candidates.filter(|&(header, &mark)| mark == 0 && is_content(header)).count(),
    );
    let (mut relocation_tables, mut followers) = (Vec::new(), Vec::new());
    for (index, header) in file.headers.iter().enumerate() {
        if std::mem::replace(&mut contents.indices[index], NONE) == NONE {
            continue;
        }
        let leader = Some(header.sh_link.get(LE))
            .filter(|&leader| header.sh_flags.get(LE).contains(elf::SHF_LINK_ORDER) && leader != 0);
        if matches!(header.sh_type.get(LE), elf::SHT_RELA | elf::SHT_REL | elf::SHT_CREL) {
            relocation_tables.push(header);
        } else if is_content(header)
            && leader.is_none_or(|leader| contents.index_of(leader) != NONE)
            && let Some(section) = read_section(link, file, header, &mut contents)?
        {
            let position = contents.sections.len() as u32;
            followers.extend(leader.map(|leader| (leader, position)));
            if section.is_allocated() && is_identifier(section.name) {
                contents.named_as_in_c.push(position);
            }
            contents.indices[index] = position;
            contents.sections.push(Section { header: index as u32, ..section });
        }
    }
    for header in relocation_tables {
        let target = contents.index_of(header.sh_info.get(LE));
        if let Some(section) = contents.sections.get_mut(target as usize) {
            if !section.relocations.is_empty() {
                let name = shown(section.name);
                return Err(format!(
                    "has two tables of relocations for {name}, and tenon reads one"
                ));
            }
            section.relocations = file.relocations(header, section.data, link.store)?;
        }
    }
    contents.followers =
        followers.into_iter().map(|(leader, own)| (contents.index_of(leader), own)).collect();
    contents.followers.sort_unstable();
    Ok(contents)
}

/// A group stays or goes as a whole, so a note in it does not stay for its own sake. But one that has
/// no code or data, which nothing would refer to, is left alone.
fn tie_groups(object: &mut Object) {
    let (contents, mut ring) = (&mut object.contents, Vec::new());
    for group in &object.groups {
        let members = group.members.iter().map(|member| contents.index_of(member.get(LE)));
        ring.clear();
        ring.extend(members.filter(|&index| index != NONE));
        if ring.len() < 2 {
            continue;
        }
        let sections = &mut contents.sections;
        ring.retain(|&index| sections[index as usize].role != Role::Frames);
        let is_used = |section: &Section| section.is_allocated() && section.kind != elf::SHT_NOTE;
        if ring.iter().any(|&index| is_used(&sections[index as usize])) {
            for (&index, &next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                let section = &mut sections[index as usize];
                section.next_in_group = next;
                section.is_root &=
                    section.kind != elf::SHT_NOTE || section.flags.contains(elf::SHF_GNU_RETAIN);
            }
        }
    }
}

fn read_section<'a>(
    link: &Link<'a>,
    file: &ElfFile<'a>,
    header: &Header,
    contents: &mut Contents<'a>,
) -> Result<Option<Section<'a>>, String> {
    let (name, flags, kind) = (file.name(header), header.sh_flags.get(LE), header.sh_type.get(LE));
    if name == b".note.GNU-stack" {
        contents.wants_executable_stack = flags.contains(elf::SHF_EXECINSTR);
        return Ok(None);
    }
    if name == b".note.gnu.property" {
        contents.properties.push(file.data(header)?);
        return Ok(None);
    }
    if is_left_out(link, name, flags) {
        return Ok(None);
    }
    if name.starts_with(b".zdebug") {
        return Err("has debug sections in the old .zdebug form: compile it with -gz=zlib".into());
    }
    if flags.contains(elf::SHF_OS_NONCONFORMING)
        && (elf::SHT_LOOS..=elf::SHT_HIOS).contains(&kind.0)
    {
        return Err(format!(
            "has the section {}, which needs another system's linker",
            shown(name)
        ));
    }
    let (data, alignment) = file.contents(header, link.store)?;
    let size = if kind == elf::SHT_NOBITS { header.sh_size.get(LE) } else { data.len() as u64 };
    if alignment > 1 << 32 || alignment & alignment.wrapping_sub(1) != 0 || size > LARGEST_SECTION {
        return Err(format!(
            "is damaged: section {} has an impossible size or alignment",
            shown(name)
        ));
    }
    let is_grouped = link.options.kind == Kind::Relocatable && !link.options.dissolve_groups;
    let flags = flags.without(elf::SHF_COMPRESSED);
    let flags = if is_grouped { flags } else { flags.without(elf::SHF_GROUP) };
    let mut section = Section { data, size, ..Section::new(name, kind, flags, alignment) };
    if name == b".eh_frame" && kind != elf::SHT_NOBITS {
        // Padding between two parts of the table would read as its end.
        (section.role, section.kind, section.alignment_log) = (Role::Frames, elf::SHT_PROGBITS, 0);
    }
    section.is_root = is_root(&section);
    Ok(Some(section))
}

fn is_left_out(link: &Link, name: &[u8], flags: elf::SectionFlags) -> bool {
    let is_for_the_linker =
        flags.contains(elf::SHF_EXCLUDE) && link.options.kind != Kind::Relocatable;
    if flags.contains(elf::SHF_ALLOC) {
        return is_for_the_linker
            || name == b".note.gnu.build-id" && link.options.build_id.is_some()
            || name == b".sframe";
    }
    let is_hint = name.starts_with(b".gnu.warning")
        || name.starts_with(b".gnu.glibc-stub")
        || name == b".gnu_debuglink";
    let is_bytecode = name.starts_with(b".gnu.lto_") || name.starts_with(b".gnu.debuglto_");
    is_bytecode
        || is_for_the_linker
        || is_hint && link.options.kind != Kind::Relocatable
        || link.options.strip != Strip::Nothing && is_debug(name)
}

pub fn is_debug(name: &[u8]) -> bool {
    name.starts_with(b".debug")
        || name.starts_with(b".zdebug")
        || name.starts_with(b".stab") && name != b".stapsdt.base"
}

/// The loader and the C library reach these without any relocation that points at them.
fn is_root(section: &Section) -> bool {
    const STARTS: [&[u8]; 5] =
        [b".ctors", b".dtors", b".init_array", b".fini_array", b".preinit_array"];
    matches!(
        section.kind,
        elf::SHT_NOTE | elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY
    ) || section.flags.contains(elf::SHF_GNU_RETAIN)
        || matches!(section.name, b".init" | b".fini" | b".jcr" | b".interp")
        || STARTS.iter().any(|start| section.name.starts_with(start))
}

fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|c| !c.is_ascii_digit())
        && name.iter().all(|&c| c.is_ascii_alphanumeric() || c == b'_')
}

/// Today's start-up code reads only `.init_array` and `.fini_array`, which run the other way round
/// from `.ctors` and `.dtors`. One of these with no relocations is an old C library's end marker.
fn convert_constructors<'a>(link: &Link<'a>, object: &mut Object<'a>) {
    let word = link.arch.word_size();
    for section in object
        .contents
        .sections
        .iter_mut()
        .filter(|section| section.is_root && !section.relocations.is_empty())
    {
        section.kind = match section.name.get(..6) {
            Some(b".ctors") => elf::SHT_INIT_ARRAY,
            Some(b".dtors") => elf::SHT_FINI_ARRAY,
            _ => continue,
        };
        let words = section.data.rchunks(word as usize);
        section.data = link.store.keep(words.flatten().copied().collect::<Vec<_>>());
        let last = section.size.wrapping_sub(word);
        let mirrored = section.relocations.iter().map(Relocation::of);
        let mirrored =
            mirrored.map(|old| Relocation { offset: last.wrapping_sub(old.offset), ..old }.pack());
        section.relocations = link.store.keep_table(mirrored.collect());
    }
}
