//! ELF objects for i386, x86-64 and x32.
//!
//! NASM relocates against a section, or against an external. Only `wrt` makes it name a symbol of
//! the source, and then it takes whichever global lies at the address.

use foldhash::HashMap;
use object::elf::*;
use tenon_object::elf::{self, Compression};
use tenon_object::{
    Architecture, Binding, ElfSection, Home, Module, Relocation, RelocationKind, SymbolAttributes,
    SymbolKind, Target, Visibility,
};
use tenon_source::{Diagnostic, Diagnostics, Span, shown};
use tenon_x86::Mode;

use super::{
    Attribute, Backend, Base, Format, Opened, Output, Program, Reference, Scope, Symbol,
    first_word, lower,
};
use crate::{Outcome, number};

pub(super) static ELF32: Format = Format {
    name: "elf32",
    description: "ELF object for i386",
    extension: "o",
    mode: Mode::Bits32,
    has_dwarf: true,
    specials: &["..gotpc", "..gotoff", "..got", "..plt", "..sym", "..gottpoff", "..tlsie"],
    backend: || Elf::boxed(Architecture::X86),
};

pub(super) static ELF64: Format = Format {
    name: "elf64",
    description: "ELF object for x86-64",
    mode: Mode::Bits64,
    backend: || Elf::boxed(Architecture::X86_64),
    ..ELF32
};

pub(super) static ELFX32: Format = Format {
    name: "elfx32",
    description: "ELF object for x86-64 with 32-bit pointers",
    backend: || Elf::boxed(Architecture::X32),
    ..ELF64
};

const ALLOC: u64 = SHF_ALLOC.0;
const WRITE: u64 = SHF_WRITE.0;

/// Stands for the size of a pointer.
const POINTER: u64 = u64::MAX;

/// Sections that have a type, flags and an alignment by their name.
#[rustfmt::skip]
const KNOWN: &[(&str, SectionType, u64, u64)] = &[
    (".text", SHT_PROGBITS, ALLOC | SHF_EXECINSTR.0, 16),
    (".rodata", SHT_PROGBITS, ALLOC, 4), (".lrodata", SHT_PROGBITS, ALLOC, 4),
    (".data", SHT_PROGBITS, ALLOC | WRITE, 4), (".ldata", SHT_PROGBITS, ALLOC | WRITE, 4),
    (".bss", SHT_NOBITS, ALLOC | WRITE, 4), (".lbss", SHT_NOBITS, ALLOC | WRITE, 4),
    (".tdata", SHT_PROGBITS, ALLOC | WRITE | SHF_TLS.0, 4),
    (".tbss", SHT_NOBITS, ALLOC | WRITE | SHF_TLS.0, 4),
    (".comment", SHT_PROGBITS, 0, 1), (".note", SHT_NOTE, 0, 4),
    (".preinit_array", SHT_PREINIT_ARRAY, ALLOC, POINTER),
    (".init_array", SHT_INIT_ARRAY, ALLOC, POINTER),
    (".fini_array", SHT_FINI_ARRAY, ALLOC, POINTER),
];

const RESERVED: &[&str] = &[".shstrtab", ".strtab", ".symtab", ".symtab_shndx"];

/// Each is cleared by its name after `no`.
#[rustfmt::skip]
const FLAGS: &[(&str, SectionFlags)] = &[
    ("alloc", SHF_ALLOC), ("exec", SHF_EXECINSTR), ("write", SHF_WRITE), ("tls", SHF_TLS),
    ("merge", SHF_MERGE), ("strings", SHF_STRINGS),
];

#[rustfmt::skip]
const TYPES: &[(&str, SectionType)] = &[
    ("progbits", SHT_PROGBITS), ("nobits", SHT_NOBITS), ("note", SHT_NOTE),
    ("preinit_array", SHT_PREINIT_ARRAY), ("init_array", SHT_INIT_ARRAY),
    ("fini_array", SHT_FINI_ARRAY),
];

