//! Writes an instruction in the form that was chosen for it.

use tenon_core::{Branch, Builder, Definition, Field, Fixup, Range, SymbolId, Tail};
use tenon_object::Binding;
use tenon_source::{Diagnostic, Diagnostics, Span};

use crate::address::{self, Address, Demands};
use crate::form::{Encoding, Form, Place, flag, kind};
use crate::operand::as_signed;
use crate::prefixes::{self, ADDRESS_SIZE, LOCK, OPERAND_SIZE, REX, REX_W, WAIT};
use crate::select::Choice;
use crate::{
    Class, Instruction, Memory, Mode, Operand, Operator, Prefixes, Register, Rounding, Settings,
    Tag, Value, VectorEncoding, branch, tolerated,
};

mod checks;
mod leading;
mod trailing;

/// The most bytes that an instruction may have.
const LONGEST: usize = 15;

pub(crate) struct Encoder<'a> {
    instruction: &'a Instruction,
    form: &'static Form,
    choice: Choice,
    settings: &'a Settings,
    span: Span,
    builder: &'a mut Builder,
    diagnostics: &'a mut Diagnostics,
    /// Where the instruction begins among the builder's bytes.
    start: usize,
    prefixes: Prefixes,
    /// The numbers of the registers in each field. The opcode's counts as `rm`.
    reg: u8,
    rm: u8,
    vvvv: u8,
    address: Option<Address>,
    asked_address_size: Option<u8>,
    has_high_byte: bool,
}

