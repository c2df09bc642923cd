//! Writes the sections that describe the code, once that is laid out.

use foldhash::HashSet;
use tenon_core::SectionId;
use tenon_dwarf::{Format, FrameSection, Function, Unit, UnitSections, write_frames};
use tenon_object::{Binding, SymbolKind};
use tenon_source::Diagnostic;

use crate::assembler::{Assembler, Outcome};
use crate::directives::Frames;
use crate::sections::{ALLOC, Header};

const PRODUCER: &str = concat!("tenon ", env!("CARGO_PKG_VERSION"));

pub(super) fn write(assembler: &mut Assembler) -> Outcome {
    lay_out_code(assembler)?;
    assembler.debug.table.settle(&mut assembler.builder)?;
    write_lines(assembler)?;
    write_unwinding(assembler, FrameSection::Exceptions, Header::named(b".eh_frame", ALLOC))?;
    write_unwinding(assembler, FrameSection::Debug, Header::named(b".debug_frame", 0))
}

/// Lays out the sections that have rows or frames. Their sizes may depend on other sections, and
/// those on views, which are known only afterwards. So the others are laid out again at the end.
fn lay_out_code(assembler: &mut Assembler) -> Outcome {
    let builder = &mut assembler.builder;
    let framed = assembler
        .frames
        .procedures
        .iter()
        .map(|procedure| builder.section_of(procedure.frame.start));
    let code: HashSet<_> = framed.chain(assembler.debug.table.sections()).collect();
    let is_debug = |section: &SectionId| {
        assembler.sections.headers[section.index()].key.name.starts_with(b".debug")
    };
    let others: Vec<_> = builder
        .sections()
        .filter(|section| !code.contains(section) && !is_debug(section))
        .collect();
    if !code.is_empty() {
        builder.lay_out(
            builder.sections().filter(|section| code.contains(section) || !is_debug(section)),
        )?;
        others.into_iter().for_each(|section| builder.switch_to(section, 0));
    }
    Ok(())
}

fn has_contents(assembler: &Assembler, name: &[u8]) -> bool {
    assembler.sections.find(name).is_some_and(|section| !assembler.builder.is_empty(section))
}

fn aligned_section(assembler: &mut Assembler, header: Header, alignment: u8) -> Outcome<SectionId> {
    let section = assembler.own_section(header)?;
    let header = assembler.header();
    header.alignment = header.alignment.max(alignment.into());
    Ok(section)
}

fn plain_section(assembler: &mut Assembler, name: &[u8]) -> Outcome<SectionId> {
    assembler.own_section(Header::named(name, 0))
}

fn string_section(assembler: &mut Assembler, name: &[u8]) -> Outcome<SectionId> {
    let section = plain_section(assembler, name)?;
    let (header, strings) = (assembler.header(), Header::strings(name));
    (header.flags, header.entry_size) = (strings.flags, strings.entry_size);
    Ok(section)
}

/// A source that has its own `.debug_info` gets a line table, and one that has rows but none gets both.
fn write_lines(assembler: &mut Assembler) -> Outcome {
    let (has_info, has_table) =
        (has_contents(assembler, b".debug_info"), has_contents(assembler, b".debug_line"));
    let has_rows = assembler.debug.table.sections().len() > 0;
    if has_rows && has_table && assembler.debug.has_locations {
        return Err(Diagnostic::error(
            "the source has both .loc directives and a .debug_line of its own",
        ));
    }
    if (has_info && has_table) || (!has_info && !has_rows) {
        return Ok(());
    }
    let (options, folder) = (assembler.options, assembler.host.working_folder());
    let format = Format {
        version: assembler.debug.version,
        address_size: options.address_size(),
        folder: &folder,
        prefix_map: &options.prefix_map,
    };
    let lines = plain_section(assembler, b".debug_line")?;
    if !has_table {
        let needs_strings = assembler.debug.table.files.have_strings(&format);
        let strings =
            needs_strings.then(|| string_section(assembler, b".debug_line_str")).transpose()?;
        assembler.debug.table.write(&mut assembler.builder, &format, lines, strings)?;
    }
    if has_info { Ok(()) } else { write_unit(assembler, format, lines) }
}

fn write_unit(assembler: &mut Assembler, format: Format, lines: SectionId) -> Outcome {
    let functions = functions(assembler);
    let pair = 2 * format.address_size;
    let mut sections = UnitSections {
        info: plain_section(assembler, b".debug_info")?,
        abbreviations: plain_section(assembler, b".debug_abbrev")?,
        address_ranges: aligned_section(assembler, Header::named(b".debug_aranges", 0), pair)?,
        strings: string_section(assembler, b".debug_str")?,
        ranges: None,
    };
    if assembler.debug.table.sections().len() > 1 {
        sections.ranges = Some(match format.version {
            ..5 => aligned_section(assembler, Header::named(b".debug_ranges", 0), pair)?,
            _ => plain_section(assembler, b".debug_rnglists")?,
        });
    }
    let (table, starts) = (&assembler.debug.table, &assembler.sections.starts);
    let extent = |section: SectionId| {
        let start = starts[section.index()];
        (start, assembler.builder.ends(section).last().map_or(start, |end| end.1))
    };
    let code = table.sections().map(extent).collect();
    let unit = Unit {
        format,
        files: &table.files,
        producer: PRODUCER,
        code,
        functions,
        lines: starts[lines.index()],
    };
    unit.write(&mut assembler.builder, &sections);
    Ok(())
}

/// The functions that have a size.
fn functions(assembler: &mut Assembler) -> Vec<Function> {
    let symbols = assembler.builder.symbols.ids();
    let function = |symbol| {
        let entry = &assembler.builder.symbols[symbol];
        let is_function =
            matches!(entry.attributes.kind, SymbolKind::Function | SymbolKind::IndirectFunction);
        let is_external = entry.attributes.binding == Binding::Global;
        let &(size, _) =
            assembler.extras.sizes.get(&symbol).filter(|_| is_function && entry.is_defined())?;
        let size = assembler.extras.earlier_sizes.get(&symbol).copied().unwrap_or(size);
        let is_unsized = size.as_constant() == Some(0);
        let size = assembler.builder.number(size).ok().filter(|_| !is_unsized)? as u64;
        Some(Function { symbol, size, is_external })
    };
    symbols.filter_map(function).collect()
}

fn write_unwinding(assembler: &mut Assembler, kind: FrameSection, header: Header) -> Outcome {
    let procedures = std::mem::take(&mut assembler.frames.procedures);
    let wanted = procedures.iter().filter(|procedure| match kind {
        FrameSection::Exceptions => procedure.wanted.for_exceptions,
        FrameSection::Debug => procedure.wanted.for_debuggers,
    });
    let frames: Vec<_> = wanted.map(|procedure| &procedure.frame).collect();
    if !frames.is_empty() {
        let (format, flags) = (Frames::format(assembler.options), header.flags);
        let section = aligned_section(assembler, header, format.address_size)?;
        assembler.header().flags = flags;
        write_frames(&mut assembler.builder, &frames, format, kind, section)?;
    }
    assembler.frames.procedures = procedures;
    Ok(())
}
