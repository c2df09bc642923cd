//! The directives that define and undefine single-line macros.

use tenon_source::{Diagnostic, shown};

use super::directive::{Case, Definer};
use super::functions::substring;
use super::singles::{Key, Parameter, Single, SingleId, takes};
use super::{Engine, List, MAX_OVERLOADS, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Token, unquote};

/// How many aliases may lead to one another.
const MAX_ALIASES: usize = 100;

impl Engine {
    /// Obeys the directive in `line`, whose parameters have been put in.
    #[inline(never)]
    pub(super) fn define(
        &mut self,
        definer: Definer,
        case: Case,
        line: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let key = self.defined_name(line, host)?;
        let has_parameters = line.tokens.get(2) == Some(&Token::of(Kind::OpenParen));
        match definer {
            Definer::Assign => {
                let value = self.integer(line, 2, host)?;
                line.clear();
                self.push_number(value, &mut line.tokens);
                self.define_as(key, case, &line.tokens, false, host)
            }
            Definer::Define | Definer::Expanded if !has_parameters => {
                self.read_body_of(definer, line, 2, host)?;
                self.define_as(key, case, &line.tokens[2..], line.ends_spaced, host)
            }
            Definer::Define | Definer::Expanded | Definer::Alias => {
                let single = self.read_definition(definer, key, case, line, host)?;
                self.store(single, key, host)
            }
            _ => {
                let body = self.compute(definer, line, host)?;
                self.define_as(key, case, &body, false, host)
            }
        }
    }

    #[inline]
    fn defined_name(&mut self, line: &mut List, host: &mut dyn Host) -> Result<Key> {
        self.expand_name(line, 1, host)?;
        match line.tokens.get(1) {
            Some(&name) if name.is_in(Kinds::MACRO_NAMES) => self.key(name),
            _ => Err(self.expected("the name of a macro", &line.tokens[1..])),
        }
    }

    /// Where the macros that one of [`Kinds::MACRO_NAMES`] may call are kept.
    #[inline]
    pub(super) fn key(&mut self, token: Token) -> Result<Key> {
        Ok(match token.kind() {
            Kind::ContextLocal => {
                Key { name: token.name(), context: Some(self.context_of(token)?) }
            }
            _ => Key { name: self.whole_name(token), context: None },
        })
    }

    /// The name of an identifier, with its `$` if it has one.
    #[inline(always)]
    pub(super) fn whole_name(&mut self, token: Token) -> crate::Name {
        if token.is(Kind::Escaped) { self.name_with_dollar(token) } else { token.name() }
    }

    #[inline(never)]
    fn name_with_dollar(&mut self, token: Token) -> crate::Name {
        self.text.clear();
        self.names.spell_one(token, &mut self.text);
        self.names.intern(&self.text)
    }

    /// A name that is written in parts, as `field%$index` is, has its macros expanded.
    #[inline]
    pub(super) fn expand_name(
        &mut self,
        line: &mut List,
        at: usize,
        host: &mut dyn Host,
    ) -> Result {
        const PARTS: Kinds = Kinds::MACRO_NAMES.and(Kinds::of(&[Kind::Directive, Kind::Number]));
        let rest = line.tokens.get(at + 1..).unwrap_or_default();
        let more = rest.iter().take_while(|part| !part.is_spaced() && part.is_in(PARTS)).count();
        if more > 0 {
            let mut name = List::of(&line.tokens[at..=at + more]);
            self.expand_from(&mut name, 0, 0, host)?;
            line.tokens.splice(at..=at + more, name.tokens);
        }
        Ok(())
    }

