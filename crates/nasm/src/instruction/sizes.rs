//! The size keywords that an operand may have, once its form is chosen.
//!
//! The size that the processors' manuals give is always taken. NASM's table allows some others.

use tenon_source::Diagnostic;
use tenon_x86::{Class, Form, Register};

use super::Family;
use super::operands::{What, Written};
use crate::Outcome;
use crate::assembler::Assembler;

/// Sizes of memory that NASM takes and the shared table does not give, with their mnemonics.
#[rustfmt::skip]
const OTHER_SIZES: &[(u8, &str)] = &[
    (1, "prefetchnta prefetcht0 prefetcht1 prefetcht2 prefetchit0 prefetchit1 prefetchwt1"),
    (8, "prefetch prefetchw punpcklbw punpcklwd punpckldq"),
    (16, "cmpsd"),
    (64, "movdir64b enqcmd enqcmds ldtilecfg sttilecfg"),
];

/// Whether NASM lets the memory of this instruction have a size that none of its forms has.
pub(super) fn is_other_size(name: &str, size: u8) -> bool {
    let is_comparison = name.starts_with("vcmp") && name.ends_with("ss");
    let lists_it = |row: &(u8, &str)| row.0 == size && row.1.split(' ').any(|it| it == name);
    (size == 8 && is_comparison) || OTHER_SIZES.iter().any(lists_it)
}

fn size_of(register: Register) -> u8 {
    match register.class {
        Class::Segment => 2,
        Class::Mm => 8,
        Class::Xmm => 16,
        Class::Ymm => 32,
        Class::Zmm => 64,
        _ => register.general_size(),
    }
}

impl Assembler<'_> {
    #[inline]
    pub(super) fn check_sizes(&mut self, written: &Written, form: &Form) -> Outcome {
        for operand in written.operands.iter().filter(|operand| operand.size != 0) {
            match operand.what {
                What::Register(register) => {
                    self.check_register_size(register, operand.size, form)?
                }
                What::Memory if form.memory == 0 => check_unsized_memory(written, operand.size)?,
                // A sign is extended to the size of the operation, and that is the one to write.
                What::Immediate(_)
                    if (operand.size, form.operand_size) == (4, 8)
                        && written.spelling.family == Family::Arithmetic =>
                {
                    return Err(Diagnostic::error("the operation has 64 bits, and the number 32")
                        .help("leave out dword"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_register_size(&mut self, register: Register, size: u8, form: &Form) -> Outcome {
        use Class::*;
        let is_vector = matches!(register.class, Mm | Xmm | Ymm | Zmm | Mask | Tile);
        if matches!(register.class, Control | Debug | Test) {
            return Ok(());
        }
        if size_of(register) == 0 && !is_vector {
            return Err(Diagnostic::error("this register takes no size").help("leave the size out"));
        }
        // A vector register may have the size of the memory that could stand in its place.
        if size != size_of(register) && !(is_vector && u16::from(size) == form.memory) {
            let warning =
                Diagnostic::warning("a register has its own size, and this one is ignored");
            self.warn("regsize", warning);
        }
        Ok(())
    }
}

fn check_unsized_memory(written: &Written, size: u8) -> Outcome {
    let name = written.spelling.mnemonic.name();
    if is_other_size(name, size) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("{name} does not work on {size} bytes of memory"))
        .help("leave the size out"))
}
