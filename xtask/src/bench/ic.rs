//! IC: compiled programs against their twins in C, the compiler against gcc, and its growth.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Bench, Contestant, Work};
use crate::corpus::ic::large::{many_methods, one_method};
use crate::project::{command, output_of, root};

/// Each program of `xtask/programs/ic`, and its argument.
const PROGRAMS: [(&str, &str); 10] = [
    ("fibonacci", "39"),
    ("queens", "12"),
    ("collatz", "600000"),
    ("sieve", "50"),
    ("matrices", "160"),
    ("sort", "1000000"),
    ("formulas", "1000000"),
    ("strings", "400000"),
    ("trees", "10000"),
    ("table", "10000000"),
];

/// So many rounds of `trees` make 183 million objects of 12 bytes.
const ROUNDS_FOR_2_GB: &str = "56000";

pub fn races(bench: &Bench) -> Result<()> {
    let mut ratios = Vec::new();
    for (name, argument) in PROGRAMS {
        ratios.extend(against_c(bench, name, argument)?);
    }
    if ratios.len() == PROGRAMS.len() {
        let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        println!(
            "ic-run: tenon's programs take {:.2}x the time of C's, as a geometric mean",
            mean.exp()
        );
    }
    let both_ways = |name: &str, argument: &str| {
        let source = root().join("xtask/programs/ic").join(name);
        [("compiled", &[][..]), ("interpreted", &["--interpret"])].map(|(way, flags)| {
            let mut run = command(bench.tenon, &[&"run", &source]);
            run.args(flags).args(["--", argument]);
            Contestant::new(way, run)
        })
    };
    bench.race("ic-interpret", both_ways("course.ic", ""))?;
    let [compiled, interpreted] = both_ways("trees.ic", ROUNDS_FOR_2_GB);
    bench.race("ic-garbage", [compiled, interpreted.once()])?;
    growth(bench, "ic-growth-methods", many_methods)?;
    growth(bench, "ic-growth-one-method", one_method)
}

/// Gives the time of tenon's program as a ratio to gcc's.
fn against_c(bench: &Bench, name: &str, argument: &str) -> Result<Option<f64>> {
    let (compiling, running) = (format!("ic-compile-{name}"), format!("ic-run-{name}"));
    if !bench.wants(&compiling) && !bench.wants(&running) {
        return Ok(None);
    }
    let source = root().join("xtask/programs/ic").join(name);
    let (ours, theirs) = (bench.scratch.join("from-ic"), bench.scratch.join("from-c"));
    let mut tenon = command(bench.tenon, &[&"compile", &source.with_extension("ic"), &"-o", &ours]);
    let mut gcc =
        command("gcc", &[&"-O2", &"-fwrapv", &source.with_extension("c"), &"-o", &theirs]);
    output_of(&mut tenon)?;
    output_of(&mut gcc)?;
    bench.race(
        &compiling,
        [Contestant::new("tenon compile", tenon), Contestant::new("gcc -O2", gcc)],
    )?;

    let [mut ours, mut theirs] = [ours, theirs].map(|program| command(program, &[&argument]));
    ensure!(output_of(&mut ours)? == output_of(&mut theirs)?, "{name} differs from its twin");
    let medians = bench
        .medians(&running, [Contestant::new("gcc -O2", theirs), Contestant::new("tenon", ours)])?;
    Ok(medians.map(|medians| medians[1] / medians[0]))
}

fn growth(bench: &Bench, name: &str, make: fn(usize) -> Result<std::path::PathBuf>) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let compile = |source: &Path| -> Result<Contestant> {
        let lines = fs::read_to_string(source)?.lines().count();
        let compile =
            command(bench.tenon, &[&"compile", &source, &"-o", &bench.scratch.join("from-ic")]);
        Ok(Contestant::new(format!("{lines} lines"), compile).doing(Work::Lines(lines)))
    };
    let sizes = [1_000, 10_000, 100_000].into_iter().map(|lines| compile(&make(lines)?));
    bench.race(name, sizes.collect::<Result<Vec<_>>>()?)
}
