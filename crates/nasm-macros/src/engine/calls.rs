//! Calls of multi-line macros: which definition a line calls, and with what arguments.

use std::rc::Rc;

use tenon_source::Diagnostic;

use super::frames::{Outcome, Role};
use super::macros::Macro;
use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Origin, Origins, Token};

/// The calls that are under way, outermost first, and their arguments.
#[derive(Default)]
pub struct Calls {
    pub calls: Vec<Call>,
    pub arguments: Vec<Argument>,
    pub tokens: Vec<Token>,
    /// Where each argument of the line in hand starts.
    starts: Vec<u32>,
}

pub struct Call {
    pub definition: Rc<Macro>,
    pub called_as: Token,
    /// `%00`.
    pub label: Option<Token>,
    /// The index of its first argument.
    pub first: usize,
    pub count: usize,
    pub rotation: usize,
    pub unique: u64,
    first_token: usize,
    /// The line that calls it, and the call which that line is in.
    at: u32,
    outer: Option<usize>,
    /// Its number among the [`Origins`], once a line has come out of it.
    record: Option<Record>,
}

#[derive(Clone, Copy)]
enum Record {
    Own(u32),
    /// Its lines count as this one.
    Quiet(Origin),
}

/// Some of the calls' tokens.
#[derive(Clone, Copy)]
pub struct Argument {
    pub start: u32,
    pub end: u32,
    pub ends_spaced: bool,
}

impl Calls {
    /// The origin of the line at `at` in a call. Calls that have no record yet get one.
    #[inline]
    pub fn origin(&mut self, at: u32, call: Option<usize>, origins: &mut Origins) -> Origin {
        let Some(call) = call else { return Origin { line: at, call: 0 } };
        let recorded = self.calls[..=call].iter().rposition(|call| call.record.is_some());
        for index in recorded.map_or(0, |index| index + 1)..=call {
            let Call { at, outer, called_as, ref definition, .. } = self.calls[index];
            let from = self.recorded_origin(at, outer);
            self.calls[index].record = Some(match definition.is_quiet {
                true => Record::Quiet(from),
                false => Record::Own(origins.record(called_as.name(), from)),
            });
        }
        self.recorded_origin(at, Some(call))
    }

    #[inline]
    fn recorded_origin(&self, at: u32, call: Option<usize>) -> Origin {
        match call.and_then(|call| self.calls[call].record) {
            Some(Record::Quiet(origin)) => origin,
            Some(Record::Own(call)) => Origin { line: at, call },
            None => Origin { line: at, call: 0 },
        }
    }

    /// The `number`th argument of a call, counted from 1 and after `%rotate`.
    #[inline]
    pub fn argument(&self, call: &Call, number: usize) -> Option<(&[Token], bool)> {
        let index =
            Some(number.wrapping_sub(1)).filter(|&index| index < call.count)? + call.rotation;
        let index = if index < call.count { index } else { index - call.count };
        let Argument { start, end, ends_spaced } = self.arguments[call.first + index];
        Some((&self.tokens[start as usize..end as usize], ends_spaced))
    }

    /// Adds the argument that `tokens` starts with: up to a comma, or all that is inside braces.
    #[inline]
    fn push_argument(&mut self, tokens: &[Token], takes_commas: bool) {
        let start = self.tokens.len() as u32;
        let is_braced = tokens.first().is_some_and(|first| first.is(Kind::OpenBrace));
        let (mut depth, mut ends_spaced) = (0isize, false);
        for (index, &token) in tokens.iter().enumerate() {
            match token.kind() {
                Kind::Comma if depth == 0 && !takes_commas => break,
                Kind::OpenBrace => depth += 1,
                Kind::CloseBrace if is_braced && depth == 1 => {
                    ends_spaced = token.is_spaced();
                    break;
                }
                Kind::CloseBrace => depth -= 1,
                _ => {}
            }
            match index {
                0 if is_braced => {}
                0 => self.tokens.push(token.spaced(false)),
                _ => self.tokens.push(token),
            }
        }
        self.arguments.push(Argument { start, end: self.tokens.len() as u32, ends_spaced });
    }
}

pub struct Split {
    /// If the last argument is empty: where NASM before 2.15 would have had the list end.
    pub cut_if_last_is_empty: Option<usize>,
}

/// Finds where each argument starts among the tokens from `from` on.
#[inline]
pub fn split(tokens: &[Token], from: usize, starts: &mut Vec<u32>) -> Result<Split> {
    starts.clear();
    let (mut next, mut cut) = (from, tokens.len());
    while next < tokens.len() {
        starts.push(next as u32);
        let start = next;
        let is_braced = tokens[start].is(Kind::OpenBrace);
        if is_braced {
            next = after_braces(tokens, start)?;
        }
        while tokens.get(next).is_some_and(|token| !token.is(Kind::Comma)) {
            next += 1;
        }
        if next == tokens.len() {
            return Ok(Split { cut_if_last_is_empty: None });
        }
        cut = if next > start && !is_braced { next } else { next + 1 };
        next += 1;
    }
    let has_comma = !starts.is_empty();
    starts.extend(has_comma.then_some(next as u32));
    Ok(Split { cut_if_last_is_empty: has_comma.then_some(cut) })
}

