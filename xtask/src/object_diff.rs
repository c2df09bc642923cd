//! Says whether two COFF objects, or two Mach-O objects, hold the same program.
//!
//! Compared, each in its order: the sections with their flags and bytes, the relocations, and the
//! symbols. Left out: the time, the source's name, file offsets, and the N of a label `..@N.name`.

use anyhow::{Result, bail};
use object::LittleEndian as LE;
use object::macho::{LC_SEGMENT_64, MachHeader64};
use object::pe::{IMAGE_SYM_CLASS_FILE, ImageFileHeader};
use object::read::coff::{CoffHeader, Symbol};
use object::read::macho::{MachHeader, Nlist, Section, Segment};

const BYTES_PER_FACT: usize = 16;

/// All that is compared, as lines of text.
type Facts = Vec<String>;

pub fn is_recognised(file: &[u8]) -> bool {
    matches!(file, [0x4C, 0x01, ..] | [0x64, 0x86, ..] | [0xCF, 0xFA, 0xED, 0xFE, ..])
}

/// Fails with the first difference.
pub fn compare(expected: &[u8], actual: &[u8]) -> Result<()> {
    let read = if expected.starts_with(&[0xCF]) { macho } else { coff };
    let (expected, actual) = (read(expected)?, read(actual)?);
    let same = expected.iter().zip(&actual).take_while(|(one, other)| one == other).count();
    match [&expected, &actual].map(|facts| facts.get(same).map(String::as_str)) {
        [None, None] => Ok(()),
        [one, other] => {
            bail!("expected {}, got {}", one.unwrap_or("no more"), other.unwrap_or("no more"))
        }
    }
}

fn coff(file: &[u8]) -> Result<Facts> {
    let mut offset = 0;
    let header = ImageFileHeader::parse(file, &mut offset)?;
    let (sections, symbols) = (header.sections(file, offset)?, header.symbols(file)?);
    let mut facts = vec![format!("{:?} {:?}", header.machine(), header.characteristics())];
    for section in sections.iter() {
        let (name, size) =
            (named(section.name(symbols.strings())?), section.size_of_raw_data.get(LE));
        facts
            .push(format!("section {name} of {size} bytes, {:?}", section.characteristics.get(LE)));
        let has_bytes = section.pointer_to_raw_data.get(LE) != 0;
        let start = section.pointer_to_raw_data.get(LE) as usize;
        let data = if has_bytes { file.get(start..start + size as usize) } else { None };
        add_bytes(&mut facts, &name, data.unwrap_or_default());
        for relocation in section.coff_relocations(file)? {
            let (place, kind) = (relocation.virtual_address.get(LE), relocation.typ.get(LE));
            let (index, target) = (relocation.symbol().0, symbols.symbol(relocation.symbol())?);
            let target = named(target.name(symbols.strings())?);
            facts.push(format!("{name}+{place:#x}: type {} to symbol {index}, {target}", kind.0));
        }
    }
    for (index, symbol) in symbols.iter().filter(|it| it.1.storage_class() != IMAGE_SYM_CLASS_FILE)
    {
        let name = named(symbol.name(symbols.strings())?);
        let kind = (symbol.section_number(), symbol.typ(), symbol.storage_class());
        facts.push(format!("symbol {name} = {:#x}, {kind:?}", symbol.value()));
        if symbol.has_aux_section() {
            facts.push(format!("{name}: {:?}", symbols.aux_section(index)?));
        }
    }
    Ok(facts)
}

fn macho(file: &[u8]) -> Result<Facts> {
    let header = MachHeader64::<LE>::parse(file, 0)?;
    let kind = (header.cputype(LE), header.cpusubtype(LE), header.filetype(LE), header.flags(LE));
    let (mut facts, mut commands) = (vec![format!("{kind:?}")], header.load_commands(LE, file, 0)?);
    while let Some(command) = commands.next()? {
        facts.push(format!("command {:?}", command.cmd()));
        if let (LC_SEGMENT_64, Some((segment, rest))) = (command.cmd(), command.segment_64()?) {
            facts.push(format!("sizes {:?}", (segment.vmsize(LE), segment.filesize(LE))));
            for section in segment.sections(LE, rest)? {
                let name = format!("{},{}", named(section.segment_name()), named(section.name()));
                let header =
                    (section.addr(LE), section.size(LE), section.align(LE), section.flags(LE));
                facts.push(format!("section {name}: {header:x?}"));
                let data = section.data(LE, file, section.offset(LE).into());
                add_bytes(&mut facts, &name, data.unwrap_or_default());
                let relocations = section.relocations(LE, file)?.iter();
                facts.extend(relocations.map(|it| format!("{name}: {:x?}", it.info(LE))));
            }
        } else if let Some(table) = command.symtab()? {
            let table = table.symbols::<MachHeader64<LE>, _>(LE, file)?;
            for symbol in table.iter() {
                let (name, value) = (named(symbol.name(LE, table.strings())?), symbol.n_value(LE));
                let kind = (symbol.n_sect(), symbol.n_type(), symbol.n_desc(LE));
                facts.push(format!("symbol {name} = {value:#x}, {kind:?}"));
            }
        }
    }
    Ok(facts)
}

fn add_bytes(facts: &mut Facts, section: &str, data: &[u8]) {
    let rows = (0..).step_by(BYTES_PER_FACT).zip(data.chunks(BYTES_PER_FACT));
    facts
        .extend(rows.map(|(offset, row): (usize, _)| format!("{section}+{offset:#x}: {row:02x?}")));
}

fn named(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    match name.split_once("..@") {
        Some((prefix, rest)) => {
            format!("{prefix}..@{}", rest.trim_start_matches(|c: char| c.is_ascii_digit()))
        }
        None => name.into_owned(),
    }
}
