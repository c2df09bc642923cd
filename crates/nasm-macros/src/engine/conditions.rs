//! `%if` and its kin.

use tenon_source::Diagnostic;

use super::block::Line;
use super::directive::{Directive, Question, Test};
use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Token, unquote};

/// How many conditionals may be open at once.
const MAX_CONDITIONS: usize = 1 << 20;

/// A conditional that is open.
#[derive(Clone, Copy)]
pub struct Condition {
    state: State,
    has_else: bool,
    /// The offset of its `%if`.
    pub at: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// This branch is taken.
    Live,
    /// None has been taken yet.
    Waiting,
    /// One has been, or none can be.
    Done,
}

impl Engine {
    #[inline]
    pub(super) fn is_live(&self) -> bool {
        self.pass.conditions.last().is_none_or(|condition| condition.state == State::Live)
    }

    #[inline(always)]
    pub(super) fn start_conditional(
        &mut self,
        test: Test,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        if self.pass.conditions.len() >= MAX_CONDITIONS {
            return Err(self.fatal("over a million conditionals are open"));
        }
        let state = if self.is_live() { State::Waiting } else { State::Done };
        self.pass.conditions.push(Condition { state, has_else: false, at: line.at });
        self.enter_branch(Some(test), line, tokens, out, host)
    }

    /// `%elif` with its test, or `%else`.
    #[inline(always)]
    pub(super) fn next_branch(
        &mut self,
        test: Option<Test>,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let condition = self.open_condition(tokens)?;
        if condition.state == State::Live {
            condition.state = State::Done;
        }
        if condition.has_else {
            let class = if test.is_some() { "pp-else-elif" } else { "pp-else-else" };
            self.warn(class, Diagnostic::warning("a branch after %else is never taken"), host);
        } else if test.is_none() {
            condition.has_else = true;
            self.warn_if_more(&tokens[1..], host);
        }
        self.enter_branch(test, line, tokens, out, host)
    }

    #[inline(always)]
    pub(super) fn end_conditional(&mut self, tokens: &[Token], host: &mut dyn Host) -> Result {
        self.open_condition(tokens)?;
        self.pass.conditions.pop();
        self.warn_if_more(&tokens[1..], host);
        Ok(())
    }

    #[inline(always)]
    fn open_condition(&mut self, line: &[Token]) -> Result<&mut Condition> {
        let outer = self.pass.frames.last().map_or(0, |frame| frame.outer_conditions);
        let open = self.pass.conditions.get_mut(outer..).and_then(<[_]>::last_mut);
        open.ok_or_else(|| {
            Diagnostic::error(format!("{} has no %if before it", self.names.shown(&line[..1])))
        })
    }

    /// Takes the branch that `line` starts if it should, and otherwise skips it.
    #[inline(always)]
    fn enter_branch(
        &mut self,
        test: Option<Test>,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let top = self.pass.conditions.len() - 1;
        if self.pass.conditions[top].state == State::Waiting {
            // After an error in the test, no branch is taken.
            self.pass.conditions[top].state = State::Done;
            let state = match test {
                None => State::Live,
                Some(Test { question: Question::Never, .. }) => State::Done,
                Some(Test { question: Question::Unknown, .. }) => {
                    return Err(self.unknown_directive(tokens[0]));
                }
                Some(test) => {
                    let shortcut = line.shortcut.as_deref();
                    match shortcut.and_then(|it| self.passes_at_once(test, it, host)) {
                        Some(true) => State::Live,
                        Some(false) => State::Waiting,
                        None => self.try_branch(test, line, tokens, out, host)?,
                    }
                }
            };
            self.pass.conditions[top].state = state;
            if state == State::Live {
                return Ok(());
            }
            self.skip_to(line.closer);
        } else {
            self.skip_to(line.last);
        }
        Ok(())
    }

