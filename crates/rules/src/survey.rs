//! Rule files for editors: the tokens and names of a text.
//!
//! The words of a pattern count as definitions, so that an instruction leads to its rules.

use std::ops::Range;

use tenon_source::survey::{Mention, Role, Scope, Survey, TokenKind, Vocabulary, words_of};

use crate::syntax::{Token, comment_end, lex, skip_ignorable};
use crate::value::BUILTINS;

/// The names of sets of rules and of banks.
const TYPES: Scope = Scope::Apart(0);
/// The registers, memories and procedures that `;>` declares.
const STATE: Scope = Scope::Apart(1);

const SEMANTIC_WORDS: &str = "reg mem pc def let if else halt putc print getc signed";

pub fn survey(text: &[u8]) -> Survey {
    let mut surveyor = Surveyor { text, starts_line: true, ..Surveyor::default() };
    surveyor.read(text.len());
    surveyor.survey
}

pub fn vocabulary() -> Vocabulary {
    let directives = "ruledef subruledef fn bankdef bank include once if elif else const d d8 d16 \
        d32 d64 res align addr assert";
    words_of(TokenKind::Directive, directives.split(' ').map(|name| format!("#{name}")))
        .chain(words_of(TokenKind::Function, BUILTINS[1..].iter().map(|row| row.1)))
        .collect()
}

/// What a pair of braces holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Block {
    #[default]
    Statements,
    /// With the kind of each pattern's first word.
    Rules(TokenKind),
    Fields,
    Asm,
    /// Expressions, or a parameter in a pattern or in an `asm` block.
    Other,
}

/// What the next name is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expect {
    #[default]
    Value,
    /// What a statement starts with.
    Head,
    Pattern(TokenKind),
    Defined(TokenKind, Scope),
    Bank,
    Parameters,
    Local,
}

#[derive(Default)]
struct Surveyor<'t> {
    text: &'t [u8],
    at: usize,
    survey: Survey,
    starts_line: bool,
    /// The last token that is no comment.
    last: Option<Token>,
    expect: Expect,
    /// What the next `{` opens, if that is not expressions.
    next_block: Option<Block>,
    blocks: Vec<Block>,
    /// The region of the rule or function at hand, and how many blocks are open around it.
    region: Option<(usize, usize)>,
    /// Its names so far, each with the number of blocks that were open.
    locals: Vec<(&'t [u8], usize)>,
    is_semantic: bool,
}

impl<'t> Surveyor<'t> {
    fn read(&mut self, end: usize) {
        while self.at < end {
            let start = self.at;
            match &self.text[start..end] {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\n' | b'\r', ..] => (self.at, self.starts_line) = (start + 1, true),
                [b';', b'>', ..] if !self.is_semantic => self.semantics(),
                [b';', ..] => {
                    self.at = if self.is_semantic { end } else { comment_end(self.text, start) };
                    self.survey.token(start..self.at, TokenKind::Comment);
                }
                _ => {
                    let (token, after) = lex(&self.text[..end], start);
                    if std::mem::take(&mut self.starts_line) && !self.is_semantic {
                        self.begin_line(token);
                    }
                    self.at = after;
                    self.token(token, start);
                    self.last = Some(token);
                }
            }
        }
    }

    fn semantics(&mut self) {
        let (end, outside) = (comment_end(self.text, self.at), (self.expect, self.last));
        self.survey.token(self.at..self.at + 2, TokenKind::Directive);
        (self.at, self.expect, self.is_semantic) = (self.at + 2, Expect::Value, true);
        self.read(end);
        ((self.expect, self.last), self.is_semantic) = (outside, false);
    }

    fn begin_line(&mut self, token: Token) {
        let goes_on = matches!(self.last, Some(Token::Yields | Token::Operator(_)))
            || (token == Token::Mark(b'{') && self.next_block.is_some());
        match self.blocks.last().copied().unwrap_or_default() {
            _ if goes_on && !matches!(self.expect, Expect::Pattern(_)) => {}
            Block::Statements => {
                self.end_region();
                (self.expect, self.next_block) = (Expect::Head, None);
            }
            Block::Asm => self.expect = Expect::Head,
            Block::Rules(kind) if token != Token::Mark(b'}') => {
                self.begin_region(None);
                self.expect = Expect::Pattern(kind);
            }
            _ => {}
        }
    }

    fn begin_region(&mut self, owner: Option<usize>) {
        self.end_region();
        self.region = Some((self.survey.open(self.at, owner), self.blocks.len()));
    }

