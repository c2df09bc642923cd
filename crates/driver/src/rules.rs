//! CPUs that rules describe: the user's own, and those that come with tenon.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_core::Explanation;
use tenon_rules::{Assembly, Context, Host, Kind, Options, SymbolKind};
use tenon_source::{Diagnostic, SourceFile, Text};

use crate::files::unreadable;
use crate::toolchain::Toolchain;
use crate::{
    Cpu, Files, Format, Input, Linked, PROJECT_FILE, Product, Program, Request, Session, Syntax,
};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "a described CPU",
    cpus: &[Cpu::Mos6502, Cpu::Rv32i, Cpu::Reg16, Cpu::Addr3, Cpu::Addr2, Cpu::Addr1, Cpu::Addr0],
    syntaxes: &[Syntax::Rules],
    formats: &[Format::Bin],
    source_extensions: &[],
    object_extensions: &[],
    is_object: tenon_rules::is_object,
    evidence: tenon_rules::evidence,
    assemble,
    check,
    explain: Some(|session, input| explain(session, std::slice::from_ref(input))),
    encodings: |session, inputs| Some(explain(session, inputs)?.encodings),
    disassemble: None,
    link: Some(link),
    image,
    load,
};

/// Raw binary is the language's own output, and needs no linking.
fn assemble(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    match request.format {
        None | Some(Format::Bin | Format::Obj) if !input.is_object => {
            binary_or_object(session, input, request)
        }
        _ => session.object_or_image(input, request, binary_or_object),
    }
}

fn binary_or_object(session: &mut Session, input: &Input, request: Request) -> Option<Product> {
    refuse_address(session, request.at)?;
    let inputs = std::slice::from_ref(input);
    if request.format == Some(Format::Obj) {
        if request.listing {
            return session.fail(Diagnostic::error("an object has no addresses to list yet"));
        }
        return Some(Product {
            format: Format::Obj,
            bytes: object(session, inputs)?,
            listing: None,
        });
    }
    let assembly = assembly(session, inputs, request.listing)?;
    let listing = request.listing.then(|| assembly.listing(&input.file, &session.sources));
    Some(Product { format: Format::Bin, bytes: assembly.output.bytes, listing })
}

/// The sources make one program.
fn explain(session: &mut Session, inputs: &[Input]) -> Option<Explanation> {
    let options = Options { keeps_pieces: true, keeps_choices: true, ..options(session) };
    let assembly = session.assemble_rules(&files(inputs), &options)?;
    Some(assembly.explanation(&inputs.last()?.file, &session.sources))
}

fn check(session: &mut Session, input: &Input) {
    let inputs = std::slice::from_ref(input);
    // A module may leave names to others.
    if input.is_object || session.options.format == Some(Format::Obj) {
        drop(object(session, inputs))
    } else {
        drop(assembly(session, inputs, false))
    }
}

fn link(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Linked> {
    refuse_address(session, at)?;
    if session.options.partial {
        return Some(Linked { bytes: object(session, inputs)?, map: String::new() });
    }
    let assembly = assembly(session, inputs, false)?;
    Some(Linked { map: map(&assembly), bytes: assembly.output.bytes })
}

fn image(
    session: &mut Session,
    inputs: &[Input],
    format: Format,
    at: Option<u64>,
) -> Option<Linked> {
    refuse_address(session, at)?;
    let assembly = assembly(session, inputs, format != Format::Bin)?;
    let map = map(&assembly);
    let bytes = match format {
        Format::Bin => Ok(assembly.output.bytes),
        Format::IntelHex | Format::SRecords => assembly.write_bytes(format.writer()?),
        _ => assembly.write_words(format.writer()?),
    };
    Some(Linked { bytes: session.diagnostics.report(bytes)?, map })
}

fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    refuse_address(session, session.options.loader.at)?;
    let assembly = assembly(session, inputs, true)?;
    tenon_rules::load(assembly, &session.sources, &mut session.diagnostics)
}

fn refuse_address(session: &mut Session, at: Option<u64>) -> Option<()> {
    let error = || Diagnostic::error("--at does not apply here").help("write #addr, or a #bankdef");
    if at.is_some() { session.fail(error()) } else { Some(()) }
}

