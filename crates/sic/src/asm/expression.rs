//! Reads expressions.
//!
//! A comment needs no mark, so the hard part is to tell where an operand with blanks in it ends.

use tenon_core::{BinaryOp, Expr, UnaryOp};
use tenon_source::{Diagnostic, Span, shown};

use super::Dialect;
use super::cursor::{Cursor, Word};
use super::reader::Reader;

/// How deep parentheses and signs may nest.
pub(super) const MAX_DEPTH: u32 = 200;
/// Far above any field, and low enough that no product of two numbers wraps.
const MAX_NUMBER: i64 = i32::MAX as i64;

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
struct Context {
    /// In a directive, where SicTools lets blanks stand around any operator.
    is_in_directive: bool,
    is_in_parentheses: bool,
    depth: u32,
}

/// A word after a blank and an operator, which was taken for the start of a comment.
pub(super) struct Doubt {
    word: Vec<u8>,
    span: Span,
    scope: u32,
}

impl Reader<'_> {
    /// The operand of an instruction, or a value in data.
    #[inline(always)]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Expr, Diagnostic> {
        self.sum(cursor, Context::default())
    }

    pub fn directive_expression(&mut self, cursor: &mut Cursor) -> Result<Expr, Diagnostic> {
        self.sum(cursor, Context { is_in_directive: true, ..Context::default() })
    }

    /// sum = product {("+" | "-") product}
    #[inline(always)]
    fn sum(&mut self, cursor: &mut Cursor, context: Context) -> Result<Expr, Diagnostic> {
        let first = self.term(cursor, context)?;
        match cursor.after_blanks().peek() {
            Some(b'+' | b'-' | b'*' | b'/' | b'%') => self.rest_of_sum(first, cursor, context),
            _ => Ok(first),
        }
    }

    fn rest_of_sum(
        &mut self,
        mut left: Expr,
        cursor: &mut Cursor,
        context: Context,
    ) -> Result<Expr, Diagnostic> {
        let start = cursor.offset();
        left = self.rest_of_product(left, cursor, context)?;
        while let Some(op) = self.operator(cursor, context, false) {
            let first = self.term(cursor, context)?;
            let right = self.rest_of_product(first, cursor, context)?;
            left = self.builder.binary(op, left, right).map_err(|e| e.at(cursor.since(start)))?;
        }
        Ok(left)
    }

    /// product = term {("*" | "/" | "%") term}
    fn rest_of_product(
        &mut self,
        mut left: Expr,
        cursor: &mut Cursor,
        context: Context,
    ) -> Result<Expr, Diagnostic> {
        let start = cursor.offset();
        while let Some(op) = self.operator(cursor, context, true) {
            let right = self.term(cursor, context)?;
            left = self.builder.binary(op, left, right).map_err(|e| e.at(cursor.since(start)))?;
            if left.as_constant().is_some_and(|value| value.unsigned_abs() > 1 << 40) {
                return Err(Diagnostic::error("this product is too large").at(cursor.since(start)));
            }
        }
        Ok(left)
    }

    /// Takes an operator of one precedence, unless it is the start of a comment.
    #[inline]
    fn operator(
        &mut self,
        cursor: &mut Cursor,
        context: Context,
        of_product: bool,
    ) -> Option<BinaryOp> {
        let mut ahead = cursor.after_blanks();
        let op = match (ahead.peek()?, of_product) {
            (b'+', false) => BinaryOp::Add,
            (b'-', false) => BinaryOp::Subtract,
            (b'*', true) => BinaryOp::Multiply,
            (b'/', true) if !ahead.is_done() => BinaryOp::Divide,
            (b'%', true) => BinaryOp::Remainder,
            _ => return None,
        };
        let gap = &cursor.rest()[..(ahead.offset() - cursor.offset()) as usize];
        ahead.advance(1);
        ahead.skip_blanks();
        let goes_on = gap.is_empty()
            || context.is_in_parentheses
            || self.goes_on_after_blank(ahead, gap == b" ", context);
        goes_on.then(|| {
            *cursor = ahead;
            op
        })
    }

    /// Whether what follows blanks and an operator is more of the operand. There are three signs:
    /// the operator is near, the word is a number or a known name, and no prose follows the word.
    #[cold]
    fn goes_on_after_blank(&mut self, mut cursor: Cursor, is_near: bool, context: Context) -> bool {
        while cursor.take(b'(') {
            cursor.skip_blanks();
        }
        if let [b'-', b'0'..=b'9', ..] = cursor.rest() {
            cursor.advance(1);
        }
        let word = cursor.word();
        if word.text.is_empty() {
            return is_near && cursor.take(b'*') && cursor.after_blanks().is_done();
        }
        let is_known = !word.is_name() || self.builder.symbols.find(word.text).is_some();
        let is_last = cursor.after_blanks().word().text.is_empty();
        if is_last && (is_near || is_known) {
            return true;
        }
        let may_go_on = context.is_in_directive || (is_near && is_known);
        if may_go_on && self.evidence.assume() == Dialect::SicTools {
            return true;
        }
        if is_near {
            let scope = self.builder.section().index() as u32;
            self.doubts.push(Doubt { word: word.text.to_vec(), span: word.span, scope });
        }
        false
    }

    /// Refuses to guess where a comment began with an operator and what proves to be a value.
    pub fn check_doubts(&mut self) {
        for Doubt { word, span, scope } in std::mem::take(&mut self.doubts) {
            self.builder.symbols.enter_scope(scope);
            if word[0].is_ascii_digit() || self.builder.symbols.find(&word).is_some() {
                let message =
                    format!("{} may be part of the operand or of a comment", shown(&word));
                let help = "write the operand without blanks, or start the comment with a dot";
                self.diagnostics.push(Diagnostic::error(message).at(span).help(help));
            }
        }
    }

    /// term = number | name | "*" | quoted | "(" sum ")" | ("+" | "-") term
    #[inline(always)]
    fn term(&mut self, cursor: &mut Cursor, context: Context) -> Result<Expr, Diagnostic> {
        if let Some(quoted) = self.quoted(cursor)? {
            return quoted.as_number().map(Expr::constant);
        }
        let word = cursor.word();
        if word.is_name() {
            let symbol = self.builder.symbols.intern(word.text, word.span);
            self.trace_mention(symbol, word.span);
            Ok(self.builder.refer(symbol))
        } else if word.text.is_empty() {
            self.marked_term(cursor, context)
        } else {
            self.number(word).map(Expr::constant)
        }
    }

    fn marked_term(&mut self, cursor: &mut Cursor, context: Context) -> Result<Expr, Diagnostic> {
        let start = *cursor;
        let context = Context { depth: context.depth + 1, ..context };
        if context.depth > MAX_DEPTH {
            return Err(Diagnostic::error(format!("the expression nests over {MAX_DEPTH} deep")));
        }
        let Some(mark @ (b'*' | b'(' | b'+' | b'-')) = cursor.peek() else {
            return Err(start.expected("a name or a number"));
        };
        cursor.advance(1);
        if mark == b'*' {
            return Ok(self.here(cursor.since(start.offset())));
        }
        cursor.skip_blanks();
        if mark == b'(' {
            let inner = self.sum(cursor, Context { is_in_parentheses: true, ..context })?;
            cursor.skip_blanks();
            return if cursor.take(b')') { Ok(inner) } else { Err(cursor.expected(")")) };
        }
        let operand = self.term(cursor, context)?;
        Ok(if mark == b'-' { self.builder.unary(UnaryOp::Negate, operand) } else { operand })
    }

    #[inline]
    fn number(&mut self, word: Word) -> Result<i64, Diagnostic> {
        let value = number(word)?;
        self.evidence.only_sictools |= matches!(word.text, [b'0', b'x' | b'o' | b'b', ..]);
        Ok(value)
    }
}

