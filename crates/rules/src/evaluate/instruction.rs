//! Chooses among the readings of a line: of those whose types and assertions hold, the smallest.

use tenon_source::{Diagnostic, Span};

use super::{Evaluator, Local, MAX_OPEN, Stage};
use crate::fault::{Fault, Outcome, Stop};
use crate::matcher::{Line, Operand, Reading};
use crate::rules::Type;
use crate::syntax::{LineId, List, Node, NodeId};
use crate::{Int, Kind, Value};

impl Evaluator<'_> {
    /// The encoding of a statement.
    #[inline]
    pub fn instruction(&mut self, line: LineId) -> Outcome<Int> {
        if let Some(constant) = self.program.lines.get(line).and_then(|line| line.constant.as_ref())
        {
            return Ok(constant.clone());
        }
        let span = self.spot.span;
        let (encoding, is_sure) = self.choose(line).map_err(|stop| stop.in_line(span, true))?;
        if is_sure
            && self.reads.is_constant()
            && let Some(line) = self.program.lines.get_mut(line)
        {
            line.constant = Some(encoding.clone());
        }
        Ok(encoding)
    }

    /// The size of a statement's encoding. A reading that cannot change that is not worked out.
    #[inline]
    pub fn instruction_size(&mut self, line: LineId) -> Outcome<u64> {
        let Some(&Line { readings, guess, .. }) = self.program.lines.get(line) else {
            return Ok(0);
        };
        // Then nothing can be left out, and the encoding may be worth keeping.
        if self.program.lines.readings.all[readings.end as usize - 1].size.is_none() {
            return Ok(self.instruction(line)?.size().unwrap_or(0).into());
        }
        let (mut best, text) = (None, self.program.tree.lines.range(line.0).start as u32);
        for index in readings.range() {
            let reading = self.program.lines.readings.all[index];
            // A line that has no encoding is given the guess too.
            if reading.size.is_some_and(|size| u64::from(size) >= best.unwrap_or(guess)) {
                break;
            }
            match self.reading(reading, text) {
                Ok(value) => {
                    let size = self.encoding(value, reading)?.size().unwrap_or(0).into();
                    best = Some(best.unwrap_or(u64::MAX).min(size));
                }
                Err(Stop::Failed(_) | Stop::Unknown) => {}
                Err(error) => return Err(error.in_line(self.spot.span, true)),
            }
        }
        Ok(best.unwrap_or(guess))
    }

    /// The readings of a line, which has some.
    #[inline]
    pub fn readings(&mut self, line: LineId) -> Outcome<List> {
        if self.program.lines.get(line).is_none() {
            let steps = self.program.match_line(line);
            self.spend(steps.unwrap_or(u64::MAX)).map_err(|_| {
                Stop::unplaced(Diagnostic::error(
                    "the rules nest too deep on this line, or read it in too many ways",
                ))
            })?;
        }
        match self.program.lines.get(line).map(|line| line.readings) {
            Some(readings) if readings.start < readings.end => Ok(readings),
            _ if self.explains => Err(Stop::unplaced(self.program.mismatch(line))),
            _ => Err(Stop::unplaced(Diagnostic::error("no rule matches this"))),
        }
    }

    /// Gives the encoding, and whether every reading could be judged and one was the best.
    pub(super) fn choose(&mut self, line: LineId) -> Outcome<(Int, bool)> {
        let (mut best, mut rival, mut is_sure) = (None::<(Int, Reading)>, None, true);
        let mut failures = Vec::new();
        let text = self.program.tree.lines.range(line.0).start as u32;
        for index in self.readings(line)?.range() {
            let reading = self.program.lines.readings.all[index];
            let encoding = match self.reading(reading, text) {
                Ok(value) => self.encoding(value, reading)?,
                Err(Stop::Failed(reason)) => {
                    failures.extend(reason.map(|reason| *reason));
                    continue;
                }
                Err(Stop::Unknown) => {
                    is_sure = false;
                    continue;
                }
                Err(error) => return Err(error),
            };
            match best.as_ref().map(|best| encoding.size().cmp(&best.0.size())) {
                None | Some(std::cmp::Ordering::Less) => {
                    (best, rival) = (Some((encoding, reading)), None)
                }
                Some(std::cmp::Ordering::Equal) => rival = Some(reading),
                Some(std::cmp::Ordering::Greater) => {}
            }
        }
        match (best, rival) {
            (None, _) if is_sure => Err(Stop::Failed(all_failed(failures))),
            (None, _) => Err(Stop::Unknown),
            // Another module's value may yet make a better one of a reading that is not known.
            _ if self.is_partial && !is_sure => Err(Stop::Unknown),
            (Some((_, one)), Some(other)) if self.stage == Stage::Final => {
                Err(self.tie(one, other))
            }
            (Some((encoding, _)), rival) => Ok((encoding, is_sure && rival.is_none())),
        }
    }

    #[inline]
    fn encoding(&self, value: Value, reading: Reading) -> Outcome<Int> {
        let tree = &self.program.tree;
        let last = |&node: &NodeId| match tree[node] {
            Node::Block(items) => tree.items[items.range()].last().copied(),
            _ => None,
        };
        let body = self.program.rules[reading.rule].body;
        let result = || std::iter::successors(Some(body), last).last().unwrap_or(body);
        match value.kind {
            Kind::Int(int) if int.size().is_some() => Ok(int),
            Kind::Int(int) => self.size(&int, result()).map(|_| int),
            other => Err(self.wrong_kind("an encoding", &other, result())),
        }
    }

    /// The value of a rule's body. The reading's line starts at `text`, among that of all lines.
    #[inline]
    pub(super) fn reading(&mut self, reading: Reading, text: u32) -> Outcome {
        self.quick_reading(reading).unwrap_or_else(|| self.walk_rule(reading, text))
    }

    fn walk_rule(&mut self, reading: Reading, text: u32) -> Outcome {
        let rule = &self.program.rules[reading.rule];
        let (body, span) = (rule.body, rule.span);
        // A lone block only hands its arguments on, to lines that can be followed.
        if !matches!(self.program.tree[body], Node::Asm(_)) {
            self.slack = None;
        }
        if self.open == MAX_OPEN {
            return Err(self.error("rules and calls nest too deep", body));
        }
        let argument = |this: &mut Self, index: usize| {
            let parameter = this.program.rules[reading.rule].parameters[index];
            let argument =
                this.program.lines.readings.arguments[reading.arguments.start as usize + index];
            let outcome = match argument.operand {
                Operand::Rule(inner) => {
                    Ok(this.reading(this.program.lines.readings.all[inner as usize], text)?)
                }
                Operand::Expression(node) => {
                    let value = this.value(node).inspect_err(|_| this.slack = None)?;
                    this.typed(value, parameter.kind, node, parameter.span)?
                }
            };
            let (text, named) = (Some(argument.text.after(text)), this.named_in(argument.operand));
            Ok(Local { name: parameter.name, outcome, text, named })
        };
        self.open += 1;
        let outcome = self.framed(reading.arguments.range().len(), argument, |this| {
            let outer = std::mem::replace(&mut this.spot.span, span);
            let outcome = this.value(body);
            this.spot.span = outer;
            outcome
        });
        self.open -= 1;
        outcome
    }

    /// A value that is out of range rules its rule out only if the body reads it.
    #[inline]
    fn typed(&self, value: Value, kind: Type, node: NodeId, parameter: Span) -> Outcome<Outcome> {
        let Some(size) = kind.size() else { return Ok(Ok(value)) };
        match value.kind {
            Kind::Int(int) if kind.holds(&int) => {
                Ok(Ok(Value { kind: Kind::Int(int.sized(size)), ..value }))
            }
            Kind::Int(int) => {
                Ok(Err(self.failure(node, || out_of_range(&int, kind, size)).through(parameter)))
            }
            other => Err(self.wrong_kind("a number", &other, node)),
        }
    }

    #[cold]
    fn tie(&self, one: Reading, other: Reading) -> Stop {
        let [one, other] = [one, other].map(|reading| self.program.rules[reading.rule].span);
        let error = Diagnostic::error("two readings of this line give encodings of the same size");
        Stop::unplaced(error.also(one, "one is by this rule").also(other, "the other is by this"))
    }
}

/// The last rule is usually the widest, so its reason leads. The others' stand beside them.
fn all_failed(mut failures: Vec<Fault>) -> Option<Box<Fault>> {
    let mut last = failures.pop()?;
    for other in failures.into_iter().rev().take(3) {
        let place = other.trail.iter().copied().find(|span| span.start < crate::fault::IN_LINE);
        last.error = last.error.also(place.unwrap_or_default(), other.error.message());
    }
    Some(Box::new(last))
}

pub(crate) fn out_of_range(int: &Int, kind: Type, size: u32) -> Diagnostic {
    let letter = match kind {
        Type::Unsigned(_) => 'u',
        Type::Signed(_) => 's',
        _ => 'i',
    };
    let power = |bits: u32, less: i128| match bits {
        ..=64 => tenon_source::grouped((1i128 << bits) - less),
        _ => format!("2^{bits}{}", if less == 1 { " - 1" } else { "" }),
    };
    let half = size.saturating_sub(1);
    let lowest = if letter == 'u' { "0".into() } else { format!("-{}", power(half, 0)) };
    let highest = power(if letter == 's' { half } else { size }, 1);
    Diagnostic::error(format!(
        "{int} does not fit in {letter}{size}, which holds {lowest} to {highest}"
    ))
}
