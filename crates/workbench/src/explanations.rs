//! The encodings of a program's statements, which the page asks for a line at a time.

use serde::Serialize;
use tenon_driver::{BitField, Encoding, Session};
use tenon_source::{Sources, shown};

use crate::project::Project;
use crate::spots::{Line, Spots};

/// A line of a macro's body has an encoding for each call, and only so many are shown.
const MOST_ENCODINGS: usize = 12;

pub struct Explanations {
    sources: Sources,
    encodings: Vec<Encoding>,
    /// In order: each line, with the index of each encoding that it gave.
    lines: Vec<(Line, usize)>,
}

#[derive(Serialize)]
pub struct Explained {
    statement: String,
    fields: Vec<Field>,
    steps: Vec<String>,
}

#[derive(Serialize)]
struct Field {
    name: String,
    bits: String,
    meaning: String,
    parts: Vec<Field>,
}

impl Explanations {
    pub fn new(project: &mut Project) -> Explanations {
        let (options, named) = (project.options.clone(), project.named.clone());
        let mut session = Session::new(&options, project);
        let encodings = session.open_all(&named).and_then(|inputs| session.encodings(&inputs));
        let (encodings, sources) = (encodings.unwrap_or_default(), session.sources);
        let spots = Spots { sources: &sources, documents: &project.documents };
        let numbered = encodings.iter().zip(0..);
        let mut lines: Vec<_> = numbered
            .flat_map(|(it, index)| spots.lines(it.span).map(move |line| (line, index)))
            .collect();
        lines.sort_unstable();
        Explanations { sources, encodings, lines }
    }

    pub fn of(&self, line: Line) -> Vec<Explained> {
        let rest = &self.lines[self.lines.partition_point(|it| it.0 < line)..];
        let explained = |&(_, index): &(Line, usize)| {
            let Encoding { span, fields, steps } = &self.encodings[index];
            Explained {
                statement: shown(self.sources.line_text(*span).trim_ascii()).into(),
                fields: fields.iter().map(field).collect(),
                steps: steps.clone(),
            }
        };
        rest.iter().take_while(|it| it.0 == line).take(MOST_ENCODINGS).map(explained).collect()
    }
}

fn field(BitField { name, bits, meaning, parts }: &BitField) -> Field {
    let [name, bits, meaning] = [name, bits, meaning].map(String::clone);
    Field { name, bits, meaning, parts: parts.iter().map(field).collect() }
}
