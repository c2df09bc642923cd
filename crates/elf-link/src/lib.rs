//! The native linker: ELF for x86-64 and i386, with GNU ld's command line and scripts.
//!
//! Inputs are mapped and never copied. Each phase works on all objects in parallel, on the caller's
//! rayon pool, and nothing in the output depends on the number of threads. [`link`] lists the phases.

mod input;
mod layout;
mod options;
mod report;
mod script;
mod sections;
mod state;
mod symbols;
mod tables;
mod write;
mod x86;

use std::path::Path;
use std::time::{Duration, Instant};

pub use input::Store;
pub use options::{BuildId, Call, Input, Kind, Mode, Options, Request, Source, USUAL_OUTPUT, help};
use rayon::prelude::*;
pub use report::{Placement, SourceLine, follows_call, source_line};
use state::Link;
use tenon_source::{Diagnostic, Diagnostics, Sources};
pub use write::Output;
pub use x86::Arch;

type Fallible<T> = Result<T, Diagnostic>;

/// An index that leads nowhere.
const NONE: u32 = u32::MAX;

/// What a link that has succeeded tells, where the options ask for it.
#[derive(Default)]
pub struct Report {
    pub map: String,
    pub placements: Vec<Placement>,
    /// The lists of traced files and symbols, of dropped sections and of memory regions.
    pub listing: String,
    pub phases: Vec<(&'static str, Duration)>,
}

/// Links, and hands `output` back to `finished`, unless there is an error among the diagnostics.
/// `output` is told the name that a script gives it, if any. Scripts are added to `sources`,
/// since errors point into them.
///
/// `finished` is called before the link's memory is freed, so that a process can end without that.
pub fn link<O: Output, T>(
    options: &Options,
    store: &Store,
    output: impl FnOnce(Option<&Path>) -> O,
    sources: &mut Sources,
    finished: impl FnOnce(Option<(O, Report)>, Diagnostics, &Sources) -> T,
) -> T {
    let mut run = Run {
        diagnostics: Diagnostics::default(),
        report: Report::default(),
        since: Instant::now(),
    };
    let Some(inputs) = run.phase("open the inputs", |diagnostics| {
        input::gather(options, store, sources, diagnostics)
    }) else {
        return finished(None, run.diagnostics, sources);
    };
    let output = output(inputs.script.output.as_deref());
    let mut link = run.phase("load objects", |_| Link::load(&inputs, options, store));
    let is_done = link.as_mut().and_then(|link| run.phases(link, &output)).is_some();
    finished(is_done.then_some((output, run.report)), run.diagnostics, sources)
}

struct Run {
    diagnostics: Diagnostics,
    report: Report,
    since: Instant,
}

impl Run {
    fn phases(&mut self, link: &mut Link, output: &dyn Output) -> Option<()> {
        self.phase("read sections", |_| {
            symbols::choose_groups(link);
            sections::read_sections(link)
        })?;
        self.step("resolve symbols", |diagnostics| {
            symbols::resolve(link, diagnostics);
            tables::create_tables(link);
        })?;
        if link.options.kind == Kind::Relocatable {
            self.step("make notes", |diagnostics| {
                symbols::define_computed(link);
                tables::merge_properties(link, diagnostics);
                tables::build_notes(link, diagnostics);
            })?;
            self.phase("write", |diagnostics| write::write_relocatable(link, output, diagnostics))?;
        } else {
            self.choose_contents(link)?;
            self.place_contents(link)?;
            self.phase("write", |diagnostics| write::write(link, output, diagnostics))?;
        }
        self.phase("report", |diagnostics| {
            diagnostics.retain(|_| !link.options.no_warnings);
            match link.options.fatal_warnings && diagnostics.has_warnings() {
                true => Err(Diagnostic::error("warnings are errors, because of --fatal-warnings")),
                false => Ok(()),
            }
        })?;
        self.report.listing = report::listing(link);
        self.report.map = if link.options.wants_map { report::map(link) } else { String::new() };
        if link.options.wants_placements {
            self.report.placements = report::placements(link);
        }
        Some(())
    }

    fn choose_contents(&mut self, link: &mut Link) -> Option<()> {
        self.step("choose exports", |diagnostics| {
            symbols::define_computed(link);
            symbols::choose_exports(link, diagnostics);
            report::check_required(link, diagnostics);
        })?;
        self.step("collect garbage", |diagnostics| {
            layout::select_sections(link, diagnostics);
            sections::collect_garbage(link);
        })?;
        self.step("trim unwind tables", |_| {
            sections::trim_frames(link);
            tables::size_frame_tables(link);
        })?;
        self.step("scan relocations", |diagnostics| {
            tables::scan_relocations(link, diagnostics);
            report::check_libraries(link, diagnostics);
        })?;
        self.phase("fill tables", |diagnostics| {
            tables::merge_properties(link, diagnostics);
            tables::allocate_slots(link, diagnostics)?;
            tables::size_relocations(link);
            tables::build_dynamic_symbols(link);
            tables::build_notes(link, diagnostics);
            tables::check_kept(link)
        })
    }

    fn place_contents(&mut self, link: &mut Link) -> Option<()> {
        self.phase("form output sections", |_| layout::outline(link))?;
        self.phase("merge constants", |_| sections::merge_constants(link))?;
        self.phase("list symbols", |_| tables::plan_symbol_table(link))?;
        self.phase("assign addresses", |diagnostics| layout::lay_out(link, diagnostics))?;
        self.phase("assign offsets", |diagnostics| {
            symbols::assign_addresses(link);
            write::compress_debug_sections(link, diagnostics)?;
            layout::assign_offsets(link)
        })
    }

    /// Runs and times a phase. The link ends with the first phase that finds errors.
    fn phase<T>(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&mut Diagnostics) -> Fallible<T>,
    ) -> Option<T> {
        let result = work(&mut self.diagnostics);
        let start = std::mem::replace(&mut self.since, Instant::now());
        self.report.phases.push((name, self.since - start));
        self.diagnostics.report(result).filter(|_| !self.diagnostics.has_errors())
    }

    /// A phase that reports all its errors by itself.
    fn step(&mut self, name: &'static str, work: impl FnOnce(&mut Diagnostics)) -> Option<()> {
        self.phase(name, |diagnostics| {
            work(diagnostics);
            Ok(())
        })
    }
}

/// Gathers the results of parallel work. Of several errors it gives the first in order, not in time.
fn in_order<T: Send>(
    results: impl IndexedParallelIterator<Item = Fallible<T>>,
) -> Fallible<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// Rounds up to a power of two. A value too near the top stays there, for a later check to find.
#[inline]
fn align_up(value: u64, alignment: u64) -> u64 {
    let mask = alignment.max(1) - 1;
    value.checked_add(mask).map_or(u64::MAX, |sum| sum & !mask)
}
