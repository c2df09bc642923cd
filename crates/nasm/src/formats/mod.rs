//! The output formats. Each decides what sections and symbols may say, and how an address that
//! only a linker knows is written.
//!
//! The assembler tells a [`Backend`] of each `section` line as it reads, and at the end hands it a
//! [`Program`] whose every offset is final.

mod bin;
mod coff;
mod elf;
mod macho;
mod roster;

use std::ops::Range;

use tenon_object::{Binding, Home, Image, Module, Section, SymbolAttributes};
use tenon_source::{Diagnostic, Diagnostics, Span, shown};
use tenon_x86::Mode;

use crate::Outcome;

/// One of the choices of `-f`.
#[derive(Debug)]
pub struct Format {
    /// As `__?OUTPUT_FORMAT?__` gives it.
    pub name: &'static str,
    pub description: &'static str,
    /// What replaces the source's extension in the name of the output.
    pub extension: &'static str,
    /// The mode that a source starts in.
    pub mode: Mode,
    /// Whether `-g` adds DWARF sections.
    pub has_dwarf: bool,
    /// The names that may follow `wrt`.
    pub(crate) specials: &'static [&'static str],
    pub(crate) backend: fn() -> Box<dyn Backend>,
}

pub static FORMATS: &[&Format] = &[
    &bin::BIN,
    &elf::ELF32,
    &elf::ELF64,
    &elf::ELFX32,
    &coff::WIN32,
    &coff::WIN64,
    &macho::MACHO64,
];

/// Other names for formats.
const ALIASES: &[(&str, &str)] = &[("elf", "elf32"), ("win", "win32")];

impl Format {
    pub const BIN: &Format = &bin::BIN;
    pub const ELF32: &Format = &elf::ELF32;
    pub const ELF64: &Format = &elf::ELF64;

    pub fn named(name: &str) -> Option<&'static Format> {
        let alias = ALIASES.iter().find(|alias| alias.0.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |alias| alias.1);
        FORMATS.iter().copied().find(|format| format.name.eq_ignore_ascii_case(name))
    }
}

pub(crate) trait Backend {
    /// Finds or makes the section of a `section` line. Sections count from 0 as they are made.
    /// Output before any such line asks for `.text`, with no attributes.
    fn section(
        &mut self,
        name: &[u8],
        attributes: &[Attribute],
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Opened>;

    /// `sectalign`, with a power of two.
    fn align(&mut self, section: usize, alignment: u64);

    /// A directive that the assembler does not know, with its name in lower case. Gives nothing if
    /// the format does not know it either.
    fn directive(&mut self, _name: &str, _arguments: &[u8], _span: Span) -> Option<Outcome> {
        None
    }

    /// `%pragma`, with its first two words in lower case. One that is not known is ignored.
    fn pragma(&mut self, _facility: &str, _name: &str, _arguments: &[u8], _span: Span) -> Outcome {
        Ok(())
    }

    /// `org`.
    fn set_origin(&mut self, _origin: u64) -> Outcome {
        Err(Diagnostic::error("org is only for flat binaries")
            .help("assemble with -f bin, or leave it to the linker to place the code"))
    }

    /// Whether each section has the symbols `section.NAME.start` and `section.NAME.vstart`.
    fn names_sections(&self) -> bool {
        false
    }

    /// Whether the linker may move apart what lies between one declared label and the next.
    fn has_subsections(&self) -> bool {
        false
    }

    /// The part of a symbol's [`special`](Symbol::special) that is an expression for its size.
    fn size_expression<'a>(&self, _special: &'a [u8], _scope: Scope) -> &'a [u8] {
        &[]
    }

    /// Gives nothing, or anything, once it has reported an error.
    fn write(self: Box<Self>, program: Program, diagnostics: &mut Diagnostics) -> Option<Output>;
}

/// A word of a `section` line after the name.
pub(crate) struct Attribute<'a> {
    /// In lower case.
    pub name: String,
    /// What follows `=`.
    pub value: Option<&'a [u8]>,
    /// The value of `align`, `valign`, `start` or `vstart`. An alignment is 0 or a power of two.
    pub number: Option<u64>,
}

impl Attribute<'_> {
    pub fn unknown(&self) -> Diagnostic {
        Diagnostic::warning(format!("the section attribute {} is not known here", self.name))
    }
}

pub(crate) struct Opened {
    pub index: usize,
    /// Whether it has a size and no bytes.
    pub is_zeros: bool,
}

/// An assembled source.
pub(crate) struct Program<'a> {
    /// The source's path, as the user gave it.
    pub name: &'a str,
    /// By their [`Opened::index`], with size, data and pieces. The fields of references hold zeros.
    pub sections: Vec<Section>,
    /// In order of definition, less the externals that nothing uses.
    pub symbols: Vec<Symbol>,
    /// By section, and then by offset.
    pub references: Vec<Reference>,
}

