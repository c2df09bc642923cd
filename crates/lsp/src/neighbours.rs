//! The other sources of a project, and which of them seem to include which.
//!
//! This goes by the last part of each included name, and only picks the programs that are worth
//! assembling. The assembler then says what each one reads.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::slice;

use crate::documents::{Documents, Key, read};
use crate::includes::Includes;

const EXTENSIONS: [&str; 11] =
    ["asm", "s", "nasm", "nas", "inc", "mac", "i", "sic", "sicxe", "ic", "tst"];

/// Files that quote or copy a source, and are none.
const COPIES: [&str; 7] = ["md", "rst", "adoc", "html", "lst", "bak", "orig"];

const SKIPPED_FOLDERS: [&str; 2] = ["target", "node_modules"];
const MOST_ENTRIES: usize = 50_000;
const MOST_BYTES: usize = 256 << 20;

/// Which files are taken for sources. What a source includes always is one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Search {
    ByExtension,
    /// Also those that include as a source does, whatever their names. This opens every file.
    ByContent,
}

pub struct Neighbour {
    pub path: PathBuf,
    pub key: Key,
    name: String,
    included: Includes,
}

#[derive(Default)]
pub struct Neighbours {
    pub files: Vec<Neighbour>,
    /// Whether the search stopped at one of its limits.
    pub is_partial: bool,
}

impl Neighbours {
    /// Reads the sources in these folders, and in all below them if `is_deep`.
    pub fn find(
        folders: &[PathBuf],
        is_deep: bool,
        search: Search,
        documents: &Documents,
    ) -> Neighbours {
        let (paths, is_partial) = files_in(folders, is_deep);
        let mut waiting = VecDeque::from_iter(documents.values().map(|it| it.path.clone()));
        let (mut others, mut bytes) = (HashMap::<_, Vec<_>>::new(), 0);
        for path in paths {
            if is_named_as_a_source(&path)
                || search == Search::ByContent && includes_as_a_source(&path, documents, &mut bytes)
            {
                waiting.push_back(path);
            } else {
                others.entry(name_of(&path)).or_default().push(path);
            }
        }
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some(path) = waiting.pop_front().filter(|_| bytes <= MOST_BYTES) {
            let key = Key::of(&path);
            if seen.insert(key.clone())
                && let Ok(text) = read(documents, &key)
            {
                bytes += text.len();
                let included = Includes::of(&text);
                waiting.extend(included.names.iter().filter_map(|it| others.remove(it)).flatten());
                files.push(Neighbour { name: name_of(&path), path, key, included });
            }
        }
        Neighbours { files, is_partial: is_partial || bytes > MOST_BYTES }
    }

    /// The files that seem to include this one, directly or not. Those that nothing includes come
    /// first, and among them the nearest.
    pub fn includers(&self, path: &Path) -> Vec<&Neighbour> {
        let (mut found, mut waiting) = (Vec::new(), vec![path]);
        let mut seen = HashSet::from([path]);
        while let Some(inner) = waiting.pop() {
            let name = name_of(inner);
            for outer in self.files.iter().filter(|outer| outer.includes(&name)) {
                if seen.insert(&outer.path) {
                    waiting.push(&outer.path);
                    found.push(outer);
                }
            }
        }
        found.sort_by_cached_key(|it| {
            let shared = it.path.components().zip(path.components()).take_while(|(a, b)| a == b);
            (self.is_included(it), std::cmp::Reverse(shared.count()), &it.path)
        });
        found
    }

    pub fn is_included(&self, inner: &Neighbour) -> bool {
        self.files.iter().any(|outer| outer.key != inner.key && outer.includes(&inner.name))
    }

    /// The files with an include that leads to none of these files, and so may lead anywhere.
    pub fn unresolved(&self) -> HashSet<&Key> {
        let known: HashSet<_> = self.files.iter().map(|file| &file.name).collect();
        let is_unresolved = |Neighbour { included, .. }: &&Neighbour| {
            included.is_computed || included.needed.iter().any(|name| !known.contains(name))
        };
        self.files.iter().filter(is_unresolved).map(|file| &file.key).collect()
    }

    /// These files and all that they seem to include, directly or not.
    pub fn below(&self, keys: &HashSet<&Key>) -> HashSet<&Key> {
        self.spread(keys, Neighbour::inner_names, Neighbour::own_name)
    }

    /// All files that seem to be in a program with one of these.
    pub fn around(&self, keys: &HashSet<&Key>) -> HashSet<&Key> {
        self.below(&self.spread(keys, Neighbour::own_name, Neighbour::inner_names))
    }

    /// Goes on from each file to those whose `to` has a name of its `from`.
    fn spread(&self, keys: &HashSet<&Key>, from: Names, to: Names) -> HashSet<&Key> {
        let (mut newest, mut rest): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|file| keys.contains(&file.key));
        let mut found = HashSet::new();
        while !newest.is_empty() {
            found.extend(newest.iter().map(|file| &file.key));
            let names: HashSet<_> = newest.into_iter().flat_map(from).collect();
            (newest, rest) =
                rest.into_iter().partition(|file| to(file).iter().any(|it| names.contains(it)));
        }
        found
    }
}

type Names = fn(&Neighbour) -> &[String];

impl Neighbour {
    fn includes(&self, name: &String) -> bool {
        self.included.names.binary_search(name).is_ok()
    }

    fn own_name(&self) -> &[String] {
        slice::from_ref(&self.name)
    }

    fn inner_names(&self) -> &[String] {
        &self.included.names
    }
}

/// Also says whether there were too many to list.
fn files_in(folders: &[PathBuf], is_deep: bool) -> (Vec<PathBuf>, bool) {
    let (mut paths, mut entries_left) = (Vec::new(), MOST_ENTRIES);
    let mut waiting = VecDeque::from(folders.to_vec());
    while let Some(folder) = waiting.pop_front().filter(|_| entries_left > 0) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(entries_left) {
            entries_left -= 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                paths.push(entry.path());
            } else if is_deep && !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name) {
                waiting.push_back(entry.path());
            }
        }
    }
    (paths, entries_left == 0)
}

/// Adds what it has read to `bytes`.
fn includes_as_a_source(path: &Path, documents: &Documents, bytes: &mut usize) -> bool {
    let is_copy = has_extension(path, &COPIES) || name_of(path).ends_with('~');
    if is_copy || *bytes > MOST_BYTES || !is_text(path) {
        return false;
    }
    let Ok(text) = read(documents, &Key::of(path)) else { return false };
    *bytes += text.len();
    let Includes { is_assembly, needed, .. } = Includes::of(&text);
    is_assembly || needed.iter().any(|name| is_named_as_a_source(Path::new(name)))
}

/// Goes by the first bytes, so that objects and images are not read whole.
fn is_text(path: &Path) -> bool {
    let mut start = [0; 512];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read(&mut start))
            .is_ok_and(|count| !start[..count].contains(&0))
}

pub fn is_named_as_a_source(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|it| extensions.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
