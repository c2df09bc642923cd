//! Automatic library search: takes the members that define what a program still lacks.

use std::collections::{HashMap, HashSet, VecDeque};

use tenon_object::records::UNNAMED;
use tenon_object::{Module, Section, Target};

/// The names that the modules use and none of them defines, in order of first use.
pub fn unresolved(modules: &[Module]) -> Vec<&[u8]> {
    let mut known: HashSet<_> = modules.iter().flat_map(defined).collect();
    modules.iter().flat_map(used).filter(|name| known.insert(name)).collect()
}

/// The members that the modules need, and that those need in turn, in the order of need.
///
/// Of several that define a name, the first is taken that would define nothing twice. So a program
/// that was linked earlier, and lies in the same folder, is passed over.
pub fn search(modules: &[Module], library: &[Module]) -> Vec<usize> {
    let mut directory: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, member) in library.iter().enumerate() {
        defined(member).for_each(|name| directory.entry(name).or_default().push(index));
    }
    let mut known: HashSet<_> = modules.iter().flat_map(defined).collect();
    let (mut wanted, mut taken) = (VecDeque::from(unresolved(modules)), Vec::new());
    while let Some(name) = wanted.pop_front() {
        let Some(members) = directory.get(name).filter(|_| !known.contains(name)) else { continue };
        let fits = |&&index: &&usize| !defined(&library[index]).any(|name| known.contains(name));
        let index = *members.iter().find(fits).unwrap_or(&members[0]);
        known.extend(defined(&library[index]));
        wanted.extend(used(&library[index]));
        taken.push(index);
    }
    taken
}

fn defined(module: &Module) -> impl Iterator<Item = &[u8]> {
    module.sections.iter().flat_map(|section: &Section| {
        let exports = section.sic.exports.iter();
        let exports = exports.map(|export| &module.symbols[export.symbol as usize].name[..]);
        exports.chain(Some(&section.name[..]).filter(|&name| name != UNNAMED))
    })
}

/// An import that nothing uses need not be defined.
fn used(module: &Module) -> impl Iterator<Item = &[u8]> {
    let relocations = module.sections.iter().flat_map(|section| &section.relocations);
    relocations.filter_map(|relocation| match relocation.target {
        Target::Symbol(symbol) => Some(&module.symbols[symbol as usize].name[..]),
        _ => None,
    })
}