/// The size of an entry, and its alignment.
#[rustfmt::skip]
const ENTRIES: &[(&str, u64, u64)] = &[
    ("byte", 1, 1), ("word", 2, 2), ("dword", 4, 4), ("qword", 8, 8), ("tword", 10, 2),
    ("tbyte", 10, 2), ("oword", 16, 16), ("xword", 16, 16), ("yword", 32, 32), ("zword", 64, 64),
    ("pointer", POINTER, POINTER),
];

struct Elf {
    architecture: Architecture,
    headers: Vec<(Vec<u8>, ElfSection)>,
    by_name: HashMap<Vec<u8>, usize>,
    /// The OS ABI and its version.
    abi: [u8; 2],
}

/// What a `section` line says. Zero is for what it leaves unsaid.
#[derive(Default)]
struct Wanted {
    header: ElfSection,
    /// The flags that it sets or clears.
    mask: u64,
}

impl Elf {
    fn boxed(architecture: Architecture) -> Box<dyn Backend> {
        Box::new(Elf {
            architecture,
            headers: Vec::new(),
            by_name: HashMap::default(),
            abi: [0; 2],
        })
    }

    fn bytes(&self, size: u64) -> u64 {
        match (size, self.architecture) {
            (POINTER, Architecture::X86_64) => 8,
            (POINTER, _) => 4,
            _ => size,
        }
    }

    fn wanted(&self, attributes: &[Attribute], warnings: &mut Vec<Diagnostic>) -> Outcome<Wanted> {
        let (Wanted { mut header, mut mask }, mut natural_alignment) = (Wanted::default(), 0);
        for attribute in attributes {
            let name = if attribute.name == "readonly" { "nowrite" } else { &attribute.name };
            let (unit, count) = name.split_once('*').unwrap_or((name, "1"));
            let flag = |name: &str| FLAGS.iter().find(|flag| flag.0 == name).map(|flag| flag.1.0);
            if let ("align", Some(alignment)) = (name, attribute.number) {
                header.sh_addralign = header.sh_addralign.max(alignment);
            } else if let Some(flag) = flag(name) {
                (mask, header.sh_flags) = (mask | flag, header.sh_flags | flag);
            } else if let Some(flag) = name.strip_prefix("no").and_then(flag) {
                (mask, header.sh_flags) = (mask | flag, header.sh_flags & !flag);
            } else if let Some(known) = TYPES.iter().find(|known| known.0 == name) {
                header.sh_type = known.1.0;
            } else if let Some(entry) = ENTRIES.iter().find(|entry| entry.0 == unit) {
                header.sh_entsize = self.bytes(entry.1).wrapping_mul(number(count.as_bytes())?);
                natural_alignment = self.bytes(entry.2);
            } else {
                warnings.push(attribute.unknown());
            }
        }
        if is_array(header.sh_type) {
            natural_alignment = or(natural_alignment, self.bytes(POINTER));
            header.sh_entsize = or(header.sh_entsize, self.bytes(POINTER));
        }
        header.sh_addralign = or(header.sh_addralign, natural_alignment);
        Ok(Wanted { header, mask })
    }

    fn add(&mut self, name: &[u8], Wanted { header, mask }: &Wanted, is_plain: bool) -> usize {
        let known = KNOWN.iter().find(|known| known.0.as_bytes() == name);
        let &(_, sh_type, flags, alignment) = known.unwrap_or(&("", SHT_PROGBITS, ALLOC, 1));
        let entry = if is_array(sh_type.0) { self.bytes(POINTER) } else { 0 };
        let header = ElfSection {
            sh_type: if header.sh_type == 0 { sh_type.0 } else { header.sh_type },
            sh_flags: flags & !mask | header.sh_flags,
            // Any attribute at all takes the usual alignment away.
            sh_addralign: if is_plain { self.bytes(alignment) } else { header.sh_addralign.max(1) },
            sh_entsize: or(header.sh_entsize, entry),
            ..ElfSection::default()
        };
        self.headers.push((name.to_vec(), header));
        self.by_name.insert(name.to_vec(), self.headers.len() - 1);
        self.headers.len() - 1
    }
}

