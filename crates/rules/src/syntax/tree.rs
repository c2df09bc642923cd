//! The expressions of a whole program, in flat vectors.

use std::borrow::Cow;
use std::ops::Index;

use smallvec::{SmallVec, smallvec};
use tenon_source::{Span, shown};

use crate::Int;
use crate::int::Arithmetic;
use crate::interner::Interner;
use crate::value::{BUILTINS, Builtin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(pub u32);

/// The text of an instruction. Equal lines share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(u32);

/// A stretch of one of the tree's vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct List {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    /// A number with no width.
    Plain(i64),
    Sized(i64, u32),
    /// A place in [`Tree::big`].
    Big(u32),
    Bool(bool),
    Name(Name),
    /// The symbol that so many leading dots stand for.
    Scope(u32),
    Member(NodeId, Name),
    /// `name[index]`, which only semantics have.
    Element(Name, NodeId),
    Unary(Unary, NodeId),
    /// An operand, and [`Tree::links`] that are applied to it from left to right. However long a
    /// sum is, the tree stays shallow.
    Chain(NodeId, List),
    Assign {
        place: NodeId,
        value: NodeId,
    },
    Choice {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },
    Slice {
        of: NodeId,
        high: NodeId,
        low: NodeId,
    },
    /// ``of`size``
    Low {
        of: NodeId,
        size: NodeId,
    },
    /// The lists of these three are in [`Tree::items`].
    Block(List),
    Call(NodeId, List),
    /// Each item assigns to a name.
    Struct(List),
    /// Its list is in [`Tree::inners`].
    Asm(List),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Arithmetic(Arithmetic),
    Join,
    AndAlso,
    OrElse,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Binary {
    /// Whether a comparison holds between two numbers in this order.
    #[inline]
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Binary::Less => order.is_lt(),
            Binary::LessOrEqual => order.is_le(),
            Binary::Greater => order.is_gt(),
            Binary::GreaterOrEqual => order.is_ge(),
            _ => order.is_eq() == (self == Binary::Equal),
        }
    }
}

/// A statement in an `asm` block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Inner {
    Label(Name),
    Instruction(LineId),
    /// One that is an error, if the block is ever used.
    Other,
}

type Children = SmallVec<[NodeId; 12]>;

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    spans: Vec<Span>,
    pub items: Vec<NodeId>,
    pub links: Vec<(Binary, NodeId)>,
    pub inners: Vec<(Inner, Span)>,
    pub big: Vec<Int>,
    pub names: Interner,
    pub lines: Interner,
}

impl Tree {
    pub fn new() -> Tree {
        let mut tree = Tree::default();
        let (names, older) = (BUILTINS.iter().map(|row| row.1), BUILTINS.iter().map(|row| row.2));
        names.chain(older).for_each(|name| _ = tree.name(name.as_bytes()));
        tree
    }

    #[inline]
    pub fn add(&mut self, node: Node, span: Span) -> NodeId {
        self.nodes.push(node);
        self.spans.push(span);
        NodeId(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn literal(&mut self, int: Int) -> Node {
        match (int.small(), int.size()) {
            (Some(number), None) => Node::Plain(number),
            (Some(number), Some(size)) => Node::Sized(number, size),
            (None, _) => {
                self.big.push(int);
                Node::Big(self.big.len() as u32 - 1)
            }
        }
    }

    #[inline]
    pub fn span(&self, node: NodeId) -> Span {
        self.spans[node.0 as usize]
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// An expression and all those inside it, in no order.
    pub fn within(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let mut agenda = Children::from_slice(&[node]);
        std::iter::from_fn(move || agenda.pop().inspect(|&node| agenda.extend(self.children(node))))
    }

    /// The expressions directly inside one.
    pub fn children(&self, node: NodeId) -> Children {
        let items = |list: List| self.items[list.range()].iter().copied();
        match self[node] {
            Node::Member(inner, _) | Node::Element(_, inner) | Node::Unary(_, inner) => {
                smallvec![inner]
            }
            Node::Chain(first, links) => {
                [first].into_iter().chain(self.links[links.range()].iter().map(|it| it.1)).collect()
            }
            Node::Assign { place, value } => smallvec![place, value],
            Node::Choice { condition, then, otherwise } => smallvec![condition, then, otherwise],
            Node::Slice { of, high, low } => smallvec![of, high, low],
            Node::Low { of, size } => smallvec![of, size],
            Node::Block(list) | Node::Struct(list) => items(list).collect(),
            Node::Call(function, arguments) => {
                [function].into_iter().chain(items(arguments)).collect()
            }
            _ => Children::new(),
        }
    }

    #[inline]
    pub fn name(&mut self, text: &[u8]) -> Name {
        Name(self.names.intern(text))
    }

    pub fn spelling(&self, name: Name) -> Cow<'_, str> {
        shown(self.names.get(name.0))
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl List {
    /// Adds the items to the end of a vector.
    #[inline]
    pub fn store<T>(vector: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> List {
        let start = vector.len() as u32;
        vector.extend(items);
        List { start, end: vector.len() as u32 }
    }

    /// The same stretch, where what it counts from lies at `start`.
    #[inline]
    pub fn after(self, start: u32) -> List {
        List { start: start + self.start, end: start + self.end }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Name {
    /// What it means if it starts with `$`.
    #[inline]
    pub fn builtin(self) -> Option<Builtin> {
        BUILTINS.get(self.0 as usize).map(|row| row.0)
    }

    /// What it meant before customasm 0.14.
    #[inline]
    pub fn older_builtin(self) -> Option<Builtin> {
        Name(self.0.wrapping_sub(BUILTINS.len() as u32)).builtin()
    }
}
