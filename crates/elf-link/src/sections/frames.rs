//! `.eh_frame`, the unwind table, and `.eh_frame_hdr`, its sorted index.
//!
//! The table is a run of records: an FDE for each function, which points back to a CIE that several
//! share. An FDE must not keep its function alive, and must go when the function goes. So each
//! table is split at first, and put together again of what stays. After that it is a section like
//! any other.

use std::ops::Range;

use gimli::constants::{DW_EH_PE_datarel, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_udata4};
use object::{LittleEndian as LE, elf};
use rayon::prelude::*;
use tenon_source::Diagnostic;

use super::{Contents, Role, Section};
use crate::input::{Object, Relocation, Store};
use crate::tables::Table;
use crate::{Fallible, Link, NONE};

/// Where in an FDE the address of its code stands.
const CODE_FIELD: u64 = 8;

pub struct Record {
    section: u32,
    bytes: Range<u32>,
    relocations: Range<u32>,
    /// For an FDE, the index of its CIE.
    cie: u32,
    /// For an FDE, the section of its code.
    code: u32,
    /// The next FDE for that section.
    next: u32,
}

pub(super) fn split<'a>(object: &mut Object<'a>, store: &'a Store) -> Result<(), String> {
    for index in 0..object.sections().len() {
        let section = &mut object.contents.sections[index];
        if section.role != Role::Frames {
            continue;
        }
        let offset = |relocation: &elf::Rela64<LE>| relocation.r_offset.get(LE);
        if !section.relocations.is_sorted_by_key(offset) {
            let mut sorted = section.relocations.to_vec();
            sorted.sort_by_key(offset);
            section.relocations = store.keep_table(sorted);
        }
        split_section(object, index as u32).ok_or("is damaged: its .eh_frame cannot be read")?;
    }
    Ok(())
}

fn split_section(object: &mut Object, section: u32) -> Option<()> {
    let Section { data, relocations, .. } = object.sections()[section as usize];
    let word = |at: u32| Some(u32::from_le_bytes(*data.get(at as usize..)?.first_chunk()?));
    let (mut start, mut next_relocation, first) = (0, 0, object.contents.frames.len());
    while (start as usize) < data.len() {
        let length = word(start)?;
        if length == 0 {
            (object.contents.ends_frames, start) = (true, start.checked_add(4)?);
            continue;
        }
        let end = start
            .checked_add(length)?
            .checked_add(4)
            .filter(|&end| length >= 4 && end as usize <= data.len())?;
        let later = relocations[next_relocation..].iter().map(Relocation::of);
        let own = next_relocation
            ..next_relocation + later.take_while(|next| next.offset < end.into()).count();
        let mut record = Record {
            section,
            bytes: start..end,
            relocations: own.start as u32..own.end as u32,
            cie: NONE,
            code: NONE,
            next: NONE,
        };
        if let distance @ 1.. = word(start + 4)? {
            let (cie_start, earlier) =
                ((start + 4).checked_sub(distance)?, &object.contents.frames[first..]);
            let cie = match earlier.first() {
                Some(usual) if usual.bytes.start == cie_start => 0,
                _ => earlier.binary_search_by_key(&cie_start, |record| record.bytes.start).ok()?,
            };
            record.cie = (first + cie) as u32;
            if let Some(to_code) = relocations[own.clone()].first().map(Relocation::of)
                && to_code.offset == u64::from(start) + CODE_FIELD
            {
                record.code = object
                    .section_index(to_code.symbol, object.symbols.get(to_code.symbol as usize)?);
            }
        }
        let Contents { sections, frames, .. } = &mut object.contents;
        if let Some(code) = sections.get_mut(record.code as usize) {
            record.next = std::mem::replace(&mut code.first_frame, frames.len() as u32);
        }
        frames.push(record);
        (start, next_relocation) = (end, own.end);
    }
    Some(())
}

impl<'a> Contents<'a> {
    /// What the unwind records of some code refer to: exception tables and personality routines.
    pub(super) fn unwind_relocations(
        &self,
        code: &Section,
    ) -> impl Iterator<Item = &'a elf::Rela64<LE>> {
        let record = |index: u32| self.frames.get(index as usize);
        std::iter::successors(record(code.first_frame), move |fde| record(fde.next)).flat_map(
            |fde| {
                self.relocations_of(fde)[1..]
                    .iter()
                    .chain(self.relocations_of(&self.frames[fde.cie as usize]))
            },
        )
    }

    fn relocations_of(&self, record: &Record) -> &'a [elf::Rela64<LE>] {
        &self.sections[record.section as usize].relocations
            [record.relocations.start as usize..record.relocations.end as usize]
    }
}

