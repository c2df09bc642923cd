//! Assembles what has been printed, to find the lines that do not give what they stand for.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tenon_gas::{Host, Options};
use tenon_object::{Architecture, Module, Relocation, RelocationKind, Target};
use tenon_source::{Diagnostic, Text};

use crate::dis::{Assembled, ItemId, Nowhere, Plan, Printed};
use crate::relocations::ByAddress;

impl Host for Nowhere {
    fn include(&mut self, name: &Path) -> Result<(PathBuf, Text), Diagnostic> {
        Err(Diagnostic::error(format!("cannot find {}", name.display())))
    }

    fn print(&mut self, _: &[u8]) {}

    fn working_folder(&self) -> Vec<u8> {
        Vec::new()
    }
}

pub(in crate::dis) fn assemble(
    text: String,
    architecture: Architecture,
    keep_statements: bool,
) -> Assembled {
    let options = Options { keep_statements, ..Options::new(architecture) };
    Assembled::by(text, |file, sources, diagnostics| {
        let files = std::slice::from_ref(file);
        tenon_gas::assemble(files, &options, &mut Nowhere, sources, diagnostics)
    })
}

/// The items that are to be written more plainly, or a fault that lies in none of them.
pub(in crate::dis) fn wrong_items(plan: &Plan, printed: &Printed) -> Result<Vec<ItemId>, String> {
    let assembled = assemble(printed.text.clone(), plan.module.architecture, true);
    let refused = assembled.refused_items(printed);
    if !refused.is_empty() {
        return Ok(refused);
    }
    let made = assembled.module()?;
    let (mut resized, mut changed) = (Vec::new(), Vec::new());
    for section in &made.sections {
        let relocations = ByAddress::new(&section.relocations);
        for piece in &section.pieces {
            let Some((part, item)) = assembled.item_at(piece.span, printed) else { continue };
            let range = &plan.parts[part].items[item].range;
            let expected = described(plan.module, &plan.parts[part].relocations, range);
            if piece.data.len() != range.len() {
                resized.push((part, item));
            } else if section.data[piece.data.clone()]
                != plan.module.sections[part].data[range.clone()]
                || described(made, &relocations, &piece.data) != expected
            {
                changed.push((part, item));
            }
        }
    }
    // One line of the wrong size moves every label after it.
    match (resized.is_empty(), changed.is_empty()) {
        (false, _) => Ok(resized),
        (_, false) => Ok(changed),
        _ => lost_section(plan.module, made).map_or(Ok(Vec::new()), Err),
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
