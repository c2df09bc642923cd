//! The textbook's loaders and its linkage editor.
//!
//! All are made of the linking loader's two passes. The first gives each section its address and
//! collects the external symbols. The second copies the bytes and applies the relocations.

mod dynamic;
mod edit;
mod externals;
mod flat;
mod library;
mod load;
mod map;
mod place;

use tenon_object::{FloatEncoding, Image, Module};
use tenon_source::{Diagnostic, Diagnostics, shown};

pub use dynamic::{IsCall, link_dynamically};
pub use edit::edit;
use externals::Externals;
pub use flat::flatten;
pub use library::{search, unresolved};
pub use map::load_map;
use place::Placed;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Where the first section goes. Without it, that is where it was assembled for.
    pub at: Option<u64>,
    /// How many bytes the machine has.
    pub memory: u64,
}

/// Joins the modules, in their order, into one program.
pub fn link(modules: &[Module], options: Options, diagnostics: &mut Diagnostics) -> Option<Image> {
    let sections = diagnostics.report(place::place(modules, options))?;
    let externals = Externals::collect(&sections, diagnostics);
    load_placed(&sections, &externals, false, diagnostics)
}

/// The absolute loader: puts each record's bytes at the address that it gives, and changes none.
pub fn load_absolute(
    modules: &[Module],
    memory: u64,
    diagnostics: &mut Diagnostics,
) -> Option<Image> {
    let sections = diagnostics.report(place::at_origins(modules, memory))?;
    for placed in &sections {
        let mut relocations = placed.section.relocations.iter();
        if let Some(name) = relocations.find_map(|relocation| placed.import(relocation)) {
            let (user, name) = (shown(&placed.section.name), shown(name));
            let message = format!("{user} refers to {name}, and the absolute loader links nothing");
            let help = "link the program first, with `tenon link --at ADDRESS`";
            diagnostics.push(Diagnostic::error(message).at(placed.section.sic.span).help(help));
        }
    }
    load_placed(&sections, &Externals::default(), true, diagnostics)
}

/// The second pass. If `is_partial`, a name that no section defines is no error, and counts as 0.
fn load_placed(
    sections: &[Placed],
    externals: &Externals,
    is_partial: bool,
    diagnostics: &mut Diagnostics,
) -> Option<Image> {
    let float = diagnostics.report(float_encoding(sections))?;
    for placed in sections.iter().filter(|_| !is_partial) {
        externals.report_undefined(placed, sections, diagnostics);
    }
    let image = load::load(sections, externals, diagnostics)?;
    (!diagnostics.has_errors()).then_some(Image { float, ..image })
}

/// The one encoding of all the sections that care.
fn float_encoding(sections: &[Placed]) -> Result<Option<FloatEncoding>, Diagnostic> {
    let using =
        |encoding| sections.iter().find(|placed| placed.section.sic.float == Some(encoding));
    match (using(FloatEncoding::Beck), using(FloatEncoding::SicTools)) {
        (Some(Placed { section: beck, .. }), Some(Placed { section: other, .. })) => {
            let (first, second) = (shown(&beck.name), shown(&other.name));
            Err(Diagnostic::error(format!("{first} and {second} store floating point differently"))
                .at(beck.sic.span)
                .also(other.sic.span, "this is in SicTools' dialect, and the other in Beck's")
                .help("give both the same dialect with --syntax beck or --syntax sictools"))
        }
        (beck, other) => Ok(beck.or(other).and_then(|placed| placed.section.sic.float)),
    }
}
