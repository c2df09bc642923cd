//! IC, the Java-like language of the Tel Aviv and Cornell compiler courses.
//!
//! ```text
//! source ─→ tokens ─→ syntax tree ─→ symbol tables, types and flow ─→ Program ─→ Bytecode
//! ```
//!
//! What walks a tree recurses, and so does dropping a [`Program`]. The limits on nesting keep that
//! within the stack of [`on_large_stack`], where all such work belongs.

mod check;
mod interpret;
mod library;
mod program;
mod survey;
mod syntax;

use tenon_source::{Diagnostic, Diagnostics, SourceFile};

pub use check::{Declaration, MAX_MEMBERS, NameKind, Names, Scope, Use};
pub use interpret::{Bytecode, Ending, Process};
pub use library::LIBRARY;
pub use program::*;
pub use survey::{Reading, vocabulary};
pub use syntax::{MAX_EXPRESSION_DEPTH, MAX_STATEMENT_DEPTH, Token, TokenKind, tokens};

/// Only the pages that are touched cost anything.
const STACK_BYTES: usize = 512 << 20;

/// Parses and checks a program. There is none if it has an error.
pub fn check(
    file: &SourceFile,
    built_in: &BuiltInClass,
    diagnostics: &mut Diagnostics,
) -> Option<Program> {
    let tree = syntax::parse(file, diagnostics);
    tree.is_whole.then(|| check::check(file, &tree, built_in, diagnostics).into_program())?
}

/// Checks a program for an editor: the names are those of all that parses, whatever else is wrong.
pub fn names(file: &SourceFile, diagnostics: &mut Diagnostics) -> Names {
    let tree = syntax::parse(file, diagnostics);
    // What the parser skipped would make sound code look wrong.
    let unwanted = &mut Diagnostics::default();
    check::check(file, &tree, &LIBRARY, if tree.is_whole { diagnostics } else { unwanted }).names()
}

/// The tokens as text, one a line. There is none after a lexical error.
pub fn show_tokens(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    syntax::show_tokens(file, diagnostics)
}

/// The syntax tree as an outline. There is none after a syntax error.
pub fn show_tree(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    let tree = syntax::parse(file, diagnostics);
    tree.is_whole.then(|| syntax::show_tree(file, &tree))
}

/// The symbol tables as text. There is none after any error.
pub fn show_symbols(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    let names = names(file, diagnostics);
    (!diagnostics.has_errors()).then(|| names.show(file))
}

/// Does `work` on a stack that holds the deepest program that the parser lets through.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Diagnostic::error(format!("cannot make a stack for the IC compiler: {error}"))
        })?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
