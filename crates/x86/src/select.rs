//! Chooses the form that an instruction is encoded in.

use tenon_source::Diagnostic;

use crate::form::{Encoding, Form, MAX_OPERANDS, Place, flag, kind};
use crate::operand::immediate_kinds;
use crate::prefixes::REX_W;
use crate::{
    Direction, Instruction, Memory, Mode, Operand, Operator, Purpose, Rounding, Settings,
    VectorEncoding, mismatch,
};

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub form: &'static Form,
    /// The size of the operation as far as the source gave it, or 0.
    pub size: u8,
    /// Whether other sizes would have done too, and this one is a guess.
    pub guessed: bool,
    /// Whether a prefix that the source wrote is what chose the size.
    pub sized_by_prefix: bool,
}

/// An instruction, boiled down to what a form is tested against.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub instruction: &'a Instruction,
    pub kinds: [u64; MAX_OPERANDS],
    pub count: u8,
    pub modes: u8,
    pub suffix: u8,
    pub memory: Option<Memory>,
    /// The [`flag`]s that masks and rounding call for.
    pub needed_flags: u32,
    pub needs_evex: bool,
    pub size: u8,
}

#[inline]
pub(crate) fn choose(instruction: &Instruction, settings: &Settings) -> Result<Choice, Diagnostic> {
    let request = Request::new(instruction, settings);
    let Some(form) = request.fitting().next() else { return Err(mismatch::explain(&request)) };
    let mut choice = Choice { form, size: request.size, guessed: false, sized_by_prefix: false };
    if form.has(flag::RIVALLED) && instruction.suffix == 0 {
        choice = request.choose_size(choice, settings)?;
    }
    choice.form = request.choose_direction(choice.form, settings);
    Ok(choice)
}

impl<'a> Request<'a> {
    #[inline]
    pub fn new(instruction: &'a Instruction, settings: &Settings) -> Request<'a> {
        let size = operation_size(instruction, settings.mode);
        let mut request = Request {
            instruction,
            kinds: [0; MAX_OPERANDS],
            count: instruction.operands.len().min(MAX_OPERANDS + 1) as u8,
            modes: settings.mode as u8,
            suffix: instruction.suffix,
            memory: None,
            needed_flags: needed_flags(instruction),
            needs_evex: instruction.wishes.vector == Some(VectorEncoding::Evex),
            size,
        };
        for (i, operand) in instruction.operands.iter().take(MAX_OPERANDS).enumerate() {
            request.kinds[i] = match *operand {
                Operand::Register(register) => {
                    request.needs_evex |= register.number >= 16;
                    register.kinds()
                }
                Operand::Immediate(value) => {
                    immediate_kinds(value, size, settings.mode == Mode::Bits64)
                }
                Operand::Memory(memory) => {
                    request.needs_evex |= memory.index.is_some_and(|index| index.number >= 16);
                    if request.memory.is_none_or(|first| first.size == 0) {
                        request.memory = Some(memory);
                    }
                    memory_kinds(&memory, instruction, settings.mode)
                }
                Operand::Target(_) => kind::TARGET,
            };
        }
        request
    }

    #[inline]
    pub fn fitting(&self) -> impl Iterator<Item = &'static Form> + Clone {
        self.instruction
            .mnemonic
            .forms()
            .iter()
            .filter(|form| self.fits_start(form) && self.fits(form))
    }

    /// Rules most forms out, by their first two operands, with no branch to mispredict.
    #[inline(always)]
    fn fits_start(&self, form: &Form) -> bool {
        let takes =
            |i: usize| (form.accepts[i] & self.kinds[i] != 0) | (usize::from(self.count) <= i);
        (form.count == self.count) & takes(0) & takes(1)
    }

    #[inline]
    fn fits(&self, form: &Form) -> bool {
        (2..usize::from(form.count)).all(|i| form.accepts[i] & self.kinds[i] != 0)
            && form.modes & self.modes != 0
            && (self.suffix == 0 || self.suffix == form.suffix)
            && form.flags & self.needed_flags == self.needed_flags
            && self.fits_encoding(form)
            && self.memory.as_ref().is_none_or(|memory| fits_memory(form, memory))
    }

