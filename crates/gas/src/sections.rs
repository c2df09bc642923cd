//! The sections of an ELF object: finding or making each, and what its name implies.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use object::elf::*;
use tenon_core::{Builder, Contents, Definition, Position, SectionId, SectionOptions};
use tenon_source::{Diagnostic, Span, shown};

use crate::assembler::{Assembler, Outcome};
use crate::directives::WrittenFrames;
use crate::symbols::mark;

pub(crate) const ALLOC: u64 = SHF_ALLOC.0;
pub(crate) const WRITE: u64 = SHF_WRITE.0;
pub(crate) const CODE: u64 = SHF_EXECINSTR.0;
pub(crate) const TLS: u64 = SHF_TLS.0;
pub(crate) const MERGE: u64 = SHF_MERGE.0;
pub(crate) const STRINGS: u64 = SHF_STRINGS.0;
pub(crate) const LARGE: u64 = 0x1000_0000;

/// Names that imply a type and flags. One that ends in `.` may also stand without it, and one that
/// ends in `.` or `*` may have more after it.
#[rustfmt::skip]
const KNOWN: &[(&str, SectionType, u64)] = &[
    (".text.", SHT_PROGBITS, ALLOC | CODE),
    (".data.", SHT_PROGBITS, ALLOC | WRITE),
    (".bss.", SHT_NOBITS, ALLOC | WRITE),
    (".rodata.", SHT_PROGBITS, ALLOC),
    (".data1", SHT_PROGBITS, ALLOC | WRITE),
    (".rodata1", SHT_PROGBITS, ALLOC),
    (".tdata.", SHT_PROGBITS, ALLOC | WRITE | TLS),
    (".tbss.", SHT_NOBITS, ALLOC | WRITE | TLS),
    (".init", SHT_PROGBITS, ALLOC | CODE),
    (".fini", SHT_PROGBITS, ALLOC | CODE),
    (".plt", SHT_PROGBITS, ALLOC | CODE),
    (".got", SHT_PROGBITS, ALLOC | WRITE),
    (".init_array.", SHT_INIT_ARRAY, ALLOC | WRITE),
    (".fini_array.", SHT_FINI_ARRAY, ALLOC | WRITE),
    (".preinit_array.", SHT_PREINIT_ARRAY, ALLOC | WRITE),
    (".note.GNU-stack", SHT_PROGBITS, 0),
    (".note*", SHT_NOTE, 0),
    (".comment", SHT_PROGBITS, 0),
    (".interp", SHT_PROGBITS, 0),
    (".debug", SHT_PROGBITS, 0),
    (".debug_line", SHT_PROGBITS, 0),
    (".debug_info", SHT_PROGBITS, 0),
    (".debug_abbrev", SHT_PROGBITS, 0),
    (".debug_aranges", SHT_PROGBITS, 0),
    (".noinit.", SHT_NOBITS, ALLOC | WRITE),
    (".persistent.bss", SHT_NOBITS, ALLOC | WRITE),
    (".persistent.", SHT_PROGBITS, ALLOC | WRITE),
    (".gnu.linkonce.b.", SHT_NOBITS, ALLOC | WRITE),
    (".gnu.linkonce.n.", SHT_NOBITS, ALLOC | WRITE),
    (".gnu.linkonce.p.", SHT_PROGBITS, ALLOC | WRITE),
    (".gnu.lto_*", SHT_PROGBITS, SHF_EXCLUDE.0),
    (".dynamic", SHT_DYNAMIC, ALLOC),
    (".dynstr", SHT_STRTAB, ALLOC),
    (".hash", SHT_HASH, ALLOC),
    (".lbss.", SHT_NOBITS, ALLOC | WRITE | LARGE),
    (".ldata.", SHT_PROGBITS, ALLOC | WRITE | LARGE),
    (".lrodata.", SHT_PROGBITS, ALLOC | LARGE),
    (".gnu.linkonce.lb.", SHT_NOBITS, ALLOC | WRITE | LARGE),
    (".gnu.linkonce.lr.", SHT_PROGBITS, ALLOC | LARGE),
    (".gnu.linkonce.lt.", SHT_PROGBITS, ALLOC | CODE | LARGE),
];

/// What tells one section from another.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub name: Vec<u8>,
    pub group: Option<Vec<u8>>,
    /// The symbol whose section `SHF_LINK_ORDER` ties this one to.
    pub linked: Option<Vec<u8>>,
    pub unique: Option<u32>,
    pub info: u32,
    pub is_retained: bool,
}

