//! The tables of what had to wait for a later line: EQUs, and one pass's forward references.

use foldhash::{HashMap, HashSet};
use tenon_core::SymbolId;
use tenon_source::{Sources, Span, shown};

use super::line_number;
use crate::asm::keyword::Directive;
use crate::asm::listing::{hexadecimal, table, value_and_kind, word};
use crate::asm::one_pass::Patch;
use crate::asm::reader::ANONYMOUS;
use crate::asm::resolve::Resolver;
use crate::asm::trace::Trace;

/// An EQU that names symbols which have no value at its line.
struct Waiter {
    symbol: SymbolId,
    awaited: Vec<SymbolId>,
    /// How many of those still have none.
    missing: usize,
    /// The definition that gave it its value.
    settled_at: Span,
}

pub(super) fn equates(out: &mut String, resolver: &mut Resolver, trace: &Trace, sources: &Sources) {
    let mut rows = Vec::new();
    for Waiter { symbol, awaited, settled_at, .. } in waiters(resolver, trace) {
        let value = value_and_kind(resolver, symbol).map(|(value, _)| value).unwrap_or_default();
        let symbols = &resolver.assembly.symbols;
        let awaited: Vec<_> = awaited.iter().map(|&id| shown(symbols.name(id))).collect();
        let [line, known] = [symbols[symbol].span, settled_at].map(|it| line_number(sources, it));
        rows.push([shown(symbols.name(symbol)).into(), line, awaited.join(" "), known, value]);
    }
    table(out, "EQUs that wait", ["Name", "Line", "Waits for", "Known at line", "Value"], rows);
}

/// Plays the definitions through as the textbook's multi-pass assembler does. Each symbol has a
/// list of the EQUs that wait for it, and each EQU a count of what it lacks.
fn waiters(resolver: &Resolver, trace: &Trace) -> Vec<Waiter> {
    let statements = trace.directives.iter().filter(|(kind, _)| *kind == Directive::Equate);
    let statements: HashMap<_, _> =
        resolver.notes.equates.iter().zip(statements).map(|(equ, it)| (equ.1, it.1)).collect();
    let mut pending: HashMap<_, Vec<usize>> =
        trace.definitions.iter().map(|&symbol| (symbol, Vec::new())).collect();
    let mut waiters: Vec<Waiter> = Vec::new();
    for &symbol in &trace.definitions {
        let mentions = statements.get(&symbol).map_or(&[][..], |&span| trace.mentions_in(span));
        let (mut awaited, mut seen) = (Vec::new(), HashSet::default());
        for mention in mentions.iter().filter(|mention| seen.insert(mention.symbol)) {
            if let Some(list) = pending.get_mut(&mention.symbol) {
                list.push(waiters.len());
                awaited.push(mention.symbol);
            }
        }
        if !awaited.is_empty() {
            let (missing, settled_at) = (awaited.len(), Span::default());
            waiters.push(Waiter { symbol, awaited, missing, settled_at });
            continue;
        }
        let mut settled = vec![symbol];
        while let Some(known) = settled.pop() {
            for index in pending.remove(&known).unwrap_or_default() {
                let waiter = &mut waiters[index];
                waiter.missing -= 1;
                waiter.settled_at = resolver.assembly.symbols[symbol].span;
                settled.extend((waiter.missing == 0).then_some(waiter.symbol));
            }
        }
    }
    waiters
}

pub(super) fn backpatch_lists(
    out: &mut String,
    resolver: &mut Resolver,
    patches: &[Patch],
    sources: &Sources,
) {
    let mut rows = Vec::new();
    for list in patches.chunk_by(|a, b| a.symbol == b.symbol) {
        let id = list[0].symbol;
        let value = value_and_kind(resolver, id).map(|(value, _)| value).unwrap_or_default();
        let symbols = &resolver.assembly.symbols;
        let is_literal = symbols[id].marks & ANONYMOUS != 0;
        let line = if is_literal { "pool".into() } else { line_number(sources, symbols[id].span) };
        let mut head = [shown(symbols.name(id)).into_owned(), line, value];
        for patch in list {
            let bytes = &resolver.assembly.sections[patch.section].data[patch.data.clone()];
            let [name, defined, value] = std::mem::take(&mut head);
            let used = line_number(sources, patch.span);
            let address = word(patch.address).to_string();
            rows.push([name, defined, value, used, address, hexadecimal(bytes)]);
        }
    }
    let heads = ["Name", "Defined", "Value", "Used", "Waits at", "Becomes"];
    table(out, "Backpatch lists", heads, rows);
}