    #[inline]
    fn fits_encoding(&self, form: &Form) -> bool {
        match self.instruction.wishes.vector {
            _ if self.needs_evex && form.encoding != Encoding::Evex => false,
            Some(VectorEncoding::Vex | VectorEncoding::LongVex) => {
                matches!(form.encoding, Encoding::Vex | Encoding::Xop)
            }
            _ => true,
        }
    }

    /// Among forms of several sizes, takes the one that needs no prefix, or else the narrowest.
    pub fn choose_size(&self, first: Choice, settings: &Settings) -> Result<Choice, Diagnostic> {
        let (mode, prefixes) = (settings.mode, &self.instruction.prefixes);
        let is_widened =
            prefixes.rex & REX_W != 0 && self.fitting().any(|form| form.operand_size == 8);
        let usual_size = |form: &Form| match mode {
            _ if is_widened => 8,
            _ if prefixes.operand_size != 0 => mode.operand_size(true),
            Mode::Bits64 if form.has(flag::NO_REX_W) => 8,
            Mode::Bits16 if settings.wide_stack && form.has(flag::STACK) && form.opcode != 0xCF => {
                4
            }
            _ => mode.operand_size(false),
        };
        let address_size = mode.address_size(prefixes.address_size != 0);
        // A string instruction has memory even if the source names none.
        let memory =
            |form: &Form| if self.memory.is_some() || self.count == 0 { form.memory } else { 0 };
        let oddness = |form: &&Form| {
            let odd_address = form.address_size != 0 && form.address_size != address_size;
            // `crc32` alone takes as much as its register holds.
            let is_part = form.prefix == 0xF2 && form.memory < form.operand_size.into();
            (odd_address, form.operand_size != usual_size(form), is_part, memory(form))
        };
        let form = self.fitting().min_by_key(oddness).unwrap_or(first.form);
        let has_prefix = prefixes.operand_size != 0 || prefixes.rex & REX_W != 0;
        let is_open = self.fitting().any(|rival| rival.operand_size != form.operand_size);
        let choice = Choice { form, sized_by_prefix: has_prefix && is_open, ..first };
        // The size of an immediate says nothing about that of the operation.
        let mut loose = *self;
        loose
            .kinds
            .iter_mut()
            .filter(|kinds| **kinds & kind::IMMEDIATE != 0)
            .for_each(|kinds| *kinds = kind::IMMEDIATE);
        let is_bare =
            self.kinds.iter().all(|kinds| kinds & !(kind::IMMEDIATE | kind::DX | kind::R16) == 0)
                && form.modrm.is_none()
                && form.places[0] != Place::Opcode
                && form.address_size == 0;
        let differs = |rival: &Form| {
            memory(rival) != memory(form)
                || (is_bare && rival.suffix != form.suffix && rival.suffix != 0)
        };
        let is_unclear = loose.fitting().any(differs);
        if !is_unclear || has_prefix || form.has(flag::SIZED_BY_MODE) {
            return Ok(choice);
        }
        if !settings.guess_sizes || self.fitting().any(|rival| rival.length != form.length) {
            return Err(mismatch::unknown_size(self, settings));
        }
        // Compilers have always left the size off extensions, and off conversions from integers.
        let is_customary = matches!(self.instruction.mnemonic.name(), "movzx" | "movsx")
            || form.accepts.iter().any(|kinds| kinds & kind::VECTOR != 0);
        Ok(Choice { guessed: !is_customary, ..choice })
    }

