//! What a link is asked to do.

mod arguments;
mod flags;
mod keywords;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pub use arguments::{Call, Request, USUAL_OUTPUT};
pub use flags::help;
use tenon_source::{Severity, Text};

use crate::Arch;
use crate::script::Sort;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// A program at a fixed address.
    #[default]
    Executable,
    Pie,
    Shared,
    Relocatable,
}

#[derive(Clone)]
pub struct Input {
    pub source: Source,
    pub mode: Mode,
}

#[derive(Clone)]
pub enum Source {
    /// An object, an archive, a shared library, or a script that names some.
    Path(PathBuf),
    /// What follows `-l`.
    Library(OsString),
    /// A file that is in memory, with its name for messages.
    Memory(String, Arc<Text>),
    /// What follows `-T`.
    Script(PathBuf),
    /// A linked file, of which only the addresses of the symbols are taken.
    Symbols(PathBuf),
    /// What follows `--defsym`.
    Assignment(String),
}

/// The flags that apply to the inputs after them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    pub is_static: bool,
    pub as_needed: bool,
    pub whole_archive: bool,
    /// The file is data, to be wrapped in an object.
    pub is_data: bool,
    /// The file is an object that counts only if something needs it, like an archive's member.
    pub is_lazy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildId {
    /// So many bytes of a hash of the output.
    Hash(usize),
    Given(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Zlib,
    Zstd,
}

/// Which of a shared library's own definitions it always uses itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symbolic {
    #[default]
    None,
    StrongFunctions,
    Functions,
    Strong,
    All,
}

/// What becomes of the sections that a script does not mention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orphans {
    #[default]
    Place,
    Warn,
    Refuse,
    Discard,
}

/// Ordered by how much is left out of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strip {
    #[default]
    Nothing,
    Debug,
    All,
}

/// Which local symbols the symbol table leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discard {
    None,
    /// Those whose names start with `.L`.
    #[default]
    Temporary,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Paging {
    /// Each kind of access gets pages of its own.
    #[default]
    Paged,
    /// `-n`: sections follow each other with no regard for pages.
    Packed,
    /// `-N`: packed, and the code is writable.
    Writable,
}

/// Every field's default is what GNU ld does with no flag, but for the stack's.
#[derive(Clone, Default)]
pub struct Options {
    pub inputs: Vec<Input>,
    pub search_folders: Vec<PathBuf>,
    pub no_default_folders: bool,
    pub sysroot: Option<PathBuf>,
    /// Where to look first for the libraries that input libraries need.
    pub dependency_folders: Vec<PathBuf>,
    /// Whether the output may take symbols from those.
    pub takes_from_dependencies: bool,
    /// Told from the inputs, if none is given.
    pub arch: Option<Arch>,
    pub kind: Kind,
    /// Whether the output is the bare bytes of memory. If none is given, a script may say.
    pub is_flat: Option<bool>,
    /// The output's file name, which names its base version if it has no `soname`.
    pub name: String,

    pub entry: Option<String>,
    pub init: Option<String>,
    pub fini: Option<String>,
    pub undefined: Vec<String>,
    pub required: Vec<String>,
    pub wrapped: Vec<String>,
    pub traced: Vec<String>,
    pub allow_duplicates: bool,
    /// Whether objects may leave symbols undefined. By default, only a shared library's may.
    pub allow_undefined: Option<bool>,
    /// The same for the shared libraries among the inputs.
    pub allow_library_undefined: Option<bool>,
    pub warn_undefined: bool,
    /// The names that may stay undefined in any case.
    pub optional: Vec<String>,
    /// Whether a missing weak symbol is zero for good, and is not left to the loader.
    pub missing_is_zero: bool,
    pub warn_common: bool,
    pub define_commons: bool,
    pub dissolve_groups: bool,

    pub interpreter: Option<String>,
    pub no_interpreter: bool,
    pub soname: Option<String>,
    pub run_paths: Vec<String>,
    pub old_run_path_tag: bool,
    pub filters: Vec<String>,
    pub auxiliaries: Vec<String>,
    pub auditors: Vec<String>,
    pub dependency_auditors: Vec<String>,
    pub export_all: bool,
    pub exported: Vec<String>,
    pub version_scripts: Vec<PathBuf>,
    pub dynamic_lists: Vec<PathBuf>,
    /// Whether a library always uses its own definitions of the symbols that are on no list.
    pub binds_unlisted: bool,
    pub lists_data: bool,
    pub has_default_version: bool,
    /// The visibility of `__start_NAME` and `__stop_NAME`. They are protected by default.
    pub bounds_visibility: Option<object::elf::SymbolVisibility>,
    pub no_undefined_version: bool,
    pub excluded_archives: Vec<String>,
    pub symbolic: Symbolic,
    pub no_sysv_hash: bool,
    pub no_gnu_hash: bool,
    pub bind_now: bool,
    /// Bits for `DT_FLAGS_1`.
    pub dynamic_flags: u64,
    /// Whether the loader may patch read-only sections. By default it may, with a warning.
    pub text_relocations: Option<bool>,
    pub no_copy_relocations: bool,
    pub pack_relative: bool,
    pub no_relax: bool,

    pub gc_sections: bool,
    /// Whether a visible global symbol keeps its section, even if it is not exported.
    pub keeps_visible: bool,
    /// Whether a use of `__start_NAME` is no reason to keep the sections of that name.
    pub collects_named_sections: bool,
    pub print_gc_sections: bool,
    pub eh_frame_header: bool,
    pub build_id: Option<BuildId>,
    pub package_metadata: Option<String>,
    pub strip: Strip,
    pub discard: Discard,
    pub retained_symbols: Option<PathBuf>,
    pub keeps_relocations: bool,
    pub compression: Option<Compression>,
    /// Bits of `GNU_PROPERTY_X86_FEATURE_1_AND` to claim whatever the inputs say.
    pub forced_features: u32,
    /// The same for `GNU_PROPERTY_X86_ISA_1_NEEDED`.
    pub needed_levels: u32,
    /// Whether the PLT has `endbr` even if the output is not marked for branch tracking.
    pub tracked_plt: bool,
    /// What to make of an object that is not marked for branch tracking and shadow stacks.
    pub unprotected_input: Option<Severity>,

    pub image_base: Option<u64>,
    pub section_addresses: Vec<(String, u64)>,
    pub page_size: Option<u64>,
    pub paging: Paging,
    pub orphans: Orphans,
    /// The order of the input sections that no script sorts.
    pub sort: Option<Sort>,
    pub no_relro: bool,
    pub no_separate_code: bool,
    /// By default the stack is executable only if an object asks for that.
    pub executable_stack: Option<bool>,
    pub stack_size: u64,
    pub no_rwx_warning: bool,
    pub no_overlap_check: bool,

    pub wants_map: bool,
    pub wants_placements: bool,
    pub cross_references: bool,
    pub print_memory_usage: bool,
    pub trace_files: bool,
    pub no_demangle: bool,
    pub fatal_warnings: bool,
    pub no_warnings: bool,
    pub time_phases: bool,
}

impl Options {
    /// Whether the output may be loaded at any address.
    pub(crate) fn is_pic(&self) -> bool {
        matches!(self.kind, Kind::Pie | Kind::Shared)
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.kind == Kind::Shared
    }

    pub(crate) fn page_size(&self) -> u64 {
        self.page_size.unwrap_or(4096)
    }
}
