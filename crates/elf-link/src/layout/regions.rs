//! The regions of `MEMORY`, and the addresses at which sections are loaded.

use object::elf;
use tenon_source::{Diagnostic, grouped, shown};

use super::OutputSection;
use super::addresses::Pass;
use crate::script::SectionRule;
use crate::{Fallible, align_up};

/// The region where a section runs, and the one where it is loaded.
pub(super) type Regions = (Option<usize>, Option<usize>);

/// A region of `MEMORY`, and how far it is filled.
#[derive(Clone, Copy, Default)]
pub struct RegionUse {
    pub origin: u64,
    pub length: u64,
    pub next: u64,
    /// The last section that runs in it and is not loaded into another.
    pub(super) last: Option<usize>,
}

impl Pass<'_, '_> {
    /// A section with no word of its own on the matter is as far from its load address as the last.
    pub(super) fn load_address(&mut self, index: usize, alignment: u64, regions: Regions) -> u64 {
        let OutputSection { rule, address, size, .. } = self.link.outputs[index];
        if !self.link.outputs[index].is_allocated() {
            return address;
        }
        if let Some((rule, expression)) =
            rule.and_then(|rule| Some((rule, rule.load_address.as_ref()?)))
        {
            let end = std::mem::replace(&mut self.dot, address);
            let load_address = self.value(expression, rule.span).number;
            self.dot = end;
            return load_address;
        }
        let in_use = &self.link.layout.regions;
        match regions {
            (runs, Some(loads)) if runs != Some(loads) => {
                let free = in_use[loads].next;
                match rule {
                    Some(rule) if rule.aligns_with_input => free.wrapping_add(self.padding),
                    Some(SectionRule { alignment: Some(wanted), span, .. }) => {
                        align_up(free, self.alignment(wanted, *span))
                    }
                    _ => free,
                }
            }
            (_, Some(_)) => address,
            (runs, None) => {
                let last = runs.map_or(self.last, |region| in_use[region].last);
                match last.map(|last| &self.link.outputs[last]) {
                    // Only a section that lies wholly below the last one starts afresh.
                    Some(last) if size == 0 || address.saturating_add(size) > last.address => {
                        align_up(
                            address.wrapping_add(last.load_address.wrapping_sub(last.address)),
                            alignment,
                        )
                    }
                    _ => address,
                }
            }
        }
    }

    pub(super) fn region(&self, name: &str) -> Fallible<usize> {
        (self
            .link
            .script
            .regions
            .iter()
            .position(|region| region.names.iter().any(|known| known == name)))
        .ok_or_else(|| Diagnostic::error(format!("MEMORY has no region {name}")))
    }

    /// The regions where a section runs and where it is loaded. An orphan's are those of the last
    /// section, and a rule that names none gets the first whose attributes fit.
    pub(super) fn regions_of(&mut self, index: usize, has_address: bool) -> Regions {
        let output = &self.link.outputs[index];
        let regions = &self.link.script.regions;
        let fitting =
            regions.iter().position(|region| !has_address && fits(&region.attributes, output));
        let Some(rule) = output.rule else {
            return if has_address { (None, None) } else { self.regions };
        };
        let [runs, loads] = [&rule.region, &rule.load_region].map(|name| {
            self.region(name.as_ref()?).map_err(|error| self.errors.push(error.at(rule.span))).ok()
        });
        let runs = runs.or(fitting);
        // `AT>` carries over to the sections that follow in the same region.
        let follows =
            runs.is_some() && runs == self.regions.0 && !has_address && rule.load_address.is_none();
        (runs, loads.or(self.regions.1.filter(|_| follows)))
    }

    pub(super) fn open_regions(&mut self) {
        for (index, region) in self.link.script.regions.iter().enumerate() {
            let [origin, length] =
                [&region.origin, &region.length].map(|value| self.value(value, region.span).number);
            self.link.layout.regions[index] =
                RegionUse { origin, length, next: origin, last: None };
        }
    }

    pub(super) fn close_regions(&mut self) {
        for (region, used) in self.link.script.regions.iter().zip(&self.link.layout.regions) {
            if let excess @ 1.. = used.next.saturating_sub(used.origin.saturating_add(used.length))
            {
                let message = format!(
                    "region {} overflows by {} bytes",
                    shown(region.names[0].as_bytes()),
                    grouped(excess)
                );
                self.errors.push(Diagnostic::error(message).at(region.span));
            }
        }
    }
}

/// Whether a section has one of a region's attributes, and none of those after `!`.
fn fits(attributes: &str, output: &OutputSection) -> bool {
    let has = |attribute| match attribute {
        'r' => !output.flags.contains(elf::SHF_WRITE),
        'w' => output.flags.contains(elf::SHF_WRITE),
        'x' => output.flags.contains(elf::SHF_EXECINSTR),
        'a' => true,
        _ => output.has_bytes(),
    };
    let (wanted, unwanted) = attributes.split_once('!').unwrap_or((attributes, ""));
    wanted.chars().any(has) && !unwanted.chars().any(has)
}
