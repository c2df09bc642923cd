//! SIC/XE against SicTools if `SICTOOLS` names it. Otherwise the simulator's yardstick is the rate
//! of the plain C interpreter for Hack.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Contestant, Work};
use crate::corpus::hack::plain_interpreter;
use crate::corpus::sic::{SicTools, full_memory, source};
use crate::project::{command, files_in, output_of, root};

const STEPS: u64 = 100_000_000;

pub fn races(bench: &Bench) -> Result<()> {
    let peer = SicTools::find()?;
    bench.against_idling("sic-asm-small", &root().join("examples/sic/primes/main.asm"), None)?;
    if let Some(folder) = bench.outside {
        bench.against_idling("sic-asm-textbook", &folder.join("sic/textbook/fig2.15.asm"), None)?;
    }
    let large = source(2_000)?;
    let theirs = peer.as_ref().map(|peer| ("SicTools", peer.assemble(&large, bench.scratch)));
    bench.against_idling("sic-asm-20000-lines", &large, theirs)?;
    bench.against_idling("sic-asm-full-memory", &full_memory()?, None)?;
    for source in files_in(&root().join("xtask/programs/sic"), "asm")? {
        let name = source.file_stem().unwrap_or_default().display();
        run(bench, &format!("sic-run-{name}"), &source, peer.as_ref())?;
    }
    Ok(())
}

fn run(bench: &Bench, name: &str, source: &Path, peer: Option<&SicTools>) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (object, steps) = (bench.scratch.join("program.obj"), STEPS.to_string());
    output_of(&mut command(bench.tenon, &[&"asm", &source, &"-o", &object]))?;
    let ours = ("tenon run", command(bench.tenon, &[&"run", &object, &"--steps", &steps]));
    let theirs = match peer {
        Some(peer) => ("SicTools", peer.run(&object, STEPS)),
        None => {
            let sieve = root().join("xtask/programs/hack/sieve.asm");
            let words = bench.scratch.join("program.hack");
            output_of(&mut command(bench.tenon, &[&"asm", &sieve, &"-o", &words]))?;
            ("Hack's sieve in plain C", command(plain_interpreter()?, &[&words, &steps]))
        }
    };
    let work = Work::Instructions(STEPS);
    bench.race(name, [ours, theirs].map(|(name, run)| Contestant::new(name, run).doing(work)))
}
