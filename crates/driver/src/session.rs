//! The library's jobs. Each opens its inputs and hands them to their machine's toolchain.

use std::path::Path;
use std::sync::Arc;

use tenon_core::Encoding;
use tenon_machine::Program;
use tenon_object::Image;
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Sources, Text};

use crate::files::unreadable;
use crate::identify::{Kind, identify_all};
use crate::project::Project;
use crate::toolchain::{Assemble, Toolchain};
use crate::{Files, Format, Options, ic, sic};

pub(crate) const STANDARD_INPUT: &str = "<stdin>";

/// One job: the files that it has read, and what it has to say about them.
pub struct Session<'a> {
    /// What the caller said.
    pub(crate) flags: &'a Options,
    /// Those of the input that is being worked on.
    pub options: Arc<Options>,
    pub files: &'a mut dyn Files,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// What the sources have asked to have printed.
    pub printed: Vec<u8>,
    /// What was last assembled for, and so what an explanation is to be of.
    pub(crate) request: Request,
    pub(crate) projects: Vec<Arc<Project>>,
}

/// A file that the user named, read and identified.
pub struct Input {
    pub file: Arc<SourceFile>,
    pub is_object: bool,
    /// The session's flags, and what the file's project adds to them.
    pub options: Arc<Options>,
    pub(crate) toolchain: &'static Toolchain,
}

/// What to make of a source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// The machine's usual one, if none is given.
    pub format: Option<Format>,
    pub listing: bool,
    /// The load address, for a format that is an image.
    pub at: Option<u64>,
}

pub struct Product {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub listing: Option<Vec<u8>>,
}

/// A program with nothing left to link, as an object file.
pub struct Linked {
    pub bytes: Vec<u8>,
    pub map: String,
}

