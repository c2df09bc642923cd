//! Joins the names that the surveys found to their definitions.
//!
//! Names with a fixed home come first. They say which lines start a scope, which a macro's call may
//! do, and only then can the local labels be placed.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use tenon_source::survey::{Mention, Role, Scope, TokenKind};

use super::index::{Home, Occurrence, Surveyed, Symbol, SymbolId};

/// How deep among macros that call macros a label is looked for.
const DEEPEST_CALL: usize = 16;

/// A file, and an index into its mentions.
type Site = (usize, usize);

/// Fills in the occurrences of each file, and gives each name's token the kind of its definition.
pub(super) fn resolve(files: &mut [Surveyed]) -> Vec<Symbol> {
    let found = files.iter().map(|it| it.survey.mentions.iter().map(|_| None).collect()).collect();
    let mut resolver = Resolver {
        files,
        symbols: Vec::new(),
        by_name: HashMap::default(),
        has_any_case: false,
        found,
    };
    let order = reading_order(resolver.files);
    for roles in [&[Role::Definition][..], &[Role::Declaration], &[Role::Use, Role::Call]] {
        order.iter().for_each(|&site| resolver.place_fixed(site, roles));
    }
    resolver.place_nested(&order);
    let occurrences: Vec<_> =
        (0..resolver.files.len()).map(|it| resolver.occurrences(it)).collect();
    let symbols = resolver.symbols;
    for (file, occurrences) in files.iter_mut().zip(occurrences) {
        for Occurrence { mention, symbol, .. } in &occurrences {
            let token = &mut file.survey.tokens[file.survey.mentions[*mention].token];
            token.kind = symbols[symbol.0].kind.unwrap_or(token.kind);
        }
        file.occurrences = occurrences;
    }
    symbols
}

/// Every mention, with those of an included file in the place of the line that includes it.
fn reading_order(files: &[Surveyed]) -> Vec<Site> {
    let mut included = vec![Vec::new(); files.len()];
    let mut open = Vec::new();
    for (number, file) in files.iter().enumerate().rev() {
        match file.includer {
            Some((includer, offset)) => included[includer].push((offset, number)),
            None => open.push((number, 0)),
        }
    }
    let mut order = Vec::new();
    while let Some((file, next)) = open.pop() {
        let (rest, inner) = (&files[file].survey.mentions[next..], included[file].pop());
        let before = |(offset, _)| rest.partition_point(|mention| mention.range.start < offset);
        let end = next + inner.map_or(rest.len(), before);
        order.extend((next..end).map(|mention| (file, mention)));
        open.extend(inner.into_iter().flat_map(|(_, inner)| [(file, end), (inner, 0)]));
    }
    order
}

#[derive(Clone, Copy)]
struct Found {
    symbol: SymbolId,
    defines: bool,
    is_doubtful: bool,
}

struct Resolver<'a> {
    files: &'a [Surveyed],
    symbols: Vec<Symbol>,
    by_name: HashMap<(Home, Cow<'a, [u8]>), SymbolId>,
    has_any_case: bool,
    /// By file and mention.
    found: Vec<Vec<Option<Found>>>,
}

impl<'a> Resolver<'a> {
    fn mention(&self, (file, mention): Site) -> (&'a Mention, &'a [u8], TokenKind) {
        let Surveyed { file, survey, .. } = &self.files[file];
        let mention = &survey.mentions[mention];
        (mention, &file.text[mention.range.clone()], survey.tokens[mention.token].kind)
    }

    fn place_fixed(&mut self, site: Site, roles: &[Role]) {
        let mention = &self.files[site.0].survey.mentions[site.1];
        let home = match mention.scope {
            _ if !roles.contains(&mention.role) => return,
            Scope::Under { .. } | Scope::Member => return,
            Scope::Within(region) => Home::Region { file: site.0, region },
            shared => Home::Shared(shared),
        };
        let (_, name, kind) = self.mention(site);
        let known = if mention.role == Role::Definition {
            None
        } else {
            self.look_up(home, name, mention.role)
        };
        let symbol = match known {
            Some(symbol) => symbol,
            None if mention.role != Role::Definition && kind == TokenKind::Instruction => return,
            None => self.intern(home, name),
        };
        self.note(site, symbol, false);
    }

