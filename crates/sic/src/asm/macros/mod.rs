//! The textbook's macro processor. It works on text, before the assembler and apart from it.
//!
//! Its result is a list of runs of lines. Each stretch of a body becomes a source of its own once
//! the arguments are in, so that any error in it can show the body's line and the chain of calls.

mod arguments;
mod arithmetic;
mod definition;
mod frame;
mod line;
mod output;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tenon_source::{
    Diagnostic, Diagnostics, Origin, SourceFile, Sources, Span, Text, grouped, lines, nearest,
    shown,
};

use super::cursor::{Cursor, Word};
use super::keyword::Keyword;
pub(super) use definition::unnamed;
use definition::{Action, Macro, Step};
use frame::{Budget, Frame};
pub(super) use line::{Control, Line};

/// How many calls may be open at once.
const MAX_DEPTH: usize = 200;
/// How often the loops of one call may turn.
const MAX_TURNS: u32 = 100_000;

/// A source as the assembler reads it.
pub(super) struct Expanded {
    pub name: String,
    pub runs: Vec<Run>,
    /// Each macro's name, and its last definition.
    macros: Vec<(Vec<u8>, Span)>,
}

/// Whole lines of a file or of an expansion.
pub(super) struct Run {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Statements,
    Definition,
    Call { label: Option<Span> },
}

impl Expanded {
    /// A file that is taken to have no macros.
    pub fn plain(file: &Arc<SourceFile>) -> Expanded {
        let run = Run { file: file.clone(), range: 0..file.text.len(), role: Role::Statements };
        Expanded { name: file.name.clone(), runs: vec![run], macros: Vec::new() }
    }

    pub fn has_macros(&self) -> bool {
        !self.macros.is_empty()
    }

    /// The error for a word that is no mnemonic, if macros explain it.
    #[cold]
    pub fn misuse(&self, word: Word) -> Option<Diagnostic> {
        let name = shown(word.text);
        let error = if let Some((_, span)) = self.macros.iter().find(|(it, _)| it == word.text) {
            Diagnostic::error(format!("the macro {name} cannot be called here"))
                .also(*span, "it is defined here")
                .help("a call comes after the definition, and takes no +")
        } else if Control::find(word.text).is_some() {
            Diagnostic::error(format!("{name} belongs between MACRO and MEND"))
        } else {
            let guess = nearest(word.text, self.macros.iter().map(|(name, _)| &name[..]))?;
            Diagnostic::error(format!("{name} is not an instruction, a directive or a macro"))
                .did_you_mean(Some(guess))
        };
        Some(error.at(word.span))
    }
}

impl Run {
    /// The text of each line, and where it lies.
    #[inline(always)]
    pub fn lines(&self) -> impl Iterator<Item = (&[u8], Span)> {
        let (text, start) = (&self.file.text[self.range.clone()], self.range.start);
        lines(text).map(move |line| {
            (&text[line.clone()], self.file.span(start + line.start..start + line.end))
        })
    }

    /// The comments of a body are shown where it is defined, and not again at each call.
    pub fn shows(&self, line: &[u8]) -> bool {
        !(self.is_expansion() && Cursor::over(line).after_blanks().is_done())
    }

    pub fn is_expansion(&self) -> bool {
        matches!(self.file.origin, Origin::Expansion { .. })
    }
}

/// A call that fails is reported and left out. Gives nothing if the rest would make no sense.
pub(super) fn expand(
    file: &Arc<SourceFile>,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Expanded> {
    let mut expander = Expander {
        sources,
        diagnostics,
        runs: Vec::new(),
        macros: HashMap::default(),
        open: Vec::new(),
        calls: 0,
        budget: Budget::default(),
        strays: HashSet::default(),
    };
    let outcome = expander.read(file);
    let Expander { runs, macros, .. } = expander;
    diagnostics.report(outcome)?;
    let macros = macros.into_iter().map(|(name, definition)| (name, definition.span)).collect();
    Some(Expanded { name: file.name.clone(), runs, macros })
}

struct Expander<'a> {
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    runs: Vec<Run>,
    macros: HashMap<Vec<u8>, Rc<Macro>>,
    /// The macros that are being expanded.
    open: Vec<Rc<Macro>>,
    calls: usize,
    budget: Budget,
    /// The places of unknown `&` names that have been warned of.
    strays: HashSet<Span>,
}

