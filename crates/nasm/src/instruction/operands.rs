//! Reads the operands of an instruction.

use smallvec::SmallVec;
use tenon_nasm_macros::Kind;
use tenon_source::{Diagnostic, shown};
use tenon_x86::form::MAX_OPERANDS;
use tenon_x86::{Class, Form, Register, Rounding};

use super::address::Address;
use super::prefixes::{Prefix, Prefixes, set};
use super::{Family, Spelling};
use crate::Outcome;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::expression::{Evaluation, Number, Sight, Term, Value};
use crate::words::{Keyword, Word};

/// An instruction as it was written.
#[derive(Clone)]
pub(super) struct Written {
    pub spelling: Spelling,
    pub prefixes: Prefixes,
    pub operands: SmallVec<[Operand; MAX_OPERANDS]>,
    /// The operand that is [`What::Memory`].
    pub address: Option<Address>,
    pub mask: u8,
    pub zeroing: bool,
    pub broadcast: Option<u8>,
    pub rounding: Option<Rounding>,
    /// Whether a colon stands between the operands, as in a far jump.
    pub has_colon: bool,

    // What an irregular instruction asks for.
    /// Which form to take, if one that fits is like this.
    pub preference: Option<fn(&Form) -> bool>,
    /// The size of operation that prefixes must set up, in place of the form's.
    pub size_prefix: Option<u8>,
    /// Whether it has REX.W, whatever the form.
    pub is_wide: bool,
    /// All its bytes, if the table has no form for it.
    pub bytes: &'static [u8],
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub what: What,
    /// In bytes, or 0 if no keyword gives it.
    pub size: u8,
    pub is_strict: bool,
    /// `short`, `near`, `far` or `to`.
    pub reach: Option<Keyword>,
}

#[derive(Clone, Copy)]
pub(super) enum What {
    Register(Register),
    Immediate(Number),
    Memory,
}

impl Written {
    #[inline]
    pub fn new(spelling: Spelling, prefixes: Prefixes) -> Written {
        Written {
            spelling,
            prefixes,
            operands: SmallVec::new(),
            address: None,
            mask: 0,
            zeroing: false,
            broadcast: None,
            rounding: None,
            has_colon: false,
            preference: None,
            size_prefix: None,
            is_wide: false,
            bytes: &[],
        }
    }

    /// The size of the widest general register among the operands, or 0.
    pub fn general_size(&self) -> u8 {
        let registers = self.operands.iter().filter_map(Operand::register);
        registers.map(Register::general_size).max().unwrap_or(0)
    }

    /// The place of an `xmm`, `ymm` or `zmm` register that has a size keyword.
    #[inline]
    pub fn sized_vector(&self) -> Option<usize> {
        let is_it = |it: &Operand| it.size != 0 && it.register().is_some_and(Register::is_vector);
        self.operands.iter().position(is_it)
    }

    pub fn has(&self, class: Class) -> bool {
        self.operands.iter().filter_map(Operand::register).any(|register| register.class == class)
    }
}

impl Operand {
    #[inline]
    pub fn plain(what: What) -> Operand {
        Operand { what, size: 0, is_strict: false, reach: None }
    }

