//! Owns the bytes that a link borrows: its inputs, and whatever it makes of them.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tenon_source::Text;

/// Below this size, copying a file costs less than mapping it.
const SMALLEST_MAPPED: u64 = 16 << 10;

/// A device or a pipe is read no further than this.
const LONGEST_STREAM: u64 = 1 << 30;

#[derive(Default)]
pub struct Store {
    buffers: boxcar::Vec<Text>,
    files: boxcar::Vec<(PathBuf, Metadata)>,
    /// What stands in for the disk, if anything does.
    given: Option<Vec<(PathBuf, Text)>>,
}

impl Store {
    /// A store in which these are the only files that exist.
    pub fn of(files: Vec<(PathBuf, Text)>) -> Store {
        Store { given: Some(files), ..Store::default() }
    }

    /// Every file that was read, so that the caller can keep its outputs off them.
    pub fn files(&self) -> impl Iterator<Item = &(PathBuf, Metadata)> {
        self.files.iter().map(|(_, file)| file)
    }

    pub(crate) fn open(&self, path: &Path) -> io::Result<&[u8]> {
        if let Some(given) = &self.given {
            let found = given.iter().find(|(name, _)| name == path);
            return found.map(|(_, bytes)| &bytes[..]).ok_or(io::ErrorKind::NotFound.into());
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let bytes = if metadata.is_file() && metadata.len() >= SMALLEST_MAPPED {
            &self.buffers[self.buffers.push(Text::mapped(&file)?)]
        } else {
            let mut bytes = Vec::with_capacity(metadata.len().min(SMALLEST_MAPPED) as usize + 1);
            file.take(LONGEST_STREAM).read_to_end(&mut bytes)?;
            self.keep(bytes)
        };
        self.files.push((path.into(), metadata));
        Ok(bytes)
    }

    pub(crate) fn keep(&self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> &[u8] {
        &self.buffers[self.buffers.push(Text::exact(bytes))]
    }

    pub(crate) fn keep_path(&self, path: &Path) -> Option<&Path> {
        str::from_utf8(self.keep(path.to_str()?.to_owned())).ok().map(Path::new)
    }

    /// Keeps a table of ELF records, which have no alignment.
    pub(crate) fn keep_table<T: object::Pod + Send + Sync>(&self, table: Vec<T>) -> &[T] {
        struct Table<T>(Vec<T>);
        impl<T: object::Pod> AsRef<[u8]> for Table<T> {
            fn as_ref(&self) -> &[u8] {
                object::bytes_of_slice(&self.0)
            }
        }
        object::slice_from_all_bytes(self.keep(Table(table))).expect("the bytes are a table's")
    }
}
