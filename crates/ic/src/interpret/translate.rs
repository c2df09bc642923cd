//! From the checked tree to instructions.
//!
//! Each local has a register of its own, and temporaries are taken and given back as a stack. An
//! expression cannot assign to a local, so a local serves as an operand where it lies.

use super::Bytecode;
use super::heap::{FIRST_FIELD, Heap, LENGTH, Shape};
use super::instruction::{Address, HEADER, Instruction, Register, Root, Roots, Site};
use crate::library::{LIBRARY_METHODS, LibraryMethod};
use crate::{Callee, ClassId, Element, Expression, ExpressionKind, FieldId, Method, Operator};
use crate::{Program, Statement, StatementKind, Type};

/// What stands for an address until the end. The first ones are those of the methods.
type Label = u32;

/// The registers in use.
#[derive(Clone, Copy, Default)]
struct Held {
    count: Register,
    roots: Roots,
}

struct Translator<'a> {
    program: &'a Program,
    bytecode: Bytecode,
    literals: Vec<i32>,
    /// Where each class's part of the tables starts.
    table_starts: Vec<u32>,
    labels: Vec<Address>,
    /// That of each local of the method.
    registers: Vec<Register>,
    held: Held,
    /// Where `continue` and `break` go, for each loop around the statement.
    loops: Vec<[Label; 2]>,
}

impl Bytecode {
    /// The program must have been checked against [`LIBRARY`](crate::LIBRARY).
    pub fn new(program: &Program) -> Bytecode {
        let (heap, literals) = Heap::with_literals(&program.strings);
        let shape = |class: &crate::Class| {
            let is_reference = |field: &&FieldId| program.fields[field.index()].ty.is_reference();
            let references = class.fields.iter().filter(is_reference);
            let reference_offsets = references.map(|&it| offset(program, it) as usize).collect();
            Shape { words: FIRST_FIELD + class.fields.len(), reference_offsets }
        };
        let next_start = |start: &mut u32, class: &crate::Class| {
            Some(std::mem::replace(start, *start + 1 + class.dispatch.len() as u32))
        };
        let mut translator = Translator {
            program,
            bytecode: Bytecode {
                code: Vec::new(),
                sites: Vec::new(),
                roots: Vec::new(),
                tables: vec![0; Element::ALL.len()],
                shapes: program.classes.iter().map(shape).collect(),
                literals: heap,
                largest_frame: 0,
            },
            literals,
            table_starts: program
                .classes
                .iter()
                .scan(Element::ALL.len() as u32, next_start)
                .collect(),
            labels: vec![0; program.methods.len()],
            registers: Vec::new(),
            held: Held::default(),
            loops: Vec::new(),
        };
        translator.start();
        (0..).zip(&program.methods).for_each(|(label, method)| translator.method(label, method));
        translator.finish()
    }
}

