//! Runs what the README and the pages of `docs/` show in `console` blocks.
//!
//! A line that starts with `$ ` is a shell command, and the lines after it are what it prints, on
//! both streams. A line of `...` stands for any lines. A command has to succeed unless it prints an
//! error. The commands of one page share a folder that starts with a copy of `examples/`. A block
//! marked `console linux-x86-64` is run only on such a host.

use std::fs;
use std::path::Path;

use crate::sandbox::{PROJECT, Sandbox};

/// How the README runs tenon before it is installed.
const THROUGH_CARGO: &str = "cargo run --release -q --";

#[test]
fn the_docs_show_what_commands_print() {
    let docs = fs::read_dir(Path::new(PROJECT).join("docs")).unwrap();
    let pages =
        docs.map(|entry| entry.unwrap().path()).chain([Path::new(PROJECT).join("README.md")]);
    let (mut checked, mut faults) = (0, String::new());
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let (text, sandbox) = (fs::read_to_string(&page).unwrap(), Sandbox::with_examples());
        for (command, shown) in commands(&text) {
            let script = format!("exec 2>&1; {}", command.replace(THROUGH_CARGO, "tenon"));
            let outcome = sandbox.run(&script);
            let printed: Vec<_> = outcome.stdout.trim_end().lines().map(str::trim_end).collect();
            let is_error = printed.iter().any(|line| line.contains("error"));
            if !matches(&shown, &printed) || outcome.status != 0 && !is_error {
                let (page, status, printed) = (page.display(), outcome.status, &outcome.stdout);
                faults += &format!("{page}: `{command}` exits {status} and prints:\n{printed}\n");
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && faults.is_empty(), "{faults}");
}

/// Each command, with the lines shown after it.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut is_inside = false;
    for line in page.lines() {
        if let Some(kind) = line.strip_prefix("```") {
            let is_host = cfg!(all(target_os = "linux", target_arch = "x86_64"));
            is_inside = kind == "console" || kind == "console linux-x86-64" && is_host;
        } else if is_inside {
            match line.strip_prefix("$ ") {
                Some(command) => commands.push((command, Vec::new())),
                None => commands.last_mut().expect("a block starts with $").1.push(line.trim_end()),
            }
        }
    }
    commands
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skip| matches(rest, &printed[skip..])),
        ([first, rest @ ..], [line, others @ ..]) => first == line && matches(rest, others),
        (_, _) => shown.iter().all(|line| line.is_empty()) && printed.is_empty(),
    }
}
