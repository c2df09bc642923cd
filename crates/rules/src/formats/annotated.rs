//! The formats that set each piece of the output beside its source.

use std::fmt::Write;

use tenon_source::{SourceFile, Sources, Span};

use super::digits::{Grouping, digit};
use crate::syntax::{Token, lex, skip_ignorable};
use crate::{Assembly, Piece, PieceKind};

/// Longer data does not widen its column.
const MOST_GROUPS_ALIGNED: u64 = 5;

pub(super) struct Annotated {
    pub grouping: Grouping,
    pub address_base: u32,
    pub has_labels: bool,
}

impl From<Grouping> for Annotated {
    fn from(grouping: Grouping) -> Annotated {
        Annotated { grouping, address_base: 16, has_labels: true }
    }
}

/// Labels of banks that have no output come first.
pub(super) fn in_output_order(assembly: &Assembly) -> Vec<&Piece> {
    let mut pieces: Vec<_> = assembly.pieces.iter().collect();
    pieces.sort_by_key(|piece| piece.offset);
    pieces
}

pub(super) fn table(assembly: &Assembly, sources: &Sources, options: &Annotated) -> String {
    let (pieces, output) = (in_output_order(assembly), &assembly.output);
    let &Annotated { grouping, address_base, has_labels } = options;
    let columns = Columns::new(&pieces, grouping, 8, address_base);
    let mut text = columns.headings();
    for piece in pieces.into_iter().filter(|piece| has_labels || piece.size > 0) {
        let data = columns.data(piece, "", |offset| {
            let is_whole = offset + grouping.digit_bits <= output.length;
            if is_whole { digit(output, offset, grouping.digit_bits) } else { '.' }
        });
        let source = String::from_utf8_lossy(sources.text(excerpt(piece, sources)));
        _ = writeln!(text, "{} | {data} ; {source}", columns.place(piece));
    }
    text
}

/// For the editor of the game Turing Complete, where all but the numbers must be comments.
pub(super) fn turing_complete(
    assembly: &Assembly,
    sources: &Sources,
    grouping: Grouping,
) -> String {
    let pieces = in_output_order(assembly);
    let columns = Columns::new(&pieces, grouping, grouping.bits(), 16);
    let prefix = if grouping.digit_bits == 1 { "0b" } else { "0x" };
    let mut text = format!("#{}", columns.headings());
    for piece in pieces {
        let data =
            columns.data(piece, prefix, |at| digit(&assembly.output, at, grouping.digit_bits));
        let source =
            String::from_utf8_lossy(sources.text(excerpt(piece, sources))).replace('\n', "\n# ");
        _ = writeln!(text, "# {} \n# {source}\n{data}", columns.place(piece));
    }
    text
}

/// Where each piece lies in the output, among the addresses and in its file.
pub(super) fn spans(assembly: &Assembly, sources: &Sources) -> String {
    let mut text = String::from("; physical address : bit offset | logical address | ");
    text += "file : line start : column start : line end : column end\n";
    for piece in in_output_order(assembly) {
        let Some(file) = sources.file(piece.span) else { continue };
        let place = piece.offset.map_or("-:-".into(), |at| format!("{:x}:{:x}", at / 8, at % 8));
        let (address, range) = (&piece.address, file.range(excerpt(piece, sources)));
        let [start, end] = [range.start, range.end].map(|offset| line_and_column(file, offset));
        _ = writeln!(text, "{place} | {address:x} | {}:{start}:{end}", file.name);
    }
    text
}

