//! Mach-O objects for x86-64.
//!
//! Apple's linker wants every relocation to name a symbol, and to say whether it is in a branch or
//! in a load from the GOT.

mod nearest;

use foldhash::HashMap;
use object::macho::*;
use tenon_object::macho::{self, Header, LONGEST_NAME, MOST_SECTIONS};
use tenon_object::{Architecture, Module, Relocation, RelocationKind, Section, Target, Visibility};
use tenon_source::{Diagnostic, Diagnostics, Span, nearest, shown};
use tenon_x86::Mode;

use self::nearest::Nearest;
use super::roster::Roster;
use super::{
    Attribute, Backend, Base, Format, Opened, Output, Program, Reference, Scope, Symbol,
    first_word, lower,
};
use crate::Outcome;

pub(super) static MACHO64: Format = Format {
    name: "macho64",
    description: "Mach-O object for x86-64",
    extension: "o",
    mode: Mode::Bits64,
    has_dwarf: false,
    specials: &["..gotpcrel", "..tlvp"],
    backend: MachO::boxed,
};

const CODE: u32 = S_ATTR_SOME_INSTRUCTIONS.0 | S_ATTR_PURE_INSTRUCTIONS.0;
const ZEROS: u32 = S_ZEROFILL.0 as u32;
/// The flags that say what a section holds.
const CONTENTS: u32 = CODE | 0xFF;

/// The name that other formats use, the segment, the section and its flags.
const KNOWN: &[(&str, &str, &str, u32)] = &[
    (".text", "__TEXT", "__text", CODE),
    (".data", "__DATA", "__data", 0),
    (".rodata", "__DATA", "__const", 0),
    (".bss", "__DATA", "__bss", ZEROS),
    (".debug_abbrev", "__DWARF", "__debug_abbrev", S_ATTR_DEBUG.0),
    (".debug_info", "__DWARF", "__debug_info", S_ATTR_DEBUG.0),
    (".debug_line", "__DWARF", "__debug_line", S_ATTR_DEBUG.0),
    (".debug_str", "__DWARF", "__debug_str", S_ATTR_DEBUG.0),
];

#[rustfmt::skip]
const TYPES: &[(&str, u32)] = &[
    ("data", 0), ("code", CODE), ("mixed", S_ATTR_SOME_INSTRUCTIONS.0), ("bss", ZEROS),
    ("zerofill", ZEROS),
];

#[rustfmt::skip]
const FLAGS: &[(&str, SectionFlags)] = &[
    ("no_dead_strip", S_ATTR_NO_DEAD_STRIP), ("live_support", S_ATTR_LIVE_SUPPORT),
    ("strip_static_syms", S_ATTR_STRIP_STATIC_SYMS), ("debug", S_ATTR_DEBUG),
];

#[rustfmt::skip]
const PLATFORMS: &[(&str, Platform)] = &[
    ("macos", PLATFORM_MACOS), ("maccatalyst", PLATFORM_MACCATALYST),
    ("iossimulator", PLATFORM_IOSSIMULATOR), ("tvossimulator", PLATFORM_TVOSSIMULATOR),
    ("watchossimulator", PLATFORM_WATCHOSSIMULATOR), ("driverkit", PLATFORM_DRIVERKIT),
];

struct MachO {
    sections: Roster<Declared>,
    options: macho::Options,
    /// The symbols of `no_dead_strip`.
    kept: Vec<(Vec<u8>, Span)>,
}

struct Declared {
    name: Vec<u8>,
    header: Header,
    /// Whether the source has named its segment.
    is_placed: bool,
}

impl MachO {
    fn boxed() -> Box<dyn Backend> {
        let (options, kept) = Default::default();
        let mut macho = MachO { sections: Roster::new(), options, kept };
        macho.add(b"__TEXT", b"__text", CODE);
        Box::new(macho)
    }

    fn find(&self, segment: &[u8], name: &[u8]) -> Option<usize> {
        self.sections.headers.iter().position(|it| it.header.segment == segment && it.name == name)
    }

    fn add(&mut self, segment: &[u8], name: &[u8], flags: u32) -> usize {
        let header = Header { segment: segment.to_vec(), alignment: 0, flags: SectionFlags(flags) };
        self.sections.add(Declared { name: name.to_vec(), header, is_placed: false })
    }

    fn keep_sections(&mut self, symbols: &[Symbol]) -> Outcome {
        if self.kept.is_empty() {
            return Ok(());
        }
        let bases: HashMap<_, _> = symbols.iter().map(|it| (it.written(), it.base)).collect();
        for (name, span) in &self.kept {
            let Some(&Base::Section(section)) = bases.get(&name[..]) else {
                return Err(Diagnostic::error(format!(
                    "{} is no label of this source",
                    shown(name)
                ))
                .at(*span)
                .did_you_mean(nearest(name, symbols.iter().map(Symbol::written))));
            };
            self.sections.headers[section as usize].header.flags |= S_ATTR_NO_DEAD_STRIP;
        }
        Ok(())
    }

