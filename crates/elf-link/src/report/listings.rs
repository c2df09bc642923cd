//! The link map, and the lists that `--trace`, `--print-gc-sections` and their like print.

use std::fmt::Write;
use std::ops::Range;

use object::elf;
use tenon_source::shown;

use super::readable;
use crate::Link;
use crate::input::SymbolFields;
use crate::sections::Role;
use crate::symbols::{Definition, Marks};

/// Where a section of an input lies in memory.
pub struct Placement {
    pub object: String,
    pub section: Vec<u8>,
    pub addresses: Range<u64>,
    pub is_code: bool,
}

/// In the order of their addresses. Sections that are merged or rewritten have none.
pub fn placements(link: &Link) -> Vec<Placement> {
    let mut placements = Vec::new();
    for output in link.outputs.iter().filter(|output| output.is_emitted) {
        for &id in &output.members {
            let section = link.section(id);
            let is_loaded =
                section.flags.contains(elf::SHF_ALLOC) && !section.flags.contains(elf::SHF_TLS);
            if is_loaded && section.role == Role::Plain && section.size > 0 {
                let start = output.address.wrapping_add(section.offset);
                placements.push(Placement {
                    object: link.objects[id.file as usize].name.to_string(),
                    section: section.name.to_vec(),
                    addresses: start..start.saturating_add(section.size),
                    is_code: section.flags.contains(elf::SHF_EXECINSTR),
                });
            }
        }
    }
    placements.sort_by_key(|placement| placement.addresses.start);
    placements
}

/// Each output section, its members, and their global symbols.
pub fn map(link: &Link) -> String {
    let mut symbols = Vec::new();
    for symbol in
        link.symbols.all.iter().filter(|symbol| !symbol.marks().contains(Marks::DISCARDED))
    {
        if let Definition::Object(file, _) = symbol.definition() {
            symbols.push((
                (file, symbol.section),
                link.defined_address(symbol).unwrap_or(0),
                symbol.name,
            ));
        }
    }
    symbols.sort_unstable();
    let (mut text, width) = (String::new(), 2 * link.arch.word_size() as usize);
    _ = writeln!(
        text,
        "{:>width$} {:>width$} {:>8} {:>5} Section, input, symbol",
        "Address", "Load", "Size", "Align"
    );
    for output in link.outputs.iter().filter(|output| output.is_emitted) {
        let mut line = |address: u64, size: String, what: String| {
            let load = address.wrapping_sub(output.address).wrapping_add(output.load_address);
            _ = writeln!(text, "{address:0width$x} {load:0width$x} {size:>14} {what}");
        };
        line(
            output.address,
            format!("{:x} {:5}", output.size, output.alignment),
            shown(output.name).into(),
        );
        let is_table = matches!(output.name, b".symtab" | b".strtab" | b".shstrtab");
        for &id in output.members.iter().filter(|_| !is_table) {
            let (section, key) = (link.section(id), (id.file, id.index));
            let input = format!(
                "    {}:({})",
                link.objects[id.file as usize].name,
                String::from_utf8_lossy(section.name)
            );
            line(
                output.address.wrapping_add(section.offset),
                format!("{:x} {:5}", section.size, section.alignment()),
                input,
            );
            for &(_, address, name) in symbols[symbols.partition_point(|one| one.0 < key)..]
                .iter()
                .take_while(|one| one.0 == key)
            {
                line(address, String::new(), format!("        {}", readable(link, name)));
            }
        }
    }
    for computed in &link.computed {
        let name = readable(link, link.symbols[computed.id].name);
        _ = writeln!(
            text,
            "{:0width$x} {:width$} {:14} {name} (defined by the linker)",
            computed.value.number, "", ""
        );
    }
    if link.options.cross_references {
        cross_references(link, &mut text);
    }
    text
}

/// Each global symbol, the file that defines it, and the files that use it.
fn cross_references(link: &Link, text: &mut String) {
    let mut rows = Vec::new();
    for (file, object) in (0..).zip(&link.objects) {
        rows.extend(object.global_symbols().map(|(index, _, id)| {
            let symbol = &link.symbols[id];
            (symbol.name, symbol.definition() != Definition::Object(file, index), object.name)
        }));
    }
    for (_, symbol) in
        link.symbols.iter().filter(|(_, one)| one.marks().contains(Marks::REFERENCED))
    {
        if let Definition::Library(file, _) = symbol.definition() {
            rows.push((symbol.name, false, link.libraries[file as usize].name));
        }
    }
    rows.sort_by_key(|&(name, is_use, _)| (name, is_use));
    _ = writeln!(text, "\nCross Reference Table\n\n{:<49} File", "Symbol");
    for files in rows.chunk_by(|one, other| one.0 == other.0) {
        let mut name = readable(link, files[0].0);
        files
            .iter()
            .for_each(|row| _ = writeln!(text, "{:<49} {}", std::mem::take(&mut name), row.2));
    }
}

pub fn listing(link: &Link) -> String {
    let (options, mut text) = (link.options, String::new());
    let objects = || link.objects.iter().filter(|object| object.file.is_some());
    if options.trace_files {
        let names = objects()
            .map(|object| object.name)
            .chain(link.libraries.iter().filter(|one| !one.is_indirect).map(|one| one.name));
        names.for_each(|name| _ = writeln!(text, "{name}"));
    }
    for (name, id) in options.traced.iter().filter_map(|name| Some((name, link.symbols.get(name)?)))
    {
        for object in objects() {
            for (_, entry, _) in object.global_symbols().filter(|&(.., own)| own == id) {
                _ = writeln!(
                    text,
                    "{}: {} {name}",
                    object.name,
                    if entry.is_defined() { "definition of" } else { "reference to" }
                );
            }
        }
        for library in link.libraries.iter().filter(|library| library.defines(name.as_bytes())) {
            _ = writeln!(text, "{}: definition of {name}", library.name);
        }
    }
    for object in objects().filter(|_| options.print_gc_sections && options.gc_sections) {
        for section in
            object.sections().iter().filter(|section| !section.is_live() && section.size > 0)
        {
            _ = writeln!(
                text,
                "removing unused section '{}' in file '{}'",
                String::from_utf8_lossy(section.name),
                object.name
            );
        }
    }
    if options.cross_references && !options.wants_map {
        cross_references(link, &mut text);
    }
    if options.print_memory_usage {
        _ = writeln!(text, "{:<16} {:>12} {:>12} {:>7}", "Memory region", "Used", "Size", "Share");
        for (region, used) in link.script.regions.iter().zip(&link.layout.regions) {
            let size = used.next.saturating_sub(used.origin);
            let share = 100.0 * size as f64 / used.length.max(1) as f64;
            _ = writeln!(
                text,
                "{:<16} {size:>12} {:>12} {share:>6.2}%",
                region.names[0], used.length
            );
        }
    }
    text
}
