//! Macros and repetition. Both work on text, which is then read like any other.

mod arguments;
mod body;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use arguments::squeezed;
use arguments::{Arguments, Parameter};
use body::Body;
use foldhash::HashMap;
use tenon_source::{Diagnostic, Origin, SourceFile, Span, Text, shown};

use crate::assembler::{Assembler, Flow, Outcome};
use crate::cursor::{Cursor, Labelled};
use crate::directives::Table;

pub(crate) const TABLE: Table = &[
    (".macro", define),
    (".purgem", purge),
    (".exitm .mexit", leave),
    (".rept .rep", repeat),
    (".irp .irep", |a, c| iterate(a, false, c)),
    (".irpc .irepc", |a, c| iterate(a, true, c)),
    (".endm .endr", stray_end),
    (".altmacro", |a, _| set_alternate(a, true)),
    (".noaltmacro", |a, _| set_alternate(a, false)),
];

pub(crate) const REPETITIONS: &[&str] = &[".rept", ".rep", ".irp", ".irep", ".irpc", ".irepc"];

pub(crate) struct Macro {
    name: String,
    span: Span,
    parameters: Vec<Parameter>,
    body: Body,
}

pub(crate) struct Macros {
    /// By name in lower case.
    by_name: HashMap<Vec<u8>, Rc<Macro>>,
    is_alternate: bool,
    /// How many macros have been called, which is what `\@` gives.
    calls: usize,
    /// How many names `LOCAL` has made.
    locals: usize,
    /// How many expansions and repetitions are being read.
    depth: usize,
}

impl Macros {
    pub fn new(is_alternate: bool) -> Macros {
        Macros { by_name: HashMap::default(), is_alternate, calls: 0, locals: 0, depth: 0 }
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Rc<Macro>> {
        if self.by_name.is_empty() {
            return None;
        }
        match name.iter().any(u8::is_ascii_uppercase) {
            true => self.by_name.get(&name.to_ascii_lowercase()).cloned(),
            false => self.by_name.get(name).cloned(),
        }
    }

    pub fn is_expanding(&self) -> bool {
        self.depth > 0
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.by_name.keys().map(Vec::as_slice)
    }
}

fn set_alternate(assembler: &mut Assembler, is_alternate: bool) -> Outcome {
    assembler.macros.is_alternate = is_alternate;
    Ok(())
}

/// Steps from the end of an opening statement past its closing word, and gives what lies between.
fn enclosed(
    cursor: &mut Cursor,
    openers: &[&str],
    closer: &str,
    opening: Span,
) -> Outcome<Range<usize>> {
    cursor.skip_statement();
    let (start, mut depth) = (cursor.at.min(cursor.text.len()), 1);
    while let Some((word, at)) = cursor.next_keyword(Labelled::Counts) {
        let is = |name: &&str| word.eq_ignore_ascii_case(name.as_bytes());
        depth += usize::from(openers.iter().any(is));
        depth -= usize::from(is(&closer));
        cursor.skip_statement();
        if depth == 0 {
            return Ok(start..at);
        }
    }
    Err(Diagnostic::error(format!("this has no {closer}")).at(opening))
}

/// .macro name [","] {parameter [","]}
fn define(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let (span, mut header) = (assembler.keyword, *cursor);
    let range = enclosed(cursor, &[".macro"], ".endm", span)?;
    assembler.mark_lines_in(cursor.file, range.clone());
    let name = header.name()?.to_ascii_lowercase();
    if header.eat(b',') && header.at_end() {
        return Err(header.expected("a parameter"));
    }
    let parameters = Arguments::new(&mut header, assembler).parameters()?;
    if let Some(first) = assembler.macros.by_name.get(&name) {
        let error = Diagnostic::error(format!("the macro {} is defined twice", shown(&name)));
        return Err(error
            .also(first.span, "first defined here")
            .help("remove a macro with .purgem"));
    }
    if assembler.is_directive(&name) {
        assembler.warn(span, format!("{} is a directive, and stays one", shown(&name)));
        return Ok(());
    }
    let body = Body::new(cursor.file, range);
    let definition = Macro { name: shown(&name).into(), span, parameters, body };
    assembler.macros.by_name.insert(name, Rc::new(definition));
    Ok(())
}

fn purge(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    loop {
        let name = cursor.name()?.to_ascii_lowercase();
        if assembler.macros.by_name.remove(&name).is_none() {
            assembler.warn(Span::default(), format!("there is no macro {}", shown(&name)));
        }
        if !cursor.eat(b',') {
            return Ok(());
        }
    }
}

fn leave(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    match assembler.macros.depth {
        0 => assembler.warn(Span::default(), "there is no macro to leave"),
        _ => assembler.flow = Flow::LeavingMacro,
    }
    Ok(())
}

fn stray_end(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    assembler.warn(Span::default(), "there is nothing for this to end");
    Ok(())
}

/// .rept count
fn repeat(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let opening = assembler.keyword;
    let count = if cursor.at_end() { Ok(0) } else { assembler.absolute(cursor) };
    let mut after_count = *cursor;
    let range = enclosed(cursor, REPETITIONS, ".endr", opening)?;
    let count = usize::try_from(count?).map_err(|_| Diagnostic::error("the count is negative"))?;
    if !after_count.at_end() {
        return Err(after_count.expected("the end of the statement"));
    }
    assembler.mark_repeated_lines(cursor.file, range.clone());
    // Even an empty turn takes time.
    assembler.spend(count.saturating_mul(range.len() + 1))?;
    assembler.in_expansion(|assembler| {
        for _ in 0..count {
            if assembler.flow != Flow::Reading {
                break;
            }
            assembler.read_nested(cursor.file, range.clone())?;
        }
        Ok(())
    })
}

/// .irp name {"," value}, or .irpc name "," characters
fn iterate(assembler: &mut Assembler, by_character: bool, cursor: &mut Cursor) -> Outcome {
    let (call, mut header) = (assembler.keyword, *cursor);
    let range = enclosed(cursor, REPETITIONS, ".endr", call)?;
    assembler.mark_repeated_lines(cursor.file, range.clone());
    let body = Body::new(cursor.file, range);
    let parameters = [Parameter::plain(&header.name()?)];
    header.eat(b',');
    let arguments = Arguments::new(&mut header, assembler);
    let values = match by_character {
        _ if arguments.is_empty() => vec![Vec::new()],
        true => arguments.characters(),
        false => arguments.list()?,
    };
    let name = if by_character { ".irpc" } else { ".irp" };
    assembler.in_expansion(|assembler| {
        for value in values {
            if assembler.flow != Flow::Reading {
                break;
            }
            let file = assembler.expand(name, call, &body, &parameters, &[value])?;
            assembler.read_nested(&file, 0..file.text.len())?;
        }
        Ok(())
    })
}

impl Assembler<'_> {
    pub fn call_macro(&mut self, definition: &Macro, cursor: &mut Cursor) -> Outcome {
        let Macro { name, parameters, body, span } = definition;
        let start = cursor.file.range(self.keyword).start;
        if self.options.stabs.is_some() {
            self.add_line_stab();
        }
        let values = Arguments::new(cursor, self).bind(parameters);
        let values =
            values.map_err(|error| error.also(*span, format!("{name} is defined here")))?;
        let file = self.expand(name, cursor.span_from(start), body, parameters, &values)?;
        self.macros.calls += 1;
        self.in_expansion(|assembler| assembler.read_nested(&file, 0..file.text.len()))
    }

