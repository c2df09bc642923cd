//! Applies the relocations of one input section to its copy in the output.

use object::LittleEndian as LE;
use object::elf::STT_SECTION;

use super::Faults;
use crate::input::{Object, Relocation, SymbolFields};
use crate::report::Fault;
use crate::sections::{Merged, Role, Section, SectionId, is_debug};
use crate::symbols::{Definition, Marks, Subject};
use crate::tables::{Binding, Table, Use};
use crate::x86::{Field, Origin, Plan, Site, Target};
use crate::{Arch, Link};

struct Relocator<'l, 'a> {
    link: &'l Link<'a>,
    file: u32,
    object: &'l Object<'a>,
    section: &'l Section<'a>,
    address: u64,
}

pub fn apply(link: &Link, id: SectionId, bytes: &mut [u8], faults: &mut Faults) {
    let (object, section) = (&link.objects[id.file as usize], link.section(id));
    if section.relocations.is_empty() {
        return;
    }
    let relocator = Relocator {
        link,
        file: id.file,
        object,
        section,
        address: link.address_in(section, 0).unwrap_or(0),
    };
    match section.is_allocated() {
        true => relocator.loaded(id, bytes, faults),
        false => relocator.not_loaded(id, bytes, faults),
    }
}

/// What a section's own symbol leads to.
#[derive(Clone, Copy)]
enum Base<'l, 'a> {
    Plain(u64),
    Merged(u64, &'l Merged<'a>),
    Dropped,
    /// The symbol is of another kind.
    Other,
}

impl<'l, 'a> Relocator<'l, 'a> {
    fn loaded(&self, section: SectionId, bytes: &mut [u8], faults: &mut Faults) {
        let mut next = 0;
        while let Some(relocation) = self.section.relocations.get(next).map(Relocation::of) {
            if self.link.arch.is_distance(relocation.kind)
                && self.plain_distance(relocation, bytes).is_some()
            {
                next += 1;
                continue;
            }
            let place = Use { section, index: next as u32 };
            next += self.in_memory(place, bytes).unwrap_or_else(|fault| {
                faults.push((place, fault));
                1
            });
        }
    }

    /// Debug information refers to a few sections over and over, so the last ones are remembered.
    fn not_loaded(&self, section: SectionId, bytes: &mut [u8], faults: &mut Faults) {
        let mut recent = [(0, Base::Other); 64];
        let if_dropped =
            (self.section.name != b".debug_macro").then(|| tombstone(self.section.name));
        for (index, relocation) in (0..).zip(self.section.relocations.iter().map(Relocation::of)) {
            let known = &mut recent[relocation.symbol as usize % 64];
            if known.0 != relocation.symbol {
                *known = (relocation.symbol, self.base(relocation.symbol));
            }
            let value = match known.1 {
                Base::Plain(start) => Some(start.wrapping_add_signed(relocation.addend)),
                Base::Merged(start, merged) => {
                    Some(start.wrapping_add(merged.moved(relocation.addend as u64)))
                }
                Base::Dropped => if_dropped,
                Base::Other => None,
            };
            let stored = value.zip(self.link.arch.absolute_field(relocation.kind)).and_then(
                |(value, field)| {
                    (value >> 32 == 0).then(|| field.store(bytes, relocation.offset, value))?
                },
            );
            if stored.is_none()
                && let Err(fault) = self.in_file(relocation, bytes)
            {
                faults.push((Use { section, index }, fault));
            }
        }
    }

    #[inline]
    fn base(&self, index: u32) -> Base<'l, 'a> {
        let entry =
            self.object.symbols.get(index as usize).filter(|_| index < self.object.first_global);
        let Some(entry) =
            entry.filter(|entry| entry.st_type() == STT_SECTION && entry.value() == 0)
        else {
            return Base::Other;
        };
        let section = self.object.sections().get(self.object.section_index(index, entry) as usize);
        let Some((section, output)) = section
            .and_then(|section| Some((section, self.link.outputs.get(section.output as usize)?)))
        else {
            return Base::Dropped;
        };
        let start = output.address.wrapping_add(section.offset);
        match section.role {
            Role::Merged(index) => Base::Merged(start, &self.link.merged[index as usize]),
            _ => Base::Plain(start),
        }
    }

