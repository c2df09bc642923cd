//! Reads the values of BYTE, WORD, FLOT and literals.

use tenon_core::{Expr, Field, Fixup, Range};
use tenon_source::{Diagnostic, Span, shown};

use super::cursor::Cursor;
use super::keyword::Unit;
use super::reader::Reader;
use super::resolve::Hole;
use crate::float;

/// `C'...'`, `C"..."`, `X'...'` or `F'...'`.
pub(super) struct Quoted {
    pub bytes: Vec<u8>,
    pub span: Span,
}

impl Quoted {
    /// Its value as a term of an expression, as in `#C'A'`.
    pub fn as_number(&self) -> Result<i64, Diagnostic> {
        if !(1..=Unit::Word as usize).contains(&self.bytes.len()) {
            let message = "a constant in an expression must have 1 to 3 bytes";
            return Err(Diagnostic::error(message).at(self.span));
        }
        Ok(self.bytes.iter().fold(0, |value, &byte| value << 8 | i64::from(byte)))
    }
}

#[derive(Clone)]
pub(super) enum Constant {
    /// Zeros follow them, up to a whole number of units.
    Bytes(Vec<u8>),
    Value(Expr),
}

impl Unit {
    pub fn field(self) -> Field {
        Field::big(8 * self as u8, Range::Either)
    }
}

impl Reader<'_> {
    /// constant = quoted | real | expression
    #[inline]
    pub fn constant(&mut self, unit: Unit, cursor: &mut Cursor) -> Result<Constant, Diagnostic> {
        let mut ahead = *cursor;
        if let Some(quoted) = self.quoted(&mut ahead)?
            && !matches!(ahead.peek(), Some(b'+' | b'-' | b'*'))
        {
            *cursor = ahead;
            return Ok(Constant::Bytes(quoted.bytes));
        }
        match unit {
            Unit::Float => self.real(cursor).map(Constant::Bytes),
            _ => self.expression(cursor).map(Constant::Value),
        }
    }

    #[inline]
    pub fn emit_constant(
        &mut self,
        unit: Unit,
        constant: &Constant,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let size = unit as usize;
        match constant {
            Constant::Bytes(bytes) => {
                self.builder.emit(bytes);
                self.builder.emit(&[0; 6][..bytes.len().next_multiple_of(size) - bytes.len()]);
            }
            Constant::Value(value) => match value.as_constant() {
                Some(value) => {
                    let out = self.builder.bytes();
                    (0..size).rev().for_each(|place| out.push((value >> (8 * place)) as u8));
                    unit.field().check(value).map_err(|error| error.at(span))?;
                }
                None => {
                    let (position, tag) = (self.builder.position(), Hole::Data.tag());
                    self.fixup(Fixup { position, field: unit.field(), tag, value: *value, span });
                    self.builder.emit(&[0; 6][..size]);
                }
            },
        }
        Ok(())
    }

    /// Takes a quoted constant, if one starts here.
    #[inline(always)]
    pub fn quoted(&mut self, cursor: &mut Cursor) -> Result<Option<Quoted>, Diagnostic> {
        match cursor.rest() {
            [b'C' | b'X' | b'F' | b'c' | b'x' | b'f', b'\'' | b'"' | 0xE2, ..] => {
                self.after_letter(cursor)
            }
            _ => Ok(None),
        }
    }

    fn after_letter(&mut self, cursor: &mut Cursor) -> Result<Option<Quoted>, Diagnostic> {
        let (start, letter) = (cursor.offset(), cursor.rest()[0].to_ascii_uppercase());
        let mut inside = *cursor;
        inside.advance(1);
        let is_straight = inside.peek() == Some(b'\'');
        let bytes = if letter == b'C' && inside.take(b'"') {
            self.evidence.only_sictools = true;
            self.escaped(&mut inside, start)?
        } else if !inside.take_quote() {
            return Ok(None);
        } else if letter == b'F' {
            let bytes = self.real(&mut inside)?;
            inside
                .take_quote()
                .then_some(bytes)
                .ok_or_else(|| inside.expected("a closing quote"))?
        } else {
            let text = until_quote(&mut inside, start, is_straight)?;
            if letter == b'C' { text.to_vec() } else { hexadecimal(text, inside.since(start))? }
        };
        *cursor = inside;
        Ok(Some(Quoted { bytes, span: cursor.since(start) }))
    }

    /// real = ["+" | "-"] digits ["." digits] ["e" ["+" | "-"] digits]
    fn real(&mut self, cursor: &mut Cursor) -> Result<Vec<u8>, Diagnostic> {
        self.evidence.only_sictools = true;
        self.section().uses_float = true;
        let rest = cursor.rest();
        let text =
            &rest[..rest.iter().take_while(|byte| b"0123456789.+-eE".contains(byte)).count()];
        let value = shown(text).parse().map_err(|_| cursor.expected("a number such as 1.5"))?;
        let start = cursor.offset();
        cursor.advance(text.len());
        let dialect = self.evidence.assume();
        let bits = float::encode(dialect.float(), value).ok_or_else(|| {
            Diagnostic::error("this number is too large for floating point").at(cursor.since(start))
        })?;
        Ok(bits.to_be_bytes()[2..].to_vec())
    }

    /// The rest of a `C"..."` that began at `start`.
    fn escaped(&mut self, cursor: &mut Cursor, start: u32) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        while let Some(byte) = cursor.peek() {
            let at = cursor.offset();
            cursor.advance(1);
            match byte {
                b'"' => return Ok(bytes),
                b'\\' => {
                    let character = escape(cursor).map_err(|error| error.at(cursor.since(at)))?;
                    bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    if !character.is_ascii() {
                        let warning =
                            Diagnostic::warning("this character takes two bytes of UTF-8");
                        let help = "for a single byte above 7F write X'...'";
                        self.diagnostics.push(warning.at(cursor.since(at)).help(help));
                    }
                }
                _ => bytes.push(byte),
            }
        }
        Err(unclosed(cursor.since(start)))
    }
}

