//! Which rule gave an instruction its encoding, and with what arguments, for an explanation.

use tenon_source::Span;

use super::Evaluator;
use crate::fault::Outcome;
use crate::matcher::{Operand, Reading};
use crate::syntax::{Binary, LineId, List, NodeId};
use crate::{Int, Kind};

#[derive(Clone, Debug)]
pub struct Choice {
    /// Its pattern.
    pub rule: Span,
    pub arguments: Vec<Argument>,
    /// The last run of `@` on the way to its result.
    pub join: Option<Join>,
}

/// `a @ b @ c`
#[derive(Clone, Debug)]
pub struct Join {
    pub value: Int,
    /// Each operand as it is written, and what it came to.
    pub parts: Vec<(Span, Int)>,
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
        // A compiled body has no operators left to watch.
        let explains = std::mem::replace(&mut self.explains, true);
        self.joins = Some(Vec::new());
        _ = self.reading(reading, text);
        self.explains = explains;
        let join = self.joins.take().and_then(|mut joins| joins.pop());
        Choice { rule: self.program.rules[reading.rule].span, arguments, join }
    }

    /// Works out a chain, and keeps its operands if it only joins them.
    #[cold]
    pub(super) fn noted_chain(&mut self, first: NodeId, links: List) -> Outcome {
        let (value, tree) = (self.chain(first, links)?, &self.program.tree);
        let links = &tree.links[links.range()];
        if let (Kind::Int(int), true) = (&value.kind, links.iter().all(|it| it.0 == Binary::Join)) {
            let nodes: Vec<_> = [first].into_iter().chain(links.iter().map(|it| it.1)).collect();
            let joins = self.joins.take();
            let part = |node| Some((self.program.tree.span(node), self.int(node).ok()?));
            let parts = nodes.into_iter().map(part).collect::<Option<_>>();
            self.joins = joins;
            let join = parts.map(|parts| Join { value: int.clone(), parts });
            self.joins.get_or_insert_default().extend(join);
        }
        Ok(value)
    }
}