    /// The defined symbol that a use means.
    fn look_up(&self, home: Home, name: &'a [u8], role: Role) -> Option<SymbolId> {
        let any_case =
            || self.has_any_case.then(|| self.defined(Home::Shared(Scope::AnyCase), name))?;
        let program = || self.defined(Home::Shared(Scope::Program), name);
        let is_macro = |id: &SymbolId| self.symbols[id.0].kind == Some(TokenKind::Macro);
        match home {
            _ if role == Role::Call => {
                any_case().or_else(|| self.defined(home, name).filter(is_macro))
            }
            Home::Shared(Scope::Program) => program().or_else(any_case),
            Home::Shared(_) => self.defined(home, name).or_else(program),
            _ => self.defined(home, name),
        }
    }

    fn defined(&self, home: Home, name: &'a [u8]) -> Option<SymbolId> {
        self.by_name.get(&key(home, name)).copied().filter(|id| self.symbols[id.0].kind.is_some())
    }

    fn intern(&mut self, home: Home, name: &'a [u8]) -> SymbolId {
        self.has_any_case |= home == Home::Shared(Scope::AnyCase);
        *self.by_name.entry(key(home, name)).or_insert_with(|| {
            self.symbols.push(Symbol { home, kind: None });
            SymbolId(self.symbols.len() - 1)
        })
    }

    /// Stands for a label whose name only an expansion would show.
    fn unnamed(&mut self) -> SymbolId {
        self.symbols.push(Symbol { home: Home::Shared(Scope::Program), kind: None });
        SymbolId(self.symbols.len() - 1)
    }

    fn note(&mut self, site: Site, symbol: SymbolId, is_doubtful: bool) {
        let (mention, _, kind) = self.mention(site);
        let known = &mut self.symbols[symbol.0].kind;
        let defines = mention.role == Role::Definition
            || (mention.role == Role::Declaration && known.is_none());
        if defines {
            known.get_or_insert(kind);
        }
        let is_doubtful = is_doubtful || mention.is_doubtful;
        self.found[site.0][site.1] = Some(Found { symbol, defines, is_doubtful });
    }

    /// Each macro, with the file and the mentions of its body.
    fn macro_bodies(&self) -> Vec<(SymbolId, usize, std::ops::Range<usize>)> {
        let mut bodies = Vec::new();
        for (file, Surveyed { survey, .. }) in self.files.iter().enumerate() {
            for (region, owner) in survey.regions.iter().filter_map(|it| Some((it, it.owner?))) {
                let end = survey.mentions.partition_point(|it| it.range.start < region.range.end);
                if let Some(Some(found)) = self.found[file].get(owner)
                    && self.mention((file, owner)).2 == TokenKind::Macro
                {
                    bodies.push((found.symbol, file, owner + 1..end.max(owner + 1)));
                }
            }
        }
        bodies
    }

    /// Whether the local labels after a mention belong to a new label.
    fn opens_scope(&self, site: Site, labelling_macros: &HashSet<SymbolId>) -> bool {
        let mention = &self.files[site.0].survey.mentions[site.1];
        self.found[site.0][site.1].is_some_and(|Found { symbol, defines, .. }| {
            let is_label = mention.opens_scope && (defines || mention.role == Role::Use);
            let is_call = !defines && labelling_macros.contains(&symbol);
            is_label || (is_call && !self.passes_local(site, labelling_macros))
        })
    }

    /// Whether a macro that makes a label is called on a local name, which is then that label.
    fn passes_local(&self, (file, call): Site, labelling_macros: &HashSet<SymbolId>) -> bool {
        let mentions = self.files[file].survey.mentions.get(call..).unwrap_or_default();
        let [name, next, ..] = mentions else { return false };
        (next.token, next.role, next.scope) == (name.token + 1, Role::Use, Scope::Under { dots: 1 })
            && self.found[file][call].is_some_and(|it| labelling_macros.contains(&it.symbol))
    }

    fn define_passed(&mut self, (file, mention): Site) {
        if let Some(found) = &mut self.found[file][mention] {
            found.defines = self.symbols[found.symbol.0].kind.is_none();
            self.symbols[found.symbol.0].kind.get_or_insert(TokenKind::Label);
        }
    }

