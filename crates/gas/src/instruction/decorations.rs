//! What AVX-512 writes in braces: masks, broadcasts and rounding.

use tenon_source::Diagnostic;
use tenon_x86::{Class, Instruction, Operand, Rounding};

use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_blank};

const ROUNDINGS: &[(&[u8], Rounding)] = &[
    (b"rn-sae", Rounding::Nearest),
    (b"rd-sae", Rounding::Down),
    (b"ru-sae", Rounding::Up),
    (b"rz-sae", Rounding::TowardZero),
    (b"sae", Rounding::Suppress),
];

impl Assembler<'_> {
    /// Reads all the braces that come next, and says whether a mask or `{z}` is among them.
    pub(super) fn decorations(
        &mut self,
        instruction: &mut Instruction,
        cursor: &mut Cursor,
    ) -> Outcome<bool> {
        let before = (instruction.mask, instruction.zeroing);
        while cursor.peek() == b'{' {
            let start = cursor.at;
            cursor.at += 1;
            let is_new = self.decoration(instruction, cursor)?;
            cursor.expect(b'}')?;
            if is_blank(cursor.text[start + 1]) || is_blank(cursor.text[cursor.at - 2]) {
                self.tolerate(cursor.span_from(start), "a blank between braces");
            }
            if !is_new {
                return Err(Diagnostic::error("the instruction has one of these already")
                    .at(cursor.span_from(start)));
            }
        }
        Ok(before != (instruction.mask, instruction.zeroing))
    }

    /// Reads the inside of one pair of braces, and says whether it is the first of its kind.
    fn decoration(&mut self, instruction: &mut Instruction, cursor: &mut Cursor) -> Outcome<bool> {
        let before = *cursor;
        if let Some(register) = self.register(cursor)? {
            if register.class != Class::Mask || register.number == 0 {
                return Err(
                    Diagnostic::error("a mask is one of k1 to k7").at(cursor.span_from(before.at))
                );
            }
            return Ok(std::mem::replace(&mut instruction.mask, register.number) == 0);
        }
        let word = cursor.take_while(|c| c.is_ascii_alphanumeric() || c == b'-');
        if word == b"z" {
            return Ok(!std::mem::replace(&mut instruction.zeroing, true));
        }
        if let Some(&(_, rounding)) = ROUNDINGS.iter().find(|row| row.0 == word) {
            return Ok(instruction.rounding.replace(rounding).is_none());
        }
        let count =
            word.strip_prefix(b"1to").and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        let count = count.filter(|count| matches!(count, 2 | 4 | 8 | 16 | 32));
        let count = count
            .ok_or_else(|| before.expected("a mask, z, a broadcast such as 1to8, or a rounding"))?;
        let Some(Operand::Memory(memory)) = instruction.operands.last_mut() else {
            return Err(Diagnostic::error("only memory can be broadcast"));
        };
        Ok(matches!(memory.broadcast.replace(count), None | Some(0)))
    }
}
