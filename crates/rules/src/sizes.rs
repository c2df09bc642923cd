//! What an expression shows of its size, before any argument has a value.
//!
//! Layout starts from these sizes, and where several layouts are stable the start decides. So a
//! glance sees exactly as much as customasm does. A close look also follows calls, constants and
//! `asm` blocks, and may show that a program has only one layout.

use crate::rules::{Parameter, Rule, Size, Type};
use crate::syntax::{Binary, List, MAX_DEPTH, Name, Node, NodeId};
use crate::value::Builtin;
use crate::{Int, Kind, Program};

/// How much work a close look may do in functions, and how much of that a call is.
const FUEL: usize = 5_000;
const FUEL_A_CALL: usize = 100;

struct Look<'a> {
    program: &'a Program,
    /// Those of the innermost rule or function. The last of a name counts.
    variables: Vec<(Name, Option<Size>)>,
    is_close: bool,
    calls: usize,
    fuel: usize,
}

impl Program {
    pub(crate) fn find_sizes(&self, rule: &mut Rule) {
        let sized = |(index, parameter): (usize, &Parameter)| {
            let size = match parameter.kind {
                Type::Block(_) => {
                    Some(Size { parameters: [index as u32][..].into(), ..Size::default() })
                }
                kind => kind.size().map(|size| bits(size.into())),
            };
            (parameter.name, size)
        };
        let mut look = Look::new(self, rule.parameters.iter().enumerate().map(sized).collect());
        let assigned = self.assigned(rule.body);
        let is_doubtful = rule.parameters.iter().any(|it| assigned.contains(&it.name));
        rule.size = look.size(rule.body).map(|size| Size { is_doubtful, ..size });
        rule.sure_size = look.closely(rule.body);
        rule.variables = rule.parameters.iter().map(|it| it.name).collect();
        let is_new = |name: &Name| rule.parameters.iter().all(|it| it.name != *name);
        rule.variables.extend(assigned.into_iter().filter(is_new));
    }

    /// The size that a datum is sure to have.
    pub(crate) fn sure_size(&self, node: NodeId) -> Option<u64> {
        let size = Look::new(self, Vec::new()).closely(node)?;
        size.blocks.is_empty().then_some(size.bits)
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

    /// The names that an expression may give values to.
    fn assigned(&self, node: NodeId) -> Vec<Name> {
        let name = |node| match self.tree[node] {
            Node::Assign { place, .. } if let Node::Name(name) = self.tree[place] => Some(name),
            _ => None,
        };
        self.tree.within(node).filter_map(name).collect()
    }
}

impl<'a> Look<'a> {
    fn new(program: &'a Program, variables: Vec<(Name, Option<Size>)>) -> Look<'a> {
        Look { program, variables, is_close: false, calls: 0, fuel: FUEL }
    }

    fn closely(&mut self, body: NodeId) -> Option<Size> {
        self.is_close = true;
        self.variables.extend(self.program.assigned(body).into_iter().map(|name| (name, None)));
        self.size(body)
    }

    fn size(&mut self, node: NodeId) -> Option<Size> {
        let (program, tree) = (self.program, &self.program.tree);
        let size = match tree[node] {
            Node::Sized(_, size) => bits(size.into()),
            Node::Big(index) => bits(tree.big[index as usize].size()?.into()),
            Node::Name(name) if let Some(size) = self.variable(name) => size.clone()?,
            Node::Name(name) if let Some(Kind::Int(int)) = self.constant(name) => {
                bits(int.size()?.into())
            }
            Node::Chain(first, links) => self.sum(first, links)?,
            Node::Slice { high, low, .. } => {
                bits((program.count(high)? + 1).checked_sub(program.count(low)?)?)
            }
            Node::Low { size, .. } => bits(program.count(size)?),
            Node::Choice { then, otherwise, .. } => {
                self.size(then).filter(|size| Some(size) == self.size(otherwise).as_ref())?
            }
            Node::Block(items) => self.size(*tree.items[items.range()].last()?)?,
            Node::Call(function, arguments) if let Node::Name(name) = tree[function] => {
                self.call(name, &tree.items[arguments.range()])?
            }
            Node::Asm(inners) if self.is_close && self.calls == 0 => {
                Size { blocks: vec![inners], ..Size::default() }
            }
            _ => return None,
        };
        if self.calls > 0 {
            self.fuel = self.fuel.checked_sub(1 + size.parameters.len() + size.blocks.len())?;
        }
        Some(size)
    }

    fn sum(&mut self, first: NodeId, links: List) -> Option<Size> {
        let mut sum = self.size(first)?;
        for &(op, next) in &self.program.tree.links[links.range()] {
            let next = self.size(next).filter(|_| op == Binary::Join)?;
            sum.bits = sum.bits.checked_add(next.bits)?;
            sum.parameters.extend(next.parameters);
            sum.blocks.extend(next.blocks);
        }
        Some(sum).filter(|sum| sum.bits <= u32::MAX.into())
    }

    fn call(&mut self, name: Name, arguments: &[NodeId]) -> Option<Size> {
        if self.variable(name).is_some() {
            return None;
        }
        if self.program.builtin(name) == Some(Builtin::LittleEndian) {
            return self.size(*arguments.first()?);
        }
        let &Kind::Function(index) = self.constant(name).filter(|_| self.calls < MAX_DEPTH)? else {
            return None;
        };
        let function = &self.program.functions[index as usize];
        self.fuel = self.fuel.checked_sub(FUEL_A_CALL)?;
        let given = function.parameters.iter().zip(arguments);
        let variables = given.map(|(&name, &argument)| (name, self.size(argument))).collect();
        let outer = std::mem::replace(&mut self.variables, variables);
        self.calls += 1;
        let size = self.closely(function.body);
        (self.variables, self.calls) = (outer, self.calls - 1);
        size
    }

    fn variable(&self, name: Name) -> Option<&Option<Size>> {
        self.variables.iter().rfind(|variable| variable.0 == name).map(|variable| &variable.1)
    }

    /// The value of a symbol that layout has no say in.
    fn constant(&self, name: Name) -> Option<&'a Kind> {
        let symbols = &self.program.symbols;
        let symbol = &symbols[symbols.find(None, name).filter(|_| self.is_close)?];
        Some(&symbol.value().filter(|_| symbol.is_fixed)?.kind)
    }
}

fn bits(bits: u64) -> Size {
    Size { bits, ..Size::default() }
}
