//! Cuts the arguments of a multi-line macro, or its defaults, out of a line.

use tenon_source::Diagnostic;

use super::{MAX_LINE, Result};
use crate::token::Kinds;
use crate::{Kind, Token};

/// Some tokens of a list.
#[derive(Clone, Copy, Default)]
pub struct Argument {
    pub start: u32,
    pub end: u32,
    pub is_braced: bool,
    /// There was white space before its closing brace.
    pub ends_spaced: bool,
}

impl Argument {
    /// The argument at `start`: up to a comma outside braces, or all that is inside its own.
    fn at(tokens: &[Token], start: usize, takes_commas: bool) -> Argument {
        let is_braced = tokens.get(start).is_some_and(|first| first.is(Kind::OpenBrace));
        let mut depth = 0isize;
        let end = (start..tokens.len()).find(|&index| {
            match tokens[index].kind() {
                Kind::Comma => return depth == 0 && !takes_commas,
                Kind::OpenBrace => depth += 1,
                Kind::CloseBrace => depth -= 1,
                _ => {}
            }
            is_braced && depth == 0
        });
        Argument {
            start: (if is_braced { start + 1 } else { start }) as u32,
            end: end.unwrap_or(tokens.len().max(start)) as u32,
            is_braced,
            ends_spaced: is_braced && end.is_some_and(|end| tokens[end].is_spaced()),
        }
    }

    /// The same as a greedy last argument, which takes the rest of the tokens.
    pub fn greedy(self, tokens: &[Token]) -> Argument {
        if self.is_braced { self } else { Argument::at(tokens, self.start as usize, true) }
    }

    /// Takes away the white space before it, unless that is inside its braces.
    #[inline]
    pub fn trim(self, tokens: &mut [Token]) {
        if let Some(first) = tokens.get_mut(self.start as usize).filter(|_| !self.is_braced) {
            *first = first.spaced(false);
        }
    }

    /// The same among tokens that have `offset` others before them.
    #[inline]
    pub fn moved(self, offset: u32) -> Argument {
        Argument { start: self.start + offset, end: self.end + offset, ..self }
    }
}

/// Finds the arguments. If the last is empty, returns where NASM before 2.15 would have had the list end.
#[inline]
pub fn split(tokens: &[Token], arguments: &mut Vec<Argument>) -> Result<Option<usize>> {
    const MARKS: Kinds = Kinds::of(&[Kind::Comma, Kind::OpenBrace, Kind::CloseBrace]);
    let (mut start, mut cut, mut looked_at) = (0, None, 0);
    while start < tokens.len() {
        let mut end = start;
        while end < tokens.len() && !tokens[end].is_in(MARKS) {
            end += 1;
        }
        let mut argument =
            Argument { start: start as u32, end: end as u32, is_braced: false, ends_spaced: false };
        if end < tokens.len() && !tokens[end].is(Kind::Comma) {
            (argument, end) = with_braces(tokens, start)?;
            looked_at += argument.end as usize - start;
            if looked_at > tokens.len() + MAX_LINE {
                return Err(Diagnostic::error(
                    "too many arguments open a brace that they do not close",
                ));
            }
        }
        arguments.push(argument);
        if end == tokens.len() {
            return Ok(None);
        }
        cut = Some(if end > start && !argument.is_braced { end } else { end + 1 });
        start = end + 1;
    }
    arguments.extend(cut.map(|_| Argument::at(tokens, start, false)));
    Ok(cut)
}

/// An argument that holds a brace, and where the comma after it is. As in NASM, a comma between braces
/// that do not start the argument is part of it, and yet starts the next.
fn with_braces(tokens: &[Token], start: usize) -> Result<(Argument, usize)> {
    let argument = Argument::at(tokens, start, false);
    let after = argument.end as usize + 1;
    if !argument.is_braced {
        let comma = (start..tokens.len()).find(|&index| tokens[index].is(Kind::Comma));
        Ok((argument, comma.unwrap_or(tokens.len())))
    } else if after > tokens.len() {
        Err(Diagnostic::error("an argument lacks its closing }"))
    } else if tokens.get(after).is_some_and(|next| !next.is(Kind::Comma)) {
        Err(Diagnostic::error("an argument that starts with { must end with }"))
    } else {
        Ok((argument, after))
    }
}