    /// `.rodata` goes with the code, if the loader need not write to it.
    fn place_constants(&mut self, sections: &[Section]) {
        if let (Some(place), None) =
            (self.find(b"__DATA", b"__const"), self.find(b"__TEXT", b"__const"))
            && let Declared { header, is_placed: false, .. } = &mut self.sections.headers[place]
            && sections[place].relocations.is_empty()
        {
            header.segment = b"__TEXT".to_vec();
        }
    }
}

/// The segment, the section and the usual flags that a name stands for.
fn resolve(name: &[u8]) -> Outcome<(&[u8], &[u8], u32)> {
    let Some(comma) = name.iter().position(|&c| c == b',') else {
        let known = KNOWN.iter().find(|known| known.0.as_bytes() == name);
        return known.map(|it| (it.1.as_bytes(), it.2.as_bytes(), it.3)).ok_or_else(|| {
            Diagnostic::error(format!("Mach-O has no section {}", shown(name)))
                .help("write .text, .data, .rodata, .bss, or a segment and a section, as in __DATA,__table")
        });
    };
    let (segment, section) = (&name[..comma], &name[comma + 1..]);
    if [segment, section].iter().any(|part| !(1..=LONGEST_NAME).contains(&part.len())) {
        return Err(Diagnostic::error("the name of a segment or a section has 1 to 16 characters"));
    }
    let known = KNOWN.iter().find(|known| known.2.as_bytes() == section);
    Ok((segment, section, known.map_or(0, |known| known.3)))
}

/// build_version = platform "," version ["sdk_version" version]
fn build_version(text: &str) -> Option<(Platform, Version, Version)> {
    let version = |text: &str| match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [major, minor, ref update @ ..] if update.len() < 2 => {
            let update = update.first().map_or(Ok(0), |update| update.parse());
            Some(Version::new(major.parse().ok()?, minor.parse().ok()?, update.ok()?))
        }
        _ => None,
    };
    let (platform, versions) = text.split_once(',')?;
    let platform = PLATFORMS.iter().find(|known| known.0 == platform.trim())?.1;
    let (oldest, sdk) = versions.split_once("sdk_version").unwrap_or((versions, "0,0"));
    Some((platform, version(oldest)?, version(sdk)?))
}

impl Backend for MachO {
    fn section(
        &mut self,
        name: &[u8],
        attributes: &[Attribute],
        _: &mut Vec<Diagnostic>,
    ) -> Outcome<Opened> {
        let (segment, section, flags) = resolve(name)?;
        let known = self.find(segment, section);
        if known.is_none() && self.sections.headers.len() == MOST_SECTIONS {
            return Err(Diagnostic::error("a Mach-O object holds at most 255 sections"));
        }
        let place = known.unwrap_or_else(|| self.add(segment, section, flags));
        let Declared { header, is_placed, .. } = &mut self.sections.headers[place];
        *is_placed |= name.contains(&b',');
        for attribute in attributes {
            if let ("align", Some(alignment)) = (&*attribute.name, attribute.number) {
                header.alignment = header.alignment.max(alignment.max(1).ilog2());
            } else if let Some(flag) = FLAGS.iter().find(|flag| flag.0 == attribute.name) {
                header.flags |= flag.1;
            } else if let Some(&(_, contents)) = TYPES.iter().find(|it| it.0 == attribute.name) {
                if known.is_some() && header.flags.0 & CONTENTS != contents {
                    let message =
                        format!("{} has been declared to hold something else", shown(name));
                    return Err(Diagnostic::error(message));
                }
                header.flags.0 = header.flags.0 & !CONTENTS | contents;
            } else {
                return Err(Diagnostic::error(attribute.unknown().message()));
            }
        }
        let is_zeros = header.flags.typ() == S_ZEROFILL;
        Ok(Opened { index: self.sections.open(place), is_zeros })
    }

    fn align(&mut self, section: usize, alignment: u64) {
        let header = &mut self.sections.opened(section).header;
        header.alignment = header.alignment.max(alignment.ilog2());
    }

    fn pragma(&mut self, facility: &str, name: &str, arguments: &[u8], span: Span) -> Outcome {
        match name {
            _ if !matches!(facility, "macho" | "macho64" | "output") => {}
            "subsections_via_symbols" => self.options.has_subsections = true,
            "no_dead_strip" => {
                let names = arguments.split(|&c| c == b',' || c.is_ascii_whitespace());
                self.kept.extend(names.filter(|it| !it.is_empty()).map(|it| (it.to_vec(), span)));
            }
            "build_version" => {
                let version = build_version(&lower(arguments)).ok_or_else(|| {
                    Diagnostic::error("build_version takes a platform and a version")
                        .help("as in build_version macos, 10, 14 sdk_version 11, 0")
                })?;
                self.options.build_version = Some(version);
            }
            _ => {}
        }
        Ok(())
    }

    fn has_subsections(&self) -> bool {
        self.options.has_subsections
    }

