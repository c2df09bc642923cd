//! Cuts a script into words, and drops the blanks and comments between them.

use tenon_source::{Diagnostic, SourceFile, Span};

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// Without its quotes, if it has any.
    pub text: String,
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    Quoted,
    /// `,`, `;` or `!`
    End,
    Open,
    Close,
}

pub(super) fn words(file: &SourceFile) -> Result<Vec<Word>, Diagnostic> {
    let (text, mut words, mut at) = (&*file.text, Vec::new(), 0);
    while at < text.len() {
        let rest = &text[at..];
        let unclosed = |what| {
            Diagnostic::error(format!("this {what} is never closed")).at(file.span(at..at + 1))
        };
        let line = || rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        let (length, kind) = match rest {
            [b'/', b'/', ..] => (line().count(), None),
            [b'/', b'*', body @ ..] => (
                body.windows(2)
                    .position(|pair| pair == b"*/")
                    .ok_or_else(|| unclosed("comment"))?
                    + 4,
                None,
            ),
            [b'"', ..] => {
                let length = line()
                    .skip(1)
                    .position(|&byte| byte == b'"')
                    .ok_or_else(|| unclosed("text"))?;
                (length + 2, Some(Kind::Quoted))
            }
            [b',' | b';' | b'!', ..] => (1, Some(Kind::End)),
            [b'{', ..] => (1, Some(Kind::Open)),
            [b'}', ..] => (1, Some(Kind::Close)),
            // A no-break space comes with text that was copied from a web page.
            [0xC2, 0xA0, ..] => (2, None),
            [..=b' ', ..] => (1, None),
            _ => (
                (1..rest.len()).find(|&end| ends_word(&rest[end..])).unwrap_or(rest.len()),
                Some(Kind::Plain),
            ),
        };
        if let Some(kind) = kind {
            let quotes = usize::from(kind == Kind::Quoted);
            let text = String::from_utf8_lossy(&rest[quotes..length - quotes]).into_owned();
            words.push(Word { text, kind, span: file.span(at..at + length) });
        }
        at += length;
    }
    Ok(words)
}

fn ends_word(rest: &[u8]) -> bool {
    matches!(
        rest,
        [..=b' ' | b',' | b';' | b'!' | b'{' | b'}' | b'"', ..]
            | [b'/', b'/' | b'*', ..]
            | [0xC2, 0xA0, ..]
    )
}

impl Word {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span)
    }

    /// The bytes of a quoted text, in which a backslash starts an escape.
    pub fn bytes(&self) -> Result<Vec<u8>, Diagnostic> {
        let wrong = || {
            self.error("this text has an unknown escape")
                .help(r#"there are \n \r \t \0 \\ and \xHH, and a quote is \x22"#)
        };
        let (mut rest, mut bytes) = (self.text.as_bytes(), Vec::new());
        while let [first, ..] = rest {
            let (byte, length) = match rest {
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'0', ..] => (0, 2),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', b'x', high, low, ..] => {
                    let digit = |byte: &u8| char::from(*byte).to_digit(16).ok_or_else(wrong);
                    ((digit(high)? << 4 | digit(low)?) as u8, 4)
                }
                [b'\\', ..] => return Err(wrong()),
                _ => (*first, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        Ok(bytes)
    }
}

/// A value in the form that places take: `%D-5`, `%XFFFB` and `%B101` become plain numbers.
pub(super) fn plain_value(text: &str) -> String {
    let unsigned = |digits, radix| u64::from_str_radix(digits, radix).ok().map(|n| n.to_string());
    let plain = text.split_at_checked(2).and_then(|(style, digits)| match style {
        "%D" | "%d" => Some(digits.to_owned()),
        "%X" | "%x" => unsigned(digits, 16),
        "%B" | "%b" => unsigned(digits, 2),
        _ => None,
    });
    plain.unwrap_or_else(|| text.to_owned())
}
