//! Copies the placed sections into one image and applies their relocations.

use tenon_object::{
    Binding, Home, Image, LoadedLabel, LoadedSection, Piece, Relocation, RelocationKind, Symbol,
    Target,
};
use tenon_source::{Diagnostic, Diagnostics, shown};

use crate::externals::Externals;
use crate::place::Placed;

/// Gives nothing if there are no sections.
pub(crate) fn load(
    sections: &[Placed],
    externals: &Externals,
    diagnostics: &mut Diagnostics,
) -> Option<Image> {
    let first = sections.first()?;
    let start = sections.iter().map(|placed| placed.address).min()?;
    let end = sections.iter().map(Placed::end).max()?;
    let entry = |placed: &Placed| Some(placed.moved(placed.section.sic.entry?));
    let is_bound = |placed: &Placed| {
        let section = placed.section;
        section.sic.fixed || section.origin != 0 || !section.relocations.is_empty()
    };
    let mut image = Image {
        architecture: first.module.architecture,
        name: first.section.name.clone(),
        start,
        data: vec![0; (end - start) as usize],
        pieces: Vec::new(),
        entry: sections.iter().find_map(entry).unwrap_or(first.address),
        sections: map(sections),
        float: None,
        fixed: sections.iter().any(is_bound),
    };
    for placed in sections {
        copy(placed, &mut image);
        for field in placed.section.relocations.chunk_by(|a, b| a.address == b.address) {
            if diagnostics.is_full() {
                return None;
            }
            for relocation in field {
                let is_alone = field.len() == 1;
                diagnostics.report(relocate(placed, relocation, is_alone, externals, &mut image));
            }
        }
    }
    Some(image)
}

fn copy(placed: &Placed, image: &mut Image) {
    for piece in placed.section.pieces.iter().filter(|piece| !piece.data.is_empty()) {
        let address = placed.moved(piece.address);
        let offset = (address - image.start) as usize;
        let data = offset..offset + piece.data.len();
        image.data[data.clone()].copy_from_slice(&placed.section.data[piece.data.clone()]);
        let order = image.pieces.len() as u32;
        image.pieces.push(Piece { span: piece.span, order, address, data });
    }
}

fn relocate(
    placed: &Placed,
    relocation: &Relocation,
    is_alone: bool,
    externals: &Externals,
    image: &mut Image,
) -> Result<(), Diagnostic> {
    let RelocationKind::Field { bits, subtract } = relocation.kind else {
        return Err(Diagnostic::error("this linker applies only SIC's relocations"));
    };
    let amount = match placed.import(relocation) {
        Some(name) => externals.address(name).unwrap_or(0),
        None => placed.moved(0),
    };
    let offset = (placed.moved(relocation.address) - image.start) as usize;
    let field = &mut image.data[offset..offset + usize::from(bits.div_ceil(8))];
    let old = field.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let mask = (1 << bits) - 1;
    if is_alone && !subtract {
        check_reach(placed, relocation, bits, old, amount)?;
    }
    let sum = if subtract { old.wrapping_sub(amount) } else { old.wrapping_add(amount) };
    let new = (old & !mask | sum & mask).to_be_bytes();
    field.copy_from_slice(&new[new.len() - field.len()..]);
    Ok(())
}

/// Sums wrap, but an address in a field narrower than memory must not: it would point elsewhere.
fn check_reach(
    placed: &Placed,
    relocation: &Relocation,
    bits: u8,
    old: u64,
    amount: u64,
) -> Result<(), Diagnostic> {
    let highest = match bits {
        12 => 0xFFF,
        // Plain SIC's field has the index bit on top.
        16 => 0x7FFF,
        _ => return Ok(()),
    };
    // What is added to an import may be negative, so only the import's own address is sure.
    let held = if let Target::Section(_) = relocation.target { old & highest } else { 0 };
    let address = held.wrapping_add(amount);
    if address <= highest {
        return Ok(());
    }
    let span = placed.section.statement_at(relocation.address);
    let (name, at) = (shown(&placed.section.name), placed.address);
    let message = format!("{name} cannot be loaded at {at:06X}: a field that holds up to");
    Err(Diagnostic::error(format!("{message} {highest:X} would need the address {address:X}"))
        .at(span.unwrap_or(placed.section.sic.span))
        .help("load it lower, or use format 4 for this instruction"))
}

fn map(sections: &[Placed]) -> Vec<LoadedSection> {
    let label = |placed: &Placed, symbol: &Symbol, exported| LoadedLabel {
        name: symbol.name.clone(),
        address: placed.moved(symbol.value),
        size: symbol.size,
        exported,
    };
    let loaded = |placed: &Placed| {
        let exports = placed.section.sic.exports.iter();
        let exports = exports.map(|export| &placed.module.symbols[export.symbol as usize]);
        LoadedSection {
            name: placed.section.name.clone(),
            address: placed.address,
            size: placed.section.size,
            labels: exports.map(|symbol| label(placed, symbol, true)).collect(),
            ..LoadedSection::default()
        }
    };
    let mut map: Vec<_> = sections.iter().map(loaded).collect();
    for (first, placed) in sections.iter().enumerate().filter(|(_, placed)| placed.index == 0) {
        for symbol in &placed.module.symbols {
            if let (Home::Section(index), Binding::Local) = (symbol.home, symbol.attributes.binding)
            {
                let index = first + index as usize;
                map[index].labels.push(label(&sections[index], symbol, false));
            }
        }
    }
    map
}
