//! Reads files line by line, and finds those that are included.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_source::{Diagnostic, SourceFile, Text};

use super::block::{Block, Body, Line};
use super::directive::Directive;
use super::frames::{Frame, Input, Nesting, Outcome};
use super::recent::RecentLines;
use super::{Engine, List, Map, Result, Set};
use crate::lexer::{Flaw, Lexed};
use crate::{Host, Kind, Origins, Token, unquote};

/// How many files may be inside one another.
const MAX_INCLUDES: usize = 200;
/// MS-DOS's mark for the end of a file, which NASM takes for the end of a line.
const CONTROL_Z: u8 = 0x1a;

#[derive(Default)]
pub struct Files {
    /// By the name that `%include` gave.
    read: Map<PathBuf, Arc<SourceFile>>,
    /// Those that this pass has included, by the path at which they were found.
    included: Set<PathBuf>,
    dependencies: Vec<PathBuf>,
    is_dependency: Set<PathBuf>,
    /// What the command line says to read first.
    pub prelude: Option<Arc<SourceFile>>,
    /// The tokens of the line in hand.
    line: Vec<Token>,
    recent: RecentLines,
}

impl Files {
    pub fn restart(&mut self) {
        self.included.clear();
    }

    pub fn depend_on(&mut self, path: &Path) {
        if self.is_dependency.insert(path.to_owned()) {
            self.dependencies.push(path.to_owned());
        }
    }
}

pub struct Reader {
    file: Arc<SourceFile>,
    next: usize,
    /// Each line of a file gets a new allowance of work, but only the first time it is read.
    is_first_reading: bool,
    /// After `%line`, unless its step is 1: the name, the number of the line in hand, and the step.
    numbering: Option<(String, i64, i64)>,
    pub calls_hidden_before: usize,
}

impl Reader {
    /// The next line, or that and those which a backslash joins to it.
    #[inline]
    fn next_line<'a>(&'a mut self, joined: &'a mut Vec<u8>) -> Option<(u32, &'a [u8])> {
        let text: &[u8] = &self.file.text;
        if self.next >= text.len() {
            return None;
        }
        let at = self.file.span(self.next..self.next).start;
        joined.clear();
        loop {
            let rest = text.get(self.next..).unwrap_or_default();
            let length = memchr::memchr3(b'\n', b'\r', CONTROL_Z, rest).unwrap_or(rest.len());
            let (line, end) = rest.split_at(length);
            self.next += length + if end.starts_with(b"\r\n") { 2 } else { 1 };
            match (line, end) {
                ([start @ .., b'\\'], [b'\n' | b'\r', ..]) => joined.extend_from_slice(start),
                _ if joined.is_empty() => return Some((at, line)),
                _ => {
                    joined.extend_from_slice(line);
                    return Some((at, joined));
                }
            }
        }
    }
}

