//! Warns of an index that is out of bounds whenever it is reached.
//!
//! A local that is assigned in only one place has that value at every read, since it is assigned
//! before it is read. So the indexes are judged at the end of the method, when the places are known.

use tenon_source::{Diagnostic, Span};

use crate::{Expression, ExpressionKind, LocalId};

/// What an int is, or the length of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Amount {
    Unknown,
    Number(i32),
    Local(LocalId),
}

/// How far one local is followed to another.
const MOST_COPIES: usize = 8;

#[derive(Default)]
pub struct Bounds {
    /// For each local that has been assigned.
    amounts: Vec<Option<Amount>>,
    /// The array's length, the index and its place.
    accesses: Vec<(Amount, Amount, Span)>,
}

impl Bounds {
    /// A parameter is given no expression.
    pub fn assign(&mut self, local: LocalId, value: Option<&Expression>) {
        self.amounts.resize(self.amounts.len().max(local.index() + 1), None);
        let known = &mut self.amounts[local.index()];
        *known = Some(value.filter(|_| known.is_none()).map_or(Amount::Unknown, amount));
    }

    pub fn access(&mut self, array: &Expression, index: &Expression, span: Span) {
        let index = amount(index);
        if index != Amount::Unknown {
            self.accesses.push((amount(array), index, span));
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.accesses.iter().filter_map(|&(length, index, span)| {
            let fault = match (self.number(length), self.number(index)) {
                (_, Some(index @ ..0)) => format!("the index {index} is negative"),
                (Some(length), Some(index)) if index >= length => {
                    format!("the index {index} is past the end of an array of length {length}")
                }
                _ if length == index => "this index is the array's length".into(),
                _ => return None,
            };
            let help =
                "indexes run from 0 to the length less 1, so the program stops if it gets here";
            Some(Diagnostic::warning(fault).at(span).help(help))
        })
    }

    fn number(&self, mut amount: Amount) -> Option<i32> {
        for _ in 0..MOST_COPIES {
            match amount {
                Amount::Unknown => break,
                Amount::Number(number) => return Some(number),
                Amount::Local(local) => amount = (*self.amounts.get(local.index())?)?,
            }
        }
        None
    }
}

fn amount(expression: &Expression) -> Amount {
    match &expression.kind {
        ExpressionKind::Constant(number) if !expression.ty.is_reference() => {
            Amount::Number(*number)
        }
        ExpressionKind::Local(local) => Amount::Local(*local),
        ExpressionKind::Length(inner) | ExpressionKind::NewArray(inner) => amount(inner),
        _ => Amount::Unknown,
    }
}
