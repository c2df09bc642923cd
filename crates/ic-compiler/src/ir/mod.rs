//! The intermediate form: three-address code in basic blocks, in static single assignment.
//!
//! Every value has 32 bits, references too. Where paths meet, a block takes parameters, which are
//! the textbook's φ-functions. Each pass keeps three rules, which `verify` checks:
//!
//! 1. Every block can be reached, and comes after its predecessors, but for the jumps that close loops.
//! 2. A loop's blocks follow its header with no others between.
//! 3. The targets of a branch have no other predecessor. So only a jump passes arguments.

mod graph;
mod operation;
mod print;
mod renames;
mod unit;
mod verify;

use smallvec::SmallVec;

pub use graph::{Dominators, Loops, predecessors};
pub use operation::{Binary, Condition, Op, Place, Regions};
pub use print::{Printer, quoted};
pub use renames::Renames;
pub use tenon_ic::Element;
pub use unit::{Datum, Dispatch, FunctionId, Label, Unit};
pub use verify::verify;

/// An index into a function's `blocks`.
pub type BlockId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Value),
    Constant(i32),
    /// Of something outside the heap, such as a string literal.
    Address(Label),
}

impl Operand {
    pub const ZERO: Operand = Operand::Constant(0);

    pub fn value(self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }

    pub fn constant(self) -> Option<i32> {
        if let Operand::Constant(constant) = self { Some(constant) } else { None }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl From<i32> for Operand {
    fn from(constant: i32) -> Operand {
        Operand::Constant(constant)
    }
}

/// What is known of a value, or of a variable that lives in the frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variable {
    /// Whether the collector has to know of it.
    pub is_reference: bool,
    /// The local that it stands for, as an index into the unit's `names`.
    pub name: Option<u32>,
}

impl Variable {
    pub const NUMBER: Variable = Variable { is_reference: false, name: None };
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Value>,
    pub operands: Operands,
    /// In the source. Code that is in no user's source has line 0.
    pub line: u32,
}

impl Instruction {
    pub fn new(op: Op, result: Option<Value>, operands: &[Operand], line: u32) -> Instruction {
        Instruction { op, result, operands: Operands::from_slice(operands), line }
    }
}

/// How control leaves a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    Jump(BlockId, Operands),
    /// To the first block if the condition holds, else to the second.
    Branch(Condition, [Operand; 2], [BlockId; 2]),
    Return(Option<Operand>),
    #[default]
    Unreachable,
}

