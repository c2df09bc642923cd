//! The lines of a `%macro` or a `%rep`, lexed once.
//!
//! NASM puts no parameters into a macro that another defines, so the inner body is just a range of
//! the outer one's lines.

use std::ops::Range;
use std::rc::Rc;

use super::directive::Directive;
use super::shortcuts::Shortcut;
use crate::token::Kinds;
use crate::{Kind, Names, Token};

/// What is replaced in a line before anything else is done with it.
pub const SUBSTITUTED: Kinds = Kinds::between(Kind::CalledAs, Kind::CloseIndirect);

#[derive(Default)]
pub struct Block {
    tokens: Vec<Token>,
    pub lines: Vec<Line>,
}

/// Some lines of a block.
#[derive(Clone)]
pub struct Body {
    pub block: Rc<Block>,
    pub lines: Range<u32>,
}

pub struct Line {
    first: u32,
    end: u32,
    /// Its offset in the sources, or 0 if it is built in.
    pub at: u32,
    /// The line that ends what this one starts: the next branch or the `%endif`, the `%endmacro` or
    /// the `%endrep`. [`Line::UNLINKED`] if there is none.
    pub closer: u32,
    /// Of a branch: the `%endif`.
    pub last: u32,
    pub directive: Option<Directive>,
    pub needs_substitution: bool,
    pub shortcut: Option<Box<Shortcut>>,
}

impl Line {
    pub const UNLINKED: u32 = u32::MAX;

    /// A line that is in no block, with tokens of these kinds.
    #[inline]
    pub fn new(kinds: Kinds, at: u32, directive: Option<Directive>) -> Line {
        let needs_substitution = kinds.overlaps(SUBSTITUTED);
        let (closer, last) = (Line::UNLINKED, Line::UNLINKED);
        Line { first: 0, end: 0, at, closer, last, directive, needs_substitution, shortcut: None }
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        self.directive.is_none() && !self.needs_substitution
    }
}

impl Block {
    pub fn push(&mut self, tokens: &[Token], line: Line) {
        let first = self.tokens.len() as u32;
        self.tokens.extend_from_slice(tokens);
        self.lines.push(Line { first, end: self.tokens.len() as u32, ..line });
    }

    #[inline]
    pub fn tokens(&self, line: &Line) -> &[Token] {
        &self.tokens[line.first as usize..line.end as usize]
    }

    /// Links each opening line to its closer, and gives all the lines as a body.
    pub fn finish(mut self, names: &Names) -> Body {
        // A built-in line runs too seldom to pay for a shortcut.
        for line in self.lines.iter_mut().filter(|line| line.at > 0) {
            if let Some(directive) = line.directive {
                let operands = &self.tokens[line.first as usize + 1..line.end as usize];
                line.shortcut = Shortcut::of(directive, operands, names).map(Box::new);
            }
        }
        let [mut branches, mut macros, mut repeats] = [const { Vec::new() }; 3];
        for index in 0..self.lines.len() {
            let (open, closes, opens) = match self.lines[index].directive {
                Some(Directive::If(_)) => (&mut branches, false, true),
                Some(Directive::Elif(_) | Directive::Else) => (&mut branches, true, true),
                Some(Directive::Endif) => (&mut branches, true, false),
                Some(Directive::Macro(_) | Directive::RecursiveMacro(_)) => {
                    (&mut macros, false, true)
                }
                Some(Directive::EndMacro) => (&mut macros, true, false),
                Some(Directive::Rep) => (&mut repeats, false, true),
                Some(Directive::EndRep) => (&mut repeats, true, false),
                _ => continue,
            };
            if closes && let Some(opener) = open.pop() {
                let opener: &mut Line = &mut self.lines[opener];
                opener.closer = index as u32;
            }
            if opens {
                open.push(index);
            }
        }
        for index in (0..self.lines.len()).rev() {
            let closer = self.lines[index].closer;
            if let Some(next) = self.lines.get(closer as usize) {
                // A branch after `%else` is not skipped, for the sake of its warning.
                let is_last = next.directive == Some(Directive::Endif)
                    || self.lines[index].directive == Some(Directive::Else);
                self.lines[index].last = if is_last { closer } else { next.last };
            }
        }
        Body { lines: 0..self.lines.len() as u32, block: Rc::new(self) }
    }
}

impl Body {
    /// Whether any line passes the test.
    pub fn any(&self, test: impl Fn(&Line, &[Token]) -> bool) -> bool {
        let lines = &self.block.lines[self.lines.start as usize..self.lines.end as usize];
        lines.iter().any(|line| test(line, self.block.tokens(line)))
    }
}
