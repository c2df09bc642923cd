//! IC for editors. The checker has resolved the names, so each symbol table is a region.

use std::collections::HashMap;

use tenon_source::survey::{Role, Scope, Survey, TokenKind as Kind, Vocabulary, words_of};
use tenon_source::{Diagnostics, SourceFile, Span};

use crate::{Declaration, NameKind, Names, Token, TokenKind, on_large_stack, tokens};

/// How many dots of `a.b.c.` are followed.
const LONGEST_CHAIN: usize = 50;

pub fn vocabulary() -> Vocabulary {
    let words = "class extends static void int boolean string return if else while break continue \
        this new true false null";
    words_of(Kind::Keyword, words.split_whitespace()).collect()
}

/// A text with its tokens and names, however much of it parses.
pub struct Reading<'a> {
    file: &'a SourceFile,
    tokens: Vec<Token>,
    names: Names,
    /// By scope and name, the first declaration.
    declared: HashMap<(usize, String), usize>,
}

impl<'a> Reading<'a> {
    pub fn new(file: &'a SourceFile) -> Reading<'a> {
        let names =
            on_large_stack(|| crate::names(file, &mut Diagnostics::default())).unwrap_or_default();
        let declarations = names.declarations.iter().enumerate().rev();
        let declared =
            declarations.map(|(number, it)| ((it.scope, it.name.clone()), number)).collect();
        Reading { file, tokens: tokens(file), names, declared }
    }

    pub fn survey(&self) -> Survey {
        let Reading { file, names, .. } = self;
        let mut survey = Survey::default();
        for scope in &names.scopes {
            let range = file.range(scope.span);
            let region = survey.open(range.start, None);
            survey.close(region, range.end);
        }
        let titled: HashMap<_, usize> =
            names.scopes.iter().map(|it| &it.title[..]).zip(0..).collect();
        let uses = names.uses.iter().map(|it| (it.span, (it.declaration, Role::Use)));
        let declarations = names.declarations.iter().zip(0..);
        let meant: HashMap<_, (usize, _)> = uses
            .chain(declarations.map(|(it, number)| (it.span, (number, Role::Definition))))
            .collect();
        for token in &self.tokens {
            let range = file.range(token.span);
            let Some(&(number, role)) = meant.get(&token.span) else {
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
            let scope = Scope::Within(self.first_of_family(it).scope);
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

    /// A method and those that override it are one symbol, as none can be renamed alone.
    fn first_of_family<'d>(&'d self, declaration: &'d Declaration) -> &'d Declaration {
        let overridden = |it: &&'d Declaration| {
            let parent =
                self.names.scopes[it.scope].parent.filter(|_| it.kind == NameKind::Method)?;
            self.look_up(parent, &it.name).filter(|found| found.kind == NameKind::Method)
        };
        std::iter::successors(Some(declaration), overridden).last().unwrap_or(declaration)
    }

    fn outward(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&inner| self.names.scopes[inner].parent)
    }

    fn look_up(&self, scope: usize, name: &str) -> Option<&Declaration> {
        let number =
            self.outward(scope).find_map(|it| self.declared.get(&(it, name.to_owned())))?;
        Some(&self.names.declarations[*number])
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
        let before =
            self.tokens.iter().filter(|it| it.span.end <= here && it.kind != TokenKind::Comment);
        let before: Vec<_> = before.copied().collect();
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
        self.look_up(scope, str::from_utf8(&self.file.text[self.file.range(last.span)]).ok()?)?
            .members
    }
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
