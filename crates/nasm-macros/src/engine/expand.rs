//! Expands the single-line macros in a line.
//!
//! NASM goes through the line from left to right, but through each body from right to left, so that a
//! macro at the end of a body can take its arguments from the line. So the rest of the line is a stack
//! with its next token on top, and a body is pushed on it token by token, each expanded as it lands.
//! Most lines never need the stack, since each of their macros is one token.

use tenon_source::Diagnostic;

use super::functions::Function;
use super::parentheses::Argument;
use super::singles::{COMPLEX, SingleId, Singles, takes};
use super::{Engine, List, MAX_LINE, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Token};

/// How many macros may be inside one another. A function, or an argument that is evaluated, counts as 8.
const MAX_DEPTH: usize = 1000;
const DEPTH_OF_LIST: usize = 8;

const CALLABLE: Kinds = Kinds::MACRO_NAMES.and(Kinds::of(&[Kind::Directive]));

#[derive(Default)]
pub struct Expansion {
    /// What is left of the line, backwards, above an [`Kind::End`].
    pub stack: Vec<Token>,
    /// The tokens of the arguments and bodies in hand.
    pub held: Vec<Token>,
    pub arguments: Vec<Argument>,
    depth: usize,
    /// The work that had been done when the line was begun.
    work_before: u64,
    /// A call that fits no definition. It is worth a warning unless pasting mends it.
    misfit: Option<(Token, usize)>,
    /// While a value is worked out to be remembered: whether it can be.
    pub is_fixed: Option<bool>,
}

/// What a name calls.
#[derive(Clone, Copy)]
pub enum Callee {
    Single(SingleId),
    Function(Function),
}

impl Engine {
    /// Expands the tokens of `list` that start at `from`.
    #[inline]
    pub(super) fn expand(&mut self, list: &mut List, from: usize, host: &mut dyn Host) -> Result {
        // An argument may hold what macros gave, and so names that touch.
        let next = if self.pass.expansion.is_idle() {
            self.resolve_names(&mut list.tokens, from)
        } else {
            Some(from)
        };
        match next {
            None => Ok(()),
            Some(next) => self.expand_from(list, from, next, host),
        }
    }

    /// Replaces the macros that are one token, from `next` on. Returns where more needs doing, if anywhere.
    ///
    /// No two names touch in a line as it comes from the lexer or from `substitute`, and none come to
    /// touch here, so there is nothing to paste.
    #[inline]
    pub(super) fn resolve_names(&mut self, tokens: &mut [Token], next: usize) -> Option<usize> {
        const NOTABLE: Kinds = CALLABLE.and(Kinds::of(&[Kind::Paste, Kind::Environment]));
        for (index, token) in (next..).zip(&mut tokens[next..]) {
            if !token.is_in(NOTABLE) {
                continue;
            }
            if !token.is(Kind::Name) {
                return Some(index);
            }
            if self.pass.singles.is_known_to_stay(*token) {
                continue;
            }
            let resolved = self.pass.singles.resolve(*token, &self.names);
            if resolved == COMPLEX {
                return Some(index);
            }
            *token = resolved.after_space_of(*token);
        }
        None
    }

    /// The whole procedure, for a list whose first round has come as far as `next`.
    pub(super) fn expand_from(
        &mut self,
        list: &mut List,
        from: usize,
        next: usize,
        host: &mut dyn Host,
    ) -> Result {
        let state = &mut self.pass.expansion;
        if state.depth == 0 {
            state.work_before = self.pass.work;
        }
        let (stack, held, arguments) = (state.stack.len(), state.held.len(), state.arguments.len());
        state.depth += DEPTH_OF_LIST;
        let result = self.expand_in_rounds(list, from, next, host);
        let state = &mut self.pass.expansion;
        state.depth -= DEPTH_OF_LIST;
        state.stack.truncate(stack);
        state.held.truncate(held);
        state.arguments.truncate(arguments);
        if let Some((name, count)) = state.misfit.take() {
            self.note_not_fixed();
            let message =
                format!("{} takes no list of {count} arguments", self.names.shown(&[name]));
            self.warn("pp-macro-params-single", Diagnostic::warning(message), host);
        }
        result
    }

    /// Expands and pastes by turns, until either finds nothing to do.
    fn expand_in_rounds(
        &mut self,
        list: &mut List,
        from: usize,
        next: usize,
        host: &mut dyn Host,
    ) -> Result {
        let was_empty = list.tokens.len() == from;
        self.expand_once(list, next, host)?;
        while self.paste_names(list, from)? {
            self.pass.expansion.misfit = None;
            self.pass.work += (list.tokens.len() - from) as u64;
            if !self.expand_once(list, from, host)? {
                break;
            }
        }
        // What expands to nothing leaves a space, so `a%[NOTHING]b` is two names.
        list.ends_spaced |= !was_empty && list.tokens.len() == from;
        Ok(())
    }

