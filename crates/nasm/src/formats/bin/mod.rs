//! Flat binaries, for which the assembler is its own linker.
//!
//! A section has a start, where its bytes lie, and a virtual start, which its labels count from.

mod map;
mod placement;

use foldhash::HashMap;
use tenon_core::MAX_OUTPUT_BYTES;
use tenon_object::{
    Architecture, Binding, Home, Image, LoadedSection, Module, Piece, Section, SymbolAttributes,
};
use tenon_source::{Diagnostic, Diagnostics, Span, shown};
use tenon_x86::Mode;

use super::{Attribute, Backend, Base, Format, Opened, Output, Program, Scope, Symbol};
use crate::Outcome;

pub(super) static BIN: Format = Format {
    name: "bin",
    description: "flat binary, such as a boot sector or a .com file",
    extension: "",
    mode: Mode::Bits16,
    has_dwarf: false,
    specials: &[],
    backend: || Box::new(Bin::default()),
};

const TEXT: &[u8] = b".text";

#[derive(Default)]
struct Bin {
    parts: Vec<Part>,
    by_name: HashMap<Vec<u8>, usize>,
    origin: Option<u64>,
    map: Option<map::Request>,
}

/// A section, and what the source says of its place.
#[derive(Default)]
struct Part {
    name: Vec<u8>,
    is_zeros: bool,
    size: u64,
    real: Place,
    seeming: Place,
}

#[derive(Clone, Default)]
struct Place {
    start: Option<u64>,
    alignment: Option<u64>,
    follows: Option<Vec<u8>>,
}

impl Place {
    fn set(&mut self, key: &str, attribute: &Attribute) -> Outcome {
        let name = &attribute.name;
        let fail = |problem: &str| Err(Diagnostic::error(format!("{name} {problem}")));
        match (key, attribute.number, attribute.value) {
            ("align", Some(1..), _) => self.alignment = self.alignment.max(attribute.number),
            ("start", Some(start), _) if self.start.is_none_or(|known| known == start) => {
                self.start = Some(start);
            }
            ("start", Some(_), _) => return fail("was given another value before"),
            ("follows", _, Some(name @ [_, ..])) => self.follows = Some(name.to_vec()),
            _ => return fail("needs a value"),
        }
        match (self.start, self.alignment) {
            (Some(_), _) if self.follows.is_some() => {
                fail("cannot be: a section has a start or follows another, not both")
            }
            (Some(start), Some(alignment)) if key != "follows" && start % alignment != 0 => {
                fail("cannot be: the start is no multiple of the alignment")
            }
            _ => Ok(()),
        }
    }
}

impl Bin {
    fn find(&self, name: &[u8]) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    fn start(&self, section: u32) -> i64 {
        self.parts[section as usize].seeming.start.unwrap_or(0) as i64
    }

    /// The only externals that have an address are those for the starts of sections.
    fn address(&self, base: Base, symbols: &[Symbol]) -> Outcome<i64> {
        let name = match base {
            Base::Zero => return Ok(0),
            Base::Section(section) => return Ok(self.start(section)),
            Base::External(symbol) => &symbols[symbol as usize].name,
        };
        let section = name.strip_prefix(b"section.").and_then(|rest| rest.strip_suffix(b".start"));
        let start = section.and_then(|name| self.parts[self.find(name)?].real.start);
        start.map(|start| start as i64).ok_or_else(|| {
            Diagnostic::error(format!("a flat binary cannot refer to the external {}", shown(name)))
                .help("make an object with -f elf64 or another format, and link that")
        })
    }

    fn image(&self, order: &[usize], sections: &[Section]) -> Outcome<Image> {
        let origin = self.origin.unwrap_or(0);
        let (mut data, mut pieces, mut loaded) = (Vec::new(), Vec::new(), Vec::new());
        for (part, section) in order.iter().map(|&i| (&self.parts[i], sections.get(i))) {
            let (address, size) = (part.real.start.unwrap_or(0), part.size);
            let Some(section) = section.filter(|_| size > 0) else { continue };
            loaded.push(LoadedSection {
                name: part.name.clone(),
                address,
                size,
                ..Default::default()
            });
            if part.is_zeros {
                continue;
            }
            let offset = address.wrapping_sub(origin);
            if offset.saturating_add(size) > MAX_OUTPUT_BYTES as u64 {
                let (name, limit) = (shown(&part.name), MAX_OUTPUT_BYTES >> 30);
                return Err(Diagnostic::error(format!(
                    "{name} at {address:#x} takes the output past its limit of {limit} GiB"
                )));
            }
            data.resize(offset as usize, 0);
            data.extend_from_slice(&section.data);
            let span = Default::default();
            pieces.push(Piece { span, order: 0, address, data: offset as usize..data.len() });
        }
        Ok(Image {
            architecture: Architecture::X86,
            name: Vec::new(),
            start: origin,
            data,
            pieces,
            entry: 0,
            sections: loaded,
            float: None,
            fixed: true,
        })
    }

