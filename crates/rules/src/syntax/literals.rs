//! Numbers and strings as they are written.

use num_bigint::{BigInt, Sign};

use crate::Int;
use crate::int::checked_size;

/// Reading a decimal takes time by the square of its length.
const LONGEST_DECIMAL: usize = 100_000;

/// A number has a width unless it is decimal.
#[inline]
pub(crate) fn number(text: &[u8]) -> Result<Int, &'static str> {
    let (radix, text): (u32, _) = match text {
        [b'0', b'x', rest @ ..] | [b'$', rest @ ..] => (16, rest),
        [b'0', b'b', rest @ ..] | [b'%', rest @ ..] => (2, rest),
        [b'0', b'o', rest @ ..] => (8, rest),
        _ => (10, text),
    };
    let digits = text.iter().filter(|&&c| c != b'_').map(|&c| char::from(c).to_digit(radix));
    let (mut small, mut count) = (Some(0i64), 0);
    for digit in digits.clone() {
        let digit = digit.ok_or("this number has a digit that its base lacks")?;
        small = small.and_then(|sum| sum.checked_mul(radix.into())?.checked_add(digit.into()));
        count += 1;
    }
    let int = match small {
        _ if count == 0 => return Err("this number has no digits"),
        Some(small) => Int::from(small),
        None if radix == 10 && count > LONGEST_DECIMAL => {
            return Err("a decimal number has at most 100,000 digits");
        }
        None => {
            let digits: Vec<_> = digits.flatten().map(|digit| digit as u8).collect();
            BigInt::from_radix_be(Sign::Plus, &digits, radix).unwrap_or_default().into()
        }
    };
    if radix == 10 {
        return Ok(int);
    }
    Ok(int.sized(checked_size(count as u64 * u64::from(radix.ilog2()))?))
}

/// The contents of a string that stands between its quotes.
pub(super) fn string(quoted: &[u8]) -> Result<String, &'static str> {
    let text = str::from_utf8(&quoted[1..quoted.len() - 1]);
    let text = text.map_err(|_| "this string is not UTF-8")?;
    unescape(text).ok_or("this string has an escape that does not exist")
}

pub(crate) fn unescape(text: &str) -> Option<String> {
    let (mut chars, mut contents) = (text.chars(), String::new());
    while let Some(c) = chars.next() {
        contents.push(if c == '\\' { escape(&mut chars)? } else { c });
    }
    Some(contents)
}

fn escape(chars: &mut std::str::Chars) -> Option<char> {
    let code = |digits: &str| digits.chars().try_fold(0, |sum, c| Some(sum << 4 | c.to_digit(16)?));
    let (kind, rest) = (chars.next()?, chars.as_str());
    let (code, rest) = match kind {
        '0' => (0, rest),
        't' => (9, rest),
        'n' => (10, rest),
        'r' => (13, rest),
        '\'' | '"' | '\\' => (kind.into(), rest),
        'x' => (code(rest.get(..2)?).filter(|&code| code < 0x80)?, &rest[2..]),
        'u' => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            (code(Some(digits).filter(|digits| digits.len() <= 6)?)?, rest)
        }
        _ => return None,
    };
    *chars = rest.chars();
    char::from_u32(code)
}
