//! Instructions: prefixes, the mnemonic and its suffix, and what both syntaxes' operands share.

mod att;
mod decorations;
mod intel;
mod prefixes;
mod registers;
mod repeats;

pub use intel::is_intel_word;
pub(crate) use intel::{Gathered, intel_keywords};
pub(crate) use prefixes::is_prefix;
pub(crate) use repeats::Repeats;
use tenon_object::Architecture;
use tenon_source::{Diagnostic, Span, nearest, shown};
use tenon_x86::form::MAX_OPERANDS;
use tenon_x86::{
    Class, Direction, Instruction, Memory, Mnemonic, Mode, Operand, Operator, Prefixes, Register,
    Settings, Value, VectorEncoding, Wishes,
};

use crate::Options;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_end, is_wordlike};
use crate::processor::Processor;

/// Longer than any mnemonic with its suffix.
const LONGEST_MNEMONIC: usize = 24;

/// How instructions are read and encoded at this point of the source.
pub(crate) struct Dialect {
    pub settings: Settings,
    pub is_intel: bool,
    pub has_intel_mnemonics: bool,
    pub has_bare_registers: bool,
    pub has_index_registers: bool,
    pub processor: Processor,
    /// Those that `.arch push` has saved, each with the settings of that time.
    pub saved_processors: Vec<(Processor, Settings)>,
}

impl Dialect {
    pub fn new(options: &Options) -> Dialect {
        let mode = if options.is_i386() { Mode::Bits32 } else { Mode::Bits64 };
        let Options { preemptible, relax_got, .. } = *options;
        let mut dialect = Dialect {
            settings: Settings {
                mode,
                wide_stack: false,
                guess_sizes: true,
                swap_x87: true,
                preemptible,
                relax_got,
            },
            is_intel: options.intel_syntax,
            has_intel_mnemonics: options.intel_mnemonics,
            has_bare_registers: options.bare_registers,
            has_index_registers: options.index_registers,
            processor: Processor::new(!options.is_i386()),
            saved_processors: Vec::new(),
        };
        dialect.settle();
        dialect
    }

    /// Brings the settings into line with the syntax, after a change.
    pub fn settle(&mut self) {
        self.settings.guess_sizes = !self.is_intel;
        self.settings.swap_x87 = !self.is_intel && !self.has_intel_mnemonics;
    }

    pub fn is_64_bit(&self) -> bool {
        self.settings.mode == Mode::Bits64
    }
}

/// A mnemonic and the suffix that was written on it, or 0.
type Reading = (Mnemonic, u8);

/// A word in lower case.
struct Word {
    letters: [u8; LONGEST_MNEMONIC],
    length: usize,
}

impl Word {
    #[inline]
    fn read(cursor: &mut Cursor) -> Word {
        let mut word = Word { letters: [0; LONGEST_MNEMONIC], length: 0 };
        while let c @ 1.. = MNEMONIC_LETTERS[usize::from(cursor.ahead(0))] {
            word.letters[word.length.min(LONGEST_MNEMONIC - 1)] = c;
            word.length += 1;
            cursor.at += 1;
            if c == b'}' {
                break;
            }
        }
        word.length = word.length.min(LONGEST_MNEMONIC);
        word
    }

    #[inline]
    fn text(&self) -> &[u8] {
        &self.letters[..self.length]
    }
}

/// The lower case of each byte that can be in a mnemonic or a prefix, and 0 for the rest.
static MNEMONIC_LETTERS: [u8; 256] = {
    let mut letters = [0; 256];
    let mut c = 0u8;
    while c < 128 {
        if c.is_ascii_alphanumeric() || matches!(c, b'_' | b'-' | b'.' | b'{' | b'}') {
            letters[c as usize] = c.to_ascii_lowercase();
        }
        c += 1;
    }
    letters
};

