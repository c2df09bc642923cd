//! `tenon ld`: the native linker, with GNU ld's arguments.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, io};

use tenon_elf_link::{Arch, Call, Options, Output, Report, Request, Store, USUAL_OUTPUT};
use tenon_source::{Diagnostic, Sources};

use crate::console::Console;
use crate::heap;
use crate::inputs::Inputs;
use crate::outputs::ProgramFile;

/// Build scripts look for "GNU ld" at the start, and take the last word as the release whose flags
/// they may use. libtool would take " 0.1" for one too old for version scripts, hence the `v`.
const VERSION: &str =
    concat!("GNU ld (tenon v", env!("CARGO_PKG_VERSION"), ", compatible with GNU linkers) 2.40\n");

pub fn main(
    arguments: Vec<OsString>,
    inputs: Inputs,
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let mut call = Call::parse(arguments)?;
    read_environment(&mut call.options);
    call.warnings
        .iter()
        .filter(|_| !call.options.no_warnings)
        .for_each(|warning| console.show(warning, &Sources::default()));
    let arch = call.options.arch.unwrap_or(Arch::X86_64);
    let text = match call.request {
        Request::Link => String::new(),
        Request::Version | Request::VersionAndLink => VERSION.into(),
        Request::DetailsAndLink => details(arch),
        Request::Help => tenon_elf_link::help(),
        Request::Format => format!("{}\n", arch.format()),
    };
    console.print(text);
    let goes_on = matches!(call.request, Request::VersionAndLink | Request::DetailsAndLink);
    if call.request == Request::Link || goes_on && !call.options.inputs.is_empty() {
        link(&call, &inputs, console);
    }
    Ok(())
}

/// Makefiles take an emulation's name from here, and the folders of libraries.
fn details(arch: Arch) -> String {
    let folders: Vec<_> =
        arch.library_folders().iter().map(|name| format!("SEARCH_DIR(\"={name}\");")).collect();
    format!("{VERSION}  Supported emulations:\n   elf_x86_64\n   elf_i386\n{}\n", folders.join(" "))
}

/// Perl's MakeMaker and others give the folders of libraries in this way.
fn read_environment(options: &mut Options) {
    if options.run_paths.is_empty() {
        options.run_paths.extend(env::var("LD_RUN_PATH"));
    }
    let folders = env::var_os("LD_LIBRARY_PATH");
    options.dependency_folders.extend(folders.iter().flat_map(env::split_paths));
}

/// The output file, which is made only once the link knows all its inputs.
struct Destination<'a> {
    file: ProgramFile,
    store: &'a Store,
    argument_files: &'a Inputs,
}

fn link(call: &Call, argument_files: &Inputs, console: &mut Console) -> ! {
    // If the threads cannot start, rayon falls back on this one.
    let threads = call.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().start_handler(|_| heap::prepare_for_this_thread());
    _ = pool.num_threads(threads).use_current_thread().build_global();
    let (store, mut sources) = (Store::default(), Sources::default());
    let destination = |named: Option<&Path>| {
        let path = call.output.as_deref().or(named).unwrap_or(Path::new(USUAL_OUTPUT));
        Destination {
            file: ProgramFile::new(path, call.options.kind),
            store: &store,
            argument_files,
        }
    };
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
        .map(|path| (path, dependencies(&destination.file.path, destination.store)));
    let mut others = vec![(Path::new("-"), printed.as_bytes())];
    let map = call.map.as_deref().map(|path| map_path(path, &destination.file.path));
    others.extend(map.as_deref().map(|path| (path, report.map.as_bytes())));
    others.extend(rule.as_ref().map(|(path, rule)| (path.as_path(), rule.as_bytes())));
    let inputs = destination.inputs();
    destination.file.finish(&others, &inputs)
}

/// In a folder, the map is named after the output. So is one with `%` in its name.
fn map_path(given: &Path, output: &Path) -> PathBuf {
    match given.to_str().and_then(|text| text.split_once('%')) {
        Some((before, "")) => format!("{before}{}.map", output.display()).into(),
        Some((before, after)) => format!("{before}{}{after}", output.display()).into(),
        None if given.is_dir() => {
            given.join(output.file_name().unwrap_or_default()).with_added_extension("map")
        }
        None => given.into(),
    }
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
        let mut inputs = self.argument_files.clone();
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
