//! Reads every relocation of the loaded sections, to learn what it needs: an entry in the GOT or the
//! PLT, a copy of a library's data, or a relocation for the loader.

use object::elf;
use rayon::prelude::*;
use tenon_source::Diagnostics;

use crate::input::{Object, Relocation, SymbolFields};
use crate::report::{self, Fault};
use crate::sections::{Section, SectionId};
use crate::symbols::{Definition, Marks, Subject, SymbolId, split_version};
use crate::x86::{Origin, Plan, Site, Target};
use crate::{Arch, Kind, Link};

/// One relocation, by its index in its section.
#[derive(Clone, Copy)]
pub struct Use {
    pub section: SectionId,
    pub index: u32,
}

#[derive(Default)]
pub struct Findings {
    pub locals: Vec<(Subject, Marks)>,
    /// The places to which the loader adds the load address.
    pub relative: Vec<Use>,
    /// The places that it fills by looking up a symbol.
    pub symbolic: Vec<Use>,
    /// The first of all those that lies in a read-only section.
    pub in_text: Option<Use>,
    pub uses_got: bool,
    pub uses_tls_module: bool,
    undefined: Vec<(SymbolId, Use)>,
    faults: Vec<(Use, Fault)>,
}

/// How a field gets a symbol's address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// From the linker, for good.
    Fixed,
    Relative,
    Symbolic,
    /// The program gets a copy of the library's variable, and the library uses that too.
    Copy,
    /// The function's PLT entry in the program becomes its address everywhere.
    PltEntry,
    Impossible,
}

pub fn scan_relocations(link: &mut Link, diagnostics: &mut Diagnostics) {
    let sections = link.objects.par_iter().flat_map_iter(Object::sections);
    let size = sections
        .filter(|section| section.is_allocated())
        .map(|section| section.size)
        .reduce(|| 0, u64::saturating_add);
    // A static PIE runs code before it has filled its own GOT.
    let fills_own_got = link.options.kind == Kind::Pie && link.options.no_interpreter;
    link.may_relax = (!link.options.no_relax || fills_own_got) && size < 0x7000_0000;
    let of_objects: Vec<_> = link
        .objects
        .par_iter()
        .enumerate()
        .map(|(file, object)| scan_object(link, file as u32, object))
        .collect();
    let mut all = Findings::default();
    all.relative.reserve_exact(of_objects.iter().map(|found| found.relative.len()).sum());
    for found in of_objects {
        all.locals.extend(found.locals);
        all.relative.extend(found.relative);
        all.symbolic.extend(found.symbolic);
        all.undefined.extend(found.undefined);
        all.faults.extend(found.faults);
        all.in_text = all.in_text.or(found.in_text);
        all.uses_got |= found.uses_got;
        all.uses_tls_module |= found.uses_tls_module;
    }
    report::undefined(link, &mut all.undefined, diagnostics);
    report::faults(link, &all.faults, diagnostics);
    if let Some(place) = all.in_text.filter(|_| link.options.text_relocations != Some(true)) {
        diagnostics.push(report::text_relocation(link, place));
    }
    link.tables.found = all;
}

fn scan_object(link: &Link, file: u32, object: &Object) -> Findings {
    let mut found = Findings::default();
    for (index, section) in (0..).zip(object.sections()) {
        if !section.is_allocated() || !section.is_live() {
            continue;
        }
        let mut next = 0;
        while let Some(relocation) = section.relocations.get(next).map(Relocation::of) {
            if link.arch.is_distance(relocation.kind)
                && let Some((_, marks)) = link.subject(file, object, relocation.symbol)
                && !marks.intersects(Marks::SPECIAL)
            {
                next += 1;
                continue;
            }
            let place = Use { section: SectionId { file, index }, index: next as u32 };
            next += scan(link, object, section, place, &mut found).unwrap_or_else(|fault| {
                found.faults.push((place, fault));
                1
            });
        }
    }
    found
}

