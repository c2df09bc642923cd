//! Cuts one line into tokens.
//!
//! NASM has two scanners, and so this one has two dialects. To the preprocessor `%` starts many
//! things, and `1.nolist` is a number and a name. To the assembler `%` is an operator and `1.` a float.

use std::ops::Range;

use crate::token::Kinds;
use crate::{Kind, Names, Token};

/// Appends the tokens of one line as the assembler reads it: no macros, and `;` ends it.
pub fn lex(text: &[u8], names: &mut Names, tokens: &mut Vec<Token>) {
    Lexer::<false> { text, names, flaw: None }.run(tokens);
}

/// Appends the tokens of one line as the preprocessor reads it.
pub(crate) fn lex_macros(text: &[u8], names: &mut Names, tokens: &mut Vec<Token>) -> Lexed {
    let mut lexer = Lexer::<true> { text, names, flaw: None };
    Lexed { kinds: lexer.run(tokens), flaw: lexer.flaw }
}

/// Appends the tokens of one line as the preprocessor reads it, each with its place. Gives the
/// start of the comment, or else the end of the line.
pub fn lex_placed(
    text: &[u8],
    names: &mut Names,
    tokens: &mut Vec<(Token, Range<usize>)>,
) -> usize {
    let (mut lexer, mut at) = (Lexer::<true> { text, names, flaw: None }, 0);
    while let Some(&first) = text.get(at) {
        match FIRSTS[first as usize] {
            _ if has(first, SPACE) => at += 1,
            First::Comment => break,
            _ => {
                let (token, end) = lexer.token(at);
                tokens.push((token, at..end));
                at = end;
            }
        }
    }
    at
}

/// The token that the text is to the preprocessor, if it is just one and starts as a name or a number.
pub(crate) fn only_token(text: &[u8], names: &mut Names) -> Option<Token> {
    text.first().filter(|&&first| has(first, IN_NAME))?;
    let (token, end) = Lexer::<true> { text, names, flaw: None }.token(0);
    (end == text.len()).then_some(token)
}

/// What a line turned out to hold.
#[derive(Default)]
pub(crate) struct Lexed {
    /// Those of its tokens, but for names, numbers and signs of one byte.
    pub kinds: Kinds,
    pub flaw: Option<Flaw>,
}

/// What is worth a warning in a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    OpenString,
    OpenBrace,
    OpenBracket,
    EmptyBraces,
}

/// What the first byte of a token says of it.
#[derive(Clone, Copy)]
enum First {
    Name,
    Digit,
    /// The byte is the whole token.
    Whole(Kind),
    Comment,
    Other,
}

static FIRSTS: [First; 256] = {
    let mut firsts = [First::Other; 256];
    let mut byte = 0;
    while byte < 256 {
        firsts[byte] = match byte as u8 {
            b'0'..=b'9' => First::Digit,
            b';' => First::Comment,
            b',' => First::Whole(Kind::Comma),
            b':' => First::Whole(Kind::Colon),
            b'(' => First::Whole(Kind::OpenParen),
            b')' => First::Whole(Kind::CloseParen),
            b'[' => First::Whole(Kind::OpenBracket),
            b']' => First::Whole(Kind::CloseBracket),
            b'{' => First::Whole(Kind::OpenBrace),
            b'}' => First::Whole(Kind::CloseBrace),
            b'+' => First::Whole(Kind::Plus),
            b'-' => First::Whole(Kind::Minus),
            b'*' => First::Whole(Kind::Star),
            b'~' => First::Whole(Kind::Tilde),
            b'?' => First::Other,
            _ if CLASSES[byte] & STARTS_NAME != 0 => First::Name,
            _ => First::Other,
        };
        byte += 1;
    }
    firsts
};

const STARTS_NAME: u8 = 1;
const IN_NAME: u8 = 2;
const SPACE: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'@' | b'?' | 0x80.. => STARTS_NAME | IN_NAME,
            b'0'..=b'9' | b'$' | b'#' | b'~' => IN_NAME,
            b' ' | b'\t' | 0x0b | 0x0c | b'\r' => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn has(byte: u8, class: u8) -> bool {
    CLASSES[byte as usize] & class != 0
}

struct Lexer<'a, const MACROS: bool> {
    text: &'a [u8],
    names: &'a mut Names,
    flaw: Option<Flaw>,
}

