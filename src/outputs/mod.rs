//! Writes a command's outputs: each file whole or not at all, and never over an input.
//!
//! A file is written beside its place, and takes that place once every output is ready.
//! `-`, devices and pipes are written to as they are.

mod program;
mod staged;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use program::ProgramFile;
use staged::{Staged, replace};
use tenon_source::Diagnostic;

use crate::inputs::Inputs;

/// How many symbolic links are followed, as in Linux.
const MOST_LINKS: usize = 40;

/// A smaller file is written in an instant.
const SMALLEST_SLOW: usize = 64 << 10;

pub fn write(outputs: &[(&Path, &[u8])], inputs: &Inputs) -> Result<(), Diagnostic> {
    let (mut files, mut streams) = (Vec::<(&Path, PathBuf, &[u8])>::new(), Vec::new());
    for &(path, bytes) in outputs {
        match place(path, inputs).map_err(|error| unwritable(path, error))? {
            None => streams.push((path, bytes)),
            Some(place) if files.iter().any(|(_, other, _)| is_same_place(other, &place)) => {
                return Err(taken_twice(path));
            }
            Some(place) => files.push((path, place, bytes)),
        }
    }
    // A stream's reader may keep it waiting for any time.
    let is_slow = !streams.is_empty() || files.iter().any(|file| file.2.len() >= SMALLEST_SLOW);
    let (mut staged, mut closed) = (Vec::new(), Vec::new());
    for (path, place, bytes) in &files {
        staged.push(stage(place, bytes, is_slow).map_err(|error| unwritable(path, error))?);
    }
    for (path, bytes) in streams {
        send(path, bytes).map_err(|error| unwritable(path, error))?;
    }
    for ((path, place, _), file) in files.iter().zip(staged) {
        closed.push(file.close(place).map_err(|error| unwritable(path, error))?);
    }
    for ((path, place, _), temporary) in files.iter().zip(closed) {
        replace(place, temporary).map_err(|error| unwritable(path, error))?;
    }
    Ok(())
}

/// Finds out, before long work, whether its output would be refused.
pub fn check(path: &Path, inputs: &Inputs) -> Result<(), Diagnostic> {
    let trial = |place: Option<PathBuf>| place.map(|place| stage(&place, b"", false)).transpose();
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

fn stage(place: &Path, bytes: &[u8], is_slow: bool) -> io::Result<Staged> {
    let create = if is_slow { Staged::nameless } else { Staged::named };
    let mut staged = create(place, 0o666)?;
    staged.file.write_all(bytes).map(|()| staged)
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

fn taken_twice(path: &Path) -> Diagnostic {
    unwritable(path, io::Error::other("another output goes there too"))
}

fn unwritable(path: &Path, error: io::Error) -> Diagnostic {
    let path = if path == "-" { Path::new("standard output") } else { path };
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
}
