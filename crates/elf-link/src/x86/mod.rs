//! All that differs between x86-64 and i386: relocation types, instruction sequences and the PLT.
//!
//! Each machine turns a relocation into a [`Plan`], which names a value and a field in terms that
//! both share. The scan reads the plan to learn which table entries it needs, and the writer reads
//! it again to fill the field, so the two cannot disagree.

mod i386;
mod plt;
mod x86_64;

use std::fmt;

pub use i386::stored_addend;
use object::write::elf::Encoder;
use object::{LittleEndian as LE, elf};
pub use plt::{PLT_ENTRY_SIZE, Plt, PltForm};

use crate::input::Relocation;
use crate::symbols::Marks;

/// Marks the sections of the medium and large code models, which may lie beyond 2 GiB.
pub const SHF_LARGE: elf::SectionFlags = elf::SectionFlags(0x1000_0000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    I386,
}

/// What a field is filled with, before its addend and its origin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The field is left alone.
    Nothing,
    Symbol,
    /// The symbol's PLT entry if it has one, or else the symbol.
    Function,
    Size,
    /// `_GLOBAL_OFFSET_TABLE_`.
    Got,
    // The addresses of the symbol's entries in the GOT.
    GotAddress,
    GotTpOffset,
    GotTlsIndex,
    GotTlsDescriptor,
    /// The entry that finds the output's own thread-local block.
    GotTlsModule,
    /// The distance from the thread pointer to the symbol.
    TpOffset,
    NegatedTpOffset,
    /// The distance from the start of the thread-local block.
    DtpOffset,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Zero,
    Place,
    Got,
}

/// A field's size in bytes, and how the processor extends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Signed(u8),
    Unsigned(u8),
    Either(u8),
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub target: Target,
    pub origin: Origin,
    pub field: Field,
    pub addend: i64,
    pub rewrite: Option<Rewrite>,
}

/// Cheaper instructions in place of those around a relocation.
#[derive(Clone, Copy)]
pub struct Rewrite {
    /// How far before the relocation the new code starts.
    pub back: u8,
    /// The new code is `head` and then `tail`.
    pub head: &'static [u8],
    pub tail: ([u8; 3], u8),
    /// Where the field now is, from where it was.
    pub shift: i8,
    /// Whether the next relocation is for a call that is now gone.
    pub ends_call: bool,
}

/// A relocation, with all that decides its plan.
#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub relocation: Relocation,
    pub next: Option<&'s elf::Rela64<LE>>,
    pub code: &'s [u8],
    pub marks: Marks,
    /// Whether the output is a program, whose thread-local block lies at a known distance.
    pub is_program: bool,
    pub is_pic: bool,
    pub is_in_code: bool,
    /// Whether an access through the GOT may become a direct one.
    pub may_relax: bool,
}

/// Why a relocation has no plan.
#[derive(Clone, Copy)]
pub enum Unplanned {
    UnknownType,
    UnknownSequence,
}

/// The types of the relocations that the loader applies.
pub struct DynamicTypes {
    pub relative: elf::RelocationType,
    pub got_entry: elf::RelocationType,
    pub plt_entry: elf::RelocationType,
    pub ifunc: elf::RelocationType,
    pub copy: elf::RelocationType,
    pub tp_offset: elf::RelocationType,
    pub tls_module: elf::RelocationType,
    pub dtp_offset: elf::RelocationType,
    pub tls_descriptor: elf::RelocationType,
}

impl Arch {
    #[inline(always)]
    pub(crate) fn plan(self, site: Site) -> Result<Plan, Unplanned> {
        match self {
            Arch::X86_64 => x86_64::plan(site),
            Arch::I386 => i386::plan(site),
        }
    }

    /// Whether a relocation is a plain 32-bit distance, as most in code are. The scan and the writer
    /// take a short cut for those whose symbol is nothing special.
    #[inline(always)]
    pub(crate) fn is_distance(self, kind: elf::RelocationType) -> bool {
        const {
            assert!(
                elf::R_386_PC32.0 == elf::R_X86_64_PC32.0
                    && elf::R_386_PLT32.0 == elf::R_X86_64_PLT32.0
            )
        };
        kind == elf::R_X86_64_PC32 || kind == elf::R_X86_64_PLT32
    }

    /// The field of a relocation that is a plain address or offset, as most in debug information are.
    #[inline(always)]
    pub(crate) fn absolute_field(self, kind: elf::RelocationType) -> Option<Field> {
        match (self, kind) {
            (Arch::X86_64, elf::R_X86_64_64) => Some(Field::Either(8)),
            (Arch::X86_64, elf::R_X86_64_32) | (Arch::I386, elf::R_386_32) => {
                Some(Field::Unsigned(4))
            }
            _ => None,
        }
    }