impl<'a> Encoder<'a> {
    #[inline]
    pub fn new(
        instruction: &'a Instruction,
        choice: Choice,
        settings: &'a Settings,
        span: Span,
        builder: &'a mut Builder,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Encoder {
            instruction,
            form: choice.form,
            choice,
            settings,
            span,
            start: builder.bytes().len(),
            builder,
            diagnostics,
            prefixes: instruction.prefixes,
            reg: 0,
            rm: 0,
            vvvv: 0,
            address: None,
            asked_address_size: None,
            has_high_byte: false,
        }
    }

    #[inline]
    pub fn encode(&mut self) -> Result<(), Diagnostic> {
        prefixes::check(self.instruction, self.form)?;
        self.check()?;
        if let [Operand::Target(target)] = *self.instruction.operands {
            return self.jump(target);
        }
        self.place_operands()?;
        match self.form.encoding {
            Encoding::Legacy | Encoding::Now3d => self.legacy_opcode()?,
            Encoding::Vex | Encoding::Xop => self.vex_opcode()?,
            Encoding::Evex => self.evex_opcode()?,
        }
        self.modrm();
        self.immediates()?;
        if self.form.encoding == Encoding::Now3d {
            self.byte(self.form.opcode);
        }
        let length = self.builder.bytes().len() - self.start;
        if length > LONGEST {
            self.warn(format!(
                "this takes {length} bytes, and a processor refuses more than {LONGEST}"
            ));
        }
        Ok(())
    }

    /// As [`encode`](Self::encode), after legacy prefixes that the front end has written.
    #[inline]
    pub fn unprefixed(&mut self) -> Result<(), Diagnostic> {
        self.place_operands()?;
        // Of the prefixes, only the lock that stands for a control register's high bit is left.
        let Prefixes { lock, rex, address_size, .. } = self.prefixes;
        if address_size != self.instruction.prefixes.address_size {
            let name = self.instruction.mnemonic.name();
            return Err(Diagnostic::error(format!("{name} takes no address of this size")));
        }
        self.prefixes = Prefixes::default();
        self.prefixes.rex = rex;
        match self.form.encoding {
            Encoding::Legacy | Encoding::Now3d => self.unprefixed_opcode(lock)?,
            Encoding::Vex | Encoding::Xop => self.vex_opcode()?,
            Encoding::Evex => self.evex_opcode()?,
        }
        self.prefixes.address_size = address_size;
        self.modrm();
        self.immediates()?;
        if self.form.encoding == Encoding::Now3d {
            self.byte(self.form.opcode);
        }
        Ok(())
    }

    #[inline]
    fn place_operands(&mut self) -> Result<(), Diagnostic> {
        for (operand, &place) in self.instruction.operands.iter().zip(&self.form.places) {
            match operand {
                Operand::Register(register) => self.place_register(*register, place)?,
                Operand::Memory(memory) => self.place_memory(memory, place)?,
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn place_register(&mut self, register: Register, place: Place) -> Result<(), Diagnostic> {
        let mut number = register.number;
        match register.class {
            Class::HighByte => self.has_high_byte = true,
            Class::RexByte => self.prefixes.rex |= REX,
            Class::Control if number >= 8 && self.settings.mode != Mode::Bits64 => {
                self.prefixes.add(LOCK)?;
                number -= 8;
            }
            _ => {}
        }
        match place {
            Place::Reg => self.reg = number,
            Place::Rm | Place::Opcode => self.rm = number,
            Place::RegAndRm => (self.reg, self.rm) = (number, number),
            Place::Vvvv => self.vvvv = number,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn place_memory(&mut self, memory: &Memory, place: Place) -> Result<(), Diagnostic> {
        let (form, mode) = (self.form, self.settings.mode);
        let address_size = self.choose_address_size(memory)?;
        self.choose_segment(memory, place)?;
        if place != Place::Rm {
            return self.check_implied_address(memory, place);
        }
        let demands = Demands {
            mode,
            address_size,
            wraps: self.address_wraps(),
            disp8_scale: match form.encoding {
                Encoding::Evex if memory.broadcast.is_some() => form.broadcast,
                Encoding::Evex => form.disp8_scale,
                _ => 1,
            },
            width: self.instruction.wishes.displacement,
            needs_sib: form.has(flag::NEEDS_SIB),
        };
        let address = address::encode(memory, demands)?;
        self.check_address(memory, &address, address_size)?;
        if memory.displacement.operator == Operator::TlsCall {
            let position = self.builder.position();
            let (field, tag) = (Field::little(0, Range::Either), Tag::of(Operator::TlsCall).bits());
            let (value, span) = (memory.displacement.expr, self.span);
            self.builder.fixup(Fixup { position, field, tag, value, span });
        }
        self.rm = address.base;
        self.address = Some(address);
        Ok(())
    }

    #[inline]
    fn choose_address_size(&mut self, memory: &Memory) -> Result<u8, Diagnostic> {
        let is_widened = self.form.has(flag::MPX) && self.settings.mode == Mode::Bits16;
        let asked =
            Some(if is_widened { 4 } else { self.form.address_size }).filter(|&size| size != 0);
        let size = match (memory.address_size()?, asked) {
            (Some(size), Some(asked)) if size != asked => {
                return Err(Diagnostic::error("the register must be as wide as the address"));
            }
            (size, asked) => size.or(asked),
        };
        if let Some(size) = size {
            if self.asked_address_size.replace(size).is_some_and(|other| other != size) {
                return Err(Diagnostic::error("the two addresses differ in size"));
            }
            self.set_address_size(size)?;
        }
        Ok(self.address_size())
    }

    #[inline]
    fn set_address_size(&mut self, size: u8) -> Result<(), Diagnostic> {
        let mode = self.settings.mode;
        if size == mode.address_size(true) {
            self.prefixes.address_size = ADDRESS_SIZE;
        }
        if size != self.address_size() {
            let (bits, mode) = (size * 8, mode.bits());
            let prefixed =
                if self.prefixes.address_size != 0 { " with an address prefix" } else { "" };
            let message =
                format!("a {bits}-bit address cannot be used in {mode}-bit mode{prefixed}");
            return Err(Diagnostic::error(message));
        }
        Ok(())
    }

    #[inline]
    fn address_size(&self) -> u8 {
        self.settings.mode.address_size(self.prefixes.address_size != 0)
    }

    /// Whether the top half of a 64-bit address is lost, so that a displacement may be unsigned.
    #[inline]
    fn address_wraps(&self) -> bool {
        self.address_size() < 8 || (self.is_plain_opcode(0x8D) && self.form.operand_size < 8)
    }

    #[inline]
    fn is_plain_opcode(&self, opcode: u8) -> bool {
        self.form.opcode == opcode && self.form.map == 0
    }

    /// A segment that would be used anyway gets no prefix.
    #[inline]
    fn choose_segment(&mut self, memory: &Memory, place: Place) -> Result<(), Diagnostic> {
        let Some(segment) = memory.segment else { return Ok(()) };
        let usual = match place {
            Place::Destination if segment.number == 0 => return Ok(()),
            Place::Destination => return Err(Diagnostic::error("this operand is always in es")),
            Place::Source => Register::new(Class::Segment, 3),
            _ => memory.default_segment(),
        };
        if self.is_plain_opcode(0x8D) {
            self.warn("a segment makes no difference to lea".into());
        }
        if segment == usual || segment.segment_prefix() == self.prefixes.segment {
            return Ok(());
        }
        self.prefixes.add(segment.segment_prefix())
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        self.builder.bytes().push(byte);
    }

    #[cold]
    fn warn(&mut self, message: String) {
        self.diagnostics.push(Diagnostic::warning(message).at(self.span));
    }
}
