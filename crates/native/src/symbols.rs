//! The names in a linked program.

use std::collections::HashMap;

use iced_x86::{Decoder, DecoderOptions};
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{ElfFile, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SymbolKind, SymbolSection,
};

use crate::NativeProgram;

/// The linker's own names for the ends of sections, which would hide a label at the same address.
const BOUNDARIES: [&[u8]; 4] = [b"__bss_start", b"_edata", b"_end", b"_etext"];

const STUB_SIZE: u64 = 16;

#[derive(Default)]
pub struct Symbols<'a> {
    pub entry: u64,
    /// A routine of a shared library is among them, at the stub through which it is called.
    pub all: Vec<Symbol<'a>>,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub address: u64,
    /// It is 0 unless the source has said.
    pub size: u64,
    /// Whether it names what lies at its address, and is not just a number.
    pub is_label: bool,
}

impl Symbols<'_> {
    pub fn of(program: &NativeProgram) -> Symbols<'_> {
        let symbols = match program.is_32_bit {
            true => read::<FileHeader32<LittleEndian>>(&program.bytes),
            false => read::<FileHeader64<LittleEndian>>(&program.bytes),
        };
        symbols.unwrap_or_default()
    }
}

fn read<Elf: FileHeader>(bytes: &[u8]) -> Option<Symbols<'_>> {
    let file = ElfFile::<Elf>::parse(bytes).ok()?;
    let named = file.symbols().filter_map(|symbol| {
        let name = symbol.name_bytes().ok()?;
        let is_written = !name.is_empty() && !name.iter().any(u8::is_ascii_control);
        let has_address = !symbol.is_undefined()
            && !matches!(symbol.kind(), SymbolKind::File | SymbolKind::Section | SymbolKind::Tls);
        let is_label = symbol.section() != SymbolSection::Absolute && !BOUNDARIES.contains(&name);
        let (address, size) = (symbol.address(), symbol.size());
        (is_written && has_address).then_some(Symbol { name, address, size, is_label })
    });
    let all = named.chain(stubs(&file).unwrap_or_default()).collect();
    Some(Symbols { entry: file.entry(), all })
}

/// Each stub of the procedure linkage table jumps through a slot that the loader fills, at once or
/// after an `endbr`.
fn stubs<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>) -> Option<Vec<Symbol<'a>>> {
    let (table, mut slots) = (file.dynamic_symbol_table()?, HashMap::new());
    for (slot, relocation) in file.dynamic_relocations()? {
        if let RelocationTarget::Symbol(index) = relocation.target() {
            slots.insert(slot, table.symbol_by_index(index).ok()?.name_bytes().ok()?);
        }
    }
    let (bits, mut stubs) = (if file.is_64() { 64 } else { 32 }, Vec::new());
    for section in file.sections().filter(|it| it.name().is_ok_and(|it| it.starts_with(".plt"))) {
        let code = section.data().ok()?;
        for jump in Decoder::with_ip(bits, code, section.address(), DecoderOptions::NONE) {
            if jump.is_jmp_near_indirect()
                && let Some(name) = slots.get(&jump.memory_displacement64())
            {
                stubs.push(Symbol {
                    name,
                    address: jump.ip() / STUB_SIZE * STUB_SIZE,
                    size: 0,
                    is_label: true,
                });
            }
        }
    }
    Some(stubs)
}
