//! The small sections that describe the output: its loader, its build ID, the processor features
//! that it uses, and the linker that made it.

use std::collections::BTreeMap;

use object::elf;
use tenon_source::{Diagnostic, Diagnostics};

use super::Table;
use crate::options::BuildId;
use crate::{Link, align_up};

/// Where a GNU note's contents start.
pub const BUILD_ID_OFFSET: u64 = 16;

const COMMENT: &str = concat!("Linker: tenon ", env!("CARGO_PKG_VERSION"), "\0");

/// The bit of `GNU_PROPERTY_X86_FEATURE_1_AND` that promises `endbr` at every indirect target.
const BRANCH_TRACKING: u32 = 1;

pub fn build_notes(link: &mut Link, diagnostics: &mut Diagnostics) {
    link.table_mut(Table::Comment).set_data(COMMENT.as_bytes());
    if link.is_flat() {
        return;
    }
    if let Some(path) = link.interpreter() {
        link.fill_table(Table::Interpreter, [path.as_bytes(), b"\0"].concat());
    }
    match &link.options.build_id {
        Some(BuildId::Hash(size)) => {
            link.fill_table(Table::BuildId, note(elf::NT_GNU_BUILD_ID, &vec![0; *size]))
        }
        Some(BuildId::Given(bytes)) => {
            link.fill_table(Table::BuildId, note(elf::NT_GNU_BUILD_ID, bytes))
        }
        None => {}
    }
    if let Some(json) = &link.options.package_metadata {
        const PACKAGE_METADATA: elf::NoteType = elf::NoteType(0xcafe_1a7e);
        link.fill_table(
            Table::Package,
            note_of(b"FDO\0", PACKAGE_METADATA, &[json.as_bytes(), b"\0"].concat()),
        );
    }
    if let properties @ [_, ..] = &merged_properties(link)[..] {
        link.fill_table(Table::Properties, note(elf::NT_GNU_PROPERTY_TYPE_0, properties));
    }
    let asking = link.objects.iter().find(|object| object.contents.wants_executable_stack);
    if let Some(object) = asking.filter(|_| link.options.executable_stack.is_none()) {
        let warning = Diagnostic::warning(format!(
            "the stack is executable, because {} asks for that",
            object.name
        ));
        diagnostics.push(warning.help("say -z execstack or -z noexecstack to decide it"));
    }
}

/// An object that does not say asks for nothing.
pub fn has_executable_stack(link: &Link) -> bool {
    let is_asked_for = || link.objects.iter().any(|object| object.contents.wants_executable_stack);
    link.options.executable_stack.unwrap_or_else(is_asked_for)
}

fn note(kind: elf::NoteType, contents: &[u8]) -> Vec<u8> {
    note_of(b"GNU\0", kind, contents)
}

fn note_of(owner: &[u8; 4], kind: elf::NoteType, contents: &[u8]) -> Vec<u8> {
    let header = [4, contents.len() as u32, kind.0].map(u32::to_le_bytes);
    let mut bytes = [header.as_flattened(), owner, contents].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

/// A property's number says how it combines: what all objects have, what any has, or what any has
/// provided that all say.
fn merged_properties(link: &Link) -> Vec<u8> {
    let (objects, word) =
        (link.objects.iter().filter(|object| object.file.is_some()), link.arch.word_size());
    let mut seen: BTreeMap<u32, (usize, u32, u32)> = BTreeMap::new();
    for (kind, bits) in
        objects.clone().flat_map(|object| properties(object.contents.properties, word))
    {
        let (count, in_all, in_any) = seen.entry(kind).or_insert((0, !0, 0));
        (*count, *in_all, *in_any) = (*count + 1, *in_all & bits, *in_any | bits);
    }
    let features = elf::GNU_PROPERTY_X86_FEATURE_1_AND.0;
    seen.entry(features).or_default();
    seen.entry(elf::GNU_PROPERTY_X86_ISA_1_NEEDED.0).or_default().2 |= link.options.needed_levels;
    let (total, mut bytes) = (objects.count(), Vec::new());
    for (kind, (count, in_all, in_any)) in seen {
        let mut bits = match kind {
            0xb000_0000..=0xb000_7fff | 0xc000_0002..=0xc000_7fff if count == total => in_all,
            0xc001_0000..=0xc001_7fff if count == total => in_any,
            0xb000_8000..=0xb000_ffff | 0xc000_8000..=0xc000_ffff => in_any,
            _ => 0,
        };
        if kind == features {
            let has_plt = link.has_table(Table::Plt) || link.has_table(Table::IfuncPlt);
            bits = (bits | link.options.forced_features)
                & !(if has_plt { BRANCH_TRACKING } else { 0 });
        }
        if bits != 0 {
            bytes.extend([kind, 4, bits].map(u32::to_le_bytes).as_flattened());
            bytes.resize(bytes.len().next_multiple_of(word as usize), 0);
        }
    }
    bytes
}

/// The 32-bit properties in the notes of one object.
fn properties(notes: &[u8], alignment: u64) -> BTreeMap<u32, u32> {
    let word = |at: u64| Some(u32::from_le_bytes(*notes.get(at as usize..)?.first_chunk()?));
    let (mut found, mut start) = (BTreeMap::new(), 0);
    while let Some(size) = word(start + 4) {
        let (mut at, end) = (start + BUILD_ID_OFFSET, start + BUILD_ID_OFFSET + u64::from(size));
        while at < end
            && let (Some(kind), Some(length)) = (word(at), word(at + 4))
        {
            *found.entry(kind).or_default() |= word(at + 8).filter(|_| length == 4).unwrap_or(0);
            at = align_up(at + 8 + u64::from(length), alignment);
        }
        start = align_up(end, alignment);
    }
    found
}
