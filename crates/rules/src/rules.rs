//! Rules, their blocks, and the index that finds them by their leading characters.

use std::ops::Index;

use smallvec::SmallVec;
use tenon_source::Span;

use crate::Int;
use crate::compile::Code;
use crate::syntax::{List, Name, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RuleId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockId(pub u32);

pub(crate) struct Rule {
    /// Its pattern's.
    pub span: Span,
    pub pattern: Vec<Part>,
    pub parameters: Vec<Parameter>,
    pub body: NodeId,
    /// How many characters of the pattern are literal.
    pub literals: u32,
    /// Its parameters, and then the other names that its body assigns to.
    pub variables: SmallVec<[Name; 6]>,
    /// What its body shows of its size, to customasm and to a closer look.
    pub size: Option<Size>,
    pub sure_size: Option<Size>,
    pub code: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// In lower case.
    Literal(u8),
    Blank,
    Parameter(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub name: Name,
    pub kind: Type,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Any,
    Unsigned(u32),
    Signed(u32),
    Either(u32),
    /// It becomes a `Block` once all blocks are known.
    Named(Name),
    Block(BlockId),
}

/// So many bits, plus the sizes of some parameters that are rules themselves, and of `asm` blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub bits: u64,
    pub parameters: SmallVec<[u32; 4]>,
    pub blocks: Vec<List>,
    /// Whether a variable with a parameter's name may make it wrong.
    pub is_doubtful: bool,
}

pub(crate) struct Block {
    pub name: Option<(Name, Span)>,
    /// Whether it is a `#subruledef`.
    pub are_operands: bool,
    pub rules: std::ops::Range<u32>,
    /// The whole directive.
    pub span: Span,
    /// The root of its index.
    pub index: u32,
    pub has_parameters: bool,
}

/// A node of a trie.
#[derive(Default)]
pub(crate) struct Branch {
    pub next: SmallVec<[(u8, u32); 2]>,
    /// Those whose leading literal characters lead exactly here.
    pub rules: SmallVec<[RuleId; 2]>,
}

/// The root of the index of all instructions.
pub(crate) const INSTRUCTIONS: u32 = 0;

pub(crate) struct Rules {
    pub all: Vec<Rule>,
    pub blocks: Vec<Block>,
    pub branches: Vec<Branch>,
}

impl Rule {
    pub fn new(span: Span, pattern: Vec<Part>, parameters: Vec<Parameter>, body: NodeId) -> Rule {
        let literals =
            pattern.iter().filter(|part| matches!(part, Part::Literal(_))).count() as u32;
        let (variables, size, sure_size, code) = Default::default();
        Rule { span, pattern, parameters, body, literals, variables, size, sure_size, code }
    }

    /// The literal character that comes after a part, if no parameter comes first.
    #[inline]
    pub fn literal_after(&self, part: usize) -> Option<u8> {
        match self.pattern[part + 1..] {
            [Part::Literal(c), ..] | [Part::Blank, Part::Literal(c), ..] => Some(c),
            _ => None,
        }
    }
}

impl Type {
    /// The width that it gives a number.
    #[inline]
    pub fn size(self) -> Option<u32> {
        match self {
            Type::Unsigned(size) | Type::Signed(size) | Type::Either(size) => Some(size),
            _ => None,
        }
    }

    #[inline]
    pub fn holds(self, int: &Int) -> bool {
        let needed = int.least_size();
        match self {
            Type::Unsigned(size) => !int.is_negative() && needed <= size.into(),
            Type::Signed(size) if int.is_negative() || int.small() == Some(0) => {
                needed <= size.into()
            }
            Type::Signed(size) => needed < size.into(),
            Type::Either(size) => needed <= size.into(),
            _ => true,
        }
    }
}

impl Rules {
    pub fn new() -> Rules {
        Rules { all: Vec::new(), blocks: Vec::new(), branches: vec![Branch::default()] }
    }

    pub fn add(
        &mut self,
        name: Option<(Name, Span)>,
        are_operands: bool,
        rules: Vec<Rule>,
        span: Span,
    ) {
        let has_parameters = rules.iter().any(|rule| !rule.parameters.is_empty());
        let (start, index) = (self.all.len() as u32, self.add_branch());
        self.all.extend(rules);
        let rules = start..self.all.len() as u32;
        for rule in rules.clone().map(RuleId) {
            if name.is_some() {
                self.insert(index, rule);
            }
            if !are_operands {
                self.insert(INSTRUCTIONS, rule);
            }
        }
        self.blocks.push(Block { name, are_operands, rules, span, index, has_parameters });
    }

    /// The rules that are instructions, in the order of their definitions.
    pub fn instructions(&self) -> impl Iterator<Item = RuleId> {
        let blocks = self.blocks.iter().filter(|block| !block.are_operands);
        blocks.flat_map(|block| block.rules.clone()).map(RuleId)
    }

    fn insert(&mut self, mut at: u32, rule: RuleId) {
        for part in 0.. {
            let Some(&Part::Literal(c)) = self[rule].pattern.get(part) else { break };
            at = self.step(at, c).unwrap_or_else(|| {
                let new = self.add_branch();
                self.branches[at as usize].next.push((c, new));
                new
            });
        }
        self.branches[at as usize].rules.push(rule);
    }

    #[inline]
    pub fn step(&self, from: u32, c: u8) -> Option<u32> {
        self.branches[from as usize].next.iter().find(|next| next.0 == c).map(|next| next.1)
    }

    fn add_branch(&mut self) -> u32 {
        self.branches.push(Branch::default());
        self.branches.len() as u32 - 1
    }
}

impl Index<RuleId> for Rules {
    type Output = Rule;

    #[inline]
    fn index(&self, rule: RuleId) -> &Rule {
        &self.all[rule.0 as usize]
    }
}

impl Index<BlockId> for Rules {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.0 as usize]
    }
}
