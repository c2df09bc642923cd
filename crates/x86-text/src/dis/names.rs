//! Names for symbols and sections as source writes them, and labels for places that have none.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use object::elf::{SHF_MERGE, SHF_TLS};
use tenon_object::{Binding, Home, Module, SymbolKind, Target};
use tenon_x86::Operator;

use super::items::{Hole, Kind, Part, Role};
use super::{Syntax, gnu, nasm};
use crate::plus;

pub(super) struct Names {
    pub symbols: Vec<String>,
    pub sections: Vec<SectionNames>,
}

#[derive(Default)]
pub(super) struct SectionNames {
    pub name: String,
    /// Whether another section has that name, which then stands for the start of neither.
    is_shared: bool,
    /// Whether a relative address in it would keep its label's name in the relocation.
    keeps_labels: bool,
    /// The labels to define at each offset.
    pub labels: BTreeMap<usize, Vec<String>>,
    /// Those of them that a relocation takes to mean no more than a place in the section.
    anchors: BTreeMap<usize, String>,
    /// Its symbols that lie past its end.
    pub beyond: Vec<usize>,
}

impl SectionNames {
    /// Writes the labels of an offset.
    pub fn define(&self, offset: usize, out: &mut String) {
        for label in self.labels.get(&offset).into_iter().flatten() {
            out.extend([label, ":\n"]);
        }
    }

    /// Cuts a range at its labels.
    pub fn runs(&self, &Range { start, end }: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let cuts = self.labels.range(start + 1..end).map(|label| *label.0).chain([end]);
        cuts.scan(start, |at, cut| Some(std::mem::replace(at, cut)..cut))
    }
}

impl Names {
    pub fn new(module: &Module, parts: &mut [Part], syntax: Syntax) -> Names {
        let mut names = Names { symbols: symbol_names(module, syntax), sections: Vec::new() };
        names.name_sections(module, syntax);
        let mut prefix = String::from(if syntax == Syntax::Nasm { "L" } else { ".L" });
        let is_taken = |prefix: &str, name: &str| {
            let is_ours =
                |rest: &str| rest.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f' | b'_'));
            name.strip_prefix(prefix).is_some_and(is_ours)
        };
        while names.symbols.iter().any(|name| is_taken(&prefix, name)) {
            prefix.push('x');
        }
        let mut labeller = Labeller { module, names, prefix };
        labeller.label_starts();
        // The tables that code refers to must be known before their entries are read.
        labeller.label_holes(parts, |role| !matches!(role, Role::Field { .. }));
        labeller.find_tables(parts);
        labeller.label_holes(parts, |role| matches!(role, Role::Field { .. }));
        labeller.names
    }

    fn name_sections(&mut self, module: &Module, syntax: Syntax) {
        let mut counts: HashMap<&[u8], usize> = HashMap::default();
        module.sections.iter().for_each(|section| *counts.entry(&section.name).or_default() += 1);
        let mut taken = HashSet::default();
        for (index, section) in module.sections.iter().enumerate() {
            let mut names = SectionNames::default();
            if syntax == Syntax::Nasm {
                // NASM would make one section of all that have the same name.
                names.name = nasm::section_word(&section.name);
                while !taken.insert(names.name.clone()) {
                    names.name += &format!(".{index}");
                }
            } else {
                names.name = gnu::written(&section.name, syntax == Syntax::Intel);
                names.is_shared = counts[&section.name[..]] > 1;
                names.keeps_labels = section.elf.sh_flags & (SHF_MERGE | SHF_TLS).0 != 0;
            }
            self.sections.push(names);
        }
        for (number, (symbol, name)) in module.symbols.iter().zip(&self.symbols).enumerate() {
            let Home::Section(index) = symbol.home else { continue };
            let (home, names) =
                (&module.sections[index as usize], &mut self.sections[index as usize]);
            if symbol.value > home.size {
                names.beyond.push(number);
                continue;
            }
            names.labels.entry(symbol.value as usize).or_default().push(name.clone());
            let attributes = symbol.attributes;
            let is_plain = attributes.binding == Binding::Local
                && attributes.kind != SymbolKind::IndirectFunction
                && home.elf.group.is_none();
            if is_plain || syntax == Syntax::Nasm {
                names.anchors.entry(symbol.value as usize).or_insert_with(|| name.clone());
            }
        }
    }

    /// What stands for a target itself.
    pub fn target(&self, target: Target) -> &str {
        match target {
            Target::None => "0",
            Target::Symbol(index) => &self.symbols[index as usize],
            Target::Section(index) => match &self.sections[index as usize] {
                section if section.is_shared => &section.anchors[&0],
                section => &section.name,
            },
        }
    }

    /// A label in a section, which `Names::new` has seen to.
    pub fn anchor(&self, section: usize, offset: usize) -> &str {
        &self.sections[section].anchors[&offset]
    }

