//! From an expression to its value.
//!
//! Equates may name one another in any order, and in chains far deeper than a call stack. So the
//! walk keeps its own stack, and remembers each equate's value.

use foldhash::HashMap;
use tenon_source::{Diagnostic, shown};

use crate::expr::{Node, Root};
use crate::program::Program;
use crate::sums::PrefixSums;
use crate::value::Anchor;
use crate::{BinaryOp, Definition, Expr, Position, SectionId, SymbolId, Symbols, UnaryOp, Value};

/// How many links of a cycle an error shows.
const LINKS_SHOWN: usize = 12;

/// How much is known about addresses.
#[derive(Clone, Copy)]
pub(crate) enum Stage<'a> {
    /// Only distances within a stretch of known size.
    Reading,
    /// A sweep of layout is under way in this section.
    Moving(SectionId, Sweep<'a>),
    Placed,
}

#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    /// How much each slot has grown since the section's fragments were given offsets.
    pub growth: &'a PrefixSums,
    /// Fragments past this slot are taken not to have moved by `lag` yet.
    pub slot: u32,
    pub lag: i64,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub symbols: &'a Symbols,
    pub program: &'a Program,
    pub stage: Stage<'a>,
}

enum Step {
    Visit(Expr),
    Add(i64),
    Unary(UnaryOp),
    Binary(BinaryOp),
    Remember(SymbolId),
}

#[derive(Default)]
pub(crate) struct Evaluator {
    /// `None` while the equate is being worked out.
    equates: HashMap<SymbolId, Option<Result<Value, Diagnostic>>>,
    steps: Vec<Step>,
    values: Vec<Value>,
    /// Whether a label of the moving section has been read.
    pub read_moving: bool,
    /// Whether a label of any other section that may yet move has been read.
    pub read_unsettled: bool,
}

impl Evaluator {
    /// Drops the remembered values, for when addresses or definitions have changed.
    pub fn forget(&mut self) {
        if self.remembers() {
            self.equates = HashMap::default();
        }
    }

    pub fn remembers(&self) -> bool {
        !self.equates.is_empty()
    }

    #[inline]
    pub fn value(&mut self, context: Context, expr: Expr) -> Result<Value, Diagnostic> {
        if let Some(value) = self.shallow(context, expr) {
            return Ok(value);
        }
        if let Some(distance) = self.distance(context, expr) {
            return Ok(Value::absolute(distance));
        }
        self.steps.push(Step::Visit(expr));
        while let Some(step) = self.steps.pop() {
            if let Err(error) = self.take(context, step) {
                return Err(self.unwind(context, error));
            }
        }
        Ok(self.pop())
    }

    /// The value of an expression that needs no walk.
    #[inline]
    fn shallow(&mut self, context: Context, expr: Expr) -> Option<Value> {
        let symbol = match expr.root {
            Root::None => return Some(Value::absolute(expr.addend)),
            Root::Symbol(symbol) => symbol,
            Root::Node(_) => return None,
        };
        let (anchor, address) = match context.symbols[symbol].definition {
            Definition::Undefined => (Anchor::External(symbol), 0),
            Definition::Label(position) => self.place(context, position),
            Definition::Equate(value) => {
                return Some(Value::absolute(value.as_constant()?.wrapping_add(expr.addend)));
            }
        };
        Some(Value::of_symbol(symbol, anchor, address.wrapping_add(expr.addend)))
    }

    /// The value of one label less another, which is most of what debug information holds.
    #[inline]
    fn distance(&mut self, context: Context, expr: Expr) -> Option<i64> {
        let (to, from) = context.program.as_difference(expr)?;
        let mut place = |expr: Expr| {
            let (symbol, addend) = expr.as_symbol()?;
            let Definition::Label(position) = context.symbols[symbol].definition else {
                return None;
            };
            let (anchor, address) = self.place(context, position);
            Some((anchor, address.wrapping_add(addend)))
        };
        let (to, from) = (place(to)?, place(from)?);
        (to.0 == from.0).then(|| to.1.wrapping_sub(from.1))
    }

    #[inline]
    fn place(&mut self, context: Context, position: Position) -> (Anchor, i64) {
        let fragment = context.program.fragment(position);
        let section = &context.program.sections[fragment.section.index()];
        let mut offset = context.program.offset(position);
        let mut anchor = Anchor::Section(fragment.section);
        match context.stage {
            Stage::Reading => anchor = Anchor::Run(fragment.run),
            Stage::Moving(moving, Sweep { growth, slot, lag }) if moving == fragment.section => {
                self.read_moving = true;
                offset += growth.before(fragment.rank as usize)
                    - if fragment.rank > slot { lag } else { 0 };
            }
            Stage::Moving(..) | Stage::Placed => self.read_unsettled |= !section.settled,
        }
        (anchor, section.options.address_at(offset))
    }

    fn take(&mut self, context: Context, step: Step) -> Result<(), Diagnostic> {
        let value = match step {
            Step::Visit(expr) => return self.visit(context, expr),
            Step::Add(addend) => self.pop().sum(Value::absolute(addend))?,
            Step::Unary(UnaryOp::Negate) => self.pop().negated(),
            Step::Unary(op) => Value::absolute(op.apply(number(context, &self.pop())?)),
            Step::Binary(op) => {
                let right = self.pop();
                combine(context, op, self.pop(), right)?
            }
            Step::Remember(symbol) => {
                let mut value = self.pop();
                // A name for an address is a label in its own right, with its own binding.
                if value.as_single().is_some_and(|term| term.section().is_some()) {
                    value.terms[0].symbol = symbol;
                }
                self.equates.insert(symbol, Some(Ok(value.clone())));
                value
            }
        };
        self.values.push(value);
        Ok(())
    }

