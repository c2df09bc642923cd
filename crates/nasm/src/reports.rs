//! Errors and warnings: the classes that turn warnings on and off, and the way to a line's span.
//!
//! To make a span that shows a chain of macro calls costs too much for every line. So inside this
//! crate a span only carries the line's [`Origin`], and is made real if a diagnostic comes of it.

use tenon_nasm_macros::{Origin, Origins, Preprocessor, WARNING_CLASSES};
use tenon_source::{Diagnostic, Diagnostics, Severity, Span};

use crate::assembler::Assembler;

/// The assembler's classes, each with the name that it had before NASM 2.16 if that was another.
#[rustfmt::skip]
const CLASSES: [(&str, Option<&str>); 20] = [
    ("db-empty", None), ("ea-absolute", None), ("ea-dispsize", None), ("float-denorm", None),
    ("float-overflow", None), ("float-toolong", None), ("float-underflow", None), ("forward", None),
    ("label-orphan", Some("orphan-labels")), ("label-redef", None), ("number-overflow", None),
    ("other", None), ("prefix-bnd", Some("bnd")), ("prefix-hle", Some("hle")),
    ("prefix-lock", Some("lock")), ("prefix-opsize", None), ("prefix-seg", None), ("regsize", None),
    ("zeroing", None), ("zext-reloc", None),
];

const OFF_AT_FIRST: [&str; 3] = ["float-denorm", "float-underflow", "label-redef"];

fn classes() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    CLASSES.into_iter().chain(WARNING_CLASSES.iter().map(|class| (class.name, class.old_name)))
}

/// The bits of the classes with this name, or in this group.
fn named(wanted: &str) -> u64 {
    let is_meant = |name: &str| {
        wanted == "all"
            || name
                .strip_prefix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let meant = classes()
        .enumerate()
        .filter(|(_, (name, old))| is_meant(name) || old.is_some_and(is_meant));
    meant.fold(0, |bits, (index, _)| bits | 1 << index)
}

/// Which classes of warning are shown, and which of those are errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warnings {
    shown: u64,
    fatal: u64,
}

impl Default for Warnings {
    fn default() -> Warnings {
        let is_off = |index: &usize| OFF_AT_FIRST.contains(&CLASSES[*index].0);
        let is_fatal = |index: &usize| WARNING_CLASSES[*index].is_error;
        let off: u64 = (0..CLASSES.len()).filter(is_off).map(|index| 1 << index).sum();
        let fatal: u64 = (0..WARNING_CLASSES.len()).filter(is_fatal).map(|index| 1 << index).sum();
        Warnings { shown: !off, fatal: fatal << CLASSES.len() }
    }
}

impl Warnings {
    /// Takes what follows `-w`, `-W` or `[warning`. A `*` goes back to how things are in `initial`.
    /// A class that is not known is ignored.
    pub fn change(&mut self, text: &str, initial: Warnings) {
        let text = text.trim().to_ascii_lowercase();
        let (setting, text) = match text.split_at_checked(1) {
            Some(("+", rest)) => (Some(true), rest),
            Some(("-", rest)) => (Some(false), rest),
            Some(("*", rest)) => (None, rest),
            _ if text == "none" => (Some(false), "all"),
            _ => text.strip_prefix("no-").map_or((Some(true), &*text), |rest| (Some(false), rest)),
        };
        let (is_about_errors, name) = match text.strip_prefix("error") {
            Some("") => (true, "all"),
            Some(rest) if let Some(name) = rest.strip_prefix('=') => (true, name),
            _ => (false, text),
        };
        let bits = named(name);
        let set = |field: &mut u64, initial: u64| {
            let wanted = setting.map_or(initial, |is_on| if is_on { u64::MAX } else { 0 });
            *field = *field & !bits | wanted & bits;
        };
        if is_about_errors {
            set(&mut self.fatal, initial.fatal);
        }
        if !is_about_errors || (setting != Some(false) && text != "error") {
            set(&mut self.shown, initial.shown);
        }
    }

    /// How a warning of this class is shown, if it is.
    pub(crate) fn severity(self, class: &str) -> Option<Severity> {
        let bit = 1 << classes().position(|known| known.0 == class).expect("each class is listed");
        let severity = if self.fatal & bit != 0 { Severity::Error } else { Severity::Warning };
        (self.shown & bit != 0).then_some(severity)
    }
}

#[inline]
pub(crate) fn carried(origin: Origin) -> Span {
    Span { start: origin.line, end: origin.call }
}

pub(crate) fn carried_by(span: Span) -> Origin {
    Origin { line: span.start, call: span.end }
}

/// A copy with another severity, and each of its spans replaced.
fn rebuilt(
    old: &Diagnostic,
    severity: Severity,
    mut place: impl FnMut(Span) -> Span,
) -> Diagnostic {
    let new =
        Diagnostic::new(severity, old.message()).at(old.span().map(&mut place).unwrap_or_default());
    let new = old.related().iter().fold(new, |new, also| new.also(place(also.span), &also.message));
    old.helps().iter().fold(new, |new, help| new.help(help))
}

impl Assembler<'_> {
    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.is_final {
            self.reports.push(diagnostic.at(self.span()));
        } else {
            self.early_errors += 1;
        }
    }

    #[cold]
    pub fn warn(&mut self, class: &str, warning: Diagnostic) {
        self.repeats.is_particular = true;
        if let Some(warning) = self.graded(class, warning) {
            self.report(warning);
        }
    }

    /// Whether a warning of this class would be shown.
    pub fn warns_of(&self, class: &str) -> bool {
        self.is_final && self.state.warnings.severity(class).is_some()
    }

    /// The warning as it is to be shown, if it is.
    pub fn graded(&self, class: &str, warning: Diagnostic) -> Option<Diagnostic> {
        Some(match self.state.warnings.severity(class).filter(|_| self.is_final)? {
            Severity::Warning => warning,
            Severity::Error => rebuilt(&warning, Severity::Error, |span| span)
                .help(format!("this warning is an error unless -w-error={class} is given")),
        })
    }

    pub fn has_errors(&self) -> bool {
        self.reports.has_errors() || self.placed_reports.has_errors()
    }

    /// Hands over all diagnostics, with real spans. One that begins by naming a word of its line
    /// gets its caret under that word.
    pub fn deliver(&mut self, preprocessor: &Preprocessor, diagnostics: &mut Diagnostics) {
        diagnostics.append(std::mem::take(&mut self.placed_reports));
        for report in self.reports.take() {
            let subject = report.message().split(' ').next().filter(|&word| word != "a");
            diagnostics.push(rebuilt(&report, report.severity(), |span| {
                let origin = carried_by(span);
                let line = preprocessor.origins().span(origin, preprocessor.names(), self.sources);
                subject.map_or(line, |word| Origins::narrow(line, word.as_bytes(), self.sources))
            }));
        }
    }
}
