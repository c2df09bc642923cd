//! From the checked trees of a program and of the run time to the intermediate form.

mod built_in;
mod expressions;
mod order;
mod statements;
mod variables;

use foldhash::HashMap;
use tenon_ic::{ClassId, Method, Program, Type};

pub use self::built_in::MACHINE;
use self::order::Needs;
use self::variables::{Bindings, Storage};
use crate::Options;
use crate::ir::{
    Block, BlockId, Datum, Dispatch, End, Function, FunctionId, Instruction, Label, Op, Operand,
    Operands, Runtime, Unit, Value, Variable,
};
use crate::x86::{field_offset, object_size};

/// The methods of the run time that `start.s` calls.
const ROOTS: [&str; 4] = ["main", "fail", "makeRoom", "overflow"];

pub fn lower<'a>(program: &'a Program, runtime: &'a Program, options: &Options) -> Unit<'a> {
    let mut unit = declare(program, runtime);
    let mut dispatches = HashMap::default();
    for (source, is_runtime) in [(program, false), (runtime, true)] {
        for method in &source.methods {
            let first_name = unit.names.len() as u32;
            unit.names.extend(method.locals.iter().map(|local| local.name.as_str()));
            let builder = Builder {
                unit: &mut unit,
                dispatches: &mut dispatches,
                options,
                runtime,
                is_runtime,
                method,
                first_name,
                function: Function::default(),
                order: Vec::new(),
                is_placed: Vec::new(),
                current: None,
                line: 0,
                storage: Vec::new(),
                bindings: Bindings::new(),
                exits: Vec::new(),
                needs: Needs::default(),
            };
            let function = builder.method();
            unit.functions.push(function);
        }
    }
    find_targets(&mut unit);
    unit
}

/// A unit with names for all that the two programs declare, and no code yet.
fn declare<'a>(program: &'a Program, runtime: &'a Program) -> Unit<'a> {
    let own = program.methods.iter().map(|it| (&program.classes[it.class.index()].name[..], it));
    // No class has a name with a small letter.
    let methods = own.chain(runtime.methods.iter().map(|method| ("runtime", method)));
    let symbols: Vec<_> = methods.map(|(class, it)| format!("{class}.{}", it.name)).collect();
    let offset = |name: &str| {
        let field = runtime.fields.iter().find(|field| field.name == name);
        field_offset(field.expect("the run time has this field"))
    };
    let strings = program.strings.iter().chain(&runtime.strings);
    Unit {
        program,
        functions: Vec::with_capacity(symbols.len()),
        writes: vec![0; symbols.len()],
        dispatches: Vec::new(),
        data: strings.map(|text| Datum::String(text)).collect(),
        names: Vec::new(),
        runtime: Runtime {
            functions: program.methods.len()..symbols.len(),
            roots: ROOTS.map(|name| runtime_function(program, runtime, name)).into(),
            new_array: runtime_function(program, runtime, "newArray"),
            top: offset("top"),
            limit: offset("limit"),
            size: object_size(&runtime.classes[0]),
        },
        symbols,
    }
}

fn runtime_function(program: &Program, runtime: &Program, name: &str) -> FunctionId {
    let index = runtime.methods.iter().position(|method| method.name == name);
    FunctionId((program.methods.len() + index.expect("the run time has this method")) as u32)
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
    runtime: &'a Program,
    /// The run time has no checks and no lines.
    is_runtime: bool,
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

impl<'a> Builder<'a, '_> {
    fn method(mut self) -> Function {
        self.at(self.method.line);
        (self.function.line, self.function.has_receiver) = (self.line, self.method.slot.is_some());
        let entry = self.new_block();
        self.enter(entry);
        self.receive_parameters();
        self.statements(&self.method.body);
        self.at(self.method.last_line);
        self.end(if self.method.result.is_none() { End::Return(None) } else { End::Unreachable });
        self.function.arrange(self.order);
        self.function
    }

    fn at(&mut self, line: u32) {
        self.line = if self.is_runtime { 0 } else { line };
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

    fn named(&mut self, name: &'a str) -> Operand {
        let (data, datum) = (&mut self.unit.data, Datum::Named(name));
        let strings = self.unit.program.strings.len() + self.runtime.strings.len();
        let index =
            (strings..data.len()).find(|&index| data[index] == datum).unwrap_or_else(|| {
                data.push(datum);
                data.len() - 1
            });
        Operand::Address(Label(index as u32))
    }
}
