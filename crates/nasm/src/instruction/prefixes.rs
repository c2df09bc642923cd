//! Prefixes as the source writes them, and their bytes in NASM's order.

use tenon_nasm_macros::Kind;
use tenon_source::Diagnostic;
use tenon_x86::form::flag;
use tenon_x86::{Form, Mode, Register, VectorEncoding};

use crate::Outcome;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::words::Word;

/// For `osp` and `asp`: whichever size is not the mode's.
pub(super) const OTHER_SIZE: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Wait,
    Lock,
    Repeat(Repeat),
    /// In bytes, or [`OTHER_SIZE`].
    OperandSize(u8),
    AddressSize(u8),
}

/// The prefixes that share the bytes F2 and F3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    Equal,
    Unequal,
    Acquire,
    Release,
    Bound,
    Unbound,
}

/// What a prefix in braces asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    Rex,
    ShortVex,
    Vector(VectorEncoding),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Prefixes {
    pub(super) wait: bool,
    pub(super) lock: bool,
    pub(super) repeat: Option<Repeat>,
    pub(super) segment: Option<Register>,
    pub(super) operand_size: Option<u8>,
    pub(super) address_size: Option<u8>,
    pub(super) wish: Option<Wish>,
}

impl Prefix {
    pub fn named(name: &[u8]) -> Option<Prefix> {
        Some(match name {
            b"wait" | b"fwait" => Prefix::Wait,
            b"lock" => Prefix::Lock,
            b"rep" | b"repe" | b"repz" => Prefix::Repeat(Repeat::Equal),
            b"repne" | b"repnz" => Prefix::Repeat(Repeat::Unequal),
            b"xacquire" => Prefix::Repeat(Repeat::Acquire),
            b"xrelease" => Prefix::Repeat(Repeat::Release),
            b"bnd" => Prefix::Repeat(Repeat::Bound),
            b"nobnd" => Prefix::Repeat(Repeat::Unbound),
            [kind @ (b'o' | b'a'), size @ ..] => {
                let size = match size {
                    b"16" => 2,
                    b"32" => 4,
                    b"64" => 8,
                    b"sp" => OTHER_SIZE,
                    _ => return None,
                };
                if *kind == b'o' { Prefix::OperandSize(size) } else { Prefix::AddressSize(size) }
            }
            _ => return None,
        })
    }
}

pub(super) fn set<T: PartialEq + Copy>(slot: &mut Option<T>, value: T) -> Outcome {
    match slot.replace(value) {
        Some(before) if before != value => {
            Err(Diagnostic::error("the prefixes contradict each other"))
        }
        _ => Ok(()),
    }
}

