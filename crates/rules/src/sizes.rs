//! What a rule's body shows of its size, before any argument has a value.
//!
//! Layout starts from these sizes, and where several layouts are stable the start decides. So this
//! sees exactly as much as customasm does.

use crate::rules::{Rule, Size, Type};
use crate::syntax::{Binary, Node, NodeId};
use crate::value::Builtin;
use crate::{Int, Program};

impl Program {
    pub(crate) fn size_of(&self, rule: &Rule) -> Option<Size> {
        let size = self.size(rule.body, rule)?;
        Some(Size { is_doubtful: self.may_assign_parameter(rule.body, rule), ..size })
    }

    fn size(&self, node: NodeId, rule: &Rule) -> Option<Size> {
        let tree = &self.tree;
        let bits = match tree[node] {
            Node::Sized(_, size) => size.into(),
            Node::Big(index) => tree.big[index as usize].size()?.into(),
            Node::Name(name) => {
                let index = rule.parameters.iter().position(|parameter| parameter.name == name)?;
                match rule.parameters[index].kind {
                    Type::Block(_) => {
                        return Some(Size {
                            parameters: [index as u32].into_iter().collect(),
                            ..Size::default()
                        });
                    }
                    kind => kind.size()?.into(),
                }
            }
            Node::Chain(first, links) => {
                let mut sum = self.size(first, rule)?;
                for &(op, next) in &tree.links[links.range()] {
                    let next = self.size(next, rule).filter(|_| op == Binary::Join)?;
                    sum.bits = sum.bits.checked_add(next.bits)?;
                    sum.parameters.extend(next.parameters);
                }
                return Some(sum).filter(|sum| sum.bits <= u32::MAX.into());
            }
            Node::Slice { high, low, .. } => {
                (self.count(high)? + 1).checked_sub(self.count(low)?)?
            }
            Node::Low { size, .. } => self.count(size)?,
            Node::Choice { then, otherwise, .. } => {
                return self
                    .size(then, rule)
                    .filter(|size| Some(size) == self.size(otherwise, rule).as_ref());
            }
            Node::Block(items) => return self.size(*tree.items[items.range()].last()?, rule),
            Node::Call(function, arguments)
                if let Node::Name(name) = tree[function]
                    && self.builtin(name) == Some(Builtin::LittleEndian)
                    && rule.parameters.iter().all(|parameter| parameter.name != name) =>
            {
                return self.size(*tree.items[arguments.range()].first()?, rule);
            }
            _ => return None,
        };
        Some(Size { bits, ..Size::default() })
    }

    /// The value of arithmetic on numbers alone.
    pub(crate) fn count(&self, node: NodeId) -> Option<u64> {
        let number = match self.tree[node] {
            Node::Plain(number) | Node::Sized(number, _) => number,
            Node::Chain(first, links) => {
                let mut links = self.tree.links[links.range()].iter();
                links.try_fold(self.count(first)? as i64, |left, &(op, right)| match op {
                    Binary::Arithmetic(op) => op.on_words(left, self.count(right)? as i64),
                    _ => None,
                })?
            }
            _ => return None,
        };
        Int::from(number).to_u64().filter(|&count| count <= u32::MAX.into())
    }

    fn may_assign_parameter(&self, node: NodeId, rule: &Rule) -> bool {
        let is_parameter = |name| rule.parameters.iter().any(|parameter| parameter.name == name);
        match self.tree[node] {
            Node::Assign { place, .. } if matches!(self.tree[place], Node::Name(name) if is_parameter(name)) => {
                true
            }
            _ => self
                .tree
                .children(node)
                .into_iter()
                .any(|child| self.may_assign_parameter(child, rule)),
        }
    }
}
