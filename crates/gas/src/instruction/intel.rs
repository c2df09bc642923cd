//! Operands in Intel syntax.
//!
//! An operand is read as an expression. Registers, segments and words such as `DWORD PTR` are
//! gathered as they are met, and what was gathered then says which kind of operand it is.

use smallvec::SmallVec;
use tenon_core::{BinaryOp, Builder, Definition, Expr, UnaryOp};
use tenon_source::{Diagnostic, Span};
use tenon_x86::form::{Place, kind};
use tenon_x86::{Class, Form, Instruction, Memory, Mode, Operand, Register, Value};

use super::{make_far, narrowed};
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end, is_in_name};
use crate::expression::{Parser, Part, word_operators};

#[rustfmt::skip]
const SIZES: &[(&[u8], u8)] = &[
    (b"qword", 8), (b"dword", 4), (b"byte", 1), (b"word", 2), (b"xmmword", 16), (b"ymmword", 32),
    (b"zmmword", 64), (b"tbyte", 10), (b"fword", 6), (b"mmword", 8), (b"oword", 16),
];

/// The words of an operand that are no symbols.
pub(crate) fn intel_keywords() -> impl Iterator<Item = &'static [u8]> {
    let others = ["ptr", "bcst", "offset", "flat", "short", "near", "far", "not"];
    SIZES.iter().map(|row| row.0).chain(others.map(str::as_bytes))
}

/// Whether a name would be read as a register, a keyword or an operator in Intel syntax.
pub fn is_intel_word(name: &[u8]) -> bool {
    let lower = name.to_ascii_lowercase();
    Register::named(&lower).is_some()
        || intel_keywords().chain(word_operators()).any(|word| word == lower)
}

/// What stands before `PTR`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pointee {
    Bytes(u8),
    Near,
    Far,
}

struct Held {
    register: Register,
    /// `None` if it has not been multiplied.
    scale: Option<i64>,
    is_in_brackets: bool,
}

#[derive(Default)]
pub(crate) struct Gathered {
    registers: SmallVec<[Held; 2]>,
    segment: Option<Register>,
    /// Whether a segment was written, if only `FLAT:`.
    has_segment: bool,
    pointee: Option<Pointee>,
    is_broadcast: bool,
    has_offset: bool,
    /// How deep in `OFFSET` and in square brackets the parser is.
    offsets: u8,
    pub brackets: u8,
    /// Where the last `]` ends.
    bracket_end: Option<usize>,
    has_symbol_in_brackets: bool,
    /// Whether a symbol plus a number is the operand of some operator, as in `(a+1)*2`.
    has_inner_address: bool,
    /// Whether `PTR` stands before a name, which makes the whole operand memory.
    has_sized_name: bool,
    /// Whether something under `PTR`, `[ ]` or the like is the operand of an operator.
    pub is_calculation: bool,
    /// Whether an infix operator stands outside all brackets and parentheses.
    pub has_outer_operator: bool,
}

fn misused() -> Diagnostic {
    Diagnostic::error("a register can only be added to an address, or multiplied by 1, 2, 4 or 8")
}

fn no_size() -> Diagnostic {
    Diagnostic::error("this operand is written with no size")
}

impl Gathered {
    pub fn close_bracket(&mut self, inner: Part, end: usize) {
        self.brackets -= 1;
        self.bracket_end = Some(end);
        self.has_symbol_in_brackets |= !self.has_offset && inner.expr.as_symbol().is_some();
    }

    pub fn note_operand(&mut self, operand: Expr, assembler: &Assembler) {
        self.has_inner_address |= self.offsets == 0
            && operand.as_symbol().is_some_and(|(_, addend)| addend != 0)
            && assembler.names_memory(operand);
    }

