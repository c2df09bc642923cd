//! Assembling in one pass, where each statement's bytes go out as soon as it is read.
//!
//! A field that names a later symbol goes out as zeros, and joins that symbol's list. When the
//! symbol is defined, each field on its list goes out again, as a record of its own. The fields'
//! values come from the same code as for two passes; this puts them in one pass's order, and
//! refuses what could not have been known in time.

use std::ops::Range;

use foldhash::HashMap;
use tenon_core::{Fixup, SymbolId};
use tenon_object::{Piece, Section};
use tenon_source::{Diagnostic, Span, shown};

use super::addressing::Mode;
use super::keyword::Directive;
use super::reader::ANONYMOUS;
use super::resolve::{Hole, Resolver};
use super::trace::{Mention, Moment, Trace};
use crate::table::flag;

/// A field that waits for a symbol.
#[derive(Clone)]
pub(super) struct Patch {
    /// Of those that the field needs, the last to be defined.
    pub symbol: SymbolId,
    moment: Moment,
    /// The piece that holds the field.
    pub piece: u32,
    pub span: Span,
    pub section: usize,
    pub address: u64,
    /// Where its bytes lie in the section's data.
    pub data: Range<usize>,
    /// Which bits of them wait.
    mask: &'static [u8],
}

const WHOLE: [u8; 6] = [0xFF; 6];

impl Resolver<'_> {
    /// The patches in the order in which they go out: by symbol, and then oldest first.
    pub fn one_pass(&mut self, trace: &Trace) -> Vec<Patch> {
        self.check_directives(trace);
        let patch = |(piece, fixup): &(u32, Fixup)| self.patch(trace, *piece, fixup);
        let mut patches: Vec<_> = trace.fixups.iter().filter_map(patch).collect();
        patches.sort_by_key(|patch| patch.moment);
        patches
    }

    /// Reports those that need more than one pass.
    fn check_directives(&mut self, trace: &Trace) {
        let symbols = &self.assembly.symbols;
        for &(directive, span) in &trace.directives {
            let need = match directive {
                Directive::Reserve(_) | Directive::Origin | Directive::Start => {
                    "the address of the next statement depends on it"
                }
                Directive::Equate => "an EQU gets its value at its own line",
                _ => continue,
            };
            if let Some(late) = trace.mentions_in(span).iter().find(|it| trace.is_forward(it)) {
                let name = shown(symbols.name(late.symbol));
                let error = Diagnostic::error(format!("one pass cannot wait for {name}: {need}"))
                    .at(late.span)
                    .also(symbols[late.symbol].span, "defined only here")
                    .help("move the definition up, or leave out --one-pass");
                self.diagnostics.push(error);
            }
        }
        for block in self.notes.sections.iter().filter_map(|section| section.blocks.get(1)) {
            let why = "a block starts where those before it end, and only END tells where that is";
            let error = Diagnostic::error(format!("one pass cannot place program blocks: {why}"));
            let help =
                "put the statements in the order of their addresses, or leave out --one-pass";
            self.diagnostics.push(error.at(block.span).help(help));
        }
    }

    fn patch(&self, trace: &Trace, piece: u32, fixup: &Fixup) -> Option<Patch> {
        let (hole, mut needed) = (Hole::from_tag(fixup.tag), trace.mentions_in(fixup.span));
        let is_literal = |it: &Mention| self.assembly.symbols[it.symbol].marks & ANONYMOUS != 0;
        // An instruction needs only the address of its literal, and not the names in it.
        if hole != Hole::Data && needed.first().is_some_and(is_literal) {
            needed = &needed[..1];
        }
        let mut base_needs: &[Mention] = &[];
        let (skipped, mask): (usize, &[u8]) = match hole {
            Hole::Index => return None,
            Hole::Data => (0, &WHOLE[..fixup.field.bytes()]),
            Hole::Nibble { is_high: true, .. } => (0, &[0xF0]),
            Hole::Nibble { .. } => (0, &[0x0F]),
            Hole::Sic => (0, &[!flag::INDEXED, 0xFF]),
            Hole::Format4 => (0, &[0x0F, 0xFF, 0xFF]),
            Hole::Format3 { base, .. } => {
                let choice = self.choices.get(&fixup.span)?;
                if let Some(base) =
                    base.filter(|_| choice.tried().any(|it| it == Mode::BaseRelative))
                {
                    base_needs = trace.mentions_in(self.notes.bases[base].1);
                }
                match choice.mode {
                    Mode::Sic => (0, &[flag::SIMPLE, !flag::INDEXED, 0xFF]),
                    _ => (1, &[!flag::INDEXED, 0xFF]),
                }
            }
        };
        let defined = |it: &Mention| Some((*trace.moments.get(&it.symbol)?, it.symbol));
        let last = needed.iter().chain(base_needs).filter_map(defined).max_by_key(|it| it.0);
        let (moment, symbol) = last.filter(|(moment, _)| moment.piece > piece)?;
        let site = self.assembly.site(fixup.position.plus(skipped));
        let (section, data) = (site.section.index(), site.offset..site.offset + mask.len());
        let (span, address) = (fixup.span, site.address);
        Some(Patch { symbol, moment, piece, span, section, address, data, mask })
    }
}

