//! Replaces values by what they equal, so that a pass need not look for the uses of each.

use super::{Function, Operand, Value};

/// Values that a pass has found equal to other operands.
pub struct Renames {
    to: Vec<Operand>,
    pub is_empty: bool,
}

impl Renames {
    pub fn new(function: &Function) -> Renames {
        let values = (0..function.values.len() as u32).map(Value);
        Renames { to: values.map(Operand::Value).collect(), is_empty: true }
    }

    pub fn add(&mut self, value: Value, equal: Operand) {
        self.to[value.index()] = self.resolve(equal);
        self.is_empty = false;
    }

    pub fn keeps(&self, value: Value) -> bool {
        self.to[value.index()] == value.into()
    }

    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while let Some(value) = operand.value().filter(|&value| !self.keeps(value)) {
            operand = self.to[value.index()];
        }
        operand
    }

    /// Replaces their uses, and drops their definitions. Says if there were any.
    pub fn apply(&self, function: &mut Function) -> bool {
        if self.is_empty {
            return false;
        }
        for (index, &operand) in self.to.iter().enumerate() {
            // A temporary that takes a variable's place takes its name.
            if let Some(heir) = self.resolve(operand).value() {
                let (name, heir) =
                    (function.values[index].name, &mut function.values[heir.index()]);
                heir.name = heir.name.or(name);
            }
        }
        for block in &mut function.blocks {
            block.instructions.retain(|it| it.result.is_none_or(|result| self.keeps(result)));
            block.change_operands(|operand| self.resolve(operand));
        }
        function.retain_parameters(|value| self.keeps(value));
        true
    }
}
