//! What the targets share. An input's first byte chooses a reader and its options, and the rest is
//! the file. All files are in memory, and only simulators run what was made of them.

pub mod linker;
pub mod mutation;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tenon_driver::{Files, Format, Input, Options, Program, Request, Session};
use tenon_machine::{DeviceError, Devices};
use tenon_source::{Diagnostic, Sources, Style, Text};

/// Enough to reach loops and calls, and few enough to keep the fuzzer quick.
pub const MOST_STEPS: u64 = 500;

/// Declares a target that reads bytes.
#[macro_export]
macro_rules! target {
    ($read:path) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::feed(input, $read));
    };
}

/// Declares a target that reads text, which is also mutated by words and by lines.
#[macro_export]
macro_rules! text_target {
    ($read:path) => {
        $crate::target!($read);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutation::mutate(data, size, most, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            $crate::mutation::splice(first, second, out, seed)
        });
    };
}

pub fn feed(input: &[u8], read: fn(Choices, &[u8])) {
    if let [first, file @ ..] = input {
        read(Choices(usize::from(*first)), file);
    }
}

/// The first byte, spent a digit at a time.
pub struct Choices(usize);

impl Choices {
    pub fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        let choice = choices[self.0 % choices.len()];
        self.0 /= choices.len();
        choice
    }

    pub fn flag(&mut self) -> bool {
        self.among(&[false, true])
    }
}

/// The only files that exist.
pub struct Memory<'a>(pub &'a [(&'a str, &'a [u8])]);

impl Files for Memory<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        let found = self.0.iter().find(|(name, _)| path.file_name() == Some(name.as_ref()));
        found.map(|(_, bytes)| Text::exact(bytes.to_vec())).ok_or(ErrorKind::NotFound.into())
    }

    fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(self.0.iter().map(|(name, _)| folder.join(name)).collect())
    }
}

/// Does a job, which must give a result or else an error, and renders what it has to say.
pub fn in_session<T>(
    options: &Options,
    files: &[(&str, &[u8])],
    job: impl FnOnce(&mut Session) -> Option<T>,
) -> Option<T> {
    let mut files = Memory(files);
    let mut session = Session::new(options, &mut files);
    let result = job(&mut session);
    assert!(result.is_some() || session.diagnostics.has_errors(), "a failure with no error");
    render(&session.diagnostics.take(), &session.sources);
    result
}

/// The same for a job on one file.
pub fn on_file<T>(
    options: &Options,
    name: &str,
    bytes: &[u8],
    job: impl FnOnce(&mut Session, Input) -> Option<T>,
) -> Option<T> {
    in_session(options, &[(name, bytes)], |session| {
        let input = session.open(Path::new(name))?;
        job(session, input)
    })
}

/// Rendering for people is slow, so only the last diagnostic gets it.
pub fn render(diagnostics: &[Diagnostic], sources: &Sources) {
    diagnostics.iter().for_each(|diagnostic| _ = diagnostic.render(sources, Style::Json));
    diagnostics.last().map(|diagnostic| diagnostic.render(sources, Style::Plain));
}

/// The commands that take a file of any machine.
#[derive(Clone, Copy)]
pub enum Job {
    Assemble(Option<Format>),
    Explain,
    Disassemble,
    Link(Option<u64>),
    Simulate,
}

impl Job {
    pub fn on(self, options: &Options, name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        on_file(options, name, bytes, |session, input| match self {
            Job::Assemble(format) => {
                Some(session.assemble(&input, Request { format, ..Request::default() })?.bytes)
            }
            Job::Explain => {
                session.assemble(&input, Request { listing: true, ..Request::default() })?;
                session.explain(&input)
            }
            Job::Disassemble => session.disassemble(&input),
            Job::Link(at) => Some(session.link(&[input], at)?.bytes),
            Job::Simulate => {
                let mut program = simulated(session, input)?;
                program.machine.run(MOST_STEPS, &mut Echo::default());
                Some(Vec::new())
            }
        })
    }
}

pub fn simulated(session: &mut Session, input: Input) -> Option<Program> {
    assert!(!input.is_native(), "a fuzzer's x86 code must never run");
    session.load(&[input])
}

/// Devices that give back what was written to them.
#[derive(Default)]
pub struct Echo(Vec<u8>);

impl Devices for Echo {
    fn read(&mut self, _: u8) -> Result<Option<u8>, DeviceError> {
        Ok(self.0.pop())
    }

    fn write(&mut self, _: u8, byte: u8) -> Result<(), DeviceError> {
        self.0.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}
