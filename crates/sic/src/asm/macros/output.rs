//! The macro processor's own output: the source with its definitions gone and its calls expanded.

use super::{Expanded, Role};
use crate::asm::cursor::Cursor;

impl Expanded {
    /// Each call stays as a comment, and its label moves to the first statement that it makes.
    pub fn text(&self) -> Vec<u8> {
        let (mut out, mut labels) = (Vec::new(), Vec::new());
        for run in self.runs.iter().filter(|run| run.role != Role::Definition) {
            for (line, _) in run.lines().filter(|(line, _)| run.shows(line)) {
                let indent = line.iter().take_while(|&&byte| byte == b' ').count();
                let mut line = line.to_vec();
                if let Role::Call { label } = run.role {
                    labels.extend(label.map(|span| &run.file.text[run.file.range(span)]));
                    line.splice(..indent.min(1), *b".");
                } else if !Cursor::over(&line).after_blanks().is_done() {
                    let is_indented = Cursor::over(&line).skip_blanks();
                    if let Some(label) = labels.pop_if(|_| is_indented) {
                        let room = label.len().min(indent.saturating_sub(1));
                        line.splice(..room, label.iter().copied());
                    }
                    out.extend(labels.drain(..).flat_map(alone));
                }
                out.extend(line);
                out.push(b'\n');
            }
        }
        out.extend(labels.into_iter().flat_map(alone));
        out
    }
}

/// A label with no statement to stand on.
fn alone(label: &[u8]) -> Vec<u8> {
    [label, b" EQU *\n"].concat()
}
