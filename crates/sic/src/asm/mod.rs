//! The assembler, for the textbook's dialect and for SicTools'.
//!
//! A [`Reader`] takes the source a line at a time and tells the core what it finds. A control
//! section is a section with a scope of names, and a program block is a subsection. After layout,
//! `resolve` chooses each instruction's addressing mode, which is the textbook's second pass.
//! Macros are expanded before all that.

mod addressing;
mod constant;
mod cursor;
mod dialect;
mod directive;
mod explain;
mod expression;
mod fields;
mod instruction;
mod keyword;
mod listing;
mod literal;
mod macros;
mod module;
mod one_pass;
mod pieces;
mod reader;
mod resolve;
mod rows;
mod survey;
mod trace;

use std::sync::Arc;

use tenon_core::Explanation;
use tenon_object::Module;
use tenon_source::{Diagnostics, SourceFile, Sources};

use crate::Model;
pub use dialect::Dialect;
use dialect::Evidence;
pub use fields::evidence;
pub(crate) use listing::hexadecimal;
use macros::Expanded;
use reader::Reader;
use resolve::Resolver;
pub use survey::{survey, vocabulary};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub model: Model,
    /// Without it, the statements tell.
    pub dialect: Option<Dialect>,
    /// Constants that every section knows.
    pub definitions: &'a [(&'a str, i32)],
    /// Whether forward references go out as zeros, and later pieces patch them.
    pub one_pass: bool,
    pub listing: bool,
    pub explanation: bool,
    /// Whether the explanation has its encodings too, which take several times the room of its text.
    pub encodings: bool,
    /// Whether the module has its local symbols too, and a piece for every statement.
    pub keep_symbols: bool,
}

#[derive(Debug)]
pub struct Assembled {
    pub module: Module,
    pub dialect: Dialect,
    pub listing: Option<String>,
    pub explanation: Option<Explanation>,
}

/// Gives nothing if the source has an error. The expansions of its macros are added to `sources`.
pub fn assemble(
    file: &Arc<SourceFile>,
    options: Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Assembled> {
    let mut own = Diagnostics::default();
    let assembled = expand_and_assemble(file, options, sources, &mut own);
    let assembled = assembled.filter(|_| !own.has_errors());
    diagnostics.append(own);
    assembled
}

/// Runs the macro processor alone. Its result need not be a program that assembles.
pub fn expand(
    file: &Arc<SourceFile>,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    macros::expand(file, sources, diagnostics).map(|expanded| expanded.text())
}

/// Few sources have macros, so the macro processor runs only once the reader has met one.
fn expand_and_assemble(
    file: &Arc<SourceFile>,
    options: Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Assembled> {
    let plain = Expanded::plain(file);
    let (reader, dialect) = read_in_its_dialect(&plain, options);
    if !reader.met_macro {
        return finish(reader, dialect, options, sources, diagnostics);
    }
    let expanded = macros::expand(file, sources, diagnostics)?;
    let (reader, dialect) = read_in_its_dialect(&expanded, options);
    finish(reader, dialect, options, sources, diagnostics)
}

/// Few statements read differently in the two dialects, and the last line may be the one that
/// tells. So the source is read on the evidence so far, and again only if that misled.
fn read_in_its_dialect<'a>(source: &'a Expanded, options: Options<'a>) -> (Reader<'a>, Dialect) {
    let given = options.dialect.or((options.model == Model::Sic).then_some(Dialect::Beck));
    let reader = Reader::read(source, options, Evidence::new(given));
    let dialect = match reader.evidence.check_clear() {
        Ok(()) if reader.evidence.misled() && !reader.met_macro => reader.evidence.verdict(),
        // One pass is the book's, which settles a doubt.
        Err(_) if options.one_pass => Dialect::Beck,
        _ => {
            let dialect = reader.evidence.verdict();
            return (reader, dialect);
        }
    };
    (Reader::read(source, options, Evidence::new(Some(dialect))), dialect)
}

fn finish(
    reader: Reader,
    dialect: Dialect,
    options: Options,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Assembled> {
    diagnostics.append(reader.diagnostics);
    if reader.gave_up {
        return None;
    }
    diagnostics.report(reader.evidence.check_clear())?;
    let Reader { builder, notes, source, .. } = reader;
    let assembly = builder.finish(diagnostics)?;
    let mut resolver = Resolver::new(assembly, &notes, dialect, options, diagnostics);
    resolver.resolve();
    let trace = notes.trace.as_deref();
    let patches = trace.filter(|_| options.one_pass).map(|trace| resolver.one_pass(trace));
    let is_sound = !resolver.diagnostics.has_errors();
    let listing =
        (is_sound && options.listing).then(|| listing::write(&mut resolver, source, sources));
    let explanation = (trace.filter(|_| is_sound && options.explanation))
        .map(|trace| explain::write(&mut resolver, trace, patches.as_deref(), source, sources));
    let mut module = resolver.into_module();
    if let Some(patches) = patches.filter(|_| is_sound) {
        diagnostics.report(one_pass::reorder(&mut module.sections, &patches))?;
    }
    Some(Assembled { module, dialect, listing, explanation })
}
