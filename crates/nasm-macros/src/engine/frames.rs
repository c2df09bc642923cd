//! The main loop, over a stack of the files, macro calls and repeats that are being read.

use tenon_source::{Diagnostic, grouped};

use super::block::{Block, Body, Line};
use super::directive::Directive;
use super::files::Reader;
use super::{Engine, List, MAX_WORK, Result};
use crate::token::Kinds;
use crate::{Host, Origin, Token};

/// How many files, calls and repeats may be inside one another.
const MAX_FRAMES: usize = 10_000;
/// The work of a line, beyond that of its tokens; and of one that the assembler gets.
const LINE_WORK: u64 = 8;
const OUTPUT_WORK: u64 = 24;

pub struct Frame {
    pub input: Input,
    /// The offset of the line in hand.
    pub at: u32,
    /// How many conditionals were open when it started.
    pub conditions: usize,
    /// How many were open when its file started. A file cannot close those.
    pub outer_conditions: usize,
}

pub enum Input {
    File(Box<Reader>),
    Lines { body: Body, next: u32, role: Role },
}

pub enum Role {
    Call,
    Repeat {
        done: u64,
        count: u64,
        work_before: u64,
    },
    /// The standard macros, or a package.
    BuiltIn,
}

/// Whether a line goes to the assembler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Consumed,
    Output,
    /// It is the label before a call, which has just begun.
    Label,
}

impl Engine {
    /// Runs until `out` holds a line for the assembler.
    pub fn next_line(&mut self, out: &mut List, host: &mut dyn Host) -> Option<Origin> {
        if !self.pass.has_started {
            self.start(host);
        }
        loop {
            let outcome = match &self.pass.frames.last()?.input {
                Input::File(_) => self.run_file_line(out, host),
                Input::Lines { body, .. } => self.run_lines(&body.block.clone(), out, host),
            };
            match outcome {
                Ok(Outcome::Output) => {
                    self.pass.work += OUTPUT_WORK;
                    return Some(self.origin());
                }
                Ok(Outcome::Label) => {
                    return Some(self.pass.calls.origin_of_call(&mut self.origins));
                }
                Ok(Outcome::Consumed) => {}
                Err(error) => self.report(error, host),
            }
        }
    }

