//! The bytes up to and including the opcode: legacy prefixes and REX, or VEX, XOP or EVEX.

use super::*;

impl Encoder<'_> {
    #[inline]
    pub(super) fn legacy_opcode(&mut self) -> Result<(), Diagnostic> {
        let form = self.form;
        self.size_prefixes()?;
        if form.has(flag::WAIT) {
            self.prefixes.add(WAIT)?;
        }
        // VIA's instructions have `rep` in their opcodes, and may have it written too.
        if form.prefix != 0 && !(form.has(flag::REP) && self.prefixes.repeat == form.prefix) {
            self.prefixes.add(form.prefix)?;
        }
        self.rex()?;
        match form.places[0] {
            Place::FarSegment => self.jump_prefixes(Place::FarSegment),
            _ => self.prefixes.write(self.builder.bytes()),
        }
        self.escape_and_opcode();
        Ok(())
    }

    #[inline]
    pub(super) fn unprefixed_opcode(&mut self, lock: u8) -> Result<(), Diagnostic> {
        if self.form.operand_size == 8 && !self.form.has(flag::NO_REX_W) {
            self.prefixes.rex |= REX | REX_W;
        }
        self.rex()?;
        for byte in [lock, self.form.prefix, self.prefixes.rex] {
            if byte != 0 {
                self.byte(byte);
            }
        }
        self.escape_and_opcode();
        Ok(())
    }

    #[inline(always)]
    fn escape_and_opcode(&mut self) {
        let (form, out) = (self.form, self.builder.bytes());
        match (form.encoding, form.map) {
            (Encoding::Now3d, _) => return out.extend_from_slice(&[0x0F, 0x0F]),
            (_, 0) => {}
            (_, 1) => out.push(0x0F),
            (_, map) => out.extend_from_slice(&[0x0F, if map == 2 { 0x38 } else { 0x3A }]),
        }
        let register = if form.modrm.is_none() { self.rm & 7 } else { 0 };
        match form.second_opcode {
            None => out.push(form.opcode + register),
            Some(second) => {
                let swaps =
                    self.settings.swap_x87 && matches!(form.opcode, 0xDC | 0xDE) && second >= 0xE0;
                out.extend_from_slice(&[
                    form.opcode,
                    (second + register) ^ if swaps { 8 } else { 0 },
                ]);
            }
        }
    }

    #[inline]
    pub(super) fn size_prefixes(&mut self) -> Result<(), Diagnostic> {
        let (form, written) = (self.form, self.choice.sized_by_prefix);
        if form.address_size != 0 {
            self.set_address_size(form.address_size)?;
        }
        if form.operand_size == self.settings.mode.operand_size(true) {
            if !(written && self.prefixes.operand_size != 0) {
                self.prefixes.add(OPERAND_SIZE)?;
            }
        } else if form.operand_size == 8 && !form.has(flag::NO_REX_W) {
            // Exchanging `rax` with itself is a plain `nop`.
            let is_nop = self.is_plain_opcode(0x90) && self.rm == 0;
            if !(is_nop || written && self.prefixes.rex & REX_W != 0) {
                self.prefixes.add(REX | REX_W)?;
            }
        }
        Ok(())
    }

    /// The high bits of the reg, index and r/m registers, in the order that every prefix has them.
    #[inline]
    fn extensions(&self) -> u8 {
        let index = self.address.map_or(0, |address| address.index);
        (self.reg >> 3 & 1) << 2 | (index >> 3 & 1) << 1 | self.rm >> 3 & 1
    }

    #[inline]
    fn rex(&mut self) -> Result<(), Diagnostic> {
        let extensions = self.extensions();
        if extensions != 0 {
            self.prefixes.add(REX | extensions)?;
        }
        if self.has_high_byte && self.prefixes.rex != self.instruction.prefixes.rex {
            return Err(Diagnostic::error("ah, ch, dh and bh cannot be used with a REX prefix")
                .help("r8 to r15, spl, bpl, sil, dil and 64-bit operands all need that prefix"));
        }
        if self.instruction.wishes.rex && !self.has_high_byte {
            self.prefixes.rex |= REX;
        }
        Ok(())
    }

    /// Writes the few legacy prefixes that may come first, and gives the W, vvvv and pp fields.
    #[inline]
    fn begin_vector(&mut self) -> Result<u8, Diagnostic> {
        if self.prefixes.rex != 0 || self.instruction.wishes.rex {
            let name = self.instruction.mnemonic.name();
            return Err(Diagnostic::error(format!("{name} takes no REX prefix")));
        }
        self.prefixes.write(self.builder.bytes());
        let pp = [0, 0x66, 0xF3, 0xF2].iter().position(|&prefix| prefix == self.form.prefix);
        Ok(u8::from(self.form.wide) << 7 | (!self.vvvv & 0xF) << 3 | pp.unwrap_or(0) as u8)
    }

    #[inline]
    pub(super) fn vex_opcode(&mut self) -> Result<(), Diagnostic> {
        let (form, extensions) = (self.form, self.extensions());
        let last = self.begin_vector()? | form.length << 2;
        let is_short = form.map == 1
            && !form.wide
            && extensions & 3 == 0
            && self.instruction.wishes.vector != Some(VectorEncoding::LongVex);
        if is_short {
            self.builder.emit(&[0xC5, (!extensions & 4) << 5 | last, form.opcode]);
        } else {
            let first = if form.encoding == Encoding::Xop { 0x8F } else { 0xC4 };
            self.builder.emit(&[first, !extensions << 5 | form.map, last, form.opcode]);
        }
        self.builder.bytes().extend(form.second_opcode);
        Ok(())
    }

    #[inline]
    pub(super) fn evex_opcode(&mut self) -> Result<(), Diagnostic> {
        let (form, instruction) = (self.form, self.instruction);
        // The fifth bit of a register in r/m goes where an index has its fourth, and the fifth bit
        // of a vector index where vvvv has its own.
        let extensions = self.extensions() | (self.rm >> 4) << 1;
        let high_vvvv = (self.vvvv | self.address.map_or(0, |address| address.index)) >> 4;
        let (length, embedded) = match instruction.rounding {
            Some(Rounding::Suppress) => (0, true),
            Some(rounding) => (rounding as u8, true),
            None => (form.length, instruction.memory().is_some_and(|m| m.broadcast.is_some())),
        };
        let first = !extensions << 5 | (!self.reg & 16) | form.map;
        let second = self.begin_vector()? | 4;
        let third = u8::from(instruction.zeroing) << 7
            | length << 5
            | u8::from(embedded) << 4
            | (high_vvvv ^ 1) << 3
            | instruction.mask;
        self.builder.emit(&[0x62, first, second, third, form.opcode]);
        Ok(())
    }
}
