//! What an expression comes to: a constant and the symbols that only a linker can place.

use smallvec::SmallVec;
use tenon_source::Diagnostic;

use crate::ids::{FragmentId, SectionId, SymbolId};

/// More unpaired terms than any object format or person has a use for.
const MAX_TERMS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// The number that results if every section stays at its origin and every external is 0.
    pub constant: i64,
    /// In the expression's order. An added and a subtracted label of one section have cancelled.
    pub terms: SmallVec<[Term; 1]>,
}

/// A symbol that is added to a value or subtracted from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub symbol: SymbolId,
    pub negative: bool,
    pub(crate) anchor: Anchor,
}

/// What a term moves with. Two terms with the same anchor are a known distance apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    External(SymbolId),
    Section(SectionId),
    /// Before layout: the stretch of fixed size that begins with this fragment.
    Run(FragmentId),
}

impl Term {
    /// The section that defines the symbol, or `None` if it is external.
    #[inline]
    pub fn section(&self) -> Option<SectionId> {
        match self.anchor {
            Anchor::Section(section) => Some(section),
            _ => None,
        }
    }
}

/// The textbook's kinds of expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Absolute,
    /// One added label.
    Relative(SectionId),
    /// A sum with at least one external symbol.
    External,
    /// Labels left over that make no address, as in `A+B` or `100-A`.
    Illegal,
}

impl Value {
    #[inline]
    pub fn absolute(constant: i64) -> Value {
        Value { constant, terms: SmallVec::new() }
    }

    #[inline]
    pub(crate) fn of_symbol(symbol: SymbolId, anchor: Anchor, constant: i64) -> Value {
        Value { constant, terms: SmallVec::from_buf([Term { symbol, negative: false, anchor }]) }
    }

    #[inline]
    pub fn as_absolute(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The term of a value that is one added symbol and a constant.
    #[inline]
    pub fn as_single(&self) -> Option<Term> {
        match *self.terms {
            [term] if !term.negative => Some(term),
            _ => None,
        }
    }

    pub fn class(&self) -> Class {
        if self.terms.is_empty() {
            Class::Absolute
        } else if self.terms.iter().any(|term| term.section().is_none()) {
            Class::External
        } else {
            self.as_single().and_then(|term| term.section()).map_or(Class::Illegal, Class::Relative)
        }
    }

    pub(crate) fn negated(mut self) -> Value {
        self.constant = self.constant.wrapping_neg();
        self.terms.iter_mut().for_each(|term| term.negative = !term.negative);
        self
    }

    pub(crate) fn sum(mut self, other: Value) -> Result<Value, Diagnostic> {
        self.constant = self.constant.wrapping_add(other.constant);
        for term in other.terms {
            let pairs = |held: &Term| held.anchor == term.anchor && held.negative != term.negative;
            match self.terms.iter().rposition(pairs) {
                Some(partner) => drop(self.terms.remove(partner)),
                None => self.terms.push(term),
            }
        }
        if self.terms.len() > MAX_TERMS {
            let message = format!("the expression has more than {MAX_TERMS} unpaired symbols");
            return Err(Diagnostic::error(message));
        }
        Ok(self)
    }
}
