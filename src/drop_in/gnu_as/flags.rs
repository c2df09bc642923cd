//! The command line of GNU as. Long options start with one dash or two.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use tenon_driver::{Architecture, Compression, GnuOptions, GnuRequest, Options, StabsStyle, Stack};
use tenon_source::{Diagnostic, nearest};

pub struct Call {
    pub sources: Vec<PathBuf>,
    pub output: PathBuf,
    pub listing: Option<PathBuf>,
    pub dependencies: Option<PathBuf>,
    pub options: Options,
    pub request: GnuRequest,
    pub warnings: Warnings,
    pub is_verbose: bool,
    pub wants_version: bool,
    pub wants_help: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Warnings {
    Shown,
    Silent,
    Fatal,
}

type Switch = fn(&mut Call);

/// Options as they are written in full, less their dashes.
const SWITCHES: &[(&str, Switch)] = &[
    ("64", |call| call.request.source.architecture = Architecture::X86_64),
    ("32", |call| call.request.source.architecture = Architecture::X86),
    ("x32", |call| call.request.source.architecture = Architecture::X32),
    ("noexecstack", |call| call.request.source.stack = Some(Stack::NotExecutable)),
    ("execstack", |call| call.request.source.stack = Some(Stack::Executable)),
    ("gdwarf-5", |call| describe_source(call, 5)),
    ("gdwarf-4", |call| describe_source(call, 4)),
    ("gdwarf-3", |call| describe_source(call, 3)),
    ("gdwarf-2 gdwarf2 g gen-debug", |call| describe_source(call, 2)),
    ("gstabs", |call| describe_in_stabs(call, StabsStyle::Plain)),
    ("gstabs+", |call| describe_in_stabs(call, StabsStyle::Gnu)),
    ("gdwarf-cie-version=1", |call| call.request.source.cie_version = 1),
    ("gdwarf-cie-version=3", |call| call.request.source.cie_version = 3),
    ("gdwarf-cie-version=4", |call| call.request.source.cie_version = 4),
    (
        "compress-debug-sections compress-debug-sections=zlib compress-debug-sections=zlib-gabi",
        |call| {
            call.request.compression = Compression::Zlib;
        },
    ),
    ("compress-debug-sections=zlib-gnu", |call| call.request.compression = Compression::ZlibGnu),
    ("compress-debug-sections=none nocompress-debug-sections", |call| {
        call.request.compression = Compression::None
    }),
    ("L keep-locals", |call| call.request.source.keep_locals = true),
    ("alternate", |call| call.request.source.alternate_macros = true),
    ("msyntax=intel", |call| call.request.source.intel_syntax = true),
    ("msyntax=att", |call| call.request.source.intel_syntax = false),
    ("mmnemonic=intel", |call| call.request.source.intel_mnemonics = true),
    ("mmnemonic=att", |call| call.request.source.intel_mnemonics = false),
    ("mnaked-reg", |call| call.request.source.bare_registers = true),
    ("mindex-reg", |call| call.request.source.index_registers = true),
    ("mshared", |call| call.request.source.preemptible = true),
    ("mrelax-relocations=yes", |call| call.request.source.relax_got = true),
    ("mrelax-relocations=no", |call| call.request.source.relax_got = false),
    ("W no-warn", |call| call.warnings = Warnings::Silent),
    ("warn", |call| call.warnings = Warnings::Shown),
    ("fatal-warnings", |call| call.warnings = Warnings::Fatal),
    ("v V verbose", |call| call.is_verbose = true),
    ("version", |call| call.wants_version = true),
    ("help target-help", |call| call.wants_help = true),
    // These ask for what tenon does anyway, or for nothing that shows in an object.
    (
        "Qy Qn k q s w X D f J O0 mamd64 reduce-memory-overheads no-pad-sections size-check=error",
        |_| {},
    ),
    (
        "elf-stt-common=no generate-missing-build-notes=no mx86-used-note=no multibyte-handling=allow",
        |_| {},
    ),
    (
        "divide msse-check=none moperand-check=warning momit-lock-prefix=no mfence-as-lock-add=no",
        |_| {},
    ),
    (
        "mavxscalar=128 mvexwig=0 mevexlig=128 mevexwig=0 mevexrcig=rne malign-branch-boundary=0",
        |_| {},
    ),
];

type Setter = fn(&mut Call, OsString) -> Result<(), Diagnostic>;

/// Options that take a value: the next argument, or what follows `=` or a single letter.
const SETTERS: &[(&str, Setter)] = &[
    ("defsym", |call, value| pair(&value).map(|pair| call.request.source.definitions.push(pair))),
    ("debug-prefix-map", |call, value| {
        pair(&value).map(|(old, new)| call.request.source.prefix_map.push((old.into(), new.into())))
    }),
    ("MD", |call, value| set(&mut call.dependencies, Some(value.into()))),
    ("march", |call, value| {
        set(&mut call.request.source.processor, Some(value.to_string_lossy().into()))
    }),
    ("mtune", |call, value| {
        set(&mut call.request.source.tuning, Some(value.to_string_lossy().into()))
    }),
    ("hash-size", |_, _| Ok(())),
    ("listing-lhs-width", |_, _| Ok(())),
    ("listing-lhs-width2", |_, _| Ok(())),
    ("listing-rhs-width", |_, _| Ok(())),
    ("listing-cont-lines", |_, _| Ok(())),
    ("o", |call, value| set(&mut call.output, value.into())),
    ("I", |call, value| {
        call.options.include_folders.push(value.into());
        Ok(())
    }),
];

fn set<T>(place: &mut T, value: T) -> Result<(), Diagnostic> {
    *place = value;
    Ok(())
}

fn describe_source(call: &mut Call, version: u8) {
    (call.request.source.debug_info, call.request.source.dwarf_version) = (true, version);
    call.request.source.stabs = None;
}

fn describe_in_stabs(call: &mut Call, style: StabsStyle) {
    (call.request.source.debug_info, call.request.source.stabs) = (false, Some(style));
}

fn pair(value: &OsStr) -> Result<(String, String), Diagnostic> {
    let pair = value.to_str().and_then(|value| value.split_once('='));
    let error = || Diagnostic::error(format!("expected NAME=VALUE, not {}", value.display()));
    pair.map(|(name, value)| (name.into(), value.into())).ok_or_else(error)
}

pub fn parse(arguments: Vec<OsString>) -> Result<Call, Diagnostic> {
    let mut call = Call {
        sources: Vec::new(),
        output: "a.out".into(),
        listing: None,
        dependencies: None,
        options: Options::default(),
        request: GnuRequest {
            source: GnuOptions::new(Architecture::X86_64),
            compression: Compression::None,
        },
        warnings: Warnings::Shown,
        is_verbose: false,
        wants_version: false,
        wants_help: false,
    };
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        match argument.as_encoded_bytes() {
            b"-" | b"--" => call.sources.push("-".into()),
            [b'-', ..] => option(&mut call, &argument, &mut arguments)?,
            _ => call.sources.push(argument.into()),
        }
    }
    if call.sources.is_empty() {
        call.sources.push("-".into());
    }
    call.request.source.keep_statements = call.listing.is_some();
    Ok(call)
}

