//! Finds the files that `#include` and `$incbin` name.

use std::io::ErrorKind;

use tenon_source::{Diagnostic, Text, nearest};

use crate::{Context, library};

/// The path of a file that the file at `from` names. One that starts with `/` counts from the
/// working folder, above which none may climb.
pub(crate) fn resolve(from: &str, written: &str) -> Result<String, Diagnostic> {
    if written.starts_with(library::PREFIX) {
        return Ok(written.into());
    }
    let is_separator = |c| c == '/' || c == '\\';
    let mut parts: Vec<_> = from.split(is_separator).filter(|&part| part != ".").collect();
    parts.truncate(if written.starts_with(is_separator) {
        0
    } else {
        parts.len().saturating_sub(1)
    });
    let mut steps =
        written.split(is_separator).filter(|step| !matches!(*step, "" | ".")).peekable();
    if steps.peek().is_none() {
        return Err(Diagnostic::error("this names no file"));
    }
    for step in steps {
        match parts.last() {
            _ if step != ".." => parts.push(step),
            None | Some(&"") => {
                let error = Diagnostic::error(format!("{written} lies above the working folder"));
                return Err(error.help("run tenon from a folder that holds both files"));
            }
            Some(&"..") => parts.push(step),
            Some(_) => _ = parts.pop(),
        }
    }
    Ok(parts.join("/"))
}

impl Context<'_> {
    /// Reads the file at `path`, or else the one that `written` names in a folder of `-I`.
    pub(crate) fn find(&mut self, path: &str, written: &str) -> Result<(String, Text), Diagnostic> {
        let missing = || Diagnostic::error(format!("cannot find {path}"));
        if let Some(name) = path.strip_prefix(library::PREFIX) {
            let guess = || nearest(name.as_bytes(), library::paths().map(str::as_bytes));
            let guess = || guess().map(|name| format!("{}{name}", library::PREFIX));
            let text = library::find(name).ok_or_else(|| missing().did_you_mean(guess()))?;
            return Ok((path.into(), Text::exact(text)));
        }
        let others =
            self.options.include_folders.iter().map(|folder| format!("{folder}/{written}"));
        for path in [path.to_owned()].into_iter().chain(others) {
            match self.host.read(&path) {
                Ok(text) => return Ok((path, text)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    return Err(Diagnostic::error(format!("cannot read {path}: {error}")));
                }
            }
        }
        Err(missing())
    }
}
