//! The built-in functions, such as `%eval()`, and the macros whose value the host knows.

use tenon_source::Diagnostic;

use super::directive::{Question, Test};
use super::parentheses::Argument;
use super::singles::Parameter;
use super::{Engine, List, MAX_LINE, Result};
use crate::lexer::lex_macros;
use crate::{Host, Kind, Token, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Abs,
    Cond,
    Count,
    Eval,
    Is(Test),
    Num,
    Sel,
    Str,
    StrCat,
    StrLen,
    SubStr,
    Tok,
    File,
    Line,
    Bits,
    Pointer,
    Pass,
    PosixTime,
    Clock { is_date: bool, is_utc: bool, is_number: bool },
}

const PLAIN: Parameter = Parameter {
    is_evaluated: false,
    is_quoted: false,
    keeps_string: false,
    is_verbatim: false,
    is_greedy: false,
    is_optional: false,
    repeats: false,
};
const NUMBER: Parameter = Parameter { is_evaluated: true, ..PLAIN };
const OPTIONAL_NUMBER: Parameter = Parameter { is_optional: true, ..NUMBER };
const STRING: Parameter = Parameter { is_quoted: true, keeps_string: true, ..PLAIN };

impl Function {
    /// The function whose name, in lower case and without its `%`, this is.
    pub fn named(name: &[u8]) -> Option<Function> {
        Some(match name {
            b"abs" => Function::Abs,
            b"cond" => Function::Cond,
            b"count" => Function::Count,
            b"eval" => Function::Eval,
            b"num" => Function::Num,
            b"sel" => Function::Sel,
            b"str" => Function::Str,
            b"strcat" => Function::StrCat,
            b"strlen" => Function::StrLen,
            b"substr" => Function::SubStr,
            b"tok" => Function::Tok,
            _ => {
                let test = Test::named(name.strip_prefix(b"is")?);
                return (test.question != Question::Unknown).then_some(Function::Is(test));
            }
        })
    }

    pub fn parameters(self) -> &'static [Parameter] {
        match self {
            Function::Abs => &[NUMBER],
            Function::Cond => &[NUMBER, PLAIN, Parameter { is_optional: true, ..PLAIN }],
            Function::Count => &[Parameter { repeats: true, ..PLAIN }],
            Function::Eval => &[Parameter { repeats: true, ..NUMBER }],
            Function::Is(_) => &[Parameter { is_greedy: true, ..PLAIN }],
            Function::Num => &[NUMBER, OPTIONAL_NUMBER, OPTIONAL_NUMBER],
            Function::Sel => &[NUMBER, Parameter { repeats: true, ..PLAIN }],
            Function::Str => &[Parameter { is_greedy: true, is_quoted: true, ..PLAIN }],
            Function::StrCat => &[Parameter { repeats: true, ..STRING }],
            Function::StrLen | Function::Tok => &[STRING],
            Function::SubStr => &[STRING, NUMBER, OPTIONAL_NUMBER],
            _ => &[],
        }
    }
}

impl Engine {
    /// The body that a function has for these arguments, which are evaluated or quoted already.
    pub(super) fn apply(
        &mut self,
        function: Function,
        arguments: &[Argument],
        host: &mut dyn Host,
    ) -> Result<Vec<Token>> {
        let mut lists: Vec<List> = arguments.iter().map(|a| self.pass.expansion.list(a)).collect();
        self.pass.work += 20;
        let mut number = |index: usize, default: i64| match &mut &lists[index].tokens[..] {
            [] => Ok(default),
            tokens => self.value(tokens, host),
        };

        let token = match function {
            Function::Abs => {
                let value = number(0, 0)?;
                self.unsigned(value.unsigned_abs())
            }
            Function::Cond => Token::with(Kind::Slot, if number(0, 0)? != 0 { 1 } else { 2 }),
            Function::Sel => match number(0, 0)? {
                index if (1..lists.len() as i64).contains(&index) => {
                    return self.selected(&mut lists[index as usize], index, host);
                }
                index => {
                    let warning = Diagnostic::warning(format!("%sel has no argument {index}"));
                    self.warn("pp-sel-range", warning, host);
                    return Ok(Vec::new());
                }
            },
            Function::Count => self.unsigned(lists.len() as u64),
            Function::Eval | Function::Str => {
                let lists: Vec<_> = lists.into_iter().map(|list| list.tokens).collect();
                return Ok(lists.join(&Token::of(Kind::Comma)));
            }
            Function::Is(test) => {
                let passes = self.passes(test, &mut lists[0], 0, host)?;
                self.unsigned(if passes { 1 } else { 0 })
            }
            Function::Num => {
                let digits = digits(number(0, 0)? as u64, number(1, -1)?, number(2, 10)?)?;
                self.string(&digits)?
            }
            Function::SubStr => {
                let (start, count) = (number(1, 0)?, number(2, -1)?);
                let bytes = self.contents(&lists[0].tokens)?;
                self.string(substring(&bytes, start, count))?
            }
            Function::StrCat => {
                let bytes = self.concatenation(lists.iter().flat_map(|list| &list.tokens))?;
                self.string(&bytes)?
            }
            Function::StrLen => {
                let length = self.contents(&lists[0].tokens)?.len();
                self.unsigned(length as u64)
            }
            Function::Tok => {
                let bytes = self.contents(&lists[0].tokens)?;
                return self.tokens_of(&bytes);
            }
            _ => return self.fact(function, host),
        };
        Ok(vec![token])
    }

