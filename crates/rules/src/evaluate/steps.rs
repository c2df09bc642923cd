//! Works out a reading or a call on machine words, where it has been compiled.

use smallvec::SmallVec;

use super::slack::Drift;
use super::{Evaluator, Local, MAX_OPEN};
use crate::compile::{Code, Register, Step};
use crate::fault::{Outcome, Stop};
use crate::int::Word;
use crate::matcher::{Operand, Reading};
use crate::rules::Type;
use crate::syntax::{Node, NodeId};
use crate::{Int, Kind, Program, Value};

/// Without a reason for stopping, it takes more than words, and is left to the walk of the tree.
type Quick = Result<(Word, Drift), Option<Stop>>;

/// One that is out of range has no value.
type Parameters = SmallVec<[Option<(Word, Drift)>; 6]>;

impl Evaluator<'_> {
    /// The value of a reading, unless that takes more than words.
    #[inline]
    pub(super) fn quick_reading(&mut self, reading: Reading) -> Option<Outcome> {
        self.check_usable(&self.program.rules[reading.rule].code)?;
        outcome(self.on_words(reading))
    }

    /// The same for a function, whose arguments are in the innermost frame.
    pub(super) fn quick_call(&mut self, function: usize) -> Option<Outcome> {
        self.check_usable(&self.program.functions[function].code)?;
        let word =
            |local: &Local| Some(Some((as_word(local.outcome.as_ref().ok()?)?, Drift::Other)));
        let parameters: Parameters =
            self.locals[self.frame..].iter().map(word).collect::<Option<_>>()?;
        outcome(self.run_steps(|program| &program.functions[function].code, &parameters)?)
    }

    #[inline]
    fn check_usable(&self, code: &Option<Code>) -> Option<()> {
        (!code.as_ref()?.has_origin && !self.explains).then_some(())
    }

    #[inline(always)]
    fn on_words(&mut self, reading: Reading) -> Quick {
        match self.program.rules[reading.rule].code.as_ref().map(|code| &code.steps[..]) {
            None => Err(None),
            Some(&[Step::Number(word)]) if reading.arguments.range().is_empty() => {
                Ok((word, Drift::Still))
            }
            Some(_) => self.with_arguments(reading),
        }
    }

    fn with_arguments(&mut self, reading: Reading) -> Quick {
        let mut parameters = Parameters::new();
        for (place, index) in reading.arguments.range().enumerate() {
            parameters.push(match self.program.lines.readings.arguments[index].operand {
                Operand::Rule(_) if self.open == MAX_OPEN => return Err(None),
                Operand::Rule(inner) => {
                    self.open += 1;
                    let word = self.on_words(self.program.lines.readings.all[inner as usize]);
                    self.open -= 1;
                    Some(word?)
                }
                Operand::Expression(node) => {
                    let kind = self.program.rules[reading.rule].parameters[place].kind;
                    let (word, drift) = self.argument(node, kind)?;
                    let size = kind.size().unwrap_or(word.size);
                    kind.holds(&word.into()).then_some((Word { size, ..word }, drift))
                }
            });
        }
        self.run_steps(|program| &program.rules[reading.rule].code, &parameters)
            .unwrap_or(Err(None))
    }

    #[inline]
    fn argument(&mut self, node: NodeId, kind: Type) -> Quick {
        if let Node::Plain(number) = self.program.tree[node] {
            return Ok((Word::plain(number), Drift::Still));
        }
        let value = self.value(node).inspect_err(|_| self.slack = None)?;
        let word = as_word(&value).ok_or(None)?;
        Ok((word, self.drift_of(node, &value, word, kind)))
    }

    /// The address of the statement, if it has one and that is a word.
    #[inline]
    pub(super) fn whole_address(&self) -> Option<i64> {
        let (bank, position) = (self.program.bank(self.spot.bank), self.spot.position);
        let start = bank.start.small().filter(|_| !self.is_partial && bank.is_whole(position))?;
        start.checked_add(bank.units(position) as i64)
    }

    #[inline]
    fn run_steps(
        &mut self,
        code: impl FnOnce(&Program) -> &Option<Code>,
        parameters: &[Option<(Word, Drift)>],
    ) -> Option<Quick> {
        let (program, address) = (&*self.program, self.whole_address());
        let code = code(program).as_ref()?;
        let (steps, mut next) = (&code.steps[..], 0);
        if self.registers.len() < steps.len() {
            self.registers.resize(steps.len(), Word::plain(0));
            self.drifts.resize(steps.len(), Drift::Other);
        }
        let (registers, drifts) = (&mut self.registers[..], &mut self.drifts[..]);
        while let Some(step) = steps.get(next) {
            if let Some(slack) = &mut self.slack {
                match slack.follow(*step, registers, drifts) {
                    Some(drift) => drifts[next] = drift,
                    None => self.slack = None,
                }
            }
            let word = |register: Register| registers[usize::from(register)];
            next += 1;
            registers[next - 1] = match *step {
                Step::Number(word) => word,
                Step::Parameter(index) => match parameters[usize::from(index)] {
                    Some((word, drift)) => {
                        drifts[next - 1] = drift;
                        word
                    }
                    None => return Some(Err(Some(Stop::Failed(None)))),
                },
                Step::Symbol(id) => {
                    self.slack.take_if(|_| !program.symbols[id].is_fixed);
                    self.reads.note(id, &program.symbols[id]);
                    as_word(program.symbols[id].value()?)?
                }
                Step::Address => {
                    self.reads.address = true;
                    Word::plain(address?)
                }
                Step::Arithmetic(op, left, right) => {
                    Word::plain(op.on_words(word(left).number, word(right).number)?)
                }
                Step::Compare(op, left, right) => {
                    Word::plain(op.holds(word(left).number.cmp(&word(right).number)).into())
                }
                Step::Join(high, low) => word(high).join(word(low))?,
                Step::Slice { of, low, size } => word(of).slice(low.into(), size.into())?,
                Step::Reverse(of) => word(of).reversed()?,
                Step::Assert(condition) if word(condition).number == 0 => {
                    return Some(Err(Some(Stop::Failed(None))));
                }
                Step::Assert(_) => continue,
                Step::Skip { when, condition, to } => {
                    next = if (word(condition).number != 0) == when { to.into() } else { next };
                    continue;
                }
                Step::Copy { from, to } => {
                    registers[usize::from(to)] = word(from);
                    continue;
                }
            };
        }
        let result = (registers[usize::from(code.result)], drifts[usize::from(code.result)]);
        Some(self.spend(next as u64).map(|()| result).map_err(Some))
    }
}

#[inline]
fn outcome(quick: Quick) -> Option<Outcome> {
    match quick {
        Ok((word, _)) => Some(Ok(Int::from(word).into())),
        Err(stop) => stop.map(Err),
    }
}

#[inline]
fn as_word(value: &Value) -> Option<Word> {
    if let Kind::Int(int) = &value.kind { int.word() } else { None }
}
