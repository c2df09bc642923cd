//! For the sources that one reading cannot settle.
//!
//! A `default rel` that reaches back takes one more reading. Anything else takes whole passes, as in
//! NASM: the source is read until no label changes, and once more for the output and the diagnostics.

use tenon_core::Definition;
use tenon_nasm_macros::Preprocessor;
use tenon_source::Diagnostic;

use crate::assembler::{Addressing, Assembler, Stage, State};
use crate::floats::FloatOptions;
use crate::labels::mark;
use crate::layout::{LONGEST_SLOW_CHAIN, Patience};

/// Some errors go away as labels settle. After this many in one pass, the next is the last.
const MAX_EARLY_ERRORS: usize = 100_000;

impl<'a> Assembler<'a> {
    /// Follows the first reading.
    pub fn read_again_if_needed(mut self, preprocessor: &mut Preprocessor) -> Assembler<'a> {
        let (State { addressing, is_bounded, floats, .. }, lasting) = (self.state, &self.lasting);
        self.needs_passes |= (lasting.bound.was_used_early && is_bounded)
            || (lasting.floats.was_used_early && floats != FloatOptions::default());
        let reaches_back = lasting.addressing.was_used_early && addressing == Addressing::Relative;
        if reaches_back && !self.needs_passes {
            self = self.afresh();
            self.state.addressing = Addressing::Inherited;
            preprocessor.restart();
            self.read(preprocessor);
        }
        if self.needs_passes { self.afresh().read_in_passes(preprocessor) } else { self }
    }

    fn afresh(self) -> Assembler<'a> {
        Assembler::new(self.options, self.host, self.sources)
    }

    fn read_in_passes(mut self, preprocessor: &mut Preprocessor) -> Assembler<'a> {
        let (mut patience, mut passes, mut is_final) = (Patience::new(), 0, false);
        loop {
            (self.stage, self.is_final) = (Stage::Rereading, is_final);
            self.waiting.keeps_equates = passes >= LONGEST_SLOW_CHAIN && !is_final;
            preprocessor.restart();
            self.read(preprocessor);
            // The labels after the place where reading ended have no values to compare.
            if preprocessor.has_stopped() || self.reports.is_full() {
                return self;
            }
            let hastened = self.hasten_equates(preprocessor.names());
            let values: Vec<_> = self.builder.symbols.ids().map(|id| self.value_of(id)).collect();
            let before = |index: usize| self.labels.previous.get(index).copied().flatten();
            let changes = (0..values.len()).filter(|&index| values[index] != before(index)).count();
            let outcome = match (is_final, changes) {
                (true, 0) => return self,
                (true, _) => Err(Diagnostic::error("labels change their values in the last pass")),
                (false, _) => hastened.and_then(|()| patience.note(changes)),
            };
            if let Err(error) = outcome {
                self.reports.push(error);
                return self;
            }
            // The first pass never counts as one that changed nothing.
            is_final = (changes == 0 && passes > 0) || self.is_past_hope();
            passes += 1;
            self.labels.previous = values;
            self = self.for_next_pass();
        }
    }

    #[inline]
    pub fn is_past_hope(&self) -> bool {
        self.early_errors > MAX_EARLY_ERRORS
    }

    /// Forgets all but the names, which of them are global, and the settings that NASM keeps.
    fn for_next_pass(self) -> Assembler<'a> {
        let Assembler { options, host, sources, builder, words, mut labels, state, .. } = self;
        let mut symbols = builder.symbols;
        for symbol in symbols.ids() {
            symbols[symbol].definition = Definition::Undefined;
            symbols[symbol].marks &= mark::GLOBAL;
        }
        labels.defined.clear();
        let mut next = Assembler { words, labels, ..Assembler::new(options, host, sources) };
        next.builder.symbols = symbols;
        let State { addressing, is_bounded, floats, .. } = state;
        next.state = State { addressing, is_bounded, floats, ..next.state };
        next
    }
}