/// Each label, with its address and any bank.
fn map(Assembly { program, .. }: &Assembly) -> String {
    let mut map = String::new();
    for (id, symbol) in program.symbols().filter(|(_, symbol)| symbol.kind == SymbolKind::Label) {
        if let Some(Kind::Int(address)) = symbol.value().map(|value| &value.kind) {
            let name = program.full_name(id);
            let line = format!("{address:#010x}  {name:<24}  {}", program.bank(symbol.bank).name);
            _ = writeln!(map, "{}", line.trim_end());
        }
    }
    map
}

/// Assembles sources and objects as the modules of one program.
pub(crate) fn assembly(
    session: &mut Session,
    inputs: &[Input],
    keeps_pieces: bool,
) -> Option<Assembly> {
    let options = Options { keeps_pieces, ..common_options(session, inputs)? };
    session.assemble_rules(&files(inputs), &options)
}

fn object(session: &mut Session, inputs: &[Input]) -> Option<Vec<u8>> {
    let options = common_options(session, inputs)?;
    session.with_rules(&options, |context| tenon_rules::assemble_object(&files(inputs), context))
}

fn files(inputs: &[Input]) -> Vec<Arc<SourceFile>> {
    inputs.iter().map(|input| input.file.clone()).collect()
}

/// The modules of a program are read as one, so a project must not set them apart.
fn common_options(session: &mut Session, inputs: &[Input]) -> Option<Options> {
    let differs = |Input { options, .. }: &&Input| {
        let crate::Options { cpu, definitions, include_folders, .. } = &*session.options;
        (cpu, definitions, include_folders)
            != (&options.cpu, &options.definitions, &options.include_folders)
    };
    match inputs.iter().filter(|input| !input.is_object).find(differs) {
        Some(other) => session.fail(Diagnostic::error(format!(
            "{} and {} are one program, and {PROJECT_FILE} gives them different settings",
            inputs[0].file.name, other.file.name
        ))),
        None => Some(options(session)),
    }
}

pub(crate) fn options(session: &Session) -> Options {
    let folders = session.options.include_folders.iter();
    Options {
        definitions: session.options.definitions.clone(),
        prelude: session.options.cpu.map(|cpu| format!("<std>/cpu/{cpu}.asm")),
        include_folders: folders.map(|folder| folder.to_string_lossy().into()).collect(),
        links: true,
        ..Options::default()
    }
}

impl Session<'_> {
    pub fn assemble_rules(
        &mut self,
        files: &[Arc<SourceFile>],
        options: &Options,
    ) -> Option<Assembly> {
        self.with_rules(options, |context| tenon_rules::assemble(files, context))
    }

    /// Whether the options name one of the CPUs that rules describe.
    pub fn is_for_rules(&self) -> bool {
        self.options.cpu.is_some_and(|cpu| TOOLCHAIN.cpus.contains(&cpu))
    }

    /// Makes source of a binary image, by the rules of `-m` and of these files.
    pub fn disassemble_by_rules(&mut self, image: &Path, rules: &[PathBuf]) -> Option<Vec<u8>> {
        if let Some(cpu) = self.options.cpu.filter(|_| !self.is_for_rules()) {
            return self.fail(Diagnostic::error(format!("--rules does not go with -m {cpu}")));
        }
        let bytes = self.files.read(image).map_err(|error| unreadable(image, &error));
        let bytes = self.diagnostics.report(bytes)?;
        let rules: Vec<_> =
            rules.iter().map(|path| self.open_source(path)).collect::<Option<_>>()?;
        let options = Options { keeps_pieces: true, ..options(self) };
        let text =
            self.with_rules(&options, |context| tenon_rules::disassemble(&rules, &bytes, context));
        text.map(String::into_bytes)
    }

    /// Lends the session's files, sources and diagnostics to a job on rule files.
    pub fn with_rules<T>(&mut self, options: &Options, job: impl FnOnce(Context) -> T) -> T {
        let Session { files, sources, diagnostics, .. } = self;
        job(Context { options, host: &mut RulesHost(&mut **files), sources, diagnostics })
    }
}

struct RulesHost<'a>(&'a mut dyn Files);

impl Host for RulesHost<'_> {
    fn read(&mut self, path: &str) -> io::Result<Text> {
        // A file named `-` is not standard input here.
        self.0.read(Path::new(if path == "-" { "./-" } else { path }))
    }
}