/// Takes the waiting fields out of the sections' pieces, and adds a piece for each patch.
pub(super) fn reorder(sections: &mut [Section], patches: &[Patch]) -> Result<(), Diagnostic> {
    let mut by_section = vec![Vec::new(); sections.len()];
    patches.iter().for_each(|patch| by_section[patch.section].push(patch));
    let mut order = 0;
    for (section, patches) in sections.iter_mut().zip(by_section) {
        check_not_overwritten(section, &patches)?;
        reorder_section(section, &patches, &mut order);
    }
    Ok(())
}

fn reorder_section(section: &mut Section, patches: &[&Patch], order: &mut u32) {
    let finished = section.data.clone();
    for patch in patches {
        let field = section.data[patch.data.clone()].iter_mut();
        field.zip(patch.mask).for_each(|(byte, mask)| *byte &= !mask);
    }
    let mut memory = section.data.clone();
    let mut breaks = std::mem::take(&mut section.sic.breaks).into_iter().peekable();
    let mut patches = patches.iter().peekable();
    let mut next_order = || std::mem::replace(order, *order + 1);
    for piece in std::mem::take(&mut section.pieces).into_iter().map(Some).chain([None]) {
        let now = piece.as_ref().map_or(u32::MAX, |piece| piece.order);
        while let Some(patch) = patches.next_if(|patch| patch.moment.piece <= now) {
            let start = section.data.len();
            for (at, mask) in patch.data.clone().zip(patch.mask) {
                memory[at] |= finished[at] & mask;
                section.data.push(memory[at]);
            }
            // A patch is no statement, so it has no span.
            let (order, data) = (next_order(), start..section.data.len());
            section.pieces.push(Piece {
                span: Span::default(),
                order,
                address: patch.address,
                data,
            });
            section.sic.breaks.extend([order, order + 1]);
        }
        let Some(piece) = piece else { break };
        let order = next_order();
        while breaks.next_if(|&before| before <= now).is_some() {
            section.sic.breaks.push(order);
        }
        section.pieces.push(Piece { order, ..piece });
    }
}

/// After an ORG, a statement may lie over a field that still waits. The patch would spoil it.
fn check_not_overwritten(section: &Section, patches: &[&Patch]) -> Result<(), Diagnostic> {
    let mut waiting: HashMap<u64, &Patch> = HashMap::default();
    let mut oldest_first = patches.to_vec();
    oldest_first.sort_by_key(|patch| patch.piece);
    let mut oldest_first = oldest_first.into_iter().peekable();
    for piece in &section.pieces {
        let mut covered =
            (piece.address..).take(piece.data.len()).filter_map(|at| waiting.get(&at));
        if let Some(patch) = covered.find(|patch| patch.moment.piece > piece.order) {
            let message = "one pass cannot put this here: a later patch would overwrite it";
            return Err(Diagnostic::error(message)
                .at(piece.span)
                .also(patch.span, "this lies at the same address, and still waits for its value")
                .help("define what it names before the ORG, or leave out --one-pass"));
        }
        while let Some(patch) = oldest_first.next_if(|patch| patch.piece == piece.order) {
            for address in (patch.address..).take(patch.data.len()) {
                // Two halves of one byte may both wait, and the later comes last.
                waiting.insert(address, patch);
            }
        }
    }
    Ok(())
}
