//! Memory, and the marks that say which of its bytes have been decoded.

use crate::Model;

pub(super) const SIZE: usize = Model::Xe.memory() as usize;
/// With this much to spare, the compiler can see that an access at a masked address is in bounds.
const PADDED: usize = SIZE + 8;

/// Callers check their addresses.
pub(super) struct Memory {
    bytes: Box<[u8; PADDED]>,
    /// 1 for each byte of an instruction in some block.
    is_code: Box<[u8; PADDED]>,
}

/// An array that costs nothing until a page of it is touched.
pub(super) fn zeroed<T: Clone + From<u8>, const N: usize>() -> Box<[T; N]> {
    vec![T::from(0); N].try_into().unwrap_or_else(|_| unreachable!("the lengths are equal"))
}

#[inline(always)]
fn span(address: u32, length: usize) -> std::ops::Range<usize> {
    let start = address as usize % SIZE;
    start..start + length
}

impl Memory {
    pub fn new() -> Memory {
        Memory { bytes: zeroed(), is_code: zeroed() }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..SIZE]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..SIZE]
    }

    #[inline(always)]
    pub fn read<const N: usize>(&self, address: u32) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.bytes[span(address, N)]);
        bytes
    }

    /// The word at `address`, with its sign extended.
    #[inline(always)]
    pub fn word(&self, address: u32) -> i32 {
        // In the same two parts as it is written, so that the processor can forward the store.
        let bytes = &self.bytes[span(address, 3)];
        i32::from(i16::from_be_bytes([bytes[0], bytes[1]])) << 8 | i32::from(bytes[2])
    }

    /// Says whether it wrote over code.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> bool {
        self.bytes[span(address, N)].copy_from_slice(&bytes);
        self.is_code[span(address, N)] != [0; N]
    }

    /// Says whether it wrote over code.
    #[inline(always)]
    pub fn write_word(&mut self, address: u32, word: i32) -> bool {
        let bytes = &mut self.bytes[span(address, 3)];
        bytes[..2].copy_from_slice(&((word >> 8) as u16).to_be_bytes());
        bytes[2] = word as u8;
        let mut marks = [0; 4];
        marks.copy_from_slice(&self.is_code[span(address, 4)]);
        u32::from_le_bytes(marks) & 0xFF_FFFF != 0
    }

    pub fn mark_code(&mut self, address: u32, length: u8, is_code: bool) {
        self.is_code[span(address, length.into())].fill(is_code.into());
    }
}