impl Assembler<'_> {
    /// Takes a prefix. For one in braces, the opening brace has been read.
    pub fn prefix(&mut self, word: Word, prefixes: &mut Prefixes, cursor: &mut Cursor) -> Outcome {
        match word {
            Word::Prefix(Prefix::Wait) => prefixes.wait = true,
            Word::Prefix(Prefix::Lock) => prefixes.lock = true,
            Word::Prefix(Prefix::Repeat(repeat)) => set(&mut prefixes.repeat, repeat)?,
            Word::Prefix(Prefix::OperandSize(size)) => set(&mut prefixes.operand_size, size)?,
            Word::Prefix(Prefix::AddressSize(size)) => set(&mut prefixes.address_size, size)?,
            Word::Register(segment) => set(&mut prefixes.segment, segment)?,
            _ => {
                let name = cursor.peek().filter(|name| name.is(Kind::Name));
                let wish =
                    match name.map(|name| cursor.names.text(cursor.names.folded(name.name()))) {
                        Some(b"rex") => Wish::Rex,
                        Some(b"vex") => Wish::Vector(VectorEncoding::Vex),
                        Some(b"vex2") => Wish::ShortVex,
                        Some(b"vex3") => Wish::Vector(VectorEncoding::LongVex),
                        Some(b"evex") => Wish::Vector(VectorEncoding::Evex),
                        _ => return Err(cursor.expected("rex, vex, vex2, vex3 or evex")),
                    };
                cursor.skip(1);
                cursor.expect(Kind::CloseBrace)?;
                set(&mut prefixes.wish, wish)?;
            }
        }
        Ok(())
    }

    pub fn lone_prefixes(&mut self, prefixes: &Prefixes) -> Outcome {
        let is_bound = matches!(prefixes.repeat, Some(Repeat::Bound | Repeat::Unbound));
        if is_bound || prefixes.wish.is_some() || prefixes.operand_size == Some(8) {
            return Err(Diagnostic::error("this prefix needs an instruction that it suits"));
        }
        let address_size = self.address_size(prefixes, None)?;
        self.legacy_prefixes(prefixes, 0, address_size);
        Ok(())
    }

    /// Writes the prefixes for an operation and an address of these sizes. The first may be 0.
    #[inline]
    pub(super) fn legacy_prefixes(&mut self, prefixes: &Prefixes, mut size: u8, address_size: u8) {
        let mode = self.state.mode;
        let other_size = if mode == Mode::Bits16 { 4 } else { 2 };
        if *prefixes != Prefixes::default() {
            self.written_prefixes(prefixes);
            if let Some(written) = prefixes.operand_size {
                if matches!(size, 2 | 4) && size != written {
                    let warning = format!(
                        "the operands have {} bits, and the prefix says otherwise",
                        size * 8
                    );
                    self.warn("prefix-opsize", Diagnostic::warning(warning));
                }
                size = if written == OTHER_SIZE { other_size } else { written };
            }
        }
        if size == other_size {
            self.builder.bytes().push(0x66);
        }
        if address_size != mode as u8 {
            self.builder.bytes().push(0x67);
        }
    }

    fn written_prefixes(&mut self, prefixes: &Prefixes) {
        let repeat = match prefixes.repeat {
            Some(Repeat::Equal | Repeat::Release) => Some(0xF3),
            Some(Repeat::Unequal | Repeat::Acquire | Repeat::Bound) => Some(0xF2),
            Some(Repeat::Unbound) | None => None,
        };
        let (wait, lock) = (prefixes.wait.then_some(0x9B), prefixes.lock.then_some(0xF0));
        let segment = prefixes.segment.map(Register::segment_prefix);
        self.builder.bytes().extend([wait, repeat, lock, segment].into_iter().flatten());
        if self.state.mode == Mode::Bits64 && prefixes.segment.is_some_and(|it| it.number < 4) {
            let warning = Diagnostic::warning("in 64-bit mode only fs and gs change an address");
            self.warn("prefix-seg", warning);
        }
    }

    /// Adds the prefixes that a form or `default bnd` calls for, and checks those that were written.
    pub(super) fn suit_prefixes(
        &mut self,
        prefixes: &mut Prefixes,
        form: &Form,
        writes_memory: bool,
    ) -> Outcome {
        prefixes.wait |= form.has(flag::WAIT);
        if prefixes.lock && !(form.has(flag::LOCK) && writes_memory) {
            let warning =
                Diagnostic::warning("lock needs an instruction that reads and writes memory");
            self.warn("prefix-lock", warning);
        }
        let elided = match prefixes.repeat {
            Some(Repeat::Acquire) => flag::XACQUIRE,
            Some(Repeat::Release) => flag::XRELEASE,
            _ => 0,
        };
        if elided != 0 && !(form.has(elided) && writes_memory) {
            self.warn("prefix-hle", Diagnostic::warning("this instruction cannot elide a lock"));
        }
        self.suit_bound(prefixes, form.has(flag::BND))
    }

    pub(super) fn suit_bound(&self, prefixes: &mut Prefixes, may_be_bound: bool) -> Outcome {
        match (prefixes.repeat, may_be_bound) {
            (Some(Repeat::Bound | Repeat::Unbound), false) => {
                return Err(Diagnostic::error(
                    "bnd and nobnd go only before a near jump, call or return",
                ));
            }
            (Some(Repeat::Unequal), true) => {
                return Err(Diagnostic::error("repne would mean bnd here").help("write bnd"));
            }
            (Some(Repeat::Unbound), true) => {}
            (_, true) if self.state.is_bounded => prefixes.repeat = Some(Repeat::Bound),
            _ => {}
        }
        Ok(())
    }
}
