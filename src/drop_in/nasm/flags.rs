//! The command line of NASM. A value may be joined to its option, or follow it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tenon_driver::nasm_syntax::{FORMATS, Format, Optimisation, Options, Prelude, Warnings};
use tenon_source::Diagnostic;

use crate::drop_in::{make, response_files};
use crate::inputs::Inputs;

pub struct Call {
    pub job: Job,
    pub options: Options,
    pub source: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub listing: Option<PathBuf>,
    /// Where diagnostics go, if not to standard error.
    pub messages: Option<PathBuf>,
    pub wants_dependencies: bool,
    pub dependencies: Option<PathBuf>,
    /// As it is to stand in the rule.
    pub target: Option<Vec<u8>>,
    pub has_phony_targets: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Assemble,
    Preprocess,
    Dependencies,
    Version,
    Help,
}

/// The letters of the options that take a value.
const WITH_VALUE: &str = "ofpPdDiIlLFXuUZwW";

type Arguments = std::iter::Peekable<std::vec::IntoIter<OsString>>;

pub fn parse(arguments: Vec<OsString>, inputs: &mut Inputs) -> Result<Call, Diagnostic> {
    let mut call = Call {
        job: Job::Assemble,
        options: Options::new(Format::BIN),
        source: None,
        output: None,
        listing: None,
        messages: None,
        wants_dependencies: false,
        dependencies: None,
        target: None,
        has_phony_targets: false,
    };
    let mut arguments =
        with_files(from_environment().into_iter().chain(arguments), inputs)?.into_iter().peekable();
    let mut takes_options = true;
    while let Some(argument) =
        arguments.next().filter(|_| !matches!(call.job, Job::Version | Job::Help))
    {
        match argument.to_str().filter(|_| takes_options) {
            Some("") => {}
            Some("--") => takes_options = false,
            Some(text) if let Some(long) = text.strip_prefix("--") => {
                call.long(long, &mut arguments)?
            }
            Some(text) if let Some(short) = text.strip_prefix('-').filter(|it| !it.is_empty()) => {
                call.short(short, &mut arguments)?;
            }
            _ => set_once(&mut call.source, argument, "source")?,
        }
    }
    let macros = &mut call.options.macros;
    if call.options.debug_info && macros.debug_format.is_none() {
        let is_coff = call.options.format.name.starts_with("win");
        macros.debug_format = Some(if is_coff { "cv8" } else { "dwarf" }.into());
    }
    Ok(call)
}

/// `NASMENV` holds options, set apart by spaces or by its first character if that is no dash.
fn from_environment() -> Vec<OsString> {
    let text = std::env::var("NASMENV").unwrap_or_default();
    let separator = text.chars().next().filter(|&first| first != '-').unwrap_or(' ');
    text.split(separator).map(OsString::from).collect()
}

/// `-@ FILE` is NASM's other way to say `@FILE`.
fn with_files(
    mut arguments: impl Iterator<Item = OsString>,
    inputs: &mut Inputs,
) -> Result<Vec<OsString>, Diagnostic> {
    let mut joined = Vec::new();
    while let Some(argument) = arguments.next() {
        joined.push(match argument.to_str().and_then(|text| text.strip_prefix("-@")) {
            Some("") => format!("@{}", arguments.next().unwrap_or_default().display()).into(),
            Some(path) => format!("@{path}").into(),
            None => argument,
        });
    }
    response_files::expand(joined.into_iter(), inputs)
}

fn set_once(slot: &mut Option<PathBuf>, path: OsString, what: &str) -> Result<(), Diagnostic> {
    match slot.replace(path.clone().into()) {
        Some(first) => Err(Diagnostic::error(format!(
            "there can be only one {what}, and both {} and {} are named",
            first.display(),
            path.display()
        ))),
        None => Ok(()),
    }
}

fn next_value(option: &str, arguments: &mut Arguments) -> Result<OsString, Diagnostic> {
    arguments.next().ok_or_else(|| Diagnostic::error(format!("-{option} needs a value")))
}

fn unknown(option: &str) -> Diagnostic {
    Diagnostic::error(format!("-{option} is not an option that tenon's nasm has"))
        .help("nasm -h lists the options")
}

impl Call {
    fn short(&mut self, option: &str, arguments: &mut Arguments) -> Result<(), Diagnostic> {
        let (letter, rest) = option.split_at(option.ceil_char_boundary(1));
        if WITH_VALUE.contains(letter) {
            let value = if rest.is_empty() {
                next_value(letter, arguments)?
            } else {
                rest.trim_start().into()
            };
            return self.with_value(letter, value);
        }
        match letter {
            "O" => self.optimise(rest)?,
            "M" => self.depend(rest, arguments)?,
            "g" if rest.is_empty() => self.options.debug_info = true,
            "g" => self.with_value("F", rest.into())?,
            "E" | "e" => self.job = Job::Preprocess,
            "s" => self.messages = Some("-".into()),
            "v" => self.job = Job::Version,
            "h" | "y" => self.job = Job::Help,
            _ => return Err(unknown(option)),
        }
        Ok(())
    }

