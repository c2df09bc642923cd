//! The variable-length integers of DWARF: seven bits a byte, lowest first.

/// How many bytes `value` takes.
#[inline]
pub fn size(value: i64, signed: bool) -> usize {
    let bits = match signed {
        true => 65 - (value ^ (value >> 63)).leading_zeros(),
        false => 64 - (value | 1).leading_zeros(),
    };
    bits.div_ceil(7) as usize
}

#[inline]
pub fn write(out: &mut Vec<u8>, value: i64, signed: bool) {
    write_padded(out, value, signed, size(value, signed));
}

/// Writes `value` in exactly `size` bytes, which must be enough.
#[inline]
pub(crate) fn write_padded(out: &mut Vec<u8>, mut value: i64, signed: bool, size: usize) {
    for _ in 1..size {
        out.push(value as u8 | 0x80);
        value = if signed { value >> 7 } else { (value as u64 >> 7) as i64 };
    }
    out.push(value as u8 & 0x7F);
}
