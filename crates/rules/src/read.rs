//! Reads sources, the files that they include, and objects, into one list of statements.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tenon_source::{Diagnostic, Origin, SourceFile, Sources, Span, Text};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::object::{self, Record};
use crate::syntax::{Action, Definition, Parser, Statement};
use crate::{Context, Program, paths};

/// How deep files may include one another, and how many times in all.
const MAX_DEPTH: usize = 200;
const MAX_INCLUDES: usize = 100_000;

struct Reader<'r, 'a> {
    program: &'r mut Program,
    context: &'r mut Context<'a>,
    statements: Vec<Statement>,
    /// The files that are being read, outermost first.
    open: Vec<String>,
    /// The files with `#once` that have been read, and the hash of each one's text.
    once: HashMap<String, u64>,
    /// What the modules before this one hold: such files, and definitions, by their texts.
    shared_files: HashSet<u64>,
    shared_definitions: HashSet<Vec<u8>>,
}

pub(crate) fn read(
    files: &[Arc<SourceFile>],
    program: &mut Program,
    context: &mut Context,
) -> Option<Vec<Statement>> {
    let (statements, open, once, shared_files, shared_definitions) = Default::default();
    let mut reader =
        Reader { program, context, statements, open, once, shared_files, shared_definitions };
    if let Some(path) = &reader.context.options.prelude {
        let included = reader.include(path, Span::default());
        reader.context.diagnostics.report(included)?;
    }
    let mut start = 0;
    for file in files {
        if reader.context.options.links {
            reader.share(start);
        }
        start = reader.statements.len();
        let is_object = object::is_object(&file.text);
        let read = if is_object { reader.object(file) } else { reader.source(file).map(drop) };
        reader.context.diagnostics.report(read)?;
        if !(reader.shared_files.is_empty() && reader.shared_definitions.is_empty()) {
            reader.drop_shared(start);
        }
    }
    if reader.context.options.links && (files.len() > 1 || reader.context.options.prelude.is_some())
    {
        reader.drop_shared_declarations();
    }
    (!reader.context.diagnostics.has_errors()).then_some(reader.statements)
}

impl Reader<'_, '_> {
    fn parse(&mut self, file: &SourceFile, range: Range<usize>, out: &mut Vec<Statement>) {
        let (text, base) = (&file.text[..range.end], file.span(0..0).start);
        Parser::new(&mut self.program.tree, text, range.start, base)
            .statements(out, self.context.diagnostics);
    }

    /// Gives the hash of the file's text.
    fn source(&mut self, file: &Arc<SourceFile>) -> Result<u64, Diagnostic> {
        let path = paths::resolve(&file.name, file_name(&file.name));
        let path = path.unwrap_or_else(|_| file.name.clone());
        if let Some(&hash) = self.once.get(&path) {
            return Ok(hash);
        }
        self.program.files.push(file.clone());
        let mut statements = Vec::new();
        self.parse(file, 0..file.text.len(), &mut statements);
        let is_once = statements.iter().any(|it| matches!(definition(it), Some(Definition::Once)));
        let (hash, begin, mut key) = (xxh3_64(&file.text), self.statements.len(), 0);
        if is_once {
            key = xxh3_64_with_seed(telling_name(&path, &file.text).as_bytes(), hash);
            self.once.insert(path.clone(), hash);
            self.mark(Action::BeginOnce(key));
        }
        self.open.push(path);
        let is_ours = |it: &Statement| {
            matches!(definition(it), Some(Definition::Include(_) | Definition::Once))
        };
        // All after the last of these, which is most of a large program, is moved as one.
        let last = statements.iter().rposition(is_ours).map_or(0, |last| last + 1);
        for statement in statements.drain(..last) {
            match definition(&statement) {
                Some(Definition::Include(written)) => {
                    let included = self.include(written, statement.span);
                    let included = included.map_err(|error| error.at(statement.span))?;
                    // One text may stand in two folders, and include another file in each.
                    key = xxh3_64_with_seed(&included.to_le_bytes(), key);
                }
                Some(Definition::Once) => {}
                _ => self.statements.push(statement),
            }
        }
        if self.statements.len() < statements.len() {
            statements.splice(..0, self.statements.drain(..));
            self.statements = statements;
        } else {
            self.statements.append(&mut statements);
        }
        self.open.pop();
        if is_once {
            self.statements[begin].action = Action::BeginOnce(key);
            self.mark(Action::EndOnce);
        }
        Ok(hash)
    }

    fn mark(&mut self, action: Action) {
        self.statements.push(Statement::new(action, Span::default()));
    }

    fn include(&mut self, written: &str, span: Span) -> Result<u64, Diagnostic> {
        let path = paths::resolve(self.open.last().map_or("", String::as_str), written)?;
        if let Some(&hash) = self.once.get(&path) {
            return Ok(hash);
        }
        if self.open.contains(&path) {
            let error = Diagnostic::error(format!("{path} includes itself"));
            return Err(error.help("#once in a file has it read only the first time"));
        }
        if self.open.len() == MAX_DEPTH || self.program.files.len() == MAX_INCLUDES {
            let message =
                format!("includes nest more than {MAX_DEPTH} deep, or pass {MAX_INCLUDES}");
            return Err(Diagnostic::error(message));
        }
        let (path, saved) = self.context.find(&path, written)?;
        let origin = if span == Span::default() { Origin::Input } else { Origin::Include(span) };
        let file = self.context.sources.add(path, Text::decode(saved), origin)?;
        self.source(&file)
    }

