//! Relocation operators, and the ELF relocation that each makes of a field.

use object::elf::*;
use tenon_core::{Field, Range};
use tenon_object::Architecture;
use tenon_source::Diagnostic;

use crate::form::kind;

/// What is wanted of a symbol in place of its address, as in `printf@PLT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    None,
    Plt,
    PltOff,
    Got,
    GotOff,
    GotPcRel,
    GotPlt,
    /// Not written: the symbol is the GOT itself.
    GotPc,
    Size,
    TlsGd,
    TlsLd,
    TlsLdm,
    DtpOff,
    GotTpOff,
    GotNtpOff,
    IndNtpOff,
    TpOff,
    NtpOff,
    TlsDesc,
    TlsCall,
}

/// An operator's spelling, and its relocations for 32 bits on i386 and for 32 and 64 on x86-64.
struct Row(Operator, &'static str, [RelocationType; 3]);

const NO: RelocationType = R_X86_64_NONE;

/// In the order of [`Operator`].
#[rustfmt::skip]
const ROWS: [Row; 20] = [
    Row(Operator::None,      "",          [R_386_32,            R_X86_64_32,              R_X86_64_64]),
    Row(Operator::Plt,       "PLT",       [R_386_PLT32,         R_X86_64_PLT32,           NO]),
    Row(Operator::PltOff,    "PLTOFF",    [NO,                  NO,                       R_X86_64_PLTOFF64]),
    Row(Operator::Got,       "GOT",       [R_386_GOT32,         R_X86_64_GOT32,           R_X86_64_GOT64]),
    Row(Operator::GotOff,    "GOTOFF",    [R_386_GOTOFF,        NO,                       R_X86_64_GOTOFF64]),
    Row(Operator::GotPcRel,  "GOTPCREL",  [NO,                  R_X86_64_GOTPCREL,        R_X86_64_GOTPCREL64]),
    Row(Operator::GotPlt,    "GOTPLT",    [NO,                  NO,                       R_X86_64_GOTPLT64]),
    Row(Operator::GotPc,     "",          [R_386_GOTPC,         R_X86_64_GOTPC32,         R_X86_64_GOTPC64]),
    Row(Operator::Size,      "SIZE",      [R_386_SIZE32,        R_X86_64_SIZE32,          R_X86_64_SIZE64]),
    Row(Operator::TlsGd,     "TLSGD",     [R_386_TLS_GD,        R_X86_64_TLSGD,           NO]),
    Row(Operator::TlsLd,     "TLSLD",     [NO,                  R_X86_64_TLSLD,           NO]),
    Row(Operator::TlsLdm,    "TLSLDM",    [R_386_TLS_LDM,       NO,                       NO]),
    Row(Operator::DtpOff,    "DTPOFF",    [R_386_TLS_LDO_32,    R_X86_64_DTPOFF32,        R_X86_64_DTPOFF64]),
    Row(Operator::GotTpOff,  "GOTTPOFF",  [R_386_TLS_IE_32,     R_X86_64_GOTTPOFF,        NO]),
    Row(Operator::GotNtpOff, "GOTNTPOFF", [R_386_TLS_GOTIE,     NO,                       NO]),
    Row(Operator::IndNtpOff, "INDNTPOFF", [R_386_TLS_IE,        NO,                       NO]),
    Row(Operator::TpOff,     "TPOFF",     [R_386_TLS_LE_32,     R_X86_64_TPOFF32,         R_X86_64_TPOFF64]),
    Row(Operator::NtpOff,    "NTPOFF",    [R_386_TLS_LE,        NO,                       NO]),
    Row(Operator::TlsDesc,   "TLSDESC",   [R_386_TLS_GOTDESC,   R_X86_64_GOTPC32_TLSDESC, NO]),
    Row(Operator::TlsCall,   "TLSCALL",   [R_386_TLS_DESC_CALL, R_X86_64_TLSDESC_CALL,    NO]),
];

impl Operator {
    pub fn all() -> impl Iterator<Item = Operator> {
        ROWS.iter().map(|row| row.0)
    }

    pub fn named(name: &[u8]) -> Option<Operator> {
        let is_it = |row: &&Row| !name.is_empty() && row.1.as_bytes().eq_ignore_ascii_case(name);
        ROWS.iter().find(is_it).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        ROWS[self as usize].1
    }

    pub fn exists_on(self, architecture: Architecture) -> bool {
        let [narrow, wide @ ..] = ROWS[self as usize].2;
        if architecture == Architecture::X86 { narrow != NO } else { wide != [NO; 2] }
    }

    pub fn is_thread_local(self) -> bool {
        self as u8 >= Operator::TlsGd as u8
    }

    /// Whether an object that uses it must name `_GLOBAL_OFFSET_TABLE_`.
    pub fn needs_got(self) -> bool {
        !matches!(self, Operator::None | Operator::Plt | Operator::Size)
    }

    /// Whether the linker needs the symbol itself, and not just a place in its section.
    pub fn keeps_symbol(self) -> bool {
        use Operator::*;
        !matches!(self, None | Plt | GotPc | PltOff | GotPlt)
    }

    /// Whether its relocation counts from the field's own address.
    pub fn is_pc_relative(self, architecture: Architecture) -> bool {
        use Operator::*;
        matches!(self, Plt | GotPc)
            || (architecture != Architecture::X86
                && matches!(self, GotPcRel | TlsGd | TlsLd | GotTpOff | TlsDesc))
    }

    pub(crate) fn immediate_kinds(self, is_64_bit: bool) -> u64 {
        let [_, dword, qword] = ROWS[self as usize].2;
        let when = |holds: bool, kinds: u64| if holds { kinds } else { 0 };
        match self {
            Operator::None | Operator::GotPc => {
                kind::IMM8 | kind::IMM16 | kind::IMM32 | kind::IMM32_SIGNED | kind::IMM64
            }
            _ if !is_64_bit => kind::IMM32,
            Operator::Size => kind::IMM32 | kind::IMM64,
            _ => {
                when(dword != NO, kind::IMM32 | kind::IMM32_SIGNED) | when(qword != NO, kind::IMM64)
            }
        }
    }
}

/// What x86 notes in a fixup's tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub operator: Operator,
    /// The linker may rewrite the instruction not to use the GOT.
    pub relaxable: bool,
    pub has_rex: bool,
    pub is_displacement: bool,
    /// A field of 64-bit code that cannot hold a negative number.
    pub is_zero_extended: bool,
    /// A jump that goes through the PLT if its target proves not to be local.
    pub plt_if_global: bool,
    /// A jump that is the linker's to finish if its target is global.
    pub preemptible: bool,
}

