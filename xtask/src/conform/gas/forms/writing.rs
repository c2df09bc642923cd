//! Writes an instruction of a given form, with random operands.

use fastrand::Rng;
use tenon_x86::form::kind::*;
use tenon_x86::form::{Encoding, Place, flag};
use tenon_x86::{Form, Mnemonic};

#[rustfmt::skip]
const FIXED: &[(u64, &str)] = &[
    (AL, "al"), (AX, "ax"), (EAX, "eax"), (RAX, "rax"), (CL, "cl"), (ECX, "ecx"), (RCX, "rcx"),
    (DX, "dx"), (EDX, "edx"), (RDX, "rdx"), (EBX, "ebx"), (RBX, "rbx"), (ST0, "st"), (XMM0, "xmm0"),
    (ES, "es"), (CS, "cs"), (SS, "ss"), (DS, "ds"), (FS, "fs"), (GS, "gs"),
];

#[rustfmt::skip]
const SIZES: &[(u16, &str)] = &[
    (1, "byte"), (2, "word"), (4, "dword"), (6, "fword"), (8, "qword"), (10, "tbyte"),
    (16, "xmmword"), (32, "ymmword"), (64, "zmmword"),
];

const GENERAL_NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];

pub struct Writer {
    pub random: Rng,
    /// The bytes of an address.
    pub mode: u8,
    pub is_intel: bool,
}

impl Writer {
    /// A spoiled line has one operand of some other kind.
    pub fn line(&mut self, mnemonic: Mnemonic, form: &Form, is_spoiled: bool) -> String {
        let count = usize::from(form.count) - usize::from(mnemonic.immediate().is_some());
        let mut kinds: Vec<_> =
            form.accepts[..count].iter().map(|&kinds| self.one_of(kinds)).collect();
        if is_spoiled && count > 0 && kinds[0] != TARGET {
            kinds[self.random.usize(..count)] = self.one_of(
                R8 | R16 | R32 | if self.mode == 8 { R64 } else { 0 } | XMM | YMM | MEMORY | IMM8,
            );
        }
        let mut operands: Vec<_> = kinds
            .iter()
            .zip(form.places)
            .map(|(&kind, place)| self.operand(kind, place, form))
            .collect();
        self.decorate(&mut operands, &kinds, form);
        if !self.is_intel && !mnemonic.keeps_order() {
            operands.reverse();
        }
        let is_jump = matches!(mnemonic.name(), "jmp" | "call" | "ljmp" | "lcall")
            && kinds.len() == 1
            && kinds[0] != TARGET;
        let star = if is_jump && !self.is_intel { "*" } else { "" };
        let has_suffix = form.suffix != 0 && !self.is_intel && self.random.bool();
        let suffix = if has_suffix { char::from(form.suffix).to_string() } else { String::new() };
        format!("{}{}{suffix} {star}{}", self.prefix(form), mnemonic.name(), operands.join(", "))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_of(&mut self, kinds: u64) -> u64 {
        self.pick(&(0..64).map(|bit| 1 << bit).filter(|kind| kinds & kind != 0).collect::<Vec<_>>())
    }

    fn prefix(&mut self, form: &Form) -> &'static str {
        match (self.random.u8(..16), form.encoding) {
            (0, _) if form.has(flag::LOCK) => "lock ",
            (0, _) if form.has(flag::REP) => "rep ",
            (1, _) if form.second_opcode.is_none() && form.opcode != 0xDC && form.count == 2 => {
                self.pick(&["{load} ", "{store} ", "{disp8} "])
            }
            (3, Encoding::Vex) if form.places[2] != Place::Imm8 => {
                self.pick(&["{load} ", "{store} "])
            }
            (2, Encoding::Vex) => self.pick(&["{vex} ", "{vex3} "]),
            (2, Encoding::Evex) => "{evex} ",
            _ => "",
        }
    }

    fn decorate(&mut self, operands: &mut Vec<String>, kinds: &[u64], form: &Form) {
        if form.has(flag::NEEDS_MASK) || (form.has(flag::MASKING) && self.random.bool()) {
            let mask = format!("k{}", self.random.u8(1..8));
            let zeroing = if form.has(flag::ZEROING) && self.random.bool() { "{z}" } else { "" };
            operands[0] += &format!("{{{}}}{zeroing}", self.named(&mask));
        }
        if form.has(flag::ROUNDING | flag::SAE) && !kinds.contains(&MEMORY) && self.random.bool() {
            let rounding = if form.has(flag::SAE) {
                "{sae}"
            } else {
                self.pick(&["{rn-sae}", "{rd-sae}", "{rz-sae}"])
            };
            // It follows the last vector register.
            let last = kinds.iter().rposition(|kind| kind & VECTOR != 0).unwrap_or(0);
            operands.insert(last + 1, rounding.into());
        }
    }

    fn named(&self, register: &str) -> String {
        format!("{}{register}", if self.is_intel { "" } else { "%" })
    }

    fn operand(&mut self, kind: u64, place: Place, form: &Form) -> String {
        if kind & IMMEDIATE != 0 {
            return self.immediate(kind);
        }
        match kind {
            TARGET => "elsewhere".into(),
            MEMORY | OFFSET | INDEX_XMM | INDEX_YMM | INDEX_ZMM => self.memory(kind, place, form),
            _ => self.register(kind, form),
        }
    }

    fn number(&mut self, form: &Form) -> u8 {
        let count = if form.encoding == Encoding::Evex { 32 } else { 16 };
        self.random.u8(..if self.mode == 8 { count } else { 8 })
    }

