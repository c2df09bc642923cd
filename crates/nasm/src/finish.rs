//! From the last line of the source to the [`Program`] that a format writes.

use tenon_core::{Assembly, Builder, Expr, Fixup, Range, SectionOptions, SymbolId};
use tenon_nasm_macros::{Names, Preprocessor, lex};
use tenon_source::{Diagnostic, Span};
use tenon_x86::Mode;

use crate::assembler::{Assembler, index_of};
use crate::cursor::Cursor;
use crate::formats::{Base, Output, Program, Reference, Scope, Symbol};
use crate::labels::mark;
use crate::layout::Patches;
use crate::output::{Tag, fits, overflow};
use crate::reports::carried_by;
use crate::{Affixes, Outcome};

impl Assembler<'_> {
    pub fn finish(&mut self, name: &str, preprocessor: &mut Preprocessor) -> Option<Output> {
        // After an error, what is missing would only cause more.
        if self.has_errors() {
            return None;
        }
        let patches = self.lay_out(preprocessor.names());
        let patches = self.reports.report(patches)?;
        let (mut symbols, ids): (Vec<_>, Vec<_>) = self.symbols(preprocessor.names_mut());
        let described = self.describe_lines();
        self.reports.report(described)?;
        let builder =
            std::mem::replace(&mut self.builder, Builder::new(SectionOptions::named(b"")));
        let mut assembly = builder.finish(&mut self.reports)?;
        apply(&patches, &mut assembly);

        let mut indices = vec![None; assembly.symbols.ids().len()];
        (0..).zip(&ids).for_each(|(index, id)| indices[id.index()] = Some(index));
        for (symbol, &id) in symbols.iter_mut().zip(&ids) {
            let place = self.place(Expr::symbol(id), &mut assembly, &indices);
            (symbol.base, symbol.offset) = self.reports.report(place)?;
        }
        let references = self.references(&mut assembly, &indices);
        if self.has_errors() {
            return None;
        }
        let program =
            Program { name, sections: assembly.sections.split_off(1), symbols, references };
        let backend = std::mem::replace(&mut self.backend, (self.options.format.backend)());
        let output = backend.write(program, &mut self.reports)?;
        Some(Output { modes: std::mem::take(&mut self.lines.modes), ..output })
    }

    /// The symbols of the output, as yet with no values.
    fn symbols(&mut self, names: &mut Names) -> (Vec<Symbol>, Vec<SymbolId>) {
        let (mut defined, symbols) =
            (std::mem::take(&mut self.labels.defined), &mut self.builder.symbols);
        // An external that was then defined keeps its second place.
        defined.retain(|&(id, _)| {
            let symbol = &mut symbols[id];
            let is_listed = symbol.marks & mark::LISTED != 0;
            symbol.marks &= !mark::LISTED;
            !(is_listed && symbol.is_defined())
        });
        defined.retain(|&(id, _)| {
            self.builder.symbols[id].marks & (mark::EXTERN | mark::USED) != mark::EXTERN
        });
        defined.into_iter().map(|(id, _)| (self.symbol_for_output(id, names), id)).unzip()
    }

    fn symbol_for_output(&mut self, id: SymbolId, names: &mut Names) -> Symbol {
        let (entry, none) = (&self.builder.symbols[id], Affixes::default());
        let (scope, affixes) = match entry.marks & mark::DECLARED {
            0 => (Scope::Local, &self.local_affixes),
            mark::STATIC => (Scope::Local, &self.global_affixes),
            mark::GLOBAL => (Scope::Global, &self.global_affixes),
            mark::COMMON => (Scope::Common, &self.local_affixes),
            _ if self.backend.names_sections() => (Scope::External, &none),
            _ => (Scope::External, &self.global_affixes),
        };
        let [prefix, suffix] =
            [&affixes.prefix, &affixes.suffix].map(|it| it.as_deref().unwrap_or_default());
        let name = [prefix, self.builder.symbols.name(id), suffix].concat();
        let (base, span, special) = (Base::Zero, entry.span, Vec::new());
        let stem = prefix.len()..name.len() - suffix.len();
        let mut symbol = Symbol { name, stem, scope, base, offset: 0, size: 0, special, span };
        if entry.marks & mark::DECLARED != 0 {
            symbol.special = self.labels.specials.remove(&id).unwrap_or_default();
            let size = self.declared_size(id, &symbol, names).map_err(|error| error.at(span));
            symbol.size = self.reports.report(size).unwrap_or(0);
        }
        symbol
    }

    fn declared_size(&mut self, id: SymbolId, symbol: &Symbol, names: &mut Names) -> Outcome<u64> {
        let mut tokens = Vec::new();
        lex(self.backend.size_expression(&symbol.special, symbol.scope), names, &mut tokens);
        if tokens.is_empty() {
            return Ok(self.labels.sizes.get(&id).copied().unwrap_or(0));
        }
        (self.state.scope, self.origin) = (Some(id), carried_by(symbol.span));
        let size = self.critical(&mut Cursor { tokens: &tokens, names }, "the size of a symbol");
        size.map(|size| size as u64).map_err(|error| {
            error.help("after the colon go function, data, hidden or the like, and then a size")
        })
    }

    /// Fills in the fields that have become plain numbers, and gives the others.
    fn references(&mut self, assembly: &mut Assembly, indices: &[Option<u32>]) -> Vec<Reference> {
        let mut references = Vec::new();
        for fixup in std::mem::take(&mut assembly.fixups) {
            match self.resolve(&fixup, assembly, indices) {
                Ok(reference) => references.extend(reference),
                Err(error) => self.reports.push(error.at(fixup.span)),
            }
            if self.reports.is_full() {
                break;
            }
        }
        references.sort_by_key(|reference| (reference.section, reference.offset));
        references
    }

    #[inline]
    fn resolve(
        &mut self,
        fixup: &Fixup,
        assembly: &mut Assembly,
        indices: &[Option<u32>],
    ) -> Outcome<Option<Reference>> {
        let (site, tag) = (assembly.site(fixup.position), Tag::from_bits(fixup.tag));
        let (base, target) = self.place(fixup.value, assembly, indices)?;
        let (section, size) = (index_of(site.section) as u32, fixup.field.bytes() as u8);
        let from = match (fixup.field.pc_relative, tag.is_distance) {
            (true, true) => {
                return Err(Diagnostic::error("this distance would count from here twice"));
            }
            (true, false) => Some(site.address as i64 + i64::from(tag.to_end)),
            (false, is_distance) => is_distance.then_some(0),
        };
        let wrt = tag.wrt.checked_sub(1).map(|wrt| self.options.format.specials[usize::from(wrt)]);
        let is_signed = fixup.field.range == Range::Signed;
        let value = match (base, from, wrt) {
            (Base::Zero, None, None) => target,
            (Base::Section(home), Some(from), None) if home == section && !tag.is_apart => {
                target.wrapping_sub(from)
            }
            _ => {
                let (offset, span) = (site.address, fixup.span);
                let size = if from.is_none() { self.relocated_size(size, span) } else { size };
                return Ok(Some(Reference {
                    section,
                    offset,
                    size,
                    is_signed,
                    base,
                    target,
                    from,
                    wrt,
                    span,
                }));
            }
        };
        if size == 1 && fixup.field.pc_relative && i8::try_from(value).is_err() {
            let message =
                format!("this jump has {value} bytes to go, and reaches only -128 to 127");
            return Err(Diagnostic::error(message)
                .help("leave out short; for loop or jcxz, go by way of a jmp that is nearer"));
        }
        if !fits(value, size) {
            self.warn("number-overflow", overflow(value, size, false).at(fixup.span));
        }
        fixup.field.write(assembly.data(site), value);
        Ok(None)
    }

    /// Where an address lies. `indices` has the number in the output of each symbol that goes there.
    #[inline]
    fn place(
        &mut self,
        expr: Expr,
        assembly: &mut Assembly,
        indices: &[Option<u32>],
    ) -> Outcome<(Base, i64)> {
        let value = assembly.value(expr)?;
        let base = match value.terms.first().map(|term| (term.symbol, term.section())) {
            None => Base::Zero,
            Some((_, Some(section))) => Base::Section(index_of(section) as u32),
            Some((symbol, None)) => match indices[symbol.index()] {
                Some(index) => Base::External(index),
                None => return Err(self.guesses.undefined(&assembly.symbols, symbol)),
            },
        };
        Ok((base, value.constant))
    }

    /// A format for 32-bit code relocates only the low half of a 64-bit address.
    fn relocated_size(&mut self, size: u8, span: Span) -> u8 {
        if size < 8 || self.options.format.mode != Mode::Bits32 {
            return size;
        }
        let warning =
            Diagnostic::warning("this format has addresses of 32 bits, so the top half is 0");
        self.warn("zext-reloc", warning.at(span));
        4
    }
}

fn apply(patches: &Patches, assembly: &mut Assembly) {
    let mut rest = &patches.bytes[..];
    for &(position, length) in &patches.places {
        let bytes;
        (bytes, rest) = rest.split_at(length as usize);
        assembly.data(assembly.site(position))[..bytes.len()].copy_from_slice(bytes);
    }
}
