//! The table of multi-line macros, and the directives that change it.

use std::rc::Rc;

use tenon_source::{Diagnostic, shown};

use super::arguments::{Argument, split};
use super::block::{Body, Line};
use super::directive::Case;
use super::wrappers::Wrapper;
use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Name, Names, Token};

/// The first line of a definition, without the defaults.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signature {
    pub name: Name,
    pub least: usize,
    pub most: usize,
    pub is_greedy: bool,
}

impl Signature {
    #[inline]
    pub fn takes(&self, count: usize) -> bool {
        self.least <= count && (self.is_greedy || count <= self.most)
    }

    fn overlaps(&self, other: &Signature) -> bool {
        self.name == other.name
            && (self.least <= other.most || other.is_greedy)
            && (other.least <= self.most || self.is_greedy)
    }
}

pub struct Macro {
    pub signature: Signature,
    pub case: Case,
    pub is_recursive: bool,
    /// `.nolist`: to listings, messages and debuggers, its lines are the line that calls it.
    pub is_quiet: bool,
    /// It mentions `%00`, so a label before its call is a parameter and not a label.
    pub takes_label: bool,
    pub default_tokens: Vec<Token>,
    pub defaults: Vec<Argument>,
    pub body: Body,
    pub wrapper: Option<Wrapper>,
    /// How many calls of it are under way.
    pub calls: std::cell::Cell<u32>,
}

impl Macro {
    #[inline]
    pub fn answers_to(&self, name: Name) -> bool {
        self.case == Case::Any || self.signature.name == name
    }

    /// A macro that is being expanded is not called again, so `push` can wrap the instruction.
    #[inline]
    pub fn can_be_called(&self) -> bool {
        self.calls.get() == 0 || self.is_recursive
    }
}

#[derive(Default)]
pub struct Macros {
    /// For each name in lower case, 0 or one more than its index in `families`.
    indexes: Vec<u32>,
    /// The definitions whose names differ at most in case, oldest first.
    families: Vec<Vec<Rc<Macro>>>,
}

impl Macros {
    #[inline]
    pub fn family(&self, name: Name, names: &Names) -> &[Rc<Macro>] {
        match self.indexes.get(names.folded(name).index()) {
            Some(&index) if index > 0 => &self.families[index as usize - 1],
            _ => &[],
        }
    }

    fn family_mut(&mut self, name: Name, names: &Names) -> &mut Vec<Rc<Macro>> {
        let folded = names.folded(name).index();
        if folded >= self.indexes.len() {
            self.indexes.resize(folded + 64, 0);
        }
        if self.indexes[folded] == 0 {
            self.families.push(Vec::with_capacity(1));
            self.indexes[folded] = self.families.len() as u32;
        }
        &mut self.families[self.indexes[folded] as usize - 1]
    }

    pub fn clear(&mut self) {
        *self = Macros::default();
    }
}

impl Engine {
    /// macro = ("%macro" | "%imacro") signature [".nolist"] [default {"," default}] body "%endmacro"
    pub(super) fn define_macro(
        &mut self,
        case: Case,
        is_recursive: bool,
        line: &Line,
        list: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let header = self.read_signature(list, 1, host);
        let body = self.take_body(line, host)?;
        let (name, Some(signature), mut rest) = header? else {
            return Err(Diagnostic::error(
                "the macro's name must be followed by a count of parameters",
            )
            .help("write 0 for a macro that takes none"));
        };
        let is_quiet = rest.first().is_some_and(|&t| !t.is_spaced() && self.word(t) == b".nolist");
        rest = &rest[if is_quiet { 1 } else { 0 }..];
        let (mut default_tokens, mut defaults) = (rest.to_vec(), Vec::new());
        let cut = split(&default_tokens, &mut defaults)?;
        let named = |engine: &Engine| shown(engine.names.text(name)).into_owned();
        if let Some(cut) = cut.filter(|_| !self.pass.is_sane) {
            defaults.pop();
            rest = &rest[..cut];
            let message = format!("the empty last default of {} is dropped", named(self));
            self.warn("pp-macro-params-legacy", Diagnostic::warning(message), host);
        }
        let optional = signature.most - signature.least;
        if signature.is_greedy {
            defaults.truncate(optional);
            if let Some(last) = defaults.last_mut() {
                *last = last.greedy(rest);
            }
        } else if defaults.len() > optional {
            let message = format!("{} has more defaults than optional parameters", named(self));
            self.warn("pp-macro-defaults", Diagnostic::warning(message), host);
        }
        defaults.iter().for_each(|default| default.trim(&mut default_tokens));
        let family = self.pass.macros.family(name, &self.names);
        self.pass.work += 200 + (family.len() + body.lines.len()) as u64 * 4;
        if family.len() == super::MAX_OVERLOADS {
            return Err(self.too_many_definitions(name));
        }
        if family.iter().any(|old| old.signature.overlaps(&signature)) {
            let warning =
                Diagnostic::warning(format!("the macro {} is defined again", named(self)));
            self.warn("pp-macro-redef-multi", warning.help("%unmacro removes the old one"), host);
        }
        let takes_label =
            body.any(|line, tokens| line.needs_substitution && mentions_label(tokens));
        let is_standard = line.at == 0 && self.pass.packages.is_empty();
        let wrapper = if is_standard { self.wrapper(name) } else { None };
        self.pass.macros.family_mut(name, &self.names).push(Rc::new(Macro {
            signature,
            case,
            is_recursive,
            is_quiet: is_quiet || line.at == 0,
            takes_label,
            default_tokens,
            defaults,
            body,
            wrapper,
            calls: 0.into(),
        }));
        Ok(())
    }

