//! The choices that hold for a whole assembly.

use tenon_object::Architecture;

/// What a command line can say about a source.
#[derive(Clone, Debug)]
pub struct Options {
    /// `X86`, `X86_64` or `X32`.
    pub architecture: Architecture,
    /// Symbols to define first, each with the text of an expression.
    pub definitions: Vec<(String, String)>,
    /// Whether a source that brings no line table gets one that describes the source itself.
    pub debug_info: bool,
    /// The version of DWARF, 2 to 5. `.file 0` raises it to 5.
    pub dwarf_version: u8,
    /// The version of the CIEs in `.eh_frame` and `.debug_frame`: 1, 3 or 4.
    pub cie_version: u8,
    /// Starts of paths in debug information, and what to write in their place.
    pub prefix_map: Vec<(Vec<u8>, Vec<u8>)>,
    /// What `.note.GNU-stack` is to say, whatever the source does.
    pub stack: Option<Stack>,
    /// Whether `.L` labels stay in the symbol table.
    pub keep_locals: bool,
    /// Whether the module keeps the pieces that a listing needs.
    pub keep_statements: bool,
    /// Whether the source starts in `.altmacro` mode.
    pub alternate_macros: bool,
    pub intel_syntax: bool,
    pub intel_mnemonics: bool,
    /// Whether registers may be written without `%`.
    pub bare_registers: bool,
    /// Whether `eiz` and `riz` are registers.
    pub index_registers: bool,
    /// Whether a jump to a global symbol is left to the linker.
    pub preemptible: bool,
    /// Whether loads from the GOT get the relocations that let a linker rewrite them.
    pub relax_got: bool,
    /// A processor, and extensions with `+` before each, as `.arch` would name them.
    pub processor: Option<String>,
    /// The processor whose no-ops pad code.
    pub tuning: Option<String>,
    /// Whether the source itself is described in stabs.
    pub stabs: Option<StabsStyle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stack {
    Executable,
    NotExecutable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StabsStyle {
    Plain,
    /// With the working folder, for gdb.
    Gnu,
}

impl Options {
    /// The defaults of GNU as.
    pub fn new(architecture: Architecture) -> Options {
        Options {
            architecture,
            definitions: Vec::new(),
            debug_info: false,
            dwarf_version: 3,
            cie_version: 1,
            prefix_map: Vec::new(),
            stack: None,
            keep_locals: false,
            keep_statements: false,
            alternate_macros: false,
            intel_syntax: false,
            intel_mnemonics: false,
            bare_registers: false,
            index_registers: false,
            preemptible: false,
            relax_got: true,
            processor: None,
            tuning: None,
            stabs: None,
        }
    }

    pub(crate) fn is_i386(&self) -> bool {
        self.architecture == Architecture::X86
    }

    pub(crate) fn address_size(&self) -> u8 {
        if self.architecture == Architecture::X86_64 { 8 } else { 4 }
    }
}
