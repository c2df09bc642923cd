//! A host with a few files in memory, a fixed clock, and one label.

use std::io;
use std::path::Path;

use tenon_nasm_macros::{Host, Names, Options, Preprocessor, Token};
use tenon_source::{Diagnostic, Sources, Text};

const FILES: [(&str, &str); 5] = [
    ("one.inc", "one"),
    ("./one.inc", "one"),
    ("self.inc", "%include 'self.inc'"),
    ("lib/two.inc", "two __FILE__\n%include 'one.inc'\n"),
    ("lib/data.bin", ""),
];

#[derive(Default)]
pub struct TestHost {
    pub sources: Sources,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<&'static str>,
    pub assembles: bool,
    pub reads: usize,
}

impl TestHost {
    pub fn start(&mut self, source: impl Into<Vec<u8>>, options: Options) -> Preprocessor {
        let text = Text::decode(source.into());
        let file = self.sources.add("case.asm", text, tenon_source::Origin::Input).unwrap();
        Preprocessor::new(file, Options { format: "bin".into(), ..options })
    }

    /// What an assembler would get, with `|` between tokens.
    pub fn lines(&mut self, preprocessor: &mut Preprocessor) -> Vec<String> {
        self.assembles = true;
        let mut lines = Vec::new();
        while let Some(line) = preprocessor.next_line(self) {
            let tokens: Vec<_> = line.tokens.iter().map(|&t| line.names.shown(&[t])).collect();
            lines.push(tokens.join("|"));
        }
        lines
    }
}

impl Host for TestHost {
    fn sources(&mut self) -> &mut Sources {
        &mut self.sources
    }

    fn read(&mut self, path: &Path) -> io::Result<Text> {
        let file = FILES.iter().find(|file| Path::new(file.0) == path);
        let text = Text::exact(file.ok_or(io::ErrorKind::NotFound)?.1);
        self.reads += 1;
        Ok(text)
    }

    fn exists(&mut self, path: &Path) -> bool {
        FILES.iter().any(|file| Path::new(file.0) == path)
    }

    fn error(&mut self, error: Diagnostic) {
        self.errors.push(error);
    }

    fn warns_of(&self, _: &'static str) -> bool {
        true
    }

    fn warn(&mut self, class: &'static str, _: Diagnostic) {
        self.warnings.push(class);
    }

    fn evaluate(&mut self, tokens: &mut &[Token], names: &Names) -> Result<i64, Diagnostic> {
        match &*names.shown(std::mem::take(tokens)) {
            "$-start" => Ok(3),
            other => Err(Diagnostic::error(format!("{other} has no value"))),
        }
    }

    fn bits(&mut self) -> u32 {
        16
    }

    fn pass(&mut self) -> u32 {
        3
    }

    fn assembles(&self) -> bool {
        self.assembles
    }

    fn environment(&mut self, name: &str) -> Option<Vec<u8>> {
        (name == "SIZE").then(|| b"1+2".into())
    }

    fn now(&mut self) -> (i64, i64) {
        (1_709_249_405, 3600)
    }
}
