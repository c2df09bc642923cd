//! Places in the code as a user names them, and the source around them.

use std::path::Path;
use std::sync::Arc;

use tenon_source::{Diagnostic, Origin, SourceFile, Sources, Span, lines, printable, shown};

use crate::place::number_or_address;
use crate::{Program, parse_number};

/// How many lines `list` shows at a time.
const PAGE: usize = 10;

/// A line of a file, counted from 1.
#[derive(Clone)]
pub(super) struct Line {
    file: Arc<SourceFile>,
    number: usize,
}

impl Line {
    /// Where the user wrote the instruction at `address`.
    pub fn at(address: u64, program: &Program, sources: &Sources) -> Option<Line> {
        let (name, number) = sources.line_of(program.map.source_at(address)?)?;
        Some(Line { file: files(sources).find(|file| file.name == name)?.clone(), number })
    }

    /// line = [file ":"] number
    ///
    /// Gives nothing for a text of another form. A bare number is in the file of the next instruction.
    pub fn parse(
        text: &str,
        program: &Program,
        sources: &Sources,
    ) -> Option<Result<Line, Diagnostic>> {
        let (name, digits) = text.rsplit_once(':').map_or((None, text), |(a, b)| (Some(a), b));
        let number = digits.parse().ok().filter(|_| program.map.find(text.as_bytes()).is_none())?;
        let line_at = |address| Line::at(address, program, sources);
        let file = match name {
            Some(name) => (files(sources)
                .find(|file| Path::new(&file.name).ends_with(name))
                .cloned())
            .ok_or_else(|| Diagnostic::error(format!("the program has no file called {name}"))),
            None => (line_at(program.machine.program_counter()))
                .or_else(|| {
                    program.map.source_statements().find_map(|(address, _)| line_at(address))
                })
                .map(|line| line.file)
                .ok_or_else(no_source),
        };
        Some(file.map(|file| Line { file, number }))
    }

    /// The line as `list` shows it. `mark` stands before it.
    pub fn show(&self, mark: &str) -> String {
        let text = &self.file.text[self.file.line_range(self.number - 1)];
        format!("{mark:2}{:>5}  {}", self.number, printable(&shown(text))).trim_end().to_owned()
            + "\n"
    }

    /// The first line of the page that has this one in its middle.
    pub fn page_around(self) -> Line {
        Line { number: self.number.saturating_sub(PAGE / 2).max(1), ..self }
    }

    /// Shows a page from this line on, and moves past it.
    pub fn list(&mut self, current: Option<&Line>) -> Result<String, Diagnostic> {
        let last = lines(&self.file.text).count();
        if self.number > last {
            return Err(Diagnostic::error(format!("{} ends at line {last}", self.file.name)));
        }
        let mut text = String::new();
        for _ in 0..PAGE.min(last + 1 - self.number) {
            let is_current = current
                .is_some_and(|line| line.number == self.number && line.file.name == self.file.name);
            text += &self.show(if is_current { "=>" } else { "" });
            self.number += 1;
        }
        Ok(text)
    }

    /// Where the code of this line starts or, if it has none, that of the next line that has some.
    fn addresses(&self, program: &Program, sources: &Sources) -> Result<Vec<u64>, Diagnostic> {
        let number_of = |span: Span| {
            let (name, number) = sources.line_of(span)?;
            (name == self.file.name && number >= self.number).then_some(number)
        };
        // A statement lies at its own line, and at that of each macro call that led to it.
        let mut starts = Vec::new();
        for (address, span) in program.map.source_statements() {
            let spans = sources.calls(span).map(|(_, call)| call).chain([span]);
            starts.extend(spans.filter_map(|span| Some((number_of(span)?, span, address))));
        }
        let first = starts.iter().map(|&(number, ..)| number).min().ok_or_else(|| {
            Diagnostic::error(format!(
                "{} has no code from line {} on",
                self.file.name, self.number
            ))
        })?;
        starts.retain(|&(number, ..)| number == first);
        // One address for each text that the line was read in. A literal may share its statement's line.
        starts.sort_by_key(|&(_, span, address)| {
            (sources.file(span).map(|file| file.span(0..0)), address)
        });
        starts.dedup_by_key(|&mut (_, span, _)| sources.file(span).map(|file| file.span(0..0)));
        Ok(starts.into_iter().map(|(.., address)| address).collect())
    }
}

/// Where a breakpoint on a line of a file stands. Lines count from 1.
pub fn line_addresses(
    file: Arc<SourceFile>,
    number: usize,
    program: &Program,
    sources: &Sources,
) -> Result<Vec<u64>, Diagnostic> {
    Line { file, number }.addresses(program, sources)
}

/// location = "*" (number | label) | line | label
///
/// With no text, it is the next instruction.
pub(super) fn addresses(
    text: &str,
    program: &Program,
    sources: &Sources,
) -> Result<Vec<u64>, Diagnostic> {
    match (text.strip_prefix('*'), Line::parse(text, program, sources)) {
        _ if text.is_empty() => Ok(vec![program.machine.program_counter()]),
        (None, Some(line)) => line?.addresses(program, sources),
        (Some(address), _) => Ok(vec![code_address(address.trim(), program)?]),
        (None, None) if parse_number(text).is_some() => {
            Err(Diagnostic::error(format!("{text} is not a line"))
                .help(format!("an address is written *{text}")))
        }
        (None, None) => Ok(vec![code_address(text, program)?]),
    }
}

/// A number or a label, in the space that holds the code.
pub(super) fn code_address(text: &str, program: &Program) -> Result<u64, Diagnostic> {
    let machine = program.machine.description();
    if program.map.find(text.as_bytes()).is_some_and(|cells| cells.space != 0) {
        return Err(Diagnostic::error(format!("{text} names data, not code"))
            .help(format!("to stop when it changes, write `watch {text}`")));
    }
    let (address, code) = (number_or_address(text, &program.map)?, &machine.spaces[0]);
    u64::try_from(address).ok().filter(|&address| address < code.size).ok_or_else(|| {
        Diagnostic::error(format!(
            "{} has addresses 0 to {}",
            code.names[0],
            machine.address(code.size - 1)
        ))
    })
}

pub(super) fn no_source() -> Diagnostic {
    Diagnostic::error("there is no source for this code")
        .help("`disassemble` shows it, and `break *ADDRESS` stops in it")
}

fn files(sources: &Sources) -> impl Iterator<Item = &Arc<SourceFile>> {
    sources.files().iter().filter(|file| !matches!(file.origin, Origin::Expansion { .. }))
}
