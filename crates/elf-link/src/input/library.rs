//! A shared library among the inputs: what it defines, and what it wants.

use std::path::Path;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, U16};

use super::elf_file::{Flaw, damaged};
use super::{ElfFile, ElfSymbol, FileName, Store, SymbolFields, c_string};
use crate::Arch;
use crate::symbols::SymbolId;

const HIDDEN_VERSION: u16 = elf::VERSYM_HIDDEN.0;

pub struct Library<'a> {
    pub name: FileName<'a>,
    pub file: ElfFile<'a>,
    pub soname: &'a [u8],
    /// The libraries that it names as its own dependencies.
    pub needs: Vec<&'a [u8]>,
    /// Where it looks for them.
    pub run_path: &'a [u8],
    pub symbols: &'a [ElfSymbol],
    strings: &'a [u8],
    symbol_versions: &'a [U16<LE>],
    /// The names of the versions that it defines, by their index.
    version_names: Vec<&'a [u8]>,
    /// The addresses that become read-only once it is loaded.
    read_only: Vec<std::ops::Range<u64>>,
    pub definitions: Vec<(u32, SymbolId)>,
    pub references: Vec<(u32, SymbolId)>,
    /// Whether only another library names it.
    pub is_indirect: bool,
    /// Whether the output depends on it.
    pub is_needed: bool,
}

