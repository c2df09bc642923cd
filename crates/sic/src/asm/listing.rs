//! The listing: each line beside its address and bytes, then each section's tables.

use std::fmt::Write;

use tenon_core::{Class, Expr, SymbolId};
use tenon_object::Piece;
use tenon_source::{SourceFile, lines, shown};

use super::instruction::register_alias;
use super::reader::{ANONYMOUS, ControlSection, EXPORTED};
use super::resolve::Resolver;
use crate::Model;

const BYTES_PER_ROW: usize = 6;

pub(super) fn write(resolver: &mut Resolver, file: &SourceFile) -> String {
    let machine = if resolver.options.model == Model::Sic { "SIC" } else { "SIC/XE" };
    let mut out = format!("{}: {machine}, {} dialect\n\n", file.name, resolver.dialect.name());
    out += " Line  Address  Code          Source\n";
    statements(&mut out, resolver, file);
    let mut scopes = vec![Vec::new(); resolver.notes.sections.len()];
    let symbols = &resolver.assembly.symbols;
    for id in symbols.ids().filter(|&id| symbols[id].marks & ANONYMOUS == 0) {
        scopes[symbols[id].scope() as usize].push(id);
    }
    for (section, symbols) in resolver.notes.sections.iter().zip(scopes) {
        let name = shown(&resolver.assembly.sections[section.id.index()].name).into_owned();
        let symbols = symbol_rows(resolver, symbols);
        table(&mut out, &format!("Symbols of {name}"), ["Name", "Value", "Kind"], symbols);
        let literals = literal_rows(resolver, section, file);
        let heads = ["Literal", "Address", "Length", "Value"];
        table(&mut out, &format!("Literals of {name}"), heads, literals);
        let heads = ["Name", "Number", "Address", "Length"];
        table(&mut out, &format!("Blocks of {name}"), heads, block_rows(resolver, section));
    }
    out
}

fn statements(out: &mut String, resolver: &mut Resolver, file: &SourceFile) {
    let notes = resolver.notes;
    let mut value = |symbol| resolver.assembly.value(Expr::symbol(symbol)).unwrap_or_default();
    let equates: Vec<_> = notes.equates.iter().map(|&(order, id)| (order, value(id))).collect();
    let mut equates = equates.into_iter().peekable();
    let mut pieces: Vec<(&Piece, &[u8])> = (resolver.assembly.sections.iter())
        .flat_map(|s| s.pieces.iter().map(|piece| (piece, &s.data[piece.data.clone()])))
        .collect();
    pieces.sort_by_key(|(piece, _)| piece.order);
    let mut lines = (1..).zip(lines(&file.text)).peekable();
    for (piece, bytes) in pieces {
        let place = file.range(piece.span);
        if notes.literals.binary_search(&piece.order).is_ok() {
            let text = [b"*       ", &file.text[place]].concat();
            row(out, None, Some(piece.address), bytes, &text);
            continue;
        }
        let equate = equates.next_if(|(order, _)| *order == piece.order);
        let address = equate.map_or(piece.address, |(_, value)| value.constant as u64);
        while let Some((number, line)) = lines.next_if(|(_, line)| line.start <= place.start) {
            match line.end < place.start {
                true => row(out, Some(number), None, &[], &file.text[line]),
                false => row(out, Some(number), Some(address), bytes, &file.text[line]),
            }
        }
    }
    lines.for_each(|(number, line)| row(out, Some(number), None, &[], &file.text[line]));
}