fn after_braces(tokens: &[Token], start: usize) -> Result<usize> {
    let mut depth = 0;
    let length = tokens[start..].iter().position(|token| {
        match token.kind() {
            Kind::OpenBrace => depth += 1,
            Kind::CloseBrace => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    match length.map(|length| start + length + 1) {
        Some(end) if tokens.get(end).is_none_or(|next| next.is(Kind::Comma)) => Ok(end),
        Some(_) => Err(Diagnostic::error("an argument that starts with { must end with }")),
        None => Err(Diagnostic::error("an argument lacks its closing }")),
    }
}

/// A definition, and how the arguments of a line fit it.
struct Fit {
    definition: Rc<Macro>,
    /// How many arguments come from the line, and where they end. The rest are defaults.
    given: usize,
    end: usize,
    /// `%0`.
    count: usize,
}

impl Fit {
    #[inline]
    fn new(definition: &Rc<Macro>, given: usize, end: usize) -> Fit {
        let signature = &definition.signature;
        let count = given.max(signature.least + definition.defaults.len());
        let count = if signature.is_greedy { count.min(signature.most) } else { count };
        Fit { definition: definition.clone(), given, end, count }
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
        if let Some(fit) = self.find_macro(line, 0, host)? {
            self.call(fit, &line.tokens, 0, None)?;
            return Ok(Outcome::Consumed);
        }
        let has_colon = line.tokens.get(1).is_some_and(|second| second.is(Kind::Colon));
        let at = if has_colon { 2 } else { 1 };
        let Some(fit) = self.find_macro(line, at, host)? else { return Ok(Outcome::Output) };
        let takes_label = fit.definition.takes_label;
        self.call(fit, &line.tokens, at, takes_label.then_some(first.spaced(false)))?;
        if takes_label {
            return Ok(Outcome::Consumed);
        }
        line.ends_spaced = line.tokens[at].is_spaced();
        line.tokens.truncate(at);
        if !has_colon {
            line.push(Token::of(Kind::Colon));
        }
        Ok(Outcome::Label)
    }

    /// The macro that the token at `at` calls.
    #[inline]
    fn find_macro(&mut self, line: &List, at: usize, host: &mut dyn Host) -> Result<Option<Fit>> {
        let Some(&token) = line.tokens.get(at).filter(|token| token.is_in(Kinds::IDENTIFIERS))
        else {
            return Ok(None);
        };
        let name = self.whole_name(token);
        let family = self.pass.macros.family(name, &self.names);
        match family.iter().rposition(|known| known.answers_to(name) && known.can_be_called()) {
            Some(newest) => self.fit_arguments(name, newest, line, at, host),
            None => Ok(None),
        }
    }

    /// Chooses among the definitions of `name`, from the `newest` back, by the count of arguments.
    fn fit_arguments(
        &mut self,
        name: crate::Name,
        newest: usize,
        line: &List,
        at: usize,
        host: &mut dyn Host,
    ) -> Result<Option<Fit>> {
        let family = &self.pass.macros.family(name, &self.names)[..=newest];
        self.pass.work += 8 + family.len() as u64;
        let cut = split(&line.tokens, at + 1, &mut self.pass.calls.starts)?.cut_if_last_is_empty;
        let (given, end) = (self.pass.calls.starts.len(), line.tokens.len());
        let find = |count| family.iter().rfind(|m| m.answers_to(name) && m.signature.takes(count));
        // Before 2.15, NASM dropped an empty last argument, and took white space for a first.
        let is_legacy = !self.pass.is_sane;
        let (fit, is_mended) = match (find(given), cut.filter(|_| is_legacy)) {
            (Some(found), None) => (Some(Fit::new(found, given, end)), false),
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
            Some(fit) if !fit.definition.can_be_called() => Ok(None),
            Some(fit) if !is_mended => Ok(Some(fit)),
            fit => {
                self.warn_of_count(line.tokens[at], given, fit.is_some(), host);
                Ok(fit)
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

    fn call(&mut self, fit: Fit, line: &[Token], at: usize, label: Option<Token>) -> Result {
        let Fit { definition, given, end, count } = fit;
        let index = self.pass.calls.calls.len();
        let frame = self.push_lines(definition.body.clone(), Role::Call)?;
        frame.is_listed &= !definition.is_quiet;
        let (from, outer) = (frame.at, frame.call.replace(index));
        let calls = &mut self.pass.calls;
        let (first, first_token) = (calls.arguments.len(), calls.tokens.len());
        let signature = &definition.signature;
        for number in 0..count {
            let tokens = match number < given {
                true => line[..end].get(calls.starts[number] as usize..),
                false => (definition.default_tokens)
                    .get(definition.defaults[number - signature.least] as usize..),
            };
            calls.push_argument(
                tokens.unwrap_or_default(),
                signature.is_greedy && number + 1 == count,
            );
        }
        self.pass.work += (calls.tokens.len() - first_token + count) as u64;
        definition.calls.update(|calls| calls + 1);
        calls.calls.push(Call {
            definition,
            called_as: line[at].spaced(false),
            label,
            first,
            count,
            rotation: 0,
            unique: self.pass.uniques,
            first_token,
            at: from,
            outer,
            record: None,
        });
        self.pass.uniques += 1;
        if calls.tokens.len() > 4 * super::MAX_LINE {
            return Err(self.too_many_tokens());
        }
        Ok(())
    }

    #[inline]
    pub(super) fn end_call(&mut self) {
        let calls = &mut self.pass.calls;
        if let Some(call) = calls.calls.pop() {
            call.definition.calls.update(|calls| calls - 1);
            calls.arguments.truncate(call.first);
            calls.tokens.truncate(call.first_token);
        }
    }

    /// The origin of the line that made the innermost call.
    pub(super) fn origin_of_call(&mut self) -> Origin {
        let calls = &mut self.pass.calls;
        let (at, outer) = calls.calls.last().map_or((0, None), |call| (call.at, call.outer));
        calls.origin(at, outer, &mut self.origins)
    }

    pub(super) fn rotate(&mut self, line: &mut List, host: &mut dyn Host) -> Result {
        let steps = self.integer(line, 1, host)?;
        let call = self.pass.frames.last().and_then(|frame| frame.call);
        match call.map(|call| &mut self.pass.calls.calls[call]) {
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
