//! From words back to source that assembles to them.
//!
//! A word does not say whether its constant is an address, so the next instruction has to. Before a
//! jump it is a label, before a use of M it is a place in RAM, and before a call's `D=A` it is the
//! label to return to.

use std::fmt::Write;

use tenon_object::Module;

use crate::instruction::{KEYBOARD, PREDEFINED, SCREEN, Word, is_call, words};

pub fn disassemble(module: &Module) -> String {
    let rom = words(module);
    let mut is_label = vec![false; rom.len() + 1];
    (0..rom.len()).filter_map(|at| code_address(&rom, at)).for_each(|to| is_label[to] = true);
    let mut text = String::new();
    for (at, is_label) in is_label.into_iter().enumerate() {
        if is_label {
            _ = writeln!(text, "(L{at})");
        }
        _ = match (rom.get(at), code_address(&rom, at), predefined_name(&rom, at)) {
            (None, ..) => Ok(()),
            (_, Some(to), _) => writeln!(text, "    @L{to}"),
            (_, _, Some(name)) => writeln!(text, "    @{name}"),
            (Some(word), ..) => writeln!(text, "    {word}"),
        };
    }
    text
}

/// The constant of an `@` at `at`, and the instruction that takes it.
pub fn constant_and_user(rom: &[Word], at: usize) -> Option<(u16, Word)> {
    let user = rom.get(at + 1).filter(|user| user.constant().is_none())?;
    Some((rom[at].constant()?, *user))
}

/// The address that the word at `at` loads, if that is one of the program's.
fn code_address(rom: &[Word], at: usize) -> Option<usize> {
    let (constant, user) = constant_and_user(rom, at)?;
    let to = Some(usize::from(constant)).filter(|&to| to <= rom.len())?;
    let is_return = || to > at + 2 && !user.reads_m() && user.writes_d() && is_call(rom, to - 1);
    (user.is_jump() || is_return()).then_some(to)
}

fn predefined_name(rom: &[Word], at: usize) -> Option<&'static str> {
    let (constant, user) = constant_and_user(rom, at)?;
    let is_address = user.reads_m() || user.writes_m() || [SCREEN, KEYBOARD].contains(&constant);
    PREDEFINED.iter().find(|&&(_, value)| is_address && value == constant).map(|&(name, _)| name)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tenon_object::hack::{self, ROM_WORDS};
    use tenon_source::{Diagnostics, Origin, Sources, Text};

    use super::*;
    use crate::assemble;

    fn comes_back(rom: impl Iterator<Item = u16>) -> bool {
        let (mut sources, diagnostics) = (Sources::default(), &mut Diagnostics::default());
        let mut file = |text: String| sources.add("a", Text::exact(text), Origin::Input).unwrap();
        let digits = file(rom.map(|word| format!("{word:016b}\n")).collect());
        let source = file(disassemble(&hack::read(&digits, diagnostics).unwrap()));
        hack::write(&assemble(&source, false, diagnostics).unwrap()) == *digits.text
    }

    #[test]
    fn every_word_comes_back() {
        assert!(comes_back(0..ROM_WORDS as u16) && comes_back(ROM_WORDS as u16..=u16::MAX));
    }

    #[test]
    fn arbitrary_programs_come_back() {
        for seed in 0..500 {
            let rng = &mut Rng::with_seed(seed);
            let length = rng.u16(..80);
            let word = |_| match rng.u8(..6) {
                0 | 1 => rng.u16(..length + 3),
                2 => Word::parse(if rng.bool() { b"D=A" } else { b"0;JMP" }).unwrap().0,
                3 => rng.u16(0xE000..),
                _ => rng.u16(..),
            };
            assert!(comes_back((0..length).map(word)), "seed {seed}");
        }
    }
}
