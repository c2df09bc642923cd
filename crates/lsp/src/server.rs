//! The life of the server: what it does at each message, and what between them.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::client::Client;
use crate::diagnostics::{self, Found};
use crate::documents::{Document, Key};
use crate::inbox::Inbox;
use crate::includes::Includes;
use crate::requests::{self, Failure};
use crate::wire::Incoming;
use crate::workspace::Workspace;
use crate::{tokens, uri};

/// The protocol's `FileChangeType`.
const CREATED: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

pub struct Server<W> {
    output: W,
    stage: Stage,
    client: Client,
    workspace: Workspace,
    /// By URI, the other buffers of files that are open under several names, as through a link.
    /// The workspace has the one that the editor spoke of last.
    twins: HashMap<String, (Key, Document)>,
    /// The open files that wait to be checked. The last is the one that was typed in last.
    unchecked: Vec<Key>,
    /// For each open file, the main file of its program and that program's diagnostics.
    found: HashMap<Key, (PathBuf, Found)>,
    published: Found,
}

impl<W: Write> Server<W> {
    pub fn new(output: W) -> Server<W> {
        let (client, workspace, twins, unchecked, found, published) = Default::default();
        Server {
            output,
            stage: Stage::Starting,
            client,
            workspace,
            twins,
            unchecked,
            found,
            published,
        }
    }

