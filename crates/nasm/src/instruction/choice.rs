//! Picks the form that NASM would.

use tenon_source::Diagnostic;
use tenon_x86::form::{Encoding, Place, flag, kind};
use tenon_x86::{
    Candidates, Class, Form, Instruction, Memory, Mode, Operand, Register, Settings, Value,
    VectorEncoding,
};

use super::Family;
use super::address::Address;
use super::operands::{self, What, Written};
use super::prefixes::{Repeat, Wish};
use crate::assembler::{Addressing, Assembler};
use crate::expression::Number;
use crate::output::sign_extended;
use crate::words::Keyword;
use crate::{Optimisation, Outcome};

const REX_W: u8 = 0x48;
const ADDRESS_SIZE: u8 = 0x67;

/// The kinds of immediate that take any number, and cut it to fit.
const ANY_IMMEDIATE: u64 = kind::IMMEDIATE & !(kind::ONE | kind::IMM8_SIGNED);

/// An instruction on its way to the encoder.
pub(super) struct Choice {
    pub instruction: Instruction,
    pub address_size: u8,
    /// Whether its address counts from `rip`.
    pub is_relative: bool,
    pub has_addresses: bool,
}

impl Choice {
    #[inline]
    pub fn new(written: &Written, address_size: u8) -> Choice {
        let instruction = Instruction::new(written.spelling.mnemonic);
        Choice { instruction, address_size, is_relative: false, has_addresses: false }
    }
}

