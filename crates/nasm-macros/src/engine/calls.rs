//! Calls of multi-line macros: which definition a line calls, and with what arguments.

use std::rc::Rc;

use tenon_source::Diagnostic;

use super::arguments::{Argument, split};
use super::frames::{Outcome, Role};
use super::macros::Macro;
use super::{Engine, List, MAX_LINE, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Name, Origin, Origins, Token};

/// How many of a call's local labels are kept at hand.
const MOST_LOCALS: usize = 16;

/// The calls that are under way, outermost first, and what belongs to each.
#[derive(Default)]
pub struct Calls {
    calls: Vec<Call>,
    /// How many of them are outside the file being read, whose lines do not see their parameters.
    pub hidden: usize,
    arguments: Vec<Argument>,
    tokens: Vec<Token>,
    /// The label that `%%name` stands for.
    locals: Vec<(Name, Token)>,
}

pub struct Call {
    pub definition: Rc<Macro>,
    pub called_as: Token,
    /// `%00`.
    pub label: Option<Token>,
    pub count: usize,
    rotation: usize,
    unique: u64,
    first_argument: usize,
    first_token: usize,
    first_local: usize,
    /// The line that calls it, and whether that is in the call before this one.
    at: u32,
    is_in_call: bool,
    /// Made once a line has come out of it.
    record: Option<Record>,
}

#[derive(Clone, Copy)]
enum Record {
    /// Its number among the [`Origins`].
    Own(u32),
    /// Its lines count as this one.
    Quiet(Origin),
}

impl Calls {
    /// The call whose parameters the line in hand sees.
    #[inline]
    pub fn current(&self) -> Option<&Call> {
        self.calls.last().filter(|_| self.calls.len() > self.hidden)
    }

    /// Hides all calls, and returns how many were hidden before.
    pub fn hide(&mut self) -> usize {
        std::mem::replace(&mut self.hidden, self.calls.len())
    }

    #[inline]
    pub fn end(&mut self) {
        if let Some(call) = self.calls.pop() {
            call.definition.calls.update(|calls| calls - 1);
            self.arguments.truncate(call.first_argument);
            self.tokens.truncate(call.first_token);
            self.locals.truncate(call.first_local);
        }
    }

    /// The `number`th argument of a call, counted from 1 and after `%rotate`, and whether it ends in space.
    #[inline]
    pub fn argument(&self, call: &Call, number: usize) -> Option<(&[Token], bool)> {
        let index =
            Some(number.wrapping_sub(1)).filter(|&index| index < call.count)? + call.rotation;
        let index = if index < call.count { index } else { index - call.count };
        let Argument { start, end, ends_spaced, .. } = self.arguments[call.first_argument + index];
        Some((&self.tokens[start as usize..end as usize], ends_spaced))
    }

    /// The origin of the line in hand, which is at `at`.
    #[inline]
    pub fn origin(&mut self, at: u32, origins: &mut Origins) -> Origin {
        if self.current().is_none() {
            return Origin { line: at, call: 0 };
        }
        self.record(origins);
        self.origin_in(self.calls.len() - 1, at)
    }

    /// The origin of the line that made the innermost call.
    pub fn origin_of_call(&mut self, origins: &mut Origins) -> Origin {
        self.record(origins);
        self.origin_of(self.calls.len() - 1)
    }

    fn record(&mut self, origins: &mut Origins) {
        let recorded = self.calls.iter().rposition(|call| call.record.is_some());
        for index in recorded.map_or(0, |index| index + 1)..self.calls.len() {
            let (from, call) = (self.origin_of(index), &mut self.calls[index]);
            call.record = Some(match call.definition.is_quiet {
                true => Record::Quiet(from),
                false => Record::Own(origins.record(call.called_as.name(), from)),
            });
        }
    }

    #[inline]
    fn origin_of(&self, index: usize) -> Origin {
        let Call { at, is_in_call, .. } = self.calls[index];
        if is_in_call { self.origin_in(index - 1, at) } else { Origin { line: at, call: 0 } }
    }

    #[inline]
    fn origin_in(&self, index: usize, at: u32) -> Origin {
        match self.calls[index].record {
            Some(Record::Quiet(origin)) => origin,
            Some(Record::Own(call)) => Origin { line: at, call },
            None => Origin { line: at, call: 0 },
        }
    }
}

/// A definition, and how the arguments of a line fit it.
struct Fit {
    definition: Rc<Macro>,
    /// How many arguments come from the line, and how many tokens they have. The rest are defaults.
    given: usize,
    end: usize,
    /// `%0`.
    count: usize,
    /// In NASM, the defaults after an empty last argument are empty too.
    loses_defaults: bool,
}

