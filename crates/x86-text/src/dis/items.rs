//! Divides each section into instructions, relocated fields and plain data.

use std::ops::Range;
use std::rc::Rc;

use object::elf::SHF_EXECINSTR;
use tenon_object::{Home, Module, Relocation, SymbolKind, Target};
use tenon_x86::Operator;

use super::spelling::{Speller, Spelling};
use crate::relocations::{ByAddress, Meaning, Types};
use crate::{Decoded, decode, signed};

/// So many zeros in code are taken for data.
const ZERO_RUN: usize = 8;

/// The items of one section, end to end.
pub(super) struct Part {
    pub items: Vec<Item>,
    pub relocations: ByAddress,
}

pub(super) struct Item {
    pub range: Range<usize>,
    pub kind: Kind,
    pub holes: Vec<Hole>,
    /// Whether it is written as `.byte`, with what it means in a comment.
    pub is_bytes: bool,
}

pub(super) enum Kind {
    Instruction {
        spelling: Rc<Spelling>,
        /// Whether it must be told to stay long, though its target is within a short jump's reach.
        is_held_long: bool,
    },
    /// Data that is one hole.
    Field,
    Data,
}

/// A number that is written as an address.
pub(super) struct Hole {
    /// Where it lies, from the start of its item.
    pub range: Range<usize>,
    pub role: Role,
    pub target: Target,
    /// How far past the target the address is.
    pub offset: i64,
    pub operator: Operator,
    pub is_relative: bool,
    /// The relocation that it stands for, unless the assembler works the number out.
    pub relocation: Option<Relocation>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Displacement,
    Immediate,
    Branch,
    /// A field of data. A relative one counts from itself, or from the start of its table.
    Field {
        table: Option<usize>,
    },
}

impl Item {
    fn new(range: Range<usize>, kind: Kind, holes: Vec<Hole>) -> Item {
        let is_bytes = matches!(&kind, Kind::Instruction { spelling, .. } if !spelling.is_exact);
        Item { range, kind, holes, is_bytes }
    }

    /// Takes a step towards a way of writing it that cannot go wrong.
    pub fn simplify(&mut self) {
        let is_long_jump = |hole: &Hole| hole.role == Role::Branch && hole.range.len() > 1;
        match &mut self.kind {
            Kind::Instruction { is_held_long: is_held @ false, .. }
                if self.holes.iter().any(is_long_jump) =>
            {
                *is_held = true
            }
            _ => self.is_bytes = true,
        }
    }
}

pub(super) fn divide(module: &Module, types: &Types, speller: &mut Speller) -> Vec<Part> {
    // Where symbols stand, and whether each begins data. No item may lie across one.
    let mut borders = vec![vec![(0, false)]; module.sections.len()];
    for symbol in &module.symbols {
        if let Home::Section(index) = symbol.home {
            let is_object = symbol.attributes.kind == SymbolKind::Object;
            let borders = &mut borders[index as usize];
            borders.push((symbol.value, is_object));
            borders.extend(is_object.then_some((symbol.value.saturating_add(symbol.size), false)));
        }
    }
    let mut parts = Vec::new();
    for ((section, mut borders), index) in module.sections.iter().zip(borders).zip(0..) {
        let relocations = ByAddress::new(&section.relocations);
        let mut divider =
            Divider { data: &section.data, index, relocations, types, items: Vec::new() };
        borders.retain(|border| border.0 < section.size);
        borders.push((section.size, false));
        borders.sort_unstable();
        let is_code = section.elf.sh_flags & SHF_EXECINSTR.0 != 0 && !section.data.is_empty();
        for pair in borders.windows(2) {
            let range = pair[0].0 as usize..pair[1].0 as usize;
            if is_code && !pair[0].1 { divider.code(range, speller) } else { divider.data(range) }
        }
        parts.push(Part { items: divider.items, relocations: divider.relocations });
    }
    parts
}

struct Divider<'a> {
    data: &'a [u8],
    index: u32,
    relocations: ByAddress,
    types: &'a Types,
    items: Vec<Item>,
}

