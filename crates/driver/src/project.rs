//! `tenon.toml`: what the flags would say about the sources beside it and below it.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Text, nearest};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::files::unreadable;
use crate::identify::named;
use crate::{Cpu, Format, Options, Session, Syntax};

pub const PROJECT_FILE: &str = "tenon.toml";

const KEYS: [&str; 6] = ["machine", "syntax", "format", "include", "define", "files"];

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

type Value<'a> = Spanned<DeValue<'a>>;

/// One file's tables: that for all sources, and then those for patterns, in their order.
pub(crate) struct Project {
    folder: PathBuf,
    tables: Vec<(Option<Pattern>, Options)>,
    is_sound: bool,
}

impl Session<'_> {
    /// The options for a file: the flags, and for what they leave open the nearest project's word.
    pub(crate) fn settled(&mut self, file: &SourceFile) -> Option<Arc<Options>> {
        let mut options = self.flags.clone();
        if !options.reads_project || file.name == crate::session::STANDARD_INPUT {
            return Some(options.into());
        }
        let path = normalised(&self.files.working_folder().join(&file.name));
        let Some(project) = path.ancestors().skip(1).find_map(|folder| self.project_in(folder))
        else {
            return Some(options.into());
        };
        let inside = path.strip_prefix(&project.folder).unwrap_or(&path);
        for (pattern, table) in project.tables.iter().rev() {
            if pattern.as_ref().is_none_or(|pattern| pattern.matches_path_with(inside, MATCHING)) {
                options.fill_from(table);
            }
        }
        project.is_sound.then(|| options.into())
    }

    /// Reports what is wrong with a `tenon.toml`.
    pub(crate) fn check_project(&mut self, path: &Path) {
        self.project_in(path.parent().unwrap_or(path));
    }

    fn project_in(&mut self, folder: &Path) -> Option<Arc<Project>> {
        if let Some(known) = self.projects.iter().find(|project| project.folder == folder) {
            return Some(known.clone());
        }
        // Paths are kept as short as the user's own would be.
        let near = folder.strip_prefix(self.files.working_folder()).unwrap_or(folder);
        let path = near.join(PROJECT_FILE);
        let file = match self.files.read(&path) {
            Ok(text) => self.sources.add(path.to_string_lossy(), Text::decode(text), Origin::Input),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return None;
            }
            Err(error) => Err(unreadable(&path, &error)),
        };
        let mut mistakes = Diagnostics::default();
        let tables = mistakes
            .report(file)
            .map(|file| Reader { file: &file, folder: near, mistakes: &mut mistakes }.tables());
        let (tables, is_sound) = (tables.unwrap_or_default(), !mistakes.has_errors());
        self.diagnostics.append(mistakes);
        Some(
            self.projects
                .push_mut(Arc::new(Project { folder: folder.into(), tables, is_sound }))
                .clone(),
        )
    }
}

impl Options {
    /// Takes from `weaker` what is not said here. If that is for another family of machines,
    /// none of it applies.
    fn fill_from(&mut self, weaker: &Options) {
        let family = |options| named(options).ok().flatten();
        if family(self).zip(family(weaker)).is_some_and(|(own, other)| own != other) {
            return;
        }
        (self.cpu, self.syntax) = (self.cpu.or(weaker.cpu), self.syntax.or(weaker.syntax));
        self.format = self.format.or(weaker.format);
        self.include_folders.extend(weaker.include_folders.iter().cloned());
        let is_new =
            |(name, _): &&(String, String)| self.definitions.iter().all(|it| it.0 != *name);
        let new: Vec<_> = weaker.definitions.iter().filter(is_new).cloned().collect();
        self.definitions.splice(..0, new);
    }
}

