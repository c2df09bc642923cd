//! What can be stored to: registers, elements, slices of places, and places that are joined.

use super::lower::Lowering;
use super::{COUNTER, Effect, Store};
use crate::int::Arithmetic::*;
use crate::partial::graph::{TermId, Width};
use crate::partial::{Shape, Walked, Walker};
use crate::syntax::semantics::Class;
use crate::syntax::{Binary, Node, NodeId};

/// Its indexes and bounds have been worked out.
pub(super) enum Place {
    Register {
        number: u16,
        bits: u32,
    },
    Element(Store, TermId),
    Slice {
        of: Box<Place>,
        low: TermId,
        size: TermId,
    },
    /// The first is the highest.
    Joined(Vec<Place>),
}

impl Walker<'_, Lowering<'_>> {
    pub(super) fn place(&mut self, node: NodeId) -> Walked<Place> {
        self.deeper(node, |this| this.place_within(node))
    }

    fn place_within(&mut self, node: NodeId) -> Walked<Place> {
        let tree = &self.program.tree;
        let is_join = |link: &(Binary, NodeId)| link.0 == Binary::Join;
        match tree[node] {
            Node::Name(name)
                if let Some(Shape::Operand(operand)) = self.local(name).cloned()
                    && let Some(place) = self.inside(&operand, Self::place) =>
            {
                place
            }
            Node::Name(name)
                if let Some(Store { number, bits, count: None, .. }) = self.state(name) =>
            {
                Ok(Place::Register { number, bits })
            }
            // A variable has no elements, so it hides no store here.
            Node::Element(name, index)
                if let Some(store) = self.purpose.semantics.state.find(name) =>
            {
                let index = self.index(store, index)?;
                Ok(match self.graph.known(index).and_then(|index| index.to_u64()) {
                    Some(index) if store.class == Class::Register => {
                        Place::Register { number: store.number + index as u16, bits: store.bits }
                    }
                    _ => Place::Element(store, index),
                })
            }
            Node::Slice { of, .. } | Node::Low { of, .. } => {
                let (of, (low, size)) = (self.place(of)?.into(), self.bounds(node)?);
                Ok(Place::Slice { of, low, size })
            }
            Node::Chain(_, links) if tree.links[links.range()].iter().all(is_join) => {
                let parts = tree.children(node).into_iter().map(|part| self.place(part));
                parts.collect::<Walked<_>>().map(Place::Joined)
            }
            Node::Choice { condition, then, otherwise } => {
                let truth = self.truth(condition)?;
                match self.decided(truth) {
                    Some(truth) => self.place(if truth { then } else { otherwise }),
                    None => Err(self.error("only the operands can choose a place with `?`", node)),
                }
            }
            _ => Err(self.error("this is not a place, so nothing can be stored in it", node)),
        }
    }

    /// What `pc` holds at this point.
    pub(super) fn counter(&mut self) -> TermId {
        let bits = self.purpose.semantics.state.counter().bits;
        self.read(&Place::Register { number: COUNTER, bits }).0
    }

    /// The value of a place, and its size.
    pub(super) fn read(&mut self, place: &Place) -> (TermId, TermId) {
        let value = match *place {
            Place::Register { number: COUNTER, .. } if !self.purpose.has_jumped => {
                self.purpose.reads_counter = true;
                self.graph.constant(self.purpose.next)
            }
            Place::Register { number, bits } => {
                let unknown = self.graph.unknown(Width::unsigned(bits));
                self.purpose.effects.push(Effect::Read(unknown, number));
                unknown
            }
            Place::Element(store, index) => {
                let unknown = self.graph.unknown(Width::unsigned(store.bits));
                self.purpose.effects.push(Effect::Load { unknown, store, index });
                unknown
            }
            Place::Slice { ref of, low, size } => {
                let (whole, _) = self.read(of);
                self.graph.slice(whole, low, size)
            }
            Place::Joined(ref parts) => {
                parts.iter().fold(self.graph.constant(0i64), |high, part| {
                    let (rest, size) = self.read(part);
                    self.graph.join(high, rest, size)
                })
            }
        };
        (value, self.size(place))
    }

    /// Stores the low bits of a value.
    pub(super) fn store(&mut self, place: &Place, value: TermId) {
        let size = self.size(place);
        match *place {
            Place::Register { number, .. } => {
                self.purpose.has_jumped |= number == COUNTER;
                self.purpose.effects.push(Effect::Set(number, self.graph.low(value, size)));
            }
            Place::Element(store, index) => {
                let value = self.graph.low(value, size);
                self.purpose.effects.push(Effect::Put { store, index, value });
            }
            Place::Slice { ref of, low, .. } => {
                let ((old, _), graph) = (self.read(of), &mut self.graph);
                let (ones, new) = (graph.ones(size), graph.low(value, size));
                let [field, new] = [ones, new].map(|bits| graph.operate(ShiftLeft, bits, low));
                let others = graph.by(Xor, field, -1i64);
                let kept = graph.operate(And, old, others);
                let whole = graph.operate(Or, new, kept);
                self.store(of, whole);
            }
            Place::Joined(ref parts) => {
                let mut low = size;
                for part in parts {
                    let size = self.size(part);
                    low = self.graph.operate(Subtract, low, size);
                    let bits = self.graph.operate(ShiftRight, value, low);
                    self.store(part, bits);
                }
            }
        }
    }

    fn size(&mut self, place: &Place) -> TermId {
        match *place {
            Place::Register { bits, .. } | Place::Element(Store { bits, .. }, _) => {
                self.graph.constant(i64::from(bits))
            }
            Place::Slice { size, .. } => size,
            Place::Joined(ref parts) => {
                parts.iter().fold(self.graph.constant(0i64), |sum, part| {
                    let size = self.size(part);
                    self.graph.operate(Add, sum, size)
                })
            }
        }
    }
}
