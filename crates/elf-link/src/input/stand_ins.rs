//! Makes objects that stand in for other inputs: for a file of data, and for a program's symbols.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, LittleEndian as LE, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use super::elf_file::Flaw;
use super::{ElfFile, Store, SymbolFields, c_string};
use crate::Arch;

/// For `-b binary`: `bytes` in `.data`, and the symbols `_binary_NAME_start`, `_end` and `_size`.
pub fn for_data(name: &str, bytes: &[u8], arch: Arch) -> Result<Vec<u8>, Flaw> {
    let mut object = empty(arch);
    let data = object.section_id(StandardSection::Data);
    object.section_mut(data).set_data(bytes, 1);
    let stem: String =
        name.bytes().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { '_' }).collect();
    let (inside, size) = (SymbolSection::Section(data), bytes.len() as u64);
    for (suffix, section, value) in
        [("start", inside, 0), ("end", inside, size), ("size", SymbolSection::Absolute, size)]
    {
        object.add_symbol(symbol(format!("_binary_{stem}_{suffix}").into(), section, value));
    }
    object.write().map_err(|error| error.to_string())
}

/// For `--just-symbols`: the file's global symbols as plain numbers, which other definitions beat.
pub fn for_symbols<'a>(file: ElfFile<'a>, store: &'a Store) -> Result<Vec<u8>, Flaw> {
    let table = file.find(elf::SHT_SYMTAB).ok_or("has no symbols")?;
    let (mut object, (entries, strings)) = (empty(file.arch), file.symbols(table, store)?);
    for entry in
        entries.iter().filter(|entry| entry.is_defined() && entry.st_bind() != elf::STB_LOCAL)
    {
        let name = c_string(strings, entry.st_name.get(LE)).into();
        object.add_symbol(Symbol {
            weak: true,
            ..symbol(name, SymbolSection::Absolute, entry.value())
        });
    }
    object.write().map_err(|error| error.to_string())
}

fn empty<'a>(arch: Arch) -> Object<'a> {
    let architecture = arch.choose(Architecture::X86_64, Architecture::I386);
    Object::new(BinaryFormat::Elf, architecture, Endianness::Little)
}

fn symbol(name: Vec<u8>, section: SymbolSection, value: u64) -> Symbol {
    let (kind, scope, flags) = (SymbolKind::Data, SymbolScope::Dynamic, SymbolFlags::None);
    Symbol { name, value, size: 0, kind, scope, weak: false, section, flags }
}
