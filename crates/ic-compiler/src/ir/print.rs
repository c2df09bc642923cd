//! The intermediate form as text.

use super::{
    Binary, BlockId, Condition, Datum, Element, End, Function, Instruction, Op, Operand, Place,
    Unit, Value, Variable,
};

pub struct Printer<'a> {
    pub unit: &'a Unit<'a>,
    pub function: &'a Function,
    /// The blocks that only lead from a branch to a jump. Each is shown as part of its branch.
    is_edge: Vec<bool>,
}

impl<'a> Printer<'a> {
    pub fn new(unit: &'a Unit<'a>, function: &'a Function) -> Printer<'a> {
        let mut is_edge = vec![false; function.blocks.len()];
        for block in function.blocks.iter().filter(|block| matches!(block.end, End::Branch(..))) {
            for &id in block.end.successors() {
                let target = &function.blocks[id];
                is_edge[id] = target.is_empty() && matches!(target.end, End::Jump(..));
            }
        }
        Printer { unit, function, is_edge }
    }

    pub fn shown_blocks(&self) -> impl Iterator<Item = BlockId> {
        (0..self.function.blocks.len()).filter(|&id| !self.is_edge[id])
    }

    /// The shown blocks that control goes to next.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let successors = |id: BlockId| self.function.blocks[id].end.successors();
        successors(block)
            .iter()
            .map(move |&id| if self.is_edge[id] { successors(id)[0] } else { id })
    }

    pub fn function(&self, name: &str) -> String {
        let mut text = format!("method {name}\n");
        for block in self.shown_blocks() {
            text += &format!("{}:\n", self.heading(block));
            self.lines(block).for_each(|line| text.extend(["    ", &line, "\n"]));
        }
        text
    }

    pub fn heading(&self, block: BlockId) -> String {
        let parameters = self.function.blocks[block].parameters.iter().map(|&value| value.into());
        self.block_with(block, &parameters.collect::<Vec<_>>())
    }

    pub fn lines(&self, block: BlockId) -> impl Iterator<Item = String> {
        let block = &self.function.blocks[block];
        block.instructions.iter().map(|it| self.instruction(it)).chain([self.end(&block.end)])
    }

    pub fn value(&self, value: Value) -> String {
        match self.function.values[value.index()].name {
            Some(name) => format!("{}.{}", self.unit.names[name as usize], value.0),
            None => format!("t{}", value.0),
        }
    }

