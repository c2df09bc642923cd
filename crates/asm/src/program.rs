//! What gives an expression its meaning: its nodes, and where each fragment lies.

use std::collections::BTreeMap;

use crate::expr::{Node, Root};
use crate::fragment::Fragment;
use crate::ids::SubsectionId;
use crate::{BinaryOp, Expr, Position, SectionId};

#[derive(Clone, Debug)]
pub struct SectionOptions {
    pub name: Vec<u8>,
    pub contents: Contents,
    /// The address of its start.
    pub origin: u64,
    /// How many bytes one address holds.
    pub unit: u8,
}

impl SectionOptions {
    /// A section of bytes at address 0.
    pub fn named(name: &[u8]) -> SectionOptions {
        SectionOptions { name: name.to_vec(), contents: Contents::Dense, origin: 0, unit: 1 }
    }

    #[inline]
    pub(crate) fn address_at(&self, offset: i64) -> i64 {
        let units = if self.unit == 1 { offset } else { offset / i64::from(self.unit) };
        units.wrapping_add(self.origin as i64)
    }

    pub(crate) fn offset_of(&self, address: i64) -> i64 {
        address.wrapping_sub(self.origin as i64).saturating_mul(self.unit.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A byte for every address.
    Dense,
    /// Only a size.
    Zeros,
    /// Bytes only where statements put them. An origin may go back, so they can overlap.
    Sparse,
}

pub(crate) struct SectionState {
    pub options: SectionOptions,
    /// In the order in which they are laid out.
    pub subsections: BTreeMap<i64, SubsectionId>,
    pub size: i64,
    /// Whether layout has given its fragments their last offsets.
    pub settled: bool,
}

#[derive(Default)]
pub(crate) struct Program {
    pub nodes: Vec<Node>,
    pub fragments: Vec<Fragment>,
    pub sections: Vec<SectionState>,
}

impl Program {
    /// The two sides of an expression that is no more than one less the other.
    #[inline]
    pub fn as_difference(&self, expr: Expr) -> Option<(Expr, Expr)> {
        match expr.root {
            Root::Node(node)
                if let Node::Binary(BinaryOp::Subtract, left, right) = self.nodes[node.index()] =>
            {
                Some((left.plus(expr.addend), right))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn fragment(&self, position: Position) -> &Fragment {
        &self.fragments[position.fragment.index()]
    }

    #[inline]
    pub fn options(&self, section: SectionId) -> &SectionOptions {
        &self.sections[section.index()].options
    }

    #[inline]
    pub fn offset(&self, position: Position) -> i64 {
        let fragment = self.fragment(position);
        fragment.offset + i64::from(position.offset - fragment.start)
    }

    #[inline]
    pub fn address(&self, position: Position) -> u64 {
        self.options(self.fragment(position).section).address_at(self.offset(position)) as u64
    }

    /// Where `position` lies in the finished data of its section.
    #[inline]
    pub fn data_offset(&self, position: Position) -> usize {
        let fragment = self.fragment(position);
        fragment.data as usize + (position.offset - fragment.start) as usize
    }
}
