//! From x86 machine code to text: source that assembles to it, and what each of its bits means.
//!
//! Both rest on iced-x86's decoder, which builds its tables at first use, so that a run that only
//! assembles does not pay for them.

mod dis;
mod explain;
mod meaning;
mod relocations;

pub use dis::{Style, Syntax, disassemble, flat_module, formatter};
pub use explain::{encodings, explain};
pub use meaning::meaning;
pub use tenon_x86::Mode;

use iced_x86::{ConstantOffsets, Decoder, DecoderOptions, Instruction};
use tenon_object::Architecture;

/// An instruction, and where its displacement and immediates lie.
#[derive(Clone, Copy)]
struct Decoded {
    instruction: Instruction,
    offsets: ConstantOffsets,
}

/// The instruction that `bytes` start with, if assemblers have a name for it.
fn decode(bytes: &[u8], mode: Mode) -> Option<Decoded> {
    decode_with(bytes, mode, DecoderOptions::MPX | DecoderOptions::MOV_TR)
}

/// Like [`decode`], for bytes that are known to be an instruction, if only of AMD's or an old one.
fn decode_assembled(bytes: &[u8], mode: Mode) -> Option<Decoded> {
    use DecoderOptions as With;
    const RARE: u32 = With::AMD
        | With::UMOV
        | With::XBTS
        | With::OLD_FPU
        | With::PCOMMIT
        | With::LOADALL286
        | With::LOADALL386
        | With::CL1INVMB
        | With::JMPE
        | With::UDBG
        | With::ALTINST;
    decode(bytes, mode).or_else(|| decode_with(bytes, mode, RARE))
}

fn decode_with(bytes: &[u8], mode: Mode, options: u32) -> Option<Decoded> {
    let mut decoder = Decoder::new(mode.bits().into(), bytes, options);
    let instruction = decoder.decode();
    let offsets = decoder.get_constant_offsets(&instruction);
    (!instruction.is_invalid()).then_some(Decoded { instruction, offsets })
}

impl Decoded {
    /// Whether its immediate is the distance to its target.
    fn is_relative_branch(&self) -> bool {
        use iced_x86::OpKind::*;
        matches!(self.instruction.op0_kind(), NearBranch16 | NearBranch32 | NearBranch64)
    }
}

fn usual_mode(architecture: Architecture) -> Mode {
    if architecture == Architecture::X86 { Mode::Bits32 } else { Mode::Bits64 }
}

/// The little-endian number in up to eight bytes.
fn signed(bytes: &[u8]) -> i64 {
    let sign = bytes.last().map_or(0, |&top| i64::from(top as i8) >> 8);
    bytes.iter().rev().fold(sign, |number, &byte| number << 8 | i64::from(byte))
}

/// What is written after a name to add `number` to it.
fn plus(number: i64) -> String {
    match (if number < 0 { '-' } else { '+' }, number.unsigned_abs()) {
        (_, 0) => String::new(),
        (sign, size @ ..10) => format!("{sign}{size}"),
        (sign, size) => format!("{sign}{size:#x}"),
    }
}
