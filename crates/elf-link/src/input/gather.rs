//! Finds and opens the files that the command line names, and reads the scripts among them.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::elf;
use rayon::prelude::*;
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Sources, Span, Text};

use super::search::is_absent;
use super::{ElfFile, Store, archive};
use crate::options::{Mode, Source};
use crate::script::{Host, Parser, Script, Selection};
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
    /// Bytes to wrap in an object.
    Data,
    /// A linked file, of which only the symbols count.
    Symbols,
}

pub(super) struct Gatherer<'a, 's> {
    pub options: &'a Options,
    pub store: &'a Store,
    sources: &'s mut Sources,
    files: Vec<File<'a>>,
    pub script: Script,
    arch: Option<Arch>,
    /// The flags in force for the input that is being read.
    pub mode: Mode,
    depth: usize,
    /// What each `-l` has led to, since drivers repeat them.
    pub found: Vec<(PathBuf, &'a [u8])>,
    /// The files that `SECTIONS` names in full, each with the number of inputs before its script.
    named: Vec<(usize, PathBuf, Span)>,
}

pub fn gather<'a>(
    options: &'a Options,
    store: &'a Store,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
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
        named: Vec::new(),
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
    if let Some(path) = &options.retained_symbols {
        let list = gatherer.include(path)?;
        let names = list.text.split(u8::is_ascii_whitespace).map(Vec::from);
        gatherer.script.retained_symbols = Some(names.collect());
    }
    gatherer.bring_named_files(diagnostics)?;
    gatherer.script.settle(options);
    if gatherer.files.is_empty() {
        return Err(Diagnostic::error("no input files"));
    }
    let arch = gatherer.arch().unwrap_or(Arch::X86_64);
    Ok(Gathered { files: gatherer.files, script: gatherer.script, arch })
}

impl<'a> Gatherer<'a, '_> {
    pub(super) fn arch(&self) -> Option<Arch> {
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
            Source::Script(path) => {
                let file = self.include(path)?;
                self.read_script(&file, false)
            }
            Source::Symbols(path) => {
                let bytes = self.store.open(path).map_err(|error| unreadable(path, &error))?;
                let (path, kind) = (path.clone(), FileKind::Symbols);
                self.files.push(File { path, bytes, kind, mode: self.mode, was_searched: false });
                Ok(())
            }
            Source::Assignment(text) => {
                Parser::new(&*self.source(Path::new("--defsym"), text.as_bytes())?, self)
                    .definition()
            }
        }
    }

    pub(super) fn add(
        &mut self,
        path: PathBuf,
        bytes: &'a [u8],
        was_searched: bool,
    ) -> Fallible<()> {
        let refuse = |flaw: &str| Diagnostic::error(format!("{} {flaw}", path.display()));
        let kind = if self.mode.is_data {
            FileKind::Data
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
        let read = self.source(path, bytes).and_then(|file| self.read_script(&file, true));
        self.depth -= 1;
        read.map_err(|error| match (self.depth, error.helps()) {
            (0, []) => {
                error.help(format!("{shown} is no object or archive, so it was read as a script"))
            }
            _ => error,
        })
    }

    /// A script that stands among the inputs adds to the layout, where one given to `-T` replaces it.
    fn read_script(&mut self, file: &SourceFile, only_adds: bool) -> Fallible<()> {
        let (position, known) = (self.files.len(), self.script.rules().count());
        Parser::new(file, self).script(only_adds)?;
        for rule in self.script.rules().skip(known).filter(|rule| !rule.discards()) {
            let names = rule.selections().filter_map(Selection::whole_file_name);
            self.named.extend(names.map(|name| (position, name.into(), rule.span)));
        }
        Ok(())
    }

    /// A file that `SECTIONS` names is linked as if it stood in the script's place, if not earlier.
    fn bring_named_files(&mut self, diagnostics: &mut Diagnostics) -> Fallible<()> {
        let mut free = 0;
        for (position, path, span) in std::mem::take(&mut self.named) {
            let count = self.files.len();
            let index = self
                .files
                .iter()
                .position(|file| file.path.as_os_str() == path.as_os_str())
                .unwrap_or(count);
            if index == count
                && let Ok(bytes) = self.store.open(&path)
            {
                self.add(path.clone(), bytes, false)?;
            }
            free = free.max(position);
            if index == self.files.len() {
                let warning =
                    Diagnostic::warning(format!("no input has the name {}", path.display()));
                diagnostics.push(
                    warning.at(span).help("spell it as the command line does, or put * before it"),
                );
            } else if index >= free {
                self.files[free..=index].rotate_right(1);
                free += 1;
            }
        }
        Ok(())
    }

    fn source(&mut self, path: &Path, bytes: &[u8]) -> Fallible<Arc<SourceFile>> {
        self.sources.add(path.to_string_lossy(), Text::decode(bytes.to_vec()), Origin::Input)
    }
}

impl Host for Gatherer<'_, '_> {
    fn script(&mut self) -> &mut Script {
        &mut self.script
    }

    fn put_first(&mut self) {
        let count = self.files.len();
        self.files.rotate_right(count.min(1));
    }

    fn add_input(&mut self, name: &str, as_needed: bool, by: &SourceFile) -> Fallible<()> {
        let (outer, script) = (self.mode, Path::new(&by.name));
        self.mode.as_needed |= as_needed;
        if let Some(library) = name.strip_prefix("-l") {
            self.add_library(OsStr::new(library))?;
        } else {
            let path = match name.starts_with('/') && self.options.is_in_sysroot(script) {
                true => self.options.in_sysroot(name),
                false => self.options.expand_sysroot(Path::new(name)),
            };
            let nearby = [script.with_file_name("").join(&path), path.clone()];
            let mut opened =
                nearby.into_iter().filter_map(|path| Some((self.store.open(&path).ok()?, path)));
            let found = opened.find(|(bytes, _)| !self.is_for_another_machine(bytes));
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

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}
