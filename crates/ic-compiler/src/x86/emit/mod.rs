//! From a method whose values have their places to x86 instructions.

mod arithmetic;
mod calls;
mod memory;
mod moves;

use std::collections::BTreeMap;

use tenon_ic::Fault;

use super::Allocated;
use super::code::{Argument, Code, Line, Local, Memory, Symbol};
use super::frame::{Location, StackMap};
use super::registers::{ARGUMENTS, RAX, RSP};
use crate::Options;
use crate::ir::{BlockId, End, Instruction, Op, Operand, Printer, Unit, Value};

/// The code of one method.
#[derive(Default)]
pub struct Emitted {
    pub lines: Vec<Line>,
    /// After each call, in the order of the code.
    pub sites: Vec<(Local, StackMap)>,
    /// Where the code first gets as far as each line of the source, for the scopes of variables.
    pub line_starts: Vec<(u32, Local)>,
}

struct Emitter<'a> {
    unit: &'a Unit<'a>,
    method: &'a Allocated,
    options: &'a Options<'a>,
    /// It writes the comments, if they are wanted.
    printer: Option<Printer<'a>>,
    /// Each block's label is its number more than this.
    first_label: Local,
    next_label: &'a mut Local,
    code: Emitted,
    /// What seldom runs, and so comes after the rest.
    cold: Emitted,
    failures: BTreeMap<(u32, Fault), Local>,
    line: u32,
    comment: Option<String>,
    uses: Vec<u32>,
    /// The maps of the block's safepoints that are still to come, from the last.
    maps: Vec<StackMap>,
    /// A load that was left for the next instruction to do.
    folded: Option<(Value, Memory)>,
    /// The result of the block's last instruction, if the block returns it. It goes straight to `%eax`.
    returned: Option<Value>,
}

pub fn emit(
    unit: &Unit,
    method: &Allocated,
    options: &Options,
    comments: bool,
    next_label: &mut Local,
) -> Emitted {
    let (function, first_label) = (&method.function, *next_label);
    *next_label += function.blocks.len() as Local;
    let mut emitter = Emitter {
        unit,
        method,
        options,
        printer: comments.then(|| Printer::new(unit, function)),
        first_label,
        next_label,
        code: Emitted::default(),
        cold: Emitted::default(),
        failures: BTreeMap::new(),
        line: function.line,
        comment: None,
        uses: function.use_counts(),
        maps: Vec::new(),
        folded: None,
        returned: None,
    };
    match emitter.return_early() {
        Some(next) => {
            emitter.prologue();
            emitter.push(Code::Jump(None, emitter.label(next)));
        }
        None => {
            emitter.prologue();
            emitter.block(0);
        }
    }
    (1..function.blocks.len()).for_each(|id| emitter.block(id));
    emitter.finish()
}

