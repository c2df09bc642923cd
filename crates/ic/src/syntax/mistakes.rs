//! Words the parser's errors, and keeps back those that only follow from an earlier one.
//!
//! People come to IC from Java and C, so most of the help names a habit of those languages.

use std::convert::Infallible;

use tenon_source::{Diagnostic, Diagnostics, SourceFile, Span, shown};

use super::{Token, TokenKind, Tokens};

pub(super) type ParseError = lalrpop_util::ParseError<u32, TokenKind, Infallible>;

/// A terminal that shows a whole phrase may come, the phrase, and the terminals that it covers.
const PHRASES: [(&str, &str, &str); 7] = [
    ("while", "a statement", "return if while break continue { int boolean string"),
    ("void", "a field or method", "static void int boolean string CLASS"),
    ("INTEGER", "an expression", ""),
    ("*", "an operator", "+ - * / % < <= > >= == != && || . [ ("),
    ("int", "a type", "int boolean string CLASS"),
    ("CLASS", "a class's name", "CLASS"),
    ("ID", "a name", "ID"),
];
const EXPRESSION_STARTS: &str = "this new true false null ID CLASS INTEGER STRING ( - !";

/// Words of other languages, and what to do without them.
const FOREIGN_WORDS: [(&str, &str); 9] = [
    ("for do", "IC's only loop is `while`"),
    ("switch case", "IC has no `switch`: write `if` and `else if`"),
    ("public private protected final abstract const", "IC's only modifier is `static`"),
    ("import package", "an IC program is one file of classes, and `Library` is built in"),
    ("char byte short long float double", "IC's only type of number is `int`"),
    ("bool", "the type is spelled `boolean`"),
    ("interface implements", "IC has no interfaces"),
    ("try catch throw throws", "IC has no exceptions"),
    ("instanceof", "IC cannot test an object's class: call a method that each class redefines"),
];

/// How far back on its line an error looks for one of the [`FOREIGN_WORDS`].
const TOKENS_LOOKED_BACK: usize = 4;

/// Each takes time in the depth of the parser's stack, whether its error is shown or not.
const MOST_RECOVERIES: usize = 300;

pub(super) struct Mistakes<'a> {
    file: &'a SourceFile,
    /// Read at the first syntax error, since a sound program has no use for them.
    tokens: Vec<Token>,
    found: Diagnostics,
    /// Where the line of the last error ends. One error a line is enough.
    quiet_until: u32,
    recoveries: usize,
    has_given_up: bool,
}

impl<'a> Mistakes<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        let (tokens, found) = Default::default();
        Mistakes { file, tokens, found, quiet_until: 0, recoveries: 0, has_given_up: false }
    }

    pub fn finish(self) -> Diagnostics {
        self.found
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up || self.found.is_full() || self.recoveries > MOST_RECOVERIES
    }

    pub fn give_up(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.has_given_up, true) {
            self.found.push(error);
        }
    }

    pub fn report(&mut self, error: Diagnostic) {
        let span = error.span().unwrap_or_default();
        if span.start > self.quiet_until && !self.has_given_up() {
            let last_line = self.file.line_index(self.file.range(span).end);
            self.quiet_until = self.file.span(self.file.line_range(last_line)).end.max(span.end);
            self.found.push(error);
        }
    }

    pub fn overlook_up_to(&mut self, offset: u32) {
        self.quiet_until = self.quiet_until.max(offset);
    }

    pub fn syntax(&mut self, error: ParseError) {
        self.recoveries += 1;
        let end = self.file.span(self.file.text.len()..self.file.text.len());
        let (start, expected) = match error {
            ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
            ParseError::UnrecognizedEof { expected, .. } => (end.start, expected),
            ParseError::ExtraToken { token: (location, ..) }
            | ParseError::InvalidToken { location } => (location, Vec::new()),
        };
        if start <= self.quiet_until {
            return;
        }
        if self.tokens.is_empty() {
            self.tokens.extend(Tokens::new(self.file).without_comments());
        }
        let index = self.tokens.partition_point(|token| token.span.start < start);
        let token = self.tokens.get(index);
        // Its `if` was most likely skipped.
        if token.is_some_and(|token| token.kind == TokenKind::Else) && self.found.has_errors() {
            return;
        }
        let expected: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();
        let found = token
            .map_or("the end of the file".into(), |token| format!("`{}`", shown(self.text(token))));
        let error = Diagnostic::error(format!("expected {}, found {found}", in_words(&expected)));
        let error = error.at(token.map_or(end, |token| token.span));
        let error = self.explain(error, index, &expected);
        self.report(error);
    }

    fn explain(&self, error: Diagnostic, index: usize, expected: &[&str]) -> Diagnostic {
        let (before, rest) = self.tokens.split_at(index);
        if let Some(help) = self.foreign_word(index).or_else(|| habit(before, rest, expected)) {
            return error.help(help);
        }
        let starts_line = |last: &&Token| {
            rest.first().is_none_or(|next| self.line(next.span) > self.line(last.span))
        };
        match before.last().filter(starts_line) {
            Some(last) if expected.contains(&";") => error.also(last.span, "add `;` after this"),
            _ if expected.contains(&"}") && (rest.is_empty() || super::starts_class(rest)) => {
                error.also(last_open_brace(before), "this brace is not closed")
            }
            _ => error,
        }
    }

    fn foreign_word(&self, index: usize) -> Option<&'static str> {
        let line = self.line(self.tokens.get(index)?.span);
        let near = &self.tokens[index.saturating_sub(TOKENS_LOOKED_BACK)..=index];
        near.iter().filter(|token| self.line(token.span) == line).find_map(|token| {
            let is_it = |word: &str| word.as_bytes() == self.text(token);
            FOREIGN_WORDS.iter().find(|(words, _)| words.split(' ').any(is_it)).map(|row| row.1)
        })
    }

    fn text(&self, token: &Token) -> &'a [u8] {
        &self.file.text[self.file.range(token.span)]
    }

    fn line(&self, span: Span) -> usize {
        self.file.line_index(self.file.range(span).start)
    }
}

