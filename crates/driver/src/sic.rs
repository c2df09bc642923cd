//! SIC and SIC/XE: any number of sources and object files make a program.

mod library;

use tenon_core::Explanation;
use tenon_machine::{Cells, SourceMap, parse_number};
use tenon_object::{Image, LoadedSection, Module, Relocation, RelocationKind, Target, records};
use tenon_sic::{Assembled, Dialect, Model, Simulator, table};
use tenon_source::{Diagnostic, Span};

use crate::toolchain::{Toolchain, encodings_by};
use crate::{
    Cpu, Format, Input, Linked, Loader, Options, Product, Program, Request, Session, Syntax,
};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "SIC",
    cpus: &[Cpu::SicXe, Cpu::Sic],
    syntaxes: &[Syntax::Beck, Syntax::SicTools],
    formats: &[Format::Obj],
    source_extensions: &["sic", "sicxe"],
    object_extensions: &["obj"],
    is_object: records::is_object,
    evidence: tenon_sic::evidence,
    assemble: |session, input, request| session.object_or_image(input, request, assemble),
    check: |session, input| drop(module(session, input)),
    explain: Some(|session, input| explain(session, input, false)),
    encodings: |session, inputs| {
        encodings_by(session, inputs, |session, input| explain(session, input, true))
    },
    disassemble: Some(disassemble),
    link: Some(link),
    image: |session, inputs, format, at| {
        image(session, inputs, at).and_then(|image| session.write_image(&image, format))
    },
    load,
};

/// A flag that was given, and that only this family has a use for.
pub(crate) fn own_flag(options: &Options) -> Option<&'static str> {
    let flags = [
        (options.one_pass, "--one-pass"),
        (options.only_expands, "--expand"),
        (options.bit_masks, "--bit-masks"),
        (options.loader.at.is_some(), "--at"),
        (options.loader.is_absolute, "--absolute"),
        (options.loader.is_dynamic, "--dynamic"),
    ];
    flags.into_iter().find(|(is_given, _)| *is_given).map(|(_, flag)| flag)
}

fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    if session.options.only_expands {
        let bytes = tenon_sic::expand(&input.file, &mut session.sources, &mut session.diagnostics)?;
        return Some(Product { format: Format::Obj, bytes, listing: None });
    }
    let has_masks = session.options.bit_masks;
    let wanted = tenon_sic::Options {
        listing: request.listing,
        keep_symbols: has_masks,
        ..Default::default()
    };
    let Assembled { module, listing, .. } = assemble_source(session, input, wanted)?;
    let bytes = if has_masks {
        session.diagnostics.report(check_maskable(&module))?;
        records::write_with_masks(&module)
    } else {
        records::write(&module)
    };
    Some(Product { format: Format::Obj, bytes, listing: listing.map(String::into_bytes) })
}

fn check_maskable(module: &Module) -> Result<(), Diagnostic> {
    let is_odd = |relocation: &&Relocation| {
        let is_word = matches!(relocation.kind, RelocationKind::Field { bits: 16 | 24, .. });
        !is_word && matches!(relocation.target, Target::Section(_))
    };
    for section in &module.sections {
        if let Some(relocation) = section.relocations.iter().find(is_odd) {
            return Err(Diagnostic::error(
                "a bit mask moves whole words, and this address is in none",
            )
            .at(section.statement_at(relocation.address).unwrap_or_default())
            .help("bit masks are for plain SIC: use -m sic, or leave out --bit-masks"));
        }
    }
    Ok(())
}

fn explain(session: &mut Session, input: &Input, encodings: bool) -> Option<Explanation> {
    let wanted = tenon_sic::Options { explanation: true, encodings, ..Default::default() };
    assemble_source(session, input, wanted)?.explanation
}

fn disassemble(session: &mut Session, input: &Input) -> Option<Vec<u8>> {
    tenon_sic::disassemble(&module(session, input)?, &mut session.diagnostics)
}

