//! Labels and `equ`: defining them, declaring them, and finding their values.

use foldhash::HashMap;
use tenon_core::{Definition, Expr, SymbolId, Symbols};
use tenon_nasm_macros::{Names, Token};
use tenon_source::{Diagnostic, Span, shown};

use crate::Outcome;
use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::expression::{Sight, Term, Value};
use crate::words::Word;

/// The bits of a symbol's `marks`.
pub(crate) mod mark {
    pub const GLOBAL: u16 = 1;
    pub const STATIC: u16 = 1 << 1;
    pub const EXTERN: u16 = 1 << 2;
    pub const COMMON: u16 = 1 << 3;
    /// An external that goes into the output.
    pub const USED: u16 = 1 << 4;
    /// An `equ` whose value layout decides.
    pub const PENDING: u16 = 1 << 5;
    /// An external that has been declared in this pass.
    pub const LISTED: u16 = 1 << 6;
    pub const DECLARED: u16 = GLOBAL | STATIC | EXTERN | COMMON;
}

#[derive(Default)]
pub(crate) struct Labels {
    /// In order of definition, each with the number of lines that were waiting by then. An external
    /// that is then defined comes twice.
    pub defined: Vec<(SymbolId, u32)>,
    /// What follows the colon of a declaration, and the sizes of common symbols.
    pub specials: HashMap<SymbolId, Vec<u8>>,
    pub sizes: HashMap<SymbolId, u64>,
    /// In whole passes, each symbol's value in the pass before.
    pub previous: Vec<Option<Expr>>,
    /// In layout's first pass, how many lines were waiting at each symbol's first and last entry there.
    pub defined_after: Vec<(u32, u32)>,
    /// These stay the same from pass to pass, so that values can be compared.
    section_starts: Vec<SymbolId>,
    full_name: Vec<u8>,
    /// With subsections, the anchor of the one that each declared label begins.
    pub subsections: Option<HashMap<SymbolId, SymbolId>>,
}

impl Labels {
    pub fn section_start(&mut self, index: usize, name: &[u8], symbols: &mut Symbols) -> SymbolId {
        if index == self.section_starts.len() {
            self.section_starts.push(symbols.unlisted(name, Span::default()));
        }
        self.section_starts[index]
    }
}

