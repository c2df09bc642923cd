//! Numbers, characters, strings and names as they are written.

use std::borrow::Cow;

use tenon_source::Diagnostic;

use crate::cursor::{Cursor, is_in_name, is_name_start};

/// What a run of digits turns out to be.
pub(crate) enum Number {
    Plain(u128),
    /// `1b` or `1f`.
    Label {
        number: u64,
        is_ahead: bool,
    },
}

impl<'t> Cursor<'t> {
    /// A decimal or `0x` number short enough not to overflow, with nothing joined to its end. That
    /// is nearly every number, so all else is left to [`Self::number`].
    #[inline(always)]
    pub fn short_number(&mut self) -> Option<i64> {
        let (mut value, mut length) = (0, 0);
        if self.ahead(0) != b'0' {
            while let digit @ 0..=9 = self.ahead(length).wrapping_sub(b'0') {
                value = i64::wrapping_mul(value, 10).wrapping_add(digit.into());
                length += 1;
            }
        } else if self.ahead(1) == b'x' {
            length = 2;
            while let digit @ 0..=15 = DIGITS[usize::from(self.ahead(length))] {
                value = value << 4 | i64::from(digit);
                length += 1;
            }
        } else {
            length = 1;
        }
        let is_whole = (1..=17).contains(&length) && !is_in_name(self.ahead(length));
        self.at += if is_whole { length } else { 0 };
        is_whole.then_some(value)
    }

    /// The number or numeric label that starts here, with a digit.
    pub fn number(&mut self) -> Result<Number, Diagnostic> {
        let start = self.at;
        let (radix, prefix) = match (self.ahead(0), self.ahead(1) | 0x20, self.ahead(2)) {
            (b'0', b'x', _) => (16, 2),
            (b'0', b'b', b'0' | b'1') => (2, 2),
            (b'0', ..) => (8, 0),
            _ => (10, 0),
        };
        self.at += prefix;
        let digits = self.take_while(|c| DIGITS[usize::from(c)] < radix);
        let value = digits.iter().try_fold(0u128, |value, &c| {
            value.checked_mul(radix.into())?.checked_add(DIGITS[usize::from(c)].into())
        });
        let suffix = self.take_while(is_in_name);
        let error = |message: &str| Err(Diagnostic::error(message).at(self.span_from(start)));
        let is_c_suffix = |suffix: &[u8]| suffix.iter().all(|c| b"uUlL".contains(c));
        match (value, suffix) {
            (None, _) => error("this number has more than 128 bits"),
            (Some(value), b"b" | b"f") if prefix == 0 => {
                Ok(Number::Label { number: value as u64, is_ahead: suffix == b"f" })
            }
            (Some(value), _) if is_c_suffix(suffix) => Ok(Number::Plain(value)),
            (_, [b'8' | b'9', ..]) if radix == 8 => {
                error("a number that starts with 0 is octal, and has no 8 or 9")
            }
            (_, [.., b'h' | b'H']) => error("this is not a number; write hexadecimal after 0x"),
            _ => error("this is not a number, and a name cannot start with a digit"),
        }
    }

    /// `'a`, `'a'` or `'\n'`.
    pub fn character(&mut self) -> u8 {
        let (value, length) = match (self.ahead(1), self.ahead(2)) {
            (b'\\', c) => (simple_escape(c).unwrap_or(c), 3),
            (c, _) => (c, 2),
        };
        self.at += length;
        self.at += usize::from(self.ahead(0) == b'\'');
        value
    }

    /// Appends the bytes of the string that comes next.
    #[inline]
    pub fn string_into(&mut self, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in double quotes"));
        }
        let start = self.at;
        self.at += 1;
        loop {
            let rest = self.rest();
            let plain = memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            out.extend_from_slice(&rest[..plain]);
            self.at += plain;
            match self.ahead(0) {
                b'\\' => self.escape(out),
                b'"' => {
                    self.at += 1;
                    return Ok(());
                }
                _ => {
                    return Err(
                        Diagnostic::error("this string is not closed").at(self.span_from(start))
                    );
                }
            }
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let mut text = Vec::new();
        self.string_into(&mut text).map(|()| text)
    }

    fn escape(&mut self, out: &mut Vec<u8>) {
        let fold = |digits: &[u8], radix: u8| {
            digits.iter().fold(0u8, |value, &c| {
                value.wrapping_mul(radix).wrapping_add(DIGITS[usize::from(c)])
            })
        };
        let c = self.ahead(1);
        self.at += 2;
        match c {
            b'0'..=b'9' => {
                let start = self.at - 1;
                self.at += (0..2).take_while(|&ahead| self.ahead(ahead).is_ascii_digit()).count();
                out.push(fold(&self.text[start..self.at], 8));
            }
            b'x' | b'X' => out.push(fold(self.take_while(|c| c.is_ascii_hexdigit()), 16)),
            // The string goes on in the next line.
            b'\n' => {}
            b'\r' => self.at += usize::from(self.ahead(0) == b'\n'),
            b'v' => out.push(0x0B),
            _ => out.push(simple_escape(c).unwrap_or(c)),
        }
    }

    /// A symbol's name, bare or in quotes.
    #[inline]
    pub fn name(&mut self) -> Result<Cow<'t, [u8]>, Diagnostic> {
        match self.peek() {
            c if is_name_start(c) => Ok(self.take_while(is_in_name).into()),
            b'"' => self.quoted_name().map(Cow::Owned),
            _ => Err(self.expected("a name")),
        }
    }

    /// A name as a directive takes it, where one in quotes has all the escapes of a string.
    #[inline]
    pub fn declared_name(&mut self) -> Result<Cow<'t, [u8]>, Diagnostic> {
        let mut after = *self;
        match (after.peek() == b'"').then(|| after.string()) {
            Some(Ok(name)) if !name.is_empty() && !name.contains(&0) && after.peek() != b'"' => {
                *self = after;
                Ok(name.into())
            }
            _ => self.name(),
        }
    }

    /// Only a quote or a backslash is escaped in a name, and strings side by side make one.
    fn quoted_name(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let (start, mut name) = (self.at, Vec::new());
        while self.eat(b'"') {
            while self.ahead(0) != b'"' {
                if matches!(self.ahead(0), b'\n' | b'\r' | 0) {
                    return Err(Diagnostic::error("this name's quote is not closed")
                        .at(self.span_from(start)));
                }
                self.at +=
                    usize::from(self.ahead(0) == b'\\' && matches!(self.ahead(1), b'"' | b'\\'));
                name.push(self.ahead(0));
                self.at += 1;
            }
            self.at += 1;
        }
        if name.is_empty() {
            return Err(Diagnostic::error("a name cannot be empty").at(self.span_from(start)));
        }
        Ok(name)
    }
}

fn simple_escape(c: u8) -> Option<u8> {
    let escapes = [(b'b', 8), (b'f', 0x0C), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t')];
    escapes.iter().find(|escape| escape.0 == c).map(|escape| escape.1)
}

/// The value of each digit, and 255 for other bytes.
static DIGITS: [u8; 256] = {
    let mut digits = [255; 256];
    let mut value = 0;
    while value < 16 {
        digits[b"0123456789abcdef"[value] as usize] = value as u8;
        digits[b"0123456789ABCDEF"[value] as usize] = value as u8;
        value += 1;
    }
    digits
};
