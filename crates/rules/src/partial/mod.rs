//! Works out an expression as far as it can be while some of its numbers are unknown.
//!
//! What is left is a [`Graph`] of plain arithmetic, in which joins, slices, sizes, variables and
//! calls no longer appear. The decoder does this to a rule's body with the operands unknown. The
//! simulator does it to a rule's semantics with the operands known and the machine's state unknown.

mod calls;
pub(crate) mod graph;

use std::rc::Rc;

use graph::{Graph, MAX_BITS, Operator, TermId};
use tenon_source::Diagnostic;

use crate::decode::Decoded;
use crate::int::Arithmetic::*;
use crate::int::is_zero;
use crate::syntax::{Binary, List, Name, Node, NodeId, Unary};
use crate::value::Builtin;
use crate::{Int, Kind, Program, SymbolId};

/// How many expressions one walk may visit, and how many may be open at once.
const FUEL: u32 = 50_000;
const MAX_OPEN: u32 = 400;

/// A value whose kind is known, though its number may not be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// A number and, if it has one, its size.
    Number(TermId, Option<TermId>),
    Truth(TermId),
    Struct(Rc<[(Name, Shape)]>),
    /// Nothing, a function or a bank.
    Other(Kind),
    /// Only a variable is ever this: an operand that is worked out at each use.
    Operand(Rc<Decoded>),
}

pub(crate) const VOID: Shape = Shape::Other(Kind::Void);

pub(crate) enum Refusal {
    Error(Diagnostic),
    /// There is nothing wrong, but no instruction comes of it.
    Impossible,
}

pub(crate) type Walked<T = Shape> = Result<T, Refusal>;

/// What the decoder and the simulator each do in their own way.
pub(crate) trait Purpose: Sized {
    /// The value of `$`.
    fn address(walker: &mut Walker<Self>) -> TermId;

    /// Goes on only where `truth` holds, which it may not.
    fn require(walker: &mut Walker<Self>, truth: TermId, otherwise: Diagnostic) -> Walked<()>;

    /// The value of one of two expressions, by a truth value that is not known.
    fn choose(walker: &mut Walker<Self>, truth: TermId, arms: [NodeId; 2]) -> Walked;

    /// The value of a condition that counts only where `truth` holds.
    fn provided(walker: &mut Walker<Self>, _truth: TermId, node: NodeId) -> Walked<TermId> {
        walker.truth(node)
    }

    /// The value of an expression, if it has a meaning here that it lacks in assembling.
    fn special(walker: &mut Walker<Self>, node: NodeId) -> Option<Walked>;
}

pub(crate) struct Walker<'a, P> {
    pub program: &'a Program,
    pub graph: Graph,
    pub purpose: P,
    /// The variables of the innermost rule, function or procedure.
    pub locals: Vec<(Name, Shape)>,
    /// How many `#fn` calls are open.
    pub calls: usize,
    open: u32,
    fuel: u32,
}

impl<'a, P: Purpose> Walker<'a, P> {
    pub fn new(program: &'a Program, purpose: P) -> Walker<'a, P> {
        let (graph, locals) = (Graph::new(), Vec::new());
        Walker { program, graph, purpose, locals, calls: 0, open: 0, fuel: FUEL }
    }

    pub fn value(&mut self, node: NodeId) -> Walked {
        self.deeper(node, |this| P::special(this, node).unwrap_or_else(|| this.usual(node)))
    }

    /// Counts one more level of nesting, and one more step of work.
    pub fn deeper<T>(
        &mut self,
        node: NodeId,
        work: impl FnOnce(&mut Self) -> Walked<T>,
    ) -> Walked<T> {
        if self.open == MAX_OPEN || self.is_spent() {
            return Err(self.error("this nests too deep, or takes too long to work out", node));
        }
        (self.open, self.fuel) = (self.open + 1, self.fuel - 1);
        let result = work(self);
        self.open -= 1;
        result
    }

    pub fn is_spent(&self) -> bool {
        self.fuel == 0
    }

    /// Does some work with other variables.
    pub fn framed<T>(
        &mut self,
        locals: Vec<(Name, Shape)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.locals, locals);
        let result = work(self);
        self.locals = outer;
        result
    }

    pub fn local(&self, name: Name) -> Option<&Shape> {
        self.locals.iter().rfind(|local| local.0 == name).map(|local| &local.1)
    }