fn or(number: u64, otherwise: u64) -> u64 {
    if number == 0 { otherwise } else { number }
}

fn is_array(sh_type: u32) -> bool {
    matches!(SectionType(sh_type), SHT_PREINIT_ARRAY | SHT_INIT_ARRAY | SHT_FINI_ARRAY)
}

impl Backend for Elf {
    fn section(
        &mut self,
        name: &[u8],
        attributes: &[Attribute],
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Opened> {
        if RESERVED.iter().any(|reserved| reserved.as_bytes() == name) {
            return Err(Diagnostic::error(format!("ELF keeps {} for itself", shown(name))));
        }
        let wanted = self.wanted(attributes, warnings)?;
        let known = self.by_name.get(name).copied();
        let index = known.unwrap_or_else(|| self.add(name, &wanted, attributes.is_empty()));
        let (header, Wanted { header: wanted, mask }) = (&mut self.headers[index].1, wanted);
        header.sh_addralign = header.sh_addralign.max(wanted.sh_addralign);
        header.sh_entsize = or(header.sh_entsize, wanted.sh_entsize);
        if ![0, header.sh_type].contains(&wanted.sh_type)
            || ![0, header.sh_entsize].contains(&wanted.sh_entsize)
            || header.sh_flags & mask != wanted.sh_flags
        {
            let message = format!("{} keeps the attributes that it was first given", shown(name));
            warnings.push(Diagnostic::warning(message));
        }
        if wanted.sh_flags & SHF_MERGE.0 != 0 && header.sh_entsize == 0 {
            if header.sh_flags & SHF_STRINGS.0 == 0 {
                return Err(Diagnostic::error("merge needs the size of an entry, or strings"));
            }
            header.sh_entsize = 1;
        }
        Ok(Opened { index, is_zeros: header.sh_type == SHT_NOBITS.0 })
    }

    fn align(&mut self, section: usize, alignment: u64) {
        let header = &mut self.headers[section].1;
        header.sh_addralign = header.sh_addralign.max(alignment);
    }

    fn directive(&mut self, name: &str, arguments: &[u8], _: Span) -> Option<Outcome> {
        let set = |(field, text): (&mut u8, &[u8])| {
            let byte = u8::try_from(number(text.trim_ascii())?);
            *field = byte.map_err(|_| Diagnostic::error("osabi takes numbers up to 255"))?;
            Ok(())
        };
        let fields = arguments.splitn(2, |&c| c == b',');
        (name == "osabi").then(|| self.abi.iter_mut().zip(fields).try_for_each(set))
    }

    fn size_expression<'a>(&self, special: &'a [u8], scope: Scope) -> &'a [u8] {
        let special = if scope == Scope::Common { first_word(special).1 } else { special };
        attributes(special, &mut SymbolAttributes::default())
    }

    fn write(self: Box<Self>, program: Program, diagnostics: &mut Diagnostics) -> Option<Output> {
        let Program { name, mut sections, symbols, references } = program;
        for (section, (name, header)) in sections.iter_mut().zip(self.headers) {
            (section.name, section.elf) = (name, header);
            if self.architecture != Architecture::X86_64 {
                diagnostics.report(elf::check_narrow_size(&section.name, section.size))?;
            }
        }
        let globals = Globals::of(&symbols);
        for reference in &references {
            let relocated = relocate(reference, self.architecture, &globals);
            if let Some((relocation, in_place)) = diagnostics.report(relocated) {
                reference.patch(&mut sections, in_place);
                sections[reference.section as usize].relocations.extend(relocation);
            }
        }
        let is_tls = |section: u32| sections[section as usize].elf.sh_flags & SHF_TLS.0 != 0;
        let symbols = symbols.into_iter().map(|symbol| diagnostics.report(entry(symbol, is_tls)));
        let mut symbols: Vec<_> = symbols.collect::<Option<_>>()?;
        let attributes = SymbolAttributes { kind: SymbolKind::File, ..SymbolAttributes::default() };
        let (name, home) = (name.into(), Home::Absolute);
        symbols.push(tenon_object::Symbol { name, home, value: 0, size: 0, attributes });
        let module = Module { architecture: self.architecture, sections, symbols };
        let mut bytes = elf::write(&module, Compression::None);
        bytes[7..9].copy_from_slice(&self.abi);
        Some(Output::object(bytes, module))
    }
}

