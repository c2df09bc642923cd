//! The stages of the IC compiler, each made only when the page asks for it.

use serde::Serialize;
use tenon_driver::{IcGraph, IcNode, IcOptions, IcStage, Session};

use crate::project::Project;

/// The page lays a stage's text out whole, so a longer one is cut.
const MOST_LINES: usize = 5000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Text(String),
    Graphs(Vec<Graph>),
}

#[derive(Serialize)]
pub struct Graph {
    name: String,
    nodes: Vec<Node>,
}

#[derive(Serialize)]
struct Node {
    name: String,
    lines: Vec<String>,
    successors: Vec<usize>,
}

pub fn names() -> Vec<&'static str> {
    IcStage::NAMED.iter().map(|stage| stage.0).collect()
}

/// There is none if the program has an error before that stage.
pub fn make(name: &str, project: &mut Project) -> Option<Stage> {
    let &(_, stage) = IcStage::NAMED.iter().find(|stage| stage.0 == name)?;
    let (flags, path) = (project.options.clone(), project.named.first()?.clone());
    let options =
        IcOptions { optimises: project.optimises, debug_info: false, collects_always: false };
    let mut session = Session::new(&flags, project);
    let file = session.open_ic(&path)?;
    if stage == IcStage::Cfg {
        return Some(Stage::Graphs(
            session.ic_graphs(&file, options)?.into_iter().map(graph).collect(),
        ));
    }
    let mut text = session.show_ic(&file, options, stage)?;
    if let Some((end, _)) = text.match_indices('\n').nth(MOST_LINES - 1) {
        text.replace_range(
            end..,
            &format!("\n… and more: `tenon compile --emit {name}` prints it all"),
        );
    }
    Some(Stage::Text(text))
}

fn graph(IcGraph { name, nodes }: IcGraph) -> Graph {
    let node = |IcNode { name, lines, successors }| Node { name, lines, successors };
    Graph { name, nodes: nodes.into_iter().map(node).collect() }
}
