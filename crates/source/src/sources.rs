//! The files and macro expansions of one run, and the way from a span back to a line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::{Diagnostic, Span, Text, lines};

/// The most source that one run reads, included files and macro expansions counted.
pub const MAX_SOURCE_BYTES: usize = 2 << 30;

/// How a text came to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The user named it.
    Input,
    /// The directive at this span named it.
    Include(Span),
    /// It is `body` with the arguments of `call` put in, line for line.
    Expansion { call: Span, body: Span },
}

pub struct SourceFile {
    /// The path as the user wrote it, or the name of the expanded macro.
    pub name: String,
    pub text: Text,
    pub origin: Origin,
    base: u32,
    /// Made on first use, since a clean run never asks for a line.
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The span of these bytes of the text.
    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span {
        Span { start: self.base + range.start as u32, end: self.base + range.end as u32 }
    }

    /// The bytes of the text that `span` covers.
    pub fn range(&self, span: Span) -> Range<usize> {
        let inside = |offset: u32| (offset.saturating_sub(self.base) as usize).min(self.text.len());
        inside(span.start)..inside(span.end.max(span.start))
    }

    /// The line, counted from 0, that holds the byte at `offset`.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset).saturating_sub(1)
    }

    /// Where line `index` lies, without its end. Past the last line this is empty.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let start = self.line_starts().get(index).map_or(self.text.len(), |&start| start as usize);
        start..start + lines(&self.text[start..]).next().map_or(0, |line| line.end)
    }

    /// For a language in which only `end` ends a line, and the end of the file may be on a line of
    /// its own. It must come before the first question about a line.
    pub fn count_lines_by(&self, end: u8) {
        let starts = memchr::memchr_iter(end, &self.text).map(|at| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(starts).collect());
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| lines(&self.text).map(|line| line.start as u32).collect())
    }
}

/// A place as a person names it. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A preprocessor's word on where the line after its marker came from.
struct LineMarker {
    file: String,
    line: usize,
}

#[derive(Default)]
pub struct Sources {
    /// In order of their offsets. Shared, so that a parser can read one while it adds another.
    files: Vec<Arc<SourceFile>>,
    markers: BTreeMap<u32, Option<LineMarker>>,
}

impl Sources {
    pub fn add(
        &mut self,
        name: impl Into<String>,
        text: Text,
        origin: Origin,
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        let name = name.into();
        // The gap gives the end of each file an offset of its own, and leaves 0 in no file.
        let base = self.files.last().map_or(0, |last| last.base as usize + last.text.len()) + 1;
        if base + text.len() > MAX_SOURCE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 30;
            return Err(Diagnostic::error(format!("{name} takes the source past {limit} GiB")));
        }
        let line_starts = OnceLock::new();
        let file = Arc::new(SourceFile { name, text, origin, base: base as u32, line_starts });
        self.files.push(file.clone());
        Ok(file)
    }

    /// Says which line of which file the line after `marker` is, or that it is itself again.
    pub fn mark_line(&mut self, marker: Span, origin: Option<(String, usize)>) {
        self.markers.insert(marker.start, origin.map(|(file, line)| LineMarker { file, line }));
    }

    /// Every file and expansion, in the order of reading.
    pub fn files(&self) -> &[Arc<SourceFile>] {
        &self.files
    }

    /// The file or expansion in which `span` starts.
    pub fn file(&self, span: Span) -> Option<&Arc<SourceFile>> {
        self.files[..self.files.partition_point(|file| file.base <= span.start)].last()
    }

    /// The bytes that `span` covers.
    pub fn text(&self, span: Span) -> &[u8] {
        self.file(span).map_or(&[], |file| &file.text[file.range(span)])
    }

    /// The whole line on which `span` starts.
    pub fn line_text(&self, span: Span) -> &[u8] {
        let Some(file) = self.file(span) else { return &[] };
        &file.text[file.line_range(file.line_index(file.range(span).start))]
    }

    /// Where the user wrote `span`. In an expansion, that is the line of the macro's body.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let (name, line) = self.line_of(span)?;
        let file = self.file(span)?;
        let offset = file.range(span).start;
        let before = &file.text[file.line_range(file.line_index(offset)).start..offset];
        // Strict decoding is many times quicker, which tells on a very long line.
        let before =
            str::from_utf8(before).map_or_else(|_| String::from_utf8_lossy(before), Into::into);
        let column = before.chars().count() + 1;
        Some(Location { file: name, line, column })
    }

    /// The file and line of [`locate`](Self::locate), without the cost of counting columns.
    pub fn line_of(&self, mut span: Span) -> Option<(&str, usize)> {
        let mut lines_into_bodies = 0;
        loop {
            let file = self.file(span)?;
            let index = file.line_index(file.range(span).start) + lines_into_bodies;
            if let Origin::Expansion { body, .. } = file.origin {
                (span, lines_into_bodies) = (body, index);
                continue;
            }
            if self.markers.is_empty() {
                return Some((&file.name, index + 1));
            }
            let line_start = file.span(file.line_range(index)).start;
            return Some(match self.markers.range(file.base..line_start).next_back() {
                Some((&at, Some(marker))) => {
                    let marker_index = file.line_index((at - file.base) as usize);
                    (&marker.file, marker.line + index.saturating_sub(marker_index + 1))
                }
                _ => (&file.name, index + 1),
            });
        }
    }

    /// The macro calls that led to `span`, innermost first: each macro's name and its call.
    pub fn calls(&self, mut span: Span) -> impl Iterator<Item = (&str, Span)> {
        std::iter::from_fn(move || {
            let file = self.file(span)?;
            let Origin::Expansion { call, .. } = file.origin else { return None };
            span = call;
            Some((file.name.as_str(), call))
        })
    }
}