    #[inline]
    pub fn register(&self) -> Option<Register> {
        match self.what {
            What::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl Assembler<'_> {
    /// operands = [operand {("," | ":") operand} [","]]
    #[inline]
    pub(super) fn operands(&mut self, written: &mut Written, cursor: &mut Cursor) -> Outcome {
        while let Some(first) = cursor.peek() {
            let alone = match (cursor.ends_operand(1), self.words.of(first, cursor.names)) {
                (true, Word::Register(register)) => Some(What::Register(register)),
                (true, _) => {
                    first.plain_number().map(|number| What::Immediate(Number::plain(number)))
                }
                _ => None,
            };
            if let Some(what) = alone {
                cursor.skip(1);
                written.operands.push(Operand::plain(what));
            } else {
                self.operand(written, cursor)?;
            }
            if cursor.is_at(Kind::Colon) && written.spelling.family == Family::Transfer {
                written.has_colon = true;
                cursor.skip(1);
            } else if !cursor.eat(Kind::Comma) && !cursor.tokens.is_empty() {
                return Err(after_operand(written, cursor));
            }
        }
        Ok(())
    }

    /// operand = {keyword} (memory | expression) {decoration} | decoration
    fn operand(&mut self, written: &mut Written, cursor: &mut Cursor) -> Outcome {
        if cursor.is_at(Kind::OpenBrace) {
            return decorations(written, cursor);
        }
        let (mut operand, mut is_memory) = (Operand::plain(What::Memory), false);
        while !is_memory {
            match self.word(cursor.peek(), cursor.names) {
                Word::Size(size) if operand.size == 0 => operand.size = size,
                Word::Size(_) => {}
                Word::Keyword(Keyword::Strict) => operand.is_strict = true,
                Word::Keyword(
                    reach @ (Keyword::Short | Keyword::Near | Keyword::Far | Keyword::To),
                ) => {
                    if operand.reach.replace(reach).is_some_and(|other| other != reach) {
                        return Err(Diagnostic::error(
                            "only one of short, near, far and to can hold",
                        ));
                    }
                }
                Word::Keyword(Keyword::Pointer) => is_memory = true,
                _ if cursor.is_at(Kind::And) => is_memory = true,
                _ => break,
            }
            cursor.skip(1);
        }
        if !is_memory && written.spelling.family == Family::Transfer && self.is_at_segment(cursor) {
            return Err(Diagnostic::error("the segment of a far jump or call is a number")
                .help("for an address in memory, put the register in the brackets: [fs:x]"));
        }
        if is_memory || cursor.is_at(Kind::OpenBracket) || self.is_at_segment(cursor) {
            self.memory(Value::default(), written, cursor)?;
        } else {
            let value = self.value(cursor, Sight::All)?;
            if cursor.is_at(Kind::OpenBracket) {
                self.memory(value, written, cursor)?;
            } else {
                operand.what = self.register_or_immediate(&value)?;
            }
        }
        written.operands.push(operand);
        decorations(written, cursor)
    }

    #[inline]
    fn is_at_segment(&mut self, cursor: &Cursor) -> bool {
        cursor.has(1, Kind::Colon)
            && matches!(self.word(cursor.peek(), cursor.names), Word::Register(it) if it.class == Class::Segment)
    }

    #[inline]
    fn register_or_immediate(&mut self, value: &Value) -> Outcome<What> {
        match (&*value.terms, value.constant) {
            // A block of four registers is written `zmm4+3`.
            (&[(Term::Register(register), 1)], more)
                if more == 0
                    || (register.class == Class::Mask && more == 1)
                    || (register.is_vector() && more == 3) =>
            {
                Ok(What::Register(register))
            }
            _ if value.registers().next().is_none() => {
                self.without_registers(value).map(What::Immediate)
            }
            _ => Err(Diagnostic::error("a register can be part of a sum only in an address")
                .help("put the sum in [ ] for the memory there, and use lea for the sum itself")),
        }
    }

    /// Reads a memory operand, of which `before` stood before the bracket, as in `table[rax]`.
    ///
    /// memory = {"[" | keyword | segment ":" | expression} ["," expression] "]"
    fn memory(&mut self, before: Value, written: &mut Written, cursor: &mut Cursor) -> Outcome {
        if written.address.is_some() {
            let name = written.spelling.mnemonic.name();
            return Err(Diagnostic::error(format!("{name} cannot have two operands in memory"))
                .help("move one of them into a register first"));
        }
        let (mut address, mut is_open, mut sum) = (Address::default(), false, before);
        address.take_registers(&sum)?;
        loop {
            self.address_keywords(&mut address, &mut is_open, &mut written.prefixes, cursor)?;
            let mut evaluation = Evaluation::new(self, cursor.names, Sight::All);
            let part = if cursor.is_at(Kind::Comma) {
                Value::default()
            } else {
                evaluation.read(cursor)?
            };
            (address.hint, address.is_hint_open) = (evaluation.hint, evaluation.is_hint_open);
            address.take_registers(&part)?;
            sum = if sum.as_plain() == Some(0) { part } else { evaluation.sum(sum, part) };
            if is_open || !cursor.is_at(Kind::OpenBracket) {
                break;
            }
        }
        address.displacement = self.without_registers(&sum)?;
        if is_open && cursor.eat(Kind::Comma) {
            address.take_index(&self.value(cursor, Sight::All)?)?;
        }
        written.address = Some(address);
        if is_open { cursor.expect(Kind::CloseBracket) } else { Ok(()) }
    }

    #[inline]
    fn address_keywords(
        &mut self,
        address: &mut Address,
        is_open: &mut bool,
        prefixes: &mut Prefixes,
        cursor: &mut Cursor,
    ) -> Outcome {
        loop {
            match self.word(cursor.peek(), cursor.names) {
                Word::Other if !*is_open && cursor.is_at(Kind::OpenBracket) => *is_open = true,
                Word::Size(size @ ..=8) if [0, size].contains(&address.width) => {
                    address.width = size
                }
                Word::Size(..=8) => return Err(Diagnostic::error("the address has two sizes")),
                Word::Keyword(Keyword::Rel) => {
                    address.is_relative = address.is_relative.or(Some(true))
                }
                Word::Keyword(Keyword::Abs) => address.is_relative = Some(false),
                Word::Keyword(Keyword::NoSplit) => address.keeps_index = true,
                Word::Keyword(Keyword::Flat) if cursor.has(1, Kind::Colon) => cursor.skip(1),
                Word::Prefix(Prefix::AddressSize(size)) => set(&mut prefixes.address_size, size)?,
                Word::Register(segment) if self.is_at_segment(cursor) => {
                    if prefixes.segment.replace(segment).is_some() {
                        return Err(Diagnostic::error("the instruction names a segment twice"));
                    }
                    address.is_in_fs_or_gs = segment.number >= 4;
                    cursor.skip(1);
                }
                _ => return Ok(()),
            }
            cursor.skip(1);
        }
    }
}

/// decoration = "{" (mask | "z" | "1to" count | rounding) "}"
#[inline]
fn decorations(written: &mut Written, cursor: &mut Cursor) -> Outcome {
    while cursor.eat(Kind::OpenBrace) {
        let length = cursor.tokens.iter().position(|token| token.is(Kind::CloseBrace));
        let length = length.ok_or_else(|| cursor.over(&[]).expected("}"))?;
        let text = cursor.over(&cursor.tokens[..length]).text().to_ascii_lowercase();
        cursor.skip(length + 1);
        decorate(written, &text)?;
    }
    Ok(())
}

fn decorate(written: &mut Written, text: &[u8]) -> Outcome {
    let is_first = written.operands.len() == 1;
    let is_memory = matches!(written.operands.last(), Some(Operand { what: What::Memory, .. }));
    match text {
        [b'k', number @ b'0'..=b'7'] if is_first && written.mask == 0 => {
            written.mask = number - b'0'
        }
        b"z" if is_first => written.zeroing = true,
        b"1to2" | b"1to4" | b"1to8" | b"1to16" | b"1to32" if is_memory => {
            written.broadcast = Some(crate::number(&text[3..])? as u8);
        }
        b"rn-sae" => written.rounding = Some(Rounding::Nearest),
        b"rd-sae" => written.rounding = Some(Rounding::Down),
        b"ru-sae" => written.rounding = Some(Rounding::Up),
        b"rz-sae" => written.rounding = Some(Rounding::TowardZero),
        b"sae" => written.rounding = Some(Rounding::Suppress),
        _ => {
            return Err(Diagnostic::error(format!("{{{}}} has no meaning here", shown(text))).help(
                "a mask and {z} follow the first operand, and a broadcast such as {1to8} follows memory",
            ));
        }
    }
    Ok(())
}

#[cold]
fn after_operand(written: &Written, cursor: &Cursor) -> Diagnostic {
    let error = cursor.expected("a comma or the end of the line");
    match written.operands.last().map(|last| last.what) {
        Some(What::Immediate(number)) if !number.is_known() && cursor.is_at(Kind::Name) => error
            .help("NASM has no offset and no ptr: x is an address, and [x] is the memory there"),
        _ => error,
    }
}
