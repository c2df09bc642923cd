//! What a front end calls while it reads its source.

use std::collections::BTreeMap;

use tenon_source::{Diagnostic, Diagnostics, Span};

use crate::evaluate::{Context, Evaluator, Stage, number};
use crate::expr::{Node, Root};
use crate::fragment::{Fragment, Item, Subsection};
use crate::ids::{FragmentId, NodeId, SubsectionId};
use crate::layout::{self, MAX_SIZE};
use crate::program::{Program, SectionState};
use crate::{
    Assembly, BinaryOp, Definition, Expr, Field, Fill, Fixup, Position, SectionId, SectionOptions,
    SymbolId, Symbols, Tail, UnaryOp, Value, emit,
};

pub struct Builder {
    pub symbols: Symbols,
    pub(crate) program: Program,
    pub(crate) subsections: Vec<Subsection>,
    pub(crate) fixups: Vec<Fixup>,
    pub(crate) statements: Vec<Statement>,
    /// The statement that bytes are going to, and where it began.
    open_statement: Option<(Span, Position)>,
    current: SubsectionId,
    evaluator: Evaluator,
}

pub(crate) struct Statement {
    pub span: Span,
    pub start: Position,
    pub end: Position,
}

/// Sections.
impl Builder {
    /// A builder that stands at the start of its first section.
    pub fn new(first: SectionOptions) -> Builder {
        let mut builder = Builder {
            symbols: Symbols::default(),
            program: Program::default(),
            subsections: Vec::new(),
            fixups: Vec::new(),
            statements: Vec::new(),
            open_statement: None,
            current: SubsectionId(0),
            evaluator: Evaluator::default(),
        };
        let section = builder.add_section(first);
        builder.switch_to(section, 0);
        builder
    }

    pub fn add_section(&mut self, options: SectionOptions) -> SectionId {
        let state = SectionState { options, subsections: BTreeMap::new(), size: 0, settled: false };
        self.program.sections.push(state);
        SectionId(self.program.sections.len() as u32 - 1)
    }

    pub fn sections(&self) -> impl ExactSizeIterator<Item = SectionId> + use<> {
        (0..self.program.sections.len() as u32).map(SectionId)
    }

    pub fn options(&self, section: SectionId) -> &SectionOptions {
        self.program.options(section)
    }

    pub fn options_mut(&mut self, section: SectionId) -> &mut SectionOptions {
        &mut self.program.sections[section.index()].options
    }

    /// Goes on at the end of a subsection. Subsections are laid out in the order of their numbers.
    pub fn switch_to(&mut self, section: SectionId, subsection: i64) {
        self.end_statement();
        let state = &mut self.program.sections[section.index()];
        state.settled = false;
        let unused = SubsectionId(self.subsections.len() as u32);
        self.current = *state.subsections.entry(subsection).or_insert(unused);
        if self.current == unused {
            let first = self.push_fragment(section, 0, None);
            let (bytes, items) = (Vec::new(), Vec::new());
            self.subsections.push(Subsection {
                section,
                number: subsection,
                bytes,
                first,
                last: first,
                items,
            });
        }
    }

    #[inline]
    pub fn section(&self) -> SectionId {
        self.subsections[self.current.index()].section
    }

    /// The number of the current subsection.
    pub fn subsection(&self) -> i64 {
        self.subsections[self.current.index()].number
    }

    pub fn section_of(&self, position: Position) -> SectionId {
        self.program.fragment(position).section
    }

    /// Whether nothing has been put in `section`.
    pub fn is_empty(&self, section: SectionId) -> bool {
        let mut subsections = self.program.sections[section.index()].subsections.values();
        let adds_nothing = |item: &Item| matches!(item.tail, Tail::Align { .. });
        subsections.all(|id| {
            let Subsection { bytes, items, .. } = &self.subsections[id.index()];
            bytes.is_empty() && items.iter().all(adds_nothing)
        })
    }

    /// Where each subsection of `section` ends so far, in their order.
    pub fn ends(&self, section: SectionId) -> impl Iterator<Item = (i64, Position)> {
        let subsections = self.program.sections[section.index()].subsections.iter();
        subsections.map(|(&number, id)| (number, self.subsections[id.index()].end()))
    }

    /// Starts a fragment: after a tail of known size, at `within` the run, or else in a new run.
    fn push_fragment(
        &mut self,
        section: SectionId,
        start: u32,
        within: Option<(FragmentId, i64)>,
    ) -> FragmentId {
        let id = FragmentId(self.program.fragments.len() as u32);
        let (run, offset) = within.unwrap_or((id, 0));
        self.program.fragments.push(Fragment { offset, run, section, start, rank: 0, data: 0 });
        id
    }
}

/// Output.
impl Builder {
    #[inline]
    pub fn position(&self) -> Position {
        self.subsections[self.current.index()].end()
    }

