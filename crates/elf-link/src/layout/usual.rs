//! The layout that a link has when no script says otherwise. It is GNU ld's.

use object::elf;

use super::OutputSection;
use crate::Options;
use crate::sections::Section;
use crate::x86::SHF_LARGE;

/// The place in its output section of an input section whose name asks for none.
const MIDDLE: u8 = 4;

/// The start of an input section's name, alone or before a dot; its output section; and its place
/// there. The longer of two comes first.
const FAMILIES: &[(&[u8], &[u8], u8)] = &[
    (b".text.unlikely", b".text", 0),
    (b".text.exit", b".text", 1),
    (b".text.startup", b".text", 2),
    (b".text.hot", b".text", 3),
    (b".text", b".text", MIDDLE),
    (b".rodata", b".rodata", MIDDLE),
    (b".data.rel.ro", b".data.rel.ro", MIDDLE),
    (b".data", b".data", MIDDLE),
    (b".bss.rel.ro", b".bss.rel.ro", MIDDLE),
    (b".bss", b".bss", MIDDLE),
    (b".gcc_except_table", b".gcc_except_table", MIDDLE),
    (b".tdata", b".tdata", MIDDLE),
    (b".tbss", b".tbss", MIDDLE),
    (b".init_array", b".init_array", MIDDLE),
    (b".fini_array", b".fini_array", MIDDLE),
    (b".ctors", b".ctors", MIDDLE),
    (b".dtors", b".dtors", MIDDLE),
    (b".ltext", b".ltext", MIDDLE),
    (b".lrodata", b".lrodata", MIDDLE),
    (b".ldata", b".ldata", MIDDLE),
    (b".lbss", b".lbss", MIDDLE),
];

/// The names from before COMDAT groups.
const LINK_ONCE: &[(&[u8], &[u8])] =
    &[(b"t.", b".text"), (b"r.", b".rodata"), (b"d.", b".data"), (b"b.", b".bss")];

/// The order within a class. Any other name goes where `*` is.
const ORDER: &[&[u8]] = &[
    b".hash",
    b".gnu.hash",
    b".dynsym",
    b".dynstr",
    b".gnu.version",
    b".gnu.version_d",
    b".gnu.version_r",
    b".rela.dyn",
    b".rel.dyn",
    b".init",
    b".plt",
    b".plt.sec",
    b".iplt",
    b".text",
    b".rodata",
    b".got.plt",
    b".data",
    b".bss",
    b".comment",
    b"*",
    b".fini",
    b".eh_frame_hdr",
    b".eh_frame",
    b".gcc_except_table",
    b".dynamic",
    b".got",
];

/// What only the loader writes.
const RELRO: &[&[u8]] = &[
    b".data.rel.ro",
    b".bss.rel.ro",
    b".dynamic",
    b".got",
    b".ctors",
    b".dtors",
    b".jcr",
    b".eh_frame",
];

/// In the order of their addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Interpreter,
    Note,
    ForLoader,
    Code,
    Constant,
    ThreadData,
    ThreadZeros,
    Relro,
    Data,
    WritableCode,
    Zeros,
    LargeZeros,
    LargeConstant,
    LargeData,
    NotLoaded,
}

/// An index into [`FAMILIES`], or past its end.
#[derive(Clone, Copy)]
pub struct Family(u8);

impl Family {
    #[inline]
    pub fn of(name: &[u8]) -> Family {
        let old_style = name.strip_prefix(b".gnu.linkonce.");
        let known = old_style.and_then(|rest| LINK_ONCE.iter().find(|row| rest.starts_with(row.0)));
        let name = known.map_or(name, |row| row.1);
        let has_name = |(family, ..): &(&[u8], &[u8], u8)| {
            name.get(1) == family.get(1)
                && matches!(name.get(family.len()), None | Some(b'.'))
                && name.starts_with(family)
        };
        Family(FAMILIES.iter().position(has_name).unwrap_or(FAMILIES.len()) as u8)
    }
}

