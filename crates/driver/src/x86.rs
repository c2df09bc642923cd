//! x86: the choice between its two syntaxes, and that of GNU as, which gives ELF objects.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_core::{Explanation, ListingStyle, listing};
use tenon_gas::Host;
use tenon_object::elf::{self, Compression};
use tenon_object::{Architecture, Image, Module, elf_reader};
use tenon_source::{Diagnostic, SourceFile, Span, Text, lines};

use crate::toolchain::{Toolchain, encodings_by};
use crate::x86_text::{disassemble_object, read_object};
use crate::{Cpu, Files, Format, Input, Product, Request, Session, Syntax, nasm};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "x86",
    cpus: &[Cpu::X86_64, Cpu::X86],
    syntaxes: &[Syntax::Gas, Syntax::Nasm],
    formats: &[Format::Elf64, Format::Elf32, Format::Win64, Format::Win32, Format::Macho64],
    source_extensions: &["s", "nasm"],
    object_extensions: &[],
    is_object: |bytes| elf_reader::is_recognised(bytes) || bytes.starts_with(b"!<arch>\n"),
    evidence: |text| tenon_gas::evidence(text).max(tenon_nasm::evidence(text)),
    assemble,
    check,
    disassemble: Some(disassemble_object),
    explain: Some(|session, input| explain(session, input, false)),
    encodings: |session, inputs| {
        encodings_by(session, inputs, |session, input| explain(session, input, true))
    },
    link: Some(crate::x86_link::link),
    image: |session, inputs, format, at| {
        image(session, inputs, at).and_then(|image| session.write_image(&image, format))
    },
    load: crate::x86_load::load,
};

/// What the command line of GNU as can ask for.
#[derive(Clone, Debug)]
pub struct GnuRequest {
    pub source: tenon_gas::Options,
    pub compression: Compression,
}

fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    // NASM's sources say for themselves how an image is laid out.
    if nasm::is_nasm(input) {
        session.request = request;
        return nasm::assemble(session, input, request);
    }
    session.object_or_image(input, request, gnu_object)
}

fn gnu_object(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    let source = source_options(session, input, request)?;
    let request = GnuRequest { source, compression: Compression::None };
    session.assemble_gnu(std::slice::from_ref(&input.file), &request)
}

fn check(session: &mut Session, input: &Input) {
    if input.is_object {
        session.diagnostics.report(read_object(&input.file.name, &input.file.text));
    } else {
        session.assemble(input, Request { format: input.options.format, ..Request::default() });
    }
}

/// Gives only the text, or only the encodings.
fn explain(session: &mut Session, input: &Input, wants_encodings: bool) -> Option<Explanation> {
    let (request, printed) = (Request { listing: true, ..session.request }, session.printed.len());
    let (module, modes) = if nasm::is_nasm(input) {
        let options = nasm::options(session, input, request)?;
        let output = session.assemble_nasm(&input.file, &options)?.product;
        (output.module, Some(output.modes))
    } else {
        let options =
            tenon_gas::Options { keep_locals: true, ..source_options(session, input, request)? };
        (session.gnu_module(std::slice::from_ref(&input.file), &options)?, None)
    };
    session.printed.truncate(printed);
    let (modes, sources) = (modes.as_deref(), &session.sources);
    let mut explanation = Explanation::default();
    match wants_encodings {
        true => explanation.encodings = tenon_x86_text::encodings(&module, modes, sources),
        false => {
            explanation.text = tenon_x86_text::explain(&input.file.name, &module, modes, sources)
        }
    }
    Some(explanation)
}

