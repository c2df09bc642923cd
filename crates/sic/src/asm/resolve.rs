//! The second pass: fills each hole, now that every address is known.

use foldhash::HashMap;
use tenon_core::{
    Assembly, Class, Expr, Field, Fixup, Range, SectionId, Site, SymbolId, Term, Value,
};
use tenon_object::{Relocation, RelocationKind, Target};
use tenon_source::{Diagnostic, Diagnostics, Span, grouped, nearest, shown};

use super::addressing::Choice;
use super::instruction::{not_a_register, register_alias};
use super::reader::{ANONYMOUS, IMPORTED, Notes};
use super::{Dialect, Options};
use crate::table::register;

/// What a fixup is for. It travels in the fixup's tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hole {
    Data,
    /// The address of a plain SIC instruction.
    Sic,
    Format4,
    /// No field: a name that must stand for the register X.
    Index,
    Nibble {
        nibble: Nibble,
        is_high: bool,
    },
    /// A whole instruction, with the BASE in force as an index into [`Notes::bases`].
    Format3 {
        base: Option<usize>,
        is_number: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nibble {
    Register,
    Count,
    Number,
}

impl Hole {
    #[inline(always)]
    pub fn tag(self) -> u32 {
        let (kind, flag, rest) = match self {
            Hole::Data => (0, false, 0),
            Hole::Sic => (1, false, 0),
            Hole::Format4 => (2, false, 0),
            Hole::Index => (3, false, 0),
            Hole::Nibble { nibble, is_high } => (4, is_high, nibble as usize),
            Hole::Format3 { base, is_number } => (5, is_number, base.map_or(0, |base| base + 1)),
        };
        (rest as u32) << 4 | u32::from(flag) << 3 | kind
    }

    #[inline]
    pub fn from_tag(tag: u32) -> Hole {
        const NIBBLES: [Nibble; 3] = [Nibble::Register, Nibble::Count, Nibble::Number];
        let (flag, rest) = (tag & 8 != 0, (tag >> 4) as usize);
        match tag & 7 {
            0 => Hole::Data,
            1 => Hole::Sic,
            2 => Hole::Format4,
            3 => Hole::Index,
            4 => Hole::Nibble { nibble: NIBBLES[rest], is_high: flag },
            _ => Hole::Format3 { base: rest.checked_sub(1), is_number: flag },
        }
    }
}

pub(super) struct Resolver<'a> {
    pub assembly: Assembly,
    pub notes: &'a Notes,
    pub dialect: Dialect,
    pub options: Options<'a>,
    pub diagnostics: &'a mut Diagnostics,
    /// The value of each BASE, unless it is in error.
    pub bases: Vec<Option<Value>>,
    /// With a trace, how each operand of format 3 was reached.
    pub choices: HashMap<Span, Choice>,
    /// For each section with an ORG: the place in its data of the byte that each address ends up with.
    final_bytes: HashMap<SectionId, HashMap<u64, usize>>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        assembly: Assembly,
        notes: &'a Notes,
        dialect: Dialect,
        options: Options<'a>,
        diagnostics: &'a mut Diagnostics,
    ) -> Resolver<'a> {
        let (bases, choices, final_bytes) = Default::default();
        Resolver { assembly, notes, dialect, options, diagnostics, bases, choices, final_bytes }
    }

    pub fn resolve(&mut self) {
        self.check_sizes();
        self.check_equates();
        for &(base, span) in &self.notes.bases {
            if self.diagnostics.is_full() {
                return;
            }
            let value = self.address(base).map_err(|error| error.at(span));
            self.bases.push(self.diagnostics.report(value));
        }
        for fixup in std::mem::take(&mut self.assembly.fixups) {
            if let Err(error) = self.fill(&fixup) {
                self.diagnostics.push(error.at(fixup.span));
                if self.diagnostics.is_full() {
                    return;
                }
            }
        }
    }

    fn check_sizes(&mut self) {
        let memory = self.options.model.memory();
        for section in self.assembly.sections.iter().filter(|s| s.origin + s.size > memory) {
            let (name, last) = (shown(&section.name), memory - 1);
            let end = section.origin + section.size - 1;
            let message = format!("{name} reaches {end:X}, and memory ends at {last:X}");
            let inside = section.pieces.iter().filter(|piece| piece.address < memory);
            let crossing = inside.max_by_key(|piece| piece.address).map(|piece| piece.span);
            self.diagnostics.push(Diagnostic::error(message).at(crossing.unwrap_or_default()));
        }
    }

    /// An EQU is checked even if nothing uses it.
    fn check_equates(&mut self) {
        for &(_, symbol) in &self.notes.equates {
            if self.diagnostics.is_full()
                || register_alias(&self.assembly.symbols, symbol).is_some()
            {
                continue;
            }
            let span = self.assembly.symbols[symbol].span;
            let checked = self.value(Expr::symbol(symbol)).and_then(|value| {
                if value.class() == Class::Illegal && self.dialect == Dialect::Beck {
                    return Err(illegal().help(self.dialect.blame("allows it until it is used")));
                }
                Ok(())
            });
            self.diagnostics.report(checked.map_err(|error| error.at(span)));
        }
    }

    /// The value of `expr`, all of whose names must be defined or imported.
    #[inline(always)]
    pub fn value(&mut self, expr: Expr) -> Result<Value, Diagnostic> {
        let value = self.assembly.value(expr)?;
        let is_missing = |symbol: SymbolId| self.assembly.symbols[symbol].marks & IMPORTED == 0;
        match value.terms.iter().find(|term| term.section().is_none() && is_missing(term.symbol)) {
            Some(term) => Err(self.undefined(term.symbol)),
            None => Ok(value),
        }
    }

    /// The value of an expression that code or data may hold.
    #[inline(always)]
    pub fn address(&mut self, expr: Expr) -> Result<Value, Diagnostic> {
        let value = self.value(expr)?;
        if value.class() == Class::Illegal { Err(illegal()) } else { Ok(value) }
    }

    #[cold]
    pub fn undefined(&self, symbol: SymbolId) -> Diagnostic {
        let symbols = &self.assembly.symbols;
        let (name, scope) = (symbols.name(symbol), symbols[symbol].scope());
        let text = shown(name);
        let error = Diagnostic::error(format!("{text} is not defined"));
        let is_known =
            |&id: &SymbolId| symbols[id].is_defined() || symbols[id].marks & IMPORTED != 0;
        let known =
            || symbols.ids().filter(is_known).filter(|&id| symbols[id].marks & ANONYMOUS == 0);
        let is_namesake = |&id: &SymbolId| symbols[id].is_defined() && symbols.name(id) == name;
        if self.notes.sections.len() > 1
            && let Some(other) = known().find(is_namesake)
        {
            return error
                .also(symbols[other].span, "this one belongs to another section")
                .help(format!("add EXTREF {text} to this section, and EXTDEF {text} to that one"));
        }
        let here = known().filter(|&id| symbols[id].scope() == scope);
        match nearest(name, here.map(|id| symbols.name(id))) {
            None if register::named(name).is_some() => {
                error.help("a register can be the operand only of format 2, as in RMO X,A")
            }
            guess => error.did_you_mean(guess),
        }
    }

    #[inline]
    fn fill(&mut self, fixup: &Fixup) -> Result<(), Diagnostic> {
        let site = self.assembly.site(fixup.position);
        match Hole::from_tag(fixup.tag) {
            Hole::Format3 { base, is_number } => self.format_3(fixup, site, base, is_number),
            Hole::Format4 => self.format_4(fixup, site),
            Hole::Sic => self.sic_address(fixup, site),
            Hole::Data => self.data(fixup, site),
            Hole::Nibble { nibble, is_high } => {
                let bits = self.nibble(nibble, fixup.value)?;
                self.assembly.data(site)[0] |= if is_high { bits << 4 } else { bits };
                Ok(())
            }
            Hole::Index => match self.nibble(Nibble::Register, fixup.value)? {
                register::X => Ok(()),
                _ => Err(Diagnostic::error("only X can be the index register")),
            },
        }
    }

    fn nibble(&mut self, nibble: Nibble, expr: Expr) -> Result<u8, Diagnostic> {
        let symbols = &self.assembly.symbols;
        if let (Nibble::Register, Some((symbol, 0))) = (nibble, expr.as_symbol()) {
            if let Some(number) = register_alias(symbols, symbol) {
                return Ok(number);
            }
            let name = symbols.name(symbol).to_vec();
            if self.assembly.value(expr)?.as_absolute().is_none() {
                return Err(not_a_register(&name));
            }
        }
        let number = self.assembly.number(expr)?;
        match (nibble, u8::try_from(number)) {
            (Nibble::Register, Ok(number)) if register::exists(number) => Ok(number),
            (Nibble::Count, Ok(count @ 1..=16)) => Ok(count - 1),
            (Nibble::Number, Ok(number @ 0..=15)) => Ok(number),
            (Nibble::Register, _) => Err(not_a_register(number.to_string().as_bytes())),
            (Nibble::Count, _) => Err(Diagnostic::error(format!(
                "a shift goes 1 to 16 bits, not {}",
                grouped(number)
            ))),
            (Nibble::Number, _) => {
                Err(Diagnostic::error(format!("SVC takes 0 to 15, not {}", grouped(number))))
            }
        }
    }

    fn data(&mut self, fixup: &Fixup, site: Site) -> Result<(), Diagnostic> {
        let value = self.address(fixup.value)?;
        if fixup.field.bytes() == 1 && !value.terms.is_empty() {
            return Err(Diagnostic::error("a byte cannot hold an address").help("use WORD"));
        }
        self.relocate(site, fixup.field.bits, &value);
        self.assembly.patch(site, fixup.field, value.constant)
    }

    #[inline]
    fn format_4(&mut self, fixup: &Fixup, site: Site) -> Result<(), Diagnostic> {
        let value = self.address(fixup.value)?;
        let field = Field::big(20, Range::Either);
        if value.constant < 0 && value.terms.is_empty() && field.check(value.constant).is_ok() {
            let first_byte = Site { offset: site.offset - 1, ..site };
            self.negative_operand(fixup, first_byte, value.constant, 20)?;
        }
        self.relocate(site, 20, &value);
        if value.terms.is_empty() && value.constant > 0 {
            Field::big(20, Range::Unsigned).check(value.constant).map_err(|error| {
                error.help(format!("keep the number in memory: WORD {}", value.constant))
            })?;
        }
        self.assembly.patch(site, field, value.constant)
    }

    fn sic_address(&mut self, fixup: &Fixup, site: Site) -> Result<(), Diagnostic> {
        let value = self.address(fixup.value)?;
        let range = if value.class() == Class::External { Range::Either } else { Range::Unsigned };
        Field::big(15, range).check(value.constant)?;
        self.relocate(site, 16, &value);
        // Added and not joined to the index bit, so that the loader's carry undoes a borrow.
        let index = i64::from(self.assembly.data(site)[0]) << 8;
        self.assembly.patch(site, Field::big(16, Range::Either), index + value.constant)
    }

    /// Asks the loader for each term of `value`.
    #[inline]
    pub fn relocate(&mut self, site: Site, bits: u8, value: &Value) {
        let is_absolute = self.is_absolute(site.section);
        let is_moved = |term: &Term| !is_absolute || term.section().is_none();
        if self.notes.sections[site.section.index()].has_origin
            && value.terms.iter().any(is_moved)
            && self.is_overwritten(site, bits)
        {
            return;
        }
        for term in &value.terms {
            let target = match term.section() {
                Some(_) if is_absolute => continue,
                Some(section) => Target::Section(section.index() as u32),
                // The module numbers its symbols later.
                None => Target::Symbol(term.symbol.index() as u32),
            };
            let kind = RelocationKind::Field { bits, subtract: term.negative };
            let relocation = Relocation { address: site.address, kind, target, addend: 0 };
            self.assembly.sections[site.section.index()].relocations.push(relocation);
        }
    }

    /// Whether a later statement lies over the field. The loader would then change that one's bytes.
    #[cold]
    fn is_overwritten(&mut self, site: Site, bits: u8) -> bool {
        let section = &self.assembly.sections[site.section.index()];
        let final_bytes = self.final_bytes.entry(site.section).or_insert_with(|| {
            section.pieces.iter().flat_map(|it| (it.address..).zip(it.data.clone())).collect()
        });
        let field = (site.address..).zip(site.offset..).take(bits.div_ceil(8).into());
        let mut lost = field.clone().filter(|(address, at)| final_bytes.get(address) != Some(at));
        let Some((address, _)) = lost.next() else { return false };
        if 1 + lost.count() < field.count() {
            let message = "this overwrites part of an address that the loader must change";
            let error = Diagnostic::error(message).help("overwrite all of that field, or none");
            self.diagnostics.push(error.at(section.statement_at(address).unwrap_or_default()));
        }
        true
    }

    /// By the book, a program that does not start at 0 stays where it is.
    fn is_absolute(&self, section: SectionId) -> bool {
        self.dialect == Dialect::Beck && self.assembly.sections[section.index()].origin != 0
    }
}

#[cold]
fn illegal() -> Diagnostic {
    Diagnostic::error("this expression is neither a number nor an address")
        .help("labels must pair off, one added with one subtracted, leaving at most one added")
}
