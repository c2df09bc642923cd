//! Marks where pieces begin, which is where T records may.
//!
//! A listing and a running program need a piece for each statement. A plain build needs only the
//! records, and pieces would be half of its memory. So there an instruction joins the piece before
//! it when both are bound for one record.

use tenon_object::records::BYTES_PER_TEXT;
use tenon_source::Span;

use super::reader::Reader;

#[derive(Default)]
pub(super) struct Pieces {
    /// How many have been begun.
    pub count: u32,
    may_join: bool,
    /// Nothing from a break until the next piece.
    open: Option<Open>,
}

/// Where the open record and the open piece start, among the bytes of the current block.
#[derive(Clone, Copy)]
struct Open {
    record: usize,
    piece: usize,
}

impl Pieces {
    pub fn new(may_join: bool) -> Pieces {
        Pieces { may_join, ..Pieces::default() }
    }

    /// Where the record starts that holds the last byte before `end`.
    #[inline(always)]
    fn record_start(&self, end: usize) -> Option<usize> {
        let Open { record, piece } = self.open?;
        let whole_records = |length: usize| (length - 1) / BYTES_PER_TEXT * BYTES_PER_TEXT;
        Some(if end - record <= BYTES_PER_TEXT {
            record
        } else {
            piece + whole_records(end - piece)
        })
    }
}

impl Reader<'_> {
    /// Begins a piece at the current address, and gives its order.
    #[inline(always)]
    pub fn begin_piece(&mut self, span: Span) -> u32 {
        let piece = self.builder.bytes().len();
        let record = self.pieces.record_start(piece).unwrap_or(piece);
        self.pieces.open = Some(Open { record, piece });
        self.builder.statement(span);
        self.pieces.count += 1;
        self.pieces.count - 1
    }

    /// Makes room for an instruction of `size` bytes, in a new piece or in the open one.
    #[inline(always)]
    pub fn begin_instruction(&mut self, size: usize, span: Span) {
        let end = self.builder.bytes().len();
        let fits = |record: usize| end + size - record <= BYTES_PER_TEXT;
        if !(self.pieces.may_join && self.pieces.record_start(end).is_some_and(fits)) {
            self.begin_piece(span);
        }
    }

    /// Ends the open record. To be called before every gap, and every change of block.
    pub fn break_record(&mut self) {
        self.pieces.open = None;
        let next = self.pieces.count;
        self.section().breaks.push(next);
    }
}
