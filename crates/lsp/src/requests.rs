//! The questions that an editor asks about a file, and their answers in the protocol's shapes.

use std::rc::Rc;
use std::sync::Arc;

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use tenon_driver::TokenKind;
use tenon_driver::editor::{Completion, Heading, Index, Paragraph};
use tenon_source::SourceFile;

use crate::documents::Key;
use crate::positions::Ruler;
use crate::workspace::{Program, Workspace};
use crate::{rename, tokens, uri};

/// A longer list is cut, and asked for again at the next letter.
const MOST_COMPLETIONS: usize = 200;

pub struct Failure(pub ErrorCode, pub String);

pub type Answer = Result<Value, Failure>;

/// A request, and the file that it is about.
pub struct Question<'a> {
    pub params: &'a Value,
    /// What the editor can do.
    pub client: &'a Value,
    pub workspace: &'a mut Workspace,
    pub program: &'a Rc<Program>,
    pub index: &'a Index,
    pub file: &'a Arc<SourceFile>,
    /// The file's number in the index.
    pub number: usize,
}

pub fn answer(method: &str, params: &Value, client: &Value, workspace: &mut Workspace) -> Answer {
    let handler = match method.strip_prefix("textDocument/").unwrap_or_default() {
        "hover" => hover,
        "definition" => definition,
        "references" => references,
        "documentHighlight" => highlights,
        "documentSymbol" => outline,
        "completion" => completion,
        "prepareRename" => rename::prepare,
        "rename" => rename::rename,
        "semanticTokens/full" | "semanticTokens/range" => tokens::answer,
        _ => {
            return Err(Failure(
                ErrorCode::MethodNotFound,
                format!("tenon does not answer {method}"),
            ));
        }
    };
    let key = Key::of(&uri::to_path(
        params["textDocument"]["uri"].as_str().ok_or_else(|| lacks("a URI"))?,
    ));
    if method == "textDocument/rename" {
        // An edit must fit the disk as it is now.
        workspace.forget_all();
    }
    let Some(program) = &workspace.program_of(&key) else { return Ok(Value::Null) };
    let Some((index, number)) = program.analysis.index().zip(program.number_of(&key)) else {
        return Ok(Value::Null);
    };
    handler(Question {
        params,
        client,
        workspace,
        program,
        index,
        file: index.file(number),
        number,
    })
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

fn hover(question: Question) -> Answer {
    let files = &mut question.workspace.view(question.program);
    let Some(hover) = question.program.analysis.hover(question.number, question.offset()?, files)
    else {
        return Ok(Value::Null);
    };
    let formats = question.client["textDocument"]["hover"]["contentFormat"].as_array();
    let is_markdown = formats.is_some_and(|formats| formats.iter().any(|it| it == "markdown"));
    let paragraphs = hover.paragraphs.into_iter().map(|paragraph| match paragraph {
        Paragraph::Prose(text) if is_markdown => escaped(&text),
        Paragraph::Code(text) if is_markdown => fenced(&text),
        Paragraph::Prose(text) | Paragraph::Code(text) => text,
    });
    let (kind, value) = (
        if is_markdown { "markdown" } else { "plaintext" },
        Vec::from_iter(paragraphs).join("\n\n"),
    );
    Ok(
        json!({"contents": {"kind": kind, "value": value}, "range": question.ruler().range(&hover.range)}),
    )
}

/// Markdown that shows a line of text as it is.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for (at, mark) in text.char_indices() {
        // Editors that show the markup itself are spared the backslashes that change nothing.
        let stands_alone = text[..at].ends_with(' ')
            && text[at + mark.len_utf8()..].starts_with([' ', ',', '.', '=']);
        escaped
            .extend(("\\`*_[<&~".contains(mark) && !(stands_alone && mark == '<')).then_some('\\'));
        escaped.push(mark);
    }
    escaped
}

fn fenced(text: &str) -> String {
    let longest = text.split(|mark| mark != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}text\n{text}\n{fence}")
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
    let (mut seen, mut locations) = (std::collections::HashSet::new(), Vec::new());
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
    Ok(here.map(|(it, is_definition)| json!({"range": ruler.range(&it.range), "kind": if is_definition { 3 } else { 2 }})).collect())
}

fn outline(question: Question) -> Answer {
    fn tree(heading: &Heading, ruler: Ruler) -> Value {
        json!({
            "name": heading.name,
            "kind": kinds(heading.kind).0,
            "range": ruler.range(&heading.range),
            "selectionRange": ruler.range(&heading.selection),
            "children": Vec::from_iter(heading.children.iter().map(|child| tree(child, ruler))),
        })
    }
    let (headings, ruler) = (question.index.outline(question.number), question.ruler());
    if question.client["textDocument"]["documentSymbol"]["hierarchicalDocumentSymbolSupport"]
        == true
    {
        return Ok(headings.iter().map(|heading| tree(heading, ruler)).collect());
    }
    let (mut flat, mut waiting) =
        (Vec::new(), Vec::from_iter(headings.iter().rev().map(|it| (it, ""))));
    while let Some((Heading { name, kind, range, children, .. }, parent)) = waiting.pop() {
        let location =
            json!({"uri": question.params["textDocument"]["uri"], "range": ruler.range(range)});
        flat.push(json!({"name": name, "kind": kinds(*kind).0, "location": location, "containerName": parent}));
        waiting.extend(children.iter().rev().map(|child| (child, &name[..])));
    }
    Ok(flat.into())
}

fn completion(question: Question) -> Answer {
    let found = question.index.complete(question.number, question.offset()?, MOST_COMPLETIONS);
    let (range, is_cut) =
        (question.ruler().range(&found.range), found.items.len() == MOST_COMPLETIONS);
    let item = |(rank, Completion { text, kind, meaning }): (usize, Completion)| {
        json!({
            "label": text,
            "kind": kinds(kind).1,
            "detail": meaning.as_deref().unwrap_or(kind.name()),
            "sortText": format!("{rank:03}"),
            "textEdit": {"range": range, "newText": text},
        })
    };
    Ok(
        json!({"isIncomplete": is_cut, "items": Vec::from_iter(found.items.into_iter().enumerate().map(item))}),
    )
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
