//! The programs that the open files are parts of.
//!
//! A file that another includes is checked as a part of that one, since alone it may lack its
//! macros and its machine. A program is kept until something that it has read changes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;
use tenon_driver::editor::{Analysis, Language, Place};
use tenon_driver::{Options, PROJECT_FILE};
use tenon_source::SourceFile;

use crate::documents::{Documents, Key, Reads, View};
use crate::neighbours::{Neighbours, Search, is_named_as_a_source};
use crate::positions::{BYTE_ORDER_MARK, Ruler, line_starts};
use crate::uri;

/// How many files that seem to include one are assembled to see whether they do.
const MOST_TRIES: usize = 8;

pub struct Program {
    pub path: PathBuf,
    pub analysis: Analysis,
    reads: Reads,
    folders: Vec<PathBuf>,
    /// By name, those of each file that a position has been wanted in.
    line_starts: RefCell<HashMap<String, Rc<[usize]>>>,
}

impl Program {
    fn depends_on(&self, key: &Key) -> bool {
        self.reads.tried.contains(key)
    }

    /// Gives nothing for a file that comes with tenon.
    pub fn whereabouts(&self, file: &SourceFile) -> Option<&(PathBuf, Key)> {
        self.reads.found.get(Path::new(&file.name))
    }

    pub fn key_of(&self, file: &SourceFile) -> Option<&Key> {
        self.whereabouts(file).map(|found| &found.1)
    }

    pub fn reads(&self, key: &Key) -> bool {
        self.analysis.sources.files().iter().any(|file| self.key_of(file) == Some(key))
    }

    /// The number that the index knows a file by.
    pub fn number_of(&self, key: &Key) -> Option<usize> {
        self.analysis.index()?.files().position(|file| self.key_of(file) == Some(key))
    }
}

#[derive(Default)]
pub struct Workspace {
    pub documents: Documents,
    /// Those that the editor has open as wholes.
    pub folders: Vec<PathBuf>,
    programs: HashMap<PathBuf, Rc<Program>>,
    /// For each open file, the main file of its program.
    mains: HashMap<Key, PathBuf>,
    neighbours: HashMap<(Vec<PathBuf>, Search), Rc<Neighbours>>,
}

impl Workspace {
    /// Forgets what rests on a file. Gives the open files that must be checked again.
    pub fn forget(&mut self, key: &Key) -> Vec<Key> {
        self.programs.retain(|_, program| !program.depends_on(key));
        let kept = |key: &Key| self.programs.get(self.mains.get(key)?);
        self.documents
            .keys()
            .filter(|key| kept(key).is_none_or(|it| !it.reads(key)))
            .cloned()
            .collect()
    }

    /// Forgets which files include which.
    pub fn forget_includes(&mut self) {
        (self.mains, self.neighbours) = Default::default();
    }

    /// Forgets all that came from the disk.
    pub fn forget_all(&mut self) {
        (self.programs, self.mains, self.neighbours) = Default::default();
    }

    /// Forgets what only references and renames have looked for.
    pub fn forget_search_by_content(&mut self) {
        self.neighbours.retain(|(_, search), _| *search != Search::ByContent);
    }

    /// Whether a change of this file or folder on the disk can change any diagnostics.
    pub fn rests_on(&self, path: &Path) -> bool {
        let changed = Key::of(path);
        let tried = self.programs.values().flat_map(|program| &program.reads.tried);
        let near = self.neighbours.values().flat_map(|it| &it.files).map(|file| &file.key);
        is_named_as_a_source(path) || tried.chain(near).any(|key| key.is_within(&changed))
    }

    /// The program that any file is a part of, whether or not it is open.
    pub fn program_at(&mut self, path: &Path, key: &Key) -> Rc<Program> {
        self.program_of(key).unwrap_or_else(|| {
            let main = self.choose_main(path, key);
            self.passing(main.as_deref().unwrap_or(path), None)
        })
    }

    /// The program that an open file is checked in.
    pub fn program_of(&mut self, key: &Key) -> Option<Rc<Program>> {
        let path = self.documents.get(key)?.path.clone();
        let main = self.mains.get(key).cloned().or_else(|| self.choose_main(&path, key));
        let program = main.as_ref().map(|main| self.program(main)).filter(|it| it.reads(key));
        let program = program.unwrap_or_else(|| self.program(&path));
        self.mains.extend(main.map(|main| (key.clone(), main)));
        let document = self.documents.get_mut(key)?;
        // The first letters of a new file say little.
        if document.text.trim_ascii().contains('\n') {
            document.language = program.analysis.language().or(document.language);
        }
        Some(program)
    }