impl Fit {
    #[inline]
    fn new(definition: &Rc<Macro>, given: usize, end: usize) -> Fit {
        let signature = &definition.signature;
        let count = given.max(signature.least + definition.defaults.len());
        let count = if signature.is_greedy { count.min(signature.most) } else { count };
        Fit { definition: definition.clone(), given, end, count, loses_defaults: false }
    }
}

impl Engine {
    /// Starts the macro that an expanded line calls, perhaps after a label.
    #[inline]
    pub(super) fn call_if_macro(
        &mut self,
        line: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        let Some(&first) = line.tokens.first().filter(|first| first.is_in(Kinds::MACRO_NAMES))
        else {
            return Ok(Outcome::Output);
        };
        if let Some(outcome) = self.try_call(line, 0, host)? {
            return Ok(outcome);
        }
        let has_colon = line.tokens.get(1).is_some_and(|second| second.is(Kind::Colon));
        let at = if has_colon { 2 } else { 1 };
        if self.try_call(line, at, host)? != Some(Outcome::Consumed) {
            return Ok(Outcome::Output);
        }
        if let Some(call) =
            self.pass.calls.calls.last_mut().filter(|call| call.definition.takes_label)
        {
            call.label = Some(first.spaced(false));
            return Ok(Outcome::Consumed);
        }
        line.ends_spaced = line.tokens[at].is_spaced();
        line.tokens.truncate(at);
        if !has_colon {
            line.push(Token::of(Kind::Colon));
        }
        Ok(Outcome::Label)
    }

    /// Starts the macro that the token at `at` calls, if there is one. A wrapper gives its line at once.
    #[inline(always)]
    fn try_call(
        &mut self,
        line: &mut List,
        at: usize,
        host: &mut dyn Host,
    ) -> Result<Option<Outcome>> {
        let Some(&token) = line.tokens.get(at).filter(|token| token.is_in(Kinds::IDENTIFIERS))
        else {
            return Ok(None);
        };
        let name = self.whole_name(token);
        let family = self.pass.macros.family(name, &self.names);
        let newest = family.iter().rposition(|it| it.answers_to(name) && it.can_be_called());
        let Some(newest) = newest else { return Ok(None) };
        if let Some(wrapper) = family[newest].wrapper
            && self.unwrap_call(wrapper, line, at, host)?
        {
            return Ok(Some(Outcome::Output));
        }
        Ok(self.call_if_fitting(name, newest, line, at, host)?.then_some(Outcome::Consumed))
    }

    fn call_if_fitting(
        &mut self,
        name: Name,
        newest: usize,
        line: &List,
        at: usize,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let calls = &mut self.pass.calls;
        let (first_argument, first_token) = (calls.arguments.len(), calls.tokens.len());
        calls.tokens.extend_from_slice(&line.tokens[at + 1..]);
        let cut = split(&calls.tokens[first_token..], &mut calls.arguments);
        let given = calls.arguments.len() - first_argument;
        let fit = cut.map(|cut| self.fit(name, newest, line, at, (given, cut), host));
        if let Ok(Some(fit)) = fit {
            return self.call(fit, line.tokens[at], first_argument, first_token).map(|()| true);
        }
        self.pass.calls.arguments.truncate(first_argument);
        self.pass.calls.tokens.truncate(first_token);
        fit.map(|_| false)
    }

    /// Chooses among the definitions of `name`, from the `newest` back, by the count of arguments.
    #[inline]
    fn fit(
        &mut self,
        name: Name,
        newest: usize,
        line: &List,
        at: usize,
        (given, cut): (usize, Option<usize>),
        host: &mut dyn Host,
    ) -> Option<Fit> {
        let family = &self.pass.macros.family(name, &self.names)[..=newest];
        self.pass.work += 8 + family.len() as u64;
        let end = line.tokens.len() - at - 1;
        let find = |count| family.iter().rfind(|m| m.answers_to(name) && m.signature.takes(count));
        // Before 2.15, NASM dropped an empty last argument, and took white space for a first.
        let is_legacy = !self.pass.is_sane;
        let (fit, is_mended) = match (find(given), cut.filter(|_| is_legacy)) {
            (Some(found), None) => {
                (Some(Fit { loses_defaults: cut.is_some(), ..Fit::new(found, given, end) }), false)
            }
            (Some(found), Some(cut)) => {
                let (signature, whole) = (&found.signature, Fit::new(found, given, cut));
                let fit =
                    if given > signature.least && given <= signature.least + found.defaults.len() {
                        Fit { given: given - 1, ..whole }
                    } else if given > signature.most && signature.is_greedy {
                        whole
                    } else {
                        Fit { count: given - 1, ..whole }
                    };
                (Some(fit), true)
            }
            (None, Some(cut)) => {
                (find(given - 1).map(|found| Fit::new(found, given - 1, cut)), true)
            }
            (None, None) if is_legacy && given == 0 && line.ends_spaced => {
                (find(1).map(|found| Fit { count: 0, ..Fit::new(found, 0, end) }), true)
            }
            (None, None) => (None, false),
        };
        match fit {
            Some(fit) if !fit.definition.can_be_called() => None,
            Some(fit) if !is_mended => Some(fit),
            fit => {
                self.warn_of_count(line.tokens[at], given, fit.is_some(), host);
                fit
            }
        }
    }