    fn place_nested(&mut self, order: &[Site]) {
        let is_nested = |it: &Mention| matches!(it.scope, Scope::Under { .. } | Scope::Member);
        if !self.files.iter().any(|file| file.survey.mentions.iter().any(is_nested)) {
            return;
        }
        let (bodies, mut labelling) = (self.macro_bodies(), HashSet::default());
        for _ in 0..DEEPEST_CALL {
            let known = labelling.len();
            for (symbol, file, body) in &bodies {
                if !labelling.contains(symbol)
                    && body.clone().any(|it| self.opens_scope((*file, it), &labelling))
                {
                    labelling.insert(*symbol);
                }
            }
            if labelling.len() == known {
                break;
            }
        }
        let bodies: HashMap<_, _> = (bodies.into_iter().filter(|it| !it.2.is_empty()))
            .map(|(_, file, body)| ((file, body.start), (file, body.end - 1)))
            .collect();

        // The labels that are open, from the outermost. In a body the first may be the caller's.
        let (mut chain, mut callers_label) = (vec![self.unnamed()], None);
        let mut outside: Vec<(Site, Vec<SymbolId>, Option<SymbolId>)> = Vec::new();
        for &site in order {
            if let Some(&last) = bodies.get(&site) {
                let unknown = self.unnamed();
                let saved = std::mem::replace(&mut chain, vec![unknown]);
                outside.push((last, saved, callers_label.replace(unknown)));
            }
            let depth = self.place_under(site, &chain, callers_label);
            if self.passes_local((site.0, site.1.wrapping_sub(1)), &labelling) {
                self.define_passed(site);
            }
            if self.opens_scope(site, &labelling) {
                let own = self.found[site.0][site.1].filter(|it| it.defines).map(|it| it.symbol);
                chain.truncate(depth);
                chain.push(own.unwrap_or_else(|| self.unnamed()));
            }
            while let Some((_, saved, label)) = outside.pop_if(|body| body.0 == site) {
                (chain, callers_label) = (saved, label);
            }
        }
    }

    /// Places a mention if it is nested, and gives the number of its dots.
    fn place_under(&mut self, site: Site, chain: &[SymbolId], unknown: Option<SymbolId>) -> usize {
        let (mention, name, _) = self.mention(site);
        let before = || self.found[site.0][site.1.checked_sub(1)?].map(|found| found.symbol);
        let (parent, dots) = match mention.scope {
            Scope::Under { dots } => (chain.get(dots - 1).copied(), dots),
            Scope::Member => (before(), 0),
            _ => return 0,
        };
        if let Some(parent) = parent {
            let symbol = self.intern(Home::Under(parent), name);
            self.note(site, symbol, Some(parent) == unknown);
        }
        dots
    }

    fn occurrences(&self, file: usize) -> Vec<Occurrence> {
        let mut occurrences = Vec::with_capacity(self.found[file].len());
        for (mention, found) in self.found[file].iter().enumerate() {
            let Some(Found { symbol, defines, is_doubtful }) = *found else { continue };
            let (Mention { range, .. }, name, _) = self.mention((file, mention));
            let mut add = |range, symbol| {
                occurrences.push(Occurrence { range, mention, symbol, defines, is_doubtful });
            };
            match self.symbols[symbol.0].kind.is_none().then(|| self.split(name)).flatten() {
                Some((dot, parent, local)) => {
                    add(range.start..range.start + dot, parent);
                    add(range.start + dot + 1..range.end, local);
                }
                None => add(range.clone(), symbol),
            }
        }
        occurrences
    }

    /// Reads a name such as `main.loop` as a label and one of its locals.
    fn split(&self, name: &'a [u8]) -> Option<(usize, SymbolId, SymbolId)> {
        (0..name.len().min(200)).filter(|&at| name[at] == b'.').find_map(|dot| {
            let parent = self.defined(Home::Shared(Scope::Program), &name[..dot])?;
            Some((dot, parent, self.defined(Home::Under(parent), &name[dot + 1..])?))
        })
    }
}

fn key(home: Home, name: &[u8]) -> (Home, Cow<'_, [u8]>) {
    let is_folded = home == Home::Shared(Scope::AnyCase) && name.iter().any(u8::is_ascii_uppercase);
    (home, if is_folded { name.to_ascii_lowercase().into() } else { name.into() })
}
