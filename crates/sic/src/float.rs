//! The two layouts of 48-bit floating point: a sign, 11 bits of exponent and 36 of fraction.
//! Both drop the bits that do not fit.

use tenon_object::FloatEncoding;

/// How many more bits a double has.
pub(crate) const SPARE_BITS: u32 = 16;

const FRACTION_BITS: u32 = 36;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
const EXPONENT: u64 = 0x7FF;
const SIGN: u64 = 1 << 47;

#[inline]
pub(crate) fn decode(encoding: FloatEncoding, bits: u64) -> f64 {
    if encoding == FloatEncoding::SicTools {
        return f64::from_bits(bits << SPARE_BITS);
    }
    let exponent = (bits >> FRACTION_BITS & EXPONENT) as i64 - 1024 - i64::from(FRACTION_BITS);
    // In two steps, since the whole power of two may be too small for a double.
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let size = (bits & FRACTION) as f64 * power(exponent / 2) * power(exponent - exponent / 2);
    if bits & SIGN == 0 { size } else { -size }
}

/// Gives nothing for a number that is too large. One that is too small becomes 0.
#[inline]
pub(crate) fn encode(encoding: FloatEncoding, value: f64) -> Option<u64> {
    let top = value.to_bits() >> SPARE_BITS;
    let exponent = top >> FRACTION_BITS & EXPONENT;
    match encoding {
        FloatEncoding::SicTools => value.is_finite().then_some(top),
        FloatEncoding::Beck if exponent == 0 => Some(0),
        // The hidden 1 moves behind the point, and the excess is 1024 and not 1023.
        FloatEncoding::Beck => (exponent + 2 <= EXPONENT).then(|| {
            let fraction = (top & FRACTION | 1 << FRACTION_BITS) >> 1;
            top & SIGN | (exponent + 2) << FRACTION_BITS | fraction
        }),
    }
}
