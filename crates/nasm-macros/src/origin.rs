//! Where a line came from, kept so cheaply that every line can have it.
//!
//! No expansion is stored as text. A call is recorded only once a line comes out of it, and the
//! chain of calls becomes part of [`Sources`] only when a diagnostic is to show it.

use std::cell::RefCell;
use std::collections::HashMap;

use tenon_source::{Sources, Span, Text};

use crate::{Name, Names};

/// A line as it was written, and the macro call that was being expanded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The offset at which the line starts, as in a [`Span`]. It is 0 for a built-in line.
    pub line: u32,
    /// 0 outside any macro, and else a number that only [`Origins`] understands.
    pub call: u32,
}

impl Origin {
    /// The start of the line as it stands in its file.
    #[inline]
    pub fn start(self) -> Span {
        Span { start: self.line, end: self.line }
    }
}

#[derive(Clone, Copy)]
struct Call {
    name: Name,
    from: Origin,
}

/// The macro calls that lines came out of. Lines of a built-in or `.nolist` macro count as its call.
#[derive(Default)]
pub struct Origins {
    calls: Vec<Call>,
    spans: RefCell<HashMap<Origin, Span, foldhash::fast::FixedState>>,
}

impl Origins {
    /// Records a call, and gives its number for [`Origin::call`].
    #[inline]
    pub(crate) fn record(&mut self, name: Name, from: Origin) -> u32 {
        self.calls.push(Call { name, from });
        self.calls.len() as u32
    }

    /// The line as it stands in its file, which for a macro is in the macro's body.
    pub fn written(origin: Origin, sources: &Sources) -> Span {
        let at = origin.start();
        let Some(file) = sources.file(at) else { return Span::default() };
        let start = file.range(at).start;
        let length = tenon_source::lines(&file.text[start..]).next().map_or(0, |line| line.end);
        file.span(start..start + length)
    }

    /// The calls that led to a line, innermost first: each macro's name, and the line of its call.
    pub fn calls(&self, mut origin: Origin) -> impl Iterator<Item = (Name, Origin)> {
        std::iter::from_fn(move || {
            let call = self.calls.get((origin.call as usize).checked_sub(1)?)?;
            origin = call.from;
            Some((call.name, call.from))
        })
    }

    /// The span for a diagnostic, which then shows the line and its chain of calls. This adds to
    /// `sources`, so it is not for every line.
    pub fn span(&self, origin: Origin, names: &Names, sources: &mut Sources) -> Span {
        let mut spans = self.spans.borrow_mut();
        let mut chain = vec![];
        let mut outer = origin;
        for (name, from) in self.calls(origin) {
            if spans.contains_key(&outer) {
                break;
            }
            chain.push((outer, name));
            outer = from;
        }
        let mut span = spans.get(&outer).copied().unwrap_or_else(|| {
            let line = Origins::written(outer, sources);
            statement(line, sources.text(line))
        });
        for (inner, name) in chain.into_iter().rev() {
            let body = Origins::written(inner, sources);
            let text = Text::exact(sources.text(body).to_vec());
            let expansion = tenon_source::Origin::Expansion { call: span, body };
            if let Ok(file) = sources.add(tenon_source::shown(names.text(name)), text, expansion) {
                span = statement(file.span(0..file.text.len()), &file.text);
            }
            spans.insert(inner, span);
        }
        span
    }

    /// Narrows the span of a line to the first place where `word` stands in it, if it does.
    pub fn narrow(line: Span, word: &[u8], sources: &Sources) -> Span {
        let text = sources.text(line);
        let is_apart =
            |at: usize| text.get(at).is_none_or(|b| !b.is_ascii_alphanumeric() && *b != b'_');
        memchr::memmem::find_iter(text, word)
            .find(|&at| is_apart(at.wrapping_sub(1)) && is_apart(at + word.len()))
            .map_or(line, |at| {
                let start = line.start + at as u32;
                Span { start, end: start + word.len() as u32 }
            })
    }
}

/// The part of a line that is neither white space nor a comment.
fn statement(line: Span, text: &[u8]) -> Span {
    let mut open_quote = None;
    let comment = text.iter().position(|&byte| {
        match open_quote {
            None if matches!(byte, b'\'' | b'"' | b'`') => open_quote = Some(byte),
            Some(mark) if mark == byte => open_quote = None,
            _ => {}
        }
        byte == b';' && open_quote.is_none()
    });
    let code = text[..comment.unwrap_or(text.len())].trim_ascii_end();
    let indent = code.len() - code.trim_ascii_start().len();
    Span { start: line.start + indent as u32, end: line.start + code.len() as u32 }
}