    fn usual(&mut self, node: NodeId) -> Walked {
        let tree = &self.program.tree;
        Ok(match tree[node] {
            Node::Plain(number) => self.literal(number.into()),
            Node::Sized(number, size) => self.literal(Int::from(number).sized(size)),
            Node::Big(index) => self.shape(&Kind::Int(tree.big[index as usize].clone()), node)?,
            Node::Bool(truth) => self.shape(&Kind::Bool(truth), node)?,
            Node::Name(name) if let Some(shape) = self.local(name) => shape.clone(),
            _ if let Some(symbol) = self.symbol(node) => {
                let value = self.program.symbols[symbol].value();
                self.shape(&value.ok_or_else(|| self.error("this has no value", node))?.kind, node)?
            }
            Node::Name(name) => match self.program.builtin(name) {
                Some(Builtin::Address) => Shape::Number(P::address(self), None),
                Some(builtin) => Shape::Other(Kind::Builtin(builtin)),
                None => {
                    return Err(self.error(format!("{} is not defined", tree.spelling(name)), node));
                }
            },
            Node::Member(of, name) => self.member(of, name, node)?,
            Node::Unary(op, operand) => self.unary(op, operand)?,
            Node::Chain(first, links) => self.chain(first, links)?,
            Node::Assign { place, value } => self.assign(place, value)?,
            Node::Choice { condition, then, otherwise } => {
                let truth = self.truth(condition)?;
                match self.decided(truth) {
                    Some(truth) => self.value(if truth { then } else { otherwise })?,
                    None => P::choose(self, truth, [then, otherwise])?,
                }
            }
            Node::Slice { of, .. } | Node::Low { of, .. } => {
                let of = self.number(of)?;
                let (low, size) = self.bounds(node)?;
                Shape::Number(self.graph.slice(of, low, size), Some(size))
            }
            Node::Block(items) => {
                tree.items[items.range()].iter().try_fold(VOID, |_, &item| self.value(item))?
            }
            Node::Call(function, arguments) => self.call(function, arguments, node)?,
            Node::Struct(fields) => self.structure(fields)?,
            Node::Asm(_) => return Err(Refusal::Impossible),
            Node::Scope(_) => return Err(self.error("write the whole name of this symbol", node)),
            Node::Element(..) => {
                return Err(self.error("only a memory or an array of registers has elements", node));
            }
        })
    }

    pub fn number(&mut self, node: NodeId) -> Walked<TermId> {
        match self.value(node)? {
            Shape::Number(term, _) => Ok(term),
            other => Err(self.wrong_kind("a number", &other, node)),
        }
    }

    pub fn truth(&mut self, node: NodeId) -> Walked<TermId> {
        match self.value(node)? {
            Shape::Truth(term) => Ok(term),
            other => Err(self.wrong_kind("true or false", &other, node)),
        }
    }

    /// A number and its size, both of which it must have.
    pub fn sized(&self, shape: &Shape, node: NodeId) -> Walked<(TermId, TermId)> {
        match *shape {
            Shape::Number(term, Some(size)) => Ok((term, size)),
            Shape::Number(_, None) => Err(self.error("this has no size in bits, as x`8 has", node)),
            _ => Err(self.wrong_kind("a number", shape, node)),
        }
    }

    /// What a truth value is, if that is known.
    pub fn decided(&self, truth: TermId) -> Option<bool> {
        self.graph.known(truth).map(|int| !is_zero(int))
    }

    pub fn literal(&mut self, int: Int) -> Shape {
        let size = int.size().map(|size| self.graph.constant(i64::from(size)));
        Shape::Number(self.graph.constant(int), size)
    }

    pub fn shape(&mut self, kind: &Kind, node: NodeId) -> Walked {
        Ok(match kind {
            Kind::Int(int)
                if int.least_size().max(int.size().unwrap_or(0).into()) > MAX_BITS.into() =>
            {
                return Err(self.too_large(node));
            }
            Kind::Int(int) => self.literal(int.clone()),
            Kind::Bool(truth) => Shape::Truth(self.graph.constant(i64::from(*truth))),
            Kind::Struct(members) => {
                let members = members.values.iter();
                let shapes =
                    members.map(|(name, value)| Ok((*name, self.shape(&value.kind, node)?)));
                Shape::Struct(shapes.collect::<Walked<_>>()?)
            }
            other => Shape::Other(other.clone()),
        })
    }