/// number = digits | ("0x" | "0o" | "0b" | "$") digits | digits "H"
#[inline(always)]
pub(super) fn number(word: Word) -> Result<i64, Diagnostic> {
    let (digits, radix) = match word.text {
        [digits @ .., b'H' | b'h'] | [b'$', digits @ ..] => (digits, 16),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'o', digits @ ..] => (digits, 8),
        [b'0', b'b', digits @ ..] => (digits, 2),
        digits => (digits, 10),
    };
    in_radix(word, digits, radix)
}

/// The value of `digits`, which are part of `word`.
#[inline]
pub(super) fn in_radix(word: Word, digits: &[u8], radix: u32) -> Result<i64, Diagnostic> {
    let add = |value: i64, &byte: &u8| {
        let digit = char::from(byte).to_digit(radix)?;
        Some((value * i64::from(radix) + i64::from(digit)).min(MAX_NUMBER + 1))
    };
    match digits.iter().try_fold(0, add).filter(|_| !digits.is_empty()) {
        Some(value @ ..=MAX_NUMBER) => Ok(value),
        value => Err(bad_number(word, value.is_some())),
    }
}

#[cold]
fn bad_number(word: Word, is_too_large: bool) -> Diagnostic {
    let text = shown(word.text);
    let fault = if is_too_large { "too large" } else { "not a number" };
    let error = Diagnostic::error(format!("{text} is {fault}")).at(word.span);
    if !is_too_large && word.text.iter().all(u8::is_ascii_hexdigit) {
        return error.help(format!("numbers are decimal; for hexadecimal write {text}H"));
    }
    error
}