impl<const MACROS: bool> Lexer<'_, MACROS> {
    /// Gives [`Lexed::kinds`].
    fn run(&mut self, tokens: &mut Vec<Token>) -> Kinds {
        // For each `%[` that is open, how many plain brackets are open inside it.
        let mut brackets: Vec<u32> = Vec::new();
        let (text, mut at, mut kinds) = (self.text, 0, Kinds::NONE);
        loop {
            let start = self.skip(at, SPACE);
            let Some(&first) = text.get(start) else { break };
            let (token, end) = match FIRSTS[first as usize] {
                First::Name => self.name(start),
                First::Whole(kind) if brackets.is_empty() => (Token::of(kind), start + 1),
                First::Digit => self.number(start),
                First::Comment => break,
                First::Whole(_) | First::Other => {
                    let (token, end) = self.token(start);
                    kinds = kinds.with_that_of(token);
                    (match_bracket(token, &mut brackets), end)
                }
            };
            tokens.push(token.spaced(start > at));
            at = end;
        }
        for _ in brackets {
            self.flaw = Some(Flaw::OpenBracket);
            tokens.push(Token::of(Kind::CloseIndirect));
        }
        kinds
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn skip(&self, mut at: usize, class: u8) -> usize {
        while at < self.text.len() && has(self.text[at], class) {
            at += 1;
        }
        at
    }

    #[inline]
    fn named(&mut self, kind: Kind, start: usize, end: usize) -> (Token, usize) {
        (Token::named(kind, self.names.intern(&self.text[start..end])), end)
    }

    #[inline(always)]
    fn name(&mut self, start: usize) -> (Token, usize) {
        let end = self.skip(start + 1, IN_NAME);
        let name = self.names.intern_start(&self.text[start..], end - start);
        (Token::named(Kind::Name, name), end)
    }

    /// The token that starts at `at`, and where it ends.
    #[inline(never)]
    fn token(&mut self, at: usize) -> (Token, usize) {
        let (first, second) = (self.text[at], self.byte(at + 1));
        if has(first, STARTS_NAME) && (first != b'?' || has(second, IN_NAME)) {
            return self.name(at);
        }
        match first {
            b'0'..=b'9' => self.number(at),
            b'$' if has(second, STARTS_NAME) => {
                self.named(Kind::Escaped, at + 1, self.skip(at + 1, IN_NAME))
            }
            b'$' if second.is_ascii_digit() => self.number(at),
            b'\'' | b'"' | b'`' => match self.string_end(at) {
                Some(end) => self.named(Kind::String, at, end),
                None => {
                    self.flaw = Some(Flaw::OpenString);
                    self.named(Kind::OpenString, at, self.text.len())
                }
            },
            b'%' if MACROS => self.percent(at),
            _ => match operator(first, second, self.byte(at + 2)) {
                Some((token, length)) => (token, at + length),
                None => self.named(Kind::Other, at, at + 1),
            },
        }
    }

    fn string_end(&self, start: usize) -> Option<usize> {
        let (mark, mut at) = (self.text[start], start + 1);
        loop {
            match *self.text.get(at)? {
                byte if byte == mark => return Some(at + 1),
                b'\\' if mark == b'`' => at += 2,
                _ => at += 1,
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> (Token, usize) {
        let (mut at, mut value) = (start, 0u64);
        while self.byte(at).is_ascii_digit() && at - start < 18 {
            value = value * 10 + u64::from(self.byte(at) - b'0');
            at += 1;
        }
        let is_plain = at == start + 1 || self.text[start] != b'0';
        if is_plain && !has(self.byte(at), IN_NAME) && value <= Token::LARGEST_PLAIN {
            return (Token::with(Kind::Number, value), at);
        }
        let (kind, end) = self.number_end(start);
        // What looked like more of the number was the start of a name, as in `1.nolist`.
        if is_plain && end == at && value <= Token::LARGEST_PLAIN {
            return (Token::with(Kind::Number, value), at);
        }
        self.named(kind, start, end)
    }

    #[inline(never)]
    fn number_end(&self, start: usize) -> (Kind, usize) {
        let mut is_hex = self.text[start] == b'$';
        let (mut is_float, mut has_e) = (false, false);
        let mut at = start + 1;
        loop {
            let is_signed = matches!(self.byte(at + 1), b'+' | b'-');
            match self.byte(at).to_ascii_lowercase() {
                b'e' if !is_hex && !is_signed => has_e = true,
                letter @ (b'e' | b'p') if letter == b'p' || !is_hex => {
                    is_float = true;
                    at += if is_signed { 1 } else { 0 };
                }
                b'h' | b'x' => is_hex = true,
                b'.' if !MACROS || self.starts_fraction(at + 1, is_hex) => is_float = true,
                b'0'..=b'9' | b'a'..=b'z' | b'_' => {}
                _ => break,
            }
            at += 1;
        }
        (if is_float || (has_e && !is_hex) { Kind::Float } else { Kind::Number }, at)
    }

    fn starts_fraction(&self, at: usize, is_hex: bool) -> bool {
        let next = self.text[at..].iter().find(|&&byte| byte != b'_');
        next.is_some_and(|byte| match byte.to_ascii_lowercase() {
            b'0'..=b'9' | b'e' | b'p' => true,
            byte => is_hex && byte.is_ascii_hexdigit(),
        })
    }

    /// One of the preprocessor's own tokens, or the operator `%` or `%%`.
    fn percent(&mut self, at: usize) -> (Token, usize) {
        let start = at + 1;
        let digits = |from: usize| {
            from + self.text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()
        };
        let end = match (self.byte(start), self.byte(start + 1)) {
            (b'0'..=b'9', _) | (b'+' | b'-', b'0'..=b'9') => digits(start + 1),
            (b'{', _) => return self.braced(start + 1),
            (b'[', _) => return (Token::of(Kind::OpenIndirect), start + 1),
            (b'*', b'?') if self.byte(start + 2) == b'?' => start + 3,
            (b'?' | b'*', b'?') => start + 2,
            (b'+' | b'?' | b',', _) => start + 1,
            (b'!', b'\'' | b'"' | b'`') => self.string_end(start + 1).unwrap_or(self.text.len()),
            (b'!' | b'%', _) => self.skip(start + 1, IN_NAME),
            _ => self.skip(start, IN_NAME),
        };
        (percent_token(&self.text[start..end], self.names), end)
    }

    /// `%{...}` is whatever `%...` would be if it could run so far.
    fn braced(&mut self, start: usize) -> (Token, usize) {
        let (mut at, mut depth) = (start, 1);
        while at < self.text.len() {
            match self.text[at] {
                b'{' => depth += 1,
                b'}' if depth == 1 => break,
                b'}' => depth -= 1,
                b'\'' | b'"' | b'`' => at = self.string_end(at).unwrap_or(self.text.len()) - 1,
                _ => {}
            }
            at += 1;
        }
        if at == self.text.len() {
            self.flaw = Some(Flaw::OpenBrace);
        } else if at == start {
            self.flaw = Some(Flaw::EmptyBraces);
        }
        (percent_token(&self.text[start..at], self.names), self.text.len().min(at + 1))
    }
}

fn match_bracket(token: Token, brackets: &mut Vec<u32>) -> Token {
    match (token.kind(), brackets.last_mut()) {
        (Kind::OpenIndirect, _) => brackets.push(0),
        (Kind::OpenBracket, Some(open)) => *open += 1,
        (Kind::CloseBracket, Some(0)) => {
            brackets.pop();
            return Token::of(Kind::CloseIndirect);
        }
        (Kind::CloseBracket, Some(open)) => *open -= 1,
        _ => {}
    }
    token
}

/// The token that is `%` and then `text`.
fn percent_token(text: &[u8], names: &mut Names) -> Token {
    let mut named = |kind, text: &[u8]| Token::named(kind, names.intern(text));
    match text {
        b"" => Token::of(Kind::Percent),
        b"%" => Token::of(Kind::PercentPercent),
        b"+" => Token::of(Kind::Paste),
        b"," => Token::of(Kind::CommaIfMore),
        b"?" => Token::of(Kind::CalledAs),
        b"??" => Token::of(Kind::DefinedAs),
        b"*?" => Token::of(Kind::SingleCalledAs),
        b"*??" => Token::of(Kind::SingleDefinedAs),
        b"0" => Token::of(Kind::ParameterCount),
        b"00" => Token::with(Kind::Parameter, 0),
        [b'1'..=b'9', ..] if text.len() < 10 && text.iter().all(u8::is_ascii_digit) => {
            let number = text.iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
            Token::with(Kind::Parameter, number)
        }
        [b'0'..=b'9' | b'+' | b'-' | b':', ..] => named(Kind::ParameterForm, text),
        [b'%', name @ ..] => named(Kind::MacroLocal, name),
        [b'!', name @ ..] if !name.is_empty() => named(Kind::Environment, name),
        [b'$', name @ ..] if !name.is_empty() => {
            let outward = name.iter().take(u16::MAX.into()).take_while(|&&b| b == b'$').count();
            let name = names.intern(&name[outward..]);
            Token::with(Kind::ContextLocal, name.index() as u64 | (outward as u64) << 32)
        }
        _ => named(Kind::Directive, text),
    }
}

/// The operator that starts with these bytes, and its length.
#[inline]
fn operator(first: u8, second: u8, third: u8) -> Option<(Token, usize)> {
    use Kind::*;
    let kind = match (first, second, third) {
        _ if let First::Whole(kind) = FIRSTS[first as usize] => kind,
        (b'?', ..) => Question,
        (b'$', b'$', _) => Base,
        (b'$', ..) => Here,
        (b'/', b'/', _) => SlashSlash,
        (b'/', ..) => Slash,
        (b'%', b'%', _) => PercentPercent,
        (b'%', ..) => Percent,
        (b'&', b'&', _) => AndAnd,
        (b'&', ..) => And,
        (b'|', b'|', _) => OrOr,
        (b'|', ..) => Or,
        (b'^', b'^', _) => XorXor,
        (b'^', ..) => Xor,
        (b'!', b'=', _) => NotEqual,
        (b'!', ..) => Bang,
        (b'=', b'=', _) => return Some((Token::of(Equal).spelled(), 2)),
        (b'=', ..) => Equal,
        (b'<', b'<', b'<') => return Some((Token::of(ShiftLeft).spelled(), 3)),
        (b'<', b'<', _) => ShiftLeft,
        (b'<', b'=', b'>') => Compare,
        (b'<', b'=', _) => LessEqual,
        (b'<', b'>', _) => return Some((Token::of(NotEqual).spelled(), 2)),
        (b'<', ..) => Less,
        (b'>', b'>', b'>') => ShiftRightSigned,
        (b'>', b'>', _) => ShiftRight,
        (b'>', b'=', _) => GreaterEqual,
        (b'>', ..) => Greater,
        _ => return None,
    };
    Some((Token::of(kind), kind.text().len()))
}
