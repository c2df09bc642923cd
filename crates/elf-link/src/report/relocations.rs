//! Relocations that cannot be applied, and what to do about each.

use tenon_source::{Diagnostic, Diagnostics, Severity, grouped, shown};

use super::{place, symbol};
use crate::tables::Use;
use crate::x86::{Field, Target, Unplanned};
use crate::{Kind, Link};

#[derive(Clone, Copy)]
pub enum Fault {
    UnknownType,
    UnknownSequence,
    NoSuchSymbol,
    OutsideSection,
    TlsMismatch,
    /// The value is known only at run time, and the loader has no way to put it there.
    NotPic,
    /// The program's PLT entry would stand for a function, which its library would not heed.
    Protected,
    UnknownSize,
    Discarded,
    /// In a section that is not loaded. The scan reports all others.
    Undefined,
    /// It leads into this output section, against `NOCROSSREFS`.
    CrossReference(usize),
    OutOfRange {
        value: i64,
        field: Field,
        is_distance: bool,
    },
}

impl From<Unplanned> for Fault {
    fn from(reason: Unplanned) -> Fault {
        match reason {
            Unplanned::UnknownType => Fault::UnknownType,
            Unplanned::UnknownSequence => Fault::UnknownSequence,
        }
    }
}

pub fn faults(link: &Link, faults: &[(Use, Fault)], diagnostics: &mut Diagnostics) {
    // Many may read alike, and each takes a search for its line.
    for &(place, cause) in faults.iter().take(4 * tenon_source::MAX_REPORTED) {
        if !diagnostics.is_full() {
            diagnostics.push(fault(link, place, cause));
        }
    }
}

pub fn fault(link: &Link, at: Use, fault: Fault) -> Diagnostic {
    let (what, object) = (describe(link, at), link.objects[at.section.file as usize].name);
    let error = |rest: &str| Diagnostic::error(format!("{what} {rest}"));
    match fault {
        Fault::UnknownType => error("is of a type that tenon does not support there"),
        Fault::UnknownSequence => {
            error("is not in one of the instruction sequences that the ABI sets for it")
        }
        Fault::NoSuchSymbol => Diagnostic::error(format!(
            "{object} is damaged: a relocation names a symbol that it does not have"
        )),
        Fault::OutsideSection => {
            Diagnostic::error(format!("{object} is damaged: a relocation lies outside its section"))
        }
        Fault::TlsMismatch => {
            error("disagrees with the definition on whether the symbol is thread-local")
                .help("declare it the same way in every file")
        }
        Fault::Protected => {
            error("would give a protected function a second address").help("recompile with -fPIC")
        }
        Fault::UnknownSize => error("asks for the size of a symbol that is not defined")
            .help("link the object or library that defines it"),
        Fault::Discarded => error("refers to a section that is discarded"),
        Fault::Undefined => error("refers to a symbol that is not defined"),
        Fault::CrossReference(to) => {
            let [from, to] = [link.section(at.section).output as usize, to]
                .map(|it| shown(link.outputs[it].name));
            error(&format!("leads from {from} into {to}, which the script's NOCROSSREFS forbids"))
        }
        Fault::NotPic => match link.options.kind {
            Kind::Shared => {
                error("cannot be used when making a shared object").help("recompile with -fPIC")
            }
            Kind::Pie => error("cannot be used when making a PIE")
                .help("recompile with -fPIE, address it relative to %rip, or link with -no-pie"),
            _ => error("cannot reach into a shared library").help("recompile with -fPIC"),
        },
        Fault::OutOfRange { value, field, is_distance } => {
            let (least, most) = field.range();
            let found = match is_distance {
                true => format!("the distance is {} bytes", grouped(value)),
                false => format!("the value is {value:#x}"),
            };
            let remedy = match (field.size(), is_distance) {
                _ if is_relaxed(link, at) => {
                    "link with --no-relax, so that it goes through the GOT"
                }
                (4, true) => {
                    "move the two closer, or compile with -mcmodel=medium for large data or -mcmodel=large"
                }
                (4, false) => {
                    "link at a lower address, or compile with -fPIE, -mcmodel=kernel or -mcmodel=large"
                }
                (_, true) => "move the two closer, or use a wider jump",
                (_, false) => "link at a lower address, as with -Ttext, or use a wider field",
            };
            error(&format!(
                "is out of range: {found}, and the field holds {} to {}",
                grouped(least),
                grouped(most)
            ))
            .help(remedy)
        }
    }
}

/// Whether an access through the GOT has become a direct one.
fn is_relaxed(link: &Link, at: Use) -> bool {
    let site = link.site(&link.objects[at.section.file as usize], link.section(at.section), at);
    let plan = site.ok().and_then(|(_, site)| link.arch.plan(site).ok());
    plan.is_some_and(|plan| plan.rewrite.is_some() && plan.target == Target::Symbol)
}

pub fn text_relocation(link: &Link, at: Use) -> Diagnostic {
    let severity = if link.options.text_relocations == Some(false) {
        Severity::Error
    } else {
        Severity::Warning
    };
    Diagnostic::new(
        severity,
        format!(
            "{} makes the loader write to a read-only section (DT_TEXTREL)",
            describe(link, at)
        ),
    )
    .help("recompile with -fPIC, or link a program with -no-pie; -z notext allows it")
}

fn describe(link: &Link, at: Use) -> String {
    let (relocation, object) = (link.relocation(at), &link.objects[at.section.file as usize]);
    let (kind, name) = (
        link.arch.relocation_name(relocation.kind),
        symbol(link, object.symbol_name(relocation.symbol)),
    );
    format!("{}: {kind} against {name}", place_of(link, at))
}

pub(super) fn place_of(link: &Link, at: Use) -> String {
    place(
        link,
        &link.objects[at.section.file as usize],
        link.section(at.section).header,
        link.relocation(at).offset,
    )
}
