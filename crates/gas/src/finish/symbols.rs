//! Decides which symbols the object keeps, and under what names.

use foldhash::HashMap;
use tenon_core::{Definition, Expr, SymbolId, Symbols};
use tenon_object::{
    Binding, Group, Home, Symbol, SymbolAttributes, SymbolKind, Target, Visibility,
};
use tenon_source::{Diagnostic, shown};

use super::Finisher;
use crate::assembler::Outcome;
use crate::sections::TLS;
use crate::symbols::{Fate, Version, mark};

/// How many aliases of aliases pass a type and a size on.
const MOST_ALIASES: usize = 64;

/// The symbol that `alias` is another name for, the one that that is, and so on.
pub(super) fn originals(symbols: &Symbols, alias: SymbolId) -> impl Iterator<Item = SymbolId> {
    let original = |&alias: &SymbolId| match symbols[alias].definition {
        Definition::Equate(value) => {
            value.as_symbol().filter(|&(_, addend)| addend == 0).map(|pair| pair.0)
        }
        _ => None,
    };
    std::iter::successors(original(&alias), original).take(MOST_ALIASES)
}

/// A name may hold any byte past ASCII, so a no-break space before `$1` would make that a symbol.
fn check_name(name: &[u8]) -> Outcome {
    if name.is_ascii() || !name.windows(2).any(|pair| pair == "\u{A0}".as_bytes()) {
        return Ok(());
    }
    Err(Diagnostic::error(format!(
        "`{}` is read as one name, with its no-break space",
        shown(name)
    )))
}