/// Takes the records of dropped code out of every table.
pub fn trim_frames(link: &mut Link) {
    let store = link.store;
    link.objects.par_iter_mut().for_each(|object| {
        let contents = &mut object.contents;
        let mut stays = vec![false; contents.frames.len()];
        for (index, record) in contents.frames.iter().enumerate() {
            if contents
                .sections
                .get(record.code as usize)
                .is_some_and(|code| code.is_live() && code.size > 0)
            {
                (stays[index], stays[record.cie as usize]) = (true, true);
            }
        }
        for index in 0..contents.sections.len() {
            if contents.sections[index].role == Role::Frames && contents.sections[index].is_live() {
                trim(contents, index as u32, &stays, store);
            }
        }
        contents.frames = Vec::new();
    });
}

fn trim<'a>(contents: &mut Contents<'a>, index: u32, stays: &[bool], store: &'a Store) {
    let Section { data: old_data, relocations: old_relocations, .. } =
        contents.sections[index as usize];
    let kept = || {
        contents
            .frames
            .iter()
            .enumerate()
            .filter(|&(number, record)| record.section == index && stays[number])
    };
    let size: usize = kept().map(|(_, record)| record.bytes.len()).sum();
    if size == old_data.len() {
        let fdes = kept().filter(|(_, record)| record.cie != NONE);
        return contents.kept_frames.extend(fdes.map(|(_, fde)| (index, fde.relocations.start)));
    }
    let (mut data, mut relocations) = (Vec::with_capacity(size), Vec::new());
    relocations.reserve_exact(kept().map(|(_, record)| record.relocations.len()).sum());
    let mut new_starts = vec![0; stays.len()];
    for (number, record) in kept() {
        let start = data.len();
        new_starts[number] = start as u32;
        data.extend_from_slice(&old_data[record.bytes.start as usize..record.bytes.end as usize]);
        if record.cie != NONE {
            let distance = start as u32 + 4 - new_starts[record.cie as usize];
            data[start + 4..start + 8].copy_from_slice(&distance.to_le_bytes());
            contents.kept_frames.push((index, relocations.len() as u32));
        }
        let moved_by = u64::from(record.bytes.start) - start as u64;
        let own = old_relocations
            [record.relocations.start as usize..record.relocations.end as usize]
            .iter();
        relocations.extend(
            own.map(Relocation::of)
                .map(|old| Relocation { offset: old.offset.wrapping_sub(moved_by), ..old }.pack()),
        );
    }
    let section = &mut contents.sections[index as usize];
    section.set_data(store.keep(data));
    section.relocations = store.keep_table(relocations);
}

/// Writes a header, and then each function's address and its FDE's, sorted for a binary search.
pub fn write_frame_index(link: &Link, out: &mut Vec<u8>) -> Fallible<()> {
    let base = link.table_address(Table::FrameIndex);
    let from_base = |address: u64| {
        let distance = link.arch.signed(address.wrapping_sub(base));
        i32::try_from(distance)
            .map_err(|_| Diagnostic::error("code lies more than 2 GiB from .eh_frame_hdr"))
    };
    let (mut rows, mut table_start) = (Vec::new(), u64::MAX);
    for (file, object) in (0..).zip(&link.objects) {
        for &(section, relocation) in &object.contents.kept_frames {
            let section = &object.sections()[section as usize];
            let to_code = Relocation::of(&section.relocations[relocation as usize]);
            let code = link.local_address(file, object, to_code.symbol, to_code.addend);
            let fde = link.address_in(section, to_code.offset - CODE_FIELD);
            rows.push((from_base(code.unwrap_or(base))?, from_base(fde.unwrap_or(base))?));
            table_start = table_start.min(link.outputs[section.output as usize].address);
        }
    }
    // The rows come in long sorted runs, which this sort makes use of.
    rows.sort();
    out.extend([
        1,
        DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0,
        DW_EH_PE_udata4.0,
        DW_EH_PE_datarel.0 | DW_EH_PE_sdata4.0,
    ]);
    let header = (from_base(table_start.wrapping_sub(4))?, rows.len() as i32);
    for (first, second) in std::iter::once(header).chain(rows) {
        out.extend_from_slice([first.to_le_bytes(), second.to_le_bytes()].as_flattened());
    }
    Ok(())
}
