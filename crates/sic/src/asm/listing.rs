//! The listing: each line beside its address and bytes, then each section's tables.

use std::fmt::{self, Display};

use tenon_core::{Class, Expr, SymbolId};
use tenon_object::Piece;
use tenon_source::{Columns, Sources, shown};

use super::instruction::register_alias;
use super::macros::Expanded;
use super::reader::{ANONYMOUS, ControlSection, EXPORTED};
use super::resolve::Resolver;
use super::rows::rows;
use crate::Model;

const BYTES_PER_ROW: usize = 6;
pub(super) const WORD_MASK: u64 = 0xFF_FFFF;

pub(super) fn write(resolver: &mut Resolver, source: &Expanded, sources: &Sources) -> String {
    let mut out = heading(resolver, source);
    out += " Line  Address  Code          Source\n";
    for row in rows(resolver, source, sources) {
        let sections = &resolver.assembly.sections;
        let piece = row.piece(sections);
        let bytes = piece.map_or(&[][..], |(at, it)| &sections[at].data[it.data.clone()]);
        let address = row.equate.map(|value| value as u64).or(piece.map(|(_, it)| it.address));
        let mut parts = bytes.chunks(BYTES_PER_ROW);
        code(row.write_number(&mut out), address, parts.next().unwrap_or_default());
        row.write_source(&mut out);
        for (offset, part) in (BYTES_PER_ROW as u64..).step_by(BYTES_PER_ROW).zip(parts) {
            code(out.blanks(7), address.map(|address| address + offset), part);
            out.end_row();
        }
    }
    tables(&mut out, resolver, sources);
    out
}

pub(super) fn heading(resolver: &Resolver, source: &Expanded) -> String {
    let machine = if resolver.options.model == Model::Sic { "SIC" } else { "SIC/XE" };
    format!("{}: {machine}, {} dialect\n\n", source.name, resolver.dialect.name())
}

/// Each section's symbols, literals and blocks.
pub(super) fn tables(out: &mut String, resolver: &mut Resolver, sources: &Sources) {
    for (section, symbols) in resolver.notes.sections.iter().zip(scopes(resolver)) {
        let name = shown(&resolver.assembly.sections[section.id.index()].name).into_owned();
        let symbols = symbol_rows(resolver, symbols);
        table(out, &format!("Symbols of {name}"), ["Name", "Value", "Kind"], symbols);
        let literals = literal_rows(resolver, section, sources);
        let heads = ["Literal", "Address", "Length", "Value"];
        table(out, &format!("Literals of {name}"), heads, literals);
        let heads = ["Name", "Number", "Address", "Length"];
        table(out, &format!("Blocks of {name}"), heads, block_rows(resolver, section));
    }
}

/// The named symbols of each section.
pub(super) fn scopes(resolver: &Resolver) -> Vec<Vec<SymbolId>> {
    let mut scopes = vec![Vec::new(); resolver.notes.sections.len()];
    let symbols = &resolver.assembly.symbols;
    for id in symbols.ids().filter(|&id| symbols[id].marks & ANONYMOUS == 0) {
        scopes[symbols[id].scope() as usize].push(id);
    }
    scopes
}

fn code(out: &mut String, address: Option<u64>, bytes: &[u8]) {
    match address {
        Some(address) => out.hexadecimal(address & WORD_MASK, 6),
        None => out.blanks(6),
    };
    out.blanks(3).hexadecimal_bytes(bytes).blanks(2 * (BYTES_PER_ROW - bytes.len()) + 2);
}

fn symbol_rows(resolver: &mut Resolver, mut ids: Vec<SymbolId>) -> Vec<[String; 3]> {
    let symbols = &resolver.assembly.symbols;
    ids.sort_by(|&a, &b| symbols.name(a).cmp(symbols.name(b)));
    let row = |id: SymbolId| {
        let (value, kind) = value_and_kind(resolver, id)?;
        let symbols = &resolver.assembly.symbols;
        let exported = if symbols[id].marks & EXPORTED == 0 { "" } else { ", exported" };
        Some([shown(symbols.name(id)).into_owned(), value, [kind, exported].concat()])
    };
    ids.into_iter().filter_map(row).collect()
}

/// Nothing for the name of a register.
pub(super) fn value_and_kind(
    resolver: &mut Resolver,
    id: SymbolId,
) -> Option<(String, &'static str)> {
    let assembly = &mut resolver.assembly;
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
    Some((word(value as u64).to_string(), kind))
}

fn literal_rows(
    resolver: &Resolver,
    notes: &ControlSection,
    sources: &Sources,
) -> Vec<[String; 4]> {
    let section = &resolver.assembly.sections[notes.id.index()];
    let is_literal = |piece: &&Piece| resolver.notes.literals.binary_search(&piece.order).is_ok();
    let row = |piece: &Piece| {
        let text = shown(sources.text(piece.span)).into_owned();
        let bytes = &section.data[piece.data.clone()];
        [text, word(piece.address).to_string(), bytes.len().to_string(), hexadecimal(bytes)]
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
        [
            name,
            number.to_string(),
            word(start).to_string(),
            word(end.saturating_sub(start)).to_string(),
        ]
    };
    (0..notes.blocks.len()).map(row).collect()
}

pub(super) fn table<const N: usize>(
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
    out.text("\n").text(title).end_row();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).take(N - 1) {
            out.blanks(2).left(cell, width);
        }
        out.blanks(2).text(&row[N - 1]).end_row();
    }
}

pub(super) fn word(value: u64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{:06X}", value & WORD_MASK))
}

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    let mut text = String::new();
    text.hexadecimal_bytes(bytes);
    text
}
