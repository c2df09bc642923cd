//! Rules that an instruction can break though its operands fit a form.

use super::*;

impl Encoder<'_> {
    #[inline]
    pub(super) fn check(&mut self) -> Result<(), Diagnostic> {
        let (instruction, form) = (self.instruction, self.form);
        let name = || instruction.mnemonic.name();
        if self.choice.guessed {
            let taken = format!("{}{}", name(), char::from(form.suffix));
            self.warn(format!("nothing gives {} a size, so it is taken as {taken}", name()));
        }
        if form.has(flag::DUBIOUS) {
            self.warn(format!("{} is not usually written with these operands", name()));
        }
        if self.prefixes.operand_size != 0 && self.is_vector() {
            return Err(Diagnostic::error(format!("{} takes no operand-size prefix", name())));
        }
        if self.prefixes.wait != 0 && !matches!(form.encoding, Encoding::Legacy | Encoding::Now3d) {
            return Err(Diagnostic::error(format!("wait cannot be a prefix of {}", name())));
        }
        if let (Place::FarSegment, [_, Operand::Immediate(offset)]) =
            (form.places[0], &*instruction.operands)
        {
            if self.prefixes.operand_size != 0 && !self.choice.sized_by_prefix {
                return Err(Diagnostic::error(format!(
                    "{} takes a suffix or a size prefix, not both",
                    name()
                )));
            }
            Field::little(form.operand_size * 8, Range::Either)
                .check(as_signed(offset.as_constant().unwrap_or(0), 4))?;
        }
        if form.encoding == Encoding::Evex {
            self.check_decorations()?;
        }
        if form.has(flag::DISTINCT | flag::DISTINCT_DESTINATION) {
            self.check_distinct()?;
        }
        Ok(())
    }

    fn is_vector(&self) -> bool {
        self.form.encoding != Encoding::Legacy
            || self.form.accepts.iter().any(|kinds| kinds & (kind::VECTOR | kind::BOUND) != 0)
    }

    fn check_decorations(&self) -> Result<(), Diagnostic> {
        let Instruction { mask, zeroing, rounding, .. } = *self.instruction;
        let stores = matches!(self.instruction.operands.first(), Some(Operand::Memory(_)));
        Err(Diagnostic::error(match () {
            _ if mask == 0 && self.form.has(flag::NEEDS_MASK) => "this needs a mask, such as {k1}",
            _ if mask == 0 && zeroing => "{z} needs a mask",
            _ if zeroing && stores => "{z} cannot apply to memory",
            _ if rounding.is_some() && self.instruction.memory().is_some() => {
                "rounding and {sae} need all operands in registers"
            }
            _ => return Ok(()),
        }))
    }

    /// A gather with a register twice faults, which GNU as only warns of. The rest it refuses.
    fn check_distinct(&mut self) -> Result<(), Diagnostic> {
        let vector = |operand: &Operand| match operand {
            Operand::Register(register) => Some(register.number),
            Operand::Memory(memory) => memory.index.filter(|i| i.is_vector()).map(|i| i.number),
            _ => None,
        };
        let numbers: Vec<_> = self.instruction.operands.iter().filter_map(vector).collect();
        let checked = if self.form.has(flag::DISTINCT) { numbers.len() } else { 1 };
        if !(0..checked).any(|i| numbers[i + 1..].contains(&numbers[i])) {
            return Ok(());
        }
        let message = format!("the registers of {} must differ", self.instruction.mnemonic.name());
        if self.instruction.memory().is_some_and(|memory| memory.kinds() != kind::MEMORY) {
            self.warn(message);
            return Ok(());
        }
        Err(Diagnostic::error(message))
    }

    #[inline]
    pub(super) fn check_address(
        &self,
        memory: &Memory,
        address: &Address,
        size: u8,
    ) -> Result<(), Diagnostic> {
        let name = || self.instruction.mnemonic.name();
        if address.is_rip_relative && self.form.has(flag::NO_RIP) {
            return Err(Diagnostic::error(format!("{} cannot address from rip", name())));
        }
        // A linker rewrites the instructions that carry these, and knows only the general ones.
        let is_rewritten = |memory: &Memory| match memory.displacement.operator {
            Operator::GotNtpOff | Operator::TpOff => self.settings.mode != Mode::Bits64,
            Operator::GotTpOff | Operator::TlsLd => self.settings.mode == Mode::Bits64,
            _ => false,
        };
        if is_rewritten(memory) && self.is_vector() {
            let operator = memory.displacement.operator.name();
            return Err(Diagnostic::error(format!("{} cannot be used with @{operator}", name())));
        }
        if self.form.has(flag::MPX) && size != (self.settings.mode as u8).max(4) {
            return Err(Diagnostic::error(format!("{} takes no {}-bit address", name(), size * 8)));
        }
        Ok(())
    }

    /// `{disp16}` and `{disp32}` cannot choose between those two.
    #[inline]
    pub(super) fn check_wished_width(&self, long: u8) -> Result<(), Diagnostic> {
        match self.instruction.wishes.displacement {
            width @ 2.. if width != long => {
                Err(Diagnostic::error(format!("this has no displacement of {} bits", width * 8)))
            }
            _ => Ok(()),
        }
    }

    /// The operands of a string instruction give only sizes and a segment.
    pub(super) fn check_implied_address(
        &mut self,
        memory: &Memory,
        place: Place,
    ) -> Result<(), Diagnostic> {
        let (number, name) = match place {
            Place::Offset => return self.check_wished_width(self.address_size().min(4)),
            _ if self.is_plain_opcode(0xD7) => (3, "bx"),
            Place::Source => (6, "si"),
            _ => (7, "di"),
        };
        if memory.size != 0 && self.form.memory != 0 && u16::from(memory.size) != self.form.memory {
            return Err(Diagnostic::error("the two operands differ in size"));
        }
        let is_scaled = memory.index.is_some() && (memory.base.is_none() || memory.scale != 1);
        if is_scaled && self.address_size() == 2 {
            return Err(Diagnostic::error("a 16-bit address has no scale"));
        }
        if memory.is_absolute() && !self.form.places.contains(&Place::Destination) {
            let what =
                format!("an address with no register in {}", self.instruction.mnemonic.name());
            self.diagnostics.push(tolerated(&what).at(self.span));
        }
        address::displacement(memory.displacement, self.address_size(), self.address_wraps())?;
        let is_named = memory.base.is_some_and(|base| base.number == number)
            && memory.index.is_none()
            && memory.displacement.as_constant() == Some(0);
        if !is_named && (self.settings.guess_sizes || !memory.is_absolute()) {
            let start = ["", "e", "r"][usize::from(self.address_size() / 4)];
            self.warn(format!(
                "this instruction uses the memory at {start}{name}, whatever is written"
            ));
        }
        Ok(())
    }
}
