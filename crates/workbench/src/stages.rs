//! The stages of the IC compiler, each made only when the page asks for it.

use serde::{Deserialize, Serialize};
use tenon_driver::{IcGraph, IcNode, IcOptions, IcPreview, IcStage, Session};

use crate::project::Project;

/// The page lays a stage out whole, so a longer one is cut.
const MOST_LINES: usize = 5000;
const MOST_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
pub struct Choice {
    name: String,
    /// Whose graph is to be drawn.
    method: String,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Stage {
    Text {
        text: String,
    },
    /// One of too many lines has no nodes.
    Graph {
        methods: Vec<String>,
        name: String,
        nodes: Vec<Node>,
    },
}

#[derive(Serialize)]
pub struct Node {
    name: String,
    lines: Vec<String>,
    successors: Vec<usize>,
}

pub fn names() -> Vec<&'static str> {
    IcStage::NAMED.iter().map(|stage| stage.0).collect()
}

/// A stage is missing if the program has an error before it.
pub fn make(choices: &[Choice], project: &mut Project) -> Vec<(&'static str, Option<Stage>)> {
    let known = |choice: &'_ Choice| IcStage::NAMED.iter().find(|it| it.0 == choice.name).copied();
    let (names, wanted): (Vec<_>, Vec<_>) = (choices.iter())
        .filter_map(|choice| known(choice).map(|(name, stage)| (name, (stage, &choice.method[..]))))
        .unzip();
    let (flags, path) = (project.options.clone(), project.named.first().cloned());
    let options =
        IcOptions { optimises: project.optimises, debug_info: false, collects_always: false };
    let mut session = Session::new(&flags, project);
    let Some(file) = path.and_then(|path| session.open_ic(&path)) else { return Vec::new() };
    let stage = |(name, preview): (_, Option<_>)| (name, preview.map(|it| Stage::new(name, it)));
    names
        .into_iter()
        .zip(session.preview_ic(&file, options, &wanted, MOST_BYTES))
        .map(stage)
        .collect()
}

impl Stage {
    fn new(name: &str, preview: IcPreview) -> Stage {
        match preview {
            IcPreview::Text(text) => Stage::Text { text: cut(name, text) },
            IcPreview::Graph(methods, IcGraph { name, mut nodes }) => {
                if nodes.iter().map(|node| node.lines.len()).sum::<usize>() > MOST_LINES {
                    nodes.clear();
                }
                let node = |IcNode { name, lines, successors }| Node { name, lines, successors };
                Stage::Graph { methods, name, nodes: nodes.into_iter().map(node).collect() }
            }
        }
    }
}

fn cut(name: &str, mut text: String) -> String {
    let last_line_end = text.match_indices('\n').nth(MOST_LINES - 1).map(|(end, _)| end);
    let end = text.floor_char_boundary(last_line_end.unwrap_or(usize::MAX).min(MOST_BYTES));
    if end < text.len() {
        let note = format!("\n… and more: `tenon compile --emit {name}` prints it all");
        text.replace_range(end.., &note);
    }
    text
}