    /// One round, from left to right. Returns whether there was a macro.
    fn expand_once(&mut self, list: &mut List, next: usize, host: &mut dyn Host) -> Result<bool> {
        self.check_growth()?;
        let stack = &mut self.pass.expansion.stack;
        let floor = stack.len();
        stack.push(Token::of(Kind::End).spaced(list.ends_spaced));
        stack.extend(list.tokens.drain(next..).rev());
        let mut found = false;
        while let height @ 2.. = self.pass.expansion.stack.len() - floor {
            let top = floor + height - 1;
            let token = self.pass.expansion.stack[top];
            let rest = if token.is_in(CALLABLE) { self.expand_top(token, host)? } else { None };
            found |= rest.is_some();
            let stack = &mut self.pass.expansion.stack;
            match rest {
                Some(rest) => list.tokens.extend(stack.drain(rest..).rev()),
                None => list.tokens.extend(stack.pop()),
            }
        }
        list.ends_spaced = self.pass.expansion.stack.pop().is_some_and(Token::is_spaced);
        Ok(found)
    }

    /// If `name`, the top of the stack, calls a macro, puts the expansion in place of the call, and
    /// returns the height of the stack under it.
    #[inline]
    fn expand_top(&mut self, name: Token, host: &mut dyn Host) -> Result<Option<usize>> {
        if name.is(Kind::Name) && self.pass.expansion.is_fixed.is_none() {
            let resolved = self.pass.singles.resolve(name, &self.names).after_space_of(name);
            if resolved == name {
                return Ok(None);
            } else if !resolved.is(Kind::End) {
                let stack = &mut self.pass.expansion.stack;
                let top = stack.len() - 1;
                stack[top] = resolved;
                return Ok(Some(top));
            }
        }
        match self.find_callee(name)? {
            Some((callee, count)) => self.expand_call(name, callee, count, host).map(Some),
            None => Ok(None),
        }
    }

    /// What the top of the stack calls, and with how many arguments.
    fn find_callee(&mut self, name: Token) -> Result<Option<(Callee, usize)>> {
        if name.is(Kind::Directive) {
            let function = Function::named(self.names.text(self.names.folded(name.name())));
            let Some(function) = function else { return Ok(None) };
            let Some(count) = self.count_arguments(name)? else { return Ok(None) };
            let fits = takes(function.parameters(), count);
            self.pass.expansion.misfit =
                self.pass.expansion.misfit.or((!fits).then_some((name, count)));
            return Ok(fits.then_some((Callee::Function(function), count)));
        }
        let key = self.key(name)?;
        if self.pass.expansion.is_fixed.is_some() {
            self.pass.singles.watch(key.name, &self.names);
            if key.context.is_some() {
                self.note_not_fixed();
            }
        }
        let is_seen = |singles: &Singles, id: SingleId| {
            singles[id].answers_to(key.name) && !(singles[id].is_alias && singles.ignores_aliases)
        };
        let singles = &self.pass.singles;
        let newest = singles.chain(key, &self.names).find(|&id| is_seen(singles, id));
        let (Some(mut id), mut count) = (newest, 0) else { return Ok(None) };
        if !singles[id].parameters.is_empty() {
            let Some(given) = self.count_arguments(name)? else { return Ok(None) };
            let singles = &self.pass.singles;
            let fits =
                |&id: &SingleId| is_seen(singles, id) && takes(&singles[id].parameters, given);
            let Some(fitting) = singles.chain_from(Some(id)).find(fits) else {
                self.pass.expansion.misfit = Some((name, given));
                return Ok(None);
            };
            (id, count) = (fitting, given);
        }
        let singles = &self.pass.singles;
        Ok(match singles[id].function {
            _ if singles[id].is_expanding => None,
            Some(function) => Some((Callee::Function(function), count)),
            None => Some((Callee::Single(id), count)),
        })
    }

    fn expand_call(
        &mut self,
        name: Token,
        callee: Callee,
        count: usize,
        host: &mut dyn Host,
    ) -> Result<usize> {
        self.check_growth()?;
        let state = &mut self.pass.expansion;
        state.stack.pop();
        state.depth += 1;
        let (held, first) = (state.held.len(), state.arguments.len());
        if let Callee::Single(id) = callee {
            self.pass.singles[id].is_expanding = true;
        }
        let rest = self.push_expansion(name, callee, count, host);
        if let Callee::Single(id) = callee {
            self.pass.singles[id].is_expanding = false;
        }
        let state = &mut self.pass.expansion;
        state.depth -= 1;
        state.held.truncate(held);
        state.arguments.truncate(first);
        state.space_top(name.is_spaced());
        rest
    }

