//! x86 in NASM's syntax.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tenon_core::{ListingStyle, listing};
use tenon_nasm::{Finished, Host, Output, Prelude};
use tenon_object::Image;
use tenon_source::{Diagnostic, SourceFile, Text};

use crate::x86_link::Detail;
use crate::{Cpu, Files, Format, Input, Product, Request, Session, Syntax};

/// Whether an input is x86 source in NASM's syntax and not in that of GNU as.
pub(crate) fn is_nasm(input: &Input) -> bool {
    let (name, text) = (Path::new(&input.file.name), &input.file.text);
    let has_extension = |wanted| name.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    match input.options.syntax {
        _ if input.is_object || !input.is_native() => false,
        Some(syntax) => syntax == Syntax::Nasm,
        None if has_extension("s") => false,
        None => has_extension("nasm") || tenon_nasm::evidence(text) > tenon_gas::evidence(text),
    }
}

pub(crate) fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    let options = options(session, input, request)?;
    let output = session.assemble_nasm(&input.file, &options)?.product;
    let listing = request.listing.then(|| session.list_nasm(&input.file, &output));
    let named = Format::NAMED.iter().find(|named| named.0 == options.format.name);
    let format = request.format.filter(|it| it.is_image()).or(named.map(|named| named.1));
    let format = format.unwrap_or(Format::Elf32);
    let bytes = match (format.writer(), &output.image) {
        (Some(write), Some(image)) => session.diagnostics.report(write(&image.into()))?,
        _ => output.bytes,
    };
    Some(Product { format, bytes, listing })
}

pub(crate) fn image(session: &mut Session, input: &Input, at: Option<u64>) -> Option<Image> {
    let options =
        options(session, input, Request { format: Some(Format::Bin), at, listing: false })?;
    session.assemble_nasm(&input.file, &options)?.product.image
}

/// An object for the native linker.
pub(crate) fn object(session: &mut Session, input: &Input, detail: Detail) -> Option<Output> {
    let mut options = options(session, input, Request::default())?;
    if !options.format.has_dwarf {
        let error =
            Diagnostic::error(format!("{} is a flat binary, not a Linux program", input.file.name));
        return session
            .fail(error.help("make it with `tenon asm`, and run it in an emulator such as QEMU"));
    }
    options.debug_info |= detail == Detail::Lines;
    options.keep_statements = detail == Detail::Statements;
    Some(session.assemble_nasm(&input.file, &options)?.product)
}

pub(crate) fn options(
    session: &mut Session,
    input: &Input,
    request: Request,
) -> Option<tenon_nasm::Options> {
    use tenon_nasm::Format as Nasm;
    let format = match (request.format.filter(|&format| format != Format::Obj), session.options.cpu)
    {
        (Some(format), _) if format.is_image() => Some(Nasm::BIN),
        (Some(format), _) => Nasm::named(&format.to_string()),
        (None, Some(Cpu::X86_64)) => Some(Nasm::ELF64),
        (None, cpu) => match tenon_nasm::likely_format(&input.file.text) {
            likely if cpu.is_some() && likely.has_dwarf => Some(Nasm::ELF32),
            likely => Some(likely),
        },
    };
    let Some(format) = format else {
        let error = Diagnostic::error(format!("x86 code cannot be written as {}", request.format?));
        return session.fail(error.help("use -f elf64, -f elf32, or an image such as -f bin"));
    };
    let mut options = tenon_nasm::Options::new(format);
    (options.debug_info, options.keep_statements) = (session.options.debug_info, request.listing);
    // Unlike NASM, `tenon asm` also looks beside the source.
    let beside = Path::new(&input.file.name).parent().map(Path::to_path_buf);
    options.macros.include_folders =
        session.options.include_folders.iter().cloned().chain(beside).collect();
    let defined = |(name, value): &(String, String)| Prelude::Define(format!("{name}={value}"));
    let origin = request.at.map(|at| Prelude::Line(format!("[org {at}]")));
    options.macros.prelude =
        session.options.definitions.iter().map(defined).chain(origin).collect();
    Some(options)
}

impl Session<'_> {
    pub fn assemble_nasm(
        &mut self,
        file: &Arc<SourceFile>,
        options: &tenon_nasm::Options,
    ) -> Option<Finished<Output>> {
        tenon_nasm::assemble(
            file,
            options,
            &mut NasmHost(self.files),
            &mut self.sources,
            &mut self.diagnostics,
        )
    }

    /// Expands the macros of a source, for its text or only to find what it depends on.
    pub fn preprocess_nasm(
        &mut self,
        file: &Arc<SourceFile>,
        options: &tenon_nasm::Options,
        only_dependencies: bool,
    ) -> Option<Finished<Vec<u8>>> {
        let host = &mut NasmHost(self.files);
        tenon_nasm::preprocess(
            file,
            options,
            only_dependencies,
            host,
            &mut self.sources,
            &mut self.diagnostics,
        )
    }

    /// Lists what was assembled with its statements kept.
    pub fn list_nasm(&self, file: &SourceFile, output: &Output) -> Vec<u8> {
        listing(&output.module, file, &self.sources, &ListingStyle::BYTES)
    }
}

struct NasmHost<'a>(&'a mut dyn Files);

impl Host for NasmHost<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        self.0.read(path)
    }

    fn working_folder(&self) -> Vec<u8> {
        self.0.working_folder().into_os_string().into_encoded_bytes()
    }
}