/// What the writer most likely meant, from the tokens around the error.
fn habit(before: &[Token], rest: &[Token], expected: &[&str]) -> Option<&'static str> {
    use TokenKind::*;
    let back = |count: usize| before.iter().rev().nth(count).map_or(Stray, |token| token.kind);
    let (found, next) = (rest.first()?.kind, rest.get(1).map_or(Stray, |token| token.kind));
    let wants = |terminal: &str| expected.contains(&terminal);
    let is_type = |kind| matches!(kind, Int | Boolean | String | ClassName | CloseBracket);
    let is_declaring = is_type(back(1)) && back(0) == Name;
    Some(match (back(0), found, next) {
        (_, Plus, Plus) | (Plus, Plus, _) | (_, Minus, Minus) => {
            "IC has no `++` or `--`: write `i = i + 1;`"
        }
        (_, Plus | Minus | Star | Slash | Percent, Assign) => {
            "IC has no compound assignment: write `x = x + y;`"
        }
        (Length, OpenParenthesis, _) => "`length` is not a method: leave out the parentheses",
        (Length, Assign, _) => "an array's length cannot change: make a new array",
        (Integer, Dot, _) | (Dot, Integer, _) => "IC's only type of number is `int`",
        (ClassName, OpenParenthesis, _) => "IC has no constructors: write a method, and call it",
        (OpenParenthesis, ..) if back(2) == New && back(1) == ClassName => {
            "IC has no constructors, so `new` takes no arguments"
        }
        (OpenParenthesis, Int | Boolean | String, CloseParenthesis) if wants("INTEGER") => {
            "IC has no casts"
        }
        (ClassName, CloseParenthesis, _) if wants(".") => "IC has no casts",
        (Name, ..) if back(1) == Dot && back(2) == ClassName => {
            "a class has no static fields, so only a call may follow its name"
        }
        (_, Semicolon | Assign, _) if is_declaring && back(2) == Static => {
            "IC has no static fields"
        }
        (_, Assign, _) if is_declaring && wants(",") && wants(";") => {
            "a field has no initialiser: it starts as 0, false or null"
        }
        (_, Comma, _) if is_declaring && wants("=") => {
            "declare each local in a statement of its own"
        }
        (_, OpenBracket, CloseBracket) if is_declaring => {
            "the brackets go with the type: `int[] a`"
        }
        (_, OpenParenthesis, _) if is_declaring && wants("=") => {
            "a method cannot stand inside another: is a `}` missing above?"
        }
        (_, Static | Void, _) if wants("while") => {
            "a method cannot stand inside another: is a `}` missing above?"
        }
        (Assign, OpenBrace, _) => "IC has no array literals: write `new int[3]`, then fill it",
        (_, Assign, _) if wants("==") && wants(")") => "to compare, write `==`",
        (_, Semicolon, _) if wants("while") => "IC has no empty statement: write `{}` or nothing",
        (_, Else, _) => "this `else` follows no `if`: put the `if`'s statements in braces",
        (_, Semicolon, _) if wants(".") && !wants("*") => {
            "only an assignment or a call is a statement"
        }
        (_, Name, _) if wants("CLASS") && !wants("void") => "a class's name starts with a capital",
        (_, ClassName, _) if wants("ID") => "only a class's name starts with a capital",
        (last, ..) if found.is_keyword() && is_type(last) && wants("ID") => {
            "this word is reserved: choose another name"
        }
        _ if wants("class") => "everything stands inside a class: is there a `}` too many above?",
        _ => return None,
    })
}

fn last_open_brace(tokens: &[Token]) -> Span {
    let mut open = Vec::new();
    for token in tokens {
        match token.kind {
            TokenKind::OpenBrace => open.push(token.span),
            TokenKind::CloseBrace => drop(open.pop()),
            _ => {}
        }
    }
    open.pop().unwrap_or_default()
}

/// "`;` or an operator"
fn in_words(expected: &[&str]) -> String {
    let mut left = expected.to_vec();
    let mut phrases = Vec::new();
    for (sign, phrase, covered) in PHRASES {
        if left.contains(&sign) {
            let starts = if left.contains(&"INTEGER") { EXPRESSION_STARTS } else { "" };
            left.retain(|name| !covered.split(' ').chain(starts.split(' ')).any(|it| it == *name));
            phrases.push(phrase.to_owned());
        }
    }
    let words: Vec<String> = left.iter().map(|name| format!("`{name}`")).chain(phrases).collect();
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        Some((only, _)) => only.clone(),
        None => "the end of the file".into(),
    }
}
