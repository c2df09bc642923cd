//! The state of one assembly, and the loop that reads statements.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use tenon_core::{Builder, Expr};
use tenon_source::{
    Diagnostic, Diagnostics, Origin, SourceFile, Sources, Span, Text, nearest, shown,
};
use tenon_x86::tolerated;

use crate::cursor::{Cursor, is_in_name, is_name_start};
use crate::directives::{Conditional, Debug, Directives, Frames, Relocation, Stabs};
use crate::instruction::{Dialect, Repeats};
use crate::macros::Macros;
use crate::sections::Sections;
use crate::symbols::{Assignment, Extras};
use crate::{Host, Options};

/// How deep macros, repetitions and included files may nest.
pub(crate) const MAX_DEPTH: usize = 200;
/// How much text they may come to, each use counted. Each use also costs [`USE_COST`].
pub(crate) const MAX_EXPANDED_BYTES: usize = 256 << 20;
const USE_COST: usize = 128;

pub(crate) type Outcome<T = ()> = Result<T, Diagnostic>;

/// Whether reading goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Reading,
    /// `.exitm` has been read, and its expansion has yet to end.
    LeavingMacro,
    /// `.end` has been read.
    Ended,
    /// An error has made the rest meaningless.
    Abandoned,
}

pub(crate) struct Assembler<'a> {
    pub options: &'a Options,
    pub host: &'a mut dyn Host,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub builder: Builder,
    pub sections: Sections,
    pub extras: Extras,
    pub dialect: Dialect,
    pub repeats: Repeats,
    pub macros: Macros,
    pub conditionals: Vec<Conditional>,
    pub debug: Debug,
    pub frames: Frames,
    pub stabs: Stabs,
    /// Those of `.reloc`.
    pub relocations: Vec<Relocation>,
    /// Sizes that are taken as 0, with a warning, if they prove negative.
    pub doubtful_sizes: Vec<(Expr, Span)>,
    /// The first word of the statement that is being read.
    pub keyword: Span,
    /// The last operator that had `=` in it.
    pub last_comparison: Span,
    pub flow: Flow,
    pub included: HashSet<PathBuf>,
    /// How much output has come from statements that make much of it from little text.
    pub bulk_bytes: usize,
    directives: Directives,
    depth: usize,
    expanded_bytes: usize,
}