    pub fn run(mut self, mut inbox: Inbox) -> io::Result<bool> {
        loop {
            while inbox.is_empty() && self.check_next()? {}
            match inbox.next().transpose()? {
                None => break,
                Some(Incoming::Notification(it)) if it.method == "exit" => break,
                Some(Incoming::Notification(it)) if self.stage == Stage::Running => {
                    self.notice(it)?
                }
                Some(Incoming::Notification(_) | Incoming::Response) => {}
                Some(Incoming::Request(request)) => self.answer(request, &mut inbox)?,
                Some(Incoming::Malformed(id, code, why)) => self.refuse_malformed(id, code, why)?,
            }
        }
        Ok(self.stage == Stage::ShutDown)
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    /// The library has no way to say that a response's id is null.
    fn refuse_malformed(&mut self, id: Value, code: ErrorCode, why: &str) -> io::Result<()> {
        let error = json!({"code": code as i32, "message": why});
        let body = json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }

    fn answer(
        &mut self,
        Request { id, method, params }: Request,
        inbox: &mut Inbox,
    ) -> io::Result<()> {
        let is_cancelled = inbox.later("$/cancelRequest").any(|it| it.params["id"] == json!(id));
        let is_overtaken = inbox.later("textDocument/didChange").next().is_some();
        let result = match (self.stage, &*method) {
            (Stage::Starting, "initialize") => Ok(self.initialize(&params)),
            (Stage::Starting, _) => {
                Err(Failure(ErrorCode::ServerNotInitialized, "initialize comes first".into()))
            }
            (Stage::ShutDown, _) | (_, "initialize") => {
                Err(Failure(ErrorCode::InvalidRequest, format!("it is too late for {method}")))
            }
            (_, "shutdown") => {
                (self.stage, self.unchecked) = (Stage::ShutDown, Vec::new());
                Ok(Value::Null)
            }
            _ if is_cancelled => Err(Failure(ErrorCode::RequestCanceled, "cancelled".into())),
            _ if is_overtaken
                && self.client.retries_tokens
                && method.starts_with("textDocument/semanticTokens/") =>
            {
                Err(Failure(ErrorCode::ServerCancelled, "the text has changed since".into()))
            }
            _ => {
                self.turn_to(params["textDocument"]["uri"].as_str().unwrap_or_default());
                // The answer needs the same analysis, and diagnostics should not wait for the rest.
                if !is_overtaken {
                    self.check_next()?;
                }
                requests::answer(&method, &params, &self.client, &mut self.workspace)
            }
        };
        self.send(match result {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(Failure(code, message)) => Response::new_err(id, code as i32, message),
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let mut folders = paths_of(&params["workspaceFolders"]);
        let root = params["rootUri"].as_str().map(uri::to_path);
        folders.extend(root.or(params["rootPath"].as_str().map(PathBuf::from)));
        (self.stage, self.workspace.folders) = (Stage::Running, folders);
        self.client = Client::new(&params["capabilities"]);
        let can_prepare = self.client.prepares_renames;
        json!({
            "serverInfo": {"name": "tenon", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": {"openClose": true, "change": 2, "save": {"includeText": false}},
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "documentSymbolProvider": true,
                "renameProvider": if can_prepare { json!({"prepareProvider": true}) } else { json!(true) },
                "completionProvider": {"triggerCharacters": [".", "@", "%", "#"]},
                "semanticTokensProvider": {"legend": tokens::legend(), "full": true, "range": true},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let named = &params["textDocument"];
        let uri = named["uri"].as_str().unwrap_or_default();
        let path = uri::to_path(uri);
        let key = Key::of(&path);
        self.turn_to(uri);
        match &*method {
            "initialized" => return self.watch_files(),
            "textDocument/didOpen" if let Some(text) = named["text"].as_str() => {
                let document =
                    Document::new(uri.into(), path, named["version"].clone(), text.into());
                self.put_forward(key, document);
            }
            "textDocument/didChange"
                if let Some(document) = self.workspace.documents.get_mut(&key) =>
            {
                let included = Includes::of(document.text.as_bytes());
                let changes = params["contentChanges"].as_array().into_iter().flatten();
                changes.for_each(|change| _ = document.change(change));
                document.version = named["version"].clone();
                if Includes::of(document.text.as_bytes()) != included {
                    self.workspace.forget_includes();
                }
                let stale = self.workspace.forget(&key);
                self.check_soon(stale.into_iter().chain([key]));
            }
            "textDocument/didClose" => {
                self.workspace.documents.remove(&key);
                self.found.remove(&key);
                let twin = self.twins.extract_if(|_, twin| twin.0 == key).next();
                self.workspace.documents.extend(twin.map(|(_, twin)| twin));
                self.check_all();
                return self.publish(None);
            }
            "workspace/didChangeWorkspaceFolders" => {
                let removed = paths_of(&params["event"]["removed"]);
                self.workspace.folders.retain(|folder| !removed.contains(folder));
                self.workspace.folders.extend(paths_of(&params["event"]["added"]));
                self.check_all();
            }
            "workspace/didChangeWatchedFiles" => self.notice_disk(&params["changes"]),
            "textDocument/didSave" => self.check_all(),
            _ => {}
        }
        Ok(())
    }

    fn turn_to(&mut self, uri: &str) {
        if let Some((key, document)) = self.twins.remove(uri) {
            self.put_forward(key, document);
        }
    }

    /// Makes a buffer the one that stands for its file.
    fn put_forward(&mut self, key: Key, document: Document) {
        let uri = document.uri.clone();
        let twin =
            self.workspace.documents.insert(key.clone(), document).filter(|it| it.uri != uri);
        self.twins.extend(twin.map(|twin| (twin.uri.clone(), (key.clone(), twin))));
        self.check_all();
        self.check_soon([key]);
    }

    /// Asks to be told when a file that is not open changes. A source may include one of any name.
    fn watch_files(&mut self) -> io::Result<()> {
        if !self.client.watches_files {
            return Ok(());
        }
        let registration = json!({
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": {"watchers": [{"globPattern": "**/*"}]},
        });
        let params = json!({"registrations": [registration]});
        self.send(Request::new(0.into(), "client/registerCapability".into(), params))
    }

    fn notice_disk(&mut self, changes: &Value) {
        let matters = |change: &Value| {
            let path = uri::to_path(change["uri"].as_str().unwrap_or_default());
            self.workspace.rests_on(&path) || change["type"] == CREATED && path.is_dir()
        };
        if changes.as_array().into_iter().flatten().any(matters) {
            self.check_all();
        }
        self.workspace.forget_search_by_content();
    }

    fn check_all(&mut self) {
        self.workspace.forget_all();
        self.unchecked = self.workspace.documents.keys().cloned().collect();
    }

    fn check_soon(&mut self, keys: impl IntoIterator<Item = Key>) {
        for key in keys {
            self.unchecked.retain(|waiting| *waiting != key);
            self.unchecked.push(key);
        }
    }

    /// Checks one file, and says whether any was waiting.
    fn check_next(&mut self) -> io::Result<bool> {
        let Some(key) = self.unchecked.pop() else { return Ok(false) };
        if let Some(program) = self.workspace.program_of(&key) {
            let found = diagnostics::of(&program, &self.workspace, &self.client);
            // What other programs said of this file was said of its old text.
            if let Some(Document { uri, .. }) = self.workspace.documents.get(&key) {
                let stale =
                    self.found.iter_mut().filter(|(other, _)| self.unchecked.contains(other));
                stale.for_each(|(_, (_, found))| _ = found.remove(uri));
            }
            let sharing = self.found.values_mut().filter(|(main, _)| *main == program.path);
            sharing.for_each(|(_, old)| old.clone_from(&found));
            self.found.insert(key.clone(), (program.path.clone(), found));
            self.publish(Some(&key))?;
        }
        Ok(true)
    }

    /// Sends the diagnostics of the file that was `checked`, and of all whose have changed.
    fn publish(&mut self, checked: Option<&Key>) -> io::Result<()> {
        let mut all = Found::new();
        for (uri, diagnostics) in self.found.values().flat_map(|(_, found)| found) {
            let known = all.entry(uri.clone()).or_default();
            for diagnostic in diagnostics {
                known.extend((!known.contains(diagnostic)).then(|| diagnostic.clone()));
            }
        }
        let old = std::mem::take(&mut self.published);
        for (uri, (key, twin)) in &self.twins {
            // One with a text of its own keeps what was said of that text.
            let alike = self.workspace.documents.get(key).filter(|it| it.text == twin.text);
            let diagnostics = alike.map_or(old.get(uri), |it| all.get(&it.uri));
            all.insert(uri.clone(), diagnostics.cloned().unwrap_or_default());
        }
        let changed = old.keys().chain(all.keys()).filter(|&uri| old.get(uri) != all.get(uri));
        let checked = checked.and_then(|key| self.workspace.documents.get(key)).map(|it| &it.uri);
        for uri in BTreeSet::from_iter(changed.chain(checked).cloned()) {
            let mut params =
                json!({"uri": uri, "diagnostics": all.get(&uri).unwrap_or(&Vec::new())});
            let twin = self.twins.get(&uri).map(|twin| &twin.1);
            if let Some(document) =
                self.workspace.documents.values().find(|it| it.uri == uri).or(twin)
            {
                params["version"] = document.version.clone();
            }
            self.send(Notification::new("textDocument/publishDiagnostics".into(), params))?;
        }
        self.published = all;
        Ok(())
    }
}

fn paths_of(folders: &Value) -> Vec<PathBuf> {
    let uris = folders.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str());
    uris.map(uri::to_path).collect()
}