/// Gives the number of relocations that it has dealt with.
#[inline(always)]
fn scan(
    link: &Link,
    object: &Object,
    section: &Section,
    place: Use,
    found: &mut Findings,
) -> Result<usize, Fault> {
    let (subject, site) = link.site(object, section, place)?;
    let (plan, marks) = (link.arch.plan(site)?, site.marks);
    if let Subject::Global(id) = subject
        && marks.intersects(Marks::UNDEFINED | Marks::TLS) | plan.target.is_thread_local()
    {
        if marks.contains(Marks::UNDEFINED) {
            let entry = &object.symbols[site.relocation.symbol as usize];
            let is_optional = entry.is_weak() && !entry.is_defined();
            if !is_optional && plan.target != Target::Nothing && !link.may_stay_undefined(id) {
                found.undefined.push((id, place));
                if !link.options.warn_undefined {
                    return Ok(1);
                }
            } else if !is_optional && plan.target == Target::Size {
                return Err(Fault::UnknownSize);
            }
        } else if marks.contains(Marks::TLS) != plan.target.is_thread_local()
            && !matches!(plan.target, Target::Nothing | Target::Size | Target::GotTlsModule)
        {
            return Err(Fault::TlsMismatch);
        }
    }
    // No distance from a place that moves gives the zero of a missing weak symbol.
    if marks.contains(Marks::UNDEFINED)
        && site.is_pic
        && site.takes_address_by_distance(&plan)
        && link.binding(section, &plan, marks) == Binding::Fixed
    {
        return Err(Fault::NotPic);
    }
    let mut needs = needs(link, section, &plan, marks, place, found)?;
    if needs.contains(Marks::NEEDS_ADDRESS)
        && (plan.origin != Origin::Place || site.takes_own_distance())
        && link.is_protected_in_library(subject)
    {
        return Err(Fault::Protected);
    }
    if marks & (Marks::IFUNC | Marks::PREEMPTIBLE) == Marks::IFUNC {
        needs |= Marks::NEEDS_PLT;
    }
    found.uses_got |= plan.origin == Origin::Got;
    match subject {
        _ if needs.is_empty() => {}
        Subject::Global(id) => link.symbols[id].mark(needs),
        Subject::Local(..) => found.locals.push((subject, needs)),
    }
    Ok(1 + usize::from(plan.rewrite.is_some_and(|rewrite| rewrite.ends_call)))
}

#[inline(always)]
fn needs(
    link: &Link,
    section: &Section,
    plan: &Plan,
    marks: Marks,
    place: Use,
    found: &mut Findings,
) -> Result<Marks, Fault> {
    let is_preemptible = marks.contains(Marks::PREEMPTIBLE);
    Ok(match plan.target {
        Target::Function if is_preemptible => Marks::NEEDS_PLT,
        Target::Symbol | Target::Function => match link.binding(section, plan, marks) {
            Binding::Fixed => Marks::empty(),
            Binding::Copy if link.options.no_copy_relocations => return Err(Fault::NotPic),
            Binding::Copy => Marks::NEEDS_COPY,
            Binding::PltEntry => Marks::NEEDS_PLT | Marks::NEEDS_ADDRESS,
            Binding::Impossible => return Err(Fault::NotPic),
            binding @ (Binding::Relative | Binding::Symbolic) => {
                if !section.flags.contains(elf::SHF_WRITE) {
                    found.in_text.get_or_insert(place);
                }
                let is_relative = binding == Binding::Relative;
                if is_relative { &mut found.relative } else { &mut found.symbolic }.push(place);
                if is_relative { Marks::empty() } else { Marks::NEEDS_IMPORT }
            }
        },
        Target::GotAddress | Target::GotTpOffset
            if plan.origin == Origin::Zero && link.options.is_pic() =>
        {
            return Err(Fault::NotPic);
        }
        Target::TpOffset | Target::NegatedTpOffset
            if link.options.is_shared() || is_preemptible && !marks.contains(Marks::UNDEFINED) =>
        {
            return Err(Fault::NotPic);
        }
        // The symbol is in another module's block.
        Target::DtpOffset
            if is_preemptible && !marks.intersects(Marks::EXPORTED | Marks::UNDEFINED) =>
        {
            return Err(Fault::NotPic);
        }
        Target::GotAddress => Marks::NEEDS_GOT,
        Target::GotTpOffset => Marks::NEEDS_TP_OFFSET,
        Target::GotTlsIndex => Marks::NEEDS_TLS_INDEX,
        Target::GotTlsDescriptor => Marks::NEEDS_TLS_DESCRIPTOR,
        target => {
            found.uses_got |= target == Target::Got;
            found.uses_tls_module |= target == Target::GotTlsModule;
            Marks::empty()
        }
    })
}

