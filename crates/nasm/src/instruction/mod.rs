//! Instructions. The table of forms and the encoder are those of the GNU syntax; what is here is
//! NASM's way of writing operands, and its choice among the forms that fit.

mod address;
mod choice;
mod irregular;
mod jumps;
mod names;
mod operands;
mod prefixes;
mod processor;
mod sizes;
mod variants;

use choice::Choice;
pub(crate) use jumps::Jump;
use names::Family;
pub(crate) use names::{Spelling, instruction_names};
use operands::{What, Written};
use prefixes::Wish;
pub(crate) use prefixes::{Prefix, Prefixes};
pub(crate) use processor::Processor;
use tenon_source::Diagnostic;
use tenon_x86::form::{Encoding, Place, flag, kind};
use tenon_x86::{Form, Mode, Operand, Value, encode_unprefixed};

use crate::Outcome;
use crate::assembler::{Addressing, Assembler, Stage};
use crate::cursor::Cursor;
use crate::expression::Number;
use crate::layout::Doubt;
use crate::output::{Reading, fits, overflow, sign_extended};

impl Assembler<'_> {
    #[inline]
    pub fn instruction(
        &mut self,
        spelling: Spelling,
        prefixes: Prefixes,
        count: i64,
        cursor: &mut Cursor,
    ) -> Outcome {
        let written = &mut Written::new(spelling, prefixes);
        self.operands(written, cursor)?;
        self.note_instruction();
        self.lasting.bound.note_use();
        if spelling.family == Family::Transfer && jumps::is_direct(written) {
            return self.jumps(written, count);
        }
        if self.stage == Stage::Reading
            && (self.inherits_addressing(written) || !is_settled(written))
        {
            self.doubt = Doubt::Size;
            return Ok(());
        }
        self.repeat(count, |assembler| assembler.encode(written))
    }

    /// Whether a later `default rel` gives the instruction another size after the first pass.
    #[inline]
    fn inherits_addressing(&mut self, written: &Written) -> bool {
        let follows_default = match &written.address {
            Some(it) => it.is_absolute() && it.is_relative.is_none() && !it.is_in_fs_or_gs,
            None => written.spelling.family == Family::Address,
        };
        if !follows_default || self.state.mode != Mode::Bits64 {
            return false;
        }
        self.lasting.addressing.note_use();
        let inherits = self.state.addressing == Addressing::Inherited;
        self.repeats.is_particular |= inherits;
        inherits
    }

    #[inline]
    fn encode(&mut self, written: &mut Written) -> Outcome {
        self.normalise(written)?;
        if !written.bytes.is_empty() && written.prefixes.operand_size != Some(8) {
            self.lone_prefixes(&written.prefixes)?;
            self.builder.emit(written.bytes);
            return Ok(());
        }
        let mut choice =
            Choice::new(written, self.address_size(&written.prefixes, written.address.as_ref())?);
        let form = self.choose(written, &mut choice)?;
        self.check_sizes(written, form)?;
        self.state.processor.check(form, written.spelling.mnemonic.name())?;
        if written.prefixes != Prefixes::default() || form.has(flag::WAIT | flag::BND) {
            let writes_memory = written.address.is_some()
                && (written.spelling.family == Family::Exchange
                    || matches!(written.operands[0].what, What::Memory));
            self.suit_prefixes(&mut written.prefixes, form, writes_memory)?;
        }
        let displacement = self.place_numbers(written, &mut choice, form)?;
        let is_legacy = matches!(form.encoding, Encoding::Legacy);
        // Where no register gives the size, a written prefix does, and contradicts nothing.
        let is_sized_by_prefix =
            written.prefixes.operand_size.is_some() && written.general_size() == 0;
        let size = if is_legacy && !is_sized_by_prefix {
            written.size_prefix.unwrap_or(form.operand_size)
        } else {
            0
        };
        self.legacy_prefixes(&written.prefixes, size, choice.address_size);
        let (start, settings) = (self.builder.progress(), self.settings());
        encode_unprefixed(&choice.instruction, form, &settings, &mut self.builder)?;
        if written.prefixes.wish == Some(Wish::ShortVex)
            && self.builder.output_since(start).0[0] != 0xC5
        {
            return Err(Diagnostic::error("these operands need the long VEX prefix"));
        }
        if choice.has_addresses {
            self.refer_to_addresses(written, form, displacement, start);
        }
        Ok(())
    }

    /// Gives the encoder each number cut to its field, and zeros for addresses. Returns the field of
    /// a displacement that is an address.
    #[inline]
    fn place_numbers(
        &mut self,
        written: &Written,
        choice: &mut Choice,
        form: &Form,
    ) -> Outcome<Option<(u8, Reading)>> {
        let mut displacement = None;
        for (index, operand) in written.operands.iter().enumerate() {
            match (operand.what, &written.address) {
                (What::Immediate(number), _) => {
                    let value = self.immediate(number, operand.size, form, index)?;
                    choice.has_addresses |= number.as_plain().is_none();
                    choice.instruction.operands[index] = Operand::Immediate(Value::constant(value));
                }
                (What::Memory, Some(address)) => {
                    displacement = self.displacement(address, choice, form, index)
                }
                _ => {}
            }
        }
        Ok(displacement)
    }

    #[inline]
    fn immediate(&mut self, number: Number, size: u8, form: &Form, index: usize) -> Outcome<i64> {
        let width = field_width(form.places[index]);
        let operation = if form.operand_size == 0 { width } else { form.operand_size };
        let is_extended = matches!(form.accepts[index], kind::IMM8_SIGNED | kind::IMM32_SIGNED);
        let is_sized_well = size == 0 || size == width || (is_extended && size >= operation.min(4));
        if !is_sized_well && width != 0 && form.places[0] != Place::FarSegment {
            return Err(Diagnostic::error(format!(
                "the number has {} bits here, not {}",
                width * 8,
                u32::from(size) * 8
            )));
        }
        let value = number.as_plain().unwrap_or(0);
        if width == 0 {
            return Ok(value & 15);
        }
        let kept = sign_extended(value, width);
        let is_changed = match is_extended {
            true => !fits(value, operation) || sign_extended(value, operation) != kept,
            false => !fits(value, width),
        };
        if is_changed {
            self.warn("number-overflow", overflow(value, width, is_extended));
        }
        Ok(kept)
    }

    #[inline]
    fn displacement(
        &mut self,
        address: &address::Address,
        choice: &mut Choice,
        form: &Form,
        index: usize,
    ) -> Option<(u8, Reading)> {
        let (size, value) = (choice.address_size, address.displacement.as_plain());
        let long = if form.places[index] == Place::Offset { size } else { size.min(4) };
        let is_byte = address.width == 1 && address.base.is_some();
        let width = if is_byte && form.encoding != Encoding::Evex { 1 } else { long };
        let kept = sign_extended(value.unwrap_or(0), width);
        if let Some(value) = value
            && (!fits(value, size) || sign_extended(value, size) != kept)
        {
            self.warn("number-overflow", overflow(value, width, width < size));
        }
        choice.instruction.wishes.displacement = match value {
            _ if address.base.is_none() => 0,
            None => width,
            Some(_) if address.width > 1 => long,
            Some(_) => address.width,
        };
        if let Operand::Memory(memory) = &mut choice.instruction.operands[index] {
            memory.displacement = Value::constant(kept);
        }
        choice.has_addresses |= value.is_none();
        let reading = match () {
            _ if choice.is_relative => Reading::FromEnd(0),
            _ if width < size => Reading::Signed,
            _ => Reading::Plain,
        };
        value.is_none().then_some((width, reading))
    }

    /// Notes the fields that hold addresses, from the end of the instruction back.
    fn refer_to_addresses(
        &mut self,
        written: &Written,
        form: &Form,
        displacement: Option<(u8, Reading)>,
        start: crate::output::Progress,
    ) {
        let length = self.builder.output_since(start).0.len();
        let has_last_byte = form.encoding == Encoding::Now3d || form.places.contains(&Place::Is4);
        let (mut to_end, count) = (if has_last_byte { 1 } else { 0 }, written.operands.len());
        for step in 0..count {
            let index = if form.places[0] == Place::FarSegment { step } else { count - 1 - step };
            let width = field_width(form.places[index]);
            to_end += width;
            if let What::Immediate(number) = written.operands[index].what
                && number.as_plain().is_none()
                && width != 0
            {
                let reading = if form.accepts[index] == kind::IMM32_SIGNED {
                    Reading::Signed
                } else {
                    Reading::Plain
                };
                self.refer(start.0.plus(length - usize::from(to_end)), number, width, reading);
            }
        }
        if let (Some((width, reading)), Some(address)) = (displacement, &written.address) {
            to_end += width;
            let reading =
                if reading == Reading::FromEnd(0) { Reading::FromEnd(to_end) } else { reading };
            self.refer(
                start.0.plus(length - usize::from(to_end)),
                address.displacement,
                width,
                reading,
            );
        }
    }

    /// An error about the mode, with the likeliest cause.
    #[cold]
    fn with_mode_advice(&self, message: String) -> Diagnostic {
        let error = Diagnostic::error(message);
        match (self.state.mode, self.options.format.mode) {
            (Mode::Bits16, Mode::Bits16) => error.help(
                "a flat binary starts in 16-bit mode: say bits 64, or assemble with -f elf64",
            ),
            (Mode::Bits32, Mode::Bits32) => error.help("for 64-bit code, assemble with -f elf64"),
            (Mode::Bits64, Mode::Bits64) => error.help("for 32-bit code, assemble with -f elf32"),
            _ => error,
        }
    }
}

/// Whether all that the size of the instruction depends on is known.
#[inline]
fn is_settled(written: &Written) -> bool {
    let is_known = |operand: &operands::Operand| match operand.what {
        What::Immediate(number) => number.is_known(),
        _ => true,
    };
    written.operands.iter().all(is_known)
        && written
            .address
            .as_ref()
            .is_none_or(|it| it.displacement.is_known() && !it.is_undecided())
}

#[inline]
fn field_width(place: Place) -> u8 {
    match place {
        Place::Imm8 => 1,
        Place::Imm16 | Place::FarSegment => 2,
        Place::Imm32 => 4,
        Place::Imm64 => 8,
        _ => 0,
    }
}
