//! The files of the program that was opened: those that were named, and those that they include.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tenon_driver::{Files, Input, Options};
use tenon_source::{Diagnostic, Origin, Sources, Text};

use crate::document::{Document, Home};
use crate::examples::Example;

const MOST_BYTES: u64 = 16 << 20;
/// Many editors empty a file before they write it. Showing that would lose the caret and the
/// breakpoints, so an empty file is believed only after this long.
const LONGEST_SAVE: Duration = Duration::from_secs(2);

pub struct Project {
    pub named: Vec<PathBuf>,
    pub options: Options,
    /// For IC.
    pub optimises: bool,
    /// The files that are text, the named ones first.
    pub documents: Vec<Document>,
    /// Files with breakpoints that have left the program, and may come back.
    shelved: BTreeMap<String, Document>,
    /// Each path that the last build tried, found or not, and how it looked then.
    watched: BTreeMap<PathBuf, Stamp>,
    /// What the build in hand has read that is no document yet.
    fresh: BTreeMap<PathBuf, Vec<u8>>,
}

type Stamp = Option<(SystemTime, u64)>;

impl Project {
    pub fn on_disk(named: Vec<PathBuf>, options: Options) -> Result<Project, Diagnostic> {
        let mut project = Project::new(named.clone(), options);
        for path in named {
            project.watched.insert(path.clone(), stamp(&path));
            let bytes = read(&path).map_err(|error| {
                Diagnostic::error(format!("cannot read {}: {error}", path.display()))
            })?;
            project.add_if_text(&path.to_string_lossy(), bytes, Home::Disk);
        }
        Ok(project)
    }

    pub fn example(Example { files, .. }: &Example) -> Project {
        let named = files.iter().map(|file| file.0.into()).collect();
        let mut project = Project::new(named, Options::default());
        files.iter().for_each(|&(name, text)| project.add(name, text.into(), Home::Example));
        project
    }

    fn new(named: Vec<PathBuf>, options: Options) -> Project {
        let (documents, shelved, watched, fresh) = Default::default();
        Project { named, options, optimises: true, documents, shelved, watched, fresh }
    }

    pub fn document(&mut self, name: &str) -> Option<&mut Document> {
        self.documents.iter_mut().find(|document| document.name == name)
    }

    /// Looks at the disk. Says whether anything that the program is made of has changed.
    pub fn refresh(&mut self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut self.watched {
            let now = stamp(path);
            let is_being_saved = now.is_some_and(|(changed, size)| {
                size == 0 && changed.elapsed().is_ok_and(|age| age < LONGEST_SAVE)
            });
            if is_being_saved || std::mem::replace(known, now) == now {
                continue;
            }
            match self.documents.iter_mut().find(|document| *path == *document.name) {
                // A file that is missing may be in the middle of an editor's save.
                Some(document) => has_changed |= read(path).is_ok_and(|it| document.notice(it)),
                None => has_changed = true,
            }
        }
        has_changed
    }

    pub fn begin_build(&mut self) {
        let documents = &self.documents;
        self.watched.retain(|path, _| documents.iter().any(|document| *path == *document.name));
    }

    /// Makes documents of the sources that a build has read. One that went to its end also shows
    /// which documents are no longer part of the program.
    pub fn end_build(&mut self, sources: &Sources, inputs: &[Input], is_complete: bool) {
        let folders = self.own_folders(inputs);
        let files =
            sources.files().iter().filter(|it| !matches!(it.origin, Origin::Expansion { .. }));
        for file in files.clone() {
            let is_source = matches!(file.origin, Origin::Include(_))
                || inputs.iter().any(|input| !input.is_object && input.file.name == file.name);
            match self.fresh.remove(Path::new(&file.name)) {
                Some(bytes) if is_source => self.add(&file.name, bytes, Home::Library),
                Some(bytes) => self.add_if_text(&file.name, bytes, Home::Library),
                None if file.name.starts_with("<std>") => {
                    self.add(&file.name, file.text.to_vec(), Home::Library);
                }
                None => {}
            }
        }
        self.fresh.clear();
        for document in self.documents.iter_mut().filter(|it| it.home == Home::Library) {
            let place = Path::new(&document.name).canonicalize();
            if place.is_ok_and(|place| folders.iter().any(|folder| place.starts_with(folder))) {
                (document.home, document.is_sent) = (Home::Disk, false);
            }
        }
        let is_used = |it: &Document| files.clone().any(|file| file.name == it.name);
        let gone =
            self.documents.extract_if(.., |it| is_complete && !is_used(it) && !it.is_changed());
        self.shelved
            .extend(gone.filter(|it| !it.breakpoints.is_empty()).map(|it| (it.name.clone(), it)));
    }

    fn add(&mut self, name: &str, bytes: Vec<u8>, home: Home) {
        if self.document(name).is_none() {
            let mut document = Document::new(name.into(), bytes, home);
            if let Some(old) = self.shelved.remove(name) {
                document.take_breakpoints(old);
            }
            self.documents.push(document);
        }
    }

    /// For a file that may be a binary object.
    fn add_if_text(&mut self, name: &str, bytes: Vec<u8>, home: Home) {
        if !Text::decode(bytes.clone()).contains(&0) {
            self.add(name, bytes, home);
        }
    }

    /// An included file can be written only if it lies under the folder of a named one, or under
    /// one that `-I` or `tenon.toml` gives.
    fn own_folders(&self, inputs: &[Input]) -> Vec<PathBuf> {
        let on_disk = self.named.iter().filter(|named| self.watched.contains_key(*named));
        let named = on_disk.filter_map(|it| Some(it.canonicalize().ok()?.parent()?.to_owned()));
        let options = inputs.iter().map(|input| &*input.options).chain([&self.options]);
        let given =
            options.flat_map(|it| &it.include_folders).filter_map(|it| it.canonicalize().ok());
        named.chain(given).collect()
    }
}

impl Files for Project {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        if let Some(document) = self.document(&path.to_string_lossy()) {
            return Ok(Text::exact(document.text.clone()));
        }
        self.watched.insert(path.into(), stamp(path));
        let bytes = read(path)?;
        self.fresh.insert(path.into(), bytes.clone());
        Ok(Text::exact(bytes))
    }

    fn working_folder(&self) -> PathBuf {
        std::env::current_dir().unwrap_or_else(|_| ".".into())
    }

    fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.watched.insert(folder.into(), stamp(folder));
        let named: Vec<_> = self.named.iter().filter_map(|it| it.canonicalize().ok()).collect();
        let mut paths: Vec<_> =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        paths.retain(|it| it.canonicalize().is_ok_and(|it| it.is_file() && !named.contains(&it)));
        paths.sort();
        Ok(paths)
    }
}

/// Reads only a plain file, since a pipe or a device would hold the page up for ever.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(io::Error::other(format!(
            "the workbench takes {} MiB at most",
            MOST_BYTES >> 20
        )));
    }
    Ok(bytes)
}

fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
