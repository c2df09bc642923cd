//! Registers as they are written.

use tenon_source::{Diagnostic, shown};
use tenon_x86::{Class, Register};

use super::Dialect;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_in_name, is_name_start};
use crate::symbols::Special;

/// Registers that only call-frame information names: their DWARF numbers on i386 and on x86-64.
#[rustfmt::skip]
const FOR_DWARF: &[(&str, [Option<u8>; 2])] = &[
    ("eflags", [Some(9), Some(49)]), ("rflags", [None, Some(49)]), ("fs.base", [None, Some(58)]),
    ("gs.base", [None, Some(59)]), ("tr", [Some(48), Some(62)]), ("ldtr", [Some(49), Some(63)]),
    ("mxcsr", [Some(39), Some(64)]), ("fcw", [Some(37), Some(65)]), ("fsw", [Some(38), Some(66)]),
];

impl Dialect {
    /// The register that `word` names in any mode, with the `(i)` that may follow `st`.
    #[inline]
    fn named(&self, word: &[u8], cursor: &mut Cursor) -> Option<Register> {
        let register = Register::named(word).or_else(|| {
            let is_short = word.len() <= 5 && word.iter().any(u8::is_ascii_uppercase);
            is_short.then(|| Register::named(&word.to_ascii_lowercase()))?
        })?;
        if register.class != Class::St {
            return Some(register);
        }
        let numbered = cursor.attempt(|cursor| {
            let number = cursor.eat(b'(').then(|| cursor.peek().wrapping_sub(b'0'))?;
            cursor.at += 1;
            (number < 8 && cursor.eat(b')')).then_some(Register::new(Class::St, number))
        });
        numbered.or(Some(register))
    }

    /// A register that the source has named otherwise, perhaps in another mode.
    pub fn check(&self, register: Register) -> Outcome {
        let bits = self.settings.mode.bits();
        let error =
            || Diagnostic::error(format!("this names a register that {bits}-bit mode lacks"));
        if self.has(register) { Ok(()) } else { Err(error()) }
    }

    #[inline]
    fn has(&self, register: Register) -> bool {
        register.exists_in(self.settings.mode)
            && (register.class != Class::NoIndex || self.has_index_registers)
    }

    /// The register that `word` names without a `%`. One that this mode lacks is a symbol.
    #[inline]
    pub fn bare_register(&self, word: &[u8], cursor: &mut Cursor) -> Option<Register> {
        self.has_bare_registers
            .then(|| self.named(word, cursor))?
            .filter(|&register| self.has(register))
    }

    /// The register after a `%`.
    #[inline]
    pub fn prefixed_register(&self, cursor: &mut Cursor) -> Outcome<Register> {
        let start = cursor.at;
        cursor.at += 1;
        let word = cursor.word();
        match self.named(word, cursor) {
            Some(register) if self.has(register) => Ok(register),
            found => Err(self.no_register(word, found).at(cursor.span_from(start))),
        }
    }

    #[cold]
    fn no_register(&self, word: &[u8], found: Option<Register>) -> Diagnostic {
        let (word, bits) = (shown(word), self.settings.mode.bits());
        match found {
            Some(Register { class: Class::NoIndex, .. }) => {
                Diagnostic::error(format!("%{word} needs .allow_index_reg"))
            }
            Some(_) => Diagnostic::error(format!("there is no %{word} in {bits}-bit mode")),
            None => Diagnostic::error(format!("%{word} is not a register")),
        }
    }

    /// The DWARF number of the register whose name comes next.
    pub fn dwarf_register(&self, cursor: &mut Cursor) -> Option<u8> {
        let (word, is_64_bit) = (cursor.word(), self.is_64_bit());
        match FOR_DWARF.iter().find(|row| word.eq_ignore_ascii_case(row.0.as_bytes())) {
            Some(row) => row.1[usize::from(is_64_bit)],
            None => self.named(word, cursor)?.dwarf_number(is_64_bit),
        }
    }
}

impl Assembler<'_> {
    /// Reads a register if one comes next, by its own name or by one that the source has given it.
    #[inline]
    pub fn register(&self, cursor: &mut Cursor) -> Outcome<Option<Register>> {
        match cursor.peek() {
            b'%' => self.dialect.prefixed_register(cursor).map(Some),
            first if is_name_start(first) => Ok(self.unprefixed_register(cursor)),
            _ => Ok(None),
        }
    }

    #[inline]
    fn unprefixed_register(&self, cursor: &mut Cursor) -> Option<Register> {
        if !self.dialect.has_bare_registers && self.extras.specials.is_empty() {
            return None;
        }
        cursor.attempt(|cursor| {
            let word = cursor.take_while(is_in_name);
            self.dialect.bare_register(word, cursor).or_else(|| self.renamed_register(word))
        })
    }

    fn renamed_register(&self, name: &[u8]) -> Option<Register> {
        let symbol =
            (!self.extras.specials.is_empty()).then(|| self.builder.symbols.find(name))??;
        match self.special(symbol)? {
            Special::Register(register) => Some(register),
            Special::Text(..) => None,
        }
    }
}
