//! What each type of relocation means in source.

use foldhash::HashMap;
use object::elf::{EM_386, EM_X86_64, RelocationType, machine_names};
use object::macho::{
    X86_64_RELOC_BRANCH, X86_64_RELOC_GOT, X86_64_RELOC_GOT_LOAD, X86_64_RELOC_SIGNED,
    X86_64_RELOC_TLV, X86_64_RELOC_UNSIGNED,
};
use object::pe::{
    IMAGE_REL_AMD64_ADDR32, IMAGE_REL_AMD64_ADDR32NB, IMAGE_REL_AMD64_ADDR64,
    IMAGE_REL_AMD64_REL32, IMAGE_REL_I386_DIR32, IMAGE_REL_I386_REL32,
};
use tenon_core::{Field, Range};
use tenon_object::RelocationKind::{Coff, Elf, MachO};
use tenon_object::{Architecture, Relocation, RelocationKind};
use tenon_x86::{Operator, Tag};

#[derive(Clone, Copy)]
pub(crate) struct Meaning {
    pub operator: Operator,
    /// In bytes.
    pub width: usize,
    pub is_relative: bool,
}

/// The types of COFF and Mach-O, with their widths and whether they are relative.
#[rustfmt::skip]
const OTHERS: &[(RelocationKind, &str, Operator, usize, bool)] = &[
    (Coff(IMAGE_REL_I386_DIR32.0), "IMAGE_REL_I386_DIR32", Operator::None, 4, false),
    (Coff(IMAGE_REL_I386_REL32.0), "IMAGE_REL_I386_REL32", Operator::None, 4, true),
    (Coff(IMAGE_REL_AMD64_ADDR64.0), "IMAGE_REL_AMD64_ADDR64", Operator::None, 8, false),
    (Coff(IMAGE_REL_AMD64_ADDR32.0), "IMAGE_REL_AMD64_ADDR32", Operator::None, 4, false),
    (Coff(IMAGE_REL_AMD64_ADDR32NB.0), "IMAGE_REL_AMD64_ADDR32NB", Operator::None, 4, false),
    (Coff(IMAGE_REL_AMD64_REL32.0), "IMAGE_REL_AMD64_REL32", Operator::None, 4, true),
    (MachO(X86_64_RELOC_UNSIGNED.0), "X86_64_RELOC_UNSIGNED", Operator::None, 8, false),
    (MachO(X86_64_RELOC_SIGNED.0), "X86_64_RELOC_SIGNED", Operator::None, 4, true),
    (MachO(X86_64_RELOC_BRANCH.0), "X86_64_RELOC_BRANCH", Operator::None, 4, true),
    (MachO(X86_64_RELOC_GOT_LOAD.0), "X86_64_RELOC_GOT_LOAD", Operator::GotPcRel, 4, true),
    (MachO(X86_64_RELOC_GOT.0), "X86_64_RELOC_GOT", Operator::GotPcRel, 4, true),
    (MachO(X86_64_RELOC_TLV.0), "X86_64_RELOC_TLV", Operator::GotTpOff, 4, true),
];

pub(crate) struct Types {
    architecture: Architecture,
    meanings: HashMap<RelocationKind, Meaning>,
}

impl Types {
    /// Inverts the assembler's own choice of types.
    pub fn new(architecture: Architecture) -> Types {
        let mut meanings = HashMap::default();
        for operator in Operator::all() {
            let widths: &[u8] = if operator == Operator::TlsCall { &[0] } else { &[8, 16, 32, 64] };
            for &bits in widths {
                let [either, signed] =
                    [Range::Either, Range::Signed].map(|r| Field::little(bits, r));
                for field in [either, signed, signed.relative()] {
                    let is_relative = field.pc_relative || operator.is_pc_relative(architecture);
                    let meaning = Meaning { operator, width: field.bytes(), is_relative };
                    for (relaxable, has_rex) in [(false, false), (true, false), (true, true)] {
                        let tag = Tag { relaxable, has_rex, ..Tag::of(operator) };
                        meanings
                            .extend(tag.elf_type(field, architecture).map(|t| (Elf(t), meaning)));
                    }
                }
            }
        }
        for &(kind, _, operator, width, is_relative) in OTHERS {
            meanings.insert(kind, Meaning { operator, width, is_relative });
        }
        Types { architecture, meanings }
    }

    /// `None` for a type that only `.reloc` can make.
    pub fn meaning(&self, relocation: &Relocation) -> Option<Meaning> {
        self.meanings.get(&relocation.kind).copied()
    }

    pub fn name(&self, relocation: &Relocation) -> String {
        let Elf(number) = relocation.kind else {
            return OTHERS
                .iter()
                .find(|row| row.0 == relocation.kind)
                .map_or("", |row| row.1)
                .into();
        };
        let machine = if self.architecture == Architecture::X86 { EM_386 } else { EM_X86_64 };
        let name = machine_names(machine).r.name(RelocationType(number));
        name.map_or_else(|| number.to_string(), str::to_owned)
    }

    /// In ELF for i386 the addend stands in the field.
    pub fn addend(&self, relocation: &Relocation, field: &[u8]) -> i64 {
        if self.architecture == Architecture::X86 && matches!(relocation.kind, Elf(_)) {
            crate::signed(field)
        } else {
            relocation.addend
        }
    }
}

/// A section's relocations in the order of their addresses.
pub(crate) struct ByAddress(Vec<Relocation>);

impl ByAddress {
    pub fn new(relocations: &[Relocation]) -> ByAddress {
        let mut sorted = relocations.to_vec();
        sorted.sort_by_key(|relocation| relocation.address);
        ByAddress(sorted)
    }

    pub fn within(&self, range: std::ops::Range<usize>) -> &[Relocation] {
        let before = |end: usize| self.0.partition_point(|r| r.address < end as u64);
        &self.0[before(range.start)..before(range.end)]
    }
}
