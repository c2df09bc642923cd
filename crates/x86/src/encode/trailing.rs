//! The bytes after the opcode: ModRM, SIB, displacement, immediates and the distances of jumps.

use super::*;

impl Encoder<'_> {
    #[inline]
    pub(super) fn modrm(&mut self) {
        let Some(fixed) = self.form.modrm else { return };
        let modrm = fixed | (self.reg & 7) << 3;
        let Some(address) = self.address else {
            return self.byte(0xC0 | modrm | self.rm & 7);
        };
        self.byte(modrm | address.modrm);
        self.builder.bytes().extend(address.sib);
        match address.displacement.as_constant() {
            _ if address.width == 0 => {}
            Some(number) => self.number(number, address.width),
            None => self.symbolic_displacement(&address, modrm),
        }
    }

    fn symbolic_displacement(&mut self, address: &Address, modrm: u8) {
        let Value { mut expr, operator } = address.displacement;
        let range = if self.address_wraps() { Range::Either } else { Range::Signed };
        let mut field = Field::little(address.width * 8, range);
        if address.is_rip_relative {
            // The processor counts from the end of the instruction.
            let rest: u8 = self.form.places.iter().map(|&place| immediate_size(place)).sum();
            let rest = rest + u8::from(self.form.encoding == Encoding::Now3d);
            (field, expr) = (field.relative(), expr.plus(-4 - i64::from(rest)));
        } else if operator == Operator::GotPc && self.settings.mode != Mode::Bits64 {
            expr = expr.plus(self.length_so_far());
        }
        let relaxable = self.linker_may_rewrite(address, modrm >> 3 & 7);
        let tag = Tag {
            relaxable,
            is_displacement: true,
            has_rex: self.prefixes.rex != 0,
            ..self.tag(operator, range)
        };
        self.builder.hole(field, tag.bits(), expr, self.span);
    }

    fn tag(&self, operator: Operator, range: Range) -> Tag {
        let is_zero_extended = range == Range::Either && self.settings.mode == Mode::Bits64;
        Tag { is_zero_extended, ..Tag::of(operator) }
    }

    /// Whether this is one of the uses of a GOT entry that the ABI lets a linker make direct:
    /// `call`, `jmp`, `mov`, `test` and the eight arithmetic instructions.
    fn linker_may_rewrite(&self, address: &Address, reg: u8) -> bool {
        let is_bare = address.modrm == 5;
        let opcode = self.form.opcode;
        (is_bare || address.modrm >> 6 == 2)
            && (self.settings.relax_got || is_bare && !address.is_rip_relative)
            && self.prefixes.operand_size == 0
            && self.form.map == 0
            && (matches!((opcode, reg), (0xFF, 2 | 4) | (0x8B | 0x85, _)) || opcode & !0x38 == 0x03)
    }

    #[inline]
    pub(super) fn immediates(&mut self) -> Result<(), Diagnostic> {
        let (mut last_byte, mut far_segment) = (None, None);
        for (i, (operand, &place)) in
            self.instruction.operands.iter().zip(&self.form.places).enumerate()
        {
            match (*operand, place) {
                (Operand::Register(register), Place::Is4) => last_byte = Some(register.number << 4),
                (Operand::Memory(memory), Place::Offset) => {
                    // As in any address of 64-bit mode, the GOT counts from the field itself.
                    let mut value = memory.displacement;
                    if value.operator == Operator::GotPc && self.settings.mode == Mode::Bits64 {
                        value.expr = value.expr.plus(-self.length_so_far());
                    }
                    self.value(value, place, Range::Either);
                }
                (Operand::Immediate(value), Place::Nibble) => {
                    let nibble = value.as_constant().unwrap_or_default() as u8;
                    last_byte = last_byte.map(|byte| byte | nibble);
                }
                (Operand::Immediate(value), Place::FarSegment) => far_segment = Some(value),
                (Operand::Immediate(value), _) if place != Place::Implied => {
                    // GNU as overlooks the sign where only `rex64` makes the operation wide.
                    let signed = self.form.accepts[i] == kind::IMM32_SIGNED
                        && (!self.choice.sized_by_prefix || self.form.has(flag::NO_REX_W));
                    let range = if signed { Range::Signed } else { Range::Either };
                    self.value(value, place, range);
                }
                _ => {}
            }
        }
        if let Some(segment) = far_segment {
            self.value(segment, Place::Imm16, Range::Either);
        }
        self.builder.bytes().extend(last_byte);
        Ok(())
    }

    #[inline]
    fn value(&mut self, value: Value, place: Place, range: Range) {
        let is_displacement = place == Place::Offset;
        let size = if is_displacement { self.address_size() } else { immediate_size(place) };
        if let Some(number) = value.as_constant() {
            let number =
                if size < 8 { as_signed(number, self.choice.size.max(size)) } else { number };
            return self.number(number, size);
        }
        // The GOT's address counts from the start of the instruction that names it.
        let lead = if value.operator == Operator::GotPc { self.length_so_far() } else { 0 };
        let tag = Tag { is_displacement, ..self.tag(value.operator, range) };
        self.builder.hole(
            Field::little(size * 8, range),
            tag.bits(),
            value.expr.plus(lead),
            self.span,
        );
    }

    #[inline]
    fn number(&mut self, number: i64, size: u8) {
        if size < 8 && number.unsigned_abs() >> (size * 8) != 0 {
            let kept = number & ((1 << (size * 8)) - 1);
            self.warn(format!(
                "{number:#x} does not fit in {} bits, and is cut to {kept:#x}",
                size * 8
            ));
        }
        let out = self.builder.bytes();
        out.extend_from_slice(&number.to_le_bytes());
        out.truncate(out.len() - 8 + usize::from(size));
    }

    fn length_so_far(&mut self) -> i64 {
        (self.builder.bytes().len() - self.start) as i64
    }

    pub(super) fn jump(&mut self, target: Value) -> Result<(), Diagnostic> {
        let (form, mode, place) = (self.form, self.settings.mode, self.form.places[0]);
        self.check_wished_width(if mode == Mode::Bits16 { 2 } else { 4 })?;
        self.size_prefixes()?;
        if self.instruction.wishes.rex {
            self.prefixes.rex |= REX;
        }
        self.jump_prefixes(place);
        let is_16_bit = mode.operand_size(self.prefixes.operand_size != 0) == 2
            && self.prefixes.rex & REX_W == 0;
        let (symbol, addend) = target.expr.as_symbol().unzip();
        let is_exact =
            addend.is_none_or(|addend| addend == 0) && target.expr.as_constant().is_none();
        let may_use_plt = mode == Mode::Bits64 && !is_16_bit && is_exact;
        let mut tag = Tag::of(target.operator);
        if place == Place::Branch {
            match tag.operator {
                Operator::None | Operator::Plt => {}
                Operator::GotPc => tag.operator = Operator::None,
                other => {
                    return Err(Diagnostic::error(format!(
                        "a jump cannot go to @{}",
                        other.name()
                    ))
                    .help("to jump to where it points, write it as memory"));
                }
            }
            let wishes = self.instruction.wishes;
            let skipping =
                (wishes.skips_jump && is_16_bit).then(|| branch::skipping_forms(form.opcode));
            let forms = (skipping.flatten())
                .unwrap_or_else(|| branch::forms(form.opcode, is_16_bit, wishes.displacement > 1));
            (tag.plt_if_global, tag.preemptible) = (may_use_plt, self.settings.preemptible);
            let branch = Branch { forms, target: target.expr, tag: tag.bits() };
            self.builder.tail(Tail::Branch(branch), self.span);
            return Ok(());
        }
        self.byte(form.opcode);
        self.builder.bytes().extend(form.second_opcode);
        let field = match place {
            Place::Rel8 => Field::little(8, Range::Signed),
            // Only `xbegin` has a second byte, and its target does not wrap round at 64 KiB.
            _ if is_16_bit && form.second_opcode.is_some() => Field::little(16, Range::Signed),
            _ if is_16_bit => Field::little(16, Range::Either),
            _ => {
                Field::little(32, if mode == Mode::Bits64 { Range::Signed } else { Range::Either })
            }
        };
        let is_known_local = symbol.is_some_and(|symbol| self.is_known_local(symbol));
        if may_use_plt && place == Place::Rel && !is_known_local && tag.operator == Operator::None {
            tag.plt_if_global = true;
        }
        let value = target.expr.plus(-(field.bytes() as i64));
        self.builder.hole(field.relative(), tag.bits(), value, self.span);
        Ok(())
    }

    /// Another name for a symbol that is not yet defined is not known to be anything.
    fn is_known_local(&self, symbol: SymbolId) -> bool {
        let symbols = &self.builder.symbols;
        let original = match symbols[symbol].definition {
            Definition::Equate(value) => value.as_symbol().map_or(symbol, |(original, _)| original),
            _ => symbol,
        };
        symbols[original].is_defined() && symbols[symbol].attributes.binding == Binding::Local
    }

    /// Writes the prefixes that mean something on a jump. Like GNU as, it drops the others.
    pub(super) fn jump_prefixes(&mut self, place: Place) {
        let Prefixes { operand_size, address_size, segment, repeat, rex, .. } = self.prefixes;
        let takes_hint = matches!(place, Place::Branch | Place::Rel8);
        let hint = if matches!(segment, 0x2E | 0x3E) && takes_hint { segment } else { 0 };
        let size = if place == Place::Rel8 { address_size } else { operand_size };
        let kept = [size, hint, repeat, rex].into_iter().filter(|&byte| byte != 0);
        if kept.clone().count() < self.prefixes.bytes().count() {
            self.warn(format!(
                "a prefix means nothing on {}, and is left out",
                self.instruction.mnemonic.name()
            ));
        }
        self.builder.bytes().extend(kept);
    }
}

#[inline]
fn immediate_size(place: Place) -> u8 {
    match place {
        Place::Imm8 | Place::Is4 => 1,
        Place::Imm16 => 2,
        Place::Imm32 => 4,
        Place::Imm64 => 8,
        _ => 0,
    }
}
