//! From the checked tree of a program, or of the run time, to the intermediate form.

mod built_in;
mod expressions;
mod order;
mod statements;
mod variables;

use foldhash::HashMap;
use tenon_ic::{Base, ClassId, LIBRARY, Method, Program, Type};

pub use self::built_in::MACHINE;
use self::order::Needs;
use self::variables::{Bindings, Storage};
use crate::Options;
use crate::ir::{
    Block, BlockId, Datum, Dispatch, End, Function, FunctionId, Instruction, Label, Op, Operand,
    Operands, Unit, Value, Variable,
};

/// The methods of the run time that compiled code or `start.s` calls, besides the Library's.
const RUNTIME_ROOTS: [&str; 6] =
    ["concatenate", "fail", "main", "makeRoom", "newArray", "overflow"];

pub fn lower<'a>(program: &'a Program, options: &Options, is_runtime: bool) -> Unit<'a> {
    let symbol = |method: &Method| {
        // No class has a name with a small letter.
        let class =
            if is_runtime { "runtime" } else { &program.classes[method.class.index()].name };
        format!("{class}.{}", method.name)
    };
    let mut unit = Unit {
        program,
        functions: Vec::new(),
        symbols: program.methods.iter().map(symbol).collect(),
        writes: Vec::new(),
        dispatches: Vec::new(),
        data: program.strings.iter().map(|text| Datum::String(text)).collect(),
        names: Vec::new(),
        roots: Vec::new(),
        is_runtime,
    };
    let mut dispatches = HashMap::default();
    for method in &program.methods {
        let function = Builder::new(&mut unit, &mut dispatches, options, method).method();
        unit.functions.push(function);
    }
    if is_runtime {
        let is_root = |name: &str| {
            RUNTIME_ROOTS.contains(&name) || LIBRARY.methods.iter().any(|it| it.name == name)
        };
        let roots = (0..).zip(&program.methods).filter(|(_, method)| is_root(&method.name));
        unit.roots.extend(roots.map(|(id, _)| FunctionId(id)));
    } else {
        let main = &program.methods[program.main.index()];
        let entry = Builder::new(&mut unit, &mut dispatches, options, main).entry();
        unit.roots.push(FunctionId(unit.functions.len() as u32));
        unit.functions.push(entry);
        unit.symbols.push("program.main".into());
    }
    find_targets(&mut unit);
    unit
}

/// Finds the methods that each virtual call can reach.
fn find_targets(unit: &mut Unit) {
    let classes = &unit.program.classes;
    let mut is_made = vec![false; classes.len()];
    let mut made_below = vec![Vec::new(); classes.len()];
    for instruction in unit.functions.iter().flat_map(Function::instructions) {
        if let Op::New(class) = instruction.op
            && !std::mem::replace(&mut is_made[class.index()], true)
        {
            let lineage = std::iter::successors(Some(class), |it| classes[it.index()].superclass);
            lineage.for_each(|ancestor| made_below[ancestor.index()].push(class));
        }
    }
    for Dispatch { class, slot, targets, .. } in &mut unit.dispatches {
        let method = |made: &ClassId| FunctionId(classes[made.index()].dispatch[*slot as usize].0);
        targets.extend(made_below[class.index()].iter().map(method));
        targets.sort_unstable_by_key(|target| target.0);
        targets.dedup();
    }
}

/// Lowers one method.
struct Builder<'a, 'b> {
    unit: &'b mut Unit<'a>,
    dispatches: &'b mut HashMap<(ClassId, u32), u32>,
    options: &'b Options<'b>,
    method: &'a Method,
    /// Where the method's locals start among the unit's names.
    first_name: u32,
    function: Function,
    /// The blocks in the order of the source, which is not that of their making.
    order: Vec<BlockId>,
    is_placed: Vec<bool>,
    /// There is none after a `return`, `break` or `continue`.
    current: Option<BlockId>,
    line: u32,
    /// Of each local.
    storage: Vec<Storage>,
    bindings: Bindings,
    /// For each loop around the current statement, its `break`s and its `continue`s.
    exits: Vec<(Vec<Path>, Vec<Path>)>,
    needs: Needs,
}

