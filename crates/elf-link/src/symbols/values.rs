//! What a symbol stands for: its marks, its address and its entry in a symbol table.

use object::elf;
use object::write::elf::Sym;
use rayon::prelude::*;

use super::{Definition, Marks, Symbol, SymbolId};
use crate::input::{ElfSymbol, Object, SymbolFields};
use crate::{Link, NONE};

/// A symbol of either kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Global(SymbolId),
    /// The index of an object, and that of the symbol in its table.
    Local(u32, u32),
}

#[inline]
pub(super) fn marks_of(entry: &ElfSymbol) -> Marks {
    let kind = match entry.st_type() {
        elf::STT_FUNC => Marks::FUNCTION,
        elf::STT_GNU_IFUNC => Marks::FUNCTION | Marks::IFUNC,
        elf::STT_TLS => Marks::TLS,
        elf::STT_OBJECT => Marks::VARIABLE,
        _ => Marks::empty(),
    };
    if matches!(entry.section(), elf::SHN_ABS | elf::SHN_UNDEF) {
        kind | Marks::ABSOLUTE
    } else {
        kind
    }
}

/// Fixes the address of every global symbol. Needs the layout.
pub fn assign_addresses(link: &mut Link) {
    let mut symbols = std::mem::take(&mut link.symbols.all);
    symbols.par_iter_mut().with_min_len(4096).for_each(|symbol| {
        match link.stand_in_address(symbol.slots).or_else(|| link.defined_address(symbol)) {
            Some(address) => symbol.address = address,
            None => *symbol.marks.get_mut() |= Marks::DISCARDED.bits(),
        }
    });
    link.symbols.all = symbols;
}

impl<'a> Link<'a> {
    /// What the symbol `index` of an object means, if the object has so many.
    #[inline(always)]
    pub fn subject(&self, file: u32, object: &Object, index: u32) -> Option<(Subject, Marks)> {
        match object.global(index) {
            Some(id) => Some((Subject::Global(id), self.symbols[id].marks())),
            None => {
                Some((Subject::Local(file, index), marks_of(object.symbols.get(index as usize)?)))
            }
        }
    }

    pub fn marks(&self, subject: Subject) -> Marks {
        match subject {
            Subject::Global(id) => self.symbols[id].marks(),
            Subject::Local(file, index) => {
                marks_of(&self.objects[file as usize].symbols[index as usize])
            }
        }
    }

