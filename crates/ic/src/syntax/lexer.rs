//! The tokens. A malformed number or string is still one token, so that the parser reads on, and
//! [`Faults`] says what is wrong with it.

use logos::{Lexer, Logos};
use tenon_source::{Diagnostic, SourceFile, Span, shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false, extras = u8, skip r"[ \t\r\n]+")]
#[rustfmt::skip]
pub enum TokenKind {
    #[token("class")] Class,
    #[token("extends")] Extends,
    #[token("static")] Static,
    #[token("void")] Void,
    #[token("int")] Int,
    #[token("boolean")] Boolean,
    #[token("string")] String,
    #[token("return")] Return,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("while")] While,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("this")] This,
    #[token("new")] New,
    #[token("length")] Length,
    #[token("true")] True,
    #[token("false")] False,
    #[token("null")] Null,

    #[regex("[a-z][A-Za-z0-9_]*", priority = 1)] Name,
    #[regex("[A-Z][A-Za-z0-9_]*")] ClassName,
    #[regex("[0-9][A-Za-z0-9_]*")] Integer,
    #[token("\"", string)] Quote,
    #[token("//", line_comment)] #[token("/*", block_comment)] Comment,

    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("<")] Less,
    #[token("<=")] LessOrEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterOrEqual,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("&&")] And,
    #[token("||")] Or,
    #[token("!")] Not,
    #[token("=")] Assign,
    #[token(".")] Dot,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token("(")] OpenParenthesis,
    #[token(")")] CloseParenthesis,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,

    /// What is no token of IC, or a comment that is not closed.
    #[regex("_[A-Za-z0-9_]*")] #[regex(b"[\x80-\xFF]+")] Stray,
    /// Made up for the parser, where a `}` should have come. It is never among the [`Tokens`].
    MissingBrace,
}

impl TokenKind {
    pub fn is_keyword(self) -> bool {
        self as u8 <= TokenKind::Null as u8
    }

    fn can_end_expression(self) -> bool {
        use TokenKind::*;
        let is_word = matches!(self, Name | This | Length | True | False | Null);
        is_word || matches!(self, Integer | Quote | CloseParenthesis | CloseBracket)
    }
}

/// Every token of a file, with its comments and whatever is malformed.
#[derive(Clone)]
pub struct Tokens<'a> {
    file: &'a SourceFile,
    lexer: Lexer<'a, TokenKind>,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a SourceFile) -> Tokens<'a> {
        // Line feeds end lines, unless the file was saved with none.
        let line_end = if file.text.contains(&b'\n') { b'\n' } else { b'\r' };
        file.count_lines_by(line_end);
        Tokens { file, lexer: TokenKind::lexer_with_extras(&file.text, line_end) }
    }

    pub fn without_comments(self) -> impl Iterator<Item = Token> + Clone {
        self.filter(|token| token.kind != TokenKind::Comment)
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        let kind = self.lexer.next()?.unwrap_or(TokenKind::Stray);
        Some(Token { kind, span: self.file.span(self.lexer.span()) })
    }
}

