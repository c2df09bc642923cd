//! Proves comparisons on demand, in the manner of Bodík, Gupta and Sarkar's ABCD.
//!
//! Facts come from the branches and checks that dominate a point, and from how each value is
//! computed. A claim about a block's parameter is proved for each argument, by induction round a
//! loop. Bounds are true integers, so each rule for `+` says why wrapping does no harm.

use crate::ir::{
    Binary, BlockId, Condition, Dominators, End, Function, Instruction, Op, Operand, Place, Value,
    predecessors,
};
use crate::lists::Lists;

/// How many steps one proof may take, and how many of a value's latest facts it looks at.
const FUEL: u32 = 48;
const LATEST_FACTS: usize = 12;

/// A block, and how many of its instructions have run.
pub type Point = (BlockId, usize);

/// How a value compares with another operand, from a point on.
#[derive(Clone, Copy)]
struct Fact {
    from: Point,
    condition: Condition,
    other: Operand,
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    NotZero,
    /// At most this operand plus this number.
    AtMost(Operand, i64),
    AtLeast(i64),
}

impl Claim {
    fn implies(self, other: Claim) -> bool {
        match (self, other) {
            (Claim::AtMost(base, slack), Claim::AtMost(same, more)) => {
                base == same && slack <= more
            }
            (Claim::AtLeast(least), Claim::AtLeast(less)) => least >= less,
            _ => self == other,
        }
    }
}