fn option(
    call: &mut Call,
    argument: &OsStr,
    rest: &mut impl Iterator<Item = OsString>,
) -> Result<(), Diagnostic> {
    let written = argument
        .to_str()
        .ok_or_else(|| Diagnostic::error(format!("{} is not UTF-8", argument.display())))?;
    let (is_long, name) =
        written.strip_prefix("--").map_or((false, &written[1..]), |name| (true, name));
    if let Some((_, switch)) =
        SWITCHES.iter().find(|row| row.0.split(' ').any(|known| known == name))
    {
        switch(call);
        return Ok(());
    }
    for &(known, setter) in SETTERS {
        let value = match name.strip_prefix(known) {
            Some("") => {
                rest.next().ok_or_else(|| Diagnostic::error(format!("{written} needs a value")))?
            }
            Some(joined) if known.len() == 1 && !is_long => joined.into(),
            Some(joined) if let Some(value) = joined.strip_prefix('=') => value.into(),
            _ => continue,
        };
        return setter(call, value);
    }
    let (letters, file) = name.split_once('=').unwrap_or((name, "-"));
    if letters
        .strip_prefix('a')
        .is_some_and(|letters| letters.chars().all(|c| "cdghlmns".contains(c)))
    {
        return set(&mut call.listing, Some(file.into()));
    }
    let known =
        SWITCHES.iter().flat_map(|row| row.0.split(' ')).chain(SETTERS.iter().map(|row| row.0));
    let guess = nearest(name.as_bytes(), known.map(str::as_bytes).filter(|known| known.len() > 3));
    Err(Diagnostic::error(format!("tenon as does not support {written}"))
        .did_you_mean(guess.map(|guess| format!("--{guess}"))))
}
