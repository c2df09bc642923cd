//! Dynamic linking: a library's section comes into memory only when it is first called.
//!
//! Each section is given its address beforehand, so that a debugger knows its lines and labels, and
//! can step back over its loading. What a section uses other than by a call is loaded along with it.
//! A routine that no library has is a fault only if it is called.

use std::collections::{BTreeSet, HashMap};

use tenon_object::{Image, Loading, Module, Relocation, RelocationKind, Section};
use tenon_source::Diagnostics;

use crate::externals::Externals;
use crate::place::{Placed, place};
use crate::{Options, load_placed, unresolved};

/// Whether an address field of so many bits, in an instruction that starts with these two bytes,
/// is where a call goes.
pub type IsCall = fn([u8; 2], u8) -> bool;

/// The modules from `first_member` on are the library's.
pub fn link_dynamically(
    mut modules: Vec<Module>,
    first_member: usize,
    options: Options,
    is_call: IsCall,
    diagnostics: &mut Diagnostics,
) -> Option<Image> {
    let count = |modules: &[Module]| modules.iter().map(|it| it.sections.len()).sum::<usize>();
    let (given, found) = (count(&modules[..first_member]), count(&modules));
    modules.push(stand_ins(&modules, is_call)?);
    let sections = diagnostics.report(place(&modules, options))?;
    let externals = Externals::collect(&sections, diagnostics);
    let mut image = load_placed(&sections, &externals, false, diagnostics)?;
    let needs = |placed: &Placed| {
        let names = uses_as_data(placed.module, placed.section, is_call);
        names.filter_map(|name| externals.owner(name)).collect::<BTreeSet<_>>()
    };
    for (index, (loaded, placed)) in image.sections.iter_mut().zip(&sections).enumerate() {
        loaded.needs = needs(placed).into_iter().collect();
        if index >= given {
            loaded.loading = if index < found { Loading::AtFirstCall } else { Loading::Missing };
        }
    }
    Some(image)
}

/// A section of one byte for each name that is missing and is only ever called.
fn stand_ins(modules: &[Module], is_call: IsCall) -> Option<Module> {
    let as_data: BTreeSet<_> = (modules.iter())
        .flat_map(|module| module.sections.iter().flat_map(|it| uses_as_data(module, it, is_call)))
        .collect();
    let missing = unresolved(modules).into_iter().filter(|name| !as_data.contains(name));
    let sections =
        missing.map(|name| Section { name: name.to_vec(), size: 1, ..Section::default() });
    let architecture = modules.first()?.architecture;
    Some(Module { architecture, sections: sections.collect(), symbols: Vec::new() })
}

fn uses_as_data<'a>(
    module: &'a Module,
    section: &'a Section,
    is_call: IsCall,
) -> impl Iterator<Item = &'a [u8]> {
    let bytes: HashMap<u64, u8> = (section.pieces.iter())
        .flat_map(|piece| (piece.address..).zip(section.data[piece.data.clone()].iter().copied()))
        .collect();
    let calls = move |relocation: &Relocation| {
        let RelocationKind::Field { bits, subtract: false } = relocation.kind else { return None };
        let first = bytes.get(&relocation.address.checked_sub(1)?)?;
        Some(is_call([*first, *bytes.get(&relocation.address)?], bits))
    };
    let placed = Placed { module, section, index: 0, address: 0 };
    let others = section.relocations.iter().filter(move |it| calls(it) != Some(true));
    others.filter_map(move |relocation| placed.import(relocation))
}
