//! The questions that an editor asks about a file, and their answers in the protocol's shapes.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use tenon_driver::TokenKind;
use tenon_driver::editor::{Completion, Heading, Index, Place};
use tenon_source::SourceFile;

use crate::client::Client;
use crate::documents::Key;
use crate::positions::Ruler;
use crate::workspace::{Program, Workspace};
use crate::{hover, rename, tokens, uri};

/// A longer list is cut, and asked for again at the next letter.
const MOST_COMPLETIONS: usize = 200;

pub struct Failure(pub ErrorCode, pub String);

pub type Answer = Result<Value, Failure>;

/// A request, and the file that it is about.
pub struct Question<'a> {
    pub params: &'a Value,
    pub client: &'a Client,
    pub workspace: &'a mut Workspace,
    pub program: &'a Rc<Program>,
    pub index: &'a Index,
    pub file: &'a Arc<SourceFile>,
    /// The file's number in the index.
    pub number: usize,
}

pub fn answer(method: &str, params: &Value, client: &Client, workspace: &mut Workspace) -> Answer {
    let handler = match method.strip_prefix("textDocument/").unwrap_or_default() {
        "hover" => hover::answer,
        "definition" => definition,
        "references" => references,
        "documentHighlight" => highlights,
        "documentSymbol" => outline,
        "completion" => completion,
        "prepareRename" => rename::prepare,
        "rename" => rename::rename,
        "semanticTokens/full" | "semanticTokens/range" => tokens::answer,
        _ => {
            let message = format!("tenon does not answer {method}");
            return Err(Failure(ErrorCode::MethodNotFound, message));
        }
    };
    let path = uri::to_path(params["textDocument"]["uri"].as_str().ok_or_else(|| lacks("a URI"))?);
    let key = Key::of(&path);
    if method == "textDocument/rename" {
        // An edit must fit the disk as it is now.
        workspace.forget_all();
    }
    let program = &workspace.program_at(&path, &key);
    let Some((index, number)) = program.analysis.index().zip(program.number_of(&key)) else {
        return Ok(Value::Null);
    };
    let file = index.file(number);
    handler(Question { params, client, workspace, program, index, file, number })
}

pub fn lacks(what: &str) -> Failure {
    Failure(ErrorCode::InvalidParams, format!("the request lacks {what}"))
}

impl<'a> Question<'a> {
    pub fn ruler(&self) -> Ruler<'a> {
        self.workspace.ruler(self.program, self.file)
    }

    pub fn offset(&self) -> Result<usize, Failure> {
        self.ruler().offset(&self.params["position"]).ok_or_else(|| lacks("a position"))
    }
}

fn definition(question: Question) -> Answer {
    let places = question.index.definitions(question.number, question.offset()?);
    Ok(places
        .iter()
        .filter_map(|place| question.workspace.location(question.program, place))
        .collect())
}

/// Those of a name that an included file defines are looked for in every program that includes it.
fn references(question: Question) -> Answer {
    let offset = question.offset()?;
    let Question { params, workspace, program, index, number, .. } = question;
    let mut found = vec![(program.clone(), index.references(number, offset))];
    if let Some((home, _)) = found[0].1.iter().find(|(_, is_definition)| *is_definition).cloned()
        && let Some((path, key)) = program.whereabouts(&home.file)
        && program.analysis.is_shared(number, offset)
    {
        for other in
            workspace.programs_with(path, key).into_iter().filter(|it| it.path != program.path)
        {
            let index = other.analysis.index().zip(other.number_of(key));
            let places = index.map(|(index, number)| index.references(number, home.range.start));
            found.push((other, places.unwrap_or_default()));
        }
    }
    let (mut seen, mut locations) = (HashSet::new(), Vec::new());
    for (program, places) in &found {
        for (place, is_definition) in places {
            let is_wanted = !is_definition || params["context"]["includeDeclaration"] == true;
            if is_wanted && seen.insert((program.key_of(&place.file), place.range.start)) {
                locations.extend(workspace.location(program, place));
            }
        }
    }
    Ok(locations.into())
}

fn highlights(question: Question) -> Answer {
    let places = question.index.references(question.number, question.offset()?).into_iter();
    let here = places.filter(|(place, _)| Arc::ptr_eq(&place.file, question.file));
    let ruler = question.ruler();
    // The `DocumentHighlightKind`s are those for writing and for reading.
    let highlight = |(Place { range, .. }, is_definition)| json!({"range": ruler.range(&range), "kind": if is_definition { 3 } else { 2 }});
    Ok(here.map(highlight).collect())
}

fn outline(question: Question) -> Answer {
    let (headings, ruler) = (question.index.outline(question.number), question.ruler());
    if question.client.takes_symbol_trees {
        return Ok(tree(&headings, &ruler));
    }
    let (uri, mut flat) = (&question.params["textDocument"]["uri"], Vec::new());
    let mut waiting = Vec::from_iter(headings.iter().rev().map(|it| (it, "")));
    while let Some((Heading { name, kind, range, children, .. }, parent)) = waiting.pop() {
        flat.push(json!({
            "name": name,
            "kind": kinds(*kind).0,
            "location": {"uri": uri, "range": ruler.range(range)},
            "containerName": parent,
        }));
        waiting.extend(children.iter().rev().map(|child| (child, &name[..])));
    }
    Ok(flat.into())
}

/// `json!` would copy each child once for every level above it.
fn tree(headings: &[Heading], ruler: &Ruler) -> Value {
    let node = |Heading { name, kind, selection, range, children }: &Heading| {
        Value::from_iter([
            ("name", name.as_str().into()),
            ("kind", kinds(*kind).0.into()),
            ("range", ruler.range(range)),
            ("selectionRange", ruler.range(selection)),
            ("children", tree(children, ruler)),
        ])
    };
    headings.iter().map(node).collect()
}

fn completion(question: Question) -> Answer {
    let found = question.index.complete(question.number, question.offset()?, MOST_COMPLETIONS);
    let range = question.ruler().range(&found.range);
    let item = |(rank, Completion { text, kind, meaning }): (usize, Completion)| {
        json!({
            "label": text,
            "kind": kinds(kind).1,
            "detail": meaning.as_deref().unwrap_or(kind.name()),
            "sortText": format!("{rank:03}"),
            "textEdit": {"range": range, "newText": text},
        })
    };
    let items = Vec::from_iter(found.items.into_iter().enumerate().map(item));
    Ok(json!({"isIncomplete": items.len() == MOST_COMPLETIONS, "items": items}))
}

/// The `SymbolKind` and the `CompletionItemKind`, among those that every editor knows.
fn kinds(kind: TokenKind) -> (u8, u8) {
    match kind {
        TokenKind::Label | TokenKind::Function => (12, 3),
        TokenKind::Macro => (6, 2),
        TokenKind::Constant => (14, 12),
        TokenKind::Type => (5, 7),
        TokenKind::Field => (8, 5),
        TokenKind::Instruction | TokenKind::Directive | TokenKind::Keyword => (6, 14),
        _ => (13, 6),
    }
}
