//! The tables of an ELF file, always in their 64-bit form.
//!
//! A 64-bit file's are used where they lie. A 32-bit file's are widened as they are read, and its
//! relocations take their addends out of the code, so that no later phase knows of two forms.

use std::io::Read;

use object::elf::{self, CompressionHeader32, CompressionHeader64, FileHeader32, FileHeader64};
use object::read::elf::{CompressionHeader, FileHeader};
use object::{I64, LittleEndian as LE, Pod, ReadRef, U32, U64};

use super::Store;
use crate::Arch;

pub type Header = elf::SectionHeader64<LE>;
pub type ElfSymbol = elf::Sym64<LE>;

/// Why a file cannot be read, in words that follow its name.
pub type Flaw = String;

#[derive(Clone, Copy)]
pub struct ElfFile<'a> {
    pub bytes: &'a [u8],
    pub arch: Arch,
    pub kind: elf::FileType,
    pub headers: &'a [Header],
    section_names: &'a [u8],
}

/// A relocation with its fields in hand.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u64,
    pub kind: elf::RelocationType,
    pub symbol: u32,
    pub addend: i64,
}

impl<'a> ElfFile<'a> {
    /// The machine and the type of a file that starts as ELF does.
    pub fn identify(bytes: &[u8]) -> Result<(Arch, elf::FileType), Flaw> {
        let header: &FileHeader32<LE> = bytes.read_at(0).map_err(|()| cut_short("header"))?;
        let arch = match (header.e_machine.get(LE), header.e_ident.class) {
            _ if header.e_ident.magic != elf::ELFMAG => return Err("is not an ELF file".into()),
            _ if header.e_ident.data != elf::ELFDATA2LSB => {
                return Err("is for a big-endian machine, not for x86".into());
            }
            (elf::EM_X86_64, elf::ELFCLASS64) => Arch::X86_64,
            (elf::EM_386, elf::ELFCLASS32) => Arch::I386,
            (elf::EM_X86_64, _) => return Err("is for x32, which tenon does not link".into()),
            (machine, _) => return Err(format!("is for the machine {machine:?}, not for x86")),
        };
        Ok((arch, header.e_type.get(LE)))
    }

    pub fn parse(bytes: &'a [u8], store: &'a Store) -> Result<ElfFile<'a>, Flaw> {
        let (arch, kind) = ElfFile::identify(bytes)?;
        let (headers, names_index) = match arch {
            Arch::X86_64 => section_table::<FileHeader64<LE>>(bytes)?,
            Arch::I386 => {
                let (headers, names_index) = section_table::<FileHeader32<LE>>(bytes)?;
                (store.keep_table(headers.iter().map(widen_header).collect()), names_index)
            }
        };
        let mut file = ElfFile { bytes, arch, kind, headers, section_names: &[] };
        file.section_names = file.data(file.header(names_index)?)?;
        Ok(file)
    }

    pub fn header(&self, index: u32) -> Result<&'a Header, Flaw> {
        (self.headers.get(index as usize))
            .ok_or_else(|| damaged(&format!("it has no section {index}")))
    }

    pub fn find(&self, kind: elf::SectionType) -> Option<&'a Header> {
        self.headers.iter().rev().find(|header| header.sh_type.get(LE) == kind)
    }

    pub fn preload_names(&self) {
        preload(self.section_names);
    }

    pub fn name(&self, header: &Header) -> &'a [u8] {
        c_string(self.section_names, header.sh_name.get(LE))
    }

    /// A section's bytes as they are stored.
    #[inline]
    pub fn data(&self, header: &Header) -> Result<&'a [u8], Flaw> {
        if header.sh_type.get(LE) == elf::SHT_NOBITS {
            return Ok(&[]);
        }
        (self.bytes.read_bytes_at(header.sh_offset.get(LE), header.sh_size.get(LE)))
            .map_err(|()| cut_short(&format!("section {}", tenon_source::shown(self.name(header)))))
    }

    /// A section's bytes, expanded if they are compressed, and their alignment.
    #[inline]
    pub fn contents(&self, header: &Header, store: &'a Store) -> Result<(&'a [u8], u64), Flaw> {
        let data = self.data(header)?;
        if !header.sh_flags.get(LE).contains(elf::SHF_COMPRESSED) {
            return Ok((data, header.sh_addralign.get(LE)));
        }
        let expanded = match self.arch {
            Arch::X86_64 => expand::<CompressionHeader64<LE>>(data),
            Arch::I386 => expand::<CompressionHeader32<LE>>(data),
        };
        let (bytes, alignment) = expanded.ok_or_else(|| damaged("a section cannot be expanded"))?;
        Ok((store.keep(bytes), alignment))
    }

    pub fn table<T: Pod>(&self, header: &Header) -> Result<&'a [T], Flaw> {
        object::slice_from_all_bytes(self.data(header)?).map_err(|()| damaged("a table ends early"))
    }

    /// A symbol table and its strings.
    pub fn symbols(
        &self,
        header: &Header,
        store: &'a Store,
    ) -> Result<(&'a [ElfSymbol], &'a [u8]), Flaw> {
        let symbols = match self.arch {
            Arch::X86_64 => self.table(header)?,
            Arch::I386 => store.keep_table(self.table(header)?.iter().map(widen_symbol).collect()),
        };
        Ok((symbols, self.data(self.header(header.sh_link.get(LE))?)?))
    }

    /// The relocations of the section whose contents are `code`.
    pub fn relocations(
        &self,
        header: &Header,
        code: &[u8],
        store: &'a Store,
    ) -> Result<&'a [elf::Rela64<LE>], Flaw> {
        let widen = |narrow: &elf::Rel32<LE>| {
            let (offset, kind) = (u64::from(narrow.r_offset.get(LE)), narrow.r_type(LE));
            let addend = crate::x86::stored_addend(kind, code, offset);
            Relocation { offset, kind, symbol: narrow.r_sym(LE), addend }.pack()
        };
        match (self.arch, header.sh_type.get(LE)) {
            (Arch::X86_64, elf::SHT_RELA) => self.table(header),
            (Arch::I386, elf::SHT_REL) => {
                Ok(store.keep_table(self.table(header)?.iter().map(widen).collect()))
            }
            (arch, kind) => {
                Err(format!("has {kind:?} relocations, which tenon does not read for {arch}"))
            }
        }
    }
}

