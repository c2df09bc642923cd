//! Graphs for Graphviz. A program is one graph, with a cluster for each method.

use crate::Graph;

/// `kind` is `graph` or `digraph`.
pub fn whole(kind: &str, clusters: &str) -> String {
    format!("{kind} program {{\n  node [fontname=monospace]\n{clusters}}}\n")
}

pub fn cluster(name: &str, statements: &[String]) -> String {
    let statements: String = statements.iter().map(|it| format!("    {it}\n")).collect();
    format!("  subgraph \"cluster {name}\" {{\n    label=\"{name}\"\n{statements}  }}\n")
}

pub fn control_flow(Graph { name, nodes }: &Graph) -> String {
    let mut statements = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let lines = node.lines.iter().map(|line| format!("  {}\\l", escaped(line)));
        let label = format!("{}:\\l{}", escaped(&node.name), lines.collect::<String>());
        statements.push(format!("\"{name} {index}\" [shape=box, label=\"{label}\"]"));
        let outcomes =
            if node.successors.len() == 2 { [" [label=yes]", " [label=no]"] } else { [""; 2] };
        for (next, outcome) in node.successors.iter().zip(outcomes) {
            statements.push(format!("\"{name} {index}\" -> \"{name} {next}\"{outcome}"));
        }
    }
    cluster(name, &statements)
}

/// For a label in quotes, where Graphviz reads HTML's entities too.
pub fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