impl<'a> Assembler<'a> {
    pub fn new(
        options: &'a Options,
        host: &'a mut dyn Host,
        sources: &'a mut Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Assembler<'a> {
        let (builder, sections) = Sections::start();
        Assembler {
            options,
            host,
            sources,
            diagnostics,
            builder,
            sections,
            extras: Extras::default(),
            dialect: Dialect::new(options),
            repeats: Repeats::default(),
            macros: Macros::new(options.alternate_macros),
            conditionals: Vec::new(),
            debug: Debug::new(options),
            frames: Frames::default(),
            stabs: Stabs::default(),
            relocations: Vec::new(),
            doubtful_sizes: Vec::new(),
            keyword: Span::default(),
            last_comparison: Span::default(),
            flow: Flow::Reading,
            included: HashSet::default(),
            bulk_bytes: 0,
            directives: Directives::new(),
            depth: 0,
            expanded_bytes: 0,
        }
    }

    pub fn define_from_options(&mut self) {
        for (name, value) in &self.options.definitions {
            let text = Text::exact(format!("{name}={value}"));
            let defined =
                self.sources.add("<command line>", text, Origin::Input).and_then(|file| {
                    let cursor = &mut Cursor::new(&file, 0..file.text.len());
                    let name = cursor.name()?;
                    cursor.expect(b'=')?;
                    self.assign(&name, cursor.span_from(0), Assignment::Set, cursor)?;
                    if cursor.is_done() {
                        Ok(())
                    } else {
                        Err(cursor.expected("the end of the value"))
                    }
                });
            self.diagnostics.report(defined);
        }
    }

    /// Assembles the statements in a part of a file.
    pub fn read(&mut self, file: &Arc<SourceFile>, range: Range<usize>) {
        let cursor = &mut Cursor::new(file, range);
        while !cursor.is_done() && self.flow == Flow::Reading {
            let is_inactive =
                self.conditionals.last().is_some_and(|innermost| !innermost.is_active);
            if is_inactive && !self.skip_inactive(cursor) {
                return;
            }
            let first = cursor.peek();
            let start = cursor.at;
            if let Err(error) = self.statement(first, cursor) {
                // What was read may have stopped inside a string.
                let failed_at = cursor.at;
                cursor.at = start;
                cursor.skip_statement();
                self.report(error.at(cursor.span_from(start)));
                cursor.at = cursor.at.max(failed_at);
                cursor.skip_statement();
            }
        }
    }

    #[cold]
    pub fn report(&mut self, error: Diagnostic) {
        self.diagnostics.push(error);
        if self.diagnostics.is_full() {
            self.flow = Flow::Abandoned;
        }
    }

    #[cold]
    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(message).at(span).at(self.keyword));
    }

    #[cold]
    pub fn tolerate(&mut self, span: Span, what: &str) {
        self.diagnostics.push(tolerated(what).at(span).at(self.keyword));
    }

    /// Reads a label, a statement, or what lies between two statements.
    #[inline]
    fn statement(&mut self, first: u8, cursor: &mut Cursor) -> Outcome {
        let start = cursor.at;
        if is_name_start(first) {
            let word = cursor.take_while(is_in_name);
            self.keyword = cursor.file.span(start..cursor.at);
            return self.after_word(word, start, cursor);
        }
        match first {
            b'#' => self.line_marker(cursor),
            b'\n' | b'\r' | b';' | b'/' | 0 => cursor.next_statement(),
            b'0'..=b'9' => return self.numeric_label(cursor),
            b'{' => {
                self.keyword = cursor.file.span(start..start + 1);
                self.begin_statement(self.keyword);
                self.instruction(cursor)?;
                return end_statement(cursor);
            }
            b'"' => {
                let name = cursor.name()?;
                self.keyword = cursor.span_from(start);
                if !matches!(cursor.peek(), b':' | b'=') {
                    return Err(cursor.expected("`:` or `=` after a quoted name"));
                }
                return self.after_word(&name, start, cursor);
            }
            _ => return Err(cursor.expected("a label, a directive or an instruction")),
        }
        Ok(())
    }

    #[inline(always)]
    fn after_word(&mut self, word: &[u8], start: usize, cursor: &mut Cursor) -> Outcome {
        let (span, word_end) = (self.keyword, cursor.at);
        self.begin_statement(span);
        match cursor.peek() {
            b':' => {
                cursor.at += 1;
                return self.label(word, span);
            }
            b'=' => {
                let (length, how) = match cursor.ahead(1) {
                    b'=' => (2, Assignment::Eqv),
                    _ => (1, Assignment::Set),
                };
                cursor.at += length;
                self.assign(word, span, how, cursor)?;
            }
            _ if word[0] == b'.'
                && let Some(directive) = self.directives.recall(word) =>
            {
                if directive.changes_dialect {
                    self.repeats.forget();
                }
                (directive.read)(self, cursor)?;
            }
            _ if let Some(definition) = self.macros.find(word) => {
                cursor.at = word_end;
                self.call_macro(&definition, cursor)?;
            }
            _ if word[0] == b'.' => return Err(self.unknown_directive(word)),
            _ => {
                cursor.at = start;
                self.repeated_instruction(cursor)?;
            }
        }
        if self.holds_only_zeros() {
            self.check_zeros()?;
        }
        end_statement(cursor)
    }

    #[inline]
    fn begin_statement(&mut self, span: Span) {
        if self.options.keep_statements {
            self.builder.statement(span);
        }
    }

    pub fn is_directive(&self, word: &[u8]) -> bool {
        self.directives.find(word).is_some()
    }

    #[cold]
    fn unknown_directive(&self, word: &[u8]) -> Diagnostic {
        let known = self.directives.names().chain(self.macros.names());
        Diagnostic::error(format!("{} is not a directive that tenon supports", shown(word)))
            .at(self.keyword)
            .did_you_mean(nearest(word, known))
    }

    /// Reads a comment that starts a statement. It may be a preprocessor's `# 12 "file.S"`.
    fn line_marker(&mut self, cursor: &mut Cursor) {
        let start = cursor.at;
        let mut marker = Cursor { at: start + 1, ..*cursor };
        cursor.skip_line();
        if start == 0 || matches!(cursor.text[start - 1], b'\n' | b'\r') {
            marker.take_while(|c| c == b' ');
            let line = marker.short_number().filter(|_| marker.peek() == b'"');
            if let Some((line, name)) = line.and_then(|line| Some((line, marker.string().ok()?))) {
                self.mark_line(marker.span_from(start), &name, line);
            }
        }
    }

    /// Heeds the markers in text that is passed over, since the lines after it count from them.
    pub fn mark_lines_in(&mut self, file: &Arc<SourceFile>, range: Range<usize>) {
        if matches!(file.origin, Origin::Expansion { .. }) {
            return;
        }
        for at in memchr::memchr_iter(b'#', &file.text[range.clone()]) {
            if file.text[..range.start + at].ends_with(b"\n") {
                self.line_marker(&mut Cursor::new(file, range.start + at..range.end));
            }
        }
    }

    /// An empty name is how gcc ends the marker that it puts before inline assembly.
    pub fn mark_line(&mut self, marker: Span, name: &[u8], line: i64) {
        let origin =
            (!name.is_empty()).then(|| (String::from_utf8_lossy(name).into(), line as usize));
        self.sources.mark_line(marker, origin);
    }

    /// Reads text that a statement has called for, within the limits on nesting and size.
    pub fn read_nested(&mut self, file: &Arc<SourceFile>, range: Range<usize>) -> Outcome {
        if self.depth == MAX_DEPTH {
            self.flow = Flow::Abandoned;
            let message =
                format!("macros, repetitions and includes nest more than {MAX_DEPTH} deep");
            return Err(
                Diagnostic::error(message).help("something probably uses itself without end")
            );
        }
        self.depth += 1;
        self.read(file, range);
        self.depth -= 1;
        Ok(())
    }

    /// Counts a use of text that is about to be made or read again.
    pub fn spend(&mut self, bytes: usize) -> Outcome {
        self.spend_more(bytes.saturating_add(USE_COST))
    }

    /// Counts more text for the same use.
    pub fn spend_more(&mut self, bytes: usize) -> Outcome {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        if self.expanded_bytes <= MAX_EXPANDED_BYTES {
            return Ok(());
        }
        self.flow = Flow::Abandoned;
        let limit = MAX_EXPANDED_BYTES >> 20;
        Err(Diagnostic::error(format!(
            "macros, repetitions and includes come to more than {limit} MiB"
        )))
    }
}

#[inline(always)]
fn end_statement(cursor: &mut Cursor) -> Outcome {
    if cursor.ahead(0) == b'\n' {
        cursor.at += 1;
        return Ok(());
    }
    if cursor.at_end() {
        return Ok(());
    }
    let error = cursor.expected("the end of the statement");
    Err(if cursor.rest().starts_with(b"//") { error.help("start a comment with #") } else { error })
}
