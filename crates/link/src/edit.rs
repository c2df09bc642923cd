//! The linkage editor: joins modules into one, which can still be moved and linked with others.
//!
//! The sections are loaded as the linking loader would load them. What was a reference to another
//! section then holds an address in the one that is left, and needs only the load address added.

use std::collections::HashMap;

use tenon_object::records::UNNAMED;
use tenon_object::{Declaration, Home, Image, Module, Relocation, RelocationKind, Symbol, Target};
use tenon_source::{Diagnostics, Span};

use crate::externals::Externals;
use crate::place::{Placed, can_move, place};
use crate::{Options, load_placed};

/// Gives the joined module, and its image for a load map. If `is_partial`, names that no module
/// defines are left as imports.
pub fn edit(
    modules: &[Module],
    memory: u64,
    is_partial: bool,
    diagnostics: &mut Diagnostics,
) -> Option<(Module, Image)> {
    let sections = diagnostics.report(place(modules, Options { at: None, memory }))?;
    let externals = Externals::collect(&sections, diagnostics);
    let image = load_placed(&sections, &externals, is_partial, diagnostics)?;
    let mut module = image.clone().into_module();
    let is_movable = sections.iter().all(|placed| can_move(placed.section));
    let has_entry = sections.iter().any(|placed| placed.section.sic.entry.is_some());
    let sic = &mut module.sections[0].sic;
    (sic.fixed, sic.entry) = (!is_movable && image.start == 0, has_entry.then_some(image.entry));
    add_exports(&mut module, &image);
    add_relocations(&mut module, &sections, &externals, is_movable);
    Some((module, image))
}

/// The names of the sections that were joined are exports now, so that others still find them.
fn add_exports(module: &mut Module, image: &Image) {
    for section in &image.sections {
        let exports: Vec<_> = section.labels.iter().filter(|label| label.exported).collect();
        let is_hidden = [UNNAMED, &image.name].contains(&&section.name[..])
            || exports.iter().any(|label| label.name == section.name);
        let own = (!is_hidden).then_some((&section.name, section.address));
        for (name, address) in
            own.into_iter().chain(exports.iter().map(|it| (&it.name, it.address)))
        {
            let export = declare(module, name, Home::Section(0), address);
            module.sections[0].sic.exports.push(export);
        }
    }
}

fn add_relocations(
    module: &mut Module,
    sections: &[Placed],
    externals: &Externals,
    is_movable: bool,
) {
    let mut imports: HashMap<&[u8], u32> = HashMap::new();
    for placed in sections {
        for field in placed.section.relocations.chunk_by(|a, b| a.address == b.address) {
            let mut kept: Vec<Relocation> = Vec::new();
            for relocation in field {
                let import = placed.import(relocation).filter(|it| externals.address(it).is_none());
                let target = match import {
                    Some(name) => Target::Symbol(*imports.entry(name).or_insert_with(|| {
                        let import = declare(module, name, Home::Undefined, 0);
                        module.sections[0].sic.imports.push(import);
                        import.symbol
                    })),
                    None if is_movable => Target::Section(0),
                    None => continue,
                };
                let address = placed.moved(relocation.address);
                let new = Relocation { address, target, ..*relocation };
                match kept.iter().rposition(|old| cancels(old, &new)) {
                    Some(partner) => drop(kept.remove(partner)),
                    None => kept.push(new),
                }
            }
            module.sections[0].relocations.extend(kept);
        }
    }
}

/// Whether one adds what the other subtracts.
fn cancels(first: &Relocation, second: &Relocation) -> bool {
    let RelocationKind::Field { bits, subtract } = first.kind else { return false };
    *second == Relocation { kind: RelocationKind::Field { bits, subtract: !subtract }, ..*first }
}

fn declare(module: &mut Module, name: &[u8], home: Home, value: u64) -> Declaration {
    module.symbols.push(Symbol::global(name, home, value));
    Declaration { symbol: module.symbols.len() as u32 - 1, span: Span::default() }
}
