//! A machine's parts, as data.

use tenon_source::Columns;

use crate::{Keyboard, Place, Screen, TextScreen};

#[derive(Debug)]
pub struct Description {
    pub registers: &'static [Register],
    /// How many of the last registers few programs use. They are shown only on request.
    pub rare_registers: usize,
    pub parts: &'static [Part],
    pub stack: Option<Stack>,
    /// The first holds the code.
    pub spaces: &'static [Space],
    /// The first is the one that a picture is taken of.
    pub screens: &'static [Screen],
    pub text_screen: Option<TextScreen>,
    pub keyboard: Option<Keyboard>,
    /// Other names for places: `M` for `RAM[A]`.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Names for so many cells of the data's space, as in `byte[rsi]`.
    pub units: &'static [(&'static str, u32)],
    /// Whether its programs can reach [`Devices`](crate::Devices).
    pub has_devices: bool,
    /// Whether the machine's books write addresses in hexadecimal.
    pub hexadecimal: bool,
}

impl Description {
    /// For a machine to take what it does not have from.
    pub const BARE: Description = Description {
        registers: &[],
        rare_registers: 0,
        parts: &[],
        stack: None,
        spaces: &[],
        screens: &[],
        text_screen: None,
        keyboard: None,
        aliases: &[],
        units: &[],
        has_devices: false,
        hexadecimal: false,
    };

    /// All but the rare ones. Their indices are the same.
    pub fn usual_registers(&self) -> &'static [Register] {
        &self.registers[..self.registers.len() - self.rare_registers]
    }

    /// The bits of a register that have names.
    pub fn flags(&self, register: usize) -> impl Iterator<Item = &'static Part> + use<> {
        self.parts.iter().filter(move |part| part.register == register && part.bits == 1)
    }

    /// An address as this machine's programmers write it.
    pub fn address(&self, address: u64) -> String {
        // With room for a label to follow.
        let mut text = String::with_capacity(32);
        if self.hexadecimal {
            text.text("0x").hexadecimal(address, 4)
        } else {
            text.number(address, 0)
        };
        text
    }

    /// The register that every machine has, and calls `PC`, if only by an alias.
    pub fn program_counter(&self) -> Option<usize> {
        let name = self.aliases.iter().find(|alias| alias.0 == "PC").map_or("PC", |alias| alias.1);
        self.registers.iter().position(|register| register.name == name)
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

/// Some bits of a register that have a name of their own. One bit is a flag.
#[derive(Debug)]
pub struct Part {
    pub name: &'static str,
    pub register: usize,
    /// The number of its lowest bit.
    pub shift: u32,
    pub bits: u32,
    pub notation: Notation,
}

/// A stack of words in the space that holds the data.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    pub pointer: Place,
    /// If so, the pointer gives the last word that was pushed. If not, it gives the word after that.
    pub grows_down: bool,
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
    /// Whether there is memory only in its [regions](crate::Machine::regions).
    pub is_sparse: bool,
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
