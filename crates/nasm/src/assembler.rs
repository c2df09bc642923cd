//! The state of one reading of a source.

use foldhash::HashMap;
use tenon_core::{Builder, Contents, Definition, Expr, SectionId, SectionOptions, SymbolId};
use tenon_nasm_macros::{Names, Origin, Token};
use tenon_source::{Diagnostic, Diagnostics, Sources, Span};
use tenon_x86::Mode;

use crate::advice::Guesses;
use crate::debug::Lines;
use crate::expression::Number;
use crate::floats::FloatOptions;
use crate::formats::{Attribute, Backend};
use crate::instruction::Processor;
use crate::labels::Labels;
use crate::layout::{Doubt, Waiting};
use crate::repeats::Repeats;
use crate::reports::{Warnings, carried};
use crate::words::{Word, Words};
use crate::{Affixes, Host, Options, Outcome};

/// What a line means depends on this. A line that waits for layout keeps a copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct State {
    pub mode: Mode,
    pub addressing: Addressing,
    /// `default bnd`
    pub is_bounded: bool,
    pub processor: Processor,
    pub floats: FloatOptions,
    pub warnings: Warnings,
    /// The label that local labels belong to.
    pub scope: Option<SymbolId>,
}

/// What an address with no register counts from, in 64-bit mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    Absolute,
    /// `default rel`
    Relative,
    /// Absolute in the first pass, and then relative, since a later line says `default rel`.
    Inherited,
}

/// NASM does not undo `default` and `float` between passes. So from its second pass on, the last of
/// each also holds for the lines before the first.
#[derive(Default)]
pub(crate) struct Lasting {
    pub addressing: Setting,
    pub bound: Setting,
    pub floats: Setting,
}

#[derive(Default)]
pub(crate) struct Setting {
    pub is_set: bool,
    /// Whether a line depended on it before it was set.
    pub was_used_early: bool,
}

impl Setting {
    #[inline]
    pub fn note_use(&mut self) {
        self.was_used_early |= !self.is_set;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Lines come from the preprocessor, and of addresses only some distances are known.
    Reading,
    /// Lines come from the preprocessor in one of several whole passes, and none waits.
    Rereading,
    /// Layout asks a waiting line for its size.
    Measuring,
    /// Every address is final, and a waiting line gives its bytes.
    Writing,
}

#[derive(Clone, Copy)]
pub(crate) struct Section {
    pub id: SectionId,
    /// A label at its start.
    pub start: SymbolId,
    pub is_zeros: bool,
}

pub(crate) struct Assembler<'a> {
    pub options: &'a Options,
    pub host: &'a mut dyn Host,
    pub sources: &'a mut Sources,
    pub builder: Builder,
    pub backend: Box<dyn Backend>,
    pub words: Words,
    pub labels: Labels,
    pub waiting: Waiting,
    pub repeats: Repeats,
    pub lines: Lines,
    pub state: State,
    pub lasting: Lasting,
    pub stage: Stage,
    pub saved_warnings: Vec<Warnings>,
    pub global_affixes: Affixes,
    pub local_affixes: Affixes,

    /// As the backend numbers them, and their names as the source writes them.
    pub sections: Vec<Section>,
    pub section_names: HashMap<Vec<u8>, usize>,
    /// Those that a `section` line has entered by one word alone.
    pub plain_sections: HashMap<Token, usize>,
    /// None before any output or `section` line.
    pub section: Option<Section>,
    /// Under `absolute`, the value of `$`.
    pub absolute: Option<Number>,

    /// The line at hand, where it starts if that is known, and the builder's length there.
    pub origin: Origin,
    pub line_offset: i64,
    pub line_start: usize,
    /// Space that the line has reserved after its last byte.
    pub gap: i64,
    pub doubt: Doubt,

