//! `--emit-relocs`: the inputs' relocations, at their final addresses, for the tools that move code
//! after the link. Each output section gets a table, with a member for each of its own.

use hashbrown::HashMap;
use object::elf;
use object::write::elf::Rel;

use super::Use;
use super::symbol_table::add_output;
use crate::Link;
use crate::sections::{Role, SectionId};
use crate::symbols::Subject;

#[derive(Default)]
pub struct KeptRelocations {
    sections: Vec<SectionId>,
    /// Each symbol's index in the symbol table. That of an output section's is the section's own.
    pub indices: HashMap<Subject, u32>,
}

pub fn plan_kept_relocations(link: &mut Link) {
    let (prefix, kind) = link.arch.choose((".rela", elf::SHT_RELA), (".rel", elf::SHT_REL));
    let size = link.arch.encoder().rel_size(link.arch.is_rela());
    for index in 0..link.outputs.len() {
        let (output, first) = (&link.outputs[index], link.tables.kept.sections.len() as u32);
        let count = |id| link.section(id).relocations.len() as u64;
        let ids: Vec<_> = output.members.iter().copied().filter(|&id| count(id) > 0).collect();
        if ids.is_empty() || !output.is_emitted || !output.has_bytes() {
            continue;
        }
        let members: Vec<_> = (first..)
            .zip(&ids)
            .map(|(n, &id)| (Role::KeptRelocations(n), count(id) * size))
            .collect();
        let name = link.store.keep([prefix.as_bytes(), output.name].concat());
        link.tables.kept.sections.extend(ids);
        let table = add_output(link, name, kind, size, &members);
        (table.flags, table.patched) = (elf::SHF_INFO_LINK, Some(index));
    }
}

pub fn write_kept_relocations(link: &Link, number: u32, out: &mut Vec<u8>) {
    let id = link.tables.kept.sections[number as usize];
    let (object, section) = (&link.objects[id.file as usize], link.section(id));
    let mut is_gone = false;
    for index in 0..section.relocations.len() as u32 {
        let (place, none) = (Use { section: id, index }, elf::RelocationType(0));
        let relocation = link.relocation(place);
        let r_offset = link.address_in(section, relocation.offset).unwrap_or(0);
        let mut kept = Rel { r_offset, r_sym: 0, r_type: none, r_addend: 0 };
        if !std::mem::take(&mut is_gone)
            && let Ok((subject, site)) = link.site(object, section, place)
        {
            (kept.r_type, kept.r_addend) = (relocation.kind, relocation.addend);
            if let Ok(plan) = link.arch.plan(site)
                && let Some(rewrite) = plan.rewrite
            {
                (kept.r_type, kept.r_addend) = (link.arch.type_after_rewrite(&plan), plan.addend);
                (kept.r_offset, is_gone) =
                    (r_offset.wrapping_add_signed(rewrite.shift.into()), rewrite.ends_call);
            }
            match in_output(link, subject, kept.r_addend) {
                Some(target) => (kept.r_sym, kept.r_addend) = target,
                None => (kept.r_type, kept.r_addend) = (none, 0),
            }
        }
        link.arch.encoder().relocation(out, link.arch.is_rela(), &kept);
    }
}

/// A symbol's index and addend. One that is not in the table is counted from its output section.
fn in_output(link: &Link, subject: Subject, addend: i64) -> Option<(u32, i64)> {
    if let Some(&index) = link.tables.kept.indices.get(&subject) {
        return Some((index, addend));
    }
    let (address, index) = (link.address(subject, addend)?, link.describe(subject).section);
    let output = link.outputs.iter().find(|output| Some(output.index) == index);
    Some(output.map_or((0, address as i64), |output| {
        (output.index, address.wrapping_sub(output.address) as i64)
    }))
}