    /// Leaves in `line`, from `from` on, what `%define` or `%xdefine` stores.
    #[inline]
    fn read_body_of(
        &mut self,
        definer: Definer,
        line: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result {
        match line.tokens.get_mut(from) {
            Some(first) => *first = first.spaced(false),
            None => line.ends_spaced = false,
        }
        if definer == Definer::Expanded { self.expand(line, from, host) } else { Ok(()) }
    }

    /// definition = name ["(" parameter {"," parameter} ")"] {token}
    fn read_definition(
        &mut self,
        definer: Definer,
        key: Key,
        case: Case,
        line: &mut List,
        host: &mut dyn Host,
    ) -> Result<Single> {
        let (parameters, names, length) = self.read_parameters(&line.tokens[2..])?;
        let from = 2 + length;
        if definer == Definer::Alias {
            let Some(target) = line.tokens.get(from).filter(|t| t.is_in(Kinds::MACRO_NAMES)) else {
                return Err(
                    self.expected("the macro that the alias stands for", &line.tokens[from..])
                );
            };
            let mut single = Single::new(key.name, case, &[target.spaced(false)]);
            (single.is_alias, single.parameters) = (true, parameters.into());
            return Ok(single);
        }
        let slot = |token: Token| names.iter().position(|&name| name == Some(token.spaced(false)));
        self.pass.work += (names.len() * line.tokens.len()) as u64 / 4;
        for token in &mut line.tokens[from..] {
            if let Some(index) = slot(*token) {
                // A slot has no text, which pasting in `%xdefine` would need.
                let shielded = Token::named(Kind::Shielded, self.whole_name(*token));
                let is_expanded = definer == Definer::Expanded;
                let mark =
                    if is_expanded { shielded } else { Token::with(Kind::Slot, index as u64) };
                *token = mark.after_space_of(*token);
            }
        }
        self.read_body_of(definer, line, from, host)?;
        for token in line.tokens[from..].iter_mut().filter(|_| definer == Definer::Expanded) {
            if token.is(Kind::Shielded) {
                *token = self.identifier(token.name()).after_space_of(*token);
            }
            if let Some(index) = slot(*token) {
                *token = Token::with(Kind::Slot, index as u64).after_space_of(*token);
            }
        }
        let mut single = Single::new(key.name, case, &line.tokens[from..]);
        (single.ends_spaced, single.parameters) = (line.ends_spaced, parameters.into());
        Ok(single)
    }

    /// The token whose [`whole_name`](Self::whole_name) this is.
    pub(super) fn identifier(&mut self, name: crate::Name) -> Token {
        match self.names.text(name) {
            [b'$', bare @ ..] => {
                let bare = bare.to_vec();
                Token::named(Kind::Escaped, self.names.intern(&bare))
            }
            _ => Token::named(Kind::Name, name),
        }
    }

    /// The parameters, their names, and how many tokens the list has.
    ///
    /// parameter = {"=" | "&" | "&&" | "!" | "+"} [NAME] {"=" | "&" | "&&" | "!" | "+"}
    fn read_parameters(
        &self,
        tokens: &[Token],
    ) -> Result<(Vec<Parameter>, Vec<Option<Token>>, usize)> {
        let (mut parameters, mut names) = (Vec::new(), Vec::new());
        if tokens.first() != Some(&Token::of(Kind::OpenParen)) {
            return Ok((parameters, names, 0));
        }
        let (mut parameter, mut name) = (Parameter::default(), None);
        for (index, &token) in tokens.iter().enumerate().skip(1) {
            match token.kind() {
                Kind::Name | Kind::Escaped if name.is_none() => name = Some(token.spaced(false)),
                Kind::Equal => parameter.is_evaluated = true,
                Kind::And => parameter.is_quoted = true,
                Kind::AndAnd => (parameter.is_quoted, parameter.keeps_string) = (true, true),
                Kind::Bang => parameter.is_verbatim = true,
                Kind::Plus => (parameter.is_greedy, parameter.is_optional) = (true, true),
                Kind::Comma if parameters.len() + 1 == MAX_OVERLOADS => {
                    return Err(Diagnostic::error("the macro has too many parameters"));
                }
                Kind::Comma if parameter.is_greedy => {
                    return Err(Diagnostic::error("only the last parameter can be greedy"));
                }
                Kind::Comma | Kind::CloseParen => {
                    parameters.push(std::mem::take(&mut parameter));
                    names.push(name.take());
                    if token.is(Kind::CloseParen) {
                        return Ok((parameters, names, index + 1));
                    }
                }
                _ => {
                    return Err(self.expected("a parameter's name, a comma or )", &[token]).help(
                        "if the parenthesis starts the macro's value, put a space before it",
                    ));
                }
            }
        }
        Err(self.expected(")", &[]))
    }

    /// The value that one of the string directives gives its macro.
    fn compute(
        &mut self,
        definer: Definer,
        line: &mut List,
        host: &mut dyn Host,
    ) -> Result<Vec<Token>> {
        if definer == Definer::PathSearch {
            let name = self.path(line, 2, host)?;
            let found = self.places(&name).find(|path| host.exists(path));
            self.pass.work += 500;
            return Ok(vec![self.string(found.unwrap_or(name).to_string_lossy().as_bytes())?]);
        }
        self.expand(line, 2, host)?;
        let mut rest = &line.tokens[2..];
        let mut body = Vec::new();
        let bytes = match definer {
            Definer::String if rest.is_empty() => Vec::new(),
            Definer::String => self.spell(line, 2, host)?,
            Definer::Concatenation => {
                self.concatenation(rest.iter().filter(|t| !t.is(Kind::Comma)))?
            }
            _ => self.contents(rest)?,
        };
        match definer {
            Definer::Tokens => body = self.tokens_of(&bytes)?,
            Definer::Length => self.push_number(bytes.len() as i64, &mut body),
            Definer::Substring => {
                rest = &rest[if rest.get(1).is_some_and(|t| t.is(Kind::Comma)) { 2 } else { 1 }..];
                let start = self.value(&mut rest, host)?;
                let count = match rest {
                    [] | [_] => 1,
                    [_, count @ ..] => self.value(&mut &*count, host)?,
                };
                body.push(self.string(substring(&bytes, start, count))?);
            }
            _ => body.push(self.string(&bytes)?),
        }
        Ok(body)
    }

    /// The bytes of the string that `tokens` starts with.
    pub(super) fn contents(&mut self, tokens: &[Token]) -> Result<Vec<u8>> {
        let Some(string) = tokens.first().filter(|first| first.is(Kind::String)) else {
            return Err(self.expected("a string", tokens));
        };
        let bytes = unquote(self.names.text(string.name())).into_owned();
        self.pass.work += bytes.len() as u64 / 8;
        Ok(bytes)
    }

    pub(super) fn concatenation<'a>(
        &mut self,
        strings: impl Iterator<Item = &'a Token>,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &string in strings {
            bytes.extend(self.contents(&[string])?);
            if bytes.len() > super::MAX_LINE {
                break;
            }
        }
        Ok(bytes)
    }

    /// Defines a macro without parameters.
    #[inline]
    pub(super) fn define_as(
        &mut self,
        key: Key,
        case: Case,
        body: &[Token],
        ends_spaced: bool,
        host: &mut dyn Host,
    ) -> Result {
        if let (&[only], Case::Exact, None, false) = (body, case, key.context, ends_spaced)
            && self.pass.singles.replace_token(key.name, only, &self.names)
        {
            return Ok(());
        }
        let mut single = Single::new(key.name, case, body);
        single.ends_spaced = ends_spaced;
        self.store(single, key, host)
    }

    /// Replaces the definition that this one matches, or that of the macro for which that is an alias.
    fn store(&mut self, mut single: Single, mut key: Key, host: &mut dyn Host) -> Result {
        // Stored tokens stay, so they count for more than those that pass by.
        self.pass.work += 100 + 8 * single.body.len() as u64;
        let count = single.parameters.len();
        for _ in 0..MAX_ALIASES {
            single.name = key.name;
            let singles = &self.pass.singles;
            let old = singles.chain(key, &self.names).find(|&id| {
                let old = &singles[id];
                (single.case == Case::Any || old.answers_to(key.name))
                    && (count == 0 || old.parameters.is_empty() || takes(&old.parameters, count))
            });
            match old {
                Some(id)
                    if singles[id].is_alias && !single.is_alias && !singles.ignores_aliases =>
                {
                    key = self.key(singles[id].body[0])?;
                    continue;
                }
                Some(id) if !self.only_hides(id, &single, host) => {
                    self.pass.singles.replace(id, single, key.context, &self.names);
                }
                _ if self.pass.singles.chain(key, &self.names).count() == MAX_OVERLOADS => {
                    return Err(self.too_many_definitions(key.name));
                }
                _ => self.pass.singles.add(single, key.context, &self.names),
            }
            return Ok(());
        }
        Err(alias_circle())
    }

    /// Whether `new` is so unlike the old definition that both are kept. That is worth a warning.
    fn only_hides(&mut self, old: SingleId, new: &Single, host: &mut dyn Host) -> bool {
        let old = &self.pass.singles[old];
        let (class, how) = if old.case != new.case {
            ("pp-macro-def-case-single", "both with and without regard to case")
        } else if old.parameters.is_empty() != new.parameters.is_empty() {
            ("pp-macro-def-param-single", "both with and without parameters")
        } else if old.parameters.len() < new.parameters.len() {
            ("pp-macro-def-greedy-single", "with a greedy parameter, which this definition hides")
        } else {
            return false;
        };
        let message = format!("{} is defined {how}", shown(self.names.text(new.name)));
        self.warn(class, Diagnostic::warning(message), host);
        true
    }

    /// `%undef`, which goes through an alias, and `%undefalias`, which does not.
    pub(super) fn undefine(
        &mut self,
        takes_alias: bool,
        line: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let mut keys = smallvec::SmallVec::<[Key; 2]>::from_elem(self.defined_name(line, host)?, 1);
        self.warn_if_more(&line.tokens[2..], host);
        for _ in 0..MAX_ALIASES {
            let Some(key) = keys.pop() else { return Ok(()) };
            let singles = &self.pass.singles;
            let named =
                singles.chain(key, &self.names).filter(|&id| singles[id].answers_to(key.name));
            for id in named.collect::<smallvec::SmallVec<[SingleId; 4]>>() {
                if takes_alias || !self.pass.singles[id].is_alias {
                    self.pass.singles.remove(id, key, &self.names);
                } else if !self.pass.singles.ignores_aliases {
                    keys.push(self.key(self.pass.singles[id].body[0])?);
                }
            }
        }
        Err(alias_circle())
    }

    /// `%ifdef`, or `%ifdefalias`.
    pub(super) fn is_any_defined(&mut self, names: &[Token], as_alias: bool) -> Result<bool> {
        for &name in names {
            if !name.is_in(Kinds::MACRO_NAMES) {
                return Err(self.expected("the name of a macro", &[name]));
            }
            if self.is_defined(name, as_alias)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_defined(&mut self, mut name: Token, as_alias: bool) -> Result<bool> {
        for _ in 0..MAX_ALIASES {
            let key = self.key(name)?;
            let singles = &self.pass.singles;
            let mut chain = singles.chain(key, &self.names).map(|id| &singles[id]);
            let is_seen =
                |single: &Single| as_alias || !(single.is_alias && singles.ignores_aliases);
            match chain.find(|single| single.answers_to(key.name) && is_seen(single)) {
                Some(single) if single.is_alias && !as_alias => name = single.body[0],
                found => return Ok(found.is_some_and(|single| single.is_alias == as_alias)),
            }
        }
        Err(alias_circle())
    }
}

fn alias_circle() -> Diagnostic {
    Diagnostic::error("these aliases lead to one another in a circle")
}
