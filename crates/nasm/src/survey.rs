//! NASM's syntax for editors: the tokens and names of a text.

use std::ops::Range;

use foldhash::HashMap;
use tenon_nasm_macros::{
    Case, Directive, Kind, Name, Names, Token, directive_names, lex_placed, standard_macros,
};
use tenon_source::lines;
use tenon_source::survey::{Mention, Role, Scope, Survey, TokenKind, Vocabulary, words_of};
use tenon_x86::Register;

use crate::advice::DIRECTIVES;
use crate::instruction::instruction_names;
use crate::labels::is_local;
use crate::words::{Keyword, Word, Words};

/// The names that start with `%$`. Which context one is in shows only when the macros run.
const CONTEXT: Scope = Scope::Apart(0);

type Placed = (Token, Range<usize>);

/// What the names among a statement's operands are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    Values,
    /// Those of `global` and its kin.
    Linked,
    Structure,
    /// Words that are no symbols, as in `section`.
    Keywords,
}

pub fn survey(text: &[u8]) -> Survey {
    let mut surveyor = Surveyor::default();
    for name in standard_macros() {
        let operands = match name {
            "global" | "extern" | "common" | "required" | "static" | "export" => Operands::Linked,
            "struc" => Operands::Structure,
            "section" | "segment" | "cpu" | "default" | "float" | "sectalign" => Operands::Keywords,
            _ => Operands::Values,
        };
        surveyor.standard.insert(surveyor.names.intern(name.as_bytes()), operands);
    }
    let (mut tokens, mut is_continued) = (Vec::new(), false);
    for line in lines(text) {
        let first = tokens.len();
        let comment =
            line.start + lex_placed(&text[line.clone()], &mut surveyor.names, &mut tokens);
        for (_, range) in &mut tokens[first..] {
            *range = line.start + range.start..line.start + range.end;
        }
        is_continued = comment == line.end && text[line.clone()].ends_with(b"\\");
        if !is_continued {
            surveyor.line(&tokens);
            surveyor.survey.token(comment..line.end, TokenKind::Comment);
            tokens.clear();
        }
    }
    if is_continued {
        surveyor.line(&tokens);
    }
    surveyor.survey
}

pub fn vocabulary() -> Vocabulary {
    let keywords =
        "byte word dword qword tword oword yword zword short near far strict rel abs wrt";
    let registers = Register::usual_names().filter(|name| name != "rip");
    words_of(TokenKind::Instruction, instruction_names())
        .chain(words_of(
            TokenKind::Directive,
            standard_macros().chain(DIRECTIVES.split_whitespace()),
        ))
        .chain(words_of(TokenKind::Directive, directive_names()))
        .chain(words_of(TokenKind::Keyword, keywords.split(' ')))
        .chain(words_of(TokenKind::Register, registers))
        .collect()
}

#[derive(Default)]
struct Surveyor {
    survey: Survey,
    names: Names,
    words: Words,
    standard: HashMap<Name, Operands>,
    /// The region of each `%macro` that is open.
    bodies: Vec<usize>,
    /// The region of the `%define` on this line, and its parameters.
    parameters: (usize, Vec<Name>),
}

impl Surveyor {
    fn line(&mut self, tokens: &[Placed]) {
        let Some((first, _)) = tokens.first() else { return };
        let start = [*first, tokens.get(1).map_or(Token::of(Kind::Comma), |second| second.0)];
        match (first.kind(), Directive::of(&start, &self.names)) {
            (Kind::Directive, Some(directive)) => self.directive(directive, tokens),
            (Kind::OpenBracket, _) => {
                self.value(&tokens[0]);
                self.statement(&tokens[1..]);
            }
            _ => {
                let rest = self.label(tokens);
                self.statement(rest);
            }
        }
    }

    fn directive(&mut self, directive: Directive, tokens: &[Placed]) {
        let (line, mut rest) = (tokens[0].1.start..tokens[tokens.len() - 1].1.end, &tokens[1..]);
        self.survey.token(tokens[0].1.clone(), TokenKind::Directive);
        let scope = |case| if case == Case::Any { Scope::AnyCase } else { Scope::Program };
        let is_named = run_length(rest) == 1 && is_identifier(rest[0].0);
        let owner = is_named.then_some(self.survey.mentions.len());
        match directive {
            Directive::Define(_, case) if is_named => {
                let has_list = rest.get(1).is_some_and(|next| {
                    next.0.is(Kind::OpenParen) && next.1.start == rest[0].1.end
                });
                let kind = if has_list { TokenKind::Macro } else { TokenKind::Constant };
                self.identifier(&rest[0], kind, Role::Definition, scope(case));
                rest =
                    if has_list { self.declare_parameters(&rest[1..], line) } else { &rest[1..] };
            }
            Directive::Macro(case) | Directive::RecursiveMacro(case) => {
                if is_named {
                    self.identifier(&rest[0], TokenKind::Macro, Role::Definition, scope(case));
                    rest = &rest[1..];
                }
                self.bodies.push(self.survey.open(line.start, owner));
            }
            Directive::EndMacro if let Some(body) = self.bodies.pop() => {
                self.survey.close(body, line.end);
            }
            Directive::Use | Directive::Pragma | Directive::StackSize | Directive::Push => {
                return self.operands(rest, Operands::Keywords);
            }
            _ => {}
        }
        self.operands(rest, Operands::Values);
        self.parameters.1.clear();
    }

