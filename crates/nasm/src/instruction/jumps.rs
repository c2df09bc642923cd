//! Jumps and calls to an address, which are encoded as a distance.

use tenon_core::{Definition, SymbolId};
use tenon_source::Diagnostic;
use tenon_x86::Mode;
use tenon_x86::form::{Place, kind};

use super::operands::{Operand, What, Written};
use super::prefixes::{Prefixes, Repeat};
use crate::assembler::{Assembler, Stage};
use crate::expression::Number;
use crate::layout::Doubt;
use crate::output::{Reading, check_repeated_fields};
use crate::words::Keyword;
use crate::{Optimisation, Outcome};

const JMP: u8 = 0xEB;

/// A jump with no prefix whose size layout chooses.
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub target: SymbolId,
    pub addend: i32,
    shape: Shape,
}

#[derive(Clone, Copy)]
struct Shape {
    /// The opcode of the short form.
    opcode: u8,
    /// The size of the long form's distance.
    width: u8,
    /// Before the 386, a long conditional jump is the opposite one round a `jmp`.
    skips: bool,
}

impl Shape {
    /// The opcode of the long form, in the first so many of these bytes.
    #[inline]
    fn long(self) -> ([u8; 3], usize) {
        match self.opcode {
            JMP => ([0xE9, 0, 0], 1),
            opcode if self.skips => ([opcode ^ 1, self.width + 1, 0xE9], 3),
            opcode => ([0x0F, opcode + 0x10, 0], 2),
        }
    }
}

impl Jump {
    #[inline]
    pub fn long_size(self) -> u8 {
        self.shape.long().1 as u8 + self.shape.width
    }

    /// Whether a short jump with no prefix can go so far from its own start.
    #[inline]
    pub fn reaches(distance: i64) -> bool {
        (-126..=129).contains(&distance)
    }
}

#[inline]
pub(super) fn is_direct(written: &Written) -> bool {
    matches!(written.operands.first(), Some(Operand { what: What::Immediate(_), .. }))
        && !written.has_colon
}