impl Assembler<'_> {
    #[inline]
    pub(super) fn settings(&self) -> Settings {
        Settings {
            mode: self.state.mode,
            wide_stack: false,
            guess_sizes: false,
            swap_x87: false,
            preemptible: false,
            relax_got: false,
        }
    }

    #[inline]
    pub(super) fn choose(
        &mut self,
        written: &mut Written,
        choice: &mut Choice,
    ) -> Outcome<&'static Form> {
        let form = match self.attempt(written, choice)? {
            Some(form) => form,
            None => self.choose_variant(written, choice)?,
        };
        if form.address_size != 0
            && form.address_size != choice.address_size
            && written.prefixes.address_size.is_none()
        {
            choice.address_size = form.address_size;
        }
        if written.is_wide
            || (written.prefixes.operand_size == Some(8) && takes_rex_w(written, form)?)
        {
            self.widen(choice)?;
        }
        if let Some(help) = only_in_gnu_syntax(form, self.state.mode) {
            let name = written.spelling.mnemonic.name();
            return Err(
                Diagnostic::error(format!("{name} does not take these operands")).help(help)
            );
        }
        if (written.prefixes.operand_size == Some(8) || written.prefixes.wish == Some(Wish::Rex))
            && written.has(Class::HighByte)
        {
            return Err(Diagnostic::error("ah, ch, dh and bh cannot be used with a REX prefix"));
        }
        Ok(form)
    }

    fn widen(&self, choice: &mut Choice) -> Outcome {
        if self.state.mode != Mode::Bits64 {
            return Err(self.with_mode_advice("an operation of 64 bits needs 64-bit mode".into()));
        }
        // It may have been asked for twice.
        _ = choice.instruction.prefixes.add(REX_W);
        Ok(())
    }

    /// The form for the operands as they stand, if any takes them.
    #[inline]
    pub(super) fn attempt(
        &mut self,
        written: &Written,
        choice: &mut Choice,
    ) -> Outcome<Option<&'static Form>> {
        let kinds = self.describe(written, choice)?;
        let (candidates, settings) = (self.candidates(choice, &kinds), self.settings());
        let Some(first) = self.preferred(written, &candidates) else { return Ok(None) };
        if !first.has(flag::RIVALLED) || written.preference.is_some() {
            return Ok(Some(first));
        }
        let is_unsized =
            choice.instruction.memory().is_some_and(|it| it.size == 0 && it.broadcast.is_none());
        let form = match is_unsized {
            true if written.spelling.family == Family::Stack => None,
            true => candidates.sized(first, &settings).or_else(|| customary(written, &candidates)),
            false if first.encoding != Encoding::Legacy => Some(first),
            false if written.spelling.family == Family::Arithmetic => Some(first),
            false => candidates.sized(first, &settings).or(Some(first)),
        };
        form.map(Some).ok_or_else(|| unknown_size(written, &candidates))
    }

    #[inline]
    pub(super) fn candidates<'c>(&self, choice: &'c Choice, kinds: &[u64; 5]) -> Candidates<'c> {
        let mut candidates = Candidates::new(&choice.instruction, &self.settings());
        for (held, &wanted) in candidates.kinds_mut().iter_mut().zip(kinds) {
            *held = if wanted == 0 { *held } else { wanted };
        }
        candidates
    }

    /// The first form that fits, but where NASM's table has them in another order.
    #[inline]
    fn preferred(&self, written: &Written, candidates: &Candidates) -> Option<&'static Form> {
        let (first, processor) = (candidates.all().next()?, self.state.processor);
        let find =
            |is_wanted: &dyn Fn(&Form) -> bool| candidates.all().find(|form| is_wanted(form));
        let has_wish = written.prefixes.wish.is_some();
        match (written.spelling.family, first.encoding) {
            (Family::Exchange, _) => {
                let is_eax = |operand: &operands::Operand| {
                    operand.register() == Some(Register::new(Class::Dword, 0))
                };
                // In 64-bit mode 90 would leave the top of `rax` as it is.
                let needs_modrm =
                    self.state.mode == Mode::Bits64 && written.operands.iter().all(is_eax);
                let is_short = first.modrm.is_none() && !needs_modrm;
                if is_short {
                    Some(first)
                } else {
                    find(&|form| form.places[0] == Place::Reg).or(Some(first))
                }
            }
            (Family::X87, _) => find(&|form| form.accepts[0] == kind::ST).or(Some(first)),
            // But for a few moves, NASM lets only an operand that could be memory have a size.
            _ if let Some(at) = written.sized_vector()
                && !["movdqa", "movdqu", "vmovq"].contains(&written.spelling.mnemonic.name()) =>
            {
                find(&|form| form.accepts[at] & kind::MEMORY != 0).or(Some(first))
            }
            _ if let Some(is_preferred) = written.preference => find(&is_preferred).or(Some(first)),
            (_, Encoding::Legacy | Encoding::Now3d) => Some(first),
            _ if !has_wish && !processor.has_encoding(first) => {
                find(&|form| processor.has_encoding(form))
            }
            (_, Encoding::Evex) if !has_wish && processor.has_late_vex && processor.has_vex => {
                find(&|form| form.encoding == Encoding::Vex).or(Some(first))
            }
            // Of FMA4's two places for a last register, NASM takes the other.
            _ if first.wide && first.places.contains(&Place::Is4) => {
                find(&|form| !form.wide).or(Some(first))
            }
            _ => Some(first),
        }
    }

    /// Fills in the instruction for the table, and gives the kinds that NASM lets each immediate and
    /// address pass for. Zero leaves an operand as the table sees it.
    #[inline]
    pub(super) fn describe(&mut self, written: &Written, choice: &mut Choice) -> Outcome<[u64; 5]> {
        let (mut kinds, mut size, mode) = ([0; 5], written.spelling.size, self.state.mode);
        choice.instruction.mnemonic = written.spelling.mnemonic;
        choice.instruction.operands.clear();
        for (index, operand) in written.operands.iter().enumerate() {
            let (described, wanted) = match (operand.what, &written.address) {
                (What::Register(register), _) => {
                    self.check_register(register)?;
                    size = if size == 0 { register.general_size() } else { size };
                    (Operand::Register(register), 0)
                }
                (What::Immediate(number), _) => (
                    Operand::Immediate(Value::constant(0)),
                    self.immediate_kinds(number, operand, size, written),
                ),
                (What::Memory, address) => {
                    size = if size == 0 { operand.size } else { size };
                    self.describe_memory(
                        written,
                        &address.unwrap_or_default(),
                        operand.size,
                        choice,
                    )?
                }
            };
            choice.instruction.operands.push(described);
            kinds[index.min(4)] = wanted;
        }
        let instruction = &mut choice.instruction;
        (instruction.mask, instruction.zeroing, instruction.rounding) =
            (written.mask, written.zeroing, written.rounding);
        instruction.suffix = match written.spelling.size {
            0 => 0,
            size @ ..=8 => b"bwlq"[size.ilog2() as usize],
            size => return Err(Diagnostic::error(format!("no number has {size} bytes here"))),
        };
        match written.prefixes.wish {
            None => {}
            Some(Wish::Rex) if mode == Mode::Bits64 => instruction.wishes.rex = true,
            Some(Wish::Rex) => return Err(Diagnostic::error("only 64-bit mode has a REX prefix")),
            Some(Wish::ShortVex) => instruction.wishes.vector = Some(VectorEncoding::Vex),
            Some(Wish::Vector(encoding)) => instruction.wishes.vector = Some(encoding),
        }
        if choice.address_size != mode as u8 {
            // A second attempt finds it there already.
            _ = instruction.prefixes.add(ADDRESS_SIZE);
        }
        Ok(kinds)
    }

    #[inline]
    fn check_register(&self, register: Register) -> Outcome {
        match self.state.mode {
            mode if register.exists_in(mode) => Ok(()),
            mode => Err(self.with_mode_advice(format!(
                "this register does not exist in {}-bit mode",
                mode.bits()
            ))),
        }
    }

    /// `size` is that of the operation, as far as the operands before have given it.
    #[inline]
    fn immediate_kinds(
        &self,
        number: Number,
        operand: &operands::Operand,
        size: u8,
        written: &Written,
    ) -> u64 {
        let may_shrink = self.options.optimisation != Optimisation::None && !operand.is_strict;
        // In the first pass, what is not known is hoped to be small.
        let value = if number.is_known() { number.as_plain() } else { may_shrink.then_some(1) };
        let value = value.filter(|_| number.wrt == 0);
        let is_small =
            |value: i64| sign_extended(value, size.clamp(2, 4)) == sign_extended(value, 1);
        let is_sized_alike =
            operand.size == 0 || operand.size == size || written.spelling.family == Family::Stack;
        let is_byte =
            operand.size == 1 || (may_shrink && is_sized_alike && value.is_some_and(is_small));
        let mut kinds = ANY_IMMEDIATE;
        kinds |= if is_byte { kind::IMM8_SIGNED } else { 0 };
        kinds |= if value == Some(1) && operand.size == 0 { kind::ONE } else { 0 };
        let loads_register = written.spelling.family == Family::Move && written.address.is_none();
        if loads_register && operand.size != 4 { kinds & !kind::IMM32_SIGNED } else { kinds }
    }

    #[inline]
    fn describe_memory(
        &mut self,
        written: &Written,
        address: &Address,
        size: u8,
        choice: &mut Choice,
    ) -> Outcome<(Operand, u64)> {
        let (base, index, scale) = (address.base, address.index, address.scale as u8);
        let mut memory = Memory {
            base,
            index,
            scale,
            size,
            broadcast: written.broadcast,
            ..Memory::at(Value::constant(0))
        };
        if !address.is_absolute() {
            [base, index]
                .into_iter()
                .flatten()
                .try_for_each(|register| self.check_register(register))?;
            let (least, address_size) = (choice.address_size.min(4), choice.address_size);
            if address.width > 1 && address.width != least {
                let (width, bits) = (address.width * 8, address_size * 8);
                return Err(Diagnostic::error(format!(
                    "a {bits}-bit address has no displacement of {width} bits"
                )));
            }
            if self.state.mode == Mode::Bits64 && address.is_relative == Some(true) {
                let warning =
                    Diagnostic::warning("an address with a register cannot count from rip");
                self.warn("other", warning.help("load the label's address with lea first"));
            }
            return Ok((Operand::Memory(memory), 0));
        }
        let is_usually_relative =
            self.state.addressing != Addressing::Absolute && !address.is_in_fs_or_gs;
        if self.state.mode == Mode::Bits64 && address.is_relative.unwrap_or(is_usually_relative) {
            choice.is_relative =
                address.displacement.anchor.is_some() && !address.displacement.is_distance;
            memory.base =
                choice.is_relative.then_some(Register::new(Class::Pointer, choice.address_size));
            if !choice.is_relative && address.displacement.is_known() {
                self.warn(
                    "ea-absolute",
                    Diagnostic::warning(
                        "a plain number is an absolute address, and does not count from rip",
                    )
                    .help("write [abs N]"),
                );
            }
            return Ok((Operand::Memory(memory), kind::MEMORY));
        }
        let width = if address.width == 0 { choice.address_size.min(4) } else { address.width };
        let is_elided = matches!(written.prefixes.repeat, Some(Repeat::Acquire | Repeat::Release))
            && matches!(written.operands[0].what, What::Memory);
        let needs_no_modrm = width == choice.address_size && !is_elided;
        if width == 1 {
            self.warn(
                "ea-dispsize",
                Diagnostic::warning("an address with no register cannot be a byte"),
            );
        }
        Ok((
            Operand::Memory(memory),
            if needs_no_modrm { kind::MEMORY | kind::OFFSET } else { kind::MEMORY },
        ))
    }
}

