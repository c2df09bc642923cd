//! Finds and opens the files that the command line names, and reads the scripts among them.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::elf;
use rayon::prelude::*;
use tenon_source::{Diagnostic, Origin, SourceFile, Sources, Text};

use super::{ElfFile, Store, archive};
use crate::options::{Mode, Source};
use crate::script::{Host, Parser, Script};
use crate::{Arch, Fallible, Options};

/// How deep scripts may name other scripts as inputs.
const MOST_NESTED: usize = 32;

pub struct Gathered<'a> {
    pub files: Vec<File<'a>>,
    pub script: Script,
    pub arch: Arch,
}

pub struct File<'a> {
    pub path: PathBuf,
    pub bytes: &'a [u8],
    pub kind: FileKind,
    pub mode: Mode,
    /// Whether it was found by a search, so that only its last name says which library it is.
    pub was_searched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Object,
    Archive,
    Library,
}

struct Gatherer<'a, 's> {
    options: &'a Options,
    store: &'a Store,
    sources: &'s mut Sources,
    files: Vec<File<'a>>,
    script: Script,
    arch: Option<Arch>,
    /// The flags in force for the input that is being read.
    mode: Mode,
    depth: usize,
    /// What each `-l` has led to, since drivers repeat them.
    found: Vec<(PathBuf, &'a [u8])>,
}

pub fn gather<'a>(
    options: &'a Options,
    store: &'a Store,
    sources: &mut Sources,
) -> Fallible<Gathered<'a>> {
    let mut gatherer = Gatherer {
        options,
        store,
        sources,
        files: Vec::new(),
        script: Script::default(),
        arch: options.arch,
        mode: Mode::default(),
        depth: 0,
        found: Vec::new(),
    };
    let opened: Vec<_> = (options.inputs.par_iter().with_min_len(16))
        .map(|input| match &input.source {
            Source::Path(path) => Some(store.open(path)),
            _ => None,
        })
        .collect();
    for (input, opened) in options.inputs.iter().zip(opened) {
        gatherer.mode = input.mode;
        gatherer.add_source(&input.source, opened)?;
    }
    for path in &options.version_scripts {
        Parser::new(&*gatherer.include(path)?, &mut gatherer).version_script()?;
    }
    for path in &options.dynamic_lists {
        Parser::new(&*gatherer.include(path)?, &mut gatherer).dynamic_list()?;
    }
    if gatherer.files.is_empty() {
        return Err(Diagnostic::error("no input files"));
    }
    let arch = gatherer.arch().unwrap_or(Arch::X86_64);
    Ok(Gathered { files: gatherer.files, script: gatherer.script, arch })
}

