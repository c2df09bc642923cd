//! What is wrong, where, and what to do about it.

use crate::Span;

/// How many errors one run reports, and how many warnings.
pub const MAX_REPORTED: usize = 100;

/// A loop can make one error millions of times, with a search for a likely name each time.
const MAX_REPEATS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

/// A place in the source, with the words that stand beside its caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// Boxed, so that a `Result` that carries one stays a register or two wide on the hot paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    severity: Severity,
    message: String,
    span: Option<Span>,
    related: Vec<Label>,
    help: Vec<String>,
}

impl Diagnostic {
    #[cold]
    pub fn new(severity: Severity, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic(Box::new(Report {
            severity,
            message,
            span: None,
            related: vec![],
            help: vec![],
        }))
    }

    #[cold]
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, message)
    }

    #[cold]
    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, message)
    }

    /// Puts the caret under `span`, unless it has a place already. So the code that finds a fault
    /// can be exact, and its callers can supply the whole statement for when it is not.
    pub fn at(mut self, span: Span) -> Diagnostic {
        if span != Span::default() {
            self.0.span.get_or_insert(span);
        }
        self
    }

    /// Shows a second place, such as the first of two definitions.
    pub fn also(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        if span != Span::default() {
            self.0.related.push(Label { span, message: message.into() });
        }
        self
    }

    /// Says what to write instead.
    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help.push(help.into());
        self
    }

    /// Asks "did you mean ...?" if there is a guess.
    pub fn did_you_mean(self, guess: Option<String>) -> Diagnostic {
        match guess {
            Some(guess) => self.help(format!("did you mean {guess}?")),
            None => self,
        }
    }

    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn related(&self) -> &[Label] {
        &self.0.related
    }

    pub fn helps(&self) -> &[String] {
        &self.0.help
    }
}

/// The diagnostics of one run, up to [`MAX_REPORTED`] of each severity.
#[derive(Debug, Default)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    pushed: usize,
    /// How many errors were the same as one that is kept.
    repeats: usize,
}

impl Diagnostics {
    /// Keeps a diagnostic, once: a broken definition is met again at each of its uses.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.pushed += 1;
        if self.kept.contains(&diagnostic) {
            if diagnostic.severity() == Severity::Error {
                self.repeats += 1;
            }
            return;
        }
        let count = match diagnostic.severity() {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count <= MAX_REPORTED {
            self.kept.push(diagnostic);
        }
    }

    /// Takes over those of a part of the run, and the count of those that it left out.
    pub fn append(&mut self, part: Diagnostics) {
        part.kept.into_iter().for_each(|diagnostic| self.push(diagnostic));
        self.errors += part.errors.saturating_sub(MAX_REPORTED);
        self.warnings += part.warnings.saturating_sub(MAX_REPORTED);
    }

    /// Passes on a value, or keeps the error that stands in its place.
    pub fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    /// Drops the diagnostics that are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&Diagnostic) -> bool) {
        self.kept.retain(is_wanted);
        self.warnings =
            self.kept.iter().filter(|kept| kept.severity() == Severity::Warning).count();
    }

    /// How many there have been, kept or not.
    pub fn pushed(&self) -> usize {
        self.pushed
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has_warnings(&self) -> bool {
        self.warnings > 0
    }

    /// Whether so many errors were found that looking for others is wasted work.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.errors > MAX_REPORTED || self.repeats > MAX_REPEATS
    }

    /// Whether a further warning would go unshown, so that a costly one need not be made.
    pub fn has_enough_warnings(&self) -> bool {
        self.warnings > MAX_REPORTED
    }

    /// Takes the diagnostics in source order, with a last word on those left out.
    pub fn take(&mut self) -> Vec<Diagnostic> {
        let Diagnostics { mut kept, errors, warnings, .. } = std::mem::take(self);
        kept.sort_by_key(|diagnostic| diagnostic.span().map_or(u32::MAX, |span| span.start));
        if warnings > MAX_REPORTED {
            kept.push(Diagnostic::warning(format!("only {MAX_REPORTED} warnings are shown")));
        }
        if errors > MAX_REPORTED {
            kept.push(Diagnostic::error(format!("stopped after {MAX_REPORTED} errors")));
        }
        kept
    }
}
