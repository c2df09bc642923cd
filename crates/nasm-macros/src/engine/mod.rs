//! The preprocessor itself.
//!
//! NASM does three things to each line: it puts in the parameters of the multi-line macro around it
//! (`substitute`), obeys it if it is a directive (`obey`), and otherwise expands its single-line macros
//! (`expand`) and sees whether it calls a multi-line one. After the first and the last step, tokens
//! that touch may be joined (`paste`). Real code depends on every detail of this, so the order and
//! its oddities are kept.
//!
//! The speed is in what is not done. A body is lexed once, into a `Block` whose conditionals know
//! where their branches end. Macros are found by a name's number, not by hashing. Numbers stay numbers,
//! pasted pairs and the values of calls such as `cpuflag(avx)` are remembered, and a line allocates nothing.

mod arguments;
mod block;
mod calls;
mod conditions;
mod contexts;
mod definitions;
mod directive;
mod expand;
mod files;
mod frames;
mod functions;
mod integers;
mod list;
mod macros;
mod obey;
mod parentheses;
mod paste;
mod recent;
mod shortcuts;
mod singles;
mod stack_frames;
mod standard;
mod substitute;
mod wrappers;

use std::sync::Arc;

use tenon_source::{Diagnostic, MAX_REPORTED, SourceFile, Span, grouped, shown};

pub use directive::{Case, Directive, directive_names};
pub(crate) use list::List;
pub use standard::standard_macros;

use crate::{Host, Names, Options, Origins, Token};

type Result<T = ()> = std::result::Result<T, Diagnostic>;
type Map<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
type Set<K> = hashbrown::HashSet<K, foldhash::fast::FixedState>;

/// How much work one line of a file may lead to, counted in tokens handled.
const MAX_WORK: u64 = 500_000_000;
/// How many tokens the expansion of one line may handle, and how many bytes a made token may have.
const MAX_LINE: usize = 4 << 20;
/// How many definitions one name may have, and how many parameters a single-line macro.
const MAX_OVERLOADS: usize = 4096;
/// What a message counts as, since it takes far more time and room than a line.
const MESSAGE_WORK: u64 = 5000;
/// How many bytes all names and strings may have together.
const MAX_NAME_BYTES: usize = 1 << 30;

pub(crate) struct Engine {
    pub names: Names,
    pub origins: Origins,
    /// Only `-E` wants them.
    pub keeps_blank_lines: bool,
    options: Options,
    source: Arc<SourceFile>,
    files: files::Files,
    pastes: paste::Pastes,
    /// For the text of a token that is being made.
    text: Vec<u8>,
    /// The host's time, once the source has asked for it.
    now: Option<(i64, i64)>,
    pass: Pass,
}

/// What starts afresh with each pass.
#[derive(Default)]
struct Pass {
    has_started: bool,
    frames: Vec<frames::Frame>,
    conditions: Vec<conditions::Condition>,
    calls: calls::Calls,
    macros: macros::Macros,
    singles: singles::Singles,
    expansion: expand::Expansion,
    contexts: Vec<contexts::Context>,
    stack_frame: stack_frames::StackFrame,
    packages: Vec<&'static str>,
    /// Numbers each call and context, for the labels that are local to it.
    uniques: u64,
    /// `%pragma preproc sane_empty_expansion`.
    is_sane: bool,
    /// While an `%elif` is tested.
    drops_warnings: bool,
    work: u64,
    errors: usize,
    has_stopped: bool,
}

impl Engine {
    pub fn new(source: Arc<SourceFile>, options: Options) -> Engine {
        Engine {
            names: Names::default(),
            origins: Origins::default(),
            keeps_blank_lines: false,
            options,
            source,
            files: files::Files::default(),
            pastes: paste::Pastes::default(),
            text: Vec::new(),
            now: None,
            pass: Pass::default(),
        }
    }

    pub fn restart(&mut self) {
        self.pass = Pass::default();
        self.origins = Origins::default();
        self.files.restart();
    }

    pub fn has_stopped(&self) -> bool {
        self.pass.has_stopped
    }

    /// The span of the line in hand, with its chain of calls.
    fn span(&mut self, host: &mut dyn Host) -> Span {
        let origin = self.origin();
        self.origins.span(origin, &self.names, host.sources())
    }

    #[cold]
    fn report(&mut self, error: Diagnostic, host: &mut dyn Host) {
        let span = self.span(host);
        host.error(error.at(span));
        self.pass.errors += 1;
        if self.pass.has_stopped || self.pass.errors > MAX_REPORTED {
            self.pass.frames.clear();
        }
    }

    /// An error after which nothing more is read.
    #[cold]
    fn fatal(&mut self, message: impl Into<String>) -> Diagnostic {
        self.pass.has_stopped = true;
        Diagnostic::error(message)
    }

    #[cold]
    fn warn(&mut self, class: &'static str, warning: Diagnostic, host: &mut dyn Host) {
        self.pass.work += 50;
        if !self.pass.drops_warnings && host.warns_of(class) {
            self.pass.work += MESSAGE_WORK;
            let span = self.span(host);
            host.warn(class, warning.at(span));
        }
    }

    #[inline]
    fn warn_if_more(&mut self, rest: &[Token], host: &mut dyn Host) {
        if !rest.is_empty() {
            let message = format!("the rest of the line is ignored: {}", self.names.shown(rest));
            self.warn("pp-trailing", Diagnostic::warning(message), host);
        }
    }

    /// Counts text that a macro has made against the limits.
    fn count_text(&mut self, length: usize) -> Result {
        self.pass.work += length as u64;
        if length > MAX_LINE {
            return Err(self.fatal(format!("a macro makes a token of over {} MiB", MAX_LINE >> 20)));
        }
        if self.names.size() > MAX_NAME_BYTES {
            let limit = MAX_NAME_BYTES >> 30;
            return Err(
                self.fatal(format!("macros have made over {limit} GiB of names and strings"))
            );
        }
        Ok(())
    }

    #[cold]
    fn too_many_definitions(&mut self, name: crate::Name) -> Diagnostic {
        let (name, limit) =
            (shown(self.names.text(name)).into_owned(), grouped(MAX_OVERLOADS as u64));
        self.fatal(format!("{name} has more than {limit} definitions at once"))
    }

    #[cold]
    fn expected(&self, what: &str, found: &[Token]) -> Diagnostic {
        Diagnostic::error(match found.first() {
            Some(&found) => format!("expected {what}, found {}", self.names.shown(&[found])),
            None => format!("expected {what} at the end of the line"),
        })
    }

    /// The text of an identifier in lower case, to compare with keywords. Of another token, nothing.
    fn word(&self, token: Token) -> &[u8] {
        match token.kind() {
            crate::Kind::Name => self.names.text(self.names.folded(token.name())),
            _ => &[],
        }
    }
}