impl End {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            End::Jump(target, _) => std::slice::from_ref(target),
            End::Branch(_, _, targets) => targets,
            End::Return(_) | End::Unreachable => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            End::Jump(target, _) => std::slice::from_mut(target),
            End::Branch(_, _, targets) => targets,
            End::Return(_) | End::Unreachable => &mut [],
        }
    }

    pub fn operands(&self) -> &[Operand] {
        match self {
            End::Jump(_, arguments) => arguments,
            End::Branch(_, compared, _) => compared,
            End::Return(result) => result.as_slice(),
            End::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Operand] {
        match self {
            End::Jump(_, arguments) => arguments,
            End::Branch(_, compared, _) => compared,
            End::Return(result) => result.as_mut_slice(),
            End::Unreachable => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub end: End,
    /// The line of the end.
    pub line: u32,
}

impl Block {
    pub fn jumping_to(target: BlockId, line: u32) -> Block {
        Block { end: End::Jump(target, Operands::new()), line, ..Block::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.parameters.is_empty() && self.instructions.is_empty()
    }

    pub fn defined(&self) -> impl Iterator<Item = Value> {
        let results = self.instructions.iter().filter_map(|instruction| instruction.result);
        self.parameters.iter().copied().chain(results)
    }

    pub fn used(&self) -> impl Iterator<Item = Value> {
        let operands = self.instructions.iter().flat_map(|instruction| &instruction.operands);
        operands.chain(self.end.operands()).filter_map(|operand| operand.value())
    }

    pub fn change_operands(&mut self, mut change: impl FnMut(Operand) -> Operand) {
        let operands = self.instructions.iter_mut().flat_map(|it| &mut it.operands);
        operands.chain(self.end.operands_mut()).for_each(|operand| *operand = change(*operand));
    }

    /// Gives other numbers to the values that it defines and uses.
    pub fn renumber(&mut self, new: impl Fn(Value) -> Value) {
        let results = self.instructions.iter_mut().filter_map(|it| it.result.as_mut());
        self.parameters.iter_mut().chain(results).for_each(|value| *value = new(*value));
        self.change_operands(|operand| operand.value().map_or(operand, |value| new(value).into()));
    }
}

/// A method. Its parameters are those of its first block, to which nothing jumps.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub blocks: Vec<Block>,
    pub values: Vec<Variable>,
    /// The variables that `Op::Get` and `Op::Set` reach.
    pub frame: Vec<Variable>,
    /// Whether the first parameter is `this`, which is never null.
    pub has_receiver: bool,
    /// Of its name.
    pub line: u32,
}

impl Function {
    pub fn add_value(&mut self, variable: Variable) -> Value {
        self.values.push(variable);
        Value(self.values.len() as u32 - 1)
    }

    pub fn add_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    pub fn parameters(&self) -> &[Value] {
        &self.blocks[0].parameters
    }

    pub fn receiver(&self) -> Option<Value> {
        self.has_receiver.then(|| self.parameters()[0])
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// About how many machine instructions it will take.
    pub fn size(&self) -> usize {
        let ends = self.blocks.iter().filter(|block| !matches!(block.end, End::Jump(..)));
        self.instructions().count() + ends.count()
    }

    pub fn has_loop(&self) -> bool {
        let mut blocks = self.blocks.iter().enumerate();
        blocks.any(|(id, block)| block.end.successors().iter().any(|&target| target <= id))
    }

    /// The instruction that gives each value. A parameter has none.
    pub fn definitions(&self) -> Vec<Option<&Instruction>> {
        let mut definitions = vec![None; self.values.len()];
        for instruction in self.instructions() {
            instruction.result.inspect(|value| definitions[value.index()] = Some(instruction));
        }
        definitions
    }

    /// The block that defines each value.
    pub fn homes(&self) -> Vec<BlockId> {
        let mut homes = vec![0; self.values.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.defined().for_each(|value| homes[value.index()] = id);
        }
        homes
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.blocks.iter().flat_map(Block::used).for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// Puts the blocks in this order, without those that cannot be reached.
    pub fn arrange(&mut self, order: impl IntoIterator<Item = BlockId>) {
        let mut old = std::mem::take(&mut self.blocks);
        let (mut is_reached, mut new_ids) = (vec![false; old.len()], vec![0; old.len()]);
        is_reached[0] = true;
        self.blocks.reserve(old.len());
        for id in order {
            if is_reached[id] {
                old[id].end.successors().iter().for_each(|&target| is_reached[target] = true);
                new_ids[id] = self.add_block(std::mem::take(&mut old[id]));
            }
        }
        let targets = self.blocks.iter_mut().flat_map(|block| block.end.successors_mut());
        targets.for_each(|target| *target = new_ids[*target]);
    }

    pub fn drop_unreachable_blocks(&mut self) {
        self.arrange(0..self.blocks.len());
    }

    /// Drops parameters of blocks other than the first, with their arguments. Says if any went.
    pub fn retain_parameters(&mut self, is_kept: impl Fn(Value) -> bool) -> bool {
        let loses = |block: &Block| !block.parameters.iter().all(|&value| is_kept(value));
        if !self.blocks[1..].iter().any(loses) {
            return false;
        }
        for id in 0..self.blocks.len() {
            let mut end = std::mem::take(&mut self.blocks[id].end);
            if let End::Jump(target, arguments) = &mut end {
                let mut parameters = self.blocks[*target].parameters.iter();
                arguments.retain(|_| parameters.next().is_some_and(|&value| is_kept(value)));
            }
            self.blocks[id].end = end;
        }
        for block in &mut self.blocks[1..] {
            block.parameters.retain(|&value| is_kept(value));
        }
        true
    }

    /// Numbers the values in order, and forgets those that have gone.
    pub fn compact(&mut self) {
        let old = std::mem::take(&mut self.values);
        let mut new = vec![Value(0); old.len()];
        for value in self.blocks.iter().flat_map(Block::defined) {
            new[value.index()] = Value(self.values.len() as u32);
            self.values.push(old[value.index()]);
        }
        self.blocks.iter_mut().for_each(|block| block.renumber(|value| new[value.index()]));
    }
}