    fn end_region(&mut self) {
        if let Some((region, _)) = self.region.take() {
            let end = self.survey.tokens.last().map_or(self.at, |last| last.range.end);
            self.survey.close(region, end);
        }
        self.locals.clear();
    }

    fn token(&mut self, token: Token, start: usize) {
        let is_pattern = matches!(self.expect, Expect::Pattern(_));
        let kind = match token {
            Token::Name => return self.name(start, 0),
            Token::Mark(b'#') if self.expect == Expect::Head => return self.directive(start),
            Token::Mark(b'.') if !is_pattern && let Some(dots) = self.dotted(start) => {
                return self.name(start, dots);
            }
            Token::Number => TokenKind::Number,
            Token::String => TokenKind::String,
            Token::Asm | Token::Struct | Token::Bool(_) => TokenKind::Keyword,
            _ => TokenKind::Operator,
        };
        self.survey.token(start..self.at, kind);
        match token {
            Token::Asm => self.next_block = Some(Block::Asm),
            Token::Struct => self.next_block = Some(Block::Fields),
            Token::Yields => self.expect = Expect::Value,
            Token::Mark(b')') if self.expect == Expect::Parameters => self.expect = Expect::Value,
            Token::Mark(b'{') => self.open_block(),
            Token::Mark(b'}') => self.close_block(),
            _ => {}
        }
    }

    fn open_block(&mut self) {
        let block = self.next_block.take().unwrap_or(Block::Other);
        self.blocks.push(block);
        match self.expect {
            Expect::Pattern(_) => self.expect = Expect::Pattern(TokenKind::Register),
            _ => (self.expect, self.starts_line) = (Expect::Value, block != Block::Other),
        }
    }

    fn close_block(&mut self) {
        let closed = self.blocks.pop();
        let depth = self.blocks.len();
        while self.locals.last().is_some_and(|local| local.1 > depth) {
            self.locals.pop();
        }
        if self.region.is_some_and(|region| region.1 > depth) {
            self.end_region();
        }
        match closed {
            Some(Block::Statements) => self.expect = Expect::Head,
            Some(Block::Other) => {}
            _ => self.expect = Expect::Value,
        }
    }

    fn directive(&mut self, start: usize) {
        if let (Token::Name, end) = lex(self.text, self.at) {
            self.at = end;
        }
        self.survey.token(start..self.at, TokenKind::Directive);
        let named_type = Expect::Defined(TokenKind::Type, TYPES);
        (self.expect, self.next_block) = match &self.text[start + 1..self.at].to_ascii_lowercase()[..]
        {
            b"ruledef" => (named_type, Some(Block::Rules(TokenKind::Instruction))),
            b"subruledef" => (named_type, Some(Block::Rules(TokenKind::Register))),
            b"bankdef" => (named_type, Some(Block::Fields)),
            b"bank" => (Expect::Bank, None),
            b"fn" => (Expect::Defined(TokenKind::Function, Scope::Program), None),
            b"const" => (Expect::Head, None),
            b"if" | b"elif" | b"else" => (Expect::Value, Some(Block::Statements)),
            _ => (Expect::Value, None),
        };
    }

    /// If a name follows the dots that start here, takes it and counts them.
    fn dotted(&mut self, start: usize) -> Option<usize> {
        let dots = self.text[start..].iter().take(100).take_while(|&&c| c == b'.').count();
        let (Token::Name, end) = lex(self.text, start + dots) else { return None };
        self.at = end;
        Some(dots)
    }

