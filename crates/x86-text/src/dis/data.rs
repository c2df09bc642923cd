//! Plain bytes as zeros, text and numbers.

use std::fmt::Write;
use std::ops::Range;

use tenon_object::Section;

use super::Syntax;

const BYTES_PER_LINE: usize = 12;
const CHARACTERS_PER_LINE: usize = 72;
/// Shorter runs are written as numbers.
const SHORTEST_ZEROS: usize = 8;
const SHORTEST_TEXT: usize = 4;

/// Writes a range of a section, which may be one that has only a size.
pub(super) fn write(out: &mut String, section: &Section, range: Range<usize>, syntax: Syntax) {
    match section.data.get(range.clone()) {
        Some(bytes) => write_bytes(out, bytes, syntax),
        None if range.is_empty() => {}
        None if syntax == Syntax::Nasm => _ = writeln!(out, "\tresb {}", range.len()),
        None => _ = writeln!(out, "\t.zero {}", range.len()),
    }
}

fn write_bytes(out: &mut String, mut bytes: &[u8], syntax: Syntax) {
    while !bytes.is_empty() {
        let length = if let Some(zeros) = run(bytes, SHORTEST_ZEROS, |byte| byte == 0) {
            _ = match syntax {
                Syntax::Nasm => writeln!(out, "\ttimes {zeros} db 0"),
                _ => writeln!(out, "\t.zero {zeros}"),
            };
            zeros
        } else if let Some(length) = run(bytes, SHORTEST_TEXT, is_text) {
            text(out, &bytes[..length], bytes.get(length) == Some(&0), syntax)
        } else {
            let starts_run = |at: &usize| {
                let rest = &bytes[*at..bytes.len().min(at + SHORTEST_ZEROS)];
                run(rest, SHORTEST_ZEROS, |byte| byte == 0)
                    .or(run(rest, SHORTEST_TEXT, is_text))
                    .is_some()
            };
            let most = bytes.len().min(BYTES_PER_LINE);
            let length = (1..most).find(starts_run).unwrap_or(most);
            _ = writeln!(out, "\t{}", numbers(&bytes[..length], syntax));
            length
        };
        bytes = &bytes[length..];
    }
}

pub(super) fn numbers(bytes: &[u8], syntax: Syntax) -> String {
    let mut line = String::from(if syntax == Syntax::Nasm { "db" } else { ".byte" });
    bytes.iter().for_each(|byte| _ = write!(line, " {byte:#04x},"));
    line.pop();
    line
}

pub(super) fn quoted(bytes: &[u8], quote: char) -> String {
    let mut text = String::from(quote);
    for &byte in bytes {
        _ = match byte {
            _ if char::from(byte) == quote => write!(text, "\\{quote}"),
            b'\\' | b'\n' | b'\r' | b'\t' => write!(text, "{}", byte.escape_ascii()),
            b' '..=b'~' => text.write_char(byte.into()),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text.push(quote);
    text
}

/// Writes text, with the zero that may end it, and says how many bytes that is.
fn text(out: &mut String, text: &[u8], is_ended: bool, syntax: Syntax) -> usize {
    let mut lines = text.chunks(CHARACTERS_PER_LINE).peekable();
    while let Some(line) = lines.next() {
        _ = match (syntax, is_ended && lines.peek().is_none()) {
            (Syntax::Nasm, true) => writeln!(out, "\tdb {}, 0", quoted(line, '`')),
            (Syntax::Nasm, false) => writeln!(out, "\tdb {}", quoted(line, '`')),
            (_, true) => writeln!(out, "\t.string {}", quoted(line, '"')),
            (_, false) => writeln!(out, "\t.ascii {}", quoted(line, '"')),
        };
    }
    text.len() + usize::from(is_ended)
}

fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')
}

fn run(bytes: &[u8], shortest: usize, belongs: fn(u8) -> bool) -> Option<usize> {
    Some(bytes.iter().take_while(|&&byte| belongs(byte)).count())
        .filter(|&length| length >= shortest)
}
