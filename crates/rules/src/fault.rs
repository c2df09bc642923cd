//! The ways in which an evaluation ends without a value.

use std::ops::RangeInclusive;

use tenon_source::{Diagnostic, Span};

use crate::Value;

/// A line is matched once, wherever it stands, so its spans count from its own start. No source
/// has offsets this high.
pub(crate) const IN_LINE: u32 = 1 << 31;

/// How many places an error shows besides its statement.
const MOST_SHOWN: usize = 3;

pub(crate) type Outcome<T = Value> = Result<T, Stop>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It needs something that has no value yet.
    Unknown,
    /// A type or an assertion rules it out. That is common, so the reason is given only on request.
    Failed(Option<Box<Fault>>),
    Error(Box<Fault>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    /// With no place of its own.
    pub error: Diagnostic,
    /// Where it arose, and then each call or instruction that led there.
    pub trail: Vec<Span>,
}

impl Fault {
    pub fn new(error: Diagnostic, span: Span) -> Box<Fault> {
        Box::new(Fault { error, trail: vec![span] })
    }

    /// Puts the caret in the user's statement, and shows the way from there to the cause.
    pub fn into_diagnostic(self, statement: Span) -> Diagnostic {
        let is_inside = |span: &Span| statement.to(*span) == statement;
        let (inside, mut outside): (Vec<_>, Vec<_>) = self.trail.into_iter().partition(is_inside);
        outside.dedup();
        let error = self.error.at(inside.first().copied().unwrap_or(statement));
        let notes = ["it fails here"].into_iter().chain(std::iter::repeat("by way of this"));
        let places = outside.into_iter().take(MOST_SHOWN).zip(notes);
        places.fold(error, |error, (span, note)| error.also(span, note))
    }
}

impl Stop {
    #[cold]
    pub fn error(message: impl Into<String>, span: Span) -> Stop {
        Stop::Error(Fault::new(Diagnostic::error(message), span))
    }

    /// An error that belongs to the statement as a whole.
    #[cold]
    pub fn unplaced(error: Diagnostic) -> Stop {
        Stop::Error(Box::new(Fault { error, trail: Vec::new() }))
    }

    /// Adds the call through which it came.
    pub fn through(mut self, span: Span) -> Stop {
        if let Stop::Error(fault) | Stop::Failed(Some(fault)) = &mut self {
            fault.trail.push(span);
        }
        self
    }

    /// Says where the line stands. Unless it is `verbatim` there, its parts have no places.
    pub fn in_line(mut self, line: Span, verbatim: bool) -> Stop {
        if let Stop::Error(fault) | Stop::Failed(Some(fault)) = &mut self {
            for span in fault.trail.iter_mut().filter(|span| span.start >= IN_LINE) {
                let [start, end] = [span.start, span.end].map(|at| line.start + (at - IN_LINE));
                *span = if verbatim { Span { start, end } } else { line };
            }
        }
        self.through(line)
    }
}

/// Says what is wrong if a function or a procedure is not given as many arguments as it takes.
#[inline]
pub(crate) fn check_count(
    callee: &str,
    given: usize,
    wanted: RangeInclusive<usize>,
) -> Result<(), String> {
    let wanted = match wanted.into_inner() {
        (least, most) if (least..=most).contains(&given) => return Ok(()),
        (1, 1) => "1 argument".to_owned(),
        (least, most) if least == most => format!("{most} arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Err(format!("{callee} takes {wanted}, not {given}"))
}
