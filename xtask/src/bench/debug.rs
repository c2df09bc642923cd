//! What it costs to be watched: each program under the debugger and the profile, against a plain run.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Contestant, Work};
use crate::project::{command, root};

const STEPS: u64 = 200_000_000;
/// For the ways that go an instruction at a time.
const FEWER_STEPS: u64 = 10_000_000;

/// A program, an address that it never reaches, one in its busiest loop, and a place that it spares.
const PROGRAMS: &[(&str, &str, &str, &str)] = &[
    ("hack/sort", "*32767", "PAIR", "RAM[16000]"),
    ("hack/recurse", "*32767", "fib", "RAM[16000]"),
    ("sic/sort", "*0xF0000", "inner", "MEM[0xF0000]"),
    ("sic/recurse", "*0xF0000", "fib", "MEM[0xF0000]"),
];

pub fn races(bench: &Bench) -> Result<()> {
    for &(name, unreached, busy, spared) in PROGRAMS {
        let source = root().join(format!("xtask/programs/{name}.asm"));
        let debug = |name, point: String| {
            side(bench, name, &source, STEPS, &["debug", "-e", &point, "-e", "run"])
        };
        let name = name.replace('/', "-");
        let sides = [
            side(bench, "tenon run", &source, STEPS, &["run"]),
            debug("a breakpoint, not met", format!("break {unreached}")),
            debug("a busy one, never true", format!("break {busy} if {spared} == 1")),
            debug("a watchpoint", format!("watch {spared}")),
        ];
        bench.race(&format!("debug-{name}"), sides)?;
        let sides = [
            side(bench, "tenon run", &source, FEWER_STEPS, &["run"]),
            side(bench, "--profile", &source, FEWER_STEPS, &["run", "--profile"]),
        ];
        bench.race(&format!("debug-profile-{name}"), sides)?;
    }
    Ok(())
}

fn side(bench: &Bench, name: &str, source: &Path, steps: u64, arguments: &[&str]) -> Contestant {
    let mut tenon = command(bench.tenon, &[]);
    tenon.args(arguments).arg(source).args(["--steps", &steps.to_string()]);
    Contestant::new(name, tenon).doing(Work::Instructions(steps))
}
