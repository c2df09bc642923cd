//! COFF objects for 32-bit and 64-bit Windows.
//!
//! NASM relocates against a section or an external, and the field holds the offset from there.

use foldhash::{HashMap, HashSet};
use object::pe::*;
use tenon_object::coff::{self, Header};
use tenon_object::{
    Architecture, Binding, Home, Module, Relocation, RelocationKind, Section, SymbolAttributes,
    SymbolKind, Target,
};
use tenon_source::{Diagnostic, Diagnostics, Span, nearest, shown};
use tenon_x86::Mode;

use super::roster::Roster;
use super::{Attribute, Backend, Base, Format, Opened, Output, Program, Reference, Symbol};
use crate::Outcome;

pub(super) static WIN32: Format = Format {
    name: "win32",
    description: "COFF object for 32-bit Windows",
    extension: "obj",
    mode: Mode::Bits32,
    has_dwarf: false,
    specials: &[],
    backend: || Coff::boxed(Architecture::X86),
};

pub(super) static WIN64: Format = Format {
    name: "win64",
    description: "COFF object for 64-bit Windows",
    mode: Mode::Bits64,
    specials: &["..imagebase"],
    backend: || Coff::boxed(Architecture::X86_64),
    ..WIN32
};

const MAX_ALIGNMENT: u64 = 8192;

/// What a section is for: its flags, and its usual alignment.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Purpose(u32, u64);

const READ: u32 = IMAGE_SCN_MEM_READ.0;
const WRITE: u32 = IMAGE_SCN_MEM_WRITE.0;
const CODE: Purpose = Purpose(IMAGE_SCN_CNT_CODE.0 | IMAGE_SCN_MEM_EXECUTE.0 | READ, 16);
const DATA: Purpose = Purpose(IMAGE_SCN_CNT_INITIALIZED_DATA.0 | READ | WRITE, 4);
const CONSTANTS: Purpose = Purpose(IMAGE_SCN_CNT_INITIALIZED_DATA.0 | READ, 8);
const ZEROS: Purpose = Purpose(IMAGE_SCN_CNT_UNINITIALIZED_DATA.0 | READ | WRITE, 4);
const FOR_LINKER: Purpose = Purpose(IMAGE_SCN_LNK_INFO.0 | IMAGE_SCN_LNK_REMOVE.0, 1);
const HANDLERS: Purpose = Purpose(IMAGE_SCN_LNK_INFO.0, 0);

#[rustfmt::skip]
const ATTRIBUTES: &[(&str, Purpose)] = &[
    ("code", CODE), ("text", CODE), ("data", DATA), ("rdata", CONSTANTS), ("bss", ZEROS),
    ("info", FOR_LINKER),
];

/// A section of any other name is for code.
const KNOWN: &[(&[u8], Purpose)] = &[(b".data", DATA), (b".rdata", CONSTANTS), (b".bss", ZEROS)];

/// win64's tables for unwinding, whose addresses count from the start of the image.
const UNWINDING: &[(&[u8], Purpose)] =
    &[(b".pdata", Purpose(CONSTANTS.0, 4)), (b".xdata", CONSTANTS)];

struct Coff {
    architecture: Architecture,
    sections: Roster<Declared>,
    by_key: HashMap<Key, usize>,
    /// By the name of its symbol, the COMDAT section that associative ones go with.
    leaders: HashMap<Vec<u8>, usize>,
    exports: Vec<Vec<u8>>,
    exported: HashSet<Vec<u8>>,
    handlers: Vec<(Vec<u8>, Span)>,
}

/// A section's name and, for a COMDAT, its symbol's and whether it is associative.
type Key = (Vec<u8>, Option<(Vec<u8>, bool)>);

struct Declared {
    name: Vec<u8>,
    purpose: Purpose,
    /// By `align=`, which replaces the usual alignment, and by `align` lines, which only raise it.
    alignment: u64,
    least_alignment: u64,
    /// With a selection of 0, it only holds the place of a leader that is yet to be declared.
    comdat: Option<Comdat>,
}

#[derive(Clone)]
struct Comdat {
    selection: ComdatSelection,
    symbol: Vec<u8>,
}

