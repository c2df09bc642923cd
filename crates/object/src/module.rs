//! The result of assembling one source, whatever the machine and the file format.

use std::ops::Range;

use tenon_source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    Sic,
    Hack,
    X86,
    X86_64,
    /// 64-bit code with 32-bit pointers.
    X32,
}

impl Architecture {
    /// How many bytes one address holds.
    pub fn unit(self) -> usize {
        if self == Architecture::Hack { 2 } else { 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub architecture: Architecture,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: Vec<u8>,
    /// The address of its start, as assembled.
    pub origin: u64,
    /// Its length in bytes, gaps included.
    pub size: u64,
    /// All its bytes in address order or, in a sparse section, those of its pieces end to end.
    pub data: Vec<u8>,
    /// In source order. Empty unless the builder was asked to keep statements.
    pub pieces: Vec<Piece>,
    /// In source order.
    pub relocations: Vec<Relocation>,
    pub elf: ElfSection,
    pub sic: SicSection,
}

impl Section {
    /// The last statement or record that gives the byte at `address`.
    pub fn statement_at(&self, address: u64) -> Option<Span> {
        let gives_it = |piece: &&Piece| {
            let addresses = piece.address..piece.address + piece.data.len() as u64;
            piece.span != Span::default() && addresses.contains(&address)
        };
        self.pieces.iter().rfind(gives_it).map(|piece| piece.span)
    }
}

/// What one statement put into a section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub span: Span,
    /// Its place among all the statements of the module, which a listing follows.
    pub order: u32,
    pub address: u64,
    /// Its bytes in the section's `data`. Empty for a statement that only reserves room or names.
    pub data: Range<usize>,
}

/// The fields of an ELF section header that the source decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ElfSection {
    pub sh_type: u32,
    pub sh_flags: u64,
    pub sh_addralign: u64,
    pub sh_entsize: u64,
    pub sh_info: u32,
    /// The section that `SHF_LINK_ORDER` ties this one to.
    pub link: Option<usize>,
    pub group: Option<Group>,
}

/// What a SIC control section says beside its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SicSection {
    /// The statement or record that names it.
    pub span: Span,
    pub entry: Option<u64>,
    pub exports: Vec<Declaration>,
    pub imports: Vec<Declaration>,
    /// For each forced end of a T record, the lowest `order` of the pieces after it. Sorted.
    pub breaks: Vec<u32>,
    /// Whether it holds addresses that no relocation mends, and so works only at its origin.
    pub fixed: bool,
    /// How it takes floating-point numbers to be stored, if it is known to care.
    pub float: Option<FloatEncoding>,
}

/// An export or import: an index into the module's symbols, and where it was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub symbol: u32,
    pub span: Span,
}

/// The two layouts of SIC/XE's 48-bit floating point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FloatEncoding {
    /// A fraction below 1, and an exponent in excess of 1024.
    Beck,
    /// The top of an IEEE double.
    #[default]
    SicTools,
}

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: Target,
    pub comdat: bool,
}

/// A place that the linker must finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub address: u64,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    /// An `r_type` of the module's architecture.
    Elf(u32),
    /// COFF's type for the module's architecture.
    Coff(u16),
    /// Mach-O's `r_type` for x86-64.
    MachO(u8),
    /// Add or subtract the target's address, in the low bits of a big-endian field.
    Field { bits: u8, subtract: bool },
}

/// An index into the module's sections or symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    None,
    Section(u32),
    Symbol(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: Vec<u8>,
    pub home: Home,
    /// Its address or value or, for a common symbol, its alignment.
    pub value: u64,
    pub size: u64,
    pub attributes: SymbolAttributes,
}

impl Symbol {
    /// One that other modules see, with no size and no kind.
    pub fn global(name: &[u8], home: Home, value: u64) -> Symbol {
        let attributes = SymbolAttributes { binding: Binding::Global, ..Default::default() };
        Symbol { name: name.to_vec(), home, value, size: 0, attributes }
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Undefined,
    Absolute,
    Common,
    /// Common, in x86-64's large data model.
    LargeCommon,
    /// Only the name of a group, and at home in that group's own section.
    Group,
    Section(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SymbolAttributes {
    pub binding: Binding,
    pub kind: SymbolKind,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
    Unique,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Unknown,
    Object,
    Function,
    IndirectFunction,
    ThreadLocal,
    File,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Internal,
    Hidden,
    Protected,
}