    /// parameters = "(" {name | other} ")"
    fn declare_parameters<'t>(&mut self, tokens: &'t [Placed], line: Range<usize>) -> &'t [Placed] {
        let region = self.survey.open(line.start, Some(self.survey.mentions.len() - 1));
        self.survey.close(region, line.end);
        self.parameters.0 = region;
        let length = tokens.iter().take_while(|it| !it.0.is(Kind::CloseParen)).count();
        for placed @ (token, range) in &tokens[..length] {
            if token.is(Kind::Name) {
                self.parameters.1.push(token.name());
                let scope = Scope::Within(region);
                self.survey.name(range.clone(), TokenKind::Parameter, Role::Definition, scope);
            } else {
                self.value(placed);
            }
        }
        &tokens[length..]
    }

    /// Takes a label, if the line has one, and gives what follows it.
    fn label<'t>(&mut self, tokens: &'t [Placed]) -> &'t [Placed] {
        let (run, rest) = tokens.split_at(run_length(tokens));
        let Some(first) = run.first() else { return tokens };
        let has_colon = rest.first().is_some_and(|next| next.0.is(Kind::Colon));
        let is_free = matches!(self.word(first.0), Word::Label(_) | Word::Other)
            && self.standard_macro(first.0).is_none();
        let next = rest.get(usize::from(has_colon)).map(|next| self.word(next.0));
        let (kind, role) = match next {
            _ if !has_colon && !is_free => return tokens,
            Some(Word::Keyword(Keyword::Equ)) => (TokenKind::Constant, Role::Definition),
            Some(
                Word::Data(_) | Word::Reserve(_) | Word::Keyword(Keyword::Times | Keyword::Incbin),
            ) => {
                (TokenKind::Variable, if has_colon { Role::Definition } else { Role::Declaration })
            }
            _ if has_colon => (TokenKind::Label, Role::Definition),
            // With no colon it may as well be the call of a macro.
            None | Some(Word::Instruction(_) | Word::Prefix(_)) if is_identifier(first.0) => {
                (TokenKind::Label, Role::Declaration)
            }
            _ => return tokens,
        };
        let is_dotted = first.0.is(Kind::Name) && self.names.text(first.0.name()).starts_with(b".");
        let opens_scope =
            kind != TokenKind::Constant && !is_dotted && !first.0.is(Kind::MacroLocal);
        if run.len() == 1 && is_identifier(first.0) {
            self.identifier(first, kind, role, Scope::Program).opens_scope = opens_scope;
        } else {
            // A label that a macro puts together has no name here, but it ends a scope all the same.
            let range = first.1.start..run[run.len() - 1].1.end;
            let mention = self.survey.name(range, TokenKind::Label, Role::Use, Scope::Program);
            mention.opens_scope = opens_scope && has_colon;
        }
        if has_colon {
            self.value(&rest[0]);
        }
        &rest[usize::from(has_colon)..]
    }

    fn statement(&mut self, mut tokens: &[Placed]) {
        while let [placed @ (token, _), rest @ ..] = tokens
            && matches!(self.word(*token), Word::Prefix(_))
        {
            self.value(placed);
            tokens = rest;
        }
        let [placed @ (token, range), rest @ ..] = tokens else { return };
        let standard = self.standard_macro(*token);
        match self.word(*token) {
            _ if run_length(tokens) != 1 => return self.operands(tokens, Operands::Values),
            _ if standard.is_some() => self.survey.token(range.clone(), TokenKind::Directive),
            Word::Instruction(_) | Word::Unsupported => {
                self.survey.name(range.clone(), TokenKind::Instruction, Role::Call, Scope::Program);
            }
            Word::Label(_) => {
                _ = self.identifier(placed, TokenKind::Macro, Role::Use, Scope::Program)
            }
            _ => self.value(placed),
        }
        self.operands(rest, standard.unwrap_or(Operands::Values));
    }

    fn operands(&mut self, mut tokens: &[Placed], operands: Operands) {
        let mut before = Kind::Comma;
        while let [placed @ (token, range), ..] = tokens {
            let length = run_length(tokens).max(1);
            match operands {
                _ if length > 1 => tokens[..length].iter().for_each(|piece| self.piece(piece)),
                _ if !token.is(Kind::Name) && !token.is(Kind::Escaped) => self.value(placed),
                Operands::Linked if before == Kind::Comma => {
                    let (kind, role) = (TokenKind::Label, Role::Declaration);
                    self.identifier(placed, kind, role, Scope::Program).is_linked = true;
                }
                Operands::Structure if before == Kind::Comma => {
                    let (kind, role) = (TokenKind::Type, Role::Definition);
                    self.identifier(placed, kind, role, Scope::Program).opens_scope = true;
                }
                Operands::Keywords if before != Kind::Equal => {
                    self.survey.token(range.clone(), TokenKind::Keyword)
                }
                _ => self.value(placed),
            }
            (before, tokens) = (token.kind(), &tokens[length..]);
        }
    }

    /// A token that a macro joins to its neighbour.
    fn piece(&mut self, placed @ (token, range): &Placed) {
        match is_identifier(*token) {
            true => self.survey.token(range.clone(), TokenKind::Name),
            false => self.value(placed),
        }
    }

    fn value(&mut self, placed @ (token, range): &Placed) {
        let kind = match (token.kind(), self.word(*token)) {
            (Kind::Name, _) if self.parameters.1.contains(&token.name()) => {
                let scope = Scope::Within(self.parameters.0);
                self.survey.name(range.clone(), TokenKind::Parameter, Role::Use, scope);
                return;
            }
            (_, Word::Register(_)) => TokenKind::Register,
            (_, Word::Data(_) | Word::Reserve(_)) => TokenKind::Directive,
            (_, Word::Keyword(Keyword::Equ | Keyword::Times)) => TokenKind::Directive,
            (_, Word::Prefix(_) | Word::Size(_) | Word::Keyword(_)) => TokenKind::Keyword,
            (_, word) if is_identifier(*token) => {
                let is_instruction = matches!(word, Word::Instruction(_));
                let kind = if is_instruction { TokenKind::Instruction } else { TokenKind::Name };
                self.identifier(placed, kind, Role::Use, Scope::Program);
                return;
            }
            (Kind::Number | Kind::Float, _) => TokenKind::Number,
            (Kind::String | Kind::OpenString, _) => TokenKind::String,
            (Kind::Directive | Kind::Environment, _) => TokenKind::Directive,
            (Kind::Parameter | Kind::ParameterCount | Kind::ParameterForm, _) => {
                TokenKind::Parameter
            }
            (Kind::Here | Kind::Base, _) => TokenKind::Keyword,
            _ => TokenKind::Operator,
        };
        self.survey.token(range.clone(), kind);
    }

    /// Adds a name, in the scope that its marks give it, or else in the `usual` one.
    fn identifier(
        &mut self,
        (token, range): &Placed,
        kind: TokenKind,
        role: Role,
        usual: Scope,
    ) -> &mut Mention {
        let name = self.names.text(token.name());
        let (scope, length) = match (token.kind(), self.bodies.first()) {
            (Kind::MacroLocal, Some(&body)) => (Scope::Within(body), name.len()),
            (Kind::ContextLocal | Kind::MacroLocal, _) => (CONTEXT, name.len()),
            _ if is_local(name) && name.len() > 1 => (Scope::Under { dots: 1 }, name.len() - 1),
            _ => (usual, name.len()),
        };
        let mention = self.survey.name(range.clone(), kind, role, scope);
        mention.range.start = range.end - length.min(range.len());
        mention.is_doubtful = scope == CONTEXT;
        mention
    }

    fn word(&mut self, token: Token) -> Word {
        self.words.of(token, &self.names)
    }

    fn standard_macro(&self, token: Token) -> Option<Operands> {
        let name = token.is(Kind::Name).then(|| self.names.folded(token.name()))?;
        self.standard.get(&name).copied()
    }
}

fn is_identifier(token: Token) -> bool {
    matches!(token.kind(), Kind::Name | Kind::Escaped | Kind::MacroLocal | Kind::ContextLocal)
}

/// How many of the first tokens stand with nothing between them, and so become one name.
fn run_length(tokens: &[Placed]) -> usize {
    let joins = |(token, _): &Placed| {
        is_identifier(*token) || matches!(token.kind(), Kind::Parameter | Kind::Number)
    };
    let joined =
        tokens.windows(2).take_while(|pair| pair[0].1.end == pair[1].1.start && joins(&pair[1]));
    if tokens.first().is_some_and(joins) { 1 + joined.count() } else { 0 }
}
