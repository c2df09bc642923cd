//! The least of an editor: it opens a file in `tenon lsp`, types in it, and asks about it.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::project::command;

pub struct Editor {
    server: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    uri: String,
    version: u32,
}

impl Editor {
    /// Opens a file, and gives its diagnostics too.
    pub fn open(tenon: &Path, path: &Path) -> Result<(Editor, Vec<Value>)> {
        let mut server =
            command(tenon, &[&"lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let (input, output) = (BufWriter::new(input), BufReader::new(output));
        let uri = format!("file://{}", path.display().to_string().replace('%', "%25"));
        let mut editor = Editor { server, input, output, uri, version: 0 };
        let start = Request::new(0.into(), "initialize".into(), json!({"capabilities": {}}));
        Message::from(start).write(&mut editor.input)?;
        let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        let document = json!({"uri": editor.uri, "version": 0, "text": text});
        let diagnostics = editor.tell("textDocument/didOpen", json!({"textDocument": document}))?;
        Ok((editor, diagnostics))
    }

    /// Types `text` over the first `count` characters of a line.
    pub fn replace(&mut self, line: usize, count: usize, text: &str) -> Result<Vec<Value>> {
        self.version += 1;
        let [start, end] = [0, count].map(|column| json!({"line": line, "character": column}));
        let params = json!({
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text}],
        });
        self.tell("textDocument/didChange", params)
    }

    /// Asks about a place, and gives the time until the answer began to come. A rename is to `ZED`.
    pub fn ask(&mut self, method: &str, line: usize, column: usize) -> Result<Duration> {
        let params = json!({
            "textDocument": {"uri": self.uri},
            "position": {"line": line, "character": column},
            "context": {"includeDeclaration": true},
            "newName": "ZED",
        });
        let request = Request::new(1.into(), format!("textDocument/{method}"), params);
        let start = Instant::now();
        Message::from(request).write(&mut self.input)?;
        loop {
            self.output.fill_buf()?;
            let time = start.elapsed();
            if let Message::Response(response) = self.next()? {
                let answer = response.response_result.map_err(|error| anyhow!(error.message))?;
                ensure!(!answer.is_null(), "there is no answer");
                return Ok(time);
            }
        }
    }

    fn next(&mut self) -> Result<Message> {
        Message::read(&mut self.output)?.context("the server has ended")
    }

    fn tell(&mut self, method: &str, params: Value) -> Result<Vec<Value>> {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input)?;
        loop {
            if let Message::Notification(Notification { mut params, .. }) = self.next()?
                && params["version"] == self.version
            {
                return Ok(serde_json::from_value(params["diagnostics"].take())?);
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

pub fn is_error(diagnostic: &Value) -> bool {
    diagnostic["severity"] == 1
}
