//! Reads GNU ld's command line.
//!
//! A long flag takes one dash or two, and its value after `=` or as the next word. A one-letter
//! flag takes its value joined or as the next word. So `-entry` is a flag of its own and not
//! `-e ntry`, which is why no general flag lexer serves. A long flag may be cut short, as long as
//! no other starts the same way.

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use tenon_source::{Diagnostic, nearest};

use super::flags::{FLAGS, Flag, Takes};
use super::{Input, Mode, Options, Source};

pub const USUAL_OUTPUT: &str = "a.out";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Request {
    #[default]
    Link,
    /// Print the version, and then link if there are inputs.
    VersionAndLink,
    /// The same, with the machines and the folders that it knows.
    DetailsAndLink,
    Version,
    Help,
    Format,
}

/// A whole command line: the link, and what the command is to do around it.
#[derive(Default)]
pub struct Call {
    pub request: Request,
    pub options: Options,
    /// If none is given, a script may name one.
    pub output: Option<PathBuf>,
    pub map: Option<PathBuf>,
    pub dependency_file: Option<PathBuf>,
    pub threads: Option<NonZero<usize>>,
    pub warnings: Vec<Diagnostic>,
    pub(super) default_script: Option<PathBuf>,
    pub(super) mode: Mode,
    pub(super) saved_modes: Vec<Mode>,
}

impl Call {
    /// Reads the words after the command's name, with any `@file` expanded already.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Call, Diagnostic> {
        let mut call = Call::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if word.as_encoded_bytes().starts_with(b"-") && word.len() > 1 {
                call.flag(&word, &mut words)?;
            } else {
                call.add(Source::Path(word.into()));
            }
            if matches!(call.request, Request::Version | Request::Help) {
                break;
            }
        }
        let is_script = |input: &Input| matches!(input.source, Source::Script(_));
        if let Some(path) = call.default_script.take()
            && !call.options.inputs.iter().any(is_script)
        {
            call.add(Source::Script(path));
        }
        let name = call.output.as_deref().and_then(Path::file_name);
        call.options.name = name.map_or(USUAL_OUTPUT.into(), |name| name.to_string_lossy().into());
        Ok(call)
    }

    pub(super) fn add(&mut self, source: Source) {
        self.options.inputs.push(Input { source, mode: self.mode });
    }

    fn flag(
        &mut self,
        word: &OsStr,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<(), Diagnostic> {
        let shown = word.display();
        let (flag, joined) = find(word.as_encoded_bytes()).ok_or_else(|| unknown(word))?;
        let joined = joined.map(|start| tail(word, start));
        let result = match (flag.takes, joined) {
            (Takes::Nothing(set), None) => {
                set(self);
                Ok(())
            }
            (Takes::Nothing(_), Some(_)) => Err("it takes no value".into()),
            (Takes::Value(_, set) | Takes::Optional(_, set), Some(value)) => set(self, value),
            (Takes::Optional(_, set), None) => set(self, OsString::new()),
            (Takes::Value(name, set), None) => {
                rest.next().ok_or(format!("{name} must follow it")).and_then(|next| set(self, next))
            }
        };
        result.map_err(|reason| Diagnostic::error(format!("cannot use {shown}: {reason}")))
    }
}

/// The flag that `word` is, and where in the word its value starts.
fn find(word: &[u8]) -> Option<(&'static Flag, Option<usize>)> {
    let named = |name: &[u8]| {
        FLAGS.iter().find(|flag| flag.names.iter().any(|known| known.as_bytes() == name))
    };
    let dashes = if word.starts_with(b"--") { 2 } else { 1 };
    let equals = memchr::memchr(b'=', word);
    let name = &word[dashes..equals.unwrap_or(word.len())];
    // With one dash, whatever starts with `o` names the output: `-omagic` writes `magic`.
    let may_be_long = name.len() > 1 && (dashes == 2 || name[0] != b'o');
    let long = |flag| (flag, equals.map(|at| at + 1));
    if let Some(flag) = may_be_long.then(|| named(name)).flatten() {
        return Some(long(flag));
    }
    // No symbol has a dash, so `-export-dyn` is not `-e xport-dyn`.
    let is_no_symbol = matches!(word[1], b'e' | b'u') && name.contains(&b'-');
    match named(&word[1..2]) {
        Some(flag) if word.len() == 2 => Some((flag, None)),
        Some(flag) if !is_no_symbol && !matches!(flag.takes, Takes::Nothing(_)) => {
            Some((flag, Some(2)))
        }
        _ => abbreviated(name).filter(|_| may_be_long).map(long),
    }
}

/// The only flag whose name starts so.
fn abbreviated(start: &[u8]) -> Option<&'static Flag> {
    let mut flags = FLAGS
        .iter()
        .filter(|flag| flag.names.iter().any(|name| name.as_bytes().starts_with(start)));
    flags.next().filter(|_| flags.next().is_none())
}

#[cfg(unix)]
fn tail(word: &OsStr, start: usize) -> OsString {
    use std::os::unix::ffi::OsStrExt;
    OsStr::from_bytes(&word.as_bytes()[start..]).into()
}

#[cfg(not(unix))]
fn tail(word: &OsStr, start: usize) -> OsString {
    word.to_string_lossy()[start..].into()
}

fn unknown(word: &OsStr) -> Diagnostic {
    let word = word.to_string_lossy();
    let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
    let known = FLAGS.iter().flat_map(|flag| flag.names).map(|name| name.as_bytes());
    let guess = nearest(name.as_bytes(), known.filter(|name| name.len() > 1));
    Diagnostic::error(format!("unrecognized option '{word}'"))
        .did_you_mean(guess.map(|name| format!("--{name}")))
}