    /// Applies an operator to the registers in its operands.
    pub fn combine(
        &mut self,
        op: BinaryOp,
        left: Part,
        right: Part,
        builder: &mut Builder,
    ) -> Outcome {
        let (scaled, factor) = match (op, left.registers, right.registers) {
            (BinaryOp::Add, ..) | (BinaryOp::Subtract, _, 0) => return Ok(()),
            _ if self.brackets == 0 => return Err(misused()),
            (BinaryOp::Multiply, scaled, 0) => (scaled, right.expr),
            (BinaryOp::Multiply, 0, scaled) => (scaled, left.expr),
            _ => return Err(misused()),
        };
        let factor =
            builder.fold(factor).filter(|_| scaled.is_power_of_two()).ok_or_else(misused)?;
        let scale = &mut self.registers[scaled.trailing_zeros() as usize].scale;
        *scale = Some(scale.unwrap_or(1).wrapping_mul(factor));
        Ok(())
    }

    /// Shares the registers out as a base and an index.
    fn memory(&self, displacement: Value) -> Outcome<Memory> {
        let must_index = |held: &Held| {
            held.scale.is_some()
                || held.register.is_vector()
                || held.register.class == Class::NoIndex
        };
        // The stack pointer cannot be an index, and in 16 bits neither can `bx` or `bp`.
        let must_be_base = |held: &Held| match held.register.class {
            Class::Word => held.register.number < 6,
            _ => held.register.general_size() != 0 && held.register.number == 4,
        };
        let (base, index) = match &*self.registers {
            [] => (None, None),
            [only] if must_index(only) => (None, Some(only)),
            [only] => (Some(only), None),
            [first, second]
                if must_index(second) || !(must_index(first) || must_be_base(second)) =>
            {
                (Some(first), Some(second))
            }
            [first, second] => (Some(second), Some(first)),
            _ => return Err(misused()),
        };
        let scale = index.and_then(|index| index.scale).unwrap_or(1);
        if base.is_some_and(must_index)
            || !matches!(scale, 1 | 2 | 4 | 8)
            || self.registers.iter().any(|held| !held.is_in_brackets)
        {
            return Err(misused());
        }
        Ok(Memory {
            segment: self.segment,
            base: base.map(|held| held.register),
            index: index.map(|held| held.register),
            scale: scale as u8,
            size: if let Some(Pointee::Bytes(size)) = self.pointee { size } else { 0 },
            broadcast: self.is_broadcast.then_some(0),
            displacement,
        })
    }
}

impl Parser<'_, '_> {
    /// Reads on from `word` if it means something in Intel syntax.
    #[inline]
    pub(crate) fn intel_word(&mut self, word: &[u8], cursor: &mut Cursor) -> Outcome<Option<Part>> {
        if self.gathered.is_some()
            && let Some(register) = self.assembler.dialect.bare_register(word, cursor)
        {
            return self.register(register, cursor).map(Some);
        }
        let mut lower = [0; 7];
        let Some(lower) = lower.get_mut(..word.len()) else { return Ok(None) };
        lower.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        let pointee = match &*lower {
            b"not" => {
                return self
                    .tight(cursor)
                    .and_then(|operand| self.apply(UnaryOp::Complement, operand))
                    .map(Some);
            }
            b"short" => return self.without_registers(cursor).map(Some),
            b"offset" => return self.offset(cursor).map(Some),
            b"flat" if cursor.eat(b':') => return self.in_segment(None, cursor).map(Some),
            b"near" => Pointee::Near,
            b"far" => Pointee::Far,
            lower => match SIZES.iter().find(|row| row.0 == lower) {
                Some(&(_, size)) => Pointee::Bytes(size),
                None => return Ok(None),
            },
        };
        self.sized(pointee, cursor).map(Some)
    }

