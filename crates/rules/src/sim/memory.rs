//! All of a machine's memories. A page takes room only once it is written, so one can be vast.

use std::cell::RefCell;
use std::rc::Rc;

use crate::semantics::Store;

pub(super) const PAGE: usize = 1 << 12;
/// 512 MiB.
const MAX_PAGES: usize = (1 << 26) / PAGE;
pub(super) const FULL: &str =
    "the program has written to more memory than the 2^26 cells that are kept";

/// A store to a cell with any of these marks takes the slow way.
const BLANK: u8 = 1;
pub(super) const CODE: u8 = 2;
pub(super) const WATCHED: u8 = 4;

/// The cells as they were, by pages. Those that have not changed are shared between snapshots.
pub(super) type Saved = Vec<Rc<[u64]>>;

pub(super) struct Memory {
    /// For each page of each memory, where its cells start. Many share a blank one, and so do all
    /// that lie past the end of this.
    pages: Vec<u32>,
    pub cells: Vec<u64>,
    pub marks: Vec<u8>,
    /// For each memory, its first place in `pages`.
    firsts: Vec<u64>,
    /// For each page of `cells`, what its cells start as.
    starts: Vec<u64>,
    saved: RefCell<Saved>,
}

impl Memory {
    pub fn new(stores: &[Store]) -> Memory {
        let count = |store: &Store| store.count.unwrap_or(0).div_ceil(PAGE as u64);
        let (pages, cells, marks, firsts, starts, saved) = Default::default();
        let (mut memory, mut first) = (Memory { pages, cells, marks, firsts, starts, saved }, 0);
        memory.add_page(0, BLANK);
        for store in stores {
            if let Some(start @ 1..) = store.start {
                let blank = memory.add_page(start, BLANK);
                memory.pages.resize(first as usize, 0);
                memory.pages.resize((first + count(store)) as usize, blank);
            }
            memory.firsts.push(first);
            first += count(store);
        }
        memory
    }

    pub fn first_page(&self, memory: usize) -> u64 {
        self.firsts[memory]
    }

    /// A cell's number among those of all the memories.
    pub fn locate(&self, memory: usize, address: u64) -> u64 {
        self.firsts[memory] * PAGE as u64 + address
    }

    /// The memory and the address that such a number stands for.
    pub fn address(&self, cell: u64) -> (usize, u64) {
        let memory = self.firsts.partition_point(|&first| first * PAGE as u64 <= cell) - 1;
        (memory, cell - self.locate(memory, 0))
    }

    /// Where a cell lies in `cells` and `marks`.
    #[inline(always)]
    pub fn place(&self, cell: u64) -> usize {
        self.pages.get(cell as usize / PAGE).map_or(0, |&page| page as usize) + cell as usize % PAGE
    }

    pub fn read(&self, cell: u64) -> u64 {
        self.cells[self.place(cell)]
    }

    /// Gives the marks that the write concerns, or nothing if there is no room.
    #[inline(never)]
    pub fn write(&mut self, cell: u64, value: u64) -> Option<u8> {
        if self.read(cell) == value {
            return Some(self.marks[self.place(cell)] & WATCHED);
        }
        let place = self.own(cell)?;
        self.cells[place] = value;
        Some(self.marks[place])
    }

    /// Says whether there was room.
    pub fn mark(&mut self, cell: u64, mark: u8, is_on: bool) -> bool {
        let place = self.own(cell);
        let marks = place.map(|place| &mut self.marks[place]);
        marks.map(|marks| *marks = if is_on { *marks | mark } else { *marks & !mark }).is_some()
    }

    pub fn save(&self) -> Saved {
        let mut saved = self.saved.borrow_mut();
        let page = |(index, cells): (usize, &[u64])| {
            saved.get(index).filter(|old| ***old == *cells).cloned().unwrap_or_else(|| cells.into())
        };
        *saved = self.cells.chunks(PAGE).enumerate().map(page).collect();
        saved.clone()
    }

    pub fn restore(&mut self, saved: &Saved) {
        for (index, cells) in self.cells.chunks_mut(PAGE).enumerate() {
            match saved.get(index) {
                Some(old) => cells.copy_from_slice(old),
                None => cells.fill(self.starts[index]),
            }
        }
    }

    /// The place of a cell, once its page is its own.
    fn own(&mut self, cell: u64) -> Option<usize> {
        let place = self.place(cell);
        if self.marks[place] & BLANK != 0 {
            let page =
                (self.starts.len() < MAX_PAGES).then(|| self.add_page(self.cells[place], 0))?;
            self.pages.resize(self.pages.len().max(cell as usize / PAGE + 1), 0);
            self.pages[cell as usize / PAGE] = page;
        }
        Some(self.place(cell))
    }

    fn add_page(&mut self, start: u64, mark: u8) -> u32 {
        let first = self.cells.len();
        self.cells.resize(first + PAGE, start);
        self.marks.resize(first + PAGE, mark);
        self.starts.push(start);
        first as u32
    }
}
