//! The assembler, for the textbook's dialect and for SicTools'.
//!
//! A [`Reader`] takes the source a line at a time and tells the core what it finds. A control
//! section is a section with a scope of names, and a program block is a subsection. After layout,
//! `resolve` chooses each instruction's addressing mode, which is the textbook's second pass.

mod addressing;
mod constant;
mod cursor;
mod dialect;
mod directive;
mod expression;
mod fields;
mod instruction;
mod keyword;
mod listing;
mod literal;
mod module;
mod pieces;
mod reader;
mod resolve;

use tenon_object::Module;
use tenon_source::{Diagnostics, SourceFile};

use crate::Model;
pub use dialect::Dialect;
use dialect::Evidence;
pub use fields::evidence;
use reader::Reader;
use resolve::Resolver;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub model: Model,
    /// Without it, the statements tell.
    pub dialect: Option<Dialect>,
    /// Constants that every section knows.
    pub definitions: &'a [(&'a str, i32)],
    pub listing: bool,
    /// Whether the module has its local symbols too, and a piece for every statement.
    pub keep_symbols: bool,
}

#[derive(Debug)]
pub struct Assembled {
    pub module: Module,
    pub dialect: Dialect,
    pub listing: Option<String>,
}

/// Gives nothing if the source has an error.
pub fn assemble(
    file: &SourceFile,
    options: Options,
    diagnostics: &mut Diagnostics,
) -> Option<Assembled> {
    let mut own = Diagnostics::default();
    let assembled = assemble_alone(file, options, &mut own).filter(|_| !own.has_errors());
    diagnostics.append(own);
    assembled
}

fn assemble_alone(
    file: &SourceFile,
    options: Options,
    diagnostics: &mut Diagnostics,
) -> Option<Assembled> {
    let (mut reader, dialect) = read_in_its_dialect(file, options);
    *diagnostics = std::mem::take(&mut reader.diagnostics);
    if reader.gave_up {
        return None;
    }
    diagnostics.report(reader.evidence.check_clear())?;
    let Reader { builder, notes, .. } = reader;
    let assembly = builder.finish(diagnostics)?;
    let mut resolver = Resolver::new(assembly, &notes, dialect, options, diagnostics);
    resolver.resolve();
    let listing = options.listing.then(|| listing::write(&mut resolver, file));
    Some(Assembled { module: resolver.into_module(), dialect, listing })
}

/// Few statements read differently in the two dialects, and the last line may be the one that
/// tells. So the source is read on the evidence so far, and again only if that misled.
fn read_in_its_dialect<'a>(file: &'a SourceFile, options: Options<'a>) -> (Reader<'a>, Dialect) {
    let given = options.dialect.or((options.model == Model::Sic).then_some(Dialect::Beck));
    let reader = Reader::read(file, options, Evidence::new(given));
    let dialect = reader.evidence.verdict();
    if reader.evidence.misled() && reader.evidence.check_clear().is_ok() {
        return (Reader::read(file, options, Evidence::new(Some(dialect))), dialect);
    }
    (reader, dialect)
}
