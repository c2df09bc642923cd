//! Registers and memory as a user names them: `PC`, `RESULT`, `RAM[16]`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use tenon_source::{Diagnostic, grouped, nearest};

use crate::{Description, Machine, Notation, SourceMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(usize),
    /// By its index among the parts of registers.
    Part(usize),
    Memory(Cells),
}

/// Cells that are read as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cells {
    pub space: usize,
    pub address: u64,
    pub count: u32,
}

impl Cells {
    pub fn range(self) -> Range<u64> {
        self.address..self.address + u64::from(self.count)
    }

    /// Their addresses, from that of the most significant.
    fn downwards(self, machine: &Description) -> impl DoubleEndedIterator<Item = u64> + use<> {
        let (Range { start, end }, space) = (self.range(), &machine.spaces[self.space]);
        let is_reversed = space.is_little_endian;
        (start..end).map(move |at| if is_reversed { start + (end - 1 - at) } else { at })
    }
}

/// What a place holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Whole(number) => number.fmt(f),
            // Bits that were never meant as a real number would take hundreds of digits.
            Number::Real(number) if *number != 0.0 && !(1e-30..1e30).contains(&number.abs()) => {
                fmt::LowerExp::fmt(number, f)
            }
            Number::Real(number) => number.fmt(f),
        }
    }
}

impl Place {
    /// place = register | name | part | (space | unit) "[" address "]"
    pub fn parse(text: &str, machine: &Description, map: &SourceMap) -> Result<Place, Diagnostic> {
        let text = text.trim();
        let register = |same: fn(&str, &str) -> bool| {
            machine.registers.iter().position(|register| same(register.name, text))
        };
        if let Some(index) = register(|a, b| a == b) {
            return Ok(Place::Register(index));
        }
        if let Some(cells) = map.find(text.as_bytes()) {
            return in_memory(cells, machine);
        }
        if let Some(place) = find_register(text, machine) {
            return Ok(place);
        }
        let indexed = text.strip_suffix(']').and_then(|text| text.split_once('['));
        let ((space, count), index) = indexed
            .and_then(|(name, index)| Some((find_space(name.trim(), machine)?, index)))
            .ok_or_else(|| unknown_place(text, machine, map))?;
        // A negative address wraps, and so is refused as too large.
        let address = number_or_address(index.trim(), map)? as u64;
        in_memory(Cells { space, address, count }, machine)
    }

    /// It is an error where a sparse space has no memory.
    pub fn existing(self, machine: &dyn Machine) -> Result<Place, Diagnostic> {
        if let Place::Memory(cells) = self
            && let Some(address) = cells.range().find(|&at| !machine.has_memory(cells.space, at))
        {
            let address = machine.description().address(address);
            return Err(Diagnostic::error(format!("there is no memory at {address}")));
        }
        Ok(self)
    }

    pub fn value(self, machine: &dyn Machine) -> Number {
        self.meaning(self.read(machine), machine.description())
    }

    /// The number that these bits would be in this place.
    pub fn meaning(self, bits: u64, machine: &Description) -> Number {
        match self.form(machine) {
            (width, Notation::Signed) => {
                Number::Whole(((bits << (64 - width)) as i64 >> (64 - width)).into())
            }
            (_, Notation::Unsigned | Notation::Flags(_)) => Number::Whole(bits.into()),
            (_, Notation::Real { decode, .. }) => Number::Real(decode(bits)),
        }
    }

    /// What a register of flags says.
    pub fn in_words(self, machine: &dyn Machine) -> Option<String> {
        let description = machine.description();
        match (self, self.form(description)) {
            (_, (_, Notation::Flags(words))) => Some(words(self.read(machine)).to_owned()),
            (Place::Register(index), _) => {
                let bits = self.read(machine);
                let set = description.flags(index).filter(|flag| bits >> flag.shift & 1 == 1);
                let names: Vec<_> = set.map(|flag| flag.name).collect();
                (!names.is_empty()).then(|| names.join(" "))
            }
            _ => None,
        }
    }

    /// How many bits it has.
    pub fn width(self, machine: &Description) -> u32 {
        self.form(machine).0
    }

    /// Stores a number, or the address of a name.
    pub fn set(
        self,
        value: &str,
        machine: &mut dyn Machine,
        map: &SourceMap,
    ) -> Result<(), Diagnostic> {
        let value = value.trim();
        let bits = match self.form(machine.description()) {
            (_, Notation::Real { encode, .. }) => (value.parse().ok().and_then(encode))
                .ok_or_else(|| Diagnostic::error(format!("{value} is not a number that fits")))?,
            (width, notation) => fit(number_or_address(value, map)?, width, notation)?,
        };
        self.write(machine, bits);
        Ok(())
    }

    /// Its bits, zero-extended.
    pub fn read(self, machine: &dyn Machine) -> u64 {
        match self {
            Place::Register(index) => machine.register(index),
            Place::Part(index) => {
                let part = &machine.description().parts[index];
                machine.register(part.register) >> part.shift & mask(part.bits)
            }
            Place::Memory(cells @ Cells { space, .. }) => {
                let width = machine.description().spaces[space].cell_bits;
                cells
                    .downwards(machine.description())
                    .fold(0, |bits: u64, at| bits.unbounded_shl(width) | machine.read(space, at))
            }
        }
    }