impl<'a> Library<'a> {
    /// `usual_name` is what the output calls it if it has no name of its own.
    pub fn read(
        name: FileName<'a>,
        file: ElfFile<'a>,
        usual_name: &'a Path,
        store: &'a Store,
    ) -> Result<Library<'a>, Flaw> {
        let table = file.find(elf::SHT_DYNSYM).ok_or("has no table of dynamic symbols")?;
        let (symbols, strings) = file.symbols(table, store)?;
        let versions =
            file.find(elf::SHT_GNU_VERSYM).map(|header| file.table(header)).transpose()?;
        let mut library = Library {
            name,
            file,
            soname: usual_name.as_os_str().as_encoded_bytes(),
            needs: Vec::new(),
            run_path: &[],
            symbols,
            strings,
            symbol_versions: versions.unwrap_or_default(),
            version_names: Vec::new(),
            read_only: Vec::new(),
            definitions: Vec::new(),
            references: Vec::new(),
            is_indirect: false,
            is_needed: false,
        };
        let is_program = match file.arch {
            Arch::X86_64 => library.read_tables::<FileHeader64<LE>>(),
            Arch::I386 => library.read_tables::<FileHeader32<LE>>(),
        };
        if is_program.map_err(|error| damaged(&error.to_string().to_lowercase()))? {
            return Err("is a program that is linked already, not a library".into());
        }
        Ok(library)
    }

    /// Reads its name, needs, versions and segments. Says whether it is in fact a program.
    fn read_tables<H: FileHeader<Endian = LE>>(&mut self) -> object::Result<bool> {
        let (bytes, mut is_program) = (self.file.bytes, false);
        let header = H::parse(bytes)?;
        for section in header.section_headers(LE, bytes)? {
            for entry in section.dynamic(LE, bytes)?.map_or(&[][..], |(entries, _)| entries) {
                let value: u64 = entry.d_val(LE).into();
                match entry.d_tag(LE) {
                    elf::DT_SONAME => self.soname = c_string(self.strings, value as u32),
                    elf::DT_NEEDED => self.needs.push(c_string(self.strings, value as u32)),
                    elf::DT_RUNPATH | elf::DT_RPATH => {
                        self.run_path = c_string(self.strings, value as u32)
                    }
                    elf::DT_FLAGS_1 => is_program = value & elf::DF_1_PIE.0 != 0,
                    _ => {}
                }
            }
            let Some((mut versions, _)) = section.gnu_verdef(LE, bytes)? else { continue };
            while let Some((version, mut names)) = versions.next()? {
                let index = usize::from(version.vd_ndx.get(LE).0);
                self.version_names.resize(self.version_names.len().max(index + 1), b"");
                if let Some(name) = names.next()?.filter(|_| index > 1) {
                    self.version_names[index] = c_string(self.strings, name.vda_name.get(LE));
                }
            }
        }
        for segment in header.program_headers(LE, bytes)? {
            let is_constant = !segment.p_flags(LE).contains(elf::PF_W);
            if segment.p_type(LE) == elf::PT_GNU_RELRO
                || segment.p_type(LE) == elf::PT_LOAD && is_constant
            {
                let start: u64 = segment.p_vaddr(LE).into();
                self.read_only.push(start..start.saturating_add(segment.p_memsz(LE).into()));
            }
        }
        Ok(is_program)
    }

    /// Its global symbols that a name with no version can mean.
    pub fn plain_symbols(&self) -> impl Iterator<Item = (u32, &'a ElfSymbol)> {
        (0..).zip(self.symbols).filter(|&(index, entry)| {
            let version = self.version_word(index);
            let is_reachable = !entry.is_defined() || version != 0 && version & HIDDEN_VERSION == 0;
            entry.st_bind() != elf::STB_LOCAL && is_reachable
        })
    }

    /// The definition of `name` in exactly this version.
    pub fn find_versioned(&self, name: &[u8], version: &[u8]) -> Option<u32> {
        self.version_names.contains(&version).then_some(())?;
        (0..self.symbols.len() as u32)
            .find(|&index| self.version(index) == Some(version) && self.symbol_name(index) == name)
    }

    /// Whether it defines `name`, in any version.
    pub fn defines(&self, name: &[u8]) -> bool {
        (0..)
            .zip(self.symbols)
            .any(|(index, entry)| entry.is_defined() && self.symbol_name(index) == name)
    }

    pub fn symbol_name(&self, index: u32) -> &'a [u8] {
        c_string(self.strings, self.symbols[index as usize].st_name.get(LE))
    }

    /// The version of a symbol that it defines.
    pub fn version(&self, index: u32) -> Option<&'a [u8]> {
        let name = self.version_names.get(usize::from(self.version_word(index) & !HIDDEN_VERSION));
        name.copied().filter(|name| !name.is_empty() && self.symbols[index as usize].is_defined())
    }

    pub fn has_version(&self, index: u32) -> bool {
        self.version_word(index) > 1
    }

    pub fn defines_version(&self, name: &[u8]) -> bool {
        self.version_names.contains(&name)
    }

    pub fn is_code(&self, entry: &ElfSymbol) -> bool {
        let section = self.file.header(entry.section().0.into());
        section.is_ok_and(|header| header.sh_flags.get(LE).contains(elf::SHF_EXECINSTR))
    }

    /// Whether it gives a variable a value, which then holds for a common symbol of that name too.
    pub fn initialises(&self, index: u32) -> bool {
        let entry = &self.symbols[index as usize];
        let has_bytes = |header: &super::Header| header.sh_type.get(LE) == elf::SHT_PROGBITS;
        entry.st_type() == elf::STT_OBJECT
            && !entry.is_weak()
            && self.file.header(entry.section().0.into()).is_ok_and(has_bytes)
    }

    pub fn is_read_only(&self, entry: &ElfSymbol) -> bool {
        self.read_only.iter().any(|range| range.contains(&entry.value()))
    }

    /// ELF records no alignment for a symbol, so it is what its section and its address allow.
    pub fn alignment(&self, entry: &ElfSymbol) -> u64 {
        let section = self.file.header(entry.section().0.into());
        let of_section = section.map_or(1, |header| header.sh_addralign.get(LE));
        1 << (entry.value() | of_section.max(1)).trailing_zeros().min(30)
    }

    fn version_word(&self, index: u32) -> u16 {
        self.symbol_versions.get(index as usize).map_or(1, |word| word.get(LE))
    }
}
