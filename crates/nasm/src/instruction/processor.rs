//! The `cpu` directive, which refuses instructions that came after some processor.

use tenon_source::Diagnostic;
use tenon_x86::form::Encoding;
use tenon_x86::{Form, Mode};

use crate::Outcome;

/// In their order: the names of each processor, and the features that came with it. A feature that
/// is not listed is never refused.
#[rustfmt::skip]
const LEVELS: &[(&str, &str)] = &[
    ("8086", ""),
    ("186", "INTEL186"),
    ("286", "INTEL286 FPU287"),
    ("386", "INTEL386 FPU387"),
    ("486", "INTEL486"),
    ("586 pentium pentiummmx", "CPUID TSC MSR CX8 MMX D3NOW D3NOWEXT"),
    ("686 p6 ppro pentiumpro p2 pentiumii", "CMOV RDPMC SEP SYSCALL FXSR MULTIBYTENOP"),
    ("p3 katmai", "SSE"),
    ("p4 willamette", "SSE2 CLFSH"),
    ("prescott", "SSE3 MONITOR"),
    ("x64 x86-64", "X64 CMPXCHG16B RDTSCP"),
    ("nehalem", "POPCNT MOVBE XSAVE"),
    ("westmere", "AES PCLMULQDQ"),
    ("sandybridge", "AVX"),
    ("ivybridge", "AVX2 FMA BMI1 BMI2 F16C RDRAND RDSEED ADX SHA AVX512F AVX512VL AVX512BW AVX512DQ"),
    ("ia64 ia-64 itanium itanic merced", ""),
    ("any all default", ""),
];

const I386: u8 = 3;
const X64: u8 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Processor {
    level: u8,
    pub has_vex: bool,
    pub has_evex: bool,
    /// Whether VEX is preferred for the instructions that had an EVEX form first.
    pub has_late_vex: bool,
}

impl Processor {
    pub const ANY: Processor = Processor {
        level: LEVELS.len() as u8 - 1,
        has_vex: true,
        has_evex: true,
        has_late_vex: false,
    };

    /// Takes the directive's words, in lower case.
    pub fn change(&mut self, text: &str) -> Outcome {
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            let name = word.trim_start_matches(['+', '-', '*']);
            let is_on = word.starts_with('-') == name.starts_with("no");
            let level = LEVELS.iter().position(|level| level.0.split(' ').any(|it| it == name));
            match (name.trim_start_matches("no"), level) {
                (_, Some(level)) => {
                    let has_late_vex = matches!(name, "any" | "all");
                    *self = Processor { level: level as u8, has_late_vex, ..Processor::ANY };
                }
                ("vex", _) => self.has_vex = is_on,
                ("evex", _) => self.has_evex = is_on,
                ("latevex", _) => self.has_late_vex = is_on,
                ("", _) => *self = Processor::ANY,
                _ => {
                    return Err(Diagnostic::error(format!(
                        "{name} is not a processor that cpu knows"
                    ))
                    .help("some are 8086, 186, 286, 386, 486, 586, 686, p4, x64 and any"));
                }
            }
        }
        Ok(())
    }

    /// Whether a conditional jump has a long form.
    pub fn has_long_jumps(self) -> bool {
        self.level >= I386
    }

    pub fn check_mode(self, mode: Mode) -> Outcome {
        match mode {
            Mode::Bits16 => Ok(()),
            Mode::Bits32 => self.check_386("32-bit code"),
            Mode::Bits64 => self.check_level(X64, "64-bit code"),
        }
    }

    pub fn check_386(self, what: &str) -> Outcome {
        self.check_level(I386, what)
    }

    /// Whether a form may be chosen when no prefix in braces asks for its encoding.
    pub fn has_encoding(self, form: &Form) -> bool {
        match form.encoding {
            Encoding::Vex | Encoding::Xop => self.has_vex,
            Encoding::Evex => self.has_evex,
            _ => true,
        }
    }

    #[inline]
    pub fn check(self, form: &Form, name: &str) -> Outcome {
        if self.level == Processor::ANY.level {
            return Ok(());
        }
        let level =
            |feature| LEVELS.iter().position(|level| level.1.split(' ').any(|it| it == feature));
        self.check_level(form.needs().filter_map(level).max().unwrap_or(0) as u8, name)
    }

    fn check_level(self, needed: u8, what: &str) -> Outcome {
        let name = |level: u8| LEVELS[usize::from(level)].0.split(' ').next().unwrap_or_default();
        if needed <= self.level {
            return Ok(());
        }
        let (needed, chosen) = (name(needed), name(self.level));
        Err(Diagnostic::error(format!(
            "{what} like this needs cpu {needed}, and the source says cpu {chosen}"
        )))
    }
}
