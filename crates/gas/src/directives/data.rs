//! Integers, strings, included bytes and hand-made relocations.

use tenon_core::{Expr, Field, Position, Range, Tail, leb128};
use tenon_source::{Diagnostic, Span, shown};
use tenon_x86::{Operator, Tag, Value};

use super::{Table, each};
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end};
use crate::literals::Number;

pub(super) const TABLE: Table = &[
    (".byte .dc.b", |a, c| a.integers(1, c)),
    (".short .word .hword .value .2byte .dc .dc.w", |a, c| a.integers(2, c)),
    (".long .int .4byte .dc.l", |a, c| a.integers(4, c)),
    (".quad .8byte", |a, c| a.integers(8, c)),
    (".octa", |a, c| each(a, c, octa)),
    (".dc.a", |a, c| a.integers(a.options.address_size(), c)),
    (".slong", |a, c| each(a, c, signed_long)),
    (".uleb128", |a, c| each(a, c, |a, c| variable_length(a, false, c))),
    (".sleb128", |a, c| each(a, c, |a, c| variable_length(a, true, c))),
    (".ascii", |a, c| each(a, c, |a, c| a.characters(1, false, c))),
    (".asciz .string .string8", |a, c| each(a, c, |a, c| a.characters(1, true, c))),
    (".string16", |a, c| each(a, c, |a, c| a.characters(2, true, c))),
    (".string32", |a, c| each(a, c, |a, c| a.characters(4, true, c))),
    (".string64", |a, c| each(a, c, |a, c| a.characters(8, true, c))),
    (".incbin", include_bytes),
    (".reloc", relocation),
];

/// A `.reloc`.
pub(crate) struct Relocation {
    /// Where it applies. A plain number counts from `section_start`.
    pub place: Expr,
    pub section_start: Position,
    pub r_type: u32,
    pub value: Expr,
    pub span: Span,
}

impl Assembler<'_> {
    #[inline(always)]
    fn integers(&mut self, size: u8, cursor: &mut Cursor) -> Outcome {
        if self.header().frames.is_none() && plain_integers(size, self.builder.bytes(), cursor) {
            return Ok(());
        }
        each(self, cursor, |assembler, cursor| assembler.integer(size, cursor))
    }

    #[inline(always)]
    fn integer(&mut self, size: u8, cursor: &mut Cursor) -> Outcome {
        let first = cursor.peek();
        let start = cursor.at;
        if first == b',' || is_end(first) {
            self.warn(cursor.next_span(), "a missing value is taken as 0");
            self.emit_number(0, size, Span::default());
            return Ok(());
        }
        let value = match self.datum(cursor) {
            Ok(value) => value,
            Err(error) => Value::constant(self.cut_wide_literal(start, cursor).ok_or(error)?),
        };
        if !(self.header().frames.is_some() && self.follow_frame(value.expr, size)) {
            self.emit_value(value, size, cursor.file.span(start..cursor.at));
        }
        Ok(())
    }

    /// GNU as cuts a number of more than 64 bits to the size of the data, with a warning.
    #[cold]
    fn cut_wide_literal(&mut self, start: usize, cursor: &mut Cursor) -> Option<i64> {
        let mut again = Cursor { at: start, ..*cursor };
        let number = wide_literal(&mut again)?.0;
        *cursor = again;
        self.warn(cursor.span_from(start), "this number has more than 64 bits, and is cut");
        Some(number as i64)
    }

    #[inline(always)]
    pub fn emit_value(&mut self, value: Value, size: u8, span: Span) {
        match value.as_constant() {
            Some(number) => self.emit_number(number, size, span),
            None => {
                // Only in an instruction does the GOT's address count from anywhere but the field.
                let operator =
                    if value.operator == Operator::GotPc { Operator::None } else { value.operator };
                let field = Field::little(size * 8, Range::Either);
                self.builder.hole(field, Tag::of(operator).bits(), value.expr, span);
            }
        }
    }

    #[inline(always)]
    fn emit_number(&mut self, number: i64, size: u8, span: Span) {
        if size < 8 && number.unsigned_abs() >> (size * 8) != 0 {
            self.warn_of_cut(number, size, span);
        }
        self.builder.emit(&number.to_le_bytes()[..size.into()]);
    }

    #[cold]
    fn warn_of_cut(&mut self, number: i64, size: u8, span: Span) {
        // On i386, arithmetic is taken to have 32 bits.
        if size == 4 && self.options.is_i386() {
            return;
        }
        let (bits, kept) = (size * 8, number & ((1 << (size * 8)) - 1));
        self.warn(
            span,
            format!("{number:#x} does not fit in {bits} bits, and is cut to {kept:#x}"),
        );
    }

    /// Strings side by side, with each byte widened to `width` and one terminator after the last.
    #[inline]
    pub fn characters(
        &mut self,
        width: usize,
        is_terminated: bool,
        cursor: &mut Cursor,
    ) -> Outcome {
        let start = self.builder.bytes().len();
        if cursor.eat(b'<') {
            let code = cursor.short_number().ok_or_else(|| cursor.expected("a number"))?;
            self.builder.emit(&[code as u8]);
            cursor.expect(b'>')?;
        } else if cursor.peek() != b',' && !cursor.at_end() {
            cursor.string_into(self.builder.bytes())?;
            while cursor.peek() == b'"' {
                cursor.string_into(self.builder.bytes())?;
            }
            self.builder.bytes().extend(is_terminated.then_some(0));
        }
        if width > 1 {
            let narrow = self.builder.bytes().split_off(start);
            narrow
                .into_iter()
                .for_each(|c| self.builder.emit(&u64::from(c).to_le_bytes()[..width]));
        }
        Ok(())
    }
}

