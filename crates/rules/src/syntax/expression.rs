//! Expressions. A line's end stops one wherever it could end, even between parentheses.

use smallvec::SmallVec;

use super::{
    Action, Binary, Inner, List, MAX_DEPTH, Node, NodeId, Parsed, Parser, Token, Unary, literals,
};
use crate::Int;
use crate::int::Arithmetic::*;

const MINUS: Token = Token::Operator(Binary::Arithmetic(Subtract));
const TOO_DEEP: &str = "this nests more than 25 deep";

impl Binary {
    /// Unlike in C, the bitwise operators bind more tightly than comparisons.
    #[inline]
    fn precedence(self) -> u8 {
        match self {
            Binary::Join => 1,
            Binary::OrElse => 2,
            Binary::AndAlso => 3,
            Binary::Arithmetic(Or) => 5,
            Binary::Arithmetic(Xor) => 6,
            Binary::Arithmetic(And) => 7,
            Binary::Arithmetic(ShiftLeft | ShiftRight) => 8,
            Binary::Arithmetic(Add | Subtract) => 9,
            Binary::Arithmetic(Multiply | Divide | Remainder) => 10,
            _ => 4,
        }
    }
}

impl Parser<'_> {
    /// expression = assignment ["?" expression [":" expression]]
    pub fn expression(&mut self) -> Parsed<NodeId> {
        self.deeper(|parser| {
            let start = parser.next.start;
            let condition = parser.assignment()?;
            if !parser.eat(b'?') {
                return Ok(condition);
            }
            let then = parser.expression()?;
            let otherwise = match parser.eat(b':') {
                true => parser.expression()?,
                false => parser.add(Node::Block(List::default()), start),
            };
            Ok(parser.add(Node::Choice { condition, then, otherwise }, start))
        })
    }

    #[inline]
    fn deeper(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<NodeId>) -> Parsed<NodeId> {
        if self.depth == MAX_DEPTH {
            return Err(self.mistake(TOO_DEEP));
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }

    #[inline]
    fn add(&mut self, node: Node, start: usize) -> NodeId {
        let span = self.span_from(start);
        self.tree.add(node, span)
    }

    /// assignment = operation ["=" expression]
    #[inline]
    fn assignment(&mut self) -> Parsed<NodeId> {
        let start = self.next.start;
        let place = self.operation(0)?;
        if !self.eat(b'=') {
            return Ok(place);
        }
        let value = self.expression()?;
        Ok(self.add(Node::Assign { place, value }, start))
    }

    /// operation = slice {operator slice}, of the operators that bind more tightly than `floor`
    pub(super) fn operation(&mut self, floor: u8) -> Parsed<NodeId> {
        let start = self.next.start;
        let first = self.slice()?;
        let mut links = SmallVec::<[_; 4]>::new();
        while let Token::Operator(op) = self.next.token
            && !self.next.starts_line
            && op.precedence() > floor
        {
            self.take();
            links.push((op, self.operation(op.precedence())?));
        }
        if links.is_empty() {
            return Ok(first);
        }
        let links = List::store(&mut self.tree.links, links);
        Ok(self.add(Node::Chain(first, links), start))
    }

    /// slice = unary ["`" leaf] ["[" expression ":" expression "]"]
    #[inline]
    fn slice(&mut self) -> Parsed<NodeId> {
        let start = self.next.start;
        let mut of = self.unary()?;
        if self.eat_on_line(b'`') {
            let size = self.leaf()?;
            let node = match (self.tree[of], self.tree[size]) {
                // Rules are full of these.
                (Node::Plain(number), Node::Plain(size @ 0..64)) => {
                    self.tree.literal(Int::from(number).slice(0, size as u32))
                }
                _ => Node::Low { of, size },
            };
            of = self.add(node, start);
        }
        if !self.eat_on_line(b'[') {
            return Ok(of);
        }
        let high = self.expression()?;
        self.expect(b':', "expected `:`")?;
        let low = self.expression()?;
        self.expect(b']', "expected `]`")?;
        Ok(self.add(Node::Slice { of, high, low }, start))
    }

    /// unary = ("-" | "!") unary | member
    fn unary(&mut self) -> Parsed<NodeId> {
        let start = self.next.start;
        let op = match self.next.token {
            MINUS => Unary::Negate,
            Token::Mark(b'!') => Unary::Not,
            _ => return self.member(),
        };
        self.take();
        let operand = self.deeper(Self::unary)?;
        Ok(self.add(Node::Unary(op, operand), start))
    }

    /// member = leaf ["(" [expression {"," expression}] ")" | "[" expression "]"] {"." name}
    #[inline]
    fn member(&mut self) -> Parsed<NodeId> {
        let start = self.next.start;
        let mut node = self.leaf()?;
        if self.eat_on_line(b'(') {
            let arguments = self.list(b')', Self::expression)?;
            node = self.add(Node::Call(node, arguments), start);
        }
        if self.has_elements
            && let Node::Name(name) = self.tree[node]
            && self.next.token == Token::Mark(b'[')
            && self.is_at_index()
        {
            self.take();
            let index = self.expression()?;
            self.expect(b']', "expected `]`")?;
            node = self.add(Node::Element(name, index), start);
        }
        for _ in 0..=MAX_DEPTH {
            if !self.eat_on_line(b'.') {
                return Ok(node);
            }
            let name = self.name()?;
            node = self.add(Node::Member(node, name), start);
        }
        Err(self.mistake(TOO_DEEP))
    }

    /// Items up to a closing mark, set apart by commas or, between braces, by line ends.
    fn list(&mut self, close: u8, item: fn(&mut Self) -> Parsed<NodeId>) -> Parsed<List> {
        let mut items = SmallVec::<[_; 4]>::new();
        while !self.eat(close) {
            items.push(item(self)?);
            let is_apart = close == b'}' && self.next.starts_line;
            if !is_apart && self.next.token != Token::Mark(close) {
                self.expect(
                    b',',
                    if close == b'}' { "expected `,` or `}`" } else { "expected `,` or `)`" },
                )?;
            }
        }
        Ok(List::store(&mut self.tree.items, items))
    }

    #[inline]
    fn leaf(&mut self) -> Parsed<NodeId> {
        let start = self.next.start;
        let node = match self.next.token {
            Token::Name => Node::Name(self.name()?),
            Token::Number => {
                let int = literals::number(self.take());
                self.tree.literal(int.map_err(|message| self.mistake_since(start, message))?)
            }
            _ => return self.rare_leaf(),
        };
        Ok(self.add(node, start))
    }

    fn rare_leaf(&mut self) -> Parsed<NodeId> {
        let (start, token) = (self.next.start, self.next.token);
        let no_expression = self.mistake("expected an expression");
        let text = self.take();
        let node = match token {
            Token::Mark(b'(') => {
                let inner = self.expression()?;
                return self.expect(b')', "expected `)`").map(|()| inner);
            }
            Token::Mark(b'{') => Node::Block(self.list(b'}', Self::expression)?),
            Token::Mark(b'.') => {
                let dots = 1 + std::iter::from_fn(|| self.eat_on_line(b'.').then_some(())).count();
                Node::Member(self.add(Node::Scope(dots as u32), start), self.name()?)
            }
            Token::Bool(truth) => Node::Bool(truth),
            Token::String => {
                let int = literals::string(text).and_then(|text| Int::from_bytes(text.as_bytes()));
                self.tree.literal(int.map_err(|message| self.mistake_since(start, message))?)
            }
            Token::Struct => {
                self.expect(b'{', "expected `{`")?;
                Node::Struct(self.list(b'}', Self::field)?)
            }
            Token::Asm => Node::Asm(self.asm_block()?),
            _ => return Err(no_expression),
        };
        Ok(self.add(node, start))
    }

    /// field = name "=" expression
    fn field(&mut self) -> Parsed<NodeId> {
        let (start, name) = (self.next.start, self.name()?);
        let place = self.add(Node::Name(name), start);
        self.expect(b'=', "expected `=`")?;
        let value = self.expression()?;
        Ok(self.add(Node::Assign { place, value }, start))
    }

    /// asm = "asm" "{" {label | instruction} "}"
    fn asm_block(&mut self) -> Parsed<List> {
        let inners = self.block()?.into_iter().map(|statement| {
            let inner = match statement.action {
                Action::Declare { dots: 0, name, value: None, .. } => Inner::Label(name),
                Action::Instruction(line) => Inner::Instruction(line),
                _ => Inner::Other,
            };
            (inner, statement.span)
        });
        Ok(List::store(&mut self.tree.inners, inners))
    }
}
