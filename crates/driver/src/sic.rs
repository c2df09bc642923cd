//! SIC and SIC/XE: any number of sources and object files make a program.

use tenon_machine::{Cells, SourceMap, parse_number};
use tenon_object::{Image, LoadedSection, Module, records};
use tenon_sic::{Assembled, Dialect, Model, Simulator};
use tenon_source::Diagnostic;

use crate::toolchain::Toolchain;
use crate::{Cpu, Format, Input, Linked, Options, Product, Program, Request, Session, Syntax};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "SIC",
    cpus: &[Cpu::SicXe, Cpu::Sic],
    syntaxes: &[Syntax::Beck, Syntax::SicTools],
    formats: &[Format::Obj],
    source_extensions: &["sic", "sicxe"],
    object_extensions: &["obj"],
    is_object: records::is_object,
    evidence: tenon_sic::evidence,
    assemble,
    check: |session, input| drop(module(session, input)),
    explain: None,
    disassemble: None,
    link: Some(link),
    image,
    load: Some(load),
};

fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    let wanted = tenon_sic::Options { listing: request.listing, ..Default::default() };
    let Assembled { module, listing, .. } = assemble_source(session, input, wanted)?;
    let listing = listing.map(String::into_bytes);
    Some(Product { format: Format::Obj, bytes: records::write(&module), listing })
}

fn link(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Linked> {
    let image = image(session, inputs, at)?;
    let map = tenon_link::load_map(&image);
    Some(Linked { bytes: records::write(&image.into_module()), map })
}

fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    let image = image(session, inputs, None)?;
    let machine = Box::new(Simulator::new(&image, model(session.options)));
    let mut map = SourceMap::default();
    // An export hides a local label of another section.
    for exported in [true, false] {
        image.sections.iter().for_each(|section| add_labels(&mut map, section, exported));
    }
    for LoadedSection { name, address, .. } in &image.sections {
        map.add_name(name, Cells { space: 0, address: *address, count: 3 });
    }
    let memory = &image.into_module().sections[0];
    map.add_section(memory, memory.origin, 1);
    Some(Program { machine, map })
}

/// A label stands for a word or, where the next label leaves no room for one, for a byte.
fn add_labels(map: &mut SourceMap, section: &LoadedSection, exported: bool) {
    let mut bounds: Vec<_> = section.labels.iter().map(|label| label.address).collect();
    bounds.push(section.address + section.size);
    bounds.sort_unstable();
    // The section's own name is added last, so that its first label names their address.
    let labels = section.labels.iter().filter(|label| label.name != section.name);
    for label in labels.filter(|label| label.exported == exported) {
        let next = bounds.get(bounds.partition_point(|&bound| bound <= label.address));
        let count = if next.is_some_and(|next| next - label.address < 3) { 1 } else { 3 };
        map.add_name(&label.name, Cells { space: 0, address: label.address, count });
    }
}

fn image(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Image> {
    // Every input is read, so that each one's errors are reported.
    let modules: Vec<_> = inputs.iter().map(|input| module(session, input)).collect();
    let modules: Vec<_> = modules.into_iter().collect::<Option<_>>()?;
    let options = tenon_link::Options { at, memory: model(session.options).memory() };
    tenon_link::link(&modules, options, &mut session.diagnostics)
}

fn module(session: &mut Session, input: &Input) -> Option<Module> {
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
    let definitions = session.diagnostics.report(definitions(session.options))?;
    let dialect = match session.options.syntax {
        Some(Syntax::Beck) => Some(Dialect::Beck),
        Some(Syntax::SicTools) => Some(Dialect::SicTools),
        _ => None,
    };
    let model = model(session.options);
    let options = tenon_sic::Options { model, dialect, definitions: &definitions, ..wanted };
    tenon_sic::assemble(&input.file, options, &mut session.diagnostics)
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
