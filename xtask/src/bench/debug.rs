//! What it costs to be watched: each program under the debugger and the profile, against a plain run.

use std::fs;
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

/// An x86 program of two instructions for each of `TURNS`.
const COUNTDOWN: &str = ".globl _start\n_start: mov $TURNS, %ecx\n1: dec %ecx\njnz 1b\n\
    mov $60, %eax\nxor %edi, %edi\nsyscall\nunreached: nop\n.data\nspared: .long 0\n";
const TURNS: u64 = 2_000_000_000;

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
    native(bench)
}

fn native(bench: &Bench) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("countdown.s");
    fs::write(&source, COUNTDOWN.replace("TURNS", &TURNS.to_string()))?;
    let free = |name, arguments: &[&str]| {
        let mut tenon = command(bench.tenon, &[]);
        tenon.args(arguments).arg(&source);
        Contestant::new(name, tenon).doing(Work::Instructions(2 * TURNS))
    };
    let sides = [
        free("tenon run", &["run"]),
        free("a breakpoint, not met", &["debug", "-e", "break unreached", "-e", "continue"]),
        free("a watchpoint", &["debug", "-e", "watch spared", "-e", "continue"]),
    ];
    bench.race("debug-x86", sides)?;
    let steps = command(bench.tenon, &[&"debug", &source, &"-e", &"step 50000"]);
    bench.race("debug-x86-steps", [Contestant::new("50,000 single steps", steps)])
}

fn side(bench: &Bench, name: &str, source: &Path, steps: u64, arguments: &[&str]) -> Contestant {
    let mut tenon = command(bench.tenon, &[]);
    tenon.args(arguments).arg(source).args(["--steps", &steps.to_string()]);
    Contestant::new(name, tenon).doing(Work::Instructions(steps))
}
