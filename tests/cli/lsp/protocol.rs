//! The protocol itself: life cycle, malformed messages and columns.

use serde_json::{Value, json};

use super::editor::{Editor, position};
use crate::sandbox::{PROJECT, Sandbox};

pub fn frame(body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.as_ref().len()).as_bytes(), body.as_ref()].concat()
}

/// The responses to these bytes, which the server gets all at once.
pub fn converse(bytes: Vec<u8>) -> Vec<Value> {
    let output = Sandbox::with(&[("in", bytes)]).run("tenon lsp < in").says(1, &[]).stdout;
    let bodies = output.split("Content-Length: ").filter_map(|it| it.split_once("\r\n\r\n"));
    let messages = bodies.map(|(_, body)| serde_json::from_str::<Value>(body).unwrap());
    messages.filter(|message| message.get("method").is_none()).collect()
}

#[test]
fn the_life_cycle_follows_the_specification() {
    let mut editor = Editor::silent(&[]);
    let mut code = |method, params| editor.request(method, params).err().map(|error| error.code);
    assert_eq!(code("textDocument/hover", json!({})), Some(-32002));
    assert_eq!(code("initialize", json!({"rootUri": null, "capabilities": {}})), None);
    assert_eq!(code("initialize", json!({})), Some(-32600));
    assert_eq!(code("$/unheardOf", json!({})), Some(-32601));
    assert_eq!(code("textDocument/hover", json!([1])), Some(-32602));
    assert_eq!(code("shutdown", Value::Null), None);
    assert_eq!(code("textDocument/hover", json!({})), Some(-32600));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::with(&[("a.asm", "@0\n")]);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn malformed_messages_are_refused_and_the_next_is_read() {
    let typed = |charset: &str| {
        let header = format!("content-type: application/vscode-jsonrpc; charset={charset}\r\n");
        [header.into_bytes(), frame(r#"{"id": 1, "method": "shutdown"}"#)].concat()
    };
    for (bytes, answer) in [
        (frame("{]"), json!([null, -32700])),
        (b"Length: 2\r\n\r\n".into(), json!([null, -32700])),
        (typed("utf-16"), json!([null, -32700])),
        (typed("utf8"), json!([1, -32002])),
        (frame("[]"), json!([null, -32600])),
        (frame(r#"{"id": 1}"#), json!([1, -32600])),
        (frame(r#"{"id": 1.5, "method": "shutdown"}"#), json!([1.5, -32600])),
        (frame(r#"{"id": null, "error": {"code": -32700, "message": ""}}"#), Value::Null),
    ] {
        let mut answers = converse([bytes, frame(r#"{"id": 2, "method": "initialize"}"#)].concat());
        assert!(answers.pop().unwrap()["result"].is_object());
        let first = answers.first().map(|it| json!([it["id"], it["error"]["code"]]));
        assert_eq!(first.unwrap_or_default(), answer);
    }
    let long =
        Sandbox::with(&[("a", "Content-Type: text\r\ncontent-length: 99999999999999\r\n\r\n")]);
    long.run("tenon lsp --stdio < a").says(1, &["longer than 1 GiB"]);
}

#[test]
fn text_that_is_not_unicode_keeps_its_columns() {
    let text = [&br#"/* \ud83d \ud83d\ude00 \\ud83d "#[..], b"\xE9 */ f: jmp f"].concat();
    let open = br#"{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:a.s", "text": ""#;
    let about = json!({"textDocument": {"uri": "untitled:a.s"}});
    let messages = [
        frame(r#"{"id": 0, "method": "initialize"}"#),
        frame([&open[..], &text, br#""}}}"#].concat()),
        frame(
            json!({"id": 1, "method": "textDocument/documentSymbol", "params": about}).to_string(),
        ),
    ];
    let start = &converse(messages.concat())[1]["result"][0]["location"]["range"]["start"];
    assert_eq!(*start, position("/* ? 😀 \\ud83d ? */ "));
}

#[test]
fn a_lone_carriage_return_ends_a_line_though_not_for_ic() {
    let text = "class A {\r int n;\r\n\r void main(string[] a) {\n m = 1; } }\n";
    let mut editor = Editor::with(&[("a.ic", text)]);
    editor.shows("a.ic", &[("m", "no variable")]);
    editor.replace("a.ic", "m = 1", "n = 1");
    assert_eq!(editor.places("references", "a.ic", "|n = 1"), "a.ic:2:n a.ic:5:n");
}

#[test]
fn each_change_of_a_batch_applies_to_the_result_of_the_last() {
    let (mut editor, mut text) = (Editor::with(&[("a.s", "")]), String::new());
    let (mut random, mut changes) = (fastrand::Rng::with_seed(7), Vec::new());
    for number in 0..300 {
        let places = (0..=text.len())
            .filter(|&at| !(text[..at].ends_with('\r') && text[at..].starts_with('\n')));
        let places = Vec::from_iter(places);
        let first = random.usize(..places.len());
        let (start, end) =
            (places[first], places[(first + random.usize(..3)).min(places.len() - 1)]);
        let new = [&format!("l{number}:"), "\n", "\r", "\r\n"][random.usize(..4)].to_owned();
        let range = json!({"start": position(&text[..start]), "end": position(&text[..end])});
        changes.push(json!({"range": range, "text": new}));
        text.replace_range(start..end, &new);
    }
    let [piecemeal, whole] = [changes.into(), json!([{"text": text}])].map(|changes: Value| {
        let document = json!({"uri": editor.uri("a.s"), "version": 9});
        let params = json!({"textDocument": document, "contentChanges": changes});
        editor.notify("textDocument/didChange", params);
        editor.ask("semanticTokens/full", "a.s", "|").unwrap()
    });
    assert!(piecemeal == whole && whole["data"].as_array().unwrap().len() > 100, "{text:?}");
}

#[test]
fn a_file_that_is_not_open_is_served_under_any_spelling_of_its_uri() {
    let mut editor =
        Editor::silent(&[("src/a.s", ".include \"b.s\"\njmp f\n"), ("b.s", "f: ret\n")]);
    editor.request("initialize", json!({"rootPath": editor.sandbox.path("")})).unwrap();
    let usual = editor.uri("src/a.s");
    for start in ["file://", "file:", "FILE://LocalHost"] {
        let uri = usual.replace("file://", start).replace("a.s", "%61.s#L2");
        let params = json!({"textDocument": {"uri": uri}, "position": {"line": 1, "character": 4}});
        let found = editor.request("textDocument/definition", params).unwrap();
        assert_eq!(editor.shown(&found[0]), "b.s:1:f", "{uri}");
    }
}

#[test]
fn columns_count_units_of_utf_16() {
    let text = "\u{FEFF}.ascii \"é😀\"; größe: jmp größe; mvo\r\n/* 😀\r\n*/ jmp größe\r\n";
    let mut editor = Editor::with(&[("é a.s", text)]);
    editor.shows("é a.s", &[("mvo", "mvo")]);
    editor.replace("é a.s", "mvo", "nop");
    editor.shows("é a.s", &[]);
    assert_eq!(
        editor.places("references", "é a.s", "jmp grö|ße"),
        "é a.s:1:größe é a.s:1:größe é a.s:3:größe"
    );
    let tokens = editor.ask("semanticTokens/full", "é a.s", "|jmp").unwrap();
    let numbers: Vec<_> =
        tokens["data"].as_array().unwrap().iter().map(|it| it.as_u64().unwrap()).collect();
    let places: Vec<_> = numbers.chunks(5).map(|it| [it[0], it[1], it[2]]).collect();
    assert_eq!(places[..3], [[0, 1, 6], [0, 7, 5], [0, 7, 5]]);
    assert_eq!(places[places.len() - 4..], [[1, 0, 5], [1, 0, 2], [0, 3, 3], [0, 4, 5]]);
}

#[test]
fn a_buffer_that_is_no_file_is_served() {
    let mut editor = Editor::with(&[("a.asm", "@0\n")]);
    let document = json!({"uri": "untitled:Untitled-1", "version": 1, "text": "(A)\n@A\n0;JMP\n"});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    let params = json!({"textDocument": document, "position": {"line": 1, "character": 99}});
    assert_eq!(
        editor.request("textDocument/definition", params).unwrap()[0]["uri"],
        document["uri"]
    );
}

#[test]
fn every_question_is_answered_on_half_typed_text() {
    let methods = [
        "hover",
        "definition",
        "references",
        "documentSymbol",
        "completion",
        "semanticTokens/full",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for (name, path) in [
        ("a.sic", "examples/sic/course/stars.asm"),
        ("a.asm", "examples/hack/gcd.asm"),
        ("a.ic", "examples/ic/factorial.ic"),
        ("a.s", "crates/gas/tests/cases/macros.s"),
        ("a.nasm", "xtask/programs/nasm/boot.asm"),
        ("a.asm", "crates/rules/std/cpu/reg16.asm"),
    ] {
        let whole = std::fs::read_to_string(format!("{PROJECT}/{path}")).unwrap();
        let mut editor = Editor::with(&[(name, &whole)]);
        for _ in 0..25 {
            let [cut, rest] =
                [0; 2].map(|_| whole.floor_char_boundary(random.usize(..whole.len())));
            let typed = whole[..cut].to_owned() + ["", "é", "\"", ".", "%"][random.usize(..5)];
            editor.replace(name, &editor.text(name), &(typed.clone() + &whole[rest.max(cut)..]));
            let params = json!({"textDocument": {"uri": editor.uri(name)}, "position": position(&typed), "newName": "q9"});
            for method in methods {
                editor.request(&format!("textDocument/{method}"), params.clone()).unwrap();
            }
            let renamed = editor.request("textDocument/rename", params);
            assert!(renamed.err().is_none_or(|refusal| refusal.code == -32803));
        }
    }
}
