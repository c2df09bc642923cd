//! A program whose every address is known, and whose fixups are waiting for the front end.

use tenon_object::Section;
use tenon_source::Diagnostic;

use crate::evaluate::{Context, Evaluator, Stage, number};
use crate::program::Program;
use crate::{Expr, Field, Fixup, Position, Site, Symbols, Value};

pub struct Assembly {
    pub symbols: Symbols,
    /// By [`SectionId::index`](crate::SectionId::index), with their bytes and pieces.
    pub sections: Vec<Section>,
    /// In source order, and then those of branches that leave their section.
    pub fixups: Vec<Fixup>,
    pub(crate) program: Program,
    pub(crate) evaluator: Evaluator,
}

impl Assembly {
    /// The value of `expr`. An undefined symbol is no error here: it is a term with no section.
    #[inline]
    pub fn value(&mut self, expr: Expr) -> Result<Value, Diagnostic> {
        let (symbols, program) = (&self.symbols, &self.program);
        self.evaluator.value(Context { symbols, program, stage: Stage::Placed }, expr)
    }

    /// The two sides of an expression that is no more than one less the other.
    #[inline]
    pub fn as_difference(&self, expr: Expr) -> Option<(Expr, Expr)> {
        self.program.as_difference(expr)
    }

    /// The value of an expression that must be absolute.
    pub fn number(&mut self, expr: Expr) -> Result<i64, Diagnostic> {
        let value = self.value(expr)?;
        let (symbols, program) = (&self.symbols, &self.program);
        number(Context { symbols, program, stage: Stage::Placed }, &value)
    }

    #[inline]
    pub fn site(&self, position: Position) -> Site {
        Site {
            section: self.program.fragment(position).section,
            address: self.program.address(position),
            offset: self.program.data_offset(position),
        }
    }

    /// The finished bytes from `site` on.
    #[inline]
    pub fn data(&mut self, site: Site) -> &mut [u8] {
        self.sections[site.section.index()].data.get_mut(site.offset..).unwrap_or_default()
    }

    /// Writes `value` into a field, or says that it does not fit.
    #[inline]
    pub fn patch(&mut self, site: Site, field: Field, value: i64) -> Result<(), Diagnostic> {
        field.check(value)?;
        match self.data(site).get_mut(..field.bytes()) {
            Some(data) => field.write(data, value),
            None if value == 0 => {}
            None => return Err(Diagnostic::error("this section can hold only zeros")),
        }
        Ok(())
    }
}
