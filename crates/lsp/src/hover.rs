//! A hover, in the format that the editor prefers. A user's text stays text in Markdown.

use serde_json::{Value, json};
use tenon_driver::editor::Paragraph;

use crate::client::HoverFormat;
use crate::requests::{Answer, Question};

pub fn answer(question: Question) -> Answer {
    let (files, format) = (&mut question.workspace.view(question.program), question.client.hover);
    let Some(hover) = question.program.analysis.hover(question.number, question.offset()?, files)
    else {
        return Ok(Value::Null);
    };
    let paragraphs = hover.paragraphs.into_iter().map(|paragraph| match paragraph {
        Paragraph::Prose(text) | Paragraph::Code(text) if format == HoverFormat::PlainText => text,
        Paragraph::Prose(text) => escaped(&text),
        Paragraph::Code(text) => fenced(&text),
    });
    let text = Vec::from_iter(paragraphs).join("\n\n");
    let contents = match format {
        HoverFormat::MarkedString => text.into(),
        HoverFormat::Markdown => json!({"kind": "markdown", "value": text}),
        HoverFormat::PlainText => json!({"kind": "plaintext", "value": text}),
    };
    Ok(json!({"contents": contents, "range": question.ruler().range(&hover.range)}))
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
