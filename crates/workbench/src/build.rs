//! One build of the program, and what the page is told of it.
//!
//! IC is only checked. Its page shows nothing of the machine, so it is compiled when it is first run.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use tenon_driver::{Input, Program, Session, Token};
use tenon_machine::debug::line_addresses;
use tenon_source::{Diagnostic, Origin, Severity, SourceFile, Sources};

use crate::document::Document;
use crate::explanations::{Explained, Explanations};
use crate::marks::{self, Marks};
use crate::panes::{self, Parts};
use crate::project::Project;
use crate::spots::{Problem, Spots};
use crate::stages;

pub struct Build {
    pub sources: Sources,
    /// Whether it is IC, whose lines have no encodings, and which has stages in their place.
    pub is_compiled: bool,
    /// The source of an IC program with no errors.
    pub runnable_ic: Option<Arc<SourceFile>>,
    optimises: bool,
    problems: Vec<Problem>,
    /// One for each document.
    marks: Vec<Marks>,
    /// Worked out when the first is asked for, so that a build does not pay for them.
    explanations: Option<Explanations>,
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
    /// There is a program unless there is an error, or it is IC.
    pub fn new(project: &mut Project) -> (Build, Option<Program>) {
        let (options, named) = (project.options.clone(), project.named.clone());
        let optimises = project.optimises;
        project.begin_build();
        let mut session = Session::new(&options, project);
        let inputs = session.open_all(&named);
        let (program, ic) = match inputs.as_deref() {
            Some([input]) if input.is_ic() => {
                session.check(input);
                (None, Some(input.file.clone()))
            }
            inputs => (inputs.and_then(|inputs| session.load(inputs)), None),
        };
        let is_compiled = ic.is_some();
        let runnable_ic = ic.filter(|_| !session.diagnostics.has_errors());
        let parts = program.as_ref().map(panes::parts);
        let machine = parts.or(runnable_ic.as_ref().map(|_| Parts::console_only()));
        let mut inputs = inputs.unwrap_or_default();
        let diagnostics = session.diagnostics.take();
        let tokens = highlight(&mut session, &mut inputs);
        let sources = session.sources;
        project.end_build(&sources, &inputs, machine.is_some());

        let spots = Spots { sources: &sources, documents: &project.documents };
        let build = Build {
            marks: marks::of(&tokens, program.as_ref(), spots),
            problems: diagnostics.iter().map(|it| spots.problem(it)).collect(),
            sources,
            is_compiled,
            runnable_ic,
            optimises,
            explanations: None,
            machine,
        };
        (build, program)
    }

    /// Compiles and loads an IC program.
    pub fn load_ic(&mut self, project: &mut Project) -> Result<Program, Diagnostic> {
        let has_errors = || Diagnostic::error("the program has errors");
        let file = self.runnable_ic.as_ref().ok_or_else(has_errors)?;
        let options = project.options.clone();
        let mut session = Session::new(&options, project);
        session.sources = std::mem::take(&mut self.sources);
        let program = session.load_ic(file, self.optimises);
        self.sources = session.sources;
        let mut said = session.diagnostics.take().into_iter();
        program.ok_or_else(|| {
            said.find(|it| it.severity() == Severity::Error).unwrap_or_else(has_errors)
        })
    }

    pub fn outline(&self) -> Outline<'_> {
        let Build { problems, marks, machine, optimises, .. } = self;
        let stages = if self.is_compiled { stages::names() } else { Vec::new() };
        Outline { problems, marks, machine, stages, optimises: *optimises }
    }

    pub fn encodings(&mut self, project: &mut Project, file: &str, line: usize) -> Vec<Explained> {
        let index = project.documents.iter().position(|document| document.name == file);
        let Some(index) = index.filter(|_| !self.is_compiled) else { return Vec::new() };
        self.explanations.get_or_insert_with(|| Explanations::new(project)).of((index, line))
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
