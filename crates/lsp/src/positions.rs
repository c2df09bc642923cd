//! Between offsets in bytes and the protocol's positions, whose columns count units of UTF-16.

use std::ops::Range;

use serde_json::{Value, json};
use tenon_source::SourceFile;

pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// How many units of UTF-16 a text takes. A byte that is not UTF-8 counts as one.
pub fn width(text: &[u8]) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.utf8_chunks().map(|it| it.valid().encode_utf16().count() + it.invalid().len()).sum()
}

/// A position's line and column.
pub fn parse(position: &Value) -> Option<(usize, usize)> {
    Some((position["line"].as_u64()? as usize, position["character"].as_u64()? as usize))
}

/// How many bytes into a line a column is. One past the end means the end.
pub fn offset_in(line: &[u8], column: usize) -> usize {
    let (text, mut units) = (line.utf8_chunks().next().map_or("", |it| it.valid()), 0);
    let is_past = |&(_, letter): &(usize, char)| {
        units += letter.len_utf16();
        units > column
    };
    text.char_indices().find(is_past).map_or(text.len(), |(offset, _)| offset)
}

/// A file as the editor has it.
#[derive(Clone, Copy)]
pub struct Ruler<'a> {
    pub file: &'a SourceFile,
    /// Whether the editor's text starts with a byte-order mark, which the file's has lost.
    pub has_mark: bool,
}

impl Ruler<'_> {
    pub fn offset(self, position: &Value) -> Option<usize> {
        let (line, column) = parse(position)?;
        let (range, column) =
            (self.file.line_range(line), column.saturating_sub(self.indent(line)));
        Some(range.start + offset_in(&self.file.text[range], column))
    }

    pub fn range(self, range: &Range<usize>) -> Value {
        json!({"start": self.position(range.start), "end": self.position(range.end)})
    }

    /// The column of a line's first byte.
    pub fn indent(self, line: usize) -> usize {
        if self.has_mark && line == 0 { 1 } else { 0 }
    }

    fn position(self, offset: usize) -> Value {
        let line = self.file.line_index(offset);
        let range = self.file.line_range(line);
        if offset > range.end {
            return json!({"line": line + 1, "character": 0});
        }
        let column = self.indent(line) + width(&self.file.text[range.start..offset]);
        json!({"line": line, "character": column})
    }
}
