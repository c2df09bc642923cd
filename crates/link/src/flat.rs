//! Lays x86 modules out as one run of bytes, for a boot sector or a ROM.
//!
//! There is no loader at the other end, so only what plain arithmetic can finish is allowed.

use std::collections::HashMap;

use object::elf::*;
use tenon_object::{
    Architecture, Binding, Home, Image, LoadedLabel, LoadedSection, Module, Piece, Relocation,
    RelocationKind, Section, Symbol, SymbolKind, Target,
};
use tenon_source::{Diagnostic, Diagnostics, Span, nearest, shown};

const MOST_BYTES: u64 = 1 << 30;

/// How the bits of a field are read.
#[derive(Clone, Copy)]
enum Sign {
    Signed,
    Unsigned,
    Either,
    /// The address space is no wider than the field, so any sum is right.
    Wraps,
}

impl Sign {
    fn fits(self, value: i64, bits: u32) -> bool {
        match self {
            Sign::Signed => matches!(value >> (bits - 1), -1 | 0),
            Sign::Unsigned => value >> bits == 0,
            Sign::Either => matches!(value >> bits, -1 | 0),
            Sign::Wraps => true,
        }
    }
}

/// A relocation's type, its width in bytes, whether it counts from its own place, and its sign.
type Rule = (RelocationType, usize, bool, Sign);

const I386: &[Rule] = &[
    (R_386_8, 1, false, Sign::Either),
    (R_386_16, 2, false, Sign::Either),
    (R_386_32, 4, false, Sign::Wraps),
    (R_386_PC8, 1, true, Sign::Signed),
    (R_386_PC16, 2, true, Sign::Either),
    (R_386_PC32, 4, true, Sign::Wraps),
    (R_386_PLT32, 4, true, Sign::Wraps),
];

const X86_64: &[Rule] = &[
    (R_X86_64_8, 1, false, Sign::Either),
    (R_X86_64_16, 2, false, Sign::Either),
    (R_X86_64_32, 4, false, Sign::Unsigned),
    (R_X86_64_32S, 4, false, Sign::Signed),
    (R_X86_64_64, 8, false, Sign::Wraps),
    (R_X86_64_PC8, 1, true, Sign::Signed),
    (R_X86_64_PC16, 2, true, Sign::Either),
    (R_X86_64_PC32, 4, true, Sign::Signed),
    (R_X86_64_PLT32, 4, true, Sign::Signed),
    (R_X86_64_PC64, 8, true, Sign::Wraps),
];

/// Sections of one name stand together, in the order in which the names first come. Those that
/// hold no bytes come last, and then the common symbols. The entry point is `_start`, or else `at`.
pub fn flatten(modules: &[Module], at: u64, diagnostics: &mut Diagnostics) -> Option<Image> {
    let mut layout = diagnostics.report(Layout::new(modules, at))?;
    layout.collect_globals(diagnostics);
    let mut data = vec![0; (layout.filled_end - at) as usize];
    for &(module, index) in &layout.order {
        let (section, address) =
            (&modules[module].sections[index], layout.addresses[module][index]?);
        let rest = data.get_mut((address - at) as usize..).unwrap_or_default();
        let bytes = &mut rest[..section.data.len()];
        bytes.copy_from_slice(&section.data);
        for relocation in &section.relocations {
            if let Err(error) = layout.relocate(module, relocation, address, bytes) {
                let span = section.statement_at(relocation.address);
                diagnostics.push(error.at(span.unwrap_or_default()));
            }
            if diagnostics.is_full() {
                return None;
            }
        }
    }
    Some(Image {
        architecture: modules.first()?.architecture,
        name: Vec::new(),
        start: at,
        pieces: vec![Piece { span: Span::default(), order: 0, address: at, data: 0..data.len() }],
        data,
        entry: layout.globals.get(&b"_start"[..]).map_or(at, |&(_, address)| address),
        sections: layout.map(),
        float: None,
        fixed: true,
    })
}

struct Layout<'a> {
    modules: &'a [Module],
    /// The module and index of each section that takes memory, from the lowest up.
    order: Vec<(usize, usize)>,
    /// By module and index.
    addresses: Vec<Vec<Option<u64>>>,
    /// Where the last byte that a section gives ends, and where all room ends.
    filled_end: u64,
    end: u64,
    globals: HashMap<&'a [u8], (&'a Symbol, u64)>,
}

