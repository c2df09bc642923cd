//! `tenon test`: finds scripts, runs them on every core, and tells of them in their order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use tenon_driver::{Options, Session};
use tenon_machine::script::Report;
use tenon_source::{Diagnostic, Severity, Sources, Style};

use crate::console::Console;
use crate::flags::{LoaderFlags, SourceFlags, number};
use crate::inputs::Inputs;
use crate::junit::{self, Case, Verdict};
use crate::outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// Test scripts, and folders to search for .tst files
    #[arg(required = true, value_name = "SCRIPT")]
    paths: Vec<PathBuf>,

    /// Fail a script that needs more instructions than this
    #[arg(long, value_name = "N", value_parser = number, default_value = "50000000")]
    steps: u64,

    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// How many scripts run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    loader: LoaderFlags,
}

struct Script {
    path: PathBuf,
    /// A course's folders hold scripts for other tools too, which are passed over unless named.
    is_named: bool,
}

struct Outcome {
    report: Report,
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
    inputs: Inputs,
    time: Duration,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { paths, steps, junit, jobs, source, loader } = arguments;
    let scripts = console.check(find_scripts(paths))?;
    let (options, mut inputs, mut cases) =
        (loader.add_to(source.into_options()), Inputs::default(), Vec::new());
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    in_parallel(
        &scripts,
        jobs,
        |script| run(script, &options, steps),
        |script, outcome| {
            cases.push(tell(script, &outcome, console));
            inputs.append(outcome.inputs);
        },
    );

    let [passed, failed, skipped] = [Verdict::Passed, Verdict::Failed, Verdict::Skipped]
        .map(|verdict| junit::count(&cases, verdict));
    let skipped = if skipped == 0 { String::new() } else { format!(", {skipped} skipped") };
    console.print(format!("{passed} passed, {failed} failed{skipped}\n"));
    if passed + failed == 0 {
        console.check::<()>(Err(Diagnostic::error(
            "none of these scripts is a test that tenon can run",
        )));
    }
    console.check(outputs::write(&[(&junit?, &junit::report(&cases))], &inputs))
}

fn find_scripts(paths: Vec<PathBuf>) -> Result<Vec<Script>, Diagnostic> {
    let mut scripts = Vec::new();
    for path in paths {
        if !path.is_dir() {
            scripts.push(Script { path, is_named: true });
            continue;
        }
        let (before, name) = (scripts.len(), path.display());
        search(&path, &mut scripts)
            .map_err(|error| Diagnostic::error(format!("cannot search {name}: {error}")))?;
        if scripts.len() == before {
            return Err(Diagnostic::error(format!("{name} holds no .tst files")));
        }
    }
    Ok(scripts)
}

/// Passes over hidden names, such as the `._Mult.tst` of a Mac's archive, and over links to folders.
fn search(folder: &Path, scripts: &mut Vec<Script>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            search(&path, scripts)?;
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tst")) {
            scripts.push(Script { path, is_named: false });
        }
    }
    Ok(())
}

/// Does `work` on several threads, and hands each result to `take` in the order of the items.
fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&'a T, R),
) {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, jobs.min(items.len())) {
            let (next, work) = (&next, &work);
            scope.spawn(move || {
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                indices
                    .map_while(|index| sender.send((index, work(items.get(index)?))).ok())
                    .count()
            });
        }
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (index, result) in receiver {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&due) {
                take(&items[due], result);
                due += 1;
            }
        }
    });
}

fn run(script: &Script, options: &Options, steps: u64) -> Outcome {
    let (start, mut inputs) = (Instant::now(), Inputs::default());
    let mut session = Session::new(options, &mut inputs);
    let mut report = session.test(&script.path, steps);
    let (mut diagnostics, sources) = (session.diagnostics.take(), session.sources);
    if let Some((path, text)) = report.output.take() {
        diagnostics.extend(outputs::write(&[(&path, text.as_bytes())], &inputs).err());
    }
    Outcome { report, diagnostics, sources, inputs, time: start.elapsed() }
}

fn tell<'a>(script: &'a Script, outcome: &Outcome, console: &mut Console) -> Case<'a> {
    let Outcome { report, diagnostics, sources, time, .. } = outcome;
    let error = diagnostics.iter().find(|diagnostic| diagnostic.severity() == Severity::Error);
    let (word, verdict, reason) = match error {
        Some(error) if report.is_for_others && !script.is_named => {
            ("SKIP", Verdict::Skipped, error.message())
        }
        Some(error) => ("FAIL", Verdict::Failed, error.message()),
        None if report.has_compared => ("PASS", Verdict::Passed, ""),
        None => ("PASS", Verdict::Passed, "it ran, but has nothing to compare with"),
    };
    let colon = if reason.is_empty() { "" } else { ": " };
    let line = format!("{word} {}{colon}{reason}", script.path.display())
        .replace(char::is_control, "\u{FFFD}");
    let messages = report.messages.iter();
    // The tests go on if nobody reads this, since the status and the report still count.
    console.print(messages.fold(line + "\n", |text, message| text + "     " + message + "\n"));
    if verdict != Verdict::Skipped {
        diagnostics.iter().for_each(|diagnostic| console.show(diagnostic, sources));
    }
    let details = diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(sources, Style::Plain) + "\n")
        .collect();
    Case { script: &script.path, verdict, reason: reason.to_owned(), details, time: *time }
}
