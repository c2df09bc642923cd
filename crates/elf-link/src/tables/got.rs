//! The global offset table and the procedure linkage table.

use object::elf;
use tenon_source::{Diagnostic, Diagnostics};

use super::copies::allocate_copies;
use super::{Table, Tables};
use crate::symbols::{Anchor, Marks, Subject};
use crate::x86::{PLT_ENTRY_SIZE, Plt, PltForm};
use crate::{Fallible, Link, NONE};

/// The loader's own words at the start of `.got.plt`.
const RESERVED_WORDS: u64 = 3;

/// Where a symbol stands in each table, or `NONE`.
#[derive(Clone, Copy)]
pub struct Slots {
    pub address: u32,
    pub tp_offset: u32,
    pub tls_index: u32,
    pub tls_descriptor: u32,
    pub plt: u32,
    pub ifunc: u32,
    pub dynamic_symbol: u32,
    /// Whether its PLT entry is its address.
    pub is_at_plt: bool,
    /// The table that holds its copy, and the offset there.
    pub copy: Option<(Table, u64)>,
}

const NO_SLOTS: Slots = Slots {
    address: NONE,
    tp_offset: NONE,
    tls_index: NONE,
    tls_descriptor: NONE,
    plt: NONE,
    ifunc: NONE,
    dynamic_symbol: NONE,
    is_at_plt: false,
    copy: None,
};

/// What a word of the GOT holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Address,
    TpOffset,
    Module,
    DtpOffset,
    Descriptor,
    DescriptorArgument,
}

pub fn allocate_slots(link: &mut Link, diagnostics: &mut Diagnostics) -> Fallible<()> {
    let needy = link.symbols.with(Marks::NEEDS);
    for &id in &needy {
        allocate(link, Subject::Global(id), link.symbols[id].marks());
    }
    allocate_copies(link, &needy, diagnostics)?;
    for (subject, needs) in std::mem::take(&mut link.tables.found.locals) {
        allocate(link, subject, link.marks(subject) | needs);
    }
    if link.tables.found.uses_tls_module {
        link.tables.tls_module = link.tables.add_words(&[Word::Module, Word::DtpOffset], None);
    }
    let Tables { got, plt, ifuncs, found, .. } = &link.tables;
    let (got, plt, ifuncs, word) =
        (got.len() as u64, plt.len() as u64, ifuncs.len() as u64, link.arch.word_size());
    let is_named = link
        .computed
        .iter()
        .any(|computed| matches!(computed.anchor, Some(Anchor::Table(Table::GotPlt))));
    if found.uses_got || is_named || plt + ifuncs > 0 {
        link.table_mut(Table::GotPlt).size = (RESERVED_WORDS + plt + ifuncs) * word;
    }
    link.table_mut(Table::Got).size = got * word;
    link.table_mut(Table::Plt).size = (plt + plt.min(1)) * PLT_ENTRY_SIZE;
    if link.tables.tracks_branches {
        link.table_mut(Table::SecondPlt).size = plt * PLT_ENTRY_SIZE;
    }
    link.table_mut(Table::IfuncPlt).size = ifuncs * link.plt_form().ifunc_size();
    Ok(())
}

fn allocate(link: &mut Link, subject: Subject, marks: Marks) {
    let (mut slots, tables) = (*link.slots(subject), &mut link.tables);
    let in_got: [(_, _, &[Word]); 4] = [
        (Marks::NEEDS_GOT, &mut slots.address, &[Word::Address]),
        (Marks::NEEDS_TP_OFFSET, &mut slots.tp_offset, &[Word::TpOffset]),
        (Marks::NEEDS_TLS_INDEX, &mut slots.tls_index, &[Word::Module, Word::DtpOffset]),
        (
            Marks::NEEDS_TLS_DESCRIPTOR,
            &mut slots.tls_descriptor,
            &[Word::Descriptor, Word::DescriptorArgument],
        ),
    ];
    for (need, slot, words) in in_got {
        if marks.contains(need) && *slot == NONE {
            *slot = tables.add_words(words, Some(subject));
        }
    }
    let (slot, entries) = match marks.contains(Marks::PREEMPTIBLE) {
        true => (&mut slots.plt, &mut tables.plt),
        false => (&mut slots.ifunc, &mut tables.ifuncs),
    };
    if marks.contains(Marks::NEEDS_PLT) && *slot == NONE {
        *slot = entries.len() as u32;
        entries.push(subject);
    }
    slots.is_at_plt = marks.contains(Marks::NEEDS_ADDRESS);
    *link.slots_mut(subject) = slots;
}

impl Tables {
    fn add_words(&mut self, words: &[Word], subject: Option<Subject>) -> u32 {
        self.got.extend(words.iter().map(|&word| (word, subject)));
        (self.got.len() - words.len()) as u32
    }

    pub fn row_of_local(&self, file: u32, index: u32) -> Option<u32> {
        self.local_rows.get(&(file, index)).copied()
    }
}

