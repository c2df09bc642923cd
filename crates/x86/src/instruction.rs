//! What a front end asks for.

use smallvec::SmallVec;
use tenon_core::Builder;
use tenon_source::{Diagnostic, Diagnostics, Span};

use crate::encode::Encoder;
use crate::form::MAX_OPERANDS;
use crate::{Form, Memory, Mnemonic, Operand, Prefixes, select};

/// The processor's mode. Its number is the bytes of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Bits16 = 2,
    Bits32 = 4,
    Bits64 = 8,
}

impl Mode {
    pub fn bits(self) -> u8 {
        self as u8 * 8
    }

    /// The size in bytes of an operand that no prefix changes, or that 66 does.
    #[inline]
    pub(crate) fn operand_size(self, prefixed: bool) -> u8 {
        if (self == Mode::Bits16) != prefixed { 2 } else { 4 }
    }

    /// The size in bytes of an address that no prefix changes, or that 67 does.
    #[inline]
    pub(crate) fn address_size(self, prefixed: bool) -> u8 {
        match (self, prefixed) {
            (_, false) => self as u8,
            (Mode::Bits32, true) => 2,
            (_, true) => 4,
        }
    }
}

/// What holds for every instruction until the source says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub mode: Mode,
    /// In 16-bit mode, whether pushes, calls and their kin are 32 bits wide unless sized.
    pub wide_stack: bool,
    /// Whether an operation of unknown size gets a likely one and a warning, or is an error.
    pub guess_sizes: bool,
    /// Whether `fsub` and `fsubr`, and `fdiv` and `fdivr`, trade names when the result goes to
    /// `st(i)`, as they always have in AT&T syntax.
    pub swap_x87: bool,
    /// Whether a jump to a global symbol is the linker's to finish, as in a shared library.
    pub preemptible: bool,
    /// Whether loads from the GOT are marked as ones that the linker may rewrite.
    pub relax_got: bool,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    /// The [`Form::suffix`](crate::Form::suffix) that is asked for, or 0.
    pub suffix: u8,
    /// In Intel's order.
    pub operands: SmallVec<[Operand; MAX_OPERANDS]>,
    pub prefixes: Prefixes,
    /// The number of the mask register on the first operand, or 0.
    pub mask: u8,
    pub zeroing: bool,
    pub rounding: Option<Rounding>,
    pub wishes: Wishes,
}

/// The first four are numbered as EVEX numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
    /// `{sae}`: no change of rounding, and no exceptions.
    Suppress,
}

/// Choices among encodings that do the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    /// The size of the displacement in bytes, or 0 for the shortest.
    pub displacement: u8,
    pub direction: Option<Direction>,
    pub vector: Option<VectorEncoding>,
    /// A REX prefix even if nothing needs one.
    pub rex: bool,
    /// A long conditional jump as a short one round a `jmp`, as it had to be before the 386.
    pub skips_jump: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    /// Whichever is not the usual one.
    Swapped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorEncoding {
    Vex,
    LongVex,
    Evex,
}

impl Instruction {
    #[inline]
    pub fn new(mnemonic: Mnemonic) -> Instruction {
        Instruction {
            mnemonic,
            suffix: 0,
            operands: SmallVec::new(),
            prefixes: Prefixes::default(),
            mask: 0,
            zeroing: false,
            rounding: None,
            wishes: Wishes::default(),
        }
    }

    /// The form that it would be encoded in.
    pub fn form(&self, settings: &Settings) -> Result<&'static Form, Diagnostic> {
        Ok(select::choose(self, settings)?.form)
    }

    /// The first operand that is in memory.
    #[inline]
    pub fn memory(&self) -> Option<&Memory> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Memory(memory) => Some(memory),
            _ => None,
        })
    }
}

/// The warning for a spelling that has only one meaning, but that GNU as does not take.
#[cold]
pub fn tolerated(what: &str) -> Diagnostic {
    Diagnostic::warning(format!("GNU as refuses {what}"))
}

/// Writes an instruction. Warnings go to `diagnostics`, and an error comes back.
#[inline]
pub fn assemble(
    instruction: &Instruction,
    settings: &Settings,
    span: Span,
    builder: &mut Builder,
    diagnostics: &mut Diagnostics,
) -> Result<(), Diagnostic> {
    let choice = select::choose(instruction, settings)?;
    Encoder::new(instruction, choice, settings, span, builder, diagnostics).encode()
}
