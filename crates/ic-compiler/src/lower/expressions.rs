//! Expressions as values, with their checks.

use smallvec::smallvec;
use tenon_ic::{
    Base, Callee, Expression, ExpressionKind, Fault, LocalId, MethodId, Operator, Type,
};

use super::Builder;
use crate::ir::{
    Binary, Condition, Dispatch, Element, FunctionId, Label, Op, Operand, Operands, Place,
};
use crate::x86::field_offset;

pub fn comparison(operator: Operator) -> Option<Condition> {
    Some(match operator {
        Operator::Less => Condition::Less,
        Operator::LessOrEqual => Condition::LessOrEqual,
        Operator::Greater => Condition::Greater,
        Operator::GreaterOrEqual => Condition::GreaterOrEqual,
        Operator::Equal => Condition::Equal,
        Operator::NotEqual => Condition::NotEqual,
        _ => return None,
    })
}

fn arithmetic(operator: Operator) -> Option<Binary> {
    Some(match operator {
        Operator::Add => Binary::Add,
        Operator::Subtract => Binary::Subtract,
        Operator::Multiply => Binary::Multiply,
        Operator::Divide => Binary::Divide,
        Operator::Remainder => Binary::Remainder,
        _ => return None,
    })
}

impl<'a> Builder<'a, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expression) -> Operand {
        let &Expression { ref kind, ty, line } = expression;
        let (op, operands): (Op, Operands) = match kind {
            &ExpressionKind::Constant(constant) => return constant.into(),
            ExpressionKind::String(string) => return Operand::Address(Label(string.0)),
            &ExpressionKind::Local(local) => return self.read(local),
            ExpressionKind::Field(..) | ExpressionKind::Element(_) | ExpressionKind::Length(_) => {
                let operands = self.parts_of_place(expression);
                (Op::Load(self.checked_place(expression, &operands)), operands)
            }
            &ExpressionKind::New(class) => (Op::New(class), smallvec![]),
            ExpressionKind::NewArray(length) => {
                let length = self.expression(length);
                self.at(line);
                self.check(Condition::GreaterOrEqual, [length, Operand::ZERO], Fault::NegativeSize);
                (Op::NewArray(Element::of(ty.element().unwrap_or(ty))), smallvec![length])
            }
            ExpressionKind::Negate(operand) => match self.expression(operand) {
                Operand::Constant(constant) => return constant.wrapping_neg().into(),
                operand => (Op::Binary(Binary::Subtract), smallvec![Operand::ZERO, operand]),
            },
            ExpressionKind::Not(operand) => {
                (Op::Compare(Condition::Equal), smallvec![self.expression(operand), Operand::ZERO])
            }
            ExpressionKind::Binary(Operator::And | Operator::Or, _) => {
                return self.truth(expression);
            }
            &ExpressionKind::Binary(operator, ref operands) => {
                let operands = self.pair(operands);
                self.at(line);
                self.operation(operator, operands)
            }
            &ExpressionKind::Call(Callee::BuiltIn(index), ref arguments)
                if self.unit.is_runtime =>
            {
                return self.intrinsic(index, arguments, ty);
            }
            &ExpressionKind::Call(callee, ref arguments) => {
                let operands = arguments.iter().map(|it| self.expression(it)).collect();
                self.at(line);
                self.call(callee, arguments.first(), operands)
            }
        };
        self.at(line);
        self.compute(op, ty, &operands)
    }

    /// Evaluates the operands of an operator.
    pub(super) fn pair(&mut self, [left, right]: &'a [Expression; 2]) -> [Operand; 2] {
        if self.options.optimises && self.needs.prefers_right(left, right) {
            let right = self.expression(right);
            return [self.expression(left), right];
        }
        [self.expression(left), self.expression(right)]
    }

    fn operation(&mut self, operator: Operator, operands: [Operand; 2]) -> (Op, Operands) {
        if let Some(condition) = comparison(operator) {
            return (Op::Compare(condition), operands[..].into());
        }
        let Some(binary) = arithmetic(operator) else {
            operands.iter().for_each(|&string| self.check_not_null(string));
            return self.runtime_call("concatenate", &operands);
        };
        if binary.divides() && operands[1].constant().is_none_or(|divisor| divisor == 0) {
            self.check(Condition::NotEqual, [operands[1], Operand::ZERO], Fault::DivisionByZero);
        }
        (Op::Binary(binary), operands[..].into())
    }

    /// The value of `&&` or `||`.
    fn truth(&mut self, condition: &'a Expression) -> Operand {
        let (yes, no) = self.condition(condition);
        let (block, result) = (self.new_block(), self.temporary(Type::BOOLEAN));
        for (paths, truth) in [(yes, 1), (no, 0)] {
            for path in paths {
                self.jump(path.block, block, smallvec![truth.into()]);
                self.bindings = path.bindings;
            }
        }
        self.function.blocks[block].parameters.push(result);
        self.enter(block);
        result.into()
    }

    fn call(
        &mut self,
        callee: Callee,
        first: Option<&Expression>,
        operands: Operands,
    ) -> (Op, Operands) {
        let op = match callee {
            Callee::BuiltIn(index) => return self.library_call(index, &operands),
            // The run time's object has no dispatch table.
            Callee::Virtual(method) if self.unit.is_runtime => Op::Call(FunctionId(method.0)),
            Callee::Static(method) => Op::Call(FunctionId(method.0)),
            Callee::Virtual(method) => {
                let receiver = first.expect("a virtual call has a receiver");
                self.check_object(receiver, operands[0]);
                Op::Dispatch(self.dispatch(method, receiver.ty))
            }
        };
        (op, operands)
    }

    fn dispatch(&mut self, method: MethodId, receiver: Type) -> u32 {
        let method = &self.unit.program.methods[method.index()];
        let class = if let Base::Class(class) = receiver.base { class } else { method.class };
        let slot = method.slot.expect("an instance method has a slot");
        *self.dispatches.entry((class, slot)).or_insert_with(|| {
            self.unit.dispatches.push(Dispatch { class, slot, targets: Vec::new(), writes: 0 });
            self.unit.dispatches.len() as u32 - 1
        })
    }

    /// Evaluates the object, or the array and the index.
    pub(super) fn parts_of_place(&mut self, place: &'a Expression) -> Operands {
        match &place.kind {
            ExpressionKind::Element(parts) => self.pair(parts)[..].into(),
            ExpressionKind::Field(base, _) | ExpressionKind::Length(base) => {
                smallvec![self.expression(base)]
            }
            _ => unreachable!("only these have parts"),
        }
    }

    /// Checks that the parts of a place lead somewhere.
    pub(super) fn checked_place(&mut self, place: &Expression, parts: &[Operand]) -> Place {
        self.at(place.line);
        match &place.kind {
            // Allocation and the collector change these behind the optimiser's back.
            ExpressionKind::Field(_, field) if self.unit.is_runtime => {
                Place::Word(field_offset(&self.unit.program.fields[field.index()]))
            }
            &ExpressionKind::Field(ref object, field) => {
                self.check_object(object, parts[0]);
                Place::Field(field)
            }
            ExpressionKind::Element(_) => {
                self.check_not_null(parts[0]);
                let length = self.compute(Op::Load(Place::Length), Type::INT, &parts[..1]);
                self.check(Condition::Below, [parts[1], length], Fault::IndexOutOfBounds);
                Place::Element(Element::of(place.ty))
            }
            _ => {
                self.check_not_null(parts[0]);
                Place::Length
            }
        }
    }

    fn check_object(&mut self, object: &Expression, value: Operand) {
        if !(self.function.has_receiver && matches!(object.kind, ExpressionKind::Local(LocalId(0))))
        {
            self.check_not_null(value);
        }
    }

    pub(super) fn check_not_null(&mut self, reference: Operand) {
        if !matches!(reference, Operand::Address(_)) {
            self.check(Condition::NotEqual, [reference, Operand::ZERO], Fault::NullReference);
        }
    }

    pub(super) fn check(&mut self, condition: Condition, compared: [Operand; 2], fault: Fault) {
        if !self.unit.is_runtime {
            self.add(Op::Check(condition, fault), None, &compared);
        }
    }
}