impl Translator<'_> {
    /// Calls `main` with the array in the first register, then exits with 0.
    fn start(&mut self) {
        let (target, main) =
            (self.program.main.0, &self.program.methods[self.program.main.index()]);
        let array = self.hold(Type::STRING.array());
        self.held.count += HEADER as Register;
        let arguments = self.held.count;
        if main.slot.is_some() {
            self.emit(self.new_object(arguments, main.class), main.line);
            self.held.count += 1;
        }
        let (argument, status) = (self.hold(Type::INT), self.hold(Type::INT));
        for instruction in [
            Instruction::Copy { to: argument, from: array },
            Instruction::Call { to: status, arguments, target },
            Instruction::Constant { to: status, value: 0 },
            Instruction::CallLibrary { to: status, arguments: status, method: LibraryMethod::Exit },
        ] {
            self.emit(instruction, main.line);
        }
    }

    fn finish(self) -> Bytecode {
        let Translator { program, mut bytecode, labels, .. } = self;
        for target in bytecode.code.iter_mut().filter_map(Instruction::target) {
            *target = labels[*target as usize];
        }
        for (number, class) in (0..).zip(&program.classes) {
            bytecode.tables.push(number);
            bytecode.tables.extend(class.dispatch.iter().map(|method| labels[method.index()]));
        }
        // An instruction may name the register just past those that are held.
        bytecode.largest_frame += HEADER + 1;
        bytecode
    }

    fn emit(&mut self, instruction: Instruction, line: u32) {
        self.bytecode.code.push(instruction);
        self.bytecode.sites.push(Site { line, roots: self.held.roots });
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(0);
        self.labels.len() as Label - 1
    }

    fn place(&mut self, label: Label) {
        self.labels[label as usize] = self.bytecode.code.len() as Address;
    }

    /// Takes the next register, which has its value already.
    fn hold(&mut self, ty: Type) -> Register {
        let (register, bytecode) = (self.held.count, &mut self.bytecode);
        if ty.is_reference() {
            bytecode.roots.push(Root { register, before: self.held.roots });
            self.held.roots = Some(bytecode.roots.len() as u32 - 1);
        }
        self.held.count += 1;
        bytecode.largest_frame = bytecode.largest_frame.max(self.held.count as usize);
        register
    }

    fn method(&mut self, label: Label, method: &Method) {
        self.place(label);
        self.held = Held::default();
        // The parameters come first, and then the references, to be cleared together.
        let mut order: Vec<_> = method.locals.iter().enumerate().collect();
        let others = &mut order[method.parameters as usize..];
        others.sort_by_key(|(_, local)| !local.ty.is_reference());
        let count = others.partition_point(|(_, local)| local.ty.is_reference()) as u32;
        self.registers.resize(order.len(), 0);
        order.iter().for_each(|&(index, local)| self.registers[index] = self.hold(local.ty));
        if count > 0 {
            self.emit(Instruction::Clear { first: method.parameters, count }, method.line);
        }
        self.statements(&method.body);
        self.emit(Instruction::Return { from: 0 }, method.last_line);
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let held = self.held;
            self.statement(statement);
            self.held = held;
        }
    }

    fn statement(&mut self, &Statement { ref kind, line }: &Statement) {
        match kind {
            StatementKind::Assign { place, value } => self.assign(place, value),
            StatementKind::Call(call) => self.evaluate(call, self.held.count),
            StatementKind::If { arms, otherwise } => {
                let end = self.new_label();
                for (index, (condition, body)) in arms.iter().enumerate() {
                    let next = self.new_label();
                    self.branch(condition, false, next);
                    self.statements(body);
                    if index + 1 < arms.len() || !otherwise.is_empty() {
                        self.emit(Instruction::Jump { target: end }, line);
                    }
                    self.place(next);
                }
                self.statements(otherwise);
                self.place(end);
            }
            // The test is at the bottom, so a turn takes one jump.
            StatementKind::While { condition, body } => {
                let [top, test, end] = [(); 3].map(|()| self.new_label());
                self.emit(Instruction::Jump { target: test }, line);
                self.place(top);
                self.loops.push([test, end]);
                self.statements(body);
                self.loops.pop();
                self.place(test);
                self.branch(condition, true, top);
                self.place(end);
            }
            StatementKind::Return(value) => {
                let from = value.as_ref().map_or(0, |value| self.operand(value));
                self.emit(Instruction::Return { from }, line);
            }
            StatementKind::Continue | StatementKind::Break => {
                let [test, end] = *self.loops.last().expect("the checker found the loop");
                let target = if matches!(kind, StatementKind::Break) { end } else { test };
                self.emit(Instruction::Jump { target }, line);
            }
        }
    }

    fn assign(&mut self, place: &Expression, value: &Expression) {
        let instruction = match &place.kind {
            ExpressionKind::Local(local) => {
                return self.evaluate(value, self.registers[local.index()]);
            }
            ExpressionKind::Field(object, field) => {
                let (object, from) = (self.operand(object), self.operand(value));
                Instruction::SetField { from, object, offset: offset(self.program, *field) }
            }
            ExpressionKind::Element(parts) => match (self.operands(parts), self.operand(value)) {
                ([array, index], from) if place.ty == Type::BOOLEAN => {
                    Instruction::SetByte { from, array, index }
                }
                ([array, index], from) => Instruction::SetElement { from, array, index },
            },
            _ => unreachable!("the grammar has no other place"),
        };
        self.emit(instruction, place.line);
    }

    /// A register that holds the value, until the caller gives its temporaries back.
    fn operand(&mut self, value: &Expression) -> Register {
        match value.kind {
            ExpressionKind::Local(local) => self.registers[local.index()],
            _ => self.temporary(value),
        }
    }

    fn operands(&mut self, [left, right]: &[Expression; 2]) -> [Register; 2] {
        [self.operand(left), self.operand(right)]
    }

    fn temporary(&mut self, value: &Expression) -> Register {
        self.evaluate(value, self.held.count);
        self.hold(value.ty)
    }

    /// Only the last instruction writes `to`, so the expression may read it, or use it on the way.
    fn evaluate(&mut self, value: &Expression, to: Register) {
        use ExpressionKind as Tree;
        use Instruction::*;
        let held = self.held;
        let instruction = match &value.kind {
            Tree::Constant(value) => Constant { to, value: *value },
            Tree::String(string) => Constant { to, value: self.literals[string.index()] },
            Tree::Local(local) => Copy { to, from: self.registers[local.index()] },
            Tree::Field(object, field) => {
                GetField { to, object: self.operand(object), offset: offset(self.program, *field) }
            }
            Tree::Length(array) => {
                GetField { to, object: self.operand(array), offset: LENGTH as u32 }
            }
            Tree::Element(parts) => match self.operands(parts) {
                [array, index] if value.ty == Type::BOOLEAN => GetByte { to, array, index },
                [array, index] => GetElement { to, array, index },
            },
            Tree::New(class) => self.new_object(to, *class),
            Tree::NewArray(length) => {
                let kind = value.ty.element().map_or(Element::Reference, Element::of);
                NewArray { to, length: self.operand(length), kind }
            }
            Tree::Negate(operand) => Negate { to, from: self.operand(operand) },
            Tree::Binary(operator, operands) if value.ty != Type::BOOLEAN => {
                self.arithmetic(*operator, operands, to)
            }
            Tree::Binary(..) | Tree::Not(_) => return self.truth(value, to),
            Tree::Call(callee, arguments) => self.call(*callee, arguments, to),
        };
        self.emit(instruction, value.line);
        self.held = held;
    }

    fn new_object(&self, to: Register, class: ClassId) -> Instruction {
        let words = self.bytecode.shapes[class.index()].words as u32;
        Instruction::New { to, table: self.table_starts[class.index()], words }
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        operands: &[Expression; 2],
        to: Register,
    ) -> Instruction {
        use Instruction::*;
        let [left, right] = match (operator, operands) {
            (Operator::Add | Operator::Multiply, [left, right]) if constant(left).is_some() => {
                [right, left]
            }
            (_, [left, right]) => [left, right],
        };
        let left = self.operand(left);
        match (operator, constant(right)) {
            (Operator::Add, Some(right)) => AddConstant { to, left, right },
            (Operator::Subtract, Some(right)) => {
                AddConstant { to, left, right: right.wrapping_neg() }
            }
            (Operator::Multiply, Some(right)) => MultiplyByConstant { to, left, right },
            (Operator::Divide, Some(right)) => DivideByConstant { to, left, right },
            (Operator::Remainder, Some(right)) => RemainderByConstant { to, left, right },
            (Operator::Add, _) => Add { to, left, right: self.operand(right) },
            (Operator::Subtract, _) => Subtract { to, left, right: self.operand(right) },
            (Operator::Multiply, _) => Multiply { to, left, right: self.operand(right) },
            (Operator::Divide, _) => Divide { to, left, right: self.operand(right) },
            (Operator::Remainder, _) => Remainder { to, left, right: self.operand(right) },
            _ => Concatenate { to, left, right: self.operand(right) },
        }
    }

    fn call(&mut self, callee: Callee, values: &[Expression], to: Register) -> Instruction {
        let roots = self.held.roots;
        self.held.count += HEADER as Register;
        let arguments = self.held.count;
        values.iter().for_each(|value| _ = self.temporary(value));
        // From here the arguments are the callee's, and the collector must not move them twice.
        self.held.roots = roots;
        match callee {
            Callee::BuiltIn(index) => {
                Instruction::CallLibrary { to, arguments, method: LIBRARY_METHODS[index] }
            }
            Callee::Static(method) | Callee::Virtual(method) => {
                match self.program.methods[method.index()].slot {
                    Some(slot) => Instruction::CallVirtual { to, arguments, slot },
                    None => Instruction::Call { to, arguments, target: method.0 },
                }
            }
        }
    }

    fn truth(&mut self, condition: &Expression, to: Register) {
        let (is_false, end) = (self.new_label(), self.new_label());
        self.branch(condition, false, is_false);
        self.emit(Instruction::Constant { to, value: 1 }, condition.line);
        self.emit(Instruction::Jump { target: end }, condition.line);
        self.place(is_false);
        self.emit(Instruction::Constant { to, value: 0 }, condition.line);
        self.place(end);
    }

    /// Jumps to `target` if the condition comes out as `wanted`.
    fn branch(&mut self, condition: &Expression, wanted: bool, target: Label) {
        let held = self.held;
        let instruction = match &condition.kind {
            ExpressionKind::Constant(value) if (*value != 0) == wanted => {
                Instruction::Jump { target }
            }
            ExpressionKind::Constant(_) => return,
            ExpressionKind::Not(opposite) => return self.branch(opposite, !wanted, target),
            ExpressionKind::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let (deciding, end) = (*operator == Operator::Or, self.new_label());
                self.branch(&operands[0], deciding, if deciding == wanted { target } else { end });
                self.branch(&operands[1], wanted, target);
                return self.place(end);
            }
            ExpressionKind::Binary(operator, operands) => {
                self.compare(if wanted { *operator } else { opposite(*operator) }, operands, target)
            }
            _ => {
                let left = self.operand(condition);
                Instruction::IfEqualToConstant { left, right: wanted.into(), target }
            }
        };
        self.emit(instruction, condition.line);
        self.held = held;
    }

    fn compare(
        &mut self,
        operator: Operator,
        operands: &[Expression; 2],
        target: Label,
    ) -> Instruction {
        use Instruction::*;
        let left = self.operand(&operands[0]);
        if let Some(right) = constant(&operands[1]) {
            return match operator {
                Operator::Less => IfLessThanConstant { left, right, target },
                Operator::LessOrEqual => IfAtMostConstant { left, right, target },
                Operator::Greater => IfMoreThanConstant { left, right, target },
                Operator::GreaterOrEqual => IfAtLeastConstant { left, right, target },
                Operator::Equal => IfEqualToConstant { left, right, target },
                _ => IfUnequalToConstant { left, right, target },
            };
        }
        let right = self.operand(&operands[1]);
        match operator {
            Operator::Less => IfLess { left, right, target },
            Operator::LessOrEqual => IfAtMost { left, right, target },
            Operator::Greater => IfLess { left: right, right: left, target },
            Operator::GreaterOrEqual => IfAtMost { left: right, right: left, target },
            Operator::Equal => IfEqual { left, right, target },
            _ => IfUnequal { left, right, target },
        }
    }
}

fn offset(program: &Program, field: FieldId) -> u32 {
    FIRST_FIELD as u32 + program.fields[field.index()].position
}

fn constant(value: &Expression) -> Option<i32> {
    if let ExpressionKind::Constant(value) = value.kind { Some(value) } else { None }
}

fn opposite(comparison: Operator) -> Operator {
    match comparison {
        Operator::Less => Operator::GreaterOrEqual,
        Operator::LessOrEqual => Operator::Greater,
        Operator::Greater => Operator::LessOrEqual,
        Operator::GreaterOrEqual => Operator::Less,
        Operator::Equal => Operator::NotEqual,
        _ => Operator::Equal,
    }
}
