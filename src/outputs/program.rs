//! A linked program on its way to the disk. It comes in parts, from several threads.
//!
//! It is staged like any output, and always in a new file. The old program's pages would be quicker
//! to write, but no file can lose its name and get it back, so a kill would leave that one half done.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use tenon_elf_link::{Kind, Output};
use tenon_source::Diagnostic;

use super::staged::Staged;
use super::{is_same_place, place, send, taken_twice, unwritable};
use crate::inputs::Inputs;

pub struct ProgramFile {
    pub path: PathBuf,
    kind: Kind,
    /// The place to take and the file that will take it, unless the output is a stream.
    staged: OnceLock<(PathBuf, Staged)>,
    stream: Mutex<Vec<u8>>,
}

impl ProgramFile {
    pub fn new(path: &Path, kind: Kind) -> ProgramFile {
        ProgramFile { path: path.into(), kind, staged: OnceLock::new(), stream: Mutex::default() }
    }

    pub fn create(&self, size: u64, inputs: &Inputs) -> io::Result<()> {
        let Some(place) = place(&self.path, inputs)? else { return self.stream.set_size(size) };
        let mode = if self.kind == Kind::Relocatable { 0o666 } else { 0o777 };
        let staged = Staged::nameless(&place, mode)?;
        staged.file.set_len(size)?;
        // Taking the blocks at once spares ext4 its accounting for each. A failure costs only time.
        #[cfg(target_os = "linux")]
        if (256 << 10..4 << 30).contains(&size) {
            _ = rustix::fs::fallocate(&staged.file, rustix::fs::FallocateFlags::empty(), 0, size);
        }
        _ = self.staged.set((place, staged));
        Ok(())
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        match self.staged.get() {
            Some((_, staged)) => self.write_to(&staged.file, offset, bytes),
            None => self.stream.write_at(offset, bytes),
        }
    }

    #[cfg(unix)]
    fn write_to(&self, file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
    }

    #[cfg(not(unix))]
    fn write_to(&self, mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let _turn = self.stream.lock();
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        io::Write::write_all(&mut file, bytes)
    }

    pub fn write_whole(&self, bytes: &[u8], inputs: &Inputs) -> Result<(), Diagnostic> {
        let written =
            self.create(bytes.len() as u64, inputs).and_then(|()| self.write_at(0, bytes));
        written.map_err(|error| unwritable(&self.path, error))
    }

    /// Writes the other outputs of the command, and then puts the program in its place. One that is
    /// running there keeps its own file.
    pub fn finish(self, others: &[(&Path, &[u8])], inputs: &Inputs) -> Result<(), Diagnostic> {
        if others.iter().any(|(other, _)| {
            self.staged.get().is_some_and(|(place, _)| is_same_place(place, other))
        }) {
            return Err(taken_twice(&self.path));
        }
        super::write(others, inputs)?;
        let finished = match self.staged.into_inner() {
            Some((place, staged)) => staged.put(&place),
            None => send(&self.path, &self.stream.into_inner().expect("no writer panics")),
        };
        finished.map_err(|error| unwritable(&self.path, error))
    }
}