impl Relocation {
    #[inline(always)]
    pub fn of(stored: &elf::Rela64<LE>) -> Relocation {
        Relocation {
            offset: stored.r_offset.get(LE),
            kind: stored.r_type(LE, false),
            symbol: stored.r_sym(LE, false),
            addend: stored.r_addend.get(LE),
        }
    }

    pub fn pack(self) -> elf::Rela64<LE> {
        elf::Rela64 {
            r_offset: U64::new(LE, self.offset),
            r_info: elf::Rela64::r_info(LE, false, self.symbol, self.kind),
            r_addend: I64::new(LE, self.addend),
        }
    }
}

/// A symbol's fields, with the byte order known.
pub trait SymbolFields {
    fn value(&self) -> u64;
    fn size(&self) -> u64;
    fn section(&self) -> elf::SymbolSection;
    fn is_defined(&self) -> bool;
    fn is_weak(&self) -> bool;
    fn is_common(&self) -> bool;
}

impl SymbolFields for ElfSymbol {
    #[inline]
    fn value(&self) -> u64 {
        self.st_value.get(LE)
    }

    #[inline]
    fn size(&self) -> u64 {
        self.st_size.get(LE)
    }

    #[inline]
    fn section(&self) -> elf::SymbolSection {
        self.st_shndx.get(LE)
    }

    #[inline]
    fn is_defined(&self) -> bool {
        self.section() != elf::SHN_UNDEF
    }

    #[inline]
    fn is_weak(&self) -> bool {
        self.st_bind() == elf::STB_WEAK
    }

    #[inline]
    fn is_common(&self) -> bool {
        const LARGE_COMMON: elf::SymbolSection = elf::SymbolSection(0xff02);
        matches!(self.section(), elf::SHN_COMMON | LARGE_COMMON)
    }
}

/// The string at `offset` of a string table. One that is not there is empty.
#[inline]
pub fn c_string(table: &[u8], offset: u32) -> &[u8] {
    let rest = table.get(offset as usize..).unwrap_or_default();
    &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
}

/// Reads through a string table, which brings it into the cache far faster than looking up its
/// strings one by one, out of order, would.
fn preload(table: &[u8]) {
    std::hint::black_box(table.iter().step_by(64).fold(0, |all, byte| all ^ byte));
}

#[cold]
pub fn damaged(how: &str) -> Flaw {
    format!("is damaged: {how}")
}

#[cold]
fn cut_short(part: &str) -> Flaw {
    format!("is truncated: the file ends before its {part} does")
}

fn section_table<H: FileHeader<Endian = LE>>(
    bytes: &[u8],
) -> Result<(&[H::SectionHeader], u32), Flaw> {
    let header = H::parse(bytes).map_err(|_| cut_short("header"))?;
    let table = header.section_headers(LE, bytes).map_err(|_| cut_short("section table"))?;
    Ok((table, header.shstrndx(LE, bytes).map_err(|_| "has no section table")?))
}

fn expand<H: CompressionHeader<Endian = LE>>(data: &[u8]) -> Option<(Vec<u8>, u64)> {
    let (header, stream) = object::from_bytes::<H>(data).ok()?;
    let size: u64 = header.ch_size(LE).into();
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size.try_into().ok()?).ok()?;
    match header.ch_type(LE) {
        elf::ELFCOMPRESS_ZLIB => {
            flate2::bufread::ZlibDecoder::new(stream).take(size).read_to_end(&mut bytes).ok()?;
        }
        elf::ELFCOMPRESS_ZSTD => {
            ruzstd::decoding::FrameDecoder::new().decode_all_to_vec(stream, &mut bytes).ok()?;
        }
        _ => return None,
    }
    (bytes.len() as u64 == size).then(|| (bytes, header.ch_addralign(LE).into()))
}

fn widen(narrow: U32<LE>) -> U64<LE> {
    U64::new(LE, narrow.get(LE).into())
}

fn widen_header(narrow: &elf::SectionHeader32<LE>) -> Header {
    Header {
        sh_name: narrow.sh_name,
        sh_type: narrow.sh_type,
        sh_flags: U64::new(LE, narrow.sh_flags.get_u64(LE)),
        sh_addr: widen(narrow.sh_addr),
        sh_offset: widen(narrow.sh_offset),
        sh_size: widen(narrow.sh_size),
        sh_link: narrow.sh_link,
        sh_info: narrow.sh_info,
        sh_addralign: widen(narrow.sh_addralign),
        sh_entsize: widen(narrow.sh_entsize),
    }
}

fn widen_symbol(narrow: &elf::Sym32<LE>) -> ElfSymbol {
    ElfSymbol {
        st_name: narrow.st_name,
        st_info: narrow.st_info,
        st_other: narrow.st_other,
        st_shndx: narrow.st_shndx,
        st_value: widen(narrow.st_value),
        st_size: widen(narrow.st_size),
    }
}