impl Assembler<'_> {
    /// instruction = {prefix} mnemonic [operand {"," operand}]
    #[inline]
    pub fn instruction(&mut self, cursor: &mut Cursor) -> Outcome {
        let start = cursor.at;
        let (mut prefixes, mut wishes) = (Prefixes::default(), Wishes::default());
        let (first, second) = loop {
            let word_start = cursor.at;
            let word = Word::read(cursor);
            match self.readings(word.text(), &mut wishes) {
                Some(_) if word.text() == b"wait" && !cursor.at_end() => {}
                Some(readings) => {
                    self.check_parted(word_start == start, cursor);
                    break readings;
                }
                None => {}
            }
            let span = cursor.span_from(word_start);
            let prefix =
                prefixes::find(word.text()).ok_or_else(|| self.unknown_mnemonic(span, cursor))?;
            if !cursor.eat(b'/') && cursor.text[cursor.at - 1] == b'}' && !cursor.at_end() {
                self.tolerate(span, "this with no blank after it");
            }
            if cursor.at_end() {
                self.note_instruction();
                return prefix.emit_alone(prefixes, self.dialect.settings.mode, &mut self.builder);
            }
            prefix
                .apply(&mut prefixes, &mut wishes, self.dialect.settings.mode)
                .map_err(|error| error.at(span))?;
        };
        let mut instruction =
            Instruction { suffix: first.1, prefixes, wishes, ..Instruction::new(first.0) };
        if cursor.ahead(0) == b',' {
            prefixes::branch_hint(&mut instruction, cursor)?;
        }
        self.operands(&mut instruction, cursor)?;
        let span = cursor.span_from(start);
        if (span.start..span.end).contains(&self.last_comparison.start) {
            self.tolerate(self.last_comparison, "`=` in an operand");
        }
        if let Some(second) = second {
            Self::choose_reading(&mut instruction, second);
        }
        self.adjust(&mut instruction);
        if self.dialect.processor.is_limited() {
            self.fit_to_processor(&mut instruction)?;
        }
        self.note_instruction();
        let settings = &self.dialect.settings;
        tenon_x86::assemble(&instruction, settings, span, &mut self.builder, self.diagnostics)
    }

    /// A blank ends a mnemonic. After a prefix, GNU as drops one that comes before a sign.
    #[inline]
    fn check_parted(&mut self, is_first_word: bool, cursor: &Cursor) {
        let mut after = Cursor { at: cursor.at, file: cursor.file, text: cursor.text };
        let next = after.peek();
        let is_parted = after.at > cursor.at && (is_first_word || is_wordlike(next));
        if !is_parted && !is_end(next) && next != b',' {
            let what = match after.at > cursor.at {
                true => "an operand that starts with this sign, in a statement with a prefix",
                false => "an operand with no blank before it",
            };
            self.tolerate(after.next_span(), what);
        }
    }

    /// What a word can mean: a mnemonic as it stands, one with a suffix, or both, as `movq` does.
    #[inline]
    fn readings(&self, word: &[u8], wishes: &mut Wishes) -> Option<(Reading, Option<Reading>)> {
        let is_foreign = self.dialect.is_intel && matches!(word, [b'f', b'i', .., b'l', b'l']);
        let whole = Mnemonic::find(word).filter(|_| !is_foreign).map(|mnemonic| (mnemonic, 0));
        let may_be_both = matches!(word, [b'm', b'o', b'v', ..] | [b'c', b'm', b'p', ..]);
        let suffixed = if whole.is_none() || may_be_both { self.suffixed(word) } else { None };
        whole.or(suffixed).map(|first| (first, whole.and(suffixed))).or_else(|| {
            let (stem, encoding) = word.split_at(word.iter().rposition(|&c| c == b'.')?);
            match encoding {
                b".s" => wishes.direction = Some(Direction::Swapped),
                b".d8" => wishes.displacement = 1,
                b".d32" => wishes.displacement = 4,
                _ => return None,
            }
            self.readings(stem, wishes)
        })
    }

    #[inline]
    fn suffixed(&self, word: &[u8]) -> Option<Reading> {
        let (&last, stem) = word.split_last()?;
        let is_x87 = || stem.starts_with(b"f");
        let is_x87_integer = || stem.starts_with(b"fi");
        let suffix = match (last, self.dialect.is_intel) {
            (b'w', true) if is_x87_integer() || is_environment(stem) => b's',
            (b'b' | b'w' | b'q', _) | (b'l' | b's' | b'x' | b'y' | b'z', false) => last,
            (b'd', true) if is_x87() && !is_x87_integer() && !is_environment(stem) => b's',
            (b'd', true) => b'l',
            (b'd', false) if matches!(stem, b"movs" | b"cmps") => b'l',
            _ => return None,
        };
        Some((Mnemonic::find(stem)?, suffix))
    }

    /// The operands tell MMX's `movq` from `mov`, and the `movsb` that extends from the one that copies.
    #[inline]
    fn choose_reading(instruction: &mut Instruction, (mnemonic, suffix): Reading) {
        let is_vector = |operand: &Operand| matches!(operand, Operand::Register(r) if r.is_vector() || r.class == Class::Mm);
        let has_register = |operand: &Operand| matches!(operand, Operand::Register(_));
        let is_whole = match mnemonic.name() {
            "mov" if suffix == b's' => true,
            "mov" | "cmps" => instruction.operands.iter().any(is_vector),
            "movs" => instruction.operands.iter().any(has_register),
            _ => true,
        };
        if !is_whole {
            (instruction.mnemonic, instruction.suffix) = (mnemonic, suffix);
        }
    }

    /// Reads the operands, and leaves them in Intel's order.
    #[inline]
    fn operands(&mut self, instruction: &mut Instruction, cursor: &mut Cursor) -> Outcome {
        // The first and the last operand that a mask or `{z}` is written on.
        let mut masked = None;
        let mut has_more = !cursor.at_end();
        while has_more {
            if instruction.operands.len() > MAX_OPERANDS {
                return Err(Diagnostic::error("no instruction has so many operands"));
            }
            let is_apart = cursor.peek() == b'{';
            if !is_apart {
                match self.dialect.is_intel {
                    true => self.intel_operand(instruction, cursor)?,
                    false => self.att_operand(instruction, cursor)?,
                }
            }
            if cursor.peek() == b'{' && self.decorations(instruction, cursor)? {
                if is_apart {
                    self.tolerate(Span::default(), "a comma before a mask");
                }
                let here = instruction.operands.len();
                masked = Some((masked.map_or(here, |(first, _)| first), here));
            }
            has_more = cursor.eat(b',');
        }
        let is_reversed = !self.dialect.is_intel && !instruction.mnemonic.keeps_order();
        let destination = if is_reversed { instruction.operands.len() } else { 1 };
        if masked.is_some_and(|places| places != (destination, destination)) {
            return Err(Diagnostic::error("a mask goes on the destination"));
        }
        if !self.extras.specials.is_empty() {
            let mut registers = instruction.operands.iter().flat_map(registers_in).flatten();
            registers.try_for_each(|register| self.dialect.check(register))?;
        }
        if is_reversed {
            instruction.operands.reverse();
        }
        Ok(())
    }

    /// Spellings that GNU as turns into another instruction.
    #[inline]
    fn adjust(&mut self, instruction: &mut Instruction) {
        if let Some(number) = instruction.mnemonic.immediate() {
            instruction.operands.push(Operand::Immediate(Value::constant(number.into())));
        }
        // The linker rewrites these sequences, and needs them as long as they are for x86-64.
        if self.options.architecture == Architecture::X32
            && let [
                _,
                Operand::Memory(Memory { displacement: value, .. }) | Operand::Immediate(value),
            ] = *instruction.operands
        {
            instruction.wishes.rex |=
                matches!(value.operator, Operator::GotTpOff | Operator::TlsDesc);
        }
        match (&*instruction.operands, instruction.mnemonic.name()) {
            ([Operand::Immediate(number)], "int") if number.as_constant() == Some(3) => {
                instruction.mnemonic = known("int3");
                instruction.operands.clear();
            }
            ([Operand::Immediate(_), Operand::Immediate(_)], "jmp" | "call") => {
                instruction.operands.reverse();
                make_far(instruction);
            }
            // The instruction pointer of i386 wraps round.
            (&[Operand::Target(target)], _)
                if self.options.is_i386()
                    && let Some((_, addend)) = target.expr.as_symbol() =>
            {
                let expr = target.expr.plus(i64::from(addend as i32).wrapping_sub(addend));
                instruction.operands[0] = Operand::Target(Value { expr, ..target });
            }
            (_, "in" | "out" | "ins" | "outs") if !self.dialect.is_intel => {
                instruction.operands.iter_mut().for_each(unwrap_port)
            }
            _ => {}
        }
    }

    /// Refuses an instruction that the processor lacks, unless it has it in another encoding.
    #[cold]
    fn fit_to_processor(&self, instruction: &mut Instruction) -> Outcome {
        let Dialect { processor, settings, .. } = &self.dialect;
        instruction.wishes.skips_jump = processor.is_before_386();
        instruction
            .operands
            .iter()
            .flat_map(registers_in)
            .flatten()
            .try_for_each(|it| processor.check(it))?;
        let name = instruction.mnemonic.name();
        let Some(refusal) = processor.refusal(instruction.form(settings)?, name) else {
            return Ok(());
        };
        if instruction.wishes.vector.is_none() {
            for encoding in [VectorEncoding::Vex, VectorEncoding::Evex] {
                instruction.wishes.vector = Some(encoding);
                if instruction
                    .form(settings)
                    .is_ok_and(|form| processor.refusal(form, name).is_none())
                {
                    return Ok(());
                }
            }
        }
        Err(refusal)
    }

    #[cold]
    fn unknown_mnemonic(&self, span: Span, cursor: &Cursor) -> Diagnostic {
        let word = self.sources.text(span);
        if word.is_empty() {
            return cursor.expected("an instruction");
        }
        let error = Diagnostic::error(format!("{} is not an instruction", shown(word))).at(span);
        let mnemonics = || Mnemonic::all().map(|mnemonic| mnemonic.name().as_bytes());
        let with_suffix = || {
            let (suffix, stem) = word.split_last().filter(|(last, _)| b"bwlq".contains(last))?;
            Some(format!("{}{}", nearest(stem, mnemonics())?, char::from(*suffix)))
        };
        match with_suffix().or_else(|| nearest(word, mnemonics().chain(self.macros.names()))) {
            _ if matches!(word, b"section" | b"global" | b"db" | b"extern" | b"bits") => error
                .help("this looks like NASM's syntax; the directives of GNU as start with a dot"),
            None if { *cursor }.at_end() => error.help("a label needs a colon after it"),
            guess => error.did_you_mean(guess),
        }
    }
}

