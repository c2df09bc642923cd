//! Turns a diagnostic into text for a person, or a line of JSON for a program.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Renderer, Snippet};
use serde_json::json;

use crate::{Diagnostic, Label, Location, Severity, Sources, Span, printable};

/// How many macro calls are shown at each end of a long chain.
const CALLS_AT_EACH_END: usize = 4;

/// How many bytes of a line go to the renderer from before a mark, from under it and from after it.
/// It shows fewer still, but takes time for all that it is given.
const MOST_CONTEXT: usize = 500;

/// Characters that an editor does not show, and that come with the way a file was saved.
const UNSEEN: [(&str, &str); 5] = [
    ("\u{A0}", "this has a no-break space (U+00A0): type a plain space in its place"),
    ("\u{200B}", "this has a space of no width (U+200B): delete it"),
    ("\u{FEFF}", "this has a byte-order mark (U+FEFF), as where two files were joined: delete it"),
    ("\u{1A}", "this has Ctrl-Z, which MS-DOS put at the end of a file: delete it"),
    ("\0", "this has a zero byte, as UTF-16 does: save the file as UTF-8"),
];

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
        let (snippets, places): (Vec<_>, Vec<_>) = primary.into_iter().chain(others).unzip();
        // The renderer passes help text through as it is.
        let helps = self.all_helps(sources).map(|help| Level::HELP.message(printable(help)));
        let title = level.primary_title(self.message());
        let text = renderer.render(&[title.elements(snippets).elements(helps)]);
        (places.into_iter().filter(|[counted, real]| counted != real))
            .fold(text, |text, [counted, real]| {
                text.replacen(&format!("{counted}\n"), &format!("{real}\n"), 1)
            })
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
        object["help"] = self.all_helps(sources).collect();
        object["related"] = (self.other_places(sources).iter())
            .map(|label| place(Some(label.span), &label.message))
            .collect();
        object.to_string()
    }

    /// Its own helps, after one for any unseen character that is marked or comes right after.
    fn all_helps(&self, sources: &Sources) -> impl Iterator<Item = &str> {
        let unseen = self.span().and_then(|span| {
            let file = sources.file(span)?;
            let Range { start, end } = file.range(span);
            let mut places = start..=end.min(start + MOST_CONTEXT);
            places.find_map(|at| {
                UNSEEN.iter().find(|row| file.text[at..].starts_with(row.0.as_bytes()))
            })
        });
        unseen.map(|row| row.1).into_iter().chain(self.helps().iter().map(String::as_str))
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

/// The line on which `span` starts, with a mark under the span. A long line is cut, and the
/// renderer counts columns from the cut, so its idea of the place comes too, and then the real one.
fn snippet(
    sources: &Sources,
    span: Span,
    kind: AnnotationKind,
    label: Option<String>,
) -> Option<(Element<'_>, [Location<'_>; 2])> {
    let (at, file) = (sources.locate(span)?, sources.file(span)?);
    let Range { start, end } = file.range(span);
    let line = file.line_range(file.line_index(start));
    let (start, end) = (start.min(line.end), end.min(line.end).min(start + MOST_CONTEXT));
    let first = line.start.max(start.saturating_sub(MOST_CONTEXT));
    // Decoded in three parts, because a stray byte changes length and the mark must follow.
    let [before, marked, after] = [first..start, start..end, end..line.end.min(end + MOST_CONTEXT)]
        .map(|part| String::from_utf8_lossy(&file.text[part]));
    let mark = kind.span(before.len()..before.len() + marked.len()).label(label);
    let counted = Location { column: before.chars().count() + 1, ..at };
    let snippet = Snippet::source([before, marked, after].concat()).path(at.file);
    Some((snippet.line_start(at.line).annotation(mark).into(), [counted, at]))
}
