//! Lays out, in one walk, a section whose sizes depend on nothing that can still move.
//!
//! Debug information holds LEB128s by the hundred thousand, each the distance between two labels in
//! code that has its addresses by then. Those labels lie all over memory, so each value is worked
//! out once, and kept in place of its expression.

use crate::evaluate::{Context, Evaluator, Stage};
use crate::fragment::{Item, Subsection};
use crate::layout::{MAX_SIZE, padding};
use crate::program::Program;
use crate::{Builder, Expr, SectionId, Tail, leb128};

impl Builder {
    /// Settles each section that needs no sweeps. Nothing may be added to any section afterwards.
    pub(crate) fn place_plain_sections(&mut self) {
        for section in self.sections() {
            if !self.program.sections[section.index()].settled && self.fold_sizes(section) {
                place(section, &self.subsections, &mut self.program);
            }
        }
    }

    /// Makes the section's LEB128s constants, and says whether all its sizes are known then.
    fn fold_sizes(&mut self, section: SectionId) -> bool {
        let (symbols, program) = (&self.symbols, &self.program);
        let context = Context { symbols, program, stage: Stage::Placed };
        let mut evaluator = Evaluator::default();
        let mut is_known = |item: &mut Item| {
            let Tail::Leb128 { value, .. } = &mut item.tail else {
                return size(&item.tail, 0).is_some();
            };
            let number = evaluator.value(context, *value).ok().and_then(|it| it.as_absolute());
            let number = number.filter(|_| !evaluator.read_unsettled);
            number.map(|number| *value = Expr::constant(number)).is_some()
        };
        let mut parts = program.sections[section.index()].subsections.values();
        parts.all(|part| self.subsections[part.index()].items.iter_mut().all(&mut is_known))
    }
}

/// Leaves a section that is too long unsettled, for the sweeps to find the fault.
fn place(section: SectionId, subsections: &[Subsection], program: &mut Program) -> Option<()> {
    let Program { fragments, sections, .. } = program;
    let (state, mut offset) = (&mut sections[section.index()], 0);
    for part in state.subsections.values().map(|part| &subsections[part.index()]) {
        fragments[part.first.index()].offset = offset;
        let mut passed = 0;
        for item in &part.items {
            let next = &mut fragments[item.next.index()];
            offset += i64::from(next.start - passed);
            offset += size(&item.tail, offset).filter(|&size| size < MAX_SIZE - offset)?;
            (next.offset, passed) = (offset, next.start);
        }
        offset += part.bytes.len() as i64 - i64::from(passed);
    }
    (state.size, state.settled) = (offset, true);
    Some(())
}

#[inline]
fn size(tail: &Tail, offset: i64) -> Option<i64> {
    match *tail {
        Tail::Leb128 { value, signed } => Some(leb128::size(value.as_constant()?, signed) as i64),
        Tail::Align { power, most, .. } => Some(padding(offset, power, most)),
        Tail::Space { size, .. } => size.as_constant().filter(|&size| size >= 0),
        _ => None,
    }
}
