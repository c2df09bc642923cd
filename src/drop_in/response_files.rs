//! `@file` arguments, as the GNU tools read them.

use std::ffi::OsString;
use std::fs;

use tenon_source::{Diagnostic, Text};

use crate::inputs::Inputs;

/// How many `@file`s one command reads, so that one that names itself comes to an end.
const MOST_FILES: usize = 2000;

/// Replaces each `@file` by the words in that file. One that cannot be read stays as it is.
pub fn expand(
    arguments: impl DoubleEndedIterator<Item = OsString>,
    inputs: &mut Inputs,
) -> Result<Vec<OsString>, Diagnostic> {
    let (mut waiting, mut expanded): (Vec<_>, _) = (arguments.rev().collect(), Vec::new());
    let mut files = 0;
    while let Some(argument) = waiting.pop() {
        let path = argument.to_str().and_then(|argument| argument.strip_prefix('@'));
        let Some((path, saved)) = path.and_then(|path| Some((path, fs::read(path).ok()?))) else {
            expanded.push(argument);
            continue;
        };
        fs::metadata(path).iter().for_each(|found| inputs.remember(path.as_ref(), found));
        files += 1;
        if files > MOST_FILES {
            return Err(Diagnostic::error(format!(
                "@{path} leads to more than {MOST_FILES} files of arguments"
            )));
        }
        let text = Text::decode(saved);
        let text =
            str::from_utf8(&text).map_err(|_| Diagnostic::error(format!("{path} is not UTF-8")))?;
        waiting.extend(words(text).into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

/// White space sets words apart, except in quotes of either kind or after a backslash.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        if quote.is_none() && c.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match c {
            '\\' => word.extend(characters.next()),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => word.push(c),
        }
    }
    words.extend(word);
    words
}
