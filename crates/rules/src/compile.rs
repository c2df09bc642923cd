//! Compiles the body of a rule or a function, with its calls inlined, to steps on machine words.
//!
//! Most bodies only cut and join small numbers. The steps do that several times as fast as a walk of
//! the tree, and give up at anything else: a body that cannot be compiled, or a value that outgrows
//! a word, is left to the walk, which also makes every message.

use crate::int::{Arithmetic, Word};
use crate::syntax::{Binary, List, Name, Node, NodeId, Unary};
use crate::value::Builtin;
use crate::{Kind, Program, SymbolId};

const MAX_STEPS: usize = 1000;
const MAX_DEPTH: usize = 60;

/// The result of the step at this place.
pub(crate) type Register = u16;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Number(Word),
    Parameter(u16),
    Symbol(SymbolId),
    Address,
    Arithmetic(Arithmetic, Register, Register),
    Compare(Binary, Register, Register),
    Join(Register, Register),
    Slice {
        of: Register,
        low: u32,
        size: u8,
    },
    Reverse(Register),
    Assert(Register),
    /// Goes on at the step `to` if the register holds this truth value.
    Skip {
        when: bool,
        condition: Register,
        to: u16,
    },
    Copy {
        from: Register,
        to: Register,
    },
}

pub(crate) struct Code {
    pub steps: Vec<Step>,
    pub result: Register,
    /// Whether the result may know the symbol that it came from. Then only other steps can use it.
    pub has_origin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Number,
    Truth,
    Nothing,
}

#[derive(Clone, Copy)]
struct Operand {
    register: Register,
    sort: Sort,
    /// Whether it may still know the symbol that it came from, which a word cannot.
    has_origin: bool,
}

struct Compiler<'a> {
    program: &'a Program,
    steps: Vec<Step>,
    /// Those of the innermost body. A rule's parameter is read afresh each time, since that may fail.
    variables: Vec<(Name, Result<Operand, u16>)>,
    is_conditional: bool,
    depth: usize,
}

impl Program {
    pub(crate) fn compile(&self, parameters: &[Name], body: NodeId) -> Option<Code> {
        let variables = parameters.iter().zip(0..=u16::MAX).map(|(&name, at)| (name, Err(at)));
        let (steps, variables) = (Vec::new(), variables.collect());
        let mut compiler =
            Compiler { program: self, steps, variables, is_conditional: false, depth: 0 };
        let Operand { register, has_origin, .. } =
            compiler.node(body).filter(|it| it.sort == Sort::Number)?;
        Some(Code { steps: compiler.steps, result: register, has_origin })
    }
}

