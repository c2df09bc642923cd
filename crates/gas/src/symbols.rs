//! Labels and assignments, and what GNU as knows of a symbol beyond the core's table.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use tenon_core::{BinaryOp, Definition, Expr, SymbolId, Symbols};
use tenon_object::{Binding, Home, SymbolKind};
use tenon_source::{Diagnostic, SourceFile, Span, shown};
use tenon_x86::Register;

use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end};

pub(crate) const GOT: &[u8] = b"_GLOBAL_OFFSET_TABLE_";

/// The bits of [`tenon_core::Symbol::marks`].
pub(crate) mod mark {
    /// An expression names it.
    pub const USED: u16 = 1 << 0;
    /// A relocation or a group needs it in the symbol table.
    pub const NEEDED: u16 = 1 << 1;
    /// It was given its value by `.set` or `=`, and may be given another.
    pub const VOLATILE: u16 = 1 << 2;
    /// A later definition has taken its name.
    pub const REPLACED: u16 = 1 << 3;
    /// It is a section's name, and stands for its start.
    pub const SECTION: u16 = 1 << 4;
    /// It has a [`Special`](super::Special) meaning.
    pub const SPECIAL: u16 = 1 << 5;
    pub const COMMON: u16 = 1 << 6;
    /// `.local` has named it.
    pub const LOCAL: u16 = 1 << 7;
    /// The two sides of a `.weakref`.
    pub const WEAK_ALIAS: u16 = 1 << 8;
    pub const WEAKLY_NAMED: u16 = 1 << 9;
    /// It was equated to a symbol that was not yet defined, whose type and size it will take.
    pub const EARLY_ALIAS: u16 = 1 << 10;
    /// It is one definition of a label such as `1:`.
    pub const NUMERIC: u16 = 1 << 11;
}

