//! The relocations that the loader applies, or that a static program applies to itself.

use object::elf;
use object::write::elf::Rel;

use super::{Table, Use};
use crate::Link;
use crate::input::Relocation;
use crate::symbols::Subject;

pub fn size_relocations(link: &mut Link) {
    // Only aligned words can be packed, and `SUBALIGN` overrides a section's own alignment.
    link.tables.packs_sections = link.options.pack_relative
        && link.script.rules().all(|rule| rule.member_alignment.is_none());
    let (tables, relative) = (&link.tables, link.arch.dynamic_types().relative);
    let in_got: Vec<_> =
        tables.got.iter().filter_map(|&(word, subject)| link.got_word(word, subject).1).collect();
    let relative_in_got = in_got.iter().filter(|&&(kind, _)| kind == relative).count();
    let all_relative = tables.found.relative.len() + relative_in_got;
    let unpacked = match link.options.pack_relative {
        true => tables.found.relative.iter().filter(|&&place| !is_packed(link, place)).count(),
        false => all_relative,
    };
    let others = in_got.len() - relative_in_got + tables.found.symbolic.len() + tables.copies.len();
    let (for_plt, size) =
        (tables.plt.len() + tables.ifuncs.len(), link.arch.encoder().rel_size(link.arch.is_rela()));
    link.tables.relative_count = unpacked;
    link.table_mut(Table::Relocations).size = (unpacked + others) as u64 * size;
    link.table_mut(Table::PltRelocations).size = for_plt as u64 * size;
    // The layout finds the real size.
    link.table_mut(Table::PackedRelocations).size =
        if unpacked < all_relative { link.arch.word_size() } else { 0 };
}

fn is_packed(link: &Link, place: Use) -> bool {
    let (section, word) = (link.section(place.section), link.arch.word_size());
    link.tables.packs_sections
        && section.alignment() >= word
        && link.relocation(place).offset.is_multiple_of(word)
}

/// The words of the GOT that the loader fills.
fn got_relocations(link: &Link) -> impl Iterator<Item = Rel> {
    (0..).zip(&link.tables.got).filter_map(|(index, &(word, subject))| {
        let (value, relocation) = link.got_word(word, subject);
        relocation.map(|(r_type, r_sym)| Rel {
            r_offset: link.got_address(index),
            r_sym,
            r_type,
            r_addend: value as i64,
        })
    })
}

/// Those that only add the load address come first, where the loader has a fast loop for them.
pub fn write_relocations(link: &Link, out: &mut Vec<u8>) {
    let (types, found) = (link.arch.dynamic_types(), &link.tables.found);
    let mut write =
        |relocation: Rel| link.arch.encoder().relocation(out, link.arch.is_rela(), &relocation);
    for &place in found.relative.iter().filter(|&&place| !is_packed(link, place)) {
        let (r_offset, relocation, subject) = link.dynamic_place(place);
        let r_addend = link.address(subject, relocation.addend).unwrap_or(0) as i64;
        write(Rel { r_offset, r_sym: 0, r_type: types.relative, r_addend });
    }
    let (relative, mut symbolic): (Vec<_>, Vec<_>) =
        got_relocations(link).partition(|one| one.r_type == types.relative);
    relative.into_iter().filter(|_| !link.options.pack_relative).for_each(&mut write);
    symbolic.extend(found.symbolic.iter().map(|&place| {
        let (r_offset, Relocation { kind, addend, .. }, subject) = link.dynamic_place(place);
        Rel { r_offset, r_sym: link.slots(subject).dynamic_symbol, r_type: kind, r_addend: addend }
    }));
    symbolic.extend(link.tables.copies.iter().map(|&id| {
        let r_sym = link.slots(Subject::Global(id)).dynamic_symbol;
        Rel { r_offset: link.symbols[id].address, r_sym, r_type: types.copy, r_addend: 0 }
    }));
    // The loader remembers the last symbol that it has looked up.
    symbolic.sort_unstable_by_key(|one| (one.r_sym, one.r_offset));
    symbolic.into_iter().for_each(write);
}

/// IFUNCs come last, since the functions that choose them may use any other relocation.
pub fn write_plt_relocations(link: &Link, out: &mut Vec<u8>) {
    let types = link.arch.dynamic_types();
    let lazy = link
        .tables
        .plt
        .iter()
        .map(|&subject| (types.plt_entry, link.slots(subject).dynamic_symbol, 0));
    let chosen = link
        .tables
        .ifuncs
        .iter()
        .map(|&subject| (types.ifunc, 0, link.resolver_address(subject) as i64));
    for (index, (r_type, r_sym, r_addend)) in lazy.chain(chosen).enumerate() {
        let relocation = Rel { r_offset: link.plt_slot_address(index), r_sym, r_type, r_addend };
        link.arch.encoder().relocation(out, link.arch.is_rela(), &relocation);
    }
}

/// The contents of `.relr.dyn`: addresses, each followed by bitmaps of the words after it. It is
/// padded with empty bitmaps so that it never shrinks, or the layout might not settle.
pub fn packed_relocations(link: &Link) -> Vec<u8> {
    let (word, relative) = (link.arch.word_size(), link.arch.dynamic_types().relative);
    let in_sections = link.tables.found.relative.iter().filter(|&&place| is_packed(link, place));
    let mut addresses: Vec<_> = in_sections.map(|&place| link.dynamic_place(place).0).collect();
    addresses
        .extend(got_relocations(link).filter(|one| one.r_type == relative).map(|one| one.r_offset));
    addresses.sort_unstable();
    let (mut out, mut addresses, reach) =
        (Vec::new(), addresses.into_iter().peekable(), (8 * word - 1) * word);
    while let Some(first) = addresses.next() {
        link.push_word(&mut out, first);
        let mut base = first.wrapping_add(word);
        while let near =
            std::iter::from_fn(|| addresses.next_if(|address| address.wrapping_sub(base) < reach))
            && let bitmap @ 1.. =
                near.fold(0u64, |bitmap, address| bitmap | 1 << (address.wrapping_sub(base) / word))
        {
            link.push_word(&mut out, bitmap << 1 | 1);
            base = base.wrapping_add(reach);
        }
    }
    while (out.len() as u64) < link.table(Table::PackedRelocations).size {
        link.push_word(&mut out, 1);
    }
    out
}

impl Link<'_> {
    pub fn relocation(&self, place: Use) -> Relocation {
        Relocation::of(&self.section(place.section).relocations[place.index as usize])
    }

    /// The address that a relocation patches, the relocation, and its symbol.
    fn dynamic_place(&self, place: Use) -> (u64, Relocation, Subject) {
        let (relocation, file) = (self.relocation(place), place.section.file);
        let global = self.objects[file as usize].global(relocation.symbol);
        let subject = global.map_or(Subject::Local(file, relocation.symbol), Subject::Global);
        (
            self.address_in(self.section(place.section), relocation.offset).unwrap_or(0),
            relocation,
            subject,
        )
    }

    /// Whether a shared library takes room in the block of thread-local data made at start-up.
    pub(super) fn static_tls_flag(&self) -> elf::DynamicFlags {
        let has_offsets =
            self.tables.got.iter().any(|&(word, _)| word == super::got::Word::TpOffset);
        if self.options.is_shared() && has_offsets {
            elf::DF_STATIC_TLS
        } else {
            elf::DynamicFlags(0)
        }
    }
}
