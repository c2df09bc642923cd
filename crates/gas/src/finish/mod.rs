//! From the end of the source to a module.

mod debug;
mod relocations;
mod symbols;

use foldhash::HashMap;
use object::elf::{
    SHF_LINK_ORDER, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_PREINIT_ARRAY, SHT_PROGBITS,
};
use tenon_core::{Assembly, Definition, Expr, Fill, SymbolId, Tail};
use tenon_object::{Binding, ElfSection, Home, Module, Symbol, Target};
use tenon_source::{Diagnostic, Diagnostics, Span, shown};
use tenon_x86::{Mode, Nops};

use crate::assembler::{Assembler, Flow, Outcome};
use crate::cursor::{Cursor, is_in_name};
use crate::sections::{CODE, Header, MERGE, Sections};
use crate::symbols::{Extras, Fate, Special, mark};
use crate::{Options, Stack};

/// A program that is laid out, with what is still needed of its source.
struct Finisher<'a> {
    assembly: Assembly,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    sections: Sections,
    extras: Extras,
    /// The symbol that takes the place of each one that `.symver` removes.
    substitutes: HashMap<SymbolId, SymbolId>,
    /// What `.symver` has said of the others, which holds once relocations are made.
    fates: Vec<(SymbolId, Fate)>,
}

pub(crate) fn finish(mut assembler: Assembler) -> Option<Module> {
    if assembler.flow == Flow::Abandoned {
        return None;
    }
    assembler.builder.end_statement();
    assembler.report_unclosed();
    assembler.settle_aliases();
    assembler.settle_deferred();
    let closed = assembler.close_sections().and_then(|()| debug::write(&mut assembler));
    assembler.diagnostics.report(closed);
    let Assembler {
        builder,
        options,
        diagnostics,
        sections,
        extras,
        relocations,
        doubtful_sizes,
        ..
    } = assembler;
    let assembly = builder.finish(diagnostics)?;
    let (substitutes, fates) = Default::default();
    let mut finisher =
        Finisher { assembly, options, diagnostics, sections, extras, substitutes, fates };
    finisher.warn_of_negative_sizes(&doubtful_sizes);
    finisher.apply_versions();
    finisher.resolve_fixups();
    finisher.add_relocations(&relocations);
    finisher.describe_sections();
    finisher.into_module()
}

impl Assembler<'_> {
    fn report_unclosed(&mut self) {
        let conditionals = self.conditionals.iter().map(|open| (open.span, ".endif"));
        let frames = self
            .frames
            .open
            .values()
            .map(|&open| (self.frames.procedures[open].frame.span, ".cfi_endproc"));
        for (span, closer) in conditionals.chain(frames) {
            self.diagnostics.push(Diagnostic::error(format!("this has no {closer}")).at(span));
        }
    }

    /// Gives aliases what was not known of their originals when they were made.
    fn settle_aliases(&mut self) {
        for alias in self.builder.symbols.ids() {
            if !self.has_mark(alias, mark::EARLY_ALIAS | mark::WEAK_ALIAS) {
                continue;
            }
            for original in symbols::originals(&self.builder.symbols, alias).collect::<Vec<_>>() {
                self.copy_attributes(original, alias);
                // A jump to the alias is no surer of its target than one to the original.
                let binding = self.builder.symbols[original].attributes.binding;
                if self.has_mark(alias, mark::WEAK_ALIAS) && binding != Binding::Local {
                    self.builder.symbols[alias].attributes.binding = binding;
                }
            }
        }
    }

    /// In the value that the symbol of an `.eqv` itself gets, `.` is the end of the source.
    fn settle_deferred(&mut self) {
        let mut specials: Vec<_> = self
            .extras
            .specials
            .iter()
            .map(|(&symbol, special)| (symbol, special.clone()))
            .collect();
        specials.sort_by_key(|&(symbol, _)| symbol);
        for (symbol, special) in specials {
            let has_dot = |text: &[u8]| text.split(|&c| !is_in_name(c)).any(|word| word == b".");
            if let Special::Text(file, range) = special
                && has_dot(&file.text[range.clone()])
            {
                let span = file.span(range.clone());
                let value =
                    self.expression(&mut Cursor::new(&file, range)).map_err(|error| error.at(span));
                if let Some(value) = self.diagnostics.report(value) {
                    self.builder.symbols[symbol].definition = Definition::Equate(value);
                }
            }
        }
    }

    fn close_sections(&mut self) -> Outcome {
        self.keyword = Span::default();
        self.write_stabs()?;
        // GNU as 2.40 chooses all padding by the mode in which the source ends.
        if self.dialect.settings.mode == Mode::Bits16 {
            self.builder.refill(|fill| {
                if let Fill::Code { limit, .. } = *fill {
                    *fill = Nops::Bits16.fill(limit);
                }
            });
        }
        if let Some(stack) = self.options.stack {
            self.own_section(Header::named(b".note.GNU-stack", 0))?;
            self.header().flags = if stack == Stack::Executable { CODE } else { 0 };
        }
        // Each part of a section of mergeable entries holds a whole number of them.
        for section in self.builder.sections() {
            let header = &self.sections.headers[section.index()];
            if header.flags & MERGE != 0
                && header.entry_size.is_multiple_of(2)
                && header.entry_size != 0
            {
                let power = header.entry_size.trailing_zeros() as u8;
                for (subsection, _) in self.builder.ends(section).collect::<Vec<_>>() {
                    self.go_to((section, subsection));
                    self.builder.tail(
                        Tail::Align { power, most: u32::MAX, fill: Fill::ZERO },
                        Span::default(),
                    );
                }
            }
        }
        Ok(())
    }
}

