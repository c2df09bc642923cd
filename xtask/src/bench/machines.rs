//! The simulator of described CPUs, beside that of SIC/XE on its fastest program.

use anyhow::Result;

use super::{Bench, Contestant, Work};
use crate::project::{command, files_in, root};

const STEPS: u64 = 100_000_000;

pub fn races(bench: &Bench) -> Result<()> {
    let (programs, steps) = (root().join("xtask/programs"), STEPS.to_string());
    for source in files_in(&programs.join("machines"), "asm")? {
        let name = source.file_stem().unwrap_or_default().display().to_string();
        let sides = [("SIC/XE's count", programs.join("sic/count.asm")), (&name, source)];
        let sides = sides.map(|(name, source)| {
            let run = command(bench.tenon, &[&"run", &source, &"--steps", &steps]);
            Contestant::new(name, run).doing(Work::Instructions(STEPS))
        });
        bench.race(&format!("machines-{name}"), sides)?;
    }
    Ok(())
}
