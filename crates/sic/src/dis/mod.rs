//! From an object file back to source that gives the same bytes and the same relocations.
//!
//! `memory` gathers what the records say of each address, `code` tells instructions from data, and
//! `print` writes them with a label for each address that something refers to.

mod code;
mod memory;
mod print;

use tenon_object::{FloatEncoding, Module, Section, Target};
use tenon_source::{Diagnostic, Diagnostics, Origin, Sources, Text, shown};

use crate::{Dialect, Model, Options, assemble};
use code::Code;
use memory::Memory;
use print::Printer;

/// Gives nothing if no source can say what the module holds.
pub fn disassemble(module: &Module, diagnostics: &mut Diagnostics) -> Option<Vec<u8>> {
    diagnostics.report(check_extents(module))?;
    let memories: Vec<_> = module.sections.iter().map(Memory::new).collect();
    let codes: Vec<_> = memories.iter().map(Code::find).collect();
    let mut printer = Printer::new(module, dialect(module, &codes));
    for (memory, code) in memories.iter().zip(&codes) {
        printer.section(memory, code, diagnostics);
    }
    let source = printer.end();
    diagnostics.report(check_round_trip(&source, &memories))?;
    Some(source)
}

fn check_extents(module: &Module) -> Result<(), Diagnostic> {
    for (index, section) in module.sections.iter().enumerate() {
        let fault = if section.origin + section.size > Model::Xe.memory() {
            "reaches past the end of memory"
        } else if index > 0 && section.origin != 0 {
            "does not start at 0, and a CSECT always does"
        } else {
            continue;
        };
        let message = format!("no source gives {}: it {fault}", shown(&section.name));
        return Err(Diagnostic::error(message).at(section.sic.span));
    }
    Ok(())
}

/// The book's, unless the object has what only SicTools' dialect gives.
fn dialect(module: &Module, codes: &[Code]) -> Dialect {
    let is_movable = |section: &Section| {
        let mut targets = section.relocations.iter().map(|relocation| relocation.target);
        section.origin != 0 && targets.any(|target| matches!(target, Target::Section(_)))
    };
    let has_beck_float = module.sections.iter().any(|it| it.sic.float == Some(FloatEncoding::Beck));
    let has_other_float = !has_beck_float && codes.iter().any(Code::uses_float);
    let is_sictools = has_other_float || module.sections.iter().any(is_movable);
    if is_sictools { Dialect::SicTools } else { Dialect::Beck }
}

/// An object file may hold names that no source can, so the result is assembled before it is given.
fn check_round_trip(source: &[u8], memories: &[Memory]) -> Result<(), Diagnostic> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = sources.add("source", Text::exact(source.to_vec()), Origin::Input)?;
    let made = assemble(&file, Options::default(), &mut sources, &mut diagnostics);
    let is_same = |sections: &[Section]| {
        let bytes = sections.iter().map(|section| Memory::new(section).bytes);
        bytes.eq(memories.iter().map(|memory| memory.bytes.clone()))
    };
    if made.is_some_and(|made| is_same(&made.module.sections)) {
        return Ok(());
    }
    let error = Diagnostic::error("no source gives this object file");
    Err(diagnostics.take().first().map_or(error.clone(), |cause| error.help(cause.message())))
}