    /// A size before `PTR` or `BCST` describes the operand. Alone it is a number.
    fn sized(&mut self, pointee: Pointee, cursor: &mut Cursor) -> Outcome<Part> {
        let is_broadcast = !cursor.eat_word("ptr");
        if is_broadcast && !cursor.eat_word("bcst") {
            if let (Pointee::Bytes(size), b'[') = (pointee, cursor.peek()) {
                let message = format!("a size with no PTR after it adds {size} to the address");
                self.assembler.warn(self.assembler.keyword, message);
            }
            let mode = self.assembler.dialect.settings.mode;
            let number = match pointee {
                Pointee::Bytes(size) => size.into(),
                Pointee::Near => 0xFF00 + mode as i64,
                Pointee::Far => 0xFF06 - i64::from(mode == Mode::Bits16),
            };
            return Ok(Expr::constant(number).into());
        }
        if let Some(gathered) = &mut self.gathered {
            gathered.pointee.get_or_insert(pointee);
            gathered.is_broadcast |= is_broadcast;
        }
        let operand = self.tight(cursor)?;
        if let Some(gathered) = self.gathered.as_mut().filter(|gathered| gathered.offsets == 0) {
            gathered.has_sized_name |=
                operand.is_symbol() && self.assembler.names_memory(operand.expr);
        }
        if ends_in_register(operand, cursor) { Err(misused()) } else { Ok(self.wrapped(operand)) }
    }

    fn offset(&mut self, cursor: &mut Cursor) -> Outcome<Part> {
        self.gathered.iter_mut().for_each(|gathered| {
            (gathered.has_offset, gathered.offsets) = (true, gathered.offsets + 1)
        });
        let operand = self.without_registers(cursor)?;
        self.gathered.iter_mut().for_each(|gathered| gathered.offsets -= 1);
        Ok(operand)
    }

    fn without_registers(&mut self, cursor: &mut Cursor) -> Outcome<Part> {
        let operand = self.tight(cursor)?;
        if operand.registers != 0 { Err(misused()) } else { Ok(self.wrapped(operand)) }
    }

    fn in_segment(&mut self, segment: Option<Register>, cursor: &mut Cursor) -> Outcome<Part> {
        if let Some(gathered) =
            self.gathered.as_mut().filter(|gathered| gathered.offsets == 0 && !gathered.has_segment)
        {
            (gathered.segment, gathered.has_segment) = (segment, true);
        }
        let operand = self.tight(cursor)?;
        if ends_in_register(operand, cursor) {
            self.assembler
                .tolerate(Span::default(), "a segment before a register; put it before the `[`");
        }
        Ok(self.wrapped(operand))
    }

    pub(crate) fn prefixed_register(&mut self, cursor: &mut Cursor) -> Outcome<Part> {
        let register = self.assembler.dialect.prefixed_register(cursor)?;
        self.register(register, cursor)
    }

    #[inline]
    pub(crate) fn register(&mut self, register: Register, cursor: &mut Cursor) -> Outcome<Part> {
        if register.class == Class::Segment && cursor.eat(b':') {
            return self.in_segment(Some(register), cursor);
        }
        let gathered = self
            .gathered
            .as_mut()
            .filter(|gathered| gathered.registers.len() < 2)
            .ok_or_else(misused)?;
        gathered.registers.push(Held {
            register,
            scale: None,
            is_in_brackets: gathered.brackets > 0,
        });
        Ok(Part { registers: 1 << (gathered.registers.len() - 1), ..Expr::constant(0).into() })
    }
}