    fn register(&mut self, kind: u64, form: &Form) -> String {
        let number = self.number(form);
        let (low, extended) = (number % 8, number % 16);
        let general = GENERAL_NAMES[usize::from(low)];
        let name = match kind {
            R8 | R16 | R32 | R64 if extended >= 8 => {
                format!("r{extended}{}", ["b", "w", "d", ""][kind.trailing_zeros() as usize])
            }
            R8 if low < 4 => format!("{}{}", &general[..1], self.pick(&["l", "l", "h"])),
            R8 if self.mode == 8 => format!("{general}l"),
            R8 => "ah".into(),
            R16 => general.into(),
            R32 => format!("e{general}"),
            R64 => format!("r{general}"),
            SEGMENT => self.pick(&["es", "ss", "ds", "fs", "gs"]).into(),
            CONTROL => format!("cr{}", self.pick(&[0, 2, 3, 4, 8])),
            DEBUG => format!("dr{low}"),
            TEST => format!("tr{low}"),
            ST => format!("st({low})"),
            MM => format!("mm{low}"),
            XMM => format!("xmm{number}"),
            YMM => format!("ymm{number}"),
            ZMM => format!("zmm{number}"),
            MASK => format!("k{low}"),
            BOUND => format!("bnd{}", low % 4),
            TILE => format!("tmm{low}"),
            _ => FIXED.iter().find(|row| row.0 == kind).map_or("", |row| row.1).into(),
        };
        self.named(&name)
    }

    fn immediate(&mut self, kind: u64) -> String {
        let value = match kind {
            ONE => "1",
            IMM4 => "9",
            IMM8 => self.pick(&["0", "7", "0x7f", "0x80", "255", "-1"]),
            IMM8_SIGNED => self.pick(&["0", "5", "127", "-128", "-1"]),
            IMM16 => self.pick(&["0x1234", "0xffff", "-129", "128", "thing"]),
            IMM64 => self.pick(&["0x123456789abcdef0", "0x80000000", "-1", "thing"]),
            _ => self.pick(&["0x12345678", "0xffffffff", "-0x80000000", "128", "thing"]),
        };
        match self.is_intel {
            true => format!("{}{value}", if value == "thing" { "offset " } else { "" }),
            false => format!("${value}"),
        }
    }

    fn memory(&mut self, kind: u64, place: Place, form: &Form) -> String {
        let (base, index) = self.address_registers(kind, place, form);
        let is_implied = matches!(place, Place::Source | Place::Destination);
        let steps = [0, 1, -1, 2, 127, -128, 128]
            .map(|count| (count * i32::from(form.disp8_scale)).to_string());
        let choices = [&steps[..], &["1".into(), "0x1234".into(), "thing".into()]].concat();
        let displacement =
            if is_implied { "0" } else { &choices[self.random.usize(..choices.len())] };
        let segment =
            if self.random.u8(..8) == 0 { self.pick(&["fs", "ds", "es", "ss"]) } else { "" };
        let segment = if segment.is_empty() { String::new() } else { self.named(segment) + ":" };
        let broadcasts = form.broadcast != 0 && self.random.bool();
        let size = if broadcasts { form.broadcast.into() } else { form.memory };
        let broadcast =
            if broadcasts { format!("{{1to{}}}", form.memory / size) } else { String::new() };
        if self.is_intel {
            let size = SIZES.iter().find(|row| row.0 == size && self.random.u8(..4) != 0);
            let size = size.map_or(String::new(), |row| format!("{} ptr ", row.1));
            let index = index.map(|(index, scale)| {
                if scale == 1 && base.is_some() { index } else { format!("{index}*{scale}") }
            });
            let terms: Vec<_> =
                base.into_iter().chain(index).chain([displacement.into()]).collect();
            return format!("{size}{segment}[{}]{broadcast}", terms.join("+"));
        }
        let registers = match (base, index) {
            (base, Some((index, scale))) => {
                format!("({},{index},{scale})", base.unwrap_or_default())
            }
            (Some(base), None) => format!("({base})"),
            (None, None) => String::new(),
        };
        format!("{segment}{displacement}{registers}{broadcast}")
    }

    fn address_registers(
        &mut self,
        kind: u64,
        place: Place,
        form: &Form,
    ) -> (Option<String>, Option<(String, u8)>) {
        let other = if self.mode == 4 { 2 } else { 4 };
        let size = if form.address_size != 0 {
            form.address_size
        } else {
            self.pick(&[self.mode, self.mode, self.mode, other])
        };
        let (class, start) = [(R16, ""), (R32, "e"), (R64, "r")][usize::from(size / 4)];
        let scale = self.pick(&[1, 2, 4, 8]);
        match (kind, place) {
            (OFFSET, _) => (None, None),
            (_, Place::Source) => {
                (
                    Some(self.named(&format!(
                        "{start}{}",
                        if form.opcode == 0xD7 { "bx" } else { "si" }
                    ))),
                    None,
                )
            }
            (_, Place::Destination) => (Some(self.named(&format!("{start}di"))), None),
            (MEMORY, _) if size == 2 => {
                let (base, index) =
                    (self.pick(&["bx", "bp", "si"]), self.pick(&["si", "di", "", ""]));
                (Some(self.named(base)), (!index.is_empty()).then(|| (self.named(index), 1)))
            }
            (MEMORY, _) => match self.random.u8(..8) {
                // In Intel syntax GNU as takes a bare address with braces after it for an immediate.
                0 if !(self.is_intel && form.encoding == Encoding::Evex) => (None, None),
                1 if self.mode == 8 => (Some(self.named(&format!("{start}ip"))), None),
                2 => (None, Some((self.register(class, form), scale))),
                3..6 => (Some(self.register(class, form)), None),
                _ => (Some(self.register(class, form)), Some((self.register(class, form), scale))),
            },
            _ => (
                Some(self.register(class, form)),
                Some((self.register(kind / (INDEX_XMM / XMM), form), scale)),
            ),
        }
    }
}
