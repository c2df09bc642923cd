//! Reads instructions, and emits all of each that is known at its line.

use tenon_core::{Definition, Expr, Field, Fixup, Range, SymbolId, Symbols};
use tenon_source::{Diagnostic, Span, shown};

use super::addressing::AROUND;
use super::cursor::Cursor;
use super::reader::{Reader, Statement};
use super::resolve::{Hole, Nibble};
use crate::Model;
use crate::table::{Action, Instruction, Shape, flag, register};

/// How many EQUs may lie between a name and the register that it stands for.
const MAX_ALIASES: usize = 100;

/// The operand of format 3 or 4.
struct Operand {
    /// The `n` and `i` bits.
    mode: u8,
    is_indexed: bool,
    /// Whether it is written as a number, with no name in it.
    is_number: bool,
    value: Expr,
    span: Span,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn instruction(
        &mut self,
        instruction: &Instruction,
        statement: &Statement<'a>,
        cursor: &mut Cursor,
    ) -> Result<(), Diagnostic> {
        let Instruction { name, opcode, shape, action, model } = *instruction;
        let mnemonic = statement.mnemonic;
        self.define_labels(statement.label);
        self.begin_instruction(shape.size() + usize::from(mnemonic.is_extended), statement.span);
        if model == Model::Xe {
            self.needs_xe(name, mnemonic.word.span)?;
            self.section().uses_float |= action.uses_float();
        }
        if mnemonic.is_extended {
            self.needs_xe("format 4", mnemonic.word.span)?;
            if !matches!(shape, Shape::Memory | Shape::NoMemory) {
                let error = Diagnostic::error(format!("{name} has no format 4"));
                return Err(error.at(mnemonic.word.span).help("leave out the +"));
            }
        }
        if cursor.is_done() && !matches!(shape, Shape::Bare | Shape::NoMemory) {
            return Err(missing_operand(instruction).at(mnemonic.word.span));
        }
        match shape {
            Shape::Bare => self.emit([opcode]),
            Shape::NoMemory => {
                let (value, span) = (Expr::constant(0), mnemonic.word.span);
                let operand =
                    Operand { mode: flag::SIMPLE, is_indexed: false, is_number: true, value, span };
                self.emit_memory(opcode, mnemonic.is_extended, &operand);
            }
            Shape::Memory => {
                let operand = self.operand(instruction, cursor)?;
                self.emit_memory(opcode, mnemonic.is_extended, &operand);
                if let (Action::Jump(_), Some(label)) = (action, statement.label)
                    && let Some((target, 0)) = operand.value.as_symbol()
                    && self.builder.symbols.name(target) == label.text
                {
                    self.evidence.habit(operand.span, "a jump to itself");
                }
                if !cursor.is_done() && !operand.is_indexed {
                    self.check_lost_comma(cursor.after_blanks());
                }
                self.end_of_operand(cursor)?;
            }
            _ => self.format_2(instruction, cursor)?,
        }
        Ok(())
    }

    /// In `LDA TABLE X` the X is a comment, and hardly meant as one.
    fn check_lost_comma(&mut self, mut comment: Cursor) {
        let word = comment.word();
        if register::named(word.text) == Some(register::X) && comment.after_blanks().is_done() {
            let warning = Diagnostic::warning("this X is read as a comment").at(word.span);
            self.diagnostics.push(warning.help("for indexing, put a comma before it"));
        }
    }

    /// operand = (literal | ["#" | "@"] expression) ["," "X"]
    #[inline(always)]
    fn operand(&mut self, user: &Instruction, cursor: &mut Cursor) -> Result<Operand, Diagnostic> {
        let start = cursor.offset();
        let (mode, what) = match cursor.peek() {
            Some(b'#') => (flag::IMMEDIATE, "immediate addressing"),
            Some(b'@') => (flag::INDIRECT, "indirect addressing"),
            _ => (flag::SIMPLE, ""),
        };
        if mode != flag::SIMPLE {
            cursor.advance(1);
            self.needs_xe(what, cursor.since(start))?;
            cursor.skip_blanks();
        }
        let is_number = matches!(cursor.peek(), Some(b'0'..=b'9' | b'-'));
        let value = match cursor.peek() {
            Some(b'=') => self.literal(user, cursor)?,
            _ => self.expression(cursor)?,
        };
        let span = cursor.since(start);
        let is_indexed = cursor.take_comma();
        if is_indexed {
            self.index_register(cursor)?;
            if mode != flag::SIMPLE {
                return Err(Diagnostic::error(format!("{what} cannot be indexed"))
                    .at(cursor.since(start))
                    .help("add X to the address in a register first"));
            }
        }
        Ok(Operand { mode, is_indexed, is_number, value, span })
    }

    #[inline(always)]
    fn index_register(&mut self, cursor: &mut Cursor) -> Result<(), Diagnostic> {
        let start = *cursor;
        let word = cursor.word();
        match register::named(word.text) {
            Some(register::X) => Ok(()),
            None if word.is_name() => {
                let symbol = self.builder.symbols.intern(word.text, word.span);
                self.trace_mention(symbol, word.span);
                self.defer(Hole::Index, 1, Expr::symbol(symbol), word.span);
                Ok(())
            }
            _ => Err(start.expected("X, the index register")),
        }
    }