    #[cold]
    fn warn_of_count(&mut self, name: Token, given: usize, is_called: bool, host: &mut dyn Host) {
        let name = self.names.shown(&[name]);
        if is_called {
            let warning = Diagnostic::warning(format!("the last argument of {name} is empty"))
                .help("write {} for an empty one, or use %pragma preproc sane_empty_expansion");
            self.warn("pp-macro-params-legacy", warning, host);
        } else {
            let plural = if given == 1 { "" } else { "s" };
            let message = format!("no macro called {name} takes {given} argument{plural}");
            self.warn("pp-macro-params-multi", Diagnostic::warning(message), host);
        }
    }

    /// Starts a call, whose line's arguments lie on top of those of the others.
    #[inline]
    fn call(&mut self, fit: Fit, name: Token, first_argument: usize, first_token: usize) -> Result {
        let Fit { definition, given, end, count, loses_defaults } = fit;
        self.push_lines(definition.body.clone(), Role::Call)?;
        let at = self.at();
        let calls = &mut self.pass.calls;
        calls.arguments.truncate(first_argument + given.min(count));
        let own = &mut calls.arguments[first_argument..];
        if let Some(last) =
            own.last_mut().filter(|_| definition.signature.is_greedy && given >= count)
        {
            *last = last.greedy(&calls.tokens[first_token..first_token + end]);
        }
        for argument in own {
            *argument = argument.moved(first_token as u32);
            argument.trim(&mut calls.tokens);
        }
        if loses_defaults {
            calls.arguments.resize(first_argument + count, Argument::default());
        } else if count > given {
            let (least, offset) = (definition.signature.least, calls.tokens.len() as u32);
            let defaults = &definition.defaults[given - least..count - least];
            calls.arguments.extend(defaults.iter().map(|default| default.moved(offset)));
            calls.tokens.extend_from_slice(&definition.default_tokens);
        }
        self.pass.work += (calls.tokens.len() - first_token + count) as u64;
        definition.calls.update(|calls| calls + 1);
        calls.calls.push(Call {
            definition,
            called_as: name.spaced(false),
            label: None,
            count,
            rotation: 0,
            unique: self.pass.uniques,
            first_argument,
            first_token,
            first_local: calls.locals.len(),
            at,
            is_in_call: calls.current().is_some(),
            record: None,
        });
        self.pass.uniques += 1;
        if calls.tokens.len() > 4 * MAX_LINE { Err(self.too_many_tokens()) } else { Ok(()) }
    }

    /// The label that `%%name` is in the innermost call.
    pub(super) fn macro_local(&mut self, name: Name) -> Token {
        let calls = &self.pass.calls;
        let (unique, first) =
            calls.calls.last().map_or((0, 0), |call| (call.unique, call.first_local));
        if let Some(&(_, label)) = calls.locals[first..].iter().find(|local| local.0 == name) {
            return label;
        }
        let label = self.local_label(unique, name);
        if self.pass.calls.locals.len() - first < MOST_LOCALS {
            self.pass.calls.locals.push((name, label));
        }
        label
    }

    pub(super) fn rotate(&mut self, line: &mut List, host: &mut dyn Host) -> Result {
        let steps = self.integer(line, 1, host)?;
        let calls = &mut self.pass.calls;
        match calls.calls[calls.hidden..].last_mut() {
            None => Err(Diagnostic::error("%rotate is not inside a macro")),
            Some(Call { count: 0, .. }) => {
                Err(Diagnostic::error("there are no parameters to rotate"))
            }
            Some(call) => {
                let rotation = (call.rotation as i32).wrapping_add(steps as i32);
                call.rotation = rotation.rem_euclid(call.count as i32) as usize;
                Ok(())
            }
        }
    }
}
