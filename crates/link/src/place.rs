//! Gives each section its address: end to end, except for those that must stay where they are.

use tenon_object::{Module, Relocation, Section, Target};
use tenon_source::{Diagnostic, grouped, shown};

use crate::Options;

#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub module: &'a Module,
    pub section: &'a Section,
    /// The section's index in its module.
    pub index: usize,
    pub address: u64,
}

impl<'a> Placed<'a> {
    /// The name that one of its relocations refers to, unless that is the section itself.
    pub fn import(&self, relocation: &Relocation) -> Option<&'a [u8]> {
        let Target::Symbol(symbol) = relocation.target else { return None };
        Some(&self.module.symbols[symbol as usize].name)
    }

    /// Where something that was assembled for `address` now lies.
    pub fn moved(&self, address: u64) -> u64 {
        address.wrapping_sub(self.section.origin).wrapping_add(self.address)
    }

    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.section.size)
    }
}

pub(crate) fn place(modules: &[Module], options: Options) -> Result<Vec<Placed<'_>>, Diagnostic> {
    let mut sections = Vec::new();
    let mut next = options.at.unwrap_or(0);
    for module in modules {
        for (index, section) in module.sections.iter().enumerate() {
            let stays = !can_move(section) || (options.at.is_none() && section.origin != 0);
            let address = if stays { section.origin } else { next };
            if options.at.is_some() && sections.is_empty() && address != next {
                let name = shown(&section.name);
                let error = Diagnostic::error(format!("{name} cannot be moved to {next:06X}"));
                return Err(why_it_stays(error, section).at(section.sic.span));
            }
            let placed = Placed { module, section, index, address };
            check_fits(&placed, options.memory)?;
            next = next.max(placed.end());
            sections.push(placed);
        }
    }
    check_overlaps(&sections)?;
    Ok(sections)
}

pub(crate) fn at_origins<'a>(
    modules: &'a [Module],
    memory: u64,
) -> Result<Vec<Placed<'a>>, Diagnostic> {
    let mut sections = Vec::new();
    for module in modules {
        let placed = |(index, section): (_, &'a Section)| Placed {
            module,
            section,
            index,
            address: section.origin,
        };
        sections.extend(module.sections.iter().enumerate().map(placed));
    }
    sections.iter().try_for_each(|placed| check_fits(placed, memory))?;
    check_overlaps(&sections)?;
    Ok(sections)
}

/// An origin of 0 means relocatable. With any other, relocations for its own addresses say so.
pub(crate) fn can_move(section: &Section) -> bool {
    let is_local = |target| matches!(target, Target::Section(_));
    let is_relocatable =
        section.origin == 0 || section.relocations.iter().any(|r| is_local(r.target));
    is_relocatable && !section.sic.fixed
}

fn why_it_stays(error: Diagnostic, section: &Section) -> Diagnostic {
    let (name, origin) = (shown(&section.name), section.origin);
    error.help(match origin {
        0 => format!("{name} holds addresses that no M record mends, so it works only at 0"),
        _ => format!("{name} was assembled for {origin:06X}; START 0 makes a program relocatable"),
    })
}

fn check_fits(placed: &Placed, memory: u64) -> Result<(), Diagnostic> {
    if placed.end() <= memory {
        return Ok(());
    }
    let Placed { section, address, .. } = placed;
    let (name, size, last) = (shown(&section.name), grouped(section.size), memory - 1);
    let message = format!("{name} does not fit: it needs {size} bytes from {address:06X} on");
    Err(Diagnostic::error(format!("{message}, and memory ends at {last:06X}")).at(section.sic.span))
}

fn check_overlaps(sections: &[Placed]) -> Result<(), Diagnostic> {
    let mut sorted: Vec<_> = sections.iter().filter(|placed| placed.section.size > 0).collect();
    sorted.sort_by_key(|placed| placed.address);
    let Some(&[low, high]) = sorted.windows(2).find(|pair| pair[1].address < pair[0].end()) else {
        return Ok(());
    };
    let (names, address) = ([high, low].map(|placed| shown(&placed.section.name)), high.address);
    let error = Diagnostic::error(format!("{} overlaps {} at {address:06X}", names[0], names[1]))
        .at(high.section.sic.span)
        .also(low.section.sic.span, format!("{:06X} to {:06X}", low.address, low.end() - 1));
    let stays = |placed: &Placed| placed.section.origin != 0 || placed.section.sic.fixed;
    Err(match [high, low].into_iter().find(|placed| stays(placed)) {
        Some(placed) => why_it_stays(error, placed.section),
        None => error.help("the absolute loader moves nothing: give each its own START"),
    })
}
