//! The other sources of a project, and which of them seem to include which.
//!
//! This goes by the last part of each included name, and only picks the programs that are worth
//! assembling. The assembler then says what each one reads.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::documents::{Documents, Key, read};

pub const EXTENSIONS: [&str; 10] =
    ["asm", "s", "nasm", "inc", "mac", "i", "sic", "sicxe", "ic", "tst"];

const SKIPPED_FOLDERS: [&str; 2] = ["target", "node_modules"];
const MOST_ENTRIES: usize = 50_000;
const MOST_BYTES: usize = 256 << 20;

pub struct Neighbour {
    pub path: PathBuf,
    pub key: Key,
    included: Vec<String>,
}

#[derive(Default)]
pub struct Neighbours {
    pub files: Vec<Neighbour>,
    /// Whether the search stopped at one of its limits.
    pub is_partial: bool,
}

impl Neighbours {
    /// Reads the sources in these folders, and in all below them if `is_deep`.
    pub fn find(folders: &[PathBuf], is_deep: bool, documents: &Documents) -> Neighbours {
        let (mut paths, mut entries_left) = (Vec::new(), MOST_ENTRIES);
        let mut waiting = VecDeque::from(folders.to_vec());
        while let Some(folder) = waiting.pop_front().filter(|_| entries_left > 0) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(entries_left) {
                entries_left -= 1;
                let name = entry.file_name().to_string_lossy().into_owned();
                if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                    paths.extend(Some(entry.path()).filter(|path| is_source(path)));
                } else if is_deep && !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name) {
                    waiting.push_back(entry.path());
                }
            }
        }
        let open = documents.values().map(|document| document.path.clone());
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        let mut neighbours = Neighbours { files: Vec::new(), is_partial: entries_left == 0 };
        for path in open.chain(paths) {
            let key = Key::of(&path);
            neighbours.is_partial |= bytes > MOST_BYTES;
            if bytes <= MOST_BYTES
                && seen.insert(key.clone())
                && let Ok(text) = read(documents, &key)
            {
                bytes += text.len();
                neighbours.files.push(Neighbour { path, key, included: included_names(&text) });
            }
        }
        neighbours
    }

    /// The files that seem to include this one, directly or not. Those that nothing includes come
    /// first, and among them the nearest.
    pub fn includers(&self, path: &Path) -> Vec<&Neighbour> {
        let (mut found, mut waiting) = (Vec::new(), vec![path]);
        let mut seen = HashSet::from([path]);
        while let Some(inner) = waiting.pop() {
            for outer in self.files.iter().filter(|outer| outer.includes(inner)) {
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
        self.files.iter().any(|outer| outer.key != inner.key && outer.includes(&inner.path))
    }
}

impl Neighbour {
    pub fn includes(&self, path: &Path) -> bool {
        self.included.iter().any(|name| path.file_name() == Some(OsStr::new(name)))
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// The last part of the quoted name after each `include`.
fn included_names(text: &[u8]) -> Vec<String> {
    let words = memmem::find_iter(text, "nclude").chain(memmem::find_iter(text, "NCLUDE"));
    let name = |at: usize| {
        let rest = &text[at + "nclude".len()..text.len().min(at + 1000)];
        let (quote, rest) =
            rest.trim_ascii_start().split_first().filter(|it| b"\"'`".contains(it.0))?;
        let path = &rest[..memchr::memchr(*quote, rest)?];
        Some(String::from_utf8_lossy(path.rsplit(|c| b"/\\".contains(c)).next()?).into_owned())
    };
    words.filter_map(name).collect()
}
