//! The one way in which the library reads a file, so that it need not be on a disk.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tenon_source::{Diagnostic, Text};

/// Where a session gets its files: a disk, an editor's buffers or a test's table.
pub trait Files {
    /// The bytes of a file, as they were saved. [`Text::decode`] makes source of them.
    fn read(&mut self, path: &Path) -> io::Result<Text>;

    /// The folder that relative paths start from, for debug information to record.
    fn working_folder(&self) -> PathBuf {
        PathBuf::from(".")
    }

    /// The files of a folder in the order of their names, less any that the job has read
    /// or is to write.
    fn list(&mut self, _folder: &Path) -> io::Result<Vec<PathBuf>> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Reads an included file from the first of `folders` that has it. The empty path stands for
    /// the current folder.
    fn search(&mut self, name: &Path, folders: &[PathBuf]) -> Result<(PathBuf, Text), Diagnostic> {
        for path in folders.iter().map(|folder| folder.join(name)) {
            match self.read(&path) {
                Ok(text) => return Ok((path, text)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(unreadable(&path, &error)),
            }
        }
        Err(Diagnostic::error(format!("cannot find {}", name.display()))
            .help("name its folder with -I"))
    }
}

/// A table of names and contents.
impl<Contents: AsRef<[u8]>, const N: usize> Files for [(&str, Contents); N] {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        let (_, contents) =
            self.iter().find(|(name, _)| path == *name).ok_or(ErrorKind::NotFound)?;
        Ok(Text::exact(contents.as_ref().to_vec()))
    }
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}
