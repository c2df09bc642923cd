//! Says whether two relocatable ELF objects hold the same program.
//!
//! Compared: each section's type, flags, alignment, group and bytes; each relocation's place, type,
//! target and addend; and each symbol's section, value, size, type, binding and visibility. Their
//! order is free, and a compressed section is compared by its contents.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use object::LittleEndian as LE;
use object::elf::*;
use object::read::elf::{
    CompressionHeader, Crel, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable,
};

const BOOKKEEPING: [SectionType; 7] =
    [SHT_NULL, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_REL, SHT_GROUP, SHT_SYMTAB_SHNDX];

#[derive(Default)]
pub struct Contents {
    /// The width and the machine.
    kind: String,
    /// By name, with the group and a number where those are needed to tell sections apart.
    pub sections: BTreeMap<String, Section>,
    symbols: BTreeMap<String, usize>,
}

#[derive(Default)]
pub struct Section {
    header: String,
    pub data: Vec<u8>,
    /// The place, the type, the target and the addend.
    pub relocations: Vec<(u64, u32, String, i64)>,
}

pub fn read(path: &Path) -> Result<Contents> {
    let data = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    of_bytes(&data)
}

fn of_bytes(data: &[u8]) -> Result<Contents> {
    match data.get(4) {
        Some(1) => parse::<FileHeader32<LE>>(data),
        _ => parse::<FileHeader64<LE>>(data),
    }
}

/// An object from NASM's syntax, less the labels that macros number and the lines for debuggers.
pub fn of_nasm(data: &[u8]) -> Result<Contents> {
    let mut contents = of_bytes(data)?;
    contents.symbols.retain(|symbol, _| !symbol.starts_with("..@"));
    contents.sections.retain(|name, _| !name.starts_with(".debug_") && !name.starts_with(".stab"));
    Ok(contents)
}

/// Fails with the first difference.
pub fn compare(expected: &Contents, actual: &Contents) -> Result<()> {
    if expected.kind != actual.kind {
        bail!("expected {}, got {}", expected.kind, actual.kind);
    }
    for name in expected.sections.keys().chain(actual.sections.keys()).collect::<BTreeSet<_>>() {
        match (expected.sections.get(name), actual.sections.get(name)) {
            (Some(expected), Some(actual)) => {
                compare_sections(expected, actual).context(name.clone())?
            }
            (Some(_), None) => bail!("the section {name} is missing"),
            _ => bail!("the section {name} is unexpected"),
        }
    }
    for (one, other, fault) in [(expected, actual, "missing"), (actual, expected, "unexpected")] {
        if let Some((symbol, _)) =
            one.symbols.iter().find(|&(symbol, count)| other.symbols.get(symbol) != Some(count))
        {
            bail!("{fault} symbol: {symbol}");
        }
    }
    Ok(())
}

fn compare_sections(expected: &Section, actual: &Section) -> Result<()> {
    if let Some((at, expected, actual)) = first_difference(&expected.data, &actual.data, 12) {
        bail!("at {at:#x}: expected {expected:02x?}, got {actual:02x?}");
    }
    if expected.header != actual.header {
        bail!("expected {}, got {}", expected.header, actual.header);
    }
    if let Some((_, expected, actual)) =
        first_difference(&expected.relocations, &actual.relocations, 1)
    {
        bail!("expected the relocation {expected:x?}, got {actual:x?}");
    }
    Ok(())
}

/// Where two lists first differ, and a few items of each from there.
fn first_difference<'a, T: PartialEq>(
    one: &'a [T],
    other: &'a [T],
    shown: usize,
) -> Option<(usize, &'a [T], &'a [T])> {
    let at = one.iter().zip(other).take_while(|(one, other)| one == other).count();
    let from = |list: &'a [T]| &list[at..list.len().min(at + shown)];
    (at < one.len().max(other.len())).then(|| (at, from(one), from(other)))
}

