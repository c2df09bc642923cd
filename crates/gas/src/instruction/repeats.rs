//! Remembers the bytes of instructions by their text.
//!
//! Compilers and unrolled loops write the same line over and over.
//! A line that names no symbol and draws no warning gives the same bytes each time, until a
//! directive changes how instructions are read.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;

/// How many lines are remembered, each in the one place that its hash chooses.
const PLACES: usize = 1 << 12;
/// How many instructions are read before any is remembered. A small file gains less than the
/// table's memory costs.
const WARM_UP: usize = 300;
const LONGEST_LINE: usize = 64;

/// A line's text and then its bytes, in [`Repeats::store`].
#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u16,
    text_length: u8,
    code_length: u8,
    start: u32,
}

#[derive(Default)]
pub(crate) struct Repeats {
    entries: Vec<Entry>,
    store: Vec<u8>,
    /// How many instructions have been read since the table was last emptied.
    seen: usize,
    /// Whether the instruction that is being read has depended on more than its text.
    pub is_particular: bool,
}

impl Repeats {
    pub fn forget(&mut self) {
        self.entries.clear();
        self.store.clear();
        self.seen = 0;
    }

    /// Where the bytes of `line` lie in the store.
    #[inline]
    fn code(&self, line: &[u8], hash: u64) -> Option<Range<usize>> {
        let entry = self.entries[hash as usize % PLACES];
        if entry.hash != (hash >> 48) as u16 || usize::from(entry.text_length) != line.len() {
            return None;
        }
        let (text, code) = (entry.start as usize, entry.start as usize + line.len());
        (self.store[text..code] == *line).then(|| code..code + usize::from(entry.code_length))
    }

    fn remember(&mut self, line: &[u8], hash: u64, code: &[u8]) {
        // Text that has lost its place is dropped along with the rest.
        if self.store.len() > 16 * PLACES * LONGEST_LINE {
            self.entries.fill(Entry::default());
            self.store.clear();
        }
        let (text_length, code_length) = (line.len() as u8, code.len() as u8);
        let entry = Entry {
            hash: (hash >> 48) as u16,
            text_length,
            code_length,
            start: self.store.len() as u32,
        };
        self.entries[hash as usize % PLACES] = entry;
        self.store.extend_from_slice(line);
        self.store.extend_from_slice(code);
    }
}

impl Assembler<'_> {
    /// Like [`instruction`](Self::instruction), and quick on a line that has been met before.
    #[inline]
    pub fn repeated_instruction(&mut self, cursor: &mut Cursor) -> Outcome {
        let (start, rest) = (cursor.at, cursor.rest());
        let length = memchr::memchr(b'\n', &rest[..rest.len().min(LONGEST_LINE)]);
        // A name that the source has given to a register may be given to another.
        let length = length.filter(|_| self.extras.specials.is_empty());
        let Some(line) = length.map(|length| &rest[..length]) else {
            return self.instruction(cursor);
        };
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if self.repeats.seen < WARM_UP {
            self.repeats.seen += 1;
            return self.instruction(cursor);
        }
        if self.repeats.entries.is_empty() {
            self.repeats.entries.resize(PLACES, Entry::default());
            // Each time that it grew, the store would move to pages that are not yet mapped.
            self.repeats.store.reserve(PLACES * LONGEST_LINE);
        }
        let hash = FixedState::default().hash_one(line);
        if let Some(code) = self.repeats.code(line, hash) {
            self.note_instruction();
            self.builder.emit(&self.repeats.store[code]);
            cursor.at += line.len();
            return Ok(());
        }
        let (before, told) = (self.builder.progress(), self.diagnostics.pushed());
        self.repeats.is_particular = false;
        self.instruction(cursor)?;
        let is_whole =
            cursor.at == start + line.len() || (cursor.peek() == b'#' && !line.contains(&b'\r'));
        if is_whole
            && !self.repeats.is_particular
            && self.diagnostics.pushed() == told
            && let Some(code) = self.builder.plain_bytes_since(before)
        {
            self.repeats.remember(line, hash, code);
        }
        Ok(())
    }
}