fn registers_in(operand: &Operand) -> [Option<Register>; 3] {
    match *operand {
        Operand::Register(register) => [Some(register), None, None],
        Operand::Memory(memory) => [memory.base, memory.index, memory.segment],
        _ => [None; 3],
    }
}

/// The port in `dx` may be written as if it were an address.
fn unwrap_port(operand: &mut Operand) {
    let dx = Register::new(Class::Word, 2);
    if *operand == Operand::Memory(Memory { base: Some(dx), ..Memory::at(Value::constant(0)) }) {
        *operand = Operand::Register(dx);
    }
}

fn is_environment(name: &[u8]) -> bool {
    name.ends_with(b"env") || name.ends_with(b"save") || name == b"frstor"
}

fn known(name: &str) -> Mnemonic {
    Mnemonic::find(name.as_bytes()).expect("the table has every mnemonic that this crate names")
}

/// Turns `jmp` and `call` into their kin that go to another segment.
fn make_far(instruction: &mut Instruction) {
    match instruction.mnemonic.name() {
        "jmp" => instruction.mnemonic = known("ljmp"),
        "call" => instruction.mnemonic = known("lcall"),
        _ => {}
    }
}

/// Outside 64-bit mode, numbers in instructions have 32 bits. One that had more loses its sign.
#[inline]
fn narrowed(value: Value, mode: Mode) -> Outcome<Value> {
    match value.expr.as_constant() {
        Some(_) if value.operator != Operator::None => {
            Err(Diagnostic::error(format!("@{} needs a symbol", value.operator.name())))
        }
        Some(number @ -0x8000_0000..=0xFFFF_FFFF) if mode != Mode::Bits64 => {
            Ok(Value::constant((number as i32).into()))
        }
        Some(number) if mode != Mode::Bits64 => Ok(Value::constant(number & 0xFFFF_FFFF)),
        _ => Ok(value),
    }
}