    pub fn name(&self, subject: Subject) -> &'a [u8] {
        match subject {
            Subject::Global(id) => self.symbols[id].name,
            Subject::Local(file, index) => self.objects[file as usize].symbol_name(index),
        }
    }

    pub fn is_defined_here(&self, id: SymbolId) -> bool {
        matches!(self.symbols[id].definition(), Definition::Object(..) | Definition::Computed(_))
    }

    /// The address that a reference to `subject` plus `addend` yields, unless it is discarded.
    #[inline(always)]
    pub fn address(&self, subject: Subject, addend: i64) -> Option<u64> {
        match subject {
            Subject::Global(id) => {
                let symbol = &self.symbols[id];
                (!symbol.marks().contains(Marks::DISCARDED))
                    .then(|| symbol.address.wrapping_add_signed(addend))
            }
            Subject::Local(file, index) => {
                self.local_address(file, &self.objects[file as usize], index, addend)
            }
        }
    }

    #[inline(always)]
    pub fn local_address(
        &self,
        file: u32,
        object: &Object,
        index: u32,
        addend: i64,
    ) -> Option<u64> {
        let entry = object.symbols.get(index as usize)?;
        let Some(section) = object.sections().get(object.section_index(index, entry) as usize)
        else {
            return marks_of(entry)
                .contains(Marks::ABSOLUTE)
                .then(|| entry.value().wrapping_add_signed(addend));
        };
        // Against a section, the addend says which of its merged strings is meant.
        match entry.st_type() {
            elf::STT_SECTION => self.address_in(section, entry.value().wrapping_add_signed(addend)),
            elf::STT_GNU_IFUNC if let Some(row) = self.tables.row_of_local(file, index) => {
                self.stand_in_address(row).map(|address| address.wrapping_add_signed(addend))
            }
            _ => self
                .address_in(section, entry.value())
                .map(|address| address.wrapping_add_signed(addend)),
        }
    }

    /// Where a symbol's own definition lies, whatever stands in for it.
    pub fn defined_address(&self, symbol: &Symbol) -> Option<u64> {
        match symbol.definition() {
            Definition::Object(file, index) => Some(self.locate(file, index, symbol.section)?.1),
            Definition::Computed(index) => Some(self.computed[index as usize].value.number),
            Definition::Library(..) | Definition::None => Some(0),
        }
    }

    /// The output section and the address of an object's symbol, which lies in `section`.
    #[inline]
    pub fn locate(&self, file: u32, index: u32, section: u32) -> Option<(u32, u64)> {
        let object = &self.objects[file as usize];
        let entry = &object.symbols[index as usize];
        let Some(section) = object.sections().get(section as usize) else {
            return (entry.section() == elf::SHN_ABS).then(|| (NONE, entry.value()));
        };
        Some((
            section.output,
            self.address_in(section, if entry.is_common() { 0 } else { entry.value() })?,
        ))
    }

    /// A symbol's entry in the output's symbol table, but for its name.
    pub fn describe(&self, subject: Subject) -> Sym {
        let (definition, marks, section) = match subject {
            Subject::Global(id) => {
                (self.symbols[id].definition(), self.symbols[id].marks(), self.symbols[id].section)
            }
            Subject::Local(file, index) => {
                let object = &self.objects[file as usize];
                let section = object.section_index(index, &object.symbols[index as usize]);
                (Definition::Object(file, index), Marks::empty(), section)
            }
        };
        let mut entry = match definition {
            Definition::Object(file, index) => {
                let (object, place) =
                    (&self.objects[file as usize], self.locate(file, index, section));
                let own = &object.symbols[index as usize];
                let mut entry =
                    self.entry_at(own.st_bind(), own.st_type(), place.unwrap_or((NONE, 0)));
                // Only a global symbol that is common has a section made for it.
                let common = object.sections().get(section as usize).filter(|_| own.is_common());
                entry.st_size = common.map_or(own.size(), |section| section.size);
                entry
            }
            Definition::Computed(index) => {
                let value = self.computed[index as usize].value;
                let output = value.output().filter(|_| !marks.contains(Marks::ABSOLUTE));
                self.entry_at(
                    elf::STB_GLOBAL,
                    kind_of(marks),
                    (output.unwrap_or(NONE), value.number),
                )
            }
            Definition::Library(..) | Definition::None => self.describe_import(subject, marks),
        };
        entry.st_other = entry.st_other.with_visibility(marks.visibility());
        entry
    }

    fn describe_import(&self, subject: Subject, marks: Marks) -> Sym {
        let binding = if marks.contains(Marks::STRONGLY_REFERENCED) {
            elf::STB_GLOBAL
        } else {
            elf::STB_WEAK
        };
        let address = self.address(subject, 0).unwrap_or(0);
        let mut entry = self.entry_at(binding, kind_of(marks), (NONE, 0));
        (entry.st_shndx, entry.st_value) = (elf::SHN_UNDEF, address);
        let Subject::Global(id) = subject else { return entry };
        let Definition::Library(file, index) = self.symbols[id].definition() else { return entry };
        let original = &self.libraries[file as usize].symbols[index as usize];
        if let Some((table, _)) = self.slots(subject).copy {
            entry = self.entry_at(
                original.st_bind(),
                original.st_type(),
                (self.table(table).output, address),
            );
            entry.st_size = original.size();
        }
        entry
    }

    pub fn entry_at(
        &self,
        binding: elf::SymbolBind,
        kind: elf::SymbolType,
        (output, address): (u32, u64),
    ) -> Sym {
        let kind = if kind == elf::STT_COMMON { elf::STT_OBJECT } else { kind };
        Sym {
            section: self
                .outputs
                .get(output as usize)
                .map(|output| output.symbol_index)
                .filter(|&index| index != 0),
            st_name: 0,
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SHN_ABS,
            st_value: if kind == elf::STT_TLS {
                address.wrapping_sub(self.layout.tls_start)
            } else {
                address
            },
            st_size: 0,
        }
    }
}

fn kind_of(marks: Marks) -> elf::SymbolType {
    match marks {
        _ if marks.contains(Marks::FUNCTION) => elf::STT_FUNC,
        _ if marks.contains(Marks::TLS) => elf::STT_TLS,
        _ if marks.contains(Marks::VARIABLE) => elf::STT_OBJECT,
        _ => elf::STT_NOTYPE,
    }
}
