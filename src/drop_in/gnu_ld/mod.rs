//! `tenon ld`: the native linker, with GNU ld's arguments.

use std::ffi::OsString;
use std::fmt::Write;
use std::io;
use std::path::Path;

use tenon_elf_link::{Call, Kind, Output, Report, Request, Store};
use tenon_source::{Diagnostic, Sources};

use crate::console::Console;
use crate::heap;
use crate::inputs::Inputs;
use crate::outputs::{self, ProgramFile};

/// Meson and libtool take a linker for GNU's if its version has "GNU" in it. libtool would also
/// take " 0.1" for a GNU ld too old for version scripts, hence the `v`.
const VERSION: &str =
    concat!("tenon v", env!("CARGO_PKG_VERSION"), " (compatible with GNU ld and GNU linkers)\n");

pub fn main(arguments: Vec<OsString>, console: &mut Console) -> Result<(), Diagnostic> {
    let call = Call::parse(arguments)?;
    call.warnings.iter().for_each(|warning| console.show(warning, &Sources::default()));
    let text = match call.request {
        Request::Link => String::new(),
        Request::Version | Request::VersionAndLink => VERSION.into(),
        Request::Help => tenon_elf_link::help(),
    };
    console.check(outputs::write(&[(Path::new("-"), text.as_bytes())], &Inputs::default()));
    if call.request == Request::Link
        || call.request == Request::VersionAndLink && !call.options.inputs.is_empty()
    {
        link(&call, console);
    }
    Ok(())
}

/// The output file, which is made only once the link knows all its inputs.
struct Destination<'a> {
    file: ProgramFile<'a>,
    store: &'a Store,
}

fn link(call: &Call, console: &mut Console) -> ! {
    // If the threads cannot start, rayon falls back on this one.
    let threads = call.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().start_handler(|_| heap::prepare_for_this_thread());
    _ = pool.num_threads(threads).use_current_thread().build_global();
    let (store, mut sources) = (Store::default(), Sources::default());
    let file = ProgramFile::new(&call.output, call.options.kind != Kind::Relocatable);
    let destination = Destination { file, store: &store };
    tenon_elf_link::link(
        &call.options,
        &store,
        destination,
        &mut sources,
        |linked, mut diagnostics, sources| {
            diagnostics.take().iter().for_each(|diagnostic| console.show(diagnostic, sources));
            if let Some((destination, report)) = linked {
                console.check(finish(call, destination, &report));
            }
            console.exit()
        },
    )
}

fn finish(call: &Call, destination: Destination, report: &Report) -> Result<(), Diagnostic> {
    let mut printed = report.listing.clone();
    for (name, time) in report.phases.iter().filter(|_| call.options.time_phases) {
        _ = writeln!(printed, "{:9.2} ms  {name}", time.as_secs_f64() * 1e3);
    }
    let rule = call
        .dependency_file
        .as_ref()
        .map(|path| (path, dependencies(&call.output, destination.store)));
    let mut others = vec![(Path::new("-"), printed.as_bytes())];
    others.extend(call.map.as_deref().map(|path| (path, report.map.as_bytes())));
    others.extend(rule.as_ref().map(|(path, rule)| (path.as_path(), rule.as_bytes())));
    let inputs = destination.inputs();
    destination.file.finish(&others, &inputs)
}

/// A rule for make, and an empty one for each input, so that make goes on when one is gone.
fn dependencies(output: &Path, store: &Store) -> String {
    let escaped = |path: &Path| {
        path.to_string_lossy().replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ")
    };
    let mut names: Vec<_> = store.files().map(|(path, _)| escaped(path)).collect();
    names.sort();
    names.dedup();
    let empty_rules: Vec<_> = names.iter().map(|name| format!("\n{name}:\n")).collect();
    format!("{}: {}\n{}", escaped(output), names.join(" \\\n  "), empty_rules.concat())
}

impl Destination<'_> {
    fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        self.store.files().for_each(|(path, metadata)| inputs.remember(path, metadata));
        inputs
    }
}

impl Output for Destination<'_> {
    fn set_size(&self, size: u64) -> io::Result<()> {
        self.file.create(size, &self.inputs())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_at(offset, bytes)
    }
}