    fn name(&mut self, start: usize, dots: usize) {
        let (range, word) = (start..self.at, &self.text[start + dots..self.at]);
        let follows = lex(self.text, skip_ignorable(self.text, self.at).0).0;
        let block = self.blocks.last().copied().unwrap_or_default();
        let is_assigned = follows == Token::Mark(b'=');
        match self.expect {
            Expect::Pattern(kind) => self.pattern_word(range, kind, block),
            Expect::Head if follows == Token::Mark(b':') && block == Block::Asm => {
                self.local(range, TokenKind::Label, self.blocks.len());
            }
            Expect::Head if is_assigned || follows == Token::Mark(b':') => {
                let kind = if is_assigned { TokenKind::Constant } else { TokenKind::Label };
                let scope = if dots == 0 { Scope::Program } else { Scope::Under { dots } };
                self.mention(range, dots, kind, Role::Definition, scope).opens_scope = true;
                self.expect = if is_assigned { Expect::Value } else { Expect::Head };
            }
            Expect::Head if self.last == Some(Token::Mark(b'(')) => {
                self.survey.token(range, TokenKind::Keyword);
            }
            Expect::Head => {
                self.mention(range, dots, TokenKind::Instruction, Role::Call, Scope::Program);
                self.expect = Expect::Value;
            }
            Expect::Defined(kind, scope) => {
                self.mention(range, dots, kind, Role::Definition, scope).is_linked = scope == STATE;
                self.expect = Expect::Value;
                if kind == TokenKind::Function {
                    self.begin_region(Some(self.survey.mentions.len() - 1));
                    self.expect = Expect::Parameters;
                }
            }
            Expect::Bank => _ = self.mention(range, dots, TokenKind::Type, Role::Use, TYPES),
            Expect::Parameters => {
                // A procedure's last to the end of its block.
                self.local(
                    range,
                    TokenKind::Parameter,
                    self.blocks.len() + usize::from(self.is_semantic),
                );
            }
            Expect::Local => {
                self.local(range, TokenKind::Variable, self.blocks.len());
                self.expect = Expect::Value;
            }
            Expect::Value if dots > 0 => self.nested_use(range, dots),
            Expect::Value if self.is_semantic && is_semantic_word(word) => {
                self.survey.token(range, TokenKind::Keyword);
                self.expect = match word {
                    b"reg" | b"mem" => Expect::Defined(TokenKind::Register, STATE),
                    b"def" => Expect::Defined(TokenKind::Function, STATE),
                    b"let" => Expect::Local,
                    _ => Expect::Value,
                };
            }
            Expect::Value if is_assigned && block == Block::Fields => {
                self.survey.token(range, TokenKind::Field);
            }
            Expect::Value => self.value(range, is_assigned && !self.is_semantic),
        }
    }

    /// A word that an instruction must have, or a part of `{name: type}`.
    fn pattern_word(&mut self, range: Range<usize>, kind: TokenKind, block: Block) {
        match (block, self.last) {
            (Block::Other, Some(Token::Mark(b':'))) => {
                self.mention(range, 0, TokenKind::Type, Role::Use, TYPES);
            }
            (Block::Other, _) => self.local(range, TokenKind::Parameter, self.blocks.len() - 1),
            _ => _ = self.mention(range, 0, kind, Role::Definition, Scope::AnyCase),
        }
        self.expect = Expect::Pattern(TokenKind::Register);
    }

    fn nested_use(&mut self, range: Range<usize>, dots: usize) {
        let before = self.survey.mentions.last().map(|last| last.range.end);
        let scope = match dots {
            1 if before == Some(range.start) => Scope::Member,
            _ => Scope::Under { dots },
        };
        // In a rule it is under the label before each instruction that matches.
        let is_doubtful = self.region.is_some() && scope != Scope::Member;
        self.mention(range, dots, TokenKind::Name, Role::Use, scope).is_doubtful = is_doubtful;
    }

    fn value(&mut self, range: Range<usize>, is_assigned: bool) {
        let word = &self.text[range.clone()];
        let is_local = self.locals.iter().rev().take(1000).any(|local| local.0 == word);
        let (kind, scope) = match self.region {
            _ if word[0] == b'$' => return self.survey.token(range, TokenKind::Keyword),
            Some((region, _)) if is_local => (TokenKind::Variable, Scope::Within(region)),
            Some(_) if is_assigned => {
                return self.local(range, TokenKind::Variable, self.blocks.len());
            }
            _ if self.is_semantic => (TokenKind::Name, STATE),
            _ => (TokenKind::Name, Scope::Program),
        };
        self.mention(range, 0, kind, Role::Use, scope);
    }

    /// Defines a name that lasts while so many blocks are open.
    fn local(&mut self, range: Range<usize>, kind: TokenKind, depth: usize) {
        let Some((region, _)) = self.region else { return self.survey.token(range, kind) };
        self.locals.push((&self.text[range.clone()], depth));
        self.mention(range, 0, kind, Role::Definition, Scope::Within(region));
    }

    fn mention(
        &mut self,
        range: Range<usize>,
        dots: usize,
        kind: TokenKind,
        role: Role,
        scope: Scope,
    ) -> &mut Mention {
        let mention = self.survey.name(range, kind, role, scope);
        mention.range.start += dots;
        mention
    }
}

fn is_semantic_word(word: &[u8]) -> bool {
    SEMANTIC_WORDS.split(' ').any(|known| known.as_bytes() == word)
}
