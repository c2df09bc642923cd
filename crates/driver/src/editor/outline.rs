//! The definitions of a file as a tree.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tenon_source::survey::TokenKind;

use super::Index;
use super::index::Home;

/// Nothing is nested deeper.
const DEEPEST: usize = 8;

pub struct Heading {
    pub name: String,
    pub kind: TokenKind,
    /// Where the name stands.
    pub selection: Range<usize>,
    /// From there to the end of what belongs to it.
    pub range: Range<usize>,
    pub children: Vec<Heading>,
}

impl Index {
    pub fn outline(&self, file: usize) -> Vec<Heading> {
        let file = &self.files[file];
        let bodies = file.survey.regions.iter().filter_map(|it| Some((it.owner?, &it.range)));
        let (bodies, mut seen): (HashMap<_, _>, _) = (bodies.collect(), HashSet::default());
        // The headings that may yet get children, from the outermost.
        let (mut open, mut done) = (Vec::new(), Vec::new());
        for it in &file.occurrences {
            let (token, home) = (file.token(it), self.symbols[it.symbol.0].home);
            let body = bodies.get(&it.mention).map(|it| it.start..it.end.min(file.file.text.len()));
            let is_minor = matches!(token.kind, TokenKind::Parameter | TokenKind::Register)
                || file.name(it).first().is_none_or(u8::is_ascii_digit)
                || (matches!(home, Home::Region { .. })
                    && self.language.has_local_variables()
                    && token.kind == TokenKind::Variable);
            let is_definition = it.defines || body.is_some();
            if !is_definition || is_minor || !(seen.insert(it.symbol) || body.is_some()) {
                continue;
            }
            let selection = token.range.clone();
            while let Some((parent, heading)) = open.last() {
                let heading: &Heading = heading;
                let is_inside = home == Home::Under(*parent) || heading.range.end > selection.start;
                if is_inside && open.len() < DEEPEST {
                    break;
                }
                close(&mut open, &mut done);
            }
            let body = body.unwrap_or(selection.clone());
            let range = body.start.min(selection.start)..body.end.max(selection.end);
            let (name, kind) = (file.spelling(it), token.kind);
            open.push((it.symbol, Heading { name, kind, selection, range, children: Vec::new() }));
        }
        while !open.is_empty() {
            close(&mut open, &mut done);
        }
        done
    }
}

fn close<T>(open: &mut Vec<(T, Heading)>, done: &mut Vec<Heading>) {
    let Some((_, heading)) = open.pop() else { return };
    match open.last_mut() {
        Some((_, parent)) => {
            parent.range.end = parent.range.end.max(heading.range.end);
            parent.children.push(heading);
        }
        None => done.push(heading),
    }
}
