//! What the text of a statement says, in either syntax: where it ends, and which names it has.

use std::borrow::Cow;

use tenon_object::Piece;
use tenon_source::Sources;
use tenon_x86::Mode;

const MODES: &[(&str, Mode)] = &[
    (".code16", Mode::Bits16),
    (".code16gcc", Mode::Bits16),
    (".code32", Mode::Bits32),
    (".code64", Mode::Bits64),
];

pub(super) enum Wording<'a> {
    Gnu { mode: Mode },
    Nasm { modes: &'a [Option<Mode>] },
}

/// Words that may be symbols.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub defined: Option<Cow<'a, [u8]>>,
    pub used: Vec<Cow<'a, [u8]>>,
}

impl Wording<'_> {
    /// The statement that made a piece, and its mode if it is an instruction.
    pub fn read<'s>(
        &mut self,
        piece: &Piece,
        sources: &'s Sources,
    ) -> Option<(&'s [u8], Option<Mode>)> {
        let (text, mode) = match self {
            Wording::Gnu { mode } => {
                // The span has only the first word.
                let keyword = sources.text(piece.span);
                let row = MODES.iter().find(|row| row.0.as_bytes().eq_ignore_ascii_case(keyword));
                *mode = row.map_or(*mode, |row| row.1);
                let text = sources.text(tenon_gas::whole_statement(piece.span, sources));
                (text, (!keyword.starts_with(b".")).then_some(*mode))
            }
            Wording::Nasm { modes } => {
                let file = sources.file(piece.span)?;
                let text = nasm_statement(&file.text[file.range(piece.span).start..]);
                (text, modes.get(piece.order as usize).copied().flatten())
            }
        };
        (!text.is_empty()).then_some((text, mode))
    }
}

const NASM_QUOTES: &[u8] = b"\"'`";

pub(super) fn gnu_names<'a>(keyword: &'a [u8], source: &'a [u8]) -> Names<'a> {
    let rest = source.get(keyword.len()..).unwrap_or_default().trim_ascii_start();
    let mut words = words(rest, b"\"", b"_.%");
    let defined = match (keyword, rest.first()) {
        (_, Some(b':')) => return Names { defined: Some(keyword.into()), used: Vec::new() },
        (_, Some(b'=')) => Some(keyword),
        (b".set" | b".equ" | b".equiv" | b".eqv" | b".comm" | b".lcomm", _) => words.next(),
        _ => None,
    };
    Names { defined: defined.map(Cow::from), used: words.map(Cow::from).collect() }
}

/// A line that starts with a symbol defines it. `scope` is the label that local ones belong to.
pub(super) fn nasm_names<'a>(
    source: &'a [u8],
    scope: &mut &'a [u8],
    is_symbol: impl Fn(&[u8]) -> bool,
) -> Names<'a> {
    let words = words(source, NASM_QUOTES, b"_.$#@~?");
    let mut words = words.map(|word| word.strip_prefix(b"$").unwrap_or(word)).peekable();
    let (first, second) = (words.next().unwrap_or_default(), words.peek());
    let is_equate = second.is_some_and(|word| word.eq_ignore_ascii_case(b"equ"));
    if is_symbol(first) && !first.starts_with(b".") && !is_equate {
        *scope = first;
    }
    let full = |word: &'a [u8]| match word {
        [b'.', rest @ ..] if !rest.starts_with(b".") => [scope, word].concat().into(),
        _ => Cow::from(word),
    };
    Names { defined: Some(full(first)), used: words.map(full).collect() }
}

/// The words outside quotes. They are made of letters, digits and these `marks`.
fn words<'a>(text: &'a [u8], quotes: &'a [u8], marks: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut is_quoted = quoting(quotes);
    let is_in_name = |c: &u8| c.is_ascii_alphanumeric() || !c.is_ascii() || marks.contains(c);
    text.split(move |c| is_quoted(*c) || !is_in_name(c)).filter(|word| !word.is_empty())
}

/// The statement that `text` starts with, up to a comment or the end of the line.
fn nasm_statement(text: &[u8]) -> &[u8] {
    let mut is_quoted = quoting(NASM_QUOTES);
    let end = text.iter().position(|&c| matches!(c, b'\n' | b'\r') || (!is_quoted(c) && c == b';'));
    text[..end.unwrap_or(text.len())].trim_ascii()
}

/// Says of each byte of a text in turn whether it is within quotes.
fn quoting(quotes: &[u8]) -> impl FnMut(u8) -> bool {
    let mut open = None;
    move |c| {
        open = match open {
            Some(quote) => (c != quote).then_some(quote),
            None => quotes.contains(&c).then_some(c),
        };
        open.is_some()
    }
}
