//! Between offsets in bytes and the protocol's positions, whose columns count units of UTF-16.

use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;
use tenon_source::lines;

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
    let (mut offset, mut units) = (0, 0);
    for chunk in line.utf8_chunks() {
        let letters = chunk.valid().chars().map(|it| (it.len_utf8(), it.len_utf16()));
        for (bytes, width) in letters.chain(chunk.invalid().iter().map(|_| (1, 1))) {
            units += width;
            if units > column {
                return offset;
            }
            offset += bytes;
        }
    }
    offset
}

/// Where a line lies, without its end. One past the last of the `starts` is at the end of the text.
pub fn line_in(text: &[u8], starts: &[usize], index: usize) -> Range<usize> {
    let start = starts.get(index).copied().unwrap_or(text.len());
    start..start + lines(&text[start..]).next().map_or(0, |line| line.end)
}

/// The protocol ends a line at LF, CRLF or CR, whatever the file's language does.
pub fn line_starts(text: &[u8]) -> Rc<[usize]> {
    let is_open = text.last().is_none_or(|last| b"\r\n".contains(last));
    lines(text).map(|line| line.start).chain(is_open.then_some(text.len())).collect()
}

/// A file as the editor has it.
pub struct Ruler<'a> {
    pub text: &'a [u8],
    pub line_starts: Rc<[usize]>,
    /// Whether the editor's text starts with a byte-order mark, which the file's has lost.
    pub has_mark: bool,
}

impl Ruler<'_> {
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, column) = parse(position)?;
        let range = line_in(self.text, &self.line_starts, line);
        Some(range.start + offset_in(&self.text[range], column.saturating_sub(self.indent(line))))
    }

    pub fn range(&self, range: &Range<usize>) -> Value {
        Value::from_iter([("start", self.position(range.start)), ("end", self.position(range.end))])
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// An offset between a CR and its LF counts as the end of that line.
    pub fn column(&self, line: usize, offset: usize) -> usize {
        let before = &self.text[self.line_starts[line]..offset];
        self.indent(line) + width(before.strip_suffix(b"\r").unwrap_or(before))
    }

    /// The column of a line's first byte.
    fn indent(&self, line: usize) -> usize {
        if self.has_mark && line == 0 { 1 } else { 0 }
    }

    fn position(&self, offset: usize) -> Value {
        let line = self.line(offset);
        Value::from_iter([("line", line), ("character", self.column(line, offset))])
    }
}