impl Link<'_> {
    #[inline]
    pub fn slots(&self, subject: Subject) -> &Slots {
        let row = match subject {
            Subject::Global(id) => self.symbols[id].slots,
            Subject::Local(file, index) => self.tables.row_of_local(file, index).unwrap_or(NONE),
        };
        self.tables.rows.get(row as usize).unwrap_or(&NO_SLOTS)
    }

    pub(super) fn slots_mut(&mut self, subject: Subject) -> &mut Slots {
        let row = match subject {
            Subject::Global(id) => &mut self.symbols[id].slots,
            Subject::Local(file, index) => {
                self.tables.local_rows.entry((file, index)).or_insert(NONE)
            }
        };
        if *row == NONE {
            *row = self.tables.rows.len() as u32;
            self.tables.rows.push(NO_SLOTS);
        }
        &mut self.tables.rows[*row as usize]
    }

    /// The address of the copy or the PLT entry that takes a symbol's place, if one does.
    #[inline]
    pub fn stand_in_address(&self, row: u32) -> Option<u64> {
        let slots = self.tables.rows.get(row as usize)?;
        let ifunc_size = self.plt_form().ifunc_size();
        match slots.copy {
            Some((table, offset)) => self.address_in(self.table(table), offset),
            None if slots.ifunc != NONE => {
                self.address_in(self.table(Table::IfuncPlt), u64::from(slots.ifunc) * ifunc_size)
            }
            None => slots.is_at_plt.then(|| self.plt_address(slots.plt)),
        }
    }

    pub fn got_address(&self, index: u32) -> u64 {
        self.table_address(Table::Got).wrapping_add(u64::from(index) * self.arch.word_size())
    }

    pub fn tls_module_address(&self) -> u64 {
        self.got_address(self.tables.tls_module)
    }

    pub fn plt_form(&self) -> PltForm {
        let (is_pic, tracks_branches) = (self.options.is_pic(), self.tables.tracks_branches);
        PltForm { arch: self.arch, is_pic, tracks_branches }
    }

    /// Where calls go.
    pub fn plt_address(&self, index: u32) -> u64 {
        if !self.tables.tracks_branches {
            return self.first_plt_address(index);
        }
        self.table_address(Table::SecondPlt).wrapping_add(u64::from(index) * PLT_ENTRY_SIZE)
    }

    fn first_plt_address(&self, index: u32) -> u64 {
        self.table_address(Table::Plt).wrapping_add((u64::from(index) + 1) * PLT_ENTRY_SIZE)
    }

    /// The slots of IFUNCs follow those of the PLT's entries.
    pub(super) fn plt_slot_address(&self, index: usize) -> u64 {
        self.table_address(Table::GotPlt)
            .wrapping_add((RESERVED_WORDS + index as u64) * self.arch.word_size())
    }

    /// The address of the function that chooses an IFUNC's code.
    pub(super) fn resolver_address(&self, subject: Subject) -> u64 {
        self.describe(subject).st_value
    }

    /// What a word of the GOT holds, and the type and symbol of the loader's relocation for it, if
    /// it has one. Only the first depends on the layout.
    pub(super) fn got_word(
        &self,
        word: Word,
        subject: Option<Subject>,
    ) -> (u64, Option<(elf::RelocationType, u32)>) {
        let types = self.arch.dynamic_types();
        let Some(subject) = subject else {
            return (0, (word == Word::Module).then_some((types.tls_module, 0)));
        };
        let kind = match word {
            Word::Address => Some(types.got_entry),
            Word::TpOffset => Some(types.tp_offset),
            Word::Module => Some(types.tls_module),
            Word::DtpOffset => Some(types.dtp_offset),
            Word::Descriptor => Some(types.tls_descriptor),
            Word::DescriptorArgument => None,
        };
        let marks = self.marks(subject);
        if marks.contains(Marks::PREEMPTIBLE) {
            return (0, kind.map(|kind| (kind, self.slots(subject).dynamic_symbol)));
        }
        let address = self.address(subject, 0).unwrap_or(0);
        let (in_block, own) =
            (address.wrapping_sub(self.layout.tls_start), kind.map(|kind| (kind, 0)));
        match word {
            Word::Address if self.options.is_pic() && !marks.contains(Marks::ABSOLUTE) => {
                (address, Some((types.relative, 0)))
            }
            Word::Address => (address, None),
            Word::TpOffset if !self.options.is_shared() => {
                (address.wrapping_sub(self.layout.thread_pointer), None)
            }
            Word::TpOffset | Word::Descriptor => (in_block, own),
            Word::Module => (0, own),
            Word::DtpOffset | Word::DescriptorArgument => (in_block, None),
        }
    }
}

pub fn write_got(link: &Link, out: &mut Vec<u8>) {
    link.tables
        .got
        .iter()
        .for_each(|&(word, subject)| link.push_word(out, link.got_word(word, subject).0));
}

pub fn write_got_plt(link: &Link, out: &mut Vec<u8>) {
    let lazy = (0..link.tables.plt.len() as u32)
        .map(|index| link.first_plt_address(index).wrapping_add(link.plt_form().lazy_offset()));
    let resolvers = link.tables.ifuncs.iter().map(|&subject| link.resolver_address(subject));
    let words = [link.table_address(Table::Dynamic), 0, 0].into_iter().chain(lazy).chain(resolvers);
    words.for_each(|word| link.push_word(out, word));
}

/// Writes one of the three parts of the PLT.
pub fn write_plt(link: &Link, table: Table, out: &mut Vec<u8>) -> Fallible<()> {
    let (got, address) = (link.table_address(Table::GotPlt), link.table_address(table));
    let mut plt = Plt { form: link.plt_form(), got, address, out, is_too_far: false };
    let (count, slot) = (link.tables.plt.len(), |index| link.plt_slot_address(index));
    match table {
        Table::Plt => {
            plt.header();
            (0..count).for_each(|index| plt.entry(index as u64, slot(index), address));
        }
        Table::SecondPlt => (0..count).for_each(|index| plt.second_entry(slot(index))),
        _ => (0..link.tables.ifuncs.len()).for_each(|index| plt.ifunc_entry(slot(count + index))),
    }
    if plt.is_too_far {
        return Err(Diagnostic::error(".got.plt lies more than 2 GiB from .plt"));
    }
    Ok(())
}