impl Finisher<'_> {
    fn warn_of_negative_sizes(&mut self, sizes: &[(Expr, Span)]) {
        for &(size, span) in sizes {
            if let Ok(size @ ..0) = self.assembly.number(size) {
                self.diagnostics
                    .push(Diagnostic::warning(format!("a size of {size} is taken as 0")).at(span));
            }
        }
    }

    fn describe_sections(&mut self) {
        for index in 0..self.sections.headers.len() {
            let link = self.linked_section(index);
            let link = self.diagnostics.report(link).flatten();
            let header = &self.sections.headers[index];
            let sh_entsize = match header.kind {
                Some(SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY) => {
                    self.options.address_size().into()
                }
                _ => header.entry_size,
            };
            self.assembly.sections[index].elf = ElfSection {
                sh_type: header.kind.unwrap_or(SHT_PROGBITS).0,
                sh_flags: header.flags,
                sh_addralign: header.alignment,
                sh_entsize,
                sh_info: header.key.info,
                link,
                group: None,
            };
        }
    }

    fn linked_section(&mut self, index: usize) -> Outcome<Option<usize>> {
        let header = &self.sections.headers[index];
        let Some(name) =
            header.key.linked.as_ref().filter(|_| header.flags & SHF_LINK_ORDER.0 != 0)
        else {
            return Ok(header.strings.map(|strings| strings.index()));
        };
        let value = self
            .assembly
            .symbols
            .find(name)
            .and_then(|symbol| self.assembly.value(Expr::symbol(symbol)).ok());
        let section = value.and_then(|value| value.as_single()?.section());
        let missing = || {
            Diagnostic::error(format!("{} is not a label in this file", shown(name)))
                .at(header.span)
        };
        Ok(Some(section.ok_or_else(missing)?.index()))
    }

    /// A label in `.struct` is a number, unless something of open size has come before it.
    fn check_structure(&mut self, scratch: u32, symbols: &[Symbol]) {
        let mut relocations = self.assembly.sections.iter().flat_map(|it| &it.relocations);
        if symbols.iter().any(|symbol| symbol.home == Home::Section(scratch))
            || relocations.any(|relocation| relocation.target == Target::Section(scratch))
        {
            let message = "each size in .struct must be known at its line";
            let span = self.sections.headers[scratch as usize].span;
            self.diagnostics.push(Diagnostic::error(message).at(span));
        }
    }

    fn into_module(mut self) -> Option<Module> {
        let symbols = self.symbol_table();
        if self.options.address_size() == 4 {
            for section in &self.assembly.sections {
                self.diagnostics
                    .report(tenon_object::elf::check_narrow_size(&section.name, section.size));
            }
        }
        if let Some(scratch) = self.sections.scratch {
            self.check_structure(scratch.index() as u32, &symbols);
        }
        if self.diagnostics.has_errors() {
            return None;
        }
        let mut module = Module {
            architecture: self.options.architecture,
            sections: self.assembly.sections,
            symbols,
        };
        if let Some(scratch) = self.sections.scratch {
            remove_section(&mut module, scratch.index() as u32);
        }
        Some(module)
    }
}

/// Takes out a section that nothing refers to.
fn remove_section(module: &mut Module, gone: u32) {
    let renumber = |index: &mut u32| *index -= u32::from(*index > gone);
    module.sections.remove(gone as usize);
    for section in &mut module.sections {
        section.elf.link.iter_mut().for_each(|link| *link -= usize::from(*link > gone as usize));
        let signature = section.elf.group.iter_mut().map(|group| &mut group.signature);
        for target in
            section.relocations.iter_mut().map(|relocation| &mut relocation.target).chain(signature)
        {
            if let Target::Section(index) = target {
                renumber(index);
            }
        }
    }
    for symbol in &mut module.symbols {
        if let Home::Section(index) = &mut symbol.home {
            renumber(index);
        }
    }
}
