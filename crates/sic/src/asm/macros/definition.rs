//! Reads a macro from MACRO to MEND, and turns its body into steps with jumps between them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Span, shown};

use super::arguments::{Parameter, parameters};
use super::arithmetic::Condition;
use super::line::{Control, Line};
use crate::asm::cursor::Cursor;

pub(super) type Names = HashSet<Vec<u8>>;

pub(super) struct Macro {
    pub name: Vec<u8>,
    /// Of its name.
    pub span: Span,
    pub file: Arc<SourceFile>,
    pub parameters: Vec<Parameter>,
    /// The names that a SET of the body gives a value.
    pub variables: Names,
    pub steps: Vec<Step>,
}

pub(super) struct Step {
    pub action: Action,
    /// The lines, or the operand.
    pub span: Span,
}

pub(super) enum Action {
    /// Lines to put the arguments in. If they define a macro, these names are that macro's own.
    Text(Option<Names>),
    Set(Vec<u8>),
    /// Goes to that step unless the condition holds.
    Unless(Condition, usize),
    Jump(usize),
}

impl Macro {
    /// Takes the lines after `prototype`, up to its MEND. A macro with an error expands to nothing.
    pub fn read(
        file: &Arc<SourceFile>,
        prototype: &Line,
        lines: &mut impl Iterator<Item = Range<usize>>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Macro, Diagnostic> {
        let (Some(name), Some(span)) = (prototype.label, prototype.plain_label()?) else {
            return Err(unnamed().at(prototype.operation.span));
        };
        if Control::find(name.text).is_some() {
            let message = format!("a macro cannot be named {}", shown(name.text));
            return Err(Diagnostic::error(message).at(span));
        }
        let parameters = parameters(prototype.rest)?;
        let mut body = Body::default();
        if !lines.any(|line| body.line(file, line)) {
            let message = format!("the macro {} has no MEND", shown(name.text));
            return Err(Diagnostic::error(message).at(span));
        }
        let Body { mut steps, variables, errors, .. } = body;
        if !errors.is_empty() {
            steps.clear();
        }
        errors.into_iter().for_each(|error| diagnostics.push(error));
        let (name, file) = (name.text.to_vec(), file.clone());
        Ok(Macro { name, span, file, parameters, variables, steps })
    }

    pub fn cursor(&self, span: Span) -> Cursor<'_> {
        Cursor::new(&self.file.text[self.file.range(span)], span)
    }

    /// Those of its parameters and variables.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        let parameters = self.parameters.iter().map(|parameter| &parameter.name);
        parameters.chain(&self.variables).map(|name| &name[..])
    }

    /// How many bytes a call handles before its first step.
    pub fn setup_size(&self) -> usize {
        let defaults = self.parameters.iter().map(|parameter| parameter.default.len());
        self.names().map(<[u8]>::len).chain(defaults).sum()
    }
}

pub(in crate::asm) fn unnamed() -> Diagnostic {
    Diagnostic::error("MACRO needs a label to name the macro").help("as in SWAP MACRO &A,&B")
}

#[derive(Default)]
struct Body {
    steps: Vec<Step>,
    variables: Names,
    errors: Vec<Diagnostic>,
    /// Each IF, ELSE or WHILE that waits for its end, with its step and its place.
    open: Vec<(Control, usize, Span)>,
    /// How many inner definitions are open.
    depth: usize,
    /// Whether the last step may take the next line too.
    may_extend: bool,
}

impl Body {
    /// Takes a line, and says whether it is the MEND.
    fn line(&mut self, file: &SourceFile, range: Range<usize>) -> bool {
        let span = file.span(range.clone());
        let line = Line::split(file, range, |word| Control::find(word).is_some());
        let control = line.and_then(|line| Some((Control::find(line.operation.text)?, line)));
        match control
            .filter(|(control, line)| *control == Control::Macro || !line.is_label_doubtful)
        {
            None => self.text(span),
            Some((control, line)) if self.depth > 0 || control == Control::Macro => {
                self.inner_definition(control, &line, span);
            }
            Some((control, line)) => {
                if let Some(label) = line.label.filter(|_| control != Control::Set) {
                    self.push(Action::Text(None), label.span);
                }
                let outcome = self.control(control, &line);
                self.errors.extend(outcome.err().map(|error| error.at(line.operation.span)));
                self.may_extend = false;
                return control == Control::Mend;
            }
        }
        false
    }

