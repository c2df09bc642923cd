//! A machine's parts, as data.

use crate::Screen;

#[derive(Debug)]
pub struct Description {
    pub registers: &'static [Register],
    /// The first holds the code.
    pub spaces: &'static [Space],
    /// The first is the one that a picture is taken of.
    pub screens: &'static [Screen],
    /// Other names for places: `M` for `RAM[A]`.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Whether its programs can reach [`Devices`](crate::Devices).
    pub has_devices: bool,
    /// Whether the machine's books write addresses in hexadecimal.
    pub hexadecimal: bool,
}

impl Description {
    /// An address as this machine's programmers write it.
    pub fn address(&self, address: u64) -> String {
        if self.hexadecimal { format!("0x{address:04X}") } else { address.to_string() }
    }

    /// The register that every machine has, and calls `PC`.
    pub fn program_counter(&self) -> Option<usize> {
        self.registers.iter().position(|register| register.name == "PC")
    }

    /// The space that holds the data, which may be the one that holds the code.
    pub fn data_space(&self) -> usize {
        self.spaces.len() - 1
    }
}

#[derive(Debug)]
pub struct Register {
    pub name: &'static str,
    pub bits: u32,
    pub notation: Notation,
}

/// Memory with addresses of its own, from 0.
#[derive(Debug)]
pub struct Space {
    /// `RAM`, for places such as `RAM[0]`. The first name is the usual one.
    pub names: &'static [&'static str],
    /// How many addresses it has.
    pub size: u64,
    /// How many bits one address holds.
    pub cell_bits: u32,
    /// How many cells make a word.
    pub word_cells: u32,
    /// Which number a word stands for.
    pub notation: Notation,
    /// Whether the first of several cells is the least significant.
    pub is_little_endian: bool,
}

/// Which number some bits stand for.
#[derive(Clone, Copy, Debug)]
pub enum Notation {
    Signed,
    Unsigned,
    /// Unsigned, with a way to say in words what the bits mean.
    Flags(fn(u64) -> &'static str),
    /// Floating point. `encode` gives nothing for a number out of range.
    Real {
        decode: fn(u64) -> f64,
        encode: fn(f64) -> Option<u64>,
    },
}
