//! Wraps a file of data in an object, for `-b binary`.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use crate::Arch;

/// An object with `bytes` in `.data`, and the symbols `_binary_NAME_start`, `_end` and `_size`.
pub fn wrap(name: &str, bytes: &[u8], arch: Arch) -> object::write::Result<Vec<u8>> {
    let architecture = match arch {
        Arch::X86_64 => Architecture::X86_64,
        Arch::I386 => Architecture::I386,
    };
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let data = object.section_id(StandardSection::Data);
    object.section_mut(data).set_data(bytes, 1);
    let stem: String =
        name.bytes().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { '_' }).collect();
    let (inside, size) = (SymbolSection::Section(data), bytes.len() as u64);
    for (suffix, section, value) in
        [("start", inside, 0), ("end", inside, size), ("size", SymbolSection::Absolute, size)]
    {
        object.add_symbol(Symbol {
            name: format!("_binary_{stem}_{suffix}").into(),
            value,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section,
            flags: SymbolFlags::None,
        });
    }
    object.write()
}
