//! Patches each fixup, or leaves it to the linker as an ELF relocation.

use tenon_core::{Definition, Expr, Field, Fixup, Range, SectionId, Site, SymbolId, Term, Value};
use tenon_object::{Binding, Relocation, RelocationKind, SymbolKind, Target};
use tenon_source::{Diagnostic, shown};
use tenon_x86::{Operator, Tag, tolerated};

use super::Finisher;
use crate::assembler::Outcome;
use crate::directives;
use crate::sections::{Header, MERGE, TLS};
use crate::symbols::{is_indirect, mark};

/// A fixup's value in ELF's terms: at most one symbol, plus a number.
struct Reference {
    field: Field,
    tag: Tag,
    symbol: Option<SymbolId>,
    /// The section that defines the symbol.
    home: Option<SectionId>,
    /// Includes the symbol's offset in that section.
    constant: i64,
    /// Whether the source wrote a difference.
    is_difference: bool,
}

impl Finisher<'_> {
    pub(super) fn resolve_fixups(&mut self) {
        for fixup in std::mem::take(&mut self.assembly.fixups) {
            if let Err(error) = self.resolve(&fixup) {
                self.diagnostics.push(error.at(fixup.span));
                if self.diagnostics.is_full() {
                    return;
                }
            }
        }
    }

    #[inline]
    fn resolve(&mut self, fixup: &Fixup) -> Outcome {
        let site = self.assembly.site(fixup.position);
        if Some(site.section) == self.sections.scratch {
            return Ok(());
        }
        let mut reference = self.reference(fixup, site)?;
        if reference.tag.operator != Operator::None {
            self.check_operator(fixup, &mut reference)?;
        }
        let Some(symbol) = reference.symbol else {
            return match reference.tag.operator {
                Operator::None | Operator::Plt if reference.field.pc_relative => {
                    self.relocate(site, &reference, Target::None)
                }
                Operator::None | Operator::Plt | Operator::GotOff => {
                    self.patch(site, reference.field, reference.constant)
                }
                operator => Err(Diagnostic::error(format!("@{} needs a symbol", operator.name()))),
            };
        };
        if fixup.value.as_symbol().is_none()
            && self.assembly.symbols[symbol].marks & mark::COMMON != 0
        {
            reference.tag.plt_if_global = false;
        }
        self.apply_operator(symbol, &mut reference)?;
        if reference.tag.operator == Operator::Size
            && let Some(size) = self.local_size(symbol, &reference)?
        {
            let range = if self.options.is_i386() { Range::Either } else { Range::Unsigned };
            return self.patch(site, Field { range, ..reference.field }, size);
        }
        let is_fixed = reference.home.is_some() && self.is_fixed(symbol);
        if is_fixed
            && reference.tag.operator == Operator::Plt
            && self.can_use_section(symbol, &reference, site)?
        {
            reference.tag.operator = Operator::None;
        }
        let is_plain = reference.tag.operator == Operator::None;
        match reference.home {
            Some(home)
                if is_fixed && is_plain && home == site.section && reference.field.pc_relative =>
            {
                self.patch(
                    site,
                    reference.field,
                    reference.constant.wrapping_sub(site.address as i64),
                )
            }
            Some(home) if is_fixed && self.can_use_section(symbol, &reference, site)? => {
                self.relocate(site, &reference, Target::Section(home.index() as u32))
            }
            _ => {
                reference.constant = self.addend(symbol, reference.constant)?;
                let target = self.target(symbol)?;
                self.relocate(site, &reference, target)
            }
        }
    }

    /// An operator has to suit its field, even where the value proves to need no relocation.
    fn check_operator(&mut self, fixup: &Fixup, reference: &mut Reference) -> Outcome {
        let (written, architecture) = (Tag::from_bits(fixup.tag), self.options.architecture);
        if matches!(written.operator, Operator::None | Operator::GotPc) {
            return Ok(());
        }
        written.elf_type(fixup.field, architecture)?;
        if reference.is_difference {
            written.elf_type(reference.field, architecture)?;
            if written.operator == Operator::Plt {
                self.diagnostics.push(tolerated("@PLT in a difference").at(fixup.span));
            } else if written.operator.is_pc_relative(architecture) && fixup.field.bits == 32 {
                // GNU as counts from the end of the field, as it would in an instruction.
                reference.constant = reference.constant.wrapping_sub(4);
            }
        }
        Ok(())
    }

    #[inline]
    fn reference(&mut self, fixup: &Fixup, site: Site) -> Outcome<Reference> {
        let sides = self.assembly.as_difference(fixup.value);
        if sides.is_some_and(|(_, taken)| is_indirect(&self.assembly.symbols, taken)) {
            return Err(Diagnostic::error(
                "the address of an indirect function cannot be subtracted",
            ));
        }
        let indirect = sides.filter(|&(added, _)| is_indirect(&self.assembly.symbols, added));
        let value = match indirect {
            Some((added, taken)) => self.uncancelled(added, taken)?,
            None => self.assembly.value(fixup.value)?,
        };
        let mut reference = Reference {
            field: fixup.field,
            tag: Tag::from_bits(fixup.tag),
            symbol: None,
            home: None,
            constant: value.constant,
            is_difference: false,
        };
        let added = match *value.terms {
            [] => None,
            [term] if !term.negative => Some(term),
            _ => self.difference(&value, site, &mut reference)?,
        };
        let named = || {
            self.named_number(indirect.map_or(fixup.value, |sides| sides.0), reference.tag.operator)
        };
        reference.symbol = added.map(|term| self.unaliased(term.symbol)).or_else(named);
        reference.home = added.and_then(|term| term.section());
        Ok(reference)
    }

    fn uncancelled(&mut self, added: Expr, taken: Expr) -> Outcome<Value> {
        let (mut value, mut taken) = (self.assembly.value(added)?, self.assembly.value(taken)?);
        taken.terms.iter_mut().for_each(|term| term.negative = !term.negative);
        value.constant = value.constant.wrapping_sub(taken.constant);
        value.terms.extend(taken.terms);
        Ok(value)
    }

    /// A symbol that is only a number still gets a relocation if another file may override it, or
    /// an operator asks about the symbol itself.
    #[inline]
    fn named_number(&self, expr: Expr, operator: Operator) -> Option<SymbolId> {
        let (symbol, _) = expr.as_symbol()?;
        (!self.is_fixed(symbol) || operator.keeps_symbol()).then_some(symbol)
    }

    /// Takes a subtracted symbol away, where a relocation can stand for it. Gives the added one.
    fn difference(
        &mut self,
        value: &Value,
        site: Site,
        reference: &mut Reference,
    ) -> Outcome<Option<Term>> {
        let (added, taken) = match *value.terms {
            [taken] => (None, taken),
            [added, taken] | [taken, added] if taken.negative && !added.negative => {
                (Some(added), taken)
            }
            _ => return Err(self.unrepresentable(value)),
        };
        reference.is_difference = true;
        if Some(taken.symbol) == self.extras.got && added.is_some() && !reference.field.pc_relative
        {
            reference.tag.operator = Operator::GotOff;
        } else if taken.section() == Some(site.section) && !reference.field.pc_relative {
            reference.field.pc_relative = true;
            reference.constant = reference.constant.wrapping_add(site.address as i64);
        } else {
            return Err(self.unrepresentable(value));
        }
        Ok(added)
    }

    #[cold]
    fn unrepresentable(&self, value: &Value) -> Diagnostic {
        let symbols = &self.assembly.symbols;
        let signed = |term: &Term| {
            format!(
                "{} {}",
                if term.negative { '-' } else { '+' },
                shown(symbols.name(term.symbol))
            )
        };
        let terms: Vec<_> = value.terms.iter().map(signed).collect();
        let error = Diagnostic::error(format!(
            "a linker cannot work out {}",
            terms.join(" ").trim_start_matches("+ ")
        ));
        match value.terms.iter().find(|term| term.negative && term.section().is_none()) {
            Some(term) => error
                .help(format!("{} is not defined in this file", shown(symbols.name(term.symbol))))
                .did_you_mean(symbols.nearest_defined(term.symbol)),
            None => error.help(
                "it can add one address, and subtract one in the section that is being written",
            ),
        }
    }

    /// The symbol that a `.weakref` alias or a removed version stands for.
    #[inline]
    fn unaliased(&self, mut symbol: SymbolId) -> SymbolId {
        let symbols = &self.assembly.symbols;
        while symbols[symbol].marks & mark::WEAK_ALIAS != 0
            && let Definition::Equate(target) = symbols[symbol].definition
        {
            symbol = target.as_symbol().expect("a weak alias names a symbol").0;
        }
        symbol
    }

    /// Whether every reference to a symbol is sure to mean this file's definition, as it stands.
    #[inline]
    fn is_fixed(&self, symbol: SymbolId) -> bool {
        let attributes = self.assembly.symbols[symbol].attributes;
        attributes.binding == Binding::Local && attributes.kind != SymbolKind::IndirectFunction
    }

    /// Settles the operator, and checks the symbol against it.
    #[inline]
    fn apply_operator(&mut self, symbol: SymbolId, reference: &mut Reference) -> Outcome {
        let tag = &mut reference.tag;
        let is_local = reference.home.is_some()
            && self.assembly.symbols[symbol].attributes.binding == Binding::Local;
        match tag.operator {
            Operator::None if tag.plt_if_global && !is_local && !self.options.is_i386() => {
                tag.operator = Operator::Plt
            }
            Operator::None if Some(symbol) == self.extras.got && reference.field.bits >= 32 => {
                tag.operator = Operator::GotPc
            }
            operator if operator.is_thread_local() => {
                let in_tls = reference
                    .home
                    .is_none_or(|home| self.sections.headers[home.index()].flags & TLS != 0);
                let kind = &mut self.assembly.symbols[symbol].attributes.kind;
                if !in_tls || *kind == SymbolKind::Function {
                    let name = shown(self.assembly.symbols.name(symbol));
                    return Err(Diagnostic::error(format!(
                        "{name} is not a thread-local variable"
                    )));
                }
                *kind = SymbolKind::ThreadLocal;
            }
            _ => {}
        }
        Ok(())
    }

    /// What `@SIZE` comes to, if no other file can change that.
    fn local_size(&mut self, symbol: SymbolId, reference: &Reference) -> Outcome<Option<i64>> {
        let entry = &self.assembly.symbols[symbol];
        if !entry.is_defined()
            || !matches!(entry.attributes.binding, Binding::Local | Binding::Weak)
        {
            return Ok(None);
        }
        let size = match reference.home.filter(|_| entry.marks & mark::SECTION != 0) {
            Some(section) => self.assembly.sections[section.index()].size,
            None => self.size_of(symbol)?,
        };
        Ok(Some(self.addend(symbol, reference.constant)?.wrapping_add(size as i64)))
    }

    /// Whether a relocation against the section says as much as one against the symbol.
    #[inline]
    fn can_use_section(
        &mut self,
        symbol: SymbolId,
        reference: &Reference,
        site: Site,
    ) -> Outcome<bool> {
        let Some(home) = reference.home else { return Ok(false) };
        let Header { flags, is_comdat, ref key, .. } = self.sections.headers[home.index()];
        if self.assembly.symbols[symbol].marks & mark::SECTION != 0 {
            return Ok(true);
        }
        // A linker that drops a duplicate section needs the name, to say what was lost.
        let may_be_dropped =
            home != site.section && (is_comdat || key.name.starts_with(b".gnu.linkonce"));
        if may_be_dropped && !self.is_temporary(self.assembly.symbols.name(symbol)) {
            return Ok(false);
        }
        // GNU as treats an address that counts from the GOT as a plain difference.
        let Tag { operator, is_displacement, .. } = reference.tag;
        let is_difference =
            reference.is_difference || (operator == Operator::GotOff && is_displacement);
        if (operator.keeps_symbol() && !(is_difference && operator == Operator::GotOff))
            || flags & TLS != 0
        {
            return Ok(false);
        }
        // A linker that merges entries finds the entry from the symbol, and then adds the rest.
        let is_offset = is_difference || (reference.field.pc_relative && !self.options.is_i386());
        Ok(flags & MERGE == 0 || !(is_offset || self.addend(symbol, reference.constant)? != 0))
    }

    /// How far `constant` lies past the symbol.
    #[inline]
    fn addend(&mut self, symbol: SymbolId, constant: i64) -> Outcome<i64> {
        Ok(constant.wrapping_sub(self.assembly.value(Expr::symbol(symbol))?.constant))
    }

    /// Names a symbol in a relocation, by the builder's number until the symbol table is made.
    fn target(&mut self, symbol: SymbolId) -> Outcome<Target> {
        let symbol = self.substitutes.get(&symbol).copied().unwrap_or(symbol);
        let entry = &mut self.assembly.symbols[symbol];
        if entry.marks & mark::SPECIAL != 0 && !entry.is_defined() {
            return Err(Diagnostic::error(
                "this name is used as an address, and later made a register's",
            ));
        }
        entry.marks |= mark::NEEDED;
        Ok(Target::Symbol(symbol.index() as u32))
    }

    /// GNU as lets a field hold any number whose magnitude fits, unless it will be sign-extended.
    #[inline]
    fn patch(&mut self, site: Site, field: Field, mut value: i64) -> Outcome {
        if self.options.is_i386() && field.bits < 64 {
            value = (value as i32).into();
        }
        let fits = field.range == Range::Either
            && value.unsigned_abs().unbounded_shr(field.bits.into()) == 0;
        self.assembly.patch(
            site,
            field,
            if fits && value < 0 && field.bits < 64 {
                value & *field.limits().end()
            } else {
                value
            },
        )
    }

    #[inline]
    fn relocate(&mut self, site: Site, reference: &Reference, target: Target) -> Outcome {
        let Reference { field, tag, constant: mut addend, .. } = *reference;
        let kind = RelocationKind::Elf(tag.elf_type(field, self.options.architecture)?);
        if self.assembly.sections[site.section.index()].data.is_empty() {
            return Err(Diagnostic::error("this section can hold only zeros"));
        }
        if self.options.is_i386() && field.bits != 0 {
            self.patch(site, field, i386_addend(tag.operator, field, std::mem::take(&mut addend)))?;
        }
        let relocation = Relocation { address: site.address, kind, target, addend };
        self.assembly.sections[site.section.index()].relocations.push(relocation);
        Ok(())
    }

    /// Those that the source spelled out. They go among the others by address.
    pub(super) fn add_relocations(&mut self, relocations: &[directives::Relocation]) {
        let mut touched = Vec::new();
        for relocation in relocations {
            let section =
                self.add_relocation(relocation).map_err(|error| error.at(relocation.span));
            touched.extend(self.diagnostics.report(section));
        }
        touched.sort_unstable();
        touched.dedup();
        for section in touched {
            self.assembly.sections[section.index()]
                .relocations
                .sort_by_key(|relocation| relocation.address);
        }
    }

    fn add_relocation(&mut self, relocation: &directives::Relocation) -> Outcome<SectionId> {
        let place = self.assembly.value(relocation.place)?;
        let section = match place.as_single() {
            None if place.terms.is_empty() => {
                Some(self.assembly.site(relocation.section_start).section)
            }
            term => term.and_then(|term| term.section()),
        };
        let address = place.constant as u64;
        let section =
            section.filter(|section| address <= self.assembly.sections[section.index()].size);
        let section = section
            .ok_or_else(|| Diagnostic::error("the place of this relocation is in no section"))?;
        let value = self.assembly.value(relocation.value)?;
        let (target, addend) = match value.as_single() {
            None if value.terms.is_empty() => (Target::None, value.constant),
            None => return Err(self.unrepresentable(&value)),
            Some(term) => self.spelled_target(term, value.constant)?,
        };
        if self.options.is_i386() && addend != 0 {
            return Err(Diagnostic::error(
                "on i386 the addend of a .reloc belongs in the data at its place",
            ));
        }
        let kind = RelocationKind::Elf(relocation.r_type);
        self.assembly.sections[section.index()].relocations.push(Relocation {
            address,
            kind,
            target,
            addend,
        });
        Ok(section)
    }

    /// On i386 a `.reloc` has nowhere to put an addend, so it keeps its symbol.
    fn spelled_target(&mut self, term: Term, constant: i64) -> Outcome<(Target, i64)> {
        let symbol = self.unaliased(term.symbol);
        let is_section = self.assembly.symbols[symbol].marks & mark::SECTION != 0;
        let is_plain =
            |home: &SectionId| self.sections.headers[home.index()].flags & (MERGE | TLS) == 0;
        let is_temporary = self.is_temporary(self.assembly.symbols.name(symbol));
        let can_use_section = self.is_fixed(symbol) && is_temporary && !self.options.is_i386();
        match term.section().filter(|home| is_section || (can_use_section && is_plain(home))) {
            Some(home) => Ok((Target::Section(home.index() as u32), constant)),
            None => Ok((self.target(symbol)?, self.addend(symbol, constant)?)),
        }
    }
}

/// Entries of the PLT, and thread-local ones of the GOT, take no offset on i386.
#[inline]
fn i386_addend(operator: Operator, field: Field, addend: i64) -> i64 {
    use Operator::*;
    match operator {
        Plt if field.pc_relative => -4,
        TlsGd | TlsLdm | GotTpOff | IndNtpOff | GotNtpOff | TlsDesc => 0,
        _ => addend,
    }
}
