//! Assembles what has been printed, to find the lines that would not be linked as the original is.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use tenon_nasm::{Format, Host, Options};
use tenon_object::{Architecture, Home, Module, Relocation, Target};
use tenon_source::{Text, shown};
use tenon_x86::Operator;

use super::print::format_name;
use crate::dis::{Assembled, ItemId, Nowhere, Plan, Printed};
use crate::relocations::Types;

impl Host for Nowhere {
    fn read(&mut self, _: &Path) -> io::Result<Text> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn working_folder(&self) -> Vec<u8> {
        Vec::new()
    }
}

pub(in crate::dis) fn assemble(
    text: String,
    architecture: Architecture,
    is_flat: bool,
) -> Assembled {
    let format = Format::named(format_name(architecture, is_flat)).expect("NASM has this format");
    Assembled::by(text, |file, sources, diagnostics| {
        let finished =
            tenon_nasm::assemble(file, &Options::new(format), &mut Nowhere, sources, diagnostics);
        Some(finished?.product.module)
    })
}

/// The items that are to be written more plainly, or a fault that this cannot mend.
pub(in crate::dis) fn wrong_items(plan: &Plan, printed: &Printed) -> Result<Vec<ItemId>, String> {
    let assembled = assemble(printed.text.clone(), plan.module.architecture, plan.style.is_flat);
    let refused = assembled.refused_items(printed);
    if !refused.is_empty() {
        return Ok(refused);
    }
    let made = assembled.module()?;
    let (mut wrong, mut fault) = (Vec::new(), None);
    for (index, (part, section)) in plan.parts.iter().zip(&plan.module.sections).enumerate() {
        let comes_out_otherwise = || format!("{} comes out otherwise", shown(&section.name));
        let size = made.sections.get(index).map_or(0, |section| section.size);
        let [expected, found] = [plan.module, made].map(|it| Linked::new(it, index, &plan.types));
        let differing = (part.items.iter().enumerate())
            .filter(|(_, item)| !expected.agrees_with(&found, &item.range));
        // After a line of the wrong size, all lie elsewhere.
        for (number, item) in differing.take(if size == section.size { usize::MAX } else { 1 }) {
            match part.relocations.within(item.range.clone()).first() {
                _ if printed.has((index, number)) => wrong.push((index, number)),
                Some(relocation) => {
                    let (kind, name) = (plan.types.name(relocation), shown(&section.name));
                    let place = format!("{name}+{:#x}", relocation.address);
                    fault.get_or_insert(format!(
                        "NASM's syntax cannot ask for the {kind} at {place}"
                    ));
                }
                None => _ = fault.get_or_insert_with(comes_out_otherwise),
            }
        }
        fault = fault.or_else(|| (size != section.size).then(comes_out_otherwise));
    }
    match fault.or_else(|| super::print::unsaid(plan)) {
        Some(fault) if wrong.is_empty() => Err(fault),
        _ => Ok(wrong),
    }
}

/// A section as far as it can be linked by itself, with zeros in the fields that are left.
#[derive(Default)]
struct Linked<'a> {
    data: Vec<u8>,
    links: BTreeMap<u64, Option<Link<'a>>>,
}

/// What a relocation asks for, if the type is one that a source can make.
#[derive(PartialEq, Eq)]
struct Link<'a> {
    operator: Operator,
    width: usize,
    is_relative: bool,
    /// A section, an undefined symbol or neither, and the offset from it.
    section: Option<u32>,
    name: &'a [u8],
    offset: i64,
}

impl<'a> Linked<'a> {
    fn new(module: &'a Module, index: usize, types: &Types) -> Linked<'a> {
        let Some(section) = module.sections.get(index) else { return Linked::default() };
        let mut linked = Linked { data: section.data.clone(), links: BTreeMap::new() };
        for relocation in &section.relocations {
            let (link, address) = (link(relocation, module, index, types), relocation.address);
            let (width, distance) = link.as_ref().map_or((0, None), |link| {
                let is_own = link.is_relative
                    && link.operator == Operator::None
                    && link.section == Some(index as u32);
                (link.width, is_own.then_some(link.offset.wrapping_sub_unsigned(address)))
            });
            if let Some(field) =
                linked.data.get_mut(address as usize..).and_then(|it| it.get_mut(..width))
            {
                field.copy_from_slice(&distance.unwrap_or(0).to_le_bytes()[..width]);
            }
            linked.links.extend(distance.is_none().then_some((address, link)));
        }
        linked
    }

    fn agrees_with(&self, other: &Self, range: &Range<usize>) -> bool {
        let addresses = range.start as u64..range.end as u64;
        self.data.get(range.clone()) == other.data.get(range.clone())
            && self.links.range(addresses.clone()).eq(other.links.range(addresses))
    }
}

fn link<'a>(
    relocation: &Relocation,
    module: &'a Module,
    index: usize,
    types: &Types,
) -> Option<Link<'a>> {
    let meaning = types.meaning(relocation)?;
    let field =
        module.sections[index].data.get(relocation.address as usize..)?.get(..meaning.width)?;
    let (section, name, start) = match relocation.target {
        Target::None => (None, &[][..], 0),
        Target::Section(section) => (Some(section), &[][..], 0),
        Target::Symbol(symbol) => match &module.symbols[symbol as usize] {
            symbol if let Home::Section(section) = symbol.home => {
                (Some(section), &[][..], symbol.value)
            }
            symbol => (None, &symbol.name[..], 0),
        },
    };
    Some(Link {
        // Both lead to the same code.
        operator: if meaning.operator == Operator::Plt { Operator::None } else { meaning.operator },
        width: meaning.width,
        is_relative: meaning.is_relative,
        section,
        name,
        offset: types.addend(relocation, field).wrapping_add_unsigned(start),
    })
}
