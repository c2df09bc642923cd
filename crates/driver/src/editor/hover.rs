//! What to say of the word under the cursor.

use std::ops::Range;

use tenon_source::survey::TokenKind;

use super::built::Built;
use super::index::{Home, Occurrence, Surveyed, SymbolId};
use super::{Analysis, Index, Language, Place};
use crate::Files;

const MOST_ROWS: usize = 8;
const MOST_COMMENT_LINES: usize = 12;
const LONGEST_LINE: usize = 200;

pub struct Hover {
    pub range: Range<usize>,
    pub paragraphs: Vec<Paragraph>,
}

/// Plain text, of one kind or the other.
pub enum Paragraph {
    Prose(String),
    Code(String),
}

impl Analysis {
    pub fn hover(&self, file: usize, offset: usize, files: &mut dyn Files) -> Option<Hover> {
        let index = self.index()?;
        let file = &index.files[file];
        let line = file.place(offset..offset).line();
        let name = file
            .occurrence_at(offset)
            .filter(|it| it.range.end > offset && index.kind(it).is_some());
        let token = file.tokens_in(line.range.start..offset + 1).last()?;
        if let Some(reading) = file.ic.as_ref().filter(|_| offset < token.range.end) {
            let it = reading.declaration_at(token.range.start)?;
            let kind = Paragraph::Prose(format!("A {}.", it.kind.in_words()));
            return Some(Hover {
                range: token.range.clone(),
                paragraphs: vec![Paragraph::Code(it.description.clone()), kind],
            });
        }
        let mut paragraphs = Vec::new();
        let is_statement = match token.kind {
            _ if token.range.end <= offset => return None,
            TokenKind::Comment => return None,
            TokenKind::Instruction | TokenKind::Directive | TokenKind::Macro => true,
            // A Hack instruction has no one word that names it.
            _ => index.language == Language::Hack && name.is_none(),
        };
        let has_no_value = name.is_some_and(|it| {
            matches!(index.kind(it), Some(TokenKind::Parameter | TokenKind::Register))
        });
        let built = if has_no_value || (name.is_none() && !is_statement) {
            None
        } else {
            self.built(files)
        };
        let rule = built.filter(|_| is_statement).and_then(|built| built.rule(&line));
        match (rule, name) {
            (Some(rule), _) => paragraphs.push(Paragraph::Code(clipped(&rule.line()))),
            (None, Some(name)) => describe(index, name, built, &mut paragraphs),
            (None, None) if is_statement => {
                let word = &file.file.text[token.range.clone()];
                paragraphs.extend(index.language.meaning(word, line.text()).map(Paragraph::Prose));
            }
            (None, None) => {}
        }
        let rows = built.filter(|_| is_statement).into_iter().flat_map(|built| built.rows(&line));
        let mut rows: Vec<_> = rows.take(MOST_ROWS + 1).collect();
        rows.iter_mut().skip(MOST_ROWS).for_each(|row| *row = "...".into());
        paragraphs.extend((!rows.is_empty()).then(|| Paragraph::Code(rows.join("\n"))));
        if built.is_some_and(|built| !built.is_whole) && !paragraphs.is_empty() {
            paragraphs.push(Paragraph::Prose("Addresses leave out the lines with errors.".into()));
        }
        (!paragraphs.is_empty()).then(|| Hover { range: token.range.clone(), paragraphs })
    }
}

/// A symbol's value, and the line that defines it.
fn describe(index: &Index, name: &Occurrence, built: Option<&Built>, out: &mut Vec<Paragraph>) {
    let mut definitions = index.definitions_of(name.symbol);
    let (Some((file, first)), Some(kind)) = (definitions.next(), index.kind(name)) else { return };
    let (line, others) = (file.place(first.range.clone()).line(), definitions.count());
    let is_label = matches!(kind, TokenKind::Label | TokenKind::Variable);
    let has_value = (is_label || kind == TokenKind::Constant) && others == 0;
    let is_only_declared = file.mention(first).is_linked && index.language != Language::Sic;
    let value = built.filter(|_| has_value).and_then(|built| {
        built.value(full_name(index, name.symbol).as_deref(), &line, is_label && !is_only_declared)
    });
    let spelling = file.spelling(first);
    let value = value.map(|value| format!(" = {value}")).unwrap_or_default();
    out.push(Paragraph::Code(format!("{} {spelling}{value}", kind.name())));
    out.push(Paragraph::Code(with_comments(file, &line)));
    out.push(Paragraph::Prose(match others {
        0 => format!("Defined at {line}."),
        _ => format!("Defined {} times, first at {line}.", others + 1),
    }));
}

/// The name that the assembler knows a symbol by, unless a macro makes it up.
fn full_name(index: &Index, symbol: SymbolId) -> Option<Vec<u8>> {
    let (file, definition) = index.definitions_of(symbol).next()?;
    let name = file.name(definition);
    match index.symbols[symbol.0].home {
        Home::Under(parent) => Some([&full_name(index, parent)?[..], name].join(&b'.')),
        Home::Region { .. } if file.token(definition).range != definition.range => None,
        _ => Some(name.to_vec()),
    }
}

/// A line, after the lines of comment that stand right above it.
fn with_comments(file: &Surveyed, line: &Place) -> String {
    let above = (0..file.file.line_index(line.range.start)).rev().take(MOST_COMMENT_LINES);
    let comments = above.map(|number| file.place(file.file.line_range(number))).take_while(|line| {
        matches!(file.tokens_in(line.range.clone()), [only] if only.kind == TokenKind::Comment)
    });
    let mut lines: Vec<_> =
        [line.clone()].into_iter().chain(comments).map(|it| clipped(&it)).collect();
    lines.reverse();
    lines.join("\n")
}

fn clipped(line: &Place) -> String {
    let text = line.text().trim_ascii();
    let more = if text.len() > LONGEST_LINE { "..." } else { "" };
    String::from_utf8_lossy(&text[..text.len().min(LONGEST_LINE)]).replace('\t', " ") + more
}
