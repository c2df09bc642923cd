//! Decides which symbols the loader sees, in which version, and which of them it may override.

use hashbrown::HashMap;
use object::elf;
use rayon::prelude::*;
use tenon_source::{Diagnostic, Diagnostics, shown};

use super::{Definition, Marks, Symbol, split_version};
use crate::input::Object;
use crate::options::Symbolic;
use crate::script::{Glob, SymbolPattern, Version};
use crate::{Link, Options, report};

/// The index of a script's first version, after those for "local" and "global".
pub const FIRST_VERSION: u16 = 2;
const LOCAL: u16 = 0;
const GLOBAL: u16 = 1;

pub fn choose_exports(link: &mut Link, diagnostics: &mut Diagnostics) {
    let script = link.script;
    let named: Vec<_> = (link.options.exported.iter())
        .map(|text| SymbolPattern { glob: Glob::new(text.as_bytes()), is_demangled: false })
        .collect();
    let policy = Policy {
        options: link.options,
        objects: &link.objects,
        versions: &script.versions,
        by_pattern: Patterns::of_versions(&script.versions),
        listed: Patterns::new(
            script.dynamic_list.iter().chain(&named).map(|pattern| (pattern, GLOBAL)),
        ),
        usual_version: (FIRST_VERSION..)
            .zip(&script.versions)
            .find(|(_, one)| one.is_default)
            .map_or(GLOBAL, |(number, _)| number),
        is_dynamic: link.is_dynamic,
        has_loader: link.options.is_shared() || link.interpreter().is_some(),
    };
    let symbols = link.symbols.all.par_iter_mut().with_min_len(4096);
    let errors: Vec<_> = symbols.filter_map(|symbol| policy.decide(symbol).err()).collect();
    drop(policy);
    errors.into_iter().for_each(|error| diagnostics.push(error));
    if !script.versions.is_empty() {
        hide_doubles(link, diagnostics);
    }
    if link.options.no_undefined_version {
        check_named_symbols(link, diagnostics);
    }
}

struct Policy<'p, 'a> {
    options: &'p Options,
    objects: &'p [Object<'a>],
    versions: &'p [Version],
    by_pattern: Patterns<'p>,
    listed: Patterns<'p>,
    usual_version: u16,
    is_dynamic: bool,
    has_loader: bool,
}

impl Policy<'_, '_> {
    fn decide(&self, symbol: &mut Symbol) -> Result<(), Diagnostic> {
        let marks = symbol.marks();
        let added = match symbol.definition() {
            Definition::Library(..) => Marks::PREEMPTIBLE,
            Definition::None if self.may_come_later(marks) => Marks::UNDEFINED | Marks::PREEMPTIBLE,
            Definition::None => Marks::UNDEFINED | Marks::ABSOLUTE,
            _ if marks.contains(Marks::HIDDEN) || !self.is_dynamic => return Ok(()),
            Definition::Object(file, _) if self.is_excluded(&self.objects[file as usize]) => {
                Marks::LOCAL
            }
            _ => self.export(symbol)?,
        };
        *symbol.marks.get_mut() |= added.bits();
        Ok(())
    }

    /// Whether the loader is to look for a symbol that is not defined.
    fn may_come_later(&self, marks: Marks) -> bool {
        let is_zero = self.options.missing_is_zero && !marks.contains(Marks::STRONGLY_REFERENCED);
        self.has_loader && !is_zero && !marks.intersects(Marks::HIDDEN | Marks::PROTECTED)
    }

    fn export(&self, symbol: &mut Symbol) -> Result<Marks, Diagnostic> {
        let (options, marks) = (self.options, symbol.marks());
        let is_listed = self.listed.find(symbol.name).is_some()
            || options.lists_data && !marks.contains(Marks::FUNCTION);
        if !(options.is_shared()
            || options.export_all
            || is_listed
            || marks.contains(Marks::IN_LIBRARY))
        {
            return Ok(Marks::empty());
        }
        symbol.version = self.version(symbol)?;
        if symbol.version == LOCAL {
            return Ok(Marks::LOCAL);
        }
        let is_bound = match options.symbolic {
            _ if marks.contains(Marks::UNIQUE) => false,
            _ if options.binds_unlisted => true,
            Symbolic::None => false,
            Symbolic::Functions => marks.contains(Marks::FUNCTION),
            Symbolic::StrongFunctions => marks & (Marks::FUNCTION | Marks::WEAK) == Marks::FUNCTION,
            Symbolic::Strong => !marks.contains(Marks::WEAK),
            Symbolic::All => true,
        };
        let is_preemptible =
            options.is_shared() && !marks.contains(Marks::PROTECTED) && (is_listed || !is_bound);
        Ok(if is_preemptible { Marks::EXPORTED | Marks::PREEMPTIBLE } else { Marks::EXPORTED })
    }