impl Assembler<'_> {
    #[inline]
    pub(super) fn intel_operand(
        &mut self,
        instruction: &mut Instruction,
        cursor: &mut Cursor,
    ) -> Outcome {
        let start = cursor.at;
        if let Some(register) = self.register(cursor)?.filter(|_| ends_operand(cursor.peek())) {
            instruction.operands.push(Operand::Register(register));
            return Ok(());
        }
        cursor.at = start;
        self.intel_expression(instruction, cursor)
    }

    /// Any operand but a register as it is usually written.
    fn intel_expression(&mut self, instruction: &mut Instruction, cursor: &mut Cursor) -> Outcome {
        let mut gathered = Gathered::default();
        let mut value = Parser::new(self, Some(&mut gathered)).whole(cursor)?;
        let ends_in_bracket = !gathered.has_offset
            && gathered.bracket_end.is_some_and(|end| {
                cursor.text[end..cursor.at.min(cursor.text.len())].trim_ascii().is_empty()
            });
        let is_indirect = ends_in_bracket
            || gathered.has_symbol_in_brackets
            || !gathered.registers.is_empty()
            || gathered.has_segment;
        // What the source has defined so far counts, though GNU as would not fold it in AT&T syntax.
        if value.expr.as_symbol().is_none() && is_indirect {
            value.expr = self.builder.fold(value.expr).map_or(value.expr, Expr::constant);
        }
        let value = narrowed(value, self.dialect.settings.mode)?;
        if let [Held { register, scale: None, is_in_brackets: false }] = *gathered.registers {
            if value != Value::constant(0)
                || gathered.pointee.is_some()
                || gathered.has_segment
                || gathered.has_outer_operator
            {
                return Err(misused());
            }
            instruction.operands.push(Operand::Register(register));
            return Ok(());
        }
        if instruction.mnemonic.takes_target()
            || matches!(instruction.mnemonic.name(), "ljmp" | "lcall")
        {
            return self.intel_jump_operand(instruction, &gathered, value, is_indirect, cursor);
        }
        let operand = match is_indirect || self.is_named_memory(&gathered, value.expr) {
            true => Operand::Memory(self.intel_memory(instruction, &gathered, value)?),
            false => {
                apply_size(instruction, &gathered, self.dialect.settings.mode)?;
                Operand::Immediate(value)
            }
        };
        instruction.operands.push(operand);
        Ok(())
    }

    /// Whether an operand with no brackets is memory all the same.
    fn is_named_memory(&mut self, gathered: &Gathered, value: Expr) -> bool {
        let is_name = !gathered.has_offset && !gathered.is_calculation && self.names_memory(value);
        if is_name || gathered.has_sized_name {
            return true;
        }
        if gathered.has_inner_address {
            let message = "this operand is read as memory; for a number, put OFFSET before it";
            self.warn(Span::default(), message);
        }
        gathered.has_inner_address
    }

    /// A bare name stands for memory, unless it has been equated to a calculation such as `b - a`.
    #[inline]
    fn names_memory(&self, expr: Expr) -> bool {
        expr.as_symbol().is_some_and(|(symbol, _)| match self.builder.symbols[symbol].definition {
            Definition::Equate(value) => {
                value.as_symbol().is_some() || value.as_constant().is_some()
            }
            _ => true,
        })
    }

    fn intel_memory(
        &mut self,
        instruction: &mut Instruction,
        gathered: &Gathered,
        value: Value,
    ) -> Outcome<Memory> {
        let memory = gathered.memory(value)?;
        // For these the base and the index are two things, and cannot trade places.
        if let [Held { register: first, scale: None, .. }, Held { scale: None, .. }] =
            *gathered.registers
            && memory.base != Some(first)
            && matches!(instruction.mnemonic.name(), "bndldx" | "bndstx" | "bndmk")
        {
            return Err(Diagnostic::error("the stack pointer cannot be an index"));
        }
        match gathered.pointee {
            Some(Pointee::Near | Pointee::Far) if instruction.mnemonic.name() != "lea" => {
                return Err(Diagnostic::error("NEAR PTR and FAR PTR are for jumps and calls"));
            }
            Some(_)
                if ["xsave", "xrstor"]
                    .iter()
                    .any(|it| instruction.mnemonic.name().starts_with(it)) =>
            {
                return Err(no_size());
            }
            // Six bytes hold a 32-bit address.
            Some(Pointee::Bytes(6))
                if instruction.suffix == 0 && instruction.mnemonic.name() != "lea" =>
            {
                instruction.suffix = b'l'
            }
            _ => {}
        }
        Ok(memory)
    }

    /// operand = target | segment ":" offset | memory, whose size tells a far pointer from a near one
    fn intel_jump_operand(
        &mut self,
        instruction: &mut Instruction,
        gathered: &Gathered,
        value: Value,
        is_indirect: bool,
        cursor: &mut Cursor,
    ) -> Outcome {
        let mode = self.dialect.settings.mode;
        // To GNU as, `a+b:c` is `a+(b:c)`.
        if gathered.has_outer_operator && cursor.peek() == b':' {
            return Err(Diagnostic::error("a segment that is worked out goes in parentheses"));
        }
        if !is_indirect && instruction.operands.is_empty() && (cursor.eat(b':') || cursor.eat(b','))
        {
            let mut rest = Gathered::default();
            let offset = Parser::new(self, Some(&mut rest)).whole(cursor)?;
            if !rest.registers.is_empty() || rest.has_segment {
                return Err(misused());
            }
            instruction.operands.extend([value, narrowed(offset, mode)?].map(Operand::Immediate));
            make_far(instruction);
            return Ok(());
        }
        let is_far = match gathered.pointee {
            Some(_) if !instruction.mnemonic.takes_target() => {
                return Err(no_size());
            }
            None if !instruction.mnemonic.takes_target() => true,
            None | Some(Pointee::Near) if !is_indirect => {
                if value.as_constant().is_some()
                    && instruction.mnemonic.forms()[0].places[0] == Place::Rel8
                {
                    self.tolerate(Span::default(), "a number as the target of this jump");
                }
                instruction.operands.push(Operand::Target(value));
                return Ok(());
            }
            Some(Pointee::Far) if !is_indirect => {
                return Err(Diagnostic::error("a far target needs a segment, as in 8:label"));
            }
            Some(Pointee::Far | Pointee::Bytes(6 | 10)) => true,
            Some(Pointee::Bytes(4)) => mode != Mode::Bits32,
            _ => false,
        };
        if is_far {
            make_far(instruction);
        }
        instruction.operands.push(Operand::Memory(gathered.memory(value)?));
        Ok(())
    }
}

