//! One line of the source: a label, then a directive, data or an instruction.

use tenon_nasm_macros::Kind;
use tenon_source::Diagnostic;

use crate::Outcome;
use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::expression::Sight;
use crate::instruction::Prefixes;
use crate::layout::Doubt;
use crate::words::{Keyword, Word};

impl Assembler<'_> {
    /// line = "[" directive "]" | [label [":"]] ["equ" expression | statement]
    #[inline]
    pub fn line(&mut self, cursor: &mut Cursor) -> Outcome {
        let first = cursor.tokens[0];
        let has_colon = cursor.has(1, Kind::Colon);
        match self.words.of(first, cursor.names) {
            Word::Other if first.is(Kind::OpenBracket) => return self.directive(cursor),
            Word::Label(_) if !cursor.names.is_operator(first) => {}
            Word::Instruction(_) | Word::Unsupported | Word::Data(_) | Word::Reserve(_)
                if has_colon => {}
            word if has_colon && !matches!(word, Word::Other) => {
                let name = cursor.names.shown(&[first]);
                return Err(Diagnostic::error(format!(
                    "{name} is reserved, and cannot be a label"
                ))
                .help(format!("choose another name, or write ${name} at each use")));
            }
            _ => return self.statement(cursor),
        }
        cursor.skip(1 + usize::from(has_colon));
        match self.word(cursor.peek(), cursor.names) {
            Word::Keyword(Keyword::Equ) => {
                cursor.skip(1);
                let symbol = self.symbol(first, cursor.names);
                self.begin_line();
                return self.define_equate(symbol, cursor);
            }
            word if !has_colon && !cursor.tokens.is_empty() && !starts_statement(word, cursor) => {
                return Err(self.no_instruction(first, cursor));
            }
            _ => self.define_label(first, cursor.names)?,
        }
        if !cursor.tokens.is_empty() {
            return self.statement(cursor);
        }
        if !has_colon {
            self.warn_of_orphan(first, cursor.names);
        }
        Ok(())
    }

    #[inline]
    fn statement(&mut self, cursor: &mut Cursor) -> Outcome {
        self.take_place()?;
        let (whole, start) = (*cursor, self.builder.progress());
        self.begin_line();
        let is_instruction = matches!(self.word(cursor.peek(), cursor.names), Word::Instruction(it) if !it.mnemonic.takes_target());
        let slot = if is_instruction { self.repeats.slot(whole.tokens) } else { None };
        if is_instruction {
            self.note_instruction();
        }
        if let Some(bytes) = slot.and_then(|slot| self.repeats.recall(slot, whole.tokens)) {
            self.builder.emit(bytes);
        } else {
            self.body(cursor)?;
            if let Some(slot) = slot {
                self.repeats.remember(slot, whole.tokens, self.builder.output_since(start).0);
            }
        }
        self.commit(start, whole)
    }

    #[inline]
    pub fn begin_line(&mut self) {
        (self.line_start, self.gap, self.doubt) = (self.builder.bytes().len(), 0, Doubt::None);
        if self.stage == Stage::Rereading {
            self.line_offset = self.builder.offset(self.builder.position());
        }
    }

    /// Emits a statement. Layout comes back here for those that wait.
    ///
    /// statement = {prefix | "times" expression} [data | instruction]
    #[inline]
    pub fn body(&mut self, cursor: &mut Cursor) -> Outcome {
        let (mut prefixes, mut count) = (Prefixes::default(), 1);
        loop {
            let word = self.word(cursor.peek(), cursor.names);
            if let Word::Instruction(spelling) = word {
                cursor.skip(1);
                return self.instruction(spelling, prefixes, count, cursor);
            }
            if cursor.tokens.is_empty() && prefixes != Prefixes::default() {
                return self.repeat(count, |assembler| assembler.lone_prefixes(&prefixes));
            }
            if !starts_statement(word, cursor) {
                return Err(match (word, cursor.peek()) {
                    (Word::Label(_), Some(name)) => self.no_instruction(name, &cursor.over(&[])),
                    (Word::Keyword(Keyword::Equ), _) => {
                        Diagnostic::error("equ needs a name before it")
                    }
                    _ => cursor.expected("a label or an instruction"),
                });
            }
            let token = cursor.tokens[0];
            cursor.skip(1);
            match word {
                Word::Data(size) => return self.repeat(count, |a| a.data(size, cursor)),
                Word::Reserve(_) if prefixes != Prefixes::default() => {
                    return Err(Diagnostic::error("reserved space takes no prefix"));
                }
                Word::Reserve(size) => return self.repeat(count, |a| a.reserve(size, cursor)),
                Word::Keyword(Keyword::Incbin) => return self.repeat(count, |a| a.incbin(cursor)),
                Word::Keyword(Keyword::Align) => return self.plain_alignment(cursor),
                Word::Keyword(_) => count = self.times(cursor)?,
                Word::Unsupported => {
                    let name = cursor.names.shown(&[token]);
                    return Err(Diagnostic::error(format!("{name} is not supported by tenon")));
                }
                _ => self.prefix(word, &mut prefixes, cursor)?,
            }
        }
    }

    /// NASM reads what follows `equ` and `resb` as it does an instruction's operands, so `strict`
    /// may come before it and a comma after.
    pub fn sole_operand<T>(
        &mut self,
        cursor: &mut Cursor,
        read: impl FnOnce(&mut Self, &mut Cursor) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Word::Keyword(Keyword::Strict) = self.word(cursor.peek(), cursor.names) {
            cursor.skip(1);
        }
        let operand = read(self, cursor)?;
        cursor.eat(Kind::Comma);
        cursor.expect_end().map(|()| operand)
    }

    fn times(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        // NASM keeps 32 bits of the count, and x86inc.asm relies on that.
        match self.count(cursor, Sight::All, "times")?.map(|count| i64::from(count as i32)) {
            Some(count @ 0..) => Ok(count),
            Some(count) => {
                let excess = count.unsigned_abs();
                Err(Diagnostic::error(format!("times has a count of {count}")).help(format!(
                    "if this pads to a size in bytes, what comes before it is {excess} too long"
                )))
            }
            None if self.stage == Stage::Measuring => {
                let error = Diagnostic::error("times needs a count that is known by this line");
                self.reports.push(error.help("define what it names further up").at(self.span()));
                Ok(1)
            }
            None => {
                self.doubt = Doubt::Size;
                Ok(1)
            }
        }
    }
}

#[inline]
fn starts_statement(word: Word, cursor: &Cursor) -> bool {
    match word {
        Word::Instruction(_) | Word::Unsupported | Word::Prefix(_) => true,
        Word::Data(_) | Word::Reserve(_) => true,
        Word::Keyword(Keyword::Times | Keyword::Incbin | Keyword::Align) => true,
        Word::Register(register) => register.class == tenon_x86::Class::Segment,
        _ => cursor.is_at(Kind::OpenBrace),
    }
}
