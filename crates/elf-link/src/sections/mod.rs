//! Input sections: which exist, which stay, and which are rewritten on their way to the output.

mod collect;
mod frames;
mod merge;
mod read;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use collect::collect_garbage;
pub use frames::{trim_frames, write_frame_index};
pub use merge::{Merged, merge_constants};
use object::{LittleEndian as LE, elf};
pub use read::{is_debug, read_sections};

use crate::input::{ElfSymbol, SymbolFields};
use crate::layout::Family;
use crate::tables::Table;
use crate::{Link, NONE};

/// No section is larger, so that sums of sizes cannot overflow.
pub const LARGEST_SECTION: u64 = 1 << 47;

/// The output of a section that a script throws away.
pub const DISCARDED: u32 = NONE - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SectionId {
    pub file: u32,
    pub index: u32,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub data: &'a [u8],
    pub relocations: &'a [elf::Rela64<LE>],
    /// What it takes up in the output.
    pub size: u64,
    /// Where it starts in its output section.
    pub offset: u64,
    pub flags: elf::SectionFlags,
    pub kind: elf::SectionType,
    /// Its index in its file, or `NONE` if the linker made it.
    pub header: u32,
    /// Its output section. Until those exist, the selection of a script that has matched it.
    pub output: u32,
    /// The first of the unwind records for its code.
    first_frame: u32,
    /// For the garbage collection, the members of a group form a ring.
    next_in_group: u32,
    pub role: Role,
    alignment_log: u8,
    /// What its name says of its output section, noted while the name is in the cache.
    pub family: Family,
    /// Whether it stays even if nothing refers to it.
    pub is_root: bool,
    is_live: AtomicBool,
}

/// How a section's bytes are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// From its data and relocations.
    Plain,
    /// The same, once the records for dropped code are gone.
    Frames,
    /// From those of its pieces that no earlier section has. Holds its index in `Link::merged`.
    Merged(u32),
    Table(Table),
    /// A part of the symbol table, by its index.
    Symbols(u32),
    /// The names of that part.
    Names(u32),
    /// The relocations of an input section, by its index among those that `--emit-relocs` keeps.
    KeptRelocations(u32),
}

/// The sections of one object that may go into the output.
#[derive(Default)]
pub struct Contents<'a> {
    pub sections: Vec<Section<'a>>,
    /// For each section of the file, its index in `sections`, or `NONE`.
    indices: Vec<u32>,
    frames: Vec<frames::Record>,
    /// Each unwind record that stays: its section, and the relocation that says which code it is for.
    kept_frames: Vec<(u32, u32)>,
    pub ends_frames: bool,
    /// Pairs of a section and another that stays only with it, in order.
    pub followers: Vec<(u32, u32)>,
    pub named_as_in_c: Vec<u32>,
    /// Its `.note.gnu.property` sections.
    pub properties: Vec<&'a [u8]>,
    pub wants_executable_stack: bool,
}

impl Contents<'_> {
    #[inline]
    pub fn index_of(&self, header: u32) -> u32 {
        self.indices.get(header as usize).copied().unwrap_or(NONE)
    }

    pub fn frame_count(&self) -> usize {
        self.kept_frames.len()
    }
}

impl<'a> Section<'a> {
    pub fn new(
        name: &'a [u8],
        kind: elf::SectionType,
        flags: elf::SectionFlags,
        alignment: u64,
    ) -> Section<'a> {
        Section {
            name,
            data: &[],
            relocations: &[],
            size: 0,
            offset: 0,
            flags,
            kind,
            header: NONE,
            output: NONE,
            first_frame: NONE,
            next_in_group: NONE,
            role: Role::Plain,
            alignment_log: alignment.max(1).ilog2() as u8,
            family: Family::of(name),
            is_root: false,
            is_live: false.into(),
        }
    }

    pub fn common(entry: &ElfSymbol) -> Section<'a> {
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
        match entry.st_type() {
            elf::STT_TLS => Section::new(b".tcommon", elf::SHT_NOBITS, flags | elf::SHF_TLS, 1),
            _ if entry.section() == elf::SHN_COMMON => {
                Section::new(b"COMMON", elf::SHT_NOBITS, flags, 1)
            }
            _ => Section::new(b"LARGE_COMMON", elf::SHT_NOBITS, flags | crate::x86::SHF_LARGE, 1),
        }
    }

    pub fn is_common(&self) -> bool {
        self.header == NONE && self.role == Role::Plain
    }

    /// The value of a common symbol is its alignment.
    pub fn grow_common(&mut self, entry: &ElfSymbol) {
        self.size = self.size.max(entry.size().min(LARGEST_SECTION));
        self.align_to(entry.value().min(1 << 32));
    }

    #[inline]
    pub fn alignment(&self) -> u64 {
        1 << self.alignment_log
    }

    pub fn align_to(&mut self, alignment: u64) {
        self.alignment_log = self.alignment_log.max(alignment.max(1).ilog2() as u8);
    }

    pub fn set_data(&mut self, data: &'a [u8]) {
        (self.data, self.size) = (data, data.len() as u64);
    }

    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.flags.contains(elf::SHF_ALLOC)
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.is_live.load(Relaxed)
    }

    /// Puts it in the output, unless a script throws it away. Says whether that is news.
    #[inline]
    pub fn keep(&self) -> bool {
        !self.is_live() && self.output != DISCARDED && !self.is_live.swap(true, Relaxed)
    }
}

impl<'a> Link<'a> {
    #[inline]
    pub fn section(&self, id: SectionId) -> &Section<'a> {
        &self.objects[id.file as usize].contents.sections[id.index as usize]
    }

    #[inline]
    pub fn section_mut(&mut self, id: SectionId) -> &mut Section<'a> {
        &mut self.objects[id.file as usize].contents.sections[id.index as usize]
    }

    /// The size of a section's entries, or 0.
    pub fn entry_size(&self, id: SectionId) -> u64 {
        let header = self.objects[id.file as usize]
            .file
            .and_then(|file| file.headers.get(self.section(id).header as usize));
        header.map_or_else(|| self.own_entry_size(id), |header| header.sh_entsize.get(LE))
    }

    /// Where the byte at `offset` of an input section has gone, if it is in the output.
    #[inline(always)]
    pub fn address_in(&self, section: &Section, offset: u64) -> Option<u64> {
        let output = self.outputs.get(section.output as usize)?;
        let offset = match section.role {
            Role::Merged(index) => self.merged[index as usize].moved(offset),
            _ => offset,
        };
        Some(output.address.wrapping_add(section.offset).wrapping_add(offset))
    }
}
