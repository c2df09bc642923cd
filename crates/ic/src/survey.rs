//! IC for editors. The checker has resolved the names, so each symbol table is a region.

use std::sync::Arc;

use foldhash::HashMap;
use tenon_source::survey::{Role, Scope, Survey, TokenKind as Kind, Vocabulary, words_of};
use tenon_source::{Diagnostics, SourceFile, Span};

use crate::syntax::{Token, TokenKind, Tokens};
use crate::{Declaration, NameKind, Names};

/// How many dots of `a.b.c.` are followed.
const LONGEST_CHAIN: usize = 50;

pub fn vocabulary() -> Vocabulary {
    let words = "class extends static void int boolean string return if else while break continue \
        this new true false null";
    words_of(Kind::Keyword, words.split_whitespace()).collect()
}

/// A text with its tokens and names, however much of it parses.
pub struct Reading {
    file: Arc<SourceFile>,
    tokens: Vec<Token>,
    names: Names,
    /// The declarations in the order of their scopes, and in each scope in that of their names.
    sorted: Vec<usize>,
}

impl Reading {
    pub fn new(file: Arc<SourceFile>) -> Reading {
        let names = crate::names(&file, &mut Diagnostics::default());
        let mut sorted = Vec::from_iter(0..names.declarations.len());
        sorted.sort_by_key(|&number| key(&names.declarations[number]));
        Reading { tokens: Tokens::new(&file).collect(), file, names, sorted }
    }

    pub fn survey(&self) -> Survey {
        let Reading { file, names, .. } = self;
        let mut survey = Survey::default();
        survey.tokens.reserve(self.tokens.len());
        for scope in &names.scopes {
            let range = file.range(scope.span);
            let region = survey.open(range.start, None);
            survey.close(region, range.end);
        }
        let homes = self.homes();
        let titled: HashMap<_, usize> =
            names.scopes.iter().map(|it| &it.title[..]).zip(0..).collect();
        let uses = names.uses.iter().map(|it| (it.span, it.declaration, Role::Use));
        let declarations = names.declarations.iter().zip(0..);
        let declarations = declarations.map(|(it, number)| (it.span, number, Role::Definition));
        let mut meant: Vec<_> =
            uses.chain(declarations).filter(|it| it.0 != Span::default()).collect();
        meant.sort_by_key(|it| it.0);
        // The type in `A x, y;` is used once for each field.
        meant.dedup_by_key(|it| it.0);
        survey.mentions.reserve(meant.len());
        let mut meant = meant.into_iter().peekable();
        for token in &self.tokens {
            let range = file.range(token.span);
            let Some((_, number, role)) = meant.next_if(|it| it.0 == token.span) else {
                survey.token(range, kind_of(token.kind));
                continue;
            };
            let it = &names.declarations[number];
            if role == Role::Definition
                && let Some(&body) = titled.get(&*self.title_of(it))
            {
                survey.regions[body].owner = Some(survey.mentions.len());
            }
            let is_main = it.name == "main" && it.kind.for_editors() == Kind::Function;
            let scope = Scope::Within(homes[number]);
            survey.name(range, it.kind.for_editors(), role, scope).is_linked = is_main;
        }
        survey
    }

    /// That of the table which a class or a method has for itself.
    fn title_of(&self, declaration: &Declaration) -> String {
        let class = self.names.scopes[declaration.scope].title.trim_start_matches("class ");
        match declaration.kind {
            NameKind::Class => format!("class {}", declaration.name),
            NameKind::Method | NameKind::StaticMethod => {
                format!("method {class}.{}", declaration.name)
            }
            _ => String::new(),
        }
    }

    /// The scope that each declaration's name belongs to. A method and those that redefine it are
    /// one symbol, as none can be renamed alone.
    fn homes(&self) -> Vec<usize> {
        let Names { scopes, declarations, .. } = &self.names;
        let mut homes = Vec::with_capacity(declarations.len());
        for it in declarations {
            let parent = scopes[it.scope].parent.filter(|_| it.kind == NameKind::Method);
            let redefined = parent
                .and_then(|parent| self.look_up(parent, &it.name))
                .filter(|&number| declarations[number].kind == NameKind::Method);
            // A superclass's members are declared before those of its subclasses.
            homes.push(redefined.and_then(|number| homes.get(number).copied()).unwrap_or(it.scope));
        }
        homes
    }