/// The output section for an input section that no script places, and its place there.
pub fn usual_home<'a>(section: &Section<'a>, has_script: bool) -> (&'a [u8], u8) {
    let (name, family) = (section.name, FAMILIES.get(usize::from(section.family.0)));
    match name {
        b".dynbss" => (b".bss", 0),
        b"COMMON" => (b".bss", if has_script { MIDDLE } else { u8::MAX }),
        b"LARGE_COMMON" => (b".lbss", u8::MAX),
        b".tcommon" => (b".tbss", u8::MAX),
        _ if has_script => (name, MIDDLE),
        _ if section.kind == elf::SHT_INIT_ARRAY => (b".init_array", MIDDLE),
        _ if section.kind == elf::SHT_FINI_ARRAY => (b".fini_array", MIDDLE),
        _ => family.filter(|_| section.is_allocated()).map_or((name, MIDDLE), |row| (row.1, row.2)),
    }
}

/// The place of an array of constructors or destructors. Those with no number come last.
pub fn priority(name: &[u8]) -> u32 {
    let digits = name.rsplit(|&c| c == b'.').next().and_then(|digits| str::from_utf8(digits).ok());
    match digits.and_then(|digits| digits.parse::<u32>().ok()) {
        Some(number) if name.starts_with(b".ctors") || name.starts_with(b".dtors") => {
            65535u32.saturating_sub(number)
        }
        Some(number) => number,
        None => u32::MAX,
    }
}

impl OutputSection<'_> {
    pub(super) fn class(&self, options: &Options) -> Class {
        let has = |flag| self.flags.contains(flag);
        match self.kind {
            _ if !self.is_allocated() => Class::NotLoaded,
            _ if self.name == b".interp" => Class::Interpreter,
            elf::SHT_NOTE if !has(elf::SHF_WRITE) => Class::Note,
            elf::SHT_NOBITS if has(elf::SHF_TLS) => Class::ThreadZeros,
            _ if has(elf::SHF_TLS) => Class::ThreadData,
            _ if has(elf::SHF_EXECINSTR) && has(elf::SHF_WRITE) => Class::WritableCode,
            _ if has(elf::SHF_EXECINSTR) => Class::Code,
            elf::SHT_NOBITS if has(SHF_LARGE) => Class::LargeZeros,
            _ if has(SHF_LARGE) && has(elf::SHF_WRITE) => Class::LargeData,
            _ if has(SHF_LARGE) => Class::LargeConstant,
            elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY => Class::Relro,
            _ if has(elf::SHF_WRITE)
                && (RELRO.contains(&self.name) || self.name == b".got.plt" && options.bind_now) =>
            {
                Class::Relro
            }
            elf::SHT_NOBITS => Class::Zeros,
            _ if has(elf::SHF_WRITE) => Class::Data,
            elf::SHT_HASH
            | elf::SHT_GNU_HASH
            | elf::SHT_DYNSYM
            | elf::SHT_STRTAB
            | elf::SHT_RELA
            | elf::SHT_REL
            | elf::SHT_RELR
            | elf::SHT_GNU_VERSYM
            | elf::SHT_GNU_VERDEF
            | elf::SHT_GNU_VERNEED => Class::ForLoader,
            _ => Class::Constant,
        }
    }

    pub(super) fn is_relro(&self, options: &Options) -> bool {
        !options.no_relro && (Class::ThreadData..=Class::Relro).contains(&self.class(options))
    }

    /// Notes of one alignment stand together, so that one segment can hold them.
    pub(super) fn order_in_class(&self) -> u64 {
        let position = |name: &[u8]| ORDER.iter().position(|&known| known == name);
        match self.kind {
            elf::SHT_NOTE => u64::MAX - self.alignment,
            _ => position(self.name).or(position(b"*")).unwrap_or(0) as u64,
        }
    }
}
