//! Hack: one source or `.hack` file is a whole program.

use tenon_core::{Explanation, listing};
use tenon_hack::{Hack, LISTING_STYLE, source_map};
use tenon_object::{Image, LoadedSection, Module, hack};
use tenon_source::Diagnostic;

use crate::toolchain::{Toolchain, encodings_by};
use crate::{Cpu, Format, Input, Product, Program, Request, Session};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "Hack",
    cpus: &[Cpu::Hack],
    syntaxes: &[],
    formats: &[Format::Hack],
    source_extensions: &[],
    object_extensions: &["hack"],
    is_object: hack::is_recognised,
    evidence: tenon_hack::evidence,
    assemble: |session, input, request| session.object_or_image(input, request, assemble),
    check: |session, input| drop(module(session, input, false)),
    explain: Some(|session, input| explain(session, input, false)),
    encodings: |session, inputs| {
        encodings_by(session, inputs, |session, input| explain(session, input, true))
    },
    disassemble: Some(disassemble),
    link: None,
    image: |session, inputs, format, at| {
        image(session, inputs, at).and_then(|image| session.write_image(&image, format))
    },
    load,
};

fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    let module = module(session, input, request.listing)?;
    let listing =
        request.listing.then(|| listing(&module, &input.file, &session.sources, &LISTING_STYLE));
    Some(Product { format: Format::Hack, bytes: hack::write(&module), listing })
}

fn explain(session: &mut Session, input: &Input, encodings: bool) -> Option<Explanation> {
    let module = module(session, input, false)?;
    Some(tenon_hack::explain(&input.file, &module, &session.sources, encodings))
}

fn disassemble(session: &mut Session, input: &Input) -> Option<Vec<u8>> {
    Some(tenon_hack::disassemble(&module(session, input, false)?).into_bytes())
}

fn image(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Image> {
    if at.is_some_and(|at| at != 0) {
        return session.fail(Diagnostic::error("a Hack program starts at address 0"));
    }
    let Module { architecture, mut sections, .. } = program(session, inputs)?;
    let rom = sections.pop()?;
    Some(Image {
        architecture,
        name: Vec::new(),
        start: 0,
        data: rom.data,
        pieces: rom.pieces,
        entry: 0,
        sections: vec![LoadedSection {
            name: b"ROM".to_vec(),
            address: 0,
            size: rom.size / 2,
            ..LoadedSection::default()
        }],
        float: None,
        fixed: true,
    })
}

fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    let module = program(session, inputs)?;
    Some(Program { machine: Box::new(Hack::new(&module)), map: source_map(&module) })
}

fn program(session: &mut Session, inputs: &[Input]) -> Option<Module> {
    let [input] = inputs else {
        return session.fail(Diagnostic::error("Hack has no linker, so a program is one file"));
    };
    module(session, input, true)
}

pub(crate) fn module(
    session: &mut Session,
    input: &Input,
    keep_statements: bool,
) -> Option<Module> {
    if !session.options.definitions.is_empty() {
        return session.fail(Diagnostic::error("Hack has no constants for -D to define"));
    }
    if input.is_object {
        hack::read(&input.file, &mut session.diagnostics)
    } else {
        tenon_hack::assemble(&input.file, keep_statements, &mut session.diagnostics)
    }
}