    fn push(&mut self, action: Action, span: Span) {
        self.steps.push(Step { action, span });
    }

    fn text(&mut self, span: Span) {
        match self.steps.last_mut().filter(|_| self.may_extend) {
            Some(last) => last.span.end = span.end,
            None => self.push(Action::Text(None), span),
        }
        self.may_extend = true;
    }

    /// An inner macro's statements are mere text for now, but its names hide the outer macro's.
    fn inner_definition(&mut self, control: Control, line: &Line, span: Span) {
        if self.depth == 0 {
            self.push(Action::Text(Some(Names::default())), span);
            self.may_extend = true;
        }
        self.text(span);
        let Some(Step { action: Action::Text(Some(own)), .. }) = self.steps.last_mut() else {
            unreachable!("an open definition is the last step")
        };
        match control {
            Control::Macro => {
                own.extend(parameters(line.rest).into_iter().flatten().map(|it| it.name));
                self.depth += 1;
            }
            Control::Mend => self.depth -= 1,
            Control::Set => own.extend(variable(line).ok()),
            _ => {}
        }
        self.may_extend = self.depth > 0;
    }

    fn control(&mut self, control: Control, line: &Line) -> Result<(), Diagnostic> {
        let (span, here) = (line.operation.span, self.steps.len());
        match control {
            Control::Set => {
                let name = variable(line)?;
                self.variables.insert(name.clone());
                self.push(Action::Set(name), line.rest.span());
            }
            Control::If | Control::While => {
                self.open.push((control, here, span));
                let condition = Condition::read(line.rest)?;
                let span = condition.left.to(condition.right);
                self.push(Action::Unless(condition, 0), span);
            }
            Control::Else => {
                self.close(&[Control::If], here + 1, "this ELSE has no IF before it")?;
                self.open.push((control, here, span));
                self.push(Action::Jump(0), span);
            }
            Control::EndIf => {
                self.close(&[Control::If, Control::Else], here, "this ENDIF has no IF before it")?;
            }
            Control::EndWhile => {
                let start =
                    self.close(&[Control::While], here + 1, "this ENDW has no WHILE before it")?;
                self.push(Action::Jump(start), span);
            }
            Control::Macro | Control::Mend => self.errors.extend(self.open.drain(..).map(unclosed)),
        }
        Ok(())
    }

    /// Ends the innermost open statement, whose jump goes to `target`. Gives its step.
    fn close(
        &mut self,
        kinds: &[Control],
        target: usize,
        fault: &str,
    ) -> Result<usize, Diagnostic> {
        let Some((_, start, _)) = self.open.pop_if(|(kind, ..)| kinds.contains(kind)) else {
            let inner = self.open.last().map_or(Span::default(), |&(.., span)| span);
            return Err(Diagnostic::error(fault).also(inner, "this is still open"));
        };
        if let Some(Step { action: Action::Unless(_, to) | Action::Jump(to), .. }) =
            self.steps.get_mut(start)
        {
            *to = target;
        }
        Ok(start)
    }
}

fn unclosed((kind, _, span): (Control, usize, Span)) -> Diagnostic {
    let end = if kind == Control::While { "ENDW" } else { "ENDIF" };
    Diagnostic::error(format!("this has no {end} before the macro's MEND")).at(span)
}

/// The name that a SET gives a value, without its `&`.
fn variable(line: &Line) -> Result<Vec<u8>, Diagnostic> {
    let name = line.label.and_then(|label| {
        let mut cursor = Cursor::new(label.text, label.span);
        let name = cursor.take(b'&').then(|| cursor.word())?;
        (name.is_name() && cursor.is_done()).then(|| name.text.to_vec())
    });
    name.ok_or_else(|| {
        Diagnostic::error("SET needs a variable as its label").help("as in &I SET 1")
    })
}
