//! From a module to source that assembles to it.
//!
//! x86 has many encodings that one spelling cannot tell apart, and the rules by which an operand
//! becomes a relocation are intricate. Nothing here repeats those rules: the assembler is asked.
//! Each distinct instruction is tried by itself until a spelling gives its bytes. Then the whole
//! text is assembled, and any line that came out otherwise is written more plainly.

#[macro_use]
mod source;

mod data;
mod gnu;
mod items;
mod names;
mod nasm;
mod spelling;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tenon_object::{Architecture, ElfSection, Module, Section};
use tenon_source::{Diagnostic, Diagnostics};
use tenon_x86::Mode;

use crate::relocations::Types;
use crate::usual_mode;
use items::{Item, Kind, Part};
use names::Names;
use source::{Assembled, ItemId, Nowhere, Printed};
use spelling::Speller;
pub use spelling::formatter;

/// How many times lines are mended one by one, before all that name an address are given up.
const MOST_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    /// As GNU as takes it.
    Intel,
    Nasm,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub syntax: Syntax,
    /// Whether the module is one from [`flat_module`].
    pub is_flat: bool,
    /// How to read code, if not as the module's architecture usually does.
    pub mode: Option<Mode>,
}

/// Gives the items that are to be written more plainly, or a fault that lies in none of them.
type Check = fn(&Plan, &Printed) -> Result<Vec<ItemId>, String>;

/// A module and all that has been decided about its text.
struct Plan<'a> {
    module: &'a Module,
    style: Style,
    mode: Mode,
    types: Types,
    /// One for each section.
    parts: Vec<Part>,
    names: Names,
}

/// What stands between one label and the next, or less.
enum Stretch<'a> {
    Item(ItemId, &'a Item),
    /// Plain bytes. The last stretch of a section has none, and holds the labels at its end.
    Plain(Range<usize>),
}

impl Plan<'_> {
    /// The contents of a section, in order, each with the offset whose labels go before it.
    fn contents(&self, section: usize) -> impl Iterator<Item = (usize, Stretch<'_>)> {
        let (names, size) =
            (&self.names.sections[section], self.module.sections[section].size as usize);
        let stretches =
            self.parts[section].items.iter().enumerate().flat_map(move |(number, item)| {
                let is_plain = matches!(item.kind, Kind::Data);
                let whole = (!is_plain)
                    .then_some((item.range.start, Stretch::Item((section, number), item)));
                let runs = is_plain.then(|| names.runs(&item.range)).into_iter().flatten();
                runs.map(|run| (run.start, Stretch::Plain(run))).chain(whole)
            });
        stretches.chain([(size, Stretch::Plain(size..size))])
    }
}

/// The bytes of a flat binary, as the one section of a module.
pub fn flat_module(bytes: &[u8], mode: Mode, origin: u64) -> Module {
    use object::elf::{SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS};
    let sh_flags = (SHF_ALLOC | SHF_EXECINSTR).0;
    let text = Section {
        name: b".text".to_vec(),
        origin,
        size: bytes.len() as u64,
        data: bytes.to_vec(),
        elf: ElfSection { sh_type: SHT_PROGBITS.0, sh_flags, ..ElfSection::default() },
        ..Section::default()
    };
    let architecture = if mode == Mode::Bits64 { Architecture::X86_64 } else { Architecture::X86 };
    Module { architecture, sections: vec![text], symbols: Vec::new() }
}

/// Warns if the module holds something that no source can say.
pub fn disassemble(module: &Module, style: Style, diagnostics: &mut Diagnostics) -> String {
    let mode = style.mode.unwrap_or(usual_mode(module.architecture));
    let types = Types::new(module.architecture);
    let mut speller = Speller::new(module.architecture, mode, style.syntax);
    let mut parts = items::divide(module, &types, &mut speller);
    let names = Names::new(module, &mut parts, style.syntax);
    let mut plan = Plan { module, style, mode, types, parts, names };
    let (print, wrong_items): (fn(&Plan) -> Printed, Check) = match style.syntax {
        Syntax::Nasm => (nasm::print::print, nasm::check::wrong_items),
        _ => (gnu::print::print, gnu::check::wrong_items),
    };
    for round in 0.. {
        let printed = print(&plan);
        match wrong_items(&plan, &printed) {
            Ok(wrong) if wrong.is_empty() => return printed.text,
            Ok(wrong) if round < MOST_ROUNDS => {
                wrong.into_iter().for_each(|(part, item)| plan.parts[part].items[item].simplify())
            }
            Ok(_) => (plan.parts.iter_mut().flat_map(|part| &mut part.items))
                .filter(|item| !item.holes.is_empty() || round > MOST_ROUNDS)
                .for_each(|item| item.is_bytes = true),
            Err(fault) => {
                let message = format!("this source will not give the same object: {fault}");
                diagnostics.push(Diagnostic::warning(message));
                return printed.text;
            }
        }
    }
    unreachable!("once every item is plain bytes, none can be wrong")
}
