//! The table of single-line macros.
//!
//! Definitions whose names differ at most in case form a chain, newest first, as in NASM. Beside that,
//! each name has a shortcut that settles the usual cases in one load: it is no macro, or one token.

use smallvec::SmallVec;

use super::Map;
use super::directive::Case;
use super::functions::Function;
use crate::token::Kinds;
use crate::{Kind, Name, Names, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SingleId(u32);

/// How an argument is treated.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Parameter {
    /// `=`
    pub is_evaluated: bool,
    /// `&`
    pub is_quoted: bool,
    /// `&&`: a string is not quoted again.
    pub keeps_string: bool,
    /// `!`: white space and braces stay.
    pub is_verbatim: bool,
    /// `+`: it takes the rest, commas and all.
    pub is_greedy: bool,
    pub is_optional: bool,
    /// It stands for any number of arguments.
    pub repeats: bool,
}

#[derive(Clone)]
pub struct Single {
    pub name: Name,
    pub case: Case,
    pub is_alias: bool,
    pub is_expanding: bool,
    pub ends_spaced: bool,
    pub function: Option<Function>,
    pub parameters: Box<[Parameter]>,
    pub body: SmallVec<[Token; 4]>,
    next: Option<SingleId>,
}

impl Single {
    #[inline]
    pub fn new(name: Name, case: Case, body: &[Token]) -> Single {
        Single {
            name,
            case,
            is_alias: false,
            is_expanding: false,
            ends_spaced: false,
            function: None,
            parameters: Box::default(),
            body: SmallVec::from_slice(body),
            next: None,
        }
    }

    #[inline]
    pub fn answers_to(&self, name: Name) -> bool {
        self.case == Case::Any || self.name == name
    }

    /// The one token that it always gives, if it is so simple.
    #[inline]
    fn only_token(&self) -> Option<Token> {
        const INERT: Kinds = Kinds::NUMBERS.and(Kinds::of(&[Kind::Name, Kind::String]));
        let is_plain = self.parameters.is_empty() && !self.is_alias && !self.ends_spaced;
        match self.body[..] {
            [only] if is_plain && only.is_in(INERT) && !only.is_spaced() => Some(only),
            _ => None,
        }
    }
}

/// Whether a macro with these parameters can be called with `count` arguments.
pub fn takes(parameters: &[Parameter], count: usize) -> bool {
    let optional = parameters.iter().skip(1).rev().take_while(|p| p.is_optional).count();
    let is_open = parameters.last().is_some_and(|last| last.is_greedy || last.repeats);
    count >= parameters.len() - optional && (is_open || count <= parameters.len())
}

/// A macro's name, and the context that it is local to.
#[derive(Clone, Copy)]
pub struct Key {
    pub name: Name,
    pub context: Option<usize>,
}

/// The shortcut of a name that needs the whole procedure.
pub const COMPLEX: Token = Token::of(Kind::End);
const UNKNOWN: Token = Token::with(Kind::End, 1);

#[derive(Clone, Copy)]
struct Slot {
    /// The name itself if it is no macro, or else the one token that it gives, or [`COMPLEX`].
    shortcut: Token,
    /// Of a name in lower case: the start of its chain.
    first: Option<SingleId>,
    /// Of a name in lower case: a remembered value depends on it.
    is_watched: bool,
}

#[derive(Default)]
pub struct Singles {
    definitions: Vec<Single>,
    free: Vec<SingleId>,
    slots: Vec<Slot>,
    /// The chains of each context.
    scopes: Vec<Map<Name, SingleId>>,
    pub ignores_aliases: bool,
    /// The value of a macro for an argument, or nothing if it has no fixed one.
    pub values: Map<(Token, Token), Option<Token>>,
    watched: Vec<Name>,
}

impl std::ops::Index<SingleId> for Singles {
    type Output = Single;

    #[inline]
    fn index(&self, id: SingleId) -> &Single {
        &self.definitions[id.0 as usize]
    }
}

impl std::ops::IndexMut<SingleId> for Singles {
    #[inline]
    fn index_mut(&mut self, id: SingleId) -> &mut Single {
        &mut self.definitions[id.0 as usize]
    }
}

impl Singles {
    /// Whether a [`Kind::Name`] has been found to give only itself, as most do.
    #[inline(always)]
    pub fn is_known_to_stay(&self, token: Token) -> bool {
        self.slots.get(token.name().index()).is_some_and(|it| it.shortcut == token.spaced(false))
    }

    /// What a [`Kind::Name`] finally gives, if every step on the way is one token. Else [`COMPLEX`].
    #[inline(always)]
    pub fn resolve(&mut self, token: Token, names: &Names) -> Token {
        let mut token = token.spaced(false);
        // A longer way may be a circle.
        for _ in 0..4 {
            let next = match self.slots.get(token.name().index()) {
                Some(slot) if slot.shortcut != UNKNOWN => slot.shortcut,
                _ => self.find_shortcut(token.name(), names),
            };
            if next == token || !next.is(Kind::Name) {
                return next;
            }
            token = next;
        }
        COMPLEX
    }

    /// Whether a name is a macro, unless that takes a closer look.
    #[inline]
    pub fn is_plainly_defined(&self, name: Name, names: &Names) -> Option<bool> {
        match self.chain(Key { name, context: None }, names).next() {
            Some(id) => (self[id].name == name && !self[id].is_alias).then_some(true),
            None => Some(false),
        }
    }

    #[inline(never)]
    fn find_shortcut(&mut self, name: Name, names: &Names) -> Token {
        let shortcut = match self
            .chain(Key { name, context: None }, names)
            .find(|&id| self[id].answers_to(name))
        {
            Some(id) => self[id].only_token().unwrap_or(COMPLEX),
            None => Token::named(Kind::Name, name),
        };
        self.slot(name).shortcut = shortcut;
        shortcut
    }