impl Link<'_> {
    /// A relocation's symbol, and all that its plan depends on.
    #[inline(always)]
    pub fn site<'s>(
        &self,
        object: &Object,
        section: &'s Section,
        place: Use,
    ) -> Result<(Subject, Site<'s>), Fault> {
        let relocation = Relocation::of(&section.relocations[place.index as usize]);
        let (subject, marks) = self
            .subject(place.section.file, object, relocation.symbol)
            .ok_or(Fault::NoSuchSymbol)?;
        let site = Site {
            relocation,
            next: section.relocations.get(place.index as usize + 1),
            code: section.data,
            marks,
            is_program: !self.options.is_shared(),
            is_pic: self.options.is_pic(),
            is_in_code: section.flags.contains(elf::SHF_EXECINSTR),
            may_relax: self.may_relax,
        };
        Ok((subject, site))
    }

    #[inline(always)]
    pub fn binding(&self, section: &Section, plan: &Plan, marks: Marks) -> Binding {
        let is_pointer =
            plan.origin == Origin::Zero && plan.field.size() as u64 == self.arch.word_size();
        if marks.contains(Marks::PREEMPTIBLE) {
            return self.foreign_binding(section, plan, marks, is_pointer);
        }
        // A distance is fixed if both ends move. A missing weak symbol is tested before it is used.
        let is_fixed = (plan.origin == Origin::Zero) == marks.contains(Marks::ABSOLUTE)
            || marks.contains(Marks::UNDEFINED);
        match is_fixed || !self.options.is_pic() {
            true => Binding::Fixed,
            false if is_pointer => Binding::Relative,
            false => Binding::Impossible,
        }
    }

    fn foreign_binding(
        &self,
        section: &Section,
        plan: &Plan,
        marks: Marks,
        is_pointer: bool,
    ) -> Binding {
        let (is_pic, is_shared) = (self.options.is_pic(), self.options.is_shared());
        // A position-independent PLT on i386 needs `%ebx`, which a plain call has not set.
        let has_no_plt =
            self.arch == Arch::I386 && is_pic && (is_shared || marks.contains(Marks::FUNCTION));
        match plan.origin {
            _ if is_pointer && section.flags.contains(elf::SHF_WRITE) => Binding::Symbolic,
            _ if marks.contains(Marks::UNDEFINED) && !is_shared && !(is_pointer && is_pic) => {
                Binding::Fixed
            }
            Origin::Zero if is_pic && is_pointer => Binding::Symbolic,
            Origin::Zero if is_pic => Binding::Impossible,
            Origin::Place if has_no_plt && plan.field.size() == 4 => Binding::Symbolic,
            _ if is_shared || has_no_plt => Binding::Impossible,
            _ if marks.contains(Marks::FUNCTION) => Binding::PltEntry,
            _ => Binding::Copy,
        }
    }

    fn is_protected_in_library(&self, subject: Subject) -> bool {
        let Subject::Global(id) = subject else { return false };
        let Definition::Library(file, index) = self.symbols[id].definition() else { return false };
        self.libraries[file as usize].symbols[index as usize].st_visibility() == elf::STV_PROTECTED
    }

    pub fn may_stay_undefined(&self, id: SymbolId) -> bool {
        let (options, symbol) = (self.options, &self.symbols[id]);
        // The loader can be asked for a version only along with the library that has it.
        let by_default = || options.is_shared() && split_version(symbol.name).is_none();
        let is_allowed = options.allow_undefined.unwrap_or_else(by_default)
            || options.optional.iter().any(|name| name.as_bytes() == symbol.name);
        is_allowed && !symbol.marks().intersects(Marks::HIDDEN | Marks::PROTECTED)
    }
}
