//! Assembles what has been printed, to find the lines that do not give what they stand for.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_gas::{Host, Options};
use tenon_object::{Architecture, Module, Relocation, RelocationKind, Target};
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Sources, Span, Text};

use super::Plan;
use super::print::{ItemId, Printed};
use crate::relocations::ByAddress;

pub(super) struct Assembled {
    pub module: Option<Module>,
    /// Errors and warnings.
    pub complaints: Vec<Diagnostic>,
    file: Option<Arc<SourceFile>>,
}

/// A disassembly includes nothing and prints nothing.
struct Nowhere;

impl Host for Nowhere {
    fn include(&mut self, name: &Path) -> Result<(PathBuf, Text), Diagnostic> {
        Err(Diagnostic::error(format!("cannot find {}", name.display())))
    }

    fn print(&mut self, _: &[u8]) {}

    fn working_folder(&self) -> Vec<u8> {
        Vec::new()
    }
}

pub(super) fn assemble(
    text: String,
    architecture: Architecture,
    keep_statements: bool,
) -> Assembled {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = diagnostics.report(sources.add("", Text::exact(text), Origin::Input));
    let options = Options { keep_statements, ..Options::new(architecture) };
    let module = tenon_gas::assemble(
        file.as_slice(),
        &options,
        &mut Nowhere,
        &mut sources,
        &mut diagnostics,
    );
    Assembled { module, complaints: diagnostics.take(), file }
}

/// The items that are to be written more plainly, or a fault that lies in none of them.
pub(super) fn wrong_items(plan: &Plan, printed: &Printed) -> Result<Vec<ItemId>, String> {
    let Assembled { module, complaints, file } =
        assemble(printed.text.clone(), plan.module.architecture, true);
    let item_at = |span: Span| {
        let at = file.as_ref()?.range(span).start;
        let statements = &printed.statements;
        let (range, id) =
            statements.get(statements.partition_point(|(range, _)| range.end <= at))?;
        range.contains(&at).then_some(*id)
    };
    let mut refused: Vec<_> = complaints.iter().filter_map(|said| item_at(said.span()?)).collect();
    refused.dedup();
    let made = match module {
        _ if !refused.is_empty() => return Ok(refused),
        None => {
            return Err(complaints
                .last()
                .map(|said| said.message().to_owned())
                .unwrap_or_default());
        }
        Some(made) => made,
    };
    let (mut resized, mut changed) = (Vec::new(), Vec::new());
    for section in &made.sections {
        let relocations = ByAddress::new(&section.relocations);
        for piece in &section.pieces {
            let Some((part, item)) = item_at(piece.span) else { continue };
            let range = &plan.parts[part].items[item].range;
            let expected = described(plan.module, &plan.parts[part].relocations, range);
            if piece.data.len() != range.len() {
                resized.push((part, item));
            } else if section.data[piece.data.clone()]
                != plan.module.sections[part].data[range.clone()]
                || described(&made, &relocations, &piece.data) != expected
            {
                changed.push((part, item));
            }
        }
    }
    // One line of the wrong size moves every label after it.
    match (resized.is_empty(), changed.is_empty()) {
        (false, _) => Ok(resized),
        (_, false) => Ok(changed),
        _ => lost_section(plan.module, &made).map_or(Ok(Vec::new()), Err),
    }
}

/// A relocation in terms that do not depend on how a module numbers things: its place in its
/// item, its kind, whether its target is a section, that target's name, and its addend.
type Described<'a> = (u64, RelocationKind, bool, &'a [u8], i64);

fn described<'a>(
    module: &'a Module,
    relocations: &ByAddress,
    range: &Range<usize>,
) -> Vec<Described<'a>> {
    let describe = |&Relocation { address, kind, target, addend }: &Relocation| {
        let (is_section, name) = match target {
            Target::None => (false, &[][..]),
            Target::Section(index) => (true, &module.sections[index as usize].name[..]),
            Target::Symbol(index) => (false, &module.symbols[index as usize].name[..]),
        };
        (address - range.start as u64, kind, is_section, name, addend)
    };
    relocations.within(range.clone()).iter().map(describe).collect()
}

fn lost_section(original: &Module, made: &Module) -> Option<String> {
    let made: foldhash::HashSet<_> =
        made.sections.iter().map(|section| (&section.name, section.size, &section.data)).collect();
    let mut sections = original.sections.iter();
    let lost =
        sections.find(|section| !made.contains(&(&section.name, section.size, &section.data)))?;
    Some(format!("{} comes out otherwise", tenon_source::shown(&lost.name)))
}