/// What to write in place of a form that the shared table has only for GNU as.
#[inline]
fn only_in_gnu_syntax(form: &Form, mode: Mode) -> Option<&'static str> {
    let is_64_bit = mode == Mode::Bits64;
    Some(match (form.map, form.opcode, form.count, form.operand_size) {
        (0, 0xD0 | 0xD1, 1, _) | (1, 0xA5 | 0xAD, 2, _) => "a shift needs its count",
        (0, 0xE4..=0xE7 | 0xEC..=0xEF, 1, _) => "write al, ax or eax too",
        (0, 0x6C..=0x6F | 0xA4..=0xA7 | 0xAA..=0xAF | 0xD7, 1.., _) => {
            "a string instruction has no operands"
        }
        (0, 0xF6 | 0xF7, 2, _) if form.accepts[1] & kind::IMMEDIATE == 0 => {
            "write only the divisor"
        }
        (0, 0xDF, 0, _) if form.second_opcode == Some(0xE0) => "write ax",
        (0, 0xDE, 2, _) if form.has(flag::DUBIOUS) => "st0 comes last",
        (1, 0xB7 | 0xBF, _, 2) => "the first operand must be the wider; else use mov",
        (0, 0x63, _, 2 | 4) if is_64_bit => "the first operand must be the wider; else use mov",
        (0, 0xFF, _, 2) if is_64_bit && form.has(flag::BND) => "the address has 64 bits",
        _ => return None,
    })
}

