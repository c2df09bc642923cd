//! Draws the lines of a source from the preprocessor, and answers its questions.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tenon_nasm_macros::{Kind, Names, Preprocessor, Token};
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Sources, Text};

use crate::assembler::{Assembler, Stage};
use crate::cursor::Cursor;
use crate::expression::Sight;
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
    let mut assembler = assembler.read_again_if_needed(&mut preprocessor);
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

impl<'a> Assembler<'a> {
    pub fn read(&mut self, preprocessor: &mut Preprocessor) {
        let notes_lines = self.options.keep_statements || self.options.debug_info;
        while let Some(line) = preprocessor.next_line(&mut Link { assembler: self, pass: None }) {
            self.origin = line.origin;
            if notes_lines && self.is_final {
                self.note_line(&line);
            }
            if let Err(error) = self.line(&mut Cursor { tokens: line.tokens, names: line.names }) {
                self.report(error);
            }
            if self.needs_passes || self.reports.is_full() || self.is_past_hope() {
                return;
            }
        }
        self.builder.end_statement();
        self.name_sections();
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
        self.assembler.warns_of(class)
    }

    fn warn(&mut self, class: &'static str, warning: Diagnostic) {
        if let Some(warning) = self.assembler.graded(class, warning) {
            self.assembler.placed_reports.push(warning);
        }
    }

    fn evaluate(&mut self, tokens: &mut &[Token], names: &Names) -> Outcome<i64> {
        let is_address = |token: &Token| token.is(Kind::Here) || token.is(Kind::Base);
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
