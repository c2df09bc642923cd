//! One build of the program, and what the page is told of it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use tenon_driver::{Input, Program, Session, Token};
use tenon_machine::debug::line_addresses;
use tenon_source::{Origin, SourceFile, Sources};

use crate::document::Document;
use crate::marks::{self, Marks};
use crate::panes::{self, Parts};
use crate::project::Project;
use crate::spots::{Explained, Line, Problem, Spots};
use crate::stages;

pub struct Build {
    pub sources: Sources,
    /// Whether it is IC, whose lines have no encodings, and which has stages in their place.
    pub is_compiled: bool,
    optimises: bool,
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
    stages: Vec<&'static str>,
    optimises: bool,
}

impl Build {
    /// There is a program unless there is an error.
    pub fn new(project: &mut Project) -> (Build, Option<Program>) {
        let (options, named) = (project.options.clone(), project.named.clone());
        let optimises = project.optimises;
        project.begin_build();
        let mut session = Session::new(&options, project);
        let inputs = session.open_all(&named);
        let (program, is_compiled) = match inputs.as_deref() {
            Some([input]) if input.is_ic() => (session.load_ic(&input.file, optimises), true),
            inputs => (inputs.and_then(|inputs| session.load(inputs)), false),
        };
        let mut inputs = inputs.unwrap_or_default();
        let diagnostics = session.diagnostics.take();
        let tokens = highlight(&mut session, &mut inputs);
        let sources = session.sources;
        project.end_build(&sources, &inputs, program.is_some());

        let spots = Spots { sources: &sources, documents: &project.documents };
        let marks = marks::of(&tokens, program.as_ref().filter(|_| !is_compiled), spots);
        let problems = diagnostics.iter().map(|it| spots.problem(it)).collect();
        let machine = program.as_ref().map(panes::parts);
        (
            Build { sources, is_compiled, optimises, problems, marks, encodings: None, machine },
            program,
        )
    }

    pub fn outline(&self) -> Outline<'_> {
        let Build { problems, marks, machine, optimises, .. } = self;
        let stages = if self.is_compiled { stages::names() } else { Vec::new() };
        Outline { problems, marks, machine, stages, optimises: *optimises }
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
fn highlight(session: &mut Session, inputs: &mut [Input]) -> HashMap<String, Vec<Token>> {
    let files: Vec<Arc<SourceFile>> = session.sources.files().to_vec();
    let mut tokens = HashMap::new();
    for input in inputs.iter().filter(|input| !input.is_object) {
        tokens.insert(input.file.name.clone(), session.highlight(input));
    }
    let Some(first) = inputs.iter_mut().find(|input| !input.is_object) else { return tokens };
    let own = first.file.clone();
    for file in files.into_iter().filter(|it| matches!(it.origin, Origin::Include(_))) {
        first.file = file;
        tokens.entry(first.file.name.clone()).or_insert_with(|| session.highlight(first));
    }
    first.file = own;
    tokens
}
