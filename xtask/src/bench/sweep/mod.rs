//! Every feature through every interface, on a tiny program, a usual one and one ten times as large.
//! It prints the tables of docs/timings.md.

mod commands;
mod servers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use self::commands::{COMMANDS, PEERS, REQUESTS};
use super::Bench;
use super::measure::{self, Sample};
use crate::corpus::routines::Language;
use crate::project::{command, root};

const ROUNDS: usize = 3;
/// A peer that takes longer than this is run once.
const PATIENCE: Duration = Duration::from_secs(1);

/// One language's program in one size, in a folder of its own.
struct Trial<'a> {
    language: &'a Language,
    folder: PathBuf,
}

/// The servers come last, since the memory that their answers take would count to each command.
pub fn races(bench: &Bench) -> Result<()> {
    let mut all = Vec::new();
    for &(language, commands) in COMMANDS {
        if !bench.wants(&format!("sweep-{}", language.name)) {
            continue;
        }
        println!("\n## {}\n", language.name);
        println!("| `tenon` ... | Tiny | Usual | Ten times | Growth | Memory | Fastest peer |");
        println!("|---|---|---|---|---|---|---|");
        let sizes = [2, language.usual, 10 * language.usual];
        let trials = sizes.iter().map(|&size| Trial::new(bench, language, size));
        let trials = trials.collect::<Result<Vec<_>>>()?;
        commands.iter().try_for_each(|line| time_command(bench.tenon, line, &trials))?;
        all.push(trials);
    }
    println!("\n## The language server and the workbench\n");
    println!("| Language | Job | Tiny | Usual | Ten times | Growth |\n|---|---|---|---|---|---|");
    all.iter().try_for_each(|trials| time_servers(bench.tenon, trials))
}

fn time_command(tenon: &Path, line: &str, trials: &[Trial]) -> Result<()> {
    let (mut samples, mut ratios) = (Vec::new(), Vec::new());
    for trial in trials {
        let (ours, peer) = trial.race(tenon, line)?;
        samples.push(ours);
        ratios.extend(
            peer.map(|(name, time)| format!("{name} {:.1}x", time.div_duration_f64(ours.wall))),
        );
    }
    let times: Vec<_> = samples.iter().map(|sample| sample.wall).collect();
    let memory = samples[2].peak_bytes as f64 / 1e6;
    println!("| `{line}` | {} | {memory:.0} MB | {} |", cells(&times), ratios.join(", "));
    Ok(())
}

fn time_servers(tenon: &Path, trials: &[Trial]) -> Result<()> {
    let mut language = trials[0].language.name;
    let mut row = |what: &str, rounds: usize, time: &dyn Fn(&Path) -> Result<Duration>| {
        let fastest = |trial: &Trial| {
            (0..rounds).try_fold(Duration::MAX, |best, _| Ok(best.min(time(&trial.alone())?)))
        };
        let times = trials.iter().map(fastest).collect::<Result<Vec<_>>>();
        let times = cells(&times.context(what.to_owned())?);
        println!("| {} | {what} | {times} |", std::mem::take(&mut language));
        anyhow::Ok(())
    };
    row("`lsp`, first diagnostics", ROUNDS, &|it| servers::first_diagnostics(tenon, it))?;
    row("`lsp`, after a key", ROUNDS, &|it| servers::keystroke(tenon, it))?;
    for method in REQUESTS {
        let request = |it: &Path| servers::request(tenon, it, method, trials[0].language.label);
        row(&format!("`lsp`, `{method}`"), ROUNDS, &request)?;
    }
    row("`open P`, first paint", 1, &|it| servers::first_paint(tenon, it))
}

/// The three times, and the growth from the second to the third.
fn cells(times: &[Duration]) -> String {
    let cell = |time: &Duration| format!("{:.1} | ", time.as_secs_f64() * 1e3);
    format!(
        "{}{:.1}x",
        String::from_iter(times.iter().map(cell)),
        times[2].div_duration_f64(times[1])
    )
}

impl<'a> Trial<'a> {
    fn new(bench: &Bench, language: &'a Language, routines: usize) -> Result<Trial<'a>> {
        let name = format!("sweep/{}-{routines}", language.name.replace(['/', ' '], "-"));
        let trial = Trial { language, folder: bench.scratch.join(name) };
        fs::create_dir_all(trial.folder.join("alone"))?;
        fs::write(trial.alone(), language.program(routines, false))?;
        // customasm has no such file of its own, so both get a copy.
        fs::copy(root().join("crates/rules/std/cpu/rv32i.asm"), trial.folder.join("rv32i.asm"))?;
        for (name, has_mistakes) in [("P", false), ("BAD", true)] {
            let text = language.program(routines, has_mistakes).replace("<std>/cpu/", "");
            fs::write(trial.folder.join(name).with_extension(language.extension), text)?;
        }
        fs::write(trial.folder.join("p.tst"), "load P.asm, run;\n")?;
        Ok(trial)
    }

    /// A copy of the program with no neighbours, which the language server would read too.
    fn alone(&self) -> PathBuf {
        self.folder.join("alone/P").with_extension(self.language.extension)
    }

    /// tenon's fastest run, and the name and time of the fastest peer. They take turns.
    fn race(&self, tenon: &Path, line: &str) -> Result<(Sample, Option<(&str, Duration)>)> {
        let (name, arguments) = line.split_once(' ').context("a command has arguments")?;
        let peers = PEERS.iter().filter(|row| row.0 == name).flat_map(|row| row.1);
        let mut peers: Vec<_> =
            peers.map(|call| call.split_once(' ').unwrap_or((call, ""))).collect();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            peers.retain(|&(peer, flags)| {
                let mut run = self.command(peer.as_ref(), &format!("{flags} {arguments}"));
                let time = measure::run(&mut run, 0).map(|sample| sample.wall).ok();
                theirs.extend(time.map(|time| (peer, time)));
                time.is_some_and(|time| time < PATIENCE)
            });
            ours.push(measure::run(&mut self.command(tenon, line), line.contains("BAD").into())?);
        }
        ours.sort_by_key(|sample| sample.wall);
        Ok((ours[0], theirs.into_iter().min_by_key(|peer| peer.1)))
    }

    fn command(&self, program: &Path, line: &str) -> Command {
        let word = |word: &str| match word {
            "P" | "BAD" => format!("{word}.{}", self.language.extension),
            _ => word.to_owned(),
        };
        let mut run = command(program, &[]);
        run.current_dir(&self.folder).stderr(Stdio::null()).args(line.split_whitespace().map(word));
        run
    }
}