    fn listed(&self, symbol: Symbol) -> Outcome<tenon_object::Symbol> {
        if symbol.scope == Scope::Common {
            return Err(symbol.unknown_special(b"common"));
        }
        if !symbol.special.is_empty() {
            return Err(symbol.unknown_special(&symbol.special));
        }
        let (home, start) = match symbol.base {
            Base::Zero => (Home::Absolute, 0),
            Base::Section(section) => (Home::Section(section), self.start(section)),
            Base::External(_) => (Home::Undefined, 0),
        };
        let binding = if symbol.scope == Scope::Local { Binding::Local } else { Binding::Global };
        let attributes = SymbolAttributes { binding, ..Default::default() };
        let value = symbol.offset.wrapping_add(start) as u64;
        Ok(tenon_object::Symbol { name: symbol.name, home, value, size: 0, attributes })
    }
}

impl Backend for Bin {
    fn section(
        &mut self,
        name: &[u8],
        attributes: &[Attribute],
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Opened> {
        let index = self.find(name).unwrap_or(self.parts.len());
        if index == self.parts.len() {
            let is_asked = attributes.iter().any(|attribute| attribute.name == "nobits");
            let is_zeros = name == b".bss" || (is_asked && name != TEXT && name != b".data");
            self.parts.push(Part { name: name.to_vec(), is_zeros, ..Part::default() });
            self.by_name.insert(name.to_vec(), index);
        }
        let part = &mut self.parts[index];
        for attribute in attributes {
            match &*attribute.name {
                kind @ ("nobits" | "progbits") if part.is_zeros != (kind == "nobits") => {
                    let message = format!("{} cannot be changed to {kind}", shown(name));
                    return Err(Diagnostic::error(message));
                }
                "nobits" | "progbits" => {}
                key @ ("start" | "align" | "follows") => part.real.set(key, attribute)?,
                key @ ("vstart" | "valign" | "vfollows") => {
                    part.seeming.set(&key[1..], attribute)?
                }
                _ => warnings.push(attribute.unknown()),
            }
        }
        Ok(Opened { index, is_zeros: part.is_zeros })
    }

    fn align(&mut self, section: usize, alignment: u64) {
        let place = &mut self.parts[section].real;
        place.alignment = place.alignment.max(Some(alignment));
    }

    fn directive(&mut self, name: &str, arguments: &[u8], _: Span) -> Option<Outcome> {
        (name == "map").then(|| self.map.get_or_insert_default().add(arguments)).map(Ok)
    }

    fn set_origin(&mut self, origin: u64) -> Outcome {
        match self.origin.replace(origin) {
            Some(first) if first != origin => Err(Diagnostic::error(format!(
                "the origin is {first:#x} already"
            ))
            .help("org says where the whole file is loaded; to pad, write times N-($-$$) db 0")),
            _ => Ok(()),
        }
    }

    fn names_sections(&self) -> bool {
        true
    }

    fn write(
        mut self: Box<Self>,
        program: Program,
        diagnostics: &mut Diagnostics,
    ) -> Option<Output> {
        let Program { name, mut sections, symbols, references } = program;
        diagnostics.report(self.section(TEXT, &[], &mut Vec::new()))?;
        self.parts.iter_mut().zip(&sections).for_each(|(part, section)| part.size = section.size);
        let order = diagnostics.report(self.place())?;
        for reference in &references {
            let base = self.address(reference.base, &symbols).map_err(|e| e.at(reference.span));
            let own_start = self.start(reference.section);
            let from = reference.from.map_or(0, |from| from.wrapping_add(own_start));
            let target = diagnostics.report(base).unwrap_or(0).wrapping_add(reference.target);
            reference.patch(&mut sections, target.wrapping_sub(from));
        }
        let image = diagnostics.report(self.image(&order, &sections))?;
        let map = self.map.as_ref().map(|request| request.write(&self, &order, name, &symbols));
        for (index, section) in (0..).zip(&mut sections) {
            section.name = self.parts[index as usize].name.clone();
            section.origin = self.start(index) as u64;
            for piece in &mut section.pieces {
                piece.address = piece.address.wrapping_add(section.origin);
            }
        }
        let symbols = symbols.into_iter().map(|symbol| diagnostics.report(self.listed(symbol)));
        let symbols = symbols.collect::<Option<_>>()?;
        let module = Module { architecture: Architecture::X86, sections, symbols };
        let output = Output::object(image.data.clone(), module);
        Some(Output { image: Some(image), map, ..output })
    }
}
