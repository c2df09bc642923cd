//! Every feature through every interface, on a tiny program, a usual one and one ten times as large.
//! It prints a table for the documentation.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Bench, measure};
use crate::corpus::routines::{GNU, HACK, IC, Language, NASM, RULES, SIC};
use crate::editor::Editor;
use crate::project::{command, output_of, root};

const ROUNDS: usize = 3;

/// `P` is the program and `BAD` the same with mistakes. A command may use what an earlier one wrote.
const COMMANDS: &[(&Language, &[&str])] = &[
    (
        &SIC,
        &[
            "asm P -o p.obj",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "asm P -o x --one-pass",
            "asm P -E",
            "asm P -o x -f bin",
            "asm P -o x -f ihex",
            "asm P -o x -f srec",
            "asm P -o x -f readmemh",
            "asm P -o x -f readmemb",
            "asm P -o x -f logisim",
            "link p.obj -o x --map y",
            "dis p.obj",
            "run P",
            "run P --trace",
            "run P --profile",
            "debug P -e continue -e reverse-continue",
            "test p.tst",
            "check BAD",
        ],
    ),
    (
        &HACK,
        &[
            "asm P -o p.hack",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "dis p.hack",
            "run P --screen x",
            "debug P -e continue -e reverse-continue",
            "check BAD",
        ],
    ),
    (
        &GNU,
        &[
            "as P -o p.o",
            "asm P -o x",
            "asm P -o x -g",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "asm P -o x -f bin",
            "dis p.o",
            "ld p.o -o x",
            "link P -o x --map y",
            "run P",
            "debug P -e continue",
            "check BAD",
            "check BAD --message-format json",
        ],
    ),
    (
        &NASM,
        &[
            "nasm -f elf64 P -o p.o",
            "nasm -f elf64 -g P -o x",
            "nasm -f elf64 P -o x -l y",
            "nasm -E P",
            "nasm -f win64 P -o x",
            "nasm -f macho64 P -o x",
            "nasm -f bin P -o x",
            "asm P -o x --explain",
            "dis p.o --syntax nasm",
            "run P",
            "check BAD",
        ],
    ),
    (
        &RULES,
        &[
            "customasm P -q -o p.bin",
            "customasm P -q -f annotated -o x",
            "asm P -o x -l y",
            "asm P -o p.obj -f obj",
            "link p.obj -o x",
            "dis p.bin -m rv32i",
            "run P",
            "debug P -e continue -e reverse-continue",
            "check BAD",
        ],
    ),
    (
        &IC,
        &[
            "check P",
            "compile P -o x",
            "compile P -o x -O0",
            "compile P -o x -g",
            "compile P -o x -S",
            "compile P --emit tokens",
            "compile P --emit ast",
            "compile P --emit symbols",
            "compile P --emit ir",
            "compile P --emit passes",
            "compile P --emit cfg",
            "compile P --emit liveness",
            "compile P --emit interference",
            "compile P --emit frames",
            "run P",
            "run P --interpret",
            "check BAD",
        ],
    ),
];

/// Times, once, something that a server does with a source.
type Timing = fn(&Path, &Path) -> Result<Duration>;

const SERVERS: [(&str, Timing); 3] = [
    ("`lsp`, to the first diagnostics", first_diagnostics),
    ("`lsp`, after a key", keystroke),
    ("`open P`, to the first paint", first_paint),
];

pub fn races(bench: &Bench) -> Result<()> {
    println!(
        "| Language | `tenon` ... | Tiny | Usual | Ten times | Growth | Memory |\n|---|---|---|---|---|---|---|"
    );
    for (language, commands) in COMMANDS {
        let folders =
            [2, language.usual, 10 * language.usual].map(|size| prepare(bench, language, size));
        let folders = folders.into_iter().collect::<Result<Vec<_>>>()?;
        for (index, line) in commands.iter().enumerate() {
            let samples = folders.iter().map(|folder| fastest(bench, language, line, folder));
            let samples = samples.collect::<Result<Vec<_>>>()?;
            let memory = format!("{:.0} MB", samples[2].peak_bytes as f64 / 1e6);
            let times: Vec<_> = samples.iter().map(|sample| sample.wall).collect();
            print_row(
                if index == 0 { language.name } else { "" },
                &format!("`{line}`"),
                &times,
                &memory,
            );
        }
        for (what, time) in SERVERS {
            let sources =
                folders.iter().map(|folder| folder.join("P").with_extension(language.extension));
            let times = sources.map(|source| time(bench.tenon, &source));
            print_row("", what, &times.collect::<Result<Vec<_>>>()?, "");
        }
    }
    Ok(())
}

fn first_diagnostics(tenon: &Path, source: &Path) -> Result<Duration> {
    let start = Instant::now();
    let _editor = Editor::open(tenon, source)?;
    Ok(start.elapsed())
}

fn keystroke(tenon: &Path, source: &Path) -> Result<Duration> {
    let ((mut editor, _), start) = (Editor::open(tenon, source)?, Instant::now());
    editor.replace(3, 0, " ")?;
    Ok(start.elapsed())
}

fn first_paint(tenon: &Path, source: &Path) -> Result<Duration> {
    let script = root().join("crates/workbench/browser/measure.js");
    let printed =
        output_of(command("node", &[&script, &source, &"--opening"]).env("TENON", tenon))?;
    Ok(Duration::from_millis(String::from_utf8(printed)?.trim().parse()?))
}

fn prepare(bench: &Bench, language: &Language, routines: usize) -> Result<PathBuf> {
    let folder = bench.scratch.join(format!("sweep-{routines}"));
    fs::create_dir_all(&folder)?;
    for (name, has_mistakes) in [("P", false), ("BAD", true)] {
        fs::write(
            folder.join(name).with_extension(language.extension),
            language.program(routines, has_mistakes),
        )?;
    }
    fs::write(folder.join("p.tst"), "load P.asm, run;\n")?;
    Ok(folder)
}

fn fastest(
    bench: &Bench,
    language: &Language,
    line: &str,
    folder: &Path,
) -> Result<measure::Sample> {
    let mut tenon = command(bench.tenon, &[]);
    tenon.current_dir(folder).stderr(Stdio::null()).args(line.split(' ').map(|word| match word {
        "P" | "BAD" => format!("{word}.{}", language.extension),
        _ => word.to_owned(),
    }));
    let status = if line.contains("BAD") { 1 } else { 0 };
    let mut samples =
        (0..ROUNDS).map(|_| measure::run(&mut tenon, status)).collect::<Result<Vec<_>>>()?;
    samples.sort_by_key(|sample| sample.wall);
    Ok(samples[0])
}

fn print_row(language: &str, what: &str, times: &[Duration], memory: &str) {
    let cells: Vec<_> =
        times.iter().map(|time| format!("{:.1}", time.as_secs_f64() * 1e3)).collect();
    let growth = times[2].div_duration_f64(times[1]);
    println!("| {language} | {what} | {} | {growth:.1}x | {memory} |", cells.join(" | "));
}