pub(crate) struct Symbol {
    /// With the prefix and suffix that were asked for.
    pub name: Vec<u8>,
    /// The part of it that the source wrote.
    pub stem: Range<usize>,
    pub scope: Scope,
    /// An external or common symbol is its own base.
    pub base: Base,
    pub offset: i64,
    /// That of a common symbol, or the value of its [`Backend::size_expression`].
    pub size: u64,
    /// What follows the colon in its declaration.
    pub special: Vec<u8>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Local,
    Global,
    External,
    Common,
}

/// What an offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Zero,
    Section(u32),
    /// An index into the program's symbols.
    External(u32),
}

/// A field whose value depends on where sections and externals are placed. It is never a plain
/// number, nor a distance within one section, unless it has a `wrt`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub section: u32,
    pub offset: u64,
    /// 1, 2, 4 or 8 bytes.
    pub size: u8,
    /// Whether the processor extends it by its sign.
    pub is_signed: bool,
    pub base: Base,
    /// The offset from `base` that is meant.
    pub target: i64,
    /// For a distance, the offset in its own section that it counts from: the end of the
    /// instruction, or 0 for an expression such as `x - $`, whose `target` is less by the rest.
    pub from: Option<i64>,
    /// One of the format's [`specials`](Format::specials).
    pub wrt: Option<&'static str>,
    pub span: Span,
}

impl Reference {
    /// Puts the low bytes of `value` in the field.
    pub fn patch(&self, sections: &mut [Section], value: i64) {
        let (data, size) = (&mut sections[self.section as usize].data, usize::from(self.size));
        data[self.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// The target, less the way from the field to where a distance counts from.
    pub fn addend(&self) -> i64 {
        let lead = self.from.map_or(0, |from| from.wrapping_sub(self.offset as i64));
        self.target.wrapping_sub(lead)
    }

    /// The same, where a distance counts from the end of the field.
    pub fn addend_from_field_end(&self) -> i64 {
        self.addend().wrapping_add(self.from.map_or(0, |_| self.size.into()))
    }

    /// The error for a reference that `format` has no relocation for.
    pub fn unsupported(&self, format: &str) -> Diagnostic {
        let kind = if self.from.is_some() { "distance" } else { "address" };
        let wrt = self.wrt.map(|wrt| format!(" wrt {wrt}")).unwrap_or_default();
        let bits = self.size * 8;
        Diagnostic::error(format!("{format} has no relocation for this {bits}-bit {kind}{wrt}"))
            .at(self.span)
    }
}

impl Symbol {
    pub fn written(&self) -> &[u8] {
        &self.name[self.stem.clone()]
    }

    /// Its entry in an object, less its special, if it is the program's symbol of this `index`.
    /// An `equ` of an external has none, since references to it name the external.
    pub fn entry(&self, index: u32) -> Outcome<Option<tenon_object::Symbol>> {
        let home = match (self.base, self.scope) {
            (Base::Zero, _) => Home::Absolute,
            (Base::Section(section), _) => Home::Section(section),
            (Base::External(_), Scope::Common) => Home::Common,
            (Base::External(base), _) if base == index => Home::Undefined,
            (Base::External(_), Scope::Local) => return Ok(None),
            (Base::External(_), _) => {
                let error = Diagnostic::error("a global symbol cannot stand for an external one");
                return Err(error.at(self.span));
            }
        };
        let binding = if self.scope == Scope::Local { Binding::Local } else { Binding::Global };
        let attributes = SymbolAttributes { binding, ..SymbolAttributes::default() };
        let (name, value, size) = (self.name.clone(), self.offset as u64, self.size);
        Ok(Some(tenon_object::Symbol { name, home, value, size, attributes }))
    }

    /// The error for a declaration that says something after its colon that the format lacks.
    pub fn unknown_special(&self, word: &[u8]) -> Diagnostic {
        let (name, word) = (shown(&self.name), shown(word));
        Diagnostic::error(format!("this format cannot declare {name} as {word}")).at(self.span)
    }
}

pub struct Output {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its sections and symbols, for a listing.
    pub module: Module,
    /// By the order of each piece, its mode if it is an instruction.
    pub modes: Vec<Option<Mode>>,
    /// A flat binary as it stands in memory.
    pub image: Option<Image>,
    /// What a `map` directive asked for: the file that it named, and the text.
    pub map: Option<(Vec<u8>, Vec<u8>)>,
}

impl Output {
    pub(crate) fn object(bytes: Vec<u8>, module: Module) -> Output {
        Output { bytes, module, modes: Vec::new(), image: None, map: None }
    }
}

/// The first word of a text, and the rest.
pub(crate) fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii();
    let (word, rest) =
        text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(crate) fn lower(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_ascii_lowercase()
}
