//! The server uses only what the editor has said that it can do.

use serde_json::{Value, json};

use super::editor::Editor;
use super::protocol::{converse, frame};

const TWICE: [(&str, &str); 1] = [("a.ic", "class A {\nint n;\nint n; }\n")];
const LOOP: [(&str, &str); 1] = [("a.s", "f: jmp f\n")];

#[test]
fn related_places_go_into_the_message_unless_the_editor_takes_them() {
    let plain = &Editor::able_to(json!({}), &TWICE).diagnostics("a.ic")[0];
    assert!(plain["message"].as_str().unwrap().ends_with("\na.ic:2: first here"), "{plain}");
    assert_eq!(plain.get("relatedInformation"), None);
    let linked = &Editor::with(&TWICE).diagnostics("a.ic")[0];
    assert_eq!(linked["relatedInformation"][0]["message"], "first here");
}

#[test]
fn a_hover_is_in_the_format_that_the_editor_prefers() {
    for (formats, kind, start) in [
        (json!(["plaintext", "markdown"]), json!("plaintext"), "label f"),
        (json!(["html", "markdown", "plaintext"]), json!("markdown"), "```text"),
        (Value::Null, Value::Null, "```text"),
    ] {
        let capabilities = json!({"textDocument": {"hover": {"contentFormat": formats}}});
        let hover = Editor::able_to(capabilities, &LOOP).ask("hover", "a.s", "jmp |f").unwrap();
        let contents = &hover["contents"];
        let text = contents.get("value").unwrap_or(contents).as_str().unwrap();
        assert!(contents["kind"] == kind && text.starts_with(start), "{hover}");
    }
}

#[test]
fn edits_carry_versions_and_an_outline_is_flat_as_the_editor_asks() {
    let capabilities = json!({"workspace": {"workspaceEdit": {"documentChanges": true}}});
    let files = [("a.s", ".include \"b.s\"\ng: jmp f\n"), ("b.s", "f: ret\n")];
    let mut editor = Editor::able_to(capabilities, &files);
    let edit = editor.ask_with("rename", "a.s", "jmp |f", json!({"newName": "h"})).unwrap();
    let documents = [0, 1].map(|index| edit["documentChanges"][index]["textDocument"].clone());
    let [open, closed] = ["a.s", "b.s"].map(|name| editor.uri(name));
    assert_eq!(
        documents,
        [json!({"uri": open, "version": 2}), json!({"uri": closed, "version": null})]
    );
    let outline = editor.ask("documentSymbol", "a.s", "|").unwrap();
    assert_eq!(editor.shown(&outline[0]["location"]), "a.s:2:g");
}

#[test]
fn files_of_any_name_are_watched_and_so_are_their_folders() {
    let files = [("a.s", ".include \"lib/N.h\"\n"), ("lib/N.h", "nop\n")];
    assert!(Editor::with(&files).asked.is_empty());
    let capabilities =
        json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
    let mut editor = Editor::able_to(capabilities, &files);
    let options = &editor.asked[0].params["registrations"][0]["registerOptions"];
    assert_eq!(options["watchers"], json!([{"globPattern": "**/*"}]));
    for (command, name, kind, shown) in [
        ("echo mvo > lib/N.h", "lib/N.h", 2, (".include", "N.h:1: mvo")),
        ("mv lib old", "lib", 3, (".include \"lib/N.h\"", "cannot")),
    ] {
        editor.sandbox.run(command).clean();
        let changes = json!({"changes": [{"uri": editor.uri(name), "type": kind}]});
        editor.notify("workspace/didChangeWatchedFiles", changes);
        editor.shows("a.s", &[shown]);
    }
}

/// The file is long enough for the change to have come while the server works on the first request.
#[test]
fn overtaken_tokens_are_given_up_only_if_the_editor_asks_again() {
    for retries in [false, true] {
        let document = json!({"uri": "untitled:a.s", "version": 1, "text": "nop\n".repeat(20_000)});
        let capabilities =
            json!({"textDocument": {"semanticTokens": {"serverCancelSupport": retries}}});
        let about = json!({"textDocument": {"uri": document["uri"]}});
        let change =
            json!({"textDocument": {"uri": document["uri"]}, "contentChanges": [{"text": ""}]});
        let messages = [
            json!({"id": 0, "method": "initialize", "params": {"capabilities": capabilities}}),
            json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
            json!({"id": 1, "method": "textDocument/documentSymbol", "params": about}),
            json!({"id": 2, "method": "textDocument/semanticTokens/full", "params": about}),
            json!({"id": "three", "method": "textDocument/documentSymbol", "params": about}),
            json!({"method": "$/cancelRequest", "params": {"id": "three"}}),
            json!({"method": "textDocument/didChange", "params": change}),
        ];
        let answers = converse(messages.map(|it| frame(it.to_string())).concat());
        let codes: Vec<_> = answers[2..].iter().map(|it| it["error"]["code"].as_i64()).collect();
        assert_eq!(codes, [retries.then_some(-32802), Some(-32800)]);
    }
}
