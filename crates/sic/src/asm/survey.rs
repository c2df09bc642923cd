//! SIC for editors: the tokens and names of a text, in either dialect.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tenon_source::survey::{Mention, Role, Scope, Survey, TokenKind, Vocabulary, words_of};
use tenon_source::{SourceFile, lines};

use super::constant::until_quote;
use super::cursor::{Cursor, Word};
use super::fields::{self, Fields, Mnemonic};
use super::keyword::{Directive, Keyword};
use super::macros::{Control, Line};
use crate::table::{INSTRUCTIONS, Shape, register};

const MACROS: Scope = Scope::Apart(0);
const OPERATORS: &[u8] = b"+-*/%";

pub fn survey(file: &SourceFile) -> Survey {
    let (survey, macros, bodies, exports, imports) = Default::default();
    let section = Scope::Program;
    let mut surveyor =
        Surveyor { file, survey, macros, bodies, section, exports, imports, is_lower_case: true };
    lines(&file.text).for_each(|line| surveyor.line(line));
    surveyor.finish()
}

pub fn vocabulary() -> Vocabulary {
    let directives = Keyword::names().skip(INSTRUCTIONS.len());
    words_of(TokenKind::Instruction, INSTRUCTIONS.iter().map(|row| row.name))
        .chain(words_of(TokenKind::Directive, directives))
        .chain(words_of(TokenKind::Directive, Control::NAMED.map(|row| row.0)))
        .chain(words_of(TokenKind::Register, register::ALL.map(|row| row.0)))
        .collect()
}

/// What the words of an operand are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Value,
    Registers,
    /// No symbol: the name of a block or of a model.
    Plain,
    Exports,
    Imports,
    Parameters,
    /// Of IF, WHILE or SET.
    Condition,
}

/// The regions of a macro: one for its `&` names, and one for its `$` labels.
#[derive(Clone, Copy)]
struct Body {
    variables: usize,
    labels: usize,
}

struct Surveyor<'a> {
    file: &'a SourceFile,
    survey: Survey,
    macros: HashSet<&'a [u8]>,
    bodies: Vec<Body>,
    /// The names of the control section at hand. The first has the program's.
    section: Scope,
    exports: HashMap<&'a [u8], Scope>,
    imports: HashSet<(&'a [u8], Scope)>,
    is_lower_case: bool,
}

impl<'a> Surveyor<'a> {
    fn line(&mut self, range: Range<usize>) {
        let mut cursor = Cursor::new(&self.file.text[range.clone()], self.file.span(range.clone()));
        let (whole, tokens) = (cursor.after_blanks(), self.survey.tokens.len());
        let mut number = whole;
        let word = number.word();
        if word.text.first().is_some_and(u8::is_ascii_digit) {
            self.token(word, TokenKind::Number);
        }
        let is_ours = |word: &[u8]| Control::find(word).is_some() || self.macros.contains(word);
        if let Some(line) = Line::split(self.file, range.clone(), is_ours) {
            cursor = self.macro_line(line);
        } else if let Some(label) = self.computed_label(&mut cursor) {
            self.operand(&mut Cursor::new(label.text, label.span), Operand::Value);
            let fields = fields::split(&mut cursor, self.is_lower_case).unwrap_or_default();
            self.statement(fields, &mut cursor);
        } else if let Ok(fields) = fields::split(&mut cursor, self.is_lower_case) {
            if fields.label.is_none() && fields.mnemonic.is_none() {
                cursor = if self.survey.tokens.len() == tokens { whole } else { number };
            }
            self.statement(fields, &mut cursor);
        } else {
            cursor = if self.survey.tokens.len() == tokens { whole } else { number };
            while !cursor.after_blanks().is_done() {
                self.operand(&mut cursor, Operand::Value);
            }
        }
        self.survey.token(self.file.range(cursor.after_blanks().span()), TokenKind::Comment);
    }

