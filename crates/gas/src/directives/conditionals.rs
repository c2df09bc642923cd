//! Conditional assembly.

use tenon_source::{Diagnostic, Span};

use super::Table;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, Labelled};
use crate::expression::VERSION_SYMBOL;
use crate::macros::squeezed;
use crate::symbols::mark;

pub(super) const TABLE: Table = &[
    (".if .ifne", |a, c| a.open(c, |a, c| Ok(a.condition(c)? != 0))),
    (".ifeq", |a, c| a.open(c, |a, c| Ok(a.condition(c)? == 0))),
    (".iflt", |a, c| a.open(c, |a, c| Ok(a.condition(c)? < 0))),
    (".ifle", |a, c| a.open(c, |a, c| Ok(a.condition(c)? <= 0))),
    (".ifgt", |a, c| a.open(c, |a, c| Ok(a.condition(c)? > 0))),
    (".ifge", |a, c| a.open(c, |a, c| Ok(a.condition(c)? >= 0))),
    (".ifdef", |a, c| a.open(c, is_defined)),
    (".ifndef .ifnotdef", |a, c| a.open(c, |a, c| Ok(!is_defined(a, c)?))),
    (".ifb", |a, c| a.open(c, |_, c| Ok(squeezed(c).is_empty()))),
    (".ifnb", |a, c| a.open(c, |_, c| Ok(!squeezed(c).is_empty()))),
    (".ifc", |a, c| a.open(c, |_, c| are_same_texts(c))),
    (".ifnc", |a, c| a.open(c, |_, c| Ok(!are_same_texts(c)?))),
    (".ifeqs", |a, c| a.open(c, |_, c| are_same_strings(c))),
    (".ifnes", |a, c| a.open(c, |_, c| Ok(!are_same_strings(c)?))),
    (".elseif", |a, c| a.next_arm(c, false)),
    (".else .elsec", |a, c| a.next_arm(c, true)),
    (".endif .endc", |a, _| a.conditionals.pop().map(drop).ok_or_else(unopened)),
];

/// An `.if` whose `.endif` is still to come.
pub(crate) struct Conditional {
    pub span: Span,
    /// Whether the arm that is being read is assembled.
    pub is_active: bool,
    /// Whether no later arm can be.
    is_decided: bool,
    else_span: Option<Span>,
}

fn unopened() -> Diagnostic {
    Diagnostic::error("there is no .if for this")
}

impl<'a> Assembler<'a> {
    fn open(
        &mut self,
        cursor: &mut Cursor,
        test: fn(&mut Assembler<'a>, &mut Cursor) -> Outcome<bool>,
    ) -> Outcome {
        let (span, result) = (self.keyword, test(self, cursor));
        // After an error neither arm is read, since either might only bring more.
        let (is_active, is_decided) = (result == Ok(true), result != Ok(false));
        self.conditionals.push(Conditional { span, is_active, is_decided, else_span: None });
        result.map(drop)
    }

    fn next_arm(&mut self, cursor: &mut Cursor, is_last: bool) -> Outcome {
        let mut innermost = self.conditionals.pop().ok_or_else(unopened)?;
        let result = match innermost.else_span {
            Some(first) => {
                Err(Diagnostic::error("this comes after .else").also(first, "the .else"))
            }
            None if is_last => Ok(!innermost.is_decided),
            None if innermost.is_decided => {
                cursor.skip_statement();
                Ok(false)
            }
            None => self.condition(cursor).map(|value| value != 0),
        };
        innermost.is_active = result == Ok(true);
        innermost.is_decided |= result != Ok(false);
        innermost.else_span = innermost.else_span.or(is_last.then_some(self.keyword));
        self.conditionals.push(innermost);
        result.map(drop)
    }

    /// Passes over statements up to the next that opens, turns or closes a conditional. Says whether
    /// that one is to be read as usual.
    pub fn skip_inactive(&mut self, cursor: &mut Cursor) -> bool {
        let start = cursor.at;
        let is_found = self.find_next_arm(cursor);
        self.mark_lines_in(cursor.file, start..cursor.at.min(cursor.text.len()));
        is_found
    }

    fn find_next_arm(&mut self, cursor: &mut Cursor) -> bool {
        while let Some((word, start)) = cursor.next_keyword(Labelled::IsSkipped) {
            let starts_with = |stem: &[u8]| {
                word.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
            };
            let is_conditional =
                [&b".if"[..], b".else", b".endif", b".endc"].into_iter().any(starts_with);
            if is_conditional && self.is_directive(word) {
                if !starts_with(b".if") {
                    cursor.at = start;
                    return true;
                }
                let span = cursor.span_from(start);
                self.conditionals.push(Conditional {
                    span,
                    is_active: false,
                    is_decided: true,
                    else_span: None,
                });
            }
            cursor.skip_statement();
        }
        false
    }
}

fn is_defined(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<bool> {
    let name = cursor.name()?;
    let symbol = assembler.builder.symbols.find(&name);
    let has_value = |symbol| {
        assembler.builder.symbols[symbol].is_defined() || assembler.has_mark(symbol, mark::COMMON)
    };
    Ok(symbol.is_some_and(has_value) || *name == *VERSION_SYMBOL)
}

/// Compares the text before the first comma with that after it.
fn are_same_texts(cursor: &mut Cursor) -> Outcome<bool> {
    let text = squeezed(cursor);
    let comma = text.iter().position(|&c| c == b',').ok_or_else(|| cursor.expected("`,`"))?;
    Ok(text[..comma].trim_ascii() == text[comma + 1..].trim_ascii())
}

fn are_same_strings(cursor: &mut Cursor) -> Outcome<bool> {
    let first = cursor.string()?;
    cursor.expect(b',')?;
    Ok(first == cursor.string()?)
}