impl Emitter<'_> {
    fn block(&mut self, id: BlockId) {
        let Allocated { function, loops, liveness, frame, .. } = self.method;
        let block = &function.blocks[id];
        if loops.is_header(id) && self.options.optimises {
            self.push(Code::Directive(".p2align 4".into()));
        }
        self.push(Code::Label(self.label(id)));
        self.maps = frame.stack_maps(function, liveness, id);
        let last = block.instructions.last().and_then(|last| last.result);
        self.returned = last.filter(|&last| block.end == End::Return(Some(last.into())));
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.at(instruction.line, |printer| printer.instruction(instruction));
            self.mark_body((id, index));
            if !self.fold(instruction, block.instructions.get(index + 1), &block.end) {
                self.instruction(instruction);
            }
        }
        self.at(block.line, |printer| printer.end(&block.end));
        self.mark_body((id, block.instructions.len()));
        self.end(&block.end);
        self.comment = None;
    }

    /// Where variables live in the frame, the first instructions put the parameters there.
    fn mark_body(&mut self, point: (BlockId, usize)) {
        let function = &self.method.function;
        if self.options.shows_variables()
            && function.line > 0
            && point == (0, function.parameters().len())
        {
            self.push(Code::Body);
        }
    }

    fn instruction(&mut self, &Instruction { op, result, ref operands, .. }: &Instruction) {
        let kept = result.filter(|&result| Some(result) != self.returned);
        let location = kept.and_then(|result| self.method.frame.locations[result.index()]);
        let to = location.map_or(RAX.into(), Argument::from);
        let variable =
            |index: u32| Location::Stack(self.method.frame.variables[index as usize]).into();
        match op {
            Op::Copy | Op::Reinterpret => self.copy(self.argument(operands[0]), to),
            Op::Binary(binary) => self.binary(binary, self.pair(operands), to),
            Op::Compare(condition) => self.truth(condition, self.pair(operands), to),
            Op::Choose(condition) => {
                self.choose(condition, self.pair(operands), self.pair(&operands[2..]), to)
            }
            Op::Check(condition, fault) => {
                let condition = self.compare(condition, self.pair(operands));
                let failure = self.failure(fault);
                self.push(Code::Jump(Some(condition.negated()), failure));
            }
            Op::Load(place) => self.load(place, operands, to),
            Op::Store(place) => self.store(place, operands),
            Op::Get(index) => self.copy(variable(index), to),
            Op::Set(index) => self.copy(self.argument(operands[0]), variable(index)),
            Op::New(class) => self.allocate(class, to),
            Op::NewArray(_) | Op::Call(_) | Op::Dispatch(_) | Op::External(_) => {
                self.call(op, operands);
                self.copy(RAX.into(), to);
            }
        }
    }

    fn end(&mut self, end: &End) {
        match *end {
            End::Jump(target, ref arguments) => {
                let arguments = arguments.iter().map(|&argument| self.argument(argument)).collect();
                self.pass_to(target, arguments);
                self.push(Code::Jump(None, self.label(target)));
            }
            End::Branch(condition, ref compared, [yes, no]) => {
                let condition = self.compare(condition, self.pair(compared));
                self.push(Code::Jump(Some(condition), self.label(yes)));
                self.push(Code::Jump(None, self.label(no)));
            }
            End::Return(result) => {
                result.inspect(|&result| self.copy(self.argument(result), RAX.into()));
                self.epilogue();
            }
            End::Unreachable => self.plain("ud2", &[]),
        }
    }

    fn pass_to(&mut self, target: BlockId, arguments: Vec<Argument>) {
        let Allocated { function, frame, .. } = self.method;
        let places =
            function.blocks[target].parameters.iter().map(|it| frame.locations[it.index()]);
        let moves =
            arguments.into_iter().zip(places).filter_map(|(from, to)| Some((from, to?.into())));
        self.copy_all(moves.collect());
    }

    /// The label of the code that reports a fault at this line.
    fn failure(&mut self, fault: Fault) -> Local {
        let known = self.failures.get(&(self.line, fault)).copied();
        let label = known.unwrap_or_else(|| self.new_label());
        self.failures.insert((self.line, fault), label);
        label
    }

    fn finish(mut self) -> Emitted {
        self.code.lines.append(&mut self.cold.lines);
        self.code.sites.append(&mut self.cold.sites);
        for ((line, fault), label) in std::mem::take(&mut self.failures) {
            self.line = line;
            self.push(Code::Label(label));
            self.copy(Argument::Number(line as i32), ARGUMENTS[2].into());
            self.push(Code::Call(Symbol::Fault(fault)));
        }
        self.code
    }

    /// Emits what `emit` does after the rest of the method.
    fn out_of_line(&mut self, label: Local, emit: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.code, &mut self.cold);
        self.push(Code::Label(label));
        emit(self);
        std::mem::swap(&mut self.code, &mut self.cold);
    }

    fn argument(&self, operand: Operand) -> Argument {
        match operand {
            Operand::Value(value) => match self.folded {
                Some((loaded, memory)) if loaded == value => memory.into(),
                _ if self.returned == Some(value) => RAX.into(),
                _ => self.method.frame.locations[value.index()]
                    .expect("a used value has a place")
                    .into(),
            },
            Operand::Constant(constant) => Argument::Number(constant),
            Operand::Address(label) => Argument::Address(Symbol::Datum(label)),
        }
    }

    fn pair(&self, operands: &[Operand]) -> [Argument; 2] {
        [self.argument(operands[0]), self.argument(operands[1])]
    }

    fn label(&self, block: BlockId) -> Local {
        self.first_label + block as Local
    }

    fn new_label(&mut self) -> Local {
        *self.next_label += 1;
        *self.next_label - 1
    }

    /// Says where the next instructions come from.
    fn at(&mut self, line: u32, comment: impl FnOnce(&Printer) -> String) {
        self.line = line;
        if self.options.shows_variables()
            && self.code.line_starts.last().is_none_or(|it| it.0 < line)
        {
            let mark = self.new_label();
            self.code.line_starts.push((line, mark));
            self.push(Code::Mark(mark));
        }
        let comments = self.comment.take().into_iter().chain(self.printer.as_ref().map(comment));
        self.comment = comments.reduce(|earlier, later| earlier + "; " + &later);
    }

    fn plain(&mut self, mnemonic: &'static str, arguments: &[Argument]) {
        self.push(Code::Plain(mnemonic, arguments.into()));
    }

    fn push(&mut self, code: Code) {
        let comment = self.comment.take_if(|_| code.is_instruction()).map(String::into_boxed_str);
        self.code.lines.push(Line { code, line: self.line, comment });
    }

    fn stack(offset: i32) -> Argument {
        Memory::at(RSP, offset).into()
    }
}
