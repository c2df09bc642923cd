//! The language of GNU as for editors: the tokens and names of a text.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use tenon_source::SourceFile;
use tenon_source::survey::{Mention, Role, Scope, Survey, TokenKind, Vocabulary, words_of};
use tenon_x86::{Mnemonic, Register};

use crate::cursor::{Cursor, is_blank, is_in_name, is_name_start};
use crate::directives::Directives;
use crate::instruction::{intel_keywords, is_prefix};
use crate::literals::Number;
use crate::macros::REPETITIONS;

/// What the next name of a statement is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    /// A label, a directive or a mnemonic.
    Head,
    Value,
    /// The name that the directive defines, which values follow.
    Defined(TokenKind),
    /// The name of a block that the linker places.
    Common,
    Exported,
    Imported,
    MacroName,
    Parameter,
    /// That of an `.irp`, which values follow.
    LoopParameter,
    CalledMacro,
    /// Words that are no symbols, as in `.section`.
    Keywords,
}

/// The directives whose operands are not all values.
#[rustfmt::skip]
const OPERANDS: &[(&str, Expect)] = &[
    (".set .equ .equiv .eqv .weakref", Expect::Defined(TokenKind::Constant)),
    (".lcomm", Expect::Defined(TokenKind::Variable)),
    (".comm .common .common.s .largecomm .tls_common", Expect::Common),
    (".globl .global .xdef .weak .symver", Expect::Exported),
    (".extern .xref", Expect::Imported),
    (".macro", Expect::MacroName),
    (".irp .irep .irpc .irepc", Expect::LoopParameter),
    (".purgem", Expect::CalledMacro),
    (".section .pushsection .arch .intel_syntax .att_syntax .cfi_sections", Expect::Keywords),
];

pub fn survey(file: &Arc<SourceFile>) -> Survey {
    let operands = OPERANDS
        .iter()
        .flat_map(|&(names, expect)| names.split(' ').map(move |name| (name.as_bytes(), expect)));
    let mut surveyor = Surveyor {
        cursor: Cursor::new(file, 0..file.text.len()),
        survey: Survey::default(),
        directives: Directives::new(),
        operands: operands.collect(),
        expect: Expect::Head,
        is_intel: false,
        is_alternate: memchr::memmem::find(&file.text, b".altmacro").is_some(),
        braces: 0,
        bodies: Vec::new(),
        numerics: HashMap::default(),
    };
    while !surveyor.cursor.is_done() {
        surveyor.step();
    }
    surveyor.survey
}

pub fn vocabulary() -> Vocabulary {
    words_of(TokenKind::Instruction, Mnemonic::all().map(Mnemonic::name))
        .chain(words_of(TokenKind::Directive, Directives::new().names()))
        .chain(words_of(TokenKind::Register, Register::usual_names()))
        .collect()
}

/// A macro or a repetition that is open.
struct Body<'t> {
    region: usize,
    parameters: Vec<&'t [u8]>,
}

/// The regions of the last and the next definition of a label such as `1:`.
#[derive(Default)]
struct Numeric {
    behind: Option<usize>,
    ahead: Option<usize>,
}

struct Surveyor<'t> {
    cursor: Cursor<'t>,
    survey: Survey,
    directives: Directives,
    operands: HashMap<&'static [u8], Expect>,
    expect: Expect,
    is_intel: bool,
    /// Whether the file has an `.altmacro` anywhere.
    is_alternate: bool,
    /// How many `{` are open in this statement.
    braces: usize,
    bodies: Vec<Body<'t>>,
    numerics: HashMap<u64, Numeric>,
}