/// Writes a line that is nothing but numbers that fit, as most lines of data are. Any other is
/// left unread.
#[inline(always)]
fn plain_integers(size: u8, out: &mut Vec<u8>, cursor: &mut Cursor) -> bool {
    let (start, mut after) = (out.len(), *cursor);
    loop {
        after.peek();
        let fits = |number: &i64| number.unbounded_shr(8 * u32::from(size)) == 0;
        let Some(number) = after.short_number().filter(fits) else { break };
        out.extend_from_slice(&number.to_le_bytes()[..size.into()]);
        match after.ahead(0) {
            b',' => after.at += 1,
            next if is_end(next) => {
                cursor.at = after.at;
                return true;
            }
            _ => break,
        }
    }
    out.truncate(start);
    false
}

/// A number of up to 128 bits that stands alone but for signs. Gives its low 128 bits, and whether
/// it is negative.
fn wide_literal(cursor: &mut Cursor) -> Option<(u128, bool)> {
    let mut after = *cursor;
    after.peek();
    let signs = after.take_while(|c| matches!(c, b'-' | b'~' | b'+' | b' '));
    let Some(Ok(Number::Plain(number))) = after.ahead(0).is_ascii_digit().then(|| after.number())
    else {
        return None;
    };
    if after.peek() != b',' && !after.at_end() {
        return None;
    }
    *cursor = after;
    Some(signs.iter().rev().fold((number, false), |(number, is_negative), sign| match sign {
        b'-' => (number.wrapping_neg(), !is_negative && number != 0),
        b'~' => (!number, !is_negative),
        _ => (number, is_negative),
    }))
}

fn octa(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let mut again = *cursor;
    let number = match assembler.wide_expression(cursor) {
        Ok((value, sign)) => {
            let number = assembler.builder.fold(value);
            let span = cursor.span_from(again.at);
            extended(number.ok_or_else(|| assembler.not_known(value).at(span))?, sign.is_negated)
        }
        Err(error) => {
            let (number, _) = wide_literal(&mut again).ok_or(error)?;
            *cursor = again;
            number
        }
    };
    assembler.builder.emit(&number.to_le_bytes());
    Ok(())
}

