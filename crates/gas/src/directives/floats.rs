//! Floating-point constants.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};
use tenon_source::{Diagnostic, shown};

use super::{Table, each};
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;

pub(super) const TABLE: Table = &[
    (".hfloat", |a, c| each(a, c, emit::<Half>)),
    (".bfloat16", |a, c| each(a, c, emit::<BFloat>)),
    (".float .single .ffloat .dc.s", |a, c| each(a, c, emit::<Single>)),
    (".double .dfloat .dc.d", |a, c| each(a, c, emit::<Double>)),
    (".tfloat .dc.x", |a, c| each(a, c, emit::<X87DoubleExtended>)),
    (".dcb.s", repeat::<Single>),
    (".dcb.d", repeat::<Double>),
    (".dcb.x", repeat::<X87DoubleExtended>),
];

/// Longer than the exact decimal form of any number of these types.
const MOST_DIGITS: usize = 20_000;

fn emit<F: Float>(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    assembler.builder.emit(&float::<F>(cursor)?.to_le_bytes()[..F::BITS / 8]);
    Ok(())
}

fn repeat<F: Float>(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let count = usize::try_from(assembler.absolute(cursor)?).unwrap_or(0);
    cursor.eat(b',');
    let bytes = float::<F>(cursor)?.to_le_bytes();
    assembler.spend_output(count.saturating_mul(F::BITS / 8))?;
    assembler.builder.emit(&bytes[..F::BITS / 8].repeat(count));
    Ok(())
}

/// float = ["0" letter] (":" hex digits | [sign] (decimal | "inf" | "nan" | "snan"))
fn float<F: Float>(cursor: &mut Cursor) -> Outcome<u128> {
    if cursor.peek() == b'0' && cursor.ahead(1).is_ascii_alphabetic() {
        cursor.at += 2;
    }
    if cursor.eat(b':') {
        return raw_bits(cursor, F::BITS);
    }
    let start = cursor.at;
    let is_negative = cursor.eat(b'-');
    cursor.eat(b'+');
    let text = mantissa_and_exponent(cursor).to_ascii_lowercase();
    let error = |what: &str| {
        Diagnostic::error(format!("{} {what}", shown(&text))).at(cursor.span_from(start))
    };
    // GNU as fills a NaN's payload with ones, and rounds a tie away from zero.
    let value = match &*String::from_utf8_lossy(&text) {
        "" => F::ZERO,
        "inf" | "infinity" => F::INFINITY,
        "nan" | "qnan" => F::qnan(Some(u128::MAX)),
        "snan" => F::snan(Some(u128::MAX)),
        decimal => {
            let is_decimal = decimal.len() <= MOST_DIGITS
                && decimal.bytes().all(|c| b"0123456789.e+-".contains(&c));
            let parsed = is_decimal.then(|| F::from_str_r(decimal, Round::NearestTiesToAway).ok());
            let parsed = parsed.flatten().ok_or_else(|| error("is not a floating-point number"))?;
            if parsed.status.contains(Status::OVERFLOW)
                || (parsed.status.contains(Status::UNDERFLOW) && parsed.value.is_zero())
            {
                return Err(error(&format!("is out of the range of a float of {} bits", F::BITS)));
            }
            parsed.value
        }
    };
    Ok(if is_negative { -value } else { value }.to_bits())
}

fn mantissa_and_exponent<'t>(cursor: &mut Cursor<'t>) -> &'t [u8] {
    cursor.peek();
    let start = cursor.at;
    if matches!(cursor.word().last(), Some(b'e' | b'E')) && matches!(cursor.ahead(0), b'+' | b'-') {
        cursor.at += 1;
        cursor.take_while(|c| c.is_ascii_digit());
    }
    cursor.text.get(start..cursor.at).unwrap_or_default()
}

/// Hexadecimal digits, highest first. Those left out at the end are zeros.
fn raw_bits(cursor: &mut Cursor, bits: usize) -> Outcome<u128> {
    let text = cursor.take_while(|c| c.is_ascii_hexdigit() || c == b'_');
    let digits: Vec<_> = text.iter().filter_map(|&c| char::from(c).to_digit(16)).collect();
    let missing = (bits / 4).checked_sub(digits.len());
    let missing =
        missing.ok_or_else(|| Diagnostic::error(format!("this has more than {bits} bits")))?;
    Ok(digits.iter().fold(0, |value, &digit| value << 4 | u128::from(digit)) << (4 * missing))
}
