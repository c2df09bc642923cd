//! What the page draws on each line and beside it: tokens, an address and contents.
//!
//! A long file's are sent after every key, so they travel as one string, of which the page takes
//! apart only the lines in sight.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use serde::Serialize;
use tenon_driver::{Program, Token, TokenKind};
use tenon_source::lines;

use crate::document::Document;
use crate::panes;
use crate::spots::{Spots, width};

/// How many bits of a line's contents stand beside it.
const MOST_BITS: u32 = 64;

#[derive(Serialize)]
pub struct Marks {
    file: String,
    /// The names of the kinds of token.
    kinds: Vec<&'static str>,
    /// For each line, with commas between and `;` after: its address, its contents, and for each
    /// token the columns of its start and end and the index of its kind.
    notes: String,
    /// The most characters in an address, and in contents.
    widths: [usize; 2],
}

/// By line, the addresses of those that have any.
type Places = Vec<Option<Range<u64>>>;

/// Those of each document, given the tokens of each file by its name.
pub fn of(
    tokens: &HashMap<String, Vec<Token>>,
    program: Option<&Program>,
    spots: Spots,
) -> Vec<Marks> {
    let places = program.map(|program| places(program, spots)).unwrap_or_default();
    let marks = |(index, document): (usize, &Document)| {
        let tokens = tokens.get(&document.name).map_or(&[][..], Vec::as_slice);
        let beside = |line: usize| Some(beside(program?, places.get(index)?.get(line)?.clone()?));
        Marks::new(document, tokens, beside)
    };
    spots.documents.iter().enumerate().map(marks).collect()
}

impl Marks {
    /// The tokens are in order. One that spans lines is cut at their ends.
    fn new(
        document: &Document,
        mut tokens: &[Token],
        beside: impl Fn(usize) -> Option<[String; 2]>,
    ) -> Marks {
        let (mut notes, mut widths) = (String::new(), [0; 2]);
        for (line, Range { start, end }) in lines(&document.text).enumerate() {
            for (text, widest) in beside(line).unwrap_or_default().iter().zip(&mut widths) {
                *widest = text.chars().count().max(*widest);
                notes.extend([text, ","]);
            }
            tokens = &tokens[tokens.iter().take_while(|token| token.range.end <= start).count()..];
            let (mut at, mut column) = (start, 0);
            for token in tokens.iter().take_while(|token| token.range.start < end) {
                let [from, to] = [token.range.start, token.range.end].map(|offset| {
                    let next = offset.clamp(at, end);
                    (column, at) = (column + width(document, &document.text[at..next]), next);
                    column
                });
                _ = write!(notes, "{from},{to},{},", token.kind as usize);
            }
            notes.pop();
            notes.push(';');
        }
        let kinds = TokenKind::ALL.iter().map(|kind| kind.name()).collect();
        Marks { file: document.name.clone(), kinds, notes, widths }
    }
}

/// A macro's call has the addresses of its whole expansion, and a line of the body those of its
/// first use.
fn places(program: &Program, spots: Spots) -> Vec<Places> {
    let mut all = vec![Places::new(); spots.documents.len()];
    let mut extents = program.map.extents().peekable();
    while let Some((range, span)) = extents.next() {
        // Of the statements with no bytes, only one that reserves room has an address to show.
        if range.is_empty() && extents.peek().is_none_or(|next| next.0.start <= range.start) {
            continue;
        }
        // A preprocessor's marker can name any line, however short the file.
        for (index, line) in spots.lines(span).filter(|it| it.1 <= spots.documents[it.0].text.len())
        {
            let places = &mut all[index];
            places.resize(places.len().max(line + 1), None);
            let known = places[line].get_or_insert(range.start..range.start);
            if known.end == range.start {
                known.end = range.end;
            }
        }
    }
    all
}

/// An address and the contents from there on, as they were loaded. Where the books write addresses in
/// decimal, as Hack's do, they write code in binary.
fn beside(Program { machine, .. }: &Program, range: Range<u64>) -> [String; 2] {
    let description = machine.description();
    let (code, is_hexadecimal) = (&description.spaces[0], description.hexadecimal);
    let cell = |address: u64| {
        let (bits, width) = (machine.read(0, address % code.size), code.cell_bits as usize);
        if is_hexadecimal {
            format!("{bits:00$X}", width.div_ceil(4))
        } else {
            format!("{bits:0width$b}")
        }
    };
    let most = if is_hexadecimal { (MOST_BITS / code.cell_bits).into() } else { 1 };
    let is_cut = range.end - range.start > most;
    let shown = range.clone().take(if is_cut { most.div_ceil(2) } else { most } as usize);
    let contents = shown.map(cell).chain(is_cut.then(|| "…".into())).collect();
    [panes::address(description, range.start), contents]
}
