//! One build of the program, and all that the page draws beside its source.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use tenon_driver::{Input, Program, Session, Token};
use tenon_machine::debug::line_addresses;
use tenon_source::{SourceFile, Sources, lines};

use crate::document::Document;
use crate::panes::{self, Parts};
use crate::project::Project;
use crate::spots::{Explained, Line, Problem, Spots, width};

/// How many bits of a line's contents stand beside it.
const MOST_BITS: u32 = 64;

pub struct Build {
    pub sources: Sources,
    problems: Vec<Problem>,
    /// One for each document.
    marks: Vec<Marks>,
    /// Worked out when the first is asked for, so that a build does not pay for them.
    encodings: Option<HashMap<Line, Vec<Explained>>>,
    machine: Option<Parts>,
}

#[derive(Serialize)]
pub struct Outline<'a> {
    problems: &'a [Problem],
    marks: &'a [Marks],
    machine: &'a Option<Parts>,
}

#[derive(Default, Serialize)]
pub struct Marks {
    file: String,
    /// The names of the kinds of token.
    kinds: Vec<&'static str>,
    /// Four numbers for each token: its line, the columns of its start and end, and its kind.
    tokens: Vec<usize>,
    /// For each line that has a place in memory: the line, its address and its contents.
    listing: Vec<(usize, String, String)>,
}

impl Build {
    /// There is a program unless there is an error.
    pub fn new(project: &mut Project) -> (Build, Option<Program>) {
        let (options, named) = (project.options.clone(), project.named.clone());
        project.begin_build();
        let mut session = Session::new(&options, project);
        let inputs = session.open_all(&named);
        let program = inputs.as_ref().and_then(|inputs| session.load(inputs));
        let diagnostics = session.diagnostics.take();
        let tokens = highlight(&mut session, inputs.unwrap_or_default());
        let sources = session.sources;
        project.end_build(&sources, program.is_some());

        let spots = Spots { sources: &sources, documents: &project.documents };
        let mut marks: Vec<_> = (project.documents.iter())
            .map(|it| Marks::new(it, tokens.get(&it.name).map_or(&[], Vec::as_slice)))
            .collect();
        for ((index, line), (address, contents)) in program.iter().flat_map(|it| listing(it, spots))
        {
            marks[index].listing.push((line, address, contents));
        }
        let problems = diagnostics.iter().map(|it| spots.problem(it)).collect();
        let machine = program.as_ref().map(panes::parts);
        (Build { sources, problems, marks, encodings: None, machine }, program)
    }

    pub fn outline(&self) -> Outline<'_> {
        Outline { problems: &self.problems, marks: &self.marks, machine: &self.machine }
    }

    pub fn encodings(&mut self, project: &mut Project, file: &str, line: usize) -> Vec<Explained> {
        let encodings = self.encodings.get_or_insert_with(|| {
            let (options, named) = (project.options.clone(), project.named.clone());
            let mut session = Session::new(&options, project);
            let encodings = session.open_all(&named).and_then(|inputs| session.encodings(&inputs));
            let sources = session.sources;
            let spots = Spots { sources: &sources, documents: &project.documents };
            spots.by_line(&encodings.unwrap_or_default())
        });
        let index = project.documents.iter().position(|document| document.name == file);
        index.and_then(|index| encodings.get(&(index, line))).cloned().unwrap_or_default()
    }

    /// Where the documents' breakpoints stand. One with no code after it stands nowhere.
    pub fn breakpoints(&self, documents: &[Document], program: &Program) -> Vec<u64> {
        let mut addresses = Vec::new();
        for Document { name, breakpoints, .. } in documents {
            let Some(file) = self.sources.files().iter().find(|it| it.name == *name) else {
                continue;
            };
            let of = |line: &usize| line_addresses(file.clone(), line + 1, program, &self.sources);
            addresses.extend(breakpoints.iter().flat_map(of).flatten());
        }
        addresses
    }
}

/// The tokens of each file by its name. An included file is in the language of the first input.
fn highlight(session: &mut Session, mut inputs: Vec<Input>) -> HashMap<String, Vec<Token>> {
    let files: Vec<Arc<SourceFile>> = session.sources.files().to_vec();
    let mut tokens = HashMap::new();
    inputs.retain(|input| !input.is_object);
    for input in &inputs {
        tokens.insert(input.file.name.clone(), session.highlight(input));
    }
    let Some(first) = inputs.first_mut() else { return tokens };
    for file in files.into_iter().filter(|it| matches!(it.origin, tenon_source::Origin::Include(_)))
    {
        first.file = file;
        tokens.entry(first.file.name.clone()).or_insert_with(|| session.highlight(first));
    }
    tokens
}

impl Marks {
    /// The tokens are in order. One that spans lines is cut at their ends.
    fn new(document: &Document, tokens: &[Token]) -> Marks {
        let mut marks = Marks { file: document.name.clone(), ..Marks::default() };
        let mut rest = tokens;
        for (line, Range { start, end }) in lines(&document.text).enumerate() {
            rest = &rest[rest.iter().take_while(|token| token.range.end <= start).count()..];
            let (mut at, mut column) = (start, 0);
            for token in rest.iter().take_while(|token| token.range.start < end) {
                let [from, to] = [token.range.start, token.range.end].map(|offset| {
                    let next = offset.clamp(at, end);
                    (column, at) = (column + width(document, &document.text[at..next]), next);
                    column
                });
                let kind = marks.kind(token.kind.name());
                marks.tokens.extend([line, from, to, kind]);
            }
        }
        marks
    }

    fn kind(&mut self, name: &'static str) -> usize {
        self.kinds.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.kinds.push(name);
            self.kinds.len() - 1
        })
    }
}

/// Each line's address and contents, as they were loaded. A macro's call has those of its whole
/// expansion, and a line of the body those of its first use.
fn listing(program: &Program, spots: Spots) -> impl Iterator<Item = (Line, (String, String))> {
    let mut lines: BTreeMap<Line, Range<u64>> = BTreeMap::new();
    let mut extents = program.map.extents().peekable();
    while let Some((range, span)) = extents.next() {
        // Of the statements with no bytes, only one that reserves room has an address to show.
        if range.is_empty() && extents.peek().is_none_or(|next| next.0.start <= range.start) {
            continue;
        }
        for line in spots.lines(span) {
            let known = lines.entry(line).or_insert(range.start..range.start);
            if known.end == range.start {
                known.end = range.end;
            }
        }
    }
    lines.into_iter().map(|(line, range)| (line, beside(program, range)))
}

/// Where the books write addresses in decimal, as Hack's do, they write code in binary.
fn beside(Program { machine, .. }: &Program, range: Range<u64>) -> (String, String) {
    let description = machine.description();
    let (code, is_hexadecimal) = (&description.spaces[0], description.hexadecimal);
    let cell = |address: u64| {
        let (bits, width) = (machine.read(0, address % code.size), code.cell_bits as usize);
        if is_hexadecimal {
            format!("{bits:00$X}", width.div_ceil(4))
        } else {
            format!("{bits:0width$b}")
        }
    };
    let most = if is_hexadecimal { (MOST_BITS / code.cell_bits).into() } else { 1 };
    let is_cut = range.end - range.start > most;
    let shown = range.clone().take(if is_cut { most.div_ceil(2) } else { most } as usize);
    let contents = shown.map(cell).chain(is_cut.then(|| "…".into())).collect();
    (panes::address(description, range.start), contents)
}
