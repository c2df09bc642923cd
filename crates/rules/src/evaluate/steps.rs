//! Runs a rule's compiled body.

use super::Evaluator;
use crate::compile::{Register, Step};
use crate::fault::{Outcome, Stop};
use crate::int::Word;
use crate::rules::RuleId;
use crate::{Int, Kind, Value};

impl Evaluator<'_> {
    /// The value of a rule whose parameters are in the innermost frame, unless that takes more
    /// than machine words.
    #[inline]
    pub(super) fn run_steps(&mut self, rule: RuleId) -> Option<Outcome> {
        let program = &*self.program;
        let code = program.rules[rule].code.as_ref().filter(|_| !self.explains)?;
        let (steps, mut next) = (&code.steps, 0);
        self.registers.resize(self.registers.len().max(steps.len()), Word::plain(0));
        let registers = &mut self.registers[..];
        while let Some(&step) = steps.get(next) {
            let word = |register: Register| registers[usize::from(register)];
            next += 1;
            registers[next - 1] = match step {
                Step::Number(word) => word,
                Step::Parameter(index) => {
                    match &self.locals[self.frame + usize::from(index)].outcome {
                        Ok(value) => as_word(value)?,
                        Err(stop) => return Some(Err(stop.clone())),
                    }
                }
                Step::Symbol(id) => {
                    self.reads.note(id, &program.symbols[id]);
                    as_word(program.symbols[id].value()?)?
                }
                Step::Address => {
                    let (bank, position) = (program.bank(self.spot.bank), self.spot.position);
                    self.reads.address = true;
                    (!self.is_partial && position % bank.unit == 0)
                        .then(|| bank.address(position).word())??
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
                    return Some(Err(Stop::Failed(None)));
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
        let result = Int::from(registers[usize::from(code.result)]);
        Some(self.spend(next as u64).map(|()| result.into()))
    }
}

#[inline]
fn as_word(value: &Value) -> Option<Word> {
    if let Kind::Int(int) = &value.kind { int.word() } else { None }
}