    /// The short cut for the commonest case. It leaves all else, and every error, to the long way.
    #[inline(always)]
    fn plain_distance(&self, relocation: Relocation, bytes: &mut [u8]) -> Option<()> {
        let (subject, marks) = self.link.subject(self.file, self.object, relocation.symbol)?;
        let target = (!marks.intersects(Marks::SPECIAL))
            .then(|| self.symbol(subject, relocation.addend))??;
        let distance = target.wrapping_sub(self.address).wrapping_sub(relocation.offset);
        i32::try_from(distance as i64).ok()?;
        Field::Signed(4).store(bytes, relocation.offset, distance)
    }

    /// Gives the number of relocations that it has dealt with.
    #[inline(always)]
    fn in_memory(&self, place: Use, bytes: &mut [u8]) -> Result<usize, Fault> {
        let link = self.link;
        let (subject, site) = link.site(self.object, self.section, place)?;
        let (plan, mut offset, mut count) = (link.arch.plan(site)?, site.relocation.offset, 1);
        if let Some(rewrite) = &plan.rewrite {
            rewrite.apply(bytes, offset).ok_or(Fault::OutsideSection)?;
            offset = offset.wrapping_add_signed(rewrite.shift.into());
            count += usize::from(rewrite.ends_call);
        }
        let is_for_loader = site.marks.contains(Marks::PREEMPTIBLE)
            && plan.target == Target::Symbol
            && link.binding(self.section, &plan, site.marks) == Binding::Symbolic;
        let value = match plan.target {
            Target::Nothing => return Ok(count),
            _ if is_for_loader => plan.addend as u64,
            _ => match self.target(subject, site.marks, &plan) {
                Some(target) => target.wrapping_sub(self.origin(&plan, offset)),
                // Old compilers leave the exception tables of a COMDAT function outside its group.
                None if self.section.name.starts_with(b".gcc_except_table") => 0,
                None => return Err(Fault::Discarded),
            },
        };
        self.store(&plan, bytes, offset, value).map(|()| count)
    }

    /// In a section that is not loaded, such as debug information, every value is the linker's.
    #[inline(never)]
    fn in_file(&self, relocation: Relocation, bytes: &mut [u8]) -> Result<(), Fault> {
        let link = self.link;
        let plan = link.arch.plan(Site::in_file(relocation))?;
        let (subject, marks) =
            link.subject(self.file, self.object, relocation.symbol).ok_or(Fault::NoSuchSymbol)?;
        let target = match (plan.target, subject) {
            (Target::Nothing, _) => return Ok(()),
            // What is not loaded may speak of what only dropped code would have used.
            (_, Subject::Global(id))
                if marks.contains(Marks::UNDEFINED)
                    && !self.object.symbols[relocation.symbol as usize].is_weak()
                    && !(is_debug(self.section.name)
                        || link.options.gc_sections
                        || link.options.warn_undefined
                        || link.may_stay_undefined(id)) =>
            {
                return Err(Fault::Undefined);
            }
            (Target::Symbol | Target::Function, Subject::Global(id))
                if marks.contains(Marks::IFUNC) =>
            {
                link.defined_address(&link.symbols[id])
                    .map(|address| address.wrapping_add_signed(plan.addend))
            }
            (Target::Symbol | Target::Function, _) => self.symbol(subject, plan.addend),
            (Target::Size | Target::Got | Target::DtpOffset | Target::TpOffset, _) => {
                self.target(subject, marks, &plan)
            }
            _ => return Err(Fault::UnknownType),
        };
        let value = match target {
            Some(target) => target.wrapping_sub(self.origin(&plan, relocation.offset)),
            None => self.kept_twin(relocation).unwrap_or_else(|| tombstone(self.section.name)),
        };
        self.store(&plan, bytes, relocation.offset, value)
    }

    #[inline(always)]
    fn symbol(&self, subject: Subject, addend: i64) -> Option<u64> {
        match subject {
            Subject::Local(file, index) => {
                self.link.local_address(file, self.object, index, addend)
            }
            Subject::Global(_) => self.link.address(subject, addend),
        }
    }