impl Expander<'_> {
    /// Reads a file, or a stretch of a body, for its definitions and calls.
    fn read(&mut self, file: &Arc<SourceFile>) -> Result<(), Diagnostic> {
        let (mut lines, mut start) = (lines(&file.text).peekable(), 0);
        while let Some(range) = lines.next() {
            let is_ours = |word: &[u8]| {
                matches!(Control::find(word), Some(Control::Macro | Control::Mend))
                    || self.callable(word).is_some()
            };
            let Some(line) = Line::split(file, range.clone(), is_ours) else { continue };
            self.push(file, start..range.start, Role::Statements);
            let called = self.callable(line.operation.text).cloned();
            let role = match called {
                Some(_) => Role::Call { label: line.plain_label()? },
                None => {
                    self.define(file, &line, &mut lines)?;
                    Role::Definition
                }
            };
            start = lines.peek().map_or(file.text.len(), |next| next.start);
            self.push(file, range.start..start, role);
            if let Some(called) = called {
                self.call(&called, &line)?;
            }
        }
        self.push(file, start..file.text.len(), Role::Statements);
        Ok(())
    }

    fn push(&mut self, file: &Arc<SourceFile>, range: Range<usize>, role: Role) {
        if !range.is_empty() {
            self.runs.push(Run { file: file.clone(), range, role });
        }
    }

    /// A macro may take an instruction's name, and in its own body still mean the instruction.
    fn callable(&self, name: &[u8]) -> Option<&Rc<Macro>> {
        let is_open = |found: &Rc<Macro>| self.open.iter().any(|open| Rc::ptr_eq(open, found));
        self.macros.get(name).filter(|found| Keyword::find(name).is_none() || !is_open(found))
    }

    fn define(
        &mut self,
        file: &Arc<SourceFile>,
        line: &Line,
        lines: &mut impl Iterator<Item = Range<usize>>,
    ) -> Result<(), Diagnostic> {
        if Control::find(line.operation.text) == Some(Control::Mend) {
            let error = Diagnostic::error("this MEND has no MACRO before it");
            self.diagnostics.push(error.at(line.operation.span));
            return Ok(());
        }
        let definition = Macro::read(file, line, lines, self.diagnostics)?;
        self.macros.insert(definition.name.clone(), Rc::new(definition));
        Ok(())
    }

    /// An error ends every open call, and only the outermost reports it.
    fn call(&mut self, called: &Rc<Macro>, line: &Line) -> Result<(), Diagnostic> {
        let (before, call) = (self.runs.len(), line.operation.span);
        self.open.push(called.clone());
        let outcome = self.expand(called, line).map_err(|error| error.at(call));
        self.open.pop();
        match outcome {
            Err(error) if self.open.is_empty() && !self.budget.is_spent() => {
                self.runs.truncate(before);
                self.diagnostics.push(error.clone());
                if self.diagnostics.is_full() { Err(error) } else { Ok(()) }
            }
            outcome => outcome,
        }
    }

    fn expand(&mut self, called: &Macro, line: &Line) -> Result<(), Diagnostic> {
        if self.open.len() > MAX_DEPTH {
            return Err(Diagnostic::error(format!("macro calls nest over {MAX_DEPTH} deep"))
                .help("a macro that calls itself needs an IF that ends the calls"));
        }
        self.budget.spend(1, called.setup_size())?;
        let mut frame = Frame::new(called, arguments::bind(called, line.rest)?, self.calls);
        self.calls += 1;
        let (call, mut next, mut turns) = (line.operation.span, 0, 0);
        while let Some(step) = called.steps.get(next) {
            let jump = self.step(step, &mut frame, call)?;
            self.warn_of_strays(&mut frame);
            turns += u32::from(jump.is_some_and(|target| target < next));
            next = jump.unwrap_or(next + 1);
            if turns > MAX_TURNS {
                let limit = grouped(MAX_TURNS);
                let error = Diagnostic::error(format!("WHILE has turned over {limit} times"))
                    .help("a SET inside the loop must make the condition false");
                return Err(self.blame(error, called, called.steps[next].span, call));
            }
        }
        Ok(())
    }

    /// Gives the step to go on at, unless that is the next.
    fn step(
        &mut self,
        step: &Step,
        frame: &mut Frame,
        call: Span,
    ) -> Result<Option<usize>, Diagnostic> {
        let (called, budget) = (frame.called, &mut self.budget);
        let outcome = match &step.action {
            Action::Text(inner) => {
                let text = frame.lines(step.span, inner.as_ref(), budget);
                let text = text.map_err(|(error, line)| self.blame(error, called, line, call))?;
                let file = self.add(called, text, step.span, call)?;
                return self.read(&file).map(|()| None);
            }
            Action::Set(variable) => frame.set(variable, step.span, budget).map(|()| None),
            Action::Unless(condition, target) => {
                frame.holds(condition, budget).map(|holds| (!holds).then_some(*target))
            }
            Action::Jump(target) => budget.spend(1, 0).map(|()| Some(*target)),
        };
        outcome.map_err(|error| self.blame(error, called, step.span, call))
    }

    fn add(
        &mut self,
        called: &Macro,
        text: Vec<u8>,
        body: Span,
        call: Span,
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        self.sources.add(shown(&called.name), Text::exact(text), Origin::Expansion { call, body })
    }

    /// Puts an error at `span` of the body. A copy of that line carries the chain of calls.
    #[cold]
    fn blame(&mut self, error: Diagnostic, called: &Macro, span: Span, call: Span) -> Diagnostic {
        let (file, place) = (&called.file, called.file.range(span));
        let line = file.line_range(file.line_index(place.start));
        let within = place.start - line.start..place.end.min(line.end) - line.start;
        let copy = self.add(called, file.text[line].to_vec(), span, call);
        error.at(copy.map_or(span, |copy| copy.span(within)))
    }

    fn warn_of_strays(&mut self, frame: &mut Frame) {
        let called = frame.called;
        for span in frame.strays.drain(..) {
            if self.diagnostics.has_enough_warnings() || !self.strays.insert(span) {
                continue;
            }
            let name = called.cursor(span).rest();
            let text = shown(name);
            let message = format!("&{text} is no parameter and is never SET, so it stands for 0");
            let guess = nearest(name, called.names()).map(|guess| format!("&{guess}"));
            let warning = Diagnostic::warning(message).at(span).did_you_mean(guess);
            self.diagnostics.push(warning.help("-> ends a name, as in &ID->1, and && is one &"));
        }
    }
}
