//! Tells the dialect of a source from its statements.

use tenon_object::FloatEncoding;
use tenon_source::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Beck,
    SicTools,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Beck => "Beck",
            Dialect::SicTools => "SicTools",
        }
    }

    pub(super) fn float(self) -> FloatEncoding {
        match self {
            Dialect::Beck => FloatEncoding::Beck,
            Dialect::SicTools => FloatEncoding::SicTools,
        }
    }

    /// A help for an error that the other dialect would not give.
    pub(super) fn blame(self, other_way: &str) -> String {
        let other = if self == Dialect::Beck { "sictools" } else { "beck" };
        format!("this file is read in the {} dialect; --syntax {other} {other_way}", self.name())
    }
}

/// What has been seen, from the strongest sign to the weakest.
#[derive(Default)]
pub(super) struct Evidence {
    given: Option<Dialect>,
    /// A token that only SicTools has.
    pub only_sictools: bool,
    /// Something that SicTools rejects.
    pub only_beck: bool,
    /// The first of the things that SicTools' users do and the book does not.
    habit: Option<(Span, &'static str)>,
    /// The first thing that both accept and assemble differently.
    conflict: Option<(Span, &'static str)>,
    /// Which dialects some statement has been read in.
    assumed: [bool; 2],
}

impl Evidence {
    pub fn new(given: Option<Dialect>) -> Evidence {
        Evidence { given, ..Evidence::default() }
    }

    pub fn habit(&mut self, span: Span, what: &'static str) {
        self.habit.get_or_insert((span, what));
    }

    pub fn conflict(&mut self, span: Span, what: &'static str) {
        self.conflict.get_or_insert((span, what));
    }

    /// The dialect in which to read something that depends on it.
    pub fn assume(&mut self) -> Dialect {
        let dialect = self.verdict();
        self.assumed[dialect as usize] = true;
        dialect
    }

    pub fn verdict(&self) -> Dialect {
        let is_sictools = self.only_sictools || (!self.only_beck && self.habit.is_some());
        self.given.unwrap_or(if is_sictools { Dialect::SicTools } else { Dialect::Beck })
    }

    /// Whether something was read in a dialect other than the verdict.
    pub fn misled(&self) -> bool {
        self.assumed[1 - self.verdict() as usize]
    }

    /// A habit is too weak a sign on which to choose between different bytes.
    pub fn check_clear(&self) -> Result<(), Diagnostic> {
        let is_sure = self.given.is_some() || self.only_sictools || self.only_beck;
        let (false, Some(habit), Some(conflict)) = (is_sure, self.habit, self.conflict) else {
            return Ok(());
        };
        Err(Diagnostic::error(format!("the dialect of this file is not clear: {}", conflict.1))
            .at(conflict.0)
            .also(habit.0, format!("{} suggests SicTools", habit.1))
            .help("say which with --syntax beck or --syntax sictools"))
    }
}
