//! The table of section names and exports, which the textbook calls ESTAB.

use std::collections::HashMap;

use tenon_object::records::UNNAMED;
use tenon_object::{Home, Symbol};
use tenon_source::{Diagnostic, Diagnostics, Span, nearest, shown};

use crate::place::Placed;

#[derive(Clone, Copy)]
struct External<'a> {
    address: u64,
    section: &'a [u8],
    span: Span,
}

#[derive(Default)]
pub(crate) struct Externals<'a>(HashMap<&'a [u8], External<'a>>);

impl<'a> Externals<'a> {
    pub fn collect(sections: &[Placed<'a>], diagnostics: &mut Diagnostics) -> Externals<'a> {
        let mut externals = Externals::default();
        for placed in sections {
            let section = &placed.section.name[..];
            let mut is_named = section != UNNAMED;
            for export in &placed.section.sic.exports {
                let symbol = &placed.module.symbols[export.symbol as usize];
                // A section may export a label of its own name, which then stands for that label.
                is_named &= symbol.name != section;
                let (address, span) = (placed.moved(symbol.value), export.span);
                diagnostics
                    .report(externals.add(&symbol.name, External { address, section, span }));
            }
            if is_named {
                let (address, span) = (placed.address, placed.section.sic.span);
                diagnostics.report(externals.add(section, External { address, section, span }));
            }
        }
        externals
    }

    fn add(&mut self, name: &'a [u8], new: External<'a>) -> Result<(), Diagnostic> {
        let Some(old) = self.0.insert(name, new) else { return Ok(()) };
        let [name, first, second] = [name, old.section, new.section].map(shown);
        Err(Diagnostic::error(format!("{name} is defined twice, in {first} and in {second}"))
            .at(new.span)
            .also(old.span, "first defined here"))
    }

    pub fn address(&self, name: &[u8]) -> Option<u64> {
        self.0.get(name).map(|external| external.address)
    }

    /// The error for a name that `user` needs and no section gives.
    #[cold]
    pub fn undefined(&self, name: &[u8], user: &Placed, sections: &[Placed]) -> Diagnostic {
        let (text, user) = (shown(name), shown(&user.section.name));
        let error = Diagnostic::error(format!("{text} is not defined, and {user} refers to it"));
        if let Some(guess) = nearest(name, self.0.keys().copied()) {
            return error.did_you_mean(Some(guess));
        }
        let has_label = |placed: &&Placed| {
            let is_it = |symbol: &Symbol| symbol.name == name && symbol.home != Home::Undefined;
            placed.index == 0 && placed.module.symbols.iter().any(is_it)
        };
        error.help(match sections.iter().find(has_label) {
            Some(_) => format!("add EXTDEF {text} to the section that has this label"),
            None => format!("give the file that has EXTDEF {text} too"),
        })
    }
}