/// With an address this is the linking loader, and without one the linkage editor.
fn link(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Linked> {
    let (module, image) = match at {
        Some(_) => {
            let image = image(session, inputs, at)?;
            (image.clone().into_module(), image)
        }
        None => {
            let (modules, _) = modules(session, inputs)?;
            let (memory, is_partial) = (model(&session.options).memory(), session.options.partial);
            tenon_link::edit(&modules, memory, is_partial, &mut session.diagnostics)?
        }
    };
    Some(Linked { bytes: records::write(&module), map: tenon_link::load_map(&image) })
}

fn image(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Image> {
    let (modules, _) = modules(session, inputs)?;
    let options = tenon_link::Options { at, memory: model(&session.options).memory() };
    tenon_link::link(&modules, options, &mut session.diagnostics)
}

fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    let (modules, library_objects) = modules(session, inputs)?;
    let Loader { at, is_absolute, is_dynamic } = session.options.loader;
    let options = tenon_link::Options { at, memory: model(&session.options).memory() };
    let diagnostics = &mut session.diagnostics;
    let image = if is_absolute {
        tenon_link::load_absolute(&modules, options.memory, diagnostics)?
    } else if is_dynamic {
        let is_call = table::is_direct_call;
        tenon_link::link_dynamically(modules, inputs.len(), options, is_call, diagnostics)?
    } else {
        tenon_link::link(&modules, options, diagnostics)?
    };
    let machine = Box::new(Simulator::new(&image, model(&session.options)));
    let mut map = SourceMap::default();
    // An export hides a local label of another section.
    for exported in [true, false] {
        image.sections.iter().for_each(|section| add_labels(&mut map, section, exported));
    }
    for &LoadedSection { ref name, address, size, .. } in &image.sections {
        map.add_name_in(address..address + size, name, Cells { space: 0, address, count: 3 });
    }
    let memory = &mut image.into_module().sections[0];
    // One pass's patches are no statements.
    memory.pieces.retain(|piece| piece.span != Span::default());
    map.add_section(memory, memory.origin, 1);
    library_objects.into_iter().for_each(|file| map.add_object(file));
    Some(Program { machine, map })
}

/// A label with no size of its own stands for a word or, where the next label leaves no room for
/// one, for a byte.
fn add_labels(map: &mut SourceMap, section: &LoadedSection, exported: bool) {
    let mut bounds: Vec<_> = section.labels.iter().map(|label| label.address).collect();
    bounds.push(section.address + section.size);
    bounds.sort_unstable();
    // The section's own name is added last, so that its first label names their address.
    let labels = section.labels.iter().filter(|label| label.name != section.name);
    for label in labels.filter(|label| label.exported == exported) {
        let next = bounds.get(bounds.partition_point(|&bound| bound <= label.address));
        let count = match label.size {
            0 if next.is_some_and(|next| next - label.address < 3) => 1,
            0 => 3,
            size => size as u32,
        };
        let cells = Cells { space: 0, address: label.address, count };
        map.add_name_in(section.address..section.address + section.size, &label.name, cells);
    }
}

/// A module for each input, and then those from libraries. With them, the libraries' object files.
fn modules(session: &mut Session, inputs: &[Input]) -> Option<(Vec<Module>, Vec<Span>)> {
    // Every input is read, so that each one's errors are reported.
    let modules: Vec<_> = inputs
        .iter()
        .map(|input| session.for_input(input, |session| module(session, input)))
        .collect();
    let mut modules = modules.into_iter().collect::<Option<_>>()?;
    let objects = library::search(session, &mut modules)?;
    Some((modules, objects))
}

pub(crate) fn module(session: &mut Session, input: &Input) -> Option<Module> {
    if input.is_object {
        return records::read(&input.file, &mut session.diagnostics);
    }
    let wanted = tenon_sic::Options { keep_symbols: true, ..Default::default() };
    assemble_source(session, input, wanted).map(|assembled| assembled.module)
}

/// `wanted` says what to make beside the module. The session's options say the rest.
fn assemble_source(
    session: &mut Session,
    input: &Input,
    wanted: tenon_sic::Options,
) -> Option<Assembled> {
    let definitions = session.diagnostics.report(definitions(&session.options))?;
    let dialect = match session.options.syntax {
        Some(Syntax::Beck) => Some(Dialect::Beck),
        Some(Syntax::SicTools) => Some(Dialect::SicTools),
        _ => None,
    };
    let model = model(&session.options);
    let (definitions, one_pass) = (&definitions, session.options.one_pass);
    let options = tenon_sic::Options { model, dialect, definitions, one_pass, ..wanted };
    tenon_sic::assemble(&input.file, options, &mut session.sources, &mut session.diagnostics)
}

fn model(options: &Options) -> Model {
    if options.cpu == Some(Cpu::Sic) { Model::Sic } else { Model::Xe }
}

fn definitions(options: &Options) -> Result<Vec<(&str, i32)>, Diagnostic> {
    let number = |name: &str, value: &str| {
        let error = || Diagnostic::error(format!("-D {name}={value}: the value must be a number"));
        parse_number(value).and_then(|number| number.try_into().ok()).ok_or_else(error)
    };
    options.definitions.iter().map(|(name, value)| Ok((&name[..], number(name, value)?))).collect()
}
