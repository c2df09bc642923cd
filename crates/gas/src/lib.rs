//! The language of the GNU assembler, for x86 and ELF, in AT&T and Intel syntax.
//!
//! The reference is GNU as 2.40: the same source gives the same sections, symbols and relocations.
//! The source is read once, a statement at a time, straight from its bytes.

mod assembler;
mod cursor;
mod directives;
mod expression;
mod finish;
mod instruction;
mod literals;
mod macros;
mod options;
mod processor;
mod sections;
mod survey;
mod symbols;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use instruction::is_intel_word;
pub use options::{Options, StabsStyle, Stack};
pub use survey::{survey, vocabulary};
use tenon_object::Module;
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Sources, Span, Text};

/// What the assembler needs of the world outside it.
pub trait Host {
    /// Finds and reads the file that `.include` or `.incbin` names, as it was saved.
    fn include(&mut self, name: &Path) -> Result<(PathBuf, Text), Diagnostic>;

    /// Shows the text of a `.print`.
    fn print(&mut self, text: &[u8]);

    /// The folder that debug information is to record.
    fn working_folder(&self) -> Vec<u8>;
}

/// Assembles the files as one, in their order.
pub fn assemble(
    files: &[Arc<SourceFile>],
    options: &Options,
    host: &mut dyn Host,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let mut assembler = assembler::Assembler::new(options, host, sources, diagnostics);
    assembler.define_from_options();
    assembler.choose_processor_from_options();
    for file in files {
        assembler.begin_stabs_of(file);
        assembler.read(file, 0..file.text.len());
    }
    finish::finish(assembler)
}

/// The span of a piece is its statement's first word. This gives all of it, less any comment.
pub fn whole_statement(first_word: Span, sources: &Sources) -> Span {
    let Some(file) = sources.file(first_word).filter(|_| first_word != Span::default()) else {
        return first_word;
    };
    let start = file.range(first_word).start;
    let mut cursor = cursor::Cursor::new(file, start..file.text.len());
    cursor.skip_statement();
    let text = &file.text[start..cursor.at.min(file.text.len())];
    file.span(start..start + text.trim_ascii_end().len())
}

/// How many of a text's first statements begin with a directive that only this language has.
pub fn evidence(text: &[u8]) -> usize {
    const TELLING: &[&[u8]] =
        &[b".text", b".data", b".section", b".globl", b".global", b".intel_syntax", b".code16"];
    let first_words = tenon_source::lines(text)
        .take(50)
        .filter_map(|line| text[line].split(u8::is_ascii_whitespace).find(|word| !word.is_empty()));
    // Each outweighs the few instructions that other machines spell alike.
    10 * first_words.filter(|word| TELLING.contains(word)).count()
}
