//! The textbook's linking loader.
//!
//! The first pass gives each section its address and collects the external symbols. The second
//! copies the bytes and applies the relocations.

mod externals;
mod flat;
mod load;
mod map;
mod place;

use tenon_object::{FloatEncoding, Image, Module};
use tenon_source::{Diagnostic, Diagnostics, shown};

use externals::Externals;
pub use flat::flatten;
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
    let float = diagnostics.report(float_encoding(&sections))?;
    let image = load::load(&sections, &externals, diagnostics)?;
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
