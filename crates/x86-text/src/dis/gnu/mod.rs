//! What is particular to the two syntaxes of GNU as.

pub(super) mod check;
pub(super) mod print;

use iced_x86::Code;
use tenon_x86::{Mode, Operator};

use super::items::{Hole, Role};
use super::spelling::Spelling;

#[rustfmt::skip]
pub(super) const PSEUDO_PREFIXES: &[&str] = &[
    "", "{disp8} ", "{disp32} ", "{load} ", "{store} ", "{evex} ", "{vex} ", "{vex3} ", "{rex} ",
    "{disp16} ",
];

/// GNU as has no name for this one, and the text is for it too.
pub(super) const NAMELESS: &[Code] = &[Code::Salc];

/// Other ways to write an instruction than the formatter's.
pub(super) fn rewordings(usual: &str) -> Vec<String> {
    vec![usual.replacen("mov ", "movabs ", 1)]
}

/// A source of one instruction.
pub(super) fn trial(spelling: &Spelling, holes: &[Hole], mode: Mode, is_intel: bool) -> String {
    let line = spelling.filled(holes, |hole| match hole.operator.name() {
        _ if hole.role == Role::Branch && hole.range.len() == 1 => ".".to_owned(),
        _ if hole.operator == Operator::GotPc => "_GLOBAL_OFFSET_TABLE_".to_owned(),
        "" => "elsewhere".to_owned(),
        operator => format!("elsewhere@{operator}"),
    });
    let syntax = if is_intel { ".intel_syntax noprefix" } else { "" };
    format!(".code{}\n{syntax}\n{line}\n", mode.bits())
}

/// A name, in quotes if it would be read as something else.
pub(super) fn written(name: &[u8], is_intel: bool) -> String {
    let is_word = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.'));
    match str::from_utf8(name) {
        Ok(name) if is_word && !(is_intel && tenon_gas::is_intel_word(name.as_bytes())) => {
            name.to_owned()
        }
        // A quoted name has no escapes for other scripts.
        Ok(name) if !name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\')) => {
            format!("\"{name}\"")
        }
        _ => super::data::quoted(name, '"'),
    }
}