#[derive(Clone)]
pub(crate) enum Special {
    Register(Register),
    /// The expression of an `.eqv`, which is read again at each use.
    Text(Arc<SourceFile>, Range<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Assignment {
    Set,
    /// Like `Set`, for a symbol that has no value yet.
    Equiv,
    /// Like `Equiv`, with the expression worked out wherever the symbol is used.
    Eqv,
}

#[derive(Clone, Copy)]
pub(crate) struct Common {
    pub size: u64,
    /// 0 leaves it to the size.
    pub alignment: u64,
    pub home: Home,
}

/// A `.symver`.
pub(crate) struct Version {
    pub symbol: SymbolId,
    pub name: Vec<u8>,
    /// What becomes of the symbol's own name.
    pub fate: Option<Fate>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Local,
    Hidden,
    Removed,
}

/// The definitions of one numeric label: the last, the next, and how many there have been.
#[derive(Default)]
struct Numeric {
    behind: Option<SymbolId>,
    ahead: Option<SymbolId>,
    count: u32,
}

/// What only a few symbols have.
#[derive(Default)]
pub(crate) struct Extras {
    pub sizes: HashMap<SymbolId, (Expr, Span)>,
    /// Sizes that were known at their line, and that a later `.size` replaced with one that was not.
    /// Debug information keeps to these.
    pub earlier_sizes: HashMap<SymbolId, Expr>,
    pub commons: HashMap<SymbolId, Common>,
    pub specials: HashMap<SymbolId, Special>,
    pub versions: Vec<Version>,
    /// The names that `.file` has given.
    pub files: Vec<Vec<u8>>,
    pub got: Option<SymbolId>,
    numerics: HashMap<u64, Numeric>,
}

/// Whether `expr` names an indirect function, whose address is the linker's to choose.
#[inline]
pub(crate) fn is_indirect(symbols: &Symbols, expr: Expr) -> bool {
    expr.as_symbol()
        .is_some_and(|(symbol, _)| symbols[symbol].attributes.kind == SymbolKind::IndirectFunction)
}

pub(crate) fn global_register() -> Diagnostic {
    Diagnostic::error("a name for a register cannot be global")
}

impl Assembler<'_> {
    /// The symbol that an expression names.
    #[inline]
    pub fn mention(&mut self, name: &[u8], span: Span) -> SymbolId {
        self.repeats.is_particular = true;
        let symbol = self.builder.symbols.intern(name, span);
        self.builder.symbols[symbol].marks |= mark::USED;
        symbol
    }

    /// The symbol that a directive names next.
    pub fn named_symbol(&mut self, cursor: &mut Cursor) -> Outcome<SymbolId> {
        cursor.peek();
        let start = cursor.at;
        let name = cursor.declared_name()?;
        Ok(self.builder.symbols.intern(&name, cursor.span_from(start)))
    }

    #[inline]
    pub fn has_mark(&self, symbol: SymbolId, mark: u16) -> bool {
        self.builder.symbols[symbol].marks & mark != 0
    }

    #[inline]
    pub fn special(&self, symbol: SymbolId) -> Option<Special> {
        self.has_mark(symbol, mark::SPECIAL).then(|| self.extras.specials[&symbol].clone())
    }

    #[inline]
    pub fn is_defined(&self, symbol: SymbolId) -> bool {
        self.builder.symbols[symbol].is_defined()
            || self.has_mark(symbol, mark::SPECIAL | mark::COMMON)
    }

    /// The location counter.
    pub fn here(&mut self, span: Span) -> Expr {
        self.repeats.is_particular = true;
        match self.absolute_offset() {
            Some(offset) => Expr::constant(offset),
            None => Expr::symbol(self.builder.label_at(self.builder.position(), b".", span)),
        }
    }

    /// The symbol to give a definition to: this one, or a new one if it may be defined again.
    #[inline]
    pub fn claim(&mut self, mut symbol: SymbolId, span: Span) -> Outcome<SymbolId> {
        if self.is_defined(symbol) {
            symbol = self.replace(symbol, span)?;
        }
        self.builder.symbols[symbol].span = span;
        Ok(symbol)
    }

    fn replace(&mut self, old: SymbolId, span: Span) -> Outcome<SymbolId> {
        let is_register = matches!(self.special(old), Some(Special::Register(_)));
        if !self.has_mark(old, mark::VOLATILE) && !is_register {
            return Err(self.builder.symbols.defined_twice(old, span));
        }
        let symbols = &mut self.builder.symbols;
        let new = symbols.rebind(old);
        symbols[new].marks &= mark::USED | mark::LOCAL;
        symbols[old].marks |= mark::REPLACED;
        symbols[old].attributes.binding = Binding::Local;
        // A size that was only borrowed has no place in the source, and is not kept.
        if let Some(&size) = self.extras.sizes.get(&old).filter(|size| size.1 != Span::default()) {
            self.extras.sizes.insert(new, size);
        }
        Ok(new)
    }

    #[inline]
    pub fn label(&mut self, name: &[u8], span: Span) -> Outcome {
        let symbol = self.builder.symbols.intern(name, span);
        // GNU as lets a label be repeated where that changes nothing.
        if self.builder.symbols[symbol].definition == Definition::Label(self.builder.position())
            && !self.has_mark(symbol, mark::SECTION)
        {
            return Ok(());
        }
        let symbol = self.claim(symbol, span)?;
        self.place_label(symbol);
        Ok(())
    }

    #[inline]
    pub fn place_label(&mut self, symbol: SymbolId) {
        self.builder.symbols[symbol].definition = match self.absolute_offset() {
            Some(offset) => Definition::Equate(Expr::constant(offset)),
            None => Definition::Label(self.builder.position()),
        };
        self.note_label(symbol);
    }

    /// label = digits ":"
    pub fn numeric_label(&mut self, cursor: &mut Cursor) -> Outcome {
        let start = cursor.at;
        let digits = cursor.take_while(|c| c.is_ascii_digit());
        let span = cursor.span_from(start);
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        let Some(number) = number.filter(|_| cursor.eat(b':')) else {
            return Err(Diagnostic::error(
                "a statement cannot start with a number, unless as a label",
            )
            .at(span));
        };
        let symbol = self.next_numeric(number, span);
        let numeric = self.extras.numerics.entry(number).or_default();
        *numeric = Numeric { behind: Some(symbol), ahead: None, count: numeric.count + 1 };
        self.place_label(symbol);
        Ok(())
    }

    pub fn refer_to_numeric(&mut self, number: u64, is_ahead: bool, span: Span) -> Outcome<Expr> {
        self.repeats.is_particular = true;
        let symbol = match is_ahead {
            true => Some(self.next_numeric(number, span)),
            false => self.extras.numerics.get(&number).and_then(|numeric| numeric.behind),
        };
        let missing =
            || Diagnostic::error(format!("there is no label {number}: before this")).at(span);
        Ok(self.builder.refer(symbol.ok_or_else(missing)?))
    }

    fn next_numeric(&mut self, number: u64, span: Span) -> SymbolId {
        let numeric = self.extras.numerics.entry(number).or_default();
        *numeric.ahead.get_or_insert_with(|| {
            // The name that GNU as gives it, for the rare relocation that needs one.
            let name = format!(".L{number}\x02{}", numeric.count + 1);
            let symbol = self.builder.symbols.unlisted(name.as_bytes(), span);
            self.builder.symbols[symbol].marks |= mark::NUMERIC;
            symbol
        })
    }

    /// Gives `name` the value that comes next.
    pub fn assign(
        &mut self,
        name: &[u8],
        span: Span,
        how: Assignment,
        cursor: &mut Cursor,
    ) -> Outcome {
        if name == b"." {
            let address = self.expression(cursor)?;
            return self.move_to(address, 0);
        }
        let old = self.builder.symbols.intern(name, span);
        if how != Assignment::Set && self.has_mark(old, mark::VOLATILE) {
            return Err(self.builder.symbols.defined_twice(old, span));
        }
        let start = cursor.at;
        let mut after = *cursor;
        let register = self.register(&mut after)?.filter(|_| is_end(after.peek()));
        let value = if register.is_some() { None } else { Some(self.expression(cursor)?) };
        let symbol = self.claim(old, span)?;
        let text = |end| Special::Text(cursor.file.clone(), start..end);
        let special = match value {
            None if self.builder.symbols[symbol].attributes.binding == Binding::Global => {
                return Err(global_register());
            }
            None => {
                cursor.at = after.at;
                register.map(Special::Register)
            }
            Some(value) if how == Assignment::Eqv && value.as_constant().is_none() => {
                self.builder.symbols[symbol].definition = Definition::Equate(value);
                Some(text(cursor.at))
            }
            Some(value) => {
                self.equate(symbol, value)?;
                (how == Assignment::Eqv).then(|| text(cursor.at))
            }
        };
        let marks = &mut self.builder.symbols[symbol].marks;
        *marks |= if how == Assignment::Set { mark::VOLATILE } else { 0 };
        if let Some(special) = special {
            *marks |= mark::SPECIAL;
            self.extras.specials.insert(symbol, special);
        }
        Ok(())
    }

    fn equate(&mut self, symbol: SymbolId, mut value: Expr) -> Outcome {
        if let Some((target, addend)) = value.as_symbol() {
            if self.has_mark(target, mark::COMMON) {
                let name = shown(self.builder.symbols.name(target));
                return Err(Diagnostic::error(format!(
                    "{name} is a common symbol, and can have no alias"
                )));
            }
            self.copy_attributes(target, symbol);
            match self.builder.symbols[target].definition {
                // A counter that is stepped again and again must not become a long chain.
                Definition::Equate(known) if self.is_label_plus_constant(known) => {
                    value = known.plus(addend)
                }
                Definition::Label(_) => {}
                _ => self.builder.symbols[symbol].marks |= mark::EARLY_ALIAS,
            }
        }
        self.builder.symbols[symbol].definition = Definition::Equate(value);
        Ok(())
    }

    /// A difference, which is a number at this line even where a side is another name for a place,
    /// as after `end = .`
    #[inline]
    pub fn subtract(&mut self, left: Expr, right: Expr) -> Outcome<Expr> {
        let places = [left, right].map(|side| self.aliased_place(side));
        if places != [None; 2] {
            let (left, right) = (places[0].unwrap_or(left), places[1].unwrap_or(right));
            let distance = self.builder.binary(BinaryOp::Subtract, left, right)?;
            if distance.as_constant().is_some() {
                return Ok(distance);
            }
        }
        self.builder.binary(BinaryOp::Subtract, left, right)
    }

    #[inline]
    fn aliased_place(&self, expr: Expr) -> Option<Expr> {
        let (alias, addend) = expr.as_symbol()?;
        let Definition::Equate(place) = self.builder.symbols[alias].definition else { return None };
        let is_late = self.has_mark(alias, mark::EARLY_ALIAS | mark::WEAK_ALIAS);
        (!is_late && self.is_label_plus_constant(place)).then(|| place.plus(addend))
    }

    fn is_label_plus_constant(&self, expr: Expr) -> bool {
        let definition =
            expr.as_symbol().map(|(symbol, _)| self.builder.symbols[symbol].definition);
        matches!(definition, Some(Definition::Label(_)))
    }

    /// An alias has the type and the size of its original, unless it has its own.
    pub fn copy_attributes(&mut self, original: SymbolId, alias: SymbolId) {
        let kind = self.builder.symbols[original].attributes.kind;
        let own = &mut self.builder.symbols[alias].attributes.kind;
        match (*own, kind) {
            (SymbolKind::Unknown, SymbolKind::ThreadLocal) => *own = SymbolKind::Object,
            (SymbolKind::Unknown, _)
            | (SymbolKind::Object, SymbolKind::Function)
            | (_, SymbolKind::IndirectFunction) => *own = kind,
            _ => {}
        }
        if let Some(&(size, _)) = self.extras.sizes.get(&original) {
            self.extras.sizes.entry(alias).or_insert((size, Span::default()));
        }
    }
}