impl<'a> Gatherer<'a, '_> {
    fn arch(&self) -> Option<Arch> {
        self.arch.or(self.script.arch)
    }

    fn add_source(
        &mut self,
        source: &'a Source,
        opened: Option<io::Result<&'a [u8]>>,
    ) -> Fallible<()> {
        match source {
            Source::Path(path) => {
                let opened = opened.unwrap_or_else(|| self.store.open(path));
                self.add(path.clone(), opened.map_err(|error| unreadable(path, &error))?, false)
            }
            Source::Library(name) => self.add_library(name),
            Source::Memory(name, bytes) => self.add(name.into(), bytes, false),
            Source::Script(path) => Parser::new(&*self.include(path)?, self).script(),
            Source::Assignment(text) => {
                Parser::new(&*self.source(Path::new("--defsym"), text.as_bytes())?, self)
                    .definition()
            }
        }
    }

    fn add(&mut self, path: PathBuf, bytes: &'a [u8], was_searched: bool) -> Fallible<()> {
        let refuse = |flaw: &str| Diagnostic::error(format!("{} {flaw}", path.display()));
        let kind = if self.mode.is_data {
            FileKind::Object
        } else if archive::is_archive(bytes) {
            self.arch = self.arch().or_else(|| archive::arch(bytes));
            FileKind::Archive
        } else if bytes.starts_with(&elf::ELFMAG) {
            let (arch, kind) = ElfFile::identify(bytes).map_err(|flaw| refuse(&flaw))?;
            self.arch = self.arch().or(Some(arch));
            match kind {
                elf::ET_REL => FileKind::Object,
                elf::ET_DYN if !self.mode.is_static => FileKind::Library,
                elf::ET_DYN => return Err(refuse("is a shared library, but the link is static")),
                _ => return Err(refuse("is a program that is linked already, not an object")),
            }
        } else {
            return self.add_script(&path, bytes);
        };
        self.files.push(File { path, bytes, kind, mode: self.mode, was_searched });
        Ok(())
    }

    /// A file of no known format is a script, if it is text.
    fn add_script(&mut self, path: &Path, bytes: &[u8]) -> Fallible<()> {
        let shown = path.display();
        let start = Text::decode(bytes[..bytes.len().min(4096)].to_vec());
        if let Some(flaw) = super::object::foreign(bytes) {
            return Err(Diagnostic::error(format!("{shown} {flaw}")));
        }
        if start.contains(&0) || start.starts_with(b"\x7f") {
            let message = format!("{shown} is not an ELF object, an archive or a linker script");
            return Err(Diagnostic::error(message));
        }
        if bytes.is_empty() && path.extension() == Some(OsStr::new("o")) {
            return Err(Diagnostic::error(format!("{shown} is truncated: the file is empty")));
        }
        if self.depth == MOST_NESTED {
            return Err(Diagnostic::error(format!(
                "scripts name each other without end, in {shown}"
            )));
        }
        self.depth += 1;
        let read = Parser::new(&*self.source(path, bytes)?, self).script();
        self.depth -= 1;
        read.map_err(|error| match (self.depth, error.helps()) {
            (0, []) => {
                error.help(format!("{shown} is no object or archive, so it was read as a script"))
            }
            _ => error,
        })
    }

    fn source(&mut self, path: &Path, bytes: &[u8]) -> Fallible<Arc<SourceFile>> {
        self.sources.add(path.to_string_lossy(), Text::decode(bytes.to_vec()), Origin::Input)
    }

    fn add_library(&mut self, name: &OsStr) -> Fallible<()> {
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
    fn search(
        &mut self,
        names: &[std::ffi::OsString],
        wanted: &str,
    ) -> Fallible<(PathBuf, &'a [u8])> {
        let mut error = Diagnostic::error(format!("cannot find {wanted}"));
        for folder in self.folders() {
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

    fn is_for_another_machine(&self, bytes: &[u8]) -> bool {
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

    fn folders(&self) -> Vec<PathBuf> {
        let given = self.options.search_folders.iter().chain(&self.script.search_folders);
        let mut folders: Vec<_> = given.map(|folder| self.expand_sysroot(folder)).collect();
        if !self.options.no_default_folders {
            let usual = self.arch().unwrap_or(Arch::X86_64).library_folders();
            folders.extend(usual.iter().map(|folder| self.in_sysroot(folder)));
        }
        folders
    }

    fn expand_sysroot(&self, path: &Path) -> PathBuf {
        let inside =
            path.to_str().and_then(|text| text.strip_prefix('=').or(text.strip_prefix("$SYSROOT")));
        inside.map_or_else(|| path.into(), |inside| self.in_sysroot(inside))
    }

    fn in_sysroot(&self, path: &str) -> PathBuf {
        let root = self.options.sysroot.as_deref().filter(|&root| root != "");
        root.map_or_else(|| path.into(), |root| root.join(path.trim_start_matches('/')))
    }

    fn is_in_sysroot(&self, path: &Path) -> bool {
        let root = self.options.sysroot.as_ref().and_then(|root| root.canonicalize().ok());
        root.is_some_and(|root| path.canonicalize().is_ok_and(|path| path.starts_with(root)))
    }
}

impl Host for Gatherer<'_, '_> {
    fn script(&mut self) -> &mut Script {
        &mut self.script
    }

    fn add_input(&mut self, name: &str, as_needed: bool, by: &SourceFile) -> Fallible<()> {
        let (outer, script) = (self.mode, Path::new(&by.name));
        self.mode.as_needed |= as_needed;
        if let Some(library) = name.strip_prefix("-l") {
            self.add_library(OsStr::new(library))?;
        } else {
            let path = match name.starts_with('/') && self.is_in_sysroot(script) {
                true => self.in_sysroot(name),
                false => self.expand_sysroot(Path::new(name)),
            };
            let nearby = [script.with_file_name("").join(&path), path.clone()];
            let found =
                nearby.into_iter().find_map(|path| Some((self.store.open(&path).ok()?, path)));
            match found {
                Some((bytes, path)) => self.add(path, bytes, false)?,
                None => {
                    let (path, bytes) = self.search(&[path.into()], name)?;
                    self.add(path, bytes, true)?;
                }
            }
        }
        self.mode = outer;
        Ok(())
    }

    fn include(&mut self, path: &Path) -> Fallible<Arc<SourceFile>> {
        let (path, bytes) = match self.store.open(path) {
            Ok(bytes) => (path.into(), bytes),
            Err(error) if is_absent(&error) => {
                self.search(&[path.into()], &path.to_string_lossy())?
            }
            Err(error) => return Err(unreadable(path, &error)),
        };
        self.source(&path, bytes)
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}