    fn write(
        mut self: Box<Self>,
        mut program: Program,
        diagnostics: &mut Diagnostics,
    ) -> Option<Output> {
        self.sections.arrange(&mut program);
        let Program { mut sections, symbols, references, .. } = program;
        diagnostics.report(self.keep_sections(&symbols));
        let table = Table::new(&symbols, sections.len(), diagnostics);
        for reference in &references {
            let section = reference.section as usize;
            let is_code =
                self.sections.headers[section].header.flags.contains(S_ATTR_SOME_INSTRUCTIONS);
            let code =
                if is_code { &sections[section].data[..reference.offset as usize] } else { &[] };
            if let Some((relocation, field)) = diagnostics.report(table.relocate(reference, code)) {
                reference.patch(&mut sections, field);
                sections[section].relocations.push(relocation);
            }
        }
        self.place_constants(&sections);
        let mut headers = Vec::new();
        for (section, declared) in sections.iter_mut().zip(self.sections.headers) {
            section.name = declared.name;
            headers.push(declared.header);
        }
        let module =
            Module { architecture: Architecture::X86_64, sections, symbols: table.symbols };
        let bytes = diagnostics.report(macho::write(&module, &headers, self.options))?;
        Some(Output::object(bytes, module))
    }
}

struct Table {
    symbols: Vec<tenon_object::Symbol>,
    /// The place among those of each of the program's.
    places: Vec<u32>,
    absolute: Nearest,
    by_section: Vec<Nearest>,
}

impl Table {
    fn new(symbols: &[Symbol], sections: usize, diagnostics: &mut Diagnostics) -> Table {
        let (mut entries, mut places) = (Vec::new(), Vec::new());
        let (mut absolute, mut by_section) = (Vec::new(), vec![Vec::new(); sections]);
        for (index, symbol) in (0..).zip(symbols) {
            let place = entries.len() as u32;
            places.push(place);
            let Some(mut entry) = diagnostics.report(symbol.entry(index)).flatten() else {
                continue;
            };
            match (&*lower(first_word(&symbol.special).0), symbol.scope) {
                ("", _) | ("private_extern", Scope::External) => {}
                ("private_extern", Scope::Global) => {
                    entry.attributes.visibility = Visibility::Hidden
                }
                (word, _) => diagnostics.push(symbol.unknown_special(word.as_bytes())),
            }
            match symbol.base {
                Base::Zero => absolute.push((entry.value, place)),
                Base::Section(section) => by_section[section as usize].push((entry.value, place)),
                Base::External(_) => {}
            }
            entries.push(entry);
        }
        let by_section = by_section.into_iter().map(Nearest::new).collect();
        Table { symbols: entries, places, absolute: Nearest::new(absolute), by_section }
    }

    /// The relocation for a reference, and what its field holds. `code` is all that comes before
    /// the field, if its section has instructions.
    fn relocate(&self, reference: &Reference, code: &[u8]) -> Outcome<(Relocation, i64)> {
        let kind = kind(reference, code)?;
        let found = match reference.base {
            Base::External(symbol) => Some((0, self.places[symbol as usize])),
            Base::Zero if reference.wrt.is_some() => None,
            Base::Zero => self.absolute.find(reference.target as u64),
            Base::Section(section) => self.by_section[section as usize]
                .find(reference.target as u64)
                .filter(|found| reference.wrt.is_none() || found.0 == reference.target as u64),
        };
        let Some((offset, symbol)) = found else {
            let error =
                Diagnostic::error("Mach-O needs a symbol for this address, and it has none");
            return Err(error.at(reference.span).help("give the place a label"));
        };
        let (address, kind) = (reference.offset, RelocationKind::MachO(kind.0));
        let addend = reference.addend().wrapping_sub_unsigned(offset);
        let field = reference.addend_from_field_end().wrapping_sub_unsigned(offset);
        Ok((Relocation { address, kind, target: Target::Symbol(symbol), addend }, field))
    }
}

fn kind(reference: &Reference, code: &[u8]) -> Outcome<RelocationType> {
    let is_branch = match code {
        [.., 0x0F, opcode] => opcode & 0xF0 == 0x80,
        _ => matches!(code, [.., 0xE8 | 0xE9]),
    };
    let is_load = matches!(code, [.., 0x48..=0x4F, 0x8B, operands] if operands & 0xC7 == 5);
    Ok(match (reference.from.is_some(), reference.wrt, reference.size) {
        (false, None, 8) => X86_64_RELOC_UNSIGNED,
        (false, None, 4) => {
            let help = "for a memory operand, write [rel name] or default rel";
            return Err(reference.unsupported("macho64").help(help));
        }
        (true, None, 4) if is_branch && reference.base != Base::Zero => X86_64_RELOC_BRANCH,
        (true, None, 4) => X86_64_RELOC_SIGNED,
        (true, Some("..gotpcrel"), 4) if is_load => X86_64_RELOC_GOT_LOAD,
        (true, Some("..gotpcrel"), 4) => X86_64_RELOC_GOT,
        (true, Some("..tlvp"), 4) => X86_64_RELOC_TLV,
        _ => return Err(reference.unsupported("macho64")),
    })
}
