//! The languages that sources are written in, and where each one's facts come from.

use std::sync::Arc;

use tenon_ic::Reading;
use tenon_source::SourceFile;
use tenon_source::survey::{Survey, Vocabulary};

use crate::{Cpu, Input, Options, Session, Syntax, hack, ic, nasm, rules, sic, x86};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Sic,
    Hack,
    Gnu,
    Nasm,
    Rules,
    Ic,
}

impl Language {
    /// IC's comes with what its checker knows.
    pub(super) fn survey(self, file: &Arc<SourceFile>) -> (Survey, Option<Reading>) {
        let survey = match self {
            Language::Sic => tenon_sic::survey(file),
            Language::Hack => tenon_hack::survey(&file.text),
            Language::Gnu => tenon_gas::survey(file),
            Language::Nasm => tenon_nasm::survey(&file.text),
            Language::Rules => tenon_rules::survey(&file.text),
            Language::Ic => {
                let reading = Reading::new(file.clone());
                return (reading.survey(), Some(reading));
            }
        };
        (survey, None)
    }

    /// Options under which a file is in this language, whatever its text.
    pub(super) fn named_in(self, options: &Options) -> Options {
        let Options { mut cpu, mut syntax, .. } = *options;
        match self {
            Language::Sic => cpu = cpu.or(Some(Cpu::SicXe)),
            Language::Hack => cpu = Some(Cpu::Hack),
            Language::Gnu => syntax = Some(Syntax::Gas),
            Language::Nasm => syntax = Some(Syntax::Nasm),
            Language::Rules => syntax = Some(Syntax::Rules),
            Language::Ic => {}
        }
        Options { cpu, syntax, ..options.clone() }
    }

    /// What the instruction or directive `word` on this `line` does.
    pub(super) fn meaning(self, word: &[u8], line: &[u8]) -> Option<String> {
        match self {
            Language::Sic => tenon_sic::meaning(word),
            Language::Hack => tenon_hack::meaning(line),
            Language::Gnu | Language::Nasm => tenon_x86_text::meaning(word),
            Language::Rules | Language::Ic => None,
        }
    }

    /// Whether a variable in a region is a function's own, and not data of the program's.
    pub(super) fn has_local_variables(self) -> bool {
        matches!(self, Language::Rules | Language::Ic)
    }

    /// What its words may hold beside letters, digits and `_`.
    pub(super) fn marks(self) -> &'static [u8] {
        match self {
            Language::Sic => b"$&",
            Language::Hack => b".$:",
            Language::Gnu => b".\\",
            Language::Nasm => b".$#@~?%",
            Language::Rules => b".$#",
            Language::Ic => b"",
        }
    }

    /// The words that it has before any source defines one.
    pub fn vocabulary(self) -> Vocabulary {
        match self {
            Language::Sic => tenon_sic::vocabulary(),
            Language::Hack => tenon_hack::vocabulary(),
            Language::Gnu => tenon_gas::vocabulary(),
            Language::Nasm => tenon_nasm::vocabulary(),
            Language::Rules => tenon_rules::vocabulary(),
            Language::Ic => tenon_ic::vocabulary(),
        }
    }
}

impl Session<'_> {
    /// Gives nothing for object code.
    pub fn language(&self, input: &Input) -> Option<Language> {
        let x86 = if nasm::is_nasm(input) { Language::Nasm } else { Language::Gnu };
        let languages = [
            (&sic::TOOLCHAIN, Language::Sic),
            (&hack::TOOLCHAIN, Language::Hack),
            (&x86::TOOLCHAIN, x86),
            (&rules::TOOLCHAIN, Language::Rules),
            (&ic::TOOLCHAIN, Language::Ic),
        ];
        let row = languages.into_iter().find(|row| row.0 == input.toolchain);
        row.filter(|_| !input.is_object).map(|row| row.1)
    }
}