    #[inline]
    fn slot(&mut self, name: Name) -> &mut Slot {
        if name.index() >= self.slots.len() {
            let empty = Slot { shortcut: UNKNOWN, first: None, is_watched: false };
            self.slots.resize(name.index() + 64, empty);
        }
        &mut self.slots[name.index()]
    }

    /// The definitions of a name in any case, newest first.
    #[inline]
    pub fn chain(&self, key: Key, names: &Names) -> impl Iterator<Item = SingleId> + use<'_> {
        let folded = names.folded(key.name);
        self.chain_from(match key.context {
            None => self.slots.get(folded.index()).and_then(|slot| slot.first),
            Some(context) => self.scopes[context].get(&folded).copied(),
        })
    }

    #[inline]
    pub fn chain_from(&self, first: Option<SingleId>) -> impl Iterator<Item = SingleId> {
        std::iter::successors(first, |&id| self[id].next)
    }

    fn set_first(&mut self, folded: Name, context: Option<usize>, first: Option<SingleId>) {
        match (context, first) {
            (None, _) => self.slot(folded).first = first,
            (Some(context), Some(first)) => _ = self.scopes[context].insert(folded, first),
            (Some(context), None) => _ = self.scopes[context].remove(&folded),
        }
    }

    /// Puts a definition before the others of its name.
    pub fn add(&mut self, mut single: Single, context: Option<usize>, names: &Names) {
        let (key, case) = (Key { name: single.name, context }, single.case);
        single.next = self.chain(key, names).next();
        let id = self.free.pop().unwrap_or(SingleId(self.definitions.len() as u32));
        match self.definitions.get_mut(id.0 as usize) {
            Some(place) => *place = single,
            None => self.definitions.push(single),
        }
        self.set_first(names.folded(key.name), context, Some(id));
        self.changed(key, case, names);
    }

    #[inline]
    pub fn replace(&mut self, id: SingleId, single: Single, context: Option<usize>, names: &Names) {
        let (key, case) = (Key { name: single.name, context }, single.case);
        self[id] = Single { next: self[id].next, ..single };
        self.changed(key, case, names);
    }

    /// Gives a new token to a macro that is one token, as most `%assign`s and `%xdefine`s do. Returns
    /// whether the name and the token were that simple.
    #[inline]
    pub fn replace_token(&mut self, name: Name, token: Token, names: &Names) -> bool {
        let Some(&Slot { first: Some(id), is_watched, .. }) =
            self.slots.get(names.folded(name).index())
        else {
            return false;
        };
        let single = &mut self[id];
        if single.name != name || single.case != Case::Exact || single.only_token().is_none() {
            return false;
        }
        if single.body[0] != token {
            single.body[0] = token;
            self.slot(name).shortcut = self[id].only_token().unwrap_or(COMPLEX);
            if is_watched {
                self.forget_values();
            }
        }
        true
    }

    pub fn remove(&mut self, id: SingleId, key: Key, names: &Names) {
        let after = self[id].next;
        let before = self.chain(key, names).find(|&other| self[other].next == Some(id));
        match before {
            Some(before) => self[before].next = after,
            None => self.set_first(names.folded(key.name), key.context, after),
        }
        self.free.push(id);
        self.changed(key, self[id].case, names);
    }

    #[inline]
    fn changed(&mut self, key: Key, case: Case, names: &Names) {
        if key.context.is_some() {
            return;
        }
        match case {
            Case::Exact => self.slot(key.name).shortcut = UNKNOWN,
            Case::Any => {
                names.spellings(key.name).for_each(|name| self.slot(name).shortcut = UNKNOWN)
            }
        }
        if self.slot(names.folded(key.name)).is_watched {
            self.forget_values();
        }
    }

    /// Notes that the remembered values are wrong once this name is defined or undefined.
    pub fn watch(&mut self, name: Name, names: &Names) {
        let folded = names.folded(name);
        if !std::mem::replace(&mut self.slot(folded).is_watched, true) {
            self.watched.push(folded);
        }
    }

    pub fn forget_values(&mut self) {
        self.values = Map::default();
        self.watched.drain(..).for_each(|name| self.slots[name.index()].is_watched = false);
    }

    pub fn set_aliases(&mut self, are_on: bool) {
        self.ignores_aliases = !are_on;
        self.forget_values();
    }

    pub fn push_scope(&mut self) {
        self.scopes.push(Map::default());
    }

    pub fn pop_scope(&mut self) {
        for (_, first) in self.scopes.pop().unwrap_or_default() {
            let next = |id: &SingleId| self.definitions[id.0 as usize].next;
            self.free.extend(std::iter::successors(Some(first), next));
        }
    }

    /// `%clear`, of the global macros or of those in all contexts.
    pub fn clear(&mut self, in_contexts: bool, definitions: bool, aliases: bool) {
        let Singles { definitions: all, free, slots, scopes, .. } = self;
        let mut sift = |first: Option<SingleId>| {
            let chain: Vec<_> =
                std::iter::successors(first, |id| all[id.0 as usize].next).collect();
            chain.into_iter().rev().fold(None, |next, id| {
                let single = &mut all[id.0 as usize];
                single.next = next;
                let goes = if single.is_alias { aliases } else { definitions };
                free.extend(goes.then_some(id));
                if goes { next } else { Some(id) }
            })
        };
        if in_contexts {
            for scope in scopes {
                scope.retain(|_, first| sift(Some(*first)).map(|kept| *first = kept).is_some());
            }
        } else {
            for slot in slots {
                (slot.first, slot.shortcut) = (sift(slot.first), UNKNOWN);
            }
        }
        self.forget_values();
    }
}
