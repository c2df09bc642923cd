//! `db` and its kin, `resb` and its kin, and `incbin`.

use std::path::Path;

use tenon_nasm_macros::Kind;
use tenon_source::Diagnostic;

use crate::Outcome;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::expression::{Number, Sight};
use crate::layout::Doubt;
use crate::output::Reading;
use crate::words::Word;

/// How many lists may stand inside one another.
const MAX_DEPTH: usize = 256;

impl Assembler<'_> {
    #[inline]
    pub fn data(&mut self, size: u8, cursor: &mut Cursor) -> Outcome {
        if cursor.tokens.is_empty() {
            self.warn("db-empty", Diagnostic::warning("there is no data on this line"));
        }
        self.list(size, cursor, 0)?;
        if cursor.tokens.is_empty() { Ok(()) } else { Err(cursor.expected("a comma")) }
    }

    /// list = [item {"," item} [","]]
    fn list(&mut self, size: u8, cursor: &mut Cursor, depth: usize) -> Outcome {
        while let Some(first) = cursor.peek().filter(|first| !first.is(Kind::CloseParen)) {
            match first.plain_number() {
                Some(number) if cursor.ends_operand(1) => {
                    cursor.skip(1);
                    self.datum(Number::plain(number), size)?;
                }
                _ => self.item(size, cursor, depth, false)?,
            }
            if !cursor.eat(Kind::Comma) {
                break;
            }
        }
        Ok(())
    }

    /// item = {"%" | size | expression "dup"} ("?" | string | float | expression | "(" list ")")
    ///
    /// Only after one of the first three does a parenthesis open a list.
    fn item(&mut self, size: u8, cursor: &mut Cursor, depth: usize, may_nest: bool) -> Outcome {
        if depth > MAX_DEPTH {
            return Err(Diagnostic::error(format!(
                "the data is nested more than {MAX_DEPTH} deep"
            )));
        }
        if let Word::Size(size) = self.word(cursor.peek(), cursor.names) {
            cursor.skip(1);
            return self.item(size, cursor, depth + 1, true);
        }
        if cursor.eat(Kind::Percent) {
            return self.item(size, cursor, depth + 1, true);
        }
        if may_nest && cursor.eat(Kind::OpenParen) {
            self.list(size, cursor, depth + 1)?;
            return cursor.expect(Kind::CloseParen);
        }
        if cursor.eat(Kind::Question) {
            self.gap = self.gap.saturating_add(size.into());
            return Ok(());
        }
        if self.string(size, cursor)? || self.float(size, cursor)? {
            return Ok(());
        }
        let number = self.number(cursor, Sight::All)?;
        let is_dup = |name| cursor.names.text(cursor.names.folded(name)) == b"dup";
        if !cursor.peek().is_some_and(|next| next.is(Kind::Name) && is_dup(next.name())) {
            return self.datum(number, size);
        }
        cursor.skip(1);
        self.waiting.is_volatile = true;
        let count = match number.as_plain() {
            Some(count @ 0..) => count,
            _ if number.is_known() => {
                return Err(Diagnostic::error("dup needs a count of 0 or more"));
            }
            _ => self.unknown_count(),
        };
        self.repeat(count, |assembler| assembler.item(size, cursor, depth + 1, true))
    }

    fn unknown_count(&mut self) -> i64 {
        self.doubt = Doubt::Size;
        0
    }

    #[inline]
    fn datum(&mut self, number: Number, size: u8) -> Outcome {
        if size > 8 {
            return Err(Diagnostic::error(format!("an integer cannot fill {size} bytes"))
                .help("write it as several dq, or as a floating-point constant"));
        }
        self.close_gap()?;
        self.field(number, size, Reading::Plain);
        Ok(())
    }

    /// Emits a string that is a whole item, padded to a multiple of `size`, if one comes next.
    fn string(&mut self, size: u8, cursor: &mut Cursor) -> Outcome<bool> {
        let mut rest = *cursor;
        let Some(bytes) = cursor.names.string(&mut rest.tokens).transpose()? else {
            return Ok(false);
        };
        if !rest.ends_operand(0) && !rest.is_at(Kind::CloseParen) {
            return Ok(false);
        }
        *cursor = rest;
        if !bytes.is_empty() {
            self.close_gap()?;
        }
        let out = self.builder.bytes();
        let end = out.len() + bytes.len().next_multiple_of(size.into());
        out.extend_from_slice(&bytes);
        out.resize(end, 0);
        Ok(true)
    }

    /// Emits a floating-point constant, if one comes next.
    fn float(&mut self, size: u8, cursor: &mut Cursor) -> Outcome<bool> {
        let is_negative = cursor.is_at(Kind::Minus);
        let at = if is_negative || cursor.is_at(Kind::Plus) { 1 } else { 0 };
        let Some(text) = cursor.tokens.get(at).and_then(|&token| cursor.names.float(token)) else {
            return Ok(false);
        };
        cursor.skip(at + 1);
        let bits = self.float_of_size(size, is_negative, text)?;
        self.close_gap()?;
        self.builder.emit(&bits.to_le_bytes()[..size.into()]);
        Ok(true)
    }

    pub fn reserve(&mut self, size: u8, cursor: &mut Cursor) -> Outcome {
        let count =
            self.sole_operand(cursor, |a, cursor| a.count(cursor, Sight::All, "reserving space"))?;
        self.gap = match count {
            Some(count @ 0..) => count.saturating_mul(size.into()),
            Some(count) => return Err(Diagnostic::error(format!("cannot reserve {count} items"))),
            None => self.unknown_count(),
        };
        Ok(())
    }

    /// incbin = string ["," offset ["," length]]
    pub fn incbin(&mut self, cursor: &mut Cursor) -> Outcome {
        let name = cursor.names.string(&mut cursor.tokens).transpose()?;
        let name = name.ok_or_else(|| cursor.expected("the name of a file in quotes"))?;
        let mut limits = [0, usize::MAX];
        for limit in &mut limits {
            if cursor.eat(Kind::Comma) {
                *limit = usize::try_from(self.critical(cursor, "incbin")?)
                    .map_err(|_| Diagnostic::error("incbin takes no negative offset or length"))?;
            }
        }
        cursor.expect_end()?;
        let name = String::from_utf8_lossy(&name);
        let file = self.host.read(Path::new(&*name));
        let file =
            file.map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
        let bytes = file.get(limits[0]..).unwrap_or_default();
        let bytes = &bytes[..bytes.len().min(limits[1])];
        self.room_for(bytes.len() as i64)?;
        self.builder.emit(bytes);
        Ok(())
    }
}