impl Engine {
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.files.dependencies
    }

    pub(super) fn push_file(&mut self, file: Arc<SourceFile>, is_first_reading: bool) -> Result {
        let calls_hidden_before = self.pass.calls.hide();
        let reader =
            Reader { file, next: 0, is_first_reading, numbering: None, calls_hidden_before };
        let frame = self.push_frame(Input::File(Box::new(reader)))?;
        frame.outer_conditions = frame.conditions;
        Ok(())
    }

    pub(super) fn run_file_line(&mut self, out: &mut List, host: &mut dyn Host) -> Result<Outcome> {
        let mut tokens = std::mem::take(&mut self.files.line);
        let outcome = match self.read_line(&mut tokens, host) {
            Some(_) if tokens.is_empty() && !self.keeps_blank_lines => Ok(Outcome::Consumed),
            Some(line) if line.is_plain() && self.is_live() => {
                // Nothing is put into it, so it need not be copied.
                std::mem::swap(&mut tokens, &mut out.tokens);
                out.ends_spaced = false;
                self.count_line(&out.tokens).and_then(|()| self.expand_statement(out, host))
            }
            Some(line) => self.run_line(&line, &tokens, out, host),
            None => self.end_file().map(|()| Outcome::Consumed),
        };
        self.files.line = tokens;
        outcome
    }

    /// Lexes the next line of the top frame, which is a file.
    #[inline]
    fn read_line(&mut self, tokens: &mut Vec<Token>, host: &mut dyn Host) -> Option<Line> {
        let is_live = self.is_live();
        let frame = self.pass.frames.last_mut()?;
        let Input::File(reader) = &mut frame.input else { return None };
        let (is_first_reading, is_renumbered) =
            (reader.is_first_reading, reader.numbering.is_some());
        let (at, text) = reader.next_line(&mut self.text)?;
        frame.at = at;
        self.pass.work = if is_first_reading { 0 } else { self.pass.work + 1 + text.len() as u64 };
        tokens.clear();
        let may_matter = is_live || matches!(text.trim_ascii_start(), [b'%' | b'#', ..]);
        let Lexed { kinds, flaw } = if may_matter {
            self.files.recent.lex(text, &mut self.names, tokens)
        } else {
            Lexed::default()
        };
        if is_renumbered {
            self.number_next_line(host);
        }
        if let Some(flaw) = flaw.filter(|_| is_live) {
            self.warn_of_flaw(flaw, host);
        }
        Some(Line::new(kinds, at, Directive::of(tokens, &self.names)))
    }

    #[cold]
    fn warn_of_flaw(&mut self, flaw: Flaw, host: &mut dyn Host) {
        let (class, message) = match flaw {
            Flaw::OpenString => ("pp-open-string", "a string lacks its closing quote"),
            Flaw::OpenBrace => ("pp-open-braces", "%{ lacks its }"),
            Flaw::OpenBracket => ("pp-open-brackets", "%[ lacks its ]"),
            Flaw::EmptyBraces => ("pp-empty-braces", "%{} is the operator %"),
        };
        self.warn(class, Diagnostic::warning(message), host);
    }

    /// Reads a body from the file, up to the line that ends it.
    pub(super) fn read_body(
        &mut self,
        mut nesting: Nesting,
        host: &mut dyn Host,
    ) -> Result<Option<Body>> {
        let opener = self.pass.frames.last().map_or(0, |frame| frame.at);
        let (mut block, mut tokens) = (Block::default(), Vec::new());
        let body = loop {
            let Some(line) = self.read_line(&mut tokens, host) else { break None };
            if nesting.ends(line.directive) {
                break Some(block.finish(&self.names));
            } else if line.directive == Some(Directive::Line) {
                self.mark_line(&tokens, host)?;
            } else if !tokens.is_empty() || self.keeps_blank_lines {
                block.push(&tokens, line);
            }
        };
        if let Some(frame) = self.pass.frames.last_mut() {
            frame.at = opener;
        }
        Ok(body)
    }

    fn end_file(&mut self) -> Result {
        let Some(frame) = self.pass.frames.last_mut() else { return Ok(()) };
        if let Some(open) = self.pass.conditions.get(frame.conditions..).and_then(<[_]>::last) {
            frame.at = open.at;
            return Err(self.fatal("this %if has no %endif"));
        }
        self.pop_frame();
        Ok(())
    }

    /// The file that a directive names, once its macros are expanded.
    pub(super) fn path(
        &mut self,
        list: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<PathBuf> {
        self.expand(list, from, host)?;
        match &list.tokens[from..] {
            [name, rest @ ..] if name.is(Kind::String) => {
                self.warn_if_more(rest, host);
                String::from_utf8(unquote(self.names.text(name.name())).into_owned())
                    .map(PathBuf::from)
                    .map_err(|_| Diagnostic::error("the name of the file is not in UTF-8"))
            }
            found => Err(self.expected("the name of a file in quotes", found)),
        }
    }

    /// Where a file may be: in the working folder, or under `-I`. Not beside the file that asks.
    pub(super) fn places(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        let folders = self.options.include_folders.iter();
        std::iter::once(name.to_owned()).chain(folders.map(move |folder| folder.join(name)))
    }

    pub(super) fn include(&mut self, name: &Path, only_once: bool, host: &mut dyn Host) -> Result {
        let Some(file) = self.open(name, host)? else { return Ok(()) };
        let path: PathBuf =
            Path::new(&file.name).components().filter(|part| part.as_os_str() != ".").collect();
        let is_new = self.files.included.insert(path);
        if only_once && !is_new {
            return Ok(());
        }
        let files = self.pass.frames.iter().filter(|frame| matches!(frame.input, Input::File(_)));
        if files.count() > MAX_INCLUDES {
            let message = format!("files are included more than {MAX_INCLUDES} deep");
            return Err(self.fatal(message).help("a file that includes itself needs an %ifndef"));
        }
        self.pass.work += 100 + self.pass.frames.len() as u64;
        self.push_file(file, is_new)
    }

    fn open(&mut self, name: &Path, host: &mut dyn Host) -> Result<Option<Arc<SourceFile>>> {
        if let Some(file) = self.files.read.get(name) {
            return Ok(Some(file.clone()));
        }
        let is_absent = |kind| {
            matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
        };
        let found = (self.places(name).map(|path| (host.read(&path), path)))
            .find(|(text, _)| !text.as_ref().is_err_and(|error| is_absent(error.kind())));
        match found {
            Some((Ok(text), path)) => {
                self.files.depend_on(&path);
                let origin = tenon_source::Origin::Include(self.span(host));
                let file =
                    host.sources().add(path.to_string_lossy(), Text::decode(text), origin)?;
                self.files.read.insert(name.to_owned(), file.clone());
                Ok(Some(file))
            }
            Some((Err(error), path)) => {
                Err(self.fatal(format!("cannot read {}: {error}", path.display())))
            }
            None if self.options.allows_missing_includes => {
                self.files.depend_on(name);
                Ok(None)
            }
            None => Err(self.missing(name, host)),
        }
    }

    fn missing(&mut self, name: &Path, host: &mut dyn Host) -> Diagnostic {
        let error = self.fatal(format!("cannot find {} to include", name.display()));
        let asking = host.sources().file(self.origin().start()).map(|file| file.name.clone());
        match asking.as_deref().and_then(|asking| Path::new(asking).parent()) {
            Some(folder) if host.exists(&folder.join(name)) => error.help(format!(
                "it is beside this file, where NASM does not look: add -I {}",
                folder.display()
            )),
            _ => error.help("it is looked for in the working folder, and in each that -I names"),
        }
    }

    /// line = ("%line" | "#") NUMBER [("+" | "-") NUMBER] [STRING {token} | {token}]
    pub(super) fn mark_line(&mut self, line: &[Token], host: &mut dyn Host) -> Result {
        let is_in_file =
            matches!(self.pass.frames.last(), Some(Frame { input: Input::File(_), .. }));
        if !is_in_file || self.options.ignores_line_markers {
            return Ok(());
        }
        let number = |tokens: &[Token]| {
            let number = tokens.first().and_then(|&token| self.names.number(token));
            let number = number.ok_or_else(|| self.expected("a line number", tokens))?;
            Ok::<_, Diagnostic>(i64::from(number.value as i32))
        };
        let first = number(&line[1..]).map_err(|error| match line[0].kind() {
            Kind::Other => error.help("a comment starts with ; and a directive with %"),
            _ => error,
        })?;
        let (step, rest) =
            match line.get(2).filter(|sign| !sign.is_spaced()).map(|sign| sign.kind()) {
                Some(Kind::Plus) => (number(&line[3..])?, &line[4..]),
                Some(Kind::Minus) => (-number(&line[3..])?, &line[4..]),
                _ => (1, &line[2..]),
            };
        let name = match rest.first() {
            None => host.sources().line_of(self.origin().start()).unwrap_or_default().0.into(),
            Some(name) if name.is(Kind::String) => {
                let mut quoted = self.names.text(name.name()).to_vec();
                // C's preprocessor writes escapes between double quotes.
                if line[0].is(Kind::Other) && quoted[0] == b'"' {
                    quoted[0] = b'`';
                }
                unquote(&quoted).into_owned()
            }
            Some(_) => {
                let mut name = Vec::new();
                self.names.spell(rest, &mut name);
                name
            }
        };
        if let Some(Frame { input: Input::File(reader), .. }) = self.pass.frames.last_mut() {
            reader.numbering = Some((String::from_utf8_lossy(&name).into_owned(), first, step));
        }
        self.number_next_line(host);
        Ok(())
    }

    /// Sources count lines in steps of 1 from a marker, so another step takes a marker a line.
    #[cold]
    fn number_next_line(&mut self, host: &mut dyn Host) {
        let Some(Frame { input: Input::File(reader), at, .. }) = self.pass.frames.last_mut() else {
            return;
        };
        if let Some((name, number, step)) = reader.numbering.take() {
            let next = number.saturating_add(step);
            let marker = Origins::written(crate::Origin { line: *at, call: 0 }, host.sources());
            host.sources().mark_line(marker, Some((name.clone(), next.max(0) as usize)));
            reader.numbering = (step != 1).then_some((name, next, step));
        }
    }
}
