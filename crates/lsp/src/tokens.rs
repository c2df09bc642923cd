//! Semantic tokens, in the protocol's own types so that every theme has a colour for them.

use serde_json::{Value, json};
use tenon_driver::TokenKind;
use tenon_source::lines;

use crate::positions::width;
use crate::requests::{Answer, Question};

const TYPES: [&str; 12] = [
    "comment",
    "string",
    "number",
    "operator",
    "keyword",
    "macro",
    "function",
    "enumMember",
    "variable",
    "parameter",
    "type",
    "property",
];

const DECLARATION: usize = 1;
const BUILT_IN: usize = 2;

pub fn legend() -> Value {
    json!({"tokenTypes": TYPES, "tokenModifiers": ["declaration", "defaultLibrary"]})
}

/// The number of its type, and its modifiers.
fn style(kind: TokenKind) -> (usize, usize) {
    let (name, modifiers) = match kind {
        TokenKind::Instruction => ("keyword", 0),
        TokenKind::Directive => ("macro", BUILT_IN),
        TokenKind::Register => ("variable", BUILT_IN),
        TokenKind::Label => ("function", 0),
        TokenKind::Constant => ("enumMember", 0),
        TokenKind::Field => ("property", 0),
        TokenKind::Name => ("variable", 0),
        same => (same.name(), 0),
    };
    (TYPES.iter().position(|known| *known == name).unwrap_or_default(), modifiers)
}

/// Each token is five numbers, of which the first two count from the token before. One that spans
/// lines is cut, since few editors take it whole.
pub fn answer(question: Question) -> Answer {
    let (ruler, asked) = (question.ruler(), &question.params["range"]);
    let wanted = ruler.offset(&asked["start"]).unwrap_or(0)
        ..ruler.offset(&asked["end"]).unwrap_or(usize::MAX);
    let styles = Vec::from_iter(TokenKind::ALL.iter().map(|&kind| style(kind)));
    let (mut data, mut last_line, mut last_start) = (Vec::new(), 0, None);
    let tokens =
        question.index.tokens(question.number).skip_while(|(it, _)| it.range.end <= wanted.start);
    for (token, is_definition) in tokens.take_while(|(it, _)| it.range.start < wanted.end) {
        let (kind, modifiers) = styles[token.kind as usize];
        let modifiers = modifiers | if is_definition { DECLARATION } else { 0 };
        for part in lines(&ruler.text[token.range.clone()]).filter(|part| !part.is_empty()) {
            let (start, end) = (token.range.start + part.start, token.range.start + part.end);
            let next_line = ruler.line_starts.get(last_line + 1);
            let line =
                if next_line.is_none_or(|&it| start < it) { last_line } else { ruler.line(start) };
            let step = match last_start.filter(|_| line == last_line) {
                Some(last) => width(&ruler.text[last..start]),
                None => ruler.column(line, start),
            };
            let numbers = [line - last_line, step, width(&ruler.text[start..end]), kind, modifiers];
            data.extend(numbers.map(Value::from));
            (last_line, last_start) = (line, Some(start));
        }
    }
    Ok(Value::from_iter([("data", Value::Array(data))]))
}