pub struct Prover<'a> {
    function: &'a Function,
    predecessors: Lists<BlockId>,
    dominators: Dominators,
    definitions: Vec<Option<&'a Instruction>>,
    homes: Vec<BlockId>,
    facts: Lists<Fact>,
    /// The claims about parameters that are being proved.
    assumed: Vec<(Value, Claim)>,
    fuel: u32,
}

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function) -> Prover<'a> {
        let predecessors = predecessors(function);
        Prover {
            function,
            dominators: Dominators::new(&predecessors),
            definitions: function.definitions(),
            homes: function.homes(),
            facts: facts(function, &predecessors),
            predecessors,
            assumed: Vec::new(),
            fuel: 0,
        }
    }

    /// Whether the comparison is sure to hold at a point. Not all true ones are proved.
    pub fn proves(&mut self, condition: Condition, [left, right]: [Operand; 2], at: Point) -> bool {
        self.fuel = FUEL;
        let knows_same =
            |value| self.known(value, at).any(|it| (it.condition, it.other) == (condition, right));
        left.value().is_some_and(knows_same)
            || match condition {
                Condition::NotEqual => {
                    right == Operand::ZERO && self.prove(left, Claim::NotZero, at)
                }
                Condition::Less => self.at_most(left, right, -1, at),
                Condition::LessOrEqual => self.at_most(left, right, 0, at),
                Condition::Greater => self.at_most(right, left, -1, at),
                Condition::GreaterOrEqual => self.at_most(right, left, 0, at),
                Condition::Below => {
                    self.at_most(left, right, -1, at) && {
                        self.fuel = FUEL;
                        self.at_least(left, 0, at)
                    }
                }
                _ => false,
            }
    }

    fn at_most(&mut self, operand: Operand, base: Operand, slack: i64, at: Point) -> bool {
        match (operand, base) {
            _ if operand == base => slack >= 0,
            (Operand::Constant(constant), _) => {
                self.at_least(base, i64::from(constant) - slack, at)
            }
            (_, Operand::Constant(constant)) => {
                let most = i64::from(constant) + slack;
                most >= i32::MAX.into()
                    || self.prove(operand, Claim::AtMost(Operand::ZERO, most), at)
            }
            _ => {
                self.prove(operand, Claim::AtMost(base, slack), at)
                    // Wrapping downwards only makes the base greater, and upwards makes it negative.
                    || self.sum(base).is_some_and(|(inner, step)| {
                        self.spend()
                            && self.at_most(operand, inner, slack + step, at)
                            && (step < 0 || self.at_least(base, 0, at))
                    })
            }
        }
    }

    fn at_least(&mut self, operand: Operand, least: i64, at: Point) -> bool {
        match operand {
            Operand::Constant(constant) => i64::from(constant) >= least,
            _ => least <= i32::MIN.into() || self.prove(operand, Claim::AtLeast(least), at),
        }
    }

    fn holds(&mut self, operand: Operand, claim: Claim, at: Point) -> bool {
        match claim {
            Claim::NotZero => self.prove(operand, claim, at),
            Claim::AtMost(base, slack) => self.at_most(operand, base, slack, at),
            Claim::AtLeast(least) => self.at_least(operand, least, at),
        }
    }

    fn prove(&mut self, operand: Operand, claim: Claim, at: Point) -> bool {
        let Some(value) = operand.value() else {
            return claim == Claim::NotZero && operand != Operand::ZERO;
        };
        if !self.spend() {
            return false;
        }
        if self.assumed.iter().any(|&(it, assumed)| it == value && assumed.implies(claim)) {
            return true;
        }
        let facts: smallvec::SmallVec<[Fact; 4]> = self.known(value, at).collect();
        facts.into_iter().any(|fact| self.follows_from_fact(fact, claim, at))
            || match self.definitions[value.index()] {
                Some(definition) => self.follows_from_definition(definition, claim, at),
                None => self.holds_of_arguments(value, claim),
            }
    }

    fn follows_from_fact(
        &mut self,
        Fact { condition, other, .. }: Fact,
        claim: Claim,
        at: Point,
    ) -> bool {
        use Condition::*;
        match (claim, condition) {
            (Claim::NotZero, NotEqual) => other == Operand::ZERO,
            (Claim::NotZero, Greater) => self.at_least(other, 0, at),
            (Claim::NotZero, GreaterOrEqual) => self.at_least(other, 1, at),
            (Claim::AtMost(base, slack), Less | Below) => self.at_most(other, base, slack + 1, at),
            (Claim::AtMost(base, slack), LessOrEqual | Equal) => {
                self.at_most(other, base, slack, at)
            }
            (Claim::AtLeast(least), Below) => least <= 0,
            (Claim::AtLeast(least), Above) => least <= 1,
            (Claim::AtLeast(least), Greater) => self.at_least(other, least - 1, at),
            (Claim::AtLeast(least), GreaterOrEqual | Equal) => self.at_least(other, least, at),
            _ => false,
        }
    }

    fn follows_from_definition(
        &mut self,
        definition: &Instruction,
        claim: Claim,
        at: Point,
    ) -> bool {
        use Binary::{And, Divide, Remainder, ShiftRight};
        use Operand::Constant;
        if let Some((inner, step)) = definition.result.and_then(|value| self.sum(value.into())) {
            // Wrapping upwards only makes the sum less, and downwards greater.
            return match claim {
                Claim::AtMost(base, slack) => {
                    self.at_most(inner, base, slack - step, at)
                        && (step > 0 || self.at_least(inner, i64::from(i32::MIN) - step, at))
                }
                Claim::AtLeast(least) => {
                    self.at_least(inner, least - step, at)
                        && (step < 0 || self.at_most(inner, i32::MAX.into(), -step, at))
                }
                Claim::NotZero => false,
            };
        }
        match (definition.op, &definition.operands[..], claim) {
            (Op::New(_) | Op::NewArray(_), _, Claim::NotZero) => true,
            (Op::Load(Place::Length) | Op::Compare(_), _, Claim::AtLeast(least)) => least <= 0,
            (Op::Binary(And), &[_, Constant(0..)], Claim::AtLeast(least)) => least <= 0,
            (Op::Binary(And), &[_, mask @ Constant(0..)], Claim::AtMost(base, slack)) => {
                self.at_most(mask, base, slack, at)
            }
            (Op::Binary(Remainder), &[dividend, _], Claim::AtLeast(..=0))
            | (Op::Binary(Divide | ShiftRight), &[dividend, Constant(1..)], Claim::AtLeast(..=0)) => {
                self.at_least(dividend, 0, at)
            }
            (Op::Binary(Remainder), &[_, divisor], Claim::AtMost(base, slack)) => {
                self.at_most(divisor, base, slack + 1, at) && self.at_least(divisor, 0, at)
            }
            (
                Op::Binary(Divide | ShiftRight),
                &[dividend, Constant(1..)],
                Claim::AtMost(base, slack),
            ) => self.at_most(dividend, base, slack, at) && self.at_least(dividend, 0, at),
            _ => false,
        }
    }

    fn holds_of_arguments(&mut self, parameter: Value, claim: Claim) -> bool {
        let (function, home) = (self.function, self.homes[parameter.index()]);
        if home == 0 {
            return claim == Claim::NotZero && function.receiver() == Some(parameter);
        }
        // The bound has to be the same on every path, and every time round.
        let is_bound_fixed = match claim {
            Claim::AtMost(Operand::Value(base), _) => {
                let outer = self.homes[base.index()];
                outer != home && self.dominators.dominates(outer, home)
            }
            _ => true,
        };
        if !is_bound_fixed
            || self.assumed.iter().any(|&(it, assumed)| it == parameter && claim.implies(assumed))
        {
            return false;
        }
        let index = function.blocks[home].parameters.iter().position(|&it| it == parameter);
        let index = index.expect("a value with no instruction is a parameter");
        self.assumed.push((parameter, claim));
        let holds = (0..self.predecessors[home].len()).all(|nth| {
            let from = self.predecessors[home][nth];
            let argument = function.blocks[from].end.operands()[index];
            self.spend() && self.holds(argument, claim, (from, usize::MAX))
        });
        self.assumed.pop();
        holds
    }

    /// The operand as another plus a constant.
    fn sum(&self, operand: Operand) -> Option<(Operand, i64)> {
        let definition = self.definitions[operand.value()?.index()]?;
        let step = definition.operands.get(1)?.constant()?;
        (definition.op == Op::Binary(Binary::Add)).then(|| (definition.operands[0], step.into()))
    }

    fn known(&self, value: Value, at: Point) -> impl Iterator<Item = Fact> {
        let facts = &self.facts[value.index()];
        let earlier = &facts[..facts.partition_point(|fact| fact.from <= at)];
        let latest = earlier.iter().rev().take(LATEST_FACTS).copied();
        latest.filter(move |fact| self.dominators.dominates(fact.from.0, at.0))
    }

    fn spend(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }
}

/// The facts about each value, in the order of the code.
fn facts(function: &Function, predecessors: &Lists<BlockId>) -> Lists<Fact> {
    let mut facts = Vec::new();
    let mut add = |from, condition: Condition, left: Operand, right: Operand| {
        for (operand, condition, other) in
            [(left, condition, right), (right, condition.swapped(), left)]
        {
            facts.extend(operand.value().map(|value| (value.0, Fact { from, condition, other })));
        }
    };
    for (id, block) in function.blocks.iter().enumerate() {
        // An unsigned comparison says something of signed numbers only if it is with a length.
        if let [from] = predecessors[id]
            && let End::Branch(condition, [left, right], [yes, _]) = function.blocks[from].end
            && !condition.is_unsigned()
        {
            add((id, 0), if id == yes { condition } else { condition.negated() }, left, right);
        }
        for (index, Instruction { op, operands, .. }) in block.instructions.iter().enumerate() {
            if let Op::Check(condition, _) = *op {
                add((id, index + 1), condition, operands[0], operands[1]);
            }
        }
    }
    Lists::new(function.values.len(), &facts)
}
