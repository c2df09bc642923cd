//! The small sections that describe the output: its loader, its build ID, the processor features
//! that it uses, and the linker that made it.

use object::elf;
use tenon_source::{Diagnostic, Diagnostics};

use super::{Table, properties};
use crate::Link;
use crate::options::BuildId;

/// Where a GNU note's contents start.
pub const BUILD_ID_OFFSET: u64 = 16;

const COMMENT: &str = concat!("Linker: tenon ", env!("CARGO_PKG_VERSION"), "\0");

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
    if let properties @ [_, ..] = &properties::describe(link)[..] {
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