    #[inline]
    pub(super) fn check_growth(&mut self) -> Result {
        let state = &self.pass.expansion;
        if state.depth > MAX_DEPTH {
            Err(self.fatal(format!("single-line macros are nested more than {MAX_DEPTH} deep")))
        } else if self.pass.work - state.work_before > 2 * MAX_LINE as u64 {
            let limit = tenon_source::grouped(2 * MAX_LINE as u64);
            Err(self.fatal(format!("the macros in this line expand to more than {limit} tokens")))
        } else {
            Ok(())
        }
    }

    /// Takes the arguments off the stack, and pushes the body with them in it.
    fn push_expansion(
        &mut self,
        name: Token,
        callee: Callee,
        count: usize,
        host: &mut dyn Host,
    ) -> Result<usize> {
        let first = self.pass.expansion.arguments.len();
        if count > 0 {
            self.take_arguments(callee, host)?;
        }
        let start = self.pass.expansion.held.len();
        match callee {
            Callee::Single(id) => {
                let (single, state) = (&self.pass.singles[id], &mut self.pass.expansion);
                state.held.extend_from_slice(&single.body);
                state.space_top(single.ends_spaced);
            }
            Callee::Function(function) => {
                let arguments = self.pass.expansion.arguments[first..].to_vec();
                self.note_not_fixed();
                let body = self.apply(function, &arguments, host)?;
                self.pass.expansion.held.extend(body);
            }
        }
        let mut rest = self.pass.expansion.stack.len();
        // For `%,`: the height of the stack under the nearest argument to the right.
        let mut before_argument = rest;
        self.pass.work += 4 + (self.pass.expansion.held.len() - start) as u64;
        for index in (start..self.pass.expansion.held.len()).rev() {
            let state = &mut self.pass.expansion;
            let token = state.held[index];
            match token.kind() {
                Kind::Slot => {
                    let argument = state.arguments[first + token.payload() as usize].clone();
                    state.space_top(argument.ends_spaced);
                    before_argument = state.stack.len();
                    self.pass.work += argument.tokens.len() as u64;
                    self.check_growth()?;
                    for index in argument.tokens.rev() {
                        let token = self.pass.expansion.held[index];
                        self.push_token(token, name, callee, &mut rest, host)?;
                    }
                    self.pass.expansion.space_top(token.is_spaced());
                }
                Kind::CommaIfMore if state.stack.len() > before_argument => {
                    state.stack.push(Token::of(Kind::Comma).after_space_of(token));
                }
                Kind::CommaIfMore => state.space_top(token.is_spaced()),
                _ => self.push_token(token, name, callee, &mut rest, host)?,
            }
        }
        Ok(rest)
    }

    /// Pushes one token of the expansion of `name`, and expands it. That may lower `rest`.
    #[inline]
    fn push_token(
        &mut self,
        token: Token,
        name: Token,
        callee: Callee,
        rest: &mut usize,
        host: &mut dyn Host,
    ) -> Result {
        const OWN_NAMES: Kinds = Kinds::of(&[
            Kind::CalledAs,
            Kind::SingleCalledAs,
            Kind::DefinedAs,
            Kind::SingleDefinedAs,
        ]);
        if token.is_in(OWN_NAMES) {
            let own = self.own_name(token, name, callee).spaced(token.is_spaced());
            self.pass.expansion.stack.push(own);
            return Ok(());
        }
        self.pass.expansion.stack.push(token);
        if token.is_in(CALLABLE)
            && let Some(under) = self.expand_top(token, host)?
        {
            *rest = under.min(*rest);
        }
        Ok(())
    }

    /// What `%?` or `%??` gives.
    fn own_name(&mut self, which: Token, called_as: Token, callee: Callee) -> Token {
        match (which.kind(), callee) {
            (Kind::DefinedAs | Kind::SingleDefinedAs, Callee::Single(id)) => {
                let name = self.pass.singles[id].name;
                if called_as.is(Kind::ContextLocal) {
                    Token::with(
                        Kind::ContextLocal,
                        called_as.payload() >> 32 << 32 | name.index() as u64,
                    )
                } else {
                    self.identifier(name)
                }
            }
            _ => called_as,
        }
    }

    /// Notes that what is being expanded may give something else next time, or has done more than
    /// give tokens.
    pub(super) fn note_not_fixed(&mut self) {
        if let Some(is_fixed) = &mut self.pass.expansion.is_fixed {
            *is_fixed = false;
        }
    }
}

impl Expansion {
    /// Puts white space before whatever comes next.
    #[inline]
    fn space_top(&mut self, is_spaced: bool) {
        if is_spaced && let Some(top) = self.stack.last_mut() {
            *top = top.spaced(true);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.depth == 0
    }
}
