//! Statements, and conditions as jumps.

use tenon_ic::{Expression, ExpressionKind, Operator, Statement, StatementKind};

use super::expressions::comparison;
use super::{Builder, Path};
use crate::ir::{Condition, End, Op, Operand};

/// The paths on which a condition holds, and those on which it does not.
type Outcomes = (Vec<Path>, Vec<Path>);

impl<'a> Builder<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            if self.current.is_some() {
                self.forget_variables_before(statement.line);
                self.at(statement.line);
                self.statement(&statement.kind);
            }
        }
    }

    fn statement(&mut self, statement: &'a StatementKind) {
        match statement {
            StatementKind::Assign { place, value } => self.assignment(place, value),
            StatementKind::Call(call) => _ = self.expression(call),
            StatementKind::If { arms, otherwise } => {
                let mut ends = Vec::new();
                for (condition, body) in arms {
                    let (yes, no) = self.condition(condition);
                    self.join(yes);
                    self.statements(body);
                    ends.extend(self.leave());
                    self.join(no);
                }
                self.statements(otherwise);
                ends.extend(self.leave());
                self.join(ends);
            }
            StatementKind::While { condition, body } => self.repeat(condition, body),
            StatementKind::Return(result) => {
                let result = result.as_ref().map(|result| self.expression(result));
                self.end(End::Return(result));
            }
            StatementKind::Break | StatementKind::Continue => {
                let path = self.leave();
                let (breaks, continues) = self.exits.last_mut().expect("it is inside a loop");
                if matches!(statement, StatementKind::Break) { breaks } else { continues }
                    .extend(path);
            }
        }
    }

    fn assignment(&mut self, place: &'a Expression, value: &'a Expression) {
        if let ExpressionKind::Local(local) = place.kind {
            let value = self.expression(value);
            return self.assign(local, value);
        }
        let mut operands = self.parts_of_place(place);
        operands.push(self.expression(value));
        let place = self.checked_place(place, &operands);
        self.add(Op::Store(place), None, &operands);
    }

    /// When optimising, the condition is tested once before the loop and then at its foot. That
    /// saves a jump each time round, and gives invariant code a place that runs only if the body does.
    fn repeat(&mut self, condition: &'a Expression, body: &'a [Statement]) {
        let is_rotated = self.options.optimises;
        let mut exits = if is_rotated { self.go_on_if(condition) } else { Vec::new() };
        if let Some((header, varying)) = self.open_loop(body) {
            if !is_rotated {
                exits = self.go_on_if(condition);
            }
            self.exits.push(Default::default());
            self.statements(body);
            let (breaks, mut continues) = self.exits.pop().unwrap_or_default();
            continues.extend(self.leave());
            self.join(continues);
            if is_rotated {
                exits.extend(self.go_on_if(condition));
            }
            let back = Vec::from_iter(self.leave());
            self.close(back, header, &varying);
            exits.extend(breaks);
        }
        self.join(exits);
    }

    /// Goes on where the condition holds, and gives the other paths.
    fn go_on_if(&mut self, condition: &'a Expression) -> Vec<Path> {
        let (yes, no) = self.condition(condition);
        self.join(yes);
        no
    }

    pub(super) fn condition(&mut self, condition: &'a Expression) -> Outcomes {
        if self.current.is_none() {
            return Outcomes::default();
        }
        match &condition.kind {
            &ExpressionKind::Constant(truth) => {
                self.at(condition.line);
                let path = Vec::from_iter(self.leave());
                if truth == 0 { (Vec::new(), path) } else { (path, Vec::new()) }
            }
            ExpressionKind::Not(operand) => {
                let (yes, no) = self.condition(operand);
                (no, yes)
            }
            ExpressionKind::Binary(Operator::And, operands) => {
                let mut failures = self.go_on_if(&operands[0]);
                let (yes, no) = self.condition(&operands[1]);
                failures.extend(no);
                (yes, failures)
            }
            ExpressionKind::Binary(Operator::Or, operands) => {
                let (mut successes, no) = self.condition(&operands[0]);
                self.join(no);
                let (yes, no) = self.condition(&operands[1]);
                successes.extend(yes);
                (successes, no)
            }
            ExpressionKind::Binary(operator, operands)
                if let Some(test) = comparison(*operator) =>
            {
                let compared = self.pair(operands);
                self.branch(test, compared, condition.line)
            }
            _ => {
                let truth = self.expression(condition);
                self.branch(Condition::NotEqual, [truth, Operand::ZERO], condition.line)
            }
        }
    }

    fn branch(&mut self, condition: Condition, compared: [Operand; 2], line: u32) -> Outcomes {
        self.at(line);
        let targets = [self.new_block(), self.new_block()];
        self.end(End::Branch(condition, compared, targets));
        targets.map(|block| vec![Path { block, bindings: self.bindings.clone() }]).into()
    }
}
