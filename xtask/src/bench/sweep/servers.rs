//! The language server and the workbench, which are timed to an answer and not to their end.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::editor::Editor;
use crate::project::{command, output_of, root};

pub fn first_diagnostics(tenon: &Path, source: &Path) -> Result<Duration> {
    let start = Instant::now();
    let _editor = Editor::open(tenon, source)?;
    Ok(start.elapsed())
}

pub fn keystroke(tenon: &Path, source: &Path) -> Result<Duration> {
    let ((mut editor, _), start) = (Editor::open(tenon, source)?, Instant::now());
    editor.replace(3, 0, " ")?;
    Ok(start.elapsed())
}

/// Asks about the first place where `label` stands.
pub fn request(tenon: &Path, source: &Path, method: &str, label: &str) -> Result<Duration> {
    let text = fs::read_to_string(source)?;
    let place = text.lines().enumerate().find_map(|(line, text)| Some((line, text.find(label)?)));
    let (line, column) = place.context("the label is missing")?;
    Editor::open(tenon, source)?.0.ask(method, line, column + 1)
}

pub fn first_paint(tenon: &Path, source: &Path) -> Result<Duration> {
    let script = root().join("crates/workbench/browser/measure.js");
    // The script waits for ever on a program that shows no code.
    let mut node = command("timeout", &[&"120", &"node", &script, &source, &"--opening"]);
    let printed = output_of(node.env("TENON", tenon))?;
    Ok(Duration::from_millis(String::from_utf8(printed)?.trim().parse()?))
}
