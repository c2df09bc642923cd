//! Sethi and Ullman's order: of two operands, the one that needs more registers goes first, since
//! the other's result would occupy a register all that time. It applies only where no program can tell.

use foldhash::HashMap;
use tenon_ic::{Expression, ExpressionKind, Operator};

#[derive(Clone, Copy, Default)]
struct Need {
    /// A local or a constant takes none of its own.
    registers: u32,
    effect: Effect,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// It depends on locals alone, which no expression changes.
    #[default]
    None,
    /// It may read memory, fail or call.
    Visible,
}

/// Remembers the need of each operator, by its address, so that a long chain is walked once.
#[derive(Default)]
pub struct Needs(HashMap<*const Expression, Need>);

impl Needs {
    pub fn prefers_right(&mut self, left: &Expression, right: &Expression) -> bool {
        let right = self.of(right);
        right.registers > 1 && {
            let left = self.of(left);
            right.registers > left.registers && left.effect.min(right.effect) == Effect::None
        }
    }

    fn of(&mut self, expression: &Expression) -> Need {
        let address = std::ptr::from_ref(expression);
        let (parts, effect): (&[Expression], _) = match &expression.kind {
            ExpressionKind::Constant(_) | ExpressionKind::String(_) | ExpressionKind::Local(_) => {
                return Need::default();
            }
            _ if let Some(&need) = self.0.get(&address) => return need,
            ExpressionKind::Negate(part) | ExpressionKind::Not(part) => {
                (std::slice::from_ref(part), Effect::None)
            }
            ExpressionKind::Binary(operator, parts) => (&parts[..], effect(*operator, &parts[1])),
            ExpressionKind::Field(part, _)
            | ExpressionKind::Length(part)
            | ExpressionKind::NewArray(part) => (std::slice::from_ref(part), Effect::Visible),
            ExpressionKind::Element(parts) => (&parts[..], Effect::Visible),
            ExpressionKind::New(_) => (&[], Effect::Visible),
            ExpressionKind::Call(_, arguments) => (arguments, Effect::Visible),
        };
        let mut need = Need { registers: 0, effect };
        for part in parts {
            let Need { registers, effect } = self.of(part);
            need.effect = need.effect.max(effect);
            need.registers = match need.registers == registers {
                true => registers + 1,
                false => need.registers.max(registers),
            };
        }
        need.registers = need.registers.max(1);
        self.0.insert(address, need);
        need
    }
}

fn effect(operator: Operator, right: &Expression) -> Effect {
    match (operator, &right.kind) {
        (Operator::Divide | Operator::Remainder, ExpressionKind::Constant(1..)) => Effect::None,
        (Operator::Divide | Operator::Remainder | Operator::Concatenate, _) => Effect::Visible,
        _ => Effect::None,
    }
}
