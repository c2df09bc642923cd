//! Selection and encoding as separate steps, for a syntax whose preferences are not GNU as's.
//!
//! Such a front end says which kinds each operand may pass for, picks among the forms that fit,
//! writes the legacy prefixes in its own order, and has the rest written by [`encode_unprefixed`].

use tenon_core::Builder;
use tenon_source::{Diagnostic, Diagnostics, Span};

use crate::encode::Encoder;
use crate::form::flag;
use crate::select::{Choice, Request};
use crate::{Form, Instruction, Settings, mismatch};

/// The forms that take an instruction's operands.
pub struct Candidates<'a>(Request<'a>);

impl<'a> Candidates<'a> {
    #[inline]
    pub fn new(instruction: &'a Instruction, settings: &Settings) -> Candidates<'a> {
        Candidates(Request::new(instruction, settings))
    }

    /// The [`kind`](crate::form::kind)s that each operand passes for.
    #[inline]
    pub fn kinds_mut(&mut self) -> &mut [u64] {
        &mut self.0.kinds
    }

    /// The shortest come first.
    #[inline]
    pub fn all(&self) -> impl Iterator<Item = &'static Form> + Clone {
        self.0.fitting()
    }

    /// `first` or, if it has rivals of other sizes, the one of the mode's own size. Nothing if the
    /// operands leave the size open.
    #[inline]
    pub fn sized(&self, first: &'static Form, settings: &Settings) -> Option<&'static Form> {
        if !first.has(flag::RIVALLED) || self.0.suffix != 0 {
            return Some(first);
        }
        Some(self.0.choose_size(Choice::of(first), settings).ok()?.form)
    }

    /// Why there is none.
    pub fn mismatch(&self) -> Diagnostic {
        mismatch::explain(&self.0)
    }
}

/// Writes an instruction from its mandatory prefix on. It refuses only what cannot be encoded.
#[inline]
pub fn encode_unprefixed(
    instruction: &Instruction,
    form: &'static Form,
    settings: &Settings,
    builder: &mut Builder,
) -> Result<(), Diagnostic> {
    let (choice, warnings) = (Choice::of(form), &mut Diagnostics::default());
    Encoder::new(instruction, choice, settings, Span::default(), builder, warnings).unprefixed()
}

impl Choice {
    #[inline]
    fn of(form: &'static Form) -> Choice {
        Choice { form, size: 0, guessed: false, sized_by_prefix: false }
    }
}
