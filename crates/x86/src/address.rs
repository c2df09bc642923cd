//! From a memory operand to the ModRM and SIB bytes and the size of the displacement.

use tenon_source::Diagnostic;

use crate::operand::as_signed;
use crate::{Class, Memory, Mode, Operator, Register, Value};

const SP: u8 = 4;
const BP: u8 = 5;

/// The r/m field for each base and index of a 16-bit address.
#[rustfmt::skip]
const PAIRS_16: [(u8, Option<u8>); 8] =
    [(3, Some(6)), (3, Some(7)), (5, Some(6)), (5, Some(7)), (6, None), (7, None), (5, None), (3, None)];

#[derive(Clone, Copy)]
pub(crate) struct Address {
    /// The mod and r/m fields.
    pub modrm: u8,
    pub sib: Option<u8>,
    /// The whole numbers of the registers, whose high bits go into a prefix.
    pub base: u8,
    pub index: u8,
    pub displacement: Value,
    /// Its size in bytes.
    pub width: u8,
    pub is_rip_relative: bool,
}

/// What the form and the source ask of an address.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    pub mode: Mode,
    pub address_size: u8,
    /// Whether only the low 32 bits of the address matter.
    pub wraps: bool,
    pub disp8_scale: u8,
    /// The size of displacement wished for, or 0.
    pub width: u8,
    pub needs_sib: bool,
}

impl Memory {
    /// The size in bytes of the address that its registers make, if it has any.
    #[inline]
    pub(crate) fn address_size(&self) -> Result<Option<u8>, Diagnostic> {
        let base = self.base.map(|base| match base.class {
            Class::Pointer => base.number,
            _ => base.general_size(),
        });
        let index = self.index.filter(|index| !index.is_vector()).map(|index| match index.class {
            Class::NoIndex => index.number,
            _ => index.general_size(),
        });
        match (base, index) {
            (Some(0 | 1), _) | (_, Some(0 | 1)) => {
                Err(bad("this register cannot be in an address"))
            }
            (Some(base), Some(index)) if base != index => {
                Err(bad("the base and the index differ in size"))
            }
            _ => Ok(base.or(index)),
        }
    }

    /// The segment that is used when none is named.
    #[inline]
    pub(crate) fn default_segment(&self) -> Register {
        let on_stack =
            |base: Register| base.class != Class::Pointer && matches!(base.number, SP | BP);
        Register::new(Class::Segment, if self.base.is_some_and(on_stack) { 2 } else { 3 })
    }
}

#[cold]
fn bad(why: &str) -> Diagnostic {
    Diagnostic::error(format!("not a valid address: {why}"))
}

#[inline]
pub(crate) fn encode(memory: &Memory, demands: Demands) -> Result<Address, Diagnostic> {
    let long = demands.address_size.min(4);
    if demands.width > 1 && demands.width != long {
        return Err(bad("it cannot have a displacement of the size asked for"));
    }
    let mut address = Address {
        modrm: 0,
        sib: None,
        base: 0,
        index: 0,
        displacement: displacement(memory.displacement, demands.address_size, demands.wraps)?,
        width: long,
        is_rip_relative: false,
    };
    let always_displaced = match demands.address_size {
        2 => address.place_16(memory)?,
        _ => address.place(memory, demands)?,
    };
    if memory.base.is_some() && !address.is_rip_relative {
        address.shorten(always_displaced, demands);
    }
    Ok(address)
}

#[inline]
pub(crate) fn displacement(value: Value, size: u8, wraps: bool) -> Result<Value, Diagnostic> {
    let Some(number) = value.as_constant() else { return Ok(value) };
    if wraps {
        let is_too_wide = size == 2 && number > 0xFFFF;
        return Ok(if is_too_wide {
            value
        } else {
            Value::constant(as_signed(number, size.min(4)))
        });
    }
    match i32::try_from(number) {
        Ok(_) => Ok(value),
        Err(_) => Err(bad(&format!("{number:#x} does not fit in a signed 32-bit displacement"))),
    }
}

impl Address {
    /// Places the registers, and says whether this base has no form without a displacement.
    #[inline]
    fn place(&mut self, memory: &Memory, demands: Demands) -> Result<bool, Diagnostic> {
        let index = match memory.index {
            Some(index) if index.class == Class::NoIndex => Some(SP),
            Some(index) if index.number == SP && !index.is_vector() => {
                return Err(bad("the stack pointer cannot be an index"));
            }
            index => index.map(|index| index.number),
        };
        if memory.base.is_some_and(|base| base.class == Class::Pointer) {
            (self.modrm, self.is_rip_relative) = (BP, true);
            return index.map_or(Ok(true), |_| Err(bad("the instruction pointer takes no index")));
        }
        // With no base, the number of BP stands for a displacement alone.
        self.base = memory.base.map_or(BP, |base| base.number);
        let needs_sib = index.is_some()
            || demands.needs_sib
            || self.base & 7 == SP
            || (memory.base.is_none() && demands.mode == Mode::Bits64);
        self.modrm = if needs_sib { SP } else { self.base & 7 };
        if needs_sib {
            self.index = index.unwrap_or(SP);
            let scale = memory.scale.trailing_zeros() as u8;
            self.sib = Some(scale << 6 | (self.index & 7) << 3 | self.base & 7);
        }
        Ok(self.base & 7 == BP)
    }

    fn place_16(&mut self, memory: &Memory) -> Result<bool, Diagnostic> {
        const ALONE: u8 = 6;
        if memory.is_absolute() {
            self.modrm = ALONE;
            return Ok(true);
        }
        let pair = (memory.base.map_or(0, |base| base.number), memory.index.map(|i| i.number));
        let is_plain = memory.scale == 1 && !memory.index.is_some_and(Register::is_vector);
        let rm = PAIRS_16.iter().position(|&known| known == pair).filter(|_| is_plain);
        self.modrm =
            rm.ok_or_else(|| bad("in 16 bits it is bx or bp, si or di, or one of each"))? as u8;
        Ok(self.modrm == ALONE)
    }

    /// Gives an address with a base its shortest displacement, and the mod field for that.
    #[inline]
    fn shorten(&mut self, always_displaced: bool, demands: Demands) {
        // This operator only marks the instruction for the linker.
        let is_mark = self.displacement.operator == Operator::TlsCall;
        let number = if is_mark { Some(0) } else { self.displacement.as_constant() };
        let scale = demands.disp8_scale.trailing_zeros();
        let short = number
            .filter(|number| number.trailing_zeros() >= scale && demands.width <= 1)
            .and_then(|number| i8::try_from(number >> scale).ok());
        match short {
            Some(0) if !always_displaced && demands.width == 0 => self.width = 0,
            Some(byte) => {
                (self.width, self.displacement) = (1, Value::constant(byte.into()));
                self.modrm |= 0x40;
            }
            None => self.modrm |= 0x80,
        }
    }
}
