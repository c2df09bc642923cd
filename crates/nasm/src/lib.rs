//! NASM's syntax for x86, with NASM 2.16's choice of bytes.
//!
//! NASM reads its source again in every pass. Here it is read once, and most lines become bytes at
//! once. The few that must wait for addresses are kept, and only those go through NASM's passes:
//! see [`layout`]. Whole passes are made only if the preprocessor or a directive needs an address
//! that is not yet settled: see [`rereading`].

mod advice;
mod assembler;
mod cursor;
mod data;
mod debug;
mod directives;
mod evidence;
mod expression;
mod finish;
mod floats;
mod formats;
mod instruction;
mod labels;
mod layout;
mod output;
mod padding;
mod reading;
mod repeats;
mod reports;
mod rereading;
mod statement;
mod subsections;
mod survey;
mod words;

use std::io;
use std::path::{Path, PathBuf};

pub use evidence::{evidence, likely_format};
pub use formats::{FORMATS, Format, Output};
pub use reading::{assemble, preprocess};
pub use reports::Warnings;
pub use survey::{survey, vocabulary};
pub use tenon_nasm_macros::{Options as MacroOptions, Prelude};
use tenon_source::{Diagnostic, Text, shown};
pub use words::is_reserved;

type Outcome<T = ()> = Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub struct Options {
    pub format: &'static Format,
    pub optimisation: Optimisation,
    /// The preprocessor's. Its `format` is filled in from the above.
    pub macros: MacroOptions,
    pub warnings: Warnings,
    /// `-g`
    pub debug_info: bool,
    /// Whether each statement becomes a piece of its section, for a listing.
    pub keep_statements: bool,
    /// What is put round the names of the symbols in the output.
    pub global_affixes: Affixes,
    pub local_affixes: Affixes,
}

impl Options {
    pub fn new(format: &'static Format) -> Options {
        Options {
            format,
            optimisation: Optimisation::Full,
            macros: MacroOptions::default(),
            warnings: Warnings::default(),
            debug_info: false,
            keep_statements: false,
            global_affixes: Affixes::default(),
            local_affixes: Affixes::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimisation {
    /// `-O0`: immediates at full size, `jmp` near, and conditional jumps short where they reach.
    None,
    /// `-O1`: immediates as bytes where they fit, and all jumps near.
    Immediates,
    /// `-Ox`
    Full,
}

#[derive(Clone, Debug, Default)]
pub struct Affixes {
    pub prefix: Option<Vec<u8>>,
    pub suffix: Option<Vec<u8>>,
}

/// The world outside the source.
pub trait Host {
    /// The bytes of a file, as they were saved.
    fn read(&mut self, path: &Path) -> io::Result<Text>;

    /// The folder that relative paths start from, for debug information to record.
    fn working_folder(&self) -> Vec<u8>;
}

/// What a source gave, and the files that it named on the way.
pub struct Finished<T> {
    pub product: T,
    pub dependencies: Vec<PathBuf>,
}

/// A number where a directive takes no expression.
fn number(text: &[u8]) -> Outcome<u64> {
    let number = tenon_nasm_macros::parse_number(text).map(|number| number.value as u64);
    number.ok_or_else(|| Diagnostic::error(format!("{} is not a number", shown(text))))
}