impl<'t> Surveyor<'t> {
    fn step(&mut self) {
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        let is_head = self.expect == Expect::Head;
        let kind = match (cursor.ahead(0), cursor.ahead(1)) {
            (c, _) if is_blank(c) => return cursor.at += 1,
            (b'\n' | b'\r' | b';' | 0, _) => {
                (self.expect, self.braces) = (Expect::Head, 0);
                return cursor.at += 1;
            }
            (b'/', b'*') => {
                if cursor.peek() == b'\n' && cursor.at == start {
                    self.expect = Expect::Head;
                }
                cursor.at = start;
                cursor.at = cursor.comment_end();
                TokenKind::Comment
            }
            (c @ (b'#' | b'/'), _) if c == b'#' || is_head => {
                cursor.skip_line();
                TokenKind::Comment
            }
            (b'"', _) => {
                cursor.skip_string();
                TokenKind::String
            }
            (b'\'', next) if !matches!(next, b'\n' | b'\r') => {
                cursor.character();
                cursor.take_while(|c| c & 0xC0 == 0x80);
                TokenKind::String
            }
            (b'0'..=b'9', _) => return self.number(),
            (b'\\', _) => return self.parameter(),
            (mark @ (b'%' | b'@'), next) if next.is_ascii_alphabetic() => {
                cursor.at += 1;
                let word = cursor.take_while(is_in_name);
                match mark {
                    b'@' => TokenKind::Keyword,
                    _ if is_register(word) => TokenKind::Register,
                    _ => {
                        cursor.at = start + 1;
                        TokenKind::Operator
                    }
                }
            }
            (c, _) if is_name_start(c) && (c != b'$' || is_head) => return self.word(),
            (c, _) => {
                cursor.at += 1;
                match c {
                    b'{' => self.braces += 1,
                    b'}' => self.braces = self.braces.saturating_sub(1),
                    _ => {}
                }
                TokenKind::Operator
            }
        };
        self.survey.token(self.since(start), kind);
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.cursor.at.min(self.cursor.text.len())
    }

    /// The byte that follows any blanks.
    fn follows(&self) -> u8 {
        self.cursor.rest().iter().copied().find(|&c| !is_blank(c)).unwrap_or(b'\n')
    }

    fn number(&mut self) {
        let start = self.cursor.at;
        let number = self.cursor.number();
        let is_label = self.expect == Expect::Head && self.follows() == b':';
        let (number, role, is_ahead) = match number {
            Ok(Number::Plain(number)) if is_label => (number as u64, Role::Definition, true),
            Ok(Number::Label { number, is_ahead }) => (number, Role::Use, is_ahead),
            _ => return self.survey.token(self.since(start), TokenKind::Number),
        };
        let numeric = self.numerics.entry(number).or_default();
        let region = if is_ahead { &mut numeric.ahead } else { &mut numeric.behind };
        let region = *region.get_or_insert_with(|| self.survey.open(start, None));
        self.survey.close(region, 0);
        if role == Role::Definition {
            *numeric = Numeric { behind: Some(region), ahead: None };
        }
        let mention = self.name(start, TokenKind::Label, role, Scope::Within(region));
        if role == Role::Use {
            mention.range.end -= 1;
        }
    }

    /// `\name`, `\@` or `\()`. As in the assembler, the longest name is tried.
    fn parameter(&mut self) {
        let start = self.cursor.at;
        self.cursor.at += 1;
        let name = self.cursor.take_while(is_in_name);
        if let Some(body) = self.bodies.iter().find(|body| body.parameters.contains(&name)) {
            let scope = Scope::Within(body.region);
            self.name(start, TokenKind::Parameter, Role::Use, scope).range.start += 1;
        } else {
            self.cursor.at += usize::from(name.is_empty() && self.cursor.ahead(0) == b'@');
            self.survey.token(self.since(start), TokenKind::Parameter);
        }
        if self.expect == Expect::Head && is_blank(self.cursor.ahead(0)) {
            self.expect = Expect::Value;
        }
    }

    fn word(&mut self) {
        let start = self.cursor.at;
        let word = self.cursor.take_while(is_in_name);
        let (kind, role, next) = match self.expect {
            _ if self.braces > 0 => return self.token(start, TokenKind::Keyword),
            // It is only a piece of a name.
            _ if self.cursor.ahead(0) == b'\\' || self.cursor.text[..start].ends_with(b"\\()") => {
                if self.expect == Expect::Head && is_blank(self.cursor.ahead(0)) {
                    self.expect = Expect::Value;
                }
                return self.token(start, TokenKind::Name);
            }
            Expect::Head => return self.head(word, start),
            Expect::Keywords => return self.token(start, TokenKind::Keyword),
            Expect::Value if let Some(kind) = self.reserved(word) => {
                return self.token(start, kind);
            }
            Expect::MacroName => return self.begin_macro(start),
            Expect::Parameter | Expect::LoopParameter => {
                return self.declare_parameter(word, start);
            }
            Expect::CalledMacro => (TokenKind::Macro, Role::Call, Expect::Value),
            Expect::Value | Expect::Exported => (TokenKind::Name, Role::Use, self.expect),
            Expect::Imported => (TokenKind::Label, Role::Declaration, self.expect),
            Expect::Common => (TokenKind::Variable, Role::Definition, Expect::Value),
            Expect::Defined(kind) => (kind, Role::Definition, Expect::Value),
        };
        let is_linked = matches!(self.expect, Expect::Exported | Expect::Imported | Expect::Common);
        // Under .altmacro a parameter needs no backslash.
        let is_doubtful =
            self.is_alternate && self.bodies.iter().any(|body| body.parameters.contains(&word));
        let mention = self.name(start, kind, role, Scope::Program);
        (mention.is_linked, mention.is_doubtful) = (is_linked, is_doubtful);
        self.expect = next;
    }

