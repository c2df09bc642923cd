//! An output that is being written, and is not yet in its place.
//!
//! On Linux it can be without a name until it is whole, so that a kill leaves nothing behind. For one
//! that is done in an instant, a temporary name is the quicker way.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::folder_of;

pub struct Staged {
    pub file: File,
    name: Option<TempPath>,
}

impl Staged {
    /// An empty file in the folder of `place`. It has the permissions in `mode`, less the umask.
    pub fn named(place: &Path, mode: u32) -> io::Result<Staged> {
        survive_size_limit();
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        #[cfg(not(unix))]
        let _ = mode;
        let (file, name) = beside(place, |path| options.open(path))?.into_parts();
        Ok(Staged { file, name: Some(name) })
    }

    /// The same with no name, where the system allows that.
    pub fn nameless(place: &Path, mode: u32) -> io::Result<Staged> {
        survive_size_limit();
        match nameless::create(folder_of(place), mode) {
            Ok(file) => Ok(Staged { file, name: None }),
            Err(_) => Staged::named(place, mode),
        }
    }

    /// Closes it and puts it in its place.
    pub fn put(self, place: &Path) -> io::Result<()> {
        if self.name.is_none() && nameless::link(&self.file, place).is_ok() {
            return Ok(());
        }
        replace(place, self.close(place)?)
    }

    /// Closes it under a temporary name, which is the last step that needs room on the disk.
    pub fn close(self, place: &Path) -> io::Result<TempPath> {
        match self.name {
            Some(name) => Ok(name),
            None => Ok(beside(place, |path| nameless::link(&self.file, path))?.into_temp_path()),
        }
    }
}

pub fn replace(place: &Path, temporary: TempPath) -> io::Result<()> {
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

fn beside<T>(
    place: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".tenon-").make_in(folder_of(place), make)
}

/// Makes a write past `ulimit -f` an error like any other. Unlike ignoring the signal, a handler is
/// not passed on to a program that tenon runs.
fn survive_size_limit() {
    #[cfg(unix)]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        static UNREAD: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        let signal = signal_hook::consts::SIGXFSZ;
        ONCE.call_once(|| _ = signal_hook::flag::register(signal, &UNREAD));
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::{self, File};
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// Fails where the file system has no such files, or there is no `/proc` to name one through.
    pub fn create(folder: &Path, mode: u32) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(mode))?.into();
        fs::metadata(handle(&file)).map(|_| file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path, _: u32) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