impl Assembler<'_> {
    #[inline]
    pub(super) fn jumps(&mut self, written: &Written, count: i64) -> Outcome {
        let is_only_doubt = count == 1 && matches!(self.doubt, Doubt::None);
        self.waiting.is_volatile = true;
        check_repeated_fields(count)?;
        if written.prefixes.wish.is_some() || written.prefixes.operand_size == Some(8) {
            return Err(Diagnostic::error("this prefix has no use on a jump"));
        }
        if written.mask != 0 || written.zeroing || written.rounding.is_some() {
            return Err(Diagnostic::error("a jump takes no mask and no rounding"));
        }
        for _ in 0..count {
            self.jump(written)?;
            if self.stage == Stage::Reading && matches!(self.doubt, Doubt::Size | Doubt::Jump(_)) {
                self.doubt = if is_only_doubt { self.doubt } else { Doubt::Size };
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn jump(&mut self, written: &Written) -> Outcome {
        let (operand, mnemonic, mode) =
            (written.operands[0], written.spelling.mnemonic, self.state.mode);
        let What::Immediate(target) = operand.what else { unreachable!("the jump is direct") };
        let mut forms = mnemonic.forms().iter().filter(|form| form.accepts[0] == kind::TARGET);
        let form = forms.next().expect("the mnemonic takes a target");
        let mut prefixes = written.prefixes;
        if form.places[0] == Place::Rel8 {
            if operand.size != 0 || operand.reach.is_some() {
                return Err(Diagnostic::error(format!("{} is always short", mnemonic.name())));
            }
            let address_size = self.counter_size(written, &prefixes)?;
            if address_size == 4 {
                self.state.processor.check_386("a count of 32 bits")?;
            }
            self.suit_bound(&mut prefixes, false)?;
            self.legacy_prefixes(&prefixes, 0, address_size);
            self.distance(&[form.opcode], target, 1);
            return Ok(());
        }
        let size = self.jump_size(written, form.places[0])?;
        let is_conditional = form.places[0] == Place::Branch && form.opcode != JMP;
        if is_conditional && operand.reach == Some(Keyword::Near) {
            self.state.processor.check_386("a conditional jump")?;
        } else if is_conditional && size != 0 {
            return Err(Diagnostic::error("a conditional jump takes a size only with near"));
        }
        let width = if size == 2 || (size == 0 && mode == Mode::Bits16) { 2 } else { 4 };
        let shape =
            Shape { opcode: form.opcode, width, skips: !self.state.processor.has_long_jumps() };
        self.suit_bound(&mut prefixes, form.second_opcode.is_none())?;
        let may_be_short = form.places[0] == Place::Branch && size == 0;
        if may_be_short && self.short_jump(written, prefixes, shape, target)? {
            return Ok(());
        }
        self.legacy_prefixes(&prefixes, size, self.address_size(&prefixes, None)?);
        match (form.places[0], form.second_opcode) {
            (Place::Branch, _) => self.long_jump(shape, target),
            (_, Some(second)) => self.distance(&[form.opcode, second], target, width),
            (_, None) => self.distance(&[form.opcode], target, width),
        }
        Ok(())
    }

    /// Emits the short form, or leaves the choice to layout. Says whether it did either.
    #[inline]
    fn short_jump(
        &mut self,
        written: &Written,
        mut prefixes: Prefixes,
        shape: Shape,
        target: Number,
    ) -> Outcome<bool> {
        let Operand { reach, is_strict, .. } = written.operands[0];
        let is_optimised = match self.options.optimisation {
            _ if self.labels.subsections.is_some() => false,
            Optimisation::Full => true,
            Optimisation::Immediates => false,
            Optimisation::None => shape.opcode != JMP,
        };
        let is_forced = reach == Some(Keyword::Short);
        if !is_forced && (!is_optimised || is_strict || reach.is_some() || target.wrt != 0) {
            return Ok(false);
        }
        let (start, is_plain) = (self.builder.progress(), prefixes == Prefixes::default());
        // In its first pass NASM leaves a written prefix on.
        let may_drop =
            shape.opcode == JMP && (target.is_known() || written.prefixes.repeat.is_none());
        let is_unbound = may_drop && prefixes.repeat.take_if(|it| *it == Repeat::Bound).is_some();
        let drops_prefix = is_unbound && written.prefixes.repeat.is_some();
        self.legacy_prefixes(&prefixes, 0, self.address_size(&prefixes, None)?);
        // NASM measures the jump before it leaves the prefix off.
        let offset = target.offset.wrapping_sub(if drops_prefix { 1 } else { 0 });
        match if is_forced { Some(true) } else { self.is_in_reach(Number { offset, ..target }) } {
            Some(true) => {
                if drops_prefix {
                    self.warn("prefix-bnd", Diagnostic::warning("bnd is left off a short jmp"));
                }
                self.distance(&[shape.opcode], target, 1);
            }
            Some(false) => {
                self.builder.rewind(start);
                return Ok(false);
            }
            None => {
                self.doubt = match (target.anchor, i32::try_from(target.offset)) {
                    (Some(target), Ok(addend)) if is_plain => {
                        Doubt::Jump(Jump { target, addend, shape })
                    }
                    _ => Doubt::Size,
                }
            }
        }
        Ok(true)
    }

    /// The size that a keyword gives a jump, or 0.
    #[inline]
    fn jump_size(&self, written: &Written, place: Place) -> Outcome<u8> {
        let (Operand { size, reach, .. }, name) =
            (written.operands[0], written.spelling.mnemonic.name());
        let is_64_bit = self.state.mode == Mode::Bits64;
        Err(match (size, reach) {
            _ if written.operands.len() > 1 => {
                Diagnostic::error(format!("{name} takes 1 operand, not {}", written.operands.len()))
            }
            (_, Some(Keyword::Far)) => {
                Diagnostic::error("a far jump or call needs a segment").help("write segment:offset")
            }
            (_, Some(Keyword::To)) => Diagnostic::error("to has no use on a jump"),
            (_, Some(Keyword::Short)) if size != 0 || place != Place::Branch => {
                Diagnostic::error(format!("{name} has no such short form"))
            }
            (0, _) => return Ok(0),
            (2 | 4, _) if !is_64_bit => return Ok(size),
            (8, _) if is_64_bit => return Ok(size),
            _ => {
                Diagnostic::error(format!("{name} cannot go a distance of that size in this mode"))
                    .help("write short or near, or leave the size out")
            }
        })
    }

    /// The size of the register that `loop` or `jcxz` counts in, which is that of an address.
    fn counter_size(&self, written: &Written, prefixes: &Prefixes) -> Outcome<u8> {
        let (mnemonic, mut prefixes) = (written.spelling.mnemonic, *prefixes);
        let is_loop = mnemonic.name().starts_with("loop");
        let size = match &written.operands[1..] {
            [] if is_loop => None,
            [] => Some(mnemonic.forms()[0].address_size),
            [counter]
                if is_loop
                    && let Some(counter) =
                        counter.register().filter(|it| it.number == 1 && it.general_size() > 1) =>
            {
                Some(counter.general_size())
            }
            _ => {
                return Err(Diagnostic::error(
                    "after the label can go only cx, ecx or rcx, and only for a loop",
                ));
            }
        };
        size.into_iter()
            .try_for_each(|size| super::prefixes::set(&mut prefixes.address_size, size))?;
        self.address_size(&prefixes, None)
    }

    /// Whether a short jump that starts here reaches the target, if that can be said yet.
    #[inline]
    fn is_in_reach(&mut self, target: Number) -> Option<bool> {
        let distance = match (self.stage, target.anchor) {
            (Stage::Reading, _) if !target.is_known() => return None,
            _ if !target.is_known() => return Some(true),
            (_, None) => return Some(false),
            (Stage::Reading, Some(anchor)) => match self.builder.symbols[anchor].definition {
                Definition::Label(label) => {
                    self.builder.distance(self.builder.position(), label)?
                }
                _ => return None,
            },
            (_, anchor) if anchor != self.section.map(|section| section.start) => {
                return Some(false);
            }
            _ => -(self.line_offset + (self.builder.bytes().len() - self.line_start) as i64),
        };
        Some(Jump::reaches(distance.wrapping_add(target.offset)))
    }

    #[inline]
    fn distance(&mut self, opcode: &[u8], target: Number, width: u8) {
        self.builder.emit(opcode);
        self.field(target, width, Reading::FromEnd(width));
    }

    #[inline]
    fn long_jump(&mut self, shape: Shape, target: Number) {
        let (opcode, length) = shape.long();
        self.distance(&opcode[..length], target, shape.width);
    }

    #[inline]
    fn target_of(&self, jump: Jump) -> Option<Number> {
        let value = match self.is_ahead(jump.target) {
            true => self.value_ahead(jump.target),
            false => self.value_of(jump.target),
        };
        let value = value?.plus(jump.addend.into());
        let (anchor, offset) = value.as_symbol().unzip();
        Some(Number { anchor, ..Number::plain(offset.or(value.as_constant())?) })
    }

    /// What is not known yet is hoped to be near.
    #[inline]
    pub fn is_short(&mut self, jump: Jump) -> bool {
        self.is_in_reach(self.target_of(jump).unwrap_or(Number::UNKNOWN)) == Some(true)
    }

    #[inline]
    pub fn plain_jump(&mut self, jump: Jump) -> Outcome {
        let target = self.target_of(jump).ok_or_else(|| self.undefined(jump.target))?;
        if self.is_short(jump) {
            self.builder.emit(&[jump.shape.opcode, (target.offset - self.line_offset - 2) as u8]);
        } else {
            self.long_jump(jump.shape, target);
        }
        Ok(())
    }
}
