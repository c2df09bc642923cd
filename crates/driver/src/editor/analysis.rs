//! One program as it stands at one moment.

use std::cell::OnceCell;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use tenon_source::{Diagnostic, Origin, Severity, SourceFile, Sources, Span, Text};

use super::built::Built;
use super::{Index, Language};
use crate::{Files, Input, Options, Session};

/// Bytes of a file.
#[derive(Clone)]
pub struct Place {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Place {
    pub fn of(span: Span, sources: &Sources) -> Option<Place> {
        sources.file(span).map(|file| Place { file: file.clone(), range: file.range(span) })
    }

    /// Where `span` is or, if it came out of macros, the outermost call.
    pub fn outside_macros(span: Span, sources: &Sources) -> Option<Place> {
        Place::of(sources.calls(span).last().map_or(span, |(_, call)| call), sources)
    }

    /// Where `span` is or, if it came out of a macro, its line in that macro's body.
    pub fn as_written(mut span: Span, sources: &Sources) -> Option<Place> {
        let mut lines = None;
        loop {
            let Place { file, range } = Place::of(span, sources)?;
            let line = file.line_index(range.start) + lines.unwrap_or(0);
            let Origin::Expansion { body, .. } = file.origin else {
                let range = if lines.is_some() { file.line_range(line) } else { range };
                return Some(Place { file, range });
            };
            (span, lines) = (body, Some(line));
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.file.text[self.range.clone()]
    }

    /// The whole line on which it starts.
    pub fn line(&self) -> Place {
        let range = self.file.line_range(self.file.line_index(self.range.start));
        Place { file: self.file.clone(), range }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = Path::new(&self.file.name).file_name().unwrap_or_default().display();
        write!(f, "{name}:{}", self.file.line_index(self.range.start) + 1)
    }
}

pub struct Analysis {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub(super) path: PathBuf,
    /// With the project's settings in them.
    pub(super) options: Options,
    main: Option<(Arc<SourceFile>, Language)>,
    index: OnceCell<Option<Index>>,
    pub(super) built: OnceCell<Option<Built>>,
}

impl Analysis {
    /// Checks a source or a test script. `likely` is its language if nothing else tells.
    pub fn new(
        path: &Path,
        options: &Options,
        likely: Option<Language>,
        files: &mut dyn Files,
    ) -> Analysis {
        let mut session = Session::new(options, files);
        let mut main = None;
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tst")) {
            session.check_script(path);
        } else if path.file_name().is_some_and(|name| name == crate::PROJECT_FILE) {
            session.check_project(path);
        } else if let Some(input) = session.open_likely(path, likely) {
            // A file that has only just been made has no mistakes yet.
            if !input.file.text.trim_ascii().is_empty() {
                session.check(&input);
            }
            main = session.language(&input).map(|language| (input.file, language));
        }
        Analysis {
            diagnostics: session.diagnostics.take(),
            path: path.into(),
            options: Options { reads_project: false, ..(*session.options).clone() },
            sources: session.sources,
            main,
            index: OnceCell::new(),
            built: OnceCell::new(),
        }
    }

    pub fn language(&self) -> Option<Language> {
        self.main.as_ref().map(|main| main.1)
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// The names of the source, and of the files that it includes.
    pub fn index(&self) -> Option<&Index> {
        let make = || {
            let (main, language) = self.main.clone()?;
            let mut numbers = HashMap::from_iter([(main.name.clone(), 0)]);
            let mut files = vec![(main, None)];
            for file in self.sources.files() {
                let includer = match file.origin {
                    _ if numbers.contains_key(&file.name) => continue,
                    Origin::Include(span) => Place::outside_macros(span, &self.sources)
                        .and_then(|at| Some((*numbers.get(&at.file.name)?, at.range.start))),
                    Origin::Input if file.name.starts_with('<') => None,
                    _ => continue,
                };
                numbers.insert(file.name.clone(), files.len());
                files.push((file.clone(), includer));
            }
            Some(Index::new(language, files))
        };
        self.index.get_or_init(make).as_ref()
    }

    /// Does a job on the program as it would be if some of its files had other `texts`.
    pub(super) fn with_texts<T>(
        &self,
        texts: &HashMap<String, Vec<u8>>,
        files: &mut dyn Files,
        job: impl FnOnce(Session, Input) -> Option<T>,
    ) -> Option<T> {
        let mut files = Overlay { texts, files };
        let options = Options { debug_info: false, ..self.language()?.named_in(&self.options) };
        let mut session = Session::new(&options, &mut files);
        let input = session.open(&self.path)?;
        job(session, input)
    }
}

impl Session<'_> {
    fn open_likely(&mut self, path: &Path, likely: Option<Language>) -> Option<Input> {
        let file = self.open_source(path)?;
        let options = self.settled(&file)?;
        let kind = crate::identify::identify(&file, &options).map(|kind| (kind, options.clone()));
        let kind = kind.or_else(|error| {
            let is_named = options.cpu.is_some() || options.syntax.is_some();
            let likely = likely.filter(|_| !is_named).ok_or(error)?;
            let options = Arc::new(likely.named_in(&options));
            crate::identify::identify(&file, &options).map(|kind| (kind, options))
        });
        let input = kind.and_then(|(kind, options)| self.input(file, kind, options));
        self.diagnostics.report(input).inspect(|input| self.adopt(input))
    }
}

pub(super) struct Overlay<'a> {
    pub texts: &'a HashMap<String, Vec<u8>>,
    pub files: &'a mut dyn Files,
}

impl Files for Overlay<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        match self.texts.get(&*path.to_string_lossy()) {
            Some(text) => Ok(Text::exact(text.clone())),
            None => self.files.read(path),
        }
    }

    fn working_folder(&self) -> PathBuf {
        self.files.working_folder()
    }
}