impl Assembler<'_> {
    #[inline]
    pub fn symbol(&mut self, token: Token, names: &Names) -> SymbolId {
        if let Word::Label(Some(symbol)) = self.words.of(token, names) {
            return symbol;
        }
        let name = names.text(token.name());
        let symbol = self.symbol_named(name);
        if !is_local(name) {
            self.words.remember(token, symbol);
        }
        symbol
    }

    #[inline]
    pub fn symbol_named(&mut self, name: &[u8]) -> SymbolId {
        let (span, symbols) = (self.span(), &mut self.builder.symbols);
        let Some(scope) = self.state.scope.filter(|_| is_local(name)) else {
            return symbols.intern(name, span);
        };
        let full_name = &mut self.labels.full_name;
        full_name.clear();
        full_name.extend_from_slice(symbols.name(scope));
        full_name.extend_from_slice(name);
        symbols.intern(full_name, span)
    }

    /// Whether it is defined, or known to be defined elsewhere.
    #[inline]
    pub fn is_declared(&self, symbol: SymbolId) -> bool {
        let symbol = &self.builder.symbols[symbol];
        symbol.is_defined() || symbol.marks & (mark::EXTERN | mark::COMMON) != 0
    }

    /// `$`
    pub fn here(&mut self) -> Outcome<Expr> {
        self.repeats.is_particular = true;
        if let Some(absolute) = self.absolute {
            return Ok(absolute.expr());
        }
        let section = self.current_section()?;
        self.waiting.open_uses += 1;
        if self.stage != Stage::Reading {
            return Ok(Expr::symbol(section.start).plus(self.line_offset));
        }
        let label = self.builder.label_at(self.builder.position(), b"$", self.span());
        let emitted = self.builder.bytes().len() - self.line_start;
        Ok(Expr::symbol(label).plus(-(emitted as i64)))
    }

    /// `$$`
    pub fn section_base(&mut self) -> Outcome<Expr> {
        self.repeats.is_particular = true;
        self.waiting.open_uses += 1;
        let Some(absolute) = self.absolute else {
            return Ok(Expr::symbol(self.current_section()?.start));
        };
        Ok(match absolute.anchor.map(|anchor| (anchor, self.builder.symbols[anchor].definition)) {
            Some((_, Definition::Label(position))) => {
                self.start_of(self.builder.section_of(position))
            }
            Some((anchor, _)) => Expr::symbol(anchor),
            None => Expr::constant(0),
        })
    }

    #[inline]
    pub fn look_up(&mut self, token: Token, names: &Names, sight: Sight) -> Outcome<Value> {
        let symbol = self.symbol(token, names);
        let entry = &mut self.builder.symbols[symbol];
        entry.marks |= mark::USED;
        self.repeats.is_particular = true;
        let is_pending = entry.marks & mark::PENDING != 0;
        if let Some(read) = &mut self.waiting.equates_read
            && (is_pending || !entry.is_defined())
        {
            read.push(symbol);
        }
        let value = self.value_of(symbol);
        if is_pending || value.is_none_or(|value| value.as_constant().is_none()) {
            self.waiting.open_uses += 1;
        }
        match value {
            Some(value) if !self.is_ahead(symbol) => Ok(Value::at(value)),
            Some(_) => Ok(self.value_ahead(symbol).map_or_else(Value::unknown, Value::at)),
            None => self.not_yet_defined(symbol, sight),
        }
    }

    /// Whether layout is in its first pass, and has not come to this symbol.
    #[inline]
    pub fn is_ahead(&self, symbol: SymbolId) -> bool {
        let defined_after = self.labels.defined_after.get(symbol.index());
        defined_after.is_some_and(|lines| lines.1 > self.waiting.current)
    }

    /// What the first pass takes a symbol for until it comes to its definition.
    pub fn value_ahead(&self, symbol: SymbolId) -> Option<Expr> {
        let is_external = self.labels.defined_after[symbol.index()].0 <= self.waiting.current;
        is_external.then(|| Expr::symbol(symbol))
    }

    /// A constant, or an address as the stage has them.
    #[inline]
    pub fn value_of(&self, symbol: SymbolId) -> Option<Expr> {
        let placed = |symbol: SymbolId| match self.builder.symbols[symbol].definition {
            Definition::Label(position)
                if self.stage != Stage::Reading && self.labels.subsections.is_none() =>
            {
                let start = self.start_of(self.builder.section_of(position));
                start.plus(self.builder.offset(position))
            }
            _ => Expr::symbol(symbol),
        };
        match self.builder.symbols[symbol].definition {
            Definition::Undefined => self.is_declared(symbol).then(|| Expr::symbol(symbol)),
            Definition::Label(_) => Some(placed(symbol)),
            Definition::Equate(value) => Some(
                value.as_symbol().map_or(value, |(anchor, offset)| placed(anchor).plus(offset)),
            ),
        }
    }

    fn not_yet_defined(&mut self, symbol: SymbolId, sight: Sight) -> Outcome<Value> {
        let name = self.builder.symbols.name(symbol);
        let specials = if name.starts_with(b"..") { self.options.format.specials } else { &[] };
        if let Some(special) = specials.iter().position(|special| special.as_bytes() == name) {
            self.waiting.open_uses -= 1;
            return Ok(Value::of(Term::Special(special as u8)));
        }
        let previous = self.labels.previous.get(symbol.index()).copied().flatten();
        match (sight, self.stage, previous) {
            _ if self.builder.symbols[symbol].marks & mark::PENDING != 0 => Ok(Value::unknown()),
            (Sight::Behind, ..) => {
                let message = format!("{} must be defined before it is used here", shown(name));
                Err(Diagnostic::error(message).did_you_mean(self.guess_symbol(symbol)))
            }
            (_, Stage::Reading, _) => Ok(Value::at(Expr::symbol(symbol))),
            (.., Some(value)) => Ok(Value::at(value)),
            _ => {
                if self.wants_guesses() {
                    let error = self.undefined(symbol);
                    self.report(error);
                }
                Ok(Value::unknown())
            }
        }
    }

    #[inline]
    pub fn define_label(&mut self, token: Token, names: &Names) -> Outcome {
        let symbol = self.symbol(token, names);
        if !names.text(token.name()).starts_with(b".") {
            self.state.scope = Some(symbol);
        }
        let definition = match self.absolute {
            Some(absolute) => Definition::Equate(absolute.expr()),
            None if self.labels.subsections.is_some() => self.place_in_subsection(symbol)?,
            None => self.take_place().map(|()| Definition::Label(self.builder.position()))?,
        };
        self.define(symbol, definition)
    }

    pub fn define_equate(&mut self, symbol: SymbolId, cursor: &mut Cursor) -> Outcome {
        let line = *cursor;
        if self.waiting.keeps_equates {
            return self.define_kept_equate(symbol, cursor);
        }
        let value = self.equated(cursor)?;
        let entry = &self.builder.symbols[symbol];
        let is_used_as_address = entry.marks & mark::EXTERN != 0 && entry.marks & mark::USED != 0;
        let cannot_wait = entry.is_defined() || self.absolute.is_some();
        match value {
            _ if self.stage == Stage::Reading && is_used_as_address => Err(self.ask_for_passes()),
            Some(value) => self.define(symbol, Definition::Equate(value)),
            None if self.stage != Stage::Reading => {
                self.define(symbol, Definition::Equate(Expr::constant(0)))
            }
            None if cannot_wait => Err(self.ask_for_passes()),
            None => {
                self.define(symbol, Definition::Undefined)?;
                self.builder.symbols[symbol].marks |= mark::PENDING;
                self.wait_with_equate(symbol, line);
                Ok(())
            }
        }
    }

    /// Defines an equate in a whole pass, and keeps its line if its value may be yet to come.
    fn define_kept_equate(&mut self, symbol: SymbolId, cursor: &mut Cursor) -> Outcome {
        let (line, is_new) = (*cursor, !self.builder.symbols[symbol].is_defined());
        self.waiting.equates_read = Some(Vec::new());
        let value = self.equated(cursor);
        let looks_ahead = self.waiting.equates_read.take().is_some_and(|read| !read.is_empty());
        self.define(symbol, Definition::Equate(value?.unwrap_or(Expr::constant(0))))?;
        // Layout knows `$` only as a place in a whole section.
        if is_new && looks_ahead && self.absolute.is_none() && self.labels.subsections.is_none() {
            self.builder.symbols[symbol].marks |= mark::PENDING;
            self.keep_equate(symbol, line);
        }
        Ok(())
    }

    /// The value that follows `equ`, if it is known.
    pub fn equated(&mut self, cursor: &mut Cursor) -> Outcome<Option<Expr>> {
        let number = self.sole_operand(cursor, |a, cursor| a.number(cursor, Sight::All))?;
        if number.wrt != 0 {
            return Err(Diagnostic::error("equ cannot hold a wrt").help("use %define"));
        }
        Ok(number.is_known().then(|| number.expr()))
    }

    #[inline]
    fn define(&mut self, symbol: SymbolId, definition: Definition) -> Outcome {
        let (span, entry) = (self.span(), &mut self.builder.symbols[symbol]);
        if entry.is_defined() || entry.marks & (mark::PENDING | mark::COMMON) != 0 {
            return self.define_again(symbol, definition);
        }
        (entry.definition, entry.span) = (definition, span);
        if entry.marks & mark::EXTERN != 0 {
            entry.marks = entry.marks & !mark::EXTERN | mark::GLOBAL;
        }
        self.labels.defined.push((symbol, self.waiting.count()));
        match self.builder.symbols.name(symbol) {
            [b'.', b'.', b'@', ..] => Ok(()),
            name @ [b'.', b'.', ..] => {
                let (name, format) = (shown(name), self.options.format.name);
                Err(Diagnostic::error(format!(
                    "{name} is no special symbol of the format {format}"
                )))
            }
            _ => Ok(()),
        }
    }

    /// A second definition is taken if it gives the same value.
    #[cold]
    fn define_again(&mut self, symbol: SymbolId, definition: Definition) -> Outcome {
        let before = self.value_of(symbol);
        let first = std::mem::replace(&mut self.builder.symbols[symbol].definition, definition);
        let after = self.value_of(symbol);
        self.builder.symbols[symbol].definition = first;
        let is_constant = |value: Option<Expr>| value.and_then(Expr::as_constant).is_some();
        if self.stage == Stage::Reading && !(is_constant(before) && is_constant(after)) {
            return Err(self.ask_for_passes());
        }
        let twice = self.builder.symbols.defined_twice(symbol, self.span());
        if before != after {
            let name = self.builder.symbols.name(symbol);
            return Err(match (self.origin.call, name.starts_with(b"..@")) {
                (1.., false) => twice.help("in a macro, %%name is a new label at each call"),
                _ => twice,
            });
        }
        self.warn("label-redef", Diagnostic::warning(twice.message()));
        Ok(())
    }

    /// `global`, `static`, `extern` or `common`, by its [`mark`].
    pub fn declare(&mut self, symbol: SymbolId, wanted: u16, special: &[u8]) -> Outcome {
        let (span, entry) = (self.span(), &mut self.builder.symbols[symbol]);
        let (held, kind) = (entry.marks & mark::DECLARED, wanted & mark::DECLARED);
        let kept = match (held, kind) {
            (0, mark::EXTERN) if entry.is_defined() => mark::GLOBAL,
            (0, _) | (mark::EXTERN, mark::GLOBAL | mark::COMMON) => kind,
            (mark::GLOBAL | mark::COMMON, mark::EXTERN) => held,
            _ if held == kind => held,
            _ => {
                let name = shown(self.builder.symbols.name(symbol));
                return Err(Diagnostic::error(format!(
                    "{name} is declared in two ways that clash"
                )));
            }
        };
        // An external stays one until it is defined, though it be declared global as well.
        let kept = if held == mark::EXTERN && kept == mark::GLOBAL { held } else { kept };
        entry.marks = entry.marks & !mark::DECLARED | kept | wanted & mark::USED;
        if !entry.is_defined() {
            entry.span = span;
        }
        if kept & (mark::EXTERN | mark::COMMON) != 0 && entry.marks & mark::LISTED == 0 {
            entry.marks |= mark::LISTED;
            self.labels.defined.push((symbol, self.waiting.count()));
        }
        if !special.is_empty() {
            let known = self.labels.specials.entry(symbol).or_insert_with(|| special.to_vec());
            if held == kind && !known.eq_ignore_ascii_case(special) {
                let name = shown(self.builder.symbols.name(symbol));
                return Err(Diagnostic::error(format!("{name} was declared as {}", shown(known))));
            }
            if kind != mark::EXTERN {
                *known = special.to_vec();
            }
        }
        Ok(())
    }

    /// Defines those of a flat binary's `section.NAME.start` and `.vstart` that the source uses.
    pub fn name_sections(&mut self) {
        if !self.backend.names_sections() {
            return;
        }
        for (name, &index) in &self.section_names {
            let symbols = &mut self.builder.symbols;
            let find = |symbols: &Symbols, end: &[u8]| {
                symbols
                    .find(&[b"section.", &name[..], end].concat())
                    .filter(|&id| !symbols[id].is_defined())
            };
            if let Some(symbol) = find(symbols, b".start") {
                symbols[symbol].marks |= mark::EXTERN;
                self.labels.defined.push((symbol, u32::MAX));
            }
            if let Some(symbol) = find(symbols, b".vstart") {
                symbols[symbol].definition =
                    Definition::Equate(Expr::symbol(self.sections[index].start));
                self.labels.defined.push((symbol, u32::MAX));
            }
        }
    }
}

#[inline]
pub(crate) fn is_local(name: &[u8]) -> bool {
    name.starts_with(b".") && !name.starts_with(b"..")
}