impl Finisher<'_> {
    pub(super) fn size_of(&mut self, symbol: SymbolId) -> Outcome<u64> {
        let Some(&(size, span)) = self.extras.sizes.get(&symbol) else { return Ok(0) };
        self.assembly.number(size).map(|size| size as u64).map_err(|error| error.at(span))
    }

    /// Makes a symbol for each `.symver`.
    pub(super) fn apply_versions(&mut self) {
        for version in std::mem::take(&mut self.extras.versions) {
            let applied = self.apply_version(&version).map_err(|error| error.at(version.span));
            self.diagnostics.report(applied);
        }
    }

    fn apply_version(&mut self, &Version { symbol, ref name, fate, span }: &Version) -> Outcome {
        let symbols = &mut self.assembly.symbols;
        let is_defined = symbols[symbol].is_defined();
        let at = name.iter().position(|&c| c == b'@').unwrap_or_default();
        // `@@@` is `@@` on a definition and `@` on a reference, and takes the symbol's own name away.
        let (name, is_renamed) = match &name[at..] {
            [b'@', b'@', b'@', ..] => {
                ([&name[..at], &name[at + 2 - usize::from(is_defined)..]].concat(), true)
            }
            [b'@', b'@', ..] if !is_defined => {
                return Err(Diagnostic::error("only a definition can be the default version"));
            }
            _ => (name.clone(), !is_defined),
        };
        if symbols[symbol].marks & mark::COMMON != 0 {
            return Err(Diagnostic::error("a common symbol cannot have a version"));
        }
        let versioned = symbols.intern(&name, span);
        if !is_defined && self.substitutes.get(&symbol).is_some_and(|&earlier| earlier != versioned)
        {
            return Err(Diagnostic::error(
                "a symbol that is not defined here can have only one version",
            ));
        }
        if !symbols[versioned].is_defined() {
            symbols[versioned].definition = if is_defined {
                Definition::Equate(Expr::symbol(symbol))
            } else {
                Definition::Undefined
            };
            symbols[versioned].attributes = symbols[symbol].attributes;
        }
        if let Some(&size) = self.extras.sizes.get(&symbol) {
            self.extras.sizes.insert(versioned, size);
        }
        if !is_defined && symbols[symbol].marks & mark::USED == 0 {
            symbols[versioned].marks |= mark::REPLACED;
        }
        symbols[versioned].marks |= symbols[symbol].marks & mark::USED;
        if is_renamed || fate == Some(Fate::Removed) {
            symbols[symbol].marks |= mark::REPLACED;
            self.substitutes.insert(symbol, versioned);
        } else if let Some(fate) = fate {
            self.fates.push((symbol, fate));
        }
        Ok(())
    }

    /// Makes the symbol table, and gives relocations and groups their indices in it.
    pub(super) fn symbol_table(&mut self) -> Vec<Symbol> {
        for (symbol, fate) in std::mem::take(&mut self.fates) {
            let attributes = &mut self.assembly.symbols[symbol].attributes;
            match fate {
                Fate::Local if attributes.binding != Binding::Weak => {
                    attributes.binding = Binding::Local
                }
                Fate::Hidden => attributes.visibility = Visibility::Hidden,
                _ => {}
            }
        }
        let file = |name| bare(name, Home::Absolute, SymbolKind::File);
        let mut table: Vec<_> =
            std::mem::take(&mut self.extras.files).into_iter().map(file).collect();
        let mut indices = vec![None; self.assembly.symbols.ids().len()];
        for id in self.assembly.symbols.ids() {
            if self.is_kept(id) {
                let entry = check_name(self.assembly.symbols.name(id))
                    .and_then(|()| self.entry(id))
                    .map_err(|error| error.at(self.assembly.symbols[id].span));
                if let Some(entry) = self.diagnostics.report(entry).flatten() {
                    indices[id.index()] = Some(table.len() as u32);
                    table.push(entry);
                }
            }
        }
        for relocation in
            self.assembly.sections.iter_mut().flat_map(|section| &mut section.relocations)
        {
            if let Target::Symbol(id) = relocation.target {
                relocation.target = indices[id as usize].map_or(Target::None, Target::Symbol);
            }
        }
        self.sign_groups(&indices, &mut table);
        table
    }

    #[inline]
    fn is_kept(&self, id: SymbolId) -> bool {
        let (symbol, name) = (&self.assembly.symbols[id], self.assembly.symbols.name(id));
        let is_local = symbol.attributes.binding == Binding::Local;
        match symbol.marks {
            marks if marks & mark::NEEDED != 0 => true,
            marks if marks & mark::NUMERIC != 0 => !symbol.is_defined(),
            marks if marks & (mark::REPLACED | mark::SECTION) != 0 => false,
            _ if !is_local => true,
            _ if matches!(name, b"" | b".") => false,
            _ => {
                self.options.keep_locals
                    || !self.is_temporary(name)
                    || matches!(symbol.definition, Definition::Equate(value) if value.as_constant().is_none())
            }
        }
    }

    #[inline]
    pub(super) fn is_temporary(&self, name: &[u8]) -> bool {
        matches!(name, [] | [b'.'] | [b'.', b'L' | b'.', ..] | [b'_', b'.', b'L', b'_', ..])
            || (self.options.is_i386() && name.starts_with(b".X"))
    }

    /// The symbol's entry, unless it proves to need none.
    fn entry(&mut self, id: SymbolId) -> Outcome<Option<Symbol>> {
        let value = self.assembly.value(Expr::symbol(id))?;
        let symbols = &self.assembly.symbols;
        let (mut attributes, marks, name) =
            (symbols[id].attributes, symbols[id].marks, symbols.name(id));
        let is_needed = marks & mark::NEEDED != 0;
        let is_wanted = is_needed
            || attributes.binding != Binding::Local
            || self.options.keep_locals
            || !self.is_temporary(name);
        let name = if name == b"." { b"L0\x01".to_vec() } else { name.to_vec() };
        let home = match value.as_single().map(|term| (term.section(), term.symbol)) {
            None if value.terms.is_empty() => Home::Absolute,
            None if !is_wanted => return Ok(None),
            None => {
                return Err(Diagnostic::error(format!(
                    "the value of {} is neither a number nor an address",
                    shown(&name)
                )));
            }
            Some((Some(section), _)) => Home::Section(section.index() as u32),
            Some((None, original)) if original != id => {
                return self.check_alias(id, original).map(|()| None);
            }
            Some(_) => return self.undefined_entry(id, name),
        };
        if !is_wanted || marks & mark::WEAK_ALIAS != 0 {
            return Ok(None);
        }
        if matches!(home, Home::Section(index) if self.sections.headers[index as usize].flags & TLS != 0)
        {
            attributes.kind = SymbolKind::ThreadLocal;
        }
        Ok(Some(Symbol {
            name,
            home,
            value: value.constant as u64,
            size: self.size_of(id)?,
            attributes,
        }))
    }

    /// Another name for an undefined symbol has done its work in the relocations.
    fn check_alias(&self, alias: SymbolId, original: SymbolId) -> Outcome {
        let symbols = &self.assembly.symbols;
        if symbols[original].marks & mark::COMMON != 0
            && symbols[alias].marks & mark::WEAK_ALIAS == 0
        {
            return Err(Diagnostic::error(format!(
                "{} is a common symbol, and can have no alias",
                shown(symbols.name(original))
            )));
        }
        Ok(())
    }

    fn undefined_entry(&mut self, id: SymbolId, name: Vec<u8>) -> Outcome<Option<Symbol>> {
        let (mut attributes, marks) =
            (self.assembly.symbols[id].attributes, self.assembly.symbols[id].marks);
        if marks & mark::NUMERIC != 0 {
            let number = name[2..].split(|&c| c == 2).next().unwrap_or_default();
            return Err(Diagnostic::error(format!(
                "there is no label {}: after this",
                shown(number)
            )));
        }
        if let Some(common) = self.extras.commons.get(&id) {
            if attributes.binding == Binding::Weak {
                return Err(Diagnostic::error(format!(
                    "{} cannot be both weak and common",
                    shown(&name)
                )));
            }
            let value = if common.alignment == 0 {
                common.size.clamp(1, 16).next_power_of_two()
            } else {
                common.alignment
            };
            attributes.binding = Binding::Global;
            return Ok(Some(Symbol {
                name,
                home: common.home,
                value,
                size: common.size,
                attributes,
            }));
        }
        let is_weakly_named = marks & (mark::WEAKLY_NAMED | mark::USED) == mark::WEAKLY_NAMED;
        attributes.binding = match attributes.binding {
            Binding::Local if is_weakly_named => Binding::Weak,
            Binding::Local => Binding::Global,
            binding => binding,
        };
        let is_idle =
            attributes.binding == Binding::Weak && marks & (mark::USED | mark::NEEDED) == 0;
        if is_idle || marks & mark::SPECIAL != 0 {
            return Ok(None);
        }
        Ok(Some(Symbol {
            size: self.size_of(id)?,
            attributes,
            ..bare(name, Home::Undefined, SymbolKind::Unknown)
        }))
    }

    /// A group is known by a symbol: a section's, one of the table's, or one made for it.
    fn sign_groups(&mut self, indices: &[Option<u32>], table: &mut Vec<Symbol>) {
        let mut signatures: HashMap<&[u8], Target> = HashMap::default();
        for (header, index) in self.sections.headers.iter().zip(0..) {
            let Some(name) = &header.key.group else { continue };
            let signature = *signatures.entry(name).or_insert_with(|| {
                let symbol = self.assembly.symbols.find(name);
                match symbol.map(|id| (&self.assembly.symbols[id], indices[id.index()])) {
                    Some((_, Some(index))) => Target::Symbol(index),
                    Some((symbol, _))
                        if symbol.marks & mark::SECTION != 0
                            && let Definition::Label(start) = symbol.definition =>
                    {
                        Target::Section(self.assembly.site(start).section.index() as u32)
                    }
                    _ => {
                        table.push(bare(name.clone(), Home::Group, SymbolKind::Unknown));
                        Target::Symbol(table.len() as u32 - 1)
                    }
                }
            });
            self.assembly.sections[index].elf.group =
                Some(Group { signature, comdat: header.is_comdat });
        }
    }
}

fn bare(name: Vec<u8>, home: Home, kind: SymbolKind) -> Symbol {
    Symbol {
        name,
        home,
        value: 0,
        size: 0,
        attributes: SymbolAttributes { kind, ..SymbolAttributes::default() },
    }
}
