//! Reads a relocatable ELF file for x86 as a module. On i386 the addends stay in the sections' bytes.

use std::io::Read;

use object::elf::*;
use object::read::elf::{
    CompressionHeader, Crel, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable,
};
use object::{LittleEndian as LE, SymbolIndex};

use crate::{
    Architecture, Binding, ElfSection, Group, Home, Module, Relocation, RelocationKind, Section,
    Symbol, SymbolAttributes, SymbolKind, Target, Visibility,
};

/// The most that the sections of one file may hold, once they are expanded.
const MAX_BYTES: u64 = 1 << 30;

const BOOKKEEPING: [SectionType; 7] =
    [SHT_NULL, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_REL, SHT_GROUP, SHT_SYMTAB_SHNDX];

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn is_recognised(file: &[u8]) -> bool {
    file.starts_with(&ELFMAG)
}

/// An error says what is wrong with the file.
pub fn read(file: &[u8]) -> Result<Module, String> {
    let module = match file.get(4) {
        Some(1) => parse::<FileHeader32<LE>>(file),
        _ => parse::<FileHeader64<LE>>(file),
    };
    module.map_err(|error| error.to_string())
}

fn parse<Elf: FileHeader<Endian = LE>>(file: &[u8]) -> Outcome<Module> {
    let header = Elf::parse(file)?;
    let architecture = match (header.e_machine(header.endian()?), header.is_type_64()) {
        (EM_386, false) => Architecture::X86,
        (EM_X86_64, false) => Architecture::X32,
        (EM_X86_64, true) => Architecture::X86_64,
        _ => return Err("it is for another processor".into()),
    };
    if header.e_type(LE) != ET_REL {
        return Err("it is linked already".into());
    }
    let table = header.sections(LE, file)?;
    let mut reader = Reader::<Elf> {
        file,
        symbols: table.symbols(LE, file, SHT_SYMTAB)?,
        table,
        sections: Vec::new(),
        targets: Vec::new(),
        module: Module { architecture, sections: Vec::new(), symbols: Vec::new() },
    };
    reader.read_sections()?;
    reader.read_symbols()?;
    reader.read_links()?;
    Ok(reader.module)
}

struct Reader<'a, Elf: FileHeader> {
    file: &'a [u8],
    table: SectionTable<'a, Elf>,
    symbols: SymbolTable<'a, Elf>,
    /// The module's index for each of the file's sections that it keeps.
    sections: Vec<Option<usize>>,
    /// What each of the file's symbols is in the module.
    targets: Vec<Target>,
    module: Module,
}