    /// The lowest bit and the size of a slice.
    pub fn bounds(&mut self, slice: NodeId) -> Walked<(TermId, TermId)> {
        let (low, size) = match self.program.tree[slice] {
            Node::Slice { high, low, .. } => {
                let (high, low) = (self.number(high)?, self.number(low)?);
                let above = if high == low {
                    self.graph.constant(0i64)
                } else {
                    self.graph.operate(Subtract, high, low)
                };
                (low, self.graph.by(Add, above, 1i64))
            }
            Node::Low { size, .. } => (self.graph.constant(0i64), self.number(size)?),
            _ => return Err(self.error("this is not a slice", slice)),
        };
        self.require_natural(low, "a slice cannot start below bit 0", slice)?;
        self.require_natural(size, "the high bit of a slice comes first", slice)?;
        self.check_size(size, slice).map(|()| (low, size))
    }

    fn check_size(&self, size: TermId, node: NodeId) -> Walked<()> {
        match self.graph.known(size) {
            Some(size) if size.compare(&i64::from(MAX_BITS).into()).is_ge() => {
                Err(self.too_large(node))
            }
            _ => Ok(()),
        }
    }

    /// The symbol that a name, or names with dots between them, stand for.
    fn symbol(&self, node: NodeId) -> Option<SymbolId> {
        match self.program.tree[node] {
            Node::Name(name) if self.local(name).is_none() => self.program.symbols.find(None, name),
            Node::Member(of, name) => self.program.symbols.find(Some(self.symbol(of)?), name),
            _ => None,
        }
    }

    fn member(&mut self, of: NodeId, name: Name, node: NodeId) -> Walked {
        let (shape, tree) = (self.value(of)?, &self.program.tree);
        match (&shape, tree.names.get(name.0)) {
            (Shape::Struct(members), _)
                if let Some(it) = members.iter().find(|it| it.0 == name) =>
            {
                Ok(it.1.clone())
            }
            (Shape::Number(..), b"size") => Ok(Shape::Number(self.sized(&shape, of)?.1, None)),
            (Shape::Other(Kind::Bank(bank)), spelling)
                if let Some(member) = self.program.bank(*bank).member(spelling) =>
            {
                self.shape(&member.kind, node)
            }
            _ => Err(self.error(format!("this has no member {}", tree.spelling(name)), node)),
        }
    }

    fn assign(&mut self, place: NodeId, value: NodeId) -> Walked {
        let Node::Name(name) = self.program.tree[place] else {
            return Err(self.error("only a name can be given a value here", place));
        };
        let shape = self.value(value)?;
        match self.locals.iter_mut().rfind(|local| local.0 == name) {
            Some(local) => local.1 = shape,
            None => self.locals.push((name, shape)),
        }
        Ok(VOID)
    }

    fn structure(&mut self, fields: List) -> Walked {
        let (tree, mut members) = (&self.program.tree, Vec::new());
        for &field in &tree.items[fields.range()] {
            if let Node::Assign { place, value } = tree[field]
                && let Node::Name(name) = tree[place]
            {
                members.push((name, self.value(value)?));
            }
        }
        Ok(Shape::Struct(members.into()))
    }

    fn unary(&mut self, op: Unary, operand: NodeId) -> Walked {
        Ok(match (op, self.value(operand)?) {
            (Unary::Not, Shape::Truth(truth)) => Shape::Truth(self.graph.not(truth)),
            (Unary::Not, Shape::Number(term, _)) => {
                Shape::Number(self.graph.by(Xor, term, -1i64), None)
            }
            (Unary::Negate, Shape::Number(term, _)) => {
                let zero = self.graph.constant(0i64);
                Shape::Number(self.graph.operate(Subtract, zero, term), None)
            }
            (_, other) => return Err(self.wrong_kind("a number", &other, operand)),
        })
    }

    fn chain(&mut self, first: NodeId, links: List) -> Walked {
        let mut left = self.value(first)?;
        for &(op, next) in &self.program.tree.links[links.range()] {
            left = match (op, &left) {
                (Binary::AndAlso | Binary::OrElse, &Shape::Truth(truth)) => {
                    Shape::Truth(self.lazily(op, truth, next)?)
                }
                (Binary::AndAlso | Binary::OrElse, _) => {
                    return Err(self.wrong_kind("true or false", &left, first));
                }
                (Binary::Join, _) => {
                    let right = self.value(next)?;
                    self.join(self.sized(&left, first)?, self.sized(&right, next)?, next)?
                }
                _ => {
                    let right = self.value(next)?;
                    self.binary(op, &left, &right, next)?
                }
            };
        }
        Ok(left)
    }

