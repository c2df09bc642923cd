//! Puts each line beside its piece, in the order of assembling, for the listing and the explanation.

use tenon_core::Expr;
use tenon_object::Piece;
use tenon_source::{Sources, Span};

use super::macros::{Expanded, Role};
use super::resolve::Resolver;

/// A line of source, or a literal in its pool.
pub(super) struct Row {
    /// For a line of an expansion, `>` and the number of the body's line.
    pub number: String,
    pub text: String,
    /// With the index of its section.
    pub piece: Option<(usize, Piece)>,
    /// The value that an EQU gives.
    pub equate: Option<i64>,
}

pub(super) fn rows(resolver: &mut Resolver, source: &Expanded, sources: &Sources) -> Vec<Row> {
    let notes = resolver.notes;
    let mut pieces: Vec<_> = (resolver.assembly.sections.iter().enumerate())
        .flat_map(|(index, section)| section.pieces.iter().map(move |it| (index, it.clone())))
        .collect();
    pieces.sort_by_key(|(_, piece)| piece.order);
    let mut equates = notes.equates.iter().peekable();
    let (mut rows, mut lines) = (Vec::new(), lines(source, sources));
    for (section, piece) in pieces {
        let equate = equates.next_if(|(order, _)| *order == piece.order);
        let value = equate.and_then(|&(_, id)| resolver.assembly.value(Expr::symbol(id)).ok());
        let mut own = None;
        if notes.literals.binary_search(&piece.order).is_err() {
            for (span, row) in &mut lines {
                if (span.start..=span.end).contains(&piece.span.start) {
                    own = Some(row);
                    break;
                }
                rows.push(row);
            }
        }
        let literal = || row(String::new(), &[b"*       ", sources.text(piece.span)].concat());
        let row = own.unwrap_or_else(literal);
        rows.push(Row {
            piece: Some((section, piece)),
            equate: value.map(|it| it.constant),
            ..row
        });
    }
    rows.extend(lines.map(|(_, row)| row));
    rows
}

/// A call is shown as a comment.
fn lines(source: &Expanded, sources: &Sources) -> impl Iterator<Item = (Span, Row)> {
    source.runs.iter().flat_map(move |run| {
        run.lines().filter(|(text, _)| run.shows(text)).map(move |(text, span)| {
            let mark = if run.is_expansion() { ">" } else { "" };
            let number = sources.line_of(span).map_or(0, |(_, line)| line);
            let mut row = row(format!("{mark}{number}"), text);
            if let Role::Call { .. } = run.role {
                row.text = format!(".{}", row.text.replacen("  ", " ", 1));
            }
            (span, row)
        })
    })
}

fn row(number: String, line: &[u8]) -> Row {
    // The columns before it would shift the source's tab stops.
    let (mut text, mut column) = (String::new(), 0);
    for character in String::from_utf8_lossy(line).chars() {
        let (character, width) =
            if character == '\t' { (' ', 8 - column % 8) } else { (character, 1) };
        text.extend(std::iter::repeat_n(character, width));
        column += width;
    }
    Row { number, text, piece: None, equate: None }
}