    fn object(&mut self, file: &Arc<SourceFile>) -> Result<(), Diagnostic> {
        self.program.files.push(file.clone());
        let (mut source, mut statements) = (file.name.clone(), Vec::new());
        for (record, header, body) in object::records(file)? {
            let text = &file.text[body.clone()];
            match record {
                Record::Source => source = String::from_utf8_lossy(text).into(),
                Record::Code { line } => {
                    self.context.sources.mark_line(header, Some((source.clone(), line)));
                    self.parse(file, body, &mut statements);
                    statements.iter().try_for_each(|it| self.refuse_override(it))?;
                    self.statements.append(&mut statements);
                    continue;
                }
                Record::Once(key) => self.mark(Action::BeginOnce(key)),
                Record::EndOnce => self.mark(Action::EndOnce),
                Record::Data(bytes) => {
                    self.program.data_files.insert(source.clone(), Text::exact(bytes).into());
                }
            }
            self.program.skipped.push(file.span(body));
        }
        Ok(())
    }

    /// An object's conditions and bits may rest on its constants, so it is too late to give one another value.
    fn refuse_override(&self, statement: &Statement) -> Result<(), Diagnostic> {
        let Action::Declare { dots, name, value: Some(_), .. } = statement.action else {
            return Ok(());
        };
        let (own, text) =
            (self.program.tree.spelling(name), self.context.sources.text(statement.span));
        let changes = |(given, value): &&(String, String)| {
            given.split('.').skip(dots.into()).eq([&*own])
                && !text.ends_with(format!(" = {value}").as_bytes())
        };
        self.context.options.definitions.iter().find(changes).map_or(Ok(()), |(given, _)| {
            let error = Diagnostic::error(format!("an object has fixed the value of {given}"));
            Err(error.at(statement.span).help("give the -D when that object is assembled"))
        })
    }

    /// Notes what the statements from `start` on hold that a later module may hold too.
    fn share(&mut self, start: usize) {
        for statement in &self.statements[start..] {
            if let Action::BeginOnce(key) = statement.action {
                self.shared_files.insert(key);
            } else {
                self.shared_definitions.extend(identity(statement, self.context.sources));
            }
        }
    }

    /// Takes from a module what an earlier one has too.
    fn drop_shared(&mut self, start: usize) {
        // How many files deep this is, within one that an earlier module has.
        let mut depth = 0usize;
        let is_shared = |statement: &mut Statement| match statement.action {
            Action::BeginOnce(key) if depth > 0 || self.shared_files.contains(&key) => {
                depth += 1;
                true
            }
            Action::EndOnce if depth > 0 => {
                depth -= 1;
                true
            }
            _ if depth > 0 => true,
            _ => {
                let identity = identity(statement, self.context.sources);
                identity.is_some_and(|it| self.shared_definitions.contains(&it))
                    && !becomes_selection(statement)
            }
        };
        let dropped = self.statements.extract_if(start.., is_shared);
        self.program.skipped.extend(dropped.map(|statement| statement.span));
    }

    /// Keeps one of each `;>` line that several modules have from one file. Those in a block of
    /// rules stay or go with their block.
    fn drop_shared_declarations(&mut self) {
        let has_block = |it: &&Statement| matches!(definition(it), Some(Definition::Rules { .. }));
        let blocks: Vec<_> = self.statements.iter().filter(has_block).map(|it| it.span).collect();
        let (sources, mut seen) = (&*self.context.sources, HashSet::default());
        for comment in self.program.semantic_comments() {
            let (path, line) = sources.line_of(comment).unwrap_or_default();
            if !blocks.iter().any(|&block| block.to(comment) == block)
                && !seen.insert((file_name(path), line, sources.text(comment)))
            {
                self.program.skipped.push(comment);
            }
        }
    }
}

fn definition(statement: &Statement) -> Option<&Definition> {
    match &statement.action {
        Action::Define(definition) => Some(definition),
        _ => None,
    }
}

/// Makes a bank's definition a `#bank`: the code after it belongs there, whoever defines it.
fn becomes_selection(statement: &mut Statement) -> bool {
    let Some(&Definition::Bank(name, _)) = definition(statement) else { return false };
    statement.action = Action::Define(Box::new(Definition::SelectBank(name)));
    true
}

/// As much of a path as tells two files with one text apart. Modules may reach a file from
/// different folders, so its own counts only if it may read data from there.
fn telling_name<'a>(path: &'a str, text: &[u8]) -> &'a str {
    let mentions = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    if mentions("incbin") || mentions("inchexstr") { path } else { file_name(path) }
}

/// What tells a definition that two modules have in common. A constant must also come from one
/// file and not use `$`, which means something else in each.
fn identity(statement: &Statement, sources: &Sources) -> Option<Vec<u8>> {
    use Definition::{Bank, Function, Rules};
    let file = match statement.action {
        Action::Declare { dots: 0, value: Some(_), .. } => {
            let mut after_dollars = sources.text(statement.span).split(|&c| c == b'$').skip(1);
            if after_dollars.any(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric)) {
                return None;
            }
            file_name(sources.line_of(statement.span)?.0)
        }
        _ if matches!(definition(statement)?, Rules { .. } | Function(..) | Bank(..)) => "",
        _ => return None,
    };
    Some([sources.text(statement.span), b"\0", file.as_bytes()].concat())
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