    /// The finished bytes of the current subsection. Append to them, and leave the rest alone.
    #[inline]
    pub fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.subsections[self.current.index()].bytes
    }

    #[inline(always)]
    pub fn emit(&mut self, bytes: &[u8]) {
        self.bytes().extend_from_slice(bytes);
    }

    /// Notes a field, in bytes that are or will be emitted, for [`Assembly::fixups`].
    #[inline]
    pub fn fixup(&mut self, fixup: Fixup) {
        self.fixups.push(fixup);
    }

    /// Emits a field of zeros, and a fixup for it.
    #[inline]
    pub fn hole(&mut self, field: Field, tag: u32, value: Expr, span: Span) {
        self.fixup(Fixup { position: self.position(), field, tag, value, span });
        let bytes = self.bytes();
        bytes.resize(bytes.len() + field.bytes(), 0);
    }

    #[inline]
    pub fn tail(&mut self, tail: Tail, span: Span) {
        let here = self.position();
        let known_size = match tail {
            Tail::Space { size, .. } => size.as_constant(),
            _ => None,
        };
        let within = known_size
            .and_then(|size| size.checked_add(self.program.offset(here)))
            .filter(|offset| (0..MAX_SIZE).contains(offset))
            .map(|offset| (self.program.fragment(here).run, offset));
        let next = self.push_fragment(self.section(), here.offset, within);
        let subsection = &mut self.subsections[self.current.index()];
        subsection.items.push(Item { tail, span, next });
        subsection.last = next;
    }

    /// How far the output has come, for [`plain_bytes_since`](Self::plain_bytes_since).
    #[inline]
    pub fn progress(&self) -> (Position, usize) {
        (self.position(), self.fixups.len())
    }

    /// What has been emitted since then, if it is all finished bytes with no fixup among them.
    #[inline]
    pub fn plain_bytes_since(&self, (start, fixups): (Position, usize)) -> Option<&[u8]> {
        let subsection = &self.subsections[self.current.index()];
        let is_plain = subsection.last == start.fragment && self.fixups.len() == fixups;
        is_plain.then(|| &subsection.bytes[start.offset as usize..])
    }

    /// Takes back the bytes and fixups since then. No tail may have come between.
    #[inline]
    pub fn rewind(&mut self, (start, fixups): (Position, usize)) {
        self.bytes().truncate(start.offset as usize);
        self.fixups.truncate(fixups);
    }

    /// The bytes since then, and the fixups among them. No tail may have come between.
    #[inline]
    pub fn output_since(&self, (start, fixups): (Position, usize)) -> (&[u8], &[Fixup]) {
        let bytes = &self.subsections[self.current.index()].bytes;
        (&bytes[start.offset as usize..], &self.fixups[fixups..])
    }

    /// Lets `change` alter every fill so far.
    pub fn refill(&mut self, change: impl Fn(&mut Fill)) {
        for item in self.subsections.iter_mut().flat_map(|subsection| &mut subsection.items) {
            if let Tail::Align { fill, .. } | Tail::Space { fill, .. } = &mut item.tail {
                change(fill);
            }
        }
    }

    /// Credits what is emitted from here to the next statement, or change of section, to `span`.
    /// Each statement becomes a piece of its section. A build that needs none leaves this uncalled.
    #[inline]
    pub fn statement(&mut self, span: Span) {
        self.end_statement();
        self.open_statement = Some((span, self.position()));
    }

    #[inline]
    pub fn end_statement(&mut self) {
        if let Some((span, start)) = self.open_statement.take() {
            self.statements.push(Statement { span, start, end: self.position() });
        }
    }
}

/// Symbols and expressions.
impl Builder {
    /// Defines `name` as the current position.
    #[inline]
    pub fn label(&mut self, name: &[u8], span: Span) -> Result<SymbolId, Diagnostic> {
        let symbol = self.symbols.intern(name, span);
        self.symbols.define(symbol, Definition::Label(self.position()), span)?;
        Ok(symbol)
    }

    /// A label that no look-up finds. Its `name` is for messages.
    pub fn label_at(&mut self, position: Position, name: &[u8], span: Span) -> SymbolId {
        let symbol = self.symbols.unlisted(name, span);
        self.symbols[symbol].definition = Definition::Label(position);
        symbol
    }

