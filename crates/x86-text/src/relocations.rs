//! What each type of ELF relocation means in source.

use foldhash::HashMap;
use object::elf::{EM_386, EM_X86_64, RelocationType, machine_names};
use tenon_core::{Field, Range};
use tenon_object::{Architecture, Relocation, RelocationKind};
use tenon_x86::{Operator, Tag};

#[derive(Clone, Copy)]
pub(crate) struct Meaning {
    pub operator: Operator,
    /// In bytes.
    pub width: usize,
    pub is_relative: bool,
}

pub(crate) struct Types {
    architecture: Architecture,
    meanings: HashMap<u32, Meaning>,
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
                        meanings.extend(tag.elf_type(field, architecture).map(|t| (t, meaning)));
                    }
                }
            }
        }
        Types { architecture, meanings }
    }

    /// `None` for a type that only `.reloc` can make.
    pub fn meaning(&self, relocation: &Relocation) -> Option<Meaning> {
        self.meanings.get(&number(relocation)).copied()
    }

    pub fn name(&self, relocation: &Relocation) -> String {
        let machine = if self.architecture == Architecture::X86 { EM_386 } else { EM_X86_64 };
        let name = machine_names(machine).r.name(RelocationType(number(relocation)));
        name.map_or_else(|| number(relocation).to_string(), str::to_owned)
    }

    /// On i386 the addend stands in the field.
    pub fn addend(&self, relocation: &Relocation, field: &[u8]) -> i64 {
        if self.architecture == Architecture::X86 {
            crate::signed(field)
        } else {
            relocation.addend
        }
    }
}

fn number(relocation: &Relocation) -> u32 {
    match relocation.kind {
        RelocationKind::Elf(r_type) => r_type,
        RelocationKind::Field { .. } => unreachable!("an x86 module has only ELF's relocations"),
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