impl<'a> Session<'a> {
    pub fn new(flags: &'a Options, files: &'a mut dyn Files) -> Session<'a> {
        let (sources, diagnostics, printed, request, projects) = Default::default();
        let options = Arc::new(flags.clone());
        Session { flags, options, files, sources, diagnostics, printed, request, projects }
    }

    pub fn open(&mut self, path: &Path) -> Option<Input> {
        self.open_all(&[path])?.pop()
    }

    /// Reads a file whose language the caller knows.
    pub fn open_source(&mut self, path: &Path) -> Option<Arc<SourceFile>> {
        let file = self.read_source(path);
        self.diagnostics.report(file)
    }

    /// Opens every file of a program, so that each one's error is reported.
    pub fn open_all(&mut self, paths: &[impl AsRef<Path>]) -> Option<Vec<Input>> {
        let open = |path: &Path| {
            self.open_source(path).and_then(|file| Some((self.settled(&file)?, file)))
        };
        let files: Vec<_> = paths.iter().map(AsRef::as_ref).filter_map(open).collect();
        let kinds =
            identify_all(files.iter().map(|(options, file)| (&**file, &**options)), self.flags);
        let inputs: Vec<_> = (files.into_iter().zip(kinds))
            .filter_map(|((options, file), kind)| {
                let input = kind.and_then(|kind| self.input(file, kind, options));
                self.diagnostics.report(input)
            })
            .collect();
        (inputs.len() == paths.len()).then_some(inputs)
    }

    pub fn assemble(&mut self, input: &Input, request: Request) -> Option<Product> {
        self.adopt(input);
        (input.toolchain.assemble)(self, input, request)
    }

    /// What most languages do: an image comes from the linker, and object code from `assemble`,
    /// which is asked only for one of its toolchain's formats.
    pub(crate) fn object_or_image(
        &mut self,
        input: &Input,
        mut request: Request,
        assemble: Assemble,
    ) -> Option<Product> {
        let Toolchain { name, formats, .. } = input.toolchain;
        if let Some(format) = request.format.filter(|format| format.is_image()) {
            let Linked { bytes, .. } =
                self.image(std::slice::from_ref(input), format, request.at)?;
            let usual = Request { format: None, at: None, ..request };
            let listing = match request.listing {
                true => self.again(|session| session.assemble(input, usual))?.listing,
                false => None,
            };
            return Some(Product { format, bytes, listing });
        }
        if input.is_object {
            return self.fail(Diagnostic::error(format!(
                "{} is {name} object code, and is assembled already",
                input.file.name
            )));
        }
        request.format = request.format.filter(|&format| format != Format::Obj);
        if let Some(format) = request.format.filter(|format| !formats.contains(format)) {
            let known: Vec<_> = formats.iter().map(|format| format!("-f {format}")).collect();
            let error = Diagnostic::error(format!("{name} code cannot be written as {format}"));
            return self.fail(
                error.help(format!("use {}, or an image such as -f bin", known.join(" or "))),
            );
        }
        self.request = request;
        assemble(self, input, request).filter(|_| !self.diagnostics.has_errors())
    }

    /// Tells how each line of a source became its bytes. The source has been assembled, so all
    /// that is wrong with it has been said.
    pub fn explain(&mut self, input: &Input) -> Option<Vec<u8>> {
        let Toolchain { name, explain, .. } = input.toolchain;
        let (Some(explain), false) = (explain, input.is_object) else {
            let kind = if input.is_object { "object code" } else { "source" };
            return self.fail(Diagnostic::error(format!("tenon cannot explain {name} {kind}")));
        };
        self.adopt(input);
        self.again(|session| explain(session, input)).map(|it| it.text.into_bytes())
    }

    /// The same as data, for each statement in the sources of one program.
    pub fn encodings(&mut self, inputs: &[Input]) -> Option<Vec<Encoding>> {
        let Toolchain { encodings, .. } = self.common_toolchain(inputs)?;
        self.again(|session| encodings(session, inputs))
    }

    /// Goes through a source once more. What it says is dropped, unless this time it fails.
    fn again<T>(&mut self, job: impl FnOnce(&mut Session) -> Option<T>) -> Option<T> {
        let said = (std::mem::take(&mut self.diagnostics), std::mem::take(&mut self.printed));
        job(self).inspect(|_| (self.diagnostics, self.printed) = said)
    }

    /// Makes source that assembles to the same bytes as an object file.
    pub fn disassemble(&mut self, input: &Input) -> Option<Vec<u8>> {
        let (Toolchain { name, disassemble, .. }, file) = (input.toolchain, &input.file.name);
        if input.is_ic() {
            return self.fail(ic::misuse(file, "disassembled", ic::DISASSEMBLE));
        }
        let Some(disassemble) = disassemble else {
            return self.fail(Diagnostic::error(format!("tenon has no disassembler for {name}")));
        };
        if !input.is_object {
            let error = Diagnostic::error(format!("{file} is {name} source, not object code"));
            return self.fail(error.help("assemble it first, with `tenon asm`"));
        }
        disassemble(self, input).filter(|_| !self.diagnostics.has_errors())
    }

    /// Reports what is wrong with a file, and makes nothing.
    pub fn check(&mut self, input: &Input) {
        self.adopt(input);
        (input.toolchain.check)(self, input);
    }

    /// Assembles the inputs that are source, and links them all for the load address `at`.
    pub fn link(&mut self, inputs: &[Input], at: Option<u64>) -> Option<Linked> {
        let Toolchain { name, link, .. } = self.common_toolchain(inputs)?;
        let Some(link) = link else {
            return self.fail(Diagnostic::error(format!("tenon has no linker for {name}")));
        };
        link(self, inputs, at).filter(|_| !self.diagnostics.has_errors())
    }

    /// Links the inputs for the load address `at`, and writes what would then stand in memory.
    pub fn image(&mut self, inputs: &[Input], format: Format, at: Option<u64>) -> Option<Linked> {
        if !format.is_image() {
            let error =
                Diagnostic::error(format!("a linked program cannot be written as {format}"));
            return self.fail(error.help("leave -f out, or name an image such as -f bin"));
        }
        (self.common_toolchain(inputs)?.image)(self, inputs, format, at)
    }

    pub(crate) fn write_image(&mut self, image: &Image, format: Format) -> Option<Linked> {
        let write = format.writer().filter(|_| !self.diagnostics.has_errors())?;
        Some(Linked {
            bytes: self.diagnostics.report(write(&image.into()))?,
            map: tenon_link::load_map(image),
        })
    }

    /// Assembles the inputs that are source, links them all and loads the result.
    pub fn load(&mut self, inputs: &[Input]) -> Option<Program> {
        let Toolchain { load, .. } = self.common_toolchain(inputs)?;
        let mut program = load(self, inputs).filter(|_| !self.diagnostics.has_errors())?;
        for Input { file, .. } in inputs.iter().filter(|input| input.is_object) {
            program.map.add_object(file.span(0..file.text.len()));
        }
        Some(program)
    }

    fn common_toolchain(&mut self, inputs: &[Input]) -> Option<&'static Toolchain> {
        let Some(first) = inputs.first() else {
            return self.fail(Diagnostic::error("a program needs at least one file"));
        };
        if let Some(other) = inputs.iter().find(|input| input.toolchain != first.toolchain) {
            return self.fail(Diagnostic::error(format!(
                "{} is for {}, but {} is for {}",
                first.file.name, first.toolchain.name, other.file.name, other.toolchain.name
            )));
        }
        self.adopt(first);
        Some(first.toolchain)
    }

    pub(crate) fn adopt(&mut self, input: &Input) {
        self.options = input.options.clone();
    }

    /// Works on one input of several under its own options.
    pub(crate) fn for_input<T>(&mut self, input: &Input, job: impl FnOnce(&mut Self) -> T) -> T {
        let whole = std::mem::replace(&mut self.options, input.options.clone());
        let result = job(self);
        self.options = whole;
        result
    }

    pub(crate) fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.diagnostics.report(Err(error))
    }

    pub(crate) fn input(
        &self,
        file: Arc<SourceFile>,
        kind: Kind,
        options: Arc<Options>,
    ) -> Result<Input, Diagnostic> {
        let (toolchain, is_object) = kind;
        if let Some(flag) = sic::own_flag(self.flags)
            && *toolchain != sic::TOOLCHAIN
        {
            let (file, name) = (&file.name, toolchain.name);
            return Err(Diagnostic::error(format!("{flag} is for SIC, and {file} is for {name}")));
        }
        Ok(Input { file, is_object, options, toolchain })
    }

    fn read_source(&mut self, path: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
        let text = Text::decode(self.files.read(path).map_err(|error| unreadable(path, &error))?);
        let path = if path == "-" { Path::new(STANDARD_INPUT) } else { path };
        self.sources.add(path.to_string_lossy(), text, Origin::Input)
    }
}