    /// The symbol as an expression: its value, if that is a known constant.
    #[inline]
    pub fn refer(&self, symbol: SymbolId) -> Expr {
        match self.symbols[symbol].definition {
            Definition::Equate(value) if value.as_constant().is_some() => value,
            _ => Expr::symbol(symbol),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Expr) -> Expr {
        match operand.as_constant() {
            Some(value) => Expr::constant(op.apply(value)),
            None => self.push_node(Node::Unary(op, operand)),
        }
    }

    /// Joins two expressions, folded as far as what is known at this line allows.
    #[inline]
    pub fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Result<Expr, Diagnostic> {
        Ok(match (op, left.as_constant(), right.as_constant()) {
            (_, Some(left), Some(right)) => Expr::constant(op.apply(left, right)?),
            (BinaryOp::Add, Some(left), _) => right.plus(left),
            (BinaryOp::Add, _, Some(right)) => left.plus(right),
            (BinaryOp::Subtract, _, Some(right)) => left.plus(right.wrapping_neg()),
            (BinaryOp::Subtract, ..) if let Some(distance) = self.apart(left, right) => {
                Expr::constant(distance)
            }
            _ => self.push_node(Node::Binary(op, left, right)),
        })
    }

    /// `left - right`, kept as that even if the distance is known.
    pub fn difference(&mut self, left: Expr, right: Expr) -> Expr {
        self.push_node(Node::Binary(BinaryOp::Subtract, left, right))
    }

    /// The two sides of an expression that is no more than one less the other.
    pub fn as_difference(&self, expr: Expr) -> Option<(Expr, Expr)> {
        self.program.as_difference(expr)
    }

    /// The value of `expr` from what has been read so far. Terms stand for what is not known yet.
    pub fn value_so_far(&mut self, expr: Expr) -> Result<Value, Diagnostic> {
        self.evaluate(expr, Stage::Reading)
    }

    /// The number that `expr` is, if that is known by now.
    #[inline]
    pub fn fold(&mut self, expr: Expr) -> Option<i64> {
        expr.as_constant().or_else(|| self.value_so_far(expr).ok()?.as_absolute())
    }

    /// How many bytes lie between two places, if no tail of unknown size does.
    #[inline]
    pub fn distance(&self, from: Position, to: Position) -> Option<i64> {
        let program = &self.program;
        (program.fragment(from).run == program.fragment(to).run)
            .then(|| program.offset(to) - program.offset(from))
    }

    /// Whether at least one byte is sure to lie between `from`, in this subsection, and here.
    #[inline]
    pub fn has_output_since(&self, from: Position) -> bool {
        let subsection = &self.subsections[self.current.index()];
        let since = subsection.items.iter().rev().take_while(|item| item.next > from.fragment);
        let is_never_empty = |tail: Tail| match tail {
            Tail::Space { size, .. } => size.as_constant().is_some_and(|size| size > 0),
            Tail::Branch(_) | Tail::Leb128 { .. } => true,
            Tail::Align { .. } | Tail::Origin { .. } | Tail::Encoded { .. } | Tail::Open => false,
        };
        subsection.bytes.len() > from.offset as usize
            || since.map(|item| item.tail).any(is_never_empty)
    }

    /// `to - from`, where these are one symbol, or two labels a known distance apart.
    #[inline]
    fn apart(&self, to: Expr, from: Expr) -> Option<i64> {
        let ((to, added), (from, taken)) = (to.as_symbol()?, from.as_symbol()?);
        let distance = match (self.symbols[from].definition, self.symbols[to].definition) {
            _ if from == to => 0,
            (Definition::Label(from), Definition::Label(to)) => {
                let distance = self.distance(from, to)?;
                let options = self.options(self.section_of(from));
                options.address_at(distance).wrapping_sub(options.origin as i64)
            }
            _ => return None,
        };
        Some(distance.wrapping_add(added).wrapping_sub(taken))
    }

    #[inline]
    fn push_node(&mut self, node: Node) -> Expr {
        self.program.nodes.push(node);
        Expr { root: Root::Node(NodeId(self.program.nodes.len() as u32 - 1)), addend: 0 }
    }

    fn evaluate(&mut self, expr: Expr, stage: Stage) -> Result<Value, Diagnostic> {
        let context = Context { symbols: &self.symbols, program: &self.program, stage };
        let value = self.evaluator.value(context, expr);
        self.evaluator.forget();
        value
    }
}

/// Layout.
impl Builder {
    /// Lays some sections out early, so that what describes them can be written with plain numbers.
    /// They stay as they are unless [`switch_to`](Self::switch_to) enters them again.
    pub fn lay_out(
        &mut self,
        sections: impl IntoIterator<Item = SectionId>,
    ) -> Result<(), Diagnostic> {
        let unsettled = |section: &SectionId| !self.program.sections[section.index()].settled;
        let sections = sections.into_iter().filter(unsettled).collect();
        layout::lay_out(sections, &self.symbols, &self.subsections, &mut self.program)
    }

    /// The address of a place in a section that has been laid out.
    #[inline]
    pub fn address(&self, position: Position) -> u64 {
        self.program.address(position)
    }

    /// How many bytes into its section a place lies, as far as layout has come.
    #[inline]
    pub fn offset(&self, position: Position) -> i64 {
        self.program.offset(position)
    }

    /// The number that `expr` is, given that the sections it mentions have been laid out.
    pub fn number(&mut self, expr: Expr) -> Result<i64, Diagnostic> {
        let value = self.evaluate(expr, Stage::Placed)?;
        number(self.placed(), &value)
    }

    /// Lays out every section and joins its bytes. Where an item's size cannot be had, that is
    /// reported and the item left empty, so that the front end can go on to find other errors.
    /// Gives nothing if there is no layout at all.
    pub fn finish(mut self, diagnostics: &mut Diagnostics) -> Option<Assembly> {
        self.end_statement();
        self.place_plain_sections();
        diagnostics.report(self.lay_out(self.sections()))?;
        emit::finish(self, diagnostics)
    }

    pub(crate) fn placed(&self) -> Context<'_> {
        Context { symbols: &self.symbols, program: &self.program, stage: Stage::Placed }
    }
}
