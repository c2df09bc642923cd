//! Decides which archive members and shared libraries take part, and gives every name an id.
//!
//! Archives and libraries first offer the names that they define, and the first offer of a name
//! stands. Then objects are read in waves: those on the command line, the members that their
//! undefined symbols ask for, and so on. A member that nothing wants is never touched. The objects
//! of a wave are read in parallel, while the table of names is only searched. The few names that
//! are new go in afterwards, in order, so ids never depend on the threads.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use object::LittleEndian as LE;
use rayon::prelude::*;

use super::archive::{Archive, Member, MemberId};
use super::dependencies::open_dependencies;
use super::gather::{File, FileKind};
use super::object::only_bytecode;
use super::{FileName, Library, Object, Store, SymbolFields, c_string, stand_ins};
use crate::symbols::{Marks, Name, SymbolId, Symbols};
use crate::{Arch, Fallible, Kind, NONE, Options, in_order};

pub struct Loaded<'a> {
    /// In the order of the command line, and of their places in an archive.
    pub objects: Vec<Object<'a>>,
    pub libraries: Vec<Library<'a>>,
    pub symbols: Symbols<'a>,
}

/// What an input file has to give.
enum Supply<'a> {
    /// A file that has come before.
    Nothing,
    Objects {
        archive: Option<Archive<'a>>,
        members: Vec<Member<'a>>,
        is_lazy: bool,
    },
    Library(usize),
}

/// An object or a library: the position of its file among the inputs, and which member it is.
type Offer = (u32, MemberId);

/// What an offer has for a member if its file is a shared library.
const LIBRARY: MemberId = MemberId::Numbered(NONE);

struct Loader<'a> {
    arch: Arch,
    store: &'a Store,
    supplies: Vec<Supply<'a>>,
    /// For each symbol, the index in `offers` of the first file that would define it.
    offered_by: Vec<u32>,
    offers: Vec<Offer>,
    /// The first object for each symbol that a library offers earlier. A hidden symbol needs it.
    second_offers: HashMap<SymbolId, Offer>,
    taken: HashSet<Offer>,
    /// What `--wrap` makes of an undefined name.
    renames: HashMap<&'a [u8], &'a [u8]>,
    objects: Vec<(Offer, Object<'a>)>,
    libraries: Vec<Library<'a>>,
    symbols: Symbols<'a>,
}

/// An object that is read, but for the names that the table does not have yet.
struct Draft<'a> {
    object: Object<'a>,
    new_globals: Vec<(u32, Name<'a>)>,
    new_signatures: Vec<(usize, Name<'a>)>,
    wanted: Vec<SymbolId>,
}

/// `roots` are the names that the command line and the scripts want defined, and `assigned` those
/// that they define.
pub fn load<'a>(
    files: &'a [File<'a>],
    roots: &[&'a str],
    assigned: &[&'a str],
    arch: Arch,
    options: &'a Options,
    store: &'a Store,
) -> Fallible<Loaded<'a>> {
    let prefixed = |prefix: &str, name: &str| store.keep([prefix, name].concat());
    let renames = options.wrapped.iter().flat_map(|name| {
        [(name.as_bytes(), prefixed("__wrap_", name)), (prefixed("__real_", name), name.as_bytes())]
    });
    let mut loader = Loader {
        arch,
        store,
        supplies: Vec::new(),
        offered_by: Vec::new(),
        offers: Vec::new(),
        second_offers: HashMap::new(),
        taken: HashSet::new(),
        renames: renames.collect(),
        objects: Vec::new(),
        libraries: Vec::new(),
        symbols: Symbols::default(),
    };
    let wave = loader.take_offers(files)?;
    for name in assigned {
        let id = loader.symbols.add(name.as_bytes());
        loader.symbols[id].mark(Marks::IN_OBJECT | Marks::HAS_CONTENTS);
    }
    let wanted = roots.iter().map(|name| loader.symbols.add(name.as_bytes())).collect();
    loader.read_waves(wave, wanted)?;
    if options.takes_from_dependencies || matches!(options.kind, Kind::Executable | Kind::Pie) {
        loader.add_dependencies(options)?;
    }
    let Loader { mut objects, libraries, symbols, .. } = loader;
    objects.sort_by_cached_key(|&(offer, _)| offer);
    Ok(Loaded {
        objects: objects.into_iter().map(|(_, object)| object).collect(),
        libraries,
        symbols,
    })
}

