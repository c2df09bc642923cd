//! Tokens, blanks and comments.

use std::ops::Range;

use super::Binary;
use crate::int::Arithmetic::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Name,
    Number,
    String,
    Asm,
    Struct,
    Bool(bool),
    Operator(Binary),
    /// Any other sign of one character.
    Mark(u8),
    /// `=>`
    Yields,
    /// `->` or `<-`, which only a pattern has a use for.
    Arrow,
    Stray,
    End,
}

#[inline]
pub(crate) fn is_blank(c: u8) -> bool {
    matches!(c, b' ' | b'\t' | b'\r')
}

#[inline]
fn is_in_name(c: u8) -> bool {
    c.is_ascii_alphanumeric() || c == b'_' || c == b'$'
}

/// Where the next token starts, and whether a line ends on the way.
#[inline]
pub(crate) fn skip_ignorable(text: &[u8], mut at: usize) -> (usize, bool) {
    let mut has_break = false;
    loop {
        match text.get(at) {
            Some(b' ' | b'\t') => at += 1,
            Some(b'\n' | b'\r') => (at, has_break) = (at + 1, true),
            Some(b';') => at = comment_end(text, at),
            _ => return (at, has_break),
        }
    }
}

pub(crate) fn comment_end(text: &[u8], mut at: usize) -> usize {
    if text.get(at + 1) != Some(&b'*') {
        return memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
    }
    let mut depth = 0usize;
    loop {
        match text[at..] {
            [b';', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b';', ..] if depth == 1 => return at + 2,
            [b'*', b';', ..] => (depth, at) = (depth - 1, at + 2),
            [_, ..] => at += 1,
            [] => return at,
        }
    }
}

/// The end of the string that starts here, if it has one.
fn string_end(text: &[u8], at: usize) -> Option<usize> {
    memchr::memchr(b'"', &text[at + 1..]).map(|length| at + length + 2)
}

/// The token that starts here, and its end.
#[inline]
pub(crate) fn lex(text: &[u8], at: usize) -> (Token, usize) {
    let rest = &text[at.min(text.len())..];
    let run = |is_in: fn(u8) -> bool| 1 + rest[1..].iter().take_while(|&&c| is_in(c)).count();
    let (token, length) = match rest {
        [] => (Token::End, 0),
        [b'0'..=b'9', ..] => (Token::Number, run(is_in_name)),
        [b'%', b'0' | b'1' | b'_', ..] => (Token::Number, run(|c| matches!(c, b'0' | b'1' | b'_'))),
        &[first, ..] if is_in_name(first) => {
            let length = run(is_in_name);
            (word(&rest[..length]), length)
        }
        [b'"', ..] => string_end(rest, 0).map_or((Token::Stray, 1), |end| (Token::String, end)),
        [0x80..=0xFF, ..] => (Token::Stray, run(|c| c & 0xC0 == 0x80)),
        _ => sign(rest),
    };
    (token, at + length)
}

#[inline]
fn word(word: &[u8]) -> Token {
    let is_hex = |c: &u8| c.is_ascii_hexdigit() || *c == b'_';
    match word {
        b"asm" => Token::Asm,
        b"struct" => Token::Struct,
        b"true" => Token::Bool(true),
        b"false" => Token::Bool(false),
        // customasm does not look at the last character, so `$1g` is a bad number and not a name.
        [b'$', first, middle @ .., _] if is_hex(first) && middle.iter().all(is_hex) => {
            Token::Number
        }
        [b'$', only] if is_hex(only) => Token::Number,
        _ => Token::Name,
    }
}

#[inline]
fn sign(text: &[u8]) -> (Token, usize) {
    let operator = |op, length| (Token::Operator(op), length);
    let arithmetic = |op, length| operator(Binary::Arithmetic(op), length);
    match text {
        [b'>', b'>', b'>', ..] => (Token::Stray, 3),
        [b':', b':', ..] => (Token::Stray, 2),
        [b'-', b'>', ..] | [b'<', b'-', ..] => (Token::Arrow, 2),
        [b'=', b'>', ..] => (Token::Yields, 2),
        [b'&', b'&', ..] => operator(Binary::AndAlso, 2),
        [b'|', b'|', ..] => operator(Binary::OrElse, 2),
        [b'=', b'=', ..] => operator(Binary::Equal, 2),
        [b'!', b'=', ..] => operator(Binary::NotEqual, 2),
        [b'<', b'=', ..] => operator(Binary::LessOrEqual, 2),
        [b'>', b'=', ..] => operator(Binary::GreaterOrEqual, 2),
        [b'<', b'<', ..] => arithmetic(ShiftLeft, 2),
        [b'>', b'>', ..] => arithmetic(ShiftRight, 2),
        [b'<', ..] => operator(Binary::Less, 1),
        [b'>', ..] => operator(Binary::Greater, 1),
        [b'@', ..] => operator(Binary::Join, 1),
        [b'+', ..] => arithmetic(Add, 1),
        [b'-', ..] => arithmetic(Subtract, 1),
        [b'*', ..] => arithmetic(Multiply, 1),
        [b'/', ..] => arithmetic(Divide, 1),
        [b'%', ..] => arithmetic(Remainder, 1),
        [b'&', ..] => arithmetic(And, 1),
        [b'|', ..] => arithmetic(Or, 1),
        [b'^', ..] => arithmetic(Xor, 1),
        _ => (Token::Mark(text[0]), 1),
    }
}

/// The end of the last token of the instruction that starts here. Braces may hold line ends.
#[inline]
pub(super) fn instruction_end(text: &[u8], mut at: usize) -> usize {
    let (mut end, mut braces) = (at, 0usize);
    while let Some(&c) = text.get(at) {
        match c {
            b'\n' | b'\r' | b'}' if braces == 0 => break,
            b';' => at = comment_end(text, at),
            b' ' | b'\t' | b'\n' | b'\r' => at += 1,
            _ => {
                match c {
                    b'{' => braces += 1,
                    b'}' => braces -= 1,
                    b'"' => at = string_end(text, at).map_or(at, |end| end - 1),
                    _ => {}
                }
                (at, end) = (at + 1, at + 1);
            }
        }
    }
    end
}

/// Each comment that starts with `;>`, whole.
pub(crate) fn semantic_comments(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr2(b';', b'"', &text[at..])?;
            at = match text[start] {
                b'"' => string_end(text, start).unwrap_or(start + 1),
                _ => comment_end(text, start),
            };
            if text[start..].starts_with(b";>") {
                return Some(start..at);
            }
        }
    })
}