/// Reads the words that start a declaration's special, and gives the rest.
fn attributes<'a>(mut special: &'a [u8], attributes: &mut SymbolAttributes) -> &'a [u8] {
    while !special.is_empty() {
        let (word, rest) = first_word(special);
        match &*lower(word) {
            "function" => attributes.kind = SymbolKind::Function,
            "data" | "object" => attributes.kind = SymbolKind::Object,
            "notype" => attributes.kind = SymbolKind::Unknown,
            "weak" => attributes.binding = Binding::Weak,
            "strong" => attributes.binding = Binding::Global,
            "default" => attributes.visibility = Visibility::Default,
            "internal" => attributes.visibility = Visibility::Internal,
            "hidden" => attributes.visibility = Visibility::Hidden,
            "protected" => attributes.visibility = Visibility::Protected,
            _ => break,
        }
        special = rest;
    }
    special
}

fn entry(symbol: Symbol, is_tls: impl Fn(u32) -> bool) -> Outcome<tenon_object::Symbol> {
    let Symbol { name, scope, base, offset, size, special, span, .. } = symbol;
    let fail = |message: &str| Err(Diagnostic::error(message).at(span));
    let binding = if scope == Scope::Local { Binding::Local } else { Binding::Global };
    let (mut found, mut special) = (SymbolAttributes { binding, ..Default::default() }, &*special);
    let (home, value) = match base {
        _ if scope == Scope::Common => {
            let alignment;
            (alignment, special) = first_word(special);
            let alignment = (!alignment.is_empty()).then(|| number(alignment)).transpose();
            match alignment.map_err(|error| error.at(span))? {
                Some(odd) if !odd.is_power_of_two() => return fail("alignments are powers of two"),
                alignment => (Home::Common, alignment.unwrap_or(0)),
            }
        }
        Base::Zero => (Home::Absolute, offset as u64),
        Base::Section(section) => (Home::Section(section), offset as u64),
        Base::External(_) => (Home::Undefined, 0),
    };
    attributes(special, &mut found);
    if scope == Scope::Local && found.binding != Binding::Local {
        return fail("only a global symbol can be weak or strong");
    }
    if matches!(base, Base::Section(section) if is_tls(section)) {
        found.kind = SymbolKind::ThreadLocal;
    }
    Ok(tenon_object::Symbol { name, home, value, size, attributes: found })
}

/// The section, offset and index of each global label, in that order.
struct Globals(Vec<(u32, i64, u32)>);

impl Globals {
    fn of(symbols: &[Symbol]) -> Globals {
        let place = |(index, symbol): (u32, &Symbol)| match (symbol.scope, symbol.base) {
            (Scope::Global, Base::Section(section)) => Some((section, symbol.offset, index)),
            _ => None,
        };
        let mut places: Vec<_> = (0..).zip(symbols).filter_map(place).collect();
        places.sort_unstable();
        Globals(places)
    }

    /// The last global at or before a place, and its offset.
    fn before(&self, section: u32, offset: i64) -> Option<(u32, i64)> {
        let after = self.0.partition_point(|place| (place.0, place.1) <= (section, offset));
        self.0[..after].last().filter(|place| place.0 == section).map(|place| (place.2, place.1))
    }
}

/// Which symbol a relocation names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Base,
    /// The global at or before the target.
    Nearest,
    /// The global that is the target.
    Exact,
}

