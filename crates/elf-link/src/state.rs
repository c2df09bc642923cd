//! What the phases of a link hand on to each other.

use hashbrown::HashSet;

use crate::input::{self, Gathered, Library, Loaded, Object, Store};
use crate::layout::{Layout, OutputSection};
use crate::script::{Assignment, Expression, Script};
use crate::sections::Merged;
use crate::symbols::{Computed, SymbolId, Symbols};
use crate::tables::Tables;
use crate::{Arch, Fallible, Kind, Options};

pub struct Link<'a> {
    pub options: &'a Options,
    pub script: &'a Script,
    pub store: &'a Store,
    pub arch: Arch,
    /// In the order of the command line. The last is the linker's own, once that is made.
    pub objects: Vec<Object<'a>>,
    pub libraries: Vec<Library<'a>>,
    /// Whether the output has tables for a loader.
    pub is_dynamic: bool,
    /// Whether all of the output is near enough to its code to be reached without the GOT.
    pub may_relax: bool,

    pub symbols: Symbols<'a>,
    /// The symbols that the command line and the scripts use.
    pub roots: Vec<SymbolId>,
    pub computed: Vec<Computed<'a>>,
    /// Where each assignment that takes effect starts.
    pub assignments: HashSet<u32>,
    /// Those that can be worked out in any order, each after the ones that it uses.
    pub equations: Vec<&'a Assignment>,

    pub tables: Tables,
    pub merged: Vec<Merged<'a>>,
    pub outputs: Vec<OutputSection<'a>>,
    pub layout: Layout<'a>,
}

impl<'a> Link<'a> {
    pub fn load(
        inputs: &'a Gathered<'a>,
        options: &'a Options,
        store: &'a Store,
    ) -> Fallible<Link<'a>> {
        let Gathered { files, script, arch } = inputs;
        let named = options.undefined.iter().chain(&options.required).chain(&script.externs);
        let mut roots: Vec<&str> = named.map(String::as_str).collect();
        let has_entry = matches!(options.kind, Kind::Executable | Kind::Pie);
        roots.extend(given_entry(options, script).or(has_entry.then_some(USUAL_ENTRY)));
        roots.extend(script.expressions().into_iter().flat_map(Expression::symbols));
        let assignments =
            script.assignments().into_iter().filter(|(assignment, _)| !assignment.is_provided);
        let is_root: HashSet<_> = roots.iter().collect();
        let assigned: Vec<_> = assignments
            .map(|(assignment, _)| &assignment.name[..])
            .filter(|name| !is_root.contains(name))
            .collect();

        let Loaded { objects, libraries, symbols } =
            input::load(files, &roots, &assigned, *arch, options, store)?;
        let has_libraries =
            options.kind != Kind::Relocatable && libraries.iter().any(|library| library.is_needed);
        let mut link = Link {
            options,
            script,
            store,
            arch: *arch,
            objects,
            libraries,
            is_dynamic: options.is_pic() || has_libraries,
            may_relax: false,
            roots: roots.iter().filter_map(|name| symbols.get(name)).collect(),
            symbols,
            computed: Vec::new(),
            assignments: HashSet::new(),
            equations: Vec::new(),
            tables: Tables::default(),
            merged: Vec::new(),
            outputs: Vec::new(),
            layout: Layout::default(),
        };
        if options.kind != Kind::Relocatable {
            let ids = link.init_and_fini().map(|name| link.symbols.get(name));
            link.roots.extend(ids.into_iter().flatten());
        }
        Ok(link)
    }

    pub fn entry(&self) -> &'a str {
        given_entry(self.options, self.script).unwrap_or(USUAL_ENTRY)
    }

    /// The functions that the loader calls before the arrays of constructors and after the others.
    pub fn init_and_fini(&self) -> [&'a str; 2] {
        [
            self.options.init.as_deref().unwrap_or("_init"),
            self.options.fini.as_deref().unwrap_or("_fini"),
        ]
    }

    pub fn interpreter(&self) -> Option<&'a str> {
        let has_one = self.is_dynamic && !self.options.is_shared() && !self.options.no_interpreter;
        has_one.then(|| self.options.interpreter.as_deref().unwrap_or(self.arch.interpreter()))
    }

    /// Whether the output is the bare bytes of memory.
    pub fn is_flat(&self) -> bool {
        self.options.is_flat.unwrap_or(self.script.is_flat)
    }
}

const USUAL_ENTRY: &str = "_start";

fn given_entry<'a>(options: &'a Options, script: &'a Script) -> Option<&'a str> {
    options.entry.as_deref().or(script.entry.as_deref())
}
