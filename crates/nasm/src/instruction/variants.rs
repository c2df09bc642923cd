//! The ways of writing operands that are NASM's own, turned into those of the table.

use tenon_source::Diagnostic;
use tenon_x86::form::{Encoding, Place, kind};
use tenon_x86::{Class, Form, Mnemonic, Mode, Register};

use super::Family;
use super::address::Address;
use super::choice::Choice;
use super::operands::{Operand, What, Written};
use crate::assembler::Assembler;
use crate::expression::{Hint, Number};
use crate::words::Keyword;
use crate::{Optimisation, Outcome};

const CS: Register = Register::new(Class::Segment, 1);
const ST0: Register = Register::new(Class::St, 0);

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
                    second @ Operand { what: What::Immediate(_), .. },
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
            (Family::X87, [only]) if only.reach == Some(Keyword::To) => {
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
        let is_far =
            *has_colon || operands.iter().any(|operand| operand.reach == Some(Keyword::Far));
        operands
            .iter_mut()
            .for_each(|operand| operand.reach = operand.reach.filter(|&it| it == Keyword::Short));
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
        const VARIANTS: &[fn(&mut Written) -> Option<()>] =
            &[first_twice, with_st0, without_st0, on_st1, unsized_memory];
        for (first, second) in [None, Some(first_twice as fn(&mut Written) -> _)]
            .into_iter()
            .flat_map(|first| VARIANTS.iter().map(move |second| (first, second)))
        {
            let mut variant = written.clone();
            if first
                .map_or(Some(()), |first| first(&mut variant))
                .and_then(|()| second(&mut variant))
                .is_some()
                && let Some(form) = self.attempt(&variant, choice)?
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
    let first = *written.operands.first().filter(|first| first.register().is_some())?;
    let count = written.operands.len() + 1;
    let has_it = |form: &Form| {
        usize::from(form.count) == count
            && (form.places.contains(&Place::Vvvv) || form.encoding == Encoding::Xop)
    };
    written.spelling.mnemonic.forms().iter().any(has_it).then(|| written.operands.insert(1, first))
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
    let may_go =
        written.operands.len() == 2 && (at == 0 || written.spelling.mnemonic.name() == "fxch");
    may_go.then(|| _ = written.operands.remove(at))
}

fn on_st1(written: &mut Written) -> Option<()> {
    let is_bare = written.spelling.family == Family::X87 && written.operands.is_empty();
    is_bare.then(|| written.operands.push(register(Class::St, 1)))
}

/// NASM takes some sizes of memory that the manuals do not give, most often that of the register.
fn unsized_memory(written: &mut Written) -> Option<()> {
    let forms = written.spelling.mnemonic.forms();
    let at = written.operands.iter().position(|operand| matches!(operand.what, What::Memory))?;
    let size = written.operands[at].size;
    let class = [(8, Class::Mm), (16, Class::Xmm), (32, Class::Ymm), (64, Class::Zmm)];
    let has_its_size = |register: Register| class.contains(&(size, register.class));
    let is_of_register = written.operands.iter().filter_map(Operand::register).any(has_its_size)
        && written.broadcast.is_none()
        && forms.iter().all(|form| form.accepts[at.min(4)] & kind::GENERAL == 0);
    let has_no_usual_size = forms.iter().all(|form| !form.memory.is_power_of_two());
    let name = written.spelling.mnemonic.name();
    let is_slip = size == 8 && name.starts_with("vcmp") && name.ends_with("ss");
    (is_of_register || is_slip || (has_no_usual_size && size != 0))
        .then(|| written.operands[at].size = 0)
}