/// One line of source, and further rows if its bytes are many.
fn row(out: &mut String, number: Option<usize>, address: Option<u64>, bytes: &[u8], text: &[u8]) {
    let (first, rest) = bytes.split_at(bytes.len().min(BYTES_PER_ROW));
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    let (place, code) = (address.map(word).unwrap_or_default(), hexadecimal(first));
    let _ = write!(out, "{number:>5}  {place:7}  {code:12}  ");
    // The columns before it would shift the source's tab stops.
    let mut column = 0;
    for character in String::from_utf8_lossy(text).chars() {
        let (character, width) =
            if character == '\t' { (' ', 8 - column % 8) } else { (character, 1) };
        out.extend(std::iter::repeat_n(character, width));
        column += width;
    }
    end_line(out);
    for (index, chunk) in (1..).zip(rest.chunks(BYTES_PER_ROW)) {
        row(out, None, address.map(|address| address + index * BYTES_PER_ROW as u64), chunk, b"");
    }
}

fn symbol_rows(resolver: &mut Resolver, mut ids: Vec<SymbolId>) -> Vec<[String; 3]> {
    let assembly = &mut resolver.assembly;
    ids.sort_by(|&a, &b| assembly.symbols.name(a).cmp(assembly.symbols.name(b)));
    let row = |id: SymbolId| {
        let value = assembly.value(Expr::symbol(id)).ok()?;
        let symbol = &assembly.symbols[id];
        let (value, kind) = match (register_alias(&assembly.symbols, id), value.class()) {
            (Some(number), _) => (number.into(), "register"),
            _ if !symbol.is_defined() && symbol.marks == 0 => return None,
            (_, Class::Absolute) => (value.constant, "absolute"),
            (_, Class::Relative(_)) => (value.constant, "relative"),
            (_, Class::External) => (value.constant, "external"),
            (_, Class::Illegal) => (value.constant, "unusable"),
        };
        let exported = if symbol.marks & EXPORTED == 0 { "" } else { ", exported" };
        let name = shown(assembly.symbols.name(id)).into_owned();
        Some([name, word(value as u64), format!("{kind}{exported}")])
    };
    ids.into_iter().filter_map(row).collect()
}

fn literal_rows(
    resolver: &Resolver,
    notes: &ControlSection,
    file: &SourceFile,
) -> Vec<[String; 4]> {
    let section = &resolver.assembly.sections[notes.id.index()];
    let is_literal = |piece: &&Piece| resolver.notes.literals.binary_search(&piece.order).is_ok();
    let row = |piece: &Piece| {
        let text = shown(&file.text[file.range(piece.span)]).into_owned();
        let bytes = &section.data[piece.data.clone()];
        [text, word(piece.address), bytes.len().to_string(), hexadecimal(bytes)]
    };
    section.pieces.iter().filter(is_literal).map(row).collect()
}

fn block_rows(resolver: &Resolver, notes: &ControlSection) -> Vec<[String; 4]> {
    let section = &resolver.assembly.sections[notes.id.index()];
    let starts = notes.blocks.iter().map(|block| resolver.assembly.site(block.start).address);
    let bounds: Vec<_> = starts.chain([section.origin + section.size]).collect();
    let row = |number: usize| {
        let name = Some(&notes.blocks[number].name[..]).filter(|name| !name.is_empty());
        let name = shown(name.unwrap_or(b"(default)")).into_owned();
        let (start, end) = (bounds[number], bounds[number + 1]);
        [name, number.to_string(), word(start), word(end.saturating_sub(start))]
    };
    (0..notes.blocks.len()).map(row).collect()
}

fn table<const N: usize>(
    out: &mut String,
    title: &str,
    heads: [&str; N],
    mut rows: Vec<[String; N]>,
) {
    if rows.is_empty() {
        return;
    }
    rows.insert(0, heads.map(String::from));
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    *out += &format!("\n{title}\n");
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).take(N - 1) {
            let _ = write!(out, "  {cell:width$}");
        }
        *out += &format!("  {}\n", row[N - 1]);
    }
}

fn end_line(out: &mut String) {
    out.truncate(out.trim_end_matches(' ').len());
    out.push('\n');
}

fn word(value: u64) -> String {
    format!("{:06X}", value & 0xFF_FFFF)
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02X}");
        text
    })
}
