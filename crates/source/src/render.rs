//! Turns a diagnostic into text for a person, or a line of JSON for a program.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Renderer, Snippet};
use serde_json::json;

use crate::{Diagnostic, Label, Severity, Sources, Span};

/// How many macro calls are shown at each end of a long chain.
const CALLS_AT_EACH_END: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Colour,
    Json,
}

impl Diagnostic {
    /// The text of the diagnostic, with no line end after it.
    pub fn render(&self, sources: &Sources, style: Style) -> String {
        match style {
            Style::Plain => self.for_people(sources, &Renderer::plain()),
            Style::Colour => self.for_people(sources, &Renderer::styled()),
            Style::Json => self.for_programs(sources),
        }
    }

    fn for_people(&self, sources: &Sources, renderer: &Renderer) -> String {
        let level = match self.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let primary =
            self.span().and_then(|span| snippet(sources, span, AnnotationKind::Primary, None));
        let others = self.other_places(sources).into_iter().filter_map(|label| {
            snippet(sources, label.span, AnnotationKind::Context, Some(label.message))
        });
        let helps = self.helps().iter().map(|help| Level::HELP.message(printable(help)));
        let title = level.primary_title(self.message());
        renderer.render(&[title.elements(primary).elements(others).elements(helps)])
    }

    fn for_programs(&self, sources: &Sources) -> String {
        let place = |span: Option<Span>, message: &str| {
            let at = span.and_then(|span| sources.locate(span));
            json!({
                "file": at.map(|at| at.file),
                "line": at.map(|at| at.line),
                "column": at.map(|at| at.column),
                "message": message,
            })
        };
        let mut object = place(self.span(), self.message());
        object["severity"] = json!(match self.severity() {
            Severity::Error => "error",
            Severity::Warning => "warning",
        });
        object["help"] = json!(self.helps());
        object["related"] = (self.other_places(sources).iter())
            .map(|label| place(Some(label.span), &label.message))
            .collect();
        object.to_string()
    }

    /// The related places, then the chain of macro calls with the middle of a long one left out.
    fn other_places(&self, sources: &Sources) -> Vec<Label> {
        let mut calls: Vec<_> = sources.calls(self.span().unwrap_or_default()).collect();
        if calls.len() > 2 * CALLS_AT_EACH_END {
            calls.drain(CALLS_AT_EACH_END..calls.len() - CALLS_AT_EACH_END);
        }
        let calls = (calls.into_iter())
            .map(|(name, span)| Label { span, message: format!("in this call of {name}") });
        self.related().iter().cloned().chain(calls).collect()
    }
}

/// The line on which `span` starts, with a mark under the span.
fn snippet(
    sources: &Sources,
    span: Span,
    kind: AnnotationKind,
    label: Option<String>,
) -> Option<Element<'_>> {
    let (path, line_number) = sources.line_of(span)?;
    let file = sources.file(span)?;
    let Range { start, end } = file.range(span);
    let line = file.line_range(file.line_index(start));
    let (start, end) = (start.min(line.end), end.min(line.end));
    // Decoded in three parts, because a stray byte changes length and the mark must follow.
    let [before, marked, after] = [line.start..start, start..end, end..line.end]
        .map(|part| String::from_utf8_lossy(&file.text[part]));
    let mark = kind.span(before.len()..before.len() + marked.len()).label(label);
    let text = [before, marked, after].concat();
    Some(Snippet::source(text).path(path).line_start(line_number).annotation(mark).into())
}

/// The renderer passes help text through as it is, and a user's name must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{FFFD}")
}
