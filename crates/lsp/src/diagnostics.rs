//! A program's diagnostics, sorted into the files that an editor shows them in.
//!
//! One from a macro stands at the outermost call, and points to the macro's line. The first error in
//! an included file also stands at the line that includes it.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use tenon_driver::editor::Place;
use tenon_source::{Diagnostic, Origin, Severity, SourceFile, Span};

use crate::client::Client;
use crate::workspace::{Program, Workspace};

/// How many of the macros that led to a diagnostic are shown.
const MOST_CALLS: usize = 8;

/// The protocol's `DiagnosticSeverity`.
const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// By URI.
pub type Found = BTreeMap<String, Vec<Value>>;

pub fn of(program: &Program, workspace: &Workspace, client: &Client) -> Found {
    let (sources, mut found) = (&program.analysis.sources, Found::new());
    let Some(main) = sources.files().first() else { return found };
    let top = Place { file: main.clone(), range: 0..0 }.line();
    let mut add = |place: &Place, severity: u8, message: String, related: Vec<(Place, String)>| {
        let Some(uri) = workspace.uri(program, &place.file) else { return };
        let range = workspace.range(program, place);
        let mut diagnostic = json!({"range": range, "severity": severity, "source": "tenon"});
        if client.takes_related_information {
            let note = |(place, message): &(Place, String)| {
                Some(json!({"location": workspace.location(program, place)?, "message": message}))
            };
            diagnostic["relatedInformation"] = related.iter().filter_map(note).collect();
            diagnostic["message"] = message.into();
        } else {
            let notes = related.iter().map(|(place, note)| format!("\n{place}: {note}"));
            diagnostic["message"] = String::from_iter([message].into_iter().chain(notes)).into();
        }
        found.entry(uri).or_default().push(diagnostic);
    };
    if needs_preprocessor(main) {
        let message = "this file needs the C preprocessor, so tenon does not check it";
        add(&top, INFORMATION, message.into(), Vec::new());
        return found;
    }
    let mut marked = HashSet::new();
    for diagnostic in &program.analysis.diagnostics {
        let span = diagnostic.span().unwrap_or_default();
        let place = Place::outside_macros(span, sources).unwrap_or(top.clone());
        let is_error = diagnostic.severity() == Severity::Error;
        let severity = if is_error { ERROR } else { WARNING };
        add(&place, severity, message(diagnostic), related(diagnostic, span, program));
        let mut inner = place.clone();
        while is_error && inner.file.name != main.name && marked.insert(inner.file.name.clone()) {
            inner = match inner.file.origin {
                Origin::Include(line) => {
                    Place::outside_macros(line, sources).unwrap_or(top.clone())
                }
                _ => top.clone(),
            };
            let message = format!("{place}: {}", diagnostic.message());
            add(&inner, ERROR, message, vec![(place.clone(), "the error is here".into())]);
        }
    }
    found
}

fn message(diagnostic: &Diagnostic) -> String {
    let helps = diagnostic.helps().iter().map(|help| format!("\nhelp: {help}"));
    let helps = String::from_iter(helps);
    let names_flag =
        ["-I", "-m", "-f", "--syntax"].iter().any(|it| helps.split(' ').any(|word| word == *it));
    let advice = if names_flag { "\nhelp: for an editor, say so in a tenon.toml" } else { "" };
    format!("{}{helps}{advice}", diagnostic.message())
}

fn related(diagnostic: &Diagnostic, span: Span, program: &Program) -> Vec<(Place, String)> {
    let sources = &program.analysis.sources;
    let inner_lines = [span].into_iter().chain(sources.calls(span).map(|(_, call)| call));
    let in_macros = inner_lines.zip(sources.calls(span)).take(MOST_CALLS);
    let in_macros = in_macros.map(|(line, (name, _))| (line, format!("in the macro {name}")));
    let others = diagnostic.related().iter().map(|label| (label.span, label.message.clone()));
    let placed = |(span, message)| Some((Place::as_written(span, sources)?, message));
    in_macros.chain(others).filter_map(placed).collect()
}

/// To the assembler the lines of cpp are comments, and what they define would all be errors.
pub fn needs_preprocessor(file: &SourceFile) -> bool {
    tenon_driver::line_for_c_preprocessor(file).is_some()
}
