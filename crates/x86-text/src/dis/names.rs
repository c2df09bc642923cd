//! Names for symbols and sections as source writes them, and labels for places that have none.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use object::elf::{SHF_MERGE, SHF_TLS};
use tenon_object::{Binding, Home, Module, SymbolKind, Target};
use tenon_x86::{Operator, Register};

use super::data::quoted;
use super::items::{Hole, Kind, Part, Role};
use crate::plus;

const INTEL_WORDS: &str = "and bcst byte dword eq far flat fword ge gt le lt mmword mod ne near not \
    offset or oword ptr qword shl short shr tbyte word xmmword xor ymmword zmmword";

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
}

impl Names {
    pub fn new(module: &Module, parts: &mut [Part], is_intel: bool) -> Names {
        let mut names = Names { symbols: symbol_names(module, is_intel), sections: Vec::new() };
        names.name_sections(module, is_intel);
        let mut prefix = String::from(".L");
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

    fn name_sections(&mut self, module: &Module, is_intel: bool) {
        let mut counts: HashMap<&[u8], usize> = HashMap::default();
        module.sections.iter().for_each(|section| *counts.entry(&section.name).or_default() += 1);
        self.sections.extend(module.sections.iter().map(|section| SectionNames {
            name: written(&section.name, is_intel),
            is_shared: counts[&section.name[..]] > 1,
            keeps_labels: section.elf.sh_flags & (SHF_MERGE | SHF_TLS).0 != 0,
            ..SectionNames::default()
        }));
        for (symbol, name) in module.symbols.iter().zip(&self.symbols) {
            let Home::Section(index) = symbol.home else { continue };
            let (home, names) =
                (&module.sections[index as usize], &mut self.sections[index as usize]);
            if symbol.value > home.size {
                continue;
            }
            names.labels.entry(symbol.value as usize).or_default().push(name.clone());
            let attributes = symbol.attributes;
            if attributes.binding == Binding::Local
                && attributes.kind != SymbolKind::IndirectFunction
                && home.elf.group.is_none()
            {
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

    /// The address in a hole, with its operator.
    pub fn address(&self, hole: &Hole) -> String {
        let anchor = self.labelled_section(hole).and_then(|section| {
            self.sections[section].anchors.range(..=hole.offset.max(0) as usize).next_back()
        });
        let (name, offset) = match anchor {
            Some((&at, name)) => (name.as_str(), hole.offset.wrapping_sub(at as i64)),
            None => (self.target(hole.target), hole.offset),
        };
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
fn symbol_names(module: &Module, is_intel: bool) -> Vec<String> {
    let globals =
        module.symbols.iter().filter(|symbol| symbol.attributes.binding != Binding::Local);
    let mut taken: HashSet<Vec<u8>> = globals.map(|symbol| symbol.name.clone()).collect();
    taken.extend(module.sections.iter().map(|section| section.name.clone()).chain([Vec::new()]));
    let name = |(index, symbol): (usize, &tenon_object::Symbol)| {
        let mut name = symbol.name.clone();
        let is_own = symbol.attributes.binding == Binding::Local
            && symbol.attributes.kind != SymbolKind::File
            && symbol.home != Home::Group;
        while is_own && !taken.insert(name.clone()) {
            name.extend(format!("_{index}").bytes());
        }
        written(&name, is_intel)
    };
    module.symbols.iter().enumerate().map(name).collect()
}

/// A name, in quotes if it would be read as something else.
fn written(name: &[u8], is_intel: bool) -> String {
    let is_word = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.'));
    let is_reserved = || {
        let lower = name.to_ascii_lowercase();
        Register::named(&lower).is_some()
            || INTEL_WORDS.split_ascii_whitespace().any(|word| word.as_bytes() == lower)
    };
    match str::from_utf8(name) {
        Ok(name) if is_word && !(is_intel && is_reserved()) => name.to_owned(),
        // A quoted name has no escapes for other scripts.
        Ok(name) if !name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\')) => {
            format!("\"{name}\"")
        }
        _ => quoted(name),
    }
}
