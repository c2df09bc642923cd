//! Looks for libraries and scripts in the folders of `-L`, of scripts and of the system.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use object::elf;
use tenon_source::Diagnostic;

use super::gather::{Gatherer, unreadable};
use super::{ElfFile, archive};
use crate::{Arch, Fallible, Options};

impl<'a> Gatherer<'a, '_> {
    pub(super) fn add_library(&mut self, name: &OsStr) -> Fallible<()> {
        let text = name.to_string_lossy();
        let file =
            |extension| [OsStr::new("lib"), name, OsStr::new(extension)].into_iter().collect();
        let names = match text.strip_prefix(':') {
            Some(exact) => vec![exact.into()],
            None if self.mode.is_static || self.options.kind == crate::Kind::Relocatable => {
                vec![file(".a")]
            }
            None => vec![file(".so"), file(".a")],
        };
        let (path, bytes) = self.search(&names, &format!("-l{text}"))?;
        self.add(path, bytes, true)
    }

    /// The first of `names` in the first folder that has one for the right machine.
    pub(super) fn search(
        &mut self,
        names: &[std::ffi::OsString],
        wanted: &str,
    ) -> Fallible<(PathBuf, &'a [u8])> {
        let mut error = Diagnostic::error(format!("cannot find {wanted}"));
        for folder in
            self.options.folders(&self.script.search_folders, self.arch().unwrap_or(Arch::X86_64))
        {
            for path in names.iter().map(|name| folder.join(name)) {
                if let Some(found) =
                    self.found.iter().find(|(known, _)| known.as_os_str() == path.as_os_str())
                {
                    return Ok(found.clone());
                }
                match self.store.open(&path) {
                    Ok(bytes) if self.is_for_another_machine(bytes) => {
                        error = error.help(format!("{} is for another machine", path.display()));
                    }
                    Ok(bytes) => {
                        self.found.push((path.clone(), bytes));
                        return Ok((path, bytes));
                    }
                    Err(cause) if is_absent(&cause) => {}
                    Err(cause) => return Err(unreadable(&path, &cause)),
                }
            }
        }
        let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
        Err(error.help(format!("name the folder that holds {} with -L", names.join(" or "))))
    }

    pub(super) fn is_for_another_machine(&self, bytes: &[u8]) -> bool {
        let Some(arch) = self.arch() else { return false };
        if archive::is_archive(bytes) {
            archive::arch(bytes).is_some_and(|found| found != arch)
        } else if bytes.starts_with(&elf::ELFMAG) {
            bytes.len() >= 64 && !ElfFile::identify(bytes).is_ok_and(|(found, _)| found == arch)
        } else {
            let format = format!("OUTPUT_FORMAT({})", arch.other().format());
            memchr::memmem::find(&bytes[..bytes.len().min(4096)], format.as_bytes()).is_some()
        }
    }
}

impl Options {
    /// Those of `-L`, then those that scripts add, then the system's.
    pub(super) fn folders(&self, added: &[PathBuf], arch: Arch) -> Vec<PathBuf> {
        let given = self.search_folders.iter().chain(added);
        let mut folders: Vec<_> = given.map(|folder| self.expand_sysroot(folder)).collect();
        if !self.no_default_folders {
            folders.extend(arch.library_folders().iter().map(|folder| self.in_sysroot(folder)));
        }
        folders
    }

    pub(super) fn expand_sysroot(&self, path: &Path) -> PathBuf {
        let inside =
            path.to_str().and_then(|text| text.strip_prefix('=').or(text.strip_prefix("$SYSROOT")));
        inside.map_or_else(|| path.into(), |inside| self.in_sysroot(inside))
    }

    pub(super) fn in_sysroot(&self, path: &str) -> PathBuf {
        let root = self.sysroot.as_deref().filter(|&root| root != "");
        root.map_or_else(|| path.into(), |root| root.join(path.trim_start_matches('/')))
    }

    pub(super) fn is_in_sysroot(&self, path: &Path) -> bool {
        let root = self.sysroot.as_ref().and_then(|root| root.canonicalize().ok());
        root.is_some_and(|root| path.canonicalize().is_ok_and(|path| path.starts_with(root)))
    }
}

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}
