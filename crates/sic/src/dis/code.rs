//! Tells instructions from data.
//!
//! What control can reach from the entry point is code. So is any other stretch that reads as
//! instructions up to a jump or a return, and that no instruction uses as data. A wrong guess costs
//! only clarity: the bytes come out the same.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::memory::Memory;
use crate::table::{self, Action, Instruction, Shape, condition, flag, register};

#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub instruction: &'static Instruction,
    pub length: u64,
    pub operand: Operand,
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    /// Format 1 or 2, with the second byte if there is one.
    Halves(u8),
    Memory {
        /// The `n` and `i` bits.
        access: u8,
        is_indexed: bool,
        target: Address,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Address {
    Small(i64),
    /// The address that a displacement from PC leads to.
    Near(i64),
    FromBase(i64),
    /// A whole address, in so many bits from the instruction's second byte.
    Whole(i64, u8),
}

#[derive(Default)]
pub(super) struct Code {
    pub instructions: BTreeMap<u64, Decoded>,
    /// Where instructions load from or store to, and whether a byte at a time.
    pub data: BTreeMap<u64, bool>,
    /// The start of each word that the loader changes as a whole.
    pub words: BTreeSet<u64>,
}

impl Code {
    pub fn find(memory: &Memory) -> Code {
        let mut code = Code::default();
        for (&(address, bits), field) in &memory.fields {
            if bits == 24 && field.is_expressible() && code.is_free(address, 3) {
                code.words.insert(address);
            }
        }
        memory.section.sic.entry.into_iter().for_each(|entry| code.follow(memory, entry));
        for (&start, run) in &memory.bytes {
            let mut address = start;
            while address < start + run.len() as u64 {
                address = match code.statement_in(address..address + 1) {
                    Some(known) => known.end,
                    None => code.try_stretch(memory, address),
                };
            }
        }
        // A relocated address field must be an instruction's, or no statement would give it.
        for &(address, bits) in memory.fields.keys() {
            let Some(start) = address.checked_sub(1) else { continue };
            if let Some(decoded) = code.decode_free(memory, start)
                && let Operand::Memory { target: Address::Whole(_, width), .. } = decoded.operand
                && width == bits
            {
                code.instructions.insert(start, decoded);
            }
        }
        code
    }

    pub fn uses_float(&self) -> bool {
        self.instructions.values().any(|Decoded { instruction, operand, .. }| {
            let names_f = match (instruction.shape, *operand) {
                (Shape::TwoRegisters, Operand::Halves(byte)) if byte & 15 == register::F => true,
                (shape, Operand::Halves(byte)) => {
                    shape != Shape::Number && byte >> 4 == register::F
                }
                _ => false,
            };
            names_f || instruction.action.uses_float()
        })
    }

    /// The start of the instruction or relocated word that `address` lies in.
    pub fn statement_at(&self, address: u64) -> Option<u64> {
        self.statement_in(address..address + 1).map(|statement| statement.start)
    }

    /// The extent of an instruction or relocated word that has some of these addresses.
    fn statement_in(&self, Range { start, end }: Range<u64>) -> Option<Range<u64>> {
        let instruction = self.instructions.range(..end).next_back();
        let instruction = instruction.map(|(&at, it)| at..at + it.length);
        let word = || self.words.range(start.saturating_sub(2)..end).next().map(|&at| at..at + 3);
        instruction.filter(|instruction| start < instruction.end).or_else(word)
    }

    fn is_free(&self, address: u64, length: u64) -> bool {
        self.statement_in(address..address + length).is_none()
    }

    /// The instruction at `address`, unless it would cover a statement or part of a relocated field.
    fn decode_free(&self, memory: &Memory, address: u64) -> Option<Decoded> {
        let decoded = decode(memory.from(address), address)?;
        let mut fields =
            memory.fields.range((address.saturating_sub(2), 0)..(address + decoded.length, 0));
        let is_in_the_way = |&(start, bits): &(u64, u8)| {
            let is_own = matches!(decoded.operand, Operand::Memory { target: Address::Whole(_, width), .. }
                if (start, bits) == (address + 1, width));
            bits >= 16 && !is_own && start + u64::from(bits.div_ceil(8)) > address
        };
        let is_clear = !fields.any(|(place, _)| is_in_the_way(place));
        (is_clear && self.is_free(address, decoded.length)).then_some(decoded)
    }

    fn follow(&mut self, memory: &Memory, entry: u64) {
        let mut starts = vec![entry];
        while let Some(address) = starts.pop() {
            let Some(decoded) = self.decode_free(memory, address) else { continue };
            self.instructions.insert(address, decoded);
            if let Some((access, target)) = local_target(memory, address, &decoded) {
                let action = decoded.instruction.action;
                match (action, access) {
                    (_, flag::IMMEDIATE) => {}
                    (Action::Jump(_) | Action::Call, 0 | flag::SIMPLE) => starts.push(target),
                    _ => {
                        let is_byte = action.reads_one_byte() || action == Action::StoreByte;
                        self.data.insert(target, is_byte && access != flag::INDIRECT);
                    }
                }
            }
            starts.extend((!ends_stretch(&decoded)).then_some(address + decoded.length));
        }
    }

    /// Takes the stretch at `start` for code if it looks like it. Gives the address to try next.
    fn try_stretch(&mut self, memory: &Memory, start: u64) -> u64 {
        let mut address = start;
        while let Some(decoded) = self.decode_free(memory, address) {
            // Small numbers read as plain SIC's LDA, and no code loads from nowhere.
            let is_number = memory.from(address)[0] == 0
                && local_target(memory, address, &decoded).is_none()
                && memory.field(address + 1, 16).is_none();
            if is_number || self.data.contains_key(&address) {
                break;
            }
            address += decoded.length;
            if ends_stretch(&decoded) || self.instructions.contains_key(&address) {
                self.follow(memory, start);
                return address;
            }
        }
        address + 1
    }
}

fn ends_stretch(decoded: &Decoded) -> bool {
    matches!(decoded.instruction.action, Action::Jump(condition::ALWAYS) | Action::Return)
}

/// The `n` and `i` bits, and the address in this section that the instruction names, if it does.
pub(super) fn local_target(memory: &Memory, address: u64, decoded: &Decoded) -> Option<(u8, u64)> {
    let (Operand::Memory { access, target, .. }, Shape::Memory) =
        (decoded.operand, decoded.instruction.shape)
    else {
        return None;
    };
    let target = match target {
        Address::Near(target) => target,
        Address::Whole(target, bits) => {
            // In a section that is never moved, an address needs no relocation.
            let is_fixed = memory.section.origin != 0 || memory.fields.is_empty();
            let loads_base = decoded.instruction.action == Action::Load(register::B);
            let is_address = match memory.field(address + 1, bits) {
                Some(field) => field.own == 1 && field.imports.is_empty(),
                None => is_fixed && (access != flag::IMMEDIATE || loads_base),
            };
            is_address.then_some(target)?
        }
        Address::Small(_) | Address::FromBase(_) => return None,
    };
    memory.contains(target).then_some((access, target as u64))
}

/// The instruction that `bytes` start with, if some statement gives exactly these bytes.
fn decode(bytes: &[u8], address: u64) -> Option<Decoded> {
    let instruction = table::decode(*bytes.first()?)?;
    let (length, operand) = match (instruction.shape, bytes) {
        (Shape::Bare, _) => (1, Operand::Halves(0)),
        (Shape::Memory | Shape::NoMemory, _) => memory_operand(instruction, bytes, address)?,
        (shape, &[_, halves, ..]) => {
            let (first, second) = (halves >> 4, halves & 15);
            let is_sound = match shape {
                Shape::TwoRegisters => register::exists(first) && register::exists(second),
                Shape::Shift => register::exists(first),
                Shape::Number => second == 0,
                _ => register::exists(first) && second == 0,
            };
            is_sound.then_some((2, Operand::Halves(halves)))?
        }
        _ => return None,
    };
    Some(Decoded { instruction, length, operand })
}

fn memory_operand(instruction: &Instruction, bytes: &[u8], address: u64) -> Option<(u64, Operand)> {
    let &[first, flags, third, ..] = bytes else { return None };
    let (access, is_indexed) = (first & flag::SIMPLE, flags & flag::INDEXED != 0);
    let field = i64::from(u16::from_be_bytes([flags, third]));
    let short = field & 0xFFF;
    let (length, target) = match flags & (flag::BASE | flag::PC | flag::EXTENDED) {
        _ if access == 0 && instruction.model == crate::Model::Xe => return None,
        _ if access == 0 => (3, Address::Whole(field & 0x7FFF, 16)),
        _ if is_indexed && access != flag::SIMPLE => return None,
        0 => (3, Address::Small(short)),
        flag::PC => (3, Address::Near(address as i64 + 3 + (short << 52 >> 52))),
        flag::BASE => (3, Address::FromBase(short)),
        flag::EXTENDED => (4, Address::Whole(short << 8 | i64::from(*bytes.get(3)?), 20)),
        _ => return None,
    };
    let is_bare = !is_indexed
        && matches!(access, 0 | flag::SIMPLE)
        && matches!(target, Address::Small(0) | Address::Whole(0, _));
    (is_bare || instruction.shape == Shape::Memory)
        .then_some((length, Operand::Memory { access, is_indexed, target }))
}
