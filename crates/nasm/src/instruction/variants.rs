//! The ways of writing operands that are NASM's own, turned into those of the table.

use tenon_source::Diagnostic;
use tenon_x86::form::{Encoding, Place};
use tenon_x86::{Class, Form, Mnemonic, Mode, Register};

use super::Family;
use super::address::Address;
use super::choice::Choice;
use super::operands::{Operand, What, Written};
use super::sizes::is_other_size;
use crate::assembler::Assembler;
use crate::expression::{Hint, Number};
use crate::words::Keyword;
use crate::{Optimisation, Outcome};

const CS: Register = Register::new(Class::Segment, 1);
const ST0: Register = Register::new(Class::St, 0);

/// These can leave their result in any register.
const X87_ARITHMETIC: [&str; 6] = ["fadd", "fmul", "fsub", "fsubr", "fdiv", "fdivr"];

/// These may name the `st0` that the table leaves unsaid.
const X87_COMPARISONS: [&str; 5] = ["fcom", "fcomp", "fucom", "fucomp", "fxch"];

/// The starts of the AVX mnemonics that NASM wants with all their operands, beside those of FMA3.
#[rustfmt::skip]
const NEVER_SHORTENED: &[&str] = &[
    "v4", "vblendm", "vcvtusi", "vgather", "vgetexp", "vgetmant", "vmaskmov", "vp4", "vpblendm",
    "vpermi2", "vpermt2", "vpgather", "vpmadd52", "vpternlog",
];

fn is_segment(operand: &Operand) -> bool {
    operand.register().is_some_and(|register| register.class == Class::Segment)
}

fn mnemonic(name: &str) -> Option<Mnemonic> {
    Mnemonic::find(name.as_bytes())
}

fn register(class: Class, number: u8) -> Operand {
    Operand::plain(What::Register(Register::new(class, number)))
}

