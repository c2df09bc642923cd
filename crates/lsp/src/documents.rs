//! The files that are open in the editor, and the view of the disk that has their unsaved text.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tenon_driver::editor::Language;
use tenon_driver::{Files, normalised};
use tenon_source::{MAX_SOURCE_BYTES, Text, lines};

use crate::positions;

/// What all the names of one file have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(PathBuf);

impl Key {
    pub fn of(path: &Path) -> Key {
        // A file that has never been saved has only its folder on the disk.
        let in_folder = || Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        Key(fs::canonicalize(path).ok().or_else(in_folder).unwrap_or_else(|| normalised(path)))
    }

    /// Whether it is that file, or lies in that folder.
    pub fn is_within(&self, other: &Key) -> bool {
        self.0.starts_with(&other.0)
    }
}

pub struct Document {
    pub uri: String,
    pub path: PathBuf,
    pub version: Value,
    pub text: String,
    /// What it was last found to be, for when half-typed text does not tell.
    pub language: Option<Language>,
    /// Those of its first lines, so that each of the many changes of a rename need not find them.
    line_starts: Vec<usize>,
}

pub type Documents = HashMap<Key, Document>;

impl Document {
    pub fn new(uri: String, path: PathBuf, version: Value, text: String) -> Document {
        Document { uri, path, version, text, language: None, line_starts: Vec::new() }
    }

    /// Applies one of the `contentChanges`.
    pub fn change(&mut self, change: &Value) -> Option<()> {
        let range = match &change["range"] {
            Value::Null => 0..self.text.len(),
            range => self.offset(&range["start"])?..self.offset(&range["end"])?,
        };
        let start = range.start.min(range.end);
        self.text.replace_range(start..range.end, change["text"].as_str()?);
        self.line_starts.truncate(self.line_starts.partition_point(|&it| it < start));
        Some(())
    }

    fn offset(&mut self, position: &Value) -> Option<usize> {
        let (line, column) = positions::parse(position)?;
        let range = self.line(line);
        Some(range.start + positions::offset_in(&self.text.as_bytes()[range], column))
    }

    fn line(&mut self, index: usize) -> Range<usize> {
        let (text, starts) = (self.text.as_bytes(), &mut self.line_starts);
        if index >= starts.len() {
            let last = starts.pop().unwrap_or(0);
            let missing = (index - starts.len()).saturating_add(1);
            starts.extend(lines(&text[last..]).map(|line| last + line.start).take(missing));
        }
        positions::line_in(text, starts, index)
    }
}

/// The editor's text of a file if it has any, and else the disk's.
pub fn read(documents: &Documents, key: &Key) -> io::Result<Text> {
    if let Some(document) = documents.get(key) {
        return Ok(Text::exact(document.text.clone()));
    }
    // A pipe or a device could block, and standard input carries the protocol.
    match fs::metadata(&key.0)? {
        found if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        found if !found.is_file() => Err(io::Error::other("it is not a plain file")),
        found if found.len() > MAX_SOURCE_BYTES as u64 => Err(ErrorKind::FileTooLarge.into()),
        _ => fs::read(&key.0).map(Text::exact),
    }
}

/// What a program has read, or tried to.
#[derive(Default)]
pub struct Reads {
    /// By the name that it was read under, each file's whole path.
    pub found: HashMap<PathBuf, (PathBuf, Key)>,
    pub tried: HashSet<Key>,
}

pub struct View<'a> {
    pub documents: &'a Documents,
    /// An editor has no working folder, so a relative path is tried from each of these.
    pub folders: &'a [PathBuf],
    pub reads: Reads,
}

impl Files for View<'_> {
    fn read(&mut self, name: &Path) -> io::Result<Text> {
        let folders = if name.is_absolute() { &self.folders[..1] } else { self.folders };
        for path in folders.iter().map(|folder| folder.join(name)) {
            let key = Key::of(&path);
            self.reads.tried.insert(key.clone());
            match read(self.documents, &key) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(error),
                Ok(text) => {
                    self.reads.found.insert(name.into(), (normalised(&path), key));
                    return Ok(text);
                }
            }
        }
        Err(ErrorKind::NotFound.into())
    }

    fn working_folder(&self) -> PathBuf {
        PathBuf::new()
    }
}