    /// NASM says nothing of what is wrong in an `%elif`, and takes no branch. Sources that it accepts
    /// depend on that, so here it is only a warning.
    fn try_branch(
        &mut self,
        test: Test,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<State> {
        let is_elif = matches!(line.directive, Some(Directive::Elif(_)));
        self.pass.drops_warnings = is_elif;
        let passes =
            self.substitute(line, tokens, out, host).and_then(|()| self.passes(test, out, 1, host));
        self.pass.drops_warnings = false;
        match passes {
            Ok(true) => Ok(State::Live),
            Ok(false) => Ok(State::Waiting),
            Err(error) if is_elif && !self.pass.has_stopped => {
                let warning = Diagnostic::warning(error.message())
                    .help("so neither this branch nor a later one is taken");
                self.warn("other", warning, host);
                Ok(State::Done)
            }
            Err(error) => Err(error),
        }
    }

    /// Puts a test to the tokens of `list` that start at `from`.
    pub(super) fn passes(
        &mut self,
        test: Test,
        list: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let answer = match test.question {
            Question::Nonzero => self.integer(list, from, host)? != 0,
            Question::Defined => self.is_any_defined(&list.tokens[from..], false)?,
            Question::Alias => self.is_any_defined(&list.tokens[from..], true)?,
            Question::Context => self.is_in_context(&list.tokens[from..])?,
            Question::Macro => self.is_macro(list, from, host)?,
            Question::Usable => self.package(list, from, host)?.is_some(),
            Question::Using => (self.package(list, from, host)?)
                .is_some_and(|(name, _)| self.pass.packages.contains(&name)),
            Question::Never | Question::Unknown => return Ok(false),
            question => {
                self.expand(list, from, host)?;
                self.answer(question, &list.tokens[from..], list.ends_spaced, host)?
            }
        };
        Ok(answer != test.is_negated)
    }

    /// Answers a question about tokens whose macros have been expanded.
    #[inline]
    fn answer(
        &mut self,
        question: Question,
        tokens: &[Token],
        ends_spaced: bool,
        host: &mut dyn Host,
    ) -> Result<bool> {
        Ok(match question {
            Question::Empty => tokens.is_empty(),
            Question::OneToken => tokens.len() == 1,
            Question::Identifier => tokens.first().is_some_and(|t| t.is_in(Kinds::IDENTIFIERS)),
            Question::String => tokens.first().is_some_and(|first| first.is(Kind::String)),
            Question::Number => (tokens.iter().find(|t| !t.is(Kind::Plus) && !t.is(Kind::Minus)))
                .is_some_and(|first| first.is(Kind::Number)),
            Question::Environment => {
                let mut is_set = false;
                for &name in tokens {
                    is_set |= host.environment(&self.variable(name)?).is_some();
                }
                is_set
            }
            _ => {
                self.are_identical(tokens, question == Question::IdenticalInAnyCase)?
                    && !ends_spaced
            }
        })
    }

    /// White space between tokens does not count, but in NASM that after the last of either side does.
    #[inline]
    fn are_identical(&self, tokens: &[Token], in_any_case: bool) -> Result<bool> {
        let Some(comma) = tokens.iter().position(|token| token.is(Kind::Comma)) else {
            return Err(Diagnostic::error("expected two things to compare, with a comma between"));
        };
        let (left, right) = (&tokens[..comma], &tokens[comma + 1..]);
        for (&one, &other) in left.iter().zip(right) {
            if other.is(Kind::Comma) {
                return Err(Diagnostic::error("the things to compare have more than one comma"));
            }
            if one.spaced(false) != other.spaced(false) && !self.are_alike(one, other, in_any_case)
            {
                return Ok(false);
            }
        }
        Ok(left.len() == right.len() && !tokens[comma].is_spaced())
    }

    /// Whether two tokens differ only in their quotes or, if that is allowed, their case.
    #[inline]
    fn are_alike(&self, one: Token, other: Token, in_any_case: bool) -> bool {
        if !(in_any_case || one.is(Kind::String)) || one.kind() != other.kind() {
            return false;
        }
        if one.is(Kind::Name) {
            return self.names.folded(one.name()) == self.names.folded(other.name());
        }
        let [one, other] = [one, other].map(|token| {
            let mut text = Vec::new();
            self.names.spell_one(token, &mut text);
            if token.is(Kind::String) { unquote(&text).into_owned() } else { text }
        });
        if in_any_case { one.eq_ignore_ascii_case(&other) } else { one == other }
    }

    /// The environment variable that a name, a string or `%!name` stands for.
    pub(super) fn variable(&self, token: Token) -> Result<String> {
        if !token.is_in(Kinds::of(&[Kind::Name, Kind::String, Kind::Environment])) {
            return Err(self.expected("the name of an environment variable", &[token]));
        }
        let name = match self.names.text(token.name()) {
            quoted @ [b'\'' | b'"' | b'`', ..] => unquote(quoted),
            bare => bare.into(),
        };
        Ok(String::from_utf8_lossy(&name).into_owned())
    }
}
