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
/// How many cells are read from the machine at once. A page holds a whole number of these.
const RUN: u64 = 256;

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
    let mut margin = program.map(|program| Margin { program, runs: HashMap::new() });
    let marks = |(index, document): (usize, &Document)| {
        let tokens = tokens.get(&document.name).map_or(&[][..], Vec::as_slice);
        let beside =
            |line: usize| Some(margin.as_mut()?.beside(places.get(index)?.get(line)?.clone()?));
        Marks::new(document, tokens, beside)
    };
    spots.documents.iter().enumerate().map(marks).collect()
}

impl Marks {
    /// The tokens are in order. One that spans lines is cut at their ends.
    fn new(
        document: &Document,
        mut tokens: &[Token],
        mut beside: impl FnMut(usize) -> Option<[String; 2]>,
    ) -> Marks {
        let (mut notes, mut widths) = (String::new(), [0; 2]);
        for (line, Range { start, end }) in lines(&document.text).enumerate() {
            for (text, widest) in beside(line).unwrap_or_default().iter().zip(&mut widths) {
                *widest = text.chars().count().max(*widest);
                notes.extend([text, ","]);
            }
            tokens = &tokens[tokens.iter().take_while(|token| token.range.end <= start).count()..];
            let (mut at, mut column) = (start, 0);
            let is_ascii = document.text[start..end].is_ascii();
            for token in tokens.iter().take_while(|token| token.range.start < end) {
                let [from, to] = [token.range.start, token.range.end].map(|offset| {
                    let next = offset.clamp(at, end);
                    column += if is_ascii {
                        next - at
                    } else {
                        width(document, &document.text[at..next])
                    };
                    at = next;
                    column
                });
                for number in [from, to, token.kind as usize] {
                    notes.push_str(itoa::Buffer::new().format(number));
                    notes.push(',');
                }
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

/// Writes what stands beside the lines of a loaded program.
struct Margin<'a> {
    program: &'a Program,
    /// By its first address, each run of cells that has been read.
    runs: HashMap<u64, Vec<u64>>,
}

impl Margin<'_> {
    /// An address and the contents from there on, as they were loaded. Where the books write
    /// addresses in decimal, as Hack's do, they write code in binary.
    fn beside(&mut self, range: Range<u64>) -> [String; 2] {
        let description = self.program.machine.description();
        let (code, is_hexadecimal) = (&description.spaces[0], description.hexadecimal);
        let most = if is_hexadecimal { (MOST_BITS / code.cell_bits).into() } else { 1 };
        let is_cut = range.end - range.start > most;
        let (mut contents, width) = (String::new(), code.cell_bits as usize);
        for address in range.clone().take(if is_cut { most.div_ceil(2) } else { most } as usize) {
            let bits = self.cell(address % code.size, code.size);
            _ = if is_hexadecimal {
                write!(contents, "{bits:00$X}", width.div_ceil(4))
            } else {
                write!(contents, "{bits:0width$b}")
            };
        }
        contents.extend(is_cut.then_some('…'));
        [panes::address(description, range.start), contents]
    }

    fn cell(&mut self, address: u64, size: u64) -> u64 {
        let first = address - address % RUN;
        let read = || self.program.machine.read_run(0, first..size.min(first.saturating_add(RUN)));
        self.runs.entry(first).or_insert_with(read)[(address % RUN) as usize]
    }
}
