//! `tenon as`, which takes the arguments of GNU as.

mod flags;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flags::{Call, Warnings};
use tenon_driver::Session;
use tenon_source::{Diagnostic, Severity};

use super::make::escaped;
use crate::console::Console;
use crate::inputs::Inputs;
use crate::outputs;

/// The release of GNU as whose output tenon gives. Build scripts look for "GNU assembler" at the
/// start of the first line, and take its last word, or the one after "version", as the version.
const RELEASE: &str = "2.40";
const TENON: &str = concat!("tenon ", env!("CARGO_PKG_VERSION"));

pub fn main(
    arguments: Vec<OsString>,
    inputs: Inputs,
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let call = flags::parse(arguments)?;
    if call.wants_help || call.wants_version {
        let version = format!(
            "GNU assembler ({TENON}, compatible) {RELEASE}\n{}",
            include_str!("version.txt")
        );
        let text = if call.wants_help { include_str!("help.txt") } else { &version };
        console.print(text);
        return Ok(());
    }
    if call.is_verbose {
        _ = writeln!(
            io::stderr(),
            "GNU assembler version {RELEASE} (x86_64-linux-gnu) as provided by {TENON}"
        );
    }
    assemble(&call, inputs, console);
    Ok(())
}

fn assemble(call: &Call, mut inputs: Inputs, console: &mut Console) -> Option<()> {
    let mut session = Session::new(&call.options, &mut inputs);
    let files: Vec<_> = call.sources.iter().map(|path| session.open_source(path)).collect();
    let files: Option<Vec<_>> = files.into_iter().collect();
    let product = files.and_then(|files| session.assemble_gnu(&files, &call.request));
    let is_spoiled = call.warnings == Warnings::Fatal && session.diagnostics.has_warnings();
    if is_spoiled {
        session.diagnostics.push(Diagnostic::error("--fatal-warnings makes warnings errors"));
    }
    if call.warnings == Warnings::Silent {
        session.diagnostics.retain(|diagnostic| diagnostic.severity() == Severity::Error);
    }
    console.report(&mut session);
    let product = product.filter(|_| !is_spoiled)?;

    let rule = call.dependencies.as_ref().map(|_| make_rule(&call.output, inputs.paths()));
    let mut files = vec![(call.output.as_path(), product.bytes.as_slice())];
    files.extend(call.listing.as_deref().zip(product.listing.as_deref()));
    files.extend(call.dependencies.as_deref().zip(rule.as_deref()));
    console.check(outputs::write(&files, &inputs))
}

/// A rule for make that says which files the object was made from.
fn make_rule(object: &Path, sources: &[PathBuf]) -> Vec<u8> {
    let mut rule = escaped(object);
    rule.push(b':');
    for source in sources {
        rule.push(b' ');
        rule.extend(escaped(source));
    }
    rule.push(b'\n');
    rule
}
