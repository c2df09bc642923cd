//! A session as the host of a test script.

use std::io;
use std::path::{Path, PathBuf};

use tenon_machine::script::{self, Host, Report};
use tenon_source::{Diagnostic, Diagnostics, Sources, Text};

use crate::{Program, Session, ic};

impl Session<'_> {
    /// Runs a test script. It has passed if the session has no errors afterwards.
    pub fn test(&mut self, script: &Path, most_steps: u64) -> Report {
        if ic::is_named_as_ic(script) {
            self.diagnostics.push(ic::misuse(
                &script.to_string_lossy(),
                "used as a test",
                ic::TEST,
            ));
            return Report::default();
        }
        script::run(script, most_steps, self)
    }

    /// Reports what is wrong with the text of a test script, and runs nothing.
    pub(crate) fn check_script(&mut self, script: &Path) {
        let mistake = self.open_source(script).and_then(|file| script::mistake_in(&file));
        self.diagnostics.report(mistake.map_or(Ok(()), Err));
    }

    /// The file that a script means by `path`. The course's scripts were made for systems that
    /// ignore letter case, and some load a `.hack` file where students keep only its source.
    fn meant_by(&mut self, path: &Path) -> PathBuf {
        if !self.files.read(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return path.into();
        }
        let folder = path.parent().filter(|&folder| folder != "");
        let unread = self.files.list(folder.unwrap_or(Path::new("."))).unwrap_or_default();
        let unread: Vec<_> =
            unread.iter().filter_map(|it| Some(path.with_file_name(it.file_name()?))).collect();
        let read = self.sources.files().iter().map(|file| Path::new(&file.name));
        let known: Vec<_> = read.chain(unread.iter().map(PathBuf::as_path)).collect();
        let is_words = path.extension().is_some_and(|extension| extension == "hack");
        let source = is_words.then(|| path.with_extension("asm"));
        let like = |wanted: &Path| {
            let alike = known.iter().filter(|it| it.as_os_str().eq_ignore_ascii_case(wanted));
            alike.min_by_key(|it| **it != wanted).map(|it| it.to_path_buf())
        };
        let Some(found) = like(path).or_else(|| like(&source?)) else { return path.into() };
        if unread.contains(&found) {
            let (path, found) = (path.display(), found.display());
            let message = format!("there is no {path}, so {found} is loaded");
            self.diagnostics.push(Diagnostic::warning(message));
        }
        found
    }
}

impl Host for Session<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        self.files.read(path)
    }

    fn load(&mut self, paths: &[PathBuf]) -> Option<Program> {
        let paths: Vec<_> = paths.iter().map(|path| self.meant_by(path)).collect();
        // A check that has failed already is no reason not to load.
        let said = std::mem::take(&mut self.diagnostics);
        let program = self.open_all(&paths).and_then(|inputs| Session::load(self, &inputs));
        let new = std::mem::replace(&mut self.diagnostics, said);
        self.diagnostics.append(new);
        program
    }

    fn sources(&mut self) -> &mut Sources {
        &mut self.sources
    }

    fn diagnostics(&mut self) -> &mut Diagnostics {
        &mut self.diagnostics
    }
}
