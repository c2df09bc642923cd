//! Finds the lines that are the macro processor's own, and leaves all others unread.

use std::ops::Range;

use tenon_source::{Diagnostic, SourceFile, Span, shown};

use crate::asm::cursor::{Cursor, Word};
use crate::asm::fields::{NO_LABEL, skip_line_number};
use crate::asm::keyword::Keyword;

/// A statement that steers the macro processor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::asm) enum Control {
    Macro,
    Mend,
    Set,
    If,
    Else,
    EndIf,
    While,
    EndWhile,
}

impl Control {
    pub const NAMED: [(&str, Control); 8] = [
        ("MACRO", Control::Macro),
        ("MEND", Control::Mend),
        ("SET", Control::Set),
        ("IF", Control::If),
        ("ELSE", Control::Else),
        ("ENDIF", Control::EndIf),
        ("WHILE", Control::While),
        ("ENDW", Control::EndWhile),
    ];

    pub fn find(word: &[u8]) -> Option<Control> {
        let is_it = |(name, _): &&(&str, Control)| word.eq_ignore_ascii_case(name.as_bytes());
        Control::NAMED.iter().find(is_it).map(|row| row.1)
    }
}

pub(in crate::asm) struct Line<'a> {
    /// In a body it may hold `&` names.
    pub label: Option<Word<'a>>,
    /// Whether nothing but the word after it says that the label is one.
    pub is_label_doubtful: bool,
    pub operation: Word<'a>,
    /// From the operand on.
    pub rest: Cursor<'a>,
}

impl<'a> Line<'a> {
    /// The fields of a line whose operation `is_ours`. As for the assembler, the first two words
    /// are weighed together, since a label may be indented or may spell an operation.
    pub fn split(
        file: &'a SourceFile,
        range: Range<usize>,
        is_ours: impl Fn(&[u8]) -> bool,
    ) -> Option<Line<'a>> {
        let mut cursor = Cursor::new(&file.text[range.clone()], file.span(range));
        let mut is_indented = cursor.skip_blanks();
        if cursor.peek()?.is_ascii_digit() {
            skip_line_number(&mut cursor).ok()?;
            is_indented = false;
        }
        let operation = |mut cursor: Cursor<'a>| {
            let operation = cursor.word();
            let is_whole = cursor.is_at_gap() || cursor.peek() == Some(b'(');
            let rest = cursor.after_blanks();
            (is_whole && is_ours(operation.text)).then_some(Line {
                label: None,
                is_label_doubtful: false,
                operation,
                rest,
            })
        };
        let (unlabelled, starts_name) = (operation(cursor), { cursor }.word().is_name());
        let label = label_field(&mut cursor);
        let has_colon = cursor.take(b':');
        cursor.skip_blanks();
        let is_placeholder = !is_indented && NO_LABEL.contains(&label.text);
        let may_be_label = starts_name || label.text.starts_with(b"&") || is_placeholder;
        let labelled = operation(cursor).filter(|_| may_be_label).map(|line| Line {
            label: Some(label).filter(|_| !is_placeholder),
            is_label_doubtful: is_indented && !has_colon && !matches!(label.text[0], b'&' | b'$'),
            ..line
        });
        let is_mnemonic = !has_colon && Keyword::find(label.text).is_some();
        let defines = |line: &Line| Control::find(line.operation.text) == Some(Control::Macro);
        match labelled {
            Some(line) if defines(&line) && !(is_indented && is_mnemonic) => Some(line),
            _ if is_indented && (is_mnemonic || unlabelled.is_some()) => unlabelled,
            // In `J ELSE` the second word is the operand.
            Some(line) if is_mnemonic && line.rest.is_done() => unlabelled,
            Some(line) => Some(line),
            None => unlabelled.filter(|_| !starts_with_mnemonic(cursor)),
        }
    }

    /// The label, which must be a name.
    pub fn plain_label(&self) -> Result<Option<Span>, Diagnostic> {
        let Some(label) = self.label else { return Ok(None) };
        if Cursor::new(label.text, label.span).word().text == label.text {
            return Ok(Some(label.span));
        }
        Err(Diagnostic::error(format!("{} cannot be a label", shown(label.text)))
            .at(label.span)
            .help("a name is made of letters, digits, _ and $"))
    }
}

fn label_field<'a>(cursor: &mut Cursor<'a>) -> Word<'a> {
    let start = *cursor;
    while !cursor.is_at_gap() && cursor.peek() != Some(b':') {
        cursor.advance(1);
    }
    cursor.word_since(start)
}

fn starts_with_mnemonic(mut cursor: Cursor) -> bool {
    cursor.take(b'+');
    Keyword::find(cursor.word().text).is_some() && cursor.peek() != Some(b',')
}
