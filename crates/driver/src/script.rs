//! A session as the host of a test script.

use std::io;
use std::path::{Path, PathBuf};

use tenon_machine::script::{self, Host, Report};
use tenon_source::{Diagnostics, Sources, Text};

use crate::{Program, Session};

impl Session<'_> {
    /// Runs a test script. It has passed if the session has no errors afterwards.
    pub fn test(&mut self, script: &Path, most_steps: u64) -> Report {
        script::run(script, most_steps, self)
    }
}

impl Host for Session<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        self.files.read(path)
    }

    fn load(&mut self, paths: &[PathBuf]) -> Option<Program> {
        // A check that has failed already is no reason not to load.
        let said = std::mem::take(&mut self.diagnostics);
        let program = self.open_all(paths).and_then(|inputs| Session::load(self, &inputs));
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