/// A block that has no end yet, and the values that the variables have there.
struct Path {
    block: BlockId,
    bindings: Bindings,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(
        unit: &'b mut Unit<'a>,
        dispatches: &'b mut HashMap<(ClassId, u32), u32>,
        options: &'b Options<'b>,
        method: &'a Method,
    ) -> Builder<'a, 'b> {
        let first_name = unit.names.len() as u32;
        unit.names.extend(method.locals.iter().map(|local| local.name.as_str()));
        Builder {
            unit,
            dispatches,
            options,
            method,
            first_name,
            function: Function { blocks: vec![Block::default()], ..Function::default() },
            order: vec![0],
            is_placed: vec![true],
            current: Some(0),
            line: 0,
            storage: Vec::new(),
            bindings: Bindings::new(),
            exits: Vec::new(),
            needs: Needs::default(),
        }
    }

    /// What the run time calls with the arguments. An instance `main` gets a new object.
    fn entry(mut self) -> Function {
        let (class, arguments) = (self.method.class, self.temporary(Type::STRING.array()));
        self.function.blocks[0].parameters.push(arguments);
        let receiver = self
            .method
            .slot
            .map(|_| self.compute(Op::New(class), Type::of(Base::Class(class)), &[]));
        let operands: Operands = receiver.into_iter().chain([arguments.into()]).collect();
        self.add(Op::Call(FunctionId(self.unit.program.main.0)), None, &operands);
        self.end(End::Return(None));
        self.function
    }

    fn method(mut self) -> Function {
        self.at(self.method.line);
        (self.function.line, self.function.has_receiver) = (self.line, self.method.slot.is_some());
        self.receive_parameters();
        self.statements(&self.method.body);
        self.at(self.method.last_line);
        self.end(if self.method.result.is_none() { End::Return(None) } else { End::Unreachable });
        self.function.arrange(self.order);
        self.function
    }

    fn at(&mut self, line: u32) {
        self.line = if self.unit.is_runtime { 0 } else { line };
    }

    fn new_block(&mut self) -> BlockId {
        self.is_placed.push(false);
        self.function.add_block(Block { line: self.line, ..Block::default() })
    }

    fn enter(&mut self, block: BlockId) {
        if !std::mem::replace(&mut self.is_placed[block], true) {
            self.order.push(block);
        }
        self.current = Some(block);
    }

    fn end(&mut self, end: End) {
        if let Some(block) = self.current.take() {
            (self.function.blocks[block].end, self.function.blocks[block].line) = (end, self.line);
        }
    }

    /// Sets the current block aside, to be ended by a join.
    fn leave(&mut self) -> Option<Path> {
        let block = self.current.take()?;
        self.function.blocks[block].line = self.line;
        Some(Path { block, bindings: std::mem::take(&mut self.bindings) })
    }

    /// Ends a block that was set aside.
    fn jump(&mut self, from: BlockId, to: BlockId, arguments: Operands) {
        self.enter(from);
        self.function.blocks[from].end = End::Jump(to, arguments);
        self.current = None;
    }

    fn add(&mut self, op: Op, result: Option<Value>, operands: &[Operand]) {
        if let Some(block) = self.current {
            let instruction = Instruction::new(op, result, operands, self.line);
            self.function.blocks[block].instructions.push(instruction);
        }
    }

    /// Adds an instruction that gives a value of this type, or with `Type::VOID` gives none.
    fn compute(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Operand {
        let result = (ty != Type::VOID).then(|| self.temporary(ty));
        self.add(op, result, operands);
        result.map_or(Operand::ZERO, Operand::Value)
    }

    fn temporary(&mut self, ty: Type) -> Value {
        self.function.add_value(Variable { is_reference: ty.is_reference(), name: None })
    }

    fn named(&mut self, name: impl Into<String>) -> Label {
        let (data, datum) = (&mut self.unit.data, Datum::Named(name.into()));
        let known = (self.unit.program.strings.len()..data.len()).find(|&at| data[at] == datum);
        Label(known.unwrap_or_else(|| {
            data.push(datum);
            data.len() - 1
        }) as u32)
    }
}