    /// A macro's name, its counts of parameters if they are given, and the tokens after them.
    ///
    /// signature = NAME NUMBER ["-" (NUMBER | "*")] ["+"]
    fn read_signature<'a>(
        &mut self,
        list: &'a mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<(Name, Option<Signature>, &'a [Token])> {
        self.expand_name(list, from, host)?;
        let name = match list.tokens.get(from) {
            Some(&name) if name.is_in(Kinds::IDENTIFIERS) => self.whole_name(name),
            _ => return Err(self.expected("the name of a macro", &list.tokens[from..])),
        };
        self.expand(list, from + 1, host)?;
        let mut rest = &list.tokens[from + 1..];
        if rest.is_empty() {
            return Ok((name, None, rest));
        }
        let eat = |rest: &mut &[Token], kind| {
            rest.first() == Some(&Token::of(kind)) && rest.split_off_first().is_some()
        };
        let count = |rest: &mut &[Token]| {
            let number = rest.first().and_then(|&token| self.names.number(token));
            let count = number.and_then(|number| u32::try_from(number.value).ok());
            let count = count.ok_or_else(|| self.expected("a count of parameters", rest))?;
            *rest = &rest[1..];
            Ok::<_, Diagnostic>(count as usize)
        };
        let least = count(&mut rest)?;
        let most = match eat(&mut rest, Kind::Minus) {
            false => least,
            true if eat(&mut rest, Kind::Star) => usize::MAX,
            true => count(&mut rest)?,
        };
        if most < least {
            return Err(Diagnostic::error(format!("no count is from {least} to {most}")));
        }
        let is_greedy = eat(&mut rest, Kind::Plus);
        Ok((name, Some(Signature { name, least, most, is_greedy }), rest))
    }

    /// Removes the definitions that have just this signature.
    pub(super) fn undefine_macro(
        &mut self,
        case: Case,
        list: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        let (name, signature, _) = self.read_signature(list, 1, host)?;
        let signature = signature.ok_or_else(|| self.expected("a count of parameters", &[]))?;
        let is_meant = |old: &Rc<Macro>| {
            old.case == case
                && old.answers_to(name)
                && Signature { name, ..old.signature } == signature
        };
        let family = self.pass.macros.family_mut(name, &self.names);
        if family.iter().any(|old| is_meant(old) && old.calls.get() > 0) {
            return Err(Diagnostic::error("a macro cannot be removed while it is being expanded"));
        }
        self.pass.work += family.len() as u64;
        family.retain(|old| !is_meant(old));
        Ok(())
    }

    /// `%ifmacro`: whether a definition with this signature would clash with one that there is.
    pub(super) fn is_macro(
        &mut self,
        list: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let (name, signature, rest) = self.read_signature(list, from, host)?;
        self.warn_if_more(rest, host);
        let any = Signature { name, least: 0, most: usize::MAX, is_greedy: false };
        let family = self.pass.macros.family(name, &self.names);
        self.pass.work += family.len() as u64;
        Ok(family.iter().any(|old| old.signature.overlaps(&signature.unwrap_or(any))))
    }
}

/// Whether a line holds `%00`. NASM does not look inside `%[...]`.
fn mentions_label(line: &[Token]) -> bool {
    let mut depth = 0;
    line.iter().any(|token| {
        match token.kind() {
            Kind::OpenIndirect => depth += 1,
            Kind::CloseIndirect => depth -= 1,
            _ => {}
        }
        depth == 0 && token.spaced(false) == Token::with(Kind::Parameter, 0)
    })
}