/// What follows a backslash.
fn escape(cursor: &mut Cursor) -> Result<char, Diagnostic> {
    const ESCAPES: [(u8, char); 8] = [
        (b'n', '\n'),
        (b'r', '\r'),
        (b't', '\t'),
        (b'b', '\x08'),
        (b'f', '\x0C'),
        (b'0', '\0'),
        (b'\\', '\\'),
        (b'"', '"'),
    ];
    if let [b'x', high, low, ..] = *cursor.rest()
        && let Some(byte) = hexadecimal_byte(&[high, low])
    {
        cursor.advance(3);
        return Ok(byte.into());
    }
    ESCAPES.iter().find(|(letter, _)| cursor.take(*letter)).map(|row| row.1).ok_or_else(|| {
        Diagnostic::error("unknown escape").help(r#"there are \n \r \t \b \f \0 \\ \" and \xHH"#)
    })
}

/// Takes the text up to the closing quote, and that quote.
pub(super) fn until_quote<'a>(
    cursor: &mut Cursor<'a>,
    start: u32,
    is_straight: bool,
) -> Result<&'a [u8], Diagnostic> {
    let text = cursor.rest();
    // Between straight quotes a curly one is text.
    let straight_end = text.iter().position(|&byte| byte == b'\'').filter(|_| is_straight);
    for length in straight_end.unwrap_or(0)..text.len() {
        let mut ahead = *cursor;
        ahead.advance(length);
        if ahead.take_quote() {
            *cursor = ahead;
            return Ok(&text[..length]);
        }
    }
    cursor.advance(text.len());
    Err(unclosed(cursor.since(start)))
}

fn unclosed(span: Span) -> Diagnostic {
    Diagnostic::error("the closing quote is missing").at(span)
}

fn hexadecimal(digits: &[u8], span: Span) -> Result<Vec<u8>, Diagnostic> {
    let bytes: Option<Vec<u8>> = digits.chunks(2).map(hexadecimal_byte).collect();
    let text = shown(digits);
    match bytes {
        None => Err(Diagnostic::error(format!("{text} is not hexadecimal")).at(span)),
        Some(_) if digits.len() % 2 == 1 => {
            Err(Diagnostic::error(format!("{text} has an odd number of hexadecimal digits"))
                .at(span)
                .help(format!("each byte takes two: write X'0{text}'")))
        }
        Some(bytes) => Ok(bytes),
    }
}

fn hexadecimal_byte(digits: &[u8]) -> Option<u8> {
    digits
        .iter()
        .try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8))
}