    /// The type that describes a field once its instruction is rewritten.
    pub(crate) fn type_after_rewrite(self, plan: &Plan) -> elf::RelocationType {
        match (plan.target, plan.origin) {
            (Target::Symbol, Origin::Got) => elf::R_386_GOTOFF,
            (Target::Symbol, _) => self.choose(elf::R_X86_64_PC32, elf::R_386_PC32),
            (Target::TpOffset, _) => self.choose(elf::R_X86_64_TPOFF32, elf::R_386_TLS_LE),
            (Target::GotTpOffset, _) => self.choose(elf::R_X86_64_GOTTPOFF, elf::R_386_TLS_GOTIE),
            _ => elf::R_X86_64_NONE,
        }
    }

    pub(crate) fn dynamic_types(self) -> &'static DynamicTypes {
        self.choose(&x86_64::DYNAMIC_TYPES, &i386::DYNAMIC_TYPES)
    }

    #[inline]
    pub(crate) fn choose<T>(self, for_x86_64: T, for_i386: T) -> T {
        if self == Arch::X86_64 { for_x86_64 } else { for_i386 }
    }

    /// The machine of an ELF file.
    pub fn of(file: &[u8]) -> Option<Arch> {
        Some(crate::input::ElfFile::identify(file).ok()?.0)
    }

    #[inline]
    pub fn word_size(self) -> u64 {
        self.choose(8, 4)
    }

    /// Whether relocations hold their addends, and not the places that they patch.
    pub(crate) fn is_rela(self) -> bool {
        self == Arch::X86_64
    }

    /// A difference of addresses, which wrap around on i386.
    #[inline]
    pub(crate) fn signed(self, value: u64) -> i64 {
        self.choose(value as i64, (value as i32).into())
    }

    pub(crate) fn machine(self) -> elf::Machine {
        self.choose(elf::EM_X86_64, elf::EM_386)
    }

    pub(crate) fn encoder(self) -> Encoder<LE> {
        Encoder::new(LE, self == Arch::X86_64, self.machine())
    }

    pub(crate) fn other(self) -> Arch {
        self.choose(Arch::I386, Arch::X86_64)
    }

    pub(crate) fn emulation(self) -> &'static str {
        self.choose("elf_x86_64", "elf_i386")
    }

    pub fn format(self) -> &'static str {
        self.choose("elf64-x86-64", "elf32-i386")
    }

    pub(crate) fn of_format(name: &str) -> Result<Arch, String> {
        ([Arch::X86_64, Arch::I386].into_iter().find(|arch| arch.format() == name)).ok_or_else(
            || format!("tenon knows the formats elf64-x86-64, elf32-i386 and binary, not {name}"),
        )
    }

    pub(crate) fn image_base(self) -> u64 {
        self.choose(0x40_0000, 0x0804_8000)
    }

    /// The GNU C library's loader.
    pub fn interpreter(self) -> &'static str {
        self.choose("/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux.so.2")
    }

    /// Where Linux systems keep their libraries.
    pub fn library_folders(self) -> &'static [&'static str] {
        self.choose(x86_64::LIBRARY_FOLDERS, i386::LIBRARY_FOLDERS)
    }

    pub(crate) fn relocation_name(self, kind: elf::RelocationType) -> String {
        let names = self.choose(&elf::NAMES_R_X86_64, &elf::NAMES_R_386);
        names.name(kind).map_or_else(|| format!("relocation type {}", kind.0), String::from)
    }

    /// Fills a gap in code with instructions that do nothing, since `.init` runs through its gaps.
    pub(crate) fn pad_code(self, out: &mut Vec<u8>, mut size: usize) {
        const NOPS: [&[u8]; 10] = [
            b"\x90",
            b"\x66\x90",
            b"\x0f\x1f\x00",
            b"\x0f\x1f\x40\x00",
            b"\x0f\x1f\x44\x00\x00",
            b"\x66\x0f\x1f\x44\x00\x00",
            b"\x0f\x1f\x80\x00\x00\x00\x00",
            b"\x0f\x1f\x84\x00\x00\x00\x00\x00",
            b"\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
            b"\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00",
        ];
        while size > 0 {
            let length = size.min(self.choose(10, 2));
            out.extend_from_slice(NOPS[length - 1]);
            size -= length;
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.choose("x86-64", "i386"))
    }
}

impl Target {
    pub fn is_thread_local(self) -> bool {
        use Target::*;
        matches!(
            self,
            GotTpOffset | GotTlsIndex | GotTlsDescriptor | TpOffset | NegatedTpOffset | DtpOffset
        )
    }
}

impl Field {
    #[inline]
    pub fn size(self) -> usize {
        let (Field::Signed(size) | Field::Unsigned(size) | Field::Either(size)) = self;
        size.into()
    }

    /// The least and the greatest value that it holds.
    #[inline]
    pub fn range(self) -> (i64, i64) {
        let most = i64::MAX >> (64 - 8 * self.size());
        match self {
            _ if self.size() == 8 => (i64::MIN, i64::MAX),
            Field::Signed(_) => (!most, most),
            Field::Unsigned(_) => (0, 2 * most + 1),
            Field::Either(_) => (!(2 * most + 1), 2 * most + 1),
        }
    }

