//! Literals: constants written as operands, which wait in a pool until LTORG, CSECT or END.

use foldhash::HashMap;
use tenon_core::{Definition, Expr, SymbolId};
use tenon_source::{Diagnostic, Span};

use super::Dialect;
use super::constant::Constant;
use super::cursor::Cursor;
use super::keyword::Unit;
use super::reader::{ANONYMOUS, Reader};
use crate::table::Instruction;

#[derive(Default)]
pub(super) struct Pool {
    /// In order of first use.
    literals: Vec<Literal>,
    by_bytes: HashMap<(Unit, Vec<u8>), SymbolId>,
}

struct Literal {
    symbol: SymbolId,
    unit: Unit,
    constant: Constant,
    span: Span,
}

impl Reader<'_> {
    /// literal = "=" [unit] constant
    pub fn literal(&mut self, user: &Instruction, cursor: &mut Cursor) -> Result<Expr, Diagnostic> {
        let start = *cursor;
        cursor.advance(1);
        cursor.skip_blanks();
        let written_unit = unit(cursor);
        self.evidence.only_sictools |= written_unit.is_some();
        cursor.skip_blanks();
        let is_number = matches!(cursor.peek(), Some(b'0'..=b'9' | b'-'));
        let constant = self.constant(written_unit.unwrap_or(Unit::Word), cursor)?;
        let span = cursor.since(start.offset());
        if is_number {
            self.evidence.habit(span, "a number as a literal");
        }
        let unit = written_unit.unwrap_or_else(|| self.natural_unit(&constant, span));
        if unit == Unit::Word
            && matches!(constant, Constant::Value(_))
            && user.action.reads_one_byte()
        {
            let message = format!("{} reads one byte, the highest of this word", user.name);
            let help = "make the literal a byte with =BYTE, or write # in place of =";
            self.diagnostics.push(Diagnostic::warning(message).at(span).help(help));
        }
        let text = &start.rest()[..(span.end - span.start) as usize];
        let symbol = self.add_literal(unit, constant, text, span)?;
        self.trace_mention(symbol, span);
        Ok(Expr::symbol(symbol))
    }

    /// The unit of a literal that names none.
    fn natural_unit(&mut self, constant: &Constant, span: Span) -> Unit {
        match constant {
            Constant::Bytes(bytes) if bytes.len() % Unit::Word as usize != 0 => {
                let what = "SicTools pads this literal to whole words, and Beck does not";
                self.evidence.conflict(span, what);
                if self.evidence.assume() == Dialect::Beck { Unit::Byte } else { Unit::Word }
            }
            _ => Unit::Word,
        }
    }

    fn add_literal(
        &mut self,
        unit: Unit,
        constant: Constant,
        text: &[u8],
        span: Span,
    ) -> Result<SymbolId, Diagnostic> {
        let bytes = match &constant {
            Constant::Bytes(bytes) => Some(bytes.clone()),
            Constant::Value(value) => match value.as_constant() {
                Some(value) => {
                    unit.field().check(value).map_err(|error| error.at(span))?;
                    Some(value.to_be_bytes()[8 - unit as usize..].to_vec())
                }
                None => None,
            },
        };
        let key = bytes.map(|bytes| (unit, bytes));
        if let Some(&symbol) = key.as_ref().and_then(|key| self.pool.by_bytes.get(key)) {
            return Ok(symbol);
        }
        let symbol = self.builder.symbols.unlisted(text, span);
        self.builder.symbols[symbol].marks = ANONYMOUS;
        self.pool.by_bytes.extend(key.map(|key| (key, symbol)));
        self.pool.literals.push(Literal { symbol, unit, constant, span });
        Ok(symbol)
    }

    /// Empties the pool at the current address.
    pub fn place_literals(&mut self) {
        for Literal { symbol, unit, constant, span } in std::mem::take(&mut self.pool).literals {
            self.trace_definition(symbol);
            let order = self.begin_piece(span);
            self.notes.literals.push(order);
            self.builder.symbols[symbol].definition = Definition::Label(self.builder.position());
            let emitted = self.emit_constant(unit, &constant, span);
            self.diagnostics.report(emitted);
        }
    }
}

/// unit = "BYTE" | "B" | "WORD" | "W" | "FLOT"
fn unit(cursor: &mut Cursor) -> Option<Unit> {
    const UNITS: [(&str, Unit); 5] = [
        ("BYTE", Unit::Byte),
        ("B", Unit::Byte),
        ("WORD", Unit::Word),
        ("W", Unit::Word),
        ("FLOT", Unit::Float),
    ];
    UNITS.into_iter().find_map(|(name, unit)| {
        let mut ahead = *cursor;
        // Only a constant may follow, or `=BUFFER` would be a byte.
        let found = ahead.take_text(name)
            && matches!(
                ahead.after_blanks().rest(),
                [b'0'..=b'9' | b'-', ..] | [b'C' | b'X' | b'F', b'\'' | b'"', ..]
            );
        found.then(|| {
            *cursor = ahead;
            unit
        })
    })
}
