//! Constant propagation and folding, after Wegman and Zadeck. A block counts only once a path to it
//! is found, so a constant survives a branch that is never taken, and a loop that does not change it.

use super::algebra::{compare, fold};
use crate::dataflow::solve;
use crate::ir::{
    BlockId, End, Function, Instruction, Op, Operand, Operands, Renames, Value, predecessors,
};
use crate::lists::Lists;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Unreached,
    Constant(Operand),
    /// Of a block: it is reached.
    Varying,
}

impl Fact {
    fn meet(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Unreached, fact) | (fact, Fact::Unreached) => fact,
            _ if self == other => self,
            _ => Fact::Varying,
        }
    }
}

enum Node<'a> {
    Block(BlockId),
    Parameter(BlockId, usize),
    Result(&'a Instruction),
}

struct Problem<'a> {
    function: &'a Function,
    predecessors: Lists<BlockId>,
    nodes: Vec<Node<'a>>,
    /// The node of each block, and of each value.
    of_block: Vec<u32>,
    of_value: Vec<u32>,
}

pub fn propagate(function: &mut Function) -> bool {
    let problem = Problem::new(function);
    let facts =
        solve(&problem.readers(), Fact::Unreached, |node, facts| problem.transfer(node, facts));
    let mut renames = Renames::new(function);
    for value in function.blocks.iter().flat_map(|block| block.defined()) {
        if let Fact::Constant(constant) = problem.fact(value.into(), &facts) {
            renames.add(value, constant);
        }
    }
    renames.apply(function) | fold_branches(function)
}

fn fold_branches(function: &mut Function) -> bool {
    let mut is_changed = false;
    for block in &mut function.blocks {
        if let End::Branch(condition, [left, right], [yes, no]) = block.end
            && let Some(holds) = compare(condition, left, right)
        {
            block.end = End::Jump(if holds { yes } else { no }, Operands::new());
            is_changed = true;
        }
    }
    if is_changed {
        function.drop_unreachable_blocks();
    }
    is_changed
}

impl<'a> Problem<'a> {
    fn new(function: &'a Function) -> Problem<'a> {
        let mut nodes = Vec::with_capacity(function.blocks.len() + function.values.len());
        let (mut of_block, mut of_value) = (Vec::new(), vec![0; function.values.len()]);
        for (id, block) in function.blocks.iter().enumerate() {
            of_block.push(nodes.len() as u32);
            nodes.push(Node::Block(id));
            let parameters = block.parameters.iter().enumerate();
            let parameters = parameters.map(|(index, &value)| (value, Node::Parameter(id, index)));
            let results =
                block.instructions.iter().filter_map(|it| Some((it.result?, Node::Result(it))));
            for (value, node) in parameters.chain(results) {
                of_value[value.index()] = nodes.len() as u32;
                nodes.push(node);
            }
        }
        Problem { function, predecessors: predecessors(function), nodes, of_block, of_value }
    }

    fn readers(&self) -> Lists<u32> {
        let mut pairs = Vec::with_capacity(2 * self.nodes.len());
        for (reader, node) in (0..).zip(&self.nodes) {
            let read = |pairs: &mut Vec<_>, operands: &[Operand]| {
                let values = operands.iter().filter_map(|operand| operand.value());
                pairs.extend(values.map(|value: Value| (self.of_value[value.index()], reader)));
            };
            match *node {
                Node::Result(instruction) => read(&mut pairs, &instruction.operands),
                Node::Block(id) | Node::Parameter(id, _) => {
                    for &from in &self.predecessors[id] {
                        pairs.push((self.of_block[from], reader));
                        match (node, &self.function.blocks[from].end) {
                            (&Node::Parameter(_, at), end) => {
                                read(&mut pairs, &end.operands()[at..=at])
                            }
                            (_, End::Branch(_, compared, _)) => read(&mut pairs, compared),
                            _ => {}
                        }
                    }
                }
            }
        }
        Lists::new(self.nodes.len(), &pairs)
    }

    fn transfer(&self, node: usize, facts: &[Fact]) -> Fact {
        let ends_before = |id: BlockId| {
            let is_reached =
                |&&from: &&BlockId| facts[self.of_block[from] as usize] == Fact::Varying;
            self.predecessors[id]
                .iter()
                .filter(is_reached)
                .map(|&from| &self.function.blocks[from].end)
        };
        match self.nodes[node] {
            Node::Block(0) | Node::Parameter(0, _) => Fact::Varying,
            Node::Block(id) if ends_before(id).any(|end| self.leads_to(end, id, facts)) => {
                Fact::Varying
            }
            Node::Block(_) => Fact::Unreached,
            Node::Parameter(id, index) => ends_before(id)
                .map(|end| self.fact(end.operands()[index], facts))
                .fold(Fact::Unreached, Fact::meet),
            Node::Result(Instruction { op: Op::Copy, operands, .. }) => {
                self.fact(operands[0], facts)
            }
            Node::Result(&Instruction {
                op: op @ (Op::Binary(_) | Op::Compare(_)),
                ref operands,
                ..
            }) => self.evaluate(op, operands, facts),
            Node::Result(_) => Fact::Varying,
        }
    }

    fn leads_to(&self, end: &End, block: BlockId, facts: &[Fact]) -> bool {
        let &End::Branch(condition, ref compared, [yes, _]) = end else { return true };
        match self.evaluate(Op::Compare(condition), compared, facts) {
            Fact::Unreached => false,
            Fact::Constant(truth) => (truth != Operand::ZERO) == (block == yes),
            Fact::Varying => true,
        }
    }

    fn evaluate(&self, op: Op, operands: &[Operand], facts: &[Fact]) -> Fact {
        match (self.fact(operands[0], facts), self.fact(operands[1], facts)) {
            (Fact::Unreached, _) | (_, Fact::Unreached) => Fact::Unreached,
            (Fact::Constant(left), Fact::Constant(right)) => fold(op, left, right)
                .map_or(Fact::Varying, |constant| Fact::Constant(constant.into())),
            _ => Fact::Varying,
        }
    }

    fn fact(&self, operand: Operand, facts: &[Fact]) -> Fact {
        match operand {
            Operand::Value(value) => facts[self.of_value[value.index()] as usize],
            _ => Fact::Constant(operand),
        }
    }
}