impl Key {
    fn hashed(&self) -> u64 {
        FixedState::default().hash_one(self)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Header {
    pub key: Key,
    /// `None` in a directive that leaves the type to the name.
    pub kind: Option<SectionType>,
    pub flags: u64,
    pub entry_size: u64,
    pub is_comdat: bool,
    pub alignment: u64,
    pub span: Span,
    /// The section that holds the texts of its entries.
    pub strings: Option<SectionId>,
    /// Present in a section of call-frame information.
    pub frames: Option<WrittenFrames>,
}

impl Header {
    pub fn named(name: &[u8], flags: u64) -> Header {
        Header { key: Key { name: name.to_vec(), ..Key::default() }, flags, ..Header::default() }
    }

    pub fn strings(name: &[u8]) -> Header {
        Header { entry_size: 1, ..Header::named(name, MERGE | STRINGS) }
    }
}

/// A section and a subsection.
pub(crate) type Place = (SectionId, i64);

#[derive(Default)]
pub(crate) struct Sections {
    /// By the builder's section numbers.
    pub headers: Vec<Header>,
    pub starts: Vec<Position>,
    /// Each with the hash of its header's key.
    by_key: HashTable<(u64, SectionId)>,
    pub previous: Option<Place>,
    /// The current and previous places that `.pushsection` has saved.
    pub stack: Vec<(Place, Option<Place>)>,
    /// The section that `.struct` counts in, which is no part of the object.
    pub scratch: Option<SectionId>,
    /// A place in it, and the number that a label there stands for.
    pub scratch_origin: Option<(Position, i64)>,
    /// The subsection that holds only zeros and was last stood in, and how many bytes it had then.
    zeros_checked: Option<(Place, usize)>,
    /// Whether `.ident` has begun `.comment`.
    pub has_identification: bool,
}

impl Sections {
    /// A builder that has the three sections of every object, and stands in `.text`.
    pub fn start() -> (Builder, Sections) {
        let mut builder = Builder::new(SectionOptions::named(b".text"));
        let mut sections = Sections::default();
        let text = builder.section();
        for &(pattern, kind, flags) in &KNOWN[..3] {
            let name = pattern.trim_end_matches('.').as_bytes();
            let id = if name == b".text" {
                text
            } else {
                builder.add_section(SectionOptions::named(name))
            };
            sections.register(
                &mut builder,
                id,
                Header { kind: Some(kind), ..Header::named(name, flags) },
            );
        }
        builder.switch_to(text, 0);
        (builder, sections)
    }

    /// Enters a new section, and makes its name a symbol for its start.
    fn register(&mut self, builder: &mut Builder, id: SectionId, header: Header) {
        if header.kind == Some(SHT_NOBITS) {
            builder.options_mut(id).contents = Contents::Zeros;
        }
        builder.switch_to(id, 0);
        let mut symbol = builder.symbols.intern(&header.key.name, header.span);
        if builder.symbols[symbol].is_defined() {
            symbol = builder.symbols.rebind(symbol);
        }
        builder.symbols[symbol].definition = Definition::Label(builder.position());
        builder.symbols[symbol].marks = mark::SECTION;
        builder.symbols[symbol].attributes = Default::default();
        self.starts.push(builder.position());
        self.headers.push(header);
        self.list(id);
    }

    /// Lets a section be found by its key.
    fn list(&mut self, section: SectionId) {
        let hash = self.headers[section.index()].key.hashed();
        self.by_key.insert_unique(hash, (hash, section), |entry| entry.0);
    }

    fn with_key(&self, key: &Key) -> Option<SectionId> {
        let hash = key.hashed();
        let has_key =
            |&(own, id): &(u64, SectionId)| own == hash && self.headers[id.index()].key == *key;
        self.by_key.find(hash, has_key).map(|entry| entry.1)
    }

    pub fn find(&self, name: &[u8]) -> Option<SectionId> {
        self.with_key(&Header::named(name, 0).key)
    }
}

impl Assembler<'_> {
    #[inline]
    pub fn header(&mut self) -> &mut Header {
        &mut self.sections.headers[self.builder.section().index()]
    }

    pub fn place(&self) -> Place {
        (self.builder.section(), self.builder.subsection())
    }

    pub fn go_to(&mut self, (section, subsection): Place) {
        self.builder.switch_to(section, subsection);
    }

    /// Takes back what the last statement put in a section such as `.bss`, unless that was zeros.
    #[cold]
    pub fn check_zeros(&mut self) -> Outcome {
        let (place, bytes) = (self.place(), self.builder.bytes());
        let last = self.sections.zeros_checked.replace((place, bytes.len()));
        let start = last.filter(|last| last.0 == place).map_or(bytes.len(), |last| last.1);
        if bytes[start..].iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        bytes[start..].fill(0);
        let message = format!("{} can hold only zeros", shown(&self.header().key.name));
        Err(Diagnostic::error(message).help("values belong in .data, and instructions in .text"))
    }

    /// Does something in another section, and comes back.
    pub fn elsewhere<T>(
        &mut self,
        header: Header,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let place = self.place();
        let result = self.own_section(header).and_then(|_| work(self));
        self.go_to(place);
        result
    }

    /// Enters a section that the assembler itself fills. The source may have made it otherwise.
    pub fn own_section(&mut self, header: Header) -> Outcome<SectionId> {
        match self.sections.find(&header.key.name) {
            Some(section) => self.go_to((section, 0)),
            None => self.enter_section(header)?,
        }
        Ok(self.builder.section())
    }

    /// Puts the current section in a group. From then on it is found only by naming that group.
    pub fn attach_to_group(&mut self, group: Vec<u8>) {
        let (section, old) = (self.builder.section(), self.header().key.hashed());
        if let Ok(entry) = self.sections.by_key.find_entry(old, |entry| entry.1 == section) {
            entry.remove();
        }
        let key = Key { group: Some(group), ..self.header().key.clone() };
        let is_first = self.sections.with_key(&key).is_none();
        self.header().key = key;
        if is_first {
            self.sections.list(section);
        }
    }

    /// In `.struct`, the number that a label here would stand for.
    #[inline]
    pub fn absolute_offset(&self) -> Option<i64> {
        let (origin, offset) = self.sections.scratch_origin?;
        Some(offset.wrapping_add(self.builder.distance(origin, self.builder.position())?))
    }

    /// Goes to subsection 0 of the section that a directive describes, which is made if it is new.
    pub fn enter_section(&mut self, mut header: Header) -> Outcome {
        let known = self.known(&header.key.name);
        if let Some(section) = self.sections.with_key(&header.key) {
            self.go_to((section, 0));
            return self.check_unchanged(&header, known.is_some());
        }
        let namesake = self.builder.symbols.find(&header.key.name);
        if let Some(symbol) = namesake
            .filter(|&s| self.is_defined(s) && !self.has_mark(s, mark::SECTION | mark::VOLATILE))
        {
            return Err(self.builder.symbols.defined_twice(symbol, header.span));
        }
        if let Some((kind, flags)) = known {
            self.apply_known(&mut header, kind, flags);
        }
        header.kind.get_or_insert(SHT_PROGBITS);
        let name = &header.key.name;
        let holds_frames = name.starts_with(b".debug_frame")
            || (name.starts_with(b".eh_frame") && name.get(9) != Some(&b'_'));
        header.frames = holds_frames.then(WrittenFrames::default);
        let section = self.builder.add_section(SectionOptions::named(&header.key.name));
        self.sections.register(&mut self.builder, section, header);
        Ok(())
    }

    fn known(&self, name: &[u8]) -> Option<(SectionType, u64)> {
        let matches = |pattern: &[u8]| match pattern {
            [stem @ .., b'*'] => name.starts_with(stem),
            [stem @ .., b'.'] => name == stem || name.starts_with(pattern),
            _ => name == pattern,
        };
        let exists = |flags: u64| flags & LARGE == 0 || !self.options.is_i386();
        let row = KNOWN.iter().find(|row| matches(row.0.as_bytes()) && exists(row.2));
        row.map(|&(_, kind, flags)| (kind, flags))
    }

    /// Gives a new section what its name implies, unless the source contradicts that.
    fn apply_known(&mut self, header: &mut Header, kind: SectionType, flags: u64) {
        let name = shown(&header.key.name);
        let given = *header.kind.get_or_insert(kind);
        if given != kind {
            let is_fixed = flags & LARGE != 0
                || matches!(kind, SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY);
            if is_fixed {
                header.kind = Some(kind);
            }
            if is_fixed || (kind != SHT_NOTE && given.0 < 0x7000_0000) {
                self.warn(header.span, format!("this is not the type that {name} has"));
            }
        }
        let mut extra = header.flags & !flags & !SHF_LINK_ORDER.0 & 0xF_FFFF;
        if header.key.name[1..].contains(&b'.') && flags != 0 {
            extra &= !(MERGE | STRINGS);
        }
        let is_usual = kind == SHT_NOTE && (extra == ALLOC || extra == CODE);
        if extra == 0 && header.key.group.is_none() || is_usual {
            header.flags |= flags;
        } else if header.key.group.is_none()
            && !matches!((&*name, extra), (".interp", ALLOC) | (".note.GNU-stack", CODE))
        {
            self.warn(header.span, format!("these are not the flags that {name} has"));
        }
    }

    fn check_unchanged(&mut self, given: &Header, is_known: bool) -> Outcome {
        const FIXED: u64 = ALLOC | WRITE | CODE | MERGE | STRINGS | TLS | SHF_EXCLUDE.0;
        let old = self.header();
        let has_flags = given.flags != 0 || given.key.group.is_some();
        let forgets_type = has_flags && given.kind.is_none() && old.kind == Some(SHT_NOBITS);
        let changed = match () {
            _ if given.kind.is_some() && given.kind != old.kind => "type",
            _ if has_flags
                && ((given.flags ^ old.flags) & FIXED != 0 || given.is_comdat != old.is_comdat) =>
            {
                "flags"
            }
            _ if given.flags & MERGE != 0 && given.entry_size != old.entry_size => "entry size",
            _ => {
                old.flags = if has_flags { given.flags } else { old.flags };
                if forgets_type && !is_known {
                    self.tolerate(given.span, "the flags of this section without its @nobits");
                }
                return Ok(());
            }
        };
        let (first, name) = (old.span, shown(&given.key.name));
        if is_known && changed != "entry size" {
            self.warn(given.span, format!("{name} keeps the {changed} that it has"));
            return Ok(());
        }
        Err(Diagnostic::error(format!("{name} already has another {changed}"))
            .also(first, "first used here"))
    }
}