impl Comdat {
    /// comdat = selection ":" symbol
    fn parse(text: &[u8]) -> Outcome<Comdat> {
        match text {
            [digit @ b'1'..=b'7', b':', symbol @ ..] if !symbol.is_empty() => {
                Ok(Comdat { selection: ComdatSelection(digit - b'0'), symbol: symbol.to_vec() })
            }
            _ => Err(Diagnostic::error("comdat takes a selection from 1 to 7, and a symbol")
                .help("as in comdat=2:name, which lets the linker keep any one copy")),
        }
    }

    fn is_associative(&self) -> bool {
        self.selection == IMAGE_COMDAT_SELECT_ASSOCIATIVE
    }
}

impl Declared {
    fn new(name: &[u8], purpose: Purpose, comdat: Option<Comdat>) -> Declared {
        Declared { name: name.to_vec(), purpose, alignment: 0, least_alignment: 0, comdat }
    }

    fn header(&self, leaders: &HashMap<Vec<u8>, usize>) -> Header {
        let Purpose(flags, usual) = self.purpose;
        let alignment = if self.alignment == 0 { usual } else { self.alignment };
        let exponent = alignment.max(self.least_alignment).checked_ilog2();
        let flags = flags | exponent.map_or(0, |it| (it + 1) * IMAGE_SCN_ALIGN_1BYTES.0);
        match &self.comdat {
            None => Header { characteristics: SectionFlags(flags), ..Header::default() },
            Some(comdat) => Header {
                characteristics: SectionFlags(flags) | IMAGE_SCN_LNK_COMDAT,
                selection: comdat.selection,
                associate: comdat.is_associative().then(|| leaders[&comdat.symbol]),
            },
        }
    }
}

impl Coff {
    fn boxed(architecture: Architecture) -> Box<dyn Backend> {
        let (by_key, leaders, exports, exported, handlers) = Default::default();
        Box::new(Coff {
            architecture,
            sections: Roster::new(),
            by_key,
            leaders,
            exports,
            exported,
            handlers,
        })
    }

