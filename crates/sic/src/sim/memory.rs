//! Memory, and the marks that say which of its bytes have been decoded or are watched.

use std::ops::Range;

use memmap2::MmapMut;

use crate::Model;

const SIZE: usize = Model::Xe.memory() as usize;
/// With this much to spare, the compiler can see that an access at a masked address is in bounds.
const PADDED: usize = SIZE + 8;

/// Callers check their addresses.
///
/// It is mapped, so that a page costs nothing until it is touched. The heap would clear all of it
/// first, which takes longer than to assemble and run a usual program.
pub(super) struct Memory(MmapMut);

/// The bytes, and then for each of them [`CODE`] and [`WATCHED`] as they apply.
type Halves = [[u8; PADDED]; 2];

/// The byte is part of an instruction in some block.
pub(super) const CODE: u8 = 1;
pub(super) const WATCHED: u8 = 2;

const PAGE: usize = 1 << 12;
static EMPTY_PAGE: [u8; PAGE] = [0; PAGE];

/// A copy of memory, page by page. Most pages are all zeros, and take no room.
pub(super) struct Pages(Vec<Option<Box<[u8]>>>);

#[inline(always)]
fn span(address: u32, length: usize) -> Range<usize> {
    let start = address as usize % SIZE;
    start..start + length
}

impl Memory {
    pub fn new() -> Memory {
        Memory(MmapMut::map_anon(size_of::<Halves>()).expect("there is memory for the machine"))
    }

    #[inline(always)]
    fn halves(&self) -> &Halves {
        self.0[..size_of::<Halves>()].as_chunks().0.as_array().expect("there are two")
    }

    #[inline(always)]
    fn halves_mut(&mut self) -> &mut Halves {
        self.0[..size_of::<Halves>()].as_chunks_mut().0.as_mut_array().expect("there are two")
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.halves()[0][..SIZE]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.halves_mut()[0][..SIZE]
    }

    #[inline(always)]
    pub fn read<const N: usize>(&self, address: u32) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.halves()[0][span(address, N)]);
        bytes
    }

    /// The word at `address`, with its sign extended.
    #[inline(always)]
    pub fn word(&self, address: u32) -> i32 {
        // In the same two parts as it is written, so that the processor can forward the store.
        let bytes = &self.halves()[0][span(address, 3)];
        i32::from(i16::from_be_bytes([bytes[0], bytes[1]])) << 8 | i32::from(bytes[2])
    }

    /// Says whether it wrote over a marked byte.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> bool {
        let [memory, marks] = self.halves_mut();
        memory[span(address, N)].copy_from_slice(&bytes);
        marks[span(address, N)] != [0; N]
    }

    /// Says whether it wrote over a marked byte.
    #[inline(always)]
    pub fn write_word(&mut self, address: u32, word: i32) -> bool {
        let [memory, all_marks] = self.halves_mut();
        let bytes = &mut memory[span(address, 3)];
        bytes[..2].copy_from_slice(&((word >> 8) as u16).to_be_bytes());
        bytes[2] = word as u8;
        let mut marks = [0; 4];
        marks.copy_from_slice(&all_marks[span(address, 4)]);
        u32::from_le_bytes(marks) & 0xFF_FFFF != 0
    }

    pub fn mark(&mut self, addresses: Range<u32>, mark: u8, is_on: bool) {
        for marks in &mut self.halves_mut()[1][span(addresses.start, addresses.len())] {
            *marks = if is_on { *marks | mark } else { *marks & !mark };
        }
    }

    /// All the marks of these bytes.
    pub fn marks(&self, addresses: Range<u32>) -> u8 {
        let marks = &self.halves()[1][span(addresses.start, addresses.len())];
        marks.iter().fold(0, |all, marks| all | marks)
    }

    pub fn save(&self) -> Pages {
        Pages(
            self.bytes()
                .chunks(PAGE)
                .map(|page| (page != EMPTY_PAGE).then(|| page.into()))
                .collect(),
        )
    }

    pub fn restore(&mut self, pages: &Pages) {
        for (page, saved) in self.bytes_mut().chunks_mut(PAGE).zip(&pages.0) {
            let saved = saved.as_deref().unwrap_or(&EMPTY_PAGE);
            // A page that was never written has no room of its own yet, and should get none.
            if page != saved {
                page.copy_from_slice(saved);
            }
        }
    }
}