/// customasm's span of an expression leaves out any parenthesis at its ends that only groups.
fn excerpt(piece: &Piece, sources: &Sources) -> Span {
    if piece.kind != PieceKind::Data {
        return piece.span;
    }
    let (text, base) = (sources.text(piece.span), piece.span.start);
    let (mut kept, mut are_calls, mut previous, mut at) = (None, Vec::new(), Token::End, 0);
    while at < text.len() {
        let start = skip_ignorable(text, at).0;
        let (token, end) = lex(text, start);
        let counts = match token {
            Token::Mark(b'(') => {
                are_calls.push(matches!(previous, Token::Name | Token::Mark(b')')));
                false
            }
            Token::Mark(b')') => are_calls.pop() != Some(false),
            _ => true,
        };
        if counts {
            let span = Span { start: base + start as u32, end: base + end as u32 };
            kept = Some(kept.unwrap_or(span).to(span));
        }
        (previous, at) = (token, end);
    }
    kept.unwrap_or(piece.span)
}

/// Both count from 0.
fn line_and_column(file: &SourceFile, offset: usize) -> String {
    let line = file.line_index(offset);
    let before = &file.text[file.line_range(line).start..offset];
    format!("{line}:{}", String::from_utf8_lossy(before).chars().count())
}

/// The widths of a table's columns, and how its numbers are written.
struct Columns {
    grouping: Grouping,
    /// A place in the output is so many steps of this many bits, and then single bits.
    step: u64,
    base: u32,
    steps_width: usize,
    bits_width: usize,
    address_width: usize,
    data_width: usize,
}

impl Columns {
    fn new(pieces: &[&Piece], grouping: Grouping, step: u64, base: u32) -> Columns {
        let mut columns = Columns {
            grouping,
            step,
            base,
            steps_width: 2,
            bits_width: 1,
            address_width: address_heading(base).len(),
            data_width: grouping.digits as usize,
        };
        for piece in pieces.iter().filter(|piece| piece.offset.is_some()) {
            let [steps, bits, address] = columns.numbers(piece).map(|number| number.len());
            columns.steps_width = columns.steps_width.max(steps);
            columns.bits_width = columns.bits_width.max(bits);
            columns.address_width = columns.address_width.max(address);
            let digits = piece.size.div_ceil(grouping.digit_bits);
            let spaced = digits + digits / grouping.digits;
            if spaced <= (grouping.digits + 1) * MOST_GROUPS_ALIGNED {
                columns.data_width = columns.data_width.max(spaced.saturating_sub(1) as usize);
            }
        }
        columns
    }

    fn headings(&self) -> String {
        let place = to_right("outp", self.steps_width + 1 + self.bits_width);
        let address = to_right(&address_heading(self.base), self.address_width);
        format!(" {place} | {address} | data (base {})\n\n", 1 << self.grouping.digit_bits)
    }

    fn numbers(&self, piece: &Piece) -> [String; 3] {
        let address = piece.address.to_big().to_str_radix(self.base);
        let Some(offset) = piece.offset else { return ["--".into(), "-".into(), address] };
        let spelt = |number: u64| num_bigint::BigUint::from(number).to_str_radix(self.base);
        [spelt(offset / self.step), spelt(offset % self.step), address]
    }

    fn place(&self, piece: &Piece) -> String {
        let [steps, bits, address] = self.numbers(piece);
        let (steps, bits) = (to_right(&steps, self.steps_width), to_right(&bits, self.bits_width));
        format!(" {steps}:{bits} | {}", to_right(&address, self.address_width))
    }

    /// A last digit that the piece does not fill takes the bits that follow it.
    fn data(&self, piece: &Piece, prefix: &str, digit_at: impl Fn(u64) -> char) -> String {
        let (mut text, Grouping { digit_bits, digits }) = (String::new(), self.grouping);
        for index in 0..piece.size.div_ceil(digit_bits) {
            if index % digits == 0 {
                text += if index > 0 { " " } else { "" };
                text += prefix;
            }
            text.push(digit_at(piece.offset.unwrap_or(0) + index * digit_bits));
        }
        format!("{text:0$}", self.data_width)
    }
}

fn address_heading(base: u32) -> String {
    if base == 16 { "addr".into() } else { format!("addr (base {base})") }
}

/// An address may be wider than `format!` can pad to.
fn to_right(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.len())) + text
}
