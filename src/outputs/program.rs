//! A linked program on its way to the disk. It comes in parts, from several threads.
//!
//! It is staged like any output. A large program takes over the file of its last version if
//! nothing else is using that, since new pages for it and freeing the old cost a third of the link.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use tenon_elf_link::{Kind, Output};
use tenon_source::Diagnostic;

use super::staged::Staged;
use super::{is_same_place, place, replace, send, unwritable};
use crate::inputs::Inputs;

/// A smaller program always gets a new file.
const SMALLEST_RECYCLED: u64 = 8 << 20;

pub struct ProgramFile {
    pub path: PathBuf,
    kind: Kind,
    /// Whether the file holds the bytes of an older program.
    is_recycled: AtomicBool,
    /// The place to take and the file that will take it, unless the output is a stream.
    staged: OnceLock<(PathBuf, Staged)>,
    stream: Mutex<Vec<u8>>,
}

impl ProgramFile {
    pub fn new(path: &Path, kind: Kind) -> ProgramFile {
        ProgramFile {
            path: path.into(),
            kind,
            is_recycled: false.into(),
            staged: OnceLock::new(),
            stream: Mutex::default(),
        }
    }

    pub fn create(&self, size: u64, inputs: &Inputs) -> io::Result<()> {
        let Some(place) = place(&self.path, inputs)? else { return self.stream.set_size(size) };
        // The system does not guard a shared library that is in use, as it does a running program.
        let may_recycle =
            size >= SMALLEST_RECYCLED && matches!(self.kind, Kind::Executable | Kind::Pie);
        let old = may_recycle.then(|| take_over(&place).ok()).flatten();
        self.is_recycled.store(old.is_some(), Relaxed);
        let mode = if self.kind == Kind::Relocatable { 0o666 } else { 0o777 };
        let staged = old.map_or_else(|| Staged::new(&place, size, mode), Ok)?;
        staged.file.set_len(size)?;
        // Taking the blocks at once spares ext4 its accounting for each. A failure costs only time.
        #[cfg(target_os = "linux")]
        if (256 << 10..4 << 30).contains(&size) {
            _ = rustix::fs::fallocate(&staged.file, rustix::fs::FallocateFlags::empty(), 0, size);
        }
        _ = self.staged.set((place, staged));
        Ok(())
    }

    pub fn clear(&self, range: Range<u64>) -> io::Result<()> {
        const ZEROS: &[u8] = &[0; 4096];
        let mut starts =
            range.clone().step_by(ZEROS.len()).take_while(|_| self.is_recycled.load(Relaxed));
        starts.try_for_each(|start| {
            self.write_at(start, &ZEROS[..ZEROS.len().min((range.end - start) as usize)])
        })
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
            return Err(unwritable(&self.path, io::Error::other("another output goes there too")));
        }
        super::write(others, inputs)?;
        let finished = match self.staged.into_inner() {
            Some((place, staged)) => staged.close(&place).and_then(|name| replace(&place, name)),
            None => send(&self.path, &self.stream.into_inner().expect("no writer panics")),
        };
        finished.map_err(|error| unwritable(&self.path, error))
    }
}

/// Moves a program to a temporary name, unless it is running, is open, or has another name too.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "only a lease tells whether another process has a file open")]
fn take_over(place: &Path) -> io::Result<Staged> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::MetadataExt;

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    const F_SETSIG: libc::c_int = 10;
    let file = File::options().write(true).open(place)?;
    // SAFETY: these commands take a number, and touch no memory.
    let control =
        |command, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) == 0 };
    let found = file.metadata()?;
    let is_plain = found.nlink() == 1 && found.mode() & 0o7100 == 0o100;
    // Whoever opens it during the lease sends a signal, which must be a harmless one.
    if !(is_plain && control(F_SETSIG, libc::SIGURG) && control(libc::F_SETLEASE, libc::F_WRLCK)) {
        return Err(io::ErrorKind::ResourceBusy.into());
    }
    let moved = Staged::named(place, |path| {
        let own = file.try_clone()?;
        Ok(renameat_with(CWD, place, CWD, path, RenameFlags::NOREPLACE).map(|()| own)?)
    });
    control(libc::F_SETLEASE, libc::F_UNLCK);
    moved
}

#[cfg(not(target_os = "linux"))]
fn take_over(_: &Path) -> io::Result<Staged> {
    Err(io::ErrorKind::Unsupported.into())
}