impl Compiler<'_> {
    fn add(&mut self, step: Step, sort: Sort) -> Option<Operand> {
        self.steps.push(step);
        let has_origin = matches!(step, Step::Parameter(_) | Step::Symbol(_) | Step::Address);
        let register = self.steps.len() as Register - 1;
        (self.steps.len() < MAX_STEPS).then_some(Operand { register, sort, has_origin })
    }

    fn constant(&mut self, number: i64, sort: Sort) -> Option<Operand> {
        self.add(Step::Number(Word::plain(number)), sort)
    }

    fn of_sort(&mut self, node: NodeId, sort: Sort) -> Option<Register> {
        self.node(node).filter(|it| it.sort == sort).map(|it| it.register)
    }

    fn node(&mut self, node: NodeId) -> Option<Operand> {
        self.depth += 1;
        let operand = if self.depth < MAX_DEPTH { self.expression(node) } else { None };
        self.depth -= 1;
        operand
    }

    fn expression(&mut self, node: NodeId) -> Option<Operand> {
        let tree = &self.program.tree;
        match tree[node] {
            Node::Plain(number) => self.constant(number, Sort::Number),
            Node::Sized(number, size) => {
                self.add(Step::Number(Word { number, size }), Sort::Number)
            }
            Node::Bool(truth) => self.constant(truth.into(), Sort::Truth),
            Node::Name(name) => self.name(name),
            Node::Unary(op, operand) => self.unary(op, operand),
            Node::Chain(first, links) => {
                let first = self.node(first)?;
                tree.links[links.range()]
                    .iter()
                    .try_fold(first, |left, &(op, right)| self.binary(op, left, right))
            }
            Node::Assign { place, value } if let Node::Name(name) = tree[place] => {
                self.program.check_free(name).ok().filter(|()| !self.is_conditional)?;
                let value = self.node(value)?;
                self.variables.push((name, Ok(value)));
                Some(Operand { sort: Sort::Nothing, ..value })
            }
            Node::Choice { condition, then, otherwise } => {
                let condition = self.of_sort(condition, Sort::Truth)?;
                let result = self.constant(0, Sort::Nothing)?.register;
                let then = self.arm(then, (false, condition), result)?;
                let otherwise = self.arm(otherwise, (true, condition), result)?;
                let has_origin = then.has_origin || otherwise.has_origin;
                (then.sort == otherwise.sort).then_some(Operand { has_origin, ..then })
            }
            Node::Slice { of, high, low } => {
                let (high, low) = (self.program.count(high)?, self.program.count(low)?);
                self.slice(of, low, (high + 1).checked_sub(low)?)
            }
            Node::Low { of, size } => self.slice(of, 0, self.program.count(size)?),
            Node::Block(items) => {
                let last = tree.items[items.range()]
                    .iter()
                    .try_fold(None, |_, &item| self.node(item).map(Some))?;
                Some(Operand {
                    has_origin: false,
                    ..last.or_else(|| self.constant(0, Sort::Nothing))?
                })
            }
            Node::Call(function, arguments) if let Node::Name(name) = tree[function] => {
                self.call(name, arguments)
            }
            _ => None,
        }
    }

    fn name(&mut self, name: Name) -> Option<Operand> {
        let step = match self.variables.iter().rfind(|variable| variable.0 == name) {
            Some(&(_, Ok(operand))) => return Some(operand),
            Some(&(_, Err(index))) => Step::Parameter(index),
            None if self.program.builtin(name) == Some(Builtin::Address) => Step::Address,
            None => Step::Symbol(self.program.symbols.find(None, name)?),
        };
        self.add(step, Sort::Number)
    }

    fn unary(&mut self, op: Unary, operand: NodeId) -> Option<Operand> {
        let Operand { register, sort, .. } = self.node(operand)?;
        let (op, number) = match (op, sort) {
            (Unary::Negate, Sort::Number) => (Arithmetic::Subtract, 0),
            (Unary::Not, Sort::Number) => (Arithmetic::Xor, -1),
            (Unary::Not, Sort::Truth) => (Arithmetic::Xor, 1),
            _ => return None,
        };
        let left = self.constant(number, sort)?.register;
        self.add(Step::Arithmetic(op, left, register), sort)
    }

    fn binary(&mut self, op: Binary, left: Operand, right: NodeId) -> Option<Operand> {
        let (first, are_numbers) = (left.register, left.sort == Sort::Number);
        if matches!(op, Binary::AndAlso | Binary::OrElse) {
            let result = self.constant((op == Binary::OrElse).into(), Sort::Truth)?.register;
            let right = self.arm(right, (op == Binary::OrElse, first), result)?;
            return (left.sort == Sort::Truth && right.sort == Sort::Truth).then_some(right);
        }
        let second = self.of_sort(right, left.sort).filter(|_| are_numbers)?;
        match op {
            Binary::Arithmetic(op) => self.add(Step::Arithmetic(op, first, second), Sort::Number),
            Binary::Join => self.add(Step::Join(first, second), Sort::Number),
            _ => self.add(Step::Compare(op, first, second), Sort::Truth),
        }
    }

    /// Puts the value of `node` in `result`, unless the condition holds this truth value.
    fn arm(
        &mut self,
        node: NodeId,
        (when, condition): (bool, Register),
        result: Register,
    ) -> Option<Operand> {
        let skip = self.add(Step::Address, Sort::Nothing)?.register;
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        let value = self.node(node)?;
        self.is_conditional = was_conditional;
        let to =
            self.add(Step::Copy { from: value.register, to: result }, Sort::Nothing)?.register + 1;
        self.steps[usize::from(skip)] = Step::Skip { when, condition, to };
        Some(Operand { register: result, ..value })
    }

    fn slice(&mut self, of: NodeId, low: u64, size: u64) -> Option<Operand> {
        let (of, size) = (self.of_sort(of, Sort::Number)?, u8::try_from(size).ok()?);
        self.add(Step::Slice { of, low: low.try_into().ok()?, size }, Sort::Number)
    }

    fn call(&mut self, name: Name, arguments: List) -> Option<Operand> {
        let program = self.program;
        let arguments = &program.tree.items[arguments.range()];
        let is_literal =
            |node: NodeId| matches!(program.tree[node], Node::Sized(..) | Node::Big(_));
        if self.variables.iter().any(|variable| variable.0 == name) {
            return None;
        }
        match (program.builtin(name), arguments) {
            (Some(Builtin::LittleEndian), &[of]) => {
                let of = self.of_sort(of, Sort::Number)?;
                self.add(Step::Reverse(of), Sort::Number)
            }
            (Some(Builtin::Assert), [condition, reason @ ..])
                if reason.len() < 2 && reason.iter().copied().all(is_literal) =>
            {
                let condition = self.of_sort(*condition, Sort::Truth)?;
                self.add(Step::Assert(condition), Sort::Nothing)
            }
            (Some(_), _) => None,
            (None, _) => self.inline(program.symbols.find(None, name)?, arguments),
        }
    }

    fn inline(&mut self, function: SymbolId, arguments: &[NodeId]) -> Option<Operand> {
        let Kind::Function(index) = self.program.symbols[function].value()?.kind else {
            return None;
        };
        let function = &self.program.functions[index as usize];
        if function.parameters.len() != arguments.len() {
            return None;
        }
        let values = arguments.iter().map(|&argument| self.node(argument).map(Ok));
        let variables =
            function.parameters.iter().copied().zip(values.collect::<Option<Vec<_>>>()?);
        let outer = std::mem::replace(&mut self.variables, variables.collect());
        let was_conditional = std::mem::take(&mut self.is_conditional);
        let result = self.node(function.body);
        (self.variables, self.is_conditional) = (outer, was_conditional);
        result
    }
}
