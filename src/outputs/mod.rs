//! Writes a command's outputs: each file whole or not at all, and never over an input.
//!
//! A file is written under a temporary name beside its place, and takes that place once every
//! output is ready. `-`, devices and pipes are written to as they are.

mod program;
mod staged;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use program::ProgramFile;
use staged::Staged;
use tempfile::TempPath;
use tenon_source::Diagnostic;

use crate::inputs::Inputs;

/// How many symbolic links are followed, as in Linux.
const MOST_LINKS: usize = 40;

pub fn write(outputs: &[(&Path, &[u8])], inputs: &Inputs) -> Result<(), Diagnostic> {
    let mut staged: Vec<(&Path, PathBuf, TempPath)> = Vec::new();
    let mut streams = Vec::new();
    for &(path, bytes) in outputs {
        let Some(place) = place(path, inputs).map_err(|error| unwritable(path, error))? else {
            streams.push((path, bytes));
            continue;
        };
        if staged.iter().any(|(_, other, _)| is_same_place(other, &place)) {
            return Err(unwritable(path, io::Error::other("another output goes there too")));
        }
        let temporary = stage(&place, bytes).map_err(|error| unwritable(path, error))?;
        staged.push((path, place, temporary));
    }
    for (path, bytes) in streams {
        send(path, bytes).map_err(|error| unwritable(path, error))?;
    }
    for (path, place, temporary) in staged {
        replace(&place, temporary).map_err(|error| unwritable(path, error))?;
    }
    Ok(())
}

/// Finds out, before long work, whether its output would be refused.
pub fn check(path: &Path, inputs: &Inputs) -> Result<(), Diagnostic> {
    let trial = |place: Option<PathBuf>| place.map(|place| stage(&place, b"")).transpose();
    place(path, inputs).and_then(trial).map(drop).map_err(|error| unwritable(path, error))
}

/// The name to replace, at the end of any symbolic links. A stream has none.
fn place(path: &Path, inputs: &Inputs) -> io::Result<Option<PathBuf>> {
    if path == "-" {
        return Ok(None);
    }
    match fs::metadata(path) {
        Ok(found) if inputs.contains_file(path, &found) => {
            return Err(io::Error::other("it is also an input"));
        }
        Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => return Ok(None),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut place = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        // `/dev/stdout` leads here. The file behind it is the shell's, which may be appending.
        if place.starts_with("/proc") || place.starts_with("/dev/fd") {
            return Ok(None);
        }
        let Ok(target) = fs::read_link(&place) else { break };
        place = folder_of(&place).join(target);
    }
    Ok(Some(place))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."))
}

fn is_same_place(one: &Path, other: &Path) -> bool {
    let folder = |path| fs::canonicalize(folder_of(path)).ok();
    one.file_name() == other.file_name() && folder(one) == folder(other)
}

fn stage(place: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let mut staged = Staged::new(place, bytes.len() as u64, 0o666)?;
    staged.file.write_all(bytes)?;
    staged.close(place)
}

fn replace(place: &Path, temporary: TempPath) -> io::Result<()> {
    // A rename over a file makes ext4 start writing to disk, which takes as long as a small job. An
    // exchange is as atomic and does not. The old file then goes with the temporary name.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, &*temporary, CWD, place, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    temporary.persist(place).map_err(|failure| failure.error)
}

/// A reader that has gone wants no more, and that is no error.
fn send(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let sent = if path == "-" {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else {
        File::options().append(true).open(path)?.write_all(bytes)
    };
    sent.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn unwritable(path: &Path, error: io::Error) -> Diagnostic {
    let path = if path == "-" { Path::new("standard output") } else { path };
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
}