    fn with_value(&mut self, letter: &str, value: OsString) -> Result<(), Diagnostic> {
        let (text, options) = (value.to_string_lossy().into_owned(), &mut self.options);
        match letter {
            "o" => set_once(&mut self.output, value, "output")?,
            "l" => {
                set_once(&mut self.listing, value, "listing")?;
                options.keep_statements = true;
            }
            "f" => {
                options.format = Format::named(&text).ok_or_else(|| {
                    let names: Vec<_> = FORMATS.iter().map(|format| format.name).collect();
                    Diagnostic::error(format!("{text} is not a format that tenon writes"))
                        .help(format!("the formats are {}", names.join(", ")))
                })?;
            }
            "F" => {
                let name = text.to_ascii_lowercase();
                if !["dwarf", "stabs", "cv8", "null"].contains(&&*name) {
                    return Err(Diagnostic::error(format!(
                        "{text} is not a format of debug information"
                    )));
                }
                (options.debug_info, options.macros.debug_format) = (name != "null", Some(name));
            }
            "I" | "i" => options.macros.include_folders.push(value.into()),
            "D" | "d" => options.macros.prelude.push(Prelude::Define(text)),
            "U" | "u" => options.macros.prelude.push(Prelude::Undefine(text)),
            "P" | "p" => options.macros.prelude.push(Prelude::Include(text)),
            "W" | "w" => options.warnings.change(&text, Warnings::default()),
            "Z" => self.messages = Some(value.into()),
            // These choose the look of listings and messages, of which tenon has one.
            _ => {}
        }
        Ok(())
    }

    fn optimise(&mut self, level: &str) -> Result<(), Diagnostic> {
        self.options.optimisation = match level.trim_matches(['v', '+']) {
            "" if !level.is_empty() => return Ok(()),
            "" | "x" => Optimisation::Full,
            digits => match digits.parse::<u64>().map_err(|_| unknown(&format!("O{level}")))? {
                0 => Optimisation::None,
                1 => Optimisation::Immediates,
                _ => Optimisation::Full,
            },
        };
        Ok(())
    }

    fn depend(&mut self, letter: &str, arguments: &mut Arguments) -> Result<(), Diagnostic> {
        let option = format!("M{letter}");
        match letter {
            "" | "G" => {
                (self.job, self.wants_dependencies) = (Job::Dependencies, true);
                self.options.macros.allows_missing_includes |= letter == "G";
            }
            "D" => {
                let is_file =
                    |next: &OsString| next == "-" || !next.as_encoded_bytes().starts_with(b"-");
                self.wants_dependencies = true;
                self.dependencies =
                    arguments.next_if(is_file).map(PathBuf::from).or(self.dependencies.take());
            }
            "F" => self.dependencies = Some(next_value(&option, arguments)?.into()),
            "T" => self.target = Some(next_value(&option, arguments)?.into_encoded_bytes()),
            "Q" => self.target = Some(make::escaped(Path::new(&next_value(&option, arguments)?))),
            "P" => self.has_phony_targets = true,
            _ => return Err(unknown(&option)),
        }
        Ok(())
    }

    fn long(&mut self, option: &str, arguments: &mut Arguments) -> Result<(), Diagnostic> {
        let (name, joined) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let mut value = || match joined {
            Some(value) => Ok(value.to_string()),
            None => next_value(&format!("-{name}"), arguments)
                .map(|value| value.to_string_lossy().into_owned()),
        };
        let options = &mut self.options;
        match &*name.to_ascii_lowercase() {
            "v" | "version" => self.job = Job::Version,
            "help" => self.job = Job::Help,
            "prefix" | "gprefix" => options.global_affixes.prefix = Some(value()?.into()),
            "postfix" | "gpostfix" => options.global_affixes.suffix = Some(value()?.into()),
            "lprefix" => options.local_affixes.prefix = Some(value()?.into()),
            "lpostfix" => options.local_affixes.suffix = Some(value()?.into()),
            "include" => options.macros.prelude.push(Prelude::Include(value()?)),
            "before" => options.macros.prelude.push(Prelude::Line(value()?)),
            "pragma" => options.macros.prelude.push(Prelude::Pragma(value()?)),
            "no-line" => options.macros.ignores_line_markers = true,
            limit if let Some(limit) = limit.strip_prefix("limit-") => {
                options.macros.prelude.push(Prelude::Pragma(format!("limit {limit} {}", value()?)));
            }
            // The output is always reproducible, and never left half written.
            "reproducible" | "keep-all" | "abort-on-panic" => {}
            _ => return Err(unknown(&format!("-{option}"))),
        }
        Ok(())
    }
}