    fn outward(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&inner| self.names.scopes[inner].parent)
    }

    fn look_up(&self, scope: usize, name: &str) -> Option<usize> {
        self.outward(scope).find_map(|scope| {
            let key_of = |number: usize| key(&self.names.declarations[number]);
            let first = self.sorted.partition_point(|&it| key_of(it) < (scope, name));
            self.sorted.get(first).copied().filter(|&it| key_of(it) == (scope, name))
        })
    }

    /// What the name that starts at `offset` stands for.
    pub fn declaration_at(&self, offset: usize) -> Option<&Declaration> {
        let is_here = |span: Span| span.start == self.file.span(offset..offset).start;
        let used = self.names.uses.iter().find(|it| is_here(it.span));
        used.map(|it| &self.names.declarations[it.declaration])
            .or_else(|| self.names.declarations.iter().find(|it| is_here(it.span)))
    }

    /// What a name that starts at `offset` could be, the nearest first, and whether it follows a dot.
    pub fn candidates(&self, offset: usize) -> (Vec<&Declaration>, bool) {
        let here = self.file.span(offset..offset).start;
        let before = self.tokens[..self.tokens.partition_point(|it| it.span.end <= here)].iter();
        let before: Vec<_> = before.copied().filter(|it| it.kind != TokenKind::Comment).collect();
        let around = self
            .names
            .scopes
            .iter()
            .enumerate()
            .filter(|(_, it)| (it.span.start..=it.span.end).contains(&here));
        let innermost = around.max_by_key(|(number, it)| (it.span.start, *number)).map(|it| it.0);
        let (scope, is_member) = match &before[..] {
            [rest @ .., Token { kind: TokenKind::Dot, .. }] => {
                (innermost.and_then(|scope| self.members(rest, scope, LONGEST_CHAIN)), true)
            }
            _ => (innermost, false),
        };
        let ranks: HashMap<_, _> =
            scope.into_iter().flat_map(|it| self.outward(it)).zip(0..).collect();
        let mut found: Vec<_> = (self.names.declarations.iter())
            .filter(|it| {
                ranks.contains_key(&it.scope) && !(is_member && it.kind == NameKind::Class)
            })
            .filter(|it| it.kind != NameKind::Local || it.span.end < here)
            .collect();
        found.sort_by_key(|it| ranks[&it.scope]);
        (found, is_member)
    }

    /// The table of the class of the expression that `tokens` end in. It goes by the tokens, since
    /// the parser has dropped a statement that is half typed.
    fn members(&self, mut tokens: &[Token], scope: usize, dots_left: usize) -> Option<usize> {
        let mut depth = 0;
        while depth > 0 || tokens.last()?.kind == TokenKind::CloseParenthesis {
            match tokens.split_off_last()?.kind {
                TokenKind::CloseParenthesis => depth += 1,
                TokenKind::OpenParenthesis => depth -= 1,
                _ => {}
            }
        }
        let (last, rest) = tokens.split_last()?;
        let scope = match (last.kind, rest) {
            (TokenKind::This, _) => {
                return self
                    .outward(scope)
                    .find(|&it| self.names.scopes[it].title.starts_with("class "));
            }
            (_, [rest @ .., Token { kind: TokenKind::Dot, .. }]) => {
                self.members(rest, scope, dots_left.checked_sub(1)?)?
            }
            _ => scope,
        };
        let name = str::from_utf8(&self.file.text[self.file.range(last.span)]).ok()?;
        self.names.declarations[self.look_up(scope, name)?].members
    }
}

fn key(declaration: &Declaration) -> (usize, &str) {
    (declaration.scope, &declaration.name)
}

impl NameKind {
    pub fn for_editors(self) -> Kind {
        match self {
            NameKind::Class => Kind::Type,
            NameKind::Field => Kind::Field,
            NameKind::Method | NameKind::StaticMethod => Kind::Function,
            NameKind::Parameter => Kind::Parameter,
            NameKind::Local => Kind::Variable,
        }
    }
}

fn kind_of(kind: TokenKind) -> Kind {
    match kind {
        _ if kind.is_keyword() => Kind::Keyword,
        TokenKind::ClassName => Kind::Type,
        TokenKind::Name | TokenKind::Stray => Kind::Name,
        TokenKind::Integer => Kind::Number,
        TokenKind::Quote => Kind::String,
        TokenKind::Comment => Kind::Comment,
        _ => Kind::Operator,
    }
}