    /// Runs the top frame, which reads `block`, until it gives a line or is no longer on top.
    fn run_lines(&mut self, block: &Block, out: &mut List, host: &mut dyn Host) -> Result<Outcome> {
        let depth = self.pass.frames.len();
        while self.pass.frames.len() == depth {
            let frame = &mut self.pass.frames[depth - 1];
            let Input::Lines { body, next, .. } = &mut frame.input else { break };
            if *next >= body.lines.end {
                self.end_lines()?;
                continue;
            }
            let line = &block.lines[*next as usize];
            *next += 1;
            frame.at = line.at;
            let outcome = self.run_line(line, block.tokens(line), out, host)?;
            if outcome != Outcome::Consumed {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Consumed)
    }

    #[inline(always)]
    pub(super) fn run_line(
        &mut self,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        self.count_line(tokens)?;
        match line.directive {
            Some(directive) if self.is_live() || directive.is_always_obeyed() => {
                self.obey(directive, line, tokens, out, host)
            }
            None if self.is_live() => self.run_statement(line, tokens, out, host),
            _ => Ok(Outcome::Consumed),
        }
    }

    #[inline(always)]
    pub(super) fn count_line(&mut self, tokens: &[Token]) -> Result {
        self.pass.work += LINE_WORK + tokens.len() as u64;
        if self.pass.work > MAX_WORK { Err(self.runaway()) } else { Ok(()) }
    }

    /// Runs a line that is no directive, unless a parameter makes it one.
    #[inline(never)]
    fn run_statement(
        &mut self,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        self.substitute(line, tokens, out, host)?;
        if line.needs_substitution
            && let Some(directive) = Directive::of(&out.tokens, &self.names)
        {
            return self.obey_made(directive, line.at, out, host);
        }
        self.expand_statement(out, host)
    }

    #[inline(always)]
    pub(super) fn expand_statement(
        &mut self,
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        self.expand(out, 0, host)?;
        self.call_if_macro(out, host)
    }

    #[cold]
    fn obey_made(
        &mut self,
        directive: Directive,
        at: u32,
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        let tokens = out.tokens.clone();
        self.obey(directive, &Line::new(Kinds::NONE, at, Some(directive)), &tokens, out, host)
    }

    #[cold]
    pub(super) fn runaway(&mut self) -> Diagnostic {
        let limit = grouped(MAX_WORK);
        self.fatal(format!("one line of the source expands to more than {limit} tokens"))
            .help("a %rep or a recursive macro may lack its way out")
    }

    /// Starts the next turn of a repeat, or else leaves the top frame.
    fn end_lines(&mut self) -> Result {
        let Some(Frame { input: Input::Lines { body, next, role }, .. }) =
            self.pass.frames.last_mut()
        else {
            return Ok(());
        };
        match role {
            Role::Repeat { done, count, work_before } if *done + 1 < *count => {
                *done += 1;
                *next = body.lines.start;
                self.pass.work += 1;
                let spent = self.pass.work.saturating_sub(*work_before);
                // A loop that is sure to run for far too long need not be waited for.
                let is_hopeless = spent > MAX_WORK / 50
                    && (spent / *done).saturating_mul(*count) > 20 * MAX_WORK
                    && !body.any(|line, _| {
                        matches!(line.directive, Some(Directive::ExitRep | Directive::ExitMacro))
                    });
                if is_hopeless || self.pass.work > MAX_WORK {
                    return Err(self.runaway());
                }
            }
            _ => self.pop_frame(),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn pop_frame(&mut self) {
        match self.pass.frames.pop().map(|frame| frame.input) {
            Some(Input::Lines { role: Role::Call, .. }) => self.pass.calls.end(),
            Some(Input::File(reader)) => self.pass.calls.hidden = reader.calls_hidden_before,
            _ => {}
        }
    }

    /// Starts to read `input`, in the file and the call of the line in hand.
    #[inline]
    pub(super) fn push_frame(&mut self, input: Input) -> Result<&mut Frame> {
        if self.pass.frames.len() >= MAX_FRAMES {
            let limit = grouped(MAX_FRAMES as u64);
            return Err(self.fatal(format!("macros and repeats are nested more than {limit} deep")));
        }
        let conditions = self.pass.conditions.len();
        let (at, outer_conditions) =
            self.pass.frames.last().map_or((0, 0), |outer| (outer.at, outer.outer_conditions));
        Ok(self.pass.frames.push_mut(Frame { input, at, conditions, outer_conditions }))
    }

    #[inline]
    pub(super) fn push_lines(&mut self, body: Body, role: Role) -> Result {
        self.push_frame(Input::Lines { next: body.lines.start, body, role }).map(drop)
    }

    /// Goes on at a later line, if that is among those being read.
    #[inline]
    pub(super) fn skip_to(&mut self, line: u32) {
        if let Some(Frame { input: Input::Lines { body, next, .. }, .. }) =
            self.pass.frames.last_mut()
            && line < body.lines.end
        {
            *next = line;
        }
    }

    /// Takes the lines between a `%macro` or a `%rep` and its end.
    pub(super) fn take_body(&mut self, opener: &Line, host: &mut dyn Host) -> Result<Body> {
        let is_repeat = opener.directive == Some(Directive::Rep);
        let mut nesting = Nesting { is_repeat, depth: 0 };
        let body = match self.pass.frames.last_mut().map(|frame| &mut frame.input) {
            Some(Input::Lines { body, next, .. }) => {
                let start = *next;
                // A directive that came from a parameter has no link.
                let end = (opener.closer < body.lines.end).then_some(opener.closer).or_else(|| {
                    let is_end = |&at: &u32| nesting.ends(body.block.lines[at as usize].directive);
                    (start..body.lines.end).find(is_end)
                });
                *next = end.map_or(body.lines.end, |end| end + 1);
                end.map(|end| Body { block: body.block.clone(), lines: start..end })
            }
            _ => self.read_body(nesting, host)?,
        };
        let [opener, closer] =
            if is_repeat { ["%rep", "%endrep"] } else { ["%macro", "%endmacro"] };
        body.ok_or_else(|| self.fatal(format!("this {opener} has no {closer}")))
    }

    pub(super) fn repeat(&mut self, line: &Line, out: &mut List, host: &mut dyn Host) -> Result {
        let is_quiet = out.tokens.get(1).is_some_and(|&word| self.word(word) == b".nolist");
        let count = self.integer(out, if is_quiet { 2 } else { 1 }, host);
        let body = self.take_body(line, host)?;
        let count = count?;
        if count < 0 {
            let warning = Diagnostic::warning(format!("%rep has the negative count {count}"));
            self.warn("pp-rep-negative", warning, host);
        }
        if count > 0 && !body.lines.is_empty() {
            let role = Role::Repeat { done: 0, count: count as u64, work_before: self.pass.work };
            self.push_lines(body, role)?;
        }
        Ok(())
    }

    /// Ends the innermost repeat. A macro that it has called still runs to its end.
    pub(super) fn exit_repeat(&mut self) -> Result {
        let depth = self.innermost(|role| matches!(role, Role::Repeat { .. }));
        let depth = depth.ok_or_else(|| Diagnostic::error("%exitrep is not inside a %rep"))?;
        let (outer, inner) = self.pass.frames.split_at_mut(depth + 1);
        let frame = &mut outer[depth];
        if let Input::Lines { body, next, role: Role::Repeat { count, .. } } = &mut frame.input {
            (*next, *count) = (body.lines.end, 0);
        }
        let kept_from = inner.first().map_or(self.pass.conditions.len(), |next| next.conditions);
        let kept_from = kept_from.min(self.pass.conditions.len());
        let closed = self.pass.conditions.drain(frame.conditions.min(kept_from)..kept_from).len();
        inner
            .iter_mut()
            .for_each(|frame| frame.conditions = frame.conditions.saturating_sub(closed));
        Ok(())
    }

    pub(super) fn exit_macro(&mut self) -> Result {
        let depth = self.innermost(|role| matches!(role, Role::Call));
        let depth = depth.ok_or_else(|| Diagnostic::error("%exitmacro is not inside a macro"))?;
        self.pass.conditions.truncate(self.pass.frames[depth].conditions);
        while self.pass.frames.len() > depth {
            self.pop_frame();
        }
        Ok(())
    }

    /// The innermost frame of this file that has such a role.
    fn innermost(&self, is_wanted: impl Fn(&Role) -> bool) -> Option<usize> {
        (self.pass.frames.iter().enumerate().rev())
            .map_while(|(depth, frame)| match &frame.input {
                Input::Lines { role, .. } => Some((depth, role)),
                Input::File(_) => None,
            })
            .find_map(|(depth, role)| is_wanted(role).then_some(depth))
    }

    /// The offset of the line in hand. A built-in line counts as the one that led to it.
    #[inline]
    pub(super) fn at(&self) -> u32 {
        self.pass.frames.iter().rev().map(|frame| frame.at).find(|&at| at > 0).unwrap_or(0)
    }

    /// Where the line in hand came from.
    #[inline]
    pub(super) fn origin(&mut self) -> Origin {
        self.pass.calls.origin(self.at(), &mut self.origins)
    }
}

/// Finds the end of a `%rep` or a `%macro`, past those inside it.
pub struct Nesting {
    is_repeat: bool,
    depth: usize,
}

impl Nesting {
    pub fn ends(&mut self, directive: Option<Directive>) -> bool {
        use Directive::*;
        match (self.is_repeat, directive) {
            (true, Some(Rep)) | (false, Some(Macro(_) | RecursiveMacro(_))) => self.depth += 1,
            (true, Some(EndRep)) | (false, Some(EndMacro)) if self.depth == 0 => return true,
            (true, Some(EndRep)) | (false, Some(EndMacro)) => self.depth -= 1,
            _ => {}
        }
        false
    }
}