    /// The version in the symbol's own name, or else the one that a script gives it.
    fn version(&self, symbol: &Symbol) -> Result<u16, Diagnostic> {
        let by_script = || Ok(self.by_pattern.find(symbol.name).unwrap_or(self.usual_version));
        let Definition::Object(file, index) = symbol.definition() else { return by_script() };
        let object = &self.objects[file as usize];
        let Some((plain, suffix)) = split_version(object.symbol_name(index)) else {
            return by_script();
        };
        let (name, hidden) =
            suffix.strip_prefix(b"@").map_or((suffix, elf::VERSYM_HIDDEN.0), |name| (name, 0));
        match self.versions.iter().position(|version| version.name.as_bytes() == name) {
            _ if name.is_empty() => Ok(GLOBAL | hidden),
            Some(number) => Ok((FIRST_VERSION + number as u16) | hidden),
            None if !self.options.is_shared() => Ok(if hidden == 0 { GLOBAL } else { LOCAL }),
            None => Err(Diagnostic::error(format!(
                "{} gives `{}` the version {}, which is not defined",
                object.name,
                shown(plain),
                shown(name)
            ))
            .help("define it in the file given to --version-script")),
        }
    }

    fn is_excluded(&self, object: &Object) -> bool {
        let mut excluded = self.options.excluded_archives.iter().map(String::as_str);
        let path = object.name.path;
        object.name.member.is_some()
            && excluded.any(|name| {
                name == "ALL" || [path.file_name(), path.file_stem()].contains(&Some(name.as_ref()))
            })
    }
}

/// Maps names to numbers. A whole name comes before any pattern, and `*` after all others.
struct Patterns<'p> {
    whole: HashMap<(&'p [u8], bool), u16>,
    partial: Vec<(&'p SymbolPattern, u16)>,
    demangles: bool,
}

impl<'p> Patterns<'p> {
    /// Of two whole names the first counts, and of two patterns the last.
    fn new(patterns: impl Iterator<Item = (&'p SymbolPattern, u16)>) -> Patterns<'p> {
        let mut all = Patterns { whole: HashMap::new(), partial: Vec::new(), demangles: false };
        for (pattern, number) in patterns {
            all.demangles |= pattern.is_demangled;
            if pattern.glob.is_literal() {
                all.whole.entry((pattern.glob.text(), pattern.is_demangled)).or_insert(number);
            } else {
                all.partial.push((pattern, number));
            }
        }
        all.partial.reverse();
        all.partial.sort_by_key(|&(pattern, number)| (pattern.glob.matches_all(), number == LOCAL));
        all
    }

    fn of_versions(versions: &'p [Version]) -> Patterns<'p> {
        Patterns::new((FIRST_VERSION..).zip(versions).flat_map(|(number, version)| {
            let number = if version.name.is_empty() { GLOBAL } else { number };
            let globals = version.globals.iter().map(move |pattern| (pattern, number));
            globals.chain(version.locals.iter().map(|pattern| (pattern, LOCAL)))
        }))
    }

    fn find(&self, name: &[u8]) -> Option<u16> {
        if self.whole.is_empty() && self.partial.is_empty() {
            return None;
        }
        let demangled = self.demangles.then(|| report::demangle(name)).flatten();
        let spelled = |is_demangled: bool| {
            demangled.as_ref().filter(|_| is_demangled).map_or(name, String::as_bytes)
        };
        let whole = |is_demangled| self.whole.get(&(spelled(is_demangled), is_demangled)).copied();
        whole(false).or_else(|| whole(true)).or_else(|| {
            let mut partial = self.partial.iter();
            partial
                .find(|(pattern, _)| pattern.glob.matches(spelled(pattern.is_demangled)))
                .map(|row| row.1)
        })
    }
}

/// `.symver name, name@VERSION` leaves `name` too. If a script puts that in the same version, only
/// the one that was asked for is exported. But `name@@VERSION` beside it is a second definition.
fn hide_doubles(link: &mut Link, diagnostics: &mut Diagnostics) {
    for id in link.symbols.with(Marks::EXPORTED) {
        let symbols = &link.symbols;
        if let Some((plain, _)) = split_version(symbols[id].name)
            && let Some(double) = symbols.get(plain)
            && symbols[double].version | elf::VERSYM_HIDDEN.0 == symbols[id].version
        {
            if let Definition::Object(file, index) = symbols[double].definition()
                && let Definition::Object(other, again) = symbols[id].definition()
                && split_version(link.objects[file as usize].symbol_name(index)).is_some()
                && !(symbols[id].marks() | symbols[double].marks()).contains(Marks::WEAK)
            {
                diagnostics.push(report::duplicate(link, (file, index), (other, again)));
            }
            *link.symbols[double].marks.get_mut() &= !(Marks::EXPORTED | Marks::PREEMPTIBLE).bits();
        }
    }
}

fn check_named_symbols(link: &Link, diagnostics: &mut Diagnostics) {
    let is_defined =
        |name: &[u8]| link.symbols.get(name).is_some_and(|id| link.is_defined_here(id));
    for version in &link.script.versions {
        for pattern in version
            .globals
            .iter()
            .filter(|pattern| pattern.glob.is_literal() && !pattern.is_demangled)
        {
            let name = pattern.glob.text();
            if !is_defined(name) && !is_defined(&[name, b"@", version.name.as_bytes()].concat()) {
                let message =
                    format!("the version script exports `{}`, which is not defined", shown(name));
                diagnostics.push(Diagnostic::error(message));
            }
        }
    }
}
