//! A decoded instruction, in the words of its rule's pattern.

use std::fmt::Write;

use super::{Decoded, Operand};
use crate::rules::{Part, Type};
use crate::{Int, Program};

/// How the mnemonics of jumps and calls mostly begin.
const JUMPS: &[&str] = &["j", "b", "call", "goto", "djn", "rj", "rcall"];

/// A pattern may read more into a number than was meant, so there is more than one way to write it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Usual,
    Decimal,
    Bracketed,
}

/// Writes an instruction. `label` is asked for the name of each number that looks like an address.
pub(crate) fn spell(
    program: &Program,
    decoded: &Decoded,
    spelling: Spelling,
    label: &mut dyn FnMut(&Int) -> Option<String>,
) -> String {
    let mut writer = Writer { program, spelling, label, text: String::with_capacity(32) };
    writer.rule(decoded);
    writer.text.truncate(writer.text.trim_end().len());
    writer.text
}

struct Writer<'a> {
    program: &'a Program,
    spelling: Spelling,
    label: &'a mut dyn FnMut(&Int) -> Option<String>,
    text: String,
}

impl Writer<'_> {
    fn rule(&mut self, decoded: &Decoded) {
        let rule = &self.program.rules[decoded.rule];
        for (at, &part) in rule.pattern.iter().enumerate() {
            match part {
                // A pattern that asks for no blank there takes lines with one and without.
                Part::Literal(b',') => self.text.push_str(", "),
                Part::Literal(c) => self.text.push(c.into()),
                Part::Blank if self.text.is_empty() || self.text.ends_with(' ') => {}
                Part::Blank => self.text.push(' '),
                Part::Parameter(index) => match &decoded.operands[index as usize] {
                    Operand::Rule(inner) => self.rule(inner),
                    Operand::Number { value, is_relative } => {
                        let next = rule.pattern.get(at + 1);
                        let is_glued = self.text.ends_with(|c: char| c.is_ascii_alphanumeric())
                            || matches!(next, Some(Part::Literal(c)) if c.is_ascii_alphanumeric());
                        let kind = rule.parameters[index as usize].kind;
                        let is_address = *is_relative || self.takes_address(kind, value);
                        let name = (is_address && !is_glued).then(|| (self.label)(value)).flatten();
                        let is_count = !is_address && matches!(kind, Type::Signed(_));
                        self.number(value, name, is_glued || is_count || is_small(kind, value));
                    }
                },
            }
        }
    }

    /// A wrong guess costs only a label too many or too few.
    fn takes_address(&self, kind: Type, value: &Int) -> bool {
        let is_jump = JUMPS.iter().any(|start| self.text.starts_with(start));
        match kind {
            _ if self.text.ends_with('#') => false,
            Type::Signed(_) => false,
            Type::Unsigned(size) | Type::Either(size) if size < 5 => false,
            Type::Unsigned(size @ 16..) if size % 8 == 0 && value.small() != Some(0) => true,
            _ => is_jump,
        }
    }

    fn number(&mut self, value: &Int, name: Option<String>, is_decimal: bool) {
        let is_bracketed = self.spelling == Spelling::Bracketed;
        self.text.extend(is_bracketed.then_some('('));
        if let Some(name) = name {
            self.text += &name;
        } else if is_decimal || value.is_negative() || self.spelling != Spelling::Usual {
            self.text += &value.decimal();
        } else {
            let digits = value.size().map_or(1, |size| size.min(16).div_ceil(4) as usize);
            _ = write!(self.text, "0x{value:0digits$x}");
        }
        self.text.extend(is_bracketed.then_some(')'));
    }
}

fn is_small(kind: Type, value: &Int) -> bool {
    kind.size().map_or(matches!(value.small(), Some(..10)), |size| size < 8)
}