fn extended(number: i64, with_ones: bool) -> u128 {
    u128::from(number as u64) | if with_ones { u128::MAX << 64 } else { 0 }
}

/// Like `.long`, with the relocation for an address that will be sign-extended.
fn signed_long(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let value = assembler.datum(cursor)?;
    match value.as_constant() {
        Some(number) => assembler.emit_number(number, 4, Span::default()),
        None => {
            let (field, tag) = (Field::little(32, Range::Signed), Tag::of(value.operator).bits());
            assembler.builder.hole(field, tag, value.expr, assembler.keyword);
        }
    }
    Ok(())
}

#[inline(always)]
fn variable_length(assembler: &mut Assembler, signed: bool, cursor: &mut Cursor) -> Outcome {
    let mut again = *cursor;
    let value = assembler.wide_expression(cursor).map(|(value, sign)| (value, sign.is_negative));
    if value.is_err()
        && let Some((number, is_negative)) = wide_literal(&mut again)
    {
        *cursor = again;
        wide_leb128(assembler.builder.bytes(), number, is_negative, signed);
        return Ok(());
    }
    let (value, is_negative) = value?;
    if assembler.header().frames.is_some() {
        assembler.follow_frame(value, 0);
    }
    match value.as_constant() {
        Some(number) if signed && is_negative != (number < 0) => {
            wide_leb128(assembler.builder.bytes(), extended(number, is_negative), is_negative, true)
        }
        Some(number) => leb128::write(assembler.builder.bytes(), number, signed),
        None => assembler
            .builder
            .tail(Tail::Leb128 { value, signed }, cursor.file.span(again.at..cursor.at)),
    }
    Ok(())
}

/// Writes seven bits at a time until the rest fits in 64.
fn wide_leb128(out: &mut Vec<u8>, mut number: u128, is_negative: bool, signed: bool) {
    let sign = if is_negative && signed { u128::MAX } else { 0 };
    while (number ^ sign) >> 63 != 0 {
        out.push(number as u8 | 0x80);
        number = number >> 7 | sign << 121;
    }
    leb128::write(out, number as i64, signed);
}

/// .incbin string ["," skip ["," count]]
fn include_bytes(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let name = cursor.string()?;
    let skip = assembler.optional_absolute(cursor)?.unwrap_or(0);
    let count = assembler.optional_absolute(cursor)?;
    let (_, bytes) = assembler.read_file(&name)?;
    let rest = usize::try_from(skip).ok().and_then(|skip| bytes.get(skip..));
    let wanted = match count {
        None | Some(0) => rest,
        Some(count) => rest.and_then(|rest| rest.get(..usize::try_from(count).ok()?)),
    };
    let wanted = wanted.ok_or_else(|| {
        Diagnostic::error(format!("{} has only {} bytes", shown(&name), bytes.len()))
    })?;
    if count == Some(0) {
        assembler.warn(Span::default(), "a count of 0 is taken to mean the rest of the file");
    }
    assembler.spend_output(wanted.len())?;
    assembler.builder.emit(wanted);
    Ok(())
}

/// .reloc place "," type ["," value]
fn relocation(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let place = assembler.expression(cursor)?;
    cursor.expect(b',')?;
    let (span, name) = (cursor.next_span(), cursor.word());
    let r_type =
        tenon_x86::relocation_named(name, assembler.options.architecture).ok_or_else(|| {
            Diagnostic::error(format!("{} is not a type of relocation here", shown(name))).at(span)
        })?;
    let value = if cursor.eat(b',') { assembler.expression(cursor)? } else { Expr::constant(0) };
    let section_start = assembler.sections.starts[assembler.builder.section().index()];
    assembler.relocations.push(Relocation { place, section_start, r_type, value, span });
    Ok(())
}