    /// Takes a label with a `&` in it, which the assembler never sees.
    fn computed_label(&self, cursor: &mut Cursor<'a>) -> Option<Word<'a>> {
        let length = cursor.rest().iter().take_while(|&&byte| byte > b' ').count();
        let is_computed = cursor.rest()[..length].contains(&b'&') && !self.bodies.is_empty();
        if !is_computed || cursor.is_done() || cursor.rest()[0].is_ascii_digit() {
            return None;
        }
        let start = *cursor;
        cursor.advance(length);
        Some(cursor.word_since(start))
    }

    fn macro_line(&mut self, line: Line<'a>) -> Cursor<'a> {
        let Line { label, operation, mut rest, .. } = line;
        let control = Control::find(operation.text);
        match (control, label) {
            (Some(Control::Macro), _) => self.begin_macro(label, operation),
            (_, Some(label)) if label.text.contains(&b'&') => {
                self.operand(&mut Cursor::new(label.text, label.span), Operand::Condition);
            }
            (_, Some(label)) => _ = self.symbol(label, TokenKind::Label, Role::Definition),
            (_, None) => {}
        }
        match control {
            Some(_) => self.token(operation, TokenKind::Directive),
            None => _ = self.name(operation, TokenKind::Macro, Role::Call, MACROS),
        }
        match control {
            None => self.operand(&mut rest, Operand::Value),
            Some(Control::Macro) => self.operand(&mut rest, Operand::Parameters),
            Some(Control::Set | Control::If | Control::While) => {
                self.operand(&mut rest, Operand::Condition);
            }
            Some(Control::Mend) if let Some(body) = self.bodies.pop() => {
                let end = self.file.range(operation.span).end;
                self.survey.close(body.variables, end);
                self.survey.close(body.labels, end);
            }
            Some(_) => {}
        }
        rest
    }

    fn begin_macro(&mut self, name: Option<Word<'a>>, operation: Word) {
        let start = self.file.range(name.unwrap_or(operation).span).start;
        let owner = name.map(|name| {
            self.macros.insert(name.text);
            self.name(name, TokenKind::Macro, Role::Definition, MACROS);
            self.survey.mentions.len() - 1
        });
        let (variables, labels) = (self.survey.open(start, owner), self.survey.open(start, None));
        self.bodies.push(Body { variables, labels });
    }

    fn statement(&mut self, Fields { label, mnemonic, .. }: Fields<'a>, cursor: &mut Cursor<'a>) {
        use Directive::*;
        let keyword = mnemonic.and_then(|mnemonic| mnemonic.keyword);
        let directive = if let Some(Keyword::Directive(it)) = keyword { Some(it) } else { None };
        if let (Some(Section), Some(label)) = (directive, label) {
            self.begin_section(self.file.range(label.span).start);
        }
        if let Some(label) = label {
            let kind = match directive {
                Some(Equate) => TokenKind::Constant,
                Some(Data(_) | Reserve(_)) => TokenKind::Variable,
                _ => TokenKind::Label,
            };
            // A section's name is a label only if it has no other use.
            let is_section = matches!(directive, Some(Start | Section));
            let role = if is_section { Role::Declaration } else { Role::Definition };
            self.symbol(label, kind, role).is_linked = is_section;
            if is_section {
                self.exports.insert(label.text, self.section);
            }
        }
        let Some(Mnemonic { word, is_extended, .. }) = mnemonic else { return };
        let mut range = self.file.range(word.span);
        if is_extended && self.file.text[..range.start].ends_with(b"+") {
            range.start -= 1;
        }
        let (kind, operand) = match keyword {
            Some(Keyword::Instruction(row)) => (TokenKind::Instruction, operand_of(row.shape)),
            Some(Keyword::Directive(directive)) => (TokenKind::Directive, operand_after(directive)),
            None => (TokenKind::Name, Some(Operand::Value)),
        };
        self.is_lower_case =
            if keyword.is_some() { word.has_lower_case() } else { self.is_lower_case };
        self.survey.token(range, kind);
        // The entry point is a label of the first section.
        let section = self.section;
        if directive == Some(End) {
            self.section = Scope::Program;
        }
        if let Some(operand) = operand {
            self.operand(cursor, operand);
        }
        self.section = section;
    }

    fn begin_section(&mut self, start: usize) {
        if let Scope::Within(region) = self.section {
            self.survey.close(region, start);
        }
        self.section = Scope::Within(self.survey.open(start, Some(self.survey.mentions.len())));
    }

    /// Takes the operand. A comment needs no mark, so a blank ends it unless more must follow.
    fn operand(&mut self, cursor: &mut Cursor<'a>, operand: Operand) {
        let (mut depth, mut last) = (0usize, b',');
        loop {
            let ahead = cursor.after_blanks();
            let is_fraction = matches!(cursor.rest(), [b'.', b'0'..=b'9', ..]) && last == b'0';
            let has_gap = ahead.offset() > cursor.offset();
            let goes_on = depth > 0 || b",#@+-/%".contains(&last) || is_more(ahead);
            if (ahead.is_done() && !is_fraction) || (has_gap && !goes_on) {
                return;
            }
            *cursor = ahead;
            last = self.term(cursor, operand, last);
            match last {
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                // After a value this multiplies, and elsewhere it is the current address.
                b'*' if has_gap && is_more(ahead) => last = b'+',
                _ => {}
            }
        }
    }

    /// Takes one token. Gives it if it is a mark, and else `0` for a number and `a` for the rest.
    fn term(&mut self, cursor: &mut Cursor<'a>, operand: Operand, last: u8) -> u8 {
        let start = *cursor;
        if skip_quoted(cursor) {
            self.quoted(cursor.word_since(start));
            return b'a';
        }
        let is_variable = cursor.take(b'&');
        let word = cursor.word();
        if word.text.is_empty() {
            cursor.advance(usize::from(!is_variable));
            while cursor.peek().is_some_and(|byte| byte & 0xC0 == 0x80) {
                cursor.advance(1);
            }
            self.token(cursor.word_since(start), TokenKind::Operator);
            return start.rest()[0];
        }
        let is_register = register::named(word.text).is_some();
        let is_index = last == b',' && word.text.eq_ignore_ascii_case(b"X") && self.follows_comma();
        match operand {
            _ if is_variable => self.variable(cursor.word_since(start), operand),
            _ if !word.is_name() => self.token(word, TokenKind::Number),
            Operand::Plain | Operand::Condition => self.token(word, TokenKind::Keyword),
            Operand::Registers if is_register => self.token(word, TokenKind::Register),
            Operand::Value if is_index => self.token(word, TokenKind::Register),
            Operand::Exports => {
                self.exports.insert(word.text, self.section);
                self.symbol(word, TokenKind::Name, Role::Use).is_linked = true;
            }
            Operand::Imports => {
                self.imports.insert((word.text, self.section));
                self.symbol(word, TokenKind::Label, Role::Declaration).is_linked = true;
            }
            _ => _ = self.symbol(word, TokenKind::Name, Role::Use),
        }
        if word.is_name() { b'a' } else { b'0' }
    }

    fn follows_comma(&self) -> bool {
        self.survey.tokens.last().is_some_and(|last| self.file.text[last.range.clone()] == *b",")
    }

    /// In a macro, `&` names are replaced inside quotes too.
    fn quoted(&mut self, text: Word<'a>) {
        let mut cursor = Cursor::new(text.text, text.span);
        let mut start = cursor;
        while let Some(byte) = cursor.peek() {
            let before = cursor;
            cursor.advance(1);
            if byte == b'&' && !self.bodies.is_empty() && !cursor.take(b'&') {
                if cursor.word().text.is_empty() {
                    continue;
                }
                self.token(before.word_since(start), TokenKind::String);
                self.variable(cursor.word_since(before), Operand::Value);
                start = cursor;
            }
        }
        self.token(cursor.word_since(start), TokenKind::String);
    }

    fn variable(&mut self, word: Word, operand: Operand) {
        let Some(&Body { variables, .. }) = self.bodies.last() else {
            return self.token(word, TokenKind::Name);
        };
        let role =
            if operand == Operand::Parameters { Role::Definition } else { Role::Declaration };
        let is_nested = self.bodies.len() > 1;
        let mention = self.name(word, TokenKind::Parameter, role, Scope::Within(variables));
        mention.range.start += 1;
        mention.is_doubtful = is_nested;
    }

    fn symbol(&mut self, word: Word, kind: TokenKind, role: Role) -> &mut Mention {
        match self.bodies.last() {
            Some(body) if word.text.len() > 1 && word.text[0] == b'$' => {
                let mention = self.name(word, kind, role, Scope::Within(body.labels));
                mention.range.start += 1;
                mention
            }
            body => {
                let (is_in_body, scope) = (body.is_some(), self.section);
                let mention = self.name(word, kind, role, scope);
                mention.is_doubtful = is_in_body;
                mention
            }
        }
    }

    fn name(&mut self, word: Word, kind: TokenKind, role: Role, scope: Scope) -> &mut Mention {
        self.survey.name(self.file.range(word.span), kind, role, scope)
    }

    fn token(&mut self, word: Word, kind: TokenKind) {
        self.survey.token(self.file.range(word.span), kind);
    }

    /// Joins each import to the section of this file that exports it.
    fn finish(mut self) -> Survey {
        let has_one_section = self.section == Scope::Program;
        for mention in &mut self.survey.mentions {
            let name = &self.file.text[mention.range.clone()];
            // A symbol in a macro is that of the section that calls it.
            let is_symbol = self.survey.tokens[mention.token].kind != TokenKind::Parameter;
            mention.is_doubtful &= !(is_symbol && has_one_section);
            if self.imports.contains(&(name, mention.scope))
                && let Some(&exporter) = self.exports.get(name)
            {
                (mention.scope, mention.role) = (exporter, Role::Use);
            }
        }
        self.survey
    }
}

fn operand_of(shape: Shape) -> Option<Operand> {
    match shape {
        Shape::Bare | Shape::NoMemory => None,
        Shape::Memory | Shape::Number => Some(Operand::Value),
        Shape::OneRegister | Shape::TwoRegisters | Shape::Shift => Some(Operand::Registers),
    }
}

fn operand_after(directive: Directive) -> Option<Operand> {
    Some(match directive {
        Directive::NoBase | Directive::Pool | Directive::Section => return None,
        Directive::Use | Directive::Model => Operand::Plain,
        Directive::Export => Operand::Exports,
        Directive::Import => Operand::Imports,
        _ => Operand::Value,
    })
}

/// Whether what follows a blank is more of an operand: a comma, or an operator and a value with no
/// prose after it.
fn is_more(mut cursor: Cursor) -> bool {
    match cursor.peek() {
        Some(b',') => true,
        Some(mark) if OPERATORS.contains(&mark) => {
            cursor.advance(1);
            cursor.skip_blanks();
            let has_value = cursor.peek() == Some(b'(') || !cursor.word().text.is_empty();
            has_value && cursor.after_blanks().word().text.is_empty()
        }
        _ => false,
    }
}

/// Passes `C'...'` or its kin, if one starts here. One that is not closed runs to the line's end.
fn skip_quoted(cursor: &mut Cursor) -> bool {
    let mut inside = *cursor;
    if inside.peek().is_some_and(|letter| b"CXFcxf".contains(&letter)) {
        inside.advance(1);
    }
    let is_straight = inside.peek() == Some(b'\'');
    if inside.take(b'"') {
        while inside.peek().is_some() && !inside.take(b'"') {
            inside.take(b'\\');
            inside.advance(inside.rest().len().min(1));
        }
    } else if inside.take_quote() {
        _ = until_quote(&mut inside, cursor.offset(), is_straight);
    } else {
        return false;
    }
    *cursor = inside;
    true
}
