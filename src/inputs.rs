//! Reads files, and remembers which, so that no output replaces one.

use std::env;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tenon_driver::Files;
use tenon_source::{MAX_SOURCE_BYTES, Text};

/// Below this size, copying a file costs less than mapping it.
const SMALLEST_MAPPED: u64 = 128 << 10;

#[derive(Clone, Default)]
pub struct Inputs {
    read: Vec<Identity>,
    paths: Vec<PathBuf>,
    /// An earlier result of the same command, which is no member of a library.
    output: Option<Identity>,
}

impl Inputs {
    pub fn for_output(path: &Path) -> Inputs {
        let output = fs::metadata(path).ok().map(|metadata| Identity::of(path, &metadata));
        Inputs { output, ..Inputs::default() }
    }

    /// The files that were read, each once, less standard input.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Whether `path` leads to a file that was read, by whatever name or link.
    pub fn contains(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| self.contains_file(path, &metadata))
    }

    pub fn contains_file(&self, path: &Path, metadata: &Metadata) -> bool {
        self.read.contains(&Identity::of(path, metadata))
    }

    /// Takes over those of another part of the command.
    pub fn append(&mut self, mut part: Inputs) {
        self.read.append(&mut part.read);
    }

    pub fn remember(&mut self, path: &Path, metadata: &Metadata) {
        if metadata.is_file() {
            self.read.push(Identity::of(path, metadata));
        }
    }
}

impl Files for Inputs {
    /// The shell's name for it, if that is right, since a user knows it by the links on the way.
    fn working_folder(&self) -> PathBuf {
        let identity =
            |path: &Path| fs::metadata(path).ok().map(|found| Identity::of(path, &found));
        let named = env::var_os("PWD").map(PathBuf::from);
        let named =
            named.filter(|path| path.is_absolute() && identity(path) == identity(Path::new(".")));
        named.or_else(|| env::current_dir().ok()).unwrap_or_else(|| ".".into())
    }

    fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let is_new = |path: &PathBuf| {
            let found = fs::metadata(path).ok().filter(Metadata::is_file);
            let identity = found.map(|found| Identity::of(path, &found));
            identity.is_some_and(|it| !self.read.contains(&it) && self.output != Some(it))
        };
        let mut paths: Vec<_> =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        paths.retain(is_new);
        paths.sort();
        Ok(paths)
    }

    /// `-` is standard input.
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        if path == "-" {
            let redirected = Path::new("/dev/stdin");
            fs::metadata(redirected).iter().for_each(|found| self.remember(redirected, found));
            return read_to_end(io::stdin(), 0);
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !self.contains_file(path, &metadata) {
            self.paths.push(path.into());
            self.remember(path, &metadata);
        }
        if metadata.is_file() && metadata.len() >= SMALLEST_MAPPED {
            return Text::mapped(&file);
        }
        read_to_end(file, metadata.len().min(SMALLEST_MAPPED) as usize)
    }
}

/// Reads no more than it takes to find that an endless stream is too long.
fn read_to_end(stream: impl Read, expected: usize) -> io::Result<Text> {
    let mut bytes = Vec::with_capacity(expected + 1);
    stream.take(MAX_SOURCE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(Text::exact(bytes))
}

/// What two names of one file have in common.
#[derive(Clone, PartialEq, Eq)]
struct Identity(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl Identity {
    #[cfg(unix)]
    fn of(_: &Path, metadata: &Metadata) -> Identity {
        use std::os::unix::fs::MetadataExt;
        Identity((metadata.dev(), metadata.ino()))
    }

    #[cfg(not(unix))]
    fn of(path: &Path, _: &Metadata) -> Identity {
        Identity(fs::canonicalize(path).unwrap_or_else(|_| path.into()))
    }
}
