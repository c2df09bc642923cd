//! Keeps one copy of each string or constant in the sections that allow it.
//!
//! A piece stays in the first section that has it, and later sections point there. So a merged
//! section is only a smaller member of its output section. To find the first, all threads enter
//! their pieces into one table, whose slots take the least of the places offered to them.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use object::elf;
use rayon::prelude::*;
use tenon_source::{Diagnostic, shown};

use super::{Role, SectionId};
use crate::{Fallible, Link};

/// A look-up starts from the piece at the last multiple of this many bytes.
const BLOCK: usize = 64;

/// A slot holds, from the top: this flag, 7 bits of hash, 24 for a section and 32 for an offset.
const IS_PLACED: u64 = 1 << 63;
const EMPTY: u64 = 0;
const MOST_SECTIONS: usize = (1 << 24) - 1;

pub struct Merged<'a> {
    data: &'a [u8],
    /// In order, and then one that marks the end.
    pieces: Vec<Piece>,
    piece_of_block: Vec<u32>,
    /// Where its own pieces start among those of its kind, and how much room they take.
    base: u32,
    size: u64,
    alignment: u64,
}

#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    /// Its slot in the table, and in the end its offset among the pieces of its kind.
    place: u32,
}

/// Only sections that agree in all of this are merged with each other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    entry_size: usize,
    alignment: u64,
    are_strings: bool,
}

pub fn merge_constants(link: &mut Link) -> Fallible<()> {
    let mut groups = Vec::new();
    for output in 0..link.outputs.len() {
        if link.outputs[output].has_mergeable {
            let mut members = std::mem::take(&mut link.outputs[output].members);
            let mut start = 0;
            for end in link.outputs[output].selection_ends.iter().copied().chain([members.len()]) {
                groups.extend(gather_groups(link, &mut members[start..end]));
                start = end;
            }
            link.outputs[output].members = members;
        }
    }
    let merged: Vec<_> = groups.par_iter().map(|(kind, ids)| merge(link, *kind, ids)).collect();
    for ((_, ids), parts) in groups.iter().zip(merged) {
        let name = shown(link.section(ids[0]).name);
        let too_large = || Diagnostic::error(format!("the merged contents of {name} exceed 4 GiB"));
        for (&id, part) in ids.iter().zip(parts.ok_or_else(too_large)?) {
            let role = Role::Merged(link.merged.len() as u32);
            (link.section_mut(id).role, link.section_mut(id).size) = (role, part.size);
            link.merged.push(part);
        }
    }
    Ok(())
}

/// Finds the sections of each kind, and moves them to where the first of them stands.
fn gather_groups(link: &Link, members: &mut [SectionId]) -> Vec<(Kind, Vec<SectionId>)> {
    let mut groups: Vec<(Kind, Vec<SectionId>)> = Vec::new();
    let mut runs = Vec::with_capacity(members.len());
    for &id in members.iter() {
        match kind_of(link, id).map(|kind| (kind, groups.iter().position(|group| group.0 == kind)))
        {
            None => runs.push(Ok(id)),
            Some((_, Some(group))) => groups[group].1.push(id),
            Some((kind, None)) => {
                runs.push(Err(groups.len()));
                groups.push((kind, vec![id]));
            }
        }
    }
    let ordered = runs.iter().flat_map(|run| match run {
        Ok(id) => std::slice::from_ref(id),
        Err(group) => &groups[*group].1,
    });
    members.iter_mut().zip(ordered).for_each(|(member, &id)| *member = id);
    groups
}

fn kind_of(link: &Link, id: SectionId) -> Option<Kind> {
    let section = link.section(id);
    if !section.flags.contains(elf::SHF_MERGE) || section.flags.contains(elf::SHF_WRITE) {
        return None;
    }
    let (entry_size, are_strings) =
        (link.entry_size(id) as usize, section.flags.contains(elf::SHF_STRINGS));
    let last_entry = section.data.get(section.data.len().checked_sub(entry_size)?..)?;
    let is_whole = entry_size > 0
        && section.data.len().is_multiple_of(entry_size)
        && (!are_strings || last_entry.iter().all(|&byte| byte == 0));
    (is_whole && section.relocations.is_empty() && u32::try_from(section.size).is_ok())
        .then_some(Kind { entry_size, alignment: section.alignment(), are_strings })
}

fn merge<'a>(link: &Link<'a>, kind: Kind, ids: &[SectionId]) -> Option<Vec<Merged<'a>>> {
    let texts: Vec<_> = ids.iter().map(|&id| link.section(id).data).collect();
    // Small groups are done on one thread.
    let grain = (texts.len() << 14) / texts.iter().map(|text| text.len()).sum::<usize>();
    let mut parts: Vec<_> =
        texts.par_iter().with_min_len(grain).map(|text| split(text, kind)).collect();
    let count: usize = parts.iter().map(|part| part.pieces.len()).sum();
    (texts.len() <= MOST_SECTIONS && count < 1 << 31).then_some(())?;
    let table =
        Table { slots: (0..count + count / 3).map(|_| EMPTY.into()).collect(), texts: &texts };
    parts
        .par_iter_mut()
        .with_min_len(grain)
        .enumerate()
        .for_each(|(number, part)| table.enter(number, part));
    parts
        .par_iter_mut()
        .with_min_len(grain)
        .enumerate()
        .for_each(|(number, part)| table.place(number, part));
    let (mut bases, mut end) = (Vec::new(), 0);
    for part in &mut parts {
        part.base = end;
        bases.push(end);
        end = end.checked_add(part.size.try_into().ok()?)?;
    }
    parts.par_iter_mut().with_min_len(grain).for_each(|part| {
        for piece in part.own_pieces() {
            let (number, offset) = unpack(table.slots[piece.place as usize].load(Relaxed));
            piece.place = bases[number] + offset;
        }
    });
    Some(parts)
}