    /// As in GNU as, the line markers in a repetition hold only until its end.
    fn mark_repeated_lines(&mut self, file: &Arc<SourceFile>, body: Range<usize>) {
        if !file.text[body.clone()].contains(&b'#') {
            return;
        }
        let end = file.span(body.end..body.end);
        let Some((name, line)) = self.sources.line_of(end) else { return };
        let name = name.to_owned();
        self.mark_lines_in(file, body);
        if self.sources.line_of(end) != Some((&name, line)) {
            self.mark_line(end, name.as_bytes(), line as i64 + 1);
        }
    }

    fn expand(
        &mut self,
        name: &str,
        call: Span,
        body: &Body,
        parameters: &[Parameter],
        values: &[Vec<u8>],
    ) -> Outcome<Arc<SourceFile>> {
        let text = body.expand(parameters, values, self)?;
        self.sources.add(name, Text::exact(text), Origin::Expansion { call, body: body.span() })
    }

    /// Reads text that `.exitm` can leave, and that must close the conditionals that it opens.
    fn in_expansion(&mut self, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outside = self.conditionals.len();
        self.macros.depth += 1;
        let result = read(self);
        self.macros.depth -= 1;
        let unclosed = self.conditionals.get(outside).map(|conditional| conditional.span);
        self.conditionals.truncate(outside);
        match (self.flow, unclosed) {
            (Flow::LeavingMacro, _) => self.flow = Flow::Reading,
            (Flow::Reading, Some(span)) => {
                return Err(Diagnostic::error("this has no .endif").at(span));
            }
            _ => {}
        }
        result
    }
}
