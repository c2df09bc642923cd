//! The command line of customasm: groups of arguments parted by `--`, each of which asks for one
//! output. Sources and all other options may stand in any group.

use std::ffi::OsString;
use std::path::PathBuf;

use anstream::ColorChoice;
use getopts::Matches;
use tenon_driver::rule_syntax::{Format, Legacy, Options};
use tenon_source::Diagnostic;

#[derive(Default)]
pub struct Call {
    pub sources: Vec<PathBuf>,
    pub outputs: Vec<Output>,
    pub options: Options,
    pub colour: Option<ColorChoice>,
    pub is_quiet: bool,
    pub wants_help: bool,
    pub wants_version: bool,
}

pub struct Output {
    pub format: Format,
    pub is_printed: bool,
    pub path: Option<PathBuf>,
}

pub fn parse(arguments: &[OsString]) -> Result<Call, Diagnostic> {
    let mut known = getopts::Options::new();
    known.optopt("f", "format", "", "").optmulti("d", "define", "", "");
    for (short, long) in [("o", "output"), ("t", "iters"), ("", "color"), ("", "legacy")] {
        known.optflagopt(short, long, "", "");
    }
    for (short, long) in [("p", "print"), ("q", "quiet"), ("v", "version"), ("h", "help")] {
        known.optflag(short, long, "");
    }
    // These show or switch off parts of customasm that tenon does not have.
    for long in ["debug-iters", "debug-no-optimize-static", "debug-no-optimize-matcher"] {
        known.optflag("", long, "");
    }
    let mut call = Call::default();
    call.options.legacy = Legacy::Off;
    for group in arguments.split(|argument| argument == "--") {
        let refusal = |failure: getopts::Fail| {
            Diagnostic::error(failure.to_string()).help("customasm -h lists the options")
        };
        call.add(known.parse(group).map_err(refusal)?)?;
    }
    Ok(call)
}

impl Call {
    fn add(&mut self, group: Matches) -> Result<(), Diagnostic> {
        let is_printed = group.opt_present("print");
        let usual = if is_printed { "annotated" } else { "binary" };
        let format = Format::parse(group.opt_str("format").as_deref().unwrap_or(usual))?;
        self.options.keeps_pieces |= format.needs_pieces();
        self.outputs.push(Output { format, is_printed, path: group.opt_str("o").map(Into::into) });

        self.is_quiet |= group.opt_present("quiet");
        self.wants_help |= group.opt_present("help");
        self.wants_version |= group.opt_present("version");
        for definition in group.opt_strs("define") {
            let (name, value) = definition.split_once('=').unwrap_or((&definition, "true"));
            self.options.definitions.push((name.into(), value.into()));
        }
        if let Some(is_on) = switch(&group, "legacy")? {
            self.options.legacy = if is_on { Legacy::On } else { Legacy::Off };
        }
        if let Some(is_on) = switch(&group, "color")? {
            self.colour = Some(if is_on { ColorChoice::Always } else { ColorChoice::Never });
        }
        // It sets no limit, since tenon goes on until the layout settles or repeats.
        if let Some(Ok(0) | Err(_)) = group.opt_str("iters").map(|text| text.parse::<u64>()) {
            return Err(Diagnostic::error("--iters takes a number above 0"));
        }
        self.sources.extend(group.free.into_iter().map(PathBuf::from));
        Ok(())
    }
}

fn switch(group: &Matches, name: &str) -> Result<Option<bool>, Diagnostic> {
    match group.opt_default(name, "on").as_deref() {
        None => Ok(None),
        Some("on") => Ok(Some(true)),
        Some("off") => Ok(Some(false)),
        Some(other) => Err(Diagnostic::error(format!("--{name} is on or off, not {other}"))),
    }
}
