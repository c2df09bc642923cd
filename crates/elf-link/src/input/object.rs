//! A relocatable object: its symbols from the time it is loaded, and later its sections.

use std::fmt;
use std::path::Path;

use object::{LittleEndian as LE, U32, elf};
use tenon_source::{Diagnostic, shown};

use super::elf_file::{Flaw, damaged};
use super::{ElfFile, ElfSymbol, Store, SymbolFields, c_string};
use crate::sections::{Contents, Section};
use crate::symbols::SymbolId;
use crate::{Arch, Fallible, NONE};

#[derive(Clone, Copy)]
pub struct FileName<'a> {
    pub path: &'a Path,
    pub member: Option<&'a [u8]>,
}

pub struct Object<'a> {
    pub name: FileName<'a>,
    /// The linker's own object, which holds the tables that it makes, has none.
    pub file: Option<ElfFile<'a>>,
    pub symbols: &'a [ElfSymbol],
    pub strings: &'a [u8],
    /// The sections of those symbols whose section number does not fit in their entry.
    large_indices: &'a [U32<LE>],
    pub first_global: u32,
    /// What each symbol from `first_global` on stands for.
    pub globals: Vec<SymbolId>,
    pub groups: Vec<Group<'a>>,
    pub contents: Contents<'a>,
}

/// Sections that are kept or dropped together.
pub struct Group<'a> {
    /// The symbol whose name is the group's signature.
    pub symbol: u32,
    /// For a COMDAT group, of which the link keeps one with each signature.
    pub signature: Option<SymbolId>,
    pub is_comdat: bool,
    pub members: &'a [U32<LE>],
}

impl fmt::Display for FileName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.member.map_or(Ok(()), |member| write!(f, "({})", shown(member)))
    }
}

impl FileName<'_> {
    #[cold]
    pub fn refuse(self, flaw: Flaw) -> Diagnostic {
        Diagnostic::error(format!("{self} {flaw}"))
    }

    /// Reads the file's tables, if it is for the link's machine.
    pub fn parse<'a>(self, bytes: &'a [u8], arch: Arch, store: &'a Store) -> Fallible<ElfFile<'a>> {
        let file = foreign(bytes).map_or_else(|| ElfFile::parse(bytes, store), Err);
        let file = file.map_err(|flaw| self.refuse(flaw))?;
        if file.arch == arch {
            return Ok(file);
        }
        Err(self.refuse(format!("is for {}, but the link is for {arch}", file.arch)).help(format!(
            "build every file for one machine; -m {} links for {}",
            file.arch.emulation(),
            file.arch
        )))
    }
}

/// What a file is, if it is an object of a kind that cannot be linked.
pub fn foreign(bytes: &[u8]) -> Option<Flaw> {
    let format = match bytes {
        [b'B', b'C', 0xc0, 0xde, ..] => return Some(only_bytecode("LLVM")),
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => "a Mach-O file, for macOS",
        [0x64, 0x86, ..] | [0x4c, 0x01, ..] | [b'M', b'Z', _, 0, ..] => "a COFF file, for Windows",
        _ => return None,
    };
    Some(format!("is {format}, not an ELF object"))
}

pub fn only_bytecode(compiler: &str) -> Flaw {
    format!(
        "holds only {compiler} bytecode for link-time optimisation, which tenon does not run: \
         compile it without -flto, or with -ffat-lto-objects"
    )
}

impl<'a> Object<'a> {
    pub fn empty(name: FileName<'a>) -> Object<'a> {
        Object {
            name,
            file: None,
            symbols: &[],
            strings: &[],
            large_indices: &[],
            first_global: 0,
            globals: Vec::new(),
            groups: Vec::new(),
            contents: Contents::default(),
        }
    }

    /// Reads the symbol table and the groups. The caller finds what their names stand for.
    pub fn read(&mut self, file: ElfFile<'a>, store: &'a Store) -> Result<(), Flaw> {
        if file.kind != elf::ET_REL {
            return Err("is not a relocatable object".into());
        }
        self.file = Some(file);
        for header in file.headers {
            match header.sh_type.get(LE) {
                elf::SHT_SYMTAB => {
                    (self.symbols, self.strings) = file.symbols(header, store)?;
                    self.first_global = header.sh_info.get(LE);
                }
                elf::SHT_SYMTAB_SHNDX => self.large_indices = file.table(header)?,
                elf::SHT_GROUP => {
                    let words: &[U32<LE>] = file.table(header)?;
                    let (flags, members) =
                        words.split_first().ok_or_else(|| damaged("a group is empty"))?;
                    let is_comdat = flags.get(LE) & elf::GRP_COMDAT.0 != 0;
                    let symbol = header.sh_info.get(LE);
                    self.groups.push(Group { symbol, signature: None, is_comdat, members });
                }
                _ => {}
            }
        }
        let count = self.symbols.len() as u32;
        if self.first_global > count || self.groups.iter().any(|group| group.symbol >= count) {
            return Err(damaged("it refers to a symbol that it does not have"));
        }
        Ok(())
    }

    /// The global symbols, each with its index in the symbol table.
    pub fn global_symbols(&self) -> impl Iterator<Item = (u32, &'a ElfSymbol, SymbolId)> {
        let entries = &self.symbols[self.first_global as usize..];
        (self.first_global..)
            .zip(entries)
            .zip(&self.globals)
            .map(|((index, entry), &id)| (index, entry, id))
    }

    /// What a symbol stands for, unless it is local.
    #[inline]
    pub fn global(&self, index: u32) -> Option<SymbolId> {
        self.globals.get(index.wrapping_sub(self.first_global) as usize).copied()
    }

    /// A symbol's name. A section's symbol has that of its section.
    pub fn symbol_name(&self, index: u32) -> &'a [u8] {
        let Some(entry) = self.symbols.get(index as usize) else { return b"" };
        match self.file.filter(|_| entry.st_type() == elf::STT_SECTION) {
            Some(file) => {
                file.header(self.header_index(index, entry)).map_or(b"", |h| file.name(h))
            }
            None => c_string(self.strings, entry.st_name.get(LE)),
        }
    }

    /// The index in the file of the section that holds a symbol, or `NONE`.
    #[inline]
    pub fn header_index(&self, index: u32, entry: &ElfSymbol) -> u32 {
        match entry.section() {
            elf::SHN_XINDEX => self.large_indices.get(index as usize).map_or(NONE, |i| i.get(LE)),
            section if section.0 >= elf::SHN_LORESERVE => NONE,
            section => section.0.into(),
        }
    }

    /// The index among `sections()` of the one that holds a symbol, or `NONE`.
    #[inline]
    pub fn section_index(&self, index: u32, entry: &ElfSymbol) -> u32 {
        self.contents.index_of(self.header_index(index, entry))
    }

    #[inline]
    pub fn sections(&self) -> &[Section<'a>] {
        &self.contents.sections
    }
}