    /// The address in a hole, as a name and how far past that it lies.
    pub fn place(&self, hole: &Hole) -> (&str, i64) {
        let anchor = self.labelled_section(hole).and_then(|section| {
            self.sections[section].anchors.range(..=hole.offset.max(0) as usize).next_back()
        });
        match anchor {
            Some((&at, name)) => (name.as_str(), hole.offset.wrapping_sub(at as i64)),
            None => (self.target(hole.target), hole.offset),
        }
    }

    /// The same with its operator, as GNU as writes it.
    pub fn address(&self, hole: &Hole) -> String {
        let (name, offset) = self.place(hole);
        let at = if hole.operator.name().is_empty() { "" } else { "@" };
        format!("{name}{at}{}{}", hole.operator.name(), plus(offset))
    }

    /// The section that a hole points into, if a label can stand for the place.
    fn labelled_section(&self, hole: &Hole) -> Option<usize> {
        let Target::Section(index) = hole.target else { return None };
        let is_plain = hole.operator == Operator::None && !hole.is_relative;
        let keeps_labels = self.sections[index as usize].keeps_labels;
        (is_plain || hole.relocation.is_none() || !keeps_labels).then_some(index as usize)
    }
}

struct Labeller<'a> {
    module: &'a Module,
    names: Names,
    /// What no symbol of the module's own begins with.
    prefix: String,
}

impl Labeller<'_> {
    fn label(&mut self, section: usize, offset: usize) {
        let names = &mut self.names.sections[section];
        names.anchors.entry(offset).or_insert_with(|| {
            let address = self.module.sections[section].origin.wrapping_add(offset as u64);
            let label = match section {
                0 => format!("{}{address:x}", self.prefix),
                _ => format!("{}{section}_{address:x}", self.prefix),
            };
            names.labels.entry(offset).or_default().push(label.clone());
            label
        });
    }

    /// Labels the starts that a section's name cannot stand for.
    fn label_starts(&mut self) {
        for (index, section) in self.module.sections.iter().enumerate() {
            let shared = self.names.sections[index].is_shared.then_some(index);
            shared.into_iter().chain(section.elf.link).for_each(|index| self.label(index, 0));
        }
    }

    fn label_holes(&mut self, parts: &[Part], is_wanted: fn(Role) -> bool) {
        let holes = parts.iter().flat_map(|part| &part.items).flat_map(|item| &item.holes);
        for hole in holes.filter(|hole| is_wanted(hole.role)) {
            let Some(section) = self.names.labelled_section(hole) else { continue };
            let (items, size) = (&parts[section].items, self.module.sections[section].size);
            let offset = (hole.offset.max(0) as u64).min(size) as usize;
            // Only plain data can be cut in two.
            let around = items.get(items.partition_point(|item| item.range.end <= offset));
            let whole = around.filter(|item| !matches!(item.kind, Kind::Data));
            self.label(section, whole.map_or(offset, |item| item.range.start));
        }
    }

    /// In a run of relative fields that starts at a label, as a `switch` makes, each counts from there.
    fn find_tables(&self, parts: &mut [Part]) {
        for (part, names) in parts.iter_mut().zip(&self.names.sections) {
            let mut table = None;
            for item in &mut part.items {
                let start = item.range.start;
                match (&item.kind, &mut item.holes[..]) {
                    (
                        Kind::Field,
                        [hole @ Hole { target: Target::Section(_), is_relative: true, .. }],
                    ) => {
                        table = names.anchors.contains_key(&start).then_some(start).or(table);
                        hole.role = Role::Field { table };
                        hole.offset =
                            hole.offset.wrapping_sub((start - table.unwrap_or(start)) as i64);
                    }
                    _ => table = None,
                }
            }
        }
    }
}

/// A local symbol that has the name of another gets a number after it.
fn symbol_names(module: &Module, syntax: Syntax) -> Vec<String> {
    let globals =
        module.symbols.iter().filter(|symbol| symbol.attributes.binding != Binding::Local);
    let mut taken: HashSet<Vec<u8>> = globals.map(|symbol| symbol.name.clone()).collect();
    taken.extend(module.sections.iter().map(|section| section.name.clone()).chain([Vec::new()]));
    let name = |(index, symbol): (usize, &tenon_object::Symbol)| {
        let mut name =
            if syntax == Syntax::Nasm { nasm::writable(&symbol.name) } else { symbol.name.clone() };
        let is_own = symbol.attributes.binding == Binding::Local
            && symbol.attributes.kind != SymbolKind::File
            && symbol.home != Home::Group;
        while is_own && !taken.insert(name.clone()) {
            name.extend(format!("_{index}").bytes());
        }
        match syntax {
            Syntax::Nasm => nasm::written(&name),
            _ => gnu::written(&name, syntax == Syntax::Intel),
        }
    };
    module.symbols.iter().enumerate().map(name).collect()
}
