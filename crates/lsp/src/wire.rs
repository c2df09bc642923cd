//! Reads one message from the editor.
//!
//! `lsp_server` writes the messages, but its reader will not do. It takes a request with a bad id
//! for a notification, cannot say which error to answer with, makes room for any length that a
//! header names, and drops a change whose text is not Unicode, after which the two sides disagree.

use std::io::{self, BufRead, ErrorKind, Read};

use lsp_server::{ErrorCode, Notification, Request, RequestId};
use serde_json::Value;

const MAX_MESSAGE_BYTES: u64 = 1 << 30;
const MAX_HEADER_LINE_BYTES: u64 = 1 << 12;

pub enum Incoming {
    Request(Request),
    Notification(Notification),
    /// To the one request that the server makes, whose outcome changes nothing.
    Response,
    /// With its id, or null if that is not known.
    Malformed(Value, ErrorCode, &'static str),
}

/// There is none at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let (mut length, mut is_utf8) = (None, true);
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        match line.split_once(':') {
            Some(("content-length", value)) => length = value.trim().parse().ok(),
            Some(("content-type", value)) => is_utf8 = names_utf8(value),
            None if line.is_empty() => break,
            _ => {}
        }
    }
    let Some(length) = length else { return Ok(Some(unreadable("the header gives no length"))) };
    if length > MAX_MESSAGE_BYTES {
        return Err(io::Error::other("a message is longer than 1 GiB"));
    }
    let mut body = Vec::new();
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    let message = serde_json::from_slice(&body).or_else(|_| serde_json::from_str(&mended(&body)));
    Ok(Some(match message {
        _ if !is_utf8 => unreadable("a message must be in UTF-8"),
        Ok(message) => classify(message),
        Err(_) => unreadable("this is not JSON"),
    }))
}

fn unreadable(why: &'static str) -> Incoming {
    Incoming::Malformed(Value::Null, ErrorCode::ParseError, why)
}

fn names_utf8(media_type: &str) -> bool {
    let charset = media_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    charset.is_none_or(|name| matches!(name.trim_matches('"'), "utf-8" | "utf8"))
}

/// Puts U+FFFD, which takes one column too, for each stray byte and each half of a surrogate pair.
fn mended(body: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(body).into_owned();
    let unit = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut next = 0;
    while let Some(at) = text.as_bytes().get(next..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let at = next + at;
        next = at + 2;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => next = at + 12,
            (Some(0xD800..0xE000), _) => text.replace_range(at..at + 6, "\\uFFFD"),
            _ => {}
        }
    }
    text
}

fn classify(mut message: Value) -> Incoming {
    let is_response = ["result", "error"].iter().any(|key| message.get(key).is_some());
    let [id, method, params] =
        ["id", "method", "params"].map(|key| message.get_mut(key).map(Value::take));
    let params = params.unwrap_or_default();
    let known_id = id.clone().and_then(|id| serde_json::from_value::<RequestId>(id).ok());
    match (method, id, known_id) {
        (None, ..) if is_response => Incoming::Response,
        (Some(Value::String(method)), None, _) => {
            Incoming::Notification(Notification { method, params })
        }
        (Some(Value::String(method)), _, Some(id)) => {
            Incoming::Request(Request { id, method, params })
        }
        (_, id, _) => {
            let id = id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default();
            let why = "a request needs a method, and an id that is an integer or a string";
            Incoming::Malformed(id, ErrorCode::InvalidRequest, why)
        }
    }
}
