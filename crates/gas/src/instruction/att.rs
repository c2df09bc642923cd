//! Operands in AT&T syntax.

use tenon_source::{Diagnostic, Span};
use tenon_x86::{Class, Instruction, Memory, Operand, Register, Value};

use super::narrowed;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;

impl Assembler<'_> {
    /// operand = "$" expression | ["*"] (register | [segment ":"] ["*"] memory)
    #[inline]
    pub(super) fn att_operand(
        &mut self,
        instruction: &mut Instruction,
        cursor: &mut Cursor,
    ) -> Outcome {
        if cursor.eat(b'$') {
            let value = narrowed(self.value(cursor)?, self.dialect.settings.mode)?;
            instruction.operands.push(Operand::Immediate(value));
            return Ok(());
        }
        let mut is_starred = cursor.eat(b'*');
        if is_starred && cursor.peek() == b'$' {
            return Err(cursor.expected("a register or an address"));
        }
        let mut operand = match self.register(cursor)? {
            Some(register) if register.class == Class::Segment && cursor.eat(b':') => {
                is_starred |= cursor.eat(b'*');
                if cursor.peek() == b'$' {
                    return Err(cursor.expected("an address"));
                }
                Operand::Memory(Memory { segment: Some(register), ..self.att_memory(cursor)? })
            }
            Some(register) => Operand::Register(register),
            None => Operand::Memory(self.att_memory(cursor)?),
        };
        if is_starred || instruction.mnemonic.takes_target() {
            // `label(,1)` is memory, though it names no register.
            let is_bare =
                !cursor.text[..cursor.at.min(cursor.text.len())].trim_ascii_end().ends_with(b",1)");
            operand = self.att_jump_operand(instruction, operand, is_starred, is_bare)?;
        }
        instruction.operands.push(operand);
        Ok(())
    }

    /// After a jump, a bare address is where to go, and a star means to go where that points.
    #[inline]
    fn att_jump_operand(
        &mut self,
        instruction: &mut Instruction,
        operand: Operand,
        is_starred: bool,
        is_bare: bool,
    ) -> Outcome<Operand> {
        let name = instruction.mnemonic.name();
        match operand {
            Operand::Memory(memory) if !is_starred && is_bare && memory.is_absolute() => {
                if let Some(segment) = memory.segment {
                    instruction.prefixes.add(segment.segment_prefix())?;
                }
                return Ok(Operand::Target(memory.displacement));
            }
            _ if !is_starred => {
                self.warn(Span::default(), format!("an indirect {name} is written with `*`"))
            }
            _ if matches!(name, "jmp" | "call" | "ljmp" | "lcall") => {}
            _ => return Err(Diagnostic::error("only jmp and call take an operand with `*`")),
        }
        Ok(operand)
    }

    /// memory = [expression] ["(" [base] ["," (scale | index ["," [scale]])] ")"]
    #[inline]
    fn att_memory(&mut self, cursor: &mut Cursor) -> Outcome<Memory> {
        let mut memory = Memory::at(Value::constant(0));
        if !self.att_base(&mut memory, cursor)? {
            memory.displacement = narrowed(self.value(cursor)?, self.dialect.settings.mode)?;
            if !self.att_base(&mut memory, cursor)? {
                return Ok(memory);
            }
        }
        if cursor.eat(b',') {
            memory.index = self.register(cursor)?;
            if memory.index.is_none() || (cursor.eat(b',') && cursor.peek() != b')') {
                memory.scale = self.scale(memory.index, cursor)?;
            }
        }
        cursor.expect(b')')?;
        Ok(memory)
    }

    /// Steps past a `(` and a base, unless that parenthesis is part of an expression.
    #[inline]
    fn att_base(&mut self, memory: &mut Memory, cursor: &mut Cursor) -> Outcome<bool> {
        let start = cursor.at;
        if !cursor.eat(b'(') {
            return Ok(false);
        }
        memory.base = self.register(cursor)?;
        let is_address = memory.base.is_some() || cursor.peek() == b',';
        if !is_address {
            cursor.at = start;
        }
        Ok(is_address)
    }

    #[inline]
    fn scale(&mut self, index: Option<Register>, cursor: &mut Cursor) -> Outcome<u8> {
        let start = cursor.at;
        match self.absolute(cursor)? {
            2 | 4 | 8 if index.is_none() => {
                self.warn(cursor.span_from(start), "a scale means nothing without an index");
                Ok(1)
            }
            scale @ (1 | 2 | 4 | 8) => Ok(scale as u8),
            _ => Err(Diagnostic::error("a scale is 1, 2, 4 or 8").at(cursor.span_from(start))),
        }
    }
}
