//! Mach-O's `subsections_via_symbols`: each declared label begins a part that the linker may move.
//!
//! Offsets still count from the start of the section, but each part has a symbol of its own for that
//! start. So addresses in two parts do not cancel, just as those in two sections do not. No jump is
//! made short, and as that holds for the lines before the directive too, it takes whole passes.

use tenon_core::{Definition, Expr, SymbolId};

use crate::Outcome;
use crate::assembler::{Assembler, Stage, index_of};
use crate::expression::Number;
use crate::labels::mark;

impl Assembler<'_> {
    /// Follows a pragma that may have asked for subsections.
    pub fn note_subsections(&mut self) -> Outcome {
        if !self.backend.has_subsections() {
            return Ok(());
        }
        if self.stage == Stage::Reading {
            return Err(self.ask_for_passes());
        }
        self.labels.subsections.get_or_insert_default();
        Ok(())
    }

    /// What a label stands for that is defined here.
    #[cold]
    pub fn place_in_subsection(&mut self, label: SymbolId) -> Outcome<Definition> {
        self.take_place()?;
        let (mut section, symbols) = (self.current_section()?, &mut self.builder.symbols);
        if let Some(anchors) = &mut self.labels.subsections
            && symbols[label].marks & mark::DECLARED != 0
        {
            let span = symbols[label].span;
            let anchor = *anchors.entry(label).or_insert_with(|| symbols.unlisted(b"", span));
            // Each anchor is defined by the section's own, so that no chain of them grows.
            let definition = match symbols[section.start].definition {
                Definition::Label(_) => Definition::Equate(Expr::symbol(section.start)),
                equate => equate,
            };
            (symbols[anchor].definition, section.start) = (definition, anchor);
            (self.sections[index_of(section.id)], self.section) = (section, Some(section));
        }
        let offset = self.builder.offset(self.builder.position());
        Ok(Definition::Equate(Expr::symbol(section.start).plus(offset)))
    }

    #[inline]
    pub fn is_in_other_subsection(&self, number: Number) -> bool {
        self.labels.subsections.is_some() && number.anchor != self.section.map(|it| it.start)
    }
}
