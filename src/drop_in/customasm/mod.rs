//! `tenon customasm`, which takes the arguments of customasm.

mod flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use flags::Call;
use tenon_driver::{Options, Session};
use tenon_source::Diagnostic;

use crate::console::Console;
use crate::inputs::Inputs;
use crate::outputs;

const VERSION: &str =
    concat!("customasm v0.14.2 (tenon ", env!("CARGO_PKG_VERSION"), ", compatible)\n");

/// As with customasm, a mistake in the arguments has the status of any other error.
pub fn main(
    arguments: Vec<OsString>,
    inputs: Inputs,
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let result = flags::parse(&arguments).and_then(|call| run(&call, inputs, console));
    console.check(result);
    Ok(())
}

fn run(call: &Call, mut inputs: Inputs, console: &mut Console) -> Result<(), Diagnostic> {
    call.colour.into_iter().for_each(anstream::ColorChoice::write_global);
    let options = Options::default();
    if call.wants_help || call.wants_version {
        console.print(if call.wants_help { include_str!("help.txt") } else { VERSION });
        return Ok(());
    }
    let Some(first) = call.sources.first() else {
        return Err(Diagnostic::error("no source is named").help("customasm -h lists the options"));
    };
    let mut session = Session::new(&options, &mut inputs);
    let made = make_files(&mut session, first, call);
    console.report(&mut session);
    let files = made.iter().flatten().map(|(path, bytes)| (path.as_path(), bytes.as_slice()));
    outputs::write(&files.collect::<Vec<_>>(), &inputs)
}

/// The name and the bytes of each output. The last is all that goes to standard output.
fn make_files(session: &mut Session, first: &Path, call: &Call) -> Option<Vec<(PathBuf, Vec<u8>)>> {
    let sources: Vec<_> = call.sources.iter().map(|path| session.open_source(path)).collect();
    let sources: Vec<_> = sources.into_iter().collect::<Option<_>>()?;
    let assembly = session.assemble_rules(&sources, &call.options)?;

    let progress = |line: String| if call.is_quiet { String::new() } else { line };
    let (mut files, mut printed) = (Vec::new(), progress(VERSION.into()));
    for source in &call.sources {
        printed += &progress(format!("assembling `{}`...\n", source.display()));
    }
    for output in &call.outputs {
        let bytes = output.format.write(&assembly, &session.sources, &mut session.diagnostics);
        if output.is_printed {
            printed += &format!("{}{}\n", progress("\n".into()), String::from_utf8_lossy(&bytes));
            continue;
        }
        let usual = || first.with_extension(output.format.extension());
        let file = (output.path.clone().unwrap_or_else(usual), bytes);
        printed += &progress(format!("writing `{}`...\n", file.0.display()));
        if !files.contains(&file) {
            files.push(file);
        }
    }
    let plural = if assembly.passes == 1 { "" } else { "s" };
    printed += &progress(format!("resolved in {} iteration{plural}\n", assembly.passes));
    files.push(("-".into(), printed.into_bytes()));
    Some(files)
}
