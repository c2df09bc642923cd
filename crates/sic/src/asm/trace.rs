//! What happened when, as the source was read. One pass and the explanation need to know; a plain
//! build keeps none of it.
//!
//! Time is counted in pieces: each statement and each literal is one.

use foldhash::HashMap;
use tenon_core::{Expr, Fixup, SymbolId};
use tenon_source::Span;

use super::keyword::Directive;
use super::reader::Reader;

#[derive(Default)]
pub(super) struct Trace {
    /// Every use of a name or a literal. Once all is read, in the order of their spans.
    pub mentions: Vec<Mention>,
    /// The symbols that statements define, in their order.
    pub definitions: Vec<SymbolId>,
    pub moments: HashMap<SymbolId, Moment>,
    /// Each fixup, with the piece that holds its field.
    pub fixups: Vec<(u32, Fixup)>,
    /// Each directive, with its statement.
    pub directives: Vec<(Directive, Span)>,
    /// How many bytes each piece reserves, if it does.
    pub reserved: HashMap<u32, Expr>,
    /// Each change of block: the next piece, and the block's number.
    pub blocks: Vec<(u32, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub symbol: SymbolId,
    pub span: Span,
    was_defined: bool,
}

/// When a symbol was defined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    /// The first piece that knew it.
    pub piece: u32,
    /// Its place among the definitions.
    pub rank: usize,
}

impl Trace {
    pub fn mentions_in(&self, span: Span) -> &[Mention] {
        let before = |offset| self.mentions.partition_point(|mention| mention.span.start < offset);
        &self.mentions[before(span.start)..before(span.end)]
    }

    /// Whether a later statement defines what is mentioned.
    pub fn is_forward(&self, mention: &Mention) -> bool {
        !mention.was_defined && self.moments.contains_key(&mention.symbol)
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub fn trace_mention(&mut self, symbol: SymbolId, span: Span) {
        if let Some(trace) = &mut self.notes.trace {
            let was_defined = self.builder.symbols[symbol].is_defined();
            trace.mentions.push(Mention { symbol, span, was_defined });
        }
    }

    #[inline(always)]
    pub fn trace_definition(&mut self, symbol: SymbolId) {
        self.trace(|trace, piece| {
            trace.moments.insert(symbol, Moment { piece, rank: trace.definitions.len() });
            trace.definitions.push(symbol);
        });
    }

    /// Makes a note, which is told the number of the next piece.
    #[inline(always)]
    pub fn trace(&mut self, note: impl FnOnce(&mut Trace, u32)) {
        if let Some(trace) = &mut self.notes.trace {
            note(trace, self.pieces.count);
        }
    }

    /// Leaves a field of the current piece to the second pass.
    #[inline(always)]
    pub fn fixup(&mut self, fixup: Fixup) {
        self.trace(|trace, next| trace.fixups.push((next - 1, fixup)));
        self.builder.fixup(fixup);
    }
}