    fn lazily(&mut self, op: Binary, left: TermId, next: NodeId) -> Walked<TermId> {
        let (goes_on, op) =
            if op == Binary::AndAlso { (left, And) } else { (self.graph.not(left), Or) };
        match self.decided(goes_on) {
            Some(false) => Ok(left),
            Some(true) => self.truth(next),
            None => {
                P::provided(self, goes_on, next).map(|right| self.graph.operate(op, left, right))
            }
        }
    }

    fn join(&mut self, high: (TermId, TermId), rest: (TermId, TermId), node: NodeId) -> Walked {
        let size = self.graph.operate(Add, high.1, rest.1);
        self.check_size(size, node)?;
        let high = self.graph.low(high.0, high.1);
        Ok(Shape::Number(self.graph.join(high, rest.0, rest.1), Some(size)))
    }

    fn binary(&mut self, op: Binary, left: &Shape, right: &Shape, node: NodeId) -> Walked {
        let (a, b) = match (op, left, right) {
            (_, &Shape::Number(a, _), &Shape::Number(b, _))
            | (Binary::Equal | Binary::NotEqual, &Shape::Truth(a), &Shape::Truth(b)) => (a, b),
            (Binary::Arithmetic(op @ (And | Or | Xor)), &Shape::Truth(a), &Shape::Truth(b)) => {
                return Ok(Shape::Truth(self.graph.operate(op, a, b)));
            }
            _ => {
                let (left, right) = (left.described(), right.described());
                let message = format!("this operator does not take {left} and {right}");
                return Err(self.error(message, node));
            }
        };
        let (operator, a, b) = match op {
            Binary::Arithmetic(op) => {
                if matches!(op, ShiftLeft | ShiftRight) {
                    self.require_natural(b, "a shift cannot be negative", node)?;
                } else if matches!(op, Divide | Remainder) {
                    let is_zero = self.graph.by(Operator::Equal, b, 0i64);
                    self.forbid(is_zero, "division by zero", node)?;
                }
                return Ok(Shape::Number(self.graph.operate(op, a, b), None));
            }
            Binary::Less | Binary::GreaterOrEqual => (Operator::Less, a, b),
            Binary::Greater | Binary::LessOrEqual => (Operator::Less, b, a),
            _ => (Operator::Equal, a, b),
        };
        let truth = self.graph.operate(operator, a, b);
        let is_negated =
            matches!(op, Binary::NotEqual | Binary::GreaterOrEqual | Binary::LessOrEqual);
        Ok(Shape::Truth(if is_negated { self.graph.not(truth) } else { truth }))
    }

    fn require_natural(&mut self, term: TermId, message: &str, node: NodeId) -> Walked<()> {
        if !self.graph.width(term).is_signed {
            return Ok(());
        }
        let is_negative = self.graph.by(Operator::Less, term, 0i64);
        self.forbid(is_negative, message, node)
    }

    fn forbid(&mut self, truth: TermId, message: &str, node: NodeId) -> Walked<()> {
        if self.decided(truth) == Some(false) {
            return Ok(());
        }
        let holds = self.graph.not(truth);
        P::require(self, holds, Diagnostic::error(message).at(self.program.tree.span(node)))
    }

    pub fn wrong_kind(&self, wanted: &str, found: &Shape, node: NodeId) -> Refusal {
        self.error(format!("expected {wanted}, not {}", found.described()), node)
    }

    fn too_large(&self, node: NodeId) -> Refusal {
        self.error("this has 65,536 bits or more", node)
    }

    pub fn error(&self, message: impl Into<String>, node: NodeId) -> Refusal {
        Refusal::Error(Diagnostic::error(message).at(self.program.tree.span(node)))
    }
}

impl Shape {
    pub fn described(&self) -> &'static str {
        match self {
            Shape::Number(..) => "a number",
            Shape::Truth(_) => "a truth value",
            Shape::Struct(_) => "a structure",
            Shape::Other(kind) => kind.described(),
            Shape::Operand(_) => "an operand",
        }
    }
}
