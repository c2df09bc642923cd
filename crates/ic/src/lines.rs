//! The lines of spans, for walks that ask about every node. Most nodes are on the line of the one
//! before, so that line is remembered.

use std::cell::Cell;

use tenon_source::{SourceFile, Span};

pub struct Lines<'a> {
    file: &'a SourceFile,
    /// The line that was found last, and its number.
    latest: Cell<(Span, u32)>,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a SourceFile) -> Lines<'a> {
        Lines { file, latest: Cell::default() }
    }

    /// Counted from 1.
    #[inline]
    pub fn first(&self, span: Span) -> u32 {
        let (line, number) = self.latest.get();
        if (line.start..line.end).contains(&span.start) { number } else { self.find(span) }
    }

    pub fn last(&self, span: Span) -> u32 {
        self.file.line_index(self.file.range(span).end.saturating_sub(1)) as u32 + 1
    }

    fn find(&self, span: Span) -> u32 {
        let index = self.file.line_index(self.file.range(span).start);
        self.latest.set((self.file.span(self.file.line_range(index)), index as u32 + 1));
        index as u32 + 1
    }
}
