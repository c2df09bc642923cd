//! IC, the Java-like language of the Tel Aviv and Cornell compiler courses.
//!
//! ```text
//! source ─→ tokens ─→ syntax tree ─→ symbol tables, types and flow ─→ Program ─→ Bytecode
//! ```
//!
//! The parser needs no stack, but what walks a tree recurses, and so does dropping a [`Program`].
//! So all such work is done inside these functions, on a stack that suits the tree's depth.

mod check;
mod interpret;
mod library;
mod lines;
mod program;
mod survey;
mod syntax;

use tenon_source::{Diagnostic, Diagnostics, SourceFile};

use check::Goal;
pub use check::{Declaration, NameKind, Names, Scope, Use};
pub use interpret::{Bytecode, Ending, Process};
pub use library::LIBRARY;
pub use program::*;
pub use survey::{Reading, vocabulary};
use syntax::tree::Tree;

/// Any thread's stack holds a walk of so many levels.
const SHALLOW: u32 = 50;
/// This holds the deepest tree that the parser lets through. Only the touched pages cost anything.
const LARGE_STACK_BYTES: usize = 512 << 20;

/// Reports what is wrong with a program.
pub fn check(file: &SourceFile, diagnostics: &mut Diagnostics) {
    walk_whole(file, diagnostics, |tree, diagnostics| {
        check::check(file, &tree, &LIBRARY, Goal::Diagnostics, diagnostics);
    });
}

/// Checks a program and, unless it has an error, does `work` on it.
pub fn with_program<T: Send>(
    file: &SourceFile,
    built_in: &BuiltInClass,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(&Program) -> T + Send,
) -> Option<T> {
    walk_whole(file, diagnostics, |tree, diagnostics| {
        let program =
            check::check(file, &tree, built_in, Goal::Program, diagnostics).into_program()?;
        drop(tree);
        Some(work(&program))
    })?
}

/// Checks a program for an editor: the names are those of all that parses, whatever else is wrong.
pub fn names(file: &SourceFile, diagnostics: &mut Diagnostics) -> Names {
    let names = walk(syntax::parse(file, diagnostics), diagnostics, |tree, diagnostics| {
        // What the parser skipped would make sound code look wrong.
        let unwanted = &mut Diagnostics::default();
        let diagnostics = if tree.is_whole { diagnostics } else { unwanted };
        check::check(file, &tree, &LIBRARY, Goal::Names, diagnostics).names()
    });
    names.unwrap_or_default()
}

/// The tokens as text, one a line. There is none after a lexical error.
pub fn show_tokens(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    syntax::show_tokens(file, diagnostics)
}

/// The syntax tree as an outline. There is none after a syntax error.
pub fn show_tree(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    walk_whole(file, diagnostics, |tree, _| syntax::show_tree(file, &tree))
}

/// The symbol tables as text. There is none after any error.
pub fn show_symbols(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<String> {
    let names = names(file, diagnostics);
    (!diagnostics.has_errors()).then(|| names.show(file))
}

/// Parses a file and, unless it has a syntax error, does `work` on its tree.
fn walk_whole<T: Send>(
    file: &SourceFile,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(Tree, &mut Diagnostics) -> T + Send,
) -> Option<T> {
    let tree = Some(syntax::parse(file, diagnostics)).filter(|tree| tree.is_whole)?;
    walk(tree, diagnostics, work)
}

/// Only a deep tree gets a thread, since a new thread's heap starts cold and on small pages.
fn walk<T: Send>(
    tree: Tree,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(Tree, &mut Diagnostics) -> T + Send,
) -> Option<T> {
    if tree.depth <= SHALLOW {
        return Some(work(tree, diagnostics));
    }
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(LARGE_STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || work(tree, diagnostics)).map_err(|error| {
            Diagnostic::error(format!("cannot make a stack for the IC compiler: {error}"))
        })?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    diagnostics.report(result)
}