impl Assembler<'_> {
    /// Applies the rules of the mnemonic's family.
    #[inline]
    pub(super) fn normalise(&mut self, written: &mut Written) -> Outcome {
        let Written { spelling, operands, address, .. } = written;
        match (spelling.family, &mut **operands) {
            (
                Family::Arithmetic | Family::Move,
                [
                    first @ Operand { what: What::Memory, size: 0, .. },
                    second @ Operand { what: What::Immediate(_), size: ..=4, .. },
                ],
            ) => {
                first.size = second.size;
            }
            (Family::Move, [first, second]) if is_segment(first) || is_segment(second) => {
                self.regularise_segment_move(written)
            }
            (Family::Move, [first, second]) => self.shrink_move(first, second),
            (Family::Stack, [only])
                if only.register() == Some(CS)
                    && spelling.mnemonic.name() == "pop"
                    && self.state.mode != Mode::Bits64 =>
            {
                written.bytes = &[0x0F];
            }
            (Family::Stack, [number @ Operand { what: What::Immediate(_), .. }]) => {
                let is_own_size =
                    number.size < 2 || (number.size == 4 && self.state.mode == Mode::Bits64);
                spelling.size = if is_own_size { self.state.mode as u8 } else { number.size };
            }
            (Family::Address, [_, second]) => {
                if let What::Immediate(displacement) = second.what {
                    (*address, second.what) =
                        (Some(Address { displacement, ..Address::default() }), What::Memory);
                }
                second.size = 0;
            }
            (Family::Plain | Family::Arithmetic | Family::Move | Family::Stack, _) => {}
            _ => self.normalise_rare(written)?,
        }
        if let Some(immediate) = written.spelling.immediate {
            written.operands.push(Operand::plain(What::Immediate(Number::plain(immediate.into()))));
        }
        if written.operands.iter().any(|operand| operand.reach.is_some()) {
            return Err(Diagnostic::error(
                "short, near, far and to have no use with these operands",
            ));
        }
        match &mut written.address {
            Some(_) if written.rounding.is_some() => {
                Err(Diagnostic::error("rounding and {sae} need all operands in registers"))
            }
            Some(address) => address.arrange(written.spelling.family == Family::SplitAddress),
            None => Ok(()),
        }
    }

    /// A number for a 64-bit register goes in its low half, or is extended, if either gives it.
    #[inline]
    fn shrink_move(&self, first: &mut Operand, second: &mut Operand) {
        let (What::Register(Register { class: Class::Qword, number }), What::Immediate(value)) =
            (first.what, second.what)
        else {
            return;
        };
        if self.options.optimisation != Optimisation::Full
            || second.is_strict
            || !matches!(second.size, 0 | 8)
            || self.state.mode != Mode::Bits64
        {
            return;
        }
        match if value.is_known() { value.as_plain() } else { Some(0) } {
            Some(0..=0xFFFF_FFFF) => (*first, second.size) = (register(Class::Dword, number), 0),
            Some(-0x8000_0000..0) => second.size = 4,
            _ => {}
        }
    }

    fn normalise_rare(&mut self, written: &mut Written) -> Outcome {
        let Written { spelling, operands, address, .. } = written;
        let name = spelling.mnemonic.name();
        match (spelling.family, &mut **operands) {
            (Family::StringOrScalar, []) => {
                spelling.mnemonic = mnemonic(&name[..4]).unwrap_or(spelling.mnemonic);
                spelling.size = 4;
            }
            (Family::X87, [only])
                if only.reach == Some(Keyword::To) && X87_ARITHMETIC.contains(&name) =>
            {
                only.reach = None;
                operands.push(register(Class::St, 0));
            }
            (Family::Transfer, _) => self.normalise_transfer(written)?,
            (Family::Irregular, _) => self.regularise(written)?,
            (Family::Return, [_]) if spelling.lacks_size_prefix => written.size_prefix = Some(0),
            (Family::SplitAddress, [_, _, _]) if let Some(address) = address => {
                let is_index =
                    |operand: &Operand| operand.register().is_some_and(|it| it.general_size() != 0);
                if let Some(index) =
                    operands.iter().position(is_index).and_then(|at| operands.remove(at).register())
                {
                    (address.index, address.scale, address.hint) =
                        (Some(index), 1, Hint::Index(index));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A jump or call through a register or memory, or to a segment and an offset.
    fn normalise_transfer(&mut self, written: &mut Written) -> Outcome {
        let Written { spelling, operands, has_colon, .. } = written;
        let says_far = operands.iter().any(|operand| operand.reach == Some(Keyword::Far));
        if *has_colon && (says_far || operands.iter().all(|operand| operand.size != 0)) {
            return Err(Diagnostic::error("segment:offset takes at most one size, and no far"));
        }
        let is_far = *has_colon || says_far;
        operands.iter_mut().for_each(|operand| {
            operand.reach = operand.reach.filter(|it| matches!(it, Keyword::Short | Keyword::To))
        });
        if !is_far {
            return Ok(());
        }
        let name = spelling.mnemonic.name();
        let far = mnemonic(&format!("l{name}"))
            .filter(|_| operands.len() == if *has_colon { 2 } else { 1 });
        spelling.mnemonic = far.ok_or_else(|| {
            Diagnostic::error("a far jump or call takes segment:offset, or one operand in memory")
        })?;
        let written_size =
            operands.iter_mut().map(|operand| std::mem::take(&mut operand.size)).max();
        spelling.size = written_size.filter(|&size| size != 0).unwrap_or(self.state.mode as u8);
        match spelling.size {
            2 | 4 => {}
            8 => (spelling.size, written.is_wide) = (4, true),
            _ => {
                return Err(Diagnostic::error(
                    "the offset of a far pointer is a word, a dword or a qword",
                ));
            }
        }
        Ok(())
    }

    /// Tries the other ways in which the operands may be meant, once no form takes them as written.
    pub(super) fn choose_variant(
        &mut self,
        written: &mut Written,
        choice: &mut Choice,
    ) -> Outcome<&'static Form> {
        const VARIANTS: [fn(&mut Written) -> Option<()>; 6] =
            [first_twice, with_st0, without_st0, on_st1, unsized_memory, |written| {
                first_twice(written).and_then(|()| unsized_memory(written))
            }];
        for change in VARIANTS {
            let mut variant = written.clone();
            if change(&mut variant).is_some()
                && let Some(form) = self.attempt(&variant, choice)?
                && (variant.operands.len() == written.operands.len()
                    || written.spelling.family == Family::X87
                    || has_first_source(form))
            {
                *written = variant;
                return Ok(form);
            }
        }
        let kinds = self.describe(written, choice)?;
        let error = self.candidates(choice, &kinds).mismatch();
        Err(if error.message().ends_with("-bit mode") {
            self.with_mode_advice(error.message().into())
        } else {
            error
        })
    }
}

/// The first source of most AVX instructions may be left out, if it is the destination.
fn first_twice(written: &mut Written) -> Option<()> {
    let first =
        *written.operands.first().filter(|it| it.register().is_some_and(Register::is_vector))?;
    let name = written.spelling.mnemonic.name();
    let is_fma3 = name.starts_with("vf") && name.contains('3') && !name.ends_with('h');
    let may_go = !is_fma3 && !NEVER_SHORTENED.iter().any(|start| name.starts_with(start));
    may_go.then(|| written.operands.insert(1, first))
}

fn has_first_source(form: &Form) -> bool {
    form.places.contains(&Place::Vvvv) || form.encoding == Encoding::Xop
}

fn with_st0(written: &mut Written) -> Option<()> {
    (written.spelling.family == Family::X87).then_some(())?;
    if written.operands.is_empty() {
        written.operands.push(register(Class::St, 1));
    }
    written.operands.insert(0, register(Class::St, 0));
    Some(())
}

fn without_st0(written: &mut Written) -> Option<()> {
    let at = written.operands.iter().position(|operand| operand.register() == Some(ST0))?;
    let name = written.spelling.mnemonic.name();
    let are_registers = written.operands.len() == 2 && written.address.is_none();
    let may_go = are_registers && X87_COMPARISONS.contains(&name) && (at == 0 || name == "fxch");
    may_go.then(|| _ = written.operands.remove(at))
}

fn on_st1(written: &mut Written) -> Option<()> {
    let is_bare = written.spelling.family == Family::X87 && written.operands.is_empty();
    is_bare.then(|| written.operands.push(register(Class::St, 1)))
}

fn unsized_memory(written: &mut Written) -> Option<()> {
    let name = written.spelling.mnemonic.name();
    let memory = written.operands.iter_mut().find(|it| matches!(it.what, What::Memory))?;
    (written.broadcast.is_none() && is_other_size(name, memory.size)).then(|| memory.size = 0)
}