fn image(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Image> {
    if let Some(Input { file, .. }) = inputs.iter().find(|input| input.is_object) {
        let error = Diagnostic::error(format!("{} is an ELF file", file.name));
        return session.fail(error.help("a flat image of x86 code is made from its sources"));
    }
    if let Some(input) = inputs.iter().find(|input| nasm::is_nasm(input)) {
        if inputs.len() > 1 {
            let error = Diagnostic::error("a flat image in NASM's syntax is made from one source");
            return session.fail(error.help("bring the others in with %include"));
        }
        return nasm::image(session, input, at);
    }
    let module = |input: &Input| {
        session.adopt(input);
        // Statements are kept, so that an error in a relocation can name its line.
        let options =
            source_options(session, input, Request { listing: true, ..Request::default() })?;
        session.gnu_module(std::slice::from_ref(&input.file), &options)
    };
    let modules: Vec<_> = inputs.iter().map(module).collect();
    let modules: Vec<_> = modules.into_iter().collect::<Option<_>>()?;
    tenon_link::flatten(&modules, at.unwrap_or(0), &mut session.diagnostics)
}

pub(crate) fn source_options(
    session: &mut Session,
    input: &Input,
    request: Request,
) -> Option<tenon_gas::Options> {
    if let Some(line) = line_for_c_preprocessor(&input.file) {
        let error =
            Diagnostic::error("this line is for the C preprocessor, which tenon does not run");
        let help = "`cc -E` writes the source to assemble. If this is a comment, name the file .s";
        return session.fail(error.at(line).help(help));
    }
    let architecture = match (session.options.cpu, request.format) {
        (Some(Cpu::X86), Some(Format::Elf64)) => {
            let error = Diagnostic::error("-m x86 makes 32-bit objects, not elf64");
            return session.fail(error.help("for 32-bit code in a 64-bit object, use .code32"));
        }
        (_, Some(format @ (Format::Win32 | Format::Win64 | Format::Macho64))) => {
            let error = Diagnostic::error(format!("GNU syntax cannot be written as {format}"));
            return session.fail(error.help("it gives ELF; NASM's syntax gives this format too"));
        }
        (Some(Cpu::X86_64), Some(Format::Elf32)) => Architecture::X32,
        (Some(Cpu::X86), _) | (_, Some(Format::Elf32)) => Architecture::X86,
        _ => Architecture::X86_64,
    };
    Some(tenon_gas::Options {
        definitions: session.options.definitions.clone(),
        debug_info: session.options.debug_info,
        dwarf_version: if session.options.debug_info { 5 } else { 3 },
        keep_statements: request.listing,
        ..tenon_gas::Options::new(architecture)
    })
}

/// The first directive of a `.S` file. GNU syntax would take it for a comment, and so assemble both
/// branches of an `#if`.
pub fn line_for_c_preprocessor(file: &SourceFile) -> Option<Span> {
    const DIRECTIVES: [&[u8]; 6] = [b"include", b"define", b"undef", b"ifdef", b"ifndef", b"endif"];
    let is_directive = |line: &Range<usize>| {
        let rest = file.text[line.clone()].trim_ascii_start().strip_prefix(b"#");
        let word =
            rest.and_then(|it| it.trim_ascii_start().split(|c| !c.is_ascii_alphabetic()).next());
        word.is_some_and(|word| DIRECTIVES.contains(&word))
    };
    let found = file.name.ends_with(".S").then(|| lines(&file.text).find(is_directive))?;
    Some(file.span(found?))
}

impl Session<'_> {
    /// Assembles the files as one source. There is a listing if statements are kept.
    pub fn assemble_gnu(
        &mut self,
        files: &[Arc<SourceFile>],
        request: &GnuRequest,
    ) -> Option<Product> {
        let module = self.gnu_module(files, &request.source)?;
        let main = files.first().filter(|_| request.source.keep_statements);
        let listing = main.map(|main| listing(&module, main, &self.sources, &ListingStyle::BYTES));
        let format =
            if module.architecture == Architecture::X86_64 { Format::Elf64 } else { Format::Elf32 };
        Some(Product { format, bytes: elf::write(&module, request.compression), listing })
    }

    pub(crate) fn gnu_module(
        &mut self,
        files: &[Arc<SourceFile>],
        options: &tenon_gas::Options,
    ) -> Option<Module> {
        let folders = [&[PathBuf::new()][..], &self.options.include_folders].concat();
        let mut host = GnuHost { files: self.files, folders, printed: &mut self.printed };
        tenon_gas::assemble(files, options, &mut host, &mut self.sources, &mut self.diagnostics)
    }
}

struct GnuHost<'a> {
    files: &'a mut dyn Files,
    folders: Vec<PathBuf>,
    printed: &'a mut Vec<u8>,
}

impl Host for GnuHost<'_> {
    fn include(&mut self, name: &Path) -> Result<(PathBuf, Text), Diagnostic> {
        self.files.search(name, &self.folders)
    }

    fn print(&mut self, text: &[u8]) {
        self.printed.extend_from_slice(text);
        self.printed.push(b'\n');
    }

    fn working_folder(&self) -> Vec<u8> {
        self.files.working_folder().into_os_string().into_encoded_bytes()
    }
}
