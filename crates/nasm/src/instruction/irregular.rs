//! The instructions for which NASM's table and the processors' manuals part ways.
//!
//! Most take a register of another size than the manuals give, or get a size prefix that changes
//! nothing. Where NASM's bytes are those of another instruction, they are not copied.

use tenon_source::Diagnostic;
use tenon_x86::form::Encoding;
use tenon_x86::{Class, Mode, Register};

use super::operands::{What, Written};
use super::prefixes::{Prefixes, Repeat};
use crate::assembler::Assembler;
use crate::{Optimisation, Outcome};

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "extractps", "hreset", "incsspd", "invpcid", "lar", "lfs", "lgs", "lsl", "lss", "monitor",
    "monitorx", "montmul", "movmskpd", "movmskps", "mwait", "mwaitx", "pextrw", "pinsrb", "pinsrw",
    "pmulhrwa", "pmulhrwc", "rdpid", "rdshr", "rdsspd", "str", "ud0", "ud1", "ud2b", "v4fmaddss",
    "v4fnmaddss", "vextractps", "vpbroadcastb", "vpbroadcastd", "vpbroadcastw", "vpextrb",
    "vpextrd", "vpextrw", "vpinsrb", "vpinsrw", "vpperm", "kmovb", "kmovw", "wrshr", "wrssd",
    "wrussd", "xcryptcbc", "xcryptcfb", "xcryptctr", "xcryptecb", "xcryptofb", "xsha1", "xsha256",
];

impl Written {
    /// Gives another size to the general registers, from the operand `first` on, that have one of `sizes`.
    fn resize(&mut self, first: usize, sizes: &[u8], class: Class) {
        for operand in self.operands.iter_mut().skip(first) {
            if let What::Register(register) = &mut operand.what
                && sizes.contains(&register.general_size())
                && register.class != Class::HighByte
            {
                register.class = class;
            }
        }
    }
}

/// The sizes of register that can hold an element of the size that ends a mnemonic.
fn holding_an_element(name: &str) -> &'static [u8] {
    match name.as_bytes() {
        [.., b'b'] => &[1, 2, 8],
        [.., b'w'] => &[2, 8],
        _ => &[8],
    }
}

impl Assembler<'_> {
    pub(super) fn regularise(&self, written: &mut Written) -> Outcome {
        let (name, size) = (written.spelling.mnemonic.name(), written.general_size());
        let is_64_bit = self.state.mode == Mode::Bits64;
        if size == 8 && !is_64_bit {
            return Ok(());
        }
        match name {
            "movmskps" | "movmskpd" | "extractps" | "invpcid" | "str" => {
                written.is_wide = size == 8
            }
            "lfs" | "lgs" | "lss" if size == 8 => {
                written.resize(0, &[8], Class::Dword);
                written.is_wide = true;
            }
            "pextrw" | "pinsrw" | "pinsrb" => {
                written.is_wide = size == 8 && written.has(Class::Xmm);
                let sizes: &[u8] = match name {
                    "pextrw" => &[8],
                    "pinsrw" => &[2, 8],
                    _ => &[1, 8],
                };
                written.resize(0, sizes, Class::Dword);
                if name == "pextrw" && written.operands.last().is_some_and(|last| last.size == 1) {
                    written.preference = Some(|form| form.map == 3);
                }
            }
            "vpextrb" | "vpextrw" | "vextractps" | "vpextrd" => {
                let is_evex = matches!(size, 1 | 2) || (size == 8 && name == "vextractps");
                written.resize(0, holding_an_element(name), Class::Dword);
                written.preference = Some(match is_evex {
                    true => |form| form.encoding == Encoding::Evex && form.map == 3,
                    false => |form| form.encoding == Encoding::Vex || form.map == 3,
                });
            }
            "vpbroadcastb" | "vpbroadcastw" | "vpbroadcastd" => {
                written.resize(0, holding_an_element(name), Class::Dword);
            }
            "vpinsrb" | "kmovb" => written.resize(1, &[1], Class::Dword),
            "vpinsrw" | "kmovw" => written.resize(1, &[2], Class::Dword),
            "lar" | "lsl" => written.resize(1, &[4, 8], Class::Word),
            "rdpid" if is_64_bit && size == 4 => written.resize(0, &[4], Class::Qword),
            "incsspd" | "rdsspd" | "wrssd" | "wrussd" | "rdshr" | "wrshr" => {
                written.size_prefix = Some(4)
            }
            "vpperm" => written.preference = Some(|form| form.wide),
            "pmulhrw" if std::mem::take(&mut written.spelling.size) == 1 => {
                if is_64_bit {
                    return Err(Diagnostic::error("pmulhrwc does not exist in 64-bit mode"));
                }
                written.preference = Some(|form| form.encoding == Encoding::Legacy);
            }
            "pmulhrw" => written.preference = Some(|form| form.encoding == Encoding::Now3d),
            "v4fmaddss" | "v4fnmaddss" => {
                for operand in &mut written.operands {
                    if let What::Register(register @ Register { class: Class::Zmm, .. }) =
                        &mut operand.what
                    {
                        register.class = Class::Xmm;
                    }
                }
            }
            "ud0" if written.operands.is_empty() => written.bytes = &[0x0F, 0xFF],
            "ud1" | "ud2b" if written.operands.is_empty() => written.bytes = &[0x0F, 0xB9],
            "hreset" => {
                written.operands.retain(|it| it.register() != Some(Register::new(Class::Dword, 0)))
            }
            // The registers are only a reminder, and bring no prefix for their size.
            "monitor" | "monitorx" | "mwait" | "mwaitx" => {
                let numbers = written.operands.iter().map(|it| it.register().map(|it| it.number));
                let mut registers = written.operands.iter().filter_map(|it| it.register());
                if numbers.eq((0..if name.starts_with("mo") { 3 } else { 2 }).map(Some))
                    && registers.next().is_some_and(|first| first.general_size() > 1)
                    && registers.all(|register| register.class == Class::Dword)
                {
                    written.operands.clear();
                }
            }
            // These have `rep` in their opcodes, and may have it written too.
            _ if name.starts_with('x') || name == "montmul" => {
                written.prefixes.repeat.take_if(|repeat| *repeat == Repeat::Equal);
                if written.prefixes != Prefixes::default() {
                    return Err(Diagnostic::error(format!("{name} takes no prefix but rep")));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A move to or from a segment register gets the prefix of its other operand, unless that can be
    /// optimised away.
    pub(super) fn regularise_segment_move(&self, written: &mut Written) {
        let size = written.general_size();
        if let Some(memory) = written.operands.iter_mut().find(|it| matches!(it.what, What::Memory))
        {
            written.is_wide = memory.size == 8;
            memory.size = if written.is_wide { 0 } else { memory.size };
        } else if self.options.optimisation != Optimisation::Full {
            (written.size_prefix, written.is_wide) = (Some(size), size == 8);
        }
    }
}
