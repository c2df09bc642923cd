//! The table of section names and exports, which the textbook calls ESTAB.

use std::collections::{HashMap, HashSet};

use tenon_object::records::UNNAMED;
use tenon_object::{Home, Symbol, Target};
use tenon_source::{Diagnostic, Diagnostics, Span, nearest, shown};

use crate::place::Placed;

/// How many sections an error names as searched.
const MOST_NAMED: usize = 8;

#[derive(Clone, Copy)]
struct External<'a> {
    address: u64,
    section: &'a [u8],
    /// The section's place in the order of loading.
    owner: usize,
    span: Span,
}

#[derive(Default)]
pub(crate) struct Externals<'a>(HashMap<&'a [u8], External<'a>>);

impl<'a> Externals<'a> {
    pub fn collect(sections: &[Placed<'a>], diagnostics: &mut Diagnostics) -> Externals<'a> {
        let mut externals = Externals::default();
        for (owner, placed) in sections.iter().enumerate() {
            let section = &placed.section.name[..];
            let mut is_named = section != UNNAMED;
            for export in &placed.section.sic.exports {
                let symbol = &placed.module.symbols[export.symbol as usize];
                // A section may export a label of its own name, which then stands for that label.
                is_named &= symbol.name != section;
                let (address, span) = (placed.moved(symbol.value), export.span);
                diagnostics.report(
                    externals.add(&symbol.name, External { address, section, owner, span }),
                );
            }
            if is_named {
                let (address, span) = (placed.address, placed.section.sic.span);
                diagnostics
                    .report(externals.add(section, External { address, section, owner, span }));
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

    pub fn owner(&self, name: &[u8]) -> Option<usize> {
        self.0.get(name).map(|external| external.owner)
    }

    /// An import that nothing uses need not be defined.
    pub fn report_undefined(&self, user: &Placed, all: &[Placed], diagnostics: &mut Diagnostics) {
        let name = |symbol: u32| &user.module.symbols[symbol as usize].name;
        let imports = user.section.sic.imports.iter();
        let mut missing = imports.filter(|it| self.address(name(it.symbol)).is_none()).peekable();
        if missing.peek().is_none() {
            return;
        }
        let used: HashSet<_> = user.section.relocations.iter().map(|it| it.target).collect();
        for import in missing.filter(|import| used.contains(&Target::Symbol(import.symbol))) {
            if !diagnostics.is_full() {
                diagnostics.push(self.undefined(name(import.symbol), user, all).at(import.span));
            }
        }
    }

    /// Names the section that needs `name`, and the one that might have given it.
    #[cold]
    fn undefined(&self, name: &[u8], user: &Placed, all: &[Placed]) -> Diagnostic {
        let (text, user) = (shown(name), shown(&user.section.name));
        let error = Diagnostic::error(format!("{text} is not defined, and {user} refers to it"));
        let holder = all.iter().filter(|placed| placed.index == 0).find_map(|placed| {
            placed.module.symbols.iter().find_map(|symbol: &Symbol| match symbol.home {
                Home::Section(index) if symbol.name == name => {
                    Some(&placed.module.sections[index as usize])
                }
                _ => None,
            })
        });
        if let Some(section) = holder {
            let holder = shown(&section.name);
            return error
                .also(
                    section.sic.span,
                    format!("{holder} has such a label, but keeps it to itself"),
                )
                .help(format!("add EXTDEF {text} to {holder}"));
        }
        let guess = nearest(name, self.0.keys().copied());
        if let Some(near) = guess.as_ref().and_then(|guess| self.0.get(guess.as_bytes())) {
            let note = format!("{} defines this", shown(near.section));
            return error.also(near.span, note).did_you_mean(guess);
        }
        // A stand-in for a missing routine comes from no file.
        let real = all.iter().filter(|placed| placed.section.sic.span != Span::default());
        let mut names = real.map(|placed| shown(&placed.section.name));
        let mut searched: Vec<_> = names.by_ref().take(MOST_NAMED).collect();
        searched.extend(names.next().map(|_| "...".into()));
        error
            .help(format!("there is no EXTDEF {text} in {}", searched.join(", ")))
            .help("give the file that defines it too, or name its folder with -L")
    }
}