    /// Whether the source must be read in whole passes.
    pub needs_passes: bool,
    /// Whether this is the pass whose diagnostics count.
    pub is_final: bool,
    /// How many errors a pass has met whose diagnostics do not count.
    pub early_errors: usize,
    pub guesses: Guesses,
    /// The assembler's, whose spans carry origins, and the preprocessor's.
    pub reports: Diagnostics,
    pub placed_reports: Diagnostics,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options, host: &'a mut dyn Host, sources: &'a mut Sources) -> Self {
        Assembler {
            options,
            host,
            sources,
            // The builder's first section stays empty, since the source may want no `.text`.
            builder: Builder::new(SectionOptions::named(b"")),
            backend: (options.format.backend)(),
            words: Words::default(),
            labels: Labels::default(),
            waiting: Waiting::default(),
            repeats: Repeats::default(),
            lines: Lines::default(),
            state: State {
                mode: options.format.mode,
                addressing: Addressing::Absolute,
                is_bounded: false,
                processor: Processor::ANY,
                floats: FloatOptions::default(),
                warnings: options.warnings,
                scope: None,
            },
            lasting: Lasting::default(),
            stage: Stage::Reading,
            saved_warnings: Vec::new(),
            global_affixes: options.global_affixes.clone(),
            local_affixes: options.local_affixes.clone(),
            sections: Vec::new(),
            section_names: HashMap::default(),
            plain_sections: HashMap::default(),
            section: None,
            absolute: None,
            origin: Origin::default(),
            line_offset: 0,
            line_start: 0,
            gap: 0,
            doubt: Doubt::None,
            needs_passes: false,
            is_final: true,
            early_errors: 0,
            guesses: Guesses::default(),
            reports: Diagnostics::default(),
            placed_reports: Diagnostics::default(),
        }
    }

    /// The line at hand, for the core and for diagnostics.
    #[inline]
    pub fn span(&self) -> Span {
        carried(self.origin)
    }

    #[inline(always)]
    pub fn word(&mut self, token: Option<Token>, names: &Names) -> Word {
        token.map_or(Word::Other, |token| self.words.of(token, names))
    }

    /// Gives up on reading the source only once.
    #[cold]
    pub fn ask_for_passes(&mut self) -> Diagnostic {
        self.needs_passes = true;
        Diagnostic::error("this needs an address that is not known yet")
    }

    /// Makes ready for a label or for output, unless that is under `absolute`.
    #[inline]
    pub fn take_place(&mut self) -> Outcome {
        if self.absolute.is_none() {
            self.current_section()?;
            self.note_statement();
        }
        Ok(())
    }

    /// The section that output goes to, which at first is `.text`.
    #[inline]
    pub fn current_section(&mut self) -> Outcome<Section> {
        match self.section {
            Some(section) => Ok(section),
            None => self.enter_section(b".text", &[]),
        }
    }

    pub fn enter_section(&mut self, name: &[u8], attributes: &[Attribute]) -> Outcome<Section> {
        let mut warnings = Vec::new();
        let opened = self.backend.section(name, attributes, &mut warnings)?;
        warnings.into_iter().for_each(|warning| self.warn("other", warning));
        if opened.index == self.sections.len() {
            let contents = if opened.is_zeros { Contents::Zeros } else { Contents::Dense };
            let id = self
                .builder
                .add_section(SectionOptions { contents, ..SectionOptions::named(name) });
            self.builder.switch_to(id, 0);
            let start = self.labels.section_start(opened.index, name, &mut self.builder.symbols);
            self.builder.symbols[start].definition = Definition::Label(self.builder.position());
            self.sections.push(Section { id, start, is_zeros: opened.is_zeros });
            self.section_names.insert(name.to_vec(), opened.index);
        }
        Ok(self.return_to_section(opened.index))
    }

    pub fn return_to_section(&mut self, index: usize) -> Section {
        let section = self.sections[index];
        self.builder.switch_to(section.id, 0);
        self.section = Some(section);
        section
    }

    /// The start of one of the builder's sections.
    #[inline]
    pub fn start_of(&self, section: SectionId) -> Expr {
        Expr::symbol(self.sections[index_of(section)].start)
    }
}

/// The backend's number for one of the builder's sections.
#[inline]
pub(crate) fn index_of(section: SectionId) -> usize {
    section.index() - 1
}
