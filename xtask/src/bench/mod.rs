//! Times whole processes side by side. Each suite is a file, and a row of [`SUITES`].
//!
//! The contestants of a race take turns, so that a busy spell falls on all of them alike.

mod debug;
mod gas;
mod hack;
mod ic;
mod link;
mod lsp;
mod machines;
mod measure;
mod nasm;
mod rules;
mod sic;
mod sweep;
mod workbench;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use self::measure::Sample;
use crate::project::{self, command};

type Suite = fn(&Bench) -> Result<()>;

/// The name of each race starts with that of its suite.
const SUITES: &[(&str, Suite)] = &[
    ("debug", debug::races),
    ("hack", hack::races),
    ("sic", sic::races),
    ("gas", gas::races),
    ("nasm", nasm::races),
    ("link", link::races),
    ("lsp", lsp::races),
    ("machines", machines::races),
    ("rules", rules::races),
    ("ic", ic::races),
    ("sweep", sweep::races),
    ("workbench", workbench::races),
];

const FEWEST_ROUNDS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the races whose names start with one of these
    filters: Vec<String>,

    /// The folder of outside test files, for the races that use them
    #[arg(long, value_name = "DIR")]
    outside: Option<PathBuf>,

    /// Keep every process on one core
    #[arg(long)]
    one_core: bool,

    /// How long to spend on each race, at the least
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,

    /// Time this binary, and build none
    #[arg(long, value_name = "PATH")]
    tenon: Option<PathBuf>,
}

/// What a suite works with. The paths are absolute.
pub struct Bench<'a> {
    pub tenon: &'a Path,
    /// The folder of outside test files, if one was given.
    pub outside: Option<&'a Path>,
    /// A folder for outputs, on the same disk as the build.
    pub scratch: &'a Path,
    filters: &'a [String],
    time: Duration,
}

/// One side of a race.
pub struct Contestant {
    name: String,
    command: Command,
    work: Option<Work>,
    is_run_once: bool,
    last: Option<Sample>,
}

#[derive(Clone, Copy)]
pub enum Work {
    Lines(usize),
    Instructions(u64),
}

impl Work {
    /// Reads in pieces, since the most that this process has held counts to each one that it starts.
    pub fn lines_of(source: &Path) -> Result<Work> {
        Ok(Work::Lines(BufReader::new(File::open(source)?).split(b'\n').count()))
    }
}

impl Contestant {
    pub fn new(name: impl Into<String>, command: Command) -> Contestant {
        Contestant { name: name.into(), command, work: None, is_run_once: false, last: None }
    }

    /// Says how much one run does, so that its rate can be shown.
    pub fn doing(self, work: Work) -> Contestant {
        Contestant { work: Some(work), ..self }
    }

    /// For one that is too slow to repeat: its first run stands for all.
    pub fn once(self) -> Contestant {
        Contestant { is_run_once: true, ..self }
    }

    fn run(&mut self) -> Result<Sample> {
        match self.last {
            Some(sample) if self.is_run_once => Ok(sample),
            _ => Ok(*self.last.insert(measure::run(&mut self.command, 0)?)),
        }
    }
}

pub fn main(Arguments { filters, outside, one_core, seconds, tenon }: Arguments) -> Result<()> {
    let (tenon, scratch) = (project::tenon(tenon)?, project::target_folder("bench")?);
    let outside = outside.map(|folder| folder.canonicalize()).transpose()?;
    let (outside, time) = (outside.as_deref(), Duration::try_from_secs_f64(seconds)?);
    let bench = Bench { tenon: &tenon, outside, scratch: &scratch, filters: &filters, time };
    let is_wanted = |name: &str| bench.wants(name) || filters.iter().any(|f| f.starts_with(name));
    let suites: Vec<_> = SUITES.iter().filter(|(name, _)| is_wanted(name)).collect();
    ensure!(!suites.is_empty(), "no race has such a name");
    if one_core {
        measure::keep_to_one_core()?;
    }
    println!("{:<28}{:>13}{:>13}{:>11}{:>9}", "", "median", "fastest", "memory", "ratio");
    suites.iter().try_for_each(|(_, suite)| suite(&bench))
}

impl Bench<'_> {
    /// Whether the user asked for the race of this name.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.starts_with(filter))
    }

    /// Runs a race, if it is wanted, and prints each median time as a ratio to the first.
    pub fn race(&self, name: &str, contestants: impl Into<Vec<Contestant>>) -> Result<()> {
        self.medians(name, contestants).map(drop)
    }

    /// Races `tenon asm`, and any peer, against a tenon that only starts.
    pub fn against_idling(
        &self,
        name: &str,
        source: &Path,
        peer: Option<(&str, Command)>,
    ) -> Result<()> {
        let idle = Contestant::new("tenon --version", command(self.tenon, &[&"--version"]));
        let asm = command(self.tenon, &[&"asm", &source, &"-o", &self.scratch.join("object")]);
        let (mut sides, lines) = (vec![idle], Work::lines_of(source)?);
        for (name, command) in [("tenon asm", asm)].into_iter().chain(peer) {
            sides.push(Contestant::new(name, command).doing(lines));
        }
        self.race(name, sides)
    }

    /// Runs a race as [`Bench::race`] does, and gives the median times, in seconds.
    pub fn medians(
        &self,
        name: &str,
        contestants: impl Into<Vec<Contestant>>,
    ) -> Result<Option<Vec<f64>>> {
        if !self.wants(name) {
            return Ok(None);
        }
        let mut contestants = contestants.into();
        let mut round =
            || -> Result<Vec<_>> { contestants.iter_mut().map(Contestant::run).collect() };
        round()?; // Warms the caches.
        let (start, mut rounds) = (Instant::now(), Vec::new());
        while rounds.len() < FEWEST_ROUNDS || start.elapsed() < self.time {
            rounds.push(round()?);
        }
        println!("{name} ({} rounds)", rounds.len());
        let mut medians = Vec::new();
        for (index, contestant) in contestants.iter().enumerate() {
            let mut samples: Vec<Sample> = rounds.iter().map(|round| round[index]).collect();
            samples.sort_by_key(|sample| sample.wall);
            medians.push(median(&samples));
            print_row(contestant, &samples, medians[0]);
        }
        Ok(Some(medians))
    }
}

fn median(sorted: &[Sample]) -> f64 {
    sorted[sorted.len() / 2].wall.as_secs_f64()
}

fn print_row(contestant: &Contestant, sorted: &[Sample], first: f64) {
    let (median, fastest) = (median(sorted), sorted[0].wall.as_secs_f64());
    let peak = sorted.iter().map(|sample| sample.peak_bytes).max().unwrap_or(0) as f64 / 1e6;
    let rate = match contestant.work {
        // The time of a small file is all start-up.
        Some(Work::Lines(..1000)) | None => String::new(),
        Some(Work::Lines(lines)) => format!("   {:.0} ns a line", median * 1e9 / lines as f64),
        Some(Work::Instructions(count)) => {
            format!("   {:.0} million instructions a second", count as f64 / median / 1e6)
        }
    };
    let (name, ratio) = (&contestant.name, median / first);
    let (median, fastest) = (median * 1e3, fastest * 1e3);
    println!("  {name:<26}{median:>10.3} ms{fastest:>10.3} ms{peak:>8.1} MB{ratio:>8.2}x{rate}");
}