    pub fn variable(&self, variable: u32) -> &'a str {
        let Variable { name, .. } = self.function.frame[variable as usize];
        name.map_or("", |name| self.unit.names[name as usize])
    }

    pub fn instruction(&self, Instruction { op, result, operands, .. }: &Instruction) -> String {
        let program = self.unit.program;
        let nth = |index: usize| self.operand(operands[index]);
        let call = |name: &str| format!("call {name}({})", self.list(operands));
        let text = match *op {
            Op::Copy => nth(0),
            Op::Binary(Binary::ScaledProduct(shift)) => {
                format!("{} * {} >> {shift}", nth(0), nth(1))
            }
            Op::Binary(binary) => format!("{} {} {}", nth(0), binary_sign(binary), nth(1)),
            Op::Compare(condition) => self.comparison(condition, operands),
            Op::Choose(condition) => {
                format!("{} ? {} : {}", self.comparison(condition, operands), nth(2), nth(3))
            }
            Op::Check(condition, _) => format!("check {}", self.comparison(condition, operands)),
            Op::Load(place) => self.place(place, operands),
            Op::Store(place) => {
                format!("{} = {}", self.place(place, operands), nth(operands.len() - 1))
            }
            Op::Get(variable) => self.variable(variable).to_owned(),
            Op::Set(variable) => format!("{} = {}", self.variable(variable), nth(0)),
            Op::New(class) => format!("new {}", program.classes[class.index()].name),
            Op::NewArray(Element::Int) => format!("new int[{}]", nth(0)),
            Op::NewArray(Element::Byte) => format!("new boolean[{}]", nth(0)),
            Op::NewArray(Element::Reference) => format!("new reference[{}]", nth(0)),
            Op::Call(callee) => call(&self.unit.symbols[callee.index()]),
            Op::Dispatch(dispatch) => {
                let dispatch = &self.unit.dispatches[dispatch as usize];
                let class = &program.classes[dispatch.class.index()];
                let method = &program.methods[class.dispatch[dispatch.slot as usize].index()];
                call(&format!("virtual {}.{}", class.name, method.name))
            }
            Op::External(label) => call(&self.operand(Operand::Address(label))),
            Op::Reinterpret => format!("reinterpret {}", nth(0)),
        };
        match *result {
            Some(result) => format!("{} = {text}", self.value(result)),
            None => text,
        }
    }

    pub fn end(&self, end: &End) -> String {
        let target = |id: BlockId| match &self.function.blocks[id].end {
            End::Jump(target, arguments) if self.is_edge[id] => self.block_with(*target, arguments),
            _ => self.block_with(id, &[]),
        };
        match end {
            End::Jump(target, arguments) => format!("goto {}", self.block_with(*target, arguments)),
            &End::Branch(condition, ref compared, [yes, no]) => {
                let comparison = self.comparison(condition, compared);
                format!("if {comparison} goto {} else {}", target(yes), target(no))
            }
            End::Return(Some(result)) => format!("return {}", self.operand(*result)),
            End::Return(None) => "return".to_owned(),
            End::Unreachable => "unreachable".to_owned(),
        }
    }

    fn block_with(&self, block: BlockId, operands: &[Operand]) -> String {
        match operands {
            [] => format!("b{block}"),
            _ => format!("b{block}({})", self.list(operands)),
        }
    }

    fn list(&self, operands: &[Operand]) -> String {
        operands.iter().map(|&operand| self.operand(operand)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Value(value) => self.value(value),
            Operand::Constant(constant) => constant.to_string(),
            Operand::Address(label) => match &self.unit.data[label.0 as usize] {
                Datum::String(text) => quoted(text),
                Datum::Named(name) => name.clone(),
            },
        }
    }

    fn comparison(&self, condition: Condition, operands: &[Operand]) -> String {
        let (left, right) = (self.operand(operands[0]), self.operand(operands[1]));
        format!("{left} {} {right}", condition_sign(condition))
    }

    fn place(&self, place: Place, operands: &[Operand]) -> String {
        let base = self.operand(operands[0]);
        match place {
            Place::Field(field) => {
                format!("{base}.{}", self.unit.program.fields[field.index()].name)
            }
            Place::Length => format!("{base}.length"),
            Place::Element(_) => format!("{base}[{}]", self.operand(operands[1])),
            Place::Word(offset) => format!("word[{base} + {offset}]"),
            Place::Byte => format!("byte[{base}]"),
        }
    }
}

/// Any bytes as a string that GNU as reads back.
pub fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' | b'\n' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            b' '..=b'~' => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}

fn binary_sign(binary: Binary) -> &'static str {
    match binary {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply | Binary::ScaledProduct(_) => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::And => "&",
        Binary::ShiftLeft => "<<",
        Binary::ShiftRight => ">>>",
        Binary::ShiftRightSigned => ">>",
    }
}

fn condition_sign(condition: Condition) -> &'static str {
    match condition {
        Condition::Equal => "==",
        Condition::NotEqual => "!=",
        Condition::Less => "<",
        Condition::LessOrEqual => "<=",
        Condition::Greater => ">",
        Condition::GreaterOrEqual => ">=",
        Condition::Below => "<u",
        Condition::BelowOrEqual => "<=u",
        Condition::Above => ">u",
        Condition::AboveOrEqual => ">=u",
    }
}