    /// What a plan aims at, with its addend, unless the symbol is discarded.
    #[inline(always)]
    fn target(&self, subject: Subject, marks: Marks, plan: &Plan) -> Option<u64> {
        let (link, address) = (self.link, self.symbol(subject, plan.addend)?);
        let entry = match plan.target {
            Target::Function if marks.contains(Marks::PREEMPTIBLE) => {
                link.plt_address(link.slots(subject).plt)
            }
            Target::Function if marks.contains(Marks::IFUNC) => {
                return Some(address.wrapping_add(link.plt_form().ifunc_call_offset()));
            }
            Target::Symbol | Target::Function | Target::Nothing => return Some(address),
            // A weak thread-local symbol that is missing has no offset to speak of.
            Target::TpOffset | Target::NegatedTpOffset | Target::DtpOffset
                if marks.contains(Marks::UNDEFINED) =>
            {
                0
            }
            Target::TpOffset => return Some(address.wrapping_sub(link.layout.thread_pointer)),
            Target::DtpOffset => return Some(address.wrapping_sub(link.layout.tls_start)),
            Target::NegatedTpOffset => {
                link.layout.thread_pointer.wrapping_sub(self.symbol(subject, 0)?)
            }
            Target::Size => size_of(link, subject),
            Target::Got => link.table_address(Table::GotPlt),
            Target::GotAddress => link.got_address(link.slots(subject).address),
            Target::GotTpOffset => link.got_address(link.slots(subject).tp_offset),
            Target::GotTlsIndex => link.got_address(link.slots(subject).tls_index),
            Target::GotTlsDescriptor => link.got_address(link.slots(subject).tls_descriptor),
            Target::GotTlsModule => link.tls_module_address(),
        };
        Some(entry.wrapping_add_signed(plan.addend))
    }

    #[inline(always)]
    fn origin(&self, plan: &Plan, offset: u64) -> u64 {
        match plan.origin {
            Origin::Zero => 0,
            Origin::Place => self.address.wrapping_add(offset),
            Origin::Got => self.link.table_address(Table::GotPlt),
        }
    }

    #[inline(always)]
    fn store(&self, plan: &Plan, bytes: &mut [u8], offset: u64, value: u64) -> Result<(), Fault> {
        let (signed, (least, most)) = (self.link.arch.signed(value), plan.field.range());
        // A 16-bit jump wraps around within its segment.
        let wraps =
            self.link.arch == Arch::I386 && plan.origin == Origin::Place && plan.field.size() == 2;
        if (signed < least || signed > most) && !wraps {
            return Err(Fault::OutOfRange {
                value: signed,
                field: plan.field,
                is_distance: plan.origin != Origin::Zero,
            });
        }
        plan.field.store(bytes, offset, value).ok_or(Fault::OutsideSection)
    }

    /// `-g3` puts the macros of each header in a COMDAT group, and refers to them from outside it.
    /// Such a reference goes to the copy that was kept.
    #[cold]
    fn kept_twin(&self, relocation: Relocation) -> Option<u64> {
        (self.section.name == b".debug_macro").then_some(())?;
        let header = self
            .object
            .header_index(relocation.symbol, &self.object.symbols[relocation.symbol as usize]);
        let group = self
            .object
            .groups
            .iter()
            .find(|group| group.members.iter().any(|member| member.get(LE) == header))?;
        let owner =
            self.link.objects.get(self.link.symbols[group.signature?].group_owner() as usize)?;
        let kept = owner.groups.iter().find(|other| other.signature == group.signature)?;
        let twin = kept.members.iter().find_map(|member| {
            owner.sections().get(owner.contents.index_of(member.get(LE)) as usize)
        })?;
        self.link.address_in(twin, relocation.addend as u64)
    }
}

/// What debug information gets for the address of code that is gone. Two zeros would end a list.
pub fn tombstone(section: &[u8]) -> u64 {
    matches!(section, b".debug_ranges" | b".debug_loc").into()
}

fn size_of(link: &Link, subject: Subject) -> u64 {
    match subject {
        Subject::Global(id)
            if let Definition::Library(file, index) = link.symbols[id].definition() =>
        {
            link.libraries[file as usize].symbols[index as usize].size()
        }
        _ => link.describe(subject).st_size,
    }
}