    fn visit(&mut self, context: Context, expr: Expr) -> Result<(), Diagnostic> {
        if let Some(value) = self.shallow(context, expr) {
            self.values.push(value);
            return Ok(());
        }
        self.steps.push(Step::Add(expr.addend));
        match expr.root {
            Root::Node(node) => match context.program.nodes[node.index()] {
                Node::Unary(op, operand) => {
                    self.steps.extend([Step::Unary(op), Step::Visit(operand)]);
                }
                Node::Binary(op, left, right) => {
                    self.steps.extend([Step::Binary(op), Step::Visit(right), Step::Visit(left)]);
                }
            },
            Root::Symbol(symbol) => self.visit_equate(context, symbol)?,
            Root::None => unreachable!("a constant is shallow"),
        }
        Ok(())
    }

    fn visit_equate(&mut self, context: Context, symbol: SymbolId) -> Result<(), Diagnostic> {
        let Definition::Equate(expr) = context.symbols[symbol].definition else {
            unreachable!("every other symbol is shallow")
        };
        match self.equates.get(&symbol) {
            Some(Some(known)) => self.values.push(known.clone()?),
            Some(None) => return Err(self.cycle(context.symbols, symbol)),
            None => {
                self.equates.insert(symbol, None);
                self.steps.extend([Step::Remember(symbol), Step::Visit(expr)]);
            }
        }
        Ok(())
    }

    fn pop(&mut self) -> Value {
        self.values.pop().expect("each operand was visited before its operator")
    }

    /// The equates being worked out, outermost first.
    fn open_equates(&self) -> Vec<SymbolId> {
        let equate = |step: &Step| match step {
            Step::Remember(symbol) => Some(*symbol),
            _ => None,
        };
        self.steps.iter().filter_map(equate).collect()
    }

    /// Blames the innermost equate, and makes all that wait for it fail in the same words.
    #[cold]
    fn unwind(&mut self, context: Context, mut error: Diagnostic) -> Diagnostic {
        for symbol in self.open_equates().into_iter().rev() {
            error = error.at(context.symbols[symbol].span);
            self.equates.insert(symbol, Some(Err(error.clone())));
        }
        self.steps.clear();
        self.values.clear();
        error
    }

    #[cold]
    fn cycle(&self, symbols: &Symbols, first: SymbolId) -> Diagnostic {
        let open = self.open_equates();
        let links = &open[open.iter().position(|&symbol| symbol == first).unwrap_or(0)..];
        let name = |&symbol: &SymbolId| shown(symbols.name(symbol)).into_owned();
        let mut chain: Vec<_> = links.iter().take(LINKS_SHOWN).map(name).collect();
        if links.len() > LINKS_SHOWN {
            chain.push(format!("({} more)", links.len() - LINKS_SHOWN));
        }
        chain.push(name(&first));
        let message = format!("{} is defined by itself: {}", name(&first), chain.join(" -> "));
        let error = Diagnostic::error(message).at(symbols[first].span);
        (links.iter().take(LINKS_SHOWN).skip(1))
            .fold(error, |error, &link| error.also(symbols[link].span, "part of the cycle"))
    }
}

fn combine(context: Context, op: BinaryOp, left: Value, right: Value) -> Result<Value, Diagnostic> {
    if op == BinaryOp::Add {
        return left.sum(right);
    }
    if op == BinaryOp::Subtract {
        return left.sum(right.negated());
    }
    if op.is_comparison() && !(left.terms.is_empty() && right.terms.is_empty()) {
        let is_place = |side: &Value| side.terms.is_empty() || side.as_single().is_some();
        // Once all is read, places that are no known distance apart are different places.
        let differ = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
            && !matches!(context.stage, Stage::Reading)
            && is_place(&left)
            && is_place(&right);
        let difference = left.sum(right.negated())?;
        let difference = number(context, &difference).or_else(|e| differ.then_some(1).ok_or(e))?;
        return op.apply(difference, 0).map(Value::absolute);
    }
    op.apply(number(context, &left)?, number(context, &right)?).map(Value::absolute)
}

/// The value as a plain number, which is all that most operators and directives can use.
#[inline]
pub(crate) fn number(context: Context, value: &Value) -> Result<i64, Diagnostic> {
    value.as_absolute().ok_or_else(|| not_a_number(context.symbols, value))
}

#[cold]
fn not_a_number(symbols: &Symbols, value: &Value) -> Diagnostic {
    if let Some(term) = value.terms.iter().find(|term| !symbols[term.symbol].is_defined()) {
        let name = shown(symbols.name(term.symbol));
        return Diagnostic::error(format!("{name} is not defined here, and a number is needed"))
            .did_you_mean(symbols.nearest_defined(term.symbol));
    }
    let name = shown(symbols.name(value.terms[0].symbol));
    Diagnostic::error(format!("{name} is an address, and a plain number is needed"))
        .help("an address changes when the program is moved; the difference of two does not")
}
