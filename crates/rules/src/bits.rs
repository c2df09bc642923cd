//! Output that need not be whole bytes.

use crate::Int;

/// Bits, the first of them the high bit of the first byte. The last byte is filled with zeros.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub bytes: Vec<u8>,
    pub length: u64,
}

impl Bits {
    /// Adds zeros until there are at least this many bits.
    #[inline]
    pub fn reach(&mut self, length: u64) {
        if length > self.length {
            self.bytes.resize(length.div_ceil(8) as usize, 0);
            self.length = length;
        }
    }

    /// Puts a value that has a width over zeros, high bit first.
    #[inline]
    pub fn write(&mut self, offset: u64, value: &Int) {
        let size = value.size().unwrap_or(0);
        self.reach(offset + u64::from(size));
        match value.small() {
            Some(number) if size <= 64 => self.put(offset, number as u64, size),
            _ => self.write_bytes(offset, &value.bytes(), size),
        }
    }

    fn write_bytes(&mut self, mut offset: u64, bytes: &[u8], size: u32) {
        let (first, rest) = bytes.split_at(bytes.len() - size as usize / 8);
        self.put(offset, first.first().map_or(0, |&byte| byte.into()), size % 8);
        offset += u64::from(size % 8);
        for (&byte, at) in rest.iter().zip((offset..).step_by(8)) {
            self.put(at, byte.into(), 8);
        }
    }

    #[inline]
    fn put(&mut self, offset: u64, number: u64, size: u32) {
        let window = u128::from(number).unbounded_shl(128 - size) >> (offset % 8);
        let bytes = (offset / 8) as usize..(offset + u64::from(size)).div_ceil(8) as usize;
        self.bytes[bytes].iter_mut().zip(window.to_be_bytes()).for_each(|(byte, new)| *byte |= new);
    }

    /// The value of 1 to 8 bits. Past the end there are zeros.
    pub fn field(&self, offset: u64, size: u64) -> u8 {
        let window = u16::from_be_bytes([self.byte(offset / 8), self.byte(offset / 8 + 1)]);
        (window << (offset % 8) >> (16 - size)) as u8
    }

    /// The number that `size` bits from `offset` spell. Past the end there are zeros.
    pub fn read(&self, offset: u64, size: u32) -> Int {
        if size <= 64 {
            return Int::from(self.word(offset).unbounded_shr(64 - size)).sized(size);
        }
        let end = offset + u64::from(size);
        let bytes: Vec<_> = (offset / 8..end.div_ceil(8)).map(|index| self.byte(index)).collect();
        let all = num_bigint::BigInt::from_bytes_be(num_bigint::Sign::Plus, &bytes);
        Int::from(all).slice(end.next_multiple_of(8) - end, size)
    }

    /// The 64 bits from `offset` on.
    #[inline]
    pub(crate) fn word(&self, offset: u64) -> u64 {
        let first = u64::from_be_bytes(std::array::from_fn(|at| self.byte(offset / 8 + at as u64)));
        first << (offset % 8) | u64::from(self.byte(offset / 8 + 8)) >> (8 - offset % 8)
    }

    #[inline]
    fn byte(&self, index: u64) -> u8 {
        self.bytes.get(index as usize).copied().unwrap_or(0)
    }
}