/// The relocation for a reference, and what its field holds.
fn relocate(
    reference: &Reference,
    architecture: Architecture,
    globals: &Globals,
) -> Outcome<(Option<Relocation>, i64)> {
    let (is_i386, mut addend) = (architecture == Architecture::X86, reference.addend());
    let mut target = match reference.base {
        Base::Zero if is_i386 && reference.from.is_some() => Target::None,
        Base::Zero => return Ok((None, addend)),
        Base::Section(section) => Target::Section(section),
        Base::External(symbol) => Target::Symbol(symbol),
    };
    let (kind, naming) = match is_i386 {
        true => i386_kind(reference).ok_or_else(|| reference.unsupported("elf32"))?,
        false => x86_64_kind(reference).ok_or_else(|| reference.unsupported("elf64"))?,
    };
    if naming != Naming::Base {
        let found = match target {
            Target::Section(section) => globals.before(section, reference.target),
            Target::Symbol(symbol) => Some((symbol, 0)),
            Target::None => None,
        };
        let found = found.filter(|found| naming == Naming::Nearest || found.1 == reference.target);
        let (symbol, offset) = found.ok_or_else(|| {
            let wrt = reference.wrt.unwrap_or_default();
            Diagnostic::error(format!("wrt {wrt} needs a symbol that is global or external"))
                .at(reference.span)
        })?;
        (target, addend) = (Target::Symbol(symbol), addend.wrapping_sub(offset));
    }
    if reference.wrt == Some("..gotpc") && reference.from.is_none() {
        addend = addend.wrapping_add(reference.offset as i64);
    }
    let (address, kind) = (reference.offset, RelocationKind::Elf(kind.0));
    Ok((Some(Relocation { address, kind, target, addend }), if is_i386 { addend } else { 0 }))
}

fn i386_kind(reference: &Reference) -> Option<(RelocationType, Naming)> {
    let by_size = |kinds: [RelocationType; 3]| kinds.get(reference.size.ilog2() as usize).copied();
    let addresses = [R_386_8, R_386_16, R_386_32];
    Some(match (reference.from.is_some(), reference.wrt.unwrap_or_default(), reference.size) {
        (false, "", _) => (by_size(addresses)?, Naming::Base),
        (false, "..sym", _) => (by_size(addresses)?, Naming::Nearest),
        (false, "..gotpc", 4) => (R_386_GOTPC, Naming::Base),
        (false, "..gotoff", 4) => (R_386_GOTOFF, Naming::Base),
        (false, "..got", 4) => (R_386_GOT32, Naming::Exact),
        (false, "..tlsie", 4) => (R_386_TLS_IE, Naming::Exact),
        (true, "", _) => (by_size([R_386_PC8, R_386_PC16, R_386_PC32])?, Naming::Base),
        (true, "..plt", 4) => (R_386_PLT32, Naming::Base),
        _ => return None,
    })
}

fn x86_64_kind(reference: &Reference) -> Option<(RelocationType, Naming)> {
    let width = reference.size.ilog2() as usize;
    let dword = if reference.is_signed { R_X86_64_32S } else { R_X86_64_32 };
    let address = [R_X86_64_8, R_X86_64_16, dword, R_X86_64_64][width];
    let distance = [R_X86_64_PC8, R_X86_64_PC16, R_X86_64_PC32, R_X86_64_PC64][width];
    Some(match (reference.from.is_some(), reference.wrt.unwrap_or_default(), reference.size) {
        (false, "", _) => (address, Naming::Base),
        (false, "..sym", _) => (address, Naming::Nearest),
        (false, "..gotpc", _) => (R_X86_64_GOTPC32, Naming::Base),
        (false, "..gotoff", 8) => (R_X86_64_GOTOFF64, Naming::Base),
        (false, "..got", 4) => (R_X86_64_GOT32, Naming::Exact),
        (false, "..got", 8) => (R_X86_64_GOT64, Naming::Exact),
        (true, "", _) => (distance, Naming::Base),
        (true, "..plt", 4) => (R_X86_64_PLT32, Naming::Exact),
        (true, "..got" | "..gotpc", 4) => (R_X86_64_GOTPCREL, Naming::Exact),
        (true, "..got" | "..gotpc", 8) => (R_X86_64_GOTPCREL64, Naming::Exact),
        (true, "..gottpoff", 4) => (R_X86_64_GOTTPOFF, Naming::Exact),
        _ => return None,
    })
}