    fn reserved(&self, word: &[u8]) -> Option<TokenKind> {
        match word {
            b"." => Some(TokenKind::Keyword),
            _ if !self.is_intel => None,
            _ if is_register(word) => Some(TokenKind::Register),
            _ => intel_keywords()
                .any(|it| it.eq_ignore_ascii_case(word))
                .then_some(TokenKind::Keyword),
        }
    }

    fn head(&mut self, word: &[u8], start: usize) {
        match self.follows() {
            b':' => {
                self.name(start, TokenKind::Label, Role::Definition, Scope::Program);
                return;
            }
            b'=' if word == b"." => self.token(start, TokenKind::Keyword),
            b'=' => _ = self.name(start, TokenKind::Constant, Role::Definition, Scope::Program),
            _ if word[0] == b'.' && self.directives.find(word).is_some() => {
                self.token(start, TokenKind::Directive);
                return self.directive(&word.to_ascii_lowercase(), start);
            }
            _ if word.len() <= 8 && is_prefix(word) => {
                return self.token(start, TokenKind::Keyword);
            }
            _ if word[0] == b'.' => {
                _ = self.name(start, TokenKind::Name, Role::Call, Scope::Program)
            }
            _ => _ = self.name(start, TokenKind::Instruction, Role::Call, Scope::Program),
        }
        self.expect = Expect::Value;
    }

    fn directive(&mut self, name: &[u8], start: usize) {
        self.expect = self.operands.get(name).copied().unwrap_or(Expect::Value);
        match name {
            b".intel_syntax" | b".att_syntax" => self.is_intel = name == b".intel_syntax",
            b".endm" | b".endr" if let Some(body) = self.bodies.pop() => {
                self.survey.close(body.region, self.cursor.at);
            }
            _ if name == b".macro" || REPETITIONS.iter().any(|it| it.as_bytes() == name) => {
                let region = self.survey.open(start, None);
                self.bodies.push(Body { region, parameters: Vec::new() });
            }
            _ => {}
        }
    }

    fn begin_macro(&mut self, start: usize) {
        if let Some(body) = self.bodies.last() {
            self.survey.regions[body.region].owner = Some(self.survey.mentions.len());
        }
        self.name(start, TokenKind::Macro, Role::Definition, Scope::AnyCase);
        self.expect = Expect::Parameter;
    }

    /// parameter = name [":" qualifier] ["=" default]
    fn declare_parameter(&mut self, word: &'t [u8], start: usize) {
        let before = self.cursor.text[..start].trim_ascii_end().last();
        match (before, self.bodies.last_mut()) {
            (Some(b':'), _) | (_, None) => self.token(start, TokenKind::Keyword),
            (Some(b'=' | b'+' | b'-'), _) => {
                self.name(start, TokenKind::Name, Role::Use, Scope::Program);
            }
            (_, Some(body)) => {
                body.parameters.push(word);
                let scope = Scope::Within(body.region);
                self.name(start, TokenKind::Parameter, Role::Definition, scope);
            }
        }
        if self.expect == Expect::LoopParameter {
            self.expect = Expect::Value;
        }
    }

    fn name(&mut self, start: usize, kind: TokenKind, role: Role, scope: Scope) -> &mut Mention {
        self.survey.name(self.since(start), kind, role, scope)
    }

    fn token(&mut self, start: usize, kind: TokenKind) {
        self.survey.token(self.since(start), kind);
    }
}

fn is_register(word: &[u8]) -> bool {
    let is_capital = word.len() <= 5 && word[0].is_ascii_uppercase();
    Register::named(word).is_some()
        || (is_capital && Register::named(&word.to_ascii_lowercase()).is_some())
}