    #[inline(always)]
    fn emit_memory(&mut self, opcode: u8, is_extended: bool, operand: &Operand) {
        let index = if operand.is_indexed { flag::INDEXED } else { 0 };
        let Operand { value, span, is_number, .. } = *operand;
        let first = opcode | operand.mode;
        if self.model == Model::Sic {
            self.defer(Hole::Sic, 1, value, span);
            self.emit([opcode, index, 0]);
        } else if is_extended {
            self.defer(Hole::Format4, 1, value, span);
            self.emit([first, index | flag::EXTENDED, 0, 0]);
        } else if let Some([high, low]) = self.first_choice(value) {
            self.emit([first, index | high, low]);
        } else {
            let base = self.section().base;
            self.defer(Hole::Format3 { base, is_number }, 0, value, span);
            self.emit([first, index, 0]);
        }
    }

    /// The last two bytes of the next format 3 instruction, if its operand is a small number or a
    /// near label that is already defined. Both dialects try these first, so the second pass can
    /// be spared. A trace wants every choice made in one place.
    #[inline(always)]
    fn first_choice(&self, value: Expr) -> Option<[u8; 2]> {
        if self.notes.trace.is_some() {
            return None;
        }
        if let Some(number @ 0..=0xFFF) = value.as_constant() {
            return Some((number as u16).to_be_bytes());
        }
        let (symbol, addend) = value.as_symbol()?;
        let Definition::Label(label) = self.builder.symbols[symbol].definition else { return None };
        let distance = self.builder.distance(self.builder.position(), label)?;
        let displacement = addend.checked_add(distance - 3).filter(|it| AROUND.contains(it))?;
        Some((u16::from(flag::PC) << 8 | displacement as u16 & 0xFFF).to_be_bytes())
    }

    /// With the size known, the bytes are stored straight from registers.
    #[inline(always)]
    fn emit<const SIZE: usize>(&mut self, bytes: [u8; SIZE]) {
        let out = self.builder.bytes();
        for &byte in &bytes {
            out.push(byte);
        }
    }

    /// Leaves to the second pass a field that is `offset` bytes into the next instruction.
    #[inline(always)]
    fn defer(&mut self, hole: Hole, offset: usize, value: Expr, span: Span) {
        let position = self.builder.position().plus(offset);
        // The kind of hole says what the field is.
        let field = Field::big(8, Range::Unsigned);
        self.fixup(Fixup { position, field, tag: hole.tag(), value, span });
    }

    #[inline(always)]
    fn format_2(
        &mut self,
        instruction: &Instruction,
        cursor: &mut Cursor,
    ) -> Result<(), Diagnostic> {
        let (first, second) = match instruction.shape {
            Shape::Number => (Nibble::Number, None),
            Shape::TwoRegisters => (Nibble::Register, Some(Nibble::Register)),
            Shape::Shift => (Nibble::Register, Some(Nibble::Count)),
            _ => (Nibble::Register, None),
        };
        let mut operands = self.nibble(first, true, cursor);
        if let (Some(second), Ok(high)) = (second, &operands) {
            operands = match cursor.take_comma() {
                true => self.nibble(second, false, cursor).map(|low| high | low),
                false => Err(missing_operand(instruction).at(cursor.since(cursor.offset()))),
            };
        }
        // Also after an error, since a fixup may point here.
        self.emit([instruction.opcode, *operands.as_ref().unwrap_or(&0)]);
        operands.and_then(|_| self.end_of_operand(cursor))
    }

    /// Half of format 2's second byte, in its place, or 0 if the second pass will supply it.
    #[inline(always)]
    fn nibble(
        &mut self,
        nibble: Nibble,
        is_high: bool,
        cursor: &mut Cursor,
    ) -> Result<u8, Diagnostic> {
        let shift = if is_high { 4 } else { 0 };
        let (start, mut ahead) = (cursor.offset(), *cursor);
        if nibble != Nibble::Register {
            cursor.take(b'#');
        } else if let Some(number) = register::named(ahead.word().text) {
            *cursor = ahead;
            self.section().uses_float |= number == register::F;
            return Ok(number << shift);
        } else if ahead.offset() == start {
            return Err(cursor.expected("a register").help(REGISTERS));
        }
        let value = self.expression(cursor)?;
        self.defer(Hole::Nibble { nibble, is_high }, 1, value, cursor.since(start));
        Ok(0)
    }
}

pub(super) const REGISTERS: &str = "the registers are A, X, L, B, S, T, F, PC and SW";

/// The register that a chain of EQUs leads to, as from `INDEX EQU X`.
pub(super) fn register_alias(symbols: &Symbols, mut symbol: SymbolId) -> Option<u8> {
    for _ in 0..MAX_ALIASES {
        let Definition::Equate(value) = symbols[symbol].definition else { return None };
        (symbol, _) = value.as_symbol().filter(|&(_, addend)| addend == 0)?;
        if let Some(number) = register::named(symbols.name(symbol)) {
            return Some(number);
        }
    }
    None
}

#[cold]
pub(super) fn not_a_register(name: &[u8]) -> Diagnostic {
    Diagnostic::error(format!("{} is not a register", shown(name))).help(REGISTERS)
}

#[cold]
fn missing_operand(instruction: &Instruction) -> Diagnostic {
    let (needs, example) = match instruction.shape {
        Shape::OneRegister => ("a register", "X"),
        Shape::TwoRegisters => ("two registers", "S,A"),
        Shape::Shift => ("a register and a count", "A,4"),
        Shape::Number => ("a number", "1"),
        _ => ("an operand", "LABEL"),
    };
    let name = instruction.name;
    Diagnostic::error(format!("{name} needs {needs}")).help(format!("as in {name} {example}"))
}