fn names_in<'a>(library: &Library<'a>) -> Vec<(Name<'a>, u32)> {
    library
        .plain_symbols()
        .map(|(index, _)| (Name::new(library.symbol_name(index)), index))
        .collect()
}

/// A file that is opened, with the names that it defines.
enum Opened<'a> {
    Objects(Supply<'a>, Vec<(Name<'a>, MemberId)>),
    Library(Box<Library<'a>>, Vec<(Name<'a>, u32)>),
}

impl<'a> Loader<'a> {
    /// Notes what each file offers. Gives those that take part whether wanted or not.
    fn take_offers(&mut self, files: &'a [File<'a>]) -> Fallible<Vec<Offer>> {
        let mut seen = HashSet::new();
        let is_repeat: Vec<_> = (files.iter())
            .map(|file| {
                file.kind == FileKind::Archive
                    && !seen.insert((file.path.as_os_str(), file.mode.whole_archive))
            })
            .collect();
        let opened =
            in_order(files.par_iter().zip(is_repeat).map(|(file, is_repeat)| match is_repeat {
                true => Ok(Opened::Objects(Supply::Nothing, Vec::new())),
                false => self.open(file),
            }))?;
        let count = |opened: &Opened| match opened {
            Opened::Objects(_, names) => names.len(),
            Opened::Library(_, names) => names.len(),
        };
        self.symbols.reserve(opened.iter().map(count).sum());
        let (mut first_wave, mut library_positions) = (Vec::new(), Vec::new());
        for (position, opened) in (0..).zip(opened) {
            let supply = match opened {
                Opened::Objects(supply, names) => {
                    names
                        .into_iter()
                        .for_each(|(name, member)| _ = self.offer(name, (position, member)));
                    if let Supply::Objects { members, is_lazy: false, .. } = &supply {
                        first_wave.extend(
                            (0..members.len() as u32).map(|n| (position, MemberId::Numbered(n))),
                        );
                    }
                    supply
                }
                Opened::Library(library, names) => {
                    let known =
                        self.libraries.iter().position(|other| other.soname == library.soname);
                    let index = known.unwrap_or_else(|| {
                        library_positions.push(position);
                        self.add_library(*library, names, position)
                    });
                    if !files[position as usize].mode.as_needed {
                        first_wave.push((library_positions[index], LIBRARY));
                    }
                    known.map_or(Supply::Library(index), |_| Supply::Nothing)
                }
            };
            self.supplies.push(supply);
        }
        first_wave.retain(|&offer| self.taken.insert(offer));
        Ok(first_wave)
    }

    fn open(&self, file: &'a File<'a>) -> Fallible<Opened<'a>> {
        let name = FileName { path: &file.path, member: None };
        match file.kind {
            FileKind::Data | FileKind::Symbols => {
                let object = match file.kind {
                    FileKind::Data => {
                        stand_ins::for_data(&file.path.to_string_lossy(), file.bytes, self.arch)
                    }
                    _ => stand_ins::for_symbols(
                        name.parse(file.bytes, self.arch, self.store)?,
                        self.store,
                    ),
                };
                let bytes = self.store.keep(object.map_err(|flaw| name.refuse(flaw))?);
                self.open_objects(vec![Member { name, bytes }], false)
            }
            FileKind::Object => {
                self.open_objects(vec![Member { name, bytes: file.bytes }], file.mode.is_lazy)
            }
            FileKind::Archive => {
                let archive = Archive::parse(&file.path, file.bytes)?;
                let Some(index) = archive.index()?.filter(|_| !file.mode.whole_archive) else {
                    return self
                        .open_objects(archive.members(self.store)?, !file.mode.whole_archive);
                };
                let names = index
                    .map(|entry| entry.map(|(name, member)| (Name::of_definition(name), member)));
                let names = names.collect::<Fallible<_>>()?;
                let supply =
                    Supply::Objects { archive: Some(archive), members: Vec::new(), is_lazy: true };
                Ok(Opened::Objects(supply, names))
            }
            FileKind::Library => {
                let last_name = file.path.file_name().filter(|_| file.was_searched).map(Path::new);
                let tables = name.parse(file.bytes, self.arch, self.store)?;
                let library =
                    Library::read(name, tables, last_name.unwrap_or(&file.path), self.store);
                let library = library.map_err(|flaw| name.refuse(flaw))?;
                let names = names_in(&library);
                Ok(Opened::Library(Box::new(library), names))
            }
        }
    }

    /// Objects that no index speaks for. If they are lazy, their own symbol tables do.
    fn open_objects(&self, members: Vec<Member<'a>>, is_lazy: bool) -> Fallible<Opened<'a>> {
        let mut names = Vec::new();
        for (number, member) in (0..).zip(&members).filter(|_| is_lazy) {
            if member.bytes.starts_with(&object::elf::ELFMAG)
                || super::object::foreign(member.bytes).is_some()
            {
                let object = self.read_object(member)?;
                let globals = object.symbols[object.first_global as usize..].iter();
                names.extend(globals.filter(|entry| entry.is_defined()).map(|entry| {
                    let name = c_string(object.strings, entry.st_name.get(LE));
                    (Name::of_definition(name), MemberId::Numbered(number))
                }));
            }
        }
        Ok(Opened::Objects(Supply::Objects { archive: None, members, is_lazy }, names))
    }

    fn add_library(
        &mut self,
        mut library: Library<'a>,
        names: Vec<(Name<'a>, u32)>,
        position: u32,
    ) -> usize {
        library.definitions.reserve(names.len());
        for (name, index) in names {
            if library.symbols[index as usize].is_defined() {
                library.definitions.push((index, self.offer(name, (position, LIBRARY))));
            } else {
                library.references.push((index, self.symbols.intern(name)));
            }
        }
        self.libraries.push(library);
        self.libraries.len() - 1
    }

    fn offer(&mut self, name: Name<'a>, offer: Offer) -> SymbolId {
        let id = self.symbols.intern(name);
        if self.offers.last() != Some(&offer) {
            self.offers.push(offer);
        }
        self.offered_by.resize(self.symbols.len(), NONE);
        match self.first_offer(id) {
            None => self.offered_by[id.index()] = self.offers.len() as u32 - 1,
            Some(first) if first.1 == LIBRARY && offer.1 != LIBRARY => {
                self.second_offers.entry(id).or_insert(offer);
            }
            Some(_) => {}
        }
        id
    }

    /// The file that must now be read for a wanted symbol, if there is one.
    fn take(&mut self, id: SymbolId) -> Option<Offer> {
        let marks = self.symbols[id].marks();
        let offer = self.first_offer(id).filter(|_| !marks.contains(Marks::HAS_CONTENTS))?;
        let is_own = marks.intersects(Marks::HIDDEN | Marks::PROTECTED) && offer.1 == LIBRARY;
        let offer = if is_own { *self.second_offers.get(&id)? } else { offer };
        let is_needed = !marks.contains(Marks::IN_OBJECT)
            || !self.taken.contains(&offer) && self.initialises(offer, id);
        (is_needed && self.taken.insert(offer)).then_some(offer)
    }

    fn first_offer(&self, id: SymbolId) -> Option<Offer> {
        self.offers.get(*self.offered_by.get(id.index())? as usize).copied()
    }

    /// Whether a file gives a value to a common symbol, as Fortran's BLOCK DATA does.
    fn initialises(&self, offer: Offer, id: SymbolId) -> bool {
        if let Some(library) = self.library_of(offer).map(|index| &self.libraries[index]) {
            return library
                .definitions
                .iter()
                .any(|&(index, own)| own == id && library.initialises(index));
        }
        let Ok(Some(object)) = self.object_of(offer) else { return false };
        object.symbols.iter().any(|entry| {
            let is_data = entry.is_defined()
                && !entry.is_common()
                && entry.st_type() != object::elf::STT_FUNC;
            is_data
                && entry.st_bind() == object::elf::STB_GLOBAL
                && c_string(object.strings, entry.st_name.get(LE)) == self.symbols[id].name
        })
    }

    fn read_waves(&mut self, mut wave: Vec<Offer>, mut wanted: Vec<SymbolId>) -> Fallible<()> {
        while !wave.is_empty() || !wanted.is_empty() {
            self.read_wave(&wave, &mut wanted)?;
            wave = wanted.drain(..).filter_map(|id| self.take(id)).collect();
        }
        Ok(())
    }

    /// They make the last offers, which are taken up only with `--copy-dt-needed-entries`.
    fn add_dependencies(&mut self, options: &Options) -> Fallible<()> {
        let found = open_dependencies(&self.libraries, self.arch, options, self.store);
        let names: Vec<_> = found.par_iter().map(names_in).collect();
        for (mut library, names) in found.into_iter().zip(names) {
            library.is_indirect = true;
            let index = self.add_library(library, names, self.supplies.len() as u32);
            self.supplies.push(Supply::Library(index));
        }
        let used = self.objects.iter().flat_map(|(_, object)| object.global_symbols());
        let wanted = used.filter(|(_, entry, _)| !entry.is_defined() && !entry.is_weak());
        match options.takes_from_dependencies {
            true => self.read_waves(Vec::new(), wanted.map(|(.., id)| id).collect()),
            false => Ok(()),
        }
    }

    fn read_wave(&mut self, wave: &[Offer], wanted: &mut Vec<SymbolId>) -> Fallible<()> {
        let drafts = in_order(wave.par_iter().map(|&offer| self.draft(offer)))?;
        self.symbols.reserve(
            drafts.iter().flatten().map(|draft| draft.new_globals.len()).sum::<usize>() / 2,
        );
        for (&offer, draft) in wave.iter().zip(drafts) {
            if let Some(draft) = draft {
                self.admit(offer, draft, wanted)?;
            }
        }
        let libraries: Vec<_> = wave.iter().filter_map(|&offer| self.library_of(offer)).collect();
        libraries.iter().for_each(|&index| self.libraries[index].is_needed = true);
        libraries.iter().for_each(|&index| wanted.extend(self.wants_of(&self.libraries[index])));
        Ok(())
    }

    fn library_of(&self, (position, _): Offer) -> Option<usize> {
        match self.supplies[position as usize] {
            Supply::Library(index) => Some(index),
            _ => None,
        }
    }

    /// A library's undefined symbols, but for those from libraries that it loads for itself.
    fn wants_of(&self, library: &Library) -> Vec<SymbolId> {
        let is_provided_for = |id: SymbolId| {
            let provider = self.first_offer(id).and_then(|offer| self.library_of(offer));
            provider.is_some_and(|index| library.needs.contains(&self.libraries[index].soname))
        };
        (library.references.iter())
            .filter(|&&(index, _)| {
                !library.symbols[index as usize].is_weak() && !library.has_version(index)
            })
            .map(|&(_, id)| id)
            .filter(|&id| !is_provided_for(id))
            .collect()
    }

    fn read_object(&self, member: &Member<'a>) -> Fallible<Object<'a>> {
        let mut object = Object::empty(member.name);
        let file = member.name.parse(member.bytes, self.arch, self.store)?;
        object.read(file, self.store).map_err(|flaw| member.name.refuse(flaw))?;
        Ok(object)
    }

    /// Nothing, if the offer is a library's.
    fn object_of(&self, (position, member): Offer) -> Fallible<Option<Object<'a>>> {
        Ok(Some(match (&self.supplies[position as usize], member) {
            (Supply::Objects { archive: Some(archive), .. }, MemberId::At(offset)) => {
                self.read_object(&archive.member_at(offset, self.store)?)?
            }
            (Supply::Objects { members, .. }, MemberId::Numbered(number)) => {
                self.read_object(&members[number as usize])?
            }
            _ => return Ok(None),
        }))
    }

    fn draft(&self, offer: Offer) -> Fallible<Option<Draft<'a>>> {
        let Some(mut object) = self.object_of(offer)? else { return Ok(None) };
        // Most objects have no versions. This also brings the names into the cache, in order.
        let has_versions = memchr::memchr(b'@', object.strings).is_some();
        let (mut new_globals, mut wanted) = (Vec::new(), Vec::new());
        let entries = &object.symbols[object.first_global as usize..];
        object.globals = Vec::with_capacity(entries.len());
        for (number, entry) in (0..).zip(entries) {
            let text = c_string(object.strings, entry.st_name.get(LE));
            let name = match entry.is_defined() {
                true if has_versions => Name::of_definition(text),
                true => Name::new(text),
                false => Name::new(self.renames.get(text).copied().unwrap_or(text)),
            };
            if entry.is_common() && text == b"__gnu_lto_slim" {
                return Err(object.name.refuse(only_bytecode("GCC")));
            }
            let id = self.symbols.find(name);
            match id {
                Some(id) => self.note(entry, id, &mut wanted),
                None => new_globals.push((number, name)),
            }
            object.globals.push(id.unwrap_or(SymbolId::PENDING));
        }
        let new_signatures = (object.groups.iter().enumerate())
            .filter(|(_, group)| group.is_comdat && group.symbol < object.first_global)
            .map(|(number, group)| (number, Name::new(object.symbol_name(group.symbol))))
            .collect();
        Ok(Some(Draft { object, new_globals, new_signatures, wanted }))
    }

    fn note(&self, entry: &super::ElfSymbol, id: SymbolId, wanted: &mut Vec<SymbolId>) {
        if entry.is_common() {
            self.symbols[id].mark(Marks::IN_OBJECT);
            wanted.push(id);
        } else if entry.is_defined() {
            self.symbols[id].mark(Marks::IN_OBJECT | Marks::HAS_CONTENTS);
        } else if !entry.is_weak() && !self.symbols[id].marks().contains(Marks::IN_OBJECT) {
            self.symbols[id].mark(Marks::of_visibility(entry.st_visibility()));
            wanted.push(id);
        }
    }

    fn admit(
        &mut self,
        offer: Offer,
        draft: Draft<'a>,
        wanted: &mut Vec<SymbolId>,
    ) -> Fallible<()> {
        let Draft { mut object, new_globals, new_signatures, wanted: known_wants } = draft;
        wanted.extend(known_wants);
        for (number, name) in new_globals {
            let entry = &object.symbols[(object.first_global + number) as usize];
            let (count, id) = (self.symbols.len(), self.symbols.intern(name));
            if id.index() == count && !entry.is_defined() {
                self.offer_version(name);
            }
            object.globals[number as usize] = id;
            self.note(entry, id, wanted);
        }
        for (number, name) in new_signatures {
            object.groups[number].signature = Some(self.symbols.intern(name));
        }
        self.objects.push((offer, object));
        Ok(())
    }

    /// Libraries offer only their default versions at first. `name@VERSION` asks for another.
    fn offer_version(&mut self, name: Name<'a>) {
        let Some((plain, version)) = crate::symbols::split_version(name.text) else { return };
        for position in 0..self.supplies.len() as u32 {
            if let Some(library) = self.library_of((position, LIBRARY))
                && let Some(index) = self.libraries[library].find_versioned(plain, version)
            {
                let id = self.offer(name, (position, LIBRARY));
                self.libraries[library].definitions.push((index, id));
            }
        }
    }
}