    fn unwinding(&self) -> &'static [(&'static [u8], Purpose)] {
        if self.architecture == Architecture::X86 { &[] } else { UNWINDING }
    }

    /// The place of a section, which is made for `purpose` if it is new.
    fn place(&mut self, name: &[u8], purpose: Purpose, comdat: Option<Comdat>) -> usize {
        let key =
            (name.to_vec(), comdat.as_ref().map(|it| (it.symbol.clone(), it.is_associative())));
        if let Some(&place) = self.by_key.get(&key) {
            return place;
        }
        let declared = Declared::new(name, purpose, comdat.clone());
        let place = match comdat {
            None => self.sections.add(declared),
            Some(comdat) => {
                // Microsoft's linker wants a leader to come before the sections that go with it.
                let leader = *self.leaders.entry(comdat.symbol.clone()).or_insert_with(|| {
                    let waiting = Comdat { selection: ComdatSelection(0), ..comdat.clone() };
                    self.sections.add(Declared::new(b"", CODE, Some(waiting)))
                });
                if comdat.is_associative() || !is_waiting(&self.sections.headers[leader]) {
                    self.sections.add(declared)
                } else {
                    self.sections.headers[leader] = declared;
                    leader
                }
            }
        };
        self.by_key.insert(key, place);
        place
    }

    /// The module's symbols, and the place among them of each of the program's.
    fn symbols(
        &self,
        symbols: &[Symbol],
        diagnostics: &mut Diagnostics,
    ) -> (Vec<tenon_object::Symbol>, Vec<u32>) {
        // A COMDAT section's own symbol must be the first that is defined in it.
        let unnamed =
            |declared: &Declared| declared.comdat.clone().filter(|it| !it.is_associative());
        let mut unnamed: Vec<_> = self.sections.headers.iter().map(unnamed).collect();
        let start =
            |section, it: Comdat| made(it.symbol, Home::Section(section), 0, Binding::Global);
        let (mut table, mut places) = (Vec::new(), Vec::new());
        for (index, symbol) in (0..).zip(symbols) {
            if let Base::Section(section) = symbol.base {
                let comdat = unnamed[section as usize].take().filter(|it| it.symbol != symbol.name);
                table.extend(comdat.map(|comdat| start(section, comdat)));
            }
            if !symbol.special.is_empty() {
                diagnostics.push(symbol.unknown_special(&symbol.special));
            }
            places.push(table.len() as u32);
            table.extend(diagnostics.report(symbol.entry(index)).flatten());
        }
        // Bit 0 tells the linker that all exception handlers are listed.
        let features = b"@feat.00";
        if self.architecture == Architecture::X86 && table.iter().all(|it| it.name != features) {
            table.push(made(features.into(), Home::Absolute, 1, Binding::Local));
        }
        table.extend((0..).zip(unnamed).filter_map(|(section, it)| Some(start(section, it?))));
        (table, places)
    }

    /// The relocation for a reference, and what its field holds.
    fn relocate(&self, reference: &Reference, places: &[u32]) -> Outcome<(Relocation, i64)> {
        let name = &self.sections.headers[reference.section as usize].name;
        let is_in_image = reference.wrt.is_some() || self.unwinding().iter().any(|it| it.0 == name);
        let is_i386 = self.architecture == Architecture::X86;
        let kind = match (reference.from.is_some(), reference.size) {
            // The upper half of a wider address is 0.
            (false, 4 | 8) if is_i386 => IMAGE_REL_I386_DIR32,
            (true, 4) if is_i386 && reference.base != Base::Zero => IMAGE_REL_I386_REL32,
            (true, 4) if is_i386 => {
                let error =
                    Diagnostic::error("win32 has no relocation for the distance to a number");
                return Err(error.at(reference.span).help("put the address in a register"));
            }
            _ if is_i386 => return Err(reference.unsupported("win32")),
            (true, 4) => IMAGE_REL_AMD64_REL32,
            (false, 4) if is_in_image => IMAGE_REL_AMD64_ADDR32NB,
            (false, 4) => IMAGE_REL_AMD64_ADDR32,
            (false, 8) if !is_in_image => IMAGE_REL_AMD64_ADDR64,
            (false, 8) => {
                let help = "an address wrt ..imagebase, or in .pdata or .xdata, has 32 bits";
                return Err(reference.unsupported("win64").help(help));
            }
            _ => return Err(reference.unsupported("win64")),
        };
        let target = match reference.base {
            Base::Zero => Target::None,
            Base::Section(section) => Target::Section(section),
            Base::External(symbol) => Target::Symbol(places[symbol as usize]),
        };
        let (address, kind, addend) =
            (reference.offset, RelocationKind::Coff(kind.0), reference.addend());
        let field = reference.addend_from_field_end();
        Ok((
            Relocation { address, kind, target, addend },
            if is_i386 { field & 0xFFFF_FFFF } else { field },
        ))
    }

    /// Lists each exception handler in `.sxdata`, by its place in the symbol table.
    fn list_handlers(&self, module: &mut Module) -> Outcome {
        if self.handlers.is_empty() {
            return Ok(());
        }
        let symbols = &mut module.symbols;
        let places: HashMap<_, _> = symbols.iter().map(|it| it.name.clone()).zip(0..).collect();
        for (name, span) in &self.handlers {
            let Some(&index) = places.get(name) else {
                return Err(Diagnostic::error(format!("the object has no symbol {}", shown(name)))
                    .at(*span)
                    .did_you_mean(nearest(name, symbols.iter().map(|symbol| &symbol.name[..]))));
            };
            symbols[index].attributes.kind = SymbolKind::Function;
            let index = coff::table_index(index, module.sections.len());
            self.append(b".sxdata", &index.to_le_bytes(), &mut module.sections);
        }
        Ok(())
    }

    fn append(&self, name: &[u8], bytes: &[u8], sections: &mut [Section]) {
        let section = &mut sections[self.by_key[&(name.to_vec(), None)]];
        section.data.resize(section.size as usize, 0);
        section.data.extend_from_slice(bytes);
        section.size = section.data.len() as u64;
    }
}

/// A symbol that the source does not define.
fn made(name: Vec<u8>, home: Home, value: u64, binding: Binding) -> tenon_object::Symbol {
    let attributes = SymbolAttributes { binding, ..SymbolAttributes::default() };
    tenon_object::Symbol { name, home, value, size: 0, attributes }
}

fn is_waiting(declared: &Declared) -> bool {
    declared.comdat.as_ref().is_some_and(|comdat| comdat.selection == ComdatSelection(0))
}

