//! An editor for tests: it runs `tenon lsp` on a sandbox, and names places by the text there.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, TENON};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Editor {
    pub sandbox: Sandbox,
    pub server: Child,
    messages: Receiver<Message>,
    buffers: HashMap<String, String>,
    /// By URI, the last `publishDiagnostics`.
    published: HashMap<String, Value>,
    /// What the server has asked of the editor.
    pub asked: Vec<Request>,
    count: i32,
}

impl Editor {
    /// One that has said nothing yet.
    pub fn silent(files: &[(&str, &str)]) -> Editor {
        let mut command = Command::new(TENON);
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(message);
            }
        });
        let (buffers, published, asked, count) = Default::default();
        Editor { sandbox: Sandbox::with(files), server, messages, buffers, published, asked, count }
    }

    /// One that has the first file open.
    pub fn with(files: &[(&str, &str)]) -> Editor {
        let capabilities = json!({"textDocument": {
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "hover": {"contentFormat": ["markdown"]},
            "publishDiagnostics": {"relatedInformation": true},
        }});
        Editor::able_to(capabilities, files)
    }

    /// The same, with these capabilities.
    pub fn able_to(capabilities: Value, files: &[(&str, &str)]) -> Editor {
        let mut editor = Editor::silent(files);
        let params = json!({"rootUri": editor.uri(""), "capabilities": capabilities});
        editor.request("initialize", params).unwrap();
        editor.notify("initialized", json!({}));
        editor.open(files[0].0);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.sandbox.path(name).display())
            .replace(' ', "%20")
            .replace('é', "%C3%A9")
    }

    fn name(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap().replace("%20", " ").replace("%C3%A9", "é")
    }

    pub fn text(&self, name: &str) -> String {
        self.buffers.get(name).cloned().unwrap_or_else(|| self.sandbox.read(name))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(PATIENCE);
        let message = message
            .unwrap_or_else(|error| panic!("{error}: {:#?}\n{:#?}", self.published, self.buffers));
        if let Message::Notification(Notification { params, .. }) = &message {
            self.published.insert(params["uri"].as_str().unwrap().into(), params.clone());
        } else if let Message::Request(request) = &message {
            self.asked.push(request.clone());
        }
        message
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        self.send(Request::new(self.count.into(), method.into(), params).into());
        loop {
            if let Message::Response(response) = self.receive() {
                assert_eq!(response.id, self.count.into());
                return response.response_result;
            }
        }
    }

    pub fn open(&mut self, name: &str) {
        self.count += 1;
        let (uri, text) = (self.uri(name), self.text(name));
        let document =
            json!({"uri": uri, "languageId": "asm", "version": self.count, "text": text});
        self.buffers.insert(name.into(), text);
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.await_version(name);
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Types `new` over the first `old`, and waits for the file's diagnostics.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        self.count += 1;
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range =
            json!({"start": position(&text[..start]), "end": position(&text[..start + old.len()])});
        self.buffers.insert(name.into(), text.replacen(old, new, 1));
        let document = json!({"uri": self.uri(name), "version": self.count});
        let changes = json!([{"range": range, "text": new}]);
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
        self.await_version(name);
    }

    fn await_version(&mut self, name: &str) {
        while self.published.get(&self.uri(name)).is_none_or(|last| last["version"] != self.count) {
            self.receive();
        }
    }

    pub fn diagnostics(&self, name: &str) -> Vec<Value> {
        let last = self.published.get(&self.uri(name));
        last.map_or(Vec::new(), |last| last["diagnostics"].as_array().unwrap().clone())
    }

    /// Waits until a file's diagnostics stand under these texts, and their messages have these words.
    #[track_caller]
    pub fn shows(&mut self, name: &str, wanted: &[(&str, &str)]) {
        loop {
            let (found, text) = (self.diagnostics(name), self.text(name));
            let is_it = |(found, (under, words)): (&Value, &(&str, &str))| {
                text[offsets(&text, &found["range"])] == **under
                    && found["message"].as_str().unwrap().contains(words)
            };
            if found.len() == wanted.len() && found.iter().zip(wanted).all(is_it) {
                return;
            }
            self.receive();
        }
    }

    /// Asks about the place of the `|` in a piece of the file's text.
    pub fn ask(&mut self, method: &str, name: &str, piece: &str) -> Result<Value, ResponseError> {
        self.ask_with(method, name, piece, json!({"context": {"includeDeclaration": true}}))
    }

    pub fn ask_with(
        &mut self,
        method: &str,
        name: &str,
        piece: &str,
        mut params: Value,
    ) -> Result<Value, ResponseError> {
        let text = self.text(name);
        let at = text.find(&piece.replace('|', "")).unwrap() + piece.find('|').unwrap();
        params["textDocument"] = json!({"uri": self.uri(name)});
        params["position"] = position(&text[..at]);
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The locations of an answer, each as `FILE:LINE:TEXT`.
    pub fn places(&mut self, method: &str, name: &str, piece: &str) -> String {
        let locations = self.ask(method, name, piece).unwrap();
        let shown = locations.as_array().unwrap().iter().map(|location| self.shown(location));
        shown.collect::<Vec<_>>().join(" ")
    }

    pub fn shown(&self, location: &Value) -> String {
        let name = self.name(location["uri"].as_str().unwrap());
        let (text, line) = (self.text(&name), location["range"]["start"]["line"].as_u64().unwrap());
        format!("{name}:{}:{}", line + 1, &text[offsets(&text, &location["range"])])
    }

    #[track_caller]
    pub fn hover_has(&mut self, name: &str, piece: &str, phrases: &[&str]) {
        let hover = self.ask("hover", name, piece).unwrap();
        let text = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{piece}: {text}");
    }

    pub fn completions(&mut self, name: &str, piece: &str) -> Vec<String> {
        let list = self.ask("completion", name, piece).unwrap();
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["label"].as_str().unwrap().into())
            .collect()
    }

    /// The texts that a rename would leave in the files that it changes, or its refusal.
    pub fn renamed(&mut self, name: &str, piece: &str, new: &str) -> Result<Vec<String>, String> {
        let edit = self
            .ask_with("rename", name, piece, json!({"newName": new}))
            .map_err(|it| it.message)?;
        let apply = |(uri, edits): (&String, &Value)| {
            let mut text = self.text(&self.name(uri));
            for edit in edits.as_array().unwrap().iter().rev() {
                text.replace_range(
                    offsets(&text, &edit["range"]),
                    edit["newText"].as_str().unwrap(),
                );
            }
            text
        };
        Ok(edit["changes"].as_object().unwrap().iter().map(apply).collect())
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// Where the end of a text is.
pub fn position(text: &str) -> Value {
    let text = text.replace("\r\n", "\n");
    let last = text.rsplit(['\n', '\r']).next().unwrap();
    json!({"line": text.matches(['\n', '\r']).count(), "character": last.encode_utf16().count()})
}

pub fn offsets(text: &str, range: &Value) -> std::ops::Range<usize> {
    let mut places = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let start = places.clone().find(|&at| position(&text[..at]) == range["start"]);
    let end = places.find(|&at| position(&text[..at]) == range["end"]);
    start
        .zip(end)
        .map(|(start, end)| start..end)
        .unwrap_or_else(|| panic!("{range} is not in {text:?}"))
}