impl<'a> Layout<'a> {
    fn new(modules: &'a [Module], at: u64) -> Result<Layout<'a>, Diagnostic> {
        let (mut order, mut ranks) = (Vec::new(), HashMap::new());
        for (module, Module { sections, .. }) in modules.iter().enumerate() {
            for (index, section) in sections.iter().enumerate() {
                if section.elf.sh_flags & SHF_ALLOC.0 != 0 {
                    let count = ranks.len();
                    let rank = *ranks.entry(&section.name).or_insert(count);
                    order.push((section.elf.sh_type == SHT_NOBITS.0, rank, module, index));
                }
            }
        }
        order.sort_unstable();
        let mut layout = Layout {
            modules,
            order: order.into_iter().map(|(_, _, module, index)| (module, index)).collect(),
            addresses: modules.iter().map(|module| vec![None; module.sections.len()]).collect(),
            filled_end: at,
            end: at,
            globals: HashMap::new(),
        };
        (0..layout.order.len()).try_for_each(|index| layout.place(layout.order[index], at))?;
        Ok(layout)
    }

    fn place(&mut self, (module, index): (usize, usize), at: u64) -> Result<(), Diagnostic> {
        let section = &self.modules[module].sections[index];
        let (is_first, alignment) = (self.end == at, section.elf.sh_addralign);
        let address = self.reserve(section.size, if section.size == 0 { 1 } else { alignment })?;
        self.addresses[module][index] = Some(address);
        if is_first && address != at {
            let name = shown(&section.name);
            return Err(Diagnostic::error(format!(
                "{name} is aligned to {alignment}, and cannot start at 0x{at:X}"
            )));
        }
        if !section.data.is_empty() {
            self.filled_end = self.end;
        }
        if self.filled_end - at > MOST_BYTES {
            return Err(Diagnostic::error(format!(
                "the image is larger than {} GiB",
                MOST_BYTES >> 30
            )));
        }
        Ok(())
    }

    fn reserve(&mut self, size: u64, alignment: u64) -> Result<u64, Diagnostic> {
        let is_wide = self.modules.iter().all(|module| module.architecture == Architecture::X86_64);
        let address = self.end.checked_next_multiple_of(alignment.max(1));
        let end = address.and_then(|address| address.checked_add(size));
        self.end = (end.filter(|&end| is_wide || end <= 1 << 32))
            .ok_or_else(|| Diagnostic::error("the program goes past the machine's last address"))?;
        Ok(self.end - size)
    }

    /// A definition beats a common symbol, and that a weak one. Of common ones the largest wins.
    fn collect_globals(&mut self, diagnostics: &mut Diagnostics) {
        for (module, Module { symbols, sections, .. }) in self.modules.iter().enumerate() {
            for symbol in symbols.iter().filter(|it| it.attributes.binding != Binding::Local) {
                let rival = self.globals.get(&symbol.name[..]).map(|&(rival, _)| rival);
                let address = match rival {
                    Some(rival) if clash(rival, symbol) => {
                        diagnostics.push(defined_twice(symbol, sections));
                        None
                    }
                    Some(rival) if strength(rival) >= strength(symbol) => None,
                    _ if is_common(symbol) => {
                        diagnostics.report(self.reserve(symbol.size, symbol.value))
                    }
                    _ => self.own_address(module, symbol),
                };
                self.globals.extend(address.map(|address| (&symbol.name[..], (symbol, address))));
            }
        }
    }

    fn own_address(&self, module: usize, symbol: &Symbol) -> Option<u64> {
        match symbol.home {
            Home::Absolute => Some(symbol.value),
            Home::Section(index) => {
                Some(self.addresses[module][index as usize]?.wrapping_add(symbol.value))
            }
            _ => None,
        }
    }

    fn address(&self, module: usize, target: Target) -> Result<u64, Diagnostic> {
        let unloaded = |index: u32| {
            let name = shown(&self.modules[module].sections[index as usize].name);
            Diagnostic::error(format!("this refers to {name}, which is not part of the image"))
                .help("give that section the flag \"a\"")
        };
        let symbol = match target {
            Target::None => return Ok(0),
            Target::Section(index) => {
                return self.addresses[module][index as usize].ok_or_else(|| unloaded(index));
            }
            Target::Symbol(index) => &self.modules[module].symbols[index as usize],
        };
        let found = match symbol.attributes.binding {
            Binding::Local => self.own_address(module, symbol).map(|address| (symbol, address)),
            _ => self.globals.get(&symbol.name[..]).copied(),
        };
        let name = shown(&symbol.name);
        match (found, symbol.home) {
            (Some((found, _)), _) if found.attributes.kind == SymbolKind::IndirectFunction => Err(
                Diagnostic::error(format!("{name} is an indirect function, which needs a loader")),
            ),
            (Some((_, address)), _) => Ok(address),
            (None, Home::Section(index)) => Err(unloaded(index)),
            (None, _) if symbol.attributes.binding == Binding::Weak => Ok(0),
            (None, _) => {
                let own = self.modules[module]
                    .symbols
                    .iter()
                    .filter(|other| other.home != Home::Undefined);
                let names = own.map(|other| &other.name[..]).chain(self.globals.keys().copied());
                Err(Diagnostic::error(format!("{name} is not defined"))
                    .did_you_mean(nearest(&symbol.name, names)))
            }
        }
    }

    /// Finishes a field of the section whose `bytes` lie at `address`.
    fn relocate(
        &self,
        module: usize,
        relocation: &Relocation,
        address: u64,
        bytes: &mut [u8],
    ) -> Result<(), Diagnostic> {
        let is_i386 = self.modules[module].architecture == Architecture::X86;
        let is_kind = |kind: RelocationType| relocation.kind == RelocationKind::Elf(kind.0);
        if is_kind(R_X86_64_NONE) {
            return Ok(());
        }
        let rule = (if is_i386 { I386 } else { X86_64 }).iter().find(|rule| is_kind(rule.0));
        let &(_, width, is_relative, sign) = rule.ok_or_else(needs_a_loader)?;
        let field = (bytes
            .get_mut(relocation.address as usize..)
            .and_then(|rest| rest.get_mut(..width)))
        .ok_or_else(|| Diagnostic::error("this relocation lies outside its section's bytes"))?;
        let reach = match relocation.target {
            Target::Section(index) if !is_relative => {
                self.modules[module].sections[index as usize].size
            }
            _ => 0,
        };
        let addend = if is_i386 { addend_in(field, reach) } else { relocation.addend };
        let place = if is_relative { address + relocation.address } else { 0 };
        let value = self
            .address(module, relocation.target)?
            .wrapping_add_signed(addend)
            .wrapping_sub(place);
        let (bits, value) =
            (8 * width as u32, if is_i386 { i64::from(value as i32) } else { value as i64 });
        if !sign.fits(value, bits) {
            let (what, minus) = (
                if is_relative { "distance" } else { "address" },
                if value < 0 { "-" } else { "" },
            );
            let size = value.unsigned_abs();
            return Err(Diagnostic::error(format!(
                "the {what} {minus}0x{size:X} does not fit this field of {bits} bits"
            )));
        }
        field.copy_from_slice(&value.to_le_bytes()[..width]);
        Ok(())
    }

    fn map(&self) -> Vec<LoadedSection> {
        let mut labels: HashMap<_, Vec<_>> = HashMap::new();
        for (module, Module { symbols, .. }) in self.modules.iter().enumerate() {
            for symbol in symbols {
                if let (Home::Section(index), Some(address)) =
                    (symbol.home, self.own_address(module, symbol))
                {
                    let (name, exported) =
                        (symbol.name.clone(), symbol.attributes.binding != Binding::Local);
                    labels.entry((module, index as usize)).or_default().push(LoadedLabel {
                        name,
                        address,
                        size: symbol.size,
                        exported,
                    });
                }
            }
        }
        let loaded = |&(module, index): &(usize, usize)| {
            let Section { name, size, .. } = &self.modules[module].sections[index];
            let mut labels = labels.remove(&(module, index)).unwrap_or_default();
            labels.sort_by_key(|label| (!label.exported, label.address));
            let address = self.addresses[module][index].filter(|_| *size > 0)?;
            Some(LoadedSection {
                name: name.clone(),
                address,
                size: *size,
                labels,
                ..Default::default()
            })
        };
        self.order.iter().filter_map(loaded).collect()
    }
}

fn is_common(symbol: &Symbol) -> bool {
    matches!(symbol.home, Home::Common | Home::LargeCommon)
}

fn strength(symbol: &Symbol) -> (u8, u64) {
    match symbol.attributes.binding {
        _ if is_common(symbol) => (1, symbol.size),
        Binding::Global => (2, 0),
        _ => (0, 0),
    }
}

/// Whether both are definitions, and neither gives way. Two constants may agree, as for GNU ld.
fn clash(first: &Symbol, second: &Symbol) -> bool {
    let is_firm = |symbol: &Symbol| {
        symbol.attributes.binding == Binding::Global
            && matches!(symbol.home, Home::Section(_) | Home::Absolute)
    };
    let are_constants = first.home == Home::Absolute && second.home == Home::Absolute;
    is_firm(first) && is_firm(second) && !(are_constants && first.value == second.value)
}

fn defined_twice(symbol: &Symbol, sections: &[Section]) -> Diagnostic {
    let span = match symbol.home {
        Home::Section(index) => sections[index as usize].statement_at(symbol.value),
        _ => None,
    };
    let message = format!("{} is defined in two modules", shown(&symbol.name));
    Diagnostic::error(message).at(span.unwrap_or_default())
}

fn needs_a_loader() -> Diagnostic {
    let message =
        "a flat image has no GOT or thread-local storage, and takes only plain relocations";
    Diagnostic::error(message).help("refer to the symbol itself; from a compiler, ask for -fno-pic")
}

/// i386 keeps an addend in the field. It is signed, unless it makes sense as an offset up to `reach`.
fn addend_in(field: &[u8], reach: u64) -> i64 {
    let bits = field.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * field.len();
    if bits <= reach { bits as i64 } else { (bits << spare) as i64 >> spare }
}