    /// Stores a value, if the field lies inside `bytes`.
    #[inline]
    pub fn store(self, bytes: &mut [u8], offset: u64, value: u64) -> Option<()> {
        let place = bytes.get_mut(usize::try_from(offset).ok()?..)?;
        match self.size() {
            4 => *place.first_chunk_mut()? = (value as u32).to_le_bytes(),
            8 => *place.first_chunk_mut()? = value.to_le_bytes(),
            size => place.get_mut(..size)?.copy_from_slice(&value.to_le_bytes()[..size]),
        }
        Some(())
    }
}

impl Rewrite {
    /// Changes the opcode bytes just before the field.
    fn opcode<const N: usize>(bytes: [u8; N]) -> Rewrite {
        Rewrite { back: N as u8, head: &[], ..Rewrite::code(0, &[]).then(bytes) }
    }

    fn code(back: u8, head: &'static [u8]) -> Rewrite {
        Rewrite { back, head, tail: ([0; 3], 0), shift: 0, ends_call: false }
    }

    /// Replaces a call of `__tls_get_addr`. The field, if any, is at `field` in the new code.
    fn sequence(back: u8, head: &'static [u8], field: i8) -> Rewrite {
        Rewrite { shift: field - back as i8, ends_call: true, ..Rewrite::code(back, head) }
    }

    fn then<const N: usize>(mut self, bytes: [u8; N]) -> Rewrite {
        self.tail.0[..N].copy_from_slice(&bytes);
        self.tail.1 = N as u8;
        self
    }

    pub fn apply(&self, bytes: &mut [u8], offset: u64) -> Option<()> {
        let place = bytes.get_mut((offset as usize).checked_sub(self.back.into())?..)?;
        let code = self.head.iter().chain(&self.tail.0[..self.tail.1.into()]);
        let place = place.get_mut(..self.head.len() + usize::from(self.tail.1))?;
        place.iter_mut().zip(code).for_each(|(old, new)| *old = *new);
        Some(())
    }
}

impl Site<'_> {
    /// A relocation in a section that is not loaded, where nothing is rewritten.
    #[inline(always)]
    pub fn in_file(relocation: Relocation) -> Site<'static> {
        Site {
            relocation,
            next: None,
            code: &[],
            marks: Marks::empty(),
            is_program: false,
            is_pic: false,
            is_in_code: false,
            may_relax: false,
        }
    }

    #[inline(always)]
    fn plan(&self, target: Target, origin: Origin, field: Field) -> Plan {
        Plan { target, origin, field, addend: self.relocation.addend, rewrite: None }
    }

    /// The bytes just before the field. Those before the start of the section read as zero.
    #[inline]
    fn before<const N: usize>(&self) -> [u8; N] {
        let earlier = self.code.get(..self.relocation.offset as usize).unwrap_or_default();
        earlier.last_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|at| {
                (at + earlier.len()).checked_sub(N).map_or(0, |at| earlier[at])
            })
        })
    }

    /// The bytes from the field on.
    fn after(&self) -> &[u8] {
        self.code.get(self.relocation.offset as usize..).unwrap_or_default()
    }

    /// The bytes after a 32-bit field, and how far beyond its start the next relocation is.
    fn following_call(&self) -> (&[u8], u64) {
        let distance =
            self.next.map_or(0, |next| next.r_offset.get(LE).wrapping_sub(self.relocation.offset));
        (self.after().get(4..).unwrap_or_default(), distance)
    }

    /// Whether it is `lea symbol(%rip), %reg`, which cannot give zero in an output that moves.
    pub fn takes_own_distance(&self) -> bool {
        self.relocation.kind == elf::R_X86_64_PC32
            && matches!(self.before(), [0x8d, modrm] if modrm & 0xc7 == 0x05)
    }

    /// The same, or a library's `symbol@GOTOFF`.
    pub fn takes_address_by_distance(&self, plan: &Plan) -> bool {
        self.takes_own_distance()
            || !self.is_program && plan.target == Target::Symbol && plan.origin == Origin::Got
    }

    /// Whether the symbol lies in the output, at a fixed distance from the code.
    #[inline]
    fn is_near(&self) -> bool {
        self.may_relax
            && self.is_in_code
            && !self.marks.intersects(Marks::PREEMPTIBLE | Marks::ABSOLUTE | Marks::IFUNC)
    }

    /// An offset into the thread-local block. In a program's code, the call that finds the block is
    /// rewritten to give the thread pointer, so there the offset counts from that.
    #[inline]
    fn offset_in_block(&self) -> Target {
        if self.is_program && self.is_in_code { Target::TpOffset } else { Target::DtpOffset }
    }

    /// Whether the symbol's distance from the thread pointer is known now.
    fn is_local_exec(&self) -> bool {
        self.is_program && !self.marks.contains(Marks::PREEMPTIBLE)
    }
}

impl Plan {
    fn rewriting(self, rewrite: Rewrite) -> Plan {
        Plan { rewrite: Some(rewrite), ..self }
    }

    fn adding(self, more: i64) -> Plan {
        Plan { addend: self.addend.wrapping_add(more), ..self }
    }
}
