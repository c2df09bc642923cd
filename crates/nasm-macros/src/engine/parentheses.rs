//! The arguments of a single-line macro or a function, which stand in parentheses on the stack.

use std::ops::Range;

use tenon_source::Diagnostic;

use super::expand::{Callee, Expansion};
use super::singles::Parameter;
use super::{Engine, List, Result};
use crate::{Host, Kind, Token};

/// Some of the held tokens.
#[derive(Clone)]
pub struct Argument {
    pub tokens: Range<usize>,
    pub ends_spaced: bool,
}

impl Engine {
    /// How many arguments follow the top of the stack, if a parenthesis does.
    pub(super) fn count_arguments(&mut self, name: Token) -> Result<Option<usize>> {
        self.check_growth()?;
        let mut rest = self.pass.expansion.stack.iter().rev().skip(1);
        if !rest.next().is_some_and(|next| next.is(Kind::OpenParen)) {
            return Ok(None);
        }
        let mut brackets = Brackets::default();
        let mut count = 1;
        for &token in rest.take_while(|token| !token.is(Kind::End)) {
            self.pass.work += 1;
            match brackets.pass(token) {
                Boundary::Comma => count += 1,
                Boundary::End => return Ok(Some(count)),
                Boundary::None => {}
            }
        }
        Err(Diagnostic::error(format!("the call of {} lacks its )", self.names.shown(&[name]))))
    }

    /// Moves the arguments from the stack to the held tokens, and evaluates or quotes those that ask.
    pub(super) fn take_arguments(&mut self, callee: Callee, host: &mut dyn Host) -> Result {
        let parameters = match callee {
            Callee::Single(id) => &*self.pass.singles[id].parameters,
            Callee::Function(function) => function.parameters(),
        };
        let first = self.pass.expansion.arguments.len();
        self.pass.expansion.split_arguments(parameters);
        if parameters.iter().any(|parameter| parameter.is_evaluated || parameter.is_quoted) {
            let parameters = parameters.to_vec();
            for index in first..self.pass.expansion.arguments.len() {
                let parameter = parameters[(index - first).min(parameters.len() - 1)];
                let argument = self.pass.expansion.arguments[index].clone();
                self.pass.expansion.arguments[index] = self.convert(argument, parameter, host)?;
            }
        }
        Ok(())
    }

    fn convert(
        &mut self,
        argument: Argument,
        parameter: Parameter,
        host: &mut dyn Host,
    ) -> Result<Argument> {
        if !parameter.is_evaluated && !parameter.is_quoted {
            return Ok(argument);
        }
        self.note_not_fixed();
        let mut list = self.pass.expansion.list(&argument);
        self.expand(&mut list, 0, host)?;
        if parameter.is_evaluated && !(list.tokens.is_empty() && parameter.is_optional) {
            let mut rest = &list.tokens[..];
            let value = self.value(&mut rest, host)?;
            if !rest.is_empty() {
                return Err(self.expected("the end of the argument", rest));
            }
            list.clear();
            self.push_number(value, &mut list.tokens);
        }
        let is_string =
            matches!(list.tokens[..], [only] if only.is(Kind::String) && !only.is_spaced());
        if parameter.is_quoted && !(parameter.keeps_string && is_string && !list.ends_spaced) {
            let mut text = self.spell(&list, 0, host)?;
            if list.tokens.first().is_some_and(|first| first.is_spaced()) {
                text.insert(0, b' ');
            }
            list.tokens = vec![self.string(&text)?];
        }
        let held = &mut self.pass.expansion.held;
        let start = held.len();
        held.extend(list.tokens);
        Ok(Argument { tokens: start..held.len(), ends_spaced: false })
    }
}

impl Expansion {
    pub fn list(&self, argument: &Argument) -> List {
        let tokens = self.held[argument.tokens.clone()].to_vec();
        List { tokens, ends_spaced: argument.ends_spaced }
    }

    /// Pops a list in parentheses. An argument loses the white space and the braces around it.
    fn split_arguments(&mut self, parameters: &[Parameter]) {
        self.stack.pop();
        let first = self.arguments.len();
        let mut brackets = Brackets::default();
        let (mut start, mut is_braced, mut is_spaced) = (self.held.len(), false, false);
        while let Some(token) = self.stack.pop() {
            let parameter = parameters[(self.arguments.len() - first).min(parameters.len() - 1)];
            let is_first = self.held.len() == start;
            // As in NASM, space that ends one argument is left over for the next.
            is_spaced |=
                token.is_spaced() && (parameter.is_verbatim || !is_first || brackets.braces > 0);
            let boundary = brackets.pass(token);
            if boundary == Boundary::End || (boundary == Boundary::Comma && !parameter.is_greedy) {
                let ends_spaced = parameter.is_verbatim && std::mem::take(&mut is_spaced);
                self.arguments.push(Argument { tokens: start..self.held.len(), ends_spaced });
                (start, is_braced) = (self.held.len(), false);
                if boundary == Boundary::End {
                    break;
                }
            } else if token.is(Kind::OpenBrace) && is_first && !is_braced && !parameter.is_verbatim
            {
                is_braced = true;
            } else if !(token.is(Kind::CloseBrace) && is_braced && brackets.braces == 0) {
                self.held.push(token.spaced(std::mem::take(&mut is_spaced)));
            }
        }
        let count = (self.arguments.len() - first).max(parameters.len());
        self.arguments.resize(first + count, Argument { tokens: 0..0, ends_spaced: false });
    }
}

/// What is open inside a list of arguments.
#[derive(Default)]
struct Brackets {
    parentheses: usize,
    braces: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Boundary {
    None,
    Comma,
    End,
}

impl Brackets {
    #[inline]
    fn pass(&mut self, token: Token) -> Boundary {
        match (token.kind(), self.braces, self.parentheses) {
            (Kind::Comma, 0, 0) => return Boundary::Comma,
            (Kind::CloseParen, 0, 0) => return Boundary::End,
            (Kind::OpenParen, 0, _) => self.parentheses += 1,
            (Kind::CloseParen, 0, _) => self.parentheses -= 1,
            (Kind::OpenBrace, ..) => self.braces += 1,
            (Kind::CloseBrace, 1.., _) => self.braces -= 1,
            _ => {}
        }
        Boundary::None
    }
}