fn line_comment(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    lexer.bump(memchr::memchr(lexer.extras, rest).unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<TokenKind>) -> bool {
    let rest = lexer.remainder();
    let end = memchr::memmem::find(rest, b"*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    end.is_some()
}

/// Reads to the closing quote, or else to the end of the line.
fn string(lexer: &mut Lexer<TokenKind>) {
    loop {
        match lexer.remainder() {
            [] | [b'\n' | b'\r', ..] => return,
            [b'"', ..] => return lexer.bump(1),
            [b'\\', b'"' | b'\\', ..] => lexer.bump(2),
            _ => lexer.bump(1),
        }
    }
}

/// Finds the lexical errors. It has to be shown every token but the comments, in order.
#[derive(Default)]
pub(super) struct Faults {
    last: Option<TokenKind>,
    is_after_unary_minus: bool,
}

impl Faults {
    #[inline]
    pub fn of(&mut self, file: &SourceFile, Token { kind, span }: Token) -> Option<Diagnostic> {
        let text = || &file.text[file.range(span)];
        let error = match kind {
            TokenKind::Integer => integer_fault(text(), self.is_after_unary_minus),
            TokenKind::Quote => unescape(text()).err(),
            TokenKind::Stray => Some(stray(text())),
            _ => None,
        };
        let last = self.last.replace(kind);
        self.is_after_unary_minus =
            kind == TokenKind::Minus && last.is_some_and(|last| !last.can_end_expression());
        Some(error?.at(span))
    }
}

fn integer_fault(text: &[u8], is_negated: bool) -> Option<Diagnostic> {
    if !text.iter().all(u8::is_ascii_digit) {
        let error = Diagnostic::error(format!("`{}` is neither a number nor a name", shown(text)));
        return Some(error.help("a number is decimal digits, and a name starts with a letter"));
    }
    if text[0] == b'0' && text.iter().any(|&digit| digit != b'0') {
        let error = Diagnostic::error(format!("the number {} starts with 0", shown(text)));
        return Some(error.help("leave out the leading zeros: IC has no octal numbers"));
    }
    (integer(text) > i32::MAX as u32 + u32::from(is_negated)).then(|| {
        Diagnostic::error(format!("the number {} is too large for an int", shown(text)))
            .help("an int is from -2147483648 to 2147483647")
    })
}

/// The value of decimal digits, or the largest there is.
pub(super) fn integer(digits: &[u8]) -> u32 {
    let digits = digits.iter().map(|digit| u32::from(digit - b'0'));
    digits.fold(0, |value, digit| value.saturating_mul(10).saturating_add(digit))
}

/// The bytes that a string literal stands for.
pub(crate) fn unescape(literal: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let mut value = Vec::with_capacity(literal.len());
    let mut bytes = literal[1..].iter().copied();
    while let Some(byte) = bytes.next() {
        value.push(match byte {
            b'"' => return Ok(value),
            b'\\' => match bytes.next() {
                Some(b'n') => b'\n',
                Some(b't') => b'\t',
                Some(same @ (b'"' | b'\\')) => same,
                Some(other) => {
                    let message = format!("unknown escape `\\{}`", other.escape_ascii());
                    return Err(Diagnostic::error(message).help(r#"there are \n, \t, \" and \\"#));
                }
                None => break,
            },
            b' '..=b'~' => byte,
            b'\t' => return Err(Diagnostic::error("a string may not hold a tab").help(r"write \t")),
            _ => {
                let message = format!("a string may not hold the byte {byte:#04x}");
                let help = "only printable ASCII is allowed; Library.atos makes any other string";
                return Err(Diagnostic::error(message).help(help));
            }
        });
    }
    Err(Diagnostic::error("this string is not closed on its line").help(r#"end it with `"`"#))
}

fn stray(text: &[u8]) -> Diagnostic {
    let help = match text {
        [b'/', b'*', ..] => {
            return Diagnostic::error("this comment is never closed").help("end it with `*/`");
        }
        [b'_', ..] => {
            return Diagnostic::error(format!("`{}` does not start with a letter", shown(text)));
        }
        [b'&', ..] => "write `&&`: IC has no operators on bits",
        [b'|', ..] => "write `||`: IC has no operators on bits",
        [b'^' | b'~', ..] => "IC has no operators on bits",
        [b'\'', ..] => "IC has no characters: write a string in double quotes, or a number",
        [b'?' | b':', ..] => "IC has no `?:`, labels or `switch`: write an `if`",
        [b'#', ..] => "a comment starts with `//` or `/*`",
        _ => "it may stand only in a comment, or in a string if it is printable ASCII",
    };
    let first = text.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let what = match first.filter(|first| !first.is_control()) {
        Some(first) if first.is_ascii() => format!("the character `{first}`"),
        Some(first) => format!("the character U+{:04X}", u32::from(first)),
        None => format!("the byte {:#04x}", text[0]),
    };
    Diagnostic::error(format!("{what} is not part of IC")).help(help)
}
