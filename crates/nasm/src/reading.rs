//! Draws the lines of a source from the preprocessor: once or, where that will not do, once a pass.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tenon_core::Definition;
use tenon_nasm_macros::{Names, Preprocessor, Token};
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Sources, Text};

use crate::assembler::{Assembler, Stage, State};
use crate::cursor::Cursor;
use crate::expression::Sight;
use crate::floats::FloatOptions;
use crate::labels::mark;
use crate::layout::Patience;
use crate::{Finished, Host, MacroOptions, Options, Outcome, Output};

/// Assembles a source, which must be in `sources`.
pub fn assemble(
    source: &Arc<SourceFile>,
    options: &Options,
    host: &mut dyn Host,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Finished<Output>> {
    let mut preprocessor = preprocessor(source, options);
    let mut assembler = Assembler::new(options, host, sources);
    assembler.read(&mut preprocessor);
    if assembler.needs_passes {
        assembler = Assembler::new(options, assembler.host, assembler.sources);
        assembler = in_whole_passes(assembler, &mut preprocessor);
    }
    let product =
        assembler.finish(&source.name, &mut preprocessor).filter(|_| !assembler.has_errors());
    assembler.deliver(&preprocessor, diagnostics);
    Some(Finished { product: product?, dependencies: preprocessor.dependencies().to_vec() })
}

/// Gives the text that the assembler would read. With `only_dependencies`, as for `-M`, the source
/// is told that nobody wants it.
pub fn preprocess(
    source: &Arc<SourceFile>,
    options: &Options,
    only_dependencies: bool,
    host: &mut dyn Host,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Finished<Vec<u8>>> {
    let mut preprocessor = preprocessor(source, options);
    let mut assembler = Assembler::new(options, host, sources);
    let pass = Some(if only_dependencies { 0 } else { 3 });
    let text = preprocessor.text(&mut Link { assembler: &mut assembler, pass });
    let product = (!assembler.has_errors()).then_some(text);
    assembler.deliver(&preprocessor, diagnostics);
    Some(Finished { product: product?, dependencies: preprocessor.dependencies().to_vec() })
}

fn preprocessor(source: &Arc<SourceFile>, options: &Options) -> Preprocessor {
    let format = options.format.name.into();
    Preprocessor::new(source.clone(), MacroOptions { format, ..options.macros.clone() })
}

/// Reads the source until no label changes, and then once more for the output and the diagnostics.
fn in_whole_passes<'a>(
    mut assembler: Assembler<'a>,
    preprocessor: &mut Preprocessor,
) -> Assembler<'a> {
    let (mut patience, mut is_first, mut is_final) = (Patience::new(), true, false);
    loop {
        (assembler.stage, assembler.is_final) = (Stage::Rereading, is_final);
        preprocessor.restart();
        assembler.read(preprocessor);
        let values: Vec<_> =
            assembler.builder.symbols.ids().map(|id| assembler.value_of(id)).collect();
        let before = |index: usize| assembler.labels.previous.get(index).copied().flatten();
        let changes =
            values.iter().enumerate().filter(|&(index, &value)| value != before(index)).count();
        let outcome = match (is_final, changes) {
            (true, 0) => return assembler,
            (true, _) => Err(Diagnostic::error("labels change their values in the last pass")),
            (false, _) => patience.note(changes),
        };
        if let Err(error) = outcome {
            assembler.reports.push(error);
            return assembler;
        }
        // The first pass never counts as one that changed nothing.
        is_final = changes == 0 && !is_first;
        is_first = false;
        assembler.labels.previous = values;
        assembler = assembler.for_next_pass();
    }
}

