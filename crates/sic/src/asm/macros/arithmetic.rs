//! What the macro processor works out by itself: sums of whole numbers, and conditions.
//!
//! The assembler's names have no values yet, so none of its expression reader applies.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use tenon_source::{Diagnostic, Span, shown};

use super::arguments::skip_unit;
use crate::asm::cursor::Cursor;
use crate::asm::expression::{MAX_DEPTH, number};

/// Each relation, and the outcomes for which it holds.
const RELATIONS: [(&str, &[Ordering]); 6] = [
    ("EQ", &[Equal]),
    ("NE", &[Less, Greater]),
    ("LT", &[Less]),
    ("LE", &[Less, Equal]),
    ("GT", &[Greater]),
    ("GE", &[Greater, Equal]),
];

/// The sides are found before the arguments are put in, since an argument may be empty.
pub(super) struct Condition {
    pub left: Span,
    pub right: Span,
    holds_for: &'static [Ordering],
}

impl Condition {
    /// condition = "(" text relation text ")"
    pub fn read(mut cursor: Cursor) -> Result<Condition, Diagnostic> {
        let (start, mut words) = (cursor.span(), Vec::new());
        let malformed = || {
            Diagnostic::error("a condition is two values and a relation, in parentheses")
                .at(start)
                .help("as in (&A EQ 1); the relations are EQ, NE, LT, LE, GT and GE")
        };
        let mut is_open = cursor.take(b'(');
        while is_open && cursor.after_blanks().peek() != Some(b')') {
            cursor.skip_blanks();
            let word = cursor;
            while cursor.peek().is_some_and(|byte| byte != b')') && !{ cursor }.skip_blanks() {
                skip_unit(&mut cursor)?;
            }
            words.push(cursor.word_since(word));
            is_open = cursor.peek().is_some();
        }
        let relation = |at: usize| {
            let is_it = |name: &str| words[at].text.eq_ignore_ascii_case(name.as_bytes());
            RELATIONS.iter().find(|(name, _)| is_it(name)).map(|row| (at, row.1))
        };
        let found: Vec<_> = (1..words.len().saturating_sub(1)).filter_map(relation).collect();
        let (true, &[(at, holds_for)]) = (is_open, &found[..]) else { return Err(malformed()) };
        cursor.skip_blanks();
        cursor.advance(1);
        if matches!(&cursor.after_blanks().word().text.to_ascii_uppercase()[..], b"AND" | b"OR")
            && cursor.rest().contains(&b'(')
        {
            return Err(malformed().help("for two conditions, put one IF inside another"));
        }
        let left = words[0].span.to(words[at - 1].span);
        Ok(Condition { left, right: words[at + 1].span.to(words[words.len() - 1].span), holds_for })
    }

    /// Two numbers compare as numbers, and anything else as text.
    pub fn holds(&self, left: &[u8], right: &[u8]) -> Result<bool, Diagnostic> {
        let is_ordering = self.holds_for.contains(&Less) != self.holds_for.contains(&Greater);
        let outcome = match (whole_value(left), whole_value(right)) {
            (Ok(left), Ok(right)) => left.cmp(&right),
            (Ok(_), Err(error)) | (Err(error), Ok(_)) if is_ordering => return Err(error),
            _ => unquoted(left).cmp(unquoted(right)),
        };
        Ok(self.holds_for.contains(&outcome))
    }
}

fn unquoted(text: &[u8]) -> &[u8] {
    let mut cursor = Cursor::over(text);
    let inside = if cursor.take_quote() { cursor.rest() } else { &[] };
    let is_end = |at: &usize| {
        let mut end = Cursor::over(&inside[*at..]);
        end.take_quote() && end.peek().is_none()
    };
    (inside.len().saturating_sub(3)..inside.len()).find(is_end).map_or(text, |at| &inside[..at])
}

/// The value of a text that is all arithmetic.
pub(super) fn whole_value(text: &[u8]) -> Result<i64, Diagnostic> {
    evaluate(text, |rest| rest.after_blanks().peek().is_none())
}

/// The value of an operand that a comment may follow.
pub(super) fn operand_value(text: &[u8]) -> Result<i64, Diagnostic> {
    evaluate(text, |rest| rest.is_at_gap() && !matches!(rest.rest(), [b'.', b'0'..=b'9', ..]))
}

fn evaluate(text: &[u8], may_end: fn(Cursor) -> bool) -> Result<i64, Diagnostic> {
    let mut cursor = Cursor::over(text);
    let value = chain(&mut cursor, SUM, 0);
    let fault = match value {
        Ok(value) if may_end(cursor) => return Ok(value),
        Ok(_) => NOT_A_NUMBER,
        Err(fault) => fault,
    };
    let text = if text.is_empty() { "an empty text".into() } else { shown(text.trim_ascii()) };
    let error = Diagnostic::error(format!("{text} {fault}"));
    Err(match fault {
        NOT_A_NUMBER => error.help("macros are expanded before labels and EQUs have values"),
        _ => error,
    })
}

const NOT_A_NUMBER: &str = "is not a whole number";
const SUM: &[u8] = b"+-";
const PRODUCT: &[u8] = b"*/%";

/// sum = product {("+" | "-") product}, and product = term {("*" | "/" | "%") term}
fn chain(cursor: &mut Cursor, operators: &[u8], depth: u32) -> Result<i64, &'static str> {
    let operand = |cursor: &mut Cursor| match operators {
        SUM => chain(cursor, PRODUCT, depth),
        _ => term(cursor, depth),
    };
    let mut left = operand(cursor)?;
    loop {
        let mut ahead = cursor.after_blanks();
        let operator = ahead.peek().filter(|byte| operators.contains(byte) && !ahead.is_done());
        let Some(operator) = operator else { return Ok(left) };
        ahead.advance(1);
        *cursor = ahead;
        let right = operand(cursor)?;
        let result = match operator {
            b'+' => left + right,
            b'-' => left - right,
            b'*' => left * right,
            _ if right == 0 => return Err("divides by zero"),
            b'/' => left / right,
            _ => left % right,
        };
        left = Some(result).filter(|it| it.abs() <= i32::MAX.into()).ok_or("is too large")?;
    }
}

/// term = number | "(" sum ")" | ("+" | "-") term
fn term(cursor: &mut Cursor, depth: u32) -> Result<i64, &'static str> {
    cursor.skip_blanks();
    if depth > MAX_DEPTH {
        Err("nests too deep")
    } else if cursor.take(b'(') {
        let inner = chain(cursor, SUM, depth + 1)?;
        cursor.skip_blanks();
        cursor.take(b')').then_some(inner).ok_or("lacks a closing parenthesis")
    } else if cursor.take(b'-') {
        term(cursor, depth + 1).map(|value| -value)
    } else if cursor.take(b'+') {
        term(cursor, depth + 1)
    } else {
        let word = Some(cursor.word()).filter(|word| !word.is_name());
        word.and_then(|word| number(word).ok()).ok_or(NOT_A_NUMBER)
    }
}
