//! The protocol itself: life cycle, malformed messages and columns.

use serde_json::{Value, json};

use super::editor::{Editor, position};
use crate::sandbox::{PROJECT, Sandbox};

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
fn malformed_messages_are_refused() {
    let sandbox = Sandbox::with(&[
        ("a", "Content-Length: 2\r\n\r\n{]"),
        ("b", "Content-Length: 99999999999999\r\n\r\n"),
    ]);
    assert!(sandbox.run("tenon lsp < a").says(1, &[]).stdout.contains(r#""code":-32700"#));
    sandbox.run("tenon lsp --stdio < b").says(1, &["longer than 1 GiB"]);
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