/// Cuts a section into pieces. Each holds its hash for now.
fn split(data: &[u8], kind: Kind) -> Merged<'_> {
    let (mut pieces, mut piece_of_block) = (Vec::new(), Vec::with_capacity(data.len() / BLOCK + 1));
    let mut start = 0;
    let cut = |end: usize| {
        piece_of_block.resize(end.div_ceil(BLOCK), pieces.len() as u32);
        let hash = foldhash::fast::FixedState::default().hash_one(&data[start..end]);
        pieces.push(Piece { start: start as u32, place: hash as u32 });
        start = end;
    };
    let entries = data.chunks_exact(kind.entry_size).zip(1..);
    match kind {
        Kind { are_strings: true, entry_size: 1, .. } => {
            memchr::memchr_iter(0, data).map(|at| at + 1).for_each(cut)
        }
        _ => (entries
            .filter(|(entry, _)| !kind.are_strings || entry.iter().all(|&byte| byte == 0)))
        .map(|(_, count)| count * kind.entry_size)
        .for_each(cut),
    }
    pieces.push(Piece { start: data.len() as u32, place: 0 });
    Merged { data, pieces, piece_of_block, base: 0, size: 0, alignment: kind.alignment }
}

struct Table<'t> {
    slots: Vec<AtomicU64>,
    texts: &'t [&'t [u8]],
}

fn pack(number: usize, offset: u32) -> u64 {
    (number as u64 + 1) << 32 | u64::from(offset)
}

fn unpack(slot: u64) -> (usize, u32) {
    (((slot >> 32) as usize & MOST_SECTIONS) - 1, slot as u32)
}

impl Table<'_> {
    fn enter(&self, number: usize, part: &mut Merged) {
        for index in 0..part.pieces.len() - 1 {
            let Piece { start, place: hash } = part.pieces[index];
            let text = &part.data[start as usize..part.pieces[index + 1].start as usize];
            part.pieces[index].place = self.slot_for(text, hash, pack(number, start));
        }
    }

    #[inline]
    fn slot_for(&self, text: &[u8], hash: u32, place: u64) -> u32 {
        let own = u64::from(hash & 0x7f) << 56 | place;
        let mut index = ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize;
        loop {
            let slot = &self.slots[index];
            let held = match slot.load(Relaxed) {
                EMPTY => slot.compare_exchange(EMPTY, own, Relaxed, Relaxed),
                held => Err(held),
            };
            let Err(held) = held else { return index as u32 };
            // A piece holds its own end, so one that starts with another is the same.
            let (number, offset) = unpack(held);
            if held >> 56 == own >> 56 && self.texts[number][offset as usize..].starts_with(text) {
                if own < held {
                    slot.fetch_min(own, Relaxed);
                }
                return index as u32;
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    /// Lays out the pieces that a section is the first to have, and notes where in their slots.
    fn place(&self, number: usize, part: &mut Merged) {
        for pair in part.pieces.windows(2) {
            let slot = &self.slots[pair[0].place as usize];
            if slot.load(Relaxed) & !(0x7f << 56) == pack(number, pair[0].start) {
                slot.store(IS_PLACED | pack(number, part.size as u32), Relaxed);
                part.size = crate::align_up(
                    part.size + u64::from(pair[1].start - pair[0].start),
                    part.alignment,
                );
            }
        }
    }
}

impl Merged<'_> {
    fn own_pieces(&mut self) -> &mut [Piece] {
        self.pieces.split_last_mut().map_or(&mut [], |(_, pieces)| pieces)
    }

    /// Where a byte of the input has gone, from the start of this section's own pieces.
    #[inline]
    pub fn moved(&self, offset: u64) -> u64 {
        let inside = (offset as i64).clamp(0, self.data.len() as i64 - 1) as u32;
        let mut index = self.piece_of_block[inside as usize / BLOCK] as usize;
        while self.pieces[index + 1].start <= inside {
            index += 1;
        }
        let Piece { start, place } = self.pieces[index];
        offset.wrapping_add(place.into()).wrapping_sub(u64::from(start) + u64::from(self.base))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let first = out.len();
        for pair in self.pieces.windows(2) {
            if pair[0].place as usize == self.base as usize + (out.len() - first) {
                out.extend_from_slice(&self.data[pair[0].start as usize..pair[1].start as usize]);
                out.resize(
                    first + crate::align_up((out.len() - first) as u64, self.alignment) as usize,
                    0,
                );
            }
        }
    }
}