/// The same path with no `.` or `..` in it, by its text alone.
pub fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match (part, plain.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

struct Reader<'a> {
    file: &'a SourceFile,
    folder: &'a Path,
    mistakes: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn tables(&mut self) -> Vec<(Option<Pattern>, Options)> {
        let file = self.file;
        let text = str::from_utf8(&file.text).map_err(|error| {
            self.error(error.valid_up_to()..error.valid_up_to() + 1, "this is not UTF-8")
        });
        let whole = text.and_then(|text| {
            DeTable::parse(text)
                .map_err(|error| self.error(error.span().unwrap_or(0..0), error.message()))
        });
        let Some(whole) = self.mistakes.report(whole) else { return Vec::new() };
        let mut tables = vec![(None, self.settings(whole.get_ref(), &KEYS))];
        let patterns = whole.get_ref().get("files").map(|files| self.table(files));
        for (key, value) in
            patterns.and_then(|it| self.mistakes.report(it)).into_iter().flat_map(in_order)
        {
            let pattern = Pattern::new(key.get_ref().trim_start_matches("./")).map_err(|error| {
                self.error(key.span(), format!("this is no pattern: {}", error.msg))
            });
            let both = pattern.and_then(|pattern| Ok((pattern, self.table(value)?)));
            if let Some((pattern, table)) = self.mistakes.report(both) {
                tables.push((Some(pattern), self.settings(table, &KEYS[..KEYS.len() - 1])));
            }
        }
        tables
    }

    fn settings(&mut self, table: &DeTable, keys: &[&str]) -> Options {
        let mut options = Options::default();
        for (key, value) in in_order(table) {
            let set = match &**key.get_ref() {
                "machine" => self.choice(value, Cpu::NAMED).map(|it| options.cpu = Some(it)),
                "syntax" => self.choice(value, Syntax::NAMED).map(|it| options.syntax = Some(it)),
                "format" => self.choice(value, Format::NAMED).map(|it| options.format = Some(it)),
                "include" => self.folders(value).map(|it| options.include_folders = it),
                "define" => self.definitions(value).map(|it| options.definitions = it),
                known if keys.contains(&known) => Ok(()),
                unknown => Err(self.unknown(key.span(), unknown, "key", keys)),
            };
            let set = set.and_then(|()| match (options.cpu, options.syntax) {
                (Some(cpu), Some(syntax)) if named(&options).is_err() => {
                    options.syntax = None;
                    Err(self.error(
                        value.span(),
                        format!("{cpu} is not written in the syntax {syntax}"),
                    ))
                }
                _ => Ok(()),
            });
            self.mistakes.report(set);
        }
        options
    }

    fn choice<T: Copy>(&self, value: &Value, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let name =
            value.get_ref().as_str().ok_or_else(|| self.expected(value, "a name in quotes"))?;
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        let found = choices.iter().find(|choice| choice.0 == name);
        found
            .map(|choice| choice.1)
            .ok_or_else(|| self.unknown(value.span(), name, "choice", &names))
    }

    fn folders(&self, value: &Value) -> Result<Vec<PathBuf>, Diagnostic> {
        let wanted = r#"a list of folders, such as ["src", "include"]"#;
        let folder = |item: &Value| {
            let name = item.get_ref().as_str().ok_or_else(|| self.expected(item, wanted))?;
            Ok(self.folder.join(if name.is_empty() { "." } else { name }))
        };
        value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.expected(value, wanted))?
            .iter()
            .map(folder)
            .collect()
    }

    fn definitions(&self, value: &Value) -> Result<Vec<(String, String)>, Diagnostic> {
        let definition = |(name, value): (&Spanned<DeString>, &Value)| {
            let text = match value.get_ref() {
                _ if name.get_ref().is_empty()
                    || name.get_ref().contains(|c: char| c == '=' || c <= ' ') =>
                {
                    return Err(self.error(name.span(), "this cannot be a name"));
                }
                DeValue::String(text) if !text.contains(['\n', '\r']) => Some(text.to_string()),
                DeValue::Integer(it) => {
                    i128::from_str_radix(it.as_str(), it.radix()).ok().map(|it| it.to_string())
                }
                _ => None,
            };
            let text = text.ok_or_else(|| {
                self.expected(value, "a whole number, or a line of text in quotes")
            })?;
            Ok((name.get_ref().to_string(), text))
        };
        in_order(self.table(value)?).into_iter().map(definition).collect()
    }

    fn table<'t>(&self, value: &'t Value<'t>) -> Result<&'t DeTable<'t>, Diagnostic> {
        value.get_ref().as_table().ok_or_else(|| self.expected(value, "a table"))
    }

    fn expected(&self, value: &Value, wanted: &str) -> Diagnostic {
        self.error(value.span(), format!("expected {wanted}"))
    }

    fn unknown(&self, at: Range<usize>, given: &str, what: &str, known: &[&str]) -> Diagnostic {
        let error = self.error(
            at,
            format!("there is no {what} {} here", tenon_source::shown(given.as_bytes())),
        );
        match nearest(given.as_bytes(), known.iter().map(|name| name.as_bytes())) {
            None => error.help(format!("there are {}", known.join(", "))),
            guess => error.did_you_mean(guess),
        }
    }

    fn error(&self, at: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.file.span(at))
    }
}

/// The entries of a table as they are written.
fn in_order<'a, 't>(table: &'a DeTable<'t>) -> Vec<(&'a Spanned<DeString<'t>>, &'a Value<'t>)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}