#[inline]
fn ends_operand(c: u8) -> bool {
    matches!(c, b',' | b'{') || is_end(c)
}

/// Whether the part that has just been read is a register with no brackets round it.
fn ends_in_register(part: Part, cursor: &Cursor) -> bool {
    let read = cursor.text[..cursor.at.min(cursor.text.len())].trim_ascii_end();
    part.registers != 0 && read.last().is_some_and(|&c| is_in_name(c))
}

/// A size on an immediate is that of the operation, if the mnemonic has a form with no ModRM byte.
fn apply_size(instruction: &mut Instruction, gathered: &Gathered, mode: Mode) -> Outcome {
    if gathered.is_broadcast || gathered.pointee == Some(Pointee::Bytes(6)) {
        return Err(Diagnostic::error("this size is for memory, which goes in [ ]"));
    }
    let Some(Pointee::Bytes(size @ (1 | 2 | 4 | 8))) = gathered.pointee else { return Ok(()) };
    let (suffix, forms) = (b"bwlq"[size.trailing_zeros() as usize], instruction.mnemonic.forms());
    let is_sized =
        |form: &Form| form.modrm.is_none() && form.suffix == suffix && form.modes & mode as u8 != 0;
    // GNU as has no 64-bit form of `mov` to go by.
    let is_wide_move = size == 8
        && instruction.mnemonic.name() == "mov"
        && matches!(*instruction.operands, [Operand::Register(_)]);
    if is_wide_move || !forms.iter().any(is_sized) {
        return Ok(());
    }
    // To GNU as, `add [rax], byte ptr 1` adds to a doubleword.
    if size == 1
        && matches!(*instruction.operands, [Operand::Memory(Memory { size: 0, .. })])
        && forms.iter().any(|form| form.accepts[1] == kind::IMM8_SIGNED)
    {
        return Err(Diagnostic::error("here BYTE PTR goes before the memory, not the number"));
    }
    let differs = |operand: &Operand| match operand {
        Operand::Memory(memory) => memory.size != 0 && memory.size != size,
        Operand::Register(register) => register.general_size() != size,
        _ => false,
    };
    if instruction.operands.iter().any(differs) || ![0, suffix].contains(&instruction.suffix) {
        return Err(Diagnostic::error("the size of the number is not that of the operation"));
    }
    instruction.suffix = suffix;
    Ok(())
}
