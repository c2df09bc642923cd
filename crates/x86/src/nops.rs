//! Padding made of instructions that do nothing, as GNU as chooses them.

/// A family of no-ops, one of each length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nops {
    /// `lea`s in 16-bit code.
    Bits16,
    /// `lea`s, which any 32-bit processor has.
    Bits32,
    /// The `nop` with an operand, from the Pentium Pro on.
    Long,
}

const BITS_16: &[&[u8]] = &[&[0x90], &[0x66, 0x90], &[0x8D, 0x74, 0], &[0x8D, 0xB4, 0, 0]];

const BITS_32: &[&[u8]] = &[
    &[0x90],
    &[0x66, 0x90],
    &[0x8D, 0x76, 0],
    &[0x8D, 0x74, 0x26, 0],
    &[0x8D, 0x74, 0x26, 0, 0x90],
    &[0x8D, 0xB6, 0, 0, 0, 0],
    &[0x8D, 0xB4, 0x26, 0, 0, 0, 0],
];

const LONG: &[&[u8]] = &[
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x2E, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x66, 0x2E, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

impl Nops {
    /// The length of its longest no-op.
    pub fn longest(self) -> u8 {
        self.table().len() as u8
    }

    /// Padding in this family, with no instruction longer than `limit`, unless that is 0.
    pub fn fill(self, limit: u8) -> tenon_core::Fill {
        let write: fn(&mut [u8], u8) = match self {
            Nops::Bits16 => |padding, limit| Nops::Bits16.write(padding, limit),
            Nops::Bits32 => |padding, limit| Nops::Bits32.write(padding, limit),
            Nops::Long => |padding, limit| Nops::Long.write(padding, limit),
        };
        tenon_core::Fill::Code { write, limit }
    }

    fn table(self) -> &'static [&'static [u8]] {
        match self {
            Nops::Bits16 => BITS_16,
            Nops::Bits32 => BITS_32,
            Nops::Long => LONG,
        }
    }

    fn write(self, padding: &mut [u8], limit: u8) {
        let most_to_run = if self == Nops::Long { 7 } else { 2 };
        let is_long_way = padding.len() / self.table().len() > most_to_run;
        let jump = if is_long_way { self.jump_over(padding.len()) } else { Vec::new() };
        let (start, rest) = padding.split_at_mut(jump.len());
        start.copy_from_slice(&jump);
        let longest = match limit {
            0 => self.longest(),
            // Its five bytes are two instructions.
            5 if self == Nops::Bits32 => 4,
            _ => limit.min(self.longest()),
        };
        for chunk in rest.chunks_mut(longest.into()) {
            chunk.copy_from_slice(self.table()[chunk.len() - 1]);
        }
    }

    /// A jump to `length` bytes after its own start.
    fn jump_over(self, length: usize) -> Vec<u8> {
        if let Ok(distance) = i8::try_from(length - 2) {
            return vec![0xEB, distance as u8];
        }
        let opcode: &[u8] = if self == Nops::Bits16 { &[0x66, 0xE9] } else { &[0xE9] };
        [opcode, &((length - opcode.len() - 4) as u32).to_le_bytes()].concat()
    }
}
