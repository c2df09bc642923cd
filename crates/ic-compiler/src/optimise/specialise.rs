//! Partial evaluation: a call with known arguments goes to a copy of the method that is optimised
//! for them. A recursive method's copy makes calls with known arguments in its turn, so that
//! `power(x, 5)` ends as multiplications.

use foldhash::HashMap;

use super::Optimiser;
use crate::ir::{End, Function, FunctionId, Instruction, Op, Operand, Unit, Value};

const LARGEST_METHOD: usize = 300;
const MOST_COPIES_OF_A_METHOD: usize = 12;
const MOST_NESTED: usize = 12;

/// The constant that each parameter has, if any.
type Known = Vec<Option<i32>>;

pub struct Specialisations {
    copies: HashMap<FunctionId, Vec<(Known, FunctionId)>>,
    /// How many more instructions may be copied.
    budget: usize,
    nesting: usize,
}

impl Specialisations {
    pub fn new(unit: &Unit) -> Specialisations {
        let budget = 2000 + unit.functions.iter().map(Function::size).sum::<usize>() / 4;
        Specialisations { copies: HashMap::default(), budget, nesting: 0 }
    }
}

pub fn calls(function: &mut Function, optimiser: &mut Optimiser) -> bool {
    let mut is_changed = false;
    for Instruction { op, operands, .. } in
        function.blocks.iter_mut().flat_map(|it| &mut it.instructions)
    {
        if let Op::Call(callee) = op
            && let Some(known) = worth_knowing(*callee, operands, optimiser)
            && let Some(copy) = specialised(*callee, &known, optimiser)
        {
            let mut known = known.iter();
            operands.retain(|_| known.next() == Some(&None));
            (*callee, is_changed) = (copy, true);
        }
    }
    is_changed
}

/// The constant arguments, if one of them settles a branch or is a divisor.
fn worth_knowing(id: FunctionId, arguments: &[Operand], optimiser: &Optimiser) -> Option<Known> {
    let callee = &optimiser.unit.functions[id.index()];
    let size = optimiser.sizes[id.index()]?;
    let has_constant = arguments.iter().any(|argument| argument.constant().is_some());
    if !has_constant || size > LARGEST_METHOD {
        return None;
    }
    let position = |value: Value| callee.parameters().iter().position(|&it| it == value);
    let is_known = |operand: &Operand| match operand.value() {
        Some(value) => position(value).is_some_and(|at| arguments[at].constant().is_some()),
        None => true,
    };
    let settles = |operands: &[Operand]| {
        operands.iter().all(is_known) && operands.iter().any(|it| it.value().is_some())
    };
    let mut ends = callee.blocks.iter().map(|block| &block.end);
    let mut divisions =
        callee.instructions().filter(|it| matches!(it.op, Op::Binary(op) if op.divides()));
    let is_worth = ends.any(|end| matches!(end, End::Branch(_, compared, _) if settles(compared)))
        || divisions.any(|division| settles(&division.operands[1..]));
    // A null receiver has failed its check.
    let is_reached = !(callee.has_receiver && arguments[0].constant().is_some());
    (is_worth && is_reached).then(|| arguments.iter().map(|it| it.constant()).collect())
}

fn specialised(id: FunctionId, known: &Known, optimiser: &mut Optimiser) -> Option<FunctionId> {
    let Optimiser { unit, sizes, specialisations: all, .. } = optimiser;
    let copies = all.copies.entry(id).or_default();
    if let Some(&(_, copy)) = copies.iter().find(|(other, _)| other == known) {
        return Some(copy);
    }
    if copies.len() == MOST_COPIES_OF_A_METHOD || all.nesting == MOST_NESTED {
        return None;
    }
    all.budget = all.budget.checked_sub(sizes[id.index()]?)?;
    let copy = FunctionId(unit.functions.len() as u32);
    copies.push((known.clone(), copy));
    unit.functions.push(bound(&unit.functions[id.index()], known));
    unit.symbols.push(format!("{}.{}", unit.symbols[id.index()], copies.len()));
    unit.writes.push(unit.writes[id.index()]);
    sizes.push(None);

    all.nesting += 1;
    optimiser.change(copy, Optimiser::improve);
    optimiser.specialisations.nesting -= 1;
    Some(copy)
}

/// A copy that sets the known parameters itself.
fn bound(function: &Function, known: &Known) -> Function {
    let mut copy = function.clone();
    let (entry, mut known, mut settings) = (&mut copy.blocks[0], known.iter(), Vec::new());
    entry.parameters.retain(|&parameter| {
        let Some(&Some(constant)) = known.next() else { return true };
        settings.push(Instruction::new(
            Op::Copy,
            Some(parameter),
            &[constant.into()],
            function.line,
        ));
        false
    });
    entry.instructions.splice(0..0, settings);
    copy
}