    /// NASM 2.16.01 evaluates what `%sel` picks, and refuses what has no value. Its manual has that
    /// passed on as it is.
    fn selected(
        &mut self,
        argument: &mut List,
        index: i64,
        host: &mut dyn Host,
    ) -> Result<Vec<Token>> {
        self.expand(argument, 0, host)?;
        let (mut rest, mut body) = (&argument.tokens[..], Vec::new());
        match self.value(&mut rest, host) {
            Ok(value) if rest.is_empty() => self.push_number(value, &mut body),
            _ => body.push(Token::with(Kind::Slot, index as u64)),
        }
        Ok(body)
    }

    /// What one of the macros that have no fixed value stands for now.
    fn fact(&mut self, function: Function, host: &mut dyn Host) -> Result<Vec<Token>> {
        let text = match function {
            Function::File | Function::Line => {
                let (file, line) =
                    host.sources().line_of(self.origin().start()).unwrap_or_default();
                if function == Function::File {
                    quote(file.as_bytes())
                } else {
                    line.to_string().into()
                }
            }
            Function::Bits => host.bits().to_string().into(),
            Function::Pointer => match host.bits() {
                16 => "word".into(),
                32 => "dword".into(),
                _ => "qword".into(),
            },
            Function::Pass => host.pass().to_string().into(),
            Function::Clock { is_date, is_utc, is_number } => {
                let (utc, ahead) = *self.now.get_or_insert_with(|| host.now());
                clock(if is_utc { utc } else { utc + ahead }, is_date, is_number).into()
            }
            _ => self.now.get_or_insert_with(|| host.now()).0.to_string().into(),
        };
        self.tokens_of(&text)
    }

    pub(super) fn string(&mut self, bytes: &[u8]) -> Result<Token> {
        self.count_text(bytes.len())?;
        self.pass.work += 20;
        Ok(Token::named(Kind::String, self.names.intern(&quote(bytes))))
    }

    pub(super) fn tokens_of(&mut self, text: &[u8]) -> Result<Vec<Token>> {
        self.count_text(text.len())?;
        let mut tokens = Vec::new();
        lex_macros(text, &mut self.names, &mut tokens);
        Ok(tokens)
    }

    /// The text of `list` from the token at `from` on, with environment variables put in.
    pub(super) fn spell(
        &mut self,
        list: &List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for (index, &token) in list.tokens[from..].iter().enumerate() {
            if index > 0 && token.is_spaced() {
                text.push(b' ');
            }
            let token =
                if token.is(Kind::Environment) { self.environment(token, host)? } else { token };
            self.names.spell_one(token, &mut text);
            if text.len() > 16 * MAX_LINE {
                self.count_text(text.len())?;
            }
        }
        self.pass.work += text.len() as u64;
        text.extend(list.ends_spaced.then_some(b' '));
        Ok(text)
    }
}

/// `count` bytes from the `start`th, the first being 1. A count of -1 is all the rest, -2 one fewer.
pub fn substring(bytes: &[u8], start: i64, count: i64) -> &[u8] {
    let length = bytes.len() as i64;
    let start = (start.max(1) - 1).min(length);
    let end = if count < 0 { length + 1 + count } else { start.saturating_add(count) };
    &bytes[start as usize..end.clamp(start, length) as usize]
}

/// Exactly `width` digits of a number or, if that is not positive, at least `-width`.
fn digits(mut value: u64, width: i64, base: i64) -> Result<Vec<u8>> {
    const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_";
    if !(2..=64).contains(&base) {
        return Err(Diagnostic::error(format!("%num takes a base from 2 to 64, not {base}")));
    }
    if width.unsigned_abs() > 253 {
        return Err(Diagnostic::error(format!("%num gives at most 253 digits, not {width}")));
    }
    let mut digits = Vec::new();
    while digits.len() < width.unsigned_abs() as usize || (width <= 0 && value != 0) {
        digits.push(DIGITS[(value % base as u64) as usize]);
        value /= base as u64;
    }
    digits.reverse();
    Ok(digits)
}

/// The date or the time of day, as `"2010-01-31"` and `"23:59:00"` or as `20100131` and `235900`.
fn clock(seconds: i64, is_date: bool, is_number: bool) -> String {
    let time = seconds.rem_euclid(86_400);
    let ([first, second, third], mark) = match is_date {
        true => (date(seconds.div_euclid(86_400)), '-'),
        false => ([time / 3600, time / 60 % 60, time % 60], ':'),
    };
    match is_number {
        true => format!("{first:02}{second:02}{third:02}"),
        false => format!("\"{first:02}{mark}{second:02}{mark}{third:02}\""),
    }
}

/// The year, month and day that is so many days after the start of 1970.
fn date(days: i64) -> [i64; 3] {
    // The calendar repeats every 400 years.
    let (mut year, mut days) = (1970 + 400 * days.div_euclid(146_097), days.rem_euclid(146_097));
    loop {
        let february = if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) { 29 } else { 28 };
        for (month, length) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            if days < length {
                return [year, month, days + 1];
            }
            days -= length;
        }
        year += 1;
    }
}
