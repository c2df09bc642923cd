//! How a source became its bytes, told as the textbook's passes would come to them.

mod fields;
mod statement;
mod waiting;

use std::fmt::Write;

use tenon_core::{CrossReference, Explanation};
use tenon_source::{Columns, Sources, Span, shown};

use super::listing::{WORD_MASK, heading, scopes, tables, value_and_kind};
use super::macros::Expanded;
use super::one_pass::Patch;
use super::reader::ANONYMOUS;
use super::resolve::Resolver;
use super::rows::{Row, rows};
use super::trace::Trace;
use statement::Statements;

/// `patches` are given if the assembly is in one pass.
pub(super) fn write(
    resolver: &mut Resolver,
    trace: &Trace,
    patches: Option<&[Patch]>,
    source: &Expanded,
    sources: &Sources,
) -> Explanation {
    let mut out = heading(resolver, source);
    let rows = rows(resolver, source, sources);
    let [first, second] = match patches {
        Some(_) => ["The location counter", "The bytes"],
        None => ["First pass: the intermediate file", "Second pass: the bytes"],
    };
    out += &format!("{first}\n\n");
    intermediate_file(&mut out, resolver, trace, &rows);
    waiting::equates(&mut out, resolver, trace, sources);
    tables(&mut out, resolver, sources);
    out += &format!("\n{second}\n\n");
    let patches = patches.unwrap_or_default();
    let mut statements = Statements::new(resolver, &mut out, trace, patches, sources);
    let encodings = rows.iter().filter_map(|row| statements.write(row)).collect();
    waiting::backpatch_lists(&mut out, resolver, patches, sources);
    cross_references(&mut out, resolver, trace, source, sources);
    Explanation { text: out, encodings }
}

/// What the first pass knows of a statement: its block, its place in that block and its size.
fn intermediate_file(out: &mut String, resolver: &mut Resolver, trace: &Trace, rows: &[Row]) {
    *out += " Line  Block  Location  Size  Source\n";
    for row in rows {
        let Some((section, piece)) = row.piece(&resolver.assembly.sections) else { continue };
        let piece = piece.clone();
        let changes = trace.blocks.partition_point(|&(order, _)| order <= piece.order);
        let block = trace.blocks[changes - 1].1;
        let start = resolver.notes.sections[section].blocks[block].start;
        let counted_from = if block == 0 { 0 } else { resolver.assembly.site(start).address };
        let location = piece.address.wrapping_sub(counted_from) & WORD_MASK;
        let reserved = trace.reserved.get(&piece.order).map(|&it| resolver.assembly.number(it));
        let size = reserved.and_then(Result::ok).unwrap_or(piece.data.len() as i64);
        row.write_number(out).number(block, 5).blanks(2).hexadecimal(location, 6).blanks(4);
        row.write_source(if size == 0 { out.blanks(4) } else { out.number(size, 4) }.blanks(2));
    }
}

fn cross_references(
    out: &mut String,
    resolver: &mut Resolver,
    trace: &Trace,
    source: &Expanded,
    sources: &Sources,
) {
    let mut tables: Vec<CrossReference> = Vec::new();
    for scope in scopes(resolver) {
        let mut table = CrossReference::default();
        for id in scope {
            let Some((value, kind)) = value_and_kind(resolver, id) else { continue };
            let symbols = &resolver.assembly.symbols;
            let (value, span) = match kind {
                "external" if !symbols[id].is_defined() => (kind.to_owned(), Span::default()),
                _ => (value, symbols[id].span),
            };
            table.define(symbols.name(id), value, span);
        }
        tables.push(table);
    }
    let symbols = &resolver.assembly.symbols;
    let mut mentions = trace.mentions.clone();
    if source.has_macros() {
        mentions.sort_by_cached_key(|mention| sources.line_of(mention.span));
    }
    for mention in mentions {
        let symbol = &symbols[mention.symbol];
        if symbol.marks & ANONYMOUS == 0 && (symbol.is_defined() || symbol.marks != 0) {
            tables[symbol.scope() as usize].mention(symbols.name(mention.symbol), mention.span);
        }
    }
    for (table, section) in tables.iter().zip(&resolver.assembly.sections) {
        let (name, table) = (shown(&section.name), table.table(&source.name, sources));
        _ = write!(out, "\nCross-reference of {name}\n\n{table}");
    }
}

fn line_number(sources: &Sources, span: Span) -> String {
    sources.line_of(span).map_or_else(String::new, |(_, line)| line.to_string())
}
