//! How far an instruction and its label can move before its size might change.
//!
//! In a large program nearly every address moves in every pass, and nearly no size does. While a
//! line's steps run, each number is marked with what it moves with, and each comparison leaves only
//! so much room. Anything that cannot be followed in this way leaves no slack at all.

use super::Evaluator;
use crate::compile::{Register, Step};
use crate::int::Arithmetic::*;
use crate::int::Word;
use crate::rules::Type;
use crate::syntax::{Node, NodeId};
use crate::value::Origin;
use crate::{Kind, SymbolId, SymbolKind, Value};

/// What a number moves with. It moves no further than that does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Drift {
    Label,
    Address,
    /// The label less the address.
    Distance,
    Still,
    /// It may go into the encoding, but cannot be compared.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Slack {
    /// Where they stood.
    label: Option<(SymbolId, i64)>,
    address: i64,
    /// How far each of the first three drifts may go, either way.
    room: [u32; 3],
}

impl Evaluator<'_> {
    /// Does some work that sizes an instruction, and gives the slack within which it would again.
    #[inline]
    pub fn with_slack<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Option<Slack>) {
        let room = [u32::MAX; 3];
        self.slack = self.whole_address().map(|address| Slack { label: None, address, room });
        let result = work(self);
        let is_label = |&id: &SymbolId| self.program.symbols[id].kind == SymbolKind::Label;
        let is_followed = !self.reads.waits && self.reads.symbols.iter().all(is_label);
        (result, self.slack.take().filter(|_| is_followed))
    }

    /// Whether the instruction that stands here now is still within its slack.
    #[inline]
    pub fn is_within(&self, slack: &Slack) -> bool {
        let moves = || {
            let address = self.whole_address()?.checked_sub(slack.address)?;
            let Some((id, was)) = slack.label else { return Some([0, address, 0]) };
            let Kind::Int(now) = &self.program.symbols[id].value()?.kind else { return None };
            let label = now.small()?.checked_sub(was)?;
            Some([label, address, label.checked_sub(address)?])
        };
        let has_room = |(by, room): (i64, u32)| by.unsigned_abs() <= room.into();
        moves().is_some_and(|moves| moves.into_iter().zip(slack.room).all(has_room))
    }

    /// What an argument moves with, given what it came to.
    #[inline]
    pub(super) fn drift_of(
        &mut self,
        node: NodeId,
        value: &Value,
        word: Word,
        kind: Type,
    ) -> Drift {
        let Some(mut slack) = self.slack.take() else { return Drift::Other };
        let is_path = |node| match self.program.tree[node] {
            Node::Name(name) => self.local(name).is_none(),
            other => matches!(other, Node::Scope(_)),
        };
        let start = if let Node::Member(of, _) = self.program.tree[node] { of } else { node };
        let drift = match value.origin {
            _ if matches!(self.program.tree[node], Node::Sized(..)) => Drift::Still,
            Origin::Symbol(id) if is_path(start) && self.program.symbols[id].is_fixed => {
                Drift::Still
            }
            Origin::Symbol(id) if is_path(start) && slack.label.is_none_or(|it| it.0 == id) => {
                slack.label = Some((id, word.number));
                // Any type's range ends at two of these.
                let half = kind.size().map(|size| 1i128 << size.clamp(1, 100) >> 1);
                for end in half.into_iter().flat_map(|half| [-half, 0, half, 2 * half]) {
                    slack.keep_apart(Drift::Label, word.number.into(), end);
                }
                Drift::Label
            }
            _ => return Drift::Other,
        };
        self.slack = Some(slack);
        drift
    }
}

impl Slack {
    /// Notes what a step's result will move with. Gives nothing if that ends the slack.
    #[inline]
    pub(super) fn follow(
        &mut self,
        step: Step,
        words: &[Word],
        drifts: &mut [Drift],
    ) -> Option<Drift> {
        use Drift::*;
        let drift = |register: Register| drifts[usize::from(register)];
        Some(match step {
            Step::Address => Address,
            Step::Arithmetic(op, left, right) => match (op, drift(left), drift(right)) {
                (_, Still, Still) => Still,
                (Add | Subtract, drift, Still) | (Add, Still, drift) => drift,
                (Subtract, Label, Address) | (ShiftRight, Distance, Still) => Distance,
                // These fail for some values of the right operand.
                (Divide | Remainder | ShiftLeft | ShiftRight, _, by) if by != Still => return None,
                _ => Other,
            },
            Step::Compare(_, left, right) => {
                let [a, b] = [left, right].map(|it| words[usize::from(it)].number.into());
                match (drift(left), drift(right)) {
                    (Still, Still) => {}
                    (Other, _) | (_, Other) => return None,
                    (drift, Still) | (Still, drift) => self.keep_apart(drift, a, b),
                    _ => return None,
                }
                Still
            }
            Step::Join(high, low) if drift(high) != Still || drift(low) != Still => Other,
            Step::Slice { of, .. } | Step::Reverse(of) if drift(of) != Still => Other,
            Step::Copy { from, to } => {
                drifts[usize::from(to)] = drift(from);
                Still
            }
            _ => Still,
        })
    }

    #[inline]
    fn keep_apart(&mut self, drift: Drift, one: i128, other: i128) {
        let room = &mut self.room[drift as usize];
        *room = one.abs_diff(other).saturating_sub(1).min((*room).into()) as u32;
    }
}