impl<'a> Assembler<'a> {
    fn read(&mut self, preprocessor: &mut Preprocessor) {
        let notes_lines = self.options.keep_statements || self.options.debug_info;
        while let Some(line) = preprocessor.next_line(&mut Link { assembler: self, pass: None }) {
            self.origin = line.origin;
            if notes_lines && self.is_final {
                self.note_line(&line);
            }
            if let Err(error) = self.line(&mut Cursor { tokens: line.tokens, names: line.names }) {
                self.report(error);
            }
            if self.needs_passes || self.reports.is_full() {
                return;
            }
        }
        self.builder.end_statement();
        self.name_sections();
        let State { is_relative, is_bounded, floats, .. } = self.state;
        let lasting = [is_relative, is_bounded, floats != FloatOptions::default()];
        let reaches_back =
            self.early.before.into_iter().zip(lasting).any(|pair| pair == (Some(true), true));
        self.needs_passes |= reaches_back && self.stage == Stage::Reading;
    }

    /// Forgets all but the names, which of them are global, and the settings that NASM keeps.
    fn for_next_pass(self) -> Assembler<'a> {
        let Assembler { options, host, sources, builder, words, mut labels, state, .. } = self;
        let mut symbols = builder.symbols;
        for symbol in symbols.ids() {
            symbols[symbol].definition = Definition::Undefined;
            symbols[symbol].marks &= mark::GLOBAL;
        }
        labels.defined.clear();
        let mut next = Assembler { words, labels, ..Assembler::new(options, host, sources) };
        next.builder.symbols = symbols;
        let State { is_relative, is_bounded, floats, .. } = state;
        next.state = State { is_relative, is_bounded, floats, ..next.state };
        next
    }

    /// The value of an expression of the preprocessor's.
    fn asked_value(&mut self, cursor: &mut Cursor, is_assembling: bool) -> Outcome<i64> {
        self.begin_line();
        let value = self.value(cursor, Sight::Behind)?;
        if let Some(number) = value.as_plain() {
            return Ok(number);
        }
        if is_assembling
            && value.registers().next().is_none()
            && !self.without_registers(&value)?.is_known()
        {
            return Err(self.ask_for_passes());
        }
        Err(Diagnostic::error(
            "the preprocessor needs a plain number, not an address or a register",
        )
        .help("the distance from the start of the section is a number: $-$$"))
    }
}

/// The assembler as the preprocessor's host.
struct Link<'l, 'a> {
    assembler: &'l mut Assembler<'a>,
    /// The value of `__?PASS?__`, if nothing is assembled.
    pass: Option<u32>,
}

impl tenon_nasm_macros::Host for Link<'_, '_> {
    fn sources(&mut self) -> &mut Sources {
        self.assembler.sources
    }

    fn read(&mut self, path: &Path) -> io::Result<Text> {
        self.assembler.host.read(path)
    }

    fn exists(&mut self, path: &Path) -> bool {
        self.assembler.host.read(path).is_ok()
    }

    fn error(&mut self, error: Diagnostic) {
        self.assembler.placed_reports.push(error);
    }

    fn warns_of(&self, class: &'static str) -> bool {
        self.assembler.is_final && self.assembler.state.warnings.severity(class).is_some()
    }

    fn warn(&mut self, class: &'static str, warning: Diagnostic) {
        if let Some(warning) = self.assembler.graded(class, warning) {
            self.assembler.placed_reports.push(warning);
        }
    }

    fn evaluate(&mut self, tokens: &mut &[Token], names: &Names) -> Outcome<i64> {
        let is_address = |token: &Token| {
            token.is(tenon_nasm_macros::Kind::Here) || token.is(tenon_nasm_macros::Kind::Base)
        };
        if self.pass.is_some() && tokens.iter().any(is_address) {
            return Err(Diagnostic::error(
                "there are no addresses when the source is only preprocessed",
            ));
        }
        let mut cursor = Cursor { tokens, names };
        let value = self.assembler.asked_value(&mut cursor, self.pass.is_none());
        *tokens = &tokens[tokens.len() - cursor.tokens.len()..];
        value
    }

    fn bits(&mut self) -> u32 {
        self.assembler.state.mode.bits().into()
    }

    fn pass(&mut self) -> u32 {
        let assembler = &mut *self.assembler;
        assembler.needs_passes |= self.pass.is_none() && assembler.stage == Stage::Reading;
        self.pass.unwrap_or(if assembler.is_final { 2 } else { 1 })
    }

    fn assembles(&self) -> bool {
        self.pass.is_none()
    }
}
