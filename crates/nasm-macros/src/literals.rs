//! Numbers and strings as NASM writes them.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub value: i64,
    /// It needs more than 64 bits, and `value` holds the low ones.
    pub overflows: bool,
}

/// Reads `200`, `0c8h`, `$0c8`, `0xc8`, `0b1100_1000`, `310q` and their kin.
pub fn parse_number(text: &[u8]) -> Option<Number> {
    let prefixed = match text {
        [b'0', letter, digits @ ..] if !digits.is_empty() => (radix_of(*letter), digits),
        [b'$', digits @ ..] if !digits.is_empty() => (16, digits),
        _ => (0, text),
    };
    let suffixed = match text {
        [digits @ .., letter] if !digits.is_empty() => (radix_of(*letter), digits),
        [] => return None,
        _ => (0, text),
    };
    // The larger radix wins, since the other's letter may be one of its digits, as in 0x1b.
    let (radix, digits) = match prefixed.0.cmp(&suffixed.0) {
        std::cmp::Ordering::Greater => prefixed,
        std::cmp::Ordering::Less => suffixed,
        std::cmp::Ordering::Equal => (10, text),
    };
    let (mut value, mut overflows) = (0u64, false);
    for &digit in digits.iter().filter(|&&digit| digit != b'_') {
        let (shifted, lost) = value.overflowing_mul(radix.into());
        let (sum, carried) = shifted.overflowing_add(char::from(digit).to_digit(radix)?.into());
        (value, overflows) = (sum, overflows | lost | carried);
    }
    Some(Number { value: value as i64, overflows })
}

fn radix_of(letter: u8) -> u32 {
    match letter.to_ascii_lowercase() {
        b'b' | b'y' => 2,
        b'o' | b'q' => 8,
        b'd' | b't' => 10,
        b'h' | b'x' => 16,
        _ => 0,
    }
}

/// The letter after a backslash, and the control character that it stands for.
const ESCAPES: [(u8, u8); 8] =
    [(b'a', 7), (b'b', 8), (b't', 9), (b'n', 10), (b'v', 11), (b'f', 12), (b'r', 13), (b'e', 27)];

/// The bytes that a quoted string stands for. Only between backquotes is a backslash special.
pub fn unquote(quoted: &[u8]) -> Cow<'_, [u8]> {
    let [mark, inside @ .., _] = quoted else { return Cow::Borrowed(&[]) };
    if *mark != b'`' || !inside.contains(&b'\\') {
        return inside.into();
    }
    let (mut bytes, mut rest) = (Vec::with_capacity(inside.len()), inside);
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (b'\\', [_, ..]) => unescape(after, &mut bytes),
            _ => {
                bytes.push(*first);
                after
            }
        };
    }
    bytes.into()
}

/// Reads the escape that starts `text`, after its backslash. Returns the text that is left.
fn unescape<'a>(text: &'a [u8], bytes: &mut Vec<u8>) -> &'a [u8] {
    let letter = text[0];
    let (digits, radix, most) = match letter {
        b'0'..=b'7' => (text, 8, 3),
        b'x' | b'X' => (&text[1..], 16, 2),
        b'u' => (&text[1..], 16, 4),
        b'U' => (&text[1..], 16, 8),
        _ => (&text[1..], 16, 0),
    };
    let (count, value) = (digits.iter().take(most))
        .map_while(|&digit| char::from(digit).to_digit(radix))
        .fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
    match (count, letter) {
        (0, _) => bytes.push(ESCAPES.iter().find(|e| e.0 == letter).map_or(letter, |e| e.1)),
        (_, b'u' | b'U') => push_utf8(value, bytes),
        _ => bytes.push(value as u8),
    }
    &digits[count..]
}

/// UTF-8 as first defined: NASM also encodes surrogates, and values that need up to six bytes.
fn push_utf8(value: u32, bytes: &mut Vec<u8>) {
    if value < 0x80 {
        return bytes.push(value as u8);
    }
    let tails = (1..5).find(|tails| value >> (5 * tails + 6) == 0).unwrap_or(5);
    bytes.push((0xff80u32 >> tails) as u8 | (value >> (6 * tails)) as u8);
    bytes.extend((0..tails).rev().map(|tail| 0x80 | (value >> (6 * tail)) as u8 & 63));
}

/// The string literal for these bytes, with the plainest quotes that will do.
pub fn quote(bytes: &[u8]) -> Vec<u8> {
    let is_printable = |byte: &u8| (b' '..=b'~').contains(byte);
    let plain_mark = [b'\'', b'"'].into_iter().find(|mark| !bytes.contains(mark));
    if let Some(mark) = plain_mark.filter(|_| bytes.iter().all(is_printable)) {
        return [&[mark], bytes, &[mark]].concat();
    }
    let mut text = vec![b'`'];
    for (index, &byte) in bytes.iter().enumerate() {
        if let Some(&(letter, _)) = ESCAPES.iter().find(|escape| escape.1 == byte) {
            text.extend([b'\\', letter]);
        } else if byte == b'`' || byte == b'\\' {
            text.extend([b'\\', byte]);
        } else if is_printable(&byte) {
            text.push(byte);
        } else {
            let width = if matches!(bytes.get(index + 1), Some(b'0'..=b'7')) { 3 } else { 1 };
            text.extend(format!("\\{byte:0width$o}").bytes());
        }
    }
    text.push(b'`');
    text
}

/// What `__?utf16?__` and its kin make of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf16Little,
    Utf16Big,
    Utf32Little,
    Utf32Big,
}

impl Encoding {
    /// Nothing, if the bytes are not UTF-8.
    pub fn encode(self, utf8: &[u8]) -> Option<Vec<u8>> {
        let text = str::from_utf8(utf8).ok()?;
        Some(match self {
            Encoding::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf32Little => text.chars().flat_map(|c| (c as u32).to_le_bytes()).collect(),
            Encoding::Utf32Big => text.chars().flat_map(|c| (c as u32).to_be_bytes()).collect(),
        })
    }
}