    fn write(self, machine: &mut dyn Machine, mut bits: u64) {
        match self {
            Place::Register(index) => machine.set_register(index, bits),
            Place::Part(index) => {
                let part = &machine.description().parts[index];
                let others = machine.register(part.register) & !(mask(part.bits) << part.shift);
                machine.set_register(part.register, others | bits << part.shift);
            }
            Place::Memory(cells @ Cells { space, .. }) => {
                let width = machine.description().spaces[space].cell_bits;
                for at in cells.downwards(machine.description()).rev() {
                    machine.write(space, at, bits & mask(width));
                    bits = bits.unbounded_shr(width);
                }
            }
        }
    }

    /// How many bits the place has, and what they mean.
    fn form(self, machine: &Description) -> (u32, Notation) {
        match self {
            Place::Register(index) => {
                (machine.registers[index].bits, machine.registers[index].notation)
            }
            Place::Part(index) => (machine.parts[index].bits, machine.parts[index].notation),
            Place::Memory(Cells { space, count, .. }) => {
                let space = &machine.spaces[space];
                let width = space.cell_bits * count;
                // More than a word is what some register of that width loads.
                let wide = machine.registers.iter().find(|register| register.bits == width);
                let notation = match count.cmp(&space.word_cells) {
                    Ordering::Equal => space.notation,
                    _ if count > 1 && machine.units.iter().any(|unit| unit.1 == count) => {
                        space.notation
                    }
                    Ordering::Greater if let Some(register) = wide => register.notation,
                    _ => Notation::Unsigned,
                };
                (width, notation)
            }
        }
    }
}

/// A number as flags and commands take it: decimal, or hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let size = hexadecimal.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    Some(sign * i128::from(size.ok()?))
}

/// address = (number | name) [("+" | "-") number]
pub(crate) fn number_or_address(text: &str, map: &SourceMap) -> Result<i128, Diagnostic> {
    let (text, offset) = split_offset(text);
    let base = parse_number(text).or_else(|| Some(map.find(text.as_bytes())?.address.into()));
    base.map(|base| base + offset).ok_or_else(|| {
        Diagnostic::error(format!("`{text}` is not a number or a label"))
            .did_you_mean(nearest(text.as_bytes(), map.names()))
            .help("numbers are decimal, or hexadecimal after 0x")
    })
}

/// Takes the number off `LOOP+3` or `TOP-3`. Any other text has an offset of 0.
pub(crate) fn split_offset(text: &str) -> (&str, i128) {
    let split = |at: usize| {
        let (base, size) = (text[..at].trim_end(), parse_number(text[at + 1..].trim())?);
        (!base.is_empty()).then_some((base, if text[at..].starts_with('-') { -size } else { size }))
    };
    text.rfind(['+', '-']).and_then(split).unwrap_or((text, 0))
}

fn fit(value: i128, width: u32, notation: Notation) -> Result<u64, Diagnostic> {
    let lowest = if matches!(notation, Notation::Signed) { -1 << (width - 1) } else { 0 };
    if (lowest..=mask(width).into()).contains(&value) {
        return Ok(value as u64 & mask(width));
    }
    let [value, lowest, highest] = [value, lowest, mask(width).into()].map(grouped);
    Err(Diagnostic::error(format!("{value} does not fit: the place takes {lowest} to {highest}")))
}

fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// A register or a part of one, in any letter case.
pub(crate) fn find_register(name: &str, machine: &Description) -> Option<Place> {
    let is_it = |known: &str| known.eq_ignore_ascii_case(name);
    (machine.registers.iter().position(|register| is_it(register.name)).map(Place::Register))
        .or_else(|| machine.parts.iter().position(|part| is_it(part.name)).map(Place::Part))
}

/// The space that a name before brackets means, and how many of its cells.
pub(crate) fn find_space(name: &str, machine: &Description) -> Option<(usize, u32)> {
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
    match machine.spaces.iter().position(|space| space.names.iter().any(is_it)) {
        Some(space) => Some((space, machine.spaces[space].word_cells)),
        None => Some((machine.data_space(), machine.units.iter().find(|unit| is_it(&unit.0))?.1)),
    }
}

pub(crate) fn in_memory(cells: Cells, machine: &Description) -> Result<Place, Diagnostic> {
    let space = &machine.spaces[cells.space];
    let last = space.size - u64::from(cells.count);
    if cells.address > last {
        let (name, last) = (space.names[0], machine.address(last));
        return Err(Diagnostic::error(format!("{name} has addresses 0 to {last}")));
    }
    Ok(Place::Memory(cells))
}

fn unknown_place(text: &str, machine: &Description, map: &SourceMap) -> Diagnostic {
    let (base, _) = split_offset(text);
    if let Some(cells) = map.find(base.as_bytes()) {
        let space = machine.spaces[cells.space].names[0];
        return Diagnostic::error(format!("`{text}` is an address, not a place"))
            .help(format!("the word at it is {space}[{text}]"));
    }
    let registers: Vec<_> = machine.usual_registers().iter().map(|it| it.name).collect();
    let spaces = machine.spaces.iter().map(|space| space.names[0]);
    let spaces = spaces.chain(machine.units.iter().map(|unit| unit.0));
    let spaces: Vec<_> = spaces.map(|name| format!("{name}[n]")).collect();
    let (registers, spaces) = (registers.join(", "), spaces.join(", "));
    Diagnostic::error(format!("there is no place called `{text}`"))
        .did_you_mean(nearest(text.as_bytes(), map.names()))
        .help(format!("a place is a register ({registers}), a label, or memory ({spaces})"))
}