impl<Elf: FileHeader<Endian = LE>> Reader<'_, Elf> {
    fn read_sections(&mut self) -> Outcome {
        let mut room = MAX_BYTES;
        for header in self.table.iter() {
            if header.sh_type(LE) == SHT_CREL {
                return Err("it has CREL relocations, which tenon does not read".into());
            }
            // A table of symbols' numbers, such as LLVM's `.llvm_addrsig`, means nothing in another file.
            let lists_symbols =
                header.sh_link(LE) != 0 && header.link(LE) == self.symbols.section();
            if lists_symbols || BOOKKEEPING.contains(&header.sh_type(LE)) {
                self.sections.push(None);
                continue;
            }
            let section = self.section(header, room)?;
            room = room.checked_sub(section.data.len() as u64).ok_or("it holds more than 1 GiB")?;
            self.sections.push(Some(self.module.sections.len()));
            self.module.sections.push(section);
        }
        Ok(())
    }

    fn section(&self, header: &Elf::SectionHeader, room: u64) -> Outcome<Section> {
        let mut data = header.data(LE, self.file)?.to_vec();
        let mut sh_addralign = header.sh_addralign(LE).into();
        if let Some((compression, ..)) = header.compression(LE, self.file)? {
            if compression.ch_type(LE) != ELFCOMPRESS_ZLIB {
                return Err("a section is compressed, and not with zlib".into());
            }
            let packed = std::mem::take(&mut data);
            let packed = packed.get(size_of::<Elf::CompressionHeader>()..).unwrap_or_default();
            flate2::read::ZlibDecoder::new(packed).take(room + 1).read_to_end(&mut data)?;
            sh_addralign = compression.ch_addralign(LE).into();
        }
        let is_empty = header.sh_type(LE) == SHT_NOBITS;
        Ok(Section {
            name: self.table.section_name(LE, header)?.to_vec(),
            size: if is_empty { header.sh_size(LE).into() } else { data.len() as u64 },
            data,
            elf: ElfSection {
                sh_type: header.sh_type(LE).0,
                sh_flags: header.sh_flags(LE).0 & !(SHF_COMPRESSED | SHF_GROUP).0,
                sh_addralign,
                sh_entsize: header.sh_entsize(LE).into(),
                sh_info: header.sh_info(LE),
                ..ElfSection::default()
            },
            ..Section::default()
        })
    }

    fn read_symbols(&mut self) -> Outcome {
        for (index, symbol) in self.symbols.enumerate() {
            let target = match self.home(index, symbol)? {
                _ if index.0 == 0 => Target::None,
                Home::Section(section) if symbol.st_type() == STT_SECTION => {
                    Target::Section(section)
                }
                _ if symbol.st_type() == STT_SECTION => Target::None,
                home => {
                    self.module.symbols.push(Symbol {
                        name: self.symbols.symbol_name(LE, symbol)?.to_vec(),
                        home,
                        value: symbol.st_value(LE).into(),
                        size: symbol.st_size(LE).into(),
                        attributes: attributes(symbol),
                    });
                    Target::Symbol(self.module.symbols.len() as u32 - 1)
                }
            };
            self.targets.push(target);
        }
        Ok(())
    }

    fn home(&self, index: SymbolIndex, symbol: &Elf::Sym) -> Outcome<Home> {
        Ok(match (self.symbols.symbol_section(LE, symbol, index)?, symbol.st_shndx(LE)) {
            (Some(section), _) => {
                self.kept(section.0).map_or(Home::Group, |kept| Home::Section(kept as u32))
            }
            (_, SHN_UNDEF) => Home::Undefined,
            (_, SHN_ABS) => Home::Absolute,
            (_, SHN_COMMON) => Home::Common,
            _ => Home::LargeCommon,
        })
    }

    /// Reads what ties sections to symbols and to each other.
    fn read_links(&mut self) -> Outcome {
        for (index, header) in self.table.enumerate() {
            if let Some(kept) = self.kept(index.0) {
                self.module.sections[kept].elf.link = self.kept(header.link(LE).0);
            } else if let Some((flags, members)) = header.group(LE, self.file)? {
                let signature = self.target(header.sh_info(LE))?;
                let group = Group { signature, comdat: flags & GRP_COMDAT == GRP_COMDAT };
                for member in members {
                    if let Some(kept) = self.kept(member.get(LE) as usize) {
                        self.module.sections[kept].elf.group = Some(group);
                    }
                }
            } else if let Some((all, _)) = header.rel(LE, self.file)? {
                self.add_relocations(header, all.iter().map(|r| Crel::from_rel(r, LE)))?;
            } else if let Some((all, _)) = header.rela(LE, self.file)? {
                self.add_relocations(header, all.iter().map(|r| Crel::from_rela(r, LE, false)))?;
            }
        }
        Ok(())
    }

    fn add_relocations(
        &mut self,
        header: &Elf::SectionHeader,
        all: impl Iterator<Item = Crel>,
    ) -> Outcome {
        let Some(kept) = self.kept(header.sh_info(LE) as usize) else { return Ok(()) };
        for Crel { r_offset, r_sym, r_type, r_addend } in all {
            let (kind, target) = (RelocationKind::Elf(r_type.0), self.target(r_sym)?);
            let relocation = Relocation { address: r_offset, kind, target, addend: r_addend };
            self.module.sections[kept].relocations.push(relocation);
        }
        Ok(())
    }

    fn kept(&self, section: usize) -> Option<usize> {
        *self.sections.get(section)?
    }

    fn target(&self, symbol: u32) -> Outcome<Target> {
        Ok(*self.targets.get(symbol as usize).ok_or("it names a symbol that it does not have")?)
    }
}

fn attributes(symbol: &impl Sym) -> SymbolAttributes {
    let binding = match symbol.st_bind() {
        STB_LOCAL => Binding::Local,
        STB_WEAK => Binding::Weak,
        STB_GNU_UNIQUE => Binding::Unique,
        _ => Binding::Global,
    };
    let kind = match symbol.st_type() {
        STT_OBJECT | STT_COMMON => SymbolKind::Object,
        STT_FUNC => SymbolKind::Function,
        STT_GNU_IFUNC => SymbolKind::IndirectFunction,
        STT_TLS => SymbolKind::ThreadLocal,
        STT_FILE => SymbolKind::File,
        _ => SymbolKind::Unknown,
    };
    let visibility = match symbol.st_visibility() {
        STV_INTERNAL => Visibility::Internal,
        STV_HIDDEN => Visibility::Hidden,
        STV_PROTECTED => Visibility::Protected,
        _ => Visibility::Default,
    };
    SymbolAttributes { binding, kind, visibility }
}
