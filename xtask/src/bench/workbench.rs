//! How soon Pong stands in the browser, and how many frames a second it plays at. A script does the
//! timing, since what counts is when Chromium paints.

use anyhow::{Context, Result};

use super::Bench;
use crate::project::{command, output_of, root};

pub fn races(bench: &Bench) -> Result<()> {
    let Some(outside) = bench.outside else {
        println!("workbench-pong needs --outside");
        return Ok(());
    };
    let script = root().join("crates/workbench/browser/measure.js");
    let mut node = command("node", &[&script, &outside.join("hack/06/Pong.asm")]);
    let rows = output_of(node.env("TENON", bench.tenon))
        .context("this needs Chromium, and `npm ci` in crates/workbench")?;
    print!("workbench-pong\n{}", String::from_utf8_lossy(&rows));
    Ok(())
}
