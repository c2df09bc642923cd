//! What a text seems to include, in any syntax, without assembling it.

use memchr::{memchr, memchr3_iter, memmem, memrchr};

use crate::positions::BYTE_ORDER_MARK;

/// How far from the word `include` its line is looked at.
const MOST_LINE_BYTES: usize = 1000;

/// A name here is the last part of a path.
#[derive(Default, PartialEq, Eq)]
pub struct Includes {
    /// All that may be included: also in comments, and in strings that a macro may pass on.
    pub names: Vec<String>,
    /// Those that a directive asks for, and that do not come with tenon or the system.
    pub needed: Vec<String>,
    /// Whether a macro gives some name, as in `%include F`.
    pub is_computed: bool,
    /// Whether some directive is an assembler's alone. `#include` is also C's.
    pub is_assembly: bool,
}

impl Includes {
    pub fn of(text: &[u8]) -> Includes {
        let mut includes = Includes::default();
        for tail in ["nclude", "NCLUDE", "equire", "EQUIRE"] {
            for at in memmem::find_iter(text, tail).filter(|at| *at > 0) {
                includes.add(mark(line_before(text, at - 1)), line_after(text, at + tail.len()));
            }
        }
        if includes.is_computed {
            let strings = memchr3_iter(b'"', b'\'', b'`', text);
            let strings = strings.filter_map(|at| quoted(line_after(text, at)));
            includes.names.extend(strings.filter(|it| it.contains(&b'.')).map(last_part));
        }
        includes.names.sort_unstable();
        includes.names.dedup();
        includes
    }

    fn add(&mut self, mark: Option<u8>, rest: &[u8]) {
        let (is_assembly, operand) = (matches!(mark, Some(b'%' | b'.')), rest.trim_ascii_start());
        if let Some(path) = quoted(operand) {
            self.is_assembly |= is_assembly;
            self.names.push(last_part(path));
            if mark.is_some() && !operand.starts_with(b"<") && !path.starts_with(b"<") {
                self.needed.push(last_part(path));
            }
        } else if is_assembly && operand.len() < rest.len() && !operand.is_empty() {
            (self.is_assembly, self.is_computed) = (true, true);
        }
    }
}

fn line_before(text: &[u8], end: usize) -> &[u8] {
    let near = &text[end.saturating_sub(MOST_LINE_BYTES)..end];
    &near[memrchr(b'\n', near).map_or(0, |at| at + 1)..]
}

fn line_after(text: &[u8], start: usize) -> &[u8] {
    let near = &text[start..text.len().min(start + MOST_LINE_BYTES)];
    &near[..memchr(b'\n', near).unwrap_or(near.len())]
}

/// The mark that makes the next word a directive, if at most a label stands before it.
fn mark(before: &[u8]) -> Option<u8> {
    let before = before.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(before);
    let (mark, label) = before.trim_ascii_end().split_last()?;
    let label = label.trim_ascii();
    (b"%.#".contains(mark) && (label.is_empty() || label.ends_with(b":"))).then_some(*mark)
}

fn quoted(text: &[u8]) -> Option<&[u8]> {
    let (open, rest) = text.split_first().filter(|it| b"\"'`<".contains(it.0))?;
    Some(&rest[..memchr(if *open == b'<' { b'>' } else { *open }, rest)?])
}

fn last_part(path: &[u8]) -> String {
    String::from_utf8_lossy(path.rsplit(|c| b"/\\".contains(c)).next().unwrap_or(path)).into()
}
