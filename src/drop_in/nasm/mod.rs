//! `tenon nasm`, which takes the arguments of NASM.

mod flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use flags::{Call, Job};
use tenon_driver::nasm_syntax::FORMATS;
use tenon_driver::{Options, Session};
use tenon_source::{Diagnostic, Severity, Style};

use super::make;
use crate::console::{Console, Status};
use crate::inputs::Inputs;
use crate::outputs;

/// Build scripts take the third word of this line as the version.
const VERSION: &str =
    concat!("NASM version 2.16.01 (tenon ", env!("CARGO_PKG_VERSION"), ", compatible)\n");

pub fn main(
    arguments: Vec<OsString>,
    mut inputs: Inputs,
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let call = flags::parse(arguments, &mut inputs)?;
    let text = match call.job {
        Job::Version => VERSION.into(),
        Job::Help => help(),
        _ => {
            let source = call.source.as_deref().ok_or_else(|| {
                Diagnostic::error("no source is named").help("nasm -h lists the options")
            })?;
            assemble(source, &call, inputs, console);
            return Ok(());
        }
    };
    console.print(text);
    Ok(())
}

fn help() -> String {
    let formats =
        FORMATS.iter().map(|format| format!("  {:9} {}\n", format.name, format.description));
    include_str!("help.txt").to_string() + &formats.collect::<String>()
}

fn assemble(source: &Path, call: &Call, mut inputs: Inputs, console: &mut Console) -> Option<()> {
    let options = Options::default();
    let mut session = Session::new(&options, &mut inputs);
    let output = call.output.clone().unwrap_or_else(|| usual_output(source, call));
    let made = make_files(&mut session, source, &output, call);
    let mut files = Vec::new();
    match &call.messages {
        Some(path) => files.push((path.clone(), messages(&mut session, console))),
        None => console.report(&mut session),
    }
    files.extend(made.into_iter().flatten());
    let files: Vec<_> =
        files.iter().map(|(path, bytes)| (path.as_path(), bytes.as_slice())).collect();
    console.check(outputs::write(&files, &inputs))
}

/// The name and the bytes of each file that the call asks for.
fn make_files(
    session: &mut Session,
    source: &Path,
    output: &Path,
    call: &Call,
) -> Option<Vec<(PathBuf, Vec<u8>)>> {
    let (file, mut files) = (session.open_source(source)?, Vec::new());
    let included = if call.job == Job::Assemble {
        let finished = session.assemble_nasm(&file, &call.options)?;
        files.extend(
            call.listing.clone().map(|path| (path, session.list_nasm(&file, &finished.product))),
        );
        files.extend(finished.product.map.map(|(name, text)| (map_path(&name), text)));
        files.push((output.into(), finished.product.bytes));
        finished.dependencies
    } else {
        let finished =
            session.preprocess_nasm(&file, &call.options, call.job == Job::Dependencies)?;
        if call.job == Job::Preprocess {
            files.push((call.output.clone().unwrap_or("-".into()), finished.product));
        }
        finished.dependencies
    };
    if call.wants_dependencies {
        let usual = if call.job == Job::Assemble { output.with_extension("d") } else { "-".into() };
        let target = call.target.clone().unwrap_or_else(|| make::escaped(output));
        let sources: Vec<_> = [source.into()].into_iter().chain(included).collect();
        files.push((
            call.dependencies.clone().unwrap_or(usual),
            rules(target, &sources, call.has_phony_targets),
        ));
    }
    Some(files)
}

fn usual_output(source: &Path, call: &Call) -> PathBuf {
    let output = source.with_extension(call.options.format.extension);
    if output == source { "nasm.out".into() } else { output }
}

fn map_path(name: &[u8]) -> PathBuf {
    match &*String::from_utf8_lossy(name) {
        "stdout" => "-".into(),
        "stderr" => "/dev/stderr".into(),
        name => name.into(),
    }
}

/// The diagnostics as text, for `-s` and `-Z`.
fn messages(session: &mut Session, console: &mut Console) -> Vec<u8> {
    let diagnostics = session.diagnostics.take();
    if diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error) {
        console.end_with(Status::Failure);
    }
    let text = diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(&session.sources, Style::Plain) + "\n");
    text.collect::<String>().into_bytes()
}

/// The rule for make, laid out as NASM's is.
fn rules(target: Vec<u8>, sources: &[PathBuf], has_phony_targets: bool) -> Vec<u8> {
    const WIDTH: usize = 62;
    let mut text = [&target[..], b" :"].concat();
    let mut column = text.len();
    for name in sources.iter().map(|source| make::escaped(source)) {
        if column + name.len() > WIDTH && column > 1 {
            text.extend(b" \\\n ");
            column = 1;
        }
        column += name.len() + 1;
        text.push(b' ');
        text.extend(name);
    }
    text.extend(b"\n\n");
    for source in sources.iter().filter(|_| has_phony_targets) {
        text.extend([&make::escaped(source)[..], b" :\n\n"].concat());
    }
    text
}