impl Divider<'_> {
    fn code(&mut self, Range { start: mut at, end }: Range<usize>, speller: &mut Speller) {
        while at < end {
            let rest = &self.data[at..end];
            let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
            let is_data = zeros >= ZERO_RUN || self.field(at, end).is_some();
            let Some(decoded) = decode(rest, speller.mode).filter(|_| !is_data) else {
                let length = self.field(at, end).map_or(0, |field| field.range.len()).max(zeros);
                self.data(at..at + length.max(1));
                at += length.max(1);
                continue;
            };
            let range = at..at + decoded.instruction.len();
            let holes = self.holes(&decoded, range.clone());
            let spelling = speller.spell(&decoded, &self.data[range.clone()], &holes);
            at = range.end;
            let kind = Kind::Instruction { spelling, is_held_long: false };
            self.items.push(Item::new(range, kind, holes));
        }
    }

    fn data(&mut self, Range { start: mut at, end }: Range<usize>) {
        let places: Vec<_> = self.relocations.within(at..end).iter().map(|r| r.address).collect();
        for place in places.into_iter().map(|place| place as usize) {
            if let Some(hole) = self.field(place, end).filter(|_| place >= at) {
                self.plain(at..place);
                at = place + hole.range.len();
                self.items.push(Item::new(place..at, Kind::Field, vec![hole]));
            }
        }
        self.plain(at..end);
    }

    fn plain(&mut self, range: Range<usize>) {
        match self.items.last_mut() {
            _ if range.is_empty() => {}
            Some(last @ Item { kind: Kind::Data, .. }) => last.range.end = range.end,
            _ => self.items.push(Item::new(range, Kind::Data, Vec::new())),
        }
    }

    /// The relocated field of data at `at`, if one starts there and ends by `end`.
    fn field(&self, at: usize, end: usize) -> Option<Hole> {
        let width = self.relocation_at(at)?.1.width;
        let fits = width > 0 && at + width <= end.min(self.data.len());
        fits.then(|| self.relocated(at, 0..width, Role::Field { table: None }, 0))?
    }

    fn holes(&self, decoded: &Decoded, Range { start, end }: Range<usize>) -> Vec<Hole> {
        let Decoded { instruction, offsets } = decoded;
        let is_branch = decoded.is_relative_branch();
        let displacement = (offsets.displacement_offset(), offsets.displacement_size());
        let immediate = (offsets.immediate_offset(), offsets.immediate_size());
        let fields = [
            (displacement, Role::Displacement, instruction.is_ip_rel_memory_operand()),
            (immediate, if is_branch { Role::Branch } else { Role::Immediate }, is_branch),
        ];
        let hole = |((at, width), role, counts_from_end): ((usize, usize), Role, bool)| {
            if width == 0 && role != Role::Displacement {
                return None;
            }
            let lead = if counts_from_end { (end - start - at) as i64 } else { 0 };
            let is_plain = self.relocations.within(start + at..start + at + width).is_empty();
            self.relocated(start, at..at + width, role, lead).or_else(|| {
                (counts_from_end && is_plain).then(|| Hole {
                    range: at..at + width,
                    role,
                    target: Target::Section(self.index),
                    offset: end as i64 + signed(&self.data[start + at..][..width]),
                    operator: Operator::None,
                    is_relative: true,
                    relocation: None,
                })
            })
        };
        fields.into_iter().filter_map(hole).collect()
    }

    /// The hole that a relocation makes of these bytes of the item at `start`. The processor counts
    /// from `lead` bytes after their own start.
    fn relocated(&self, start: usize, range: Range<usize>, role: Role, lead: i64) -> Option<Hole> {
        let (relocation, meaning) = self.relocation_at(start + range.start)?;
        let Meaning { operator, width, is_relative } = meaning;
        if width != range.len() {
            return None;
        }
        let addend = self.types.addend(&relocation, &self.data[start..][range.clone()]);
        // The GOT's address counts from the start of the instruction that names it.
        let lead =
            if operator == Operator::GotPc && lead == 0 { -(range.start as i64) } else { lead };
        let (target, offset) = (relocation.target, addend.wrapping_add(lead));
        let relocation = Some(relocation);
        Some(Hole { range, role, target, offset, operator, is_relative, relocation })
    }

    fn relocation_at(&self, at: usize) -> Option<(Relocation, Meaning)> {
        let known = |relocation: &Relocation| Some((*relocation, self.types.meaning(relocation)?));
        self.relocations.within(at..at + 1).iter().find_map(known)
    }
}
