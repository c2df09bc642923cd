//! `%stacksize`, `%arg` and `%local`, which name the slots of a stack frame as TASM does.

use super::directive::{Case, Definer};
use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Token};

pub struct StackFrame {
    slot_size: i64,
    pointer: &'static str,
    next_argument: i64,
    locals_size: i64,
}

impl Default for StackFrame {
    fn default() -> StackFrame {
        StackFrame { slot_size: 4, pointer: "ebp", next_argument: 8, locals_size: 0 }
    }
}

impl Engine {
    pub(super) fn set_stack_size(&mut self, tokens: &[Token]) -> Result {
        let (slot_size, pointer, next_argument) = match tokens.first().map(|&word| self.word(word))
        {
            Some(b"flat") => (4, "ebp", 8),
            Some(b"flat64") => (8, "rbp", 16),
            Some(b"large") => (2, "bp", 4),
            Some(b"small") => (2, "bp", 6),
            _ => return Err(self.expected("flat, flat64, large or small", tokens)),
        };
        self.pass.stack_frame = StackFrame { slot_size, pointer, next_argument, locals_size: 0 };
        Ok(())
    }

    /// slots = NAME ":" size {"," NAME ":" size}
    pub(super) fn name_stack_slots(
        &mut self,
        are_local: bool,
        tokens: &[Token],
        host: &mut dyn Host,
    ) -> Result {
        let locals_before = self.pass.stack_frame.locals_size;
        for slot in tokens.split(|token| token.is(Kind::Comma)) {
            let (name, size) = match *slot {
                [name, colon, size, ..]
                    if name.is_in(Kinds::IDENTIFIERS) && colon.is(Kind::Colon) =>
                {
                    (name, self.size_named(size, host)?)
                }
                _ => return Err(self.expected("a name and a size, such as count:dword", slot)),
            };
            let frame = &mut self.pass.stack_frame;
            let size = (size + frame.slot_size - 1) / frame.slot_size * frame.slot_size;
            let offset = if are_local {
                frame.locals_size += size;
                -frame.locals_size
            } else {
                frame.next_argument += size;
                frame.next_argument - size
            };
            let address = format!("({}{offset:+})", frame.pointer);
            let (key, body) = (self.key(name)?, self.tokens_of(address.as_bytes())?);
            self.define_as(key, Case::Exact, &body, false, host)?;
        }
        if are_local {
            let growth = self.pass.stack_frame.locals_size - locals_before;
            let line = format!("%assign %$localsize %$localsize+{growth}");
            let mut line = List::of(&self.tokens_of(line.as_bytes())?);
            self.define(Definer::Assign, Case::Exact, &mut line, host)?;
        }
        Ok(())
    }

    fn size_named(&mut self, name: Token, host: &mut dyn Host) -> Result<i64> {
        let mut name = List::of(&[name]);
        self.expand(&mut name, 0, host)?;
        Ok(match name.tokens.first().map(|&word| self.word(word)) {
            Some(b"byte") => 1,
            Some(b"word") => 2,
            Some(b"dword") => 4,
            Some(b"qword") => 8,
            Some(b"tword") => 10,
            Some(b"oword") => 16,
            Some(b"yword") => 32,
            _ => return Err(self.expected("a size, such as dword", &name.tokens)),
        })
    }
}