impl Tag {
    #[inline]
    pub const fn of(operator: Operator) -> Tag {
        Tag {
            operator,
            relaxable: false,
            has_rex: false,
            is_displacement: false,
            is_zero_extended: false,
            plt_if_global: false,
            preemptible: false,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        let flags = [
            self.relaxable,
            self.has_rex,
            self.is_displacement,
            self.is_zero_extended,
            self.plt_if_global,
            self.preemptible,
        ];
        flags.into_iter().fold(self.operator as u32, |bits, flag| bits << 1 | u32::from(flag))
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Tag {
        let [relaxable, has_rex, is_displacement, is_zero_extended, plt_if_global, preemptible] =
            [32, 16, 8, 4, 2, 1].map(|bit| bits & bit != 0);
        Tag {
            operator: ROWS[bits as usize >> 6].0,
            relaxable,
            has_rex,
            is_displacement,
            is_zero_extended,
            plt_if_global,
            preemptible,
        }
    }

    /// The `r_type` for a field with this tag.
    #[inline]
    pub fn elf_type(self, field: Field, architecture: Architecture) -> Result<u32, Diagnostic> {
        let is_i386 = architecture == Architecture::X86;
        let [on_i386, dword, qword] = ROWS[self.operator as usize].2;
        let kind = match (self.operator, field.bits) {
            (Operator::None, _) => plain_type(field, is_i386),
            (operator, _) if field.pc_relative && !operator.is_pc_relative(architecture) => NO,
            (Operator::Got, 32) if is_i386 && self.relaxable => R_386_GOT32X,
            (Operator::GotPcRel, 32) if self.relaxable && field.pc_relative => {
                if self.has_rex {
                    R_X86_64_REX_GOTPCRELX
                } else {
                    R_X86_64_GOTPCRELX
                }
            }
            (Operator::TlsCall, 32) => NO,
            (_, 32) if architecture == Architecture::X86_64 && self.differs_in_sign(field) => {
                return Err(self.wrong_sign());
            }
            (_, 0 | 32) if is_i386 => on_i386,
            (_, 0 | 32) => dword,
            (_, 64) if architecture == Architecture::X86_64 => qword,
            (Operator::Size, 64) if !is_i386 => qword,
            _ => NO,
        };
        if kind == NO { Err(self.no_relocation(field)) } else { Ok(kind.0) }
    }

    /// Whether the processor would extend a field of 32 bits otherwise than the linker means it.
    fn differs_in_sign(self, field: Field) -> bool {
        match self.operator {
            _ if field.pc_relative => false,
            Operator::Size => field.range == Range::Signed,
            Operator::GotPc | Operator::TlsDesc => false,
            _ => self.is_zero_extended,
        }
    }

    #[cold]
    fn wrong_sign(self) -> Diagnostic {
        let why = match self.operator {
            Operator::Size => "has no sign, and this field is extended with one",
            _ => "has a sign, and this field is extended with zeros",
        };
        Diagnostic::error(format!("@{} {why}", self.operator.name()))
    }

    #[cold]
    fn no_relocation(self, field: Field) -> Diagnostic {
        let counted = if field.pc_relative { " that counts from its own address" } else { "" };
        let what = match self.operator.name() {
            "" => "an address".into(),
            name => format!("@{name}"),
        };
        let bits = field.bits;
        Diagnostic::error(format!("no relocation puts {what} in a field of {bits} bits{counted}"))
    }
}

#[inline]
fn plain_type(field: Field, is_i386: bool) -> RelocationType {
    let [on_i386, on_x86_64] = match (field.bits, field.pc_relative) {
        (8, false) => [R_386_8, R_X86_64_8],
        (8, true) => [R_386_PC8, R_X86_64_PC8],
        (16, false) => [R_386_16, R_X86_64_16],
        (16, true) => [R_386_PC16, R_X86_64_PC16],
        (32, false) if field.range == Range::Signed => [R_386_32, R_X86_64_32S],
        (32, false) => [R_386_32, R_X86_64_32],
        (32, true) => [R_386_PC32, R_X86_64_PC32],
        (64, false) => [NO, R_X86_64_64],
        (64, true) => [NO, R_X86_64_PC64],
        _ => [NO, NO],
    };
    if is_i386 { on_i386 } else { on_x86_64 }
}

/// The `r_type` that a name such as `R_X86_64_PC32` or `BFD_RELOC_32` stands for.
pub fn relocation_named(name: &[u8], architecture: Architecture) -> Option<u32> {
    let is_i386 = architecture == Architecture::X86;
    let name = str::from_utf8(name).ok()?.to_ascii_uppercase();
    let name = match name.strip_prefix("BFD_RELOC_") {
        Some(size) => format!("{}{size}", if is_i386 { "R_386_" } else { "R_X86_64_" }),
        None => name,
    };
    let names = machine_names(if is_i386 { EM_386 } else { EM_X86_64 });
    (0..256).find(|&number| names.r.name(RelocationType(number)) == Some(&name))
}