    /// Two registers can often be encoded either way round.
    #[inline]
    fn choose_direction(&self, form: &'static Form, settings: &Settings) -> &'static Form {
        let instruction = self.instruction;
        let is_store = |form: &Form| matches!(form.places[0], Place::Rm | Place::Opcode);
        let stores = is_store(form);
        let turn = match instruction.wishes.direction {
            Some(Direction::Load) if form.opcode == 0x90 && form.map == 0 => {
                return self.exchange(form, settings);
            }
            Some(Direction::Load) => stores,
            Some(Direction::Store) => !stores,
            Some(Direction::Swapped) => true,
            None if form.encoding == Encoding::Vex => self.turning_shortens_vex(form),
            None if form.opcode == 0x90 && form.count == 2 => return self.exchange(form, settings),
            None => false,
        };
        if !turn {
            return form;
        }
        let is_twin = |twin: &&Form| {
            twin.encoding == form.encoding
                && twin.suffix == form.suffix
                && !form.places.contains(&Place::Offset)
                && (twin.places.contains(&Place::Reg) || twin.second_opcode.is_some())
                && (is_store(twin) != stores || (form.map == 9 && twin.wide != form.wide))
        };
        self.fitting().find(is_twin).unwrap_or(form)
    }

    /// The two-byte VEX prefix can extend ModRM's reg field, and not its r/m field.
    #[inline]
    fn turning_shortens_vex(&self, form: &Form) -> bool {
        let [Operand::Register(first), .., Operand::Register(last)] = *self.instruction.operands
        else {
            return false;
        };
        form.map == 1
            && first.class == last.class
            && first.number < 8
            && last.number >= 8
            && self.instruction.wishes.vector != Some(VectorEncoding::LongVex)
    }

    /// In 64-bit mode 90 does nothing, while `xchg eax, eax` clears the top of `rax`.
    fn exchange(&self, form: &'static Form, settings: &Settings) -> &'static Form {
        if settings.mode == Mode::Bits64 && self.kinds[0] & self.kinds[1] & kind::EAX != 0 {
            return self.fitting().find(|form| form.modrm.is_some()).unwrap_or(form);
        }
        form
    }
}

/// How wide the source says the operation is: by a suffix, a register or the size of memory.
#[inline]
fn operation_size(instruction: &Instruction, mode: Mode) -> u8 {
    match instruction.suffix {
        b'b' => return 1,
        b'w' => return 2,
        b'l' => return 4,
        b'q' => return 8,
        _ => {}
    }
    let mut has_register = false;
    for operand in &instruction.operands {
        match operand {
            Operand::Register(register) if register.general_size() != 0 => {
                return register.general_size();
            }
            Operand::Register(_) => has_register = true,
            Operand::Memory(memory) if memory.size != 0 && !has_register => return memory.size,
            _ => {}
        }
    }
    let is_word = mode.operand_size(instruction.prefixes.operand_size != 0) == 2;
    if is_word && !has_register { 2 } else { 0 }
}

#[inline]
fn needed_flags(instruction: &Instruction) -> u32 {
    let rounding = match instruction.rounding {
        None => 0,
        Some(Rounding::Suppress) => flag::SAE,
        Some(_) => flag::ROUNDING,
    };
    let masking = if instruction.mask != 0 { flag::MASKING } else { 0 };
    rounding | masking | if instruction.zeroing { flag::ZEROING } else { 0 }
}

/// A bare address can go without ModRM. That is shorter, unless it has 64 bits.
#[inline]
fn memory_kinds(memory: &Memory, instruction: &Instruction, mode: Mode) -> u64 {
    if !memory.is_absolute() {
        return memory.kinds();
    }
    let Memory { displacement, .. } = memory;
    if mode != Mode::Bits64 || instruction.prefixes.address_size != 0 {
        let needs_modrm = displacement.operator == Operator::Got
            || instruction.prefixes.intends(Purpose::Release);
        return if needs_modrm { kind::MEMORY } else { kind::MEMORY | kind::OFFSET };
    }
    let name = instruction.mnemonic.name();
    let is_wide = match displacement.as_constant() {
        Some(address) => i32::try_from(address).is_err(),
        None => displacement.operator.immediate_kinds(true) == kind::IMM64,
    };
    if name == "movabs" || (is_wide && name == "mov") { kind::OFFSET } else { kind::MEMORY }
}

#[inline]
fn fits_memory(form: &Form, memory: &Memory) -> bool {
    let size = u16::from(memory.size);
    let Some(count) = memory.broadcast else {
        return size == 0 || form.memory == 0 || size == form.memory;
    };
    let element = u16::from(form.broadcast);
    element != 0
        && (size == 0 || size == element)
        && (count == 0 || u16::from(count) * element == form.memory)
}
