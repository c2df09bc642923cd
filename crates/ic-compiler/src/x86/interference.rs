//! Two values interfere if one is live where the other is defined. They cannot share a register.

use super::liveness::Liveness;
use super::registers::{ARGUMENTS, CALLER_SAVED, RDX, Register, RegisterSet};
use crate::ir::{Binary, End, Function, Instruction, Loops, Op, Operand, Value};
use crate::lists::Lists;

/// The nodes are values, by their numbers.
pub struct Interference {
    /// A value that is never used, or that stays in the frame, is no node.
    pub is_node: Vec<bool>,
    pub neighbours: Lists<u32>,
    /// The edges to registers, which are the nodes that come with their colour.
    pub forbidden: Vec<RegisterSet>,
    /// Pairs that need a move unless they share a place, with how often it would run.
    pub copies: Vec<(f32, Value, Value)>,
    /// The same between a value and a register.
    pub fixed_copies: Vec<(f32, Value, Register)>,
    /// A result and the operand that its instruction overwrites.
    pub affinities: Vec<(Value, Value)>,
}

impl Interference {
    pub fn new(function: &Function, loops: &Loops, liveness: &Liveness) -> Interference {
        let uses = function.use_counts().into_iter().zip(&liveness.is_resident);
        let mut graph = Interference {
            is_node: uses.map(|(uses, is_resident)| uses > 0 && !is_resident).collect(),
            neighbours: Lists::default(),
            forbidden: vec![RegisterSet::default(); function.values.len()],
            copies: Vec::new(),
            fixed_copies: Vec::new(),
            affinities: Vec::new(),
        };
        // Each value has one definition, so no edge is found twice.
        let (mut defined, mut live_there) = (Vec::new(), Lists::default());
        let is_node = graph.is_node.clone();
        let mut define = |value: Value, live: &[Value]| {
            if is_node[value.index()] {
                defined.push(value.0);
                live_there.push(live.iter().map(|other| other.0));
            }
        };
        for (id, block) in function.blocks.iter().enumerate() {
            let frequency = loops.frequency(id);
            let mut live = liveness.walk_back(function, id, |instruction, live| {
                if let Some(result) = instruction.result {
                    define(result, live);
                    // `sub` overwrites its left operand before it reads its right.
                    if let (
                        Op::Binary(Binary::Subtract),
                        &[Operand::Value(_), Operand::Value(right)],
                    ) = (instruction.op, &instruction.operands[..])
                        && is_node[right.index()]
                        && !live.contains(&right)
                    {
                        define(result, &[right]);
                    }
                }
                graph.constrain(instruction, live, frequency);
            });
            for &parameter in &block.parameters {
                live.retain(|&value| value != parameter);
                define(parameter, &live);
            }
            if let End::Jump(target, arguments) = &block.end {
                let passed = function.blocks[*target].parameters.iter().zip(arguments);
                passed
                    .for_each(|(&parameter, &argument)| graph.copy(frequency, parameter, argument));
            }
        }
        graph.pass(1.0, function.parameters().iter().map(|&value| value.into()), &ARGUMENTS);
        let edges = defined.iter().enumerate().flat_map(|(index, &value)| {
            live_there[index].iter().flat_map(move |&other| [(value, other), (other, value)])
        });
        graph.neighbours = Lists::gather(function.values.len(), edges);
        graph
    }

    fn constrain(
        &mut self,
        Instruction { op, result, operands, .. }: &Instruction,
        live: &[Value],
        frequency: f32,
    ) {
        match (*op, *result) {
            (op, _) if op.is_call() => {
                live.iter().for_each(|value| self.forbidden[value.index()].extend(CALLER_SAVED));
                // The run time's object and the descriptor come before an array's length.
                let first = if matches!(op, Op::NewArray(_)) { 2 } else { 0 };
                self.pass(frequency, operands.iter().copied(), &ARGUMENTS[first..]);
            }
            (Op::Binary(binary), Some(result)) if binary.divides() => {
                let kept = live.iter().copied().chain(operands[1].value());
                kept.for_each(|value| self.forbidden[value.index()].insert(RDX));
                self.fixed_copies
                    .extend((binary == Binary::Remainder).then_some((frequency, result, RDX)));
            }
            (Op::Copy, Some(result)) => self.copy(frequency, result, operands[0]),
            (Op::Binary(binary), Some(result)) if binary.commutes() => {
                self.affinities
                    .extend(operands.iter().filter_map(|it| Some((result, it.value()?))));
            }
            (Op::Binary(_) | Op::Reinterpret, Some(result)) => {
                self.affinities.extend(operands[0].value().map(|operand| (result, operand)));
            }
            (Op::Choose(_), Some(result)) => {
                self.affinities
                    .extend(operands[2..].iter().filter_map(|it| Some((result, it.value()?))));
            }
            _ => {}
        }
    }

    fn copy(&mut self, frequency: f32, to: Value, from: Operand) {
        if let Some(from) =
            from.value().filter(|from| self.is_node[from.index()] && self.is_node[to.index()])
        {
            self.copies.push((frequency, to, from));
        }
    }

    fn pass(
        &mut self,
        frequency: f32,
        arguments: impl Iterator<Item = Operand>,
        registers: &[Register],
    ) {
        let passed =
            arguments.zip(registers).filter_map(|(it, &to)| Some((frequency, it.value()?, to)));
        self.fixed_copies.extend(passed);
    }
}
