//! Makes the module: each section's exports, imports and entry point, and the symbols.

use foldhash::HashMap;
use tenon_core::{Class, Expr, SymbolId};
use tenon_object::{
    Architecture, Binding, Declaration, Home, Module, Symbol, SymbolAttributes, Target,
};
use tenon_source::{Diagnostic, Span, shown};

use super::Dialect;
use super::keyword::Unit;
use super::reader::{ANONYMOUS, ControlSection, EXPORTED, FLOAT, IMPORTED};
use super::resolve::Resolver;
use crate::table::register;

impl Resolver<'_> {
    pub fn into_module(mut self) -> Module {
        let mut symbols = Vec::new();
        for notes in &self.notes.sections {
            self.describe(notes, &mut symbols);
        }
        let entry = self.entry();
        self.assembly.sections[0].sic.entry = self.diagnostics.report(entry).flatten();
        self.check_cancelled_names();
        if self.options.keep_symbols {
            let locals = self.assembly.symbols.ids();
            symbols.extend(locals.filter_map(|id| self.local_symbol(id)));
        }
        Module { architecture: Architecture::Sic, sections: self.assembly.sections, symbols }
    }

    fn describe(&mut self, notes: &ControlSection, symbols: &mut Vec<Symbol>) {
        let index = notes.id.index();
        let mut declare = |symbol: Result<Symbol, Diagnostic>, span: Span| {
            symbols.push(symbol.map_err(|error| error.at(span))?);
            Ok(Declaration { symbol: symbols.len() as u32 - 1, span })
        };
        let mut numbers = HashMap::default();
        for &(id, span) in &notes.exports {
            if self.diagnostics.is_full() {
                return;
            }
            let export = declare(self.export(id, index, span), span);
            self.assembly.sections[index].sic.exports.extend(self.diagnostics.report(export));
        }
        for &(id, span) in &notes.imports {
            let import = self.diagnostics.report(declare(self.import(id), span));
            numbers.extend(import.map(|import| (id.index() as u32, import.symbol)));
            self.assembly.sections[index].sic.imports.extend(import);
        }
        let section = &mut self.assembly.sections[index];
        for relocation in &mut section.relocations {
            if let Target::Symbol(id) = &mut relocation.target {
                *id = numbers.get(id).copied().unwrap_or_default();
            }
        }
        let first = section.pieces.first().map(|piece| piece.span);
        section.sic.span = notes.span.or(first).unwrap_or_default();
        section.sic.breaks = notes.breaks.clone();
        section.sic.float = notes.uses_float.then(|| self.dialect.float());
        section.sic.entry = (self.dialect == Dialect::SicTools).then_some(section.origin);
    }

    fn export(&mut self, id: SymbolId, section: usize, span: Span) -> Result<Symbol, Diagnostic> {
        let value = self.address(Expr::symbol(id))?;
        let name = shown(self.assembly.symbols.name(id));
        let holder = &mut self.assembly.sections[section];
        let offset = value.constant.saturating_sub(holder.origin as i64);
        if value.class() == Class::External {
            let message = format!("{name} cannot be exported: its value comes from EXTREF");
            return Err(Diagnostic::error(message));
        }
        if !(0..1 << 24).contains(&offset) {
            let message = format!("{name} cannot be exported: it lies outside its section");
            return Err(Diagnostic::error(message));
        }
        if value.class() == Class::Absolute {
            holder.sic.fixed = true;
            let message =
                format!("{name} is a number, so a section that exports it cannot be moved");
            let help = "the loader adds the section's address to all that it exports";
            self.diagnostics.push(Diagnostic::warning(message).at(span).help(help));
        }
        Ok(self.symbol(id, Home::Section(section as u32), value.constant, Binding::Global))
    }

    fn import(&self, id: SymbolId) -> Result<Symbol, Diagnostic> {
        let symbols = &self.assembly.symbols;
        if symbols[id].is_defined() {
            let name = shown(symbols.name(id));
            return Err(Diagnostic::error(format!("{name} is both imported and defined"))
                .also(symbols[id].span, "defined here")
                .help("EXTREF names what other sections define; EXTDEF offers a label to them"));
        }
        Ok(self.symbol(id, Home::Undefined, 0, Binding::Global))
    }

    fn local_symbol(&mut self, id: SymbolId) -> Option<Symbol> {
        if self.assembly.symbols[id].marks & (ANONYMOUS | EXPORTED) != 0 {
            return None;
        }
        let value = self.assembly.value(Expr::symbol(id)).ok()?;
        let home = match value.class() {
            Class::Absolute => Home::Absolute,
            Class::Relative(section) => Home::Section(section.index() as u32),
            Class::External | Class::Illegal => return None,
        };
        Some(self.symbol(id, home, value.constant, Binding::Local))
    }

    fn symbol(&self, id: SymbolId, home: Home, value: i64, binding: Binding) -> Symbol {
        let name = self.assembly.symbols.name(id).to_vec();
        let attributes = SymbolAttributes { binding, ..SymbolAttributes::default() };
        let size =
            if self.assembly.symbols[id].marks & FLOAT == 0 { 0 } else { Unit::Float as u64 };
        Symbol { name, home, value: value as u64, size, attributes }
    }

    fn entry(&mut self) -> Result<Option<u64>, Diagnostic> {
        let Some((expr, span)) = self.notes.entry else {
            // A file that is one part of a program leaves the entry point to another.
            let is_part = self.notes.sections.iter().any(|s| s.exports.len() + s.imports.len() > 0);
            let has_entry = !is_part || self.dialect == Dialect::SicTools;
            return Ok(has_entry.then_some(self.assembly.sections[0].origin));
        };
        let value = self.address(expr).map_err(|error| error.at(span))?;
        let memory = 0..self.options.model.memory() as i64;
        if value.class() == Class::External || !memory.contains(&value.constant) {
            let message = "the entry point must be an address in the first section";
            return Err(Diagnostic::error(message).at(span));
        }
        Ok(Some(value.constant as u64))
    }

    /// A name that is subtracted from itself leaves no trace in any value.
    fn check_cancelled_names(&mut self) {
        let symbols = &self.assembly.symbols;
        let is_missing = |&id: &SymbolId| {
            !symbols[id].is_defined()
                && symbols[id].marks & IMPORTED == 0
                && register::named(symbols.name(id)).is_none()
        };
        if !self.diagnostics.has_errors()
            && let Some(id) = symbols.ids().find(is_missing)
        {
            self.diagnostics.push(self.undefined(id).at(symbols[id].span));
        }
    }
}