/// Whether `o64` gives the form a REX.W prefix. On vector instructions NASM has no one rule for it.
fn takes_rex_w(written: &Written, form: &Form) -> Outcome<bool> {
    let is_sized_by_mode = matches!(written.spelling.family, Family::Return | Family::Transfer)
        && written.operands.iter().all(|operand| operand.size == 0 && operand.register().is_none());
    let special = kind::VECTOR | kind::BOUND | kind::CONTROL | kind::DEBUG | kind::SEGMENT;
    let is_wide =
        |operand: &operands::Operand| operand.register().is_some_and(|it| it.class == Class::Qword);
    let is_wide_already = written.spelling.size == 8 || written.operands.iter().any(is_wide);
    let is_special = is_wide_already || form.accepts.iter().any(|kinds| kinds & special != 0);
    match form.encoding {
        Encoding::Legacy if form.operand_size == 8 && !form.has(flag::NO_REX_W) => Ok(true),
        Encoding::Legacy if !is_special && (!form.has(flag::NO_REX_W) || is_sized_by_mode) => {
            Ok(true)
        }
        Encoding::Vex | Encoding::Xop | Encoding::Evex => Ok(false),
        _ => Err(Diagnostic::error("o64 has no use on this instruction")),
    }
}

/// The size that NASM takes for memory where the table has several.
fn customary(written: &Written, candidates: &Candidates) -> Option<&'static Form> {
    let size = match written.spelling.mnemonic.name() {
        "movzx" | "movsx" if written.operands[0].register()?.class == Class::Word => 1,
        "cvtsi2ss" | "cvtsi2sd" | "vcvtsi2ss" | "vcvtsi2sd" => 4,
        "vcvtpd2dq" | "vcvtpd2ps" | "vcvttpd2dq" if written.mask == 0 => 16,
        _ => return None,
    };
    candidates.all().find(|form| form.memory == size)
}

#[cold]
fn unknown_size(written: &Written, candidates: &Candidates) -> Diagnostic {
    const KEYWORDS: [(u16, &str); 8] = [
        (1, "byte"),
        (2, "word"),
        (4, "dword"),
        (8, "qword"),
        (10, "tword"),
        (16, "oword"),
        (32, "yword"),
        (64, "zword"),
    ];
    let fitting = KEYWORDS.iter().filter(|size| candidates.all().any(|form| form.memory == size.0));
    let fitting: Vec<_> = fitting.map(|size| size.1).collect();
    let name = written.spelling.mnemonic.name();
    let is_far = written.operands.iter().any(|operand| operand.reach == Some(Keyword::Far));
    let error =
        Diagnostic::error(format!("{name} cannot tell how many bytes of memory to work on"));
    match fitting.split_last() {
        Some((last, others @ [_, ..])) if !is_far => {
            error.help(format!("write {} or {last} before the [", others.join(", ")))
        }
        _ => error,
    }
}
