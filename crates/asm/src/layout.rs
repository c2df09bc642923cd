//! Gives every fragment its offset.
//!
//! Each section is relaxed by itself. One whose sizes were worked out from labels of a section that
//! had not settled is done again, until a whole round moves nothing.

use tenon_source::{Diagnostic, shown};

use crate::evaluate::{Context, Evaluator, number};
use crate::fragment::Subsection;
use crate::program::Program;
use crate::{Branch, Contents, SectionId, Symbols, Tail, leb128, relax};

/// No section is this long. Keeping sizes below it keeps their sums from overflowing.
pub(crate) const MAX_SIZE: i64 = 1 << 48;

const MAX_ROUNDS: usize = 50;

pub(crate) fn too_long() -> Diagnostic {
    Diagnostic::error("this makes the section longer than 2^48 bytes")
}

pub(crate) fn lay_out(
    mut sections: Vec<SectionId>,
    symbols: &Symbols,
    subsections: &[Subsection],
    program: &mut Program,
) -> Result<(), Diagnostic> {
    for _ in 0..MAX_ROUNDS {
        let mut moved = false;
        for &section in &sections {
            moved |= relax::relax(section, symbols, subsections, program)?;
        }
        sections.retain(|section| !program.sections[section.index()].settled);
        if sections.is_empty() || !moved {
            return Ok(());
        }
    }
    let name = shown(&program.options(sections[0]).name);
    Err(Diagnostic::error(format!(
        "the size of section {name} depends on itself and never settles"
    )))
}

/// A tail that is being measured: which section it is in, and how far into it.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub section: SectionId,
    pub offset: i64,
}

/// The size that a tail asks for where it stands. A branch asks for its short form.
pub(crate) fn wanted_size(
    tail: &Tail,
    spot: Spot,
    evaluator: &mut Evaluator,
    context: Context,
) -> Result<i64, Diagnostic> {
    let size = match *tail {
        Tail::Branch(branch) => branch.forms.short.size(),
        Tail::Open => 0,
        Tail::Align { power, most, .. } => padding(spot.offset, power, most),
        Tail::Leb128 { value, signed } => {
            leb128::size(number(context, &evaluator.value(context, value)?)?, signed) as i64
        }
        Tail::Encoded { value, write } => {
            let mut bytes = Vec::new();
            write(&mut bytes, number(context, &evaluator.value(context, value)?)?);
            bytes.len() as i64
        }
        Tail::Space { size, .. } => match number(context, &evaluator.value(context, size)?)? {
            size @ 0.. => size,
            size => return Err(Diagnostic::error(format!("cannot reserve {size} bytes"))),
        },
        Tail::Origin { address, .. } => {
            let value = evaluator.value(context, address)?;
            let address = match value.as_single().map(|term| term.section()) {
                Some(Some(section)) if section == spot.section => value.constant,
                Some(Some(_)) => return Err(Diagnostic::error("the origin is in another section")),
                _ => number(context, &value)?,
            };
            origin_size(context.program, spot, address)?
        }
    };
    if size >= MAX_SIZE - spot.offset {
        return Err(too_long());
    }
    Ok(size)
}

#[inline]
pub(crate) fn padding(offset: i64, power: u8, most: u32) -> i64 {
    let padding = offset.wrapping_neg() & ((1 << power.min(47)) - 1);
    if most != u32::MAX && padding > most.into() { 0 } else { padding }
}

fn origin_size(program: &Program, spot: Spot, address: i64) -> Result<i64, Diagnostic> {
    let options = program.options(spot.section);
    let lowest = if options.contents == Contents::Sparse { 0 } else { spot.offset };
    let offset = options.offset_of(address);
    if offset < lowest {
        let lowest = options.address_at(lowest);
        let message = format!("the origin {address:#x} lies before {lowest:#x}");
        return Err(Diagnostic::error(format!("{message}, and cannot go back that far")));
    }
    Ok(offset - spot.offset)
}

/// The offset that a branch goes to, if that is in its own section and is not the linker's affair.
#[inline]
pub(crate) fn local_target(
    branch: &Branch,
    section: SectionId,
    evaluator: &mut Evaluator,
    context: Context,
) -> Option<i64> {
    let value = evaluator.value(context, branch.target).ok()?;
    let term = value.as_single().filter(|term| term.section() == Some(section))?;
    (branch.forms.binds_here)(&context.symbols[term.symbol], branch.tag)
        .then(|| context.program.options(section).offset_of(value.constant))
}