    /// Gives nothing if files seem to include this one and none does, as any edit may change that.
    fn choose_main(&mut self, path: &Path, key: &Key) -> Option<PathBuf> {
        let neighbours = self.neighbours(path, Search::ByExtension);
        let mut includers = neighbours.includers(path);
        if includers.is_empty() {
            return Some(path.into());
        }
        includers.sort_by_cached_key(|it| {
            (neighbours.is_included(it), !self.documents.contains_key(&it.key))
        });
        let mut tried = includers.into_iter().take(MOST_TRIES).map(|includer| &*includer.path);
        tried.find(|main| self.program(main).reads(key)).map(Path::to_path_buf)
    }

    /// Every program of the project that reads a file, but the file by itself.
    pub fn programs_with(&mut self, path: &Path, key: &Key) -> Vec<Rc<Program>> {
        let neighbours = self.neighbours(path, Search::ByContent);
        let mut programs: Vec<Rc<Program>> = Vec::new();
        for includer in neighbours.includers(path) {
            if !programs.iter().any(|program| program.reads(&includer.key))
                || !neighbours.is_included(includer)
            {
                programs
                    .extend(Some(self.passing(&includer.path, None)).filter(|it| it.reads(key)));
            }
        }
        programs
    }

    fn program(&mut self, main: &Path) -> Rc<Program> {
        let likely = self.documents.get(&Key::of(main)).and_then(|document| document.language);
        let program = self.passing(main, likely);
        self.programs.entry(main.into()).or_insert(program).clone()
    }

    /// A program that is not kept, unless it is already.
    pub fn passing(&self, main: &Path, likely: Option<Language>) -> Rc<Program> {
        if let Some(known) = self.programs.get(main) {
            return known.clone();
        }
        let beside = main.parent().unwrap_or(main);
        let folders = [self.project_folder(main), Some(beside), self.open_folder(main)];
        let folders: Vec<_> = folders.into_iter().flatten().map(Path::to_path_buf).collect();
        let mut view =
            View { documents: &self.documents, folders: &folders, reads: Reads::default() };
        let options = Options { reads_project: true, ..Options::default() };
        let analysis = Analysis::new(main, &options, likely, &mut view);
        let (reads, line_starts) = (view.reads, RefCell::default());
        Rc::new(Program { path: main.into(), analysis, reads, folders, line_starts })
    }

    /// The files as a program sees them, for assembling it again.
    pub fn view<'a>(&'a self, program: &'a Program) -> View<'a> {
        View { documents: &self.documents, folders: &program.folders, reads: Reads::default() }
    }

    /// The sources of a file's project. With no project, those beside it and one folder up.
    pub fn neighbours(&mut self, path: &Path, search: Search) -> Rc<Neighbours> {
        let whole = self.project_folder(path).or(self.open_folder(path));
        let folders: Vec<_> = match whole {
            Some(folder) => vec![folder.into()],
            None => path.ancestors().skip(1).take(2).map(Path::to_path_buf).collect(),
        };
        let is_deep = whole.is_some();
        let find = |(folders, _): &(Vec<_>, _)| {
            Neighbours::find(folders, is_deep, search, &self.documents).into()
        };
        self.neighbours.entry((folders, search)).or_insert_with_key(find).clone()
    }

    fn project_folder<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().skip(1).find(|folder| folder.join(PROJECT_FILE).is_file())
    }

    fn open_folder<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().skip(1).find(|folder| self.folders.iter().any(|open| open == folder))
    }

    /// The editor's own spelling, if it has the file open.
    pub fn uri(&self, program: &Program, file: &SourceFile) -> Option<String> {
        let (path, key) = program.whereabouts(file)?;
        Some(self.documents.get(key).map_or_else(|| uri::of_path(path), |it| it.uri.clone()))
    }

    pub fn ruler<'a>(&self, program: &Program, file: &'a SourceFile) -> Ruler<'a> {
        let document = program.key_of(file).and_then(|key| self.documents.get(key));
        let has_mark = document.is_some_and(|it| it.text.starts_with(BYTE_ORDER_MARK));
        let mut known = program.line_starts.borrow_mut();
        let starts = known.entry(file.name.clone()).or_insert_with(|| line_starts(&file.text));
        Ruler { text: &file.text, line_starts: starts.clone(), has_mark }
    }

    pub fn range(&self, program: &Program, place: &Place) -> Value {
        self.ruler(program, &place.file).range(&place.range)
    }

    pub fn location(&self, program: &Program, place: &Place) -> Option<Value> {
        let uri = self.uri(program, &place.file)?.into();
        Some(Value::from_iter([("uri", uri), ("range", self.range(program, place))]))
    }
}
