//! Files of symbols. They hold the numbers, and neither truth values nor what `noemit` hides.

use std::fmt::Write;

use crate::{BankId, Int, Kind, Program, Symbol, SymbolKind};

/// Mesen counts a ROM's bytes from the end of the iNES header.
const INES_HEADER_BYTES: u64 = 16;

pub(super) fn by_full_name(program: &Program) -> String {
    numbers(program).map(|(name, _, value)| format!("{name} = 0x{:x}\n", value)).collect()
}

/// As each is declared: `.loop`.
pub(super) fn by_own_name(program: &Program) -> String {
    let mut text = String::new();
    for (name, symbol, value) in numbers(program) {
        let (dots, own) = (".".repeat(symbol.depth.into()), name.rsplit('.').next());
        _ = writeln!(text, "{dots}{} = 0x{:x}", own.unwrap_or_default(), value);
    }
    text
}

/// The labels in banks, for the Mesen emulator. `P` is a place in the ROM, and `R` one in RAM.
pub(super) fn mesen(program: &Program) -> String {
    let mut text = String::new();
    let is_placed = |it: &Symbol| it.kind == SymbolKind::Label && it.bank != BankId::USUAL;
    for (name, label, value) in numbers(program).filter(|it| is_placed(it.1)) {
        let (name, bank) = (name.replace('.', "_"), program.bank(label.bank));
        match (bank.output, value.to_u64(), bank.start.to_u64()) {
            (None, ..) => _ = writeln!(text, "R:{:x}:{name}", value),
            (Some(output), Some(address), Some(start)) => {
                let offset = address.wrapping_sub(start).wrapping_add(output / 8);
                _ = writeln!(text, "P:{:x}:{name}", offset.wrapping_sub(INES_HEADER_BYTES));
            }
            _ => {}
        }
    }
    text
}

/// With their full names, in the order of their declarations, but each before all that it holds.
pub(crate) fn numbers(program: &Program) -> impl Iterator<Item = (String, &Symbol, &Int)> {
    let mut symbols: Vec<_> = program.symbols().filter(|(_, symbol)| !symbol.is_hidden).collect();
    symbols.sort_by_cached_key(|&(id, _)| {
        let outward = std::iter::successors(Some(id), |&inner| program.symbols[inner].parent);
        let mut path: Vec<_> = outward.map(|id| id.0).collect();
        path.reverse();
        path
    });
    symbols.into_iter().filter_map(|(id, symbol)| match &symbol.value()?.kind {
        Kind::Int(value) => Some((program.full_name(id), symbol, value)),
        _ => None,
    })
}
