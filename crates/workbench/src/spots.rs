//! From the library's spans to the page's files, lines and columns.

use std::iter;

use serde::Serialize;
use tenon_source::{Diagnostic, Origin, Severity, SourceFile, Sources, Span};

use crate::document::Document;

/// A part of one line.
#[derive(Clone, Serialize)]
pub struct Spot {
    file: String,
    line: usize,
    from: usize,
    to: usize,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    is_error: bool,
    message: String,
    help: Vec<String>,
    spot: Option<Spot>,
    related: Vec<(Spot, String)>,
}

/// A document's index, and a line in it.
pub type Line = (usize, usize);

/// The sources of a build, with the documents that they were read from.
#[derive(Clone, Copy)]
pub struct Spots<'a> {
    pub sources: &'a Sources,
    pub documents: &'a [Document],
}

impl Spots<'_> {
    /// The line of a statement, and then that of each macro call that led to it.
    pub fn lines(self, span: Span) -> impl Iterator<Item = Line> {
        self.chain(span).filter_map(move |span| {
            let written = self.sources.line_of(span);
            let written =
                written.and_then(|(name, line)| Some((self.index(name)?, line.checked_sub(1)?)));
            // A preprocessor's marker may name a file that the page does not have.
            written.or_else(|| {
                let (index, file) = self.file(span)?;
                Some((index, file.line_index(file.range(span).start)))
            })
        })
    }

    pub fn problem(self, diagnostic: &Diagnostic) -> Problem {
        let related = diagnostic.related().iter();
        Problem {
            is_error: diagnostic.severity() == Severity::Error,
            message: diagnostic.message().into(),
            help: diagnostic.helps().to_vec(),
            spot: diagnostic.span().and_then(|span| self.spot(span)),
            related: related
                .filter_map(|it| Some((self.spot(it.span)?, it.message.clone())))
                .collect(),
        }
    }

    /// What is wrong in an expansion is shown at the call that the user wrote.
    fn spot(self, span: Span) -> Option<Spot> {
        let (span, (index, file)) = self.chain(span).find_map(|it| Some((it, self.file(it)?)))?;
        let (document, range) = (&self.documents[index], file.range(span));
        let line = file.line_index(range.start);
        let whole = file.line_range(line);
        let [from, to] = [range.start, range.end]
            .map(|at| width(document, &file.text[whole.start..at.clamp(whole.start, whole.end)]));
        Some(Spot { file: document.name.clone(), line, from, to })
    }

    fn chain(self, span: Span) -> impl Iterator<Item = Span> {
        iter::once(span).chain(self.sources.calls(span).map(|(_, call)| call))
    }

    fn index(self, name: &str) -> Option<usize> {
        self.documents.iter().position(|document| document.name == name)
    }
}

impl<'a> Spots<'a> {
    /// The document in whose own text a span lies.
    fn file(self, span: Span) -> Option<(usize, &'a SourceFile)> {
        let file = self.sources.file(span)?;
        let is_expansion = matches!(file.origin, Origin::Expansion { .. });
        Some((self.index(&file.name).filter(|_| !is_expansion)?, file))
    }
}

/// How many columns some bytes of a document take.
pub fn width(document: &Document, bytes: &[u8]) -> usize {
    if bytes.is_ascii() { bytes.len() } else { document.shown(bytes).encode_utf16().count() }
}
