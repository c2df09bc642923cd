//! Which rule gave an instruction its encoding, and with what arguments, for an explanation.

use tenon_source::Span;

use super::Evaluator;
use crate::Kind;
use crate::matcher::{Operand, Reading};
use crate::syntax::LineId;

#[derive(Clone, Debug)]
pub struct Choice {
    /// Its pattern.
    pub rule: Span,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub text: String,
    pub value: Option<Kind>,
    /// If it matches a rule of its own, whose result is then its value.
    pub choice: Option<Choice>,
}

impl Evaluator<'_> {
    /// The choice behind a line that has come to `size` bits here. Only one reading does so, since
    /// a tie is an error. Finding it again keeps this work out of plain builds.
    #[cold]
    pub fn choice(&mut self, line: LineId, size: u64) -> Option<Choice> {
        let (text, fuel) = (self.program.tree.lines.range(line.0).start as u32, self.fuel);
        let reading = self.readings(line).ok()?.range().find_map(|index| {
            let reading = self.program.lines.readings.all[index];
            let Kind::Int(int) = self.reading(reading, text).ok()?.kind else { return None };
            (int.size().map(u64::from) == Some(size)).then_some(reading)
        });
        let choice = reading.map(|reading| self.describe(reading, text));
        self.fuel = fuel;
        choice
    }

    fn describe(&mut self, reading: Reading, text: u32) -> Choice {
        let mut arguments = Vec::new();
        for (place, index) in reading.arguments.range().enumerate() {
            let argument = self.program.lines.readings.arguments[index];
            let (value, choice) = match argument.operand {
                Operand::Expression(node) => (self.value(node), None),
                Operand::Rule(inner) => {
                    let inner = self.program.lines.readings.all[inner as usize];
                    (self.reading(inner, text), Some(self.describe(inner, text)))
                }
            };
            let (tree, rule) = (&self.program.tree, &self.program.rules[reading.rule]);
            let written = &tree.lines.text[text as usize..][argument.text.range()];
            arguments.push(Argument {
                name: tree.spelling(rule.parameters[place].name).into(),
                text: String::from_utf8_lossy(written.trim_ascii()).into(),
                value: value.ok().map(|value| value.kind),
                choice,
            });
        }
        Choice { rule: self.program.rules[reading.rule].span, arguments }
    }
}