fn parse<Elf: FileHeader<Endian = LE>>(data: &[u8]) -> Result<Contents> {
    let header = Elf::parse(data)?;
    let table = header.sections(LE, data)?;
    let symbols = table.symbols(LE, data, SHT_SYMTAB)?;
    let keys = section_keys(&table, &symbols, data)?;
    let kind = format!(
        "{}-bit, machine {:?}",
        if header.is_type_64() { 64 } else { 32 },
        header.e_machine(LE)
    );
    let mut contents = Contents { kind, ..Contents::default() };
    let mut names = Vec::new();
    for (index, symbol) in symbols.enumerate() {
        let home = match symbols.symbol_section(LE, symbol, index)? {
            Some(section) => keys[section.0].clone(),
            None => format!("{:?}", symbol.st_shndx(LE)),
        };
        let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?).into_owned();
        if index.0 > 0 && !matches!(symbol.st_type(), STT_SECTION | STT_FILE) {
            let (value, size): (u64, u64) = (symbol.st_value(LE).into(), symbol.st_size(LE).into());
            let traits = (symbol.st_type(), symbol.st_bind(), symbol.st_visibility());
            *contents
                .symbols
                .entry(format!("{name} in {home} at {value:#x}, size {size}, {traits:?}"))
                .or_default() += 1;
        }
        names.push(if symbol.st_type() == STT_SECTION { home } else { name });
    }
    for (section, key) in
        table.iter().zip(&keys).filter(|(section, _)| !BOOKKEEPING.contains(&section.sh_type(LE)))
    {
        contents.sections.insert(key.clone(), self::section::<Elf>(section, &keys, data)?);
    }
    for section in table.iter() {
        let relocations: Vec<_> = match (section.rel(LE, data)?, section.rela(LE, data)?) {
            (Some((all, _)), _) => all.iter().map(|it| Crel::from_rel(it, LE)).collect(),
            (_, Some((all, _))) => all.iter().map(|it| Crel::from_rela(it, LE, false)).collect(),
            _ => continue,
        };
        let Some(target) = contents.sections.get_mut(&keys[section.sh_info(LE) as usize]) else {
            continue;
        };
        target.relocations.extend(
            relocations
                .iter()
                .map(|r| (r.r_offset, r.r_type.0, names[r.r_sym as usize].clone(), r.r_addend)),
        );
        target.relocations.sort();
    }
    Ok(contents)
}

fn section_keys<'a, Elf: FileHeader<Endian = LE>>(
    table: &SectionTable<'a, Elf>,
    symbols: &SymbolTable<'a, Elf>,
    data: &'a [u8],
) -> Result<Vec<String>> {
    let name = |section| Ok(String::from_utf8_lossy(table.section_name(LE, section)?).into_owned());
    let mut keys = table.iter().map(name).collect::<Result<Vec<_>>>()?;
    for section in table.iter() {
        let Some((flags, members)) = section.group(LE, data)? else { continue };
        let index = object::SymbolIndex(section.sh_info(LE) as usize);
        let symbol = symbols.symbol(index)?;
        let signature =
            match (symbols.symbol_name(LE, symbol)?, symbols.symbol_section(LE, symbol, index)?) {
                (b"", Some(section)) => keys[section.0].clone(),
                (name, _) => String::from_utf8_lossy(name).into_owned(),
            };
        members.iter().for_each(|member| {
            keys[member.get(LE) as usize] += &format!(" [{signature}, {flags:?}]")
        });
    }
    let mut seen = BTreeMap::<String, usize>::new();
    for key in &mut keys {
        let earlier = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        if earlier > 0 {
            *key += &format!(" #{earlier}");
        }
    }
    Ok(keys)
}

fn section<Elf: FileHeader<Endian = LE>>(
    section: &Elf::SectionHeader,
    keys: &[String],
    file: &[u8],
) -> Result<Section> {
    let (mut size, mut alignment): (u64, u64) =
        (section.sh_size(LE).into(), section.sh_addralign(LE).into());
    let mut data = section.data(LE, file)?.to_vec();
    if let Some((header, offset, length)) = section.compression(LE, file)? {
        (size, alignment) = (header.ch_size(LE).into(), header.ch_addralign(LE).into());
        data.clear();
        flate2::read::ZlibDecoder::new(&file[offset as usize..][..length as usize])
            .read_to_end(&mut data)?;
    }
    let (kind, flags) = (section.sh_type(LE), section.sh_flags(LE).0 & !SHF_COMPRESSED.0);
    let (entry, link): (u64, _) =
        (section.sh_entsize(LE).into(), keys.get(section.sh_link(LE) as usize));
    let header = format!(
        "{kind:?}, flags {flags:#x}, aligned to {}, size {size}, entries of {entry}, link {link:?}",
        alignment.max(1)
    );
    Ok(Section { header, data, relocations: Vec::new() })
}
