//! Flags and kinds of value that several commands take.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tenon_driver::{Cpu, Loader, Options, Syntax};

#[derive(clap::Args)]
#[command(next_help_heading = "Source options")]
pub struct SourceFlags {
    /// The machine that the source is for [default: told from the file]
    #[arg(short, long, value_parser = one_of(Cpu::NAMED))]
    machine: Option<Cpu>,

    /// The dialect of the source [default: told from the file]
    #[arg(long, value_parser = one_of(Syntax::NAMED))]
    syntax: Option<Syntax>,

    /// Look for included files in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,

    /// Define a symbol. NAME alone means NAME=1
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    definitions: Vec<(String, String)>,

    /// Add debug information, where the format has a place for it
    #[arg(short = 'g')]
    debug_info: bool,

    /// SIC: assemble in one pass, and patch each forward reference once its label is defined
    #[arg(long)]
    one_pass: bool,
}

impl SourceFlags {
    pub fn into_options(self) -> Options {
        let SourceFlags { machine, syntax, include_folders, definitions, debug_info, one_pass } =
            self;
        Options {
            cpu: machine,
            syntax,
            include_folders,
            definitions,
            debug_info,
            one_pass,
            reads_project: true,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Loader options (SIC)")]
pub struct LoaderFlags {
    /// The load address [default: the first section's own]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    at: Option<u64>,

    /// Search this folder's object files and sources for names that are not defined
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<PathBuf>,

    /// Load each of the libraries' routines only at its first call
    #[arg(long)]
    dynamic: bool,

    /// Load every section at its own address, and neither relocate nor link
    #[arg(long, conflicts_with_all = ["at", "library_folders", "dynamic"])]
    absolute: bool,
}

impl LoaderFlags {
    pub fn add_to(self, options: Options) -> Options {
        let LoaderFlags { at, library_folders, dynamic, absolute } = self;
        let loader = Loader { at, is_absolute: absolute, is_dynamic: dynamic };
        Options { library_folders, loader, ..options }
    }
}

/// A parser for one of the driver's named choices.
pub fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).map(|given| {
        choices.iter().find(|(name, _)| *name == given).expect("clap checked the name").1
    })
}

pub fn number(text: &str) -> Result<u64, &'static str> {
    (tenon_machine::parse_number(text).and_then(|number| number.try_into().ok()))
        .ok_or("write a whole number, in decimal or in hexadecimal after 0x")
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some(("", _) | (_, "")) | None => Err("write a name, then =, then a value"),
        Some((name, value)) => Ok((name.into(), value.into())),
    }
}

fn definition(text: &str) -> Result<(String, String), &'static str> {
    if text.contains('=') { assignment(text) } else { assignment(&format!("{text}=1")) }
}
