//! Puts each line beside its piece, in the order of assembling, for the listing and the explanation.

use tenon_core::Expr;
use tenon_object::{Piece, Section};
use tenon_source::{Columns, Sources, Span};

use super::macros::{Expanded, Role};
use super::resolve::Resolver;

const NUMBER_WIDTH: usize = 5;
const TAB_STOP: usize = 8;

/// A line of source, or a literal in its pool.
pub(super) struct Row<'a> {
    text: &'a [u8],
    kind: Kind,
    /// The index of its section, and of its piece there.
    piece: Option<(u32, u32)>,
    /// The value that an EQU gives.
    pub equate: Option<i64>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// In an expansion, the number is that of the body's line.
    Line {
        number: u32,
        is_expanded: bool,
        is_call: bool,
    },
    Literal,
}

pub(super) fn rows<'a>(
    resolver: &mut Resolver,
    source: &'a Expanded,
    sources: &'a Sources,
) -> Vec<Row<'a>> {
    let mut pieces = Vec::new();
    for (section, Section { pieces: own, .. }) in (0..).zip(&resolver.assembly.sections) {
        pieces.extend((0..).zip(own).map(|(index, it)| (it.order, it.span, (section, index))));
    }
    pieces.sort_by_key(|&(order, ..)| order);
    let mut equates = resolver.notes.equates.iter().peekable();
    let mut literals = resolver.notes.literals.iter().peekable();
    let (mut rows, mut lines) = (Vec::with_capacity(pieces.len()), lines(source, sources));
    for (order, span, piece) in pieces {
        let equate = equates.next_if(|equate| equate.0 == order);
        let value = equate.and_then(|&(_, id)| resolver.assembly.value(Expr::symbol(id)).ok());
        let mut own = None;
        if literals.next_if_eq(&&order).is_none() {
            for (line, row) in &mut lines {
                if (line.start..=line.end).contains(&span.start) {
                    own = Some(row);
                    break;
                }
                rows.push(row);
            }
        }
        let row = own.unwrap_or_else(|| Row::new(sources.text(span), Kind::Literal));
        rows.push(Row { piece: Some(piece), equate: value.map(|it| it.constant), ..row });
    }
    rows.extend(lines.map(|(_, row)| row));
    rows
}

fn lines<'a>(source: &'a Expanded, sources: &Sources) -> impl Iterator<Item = (Span, Row<'a>)> {
    source.runs.iter().flat_map(move |run| {
        let first = sources.line_of(run.file.span(run.range.clone())).map_or(0, |(_, line)| line);
        let (is_expanded, is_call) = (run.is_expansion(), matches!(run.role, Role::Call { .. }));
        let shown = (first as u32..).zip(run.lines()).filter(|(_, (text, _))| run.shows(text));
        shown.map(move |(number, (text, span))| {
            (span, Row::new(text, Kind::Line { number, is_expanded, is_call }))
        })
    })
}

impl<'a> Row<'a> {
    fn new(text: &'a [u8], kind: Kind) -> Row<'a> {
        Row { text, kind, piece: None, equate: None }
    }

    /// With the index of its section.
    pub fn piece<'b>(&self, sections: &'b [Section]) -> Option<(usize, &'b Piece)> {
        let (section, index) = self.piece?;
        Some((section as usize, &sections[section as usize].pieces[index as usize]))
    }

    /// Starts a row of `page`. A line of an expansion is marked `>`.
    pub fn write_number<'b>(&self, page: &'b mut String) -> &'b mut String {
        match self.kind {
            Kind::Literal => page.blanks(NUMBER_WIDTH),
            Kind::Line { number, is_expanded: false, .. } => page.number(number, NUMBER_WIDTH),
            Kind::Line { number, .. } => page.right(&format!(">{number}"), NUMBER_WIDTH),
        }
        .blanks(2)
    }

    /// Ends a row of `page`. A call is shown as a comment.
    pub fn write_source(&self, page: &mut String) {
        match self.kind {
            Kind::Literal => without_tabs(page.left("*", TAB_STOP), self.text),
            Kind::Line { is_call: false, .. } => without_tabs(page, self.text),
            Kind::Line { .. } => {
                let mut call = String::new();
                without_tabs(&mut call, self.text);
                page.text(".").text(&call.replacen("  ", " ", 1));
            }
        }
        page.end_row();
    }
}

/// The columns before a line would shift its tab stops.
fn without_tabs(page: &mut String, line: &[u8]) {
    let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
    let mut rest = &*line;
    while let Some((part, after)) = rest.split_once('\t') {
        page.text(part).blanks(TAB_STOP - part.chars().count() % TAB_STOP);
        rest = after;
    }
    page.text(rest);
}
