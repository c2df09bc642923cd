//! Finds the source line of an instruction from DWARF, in an object or in a linked program.

use std::fmt;
use std::path::Path;

use gimli::{EndianSlice, LittleEndian};
use object::{LittleEndian as LE, elf};

use crate::input::{ElfFile, Header, Object, Relocation, Store, SymbolFields};
use crate::x86::{Site, Target};

/// An object's code has no addresses yet. The section in question is put here, and all others apart.
const WANTED: u64 = 0x1000_0000;
const OTHERS: u64 = 0x7000_0000;

pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let path = Path::new(&self.file);
        let nearby = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
        write!(f, "{}:{}", nearby.unwrap_or(path).display(), self.line)
    }
}

/// The line of the instruction at `address` in a linked program.
pub fn source_line(program: &[u8], address: u64) -> Option<SourceLine> {
    let store = Store::default();
    let file = ElfFile::parse(program, &store).ok()?;
    find(&file, address, |_, header| Some(file.contents(header, &store).ok()?.0))
}

/// Whether a `call` ends just before `address` in a linked program.
pub fn follows_call(program: &[u8], address: u64) -> bool {
    let store = Store::default();
    let Ok(file) = ElfFile::parse(program, &store) else { return false };
    let code =
        file.headers.iter().filter(|header| header.sh_flags.get(LE).contains(elf::SHF_EXECINSTR));
    let mut before = code.filter_map(|header| {
        file.data(header).ok()?.get(..address.checked_sub(header.sh_addr.get(LE))? as usize)
    });
    before.any(|code| {
        let is_indirect = |length| matches!(code.get(code.len().wrapping_sub(length)..), Some([0xff, modrm, ..]) if modrm & 0x38 == 0x10);
        matches!(code, [.., 0xe8, _, _, _, _]) || [2, 3, 4, 6, 7].into_iter().any(is_indirect)
    })
}

pub fn line_in_object<'a>(
    object: &Object<'a>,
    section: u32,
    offset: u64,
    store: &'a Store,
) -> Option<SourceLine> {
    let (file, copies) = (object.file?, Store::default());
    find(&file, WANTED.wrapping_add(offset), |index, header| {
        let data = file.contents(header, store).ok()?.0;
        let mut bytes = data.to_vec();
        let is_for_it = |table: &&Header| {
            matches!(table.sh_type.get(LE), elf::SHT_RELA | elf::SHT_REL)
                && table.sh_info.get(LE) == index
        };
        for table in file.headers.iter().filter(is_for_it) {
            let relocations = file.relocations(table, data, store).ok()?;
            relocations.iter().for_each(|stored| {
                _ = apply(object, &file, section, Relocation::of(stored), &mut bytes)
            });
        }
        Some(copies.keep(bytes))
    })
}

fn apply(
    object: &Object,
    file: &ElfFile,
    wanted: u32,
    relocation: Relocation,
    bytes: &mut [u8],
) -> Option<()> {
    let plan = file
        .arch
        .plan(Site::in_file(relocation))
        .ok()
        .filter(|plan| plan.target == Target::Symbol)?;
    let entry = object.symbols.get(relocation.symbol as usize)?;
    let base = match object.header_index(relocation.symbol, entry) {
        section if section == wanted => WANTED,
        section if file.header(section).ok()?.sh_flags.get(LE).contains(elf::SHF_ALLOC) => OTHERS,
        _ => 0,
    };
    plan.field.store(
        bytes,
        relocation.offset,
        base.wrapping_add(entry.value()).wrapping_add_signed(plan.addend),
    )
}

fn find<'d>(
    file: &ElfFile,
    address: u64,
    read: impl Fn(u32, &Header) -> Option<&'d [u8]>,
) -> Option<SourceLine> {
    let dwarf = gimli::Dwarf::load(|id| {
        let is_it = |(_, header): &(u32, &Header)| {
            file.name(header) == id.name().as_bytes()
                && !header.sh_flags.get(LE).contains(elf::SHF_GROUP)
        };
        let bytes =
            (0..).zip(file.headers).find(is_it).and_then(|(index, header)| read(index, header));
        Ok::<_, ()>(EndianSlice::new(bytes.unwrap_or_default(), LittleEndian))
    });
    let context = addr2line::Context::from_dwarf(dwarf.ok()?).ok()?;
    let location = context.find_location(address).ok()??;
    Some(SourceLine { file: location.file?.into(), line: location.line? })
}