impl Backend for Coff {
    /// Like NASM, it passes over the attributes of other formats in silence, since sources for
    /// several systems give them to all.
    fn section(
        &mut self,
        name: &[u8],
        attributes: &[Attribute],
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Opened> {
        let (mut purpose, mut alignment, mut comdat) = (None, 0, None);
        for attribute in attributes {
            match (&*attribute.name, attribute.value, attribute.number) {
                ("align", _, Some(number @ ..=MAX_ALIGNMENT)) => alignment = number,
                ("align", _, Some(_)) => {
                    return Err(Diagnostic::error("COFF aligns a section to at most 8,192 bytes"));
                }
                ("comdat", Some(text), _) => comdat = Some(Comdat::parse(text)?),
                (word, ..) => {
                    purpose = ATTRIBUTES.iter().find(|it| it.0 == word).map(|it| it.1).or(purpose);
                }
            }
        }
        let usual = KNOWN.iter().chain(self.unwinding()).find(|known| known.0 == name);
        let selection = comdat.as_ref().map(|comdat| comdat.selection);
        let place = self.place(name, purpose.unwrap_or(usual.map_or(CODE, |it| it.1)), comdat);
        let declared = &mut self.sections.headers[place];
        declared.alignment = declared.alignment.max(alignment);
        if purpose.is_some_and(|purpose| purpose.0 != declared.purpose.0)
            || selection != declared.comdat.as_ref().map(|comdat| comdat.selection)
        {
            let message = format!("{} keeps the attributes that it was first given", shown(name));
            warnings.push(Diagnostic::warning(message));
        }
        let is_zeros = declared.purpose == ZEROS && declared.comdat.is_none();
        Ok(Opened { index: self.sections.open(place), is_zeros })
    }

    fn align(&mut self, section: usize, alignment: u64) {
        let least = &mut self.sections.opened(section).least_alignment;
        *least = alignment.clamp(*least, MAX_ALIGNMENT);
    }

    fn directive(&mut self, name: &str, arguments: &[u8], span: Span) -> Option<Outcome> {
        let symbol = arguments.trim_ascii();
        match name {
            "export" if symbol.is_empty() || symbol.iter().any(u8::is_ascii_whitespace) => {
                return Some(Err(Diagnostic::error("export takes one name")));
            }
            "export" => {
                self.place(b".drectve", FOR_LINKER, None);
                // NASM leaves out a name that it has had before, unless that was the last.
                if self.exported.insert(symbol.to_vec())
                    || self.exports.ends_with(&[symbol.to_vec()])
                {
                    self.exports.push(symbol.to_vec());
                }
            }
            "safeseh" if self.architecture == Architecture::X86 => {
                self.place(b".sxdata", HANDLERS, None);
                self.handlers.push((symbol.to_vec(), span));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn write(
        self: Box<Self>,
        mut program: Program,
        diagnostics: &mut Diagnostics,
    ) -> Option<Output> {
        self.sections.arrange(&mut program);
        let Program { name, mut sections, symbols, references } = program;
        for (section, declared) in sections.iter_mut().zip(&self.sections.headers) {
            section.name.clone_from(&declared.name);
            if let Some(Comdat { symbol, .. }) =
                declared.comdat.as_ref().filter(|_| is_waiting(declared))
            {
                let symbol = shown(symbol);
                let error =
                    Diagnostic::error(format!("comdat=5:{symbol} has no section to go with"));
                diagnostics.push(error.help(format!("declare one, as with comdat=2:{symbol}")));
            }
        }
        let (symbols, places) = self.symbols(&symbols, diagnostics);
        for reference in &references {
            if let Some((relocation, field)) = diagnostics.report(self.relocate(reference, &places))
            {
                reference.patch(&mut sections, field);
                sections[reference.section as usize].relocations.push(relocation);
            }
        }
        for export in &self.exports {
            self.append(b".drectve", &[b"-export:", &export[..], b" "].concat(), &mut sections);
        }
        let mut module = Module { architecture: self.architecture, sections, symbols };
        diagnostics.report(self.list_handlers(&mut module))?;
        let headers: Vec<_> =
            self.sections.headers.iter().map(|it| it.header(&self.leaders)).collect();
        let bytes = diagnostics.report(coff::write(&module, &headers, name.as_bytes()))?;
        Some(Output::object(bytes, module))
    }
}
