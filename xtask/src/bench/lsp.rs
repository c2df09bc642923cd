//! The language server: from a keystroke to its diagnostics, in files of about 28,000 lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{Bench, FEWEST_ROUNDS};
use crate::corpus::{hack, ic, rules, sic, x86};
use crate::editor::{Editor, is_error};

const LINES: usize = 28_000;
/// With their labels, about so many lines.
const INSTRUCTIONS: usize = 25_200;

type Maker = fn(&Bench) -> Result<PathBuf>;

const SOURCES: &[(&str, Maker)] = &[
    ("hack", |_| hack::full_rom()),
    ("sic", |_| sic::source(LINES / 10)),
    ("gas", |_| Ok(x86::compile(&x86::lua_folder()?.join("lvm.c"), "gcc -O0 -g")?.path)),
    ("nasm", |bench| written(bench, "typed.nasm", &super::nasm::compiled(LINES))),
    ("rules-6502", |_| rules::program(&rules::CPUS[0], INSTRUCTIONS)),
    ("rules-riscv", |_| rules::program(&rules::CPUS[1], INSTRUCTIONS)),
    ("ic", |_| ic::large::many_methods(LINES)),
];

pub fn races(bench: &Bench) -> Result<()> {
    if let Some(folder) = bench.outside.filter(|_| bench.wants("lsp-pong")) {
        race(bench, "lsp-pong", &folder.join("hack/06/Pong.asm"))?;
    }
    for (language, make) in SOURCES {
        let name = format!("lsp-{language}");
        if bench.wants(&name) {
            race(bench, &name, &make(bench)?)?;
        }
    }
    Ok(())
}

/// Types a stray bracket in the middle of the file and takes it back, again and again.
fn race(bench: &Bench, name: &str, source: &Path) -> Result<()> {
    let text = fs::read_to_string(source)?;
    let lines = text.lines().count();
    let (mut editor, _) = Editor::open(bench.tenon, source)?;
    let mut line = lines / 2;
    // A line of SIC that is indented and starts with a mark is a comment.
    while line < lines && !editor.replace(line, 0, ")")?.iter().any(is_error) {
        editor.replace(line, 1, "")?;
        line += 1;
    }
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while times[0].len() < FEWEST_ROUNDS || start.elapsed() < bench.time {
        for (times, typed) in times.iter_mut().zip(["", ")"]) {
            let keystroke = Instant::now();
            let diagnostics = editor.replace(line, 1 - typed.len(), typed)?;
            times.push(keystroke.elapsed().as_secs_f64() * 1e3);
            ensure!(
                diagnostics.iter().any(is_error) != typed.is_empty(),
                "{name}: {diagnostics:?}"
            );
        }
    }
    println!("{name} ({lines} lines, {} rounds)", times[0].len());
    for (mut times, what) in times.into_iter().zip(["a key that mends", "a key that breaks"]) {
        times.sort_by(f64::total_cmp);
        let [fastest, median, slow] = [0, 50, 95].map(|share| times[times.len() * share / 100]);
        println!("  {what:<26}{median:>10.3} ms{fastest:>10.3} ms   95% within {slow:.1} ms");
    }
    Ok(())
}

fn written(bench: &Bench, name: &str, text: &str) -> Result<PathBuf> {
    let path = bench.scratch.join(name);
    Ok(fs::write(&path, text).map(|()| path)?)
}
