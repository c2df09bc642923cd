//! What the preprocessor is told at the start, and what it asks of the assembler on the way.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use tenon_source::{Diagnostic, Sources, Text};

use crate::{Names, Token};

/// What the command line says.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The value of `__?OUTPUT_FORMAT?__`, such as `elf64`. It also decides which of `org`, `osabi`,
    /// `export`, `safeseh`, `subsections_via_symbols` and `no_dead_strip` are macros.
    pub format: String,
    /// The value of `__?DEBUG_FORMAT?__`, which is otherwise not defined.
    pub debug_format: Option<String>,
    /// `-I`: where to look for a file that is not in the working folder.
    pub include_folders: Vec<PathBuf>,
    /// What is read before the source, in the order of the command line.
    pub prelude: Vec<Prelude>,
    /// `-MG`: an included file that is missing is a dependency, and no error.
    pub allows_missing_includes: bool,
    /// `--no-line`: `%line` is ignored.
    pub ignores_line_markers: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prelude {
    /// `-D`, with `NAME` or `NAME=VALUE`.
    Define(String),
    /// `-U`.
    Undefine(String),
    /// `-P` and `--include`.
    Include(String),
    /// `--before`.
    Line(String),
    /// `--pragma`.
    Pragma(String),
}

/// The assembler, as the preprocessor sees it.
pub trait Host {
    /// Where included files are kept, and the expansions that a diagnostic shows.
    fn sources(&mut self) -> &mut Sources;

    /// Reads a file. The preprocessor searches the include folders, and reads no file twice.
    fn read(&mut self, path: &Path) -> io::Result<Text>;

    /// Whether there is such a file, for `%pathsearch` and `incbin`.
    fn exists(&mut self, path: &Path) -> bool;

    /// Takes an error. The preprocessor goes on if it can, and ends after a hundred.
    fn error(&mut self, error: Diagnostic);

    /// Whether warnings of this class are on. Classes are NASM's names, as in [`WARNING_CLASSES`].
    fn warns_of(&self, class: &'static str) -> bool;

    /// Takes a warning whose class is on.
    fn warn(&mut self, class: &'static str, warning: Diagnostic);

    /// Reads the expression that starts `tokens`, as [`evaluate`](crate::evaluate) does, and gives
    /// its value if that is a plain number. Only an expression that holds a name, `$`, `$$` or a float
    /// comes here. All earlier lines have been handed over. An error needs no place.
    fn evaluate(&mut self, tokens: &mut &[Token], names: &Names) -> Result<i64, Diagnostic>;

    /// The value of `__?BITS?__`.
    fn bits(&mut self) -> u32;

    /// The value of `__?PASS?__`: 0 for dependencies only, 1 for an early pass, 2 for the last, and 3
    /// for preprocessing only. It is asked only when the source asks.
    fn pass(&mut self) -> u32;

    /// Whether the lines are assembled, and not just printed or searched for dependencies.
    fn assembles(&self) -> bool;

    /// For `%!NAME` and `%ifenv`.
    fn environment(&mut self, name: &str) -> Option<Vec<u8>> {
        std::env::var_os(name).map(std::ffi::OsString::into_encoded_bytes)
    }

    /// The time, in seconds since 1970, and how many seconds the local clock is ahead of UTC.
    fn now(&mut self) -> (i64, i64) {
        (SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64), 0)
    }
}

/// A class of the preprocessor's warnings. All are on unless turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarningClass {
    pub name: &'static str,
    /// What it was called before NASM 2.16, which `-w` and `[warning]` still take.
    pub old_name: Option<&'static str>,
    /// It is an error unless `-w-error=` says otherwise.
    pub is_error: bool,
}

const fn class(name: &'static str, old_name: Option<&'static str>) -> WarningClass {
    WarningClass { name, old_name, is_error: false }
}

/// The preprocessor also warns in the assembler's classes `number-overflow` and `other`.
pub const WARNING_CLASSES: [WarningClass; 19] = [
    class("pp-else-elif", None),
    class("pp-else-else", None),
    class("pp-empty-braces", None),
    class("pp-environment", Some("environment")),
    class("pp-macro-def-case-single", Some("macro-def-case-single")),
    class("pp-macro-def-greedy-single", Some("macro-def-greedy-single")),
    WarningClass {
        is_error: true,
        ..class("pp-macro-def-param-single", Some("macro-def-param-single"))
    },
    class("pp-macro-defaults", Some("macro-defaults")),
    class("pp-macro-params-legacy", Some("macro-params-legacy")),
    class("pp-macro-params-multi", Some("macro-params-multi")),
    class("pp-macro-params-single", Some("macro-params-single")),
    class("pp-macro-redef-multi", None),
    class("pp-open-braces", None),
    class("pp-open-brackets", None),
    class("pp-open-string", None),
    class("pp-rep-negative", Some("negative-rep")),
    class("pp-sel-range", None),
    class("pp-trailing", None),
    class("user", None),
];
